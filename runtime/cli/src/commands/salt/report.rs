//! Prints what becomes of a job on each minion, and works out the command's exit status.

use std::process::ExitCode;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use saltern_core::Config;
use saltern_master::client::Progress;
use saltern_value::{Map, Value, map};

use crate::output::{Outputter, Printer, harmless, say};

const EXIT_NO_RETURN: u8 = 2;
const RULE: &str = "-------------------------------------------";

pub enum Style {
    /// Each return as it arrives.
    Stream,
    /// The same, with its jid and return code; the highest of those is the exit status.
    Batch,
    /// One document at the end.
    Static,
    /// The returns of `sys.doc`, merged.
    Docs,
    Bar(ProgressBar),
}

impl Style {
    pub fn bar(minions: usize) -> Result<Self> {
        let look = "{percent:>3}% {wide_bar} {elapsed_precise} Returns: [{pos}/{len}]";
        let bar = ProgressBar::new(minions as u64).with_style(ProgressStyle::with_template(look)?);
        bar.tick();
        Ok(Self::Bar(bar))
    }
}

pub struct Report<'a> {
    config: &'a Config,
    printer: Printer<'a>,
    style: Style,
    /// What waits for the end, and the outputter for it.
    held: Map,
    held_outputter: Outputter,
    returned: usize,
    failed: Vec<String>,
    not_connected: Vec<String>,
    not_responding: Vec<String>,
    worst: u8,
}

impl<'a> Report<'a> {
    pub fn new(config: &'a Config, printer: Printer<'a>, style: Style) -> Self {
        Self {
            config,
            printer,
            style,
            held: Map::new(),
            held_outputter: Outputter::Nested,
            returned: 0,
            failed: Vec::new(),
            not_connected: Vec::new(),
            not_responding: Vec::new(),
            worst: 0,
        }
    }

    /// Says how a run in batches goes, unless that would spoil the one document.
    pub fn announce(&self, text: &str) {
        if !matches!(self.style, Style::Static) {
            say(text);
        }
    }

    /// A minion that was never sent the job.
    pub fn skip(&mut self, id: &str, is_offline: bool) -> Result<()> {
        if let Style::Static = self.style {
            let reason = if is_offline { "[Not connected]" } else { "[No response]" };
            return self.absent(id.into(), reason, is_offline);
        }
        say(&format!("Minion {id} did not respond. No job will be sent."));
        self.count_absent(id, is_offline);
        Ok(())
    }

    pub fn add(&mut self, jid: &str, progress: Progress) -> Result<()> {
        if let Style::Bar(bar) = &self.style {
            match progress {
                Progress::Returned { .. } => bar.inc(1),
                Progress::Declined(_) => bar.dec_length(1),
                _ => {}
            }
        }
        match progress {
            Progress::Returned { id, value, retcode, out } => {
                self.returned += 1;
                if retcode != 0 {
                    self.failed.push(id.clone());
                    self.worst = self.worst.max(u8::try_from(retcode).unwrap_or(u8::MAX));
                }
                let beside = match self.style {
                    Style::Batch => map! { "retcode" => retcode, "jid" => jid },
                    _ => Map::new(),
                };
                self.show(beside, id, value, Outputter::named(out.as_deref()), retcode != 0)
            }
            Progress::Offline(id) => self.absent(id, "[Not connected]", true),
            Progress::Lost(id) => {
                let reason = format!(
                    "[Connection lost]\nThe minion went away after it was sent the job, which may \
                     have run in whole or in part. If it comes back with a return, this shows it:\
                     \n\nsalt-run jobs.lookup_jid {jid}"
                );
                self.absent(id, &reason, true)
            }
            Progress::Silent(id) => {
                self.absent(id, &format!("[No response]\n{}", lookup_hint(jid)), false)
            }
            Progress::Declined(_) => Ok(()),
        }
    }

    fn count_absent(&mut self, id: &str, is_offline: bool) {
        let list = if is_offline { &mut self.not_connected } else { &mut self.not_responding };
        list.push(id.into());
        self.worst = self.worst.max(1);
    }

    fn absent(&mut self, id: String, reason: &str, is_offline: bool) -> Result<()> {
        self.count_absent(&id, is_offline);
        if self.config.get("show_timeout").as_bool() == Some(false) {
            return Ok(());
        }
        let text = format!("Minion did not return. {reason}");
        self.show(Map::new(), id, text.into(), Outputter::NoReturn, true)
    }

    fn show(
        &mut self,
        mut document: Map,
        id: String,
        value: Value,
        usual: Outputter,
        has_failed: bool,
    ) -> Result<()> {
        match (&self.style, value) {
            (Style::Bar(_), _) => {}
            (Style::Static, value) => {
                self.held.insert(id, value);
                if usual == Outputter::Highstate {
                    self.held_outputter = usual;
                }
            }
            (Style::Docs, Value::Map(docs)) if !has_failed => {
                for (function, doc) in docs.into_iter().filter(|(_, doc)| doc.is_truthy()) {
                    self.held.entry(function).or_insert(doc);
                }
            }
            (_, value) => {
                document.insert(id, value);
                self.printer.print(&document.into(), usual, has_failed)?;
            }
        }
        Ok(())
    }

    /// Prints what was held back. Call it even if the job broke off, or that is lost.
    pub fn flush(&mut self) -> Result<()> {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_cached_key(|name, _| name.to_string());
        match &self.style {
            Style::Static => self.printer.print(&held.into(), self.held_outputter, false)?,
            Style::Docs if self.config.text("output").is_some() => {
                for (function, doc) in held {
                    let page = map! { function => doc }.into();
                    self.printer.print(&page, Outputter::Nested, false)?;
                }
            }
            Style::Docs => {
                let pages: Vec<_> =
                    held.iter().map(|(function, doc)| format!("{function}:\n{doc}\n")).collect();
                self.printer.print_text(harmless(&pages.join("\n")).into())?;
            }
            Style::Bar(bar) => bar.abandon(),
            Style::Stream | Style::Batch => {}
        }
        Ok(())
    }

    pub fn finish(self) -> ExitCode {
        let absent = self.not_connected.len() + self.not_responding.len();
        if self.returned + absent == 0 {
            return no_return();
        }
        let wants_summary = self.config.flag("cli_summary") && self.config.text("output").is_none();
        match self.style {
            Style::Batch => return self.worst.into(),
            Style::Bar(_) => self.summarize(absent),
            Style::Stream if wants_summary => self.summarize(absent),
            _ => {}
        }
        if self.worst == 0 {
            return ExitCode::SUCCESS;
        }
        eprintln!("ERROR: Minions returned with non-zero exit code");
        ExitCode::FAILURE
    }

    fn summarize(&self, absent: usize) {
        let mut text = format!(
            "\n\n{RULE}\nSummary\n{RULE}\n\
             # of minions targeted: {}\n\
             # of minions returned: {}\n\
             # of minions that did not return: {absent}\n\
             # of minions with errors: {}\n",
            self.returned + absent,
            self.returned,
            self.failed.len()
        );
        let lists = [
            ("not connected", &self.not_connected),
            ("not responding", &self.not_responding),
            ("with failures", &self.failed),
        ];
        for (label, ids) in lists {
            if self.config.flag("verbose") && !ids.is_empty() {
                text += &format!("Minions {label}: {}\n", ids.join(" "));
            }
        }
        say(&(text + RULE));
    }
}

pub fn no_return() -> ExitCode {
    eprintln!("ERROR: No return received");
    EXIT_NO_RETURN.into()
}

pub fn lookup_hint(jid: &str) -> String {
    format!(
        "The minions may not have all finished running and any remaining minions will return upon \
         completion. To look up the return data for this job later, run the following command:\n\n\
         salt-run jobs.lookup_jid {jid}"
    )
}
