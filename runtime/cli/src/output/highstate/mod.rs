//! The outputter of state runs: a block for each state, then a summary.

mod compress;
mod summary;

use saltern_core::pytext::{Wrapping, split_lines};
use saltern_value::{Map, Value};

use self::summary::Summary;
use super::nested;
use super::page::{Color, Page};

/// The column in which a block's values start.
const MARGIN: usize = 14;

/// Whether this is something that a state run returns.
pub fn fits(value: &Value) -> bool {
    value.as_map().is_none()
        || is_state_run(value)
        || value.as_map().is_some_and(|map| map.is_empty())
}

/// Whether this holds the results of one or more states, and nothing else.
pub fn is_state_run(value: &Value) -> bool {
    let is_state = |(tag, state): (&Value, &Value)| {
        tag.as_str().is_some_and(|tag| tag.matches("_|-").count() >= 3)
            && state.get("result").is_some()
    };
    value.as_map().is_some_and(|states| !states.is_empty() && states.iter().all(is_state))
}

/// Writes one minion's return, `level` runs deep, and tells whether it changed anything.
pub fn write(page: &mut Page, minion: &Value, value: &Value, opts: &Map, level: usize) -> bool {
    let mut report = Report { page: page.blank(), opts, level, heading: Color::Green };
    let has_changes = match value {
        Value::Map(states) => report.states(minion, states),
        Value::List(errors) => {
            report.heading = Color::LightRed;
            report.page.line(4, Color::LightRed, "Data failed to compile:");
            for error in errors {
                report.page.line(0, Color::LightRed, format_args!("----------\n    {error}"));
            }
            false
        }
        Value::Null => false,
        other => {
            report.heading = Color::Cyan;
            for line in split_lines(&other.to_string()) {
                report.page.line(0, Color::Green, format_args!("    {line}"));
            }
            true
        }
    };
    page.line(0, report.heading, format_args!("{minion}:"));
    page.absorb(report.page.into_string());
    has_changes
}

/// One state's return, with the parts of its tag.
struct State<'a> {
    module: &'a str,
    id: &'a str,
    name: &'a str,
    function: &'a str,
    fields: &'a Value,
    /// How many states this stands for, under `state_compress_ids`.
    count: usize,
}

impl<'a> State<'a> {
    fn new(tag: &'a Value, fields: &'a Value, count: usize) -> Self {
        let split = || {
            let (module, rest) = tag.as_str()?.split_once("_|-")?;
            let (id, rest) = rest.split_once("_|-")?;
            let (name, function) = rest.rsplit_once("_|-")?;
            Some([module, id, name, function])
        };
        let [module, id, name, function] = split().unwrap_or_default();
        Self { module, id, name, function, fields, count }
    }

    /// `None` where a dry run held a change back.
    fn result(&self) -> Option<bool> {
        Some(&self.fields["result"]).filter(|result| !result.is_null()).map(Value::is_truthy)
    }

    fn warnings(&self) -> Option<String> {
        let warnings = self.fields.get("warnings")?.one_or_many();
        Some(warnings.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"))
    }
}

struct Report<'a> {
    page: Page,
    opts: &'a Map,
    level: usize,
    /// The colour of the minion's name.
    heading: Color,
}

impl Report<'_> {
    fn is_on(&self, key: &str) -> bool {
        self.opts[key].is_truthy()
    }

    fn states(&mut self, minion: &Value, states: &Map) -> bool {
        let compressed = self.is_on("state_compress_ids").then(|| compress::by_id(states));
        let mut states: Vec<_> = match &compressed {
            Some(groups) => {
                groups.iter().map(|(tag, fields, count)| State::new(tag, fields, *count)).collect()
            }
            None => states.iter().map(|(tag, fields)| State::new(tag, fields, 1)).collect(),
        };
        states.sort_by_cached_key(|state| state.fields["__run_num__"].as_int());
        let mut summary = Summary::default();
        for state in states {
            let (has_changes, changes) = self.changes(state.fields);
            summary.count(&state, has_changes);
            summary.warnings += usize::from(self.state(state, has_changes, changes));
        }
        summary.write(&mut self.page, minion, self.opts);
        summary.has_changes()
    }

    /// Tells whether it was shown in full with warnings, which are the ones that Salt counts.
    fn state(&mut self, mut state: State<'_>, has_changes: bool, changes: String) -> bool {
        let result = state.result();
        let is_clean = result == Some(true) && !has_changes;
        if is_clean && (self.is_on("state_output_diff") || !self.is_on("state_verbose")) {
            return false;
        }
        let color = match result {
            Some(false) => Color::Red,
            None => Color::LightYellow,
            Some(true) if has_changes => Color::Cyan,
            Some(true) => Color::Green,
        };
        if result != Some(true) {
            self.heading = color;
        }
        let mut mode = self.opts["state_output"].to_string().to_lowercase();
        if mode.ends_with("_id") {
            mode.truncate(mode.len() - "_id".len());
            state.name = state.id;
        }
        let is_listed = |key: &str| {
            let result = state.fields["result"].to_string();
            let has_result = |item: &Value| item.to_string().split(',').any(|word| word == result);
            self.opts.get(key).is_some_and(|list| list.one_or_many().iter().any(has_result))
        };
        let is_terse = match mode.as_str() {
            "terse" => true,
            "mixed" => result != Some(false),
            "changes" => is_clean,
            "filter" if is_listed("state_output_terse") => true,
            "filter" if is_listed("state_output_exclude") => return false,
            _ => false,
        };
        if is_terse {
            self.terse(&state, color);
        } else {
            self.full(&state, color, changes);
        }
        !is_terse && state.fields.get("warnings").is_some()
    }

    fn times<'v>(&self, state: &State<'v>) -> Option<(&'v Value, &'v Value)> {
        let started = state.fields.get("start_time").filter(|_| self.is_on("state_output_profile"));
        Some((started?, &state.fields["duration"]))
    }

    fn full(&mut self, state: &State<'_>, color: Color, changes: String) {
        let times = self.times(state);
        self.page.line(0, color, "----------");
        let mut row = |label: &str, value: &dyn std::fmt::Display| {
            self.page.line(4, color, format_args!("{label:>8}: {value}"));
        };
        row("ID", &state.id);
        row("Function", &format_args!("{}.{}", state.module, state.function));
        if state.name != state.id {
            row("Name", &state.name);
        }
        row("Result", &state.fields["result"]);
        row("Comment", &comment(state.fields));
        if let Some((started, duration)) = times {
            row("Started", started);
            row(
                "Duration",
                &if duration.is_null() { String::new() } else { format!("{duration} ms") },
            );
        }
        self.page.color(color).append("     Changes:   ").absorb(changes).end_color().append("\n");
        if let Some(warnings) = state.warnings() {
            let text =
                Wrapping::fill(warnings.trim(), 80 - MARGIN).join(&format!("\n{:MARGIN$}", ""));
            self.page.line(3, Color::LightRed, format_args!(" Warnings: {text}"));
        }
    }

    fn terse(&mut self, state: &State<'_>, color: Color) {
        let State { module, function, name, .. } = state;
        let result = match state.result() {
            Some(false) => "Failed",
            None => "Differs",
            Some(true) if state.fields["changes"].is_truthy() => "Changed",
            Some(true) => "Clean",
        };
        let (times, is_tabular) = (self.times(state), self.is_on("state_tabular"));
        let page = &mut self.page;
        if let Some(warnings) = state.warnings() {
            page.paint(Color::LightRed, format_args!("Warnings:\n{warnings}"));
            page.append(if is_tabular { "\n" } else { "" });
        }
        if is_tabular {
            page.color(color);
            if let Some((started, duration)) = times {
                page.write(format_args!("{started} [{:>7} ms] ", duration.to_string()));
            }
            page.write(format_args!("{module:>10}.{function:<10} {result:7}   Name: {name}"));
        } else {
            page.indent(1).color(color);
            page.write(format_args!(
                " Name: {name} - Function: {module}.{function} - Result: {result}"
            ));
            if let Some((started, duration)) = times {
                page.write(format_args!(" - Started: {started} - Duration: {duration} ms"));
            }
        }
        page.end_color().append("\n");
    }

    /// Whether a state changed anything, and the text that follows `Changes:`.
    fn changes(&self, fields: &Value) -> (bool, String) {
        let changes = &fields["changes"];
        if !changes.is_truthy() {
            return (false, String::new());
        }
        let mut page = self.page.blank();
        let Some(entries) = changes.as_map() else {
            page.write(format_args!("Invalid Changes data: {changes}"));
            return (true, page.finish());
        };
        if matches!(fields["name"].as_str(), Some("state.sls" | "state.orch" | "state.orchestrate"))
            && entries.values().all(fits)
        {
            let (_, runs) = self.inner_runs(entries, self.level + 1, MARGIN * self.level);
            return (true, format!("{:1$}{runs}", "", MARGIN * self.level));
        }
        if let Some(runs) = changes["ret"].as_map()
            && changes["out"] == "highstate"
            && runs.values().all(fits)
        {
            return self.inner_runs(runs, 1, MARGIN);
        }
        nested::write(page.append("\n"), changes, MARGIN, false);
        (true, page.finish())
    }

    /// The reports of runs that a state started, each line indented and opened by a newline.
    fn inner_runs(&self, runs: &Map, level: usize, indent: usize) -> (bool, String) {
        let (mut page, mut has_changes) = (self.page.blank(), false);
        for (minion, run) in runs {
            has_changes |= write(&mut page, minion, run, self.opts, level);
        }
        let text = page.into_string();
        (has_changes, text.lines().map(|line| format!("\n{:indent$}{line}", "")).collect())
    }
}

fn comment(fields: &Value) -> String {
    let text = fields.get("comment").map(Value::to_string).unwrap_or_default();
    let mut text = text.trim().replace('\n', "\n              ");
    match fields.get("data") {
        Some(Value::List(items)) => text.extend(items.iter().map(|item| format!(" {item}"))),
        Some(Value::Map(map)) => {
            text.extend(map.iter().map(|(key, value)| format!("\n\t\t{key}: {value}")));
        }
        Some(data) => text += &format!(" {data}"),
        None => {}
    }
    text
}

/// Python's `round()`.
fn round(number: f64, places: usize) -> f64 {
    format!("{number:.places$}").parse().unwrap_or(number)
}
