use std::time::Instant;

use saltern_core::permissions::Capability;
use saltern_core::{Arguments, CallError, Store};
use saltern_value::{Value, wire};

use super::{Call, Guest, Result, rehearsal};
use crate::bindings::wit::{job, types};
use crate::bindings::{Error, decode, decode_map};
use crate::python::notices;

impl Guest {
    fn lookup_granted(
        &self,
        store: Store,
        capability: Capability,
        key: &str,
    ) -> Result<Option<String>> {
        let Call { job, grants, .. } = self.current()?;
        let value = match grants.check_key(capability, key) {
            Ok(()) => job.lookup(store, key)?,
            Err(_) if key.is_empty() => {
                let whole = job.lookup(store, key)?;
                whole
                    .as_ref()
                    .and_then(Value::as_map)
                    .map(|whole| grants.visible(capability, whole).into())
            }
            Err(denial) => return Err(denial.into()),
        };
        Ok(value.as_ref().map(wire::encode))
    }

    /// Runs another function, whose time is not taken from this call's wait.
    fn nested<T>(
        &mut self,
        run: impl FnOnce(&Call) -> std::result::Result<T, CallError>,
    ) -> Result<T> {
        let started = Instant::now();
        let answer = run(self.current()?);
        self.budget.credit(started.elapsed());
        Ok(answer?)
    }
}

impl job::Host for Guest {
    fn is_dry_run(&mut self) -> bool {
        self.call.as_ref().is_none_or(|call| call.scope.dry_run)
    }

    fn grain(&mut self, key: String) -> Result<Option<String>> {
        Ok(self.current()?.job.lookup(Store::Grains, &key)?.as_ref().map(wire::encode))
    }

    fn pillar(&mut self, key: String) -> Result<Option<String>> {
        self.lookup_granted(Store::Pillar, Capability::Pillar, &key)
    }

    fn config(&mut self, key: String) -> Result<Option<String>> {
        self.lookup_granted(Store::Config, Capability::Config, &key)
    }

    fn call(&mut self, function: String, arguments: types::Arguments) -> Result<types::Reply> {
        let arguments = Arguments::try_from(arguments)?;
        self.current()?.grants.check_call(&function, &arguments)?;
        if let Some(reply) = rehearsal::call(&function, &arguments) {
            return Ok(reply?.into());
        }
        let exempt = notices::exemption(&self.module, &function, &self.current()?.scope);
        self.nested(|call| {
            call.job.call(&function, arguments, exempt.as_ref().unwrap_or(&call.scope))
        })
        .map(Into::into)
    }

    fn apply(&mut self, function: String, arguments: String) -> Result<types::Outcome> {
        let arguments = decode_map(&arguments)?;
        self.current()?.grants.check_state(&function, &arguments)?;
        self.nested(|call| call.job.call_state(&function, arguments, &call.scope)).map(Into::into)
    }

    fn has_function(&mut self, function: String) -> bool {
        self.call.as_ref().is_some_and(|call| {
            rehearsal::has_function(&function) || call.job.has_function(&function)
        })
    }

    fn send_event(&mut self, tag: String, data: String) -> Result<()> {
        let Call { job, scope, grants } = self.current()?;
        grants.check_name(Capability::Events, &tag)?;
        grants.check_change(scope, &format_args!("send the event {tag}"))?;
        job.send_event(&tag, decode(&data)?).map_err(Error::from)
    }
}
