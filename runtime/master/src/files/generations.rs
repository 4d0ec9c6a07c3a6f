//! Keeps each set of packages and commits that a minion's job may still be reading.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use saltern_core::CallError;
use saltern_core::digest::Algorithm;
use saltern_engine::roots::{Folders, Withheld};
use saltern_engine::{Engine, Job, JobSpec};
use saltern_value::Value;

use crate::support::lock;

/// How long after its last request a job can go on with packages that spm has replaced.
const KEPT: Duration = Duration::from_secs(6 * 60 * 60);

pub(super) struct Generation {
    /// The same for the same packages and commits, even after a restart.
    pub name: String,
    pub folders: Folders,
    /// Keeps spm from deleting them.
    _job: Arc<Job>,
}

pub(super) struct Generations {
    engine: Arc<Engine>,
    withheld: OnceLock<Arc<Withheld>>,
    /// Each with when it was last used.
    held: Mutex<Vec<(Arc<Generation>, Instant)>>,
}

impl Generations {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, withheld: OnceLock::new(), held: Mutex::default() }
    }

    /// The generation that a request names, or the installed one if it names none.
    pub fn named(&self, name: &Value) -> Result<Arc<Generation>, CallError> {
        if let Some(generation) = name.as_str().and_then(|name| self.find(name)) {
            return Ok(generation);
        }
        let current = self.current()?;
        if name.is_null() || *name == *current.name {
            return Ok(current);
        }
        Err(CallError::failed(
            "the packages or commits that this job began with are no longer on the master\n\
             hint: run it again",
        ))
    }

    pub fn current(&self) -> Result<Arc<Generation>, CallError> {
        let job = self.engine.job(JobSpec::default()).map_err(|error| {
            tracing::error!("No files can be served: {error}");
            CallError::failed(
                "the master cannot read its installed packages\nhint: its log says why",
            )
        })?;
        let folders = job.files().folders().expect("a master's files are its own");
        let name = Algorithm::Sha256.hex(folders.version()?.as_bytes());
        if let Some(generation) = self.find(&name) {
            return Ok(generation);
        }
        let withheld = self.withheld.get_or_init(|| withheld(&self.engine).into());
        let folders = folders.withholding(withheld.clone());
        let generation = Arc::new(Generation { name, folders, _job: job });
        lock(&self.held).push((generation.clone(), Instant::now()));
        Ok(generation)
    }

    fn find(&self, name: &str) -> Option<Arc<Generation>> {
        let mut held = lock(&self.held);
        held.retain(|(_, used)| used.elapsed() < KEPT);
        let (generation, used) = held.iter_mut().find(|(generation, _)| generation.name == name)?;
        *used = Instant::now();
        Some(generation.clone())
    }
}

/// The master's keys, what it knows of all minions, and its config, which may hold passwords.
fn withheld(engine: &Engine) -> Withheld {
    let config = engine.config();
    let folders = ["pki_dir", "cachedir", "gpg_keydir"].map(|key| config.path(key));
    let beside_config = ["master", "master.d", "gpgkeys", "roster", "Saltfile"]
        .map(|name| config.config_dir().join(name));
    let roster = config.text("roster_file").and_then(|path| std::path::absolute(path).ok());
    let paths = folders.into_iter().flatten().chain(beside_config).chain(roster);
    let paths = paths.chain(engine.repositories().private_paths());
    let pillar = config.pillar_roots().iter().flat_map(|(_, folders)| folders.clone());
    Withheld::new(paths, pillar)
}
