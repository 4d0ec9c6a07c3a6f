//! The events that a run has asked for, kept until it has a use for them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use saltern_core::{CallError, Config};
use saltern_value::{Map, glob};

use super::failed;
use crate::client::{Client, Events, Heard};
use crate::support::{lock, thread};

/// Past this many under one glob, the oldest are dropped.
const MAX_EVENTS: usize = 50_000;
const MAX_GLOBS: usize = 1_000;
/// How soon a reader notices that its run has ended.
const READER_CHECK: Duration = Duration::from_secs(1);

pub(super) struct Event {
    pub tag: String,
    pub data: Map,
    heard: Instant,
}

#[derive(Default)]
pub(super) struct Inboxes {
    by_glob: Mutex<HashMap<String, Arc<Inbox>>>,
    /// When the run last sent each minion a job.
    last_jobs: Mutex<HashMap<String, Instant>>,
}

#[derive(Default)]
pub(super) struct Inbox {
    content: Mutex<Content>,
    changed: Condvar,
}

#[derive(Default)]
struct Content {
    /// By the order of their arrival.
    events: BTreeMap<u64, Event>,
    arrivals: u64,
    /// Why no more will come.
    end: Option<CallError>,
}

impl Inboxes {
    /// The inbox of a glob, which fills from the first time that it is asked for.
    pub fn open(&self, config: &Config, tag_glob: &str) -> Result<Arc<Inbox>, CallError> {
        let mut by_glob = lock(&self.by_glob);
        if let Some(inbox) = by_glob.get(tag_glob) {
            return Ok(inbox.clone());
        } else if by_glob.len() >= MAX_GLOBS {
            return Err(CallError::failed(format!(
                "a run may listen for {MAX_GLOBS} tags at most"
            )));
        }
        let events = Client::connect(config).and_then(|client| client.events(tag_glob));
        let (events, inbox) = (events.map_err(failed)?, Arc::<Inbox>::default());
        let filled = Arc::downgrade(&inbox);
        (thread("events").spawn(move || fill(&filled, events)))
            .map_err(|error| CallError::failed(format!("cannot listen for events: {error}")))?;
        by_glob.insert(tag_glob.into(), inbox.clone());
        Ok(inbox)
    }

    pub fn note_job<'a>(&self, ids: impl Iterator<Item = &'a String>, sent: Instant) {
        if !lock(&self.by_glob).is_empty() {
            lock(&self.last_jobs).extend(ids.map(|id| (id.clone(), sent)));
        }
    }

    /// A minion's start from before its latest job is not the restart that the job led to.
    pub fn is_stale(&self, event: &Event) -> bool {
        let is_start =
            event.tag == "minion_start" || glob::matches("salt/minion/*/start", &event.tag);
        is_start
            && (lock(&self.last_jobs).get(&event.data["id"].to_string()))
                .is_some_and(|sent| event.heard < *sent)
    }
}

fn fill(inbox: &Weak<Inbox>, mut events: Events) {
    loop {
        let heard = events.read(Some(READER_CHECK));
        let Some(inbox) = inbox.upgrade() else { return };
        let mut content = lock(&inbox.content);
        inbox.changed.notify_all();
        match heard {
            Ok(None) => {}
            Ok(Some(Heard::Missed(count))) => tracing::warn!("{count} events were missed"),
            Ok(Some(Heard::Event { tag, data })) => {
                content.add(Event { tag, data, heard: Instant::now() })
            }
            Err(error) => return content.end = Some(failed(error)),
        }
    }
}

impl Content {
    fn add(&mut self, event: Event) {
        self.events.insert(self.arrivals, event);
        self.arrivals += 1;
        if self.events.len() > MAX_EVENTS {
            self.events.pop_first();
        }
    }
}

impl Inbox {
    /// Takes out the first event from `cursor` on that `is_wanted`, and moves the cursor past it.
    /// Other events stay for another reader.
    pub fn take(
        &self,
        cursor: &mut u64,
        deadline: Option<Instant>,
        is_wanted: &dyn Fn(&Event) -> bool,
    ) -> Result<Option<Event>, CallError> {
        let mut content = lock(&self.content);
        loop {
            let found = content.events.range(*cursor..).find(|(_, event)| is_wanted(event));
            if let Some((&number, _)) = found {
                *cursor = number + 1;
                return Ok(content.events.remove(&number));
            }
            *cursor = content.arrivals;
            content.end.clone().map_or(Ok(()), Err)?;
            let left =
                deadline.map_or(READER_CHECK, |end| end.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return Ok(None);
            }
            content =
                self.changed.wait_timeout(content, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
