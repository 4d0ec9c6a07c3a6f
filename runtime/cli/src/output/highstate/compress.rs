//! `state_compress_ids`: one block for the states that share an ID and a result.

use indexmap::IndexMap;
use saltern_value::{Map, Value, map, python};

use super::State;

/// The key under which a block lists its members' changes by name.
pub const CHANGES: &str = "compressed changes";

/// Each block's tag and fields, and how many states it stands for.
pub fn by_id(states: &Map) -> Vec<(Value, Value, usize)> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (tag, fields) in states {
        let state = State::new(tag, fields, 1);
        let key = (state.module, state.id, &fields["__sls__"], state.result());
        groups.entry(key).or_default().push((tag, state));
    }
    let block = |group: Vec<(&Value, State<'_>)>| match group.as_slice() {
        [(tag, state)] => ((*tag).clone(), state.fields.clone(), 1),
        _ => join(&group.into_iter().map(|(_, state)| state).collect::<Vec<_>>()),
    };
    groups.into_values().map(block).collect()
}

fn join(states: &[State<'_>]) -> (Value, Value, usize) {
    let State { module, id, function, fields: first, .. } = states[0];
    let all = |key: &'static str| states.iter().filter_map(move |state| state.fields.get(key));
    let mut fields = first.as_map().cloned().unwrap_or_default();
    for key in ["__run_num__", "start_time"] {
        fields.extend(
            all(key).min_by(|a, b| python::order(a, b)).map(|least| (key.into(), least.clone())),
        );
    }
    fields.insert("duration", super::round(all("duration").filter_map(Value::as_float).sum(), 3));
    let changed = states.iter().filter(|state| state.fields["changes"].is_truthy());
    let changes: Map =
        changed.map(|state| (&state.fields["name"], &state.fields["changes"])).collect();
    if changes.len() > usize::from(first["changes"].is_truthy()) {
        fields.insert("changes", map! { CHANGES => changes });
    }
    let (count, sls, result) = (states.len(), &first["__sls__"], &first["result"]);
    let tag =
        format!("{module}_|-{id} ({count})_|-state_compressed_{sls}_{id}_{result}_|-{function}");
    (tag.into(), fields.into(), count)
}
