//! One state run at a time, across processes. The kernel frees the lock of a process that dies.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use rustix::time::{ClockId, clock_gettime};
use saltern_core::{CallError, Cancellation, Reply};
use saltern_value::{Map, Value, json, map};

use super::session::{Step, Stop};
use crate::Engine;
use crate::natives::Call;

const LOCK_FILE: &str = "state.lock";
/// How often a run in line tries the lock, where a wait that cannot be interrupted will not do.
const QUEUE_INTERVAL: Duration = Duration::from_millis(50);
/// Of the note in the lock file that says who holds it.
const FORMAT_VERSION: i64 = 1;
/// An option of every job view inside a run, so that a nested call does not wait for itself.
const INSIDE_RUN: &str = "__state_run__";

pub(super) fn marker() -> Map {
    map! { INSIDE_RUN => true }
}

fn is_exempt(call: &Call) -> bool {
    call.flag("concurrent") || call.job.options()[INSIDE_RUN].is_truthy()
}

/// Lasts until it is dropped.
pub(super) struct Turn(File);

impl Drop for Turn {
    /// Closing is not enough: a program that another job is starting shares the file until its `exec`.
    fn drop(&mut self) {
        self.0.set_modified(SystemTime::now()).ok();
        self.0.unlock().ok();
    }
}

pub(super) fn take_turn(call: &Call) -> Step<Option<Turn>> {
    if is_exempt(call) {
        return Ok(None);
    }
    let folder = call.job.engine().config().cache_dir();
    let queue = Some(call.value("queue")?).filter(|queue| !queue.is_null());
    let queue = queue.as_ref().unwrap_or(&call.job.options()["state_queue"]);
    let take = || {
        let file = open(folder, LOCK_FILE)?;
        if !acquire(&file, folder, queue, &call.scope.cancellation)? {
            return Ok(Err(Stop::with_messages([describe_holder(&file)])));
        }
        let note = map! {
            "version" => FORMAT_VERSION,
            "function" => call.function(),
            "pid" => std::process::id(),
            "jid" => call.job.jid(),
            "started" => Timestamp::now().as_second(),
            // By the clock that dates files, which lags.
            "started_for_files" => Duration::try_from(clock_gettime(ClockId::RealtimeCoarse)).unwrap_or_default().as_secs_f64(),
        };
        // Padded and written over the last one, as truncating a file makes some file systems flush.
        let note = format!("{:<255}\n", json::dump(&note.into(), json::Style::default()));
        // The note is a courtesy, and a state may be what frees a full disk.
        file.write_all_at(note.as_bytes(), 0).ok();
        // The runs ahead in line may have set grains, such as `test`.
        if queue.is_truthy() {
            call.job.reread_grains();
        }
        Ok(Ok(Some(Turn(file))))
    };
    let turn = take();
    call.scope.cancellation.check().map_err(CallError::from)?;
    turn.map_err(|error| cannot_lock(folder, &error))?
}

/// `queue` is `True`, or how many runs may be in line with the current one.
fn acquire(
    file: &File,
    folder: &Path,
    queue: &Value,
    cancellation: &Cancellation,
) -> io::Result<bool> {
    while !is_granted(file.try_lock())? {
        if !is_held(file)? {
            continue;
        }
        let _place = match queue {
            Value::Int(limit) if *limit > 0 => match find_place(folder, *limit)? {
                None => return Ok(false),
                place => place,
            },
            _ if queue.is_truthy() => None,
            _ => return Ok(false),
        };
        if !cancellation.is_possible() {
            return file.lock().map(|()| true);
        }
        while !is_granted(file.try_lock())? {
            cancellation.sleep(QUEUE_INTERVAL).map_err(io::Error::other)?;
        }
    }
    Ok(true)
}

fn find_place(folder: &Path, limit: i64) -> io::Result<Option<File>> {
    for number in 1..limit {
        let place = open(folder, &format!("state.queue.{number}"))?;
        if is_granted(place.try_lock())? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

pub(super) fn running(call: &Call) -> Result<Reply, CallError> {
    let folder = call.job.engine().config().cache_dir();
    let look = || {
        let file = open(folder, LOCK_FILE)?;
        Ok(is_held(&file)?.then(|| describe_holder(&file)))
    };
    let holder =
        if is_exempt(call) { None } else { look().map_err(|error| cannot_lock(folder, &error))? };
    Ok(Value::from_iter(holder).into())
}

/// The time within which a run's changes to files are dated, in seconds since the epoch.
pub struct StateRun {
    pub started: f64,
    /// `None` while it runs.
    pub ended: Option<f64>,
}

impl Engine {
    /// The latest run of any process that took the lock.
    pub fn last_state_run(&self) -> Option<StateRun> {
        let file = File::open(self.config().cache_dir().join(LOCK_FILE)).ok()?;
        // Held shared, it keeps the next run from rewriting the note in between.
        let is_over = is_granted(file.try_lock_shared()).ok()?;
        let (note, modified) =
            (io::read_to_string(&file), file.metadata().and_then(|it| it.modified()));
        file.unlock().ok();
        let ended = modified.ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
        let started = json::parse(&note.ok()?).ok()?["started_for_files"].as_float()?;
        Some(StateRun { started, ended: is_over.then_some(ended) })
    }
}

/// Whether a run has the lock. One who only looks takes it shared.
fn is_held(file: &File) -> io::Result<bool> {
    if !is_granted(file.try_lock_shared())? {
        return Ok(true);
    }
    file.unlock().map(|()| false)
}

fn is_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Private, since whoever can open the file can hold up every run.
fn open(folder: &Path, name: &str) -> io::Result<File> {
    std::fs::create_dir_all(folder)?;
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(folder.join(name))
}

fn describe_holder(file: &File) -> String {
    let describe = || {
        let note = json::parse(&io::read_to_string(file).ok()?).ok()?;
        let started = Timestamp::from_second(note["started"].as_int()?).ok()?;
        let started =
            started.to_zoned(saltern_core::clock::local_zone()).strftime("%Y, %b %d %H:%M:%S");
        let jid = note["jid"].as_str().map(|jid| format!(" with jid {jid}")).unwrap_or_default();
        (note["version"].as_int()? == FORMAT_VERSION).then(|| {
            format!(
                "The function \"{}\" is running as PID {} and was started at {started}{jid}",
                note["function"], note["pid"]
            )
        })
    };
    describe().unwrap_or_else(|| "Another state run is in progress".into())
}

fn cannot_lock(folder: &Path, error: &io::Error) -> CallError {
    CallError::failed(format!(
        "cannot lock {}: {error}\nhint: run as the user who owns that folder, or set `root_dir`",
        folder.join(LOCK_FILE).display()
    ))
}
