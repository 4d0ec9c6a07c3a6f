//! The options of Salt's bootstrap script, read as its `getopts` reads them.

use anyhow::{Context, Result, bail, ensure};

/// These steer the script's downloads, its Python and its messages, so nothing is left to do.
const WITHOUT_EFFECT: &str = "bdDfFIlnPqrHsx";
const WITH_VALUE: &str = "AijHsx";
const HINT: &str = "hint: -i, -A, -j and -X take effect; the rest of a machine's set-up belongs \
    in its states";

#[derive(Debug, Default, PartialEq)]
pub struct BootstrapArgs {
    pub id: Option<String>,
    pub master: Option<String>,
    /// The minion's config, as JSON.
    pub config: Option<String>,
    pub starts_no_daemon: bool,
}

impl BootstrapArgs {
    /// `version` is the release of Salt that Saltern follows.
    pub fn read(words: &[String], version: &str) -> Result<Self> {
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
        check_release(&operands, version).map(|()| args)
    }
}

fn check_release(operands: &[&str], version: &str) -> Result<()> {
    let is_ours = |wanted| {
        wanted == "latest" || wanted == version || version.split('.').next() == Some(wanted)
    };
    match *operands {
        [] | ["stable" | "onedir"] => Ok(()),
        ["stable" | "onedir", wanted] if is_ours(wanted) => Ok(()),
        _ => bail!(
            "`{}` is not supported\n\
             hint: leave it out; the host gets this Saltern, which follows Salt {version}",
            operands.join(" ")
        ),
    }
}
