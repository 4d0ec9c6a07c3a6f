//! Files and pillar from git repositories, through the `git` program.
//!
//! A [`mirror`] fetches a remote and notes its refs. A job reads those once, into a [`Snapshot`],
//! and so keeps its commits. A [`Mount`] then serves one commit straight from git's objects.

mod access;
mod files;
mod mirror;
mod mount;
mod objects;
mod overlap;
mod pillar;
mod refs;
mod remote;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{fs, io, thread};

use saltern_core::config::Role;
use saltern_core::digest::Algorithm;
use saltern_core::{CallError, Config, lock, logins};
use saltern_value::Value;

use self::access::Access;
use self::files::FileRemote;
use self::mirror::Mirror;
pub(crate) use self::mount::Mount;
use self::pillar::PillarRemote;
pub(crate) use self::pillar::{PillarTree, Wanted};
use self::refs::Refs;
use self::remote::Remote;
use self::settings::{Purpose, Settings};

/// In `cachedir`. The number is the format of all that is in it.
const CACHE_FOLDER: &str = "git/1";

/// The remotes of a config.
#[derive(Default)]
pub struct Repositories {
    folder: PathBuf,
    mirrors: Vec<Arc<Mirror>>,
    files: Vec<FileRemote>,
    pillar: Vec<PillarRemote>,
    pillar_includes: bool,
}

/// A source of `salt://` files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Backend {
    Roots,
    Git,
}

impl Backend {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "roots" => Some(Self::Roots),
            "gitfs" | "git" => Some(Self::Git),
            _ => None,
        }
    }

    /// Those of `fileserver_backend`, in its order.
    pub fn configured(config: &Config) -> impl Iterator<Item = Self> {
        config.list("fileserver_backend").iter().filter_map(|name| Self::named(name.as_str()?))
    }
}

/// Whether a fetch changed anything.
pub(crate) type Fetched = Result<bool, CallError>;

impl Repositories {
    /// Checks the settings, and touches neither the disk nor a remote.
    pub(crate) fn new(config: &Config) -> Result<Self, CallError> {
        let global = config.git_settings();
        let items =
            |list: &Value| if list.is_truthy() { list.one_or_many().to_vec() } else { Vec::new() };
        let mut all = Self {
            folder: config.cache_dir().join(CACHE_FOLDER),
            pillar_includes: config.flag("git_pillar_includes"),
            ..Self::default()
        };
        let invalid =
            |key: &str, cause: String| CallError::failed(format!("invalid {key}: {cause}"));
        for (group, source) in items(&global["ext_pillar"]).iter().enumerate() {
            for item in items(&source["git"]) {
                (Settings::read(&item, Purpose::Pillar, global))
                    .and_then(|settings| about(&settings, all.add_pillar(&settings, group, config)))
                    .map_err(|cause| invalid("ext_pillar", cause))?;
            }
        }
        if Backend::configured(config).any(|backend| backend == Backend::Git) {
            for item in items(&global["gitfs_remotes"]) {
                (Settings::read(&item, Purpose::Files, global))
                    .and_then(|settings| about(&settings, all.add_files(&settings, config)))
                    .map_err(|cause| invalid("gitfs_remotes", cause))?;
            }
        } else if config.flag("gitfs_remotes") {
            tracing::warn!("gitfs_remotes is not used, as fileserver_backend lacks gitfs");
        }
        Ok(all)
    }

    fn add_files(&mut self, settings: &Settings, config: &Config) -> Result<(), String> {
        let remote = self.remote(&settings.id, settings, config)?;
        self.files.push(FileRemote::new(remote, settings, self.pillar.iter())?);
        Ok(())
    }

    fn add_pillar(
        &mut self,
        settings: &Settings,
        group: usize,
        config: &Config,
    ) -> Result<(), String> {
        let (branch, url) = match settings.id.split_once(char::is_whitespace) {
            Some((branch, url)) => (Some(branch.into()), url.trim()),
            None => (settings.text("branch"), settings.id.as_str()),
        };
        let remote = self.remote(url, settings, config)?;
        if !remote.mountpoint.is_empty() && !self.pillar_includes {
            return Err("a `mountpoint` needs `git_pillar_includes`".into());
        }
        self.pillar.push(PillarRemote { remote, branch, env: settings.text("env"), group });
        Ok(())
    }

    /// Remotes with one purpose and one way in share a copy.
    fn remote(
        &mut self,
        url: &str,
        settings: &Settings,
        config: &Config,
    ) -> Result<Remote, String> {
        let access = Access::new(url, settings)?;
        let digest = Algorithm::Sha256
            .hex(format!("{} {}", access.url, access.refspecs.join(" ")).as_bytes());
        let folder = |count| {
            self.folder.join(format!("{}-{}-{count}", settings.purpose.prefix(), &digest[..16]))
        };
        let mirror = (0..).map(folder).find_map(|folder| {
            match self.mirrors.iter().find(|known| known.folder == folder) {
                Some(known) => (known.access == access).then(|| known.clone()),
                None => {
                    Some(Mirror::new(access.clone(), folder, config.role() != Role::Master).into())
                }
            }
        });
        let mirror: Arc<Mirror> = mirror.expect("some number is free");
        if !self.mirrors.iter().any(|known| Arc::ptr_eq(known, &mirror)) {
            self.mirrors.push(mirror.clone());
        }
        let shortest = settings.interval()?.min(*lock(&mirror.interval));
        *lock(&mirror.interval) = shortest;
        Remote::new(settings, mirror)
    }

    /// For a master: fetches in the background from now on, and deletes the copies of remotes that
    /// the config no longer has.
    pub fn keep_fresh(&self) -> io::Result<()> {
        self.mirrors.iter().try_for_each(Mirror::keep_fresh)?;
        let copies =
            self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for copy in copies.filter(|copy| !self.mirrors.iter().any(|mirror| mirror.folder == *copy))
        {
            thread::Builder::new().spawn(move || fs::remove_dir_all(copy))?;
        }
        Ok(())
    }

    /// The ssh keys, and the pillar repositories that are on this machine.
    pub fn private_paths(&self) -> impl Iterator<Item = PathBuf> {
        let local = self.pillar.iter().filter_map(|it| it.remote.mirror.access.local_path());
        let local = local
            .map(|path| Some(path.join(".git")).filter(|it| it.exists()).unwrap_or(path.into()));
        self.mirrors.iter().filter_map(|mirror| mirror.access.key.clone()).chain(local)
    }

    /// Fetches the gitfs remotes with these names or URLs, or all if there are none.
    pub(crate) fn fetch_files(&self, names: &[String]) -> Vec<(String, Fetched)> {
        let is_meant =
            |it: &&Remote| names.is_empty() || names.iter().any(|name| it.is_called(name));
        fetch(self.files.iter().map(|it| &it.remote).filter(is_meant).collect())
    }

    pub(crate) fn fetch_pillar(
        &self,
        branch: Option<&str>,
        name: Option<&str>,
    ) -> Vec<(String, Fetched)> {
        let meant = self.pillar.iter().filter(|it| {
            branch.is_none_or(|branch| branch == it.branch.as_deref().unwrap_or(refs::USUAL_BASE))
                && name.is_none_or(|name| it.remote.is_called(name))
        });
        fetch(meant.map(|it| &it.remote).collect())
    }
}

fn about(settings: &Settings, outcome: Result<(), String>) -> Result<(), String> {
    outcome.map_err(|cause| format!("{}: {cause}", logins::hide(&settings.id)))
}

/// Gives `work`'s result for each remote. It runs once for each copy, and for all at once, as it may
/// wait for the network.
fn each_mirror<T: Clone + Send>(remotes: &[&Remote], work: fn(&Mirror) -> T) -> Vec<T> {
    thread::scope(|threads| {
        let mut running = BTreeMap::new();
        for Remote { mirror, .. } in remotes {
            running.entry(&mirror.folder).or_insert_with(|| threads.spawn(move || work(mirror)));
        }
        let ended = running.into_iter().map(|(folder, thread)| {
            (folder, thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let ended = BTreeMap::from_iter(ended);
        remotes.iter().map(|remote| ended[&remote.mirror.folder].clone()).collect()
    })
}

fn fetch(remotes: Vec<&Remote>) -> Vec<(String, Fetched)> {
    remotes.iter().map(|it| it.id.clone()).zip(each_mirror(&remotes, Mirror::fetch)).collect()
}

type Pinned = OnceLock<Result<Vec<Arc<Refs>>, CallError>>;

/// The repositories as one job sees them: as they were when it first looked.
pub(crate) struct Snapshot {
    repositories: Arc<Repositories>,
    files: Pinned,
    pillar: Pinned,
}

fn pin<'a, 'b>(
    pinned: &'a Pinned,
    remotes: impl Iterator<Item = &'b Remote>,
) -> Result<&'a [Arc<Refs>], CallError> {
    let read = || {
        let remotes = Vec::from_iter(remotes);
        if remotes.iter().any(|remote| !remote.mirror.is_kept()) {
            return each_mirror(&remotes, Mirror::refs).into_iter().collect();
        }
        let mut all = Vec::<Arc<Refs>>::new();
        for Remote { mirror, .. } in &remotes {
            let first = remotes.iter().position(|it| Arc::ptr_eq(&it.mirror, mirror));
            all.push(
                first
                    .and_then(|first| all.get(first).cloned())
                    .map_or_else(|| mirror.refs(), Ok)?,
            );
        }
        Ok(all)
    };
    pinned.get_or_init(read).as_deref().map_err(Clone::clone)
}

impl Snapshot {
    pub fn new(repositories: Arc<Repositories>) -> Self {
        Self { repositories, files: Pinned::new(), pillar: Pinned::new() }
    }

    fn file_remotes(&self) -> Result<impl Iterator<Item = (&FileRemote, &Arc<Refs>)>, CallError> {
        let remotes = &self.repositories.files;
        Ok(remotes.iter().zip(pin(&self.files, remotes.iter().map(|it| &it.remote))?))
    }

    /// It is the same for the same branches and tags.
    pub fn version(&self) -> Result<String, CallError> {
        Ok(self.file_remotes()?.map(|(_, refs)| refs.digest.as_str()).collect())
    }

    pub fn environments(&self) -> Result<BTreeSet<String>, CallError> {
        let mut names = BTreeSet::new();
        for (remote, refs) in self.file_remotes()? {
            names.extend(remote.environments(refs)?);
        }
        Ok(names)
    }

    pub fn mounts(&self, saltenv: &str) -> Result<Vec<Mount>, CallError> {
        self.file_remotes()?.filter_map(|(it, refs)| it.mount(refs, saltenv).transpose()).collect()
    }

    pub fn pillar_trees(&self, wanted: Wanted) -> Result<Vec<PillarTree>, CallError> {
        let remotes = &self.repositories.pillar;
        let refs = pin(&self.pillar, remotes.iter().map(|it| &it.remote))?.iter().map(Arc::as_ref);
        pillar::trees(remotes.iter().zip(refs), wanted, self.repositories.pillar_includes)
    }
}
