//! What is asked of one agent, in either version.

use salt::Device;
use salt::prelude::*;
use salt_driver::Settings;

use crate::ber;
use crate::datum::Datum;
use crate::link::Link;
use crate::oid::Oid;
use crate::pdu::{self, Pdu};
use crate::usm::{self, User};

const SETTINGS: [&str; 5] = ["host", "port", "version", "timeout", "retries"];
const COMMUNITY_SETTINGS: [&str; 2] = ["community", "write_community"];
/// What stands for v2c in a message.
const COMMUNITY_VERSION: i32 = 1;
const MAX_RETRIES: u32 = 20;
/// How many values are asked for at once, unless the agent finds that too many.
const BATCH: usize = 24;
const MAX_WALKED: usize = 200_000;

salt::choice! {
    enum Version { Community = "2c", User = "3" }
}

pub struct Session {
    link: Link,
    security: Security,
}

enum Security {
    Community { read: String, write: String },
    User(User),
}

impl Session {
    /// Sends nothing yet.
    pub fn open(device: Device) -> Result<Self> {
        let known = [&SETTINGS[..], &COMMUNITY_SETTINGS, &usm::SETTINGS].concat();
        let settings = Settings::new(device, &known)?;
        let implied = if settings.has("user") { Version::User } else { Version::Community };
        let version = settings.optional("version")?.unwrap_or(implied);
        let foreign: &[&str] =
            if version == Version::User { &COMMUNITY_SETTINGS } else { &usm::SETTINGS };
        if let Some(key) = foreign.iter().find(|key| settings.has(key)) {
            bail!("the setting '{key}' is not for SNMP version {version}");
        }
        let security = match version {
            Version::User => Security::User(User::new(&settings)?),
            Version::Community => {
                let read = settings.secret("community")?;
                let read = read.context("the setting 'community' or 'user' is missing")?;
                let write = settings.secret("write_community")?.unwrap_or_else(|| read.clone());
                Security::Community { read, write }
            }
        };
        let retries = settings.optional("retries")?.unwrap_or(2);
        ensure!(retries <= MAX_RETRIES, "the setting 'retries' must be at most {MAX_RETRIES}");
        let host: String = settings.required("host")?;
        let port = settings.optional("port")?.unwrap_or(161);
        Ok(Self { link: Link::open(&host, port, settings.timeout(2.0)?, retries)?, security })
    }

    fn request(&mut self, request: Pdu) -> Result<Pdu> {
        let request = Pdu { id: self.link.next_id(), ..request };
        let community = match &mut self.security {
            Security::User(user) => return user.request(&mut self.link, &request),
            Security::Community { write, .. } if request.kind == pdu::SET => write.as_bytes(),
            Security::Community { read, .. } => read.as_bytes(),
        };
        let message = yasna::construct_der(|writer| {
            writer.write_sequence(|fields| {
                fields.next().write_i32(COMMUNITY_VERSION);
                fields.next().write_bytes(community);
                request.write(fields.next());
            });
        });
        let hint = "check the address and the community: a device ignores a wrong one";
        self.link.exchange(&message, hint, |datagram| {
            let read = yasna::parse_ber(datagram, |reader| {
                reader.read_sequence(|fields| {
                    let sender = (ber::integer(fields.next())?, ber::octets(fields.next())?);
                    Ok((sender, Pdu::read(fields.next())?))
                })
            });
            let (sender, reply) = read.ok()?;
            (sender == (COMMUNITY_VERSION, community) && reply.answers(&request)).then_some(reply)
        })
    }

    /// A value for each OID, in order.
    pub fn get(&mut self, mut oids: &[Oid]) -> Result<Vec<Datum>> {
        let (mut values, mut batch) = (Vec::new(), BATCH);
        while !oids.is_empty() {
            let (asked, rest) = oids.split_at(batch.min(oids.len()));
            let bindings = asked.iter().map(|oid| (oid.clone(), Datum::Null)).collect();
            let reply = self.request(Pdu::request(pdu::GET, bindings))?;
            if reply.status == pdu::TOO_BIG && asked.len() > 1 {
                batch = asked.len() / 2;
                continue;
            }
            let (answered, found): (Vec<_>, Vec<_>) = reply.successful()?.into_iter().unzip();
            ensure!(answered == asked, "the device answered for other OIDs than were asked for");
            values.extend(found);
            oids = rest;
        }
        Ok(values)
    }

    pub fn get_one(&mut self, oid: &Oid) -> Result<Datum> {
        Ok(self.get(std::slice::from_ref(oid))?.remove(0))
    }

    /// Shows `visit` each value below `root`, or else the one at it.
    pub fn walk(&mut self, root: &Oid, mut visit: impl FnMut(&Oid, &Datum)) -> Result<()> {
        let (mut last, mut count, mut batch) = (root.clone(), 0, BATCH as i32);
        'walk: loop {
            let request = Pdu::request(pdu::GET_BULK, vec![(last.clone(), Datum::Null)]);
            let reply = self.request(Pdu { index: batch, ..request })?;
            if reply.status == pdu::TOO_BIG && batch > 1 {
                batch /= 2;
                continue;
            }
            let bindings = reply.successful()?;
            ensure!(!bindings.is_empty(), "the device gives nothing after {last}, nor an end");
            for (oid, datum) in bindings {
                if datum == Datum::EndOfView {
                    break 'walk;
                }
                ensure!(oid > last, "the device's OIDs do not increase: {oid} follows {last}");
                if !root.contains(&oid) {
                    break 'walk;
                }
                count += 1;
                ensure!(
                    count <= MAX_WALKED,
                    "there are over {MAX_WALKED} values under {root}\nhint: walk a part of it"
                );
                visit(&oid, &datum);
                last = oid;
            }
        }
        if count == 0
            && let datum = self.get_one(root)?
            && datum.kind().is_some()
        {
            visit(root, &datum);
        }
        Ok(())
    }

    pub fn set(&mut self, oid: Oid, datum: Datum) -> Result<()> {
        self.request(Pdu::request(pdu::SET, vec![(oid, datum)]))?.successful().map(drop)
    }
}
