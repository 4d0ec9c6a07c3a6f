//! How an SNMP v3 message is laid out (RFC 3412).

use yasna::{ASN1Result, BERReader};

use crate::ber;
use crate::link::MAX_MESSAGE_BYTES;
use crate::pdu::Pdu;

const VERSION: i32 = 3;
const USER_BASED_MODEL: i32 = 3;
pub const SIGNED: u8 = 1;
pub const ENCRYPTED: u8 = 2;
pub const REPORTABLE: u8 = 4;

/// All of a message but its payload.
#[derive(Clone, Copy, Default)]
pub struct Header<'a> {
    pub id: i32,
    pub flags: u8,
    pub engine: &'a [u8],
    pub boots: u32,
    pub time: u32,
    pub user: &'a [u8],
    pub signature: &'a [u8],
    pub salt: &'a [u8],
}

pub enum Payload {
    Plain(Pdu),
    Sealed(Vec<u8>),
}

impl<'a> Header<'a> {
    pub fn write(&self, payload: &[u8]) -> Vec<u8> {
        let security = yasna::construct_der(|writer| {
            writer.write_sequence(|fields| {
                fields.next().write_bytes(self.engine);
                fields.next().write_u32(self.boots);
                fields.next().write_u32(self.time);
                for octets in [self.user, self.signature, self.salt] {
                    fields.next().write_bytes(octets);
                }
            });
        });
        yasna::construct_der(|writer| {
            writer.write_sequence(|fields| {
                fields.next().write_i32(VERSION);
                fields.next().write_sequence(|fields| {
                    fields.next().write_i32(self.id);
                    fields.next().write_u32(MAX_MESSAGE_BYTES);
                    fields.next().write_bytes(&[self.flags]);
                    fields.next().write_i32(USER_BASED_MODEL);
                });
                fields.next().write_bytes(&security);
                fields.next().write_der(payload);
            });
        })
    }

    pub fn read(datagram: &'a [u8]) -> ASN1Result<(Self, Payload)> {
        yasna::parse_ber(datagram, |reader| {
            reader.read_sequence(|fields| {
                let version: i32 = ber::integer(fields.next())?;
                let (id, flags, model): (i32, _, i32) = fields.next().read_sequence(|fields| {
                    let id = ber::integer(fields.next())?;
                    let _max_size: i64 = ber::integer(fields.next())?;
                    Ok((id, ber::octets(fields.next())?, ber::integer(fields.next())?))
                })?;
                let (VERSION, USER_BASED_MODEL, &[flags]) = (version, model, flags) else {
                    return Err(ber::invalid());
                };
                let header = yasna::parse_ber(ber::octets(fields.next())?, |reader| {
                    reader.read_sequence(|fields| {
                        Ok(Self {
                            id,
                            flags,
                            engine: ber::octets(fields.next())?,
                            boots: ber::integer(fields.next())?,
                            time: ber::integer(fields.next())?,
                            user: ber::octets(fields.next())?,
                            signature: ber::octets(fields.next())?,
                            salt: ber::octets(fields.next())?,
                        })
                    })
                })?;
                let payload = match flags & ENCRYPTED {
                    0 => Payload::Plain(read_scoped(fields.next())?),
                    _ => Payload::Sealed(fields.next().read_bytes()?),
                };
                Ok((header, payload))
            })
        })
    }
}

pub fn scoped(engine: &[u8], context: &str, pdu: &Pdu) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            fields.next().write_bytes(engine);
            fields.next().write_bytes(context.as_bytes());
            pdu.write(fields.next());
        });
    })
}

pub fn read_scoped(reader: BERReader<'_, '_>) -> ASN1Result<Pdu> {
    reader.read_sequence(|fields| {
        let (_engine, _context) = (fields.next().read_bytes()?, fields.next().read_bytes()?);
        Pdu::read(fields.next())
    })
}
