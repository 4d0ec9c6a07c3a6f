//! One call of a `state.*` function, with the options and the pillar that its arguments ask for.

use std::sync::{Arc, Mutex};

use saltern_core::suggest::near_names;
use saltern_core::{CallError, Diagnostic, Job as _, Reply, Scope, Store};
use saltern_render::Live;
use saltern_state::{Errors, High, Plan, Settings};
use saltern_value::{Map, Value};

use super::{disable, lock};
use crate::natives::Call;
use crate::roots::top_path;
use crate::top::{Matches, Top};
use crate::{Job, Overrides};

const COMPILE_ERROR: i32 = 1;
pub(super) const STATE_FAILURE: i32 = 2;
const PILLAR_FAILURE: i32 = 5;

/// Salt acts on these keywords and Saltern does not.
const UNSUPPORTED: [&str; 3] = ["pillar_enc", "localconfig", "cache"];

/// Unless they are given `mods`.
const READ_THE_TOP_FILE: [&str; 5] =
    ["state.apply", "state.test", "state.highstate", "state.show_highstate", "state.show_lowstate"];

/// Why a function ends early.
pub(super) enum Stop {
    /// With an answer all the same, such as a list of compile errors.
    Answer(Reply),
    Error(CallError),
}

impl Stop {
    pub fn with_messages(messages: impl IntoIterator<Item = String>) -> Self {
        Self::Answer(Reply { value: messages.into_iter().collect(), retcode: COMPILE_ERROR })
    }
}

impl From<Errors> for Stop {
    fn from(errors: Errors) -> Self {
        Self::with_messages(errors.iter().map(Diagnostic::to_string))
    }
}

impl From<CallError> for Stop {
    fn from(error: CallError) -> Self {
        Self::Error(error)
    }
}

pub(super) type Step<T = Reply> = Result<T, Stop>;

pub(super) struct Session<'a> {
    pub call: &'a Call,
    /// What `**kwargs` took.
    pub keywords: Map,
    pub job: Arc<Job>,
    pub scope: Scope,
    pub settings: Settings,
    /// Whether the renderer has been told of those in the pillar.
    pub has_learnt_secrets: Mutex<bool>,
}

impl<'a> Session<'a> {
    /// For a function that only compiles.
    pub fn look(call: &'a Call, work: impl FnOnce(&Self) -> Step) -> Result<Reply, CallError> {
        conclude(Self::new(call, Map::new()).and_then(|session| work(&session)))
    }

    /// For a function that runs states, which one call at a time may do.
    pub fn run(call: &'a Call, work: impl FnOnce(&Self) -> Step) -> Result<Reply, CallError> {
        refuse_mistyped_test(call)?;
        conclude(lock::take_turn(call).and_then(|_turn| work(&Self::new(call, lock::marker())?)))
    }

    fn new(call: &'a Call, mut options: Map) -> Step<Self> {
        let mut keywords = call.extra_map()?;
        if let Some(key) = UNSUPPORTED.iter().find(|key| keywords[key].is_truthy())
            && call.function() != "state.single"
        {
            return Err(CallError::invalid(format!(
                "{}: `{key}` is not supported",
                call.function()
            ))
            .into());
        }
        let pillar = match call.value("pillar")? {
            Value::Map(pillar) => pillar,
            Value::Null => Map::new(),
            _ => return Err(call.wrong_type("pillar", "a mapping").into()),
        };
        options.extend(environments(call)?);
        // Salt reads `Test=True` and `TEST=True` too. Where spellings disagree, the dry run wins.
        let mut test = call.value("test")?;
        for (key, _) in call.extra.iter().filter(|(key, _)| is_test(key)) {
            let value = keywords.remove(key.as_str()).unwrap_or_default();
            if test.is_null() || value.is_truthy() {
                test = value;
            }
        }
        let mut dry_run = call.scope.dry_run
            || call.function() == "state.test"
            || if test.is_null() {
                call.job.options()["test"].is_truthy()
            } else {
                test != Value::Bool(false)
            };
        options.insert("test", dry_run);
        let overrides_test = pillar.contains_key("test");
        let job = call.job.with(Overrides { options, pillar })?;
        let mut job = job.under_master(expect_first_files(call, &job)?)?;
        // Operators hold a minion back with `test: True` in its pillar or its grains.
        let own = if overrides_test { &call.job } else { &job };
        if test.is_null()
            && !dry_run
            && (asks_for_test(own, Store::Pillar)? || asks_for_test(own, Store::Grains)?)
        {
            (dry_run, job) = (true, job.for_dry_run()?);
        }
        check_pillar(call, &job)?;

        let config = job.options();
        let settings = Settings {
            failhard: config["failhard"].is_truthy(),
            state_events: keywords
                .get("state_events")
                .unwrap_or(&config["state_events"])
                .is_truthy(),
            mock: keywords["mock"].is_truthy(),
            lock_saltenv: config["lock_saltenv"].is_truthy(),
            max_parallel: config["state_max_parallel"]
                .as_int()
                .and_then(|limit| limit.try_into().ok())
                .unwrap_or(0),
            disabled_requisites: names(&config["disabled_requisites"]),
            disabled_functions: disable::disabled(&job)?,
        };
        let scope = Scope { dry_run, saltenv: Some(job.saltenv().into()), ..call.scope.clone() };
        Ok(Self { call, keywords, job, scope, settings, has_learnt_secrets: false.into() })
    }

    pub fn auto_order(&self) -> bool {
        self.job.options()["state_auto_order"].is_truthy()
    }

    /// The SLS files in the argument `mods`.
    pub fn load_mods(&self) -> Step<High> {
        let mods = names(&self.call.value("mods")?);
        self.load(Matches::from([(self.job.saltenv(), mods)]))
    }

    pub fn load(&self, matches: Matches) -> Step<High> {
        let wanted = matches.iter().flat_map(|(saltenv, names)| {
            names.iter().map(move |sls| (saltenv.clone(), sls.clone()))
        });
        let wanted = Vec::from_iter(wanted);
        wanted.iter().for_each(|(saltenv, sls)| self.job.files().expect_sls(saltenv, sls));
        Ok(High::load(self, &wanted, self.auto_order())?)
    }

    pub fn top_matches(&self) -> Step<Matches> {
        let top = match self.call.optional_text("topfn") {
            Some(path) => self.read_top(&path),
            None => self.job.state_top(&self.scope),
        };
        let matches = top.and_then(|top| self.job.top_matches(&top));
        matches
            .map_err(|error| Stop::with_messages([format!("Unable to render top file: {error}")]))
    }

    /// Top files at another path than the config's.
    fn read_top(&self, path: &str) -> Result<Top, CallError> {
        let mut options = self.job.options().clone();
        options.insert("state_top", path);
        Top::for_states(self.job.files(), &options, &|saltenv, file| {
            Ok(self.job.render_sls(saltenv, "", file, Live::default(), &self.scope)?)
        })
    }

    pub fn compile(&self, mut high: High) -> Step<Plan> {
        high.exclude(match self.call.value("exclude")? {
            Value::Map(entry) => vec![entry.into()],
            Value::List(entries) => entries,
            text => names(&text).into_iter().map(Value::from).collect(),
        });
        Ok(Plan::compile(high, self, &self.settings)?)
    }
}

fn conclude(step: Step) -> Result<Reply, CallError> {
    match step {
        Ok(reply) | Err(Stop::Answer(reply)) => Ok(reply),
        Err(Stop::Error(error)) => Err(error),
    }
}

/// The options that `saltenv=` and `pillarenv=` set.
fn environments(call: &Call) -> Result<Map, CallError> {
    let config = call.job.options();
    let mut options = Map::new();
    let saltenv = call.optional_text("saltenv");
    if let Some(saltenv) = &saltenv {
        if config["lock_saltenv"].is_truthy() && *saltenv != call.job.saltenv() {
            return Err(CallError::denied("lock_saltenv is enabled, saltenv cannot be changed"));
        }
        options.insert("saltenv", saltenv);
    } else if call.flag("mods") {
        options.insert("saltenv", call.job.saltenv());
    }
    let inherited = saltenv.filter(|_| config["pillarenv_from_saltenv"].is_truthy());
    if let Some(pillarenv) = call.optional_text("pillarenv").or(inherited) {
        options.insert("pillarenv", pillarenv);
    }
    Ok(options)
}

/// Tells the roots which files the function starts with, and says whether there are any.
fn expect_first_files(call: &Call, job: &Job) -> Result<bool, CallError> {
    let (files, saltenv) = (job.files(), job.saltenv());
    if call.flag("mods") {
        names(&call.value("mods")?).iter().for_each(|sls| files.expect_sls(&saltenv, sls));
    } else if READ_THE_TOP_FILE.contains(&call.function()) {
        files.expect(&saltenv, top_path(&job.options()["state_top"]));
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn asks_for_test(job: &Job, store: Store) -> Result<bool, CallError> {
    Ok(job.lookup(store, "test")? == Some(Value::Bool(true)))
}

/// States rendered from half a pillar could undo what the other half set up.
fn check_pillar(call: &Call, job: &Job) -> Step<()> {
    let errors = job.lookup(Store::Pillar, "_errors")?.unwrap_or_default();
    // To `state.single`, `force` is an argument of the state.
    if !errors.is_truthy() || (call.flag("force") && call.function() != "state.single") {
        return Ok(());
    }
    let heading = Value::from("Pillar failed to render with the following messages:");
    let value = std::iter::once(&heading).chain(errors.one_or_many()).collect();
    Err(Stop::Answer(Reply { value, retcode: PILLAR_FAILURE }))
}

/// A list's items, or the parts of a text between its commas.
pub(super) fn names(value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::List(_) => value.one_or_many().iter().map(Value::to_string).collect(),
        _ => {
            let text = value.to_string();
            text.split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect()
        }
    }
}

fn is_test(keyword: &str) -> bool {
    keyword.eq_ignore_ascii_case("test")
}

/// Salt ignores `tset=True` or `dry_run=True`, and changes the machine when a dry run was meant.
fn refuse_mistyped_test(call: &Call) -> Result<(), CallError> {
    let means_test = |key: &str| {
        let key = key.to_lowercase().replace(['_', '-'], "");
        key == "dryrun" || !near_names(&key, ["test"]).is_empty()
    };
    match call.extra.iter().find(|(key, _)| !is_test(key) && means_test(key)) {
        // The keywords of `state.single` are its state's arguments, such as `text` and `dest`.
        Some((key, _)) if call.function() != "state.single" => Err(CallError::invalid(format!(
            "{} has no argument `{key}`\nhint: for a dry run, write test=True",
            call.function()
        ))),
        _ => Ok(()),
    }
}
