//! Answers one host's requests from the master's config, with no master running.

use saltern_core::{Arguments, CallError, Cancellation, Upstream, lock};
use saltern_engine::resource::Task;
use saltern_master::minions;
use saltern_value::{Map, Value};

use super::Fleet;

pub(super) struct Serving<'a> {
    pub fleet: &'a Fleet,
    pub id: &'a str,
    /// The job is only for what it puts in the mine, and may not set off others like it.
    pub is_for_mine: bool,
}

impl Upstream for Serving<'_> {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        let (engine, id) = (&self.fleet.engine, self.id);
        match command {
            "_pillar" => minions::pillar_for(engine, id, &fields).map(Value::from),
            "_master_opts" => minions::state_options(engine).map(Value::from),
            "_grains" => Ok(true.into()),
            "_minion_event" => {
                tracing::info!("{id}: the event {} was not sent: there is no bus", fields["tag"]);
                Ok(true.into())
            }
            "_mine" if self.is_for_mine => {
                lock(&self.fleet.mine).insert(id, &fields["data"]);
                Ok(true.into())
            }
            "_mine_get" if !self.is_for_mine => self.read_mine(&fields),
            _ => self.fleet.files.answer(id, command, &fields).unwrap_or_else(|| {
                Err(CallError::failed(format!("salt-ssh keeps no state for {command} to work on")))
            }),
        }
    }

    fn is_saltern(&self) -> bool {
        true
    }
}

impl Serving<'_> {
    /// The hosts that are asked about run their `mine_functions` now, once for the whole command.
    fn read_mine(&self, fields: &Map) -> Result<Value, CallError> {
        let fleet = self.fleet;
        let entries =
            (fleet.roster.select(fields["tgt_type"].to_string().parse()?, &fields["tgt"]))
                .map_err(|error| CallError::failed(format!("{error:#}")))?;
        let _turn = lock(&fleet.mine_turn);
        let mut missing = entries.clone();
        missing.retain(|(id, _)| !lock(&fleet.mine).contains_key(id.as_str()));
        let mut failure = None;
        let update = |(id, entry): &super::Entry| {
            let (arguments, cancellation) = (Arguments::default(), &Cancellation::default());
            let task = Task { jid: "req", function: "mine.update", arguments, cancellation };
            let serving = Serving { fleet, id, is_for_mine: true };
            fleet.machine(id, entry)?.run(&task, &serving)
        };
        fleet.for_each(&missing, update, |id, outcome| match outcome {
            Ok(_) => drop(lock(&fleet.mine).entry(id.into()).or_default()),
            Err(error) => failure = Some(format!("cannot read the mine of {id}: {error}")),
        });
        // A partial answer would have a template write a config without some of its peers.
        failure.map_or(Ok(()), |failure| Err(CallError::failed(failure)))?;
        let mine = lock(&fleet.mine);
        let by_id = |name: &Value| {
            let values = entries.iter().filter_map(|(id, _)| {
                let value = mine[id.as_str()].get(&name.to_string())?;
                value.get("__saltmine_acl__").is_none().then_some((id, value))
            });
            (name.clone(), Map::from_iter(values))
        };
        let by_name = fields["fun"].one_or_many().iter().map(by_id);
        Ok(Map::from_iter(by_name.filter(|(_, values)| !values.is_empty())).into())
    }
}
