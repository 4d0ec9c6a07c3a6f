//! Which names a Python file could take, judged from its text, so that the others need not be run.

const VARIABLE: &str = "__virtualname__";

/// The texts that it assigns to `__virtualname__`, or that its `__virtual__` returns.
pub(super) fn declared(source: &str) -> Vec<&str> {
    let mut is_in_virtual = false;
    let returned = source.lines().filter_map(|line| {
        if line.starts_with(|first: char| !first.is_whitespace() && first != '#') {
            is_in_virtual = line.starts_with("def __virtual__");
        }
        line.trim_start().strip_prefix("return").filter(|_| is_in_virtual)
    });
    assigned(source).chain(returned).filter_map(literal).collect()
}

/// Whether it may arrive at `name` in a way that [`declared`] does not follow.
pub(super) fn may_compute(source: &str, name: &str) -> bool {
    let is_quoted = |quote| source.contains(&format!("{quote}{name}{quote}"));
    source.contains("__virtual") && ['"', '\''].into_iter().any(is_quoted)
        || assigned(source).any(|expression| literal(expression).is_none())
}

fn assigned(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let rest = line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix(VARIABLE)?;
        Some(rest.split_once('=')?.1)
    })
}

/// The text of an expression that is one string and nothing else.
fn literal(expression: &str) -> Option<&str> {
    let expression = expression.split('#').next()?.trim();
    let quote = expression.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let text = expression[1..].strip_suffix(quote)?;
    (!text.is_empty() && !text.contains(quote)).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::{declared, may_compute};

    #[test]
    fn only_a_file_that_could_take_a_name_is_a_candidate() {
        // The source, what it declares, and whether it may compute `web`.
        let cases: [(&str, &[&str], bool); 6] = [
            ("\u{feff}__virtualname__ = 'db'  # why\r\n", &["db"], false),
            (
                "def __virtual__():\n\n  if x:\n    return \"db\"\ndef f():\n  return 'g'",
                &["db"],
                false,
            ),
            ("def __virtual__():\n    return 'web' if x else False", &[], true),
            ("__virtualname__: str = 'w' + 'eb'", &[], true),
            ("def __virtual__():\n    return False, 'no'", &[], false),
            ("def f():\n    return 'web'", &[], false),
        ];
        for (source, names, is_computed) in cases {
            assert_eq!(declared(source), names, "{source}");
            assert_eq!(may_compute(source, "web"), is_computed, "{source}");
        }
    }
}
