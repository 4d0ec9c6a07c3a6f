//! Walks a plan: decides for each state whether it runs, runs it, and records what it did.

pub(crate) mod arguments;
mod call;
mod guards;
mod listen;
mod report;
mod requisites;
mod retry;
mod slots;
mod verdict;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use saltern_core::{Function, Scope};
use saltern_value::Value;

use self::call::{Call, Context};
use self::report::Finished;
pub use self::report::Report;
use self::requisites::Describer;
use self::verdict::{Ledger, Verdict};
use crate::chunk::Chunk;
use crate::graph::Countdown;
use crate::{Event, HashMap, HashSet, Host, Plan, Settings};

/// How many parallel states run at once when `state_max_parallel` sets no limit.
const MAX_PARALLEL: usize = 256;

impl Plan {
    pub fn run(&self, host: &dyn Host, settings: &Settings, scope: &Scope) -> Report {
        let context = Context::new(host, settings, scope);
        thread::scope(|threads| {
            let (sender, receiver) = channel();
            let mut run = Run {
                plan: self,
                context: &context,
                threads,
                sender,
                receiver,
                countdown: Countdown::new(&self.graph),
                ledger: Ledger::new(self),
                describer: Describer::new(self),
                report: Report::default(),
                is_claimed: vec![false; self.graph.nodes.len()],
                next_number: 0,
                running: 0,
                waiting: HashSet::default(),
                startable: VecDeque::new(),
                failed_probes: HashMap::default(),
                has_failed_hard: false,
            };
            run.walk();
            if !self.is_partial {
                run.notify_listeners();
            }
            run.report
        })
    }
}

/// A node, its run number, and its result.
type Delivery = (usize, usize, Finished);

struct Run<'scope, 'env> {
    plan: &'env Plan,
    context: &'env Context<'env>,
    threads: &'scope thread::Scope<'scope, 'env>,
    sender: Sender<Delivery>,
    receiver: Receiver<Delivery>,
    countdown: Countdown,
    ledger: Ledger<'env>,
    describer: Describer<'env>,
    report: Report,
    is_claimed: Vec<bool>,
    next_number: usize,
    /// How many parallel states are on their threads.
    running: usize,
    /// Parallel states whose turn has come, but whose requisites are still running.
    waiting: HashSet<usize>,
    /// Parallel states that lack only a thread.
    startable: VecDeque<usize>,
    /// By chunk.
    failed_probes: HashMap<usize, Finished>,
    has_failed_hard: bool,
}

impl Run<'_, '_> {
    fn walk(&mut self) {
        let plan = self.plan;
        for &node in &plan.graph.order {
            let is_parallel = self.is_parallel(node);
            self.advance_until(|run| is_parallel || run.countdown.is_ready(node));
            if self.has_failed_hard {
                break;
            }
            if !is_parallel {
                self.start(node);
            } else if self.countdown.is_ready(node) {
                self.startable.push_back(node);
            } else {
                self.waiting.insert(node);
            }
        }
        self.advance_until(|_| false);
    }

    fn is_parallel(&self, node: usize) -> bool {
        let node = &self.plan.graph.nodes[node];
        !node.is_probe && self.plan.chunks[node.chunk].arguments["parallel"].is_truthy()
    }

    /// Starts and collects parallel states until `is_done` holds or none is left.
    fn advance_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let limit = match self.context.settings.max_parallel {
            0 => MAX_PARALLEL,
            limit => limit,
        };
        loop {
            while !self.has_failed_hard
                && self.running < limit
                && let Some(node) = self.startable.pop_front()
            {
                self.start(node);
            }
            let delivery = match self.running {
                0 => None,
                _ if is_done(self) => self.receiver.try_recv().ok(),
                _ => self.receiver.recv().ok(),
            };
            let Some((node, number, finished)) = delivery else { return };
            self.running -= 1;
            self.finish(node, number, finished);
        }
    }

    fn start(&mut self, node: usize) {
        let plan = self.plan;
        let (index, is_probe) = (plan.graph.nodes[node].chunk, plan.graph.nodes[node].is_probe);
        let chunk = &plan.chunks[index];
        if !self.claim(node) {
            return;
        }
        let verdict = self.ledger.verdict(node);
        let finished = match verdict {
            _ if self.failed_probes.contains_key(&index) => self.failed_probes[&index].clone(),
            Verdict::Skip { result, comment } => {
                let finished = self.context.not_run(result, comment);
                // What rules out the dry run rules out the real one.
                if is_probe {
                    self.release(node, &finished);
                    // A `prereq` that only an include implied may have given way to a cycle.
                    if !self.claim(index) {
                        return;
                    }
                }
                let number = self.take_number(&finished);
                return self.finish(index, number, finished);
            }
            Verdict::Run { reacts } => {
                let requisites =
                    |function: &Function| self.describer.arguments(node, function, &self.ledger);
                let call = Call::new(self.context, chunk, reacts && !is_probe, requisites);
                if self.is_parallel(node) {
                    return self.spawn(node, call);
                }
                if is_probe { call.probe() } else { call.run() }
            }
        };
        if is_probe {
            self.release(node, &finished);
            self.failed_probes.extend(finished.has_failed().then_some((index, finished)));
        } else {
            let number = self.take_number(&finished);
            self.finish(node, number, finished);
        }
    }

    /// False if the node has been started or ruled out before.
    fn claim(&mut self, node: usize) -> bool {
        !std::mem::replace(&mut self.is_claimed[node], true)
    }

    /// As in Salt, each call takes a number, and a state that is called again shows its last.
    fn take_number(&mut self, finished: &Finished) -> usize {
        self.next_number += finished.calls;
        self.next_number - 1
    }

    fn finish(&mut self, node: usize, number: usize, finished: Finished) {
        self.release(node, &finished);
        let plan = self.plan;
        self.publish(&plan.chunks[node], number, finished);
    }

    /// Lets the states that wait for `node` see its result.
    fn release(&mut self, node: usize, finished: &Finished) {
        self.ledger.record(node, &self.countdown.memberships[node], finished);
        self.countdown.finish(node, |ready| {
            if self.waiting.remove(&ready) {
                self.startable.push_back(ready);
            }
        });
    }

    fn publish(&mut self, chunk: &Chunk, run_number: usize, finished: Finished) {
        let Context { host, settings, scope, .. } = self.context;
        let failhard = chunk.arguments.get("failhard").map_or(settings.failhard, Value::is_truthy);
        self.has_failed_hard |= failhard && finished.has_failed() && !scope.dry_run;
        let result = self.report.add(chunk, run_number, finished);
        let event = match &chunk.arguments["fire_event"] {
            Value::Bool(true) => Event::Named(&chunk.name),
            Value::Str(tag) => Event::Named(tag),
            _ if settings.state_events => {
                Event::Progress { run_number, total: self.plan.chunks.len() }
            }
            _ => return,
        };
        host.announce(event, result);
    }
}

impl<'env> Run<'_, 'env> {
    fn spawn(&mut self, node: usize, call: Call<'env>) {
        let (context, sender, number) = (self.context, self.sender.clone(), self.next_number);
        self.next_number += 1;
        let work = move || {
            // The run waits for a delivery from every thread, even one that panics.
            let mut finished = catch_unwind(AssertUnwindSafe(|| call.run())).unwrap_or_else(|_| {
                context.not_run(false, "The thread of this state crashed".to_owned())
            });
            finished.outcome.extra.insert("__parallel__", true);
            sender.send((node, number, finished)).ok();
        };
        match thread::Builder::new().stack_size(Scope::STACK_BYTES).spawn_scoped(self.threads, work)
        {
            Ok(_) => self.running += 1,
            Err(error) => {
                let comment = format!("Cannot start a thread for this state: {error}");
                self.finish(node, number, context.not_run(false, comment));
            }
        }
    }
}
