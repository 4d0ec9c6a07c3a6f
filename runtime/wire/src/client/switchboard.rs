//! The threads that drive uplinks. A process with many minions has one for each group of them.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use saltern_core::{Config, Diagnostic};
use saltern_value::Value;

use super::settings::Settings;
use super::supervisor::{Link, Listener, Supervisor};
use super::trust::Identity;
use super::{Error, Mode, Notice, Shared, Uplink};
use crate::socket::{self, Mailbox};

/// Each wait looks at all of a group's sockets.
const GROUP_SIZE: usize = 64;

/// One thread, which ends with the last uplink that holds this.
pub(super) struct Group {
    arrivals: Arc<Mailbox<Supervisor>>,
}

impl Drop for Group {
    fn drop(&mut self) {
        self.arrivals.close();
    }
}

/// Makes uplinks that share threads.
#[derive(Default)]
pub struct Switchboard {
    groups: Vec<Weak<Group>>,
}

impl Switchboard {
    /// For a process that will have many uplinks, each of which takes two or three descriptors.
    pub fn for_many() -> Self {
        socket::raise_descriptor_limit();
        Self::default()
    }

    /// As [`Uplink::connect`] for a daemon, except that notices go to `listener`. It must not block,
    /// and says whether it had room.
    pub fn connect(
        &mut self,
        config: &Config,
        grain: impl Fn(&str) -> Value,
        listener: impl Fn(Notice) -> bool + Send + 'static,
    ) -> Result<Uplink, Error> {
        self.link(config, Mode::Daemon, grain, Box::new(listener), false)
    }

    pub(super) fn link(
        &mut self,
        config: &Config,
        mode: Mode,
        grain: impl Fn(&str) -> Value,
        listener: Listener,
        is_dormant: bool,
    ) -> Result<Uplink, Error> {
        let failed = |error| Diagnostic::new(format!("cannot connect to the master: {error}"));
        let settings = Settings::read(config, mode)?;
        let identity = Identity::load(config, mode, grain)?;
        let mailbox = Mailbox::new().map_err(failed)?;
        let (is_signed_in, is_saltern, has_failed) = Default::default();
        let is_dormant = is_dormant.into();
        let shared = Arc::new(Shared {
            settings,
            mailbox,
            is_signed_in,
            is_saltern,
            is_dormant,
            has_failed,
        });
        let group = self.group_with_room().map_err(failed)?;
        group.arrivals.post(Supervisor::new(shared.clone(), identity, listener));
        Ok(Uplink { shared, notices: crossbeam_channel::never(), _group: group })
    }

    fn group_with_room(&mut self) -> std::io::Result<Arc<Group>> {
        self.groups.retain(|group| group.strong_count() > 0);
        let open = self.groups.iter().find(|group| group.strong_count() < GROUP_SIZE);
        if let Some(group) = open.and_then(Weak::upgrade) {
            return Ok(group);
        }
        socket::withhold_descriptors();
        let arrivals = Arc::new(Mailbox::new()?);
        let group = Arc::new(Group { arrivals: arrivals.clone() });
        thread::Builder::new().name("uplink".into()).spawn(move || drive(&arrivals))?;
        self.groups.push(Arc::downgrade(&group));
        Ok(group)
    }
}

fn drive(arrivals: &Mailbox<Supervisor>) {
    let mut links = Vec::new();
    while let Some(arrived) = arrivals.take() {
        links.extend(arrived.into_iter().map(Link::new));
        let are_due = wait(arrivals, &links);
        let step = |(link, is_due): (Link, bool)| if is_due { link.step() } else { Some(link) };
        links = links.into_iter().zip(are_due).filter_map(step).collect();
    }
}

/// Says for each link whether it has something to do.
fn wait(arrivals: &Mailbox<Supervisor>, links: &[Link]) -> Vec<bool> {
    let (mut items, mut spans) = (vec![arrivals.poll_item()], Vec::with_capacity(links.len()));
    for link in links {
        let start = items.len();
        link.add_poll_items(&mut items);
        spans.push((start..items.len(), link.deadline()));
    }
    socket::wait(&mut items, spans.iter().filter_map(|(_, deadline)| *deadline).min());
    let now = Instant::now();
    let is_due = |(span, deadline): (std::ops::Range<usize>, Option<Instant>)| {
        deadline.is_some_and(|deadline| deadline <= now)
            || items[span].iter().any(|item| !item.revents().is_empty())
    };
    spans.into_iter().map(is_due).collect()
}
