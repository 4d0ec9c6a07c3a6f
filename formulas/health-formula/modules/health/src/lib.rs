//! Measures disks, memory and load, and tries this machine's ports and pages. It changes nothing.

mod measure;

use salt::http::Request;
use salt::net::{Connection, Protocol};
use salt::prelude::*;

salt::execution_module!(report);
salt::state_module!(disks, memory, load, port, page);

const PATIENCE_SECONDS: f64 = 5.0;

/// How full each local file system and the memory are, in percent, and the load for each processor.
#[salt::function]
fn report() -> Result<Map> {
    let disks = measure::disks()?
        .into_iter()
        .map(|disk| (disk.mount_point, map! { "space" => disk.space, "inodes" => disk.inodes }));
    Ok(map! {
        "disks" => Map::from_iter(disks),
        "memory" => measure::memory_used()?,
        "load" => measure::load()?,
    })
}

fn verdict(is_healthy: bool, comment: String) -> Outcome {
    if is_healthy { Outcome::unchanged(comment) } else { Outcome::failed(comment) }
}

/// Fails if a local file system has used too much of its space or of its inodes.
#[salt::function]
fn disks(
    /// A label.
    _name: String,
    /// The limit.
    max_percent: u32,
    /// The mount points to check; by default all. One that is not mounted fails.
    mount_points: Vec<String>,
) -> Result<Outcome> {
    let mut disks = measure::disks()?;
    disks.retain(|disk| mount_points.is_empty() || mount_points.contains(&disk.mount_point));
    let mut faults = Vec::new();
    for point in &mount_points {
        if !disks.iter().any(|disk| disk.mount_point == *point) {
            faults.push(format!("{point} is not a mounted local file system"));
        }
    }
    for disk in &disks {
        for (what, used) in [("space", disk.space), ("inodes", disk.inodes)] {
            if let Some(used) = used.filter(|used| *used > max_percent) {
                faults.push(format!("{} has used {used}% of its {what}", disk.mount_point));
            }
        }
    }
    Ok(match faults.is_empty() {
        true => Outcome::unchanged(format!("No file system is more than {max_percent}% full")),
        false => Outcome::failed(faults.join("; ")),
    })
}

/// Fails if too much memory is in use.
#[salt::function]
fn memory(
    /// A label.
    _name: String,
    /// The limit.
    max_percent: u32,
) -> Result<Outcome> {
    let used = measure::memory_used()?;
    Ok(verdict(used <= max_percent, format!("{used}% of the memory is in use")))
}

/// Fails if the load over five minutes is too high.
#[salt::function]
fn load(
    /// A label.
    _name: String,
    /// The limit.
    max_per_processor: f64,
) -> Result<Outcome> {
    let load = measure::load()?;
    Ok(verdict(load <= max_per_processor, format!("The load is {load} for each processor")))
}

/// Fails unless a TCP port on 127.0.0.1 takes a connection.
#[salt::function]
fn port(
    /// A label.
    _name: String,
    /// The port.
    number: u32,
) -> Result<Outcome> {
    let port = u16::try_from(number).context(format_args!("{number} is not a port"))?;
    Connection::open(Protocol::Tcp, "127.0.0.1", port, PATIENCE_SECONDS)?;
    Ok(Outcome::unchanged(format!("Port {port} is open")))
}

/// Fails unless a web page is served, with a status of 2xx.
#[salt::function]
fn page(
    /// Its URL, on 127.0.0.1.
    name: String,
    /// Text that it must have.
    contains: Option<String>,
) -> Result<Outcome> {
    let response = Request::get(&name).timeout(PATIENCE_SECONDS).send()?.successful()?;
    if let Some(wanted) = contains {
        ensure!(response.text()?.contains(&wanted), "the page lacks {wanted:?}");
    }
    Ok(Outcome::unchanged("The page is served"))
}
