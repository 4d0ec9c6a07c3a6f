//! The `grains` state module.

use saltern_core::{CallError, Outcome};
use saltern_value::{Map, Value, map};

use super::grains::Grain;
use super::{Call, Native};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::state(
        "grains.exists(name, delimiter=':')",
        "Fails unless there is such a grain.",
        |call| {
            Ok(match Grain::named(call, "name")?.value()? {
                Some(_) => unchanged("Grain exists".into()),
                None => failed("Grain does not exist".into()),
            })
        },
    ),
    Native::state(
        "grains.present(name, value, delimiter=':', force=False)",
        "The grain has this value. Replacing a list or a mapping, or putting one in place of another value, takes `force`.",
        present,
    ),
    Native::state(
        "grains.absent(name, destructive=False, delimiter=':', force=False)",
        "The grain is None, or with `destructive` gone. A list or a mapping takes `force`.",
        absent,
    ),
    Native::state(
        "grains.list_present(name, value, delimiter=':')",
        "The grain is a list that holds `value`, or each item of it.",
        list_present,
    ),
    Native::state(
        "grains.list_absent(name, value, delimiter=':')",
        "The grain, a list, holds neither `value` nor any item of it.",
        list_absent,
    ),
    Native::state(
        "grains.append(name, value, convert=False, delimiter=':')",
        "An existing grain, a list, holds `value`. `convert` makes a list of one that is not.",
        append,
    ),
];

fn unchanged(comment: String) -> Outcome {
    Outcome { result: Some(true), comment, ..Outcome::default() }
}

fn failed(comment: String) -> Outcome {
    Outcome { result: Some(false), comment, ..Outcome::default() }
}

fn not_a_list(grain: &Grain<'_>) -> Outcome {
    failed(format!("Grain {} is not a valid list", grain.name()))
}

/// Stores `value`, or in a dry run checks that it could. The two reports are for those two cases,
/// and the second is given the top-level grain that was saved.
fn change(
    call: &Call,
    grain: &Grain<'_>,
    value: Option<Value>,
    predicted: (String, Map),
    done: impl FnOnce(Map) -> (String, Map),
) -> Result<Outcome, CallError> {
    let (force, dry_run) = (call.flag("force"), call.scope.dry_run);
    let stored = if dry_run { grain.plan(value, force)? } else { grain.store(value, force)? };
    Ok(stored.map_or_else(failed, |saved| {
        let (comment, changes) = if dry_run { predicted } else { done(saved) };
        Outcome { result: (!dry_run).then_some(true), comment, changes, ..Outcome::default() }
    }))
}

fn present(call: &Call) -> Result<Outcome, CallError> {
    let (grain, value) = (Grain::to_change(call, "name")?, call.value("value")?);
    let name = &grain.name();
    let predicted = match grain.value()? {
        Some(old) if old == value => return Ok(unchanged("Grain is already set".into())),
        Some(_) => (
            format!("Grain {name} is set to be changed"),
            map! { "changed" => map! { name => &value } },
        ),
        None => (format!("Grain {name} is set to be added"), map! { "new" => name }),
    };
    if let Some(objection) = grain.objection(&value)?.filter(|_| !call.flag("force")) {
        return Ok(failed(objection));
    }
    change(call, &grain, Some(value.clone()), predicted, |saved| {
        (format!("Set grain {name} to {value}"), saved)
    })
}

fn absent(call: &Call) -> Result<Outcome, CallError> {
    let (grain, destructive) = (Grain::to_change(call, "name")?, call.flag("destructive"));
    let name = &grain.name();
    match grain.value()? {
        None => return Ok(unchanged(format!("Grain {name} does not exist"))),
        Some(Value::Null) if !destructive => return Ok(unchanged("Grain is already set".into())),
        Some(_) => {}
    }
    if let Some(objection) = grain.objection(&Value::Null)?.filter(|_| !call.flag("force")) {
        return Ok(failed(objection));
    } else if destructive {
        let report =
            |tense: &str| (format!("Grain {name} {tense} deleted"), map! { "deleted" => name });
        return change(call, &grain, None, report("is set to be"), |_| report("was"));
    }
    let report = |what: &str| {
        (format!("Value for grain {name} {what}"), map! { "grain" => name, "value" => () })
    };
    change(call, &grain, Some(Value::Null), report("is set to be deleted (None)"), |_| {
        report("was set to None")
    })
}

fn items_of(value: &Value) -> &[Value] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

fn list_present(call: &Call) -> Result<Outcome, CallError> {
    let (grain, value) = (Grain::to_change(call, "name")?, call.value("value")?);
    let (name, old) = (&grain.name(), grain.value()?.unwrap_or("".into()));
    let mut items = match &old {
        Value::List(items) => items.clone(),
        empty if empty.is_null() || *empty == "" => Vec::new(),
        _ => return Ok(not_a_list(&grain)),
    };
    let (known, count) = (
        Vec::from_iter(items_of(&value).iter().filter(|item| items.contains(item)).cloned()),
        items.len(),
    );
    for item in items_of(&value) {
        if !items.contains(item) {
            items.push(item.clone());
        }
    }
    if items.len() == count {
        return Ok(unchanged(format!("Value {value} is already in grain {name} (or pending)")));
    }
    let added = if value.as_list().is_some() { items[count..].to_vec().into() } else { value };
    let prediction = match count {
        0 => format!("Grain {name} is set to be added"),
        _ => format!("Value {added} is set to be appended to grain {name}"),
    };
    let note = match known.is_empty() {
        true => String::new(),
        false => format!(
            "Removed value {known:?} from update due to value found in \"{name}\" (or pending).\n"
        ),
    };
    change(call, &grain, Some(items.into()), (prediction, map! { "new" => old }), |saved| {
        (format!("{note}Append value {added} to grain {name}"), map! { "new" => saved })
    })
}

fn list_absent(call: &Call) -> Result<Outcome, CallError> {
    let (grain, value) = (Grain::to_change(call, "name")?, call.value("value")?);
    let (name, unwanted) = (&grain.name(), items_of(&value));
    let items = match grain.value()?.filter(Value::is_truthy) {
        Some(Value::List(items)) => items,
        Some(_) => return Ok(not_a_list(&grain)),
        None => return Ok(unchanged(format!("Grain {name} does not exist"))),
    };
    let deleted = Value::from_iter(unwanted.iter().filter(|item| items.contains(item)));
    let report = |dry_run: bool| {
        let lines = unwanted.iter().map(|item| match (items.contains(item), dry_run) {
            (false, _) => format!("Value {item} is absent from grain {name}"),
            (true, true) => format!("Value {item} in grain {name} is set to be deleted"),
            (true, false) => format!("Value {item} was deleted from grain {name}"),
        });
        (Vec::from_iter(lines).join("\n"), map! { "deleted" => &deleted })
    };
    if !deleted.is_truthy() {
        return Ok(unchanged(report(false).0));
    }
    let kept = items.iter().filter(|item| !unwanted.contains(item)).collect();
    change(call, &grain, Some(kept), report(true), |_| report(false))
}

fn append(call: &Call) -> Result<Outcome, CallError> {
    let (grain, value) = (Grain::to_change(call, "name")?, call.value("value")?);
    let name = &grain.name();
    let Some(old) = grain.value()? else {
        return Ok(failed(format!("Grain {name} does not exist")));
    };
    let mut items = old.one_or_many().to_vec();
    let added =
        Vec::from_iter(items_of(&value).iter().filter(|item| !items.contains(item)).cloned());
    let prediction = match old {
        Value::List(_) if added.is_empty() => {
            return Ok(unchanged(format!("Value {value} is already in the list for grain {name}")));
        }
        Value::List(_) => format!("Value {value} in grain {name} is set to be added"),
        _ if call.flag("convert") => {
            format!("Grain {name} is set to be converted to list and value {value} will be added")
        }
        _ => return Ok(not_a_list(&grain)),
    };
    items.extend(added);
    let changes = map! { "added" => &value };
    change(call, &grain, Some(items.into()), (prediction, changes.clone()), |_| {
        (format!("Value {value} was added to grain {name}"), changes)
    })
}
