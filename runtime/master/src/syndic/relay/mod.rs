//! `salt-syndic`: a minion of the masters above, and an ordinary client of the master beside it.

mod courier;
mod jobs;
mod settings;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use saltern_core::{Config, Upstream, clock};
use saltern_engine::target::Matcher;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{self, Mode, Notice, Uplink};

use self::courier::Courier;
use self::jobs::Handled;
use super::{MATCHED, RETURNS, ROSTER};
use crate::client::{Client, Heard, read_target};
use crate::jobs::{Jid, Store};
use crate::minions::Target;
use crate::pool::Pool;
use crate::support::{lock, thread as named_thread};

/// In the record of a job from above: the master that sent it.
const FROM_MASTER: &str = "from_master";
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// How many of one master's questions are worked on at once.
const WORKERS: usize = 16;

/// A syndic that is signing in. Its threads end with the process.
pub struct Syndic {
    /// `None` is the order to stop, and an error a master's last word.
    endings: (Sender<Option<client::Error>>, Receiver<Option<client::Error>>),
    masters: usize,
}

/// The syndic's dealings with one master above.
struct Upper {
    /// As the config has it.
    name: String,
    id: String,
    uplink: Arc<Uplink>,
    /// The config of the master below.
    config: Config,
    client: Client,
    reports: Arc<Courier>,
    events: Arc<Courier>,
    handled: Mutex<Handled>,
    /// Each thread that follows a job holds a clone.
    followers: Arc<()>,
    questions: Arc<Pool>,
}

impl Syndic {
    /// `config` is that of the master on this machine, which need not be running yet.
    pub fn start(config: &Config, grain: &dyn Fn(&Config, &str) -> Value) -> Result<Self> {
        let (endings, mut uppers) = (crossbeam_channel::unbounded(), Vec::new());
        for own in settings::for_each_master(config)? {
            let uplink = Arc::new(Uplink::connect(&own, Mode::Syndic, |name| grain(&own, name))?);
            let pretag = map! { "pretag" => format!("syndic/{}", own.id()) };
            uppers.push(Arc::new(Upper {
                name: own.get("master").to_string(),
                id: own.id().into(),
                config: config.clone(),
                client: Client::new(config),
                reports: Courier::start(uplink.clone(), (RETURNS, "load"), Map::new())?,
                events: Courier::start(uplink.clone(), ("_minion_event", "events"), pretag)?,
                handled: Mutex::default(),
                followers: Arc::default(),
                questions: Pool::new("questions", WORKERS),
                uplink,
            }));
        }
        for upper in &uppers {
            let (upper, ended) = (upper.clone(), endings.0.clone());
            named_thread("jobs").spawn(move || ended.send(upper.listen()))?;
        }
        let (masters, config) = (uppers.len(), config.clone());
        named_thread("events").spawn(move || watch_events(&config, &uppers))?;
        Ok(Self { endings, masters })
    }

    /// Makes [`Self::run`] end, from any thread.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let stop = self.endings.0.clone();
        move || _ = stop.send(None)
    }

    /// Returns when it is stopped, or every master has turned it away for good.
    pub fn run(self) -> Result<(), client::Error> {
        for (count, error) in self.endings.1.iter().map_while(|ending| ending).enumerate() {
            if count + 1 == self.masters {
                return Err(error);
            }
            tracing::error!("{error}");
        }
        Ok(())
    }
}

impl Upper {
    fn listen(self: &Arc<Self>) -> Option<client::Error> {
        for notice in self.uplink.notices() {
            match notice {
                Notice::Job(load) if load.contains_key("ticket") && self.uplink.is_saltern() => {
                    let upper = self.clone();
                    self.questions.submit(&self.name, 0, move || upper.answer(&load));
                }
                Notice::Job(load) => jobs::pass_down(self, load),
                Notice::SignedIn => self.greet(),
                Notice::Lost => {}
                Notice::Fatal(error) => return Some(error),
            }
        }
        None
    }

    /// Says which minions below a target means.
    fn answer(&self, question: &Map) {
        let mut answer = match read_target(question).and_then(|it| self.client.resolve(&it)) {
            Ok(ids) => map! { "ids" => ids },
            Err(error) => map! { "error" => format!("{error:#}").lines().next() },
        };
        answer.insert("ticket", &question["ticket"]);
        if let Err(error) = self.uplink.request(MATCHED, answer) {
            tracing::warn!("cannot answer the master {}: {error}", self.name);
        }
    }

    fn greet(&self) {
        if self.send_roster() {
            let time = clock::local_now().strftime("%a %b %e %H:%M:%S %Y");
            let event = map! {
                "tag" => format!("salt/syndic/{}/start", self.id),
                "data" => format!("Syndic {} started at {time}", self.id),
                "pretag" => (),
            };
            match self.uplink.request("_minion_event", event) {
                Ok(_) => tracing::info!("the syndic is ready for jobs from {}", self.name),
                Err(error) => tracing::warn!("cannot greet the master {}: {error}", self.name),
            }
        }
    }

    /// Tells Saltern's master of all the minions below, and sends the returns that it has missed.
    /// False if it will not have that.
    fn send_roster(&self) -> bool {
        if !(self.uplink.is_signed_in() && self.uplink.is_saltern()) {
            return true;
        }
        let ids = self.client.resolve(&Target::new("*", Matcher::Glob)).ok();
        let instance = super::instance(&self.config).unwrap_or_default();
        match self.uplink.request(ROSTER, map! { "ids" => ids, "master" => instance }) {
            Ok(answer) => {
                if let Some(complaint) = answer["complaint"].as_str() {
                    tracing::warn!("{complaint}");
                }
                if let Err(error) = jobs::catch_up(self, &answer["owed"]) {
                    tracing::error!(
                        "cannot send the returns that {} has missed: {error:#}",
                        self.name
                    );
                }
                true
            }
            Err(error) => {
                tracing::error!("the master {} refused this syndic: {error}", self.name);
                false
            }
        }
    }
}

/// Passes the events of the master below to all above, through its restarts.
fn watch_events(config: &Config, uppers: &[Arc<Upper>]) {
    let mut last_complaint = String::new();
    loop {
        let mut is_first = true;
        let Err(error) = relay_events(config, uppers, &mut is_first);
        let complaint = format!("{error:#}");
        if !is_first || complaint != last_complaint {
            tracing::warn!("{complaint}");
        }
        last_complaint = complaint;
        thread::sleep(RETRY_PAUSE);
    }
}

fn relay_events(
    config: &Config,
    uppers: &[Arc<Upper>],
    is_first: &mut bool,
) -> Result<std::convert::Infallible> {
    let (mut events, store) = (Client::new(config).events("*")?, Store::open(config)?);
    *is_first = false;
    let send_rosters = || {
        for upper in uppers {
            let for_worker = upper.clone();
            upper.questions.submit("roster", 0, move || _ = for_worker.send_roster());
        }
    };
    send_rosters();
    let passes_all = config.get("syndic_mode") != "cluster";
    let mut last_job = None;
    loop {
        let (tag, data) = match events.read(None)? {
            Some(Heard::Event { tag, data }) => (tag, data),
            Some(Heard::Missed(count)) => {
                tracing::warn!("{count} events came too fast to be passed up");
                continue;
            }
            None => continue,
        };
        if tag == "salt/key" || tag.starts_with("resource/refresh/") {
            send_rosters();
        }
        let of_job = tag.strip_prefix("salt/job/").and_then(|rest| rest.split_once('/'));
        let of_job = of_job.and_then(|(jid, stage)| {
            Some((store.job_again(Jid::parse(jid)?, &mut last_job).ok()??, stage))
        });
        let event = || map! { "tag" => &tag, "data" => data.clone() }.into();
        let Some((job, stage)) = of_job.filter(|(job, _)| job.load.contains_key(FROM_MASTER))
        else {
            uppers.iter().filter(|_| passes_all).for_each(|upper| upper.events.post(event()));
            continue;
        };
        // A job from above is the business of its own master alone, which has announced it.
        for upper in uppers.iter().filter(|upper| job.load[FROM_MASTER] == *upper.name) {
            match stage.strip_prefix("ret/") {
                Some(id) if lock(&upper.handled).is_late(job.jid, id) => {
                    let reply = store.reply(job.jid, id)?.unwrap_or_else(|| data.clone());
                    jobs::report_return(upper, &job.load, id, reply);
                }
                None if passes_all && !["new", "publish"].contains(&stage) => {
                    upper.events.post(event())
                }
                _ => {}
            }
        }
    }
}
