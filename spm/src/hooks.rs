//! Install hooks: states in a FORMULA, to apply before or after its package is installed.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_yaml::Value as Yaml;

use crate::formula::{FILE_NAME, Formula};

#[derive(Clone, Debug, Serialize)]
pub struct Hook {
    /// As in the FORMULA, such as `pre_local_state`.
    pub key: &'static str,
    /// The minions to apply it on, and the kind of that expression. Otherwise it is for this machine.
    pub target: Option<(String, String)>,
    /// The SLS as written.
    states: String,
    /// The SLS to apply, which also sets the FORMULA's values as variables.
    #[serde(skip)]
    pub template: String,
}

#[derive(Deserialize)]
struct Keys {
    renderer: Option<String>,
    pre_local_state: Option<Yaml>,
    pre_tgt_state: Option<Remote>,
    post_local_state: Option<Yaml>,
    post_tgt_state: Option<Remote>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping with `tgt` and `data`")]
struct Remote {
    tgt: String,
    tgt_type: Option<String>,
    data: Yaml,
}

/// The hooks of a FORMULA, in the order in which they run.
pub fn parse(yaml: &[u8], formula: &Formula) -> Result<Vec<Hook>> {
    let parse = || -> Result<Vec<Hook>> {
        let keys: Keys = saltern_core::text::parse_yaml(yaml)?;
        let local = |data: Option<Yaml>| Some((None, data?));
        let remote = |remote: Option<Remote>| {
            let Remote { tgt, tgt_type, data } = remote?;
            Some((Some((tgt, tgt_type.unwrap_or("glob".into()))), data))
        };
        let given = [
            ("pre_local_state", local(keys.pre_local_state)),
            ("pre_tgt_state", remote(keys.pre_tgt_state)),
            ("post_local_state", local(keys.post_local_state)),
            ("post_tgt_state", remote(keys.post_tgt_state)),
        ];
        let mut hooks = Vec::new();
        for (key, (target, data)) in given.into_iter().filter_map(|(key, it)| Some((key, it?))) {
            let mut states = match data {
                Yaml::String(text) => text,
                other => serde_yaml::to_string(&other)?,
            };
            if let Some(renderer) = keys.renderer.as_ref().filter(|_| !states.starts_with("#!")) {
                states = format!("#!{renderer}\n{states}");
            }
            let hook = Hook { key, target, template: template(&states, formula)?, states };
            // The operator must see what will run.
            let hides = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
            ensure!(
                !hook.states.contains(hides) && !hook.to_string().contains(hides),
                "`{key}` has a control character"
            );
            hooks.push(hook);
        }
        Ok(hooks)
    };
    parse().with_context(|| format!("invalid {FILE_NAME}"))
}

fn template(states: &str, formula: &Formula) -> Result<String> {
    let first_line = states.split_inclusive('\n').next().filter(|line| line.starts_with("#!"));
    if first_line.is_some_and(|line| !line.contains("jinja")) {
        return Ok(states.into());
    }
    let mut text = first_line.unwrap_or_default().to_owned();
    let body = &states[text.len()..];
    for (name, value) in serde_json::to_value(formula)?.as_object().into_iter().flatten() {
        text += &format!("{{% set {name} = {value} %}}");
    }
    Ok(text + body)
}

impl Hook {
    pub(crate) fn runs_first(&self) -> bool {
        self.key.starts_with("pre_")
    }
}

impl Display for Hook {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "  the HOOK {} applies these states ", self.key)?;
        match &self.target {
            Some((target, kind)) => writeln!(out, "on the minions {target:?} ({kind:?}):")?,
            None => writeln!(out, "on this machine:")?,
        }
        self.states.lines().try_for_each(|line| writeln!(out, "    | {line}"))
    }
}
