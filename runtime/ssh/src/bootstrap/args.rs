//! The options of Salt's bootstrap script, read as its `getopts` reads them.

use anyhow::{Context, Result, bail, ensure};
use saltern_engine::SALT_VERSION;

/// These steer the script's downloads, its Python and its messages, so nothing is left to do.
const WITHOUT_EFFECT: &str = "abdDfFGIKlnPqrHRsTx";
const WITH_VALUE: &str = "AijHRsTx";
const HINT: &str = "hint: only a minion is installed; the rest of a machine's set-up belongs in \
    its states";

#[derive(Debug, Default, PartialEq)]
pub struct BootstrapArgs {
    pub id: Option<String>,
    pub master: Option<String>,
    /// The minion's config, as JSON.
    pub config: Option<String>,
    pub starts_no_daemon: bool,
    /// That the release which they name is not the one that the host gets.
    pub warning: Option<String>,
}

impl BootstrapArgs {
    pub fn read(words: &[String]) -> Result<Self> {
        let (mut args, mut words, mut operands) = (Self::default(), words.iter(), Vec::new());
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                operands.push(word.as_str());
                continue;
            };
            ensure!(!letters.starts_with('-'), "{word} is not supported\n{HINT}");
            for (at, letter) in letters.char_indices() {
                let mut value = None;
                if WITH_VALUE.contains(letter) {
                    let attached = Some(&letters[at + 1..]).filter(|rest| !rest.is_empty());
                    let given = attached.or_else(|| words.next().map(|word| word.trim()));
                    let given = given.filter(|value| !value.is_empty());
                    value = Some(given.with_context(|| format!("-{letter} needs a value"))?.into());
                }
                match letter {
                    'i' => args.id = value,
                    'A' => args.master = value,
                    'j' => args.config = value,
                    'X' => args.starts_no_daemon = true,
                    _ if WITHOUT_EFFECT.contains(letter) => {}
                    _ => bail!("-{letter} is not supported\n{HINT}"),
                }
                if WITH_VALUE.contains(letter) {
                    break;
                }
            }
        }
        let has_break = args.id.as_ref().is_some_and(|id| id.contains(char::is_control));
        ensure!(!has_break, "the id after -i cannot hold a control character");
        Ok(Self { warning: other_release(&operands)?, ..args })
    }
}

/// A release is pinned so that every machine gets the same, as each does here. A git revision may
/// be a fork, whose changes would be missing.
fn other_release(operands: &[&str]) -> Result<Option<String>> {
    let is_ours = |wanted| {
        wanted == "latest"
            || wanted == SALT_VERSION
            || SALT_VERSION.split('.').next() == Some(wanted)
    };
    let outcome = format!("the host gets this Saltern, which follows Salt {SALT_VERSION}");
    match *operands {
        [] | ["stable" | "onedir" | "latest" | "default"] => Ok(None),
        ["stable" | "onedir", wanted] if is_ours(wanted) => Ok(None),
        ["stable" | "onedir", wanted] if wanted.starts_with(|it: char| it.is_ascii_digit()) => {
            Ok(Some(format!("Salt {wanted} is not installed: {outcome}")))
        }
        _ => bail!("`{}` is not supported\nhint: leave it out; {outcome}", operands.join(" ")),
    }
}
