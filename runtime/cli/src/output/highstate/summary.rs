//! The totals under a minion's states.

use saltern_value::{Map, Value};

use super::State;
use crate::output::page::{Color, Page};

#[derive(Default)]
pub struct Summary {
    succeeded: usize,
    failed: usize,
    held_back: usize,
    changed: usize,
    pub warnings: usize,
    serial_ms: f64,
    longest_parallel_ms: f64,
}

impl Summary {
    pub fn count(&mut self, state: &State<'_>, has_changes: bool) {
        *match state.result() {
            Some(true) => &mut self.succeeded,
            Some(false) => &mut self.failed,
            None => &mut self.held_back,
        } += state.count;
        if has_changes {
            let members = state.fields["changes"][super::compress::CHANGES].as_map();
            self.changed += members.filter(|_| state.count > 1).map_or(1, |members| members.len());
        }
        let duration = state.fields["duration"].as_float().unwrap_or_default();
        if state.fields.get("__parallel__").is_some() {
            self.longest_parallel_ms = self.longest_parallel_ms.max(duration);
        } else {
            self.serial_ms += duration;
        }
    }

    pub fn has_changes(&self) -> bool {
        self.changed > 0
    }

    pub fn write(&self, page: &mut Page, minion: &Value, opts: &Map) {
        let total = self.succeeded + self.held_back + self.failed;
        let largest = self.succeeded.max(self.failed).max(self.held_back).max(self.warnings);
        let width =
            "Succeeded: ".len() + largest.checked_ilog10().map_or(0, |log| log as usize + 1);
        let rule = "-".repeat(width);
        let row = |label: &str, number: Value| {
            format!("{label}: {:>1$}", number.to_string(), width - label.len() - 2)
        };
        let failure_color = if self.failed > 0 { Color::Red } else { Color::Cyan };

        page.line(0, Color::Cyan, format_args!("\nSummary for {minion}\n{rule}"));
        page.paint(Color::Green, row("Succeeded", (total - self.failed).into()));
        let details = [
            ("unchanged", self.held_back, Color::LightYellow),
            ("changed", self.changed, Color::Green),
        ];
        let mut opening = " (";
        for (label, count, color) in details.into_iter().filter(|(_, count, _)| *count > 0) {
            page.append(opening).paint(color, format_args!("{label}={count}"));
            opening = ", ";
        }
        page.append(if opening == ", " { ")\n" } else { "\n" });
        page.line(0, failure_color, row("Failed", self.failed.into()));
        if opts["state_output_pct"].is_truthy() && total > 0 {
            let percent = |count: usize| super::round(count as f64 / total as f64 * 100.0, 2);
            page.line(0, Color::Green, row("Success %", percent(total - self.failed).into()));
            page.line(0, failure_color, row("Failure %", percent(self.failed).into()));
        }
        if self.warnings > 0 {
            page.line(0, Color::LightRed, row("Warnings", self.warnings.into()));
        }
        page.line(0, Color::Cyan, format_args!("{rule}\nTotal states run: {total:>0$}", width - 7));
        if opts["state_output_profile"].is_truthy() {
            let ms = self.serial_ms + self.longest_parallel_ms;
            let (time, unit) = if ms > 999.0 { (ms / 1000.0, "s") } else { (ms, "ms") };
            page.line(
                0,
                Color::Cyan,
                format_args!("Total run time: {time:>0$.3} {unit}", width - 5),
            );
        }
    }
}
