//! The file server: the user's roots, then the installed packages, as minions see them.

mod batch;
mod contents;
mod generations;
mod offer;
mod received;
mod stock;
mod survey;
mod visits;

use std::borrow::Cow;
use std::sync::Arc;

use saltern_core::{CallError, Config};
use saltern_engine::roots::protocol::{HAS_FOLDER, Key, LIST, LOOK, OFFER_PREFIX, STARTING_WITH};
use saltern_engine::roots::{Folders, OnDisk};
use saltern_engine::{Engine, served_component};
use saltern_value::{Map, Value};

use self::contents::Contents;
use self::generations::{Generation, Generations};
pub use self::offer::Offer;
use self::visits::Visits;

pub struct FileServer {
    engine: Arc<Engine>,
    generations: Generations,
    contents: Contents,
    visits: Visits,
}

/// What one request of one minion sees.
struct View<'a> {
    id: &'a str,
    config: &'a Config,
    contents: &'a Contents,
    generation: Arc<Generation>,
}

impl FileServer {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self {
            generations: Generations::new(engine.clone()),
            contents: Contents::default(),
            visits: Visits::default(),
            engine,
        }
    }

    /// Answers the minion `id`, unless `command` is not the file server's. It may wait for the disk.
    ///
    /// It must also be shown `_master_opts`, which it does not answer.
    pub fn answer(
        &self,
        id: &str,
        command: &str,
        fields: &Map,
    ) -> Option<Result<Value, CallError>> {
        let batched = |answer: fn(&View, &Map) -> Result<Map, CallError>| {
            let view = self.view(id, self.generations.named(&fields["generation"])?);
            let mut reply = answer(&view, fields)?;
            reply.insert("generation", &view.generation.name);
            Ok(reply.into())
        };
        Some(match command {
            LOOK => batched(batch::look),
            LIST => batched(batch::list),
            STARTING_WITH => batched(batch::starting_with),
            HAS_FOLDER => batched(batch::has_folder),
            "_master_opts" => {
                self.visits.begin_state_run(id);
                return None;
            }
            "_file_recv" => Ok(received::receive(self.engine.config(), id, fields).into()),
            _ => stock::Command::named(command)?.answer(self, id, fields),
        })
    }

    /// To be called when a minion returns a job other than `saltutil.find_job`. A stock minion's
    /// state run keeps its packages until then.
    pub fn job_ended(&self, id: &str) {
        self.visits.end_state_run(id);
    }

    fn view<'a>(&'a self, id: &'a str, generation: Arc<Generation>) -> View<'a> {
        View { id, config: self.engine.config(), contents: &self.contents, generation }
    }
}

impl View<'_> {
    /// A file of the roots, or the component that runs Python.
    fn find(&self, key: &Key) -> Result<Option<OnDisk>, CallError> {
        let in_roots = || self.folders(&key.0).find(&key.0, &key.1);
        served_component(self.config, key).unwrap_or_else(in_roots)
    }

    fn folders(&self, saltenv: &str) -> Cow<'_, Folders> {
        let is_offer = saltenv.starts_with(OFFER_PREFIX);
        match is_offer.then(|| offer::folder_for(self.config, saltenv, self.id)).flatten() {
            Some(folder) => Cow::Owned(Folders::only(saltenv, folder)),
            None => Cow::Borrowed(&self.generation.folders),
        }
    }
}

/// Whether a minion's id can be the name of an entry in a folder.
fn is_name(name: &str) -> bool {
    saltern_engine::roots::is_plain(name) && !name.contains('/')
}
