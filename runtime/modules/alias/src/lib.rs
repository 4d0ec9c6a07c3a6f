//! States for the file of mail aliases, which the `aliases` module reads and edits.

use salt::job;
use salt::prelude::*;

salt::state_module!(absent, present);

/// Keeps an alias, with this target and no other.
#[salt::function]
fn present(
    /// The local address.
    name: String,
    /// Where its mail goes: text, or a list.
    target: Value,
) -> Result<Outcome> {
    let call = |function| job::call(function, [Value::from(&name), target.clone()]);
    if call("aliases.has_target")?.is_truthy() {
        return Ok(Outcome::unchanged(format!("Alias {name} already present")));
    }
    Change::new(Map::new())
        .would(format!("Alias {name} -> {target} is set to be added"))
        .did(format!("Set email alias {name} -> {target}"))
        .apply_with(|outcome| {
            call("aliases.set_target")?;
            outcome.changes = map! { "alias" => &name };
            Ok(())
        })
}

/// Keeps an alias out of the file.
#[salt::function]
fn absent(
    /// The local address.
    name: String,
) -> Result<Outcome> {
    if !job::call("aliases.get_target", [&name])?.is_truthy() {
        return Ok(Outcome::unchanged(format!("Alias {name} already absent")));
    }
    Change::new(Map::new())
        .would(format!("Alias {name} is set to be removed"))
        .did(format!("Removed alias {name}"))
        .apply_with(|outcome| {
            job::call("aliases.rm_alias", [&name])?;
            outcome.changes = map! { "alias" => &name };
            Ok(())
        })
}
