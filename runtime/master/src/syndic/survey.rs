//! Which minions behind syndics a target means.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Sender;
use foldhash::HashMap;
use saltern_engine::target::Matcher;
use saltern_value::{Map, Value, glob};

use super::policy::NONE_LISTED;
use super::requests::not_listed;
use super::{claim, held_by, is_syndic_alone};
use crate::client::target_fields;
use crate::daemon::Master;
use crate::minions::{Resolved, Target};
use crate::support::lock;

/// How long syndics have to come back after the master starts.
const START_GRACE: Duration = Duration::from_secs(3);

/// How a job gets to a minion behind a syndic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Through(String),
    /// By broadcast, to a stock syndic.
    Stock,
    /// Its syndic is away.
    Cut,
}

/// What a job means for the syndics.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) ways: HashMap<String, Way>,
    /// The stock syndics that may have further targets, of which nothing is known yet.
    pub(crate) unsurveyed: Vec<String>,
    /// What the operator should be told.
    pub(crate) warnings: Vec<String>,
    /// Why no job may be sent to this target.
    pub(crate) refusal: Option<String>,
}

/// With the syndic that gave it.
type Answer = (String, Map);

/// The questions that wait for an answer, by ticket and syndic.
#[derive(Default)]
pub(super) struct Questions {
    last_ticket: AtomicI64,
    open: Mutex<BTreeMap<(i64, String), Sender<Answer>>>,
}

impl Questions {
    pub fn answer(&self, syndic: &str, fields: Map) {
        let key = (fields["ticket"].as_int().unwrap_or_default(), syndic.to_owned());
        if let Some(asker) = lock(&self.open).remove(&key) {
            _ = asker.send((key.1, fields));
        }
    }

    pub fn give_up_on(&self, syndic: &str) {
        lock(&self.open).retain(|(_, asked), _| asked != syndic);
    }
}

/// The answers of those syndics that give one within `syndic_wait`.
fn ask(master: &Master, syndics: &[&String], target: &Target) -> BTreeMap<String, Map> {
    let questions = &master.syndics.questions;
    let ticket = questions.last_ticket.fetch_add(1, Ordering::Relaxed) + 1;
    let mut question = target_fields(target.clone());
    question.insert("ticket", ticket);
    let (sender, answers) = crossbeam_channel::unbounded();
    for syndic in syndics.iter().filter(|id| master.syndics.is_present(id)) {
        let key = (ticket, syndic.to_string());
        lock(&questions.open).insert(key.clone(), sender.clone());
        if !master.server().deliver_to_syndic(syndic, &question) {
            lock(&questions.open).remove(&key);
        }
    }
    drop(sender);
    // Salt's users set it to 0 so as not to wait, which here would leave every minion out.
    let deadline = Instant::now() + master.syndics.patience.max(Duration::from_secs(1));
    let answers = std::iter::from_fn(|| answers.recv_deadline(deadline).ok()).collect();
    lock(&questions.open).retain(|(number, _), _| *number != ticket);
    answers
}

fn ids_in(answer: &Map) -> impl Iterator<Item = String> {
    answer["ids"].as_list().into_iter().flatten().map(Value::to_string)
}

/// Whether the target names its ids one by one, and all have been found.
fn is_complete(resolved: &Resolved) -> bool {
    let Target { kind, expression, .. } = &resolved.for_minions;
    match kind {
        Matcher::List => (expression.one_or_many().iter())
            .all(|id| resolved.ids.binary_search(&id.to_string()).is_ok()),
        Matcher::Glob => !glob::is_pattern(&expression.to_string()) && !resolved.ids.is_empty(),
        _ => false,
    }
}

fn add(resolved: &mut Resolved, ids: impl IntoIterator<Item = String>, way: &Way) {
    for id in ids {
        if resolved.syndics.ways.insert(id.clone(), way.clone()).is_none() {
            resolved.ids.push(id);
        }
    }
    resolved.ids.sort();
}

/// With Salt's set-up, which names no syndic, a job would miss every minion behind them and could
/// still succeed. Once one is named, a further key only earns a warning: any minion can pose as one.
fn mention_unlisted(master: &Master, resolved: &mut Resolved) {
    let unlisted = lock(&master.syndics.unlisted).clone();
    let mut complaints = Vec::from_iter(
        unlisted.iter().filter(|id| master.has_key(id)).map(|id| not_listed(master, id)),
    );
    if master.syndics.policy.is_empty() && master.config().flag("order_masters") {
        if complaints.is_empty() {
            complaints.push(NONE_LISTED.into());
        } else if !is_complete(resolved) {
            resolved.syndics.refusal = Some(complaints.join("\n"));
        }
    }
    resolved.syndics.warnings.extend(complaints);
}

/// Adds the minions behind syndics to what a target means, and takes the syndics' own keys out.
pub fn extend(master: &Master, mut resolved: Resolved) -> Result<Resolved> {
    let syndics = &master.syndics;
    mention_unlisted(master, &mut resolved);
    let Some(holdings) = &syndics.holdings else { return Ok(resolved) };
    resolved.ids.retain(|id| !is_syndic_alone(master, id));
    resolved.undecided.retain(|id| !is_syndic_alone(master, id));
    if is_complete(&resolved) {
        return Ok(resolved);
    }
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for syndic in syndics.policy.ids().filter(|id| master.has_key(id)) {
        if holdings.is_stock(syndic)? { &mut stock } else { &mut ours }.push(syndic);
    }
    while syndics.started.elapsed() < START_GRACE && !ours.iter().all(|id| syndics.is_present(id)) {
        thread::sleep(Duration::from_millis(10));
    }

    let target = resolved.for_minions.clone();
    let answers = ask(master, &ours, &target);
    let is_answered = |id: &&String| answers.get(*id).is_some_and(|it| it["error"].is_null());
    let (answered, silent): (Vec<_>, Vec<_>) = ours.into_iter().partition(is_answered);
    for syndic in answered {
        let claims = claim(master, syndic, ids_in(&answers[syndic]))?;
        resolved.syndics.warnings.extend(claims.complaint(syndic));
        add(&mut resolved, claims.granted, &Way::Through(syndic.clone()));
    }
    let known =
        |syndic| anyhow::Ok(master.minions.resolve(&target, &held_by(master, syndic)?)?.ids);
    for syndic in &stock {
        add(&mut resolved, known(syndic)?, &Way::Stock);
    }
    for syndic in &silent {
        add(&mut resolved, known(syndic)?, &Way::Cut);
    }
    if !is_complete(&resolved) {
        resolved.syndics.unsurveyed = stock.into_iter().cloned().collect();
        resolved.syndics.warnings.extend(silent.into_iter().map(|syndic| {
            let cause = match answers.get(syndic) {
                Some(answer) => format!("says {:.300?}", answer["error"].to_string()),
                None if syndics.is_present(syndic) => "did not answer within `syndic_wait`".into(),
                None => "is not connected".into(),
            };
            format!("the syndic {syndic} {cause}, so the minions behind it are left out")
        }));
    }
    resolved.missing.retain(|id| !resolved.syndics.ways.contains_key(id));
    Ok(resolved)
}

/// Those of `ids` that a syndic holds and says that the target means. Their grains and pillar are
/// known only below.
pub fn match_behind(master: &Master, target: &Target, ids: &[String]) -> Vec<String> {
    if ids.iter().all(|id| master.has_key(id)) {
        return Vec::new();
    }
    let answers = ask(master, &Vec::from_iter(master.syndics.policy.ids()), target);
    let claims = answers.iter().flat_map(|(syndic, answer)| claim(master, syndic, ids_in(answer)));
    let matched = foldhash::HashSet::from_iter(claims.flat_map(|claims| claims.granted));
    ids.iter().filter(|id| matched.contains(*id)).cloned().collect()
}
