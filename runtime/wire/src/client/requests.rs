//! Requests from when a thread makes them until they are answered.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use saltern_core::CallError;
use saltern_value::{Map, Value};

use crate::protocol::salt;

const MAX_IN_FLIGHT: usize = 64;
const MAX_SENDS: u8 = 3;

pub type Answer = Result<Value, CallError>;

pub fn unanswered(command: &str) -> String {
    format!("the master did not answer {command} in time")
}

pub struct Request {
    /// The fields, with `cmd`.
    pub load: Value,
    /// What a stock master's reply will carry.
    pub nonce: String,
    send_by: Instant,
    answer_by: Instant,
    sends: u8,
    answer: Sender<Answer>,
}

impl Request {
    pub fn new(
        command: &str,
        mut fields: Map,
        send_by: Instant,
        timeout: Duration,
    ) -> (Self, Receiver<Answer>) {
        let (answer, receiver) = crossbeam_channel::bounded(1);
        fields.insert("cmd", command);
        let (load, answer_by) = (fields.into(), Instant::now() + timeout);
        (Self { load, nonce: String::new(), send_by, answer_by, sends: 0, answer }, receiver)
    }

    fn command(&self) -> &str {
        self.load["cmd"].as_str().unwrap_or_default()
    }

    fn fail(&self, message: &str) {
        _ = self.answer.try_send(Err(CallError::failed(message)));
    }
}

/// Each has a thread that waits for it, which bounds their number.
#[derive(Default)]
pub struct Requests {
    pub queued: VecDeque<Request>,
    sent: BTreeMap<u64, Request>,
    last_number: u64,
}

impl Requests {
    /// Numbers the next request and counts it as sent.
    pub fn next_to_send(&mut self) -> Option<(u64, &mut Request)> {
        if self.sent.len() >= MAX_IN_FLIGHT {
            return None;
        }
        let mut request = self.queued.pop_front()?;
        request.sends += 1;
        self.last_number += 1;
        Some((self.last_number, self.sent.entry(self.last_number).or_insert(request)))
    }

    pub fn in_flight(&self) -> usize {
        self.sent.len()
    }

    pub fn number_of(&self, nonce: &str) -> Option<u64> {
        self.sent.iter().find(|(_, request)| request.nonce == nonce).map(|(number, _)| *number)
    }

    pub fn answer(&mut self, number: u64, answer: Answer) {
        if let Some(request) = self.sent.remove(&number) {
            _ = request.answer.try_send(answer);
        }
    }

    /// No answer will come to what was sent. Those that are safe to send again are queued.
    pub fn recall(&mut self, were_turned_away: bool, cause: &str) {
        for request in std::mem::take(&mut self.sent).into_values().rev() {
            let is_safe = were_turned_away || salt::is_repeatable(request.command());
            if is_safe && request.sends < MAX_SENDS {
                self.queued.push_front(request);
            } else {
                request.fail(&format!("no answer to {}: {cause}", request.command()));
            }
        }
    }

    pub fn fail_queued(&mut self, message: &str) {
        self.queued.drain(..).for_each(|request| request.fail(message));
    }

    /// Gives up on those whose time is over. Returns whether any of them had been sent.
    pub fn expire(&mut self) -> bool {
        let (now, in_flight) = (Instant::now(), self.sent.len());
        self.queued.retain(|request| {
            if request.send_by <= now {
                request.fail(&format!("cannot send {}: the master is away", request.command()));
            }
            request.send_by > now
        });
        for (_, request) in self.sent.extract_if(.., |_, request| request.answer_by <= now) {
            request.fail(&unanswered(request.command()));
        }
        self.sent.len() < in_flight
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let queued = self.queued.iter().map(|request| request.send_by);
        queued.chain(self.sent.values().map(|request| request.answer_by)).min()
    }
}
