//! Tells a secret by the name of its key, to keep it out of records, logs and messages.

use saltern_value::{Map, Value};

use crate::logins;

/// Salt's word for what it leaves out of a record.
pub const REDACTED: &str = "REDACTED";
/// How a name ends, without its case, its separators and a plural's `s`.
const ENDINGS: [&str; 8] =
    ["password", "passwd", "passphrase", "secret", "token", "apikey", "secretkey", "accesskey"];
/// These count only as a whole last word, or `bypass` would.
const LAST_WORDS: [&str; 3] = ["pass", "pw", "pwd"];
/// What comes before `_pass` in nginx's directives, whose values are addresses.
const GATEWAYS: [&str; 6] = ["proxy", "fastcgi", "uwsgi", "scgi", "grpc", "memcached"];

pub fn is_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words = Vec::from_iter(name.split(['_', '-', '.', ':', ' ']));
    let joined = words.concat();
    let singular = joined.strip_suffix('s').unwrap_or(&joined);
    ENDINGS.iter().any(|ending| singular.ends_with(ending))
        || match words[..] {
            [gateway, "pass"] => !GATEWAYS.contains(&gateway),
            [.., last] => LAST_WORDS.contains(&last),
            [] => false,
        }
}

/// Whether a mapping's entry is a secret, and not a switch such as `hash_password: True`.
fn is_secret(key: &Value, value: &Value) -> bool {
    value.is_truthy() && !matches!(value, Value::Bool(_)) && key.as_str().is_some_and(is_name)
}

/// Shows `found` each value that has a secret's name, at any depth, and each private key.
pub fn search(data: &Value, found: &mut dyn FnMut(&Value)) {
    match data {
        Value::List(items) => items.iter().for_each(|item| search(item, found)),
        Value::Map(map) => map.iter().for_each(|(key, value)| match is_secret(key, value) {
            true => found(value),
            false => search(value, found),
        }),
        Value::Str(text) if has_private_key(text) => found(data),
        _ => {}
    }
}

pub fn has_private_key(text: &str) -> bool {
    text.contains(" PRIVATE KEY-----") || text.contains(" PRIVATE KEY BLOCK-----")
}

/// The key and the text of a command line's `KEY=VALUE`, if it is a secret or holds one.
pub fn keyword(word: &str) -> Option<(&str, &str)> {
    let (key, text) = saltern_yaml::split_keyword(word)?;
    let (value, mut holds_one) = (saltern_yaml::yamlify_arg(text), false);
    search(&value, &mut |_| holds_one = true);
    (holds_one || is_secret(&key.into(), &value)).then_some((key, text))
}

/// Takes the secrets out of the arguments in a job's record, return or event.
pub fn redact_arguments(job: &mut Map) {
    for key in ["arg", "fun_args"] {
        match job.get_mut(key) {
            Some(Value::List(arguments)) => arguments.iter_mut().for_each(redact_argument),
            Some(other) => redact_argument(other),
            None => {}
        }
    }
}

/// `salt-call` reports its words as they were typed.
fn redact_argument(argument: &mut Value) {
    match argument.as_str().and_then(keyword) {
        Some((key, _)) => *argument = format!("{key}={REDACTED}").into(),
        None => redact(argument),
    }
}

/// Takes out what [`search`] would find.
pub fn redact_entries(map: &mut Map) {
    map.iter_mut().for_each(|(key, value)| match is_secret(key, value) {
        true => *value = REDACTED.into(),
        false => redact(value),
    });
}

fn redact(data: &mut Value) {
    match data {
        Value::List(items) => items.iter_mut().for_each(redact),
        Value::Map(map) => redact_entries(map),
        Value::Str(text) if has_private_key(text) => *data = REDACTED.into(),
        _ => {}
    }
}

/// A command with `*` for each secret that its options or URLs name, which leaves it a pattern
/// that allows the command. An argument may itself be a shell's command line.
pub fn hide_in_command(argv: &[String]) -> Vec<String> {
    let mut follows_option = false;
    argv.iter().map(|argument| hide_in_argument(argument, &mut follows_option)).collect()
}

fn hide_in_argument(argument: &str, follows_option: &mut bool) -> String {
    let mut shown = String::new();
    for piece in argument.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let is_value = *follows_option && !word.is_empty() && !word.starts_with('-');
        if !word.is_empty() {
            *follows_option = word.starts_with('-') && !word.contains('=') && is_name(word);
        }
        let label = match word.split_once('=') {
            _ if is_value => "",
            Some((name, _)) if is_name(name) => &word[..=name.len()],
            _ => {
                shown += &hide_login(piece);
                continue;
            }
        };
        // A secret may have blanks in it if it is the whole argument's value, or is quoted.
        let takes_the_rest = shown.is_empty() || word.contains(['\'', '"', '\\']);
        shown.extend([label, "*"]);
        if takes_the_rest {
            break;
        }
        shown += &piece[word.len()..];
    }
    shown
}

fn hide_login(word: &str) -> String {
    match logins::hide(word) {
        same if same == word => same,
        hidden => hidden.replacen("://", "://*@", 1),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_loses_the_whole_of_each_secret() {
        for (argv, hidden) in [
            (["a", "--password", "two words"], ["a", "--password", "*"]),
            (["a", "--password=two words", "b"], ["a", "--password=*", "b"]),
            (["sh", "-c", "env TOKEN='two words' b"], ["sh", "-c", "env TOKEN=*"]),
            (["sh", "-c", "b --token  one c"], ["sh", "-c", "b --token  * c"]),
            (["a", "https://u:p@host/", "--token"], ["a", "https://*@host/", "--token"]),
            (["sh", "-c", "echo  'no secret'"], ["sh", "-c", "echo  'no secret'"]),
        ] {
            assert_eq!(super::hide_in_command(&argv.map(String::from)), hidden);
        }
    }
}
