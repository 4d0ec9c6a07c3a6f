//! Runs one program to its end, within bounds on its time and output.

use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use saltern_core::{Cancellation, Cause, programs};

use crate::bindings::wit::processes::Output;

/// How long output is still awaited once the program has ended. A daemon that it started may keep
/// the pipes open for ever.
const GRACE: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Bounds {
    pub time: Option<Duration>,
    pub output_bytes: usize,
    pub cancellation: Cancellation,
}

impl Bounds {
    fn may_cut_short(&self) -> bool {
        self.time.is_some() || self.cancellation.is_possible()
    }
}

struct Capture {
    pipe: Option<Arc<PipeReader>>,
    bytes: Vec<u8>,
}

pub(super) fn run(
    mut command: Command,
    input: &[u8],
    merge_errors: bool,
    bounds: &Bounds,
) -> io::Result<Output> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = match merge_errors {
        true => (None, stdout_writer.try_clone()?),
        false => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
    };
    command.stdin(input_file(input)?).stdout(stdout_writer).stderr(stderr_writer);
    crate::replaced::forget_all();
    let pipes = [Some(stdout), stderr].map(|pipe| pipe.map(Arc::new));
    let outputs = pipes.iter().flatten().map(Arc::downgrade).collect();
    let (mut child, listed) = programs::spawn(&mut command, bounds.may_cut_short(), outputs)?;
    // The command holds the pipes' writing ends, which would keep them from ever closing.
    drop(command);

    let mut captures = pipes.map(|pipe| Capture { pipe, bytes: Vec::new() });
    let cancellation = &bounds.cancellation;
    let ended = cancellation.with_program(child.id(), || supervise(&child, &mut captures, bounds));
    if let (Ok(false), Err(cause @ Cause::Shutdown)) = (&ended, cancellation.check())
        && !listed.stop()
    {
        return Err(io::Error::other(format!("{cause}, and left the program running")));
    }
    let timed_out = matches!(ended, Ok(false));
    if !matches!(ended, Ok(true)) {
        programs::signal_all(&[child.id()], Signal::SIGKILL);
    }
    let status = child.wait()?;
    listed.ended(status);
    ended?;
    // A program that had ended well has done its work, and the job should say so.
    if !status.success() {
        cancellation.check().map_err(io::Error::other)?;
    }
    let [stdout, stderr] = captures.map(Capture::finish);
    let status = status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1);
    Ok(Output { pid: child.id(), status, stdout, stderr, timed_out })
}

/// A file, unlike a pipe, cannot block us when the program does not read.
fn input_file(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file =
        std::fs::File::from(rustix::fs::memfd_create("input", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

/// It is not reaped, so that no other process gets its id while that may still be signalled.
fn has_ended(child: &Child, options: WaitIdOptions) -> io::Result<bool> {
    let options = options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let wait = || waitid(WaitId::Pid(Pid::from_child(child)), options);
    Ok(rustix::io::retry_on_intr(wait)?.is_some())
}

/// Collects output until the program ends, or gives false when it is not waited for any longer.
fn supervise(child: &Child, captures: &mut [Capture; 2], bounds: &Bounds) -> io::Result<bool> {
    let started = Instant::now();
    let (mut ended_at, mut killed_at) = (None, None);
    let mut pause = Duration::from_micros(50);
    loop {
        let is_open = captures.iter().any(|capture| capture.pipe.is_some());
        if !is_open && !bounds.may_cut_short() {
            return has_ended(child, WaitIdOptions::empty());
        }
        if has_ended(child, WaitIdOptions::NOHANG)? {
            if !is_open || ended_at.get_or_insert_with(Instant::now).elapsed() > GRACE {
                return Ok(true);
            }
        } else if bounds.time.is_some_and(|time| started.elapsed() >= time) {
            return Ok(false);
        } else if let Err(cause) = bounds.cancellation.check()
            && (cause == Cause::Shutdown
                || killed_at.get_or_insert_with(Instant::now).elapsed() > programs::GRACE)
        {
            return Ok(false);
        }
        if is_open {
            read_ready(captures)?;
        } else {
            std::thread::sleep(pause);
            pause = (pause * 2).min(CHECK_INTERVAL);
        }
        if captures.iter().map(|capture| capture.bytes.len()).sum::<usize>() > bounds.output_bytes {
            return Err(io::Error::other(format!(
                "it wrote more than {} MB\nhint: send its output to a file, or raise `reply_mb` under `module_limits` in the config",
                bounds.output_bytes >> 20
            )));
        }
    }
}

fn read_ready(captures: &mut [Capture; 2]) -> io::Result<()> {
    let pipes = captures.iter().filter_map(|capture| capture.pipe.as_ref());
    let mut waits: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| {
        poll(&mut waits, Timespec::try_from(CHECK_INTERVAL).ok().as_ref())
    })?;
    let ready: Vec<_> = waits.iter().map(|wait| !wait.revents().is_empty()).collect();
    for (capture, is_ready) in
        captures.iter_mut().filter(|capture| capture.pipe.is_some()).zip(ready)
    {
        if is_ready && let Some(mut pipe) = capture.pipe.as_deref() {
            let mut buffer = [0; 32 << 10];
            match pipe.read(&mut buffer)? {
                0 => capture.pipe = None,
                count => capture.bytes.extend_from_slice(&buffer[..count]),
            }
        }
    }
    Ok(())
}

impl Capture {
    fn finish(self) -> Vec<u8> {
        if let Some(pipe) = self.pipe {
            // Closing the pipe would kill whatever still writes to it. If no thread can be had, so be it.
            let _ =
                std::thread::Builder::new().spawn(move || io::copy(&mut &*pipe, &mut io::sink()));
        }
        self.bytes
    }
}
