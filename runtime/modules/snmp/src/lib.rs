//! A driver for SNMP v2c and v3 over UDP. It knows no MIB beyond a few common names.

mod ber;
mod crypto;
mod datum;
mod link;
mod message;
mod oid;
mod operations;
mod pdu;
mod session;
mod states;
mod usm;

use salt::prelude::*;
use salt::{Device, Discover, Driver, Operations, operations};

use crate::datum::Datum;
use crate::oid::Oid;
use crate::session::Session;

salt::proxy_module!(Session);
salt::resource_module!(Session);
salt::state_module!(states::managed);

/// The grains under `snmp`, and where each is read.
const GRAINS: [(&str, &str); 5] = [
    ("description", "sysDescr.0"),
    ("object_id", "sysObjectID.0"),
    ("contact", "sysContact.0"),
    ("name", "sysName.0"),
    ("location", "sysLocation.0"),
];

impl Discover for Session {
    fn discover(settings: Value) -> Result<Vec<Device>> {
        salt_driver::hosts(settings)
    }
}

impl Driver for Session {
    const QUERIES: Operations =
        operations![operations::get as "snmp.get", operations::walk as "snmp.walk"];
    const CHANGES: Operations = operations![operations::set as "snmp.set"];

    fn connect(device: Device) -> Result<Self> {
        Self::open(device)
    }

    fn ping(&mut self) -> Result<()> {
        self.get(&[Oid::parse("sysUpTime.0")?]).map(drop)
    }

    fn grains(&mut self) -> Result<Map> {
        let oids = GRAINS.iter().map(|(_, name)| Oid::parse(name)).collect::<Result<Vec<_>>>()?;
        let shown = |datum: Datum| match datum {
            Datum::Octets(text) => String::from_utf8_lossy(&text).trim_end_matches('\0').into(),
            other => other.shown(false).1,
        };
        let values = self.get(&oids)?.into_iter().map(shown);
        Ok(map! { "snmp" => Map::from_iter(GRAINS.iter().map(|(grain, _)| *grain).zip(values)) })
    }
}
