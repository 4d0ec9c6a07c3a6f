//! Returns on their way to the master. One that does not get there at once waits on disk.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use saltern_core::disk::{Draft, create_private};
use saltern_core::{CallError, ErrorKind, Upstream};
use saltern_value::{Map, Value, map};
use saltern_wire::client::Uplink;
use saltern_wire::codec;

use crate::lock;
use crate::order::{Order, UNREQUESTED};
use crate::report::Report;

/// A file holds this, then the return as msgpack. Its name is a time, a dash and the jid.
const HEADER: &[u8] = b"saltern return 1\n";
/// Follows the jid of a return that is not the minion's own.
const OF_A_RESOURCE: &str = "_resource";
/// Past either of these, the oldest returns are dropped.
const MAX_KEPT: usize = 10_000;
const MAX_KEPT_BYTES: usize = 256 << 20;
/// Of those that may be final. This many take a quarter of an hour.
const MAX_REFUSALS: u32 = 20;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// One job's return.
pub(crate) struct Parcel {
    jid: String,
    size: usize,
    place: Place,
    refusals: u32,
}

enum Place {
    Memory(Vec<u8>),
    File(PathBuf),
}

impl Parcel {
    /// The return of `order` with these fields, packed and as it is sent; `None` if it has none.
    pub fn new(order: &Order, fields: Map) -> Option<(Self, Map)> {
        Self::for_resource(order, None, fields)
    }

    /// As [`Self::new`], in the name of a resource if one is given.
    pub fn for_resource(order: &Order, resource: Option<&str>, fields: Map) -> Option<(Self, Map)> {
        let jid = order.return_jid()?;
        let mut load = map! { "jid" => jid, "fun" => order.function() };
        load.extend(resource.map(|id| ("resource_id".into(), id.into())));
        let echoed = ["user", "master_id"].iter().filter_map(|key| order.load.get_key_value(*key));
        load.extend(Map::from_iter(echoed));
        if order.is_scheduled() {
            load.extend(
                map! { "schedule" => &order.load["schedule"], "pid" => std::process::id() },
            );
        }
        let mut bare = load.clone();
        load.insert("fun_args", &order.load[if order.is_scheduled() { "fun_args" } else { "arg" }]);
        if order.load["metadata"].as_map().is_some() {
            load.insert("metadata", &order.load["metadata"]);
        }
        load.extend(fields);
        let (load, packed) = match pack(&load) {
            Ok(packed) => (load, packed),
            Err(error) => {
                tracing::error!("job {jid}: {error}");
                bare.insert("fun_args", Value::List(Vec::new()));
                bare.extend(Report::error(error).into_fields());
                let packed = codec::encode_map(&bare);
                (bare, packed)
            }
        };
        let label = resource.map_or_else(|| jid.into(), |_| format!("{jid}{OF_A_RESOURCE}"));
        Some((Self::at(&label, packed.len(), Place::Memory(packed)), load))
    }

    fn at(jid: &str, size: usize, place: Place) -> Self {
        Self { jid: jid.into(), size, place, refusals: 0 }
    }

    pub fn discard(self) {
        if let Place::File(file) = &self.place
            && let Err(error) = fs::remove_file(file)
        {
            tracing::warn!("cannot remove {}: {error}", file.display());
        }
    }
}

/// Refuses a return that the master could not read, with room for what is wrapped around it.
pub(crate) fn pack(load: &Map) -> Result<Vec<u8>, CallError> {
    const SPARE: usize = 64 << 10;
    let packed = codec::encode_map(load);
    let mut values = 0;
    let depth = load.values().map(|value| measure(value, &mut values)).max().unwrap_or(0);
    let excess = if packed.len() > codec::MAX_BYTES - SPARE {
        format!("is larger than {} MiB", codec::MAX_BYTES >> 20)
    } else if values > codec::MAX_VALUES - SPARE {
        format!("has more than {} values", codec::MAX_VALUES - SPARE)
    } else if depth > codec::MAX_DEPTH - 8 {
        format!("is nested more than {} deep", codec::MAX_DEPTH - 8)
    } else {
        return Ok(packed);
    };
    Err(CallError::failed(format!(
        "the job ran, but its return {excess} and cannot be sent\n\
         hint: write the data to a file, and fetch that with cp.push"
    )))
}

/// Gives the depth of `value`, and adds what it holds to `count`.
fn measure(value: &Value, count: &mut usize) -> usize {
    *count += 1;
    let deepest = match value {
        Value::List(items) => items.iter().map(|item| measure(item, count)).max(),
        Value::Map(map) => map.keys().chain(map.values()).map(|item| measure(item, count)).max(),
        _ => None,
    };
    deepest.map_or(0, |depth| depth + 1)
}

impl Place {
    fn load(&self) -> io::Result<Map> {
        let value = match self {
            Self::Memory(packed) => codec::decode(packed),
            Self::File(file) => {
                codec::decode(fs::read(file)?.strip_prefix(HEADER).ok_or_else(|| {
                    io::Error::new(io::ErrorKind::Unsupported, "its format is unknown")
                })?)
            }
        };
        match value.map_err(io::Error::other)? {
            Value::Map(load) => Ok(load),
            _ => Err(io::Error::other("it is not a mapping")),
        }
    }
}

#[derive(Default)]
struct Queue {
    parcels: VecDeque<Parcel>,
    /// The jid of the return that the courier has taken out.
    in_hand: Option<String>,
    has_courier: bool,
}

impl Queue {
    fn add(&mut self, parcel: Parcel) {
        self.parcels.push_back(parcel);
        while (self.parcels.len() > MAX_KEPT
            || self.parcels.iter().map(|parcel| parcel.size).sum::<usize>() > MAX_KEPT_BYTES)
            && let Some(oldest) = self.parcels.pop_front()
        {
            tracing::error!("the return of job {} is dropped: too many are waiting", oldest.jid);
            oldest.discard();
        }
    }
}

pub(crate) struct Outbox {
    folder: PathBuf,
    uplink: Arc<Uplink>,
    queue: Mutex<Queue>,
    /// Ends the courier's pause.
    signed_in: Condvar,
}

impl Outbox {
    /// Takes up the returns that an earlier run left.
    pub fn open(folder: PathBuf, uplink: Arc<Uplink>) -> io::Result<Arc<Self>> {
        create_private(&folder)?;
        let mut entries = fs::read_dir(&folder)?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut queue = Queue::default();
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') {
                fs::remove_file(entry.path())?;
            } else if let Some((_, jid)) = name.split_once('-') {
                let size = entry.metadata()?.len() as usize;
                queue.parcels.push_back(Parcel::at(jid, size, Place::File(entry.path())));
            }
        }
        Ok(Arc::new(Self { folder, uplink, queue: queue.into(), signed_in: Condvar::new() }))
    }

    /// The master's jobs for which the minion's own returns wait here.
    pub fn jids(&self) -> Vec<String> {
        let queue = lock(&self.queue);
        let jids = queue.in_hand.iter().chain(queue.parcels.iter().map(|parcel| &parcel.jid));
        jids.filter(|jid| *jid != UNREQUESTED && !jid.ends_with(OF_A_RESOURCE)).cloned().collect()
    }

    /// One attempt, which does not wait for a master that is away.
    pub fn send(&self, load: Map) -> Result<(), CallError> {
        if !self.uplink.is_signed_in() {
            return Err(CallError::failed("the master is not connected"));
        }
        self.uplink.request("_return", load).map(drop)
    }

    /// Moves a return to disk. On a full disk it stays in memory.
    pub fn save(&self, parcel: &mut Parcel) {
        let Place::Memory(packed) = &parcel.place else { return };
        let jid =
            parcel.jid.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_');
        let time = jiff::Timestamp::now().as_nanosecond();
        let file = self.folder.join(format!("{time:020}-{}", String::from_iter(jid.take(100))));
        match write(&self.folder, &file, packed) {
            Ok(()) => parcel.place = Place::File(file),
            Err(error) => tracing::error!("cannot write {}: {error}", file.display()),
        }
    }

    /// Keeps a return until the master has it.
    pub fn post(self: &Arc<Self>, mut parcel: Parcel) {
        self.save(&mut parcel);
        let mut queue = lock(&self.queue);
        queue.add(parcel);
        self.call_courier(&mut queue);
    }

    /// For when the master is back.
    pub fn resume(self: &Arc<Self>) {
        self.call_courier(&mut lock(&self.queue));
        self.signed_in.notify_all();
    }

    fn call_courier(self: &Arc<Self>, queue: &mut Queue) {
        if !queue.has_courier && !queue.parcels.is_empty() {
            let outbox = self.clone();
            queue.has_courier = crate::spawn("courier", move || outbox.deliver_all());
        }
    }

    fn deliver_all(&self) {
        let (mut pause, mut failures) = (FIRST_PAUSE, 0);
        let mut queue = lock(&self.queue);
        while self.uplink.is_signed_in()
            && let Some(parcel) = queue.parcels.pop_front()
        {
            queue.in_hand = Some(parcel.jid.clone());
            drop(queue);
            let left = self.deliver(parcel);
            queue = lock(&self.queue);
            queue.in_hand = None;
            // At the back, so that one which the master cannot take holds up no other.
            failures += usize::from(left.is_some());
            queue.parcels.extend(left);
            if failures > 0 && failures >= queue.parcels.len() {
                let waited = self.signed_in.wait_timeout(queue, pause);
                queue = waited.unwrap_or_else(PoisonError::into_inner).0;
                (pause, failures) = ((pause * 2).min(LONGEST_PAUSE), 0);
            }
        }
        queue.has_courier = false;
    }

    /// Gives the parcel back if it is worth another try.
    fn deliver(&self, mut parcel: Parcel) -> Option<Parcel> {
        let jid = &parcel.jid;
        match parcel.place.load().map(|load| self.send(load)) {
            Ok(Ok(())) => tracing::info!("the return of job {jid} was delivered late"),
            Ok(Err(error)) if parcel.refusals < MAX_REFUSALS => {
                // Saltern's master fails without a denial when it is busy or its disk is full.
                let may_be_final = error.kind == ErrorKind::Denied || !self.uplink.is_saltern();
                parcel.refusals += u32::from(may_be_final && self.uplink.is_signed_in());
                tracing::warn!("the return of job {jid} is not delivered yet: {error}");
                return Some(parcel);
            }
            Ok(Err(error)) => {
                tracing::error!("the master refused the return of job {jid}: {error}")
            }
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                tracing::error!(
                    "the return of job {jid} stays in {}: {error}\nhint: upgrade Saltern",
                    self.folder.display()
                );
                return None;
            }
            // The file is sound if the system merely lacks a descriptor or memory just now.
            Err(error) if error.raw_os_error().is_some() && parcel.refusals < MAX_REFUSALS => {
                parcel.refusals += 1;
                tracing::warn!("the return of job {jid} cannot be read yet: {error}");
                return Some(parcel);
            }
            Err(error) => tracing::error!("the return of job {jid} cannot be read: {error}"),
        }
        parcel.discard();
        None
    }
}

fn write(folder: &Path, file: &Path, packed: &[u8]) -> io::Result<()> {
    create_private(folder)?;
    let mut draft = Draft::of(file)?;
    draft.write_all(HEADER)?;
    draft.write_all(packed)?;
    draft.replace()
}

#[cfg(test)]
mod tests {
    use super::{MAX_KEPT, MAX_KEPT_BYTES, Parcel, Place, Queue};

    #[test]
    fn past_either_limit_the_oldest_returns_go() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("first");
        std::fs::write(&file, "").unwrap();
        let parcel = |jid: &str, size| Parcel::at(jid, size, Place::Memory(Vec::new()));
        let mut queue = Queue::default();
        queue.add(Parcel::at("first", 1, Place::File(file.clone())));
        (1..MAX_KEPT).for_each(|_| queue.add(parcel("small", 1)));
        assert!(file.exists());
        queue.add(parcel("last", 1));
        assert!(!file.exists());
        assert_eq!(queue.parcels.len(), MAX_KEPT);
        queue.add(parcel("large", MAX_KEPT_BYTES - 1));
        assert!(queue.parcels.iter().map(|parcel| &parcel.jid).eq(["last", "large"]));
    }
}
