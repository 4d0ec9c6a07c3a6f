use salt::prelude::*;

use crate::datum::{Datum, Type};
use crate::oid::Oid;
use crate::session::Session;

#[derive(Arguments)]
pub struct Format {
    /// Gives each value as `{type, value}`.
    typed: bool,
    /// Gives every string as hexadecimal bytes, even one that could be text.
    hex: bool,
}

impl Format {
    fn show(&self, datum: &Datum) -> Value {
        match datum.shown(self.hex) {
            (kind, value) if self.typed => {
                map! { "type" => kind.map(|kind| kind.to_string()), "value" => value }.into()
            }
            (_, value) => value,
        }
    }
}

/// Reads a value. For several OIDs, or a list, it returns a mapping.
#[salt::function]
pub fn get(
    session: &mut Session,
    /// An OID such as `1.3.6.1.2.1.1.5.0` or `sysName.0`, or a list of them.
    oid: Value,
    /// Further OIDs.
    more: Rest,
    format: Format,
    /// Gives null where the device has no value, which is otherwise an error.
    missing_ok: bool,
) -> Result<Value> {
    let names = Vec::from_iter(oid.one_or_many().iter().chain(&more.0).map(Value::to_string));
    let oids = names.iter().map(|name| Oid::parse(name)).collect::<Result<Vec<_>>>()?;
    let mut values = Map::new();
    for (name, datum) in names.into_iter().zip(session.get(&oids)?) {
        ensure!(
            missing_ok || datum != Datum::Absent,
            "the device has no value at {name}\nhint: a single value's OID ends in .0, and snmp.walk lists a table"
        );
        if oid.as_list().is_none() && more.0.is_empty() {
            return Ok(format.show(&datum));
        }
        values.insert(name, format.show(&datum));
    }
    Ok(values.into())
}

/// Reads all the values under an OID, by their OIDs.
#[salt::function]
pub fn walk(
    session: &mut Session,
    /// Where to start.
    #[default("1.3.6.1.2.1")]
    oid: String,
    format: Format,
) -> Result<Map> {
    let mut values = Map::new();
    session.walk(&Oid::parse(&oid)?, |oid, datum| {
        values.insert(oid.to_string(), format.show(datum));
    })?;
    Ok(values)
}

/// Sets a value.
#[salt::function]
pub fn set(
    session: &mut Session,
    /// Its OID.
    oid: String,
    /// The new value.
    value: Value,
    /// Its type; that of the present value, unless given.
    r#type: Option<Type>,
) -> Result<bool> {
    let oid = Oid::parse(&oid)?;
    let kind = match r#type {
        Some(kind) => kind,
        None => session.get_one(&oid)?.successor_type(&oid)?,
    };
    session.set(oid, Datum::parse(kind, &value)?).map(|()| true)
}
