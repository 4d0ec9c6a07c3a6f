//! `onlyif`, `unless` and `creates` before a state, and `check_cmd` after it.

use saltern_core::{Arguments, CallError, ErrorKind, Outcome, Scope};
use saltern_value::{Map, Value, map};

use super::slots;
use crate::Host;
use crate::chunk::Chunk;

/// The state's own arguments that also apply to the commands of `onlyif` and `unless`.
const COMMAND_OPTIONS: [&str; 9] = [
    "cwd",
    "root",
    "runas",
    "env",
    "prepend_path",
    "umask",
    "timeout",
    "success_retcodes",
    "shell",
];

pub(super) struct Guards<'a> {
    host: &'a dyn Host,
    chunk: &'a Chunk,
    state_scope: &'a Scope,
    warnings: Vec<String>,
}

impl<'a> Guards<'a> {
    pub fn new(host: &'a dyn Host, chunk: &'a Chunk, state_scope: &'a Scope) -> Self {
        Self { host, chunk, state_scope, warnings: Vec::new() }
    }

    /// The comment for a state that is not to run. Each guard has its say, as in Salt.
    pub fn reason_to_skip(&mut self) -> Result<Option<String>, CallError> {
        let (mut skips, mut comments) = (false, Vec::new());
        for (keyword, skips_when) in [("onlyif", false), ("unless", true)] {
            if let Some(holds) = self.condition(keyword, skips_when)? {
                skips |= holds == skips_when;
                comments.push(format!("{keyword} condition is {holds}"));
            }
        }
        if let Some(paths) = self.chunk.arguments.get("creates") {
            let exist = self.all_exist(paths)?;
            skips |= exist;
            comments.push(match paths {
                Value::Str(path) if exist => format!("{path} exists"),
                _ if exist => "All files in creates exist".to_owned(),
                _ => "Creates files not found".to_owned(),
            });
        }
        Ok(skips.then(|| comments.join("\n")))
    }

    /// Whether all the entries of `onlyif` or `unless` hold; `None` if there is none to judge by.
    fn condition(&mut self, keyword: &str, skips_when: bool) -> Result<Option<bool>, CallError> {
        let mut verdict = None;
        for entry in self.chunk.arguments[keyword].one_or_many() {
            let holds = match entry {
                Value::Str(command) => match self.succeeds(command, self.command_options()) {
                    Ok(succeeds) => succeeds,
                    // Earlier states may be about to make the user or the folder that it needs.
                    Err(error)
                        if error.kind == ErrorKind::Failed
                            && (self.state_scope.dry_run || !skips_when) =>
                    {
                        self.warnings.push(format!("The {keyword} command could not run: {error}"));
                        skips_when
                    }
                    Err(error) => return Err(could_not_run(keyword, &error)),
                },
                // What a template wrote for `{{ CONDITION }}`, or YAML made of the command `false`.
                Value::Bool(holds) => *holds,
                Value::Map(call) => {
                    self.function_holds(call).map_err(|error| could_not_run(keyword, &error))?
                }
                _ => {
                    tracing::warn!(
                        "The {keyword} of {} has no effect: {entry} is not a command or a function",
                        self.chunk
                    );
                    continue;
                }
            };
            if !holds {
                return Ok(Some(false));
            }
            verdict = Some(true);
        }
        Ok(verdict)
    }

    fn command_options(&self) -> Map {
        let excluded = self.chunk.arguments["cmd_opts_exclude"].one_or_many();
        let keys =
            COMMAND_OPTIONS.into_iter().filter(|key| !excluded.iter().any(|other| other == key));
        let options = keys.map(|key| (key, &self.chunk.arguments[key]));
        options.filter(|(_, value)| !value.is_null()).collect()
    }

    fn succeeds(&self, command: &str, mut options: Map) -> Result<bool, CallError> {
        options.extend(map! { "python_shell" => true, "ignore_retcode" => true });
        let arguments = Arguments::new([command.into()], options);
        let reply =
            self.host.call("cmd.retcode", arguments, &self.state_scope.for_state_author())?;
        Ok(reply.value == Value::Int(0))
    }

    fn function_holds(&self, call: &Map) -> Result<bool, CallError> {
        let mut keywords = call.clone();
        let Some(Value::Str(function)) = keywords.remove("fun") else {
            return Err(CallError::invalid(
                "a mapping needs `fun`, the name of an execution function",
            ));
        };
        let path = keywords.remove("get_return").filter(Value::is_truthy);
        let mut positional = keywords.remove("args").unwrap_or_default().one_or_many().to_vec();
        slots::fill(
            positional.iter_mut().chain(keywords.values_mut()),
            self.host,
            self.state_scope,
        )?;
        let arguments = Arguments { positional, keywords };
        let reply = self.host.call(&function, arguments, &self.state_scope.for_state_author())?;
        let answer = match path {
            Some(path) => slots::descend(&reply.value, path.to_string().split(':')),
            None => &reply.value,
        };
        Ok(reply.retcode == 0 && answer.is_truthy())
    }

    fn all_exist(&self, paths: &Value) -> Result<bool, CallError> {
        let scope = self.state_scope.for_state_author();
        for path in paths.one_or_many() {
            let exists = self.host.path_exists(&path.to_string(), &scope);
            if !exists.map_err(|error| could_not_run("creates", &error))? {
                return Ok(false);
            }
        }
        Ok(!paths.one_or_many().is_empty())
    }

    /// Lets `check_cmd` decide the result.
    pub fn check(&self, outcome: &mut Outcome) {
        for command in self.chunk.arguments["check_cmd"].one_or_many() {
            let (succeeded, comment) = match self.succeeds(&command.to_string(), Map::new()) {
                Ok(true) => (true, "check_cmd determined the state succeeded".to_owned()),
                Ok(false) => (false, "check_cmd determined the state failed".to_owned()),
                Err(error) => (false, could_not_run("check_cmd", &error).message),
            };
            (outcome.result, outcome.comment) = (Some(succeeded), comment);
            if !succeeded {
                break;
            }
        }
    }

    pub fn add_warnings(self, outcome: &mut Outcome) {
        if !self.warnings.is_empty() {
            let earlier = outcome.extra["warnings"].one_or_many().iter().cloned();
            let warnings: Value =
                earlier.chain(self.warnings.into_iter().map(Value::from)).collect();
            outcome.extra.insert("warnings", warnings);
        }
    }
}

fn could_not_run(keyword: &str, error: &CallError) -> CallError {
    CallError::new(error.kind, format!("The {keyword} check could not run: {error}"))
}
