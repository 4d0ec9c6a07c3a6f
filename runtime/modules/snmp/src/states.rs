use salt::job;
use salt::prelude::*;

use crate::datum::{Datum, Type};
use crate::oid::Oid;

fn current(oid: &Oid) -> Result<Datum> {
    let options = map! { "typed" => true, "missing_ok" => true };
    let found = job::call_with("snmp.get", vec![oid.to_string().into()], &options)?.value;
    match Option::from_value(found["type"].clone())? {
        Some(kind) => Datum::parse(kind, &found["value"]),
        None => Ok(Datum::Absent),
    }
}

/// Keeps a value on an SNMP device.
#[salt::function]
pub fn managed(
    /// The OID, unless `oid` is given.
    name: String,
    /// The value.
    value: Value,
    /// Its type; that of the present value, unless given.
    r#type: Option<Type>,
    /// The OID, such as `1.3.6.1.2.1.1.6.0` or `sysLocation.0`.
    oid: Option<String>,
) -> Result<Outcome> {
    let name = oid.unwrap_or(name);
    let oid = Oid::parse(&name)?;
    let old = current(&oid)?;
    let kind = r#type.map_or_else(|| old.successor_type(&oid), Ok)?;
    let wanted = Datum::parse(kind, &value)?;
    if old == wanted {
        return Ok(Outcome::unchanged(format!("{name} has the right value")));
    }
    let shown = |datum: &Datum| datum.shown(kind == Type::Hex).1;
    let changes = |new: &Datum| map! { "old" => shown(&old), "new" => shown(new) };
    Change::new(changes(&wanted))
        .would(format!("{name} would be set"))
        .did(format!("Set {name}"))
        .apply_with(|outcome| {
            job::call("snmp.set", [oid.to_string().into(), value, kind.to_string().into()])?;
            let new = current(&oid)?;
            if new != wanted {
                let comment = format!("The device took the value, but {name} is {:?}", shown(&new));
                let made = if new == old { Map::new() } else { changes(&new) };
                *outcome = Outcome::failed(comment).with_changes(made);
            }
            Ok(())
        })
}
