//! What is on its way to a master above. Whatever gathers during one request shares the next.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use saltern_core::{ErrorKind, Upstream};
use saltern_value::{Map, Value};
use saltern_wire::client::Uplink;
use saltern_wire::codec;

use super::RETRY_PAUSE;
use crate::support::{self, lock};

/// Past this, the oldest items are dropped.
const MOST_BYTES_WAITING: usize = 64 << 20;
/// There is further room for this many of the largest item, since one return may pass that alone.
const LARGE_ITEMS: usize = 4;
/// A larger item goes alone.
const BYTES_IN_A_REQUEST: usize = 1 << 20;
/// By a master that is there.
const MOST_REFUSALS: u32 = 5;

#[derive(Default)]
pub struct Courier {
    queue: Mutex<Queue>,
    has_work: Condvar,
}

#[derive(Default)]
struct Queue {
    /// Each with its packed size.
    items: VecDeque<(Value, usize)>,
    bytes: usize,
    /// Since the queue was last empty.
    largest: usize,
    dropped: usize,
}

impl Queue {
    fn push(&mut self, item: Value, size: usize) {
        self.largest = if self.items.is_empty() { size } else { self.largest.max(size) };
        let room = MOST_BYTES_WAITING + LARGE_ITEMS * self.largest;
        while self.bytes + size > room && self.pop().is_some() {
            self.dropped += 1;
        }
        self.bytes += size;
        self.items.push_back((item, size));
    }

    fn pop(&mut self) -> Option<Value> {
        let (item, size) = self.items.pop_front()?;
        self.bytes -= size;
        Some(item)
    }
}

impl Courier {
    /// Each request is a `command` with `fields`, and the items as a list under `key`.
    pub fn start(
        uplink: Arc<Uplink>,
        (command, key): (&'static str, &'static str),
        fields: Map,
    ) -> Result<Arc<Self>> {
        let courier = Arc::new(Self::default());
        let own = courier.clone();
        support::thread("courier").spawn(move || {
            loop {
                let mut fields = fields.clone();
                fields.insert(key, own.take());
                deliver(&uplink, command, &fields);
            }
        })?;
        Ok(courier)
    }

    /// Never blocks.
    pub fn post(&self, item: Value) {
        let size = codec::encode(&item).len();
        lock(&self.queue).push(item, size);
        self.has_work.notify_one();
    }

    fn take(&self) -> Vec<Value> {
        let waited = self.has_work.wait_while(lock(&self.queue), |queue| queue.items.is_empty());
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        if let dropped @ 1.. = std::mem::take(&mut queue.dropped) {
            tracing::error!("dropped {dropped} returns or events: too many waited for the master");
        }
        let (mut items, mut bytes) = (Vec::new(), 0);
        while let Some(size) = queue.items.front().map(|(_, size)| *size)
            && (items.is_empty() || bytes + size <= BYTES_IN_A_REQUEST)
        {
            bytes += size;
            items.extend(queue.pop());
        }
        items
    }
}

/// Waits as long as need be for a master that is away.
fn deliver(uplink: &Uplink, command: &str, fields: &Map) {
    let mut refusals = 0;
    loop {
        while !uplink.is_signed_in() {
            thread::sleep(RETRY_PAUSE);
        }
        let Err(error) = uplink.request(command, fields.clone()) else { return };
        refusals += u32::from(uplink.is_signed_in());
        if error.kind == ErrorKind::Denied {
            return tracing::debug!("the master above denied {command}: {error}");
        } else if refusals == MOST_REFUSALS {
            return tracing::error!("the master above did not take {command}: {error}");
        }
        thread::sleep(Duration::from_secs(refusals.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_return_neither_pushes_out_small_ones_nor_goes_for_them() {
        let dropped = |sizes: &[usize]| {
            let mut queue = Queue::default();
            sizes.iter().for_each(|size| queue.push(Value::Null, *size));
            queue.dropped
        };
        assert_eq!(dropped(&[10, codec::MAX_BYTES, 10, codec::MAX_BYTES, 10]), 0);
        assert_eq!(dropped(&[1 << 20; 70]), 2);
    }
}
