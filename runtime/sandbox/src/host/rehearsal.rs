//! Keeps modules off the machine while they are tested: a folder stands in for `/`, and programs and
//! the network are answered from a [`Script`]. Permissions are checked first, as ever.
//!
//! It holds for the whole process, and for good, so that no nested job or called module escapes it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use saltern_core::{Arguments, CallError, ErrorKind, Reply, lock};
use saltern_value::{Value, glob};

use super::{Guest, Reader, Result};
use crate::bindings::Error;
use crate::bindings::wit::http::Response;
use crate::bindings::wit::processes::{Command, Output};
use crate::paths::{Links, Place};

static REHEARSAL: OnceLock<Rehearsal> = OnceLock::new();

pub struct Rehearsal {
    root: PathBuf,
    scene: Mutex<(Script, Record)>,
}

/// The first reply that fits is given.
#[derive(Clone, Default)]
pub struct Script {
    pub commands: Vec<Canned<CannedOutput>>,
    /// A function with no reply here is really called, and is rehearsed in its turn.
    pub calls: Vec<Canned<std::result::Result<Reply, CallError>>>,
    pub http: Vec<Canned<CannedResponse>>,
    /// A command with no reply is run on the machine.
    pub has_real_commands: bool,
    /// Sockets, and a request with no reply, reach the network.
    pub has_real_network: bool,
}

#[derive(Clone)]
pub struct Canned<T> {
    /// As the author wrote it.
    pub label: String,
    /// Each is the word itself, or a glob for it.
    pub words: Vec<String>,
    pub reply: T,
}

#[derive(Clone)]
pub struct CannedOutput {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone)]
pub struct CannedResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// What happened under one script.
#[derive(Default)]
pub struct Record {
    /// The labels of the replies that were given, in order.
    pub used: Vec<String>,
    /// What modules were refused, whether or not they passed the error on.
    pub refusals: Vec<String>,
}

impl Rehearsal {
    /// `root` is an empty folder.
    pub fn begin(root: &Path) -> io::Result<&'static Self> {
        let rehearsal = Self { root: root.canonicalize()?, scene: Mutex::default() };
        REHEARSAL.set(rehearsal).map_err(|_| io::Error::other("a process can rehearse once"))?;
        Ok(REHEARSAL.wait())
    }

    /// Changes the script, and gives the record of the last one.
    pub fn play(&self, script: Script) -> Record {
        std::mem::replace(&mut *self.scene(), (script, Record::default())).1
    }

    /// Where the file is that a module finds at `path`. No link leads out of the root.
    pub fn file(&self, path: &Path, follow: bool) -> io::Result<PathBuf> {
        let place = Place::find(path, Links { follow_last: follow, follow_foreign: true });
        Ok(on_disk(&place.checked_real_path()?).into())
    }

    fn scene(&self) -> MutexGuard<'_, (Script, Record)> {
        lock(&self.scene)
    }
}

impl<T> Canned<T> {
    fn fits(&self, words: &[String]) -> bool {
        let mut pairs = self.words.iter().zip(words);
        self.words.len() == words.len()
            && pairs.all(|(own, word)| own == word || glob::matches(own, word))
    }
}

impl Record {
    fn give<T: Clone>(&mut self, canned: &Canned<T>) -> T {
        self.used.push(canned.label.clone());
        canned.reply.clone()
    }

    fn note(&mut self, refusal: &str) {
        const MAX_REFUSALS: usize = 20;
        if self.refusals.len() < MAX_REFUSALS && !self.refusals.iter().any(|old| old == refusal) {
            self.refusals.push(refusal.into());
        }
    }

    fn refuse(&mut self, message: String) -> Error {
        self.note(&message);
        Error::failed(message)
    }
}

fn scene() -> Option<MutexGuard<'static, (Script, Record)>> {
    REHEARSAL.get().map(Rehearsal::scene)
}

/// What the kernel knows an absolute path by. It follows any link in it from the machine's own `/`.
pub(crate) fn on_disk(path: &Path) -> Cow<'_, Path> {
    match REHEARSAL.get() {
        Some(rehearsal) => rehearsal.root.join(path.strip_prefix("/").unwrap_or(path)).into(),
        None => path.into(),
    }
}

/// As [`on_disk`], for a path that may have links in it.
pub(super) fn resolved_on_disk(path: &Path) -> io::Result<PathBuf> {
    REHEARSAL.get().map_or_else(|| Ok(path.into()), |rehearsal| rehearsal.file(path, true))
}

pub(crate) fn note(error: &CallError) {
    if error.kind == ErrorKind::Denied
        && let Some(mut scene) = scene()
    {
        scene.1.note(&error.message);
    }
}

/// Where a program is, if the script decides that and the machine does not.
pub(super) fn which(program: &str) -> Option<Option<String>> {
    let script = &scene()?.0;
    let first_words = script.commands.iter().filter_map(|canned| canned.words.first());
    let mut paths = first_words.map(|first| Path::new("/usr/bin").join(first));
    let found = paths.find(|path| path.ends_with(program));
    (found.is_some() || !script.has_real_commands)
        .then(|| found.map(|path| path.to_string_lossy().into()))
}

/// The end of a permitted command, unless it is really to run.
pub(super) fn run(command: &Command) -> Option<Result<Output>> {
    let (script, record) = &mut *scene()?;
    let Some(canned) = script.commands.iter().find(|canned| canned.fits(&command.argv)) else {
        let line = shlex::try_join(command.argv.iter().map(String::as_str)).unwrap_or_default();
        return (!script.has_real_commands).then(|| {
            Err(record.refuse(format!(
                "the test has no reply for the command {line}\n\
                 hint: add `commands: {{{line:?}: {{stdout: \"\"}}}}` to it, or `real: [commands]`"
            )))
        });
    };
    let CannedOutput { status, mut stdout, mut stderr } = record.give(canned);
    if command.merge_errors {
        stdout.append(&mut stderr);
    }
    // Above any process id that Linux gives.
    Some(Ok(Output { pid: 1 << 23, status, stdout, stderr, timed_out: false }))
}

/// A function's name alone stands for it with any arguments.
pub(super) fn call(
    function: &str,
    arguments: &Arguments,
) -> Option<std::result::Result<Reply, CallError>> {
    let (script, record) = &mut *scene()?;
    let keywords = arguments.keywords.iter().map(|(key, value)| format!("{key}={value}"));
    let given = arguments.positional.iter().map(Value::to_string).chain(keywords);
    let words = Vec::from_iter([function.to_owned()].into_iter().chain(given));
    let canned = script.calls.iter().find(|canned| canned.fits(&words) || canned.fits(&words[..1]));
    Some(record.give(canned?))
}

pub(super) fn has_function(function: &str) -> bool {
    let is_named = |words: &[String]| words.first().is_some_and(|first| first == function);
    scene().is_some_and(|scene| scene.0.calls.iter().any(|canned| is_named(&canned.words)))
}

/// `act` completes "may not".
pub(super) fn check_network(act: std::fmt::Arguments<'_>) -> Result<()> {
    match scene() {
        Some(mut scene) if !scene.0.has_real_network => Err(scene.1.refuse(format!(
            "a test may not {act}\nhint: to allow it, add `real: [network]` to the test"
        ))),
        _ => Ok(()),
    }
}

impl Guest {
    /// The response to a permitted request, unless it is really to be sent.
    pub(super) fn rehearse_request(&mut self, method: &str, url: &str) -> Option<Result<Response>> {
        let (script, record) = &mut *scene()?;
        let words = [method.to_owned(), url.to_owned()];
        let Some(canned) = script.http.iter().find(|canned| canned.fits(&words)) else {
            let line = words.join(" ");
            return (!script.has_real_network).then(|| {
                Err(record.refuse(format!(
                    "the test has no reply for the request {line}\n\
                     hint: add `http: {{{line:?}: {{body: \"\"}}}}` to it, or `real: [network]`"
                )))
            });
        };
        let CannedResponse { status, headers, body } = record.give(canned);
        let body = file_of(&body).map_err(|error| Error::io(format_args!("fetch {url}"), error));
        Some(body.and_then(|body| {
            Ok(Response {
                status,
                headers,
                body: self.resources.push(Reader::file(url.into(), body))?,
            })
        }))
    }
}

fn file_of(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}
