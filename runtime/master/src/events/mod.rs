//! The event bus. Firing never waits for a reader, and builds nothing that no reader wants.

mod tags;
mod trim;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use saltern_core::Config;
pub use saltern_core::clock::stamp;
use saltern_engine::reactor::{Reactor, SENDING_JOB};
use saltern_value::{Map, Value, glob, map};
use saltern_wire::{codec, local};

pub use self::tags::is_open_to;
use crate::support::lock;

/// How far one reader may fall behind, in bytes. Readers share the events that they queue.
const BACKLOG_BYTES: usize = 8 << 20;

pub struct Bus {
    max_event_size: usize,
    readers: Mutex<Vec<Arc<Reader>>>,
    /// It is there before the first event.
    pub reactor: OnceLock<Arc<Reactor>>,
    pub fired: AtomicU64,
    /// An event counts once for each reader that had fallen too far behind.
    pub missed: AtomicU64,
}

struct Reader {
    tag_glob: String,
    queue: Mutex<Queue>,
    has_news: Condvar,
}

#[derive(Default)]
struct Queue {
    frames: VecDeque<Arc<[u8]>>,
    bytes: usize,
    /// How many were dropped after the last of `frames`.
    missed: u64,
}

impl Bus {
    pub fn new(config: &Config) -> Self {
        let size = config.get("max_event_size").as_int().and_then(|size| size.try_into().ok());
        // The rest of a frame is for the tag.
        let most = codec::MAX_BYTES / 2;
        let max_event_size = size.filter(|size| (1..most).contains(size)).unwrap_or(most);
        Self {
            max_event_size,
            readers: Mutex::default(),
            reactor: OnceLock::new(),
            fired: 0.into(),
            missed: 0.into(),
        }
    }

    pub fn fire(&self, tag: &str, data: impl FnOnce() -> Map) {
        let readers: Vec<_> = (lock(&self.readers).iter())
            .filter(|reader| glob::matches(&reader.tag_glob, tag))
            .cloned()
            .collect();
        self.fired.fetch_add(1, Ordering::Relaxed);
        let files = self.reactor.get().map(|reactor| reactor.files_for(tag)).unwrap_or_default();
        if readers.is_empty() && files.is_empty() {
            return;
        }
        let mut data = data();
        let sender = data.remove(SENDING_JOB);
        trim::to_depth(&mut data);
        data.insert("_stamp", stamp());
        let mut event = Value::from(map! { "tag" => tag, "data" => data });
        let mut frame = local::frame(&event).ok();
        if frame.as_ref().is_none_or(|frame| frame.len() > self.max_event_size)
            && let Some(Value::Map(data)) =
                event.as_map_mut().and_then(|event| event.get_mut("data"))
        {
            trim::to_fit(data, self.max_event_size);
            frame = local::frame(&event).ok();
        }
        let frame = frame.map(Arc::from);
        for reader in readers {
            let is_queued = lock(&reader.queue).push(frame.as_ref());
            self.missed.fetch_add(u64::from(!is_queued), Ordering::Relaxed);
            reader.has_news.notify_one();
        }
        if let Some(reactor) = self.reactor.get()
            && let Some(Value::Map(data)) =
                event.as_map_mut().and_then(|event| event.remove("data"))
            && !crate::reactor::is_own_event(tag, &data)
        {
            // The last is where a stock minion's `event.send` has it.
            let jids = [&sender.unwrap_or_default(), &data["jid"], &data["data"]["__pub_jid"]];
            let jid = jids.into_iter().find_map(Value::as_str).map(String::from);
            reactor.hear(files, tag, data, jid);
        }
    }

    pub fn subscribe(&self, tag_glob: &str) -> Subscription<'_> {
        let reader = Arc::new(Reader {
            tag_glob: tag_glob.into(),
            queue: Mutex::default(),
            has_news: Condvar::new(),
        });
        lock(&self.readers).push(reader.clone());
        Subscription { bus: self, reader }
    }
}

impl Queue {
    fn push(&mut self, frame: Option<&Arc<[u8]>>) -> bool {
        // After a gap nothing is queued until the reader has been told of it, which keeps the order.
        match frame.filter(|_| self.missed == 0 && self.bytes < BACKLOG_BYTES) {
            Some(frame) => {
                self.bytes += frame.len();
                self.frames.push_back(frame.clone());
            }
            None => self.missed += 1,
        }
        self.missed == 0
    }

    fn pop(&mut self) -> Option<Arc<[u8]>> {
        if let Some(frame) = self.frames.pop_front() {
            self.bytes -= frame.len();
            return Some(frame);
        }
        let missed = Some(std::mem::take(&mut self.missed)).filter(|count| *count > 0)?;
        local::frame(&map! { "missed" => missed }.into()).ok().map(Arc::from)
    }
}

pub struct Subscription<'a> {
    bus: &'a Bus,
    reader: Arc<Reader>,
}

impl Subscription<'_> {
    /// The next `{tag, data}` or `{missed}`, as a frame, if one comes within `patience`.
    pub fn next(&self, patience: Duration) -> Option<Arc<[u8]>> {
        let is_idle = |queue: &mut Queue| queue.frames.is_empty() && queue.missed == 0;
        let waited =
            self.reader.has_news.wait_timeout_while(lock(&self.reader.queue), patience, is_idle);
        waited.unwrap_or_else(PoisonError::into_inner).0.pop()
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        lock(&self.bus.readers).retain(|reader| !Arc::ptr_eq(reader, &self.reader));
    }
}
