//! The `match` execution module.

use saltern_core::{CallError, Reply};
use saltern_render::Live;

use super::{Call, Native, lookup};
use crate::target::Matcher;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data("match.glob(tgt, minion_id=None)", "Whether the id matches a glob.", by_name),
    Native::data(
        "match.pcre(tgt, minion_id=None)",
        "Whether the id starts with a regular expression.",
        by_name,
    ),
    Native::data(
        "match.list(tgt, minion_id=None)",
        "Whether the id is in a list, or among names separated by commas.",
        by_name,
    ),
    Native::data(
        "match.compound(tgt, minion_id=None)",
        "Whether a target such as `web* and G@os:Debian` matches.",
        by_name,
    ),
    Native::data(
        "match.grain(tgt, delimiter=':')",
        "Whether the grains match `KEY:GLOB`.",
        by_name,
    ),
    Native::data(
        "match.grain_pcre(tgt, delimiter=':')",
        "Whether the grains match `KEY:REGEX`.",
        by_name,
    ),
    Native::data(
        "match.pillar(tgt, delimiter=':')",
        "Whether the pillar matches `KEY:GLOB`.",
        by_name,
    ),
    Native::data(
        "match.pillar_pcre(tgt, delimiter=':')",
        "Whether the pillar matches `KEY:REGEX`.",
        by_name,
    ),
    Native::data(
        "match.ipcidr(tgt)",
        "Whether the machine has this address, or one in this network.",
        by_name,
    ),
    Native::live(
        "match.filter_by(lookup, tgt_type='compound', minion_id=None, merge=None, merge_lists=False, default='default')",
        "The entry of `lookup` whose key is the first target to match, with `merge` laid over it; else the entry named by `default`.",
        |call| {
            let table = call.mapping("lookup")?;
            Ok(first_match(call, table.entries())?
                .or_else(|| table.get(call.get("default")))
                .unwrap_or_default())
        },
    ),
    Native::live(
        "match.ifelse(*args, tgt_type='compound', minion_id=None, merge=None, merge_lists=False)",
        "Given pairs of a target and a value, then a last value: the value of the first target to match, or else the last.",
        |call| match call.rest.as_chunks::<2>() {
            (pairs, [otherwise]) => Ok(first_match(call, pairs.iter().cloned().map(Into::into))?
                .unwrap_or(otherwise.clone())),
            _ => {
                Err(CallError::invalid("The ifelse function must have an odd number of arguments!"))
            }
        },
    ),
    Native::live(
        "match.search_by(lookup, tgt_type='compound', minion_id=None)",
        "The keys of `lookup` that list a matching target, or None.",
        search_by,
    ),
];

pub(super) fn is_match(call: &Call, matcher: Matcher, target: &Live) -> Result<bool, CallError> {
    let (id, target) = (call.optional_text("minion_id"), target.to_value()?);
    call.job.as_minion(id.as_deref(), |minion| {
        minion.matches(matcher, &target, &lookup::delimiter(call))
    })
}

fn by_name(call: &Call) -> Result<Reply, CallError> {
    Ok(is_match(call, call.function().trim_start_matches("match.").parse()?, &call.get("tgt"))?
        .into())
}

fn first_match(
    call: &Call,
    choices: impl IntoIterator<Item = (Live, Live)>,
) -> Result<Option<Live>, CallError> {
    let matcher = call.text("tgt_type").parse()?;
    for (target, value) in choices {
        if target.as_bool().map_or_else(|| is_match(call, matcher, &target), Ok)? {
            return lookup::with_merge(call, value).map(Some);
        }
    }
    Ok(None)
}

fn search_by(call: &Call) -> Result<Live, CallError> {
    let (matcher, mut keys) = (call.text("tgt_type").parse()?, Vec::new());
    for (key, targets) in call.mapping("lookup")?.entries() {
        for target in if targets.is_list() { targets.items() } else { vec![targets] } {
            if is_match(call, matcher, &target)? {
                keys.push(key.clone());
            }
        }
    }
    Ok(if keys.is_empty() { Live::null() } else { Live::list(keys) })
}
