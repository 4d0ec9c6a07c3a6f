use salt::prelude::*;
use salt::{Device, Discover, Driver, Operations, operations};

salt::resource_module!(Lamp);

/// A real driver would keep its connection here.
struct Lamp {
    id: String,
    level: i64,
}

impl Discover for Lamp {
    fn discover(settings: Value) -> Result<Vec<Device>> {
        let rooms = settings["rooms"].one_or_many();
        let lamp = |room: &Value| Device {
            id: room.to_string(),
            settings: map! { "level" => 0 },
        };
        Ok(rooms.iter().map(lamp).collect())
    }
}

impl Driver for Lamp {
    const QUERIES: Operations = operations![level as "{{name}}.level"];
    const CHANGES: Operations = operations![dim as "{{name}}.dim"];

    fn connect(device: Device) -> Result<Self> {
        let level = Option::<i64>::from_value(device.settings["level"].clone());
        Ok(Self {
            id: device.id,
            level: level.context("the setting 'level'")?.unwrap_or(0),
        })
    }

    fn ping(&mut self) -> Result<()> {
        Ok(())
    }

    fn grains(&mut self) -> Result<Map> {
        Ok(map! { "model" => "lamp", "serial" => &self.id })
    }
}

/// Tells how bright the lamp is.
#[salt::function]
fn level(lamp: &Lamp) -> i64 {
    lamp.level
}

/// Sets how bright the lamp is.
#[salt::function]
fn dim(
    lamp: &mut Lamp,
    /// From 0 to 100.
    level: i64,
) -> Result<Map> {
    ensure!(matches!(level, 0..=100), "the level must be from 0 to 100");
    let old = std::mem::replace(&mut lamp.level, level);
    Ok(map! { "old" => old, "new" => level })
}
