//! What a job gets from its master besides files, and what it tells it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use saltern_core::{CallError, Upstream};
use saltern_value::{Map, Value, map};

use super::{Job, Overrides};
use crate::lock;
use crate::target::Managed;
use crate::top::Matches;

/// The keys of a master's config that take the place of the minion's in a state run.
const STATE_OPTIONS: [&str; 14] = [
    Managed::OPTION,
    "default_top",
    "env_order",
    "failhard",
    "jinja_env",
    "jinja_lstrip_blocks",
    "jinja_sls_env",
    "jinja_trim_blocks",
    "nodegroups",
    "renderer",
    "state_auto_order",
    "state_top",
    "state_top_saltenv",
    "top_file_merging_strategy",
];

/// What a job has made out of date.
#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    /// The machine's own grains are to be gathered again.
    pub machine: bool,
    pub pillar: bool,
}

/// Passes a refresh on, as to the daemon of another process, and says whether it was taken.
pub type Relay = Box<dyn Fn(Refresh) -> Result<bool, CallError> + Send + Sync>;

/// The pillar that an engine keeps between jobs, as last fetched from its master.
#[derive(Default)]
pub(crate) struct KeptPillar {
    data: Mutex<Option<Arc<Map>>>,
    /// Held during a fetch, so that an older pillar never replaces a newer one.
    turn: Mutex<()>,
    /// A refresh was put off or failed, so the next [`Job::spread`] makes up for it.
    is_stale: AtomicBool,
}

impl KeptPillar {
    pub fn last(&self) -> Option<Arc<Map>> {
        lock(&self.data).clone()
    }
}

impl Job {
    /// The pillar that a minion keeps from one refresh to the next. Without a master there is none.
    pub fn kept_pillar(&self) -> Result<Option<Arc<Map>>, CallError> {
        let Some(upstream) = self.engine().upstream() else { return Ok(None) };
        let kept = &self.engine().kept_pillar;
        if lock(&kept.data).is_none() {
            let _turn = lock(&kept.turn);
            if lock(&kept.data).is_none() {
                self.renew_kept_pillar(&**upstream, Map::new())?;
            }
        }
        Ok(lock(&kept.data).clone())
    }

    fn renew_kept_pillar(&self, upstream: &dyn Upstream, extra: Map) -> Result<(), CallError> {
        let config = self.engine().config().opts();
        let fetch = || fetch_pillar(upstream, config, self.saved_grains()?, extra.clone());
        let mut pillar = fetch()?;
        // A proxy's pillar names its driver, whose grains the pillar may in turn depend on.
        if let Some(device) = self.engine().device().filter(|device| device.take_pillar(&pillar)) {
            pillar = fetch()?;
            device.take_pillar(&pillar);
        }
        *lock(&self.engine().kept_pillar.data) = Some(pillar.into());
        Ok(())
    }

    /// The grains without what this job's templates did to them.
    fn saved_grains(&self) -> Result<Value, CallError> {
        self.gather_device_grains()?;
        self.machine_grains()?.to_value()
    }

    /// Compiled anew by the master, for this view's environments.
    pub(super) fn pillar_from(
        &self,
        upstream: &dyn Upstream,
        overrides: &Map,
    ) -> Result<Map, CallError> {
        let config = self.engine().config().opts();
        let is_one_off =
            ["saltenv", "pillarenv"].iter().any(|key| self.options()[*key] != config[*key]);
        let extra = map! { "pillar_override" => overrides.clone(), "one_off" => is_one_off };
        fetch_pillar(upstream, self.options(), self.saved_grains()?, extra)
    }

    /// Brings later jobs and the master's targeting up to date, before it returns.
    pub fn spread(&self, refresh: Refresh) -> Result<(), CallError> {
        if refresh.machine {
            self.engine().refresh_grains();
        }
        self.engine().are_grains_unsent.store(false, Ordering::SeqCst);
        let is_relayed =
            self.shared.spec.relay.as_ref().map_or(Ok(false), |relay| relay(refresh))?;
        let Some(upstream) = self.engine().upstream() else { return Ok(()) };
        let kept = &self.engine().kept_pillar;
        let _turn = lock(&kept.turn);
        let is_stale = kept.is_stale.swap(false, Ordering::SeqCst) || refresh.pillar;
        if is_stale && is_relayed {
            lock(&kept.data).take();
        } else if is_stale {
            // A stock master may have a `pillar_cache`.
            self.renew_kept_pillar(&**upstream, map! { "clean_cache" => true })
                .inspect_err(|_| kept.is_stale.store(true, Ordering::SeqCst))?;
        } else if upstream.is_saltern() && !is_relayed {
            upstream.request("_grains", map! { "grains" => self.saved_grains()? })?;
        }
        Ok(())
    }

    /// In place of [`Self::spread`] while the master is away. The next one does the master's part.
    pub fn put_off(&self, refresh: Refresh) {
        if refresh.machine {
            self.engine().refresh_grains();
        }
        self.engine().kept_pillar.is_stale.fetch_or(refresh.pillar, Ordering::SeqCst);
    }

    /// The options that the master sets for state runs.
    pub fn master_options(&self) -> Result<Map, CallError> {
        let Some(upstream) = self.engine().upstream() else { return Ok(Map::new()) };
        self.shared.master_options.get_or_make(|| {
            let given = mapping(upstream.request("_master_opts", Map::new())?, "its options")?;
            let known = STATE_OPTIONS.iter().filter_map(|key| given.get_key_value(*key));
            let mut options: Map = known.collect();
            if given["state_events"].is_truthy() {
                options.insert("state_events", true);
            }
            Ok(options)
        })
    }

    /// This view under the master's options, and with its pillar. Both take one round trip, as do
    /// the files that are expected if `reads_files`.
    pub(crate) fn under_master(&self, reads_files: bool) -> Result<Arc<Self>, CallError> {
        if self.engine().upstream().is_none() {
            return Ok(self.handle());
        }
        thread::scope(|threads| {
            // What fails here is asked for again when it is needed.
            drop(thread::Builder::new().spawn_scoped(threads, || self.master_options()));
            if reads_files {
                drop(thread::Builder::new().spawn_scoped(threads, || self.files().look_ahead()));
            }
            self.pillar_or_stand_in()
        })?;
        let view = self.with(Overrides { options: self.master_options()?, pillar: Map::new() })?;
        view.take_pillar_of(self)?;
        Ok(view)
    }

    /// Adds the SLS names of a stock master's `master_tops`, which Saltern's does not have.
    pub(super) fn add_master_tops(&self, matches: &mut Matches) -> Result<(), CallError> {
        let upstream = self.engine().upstream().filter(|upstream| !upstream.is_saltern());
        let Some(upstream) = upstream else { return Ok(()) };
        let opts = map! {
            "id" => self.id(),
            "saltenv" => &self.options()["saltenv"],
            "grains" => self.saved_grains()?,
        };
        let tops = upstream.request("_master_tops", map! { "opts" => opts })?;
        for (saltenv, names) in mapping(tops, "its `master_tops`")? {
            let listed = matches.entry(saltenv.to_string()).or_default();
            let mut added = Vec::from_iter(names.one_or_many().iter().map(Value::to_string));
            if self.options()["master_tops_first"].is_truthy() {
                std::mem::swap(listed, &mut added);
            }
            added.retain(|sls| !listed.contains(sls));
            listed.extend(added);
        }
        Ok(())
    }

    /// Puts an event on the master's bus, with the fields of `beside` next to its data, and says
    /// whether there is a master.
    pub fn fire_master(&self, tag: &str, data: Value, beside: Map) -> Result<bool, CallError> {
        let Some(upstream) = self.engine().upstream() else {
            return self.fire_on_master(tag, data);
        };
        let mut fields = beside;
        // These would make it another request, or another minion's.
        fields.retain(|key, _| !["cmd", "id", "events"].iter().any(|name| key == name));
        fields.extend(map! { "tag" => tag, "data" => data });
        // A stock master would show it to every reader.
        let jid = self.jid().filter(|_| upstream.is_saltern());
        fields.extend(jid.map(|jid| (crate::reactor::SENDING_JOB.into(), jid.into())));
        upstream.request("_minion_event", fields).map(|_| true)
    }
}

/// The `saltenv` and `pillarenv` that a pillar is asked for with.
pub fn pillar_environments(options: &Map) -> Map {
    let pillarenv = match &options["pillarenv"] {
        Value::Null if options["pillarenv_from_saltenv"].is_truthy() => &options["saltenv"],
        named => named,
    };
    map! { "saltenv" => &options["saltenv"], "pillarenv" => pillarenv }
}

fn fetch_pillar(
    upstream: &dyn Upstream,
    options: &Map,
    grains: Value,
    extra: Map,
) -> Result<Map, CallError> {
    let mut fields = map! {
        "grains" => grains,
        "pillar_override" => Map::new(),
        "extra_minion_data" => Map::new(),
        "ver" => "2",
    };
    fields.extend(pillar_environments(options));
    fields.insert("one_off", false);
    fields.extend(extra);
    fields.retain(|key, _| key != "one_off" || upstream.is_saltern());
    mapping(upstream.request("_pillar", fields)?, "the pillar")
}

fn mapping(answer: Value, what: &str) -> Result<Map, CallError> {
    match answer {
        Value::Map(map) => Ok(map),
        _ => Err(CallError::failed(format!(
            "the master did not send {what}\nhint: its log says why"
        ))),
    }
}
