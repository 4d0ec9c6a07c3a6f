//! Requests and replies (RFC 3416), whichever version carries them.

use salt::prelude::*;
use yasna::models::ObjectIdentifier;
use yasna::{ASN1Result, BERReader, DERWriter, Tag};

use crate::ber;
use crate::datum::Datum;
use crate::oid::Oid;

pub const GET: Tag = context(0);
pub const RESPONSE: Tag = context(2);
pub const SET: Tag = context(3);
pub const GET_BULK: Tag = context(5);
pub const REPORT: Tag = context(8);

pub const TOO_BIG: i32 = 1;
/// The error statuses, from 1.
const STATUSES: &str = "tooBig noSuchName badValue readOnly genErr noAccess wrongType wrongLength \
    wrongEncoding wrongValue noCreation inconsistentValue resourceUnavailable commitFailed \
    undoFailed authorizationError notWritable inconsistentName";

const fn context(tag_number: u64) -> Tag {
    Tag { tag_class: yasna::TagClass::ContextSpecific, tag_number }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pdu {
    pub kind: Tag,
    pub id: i32,
    pub status: i32,
    /// Which binding an error is about, from 1; or how many rows a bulk request asks for.
    pub index: i32,
    pub bindings: Vec<(Oid, Datum)>,
}

impl Pdu {
    pub fn request(kind: Tag, bindings: Vec<(Oid, Datum)>) -> Self {
        Self { kind, id: 0, status: 0, index: 0, bindings }
    }

    pub fn answers(&self, request: &Self) -> bool {
        self.kind == RESPONSE && self.id == request.id
    }

    /// The bindings of a response that reports no error.
    pub fn successful(self) -> Result<Vec<(Oid, Datum)>> {
        if self.status == 0 {
            return Ok(self.bindings);
        }
        let place = |number: i32| usize::try_from(number).ok()?.checked_sub(1);
        let status = place(self.status).and_then(|place| STATUSES.split(' ').nth(place));
        let status = status.map_or_else(|| format!("error {}", self.status), String::from);
        match place(self.index).and_then(|place| self.bindings.get(place)) {
            Some((oid, _)) => bail!("the device answered {status} for {oid}"),
            None => bail!("the device answered {status}"),
        }
    }

    pub fn write(&self, writer: DERWriter<'_>) {
        let binding = |writer: DERWriter<'_>, (oid, datum): &(Oid, Datum)| {
            writer.write_sequence(|fields| {
                fields.next().write_oid(&ObjectIdentifier::from_slice(&oid.0));
                datum.write(fields.next());
            });
        };
        writer.write_tagged_implicit(self.kind, |writer| {
            writer.write_sequence(|fields| {
                for number in [self.id, self.status, self.index] {
                    fields.next().write_i32(number);
                }
                fields.next().write_sequence(|list| {
                    self.bindings.iter().for_each(|each| binding(list.next(), each));
                });
            });
        });
    }

    pub fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        let binding = |reader: BERReader<'_, '_>| {
            reader.read_sequence(|fields| {
                Ok((Oid(fields.next().read_oid()?.into_components()), Datum::read(fields.next())?))
            })
        };
        let kind = reader.lookahead_tag()?;
        reader.read_tagged_implicit(kind, |reader| {
            reader.read_sequence(|fields| {
                Ok(Self {
                    kind,
                    id: ber::integer(fields.next())?,
                    status: ber::integer(fields.next())?,
                    index: ber::integer(fields.next())?,
                    bindings: fields.next().collect_sequence_of(binding)?,
                })
            })
        })
    }
}
