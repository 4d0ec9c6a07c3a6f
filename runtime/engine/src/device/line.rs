//! The one connection to a device: whose turn it is, and when to make it again.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use saltern_core::{CallError, ErrorKind, Scope};
use saltern_sandbox::{Connection, Module};

use super::Driver;
use crate::{Job, lock};

/// How often a call that waits for its turn looks whether its job was killed.
const GLANCE: Duration = Duration::from_millis(100);

pub(super) trait Act<T>: Fn(&mut Connection, Arc<Job>) -> Result<T, CallError> {}

impl<T, F: Fn(&mut Connection, Arc<Job>) -> Result<T, CallError>> Act<T> for F {}

/// What a call needs in order to connect.
pub(super) struct Route<'a> {
    pub id: &'a str,
    pub driver: Arc<Driver>,
    pub module: Arc<Module>,
    pub job: Arc<Job>,
    pub scope: &'a Scope,
}

struct Open {
    connection: Connection,
    driver: Arc<Driver>,
    module: Arc<Module>,
}

#[derive(Default)]
struct State {
    is_busy: bool,
    /// It is with the call whose turn it is.
    open: Option<Open>,
}

#[derive(Default)]
pub(super) struct Line {
    state: Mutex<State>,
    freed: Condvar,
}

pub(super) struct Turn<'a> {
    line: &'a Line,
    open: Option<Open>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.line.state) = State { is_busy: false, open: self.open.take() };
        self.line.freed.notify_one();
    }
}

impl Line {
    pub fn is_busy(&self) -> bool {
        lock(&self.state).is_busy
    }

    pub fn is_open(&self) -> bool {
        lock(&self.state).open.is_some()
    }

    pub fn take_turn(&self, scope: &Scope) -> Result<Turn<'_>, CallError> {
        let mut state = lock(&self.state);
        while state.is_busy {
            scope.cancellation.check()?;
            state =
                self.freed.wait_timeout(state, GLANCE).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.is_busy = true;
        Ok(Turn { line: self, open: state.open.take() })
    }

    pub fn close(&self, job: Arc<Job>, scope: &Scope) -> Result<(), CallError> {
        let mut turn = self.take_turn(scope)?;
        turn.open.take().map_or(Ok(()), |open| open.connection.close(job, scope))
    }
}

impl Turn<'_> {
    /// A change is never tried twice: the device may have made it before the connection died.
    pub fn call<T>(
        mut self,
        route: &Route<'_>,
        is_query: bool,
        act: impl Act<T>,
    ) -> Result<T, CallError> {
        let Route { job, scope, .. } = route;
        scope.cancellation.check()?;
        let mut kept = self.open.take().and_then(|open| route.keep(open));
        loop {
            let is_old = kept.is_some();
            let mut open = kept.take().map_or_else(|| route.connect(), Ok)?;
            let answer = act(&mut open.connection, job.clone());
            let Err(error) = &answer else {
                self.open = Some(open);
                return answer;
            };
            // What the device still sends would be taken for the answer to the next call.
            scope.cancellation.check()?;
            if error.kind == ErrorKind::Crashed || open.connection.has_timed_out() {
                return answer;
            }
            let is_in_doubt = is_old && error.kind == ErrorKind::Failed;
            if !is_in_doubt || open.connection.ping(job.clone(), scope).is_ok() {
                self.open = Some(open);
                return answer;
            }
            tracing::info!("the connection to '{}' has died: {error}", route.id);
            if !is_query {
                return answer;
            }
        }
    }
}

impl Route<'_> {
    fn connect(&self) -> Result<Open, CallError> {
        let Self { id, driver, module, job, scope } = self;
        let device =
            saltern_sandbox::Device { id: (*id).into(), settings: driver.settings.clone() };
        let connection = Connection::open(module, driver.kind, &device, job.clone(), scope)
            .map_err(|error| CallError::failed(format!("cannot connect to '{id}': {error}")))?;
        Ok(Open { connection, driver: driver.clone(), module: module.clone() })
    }

    /// The connection, unless the device has closed it or it is of other settings or other code.
    fn keep(&self, mut open: Open) -> Option<Open> {
        if open.connection.is_hung_up() {
            return None;
        }
        if open.driver == self.driver && Arc::ptr_eq(&open.module, &self.module) {
            return Some(open);
        }
        if let Err(error) = open.connection.close(self.job.clone(), self.scope) {
            tracing::warn!("the driver of '{}' did not disconnect: {error}", self.id);
        }
        None
    }
}
