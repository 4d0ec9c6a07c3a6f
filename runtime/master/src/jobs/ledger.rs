//! The one thread that writes the job store. Whatever queues up during a commit shares the next.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender};
use rusqlite::{Connection, TransactionBehavior};

/// Room for several changes from each of a large fleet's minions at once.
const QUEUE: usize = 1 << 18;
const GROUP: usize = 512;

pub struct Ledger(Sender<Box<dyn Entry>>);

trait Entry: Send {
    /// Runs again, alone, if its group is rolled back.
    fn write(&mut self, db: &Connection) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, failure: Option<String>);
}

struct Change<Data, Outcome, Then> {
    data: Data,
    write: fn(&Connection, &Data) -> rusqlite::Result<Outcome>,
    outcome: Option<Outcome>,
    then: Then,
}

impl<Data: Send, Outcome: Send, Then> Entry for Change<Data, Outcome, Then>
where
    Then: FnOnce(Data, Result<Outcome>) + Send,
{
    fn write(&mut self, db: &Connection) -> rusqlite::Result<()> {
        self.outcome = Some((self.write)(db, &self.data)?);
        Ok(())
    }

    fn finish(self: Box<Self>, failure: Option<String>) {
        let outcome = self.outcome.filter(|_| failure.is_none()).ok_or_else(|| {
            anyhow!("cannot write to the job store: {}", failure.unwrap_or_default())
        });
        (self.then)(self.data, outcome);
    }
}

impl Ledger {
    pub fn start(db: Connection) -> Result<Self> {
        // A bounded channel would take all its memory at once.
        let (queue, entries) = crossbeam_channel::unbounded();
        crate::support::thread("job store").spawn(move || keep(db, &entries))?;
        Ok(Self(queue))
    }

    /// Never blocks. `then` is called once the change is committed or has failed, in the order of
    /// submission, and must not wait for the ledger.
    pub fn submit<Data: Send + 'static, Outcome: Send + 'static>(
        &self,
        data: Data,
        write: fn(&Connection, &Data) -> rusqlite::Result<Outcome>,
        then: impl FnOnce(Data, Result<Outcome>) + Send + 'static,
    ) {
        let change = Box::new(Change { data, write, outcome: None, then });
        if self.0.len() >= QUEUE {
            change.finish(Some("too many changes are waiting".into()));
        } else if let Err(refused) = self.0.send(change) {
            refused.into_inner().finish(Some("its thread has ended".into()));
        }
    }

    /// Waits for the commit.
    pub fn apply<Data: Send + 'static, Outcome: Send + 'static>(
        &self,
        data: Data,
        write: fn(&Connection, &Data) -> rusqlite::Result<Outcome>,
    ) -> Result<Outcome> {
        let (done, outcome) = crossbeam_channel::bounded(1);
        self.submit(data, write, move |_, outcome| drop(done.send(outcome)));
        outcome.recv()?
    }

    /// For a change that nobody waits for: a failure is logged.
    pub fn note<Data: Send + 'static, Outcome: Send + 'static>(
        &self,
        data: Data,
        write: fn(&Connection, &Data) -> rusqlite::Result<Outcome>,
    ) {
        self.submit(data, write, |_, outcome| {
            if let Err(error) = outcome {
                tracing::error!("{error}");
            }
        });
    }
}

fn keep(mut db: Connection, entries: &Receiver<Box<dyn Entry>>) {
    while let Ok(first) = entries.recv() {
        let mut group: Vec<_> = [first].into_iter().chain(entries.try_iter().take(GROUP)).collect();
        let is_committed = commit(&mut db, &mut group).is_ok();
        for mut entry in group {
            // One return that is too large for the disk must not take its neighbours with it.
            let alone = (!is_committed).then(|| commit(&mut db, std::slice::from_mut(&mut entry)));
            let failure = alone.and_then(Result::err);
            let _ = panic::catch_unwind(AssertUnwindSafe(|| entry.finish(failure)));
        }
    }
}

fn commit(db: &mut Connection, group: &mut [Box<dyn Entry>]) -> Result<(), String> {
    let attempt = || {
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        group.iter_mut().try_for_each(|entry| entry.write(&transaction))?;
        transaction.commit()
    };
    match panic::catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err("an internal error".into()),
    }
}
