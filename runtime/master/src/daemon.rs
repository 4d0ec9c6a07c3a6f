//! Puts the master's parts together.

use std::fs;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use saltern_core::Config;
use saltern_core::disk::create_private_in_shared;
use saltern_engine::{Engine, Surroundings};
use saltern_wire::server::Server;

use crate::accepted::Accepted;
use crate::access::Access;
use crate::events::Bus;
use crate::files::FileServer;
use crate::jobs::Jobs;
use crate::metrics::Metrics;
use crate::minions::{Kind, Minions, Resolved, Target};
use crate::pool::Pool;
use crate::requests::Switch;
use crate::resources::Registry;
use crate::syndic::{self, Syndics};
use crate::{local, rounds, runners};

/// The fewest threads that a pool may grow to. `worker_threads` can only raise it.
const WORKERS: usize = 16;

/// A master that is running. Its threads end with the process.
pub struct Daemon(Arc<Master>);

pub(crate) struct Master {
    pub engine: Arc<Engine>,
    pub accepted: Accepted,
    pub access: Access,
    pub minions: Minions,
    pub resources: Registry,
    pub syndics: Syndics,
    pub files: FileServer,
    pub jobs: Jobs,
    pub bus: Bus,
    pub metrics: Metrics,
    /// For what waits on nothing but the disk.
    pub quick: Arc<Pool>,
    /// For pillars, whose templates may take any time.
    pub renders: Arc<Pool>,
    /// For what waits on minions, who may need the other two pools to get on.
    pub errands: Arc<Pool>,
    server: OnceLock<Server>,
}

impl Daemon {
    /// Returns once minions and commands can connect.
    pub fn start(config: Config, surroundings: Surroundings) -> Result<Self> {
        for folder in ["cachedir", "sock_dir"].into_iter().filter_map(|key| config.path(key)) {
            create_private_in_shared(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        // This comes first because it keeps a second master away from the first one's files.
        let listener = local::bind(&config)?;
        let master = Arc::new(Master::new(config, surroundings)?);
        if master.access.admits_others() {
            local::open_to_all(master.config())?;
        }
        master.engine.repositories().keep_fresh().context("cannot keep copies of git remotes")?;
        crate::reactor::start(&master)?;
        crate::metrics::start(&master)?;
        let server = Server::start(master.config(), Arc::new(Switch(master.clone())))?;
        master.server.get_or_init(|| server);
        master.forget_strangers()?;

        let (for_commands, for_rounds) = (master.clone(), master.clone());
        crate::support::thread("commands")
            .spawn(move || local::listen(&for_commands, &listener))?;
        crate::support::thread("rounds").spawn(move || rounds::run(&for_rounds))?;
        runners::start_schedule(&master);
        tracing::info!("the master has started");
        Ok(Self(master))
    }

    /// Stores the returns that have come in. The process must then end.
    pub fn stop(self) -> Result<()> {
        let _ = fs::remove_file(local::socket_path(self.0.config()));
        self.0.jobs.flush()?;
        self.0.server().flush();
        Ok(())
    }
}

impl Master {
    fn new(config: Config, surroundings: Surroundings) -> Result<Self> {
        let asked = config.get("worker_threads").as_int().and_then(|count| count.try_into().ok());
        let workers = WORKERS.max(asked.unwrap_or_default());
        let extension = Some(runners::extension());
        let engine = Engine::new(config, Surroundings { extension, ..surroundings })?;
        let config = engine.config();
        Ok(Self {
            accepted: Accepted::new(config),
            access: Access::new(config)?,
            minions: Minions::create(config)?,
            resources: Registry::create(config)?,
            syndics: Syndics::new(config)?,
            files: FileServer::new(engine.clone()),
            jobs: Jobs::start(config)?,
            bus: Bus::new(config),
            metrics: Metrics::new(config)?,
            quick: Pool::new("requests", workers),
            renders: Pool::new("pillars", workers),
            errands: Pool::new("errands", workers),
            server: OnceLock::new(),
            engine,
        })
    }

    pub fn config(&self) -> &Config {
        self.engine.config()
    }

    /// The first request may come a moment before [`Server::start`] has returned.
    pub fn server(&self) -> &Server {
        self.server.wait()
    }

    /// What stands for the master among a runner job's targets.
    pub fn id(&self) -> String {
        self.config().id().into()
    }

    pub fn resolve(&self, target: &Target) -> Result<Resolved> {
        let accepted = self.accepted.ids()?;
        let resources = self.resources.in_force(&accepted);
        syndic::extend(self, self.minions.resolve_with(target, &accepted, &resources)?)
    }

    pub fn keys_changed(&self) -> Result<()> {
        self.server().keys_changed();
        self.forget_strangers()
    }

    /// Drops the data of minions with no accepted key, however the key went.
    pub fn forget_strangers(&self) -> Result<()> {
        self.forget_orphans()?;
        if self.config().flag("preserve_minion_cache") {
            return Ok(());
        }
        let preserved = crate::preserved::read(self.config())?;
        for kind in Kind::ALL {
            // In this order, a minion that is accepted meanwhile is not taken for a stranger.
            let (known, accepted) = (self.minions.ids(kind)?, self.accepted.ids()?);
            let is_stranger = |key: &&String| match key.split_once('/') {
                Some((_, id)) => self.resources.get(id).is_none_or(|it| it.data_key() != **key),
                None => accepted.binary_search(key).is_err(),
            };
            let strangers = known.iter().filter(is_stranger);
            let mut strangers = strangers.filter(|id| !preserved.contains(*id));
            strangers.try_for_each(|id| self.minions.forget(id))?;
        }
        Ok(())
    }
}
