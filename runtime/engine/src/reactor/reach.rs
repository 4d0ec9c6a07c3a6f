//! Refuses a target that an event has widened.

use saltern_core::Diagnostic;
use saltern_render::Guard;
use saltern_value::Value;

use crate::target::Matcher;

/// The keys that choose minions, or their keys.
pub(super) const WATCHED_KEYS: &[&str] =
    &["tgt:", "tgt\":", "tgt':", "match:", "match\":", "match':"];

/// In a reaction, it lets the event write a pattern.
pub(super) const WAIVER: &str = "trust_event_target";

const GLOB: &str = "*?[";
const REGEX: &str = "*?[|+({\\^";

/// `target` still has its tokens. The event may supply a name, and nothing that makes a pattern.
pub(super) fn check(guard: &Guard, target: &Value, matcher: Matcher) -> Result<(), Diagnostic> {
    let (filled, parts) = (guard.fill(target), guard.computed(target));
    let whole = filled.to_string();
    let takes_list = matches!(matcher, Matcher::List | Matcher::Compound);
    let names = |prefixes: &[&str]| {
        matcher == Matcher::Compound && prefixes.iter().any(|it| whole.contains(it))
    };
    let is_regex = matches!(matcher, Matcher::Pcre | Matcher::GrainPcre | Matcher::PillarPcre)
        || names(&["E@", "P@", "J@"]);
    let marks = match matcher {
        Matcher::List => ",".into(),
        Matcher::Ipcidr => "/".into(),
        Matcher::Compound if is_regex => format!("{REGEX}@,)"),
        Matcher::Compound if names(&["S@"]) => format!("{GLOB}@,()/"),
        Matcher::Compound => format!("{GLOB}@,()"),
        _ if is_regex => REGEX.into(),
        _ => GLOB.to_owned(),
    };
    let refuse = |cause: &str| {
        Err(Diagnostic::new(format!(
            "is refused: the event could widen its target {whole:.200?}, {cause}"
        ))
        .hint(format!(
            "add `- {WAIVER}: True` to the reaction if its senders may choose any target"
        )))
    };
    if !parts.is_empty() && !takes_list && matches!(filled, Value::List(_) | Value::Map(_)) {
        return refuse("which is not text");
    }
    for part in parts {
        if let Some(mark) =
            marks.chars().find(|mark| part.contains(*mark) && guard.may_be_sent(&mark.to_string()))
        {
            return refuse(&format!("through `{mark}`"));
        }
        let mut words = part.split_whitespace().filter(|_| matcher == Matcher::Compound);
        if let Some(word) =
            words.find(|word| ["or", "not"].contains(word) && guard.may_be_sent(word))
        {
            return refuse(&format!("through `{word}`"));
        }
        let is_bare = part.chars().all(|letter| letter.is_whitespace() || "*.".contains(letter));
        if is_bare && guard.may_be_sent(part.trim_matches('*')) {
            return refuse("through a part that names nothing");
        }
    }
    Ok(())
}

/// As [`check`], for the `match` of a wheel function: globs, which commas separate.
pub(super) fn check_keys(guard: &Guard, pattern: &Value) -> Result<(), Diagnostic> {
    let patterns = match pattern {
        Value::Map(_) => return Ok(()),
        patterns => patterns.one_or_many(),
    };
    patterns.iter().try_for_each(|pattern| {
        check(guard, pattern, Matcher::List)?;
        match guard.fill(pattern) {
            // The functions that take a mapping read its ids as they are.
            Value::Map(_) => Ok(()),
            _ => check(guard, pattern, Matcher::Glob),
        }
    })
}
