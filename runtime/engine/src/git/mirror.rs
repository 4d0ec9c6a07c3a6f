//! This machine's copy of a remote, which several processes may share.
//!
//! | In its folder | Is |
//! |---|---|
//! | `repository` | A bare repository |
//! | `refs` | What is served. It is replaced in one step, after a whole fetch. |
//! | `files` | The files that were asked for: see [`Objects`] |
//! | `fetching` | Locked during a fetch, and dated at its end |
//! | `keeper` | Locked by a master that keeps the copy fresh, and dated at its start |
//! | `unused` | The files that no branch had at the last tidying |

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, Once};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use saltern_core::disk::{create_private, if_present, write_private};
use saltern_core::{CallError, git, lock};
use walkdir::WalkDir;

use super::access::{Access, cannot_run, watch};
use super::objects::Objects;
use super::refs::{BRANCHES, DEFAULT, Refs, TAGS, USUAL_BASE};
use crate::roots::Stamp;

const SETTINGS: [&str; 5] = [
    "maintenance.auto=false",
    "gc.autoDetach=false",
    "gc.pruneExpire=1.hour.ago",
    "core.fsync=committed",
    // Only the taking of a pack reports its progress from the first byte.
    "fetch.unpackLimit=1",
];
/// How long a remote may be silent, and how long if a job that has a good copy waits for it.
const PATIENCE: Duration = Duration::from_secs(30);
const JOBS_PATIENCE: Duration = Duration::from_secs(10);
/// How long after a master's start a job waits for a remote's very first fetch.
const HEAD_START: Duration = Duration::from_secs(3);
const TIDY_INTERVAL: Duration = Duration::from_secs(10 * 60);
/// A commit that a fetch replaces stays below this name for a day, for jobs that began with it.
const REPLACED: &str = "refs/replaced-at/";
const REPLACED_SECONDS: u64 = 24 * 60 * 60;

pub(super) struct Mirror {
    pub access: Access,
    pub folder: PathBuf,
    pub objects: Objects,
    pub interval: Mutex<Duration>,
    /// Without a master, a process fetches before its first use, however new the copy is.
    first_fetch: Option<Once>,
    last_read: Mutex<Option<(Stamp, Arc<Refs>)>>,
}

pub(super) fn git_in(folder: &Path) -> Command {
    let mut git = git::command(&SETTINGS);
    git.arg("--git-dir").arg(folder.join("repository")).arg("--no-replace-objects");
    git
}

impl Mirror {
    pub fn new(access: Access, folder: PathBuf, is_masterless: bool) -> Self {
        Self {
            objects: Objects::new(folder.clone()),
            interval: Duration::MAX.into(),
            first_fetch: is_masterless.then(Once::new),
            last_read: Mutex::default(),
            access,
            folder,
        }
    }

    /// What a job that starts now is served.
    pub fn refs(&self) -> Result<Arc<Refs>, CallError> {
        let is_kept = self.is_kept();
        if is_kept {
            self.await_first_fetch();
        } else {
            self.fetch_if_due();
        }
        let url = || self.access.shown_url();
        match self.read_refs() {
            Ok(Some(refs)) => Ok(refs),
            Ok(None) => Err(CallError::failed(format!(
                "the git remote {} has never been fetched\nhint: the {}log says why",
                url(),
                if is_kept { "master's " } else { "" }
            ))),
            Err(error) => Err(self.unreadable(&error)),
        }
    }

    /// Whether a master does the fetching.
    pub fn is_kept(&self) -> bool {
        File::open(self.folder.join("keeper")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn unreadable(&self, error: &io::Error) -> CallError {
        CallError::failed(format!("cannot read the copy of {}: {error}", self.access.shown_url()))
    }

    fn age(&self, name: &str) -> Duration {
        let dated = self.folder.join(name).metadata().and_then(|facts| facts.modified());
        dated.ok().and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX)
    }

    fn was_fetched(&self) -> bool {
        self.folder.join("refs").exists()
    }

    fn await_first_fetch(&self) {
        while !self.was_fetched() && self.age("keeper") < HEAD_START.min(self.age("fetching")) {
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn fetch_if_due(&self) {
        let fetch = || {
            // A failure is logged, and the last good copy is served.
            let _ = self.update(if self.was_fetched() { JOBS_PATIENCE } else { PATIENCE });
        };
        match &self.first_fetch {
            Some(first) if !first.is_completed() => first.call_once(fetch),
            _ if !self.was_fetched() || self.age("fetching") >= *lock(&self.interval) => fetch(),
            _ => {}
        }
    }

    fn read_refs(&self) -> io::Result<Option<Arc<Refs>>> {
        let Some(file) = if_present(File::open(self.folder.join("refs")))? else { return Ok(None) };
        let (stamp, mut last) = (Stamp::from(&file.metadata()?), lock(&self.last_read));
        if last.as_ref().is_none_or(|(known, _)| *known != stamp) {
            *last = Some((stamp, Refs::parse(&io::read_to_string(file)?).into()));
            self.objects.renew();
        }
        Ok(last.as_ref().map(|(_, refs)| refs.clone()))
    }

    fn locked(&self, name: &str) -> io::Result<File> {
        create_private(&self.folder)?;
        let path = self.folder.join(name);
        let is_new = !path.exists();
        let file = File::options().create(true).append(true).open(path)?;
        if is_new {
            file.set_modified(UNIX_EPOCH)?;
        }
        file.lock().map(|()| file)
    }

    /// Fetches at every interval from now on, so that no job has to.
    pub fn keep_fresh(self: &Arc<Self>) -> io::Result<()> {
        let (mirror, keeper) = (self.clone(), self.locked("keeper")?);
        keeper.set_modified(SystemTime::now())?;
        let keep = move || {
            let _held = keeper;
            loop {
                let _ = mirror.fetch();
                let interval = *lock(&mirror.interval);
                thread::sleep(interval);
            }
        };
        thread::Builder::new().name("git".into()).spawn(keep).map(drop)
    }

    /// Whether anything changed. A failure is also logged.
    pub fn fetch(&self) -> Result<bool, CallError> {
        self.update(PATIENCE)
    }

    fn update(&self, patience: Duration) -> Result<bool, CallError> {
        let url = self.access.shown_url();
        let updated = self.locked("fetching").and_then(|fetching| {
            let changed = self.download(patience).inspect_err(|_| self.remove_leftovers());
            fetching.set_modified(SystemTime::now())?;
            if changed.is_ok()
                && self.age("unused") > TIDY_INTERVAL
                && let Err(error) = self.tidy()
            {
                tracing::warn!("cannot tidy the copy of {url}: {error}");
            }
            changed
        });
        updated.map_err(|error| {
            let error = CallError::failed(format!("cannot fetch {url}: {error}"));
            tracing::error!("{error}");
            error
        })
    }

    fn download(&self, patience: Duration) -> io::Result<bool> {
        let before = self.read_refs()?;
        if before.is_none() || !self.folder.join("repository/HEAD").exists() {
            self.run(&["init", "--quiet", "--bare", "--template="], "")?;
            if self.access.asks_for_depth {
                let url = self.access.shown_url();
                tracing::warn!("`depth` has no effect: the whole history of {url} is fetched");
            }
        }
        let ask = |arguments: &[&str], names: &[String]| {
            let mut git = git_in(&self.folder);
            self.access.apply(&mut git, &self.folder)?;
            watch(git.args(arguments).args(["--", &self.access.url]).args(names), patience)
        };
        let fetch = "fetch --progress --force --prune --no-tags --no-recurse-submodules";
        ask(&Vec::from_iter(fetch.split(' ')), &self.access.refspecs)?;

        // A tag of a file or a tree names no environment.
        let format = "--format=%(*objecttype) %(*objectname) %(refname)\n%(objecttype) %(objectname) %(refname)";
        let listed = self.run(&["for-each-ref", format, BRANCHES, TAGS], "")?;
        let lines = listed.lines().filter_map(|line| line.strip_prefix("commit "));
        let mut text: String = lines.flat_map(|line| [line, "\n"]).collect();
        let branches = Refs::parse(&text).branches;
        if !branches.contains_key(USUAL_BASE) && branches.keys().any(|name| name != "main") {
            let head = ask(&["ls-remote", "--symref"], &["HEAD".into()])?;
            let named = |line: &'_ str| {
                Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned())
            };
            text.extend(head.lines().find_map(named).map(|name| format!("{DEFAULT}{name}\n")));
        }
        let after = Refs::parse(&text);
        if let Some(before) = before {
            if before.digest == after.digest {
                return Ok(false);
            }
            let (current, now) = (BTreeSet::from_iter(after.commits()), unix_seconds());
            let gone = BTreeSet::from_iter(before.commits().filter(|id| !current.contains(id)));
            let orders = gone.iter().map(|id| format!("update {REPLACED}{now}-{id} {id}\n"));
            // They are missing if the repository was damaged, which must not stop its renewal.
            if let Err(error) = self.run(&["update-ref", "--stdin"], &String::from_iter(orders)) {
                tracing::warn!("running jobs may lose their commit: {error}");
            }
        }
        write_private(&self.folder.join("refs"), text.as_bytes())?;
        tracing::info!("fetched changes from {}", self.access.shown_url());
        Ok(true)
    }

    /// A git that was killed leaves half a pack, and locks that would fail every later fetch.
    fn remove_leftovers(&self) {
        let entries = WalkDir::new(self.folder.join("repository")).into_iter().flatten();
        let is_leftover = |name: &str| name.ends_with(".lock") || name.starts_with("tmp_pack_");
        for entry in entries.filter(|entry| entry.file_name().to_str().is_some_and(is_leftover)) {
            let _ = fs::remove_file(entry.path());
        }
    }

    /// A file goes once it was in no branch or tag at two tidyings, as a job may be about to read it.
    fn tidy(&self) -> io::Result<()> {
        let (list, stored) = (self.folder.join("unused"), self.objects.stored()?);
        if !list.exists() {
            return fs::write(list, "");
        }
        let reached =
            ["rev-list", "--objects", "--no-object-names", "--no-walk", "--remotes", "--tags"];
        let (used, earlier) = (self.run(&reached, "")?, fs::read_to_string(&list)?);
        let (used, earlier) =
            (BTreeSet::from_iter(used.lines()), BTreeSet::from_iter(earlier.lines()));
        let mut unused = String::new();
        for id in stored.iter().filter(|id| !used.contains(id.as_str())) {
            match earlier.contains(id.as_str()) {
                true => self.objects.remove(id)?,
                false => unused.extend([id, "\n"]),
            }
        }
        fs::write(list, unused)?;

        let is_expired = |name: &&str| {
            let time =
                name.trim_start_matches(REPLACED).split('-').next().and_then(|it| it.parse().ok());
            time.is_none_or(|time: u64| time + REPLACED_SECONDS < unix_seconds())
        };
        let replaced = self.run(&["for-each-ref", "--format=%(refname)", REPLACED], "")?;
        let orders = replaced.lines().filter(is_expired).map(|name| format!("delete {name}\n"));
        self.run(&["update-ref", "--stdin"], &String::from_iter(orders))?;
        self.run(&["gc", "--auto", "--quiet"], "").map(drop)
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        let mut stdin = tempfile::tempfile_in(&self.folder)?;
        stdin.write_all(input.as_bytes())?;
        io::Seek::rewind(&mut stdin)?;
        let output =
            git_in(&self.folder).args(arguments).stdin(stdin).output().map_err(cannot_run)?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(io::Error::other(git::complaint(&output.stderr))),
        }
    }
}

fn unix_seconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
