//! Sends `tracing` events to stderr and to `log_file`, in Salt's formats or as JSON.

mod fields;
mod format;
mod secrets;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, bail, ensure};
use nix::unistd::{AccessFlags, access};
use saltern_core::Config;
use saltern_value::{Map, map};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Metadata, Subscriber, span};

use self::fields::{Fields, Spans};
use self::format::{Format, Record};
use self::secrets::Secrets;

pub const LEVELS: [&str; 10] = [
    "all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LogOptions {
    /// What to log on stderr [default: warning]
    #[arg(short, long, value_name = "LEVEL", value_parser = LEVELS)]
    log_level: Option<String>,
    /// Log to this file [default: log_file in the config]
    #[arg(long, value_name = "FILE")]
    log_file: Option<String>,
    /// What to log in the file [default: log_level in the config]
    #[arg(long = "log-file-level", value_name = "LEVEL")]
    #[arg(value_parser = LEVELS, hide_possible_values = true)]
    log_level_logfile: Option<String>,
}

/// For a command that keeps no log file.
#[derive(clap::Args)]
pub struct ConsoleLog {
    /// What to log on stderr [default: warning]
    #[arg(short, long, value_name = "LEVEL", value_parser = LEVELS)]
    log_level: Option<String>,
}

impl ConsoleLog {
    /// `config` has `log_level_logfile: quiet`.
    pub fn start(&self, config: &Config) -> Result<()> {
        LogOptions { log_level: self.log_level.clone(), log_file: None, log_level_logfile: None }
            .start(config)
    }
}

impl LogOptions {
    /// The config keys that the flags set, with null for those not given.
    pub fn settings(&self) -> Map {
        map! { "log_level_logfile" => self.log_level_logfile.as_ref() }
    }

    /// Starts logging, with the config's own warnings. No file is touched until there is a record.
    pub fn start(&self, config: &Config) -> Result<()> {
        self.start_in(config, config.text("log_file"))
    }

    /// For a daemon, which has nowhere else to log once it has left the terminal.
    pub fn warn_if_shut_out(&self, config: &Config) {
        let Some(file) = self.log_file.as_deref().or(config.text("log_file")) else { return };
        if let Some(nearest) = Path::new(file).ancestors().find(|path| path.exists())
            && let Err(error) = access(nearest, AccessFlags::W_OK)
        {
            tracing::warn!(
                "nothing will be logged to {file}: {}\nhint: give {} to the daemon's user",
                error.desc(),
                nearest.display()
            );
        }
    }

    /// As [`Self::start`], for a command that has a `log_file` of its own.
    pub fn start_in(&self, config: &Config, log_file: Option<&str>) -> Result<()> {
        let configured = config.text("log_level").unwrap_or("warning");
        let format = |key, date_key| Format::new(config.get(key), config.get(date_key));
        let path = self.log_file.as_deref().or(log_file);
        let refusal = path.and_then(|path| check_file(path).err());
        // `-l debug` shows secrets, so it does not reach the file.
        let file_level = config.text("log_level_logfile").unwrap_or(configured);
        tracing::subscriber::set_global_default(Logger {
            console_level: level(self.log_level.as_deref().unwrap_or(configured))?,
            console_format: format("log_fmt_console", "log_datefmt"),
            file_level: level(file_level)?,
            file_format: format("log_fmt_logfile", "log_datefmt_logfile"),
            path: path.filter(|_| refusal.is_none()).map(PathBuf::from),
            complaint: Once::new(),
            lost: AtomicU64::new(0),
            spans: Spans::default(),
            secrets: Secrets::of(config.opts()),
        })?;
        if let Some(refusal) = refusal {
            tracing::warn!("{refusal}");
        }
        config.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(())
    }
}

/// Salt also takes an address, such as `udp://HOST:PORT` or `file:///dev/log`.
pub fn check_file(path: &str) -> Result<()> {
    ensure!(
        !path.contains("://"),
        "the config key 'log_file' names a syslog address, which is not supported\n\
         hint: name a file, or have systemd pass on what is logged to stderr"
    );
    Ok(())
}

pub fn level(name: &str) -> Result<LevelFilter> {
    Ok(match name.to_lowercase().as_str() {
        "all" | "garbage" | "trace" => LevelFilter::TRACE,
        "debug" => LevelFilter::DEBUG,
        "profile" | "info" => LevelFilter::INFO,
        "warning" | "warn" => LevelFilter::WARN,
        "error" => LevelFilter::ERROR,
        "critical" | "quiet" => LevelFilter::OFF,
        _ => bail!("'{name}' is not a log level\nhint: use one of {}", LEVELS.join(", ")),
    })
}

struct Logger {
    console_level: LevelFilter,
    console_format: Format,
    file_level: LevelFilter,
    file_format: Format,
    path: Option<PathBuf>,
    /// That the file cannot be opened.
    complaint: Once,
    /// The records that the file has had no room for, since the last that it took.
    lost: AtomicU64,
    spans: Spans,
    secrets: Secrets,
}

impl Subscriber for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let is_ours = metadata.is_event() || metadata.name() == "job";
        is_ours && Some(LevelFilter::from(*metadata.level())) <= self.max_level_hint()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.console_level.max(self.file_level))
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = self.spans.fields_of(event);
        self.secrets.hide(&mut fields.message);
        let record = Record { metadata: event.metadata(), fields: &fields };
        let level = *event.metadata().level();
        // There is nowhere to report a log that cannot be written, and the work must go on.
        if level <= self.console_level {
            let _ = io::stderr().write_all(self.console_format.line(&record).as_bytes());
        }
        // Opened for each record, so that a daemon follows when its log is rotated.
        if level <= self.file_level
            && let Some(path) = &self.path
            && let Some(mut file) = open(path, &self.complaint)
        {
            let (mut text, lost) =
                (self.file_format.line(&record), self.lost.swap(0, Ordering::Relaxed));
            if lost > 0 {
                // The first of them may have been cut off in the middle of its line.
                let message = format!("records that could not be written to this log: {lost}");
                let fields = Fields { message, ..Fields::default() };
                let notice = self.file_format.line(&Record { fields: &fields, ..record });
                text = format!("\n{notice}{text}");
            }
            if let Err(error) = file.write_all(text.as_bytes()) {
                self.lost.fetch_add(lost + 1, Ordering::Relaxed);
                if lost == 0 {
                    let _ = writeln!(io::stderr(), "cannot log to {}: {error}", path.display());
                }
            }
        }
    }

    fn new_span(&self, attributes: &span::Attributes<'_>) -> span::Id {
        self.spans.open(attributes)
    }

    fn try_close(&self, id: span::Id) -> bool {
        self.spans.close(&id)
    }

    fn enter(&self, id: &span::Id) {
        Spans::enter(id);
    }

    fn exit(&self, id: &span::Id) {
        Spans::exit(id);
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
}

fn open(path: &Path, complaint: &Once) -> Option<File> {
    let file = (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| OpenOptions::new().create(true).append(true).mode(0o640).open(path));
    // An ordinary user is not expected to write the system's log.
    if let Err(error) = &file
        && error.kind() != ErrorKind::PermissionDenied
    {
        complaint.call_once(|| {
            let _ = writeln!(io::stderr(), "cannot log to {}: {error}", path.display());
        });
    }
    file.ok()
}
