//! What the daemon tells its master after signing in.

use std::sync::Arc;
use std::time::Duration;

use saltern_core::{CallError, Cancellation, Upstream, clock};
use saltern_value::{Map, Value, map};

use crate::minion::Minion;
use crate::order::{Order, Origin};
use crate::resources::parts;
use crate::standing::Standing;
use crate::{lock, worker};

const RETRY_PAUSE: Duration = Duration::from_secs(10);

/// Blocks until the master has it all, or is gone again.
pub(crate) fn greet(minion: &Arc<Minion>) {
    if minion.uplink.is_saltern() {
        // In this order, a return that moves to the outbox meanwhile is in one of the two.
        let orders =
            minion.jobs.orders().into_iter().filter(|order| order.origin == Origin::Master);
        let jids =
            Value::from_iter(orders.map(|order| order.jid.clone()).chain(minion.outbox.jids()));
        let running = minion.resources.running();
        let resources = parts::by_job(&running).into_iter().map(|(jid, (_, ids))| (jid, ids));
        let fields = map! { "jids" => jids, "resources" => Map::from_iter(resources) };
        if let Err(error) = minion.uplink.request("_jobs_held", fields) {
            tracing::warn!("cannot tell the master which jobs are in hand: {error}");
        }
    }
    minion.outbox.resume();
    let mut has_started = lock(&minion.has_started);
    // The master may be a new one, or have missed a change. At start-up they go with the pillar.
    if (*has_started || minion.engine.upstream().is_none())
        && let Err(error) = minion.send_grains()
    {
        tracing::warn!("cannot send the grains to the master: {error}");
    }
    if *has_started {
        minion.resources.follow(minion);
        minion.follow_pillar(false);
    }
    while !*has_started && minion.uplink.is_signed_in() {
        match start_up(minion) {
            Ok(()) => *has_started = true,
            Err(error) => {
                tracing::error!("the minion's start-up failed, and will be tried again: {error}");
                minion.resources.put_off();
                std::thread::sleep(RETRY_PAUSE);
            }
        }
    }
    minion.note_activity();
}

fn start_up(minion: &Arc<Minion>) -> Result<(), CallError> {
    let job = minion.job(None, Cancellation::default())?;
    let config = minion.engine.config();
    let pillar = job.kept_pillar()?.unwrap_or_default();
    if pillar["engines"].is_truthy() {
        tracing::warn!("the pillar key 'engines' has no effect: Saltern's minion has no engines");
    }
    let mut beside = Map::new();
    if config.flag("start_event_grains") {
        let (grains, mut chosen) = (job.grains()?, Map::new());
        for name in config.list("start_event_grains") {
            let grain = grains.get(name).map(|grain| grain.to_value()).transpose()?;
            chosen.extend(grain.map(|grain| (name.clone(), grain)));
        }
        beside.insert("grains", chosen);
    }
    minion.with_standing(Standing::start);
    minion.resources.start(minion)?;

    let time = clock::local_now().strftime("%a %b %e %H:%M:%S %Y");
    let message = Value::from(format!("Minion {} started at {time}", job.id()));
    if config.flag("enable_legacy_startup_events") {
        minion.fire("minion_start", message.clone(), beside.clone())?;
    }
    minion.fire(&format!("salt/minion/{}/start", job.id()), message, beside)?;
    tracing::info!("the minion is ready for jobs");

    if let Some(load) = minion.settings.startup_job.clone().filter(|_| minion.is_first_to_start()) {
        worker::start(minion, Order::from_config(load, true));
    }
    if minion.settings.mine_interval.is_some() {
        minion.update_mine();
    }
    Ok(())
}
