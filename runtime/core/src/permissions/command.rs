//! Patterns for a program or a function with its arguments.
//!
//! A pattern is words, quoted as in a shell. Each matches one argument, and may use `*`, `?` and
//! `[...]`. A word that ends in `...` matches any number of such arguments, and `...` alone matches
//! all the rest, options included.

use saltern_value::glob;

use super::has_parent_segment;

pub(super) const ANYTHING: &str = "...";

pub(super) fn words(pattern: &str) -> Vec<String> {
    shlex::split(pattern).unwrap_or_default()
}

pub(super) fn check_pattern(pattern: &str) -> Result<(), &'static str> {
    match words(pattern).split_last() {
        None => Err("has unbalanced quotes"),
        Some((_, leading)) if leading.iter().any(|word| word == ANYTHING) => {
            Err("has `...` before its end")
        }
        Some(_) => Ok(()),
    }
}

/// Whether a word can match more than one thing.
pub(super) fn is_open(word: &str) -> bool {
    glob::is_pattern(word) || word.ends_with(ANYTHING)
}

/// Whether a pattern leaves the program itself open, as `...` and `env A=1 ...` do.
pub(super) fn admits_any_program(pattern: &[String]) -> bool {
    let mut words = pattern.iter().skip_while(|word| *word == "env" || word.contains('='));
    words.next().is_some_and(|word| word == ANYTHING)
}

pub(super) fn matches(pattern: &[String], arguments: &[impl AsRef<str>]) -> bool {
    // `reached[n]`: the words so far can match exactly the first n arguments.
    let mut reached = vec![false; arguments.len() + 1];
    reached[0] = true;
    for word in pattern {
        if word == ANYTHING {
            return reached.contains(&true);
        }
        let accepts = |word, index: usize| word_matches(word, arguments[index].as_ref());
        if let Some(word) = word.strip_suffix(ANYTHING) {
            for index in 0..arguments.len() {
                reached[index + 1] |= reached[index] && accepts(word, index);
            }
        } else {
            for index in (0..arguments.len()).rev() {
                reached[index + 1] = reached[index] && accepts(word, index);
            }
            reached[0] = false;
        }
    }
    reached[arguments.len()]
}

/// A wildcard never stands for an option, nor climbs out of the folder that the word names.
fn word_matches(word: &str, argument: &str) -> bool {
    word == argument
        || glob::matches(word, argument)
            && (word.starts_with('-') || !argument.starts_with('-'))
            && !(word.contains('/') && has_parent_segment(argument))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_admit_what_they_name_and_no_more() {
        let cases = [
            ("nginx -t", "nginx -t", true),
            ("nginx -t", "nginx -t -c /tmp/x", false),
            ("nginx -t", "nginx", false),
            ("systemctl start *", "systemctl start nginx", true),
            ("systemctl start *", "systemctl start --root=/tmp", false),
            ("dpkg -s *...", "dpkg -s", true),
            ("dpkg -s *...", "dpkg -s a b", true),
            ("dpkg -s *...", "dpkg -s a --admindir=/x", false),
            ("cp *... /srv", "cp a b /srv", true),
            ("ls --color=*", "ls --color=never", true),
            ("/etc/init.d/* status", "/etc/init.d/nginx status", true),
            ("/etc/init.d/* status", "/etc/init.d/../../bin/sh status", false),
            ("git ...", "git -c a=b fetch", true),
            ("git ...", "sh -c git", false),
            ("echo 'a b'", "echo a b", false),
        ];
        for (pattern, line, expected) in cases {
            assert_eq!(matches(&words(pattern), &words(line)), expected, "{pattern} on {line}");
        }
    }
}
