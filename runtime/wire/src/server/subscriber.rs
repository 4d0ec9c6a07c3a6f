//! Which publishes go to a connection of the publish port.

use std::sync::Arc;

use crate::codec;
use crate::zmtp::{Packet, Stream};

/// For a subscriber's topics, with the memory that it takes to list each.
const MAX_TOPIC_BYTES: usize = 4 << 10;

/// A job's one frame, which all its packets and subscribers share.
pub struct Publish {
    frame: Arc<Vec<u8>>,
    /// Sorted. `None` is one packet, of the frame alone.
    topics: Option<Vec<String>>,
    packets: Vec<Arc<Packet>>,
}

impl Publish {
    pub fn new(mut topics: Option<Vec<String>>, frame: Vec<u8>) -> Self {
        let frame = Arc::new(frame);
        let packet = |topic: Option<&[u8]>| Arc::new(Packet::message(topic, frame.clone()));
        let packets = match &mut topics {
            Some(topics) => {
                topics.sort();
                topics.iter().map(|topic| packet(Some(topic.as_bytes()))).collect()
            }
            None => vec![packet(None)],
        };
        Self { frame, topics, packets }
    }

    /// The packets whose first frame starts with `prefix`.
    fn matching(&self, prefix: &[u8]) -> std::ops::Range<usize> {
        let Some(topics) = &self.topics else { return 0..self.frame.starts_with(prefix).into() };
        let start = topics.partition_point(|topic| topic.as_bytes() < prefix);
        start..start + topics[start..].partition_point(|topic| topic.as_bytes().starts_with(prefix))
    }
}

#[derive(Default)]
pub struct Subscriber {
    /// Sorted, and one for each time that it was subscribed to.
    topics: Vec<Vec<u8>>,
    /// The bytes published since nothing waited for it. Limiting these, and not its queue, keeps
    /// subscribers that stop at different times from each holding different publishes.
    lag: usize,
}

impl Subscriber {
    /// False if it has too many.
    pub fn subscribe(&mut self, topic: Vec<u8>) -> bool {
        self.topics.insert(self.topics.partition_point(|other| *other < topic), topic);
        self.topics.iter().map(|topic| size_of_val(topic) + topic.len()).sum::<usize>()
            <= MAX_TOPIC_BYTES
    }

    pub fn cancel(&mut self, topic: &Vec<u8>) {
        if let Ok(at) = self.topics.binary_search(topic) {
            self.topics.remove(at);
        }
    }

    /// Drops what does not fit a queue of `max_queued`. False if it is too far behind.
    pub fn offer(&mut self, publish: &Publish, stream: &mut Stream, max_queued: usize) -> bool {
        self.lag = if stream.queued_packets() == 0 { 0 } else { self.lag + publish.frame.len() };
        // Topics may overlap, and a packet goes once.
        let mut next = 0;
        for range in self.topics.iter().map(|topic| publish.matching(topic)) {
            for packet in publish.packets.get(range.start.max(next)..range.end).unwrap_or_default()
            {
                if stream.queued_packets() >= max_queued {
                    break;
                }
                stream.send(packet.clone());
            }
            next = next.max(range.end);
        }
        self.lag <= codec::MAX_BYTES
    }
}
