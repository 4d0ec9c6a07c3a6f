//! What the daemons share: their options, their start and the signals that stop them.

mod origins;
mod pidfile;

use std::ffi::OsString;
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use nix::sys::stat::{Mode, umask};
use nix::unistd;
use saltern_core::config::{Config, Role};
use saltern_core::programs;
use saltern_value::{Map, map};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use self::origins::Origins;
use self::pidfile::Pidfile;
use super::signals;
use crate::logging::LogOptions;
use crate::{background, command_line, user};

/// From then on, only the log can tell of an error.
static HAS_LEFT_TERMINAL: AtomicBool = AtomicBool::new(false);

/// Runs a master until it gets SIGTERM or SIGINT
#[derive(clap::Parser)]
#[command(name = "salt-master")]
struct MasterOptions {
    #[command(flatten)]
    options: Options,
}

/// Serves the master's REST interface until it gets SIGTERM or SIGINT
#[derive(clap::Parser)]
#[command(name = "salt-api")]
struct ApiOptions {
    #[command(flatten)]
    options: Options,
}

/// Runs a minion until it gets SIGTERM or SIGINT
#[derive(clap::Parser)]
#[command(name = "salt-minion")]
struct MinionOptions {
    #[command(flatten)]
    options: Options,
}

/// Passes jobs from a master above to the master on this machine, until it gets SIGTERM or SIGINT
#[derive(clap::Parser)]
#[command(name = "salt-syndic")]
struct SyndicOptions {
    #[command(flatten)]
    options: Options,
}

/// Runs a minion that stands for a device, or many, until it gets SIGTERM or SIGINT
#[derive(clap::Parser)]
#[command(name = "salt-proxy")]
struct ProxyOptions {
    /// The id of the proxy minion
    #[arg(long, value_name = "ID", required_unless_present = "versions_report", value_parser = proxy_id)]
    proxyid: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn proxy_id(id: &str) -> Result<String, &'static str> {
    let is_safe = saltern_wire::keys::is_safe_id(id);
    is_safe
        .then(|| id.into())
        .ok_or("an id is not empty, has no slash and does not start with a dot")
}

// A Saltfile sets an option by its field's name, so these are Salt's.
#[derive(clap::Args)]
struct Options {
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Run in the background
    #[arg(short, long)]
    daemon: bool,
    /// Write the process id to this file [default: pidfile in the config]
    #[arg(long = "pid-file", value_name = "FILE")]
    pidfile: Option<PathBuf>,
    /// Run as this user
    #[arg(short, long)]
    user: Option<String>,
    #[command(flatten)]
    log: LogOptions,

    // There is no supervising process to do without; init scripts still pass this.
    #[arg(long, hide = true)]
    disable_keepalive: bool,
    // Marks the process that `-d` started.
    #[arg(long, hide = true)]
    in_background: bool,
    #[arg(skip)]
    id: Option<String>,
    #[arg(skip)]
    companion: Option<Companion>,
}

/// A daemon that reads another's config, with keys of its own for its pidfile and its log.
#[derive(Clone, Copy)]
struct Companion {
    name: &'static str,
    pidfile_key: &'static str,
    log_file_key: &'static str,
}

/// A process that has its pidfile, its user and its log, and catches the signals that stop it.
pub struct Daemon {
    signals: SignalsInfo<WithRawSiginfo>,
    is_in_background: bool,
}

/// The whole of a daemon's command. `serve` starts its work, calls [`Daemon::ready`], and returns
/// when it has stopped.
pub fn main(
    role: Role,
    arguments: Vec<OsString>,
    serve: impl FnOnce(Config, Daemon) -> Result<ExitCode>,
) -> ExitCode {
    let parsed = match role {
        Role::Minion => {
            command_line::parse(arguments.clone()).map(|all: MinionOptions| all.options)
        }
        Role::Proxy => command_line::parse(arguments.clone())
            .map(|all: ProxyOptions| Options { id: all.proxyid, ..all.options }),
        _ => command_line::parse(arguments.clone()).map(|all: MasterOptions| all.options),
    };
    launch(role, parsed, &arguments, serve)
}

/// As [`main`], for `salt-api`.
pub fn api_main(
    arguments: Vec<OsString>,
    serve: impl FnOnce(Config, Daemon) -> Result<ExitCode>,
) -> ExitCode {
    let companion =
        Some(Companion { name: "api", pidfile_key: "api_pidfile", log_file_key: "api_logfile" });
    let parsed = command_line::parse(arguments.clone())
        .map(|all: ApiOptions| Options { companion, ..all.options });
    launch(Role::Master, parsed, &arguments, serve)
}

/// As [`main`], for the syndic, which reads the master's config.
pub fn syndic_main(
    arguments: Vec<OsString>,
    serve: impl FnOnce(Config, Daemon) -> Result<ExitCode>,
) -> ExitCode {
    let (pidfile_key, log_file_key) = ("syndic_pidfile", "syndic_log_file");
    let companion = Some(Companion { name: "syndic", pidfile_key, log_file_key });
    let parsed = command_line::parse(arguments.clone())
        .map(|all: SyndicOptions| Options { companion, ..all.options });
    launch(Role::Master, parsed, &arguments, serve)
}

fn launch(
    role: Role,
    parsed: Result<Options, ExitCode>,
    arguments: &[OsString],
    serve: impl FnOnce(Config, Daemon) -> Result<ExitCode>,
) -> ExitCode {
    let options = match parsed {
        Ok(options) => options,
        Err(exit) => return exit,
    };
    let outcome = if options.daemon && !options.in_background {
        background::start(arguments).context("cannot start in the background")
    } else {
        run(role, options, serve)
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(
    role: Role,
    options: Options,
    serve: impl FnOnce(Config, Daemon) -> Result<ExitCode>,
) -> Result<ExitCode> {
    // Salt's minion outlives a SIGHUP, so scripts send it one.
    let outlives_hangup = role != Role::Master || options.companion.is_some();
    let signals = signals::take(if outlives_hangup {
        &[SIGTERM, SIGINT, SIGHUP]
    } else {
        &[SIGTERM, SIGINT]
    })?;
    if role != Role::Master {
        programs::guard().context("cannot find this program's file")?;
    }
    if options.in_background {
        unistd::setsid()?;
        // The modes of the files that states make must not depend on who started the daemon.
        umask(Mode::S_IWGRP | Mode::S_IWOTH);
    }
    let daemon = options.companion.map_or(role.name(), |companion| companion.name);
    let mut settings: Map = map! {
        "__cli" => format!("salt-{daemon}"),
        "id" => options.id.as_ref(),
        "user" => options.user.as_ref(),
    };
    settings.extend(options.log.settings());
    settings.retain(|_, value| !value.is_null());
    let load = |settings| Config::load(role, options.config_dir.as_deref(), settings);
    if let Some(Companion { pidfile_key, log_file_key, .. }) = options.companion {
        let shared = load(settings.clone())?;
        settings.insert("pidfile", shared.get(pidfile_key));
        settings.insert("log_file", shared.get(log_file_key));
        if let (Some(user), "syndic") = (shared.text("syndic_user"), daemon) {
            settings.entry("user".into()).or_insert(user.into());
        }
    }
    let config = load(settings)?;
    let warnings = config.check_for_daemon()?;

    let pidfile = options.pidfile.as_deref().map(path::absolute).transpose()?;
    let pidfile = pidfile.or(config.path("pidfile"));
    let _pidfile = pidfile.map(|path| Pidfile::claim(path, daemon)).transpose()?;
    let name = config.text("user").unwrap_or_default();
    if let Err(error) = user::make_folders_for(name, &config).and_then(|()| user::switch_to(name)) {
        eprintln!("error: {error:#}");
        return Ok(user::EXIT_NO_USER.into());
    }
    options.log.start(&config)?;
    options.log.warn_if_shut_out(&config);
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    if options.in_background {
        std::env::set_current_dir("/")?;
    }

    let origins = Origins::of(&config);
    let outcome = serve(config, Daemon { signals, is_in_background: options.in_background })
        .map_err(|error| origins.locate(error));
    if let (Err(error), true) = (&outcome, HAS_LEFT_TERMINAL.load(Ordering::Relaxed)) {
        tracing::error!("{error:#}");
    }
    outcome
}

impl Daemon {
    /// Says that start-up has succeeded: under `-d`, the command that the user typed ends here.
    pub fn ready(&self) -> Result<()> {
        if let Err(error) = notify_systemd() {
            tracing::warn!("cannot tell systemd that the daemon has started: {error}");
        }
        HAS_LEFT_TERMINAL.store(self.is_in_background, Ordering::Relaxed);
        if self.is_in_background { background::leave_terminal() } else { Ok(()) }
    }

    /// Waits for SIGTERM or SIGINT. One that came during start-up counts.
    pub fn wait_for_signal(&mut self) {
        let signal = self.signals.forever().find(|signal| {
            if signal.si_signo == SIGHUP {
                tracing::warn!(
                    "SIGHUP changes nothing: restart the daemon to read its config again"
                );
            }
            signal.si_signo != SIGHUP
        });
        let Some(signal) = signal else { return };
        // SAFETY: these signals have a sender, which is 0 for a terminal.
        if let Ok(sender @ 1..) = unsafe { signal.si_pid() }.try_into() {
            programs::spare_sender(sender);
        }
        tracing::info!(
            "stopping on {}",
            if signal.si_signo == SIGINT { "SIGINT" } else { "SIGTERM" }
        );
    }

    /// As [`Self::wait_for_signal`], on a thread of its own, which then calls `stop`.
    pub fn on_signal(mut self, stop: impl FnOnce() + Send + 'static) -> Result<()> {
        std::thread::Builder::new().name("signals".into()).spawn(move || {
            self.wait_for_signal();
            stop();
        })?;
        Ok(())
    }
}

/// Salt's units have `Type=notify`, so systemd kills a daemon that never says this.
fn notify_systemd() -> io::Result<()> {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET") else { return Ok(()) };
    let address = match name.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name)?,
        None => SocketAddr::from_pathname(name)?,
    };
    UnixDatagram::unbound()?.send_to_addr(b"READY=1", &address).map(drop)
}

/// Has the allocators give freed pages back to the system, which they otherwise do only while
/// the process is busy.
pub fn release_memory() {
    unsafe extern "C" {
        safe fn mi_collect(force: bool);
        #[cfg(target_env = "gnu")]
        safe fn malloc_trim(spare_bytes: usize) -> std::ffi::c_int;
    }
    mi_collect(true);
    #[cfg(target_env = "gnu")]
    malloc_trim(0);
}
