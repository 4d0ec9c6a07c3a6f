//! SNMP's values, as they are sent and as users write them.

use std::net::Ipv4Addr;

use salt::prelude::*;
use yasna::models::ObjectIdentifier;
use yasna::tags::{TAG_INTEGER, TAG_NULL, TAG_OCTETSTRING, TAG_OID};
use yasna::{ASN1Result, BERReader, DERWriter, Tag, TagClass};

use crate::ber;
use crate::oid::Oid;

salt::choice! {
    pub enum Type {
        Integer = "integer",
        Text = "string",
        Hex = "hex",
        Oid = "oid",
        IpAddress = "ipaddress",
        Counter32 = "counter32",
        Gauge32 = "gauge32",
        TimeTicks = "timeticks",
        Opaque = "opaque",
        Counter64 = "counter64",
    }
}

/// SNMP's own types, with their numbers in the application class.
const APPLICATION: [(Type, u64); 6] = [
    (Type::IpAddress, 0),
    (Type::Counter32, 1),
    (Type::Gauge32, 2),
    (Type::TimeTicks, 3),
    (Type::Opaque, 4),
    (Type::Counter64, 6),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Null,
    /// There is no such object or instance.
    Absent,
    EndOfView,
    Integer(i64),
    Octets(Vec<u8>),
    Oid(Oid),
    IpAddress(Ipv4Addr),
    Unsigned(Type, u64),
    /// Also any value of a type that SNMP does not define.
    Opaque(Vec<u8>),
}

impl Datum {
    pub fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        let tag = reader.lookahead_tag()?;
        if tag == TAG_OID {
            return Ok(Self::Oid(Oid(reader.read_oid()?.into_components())));
        }
        let bytes = ber::content(reader)?;
        let own = APPLICATION.iter().find(|(_, number)| tag == Tag::application(*number));
        Ok(match (tag, own.map(|(kind, _)| *kind)) {
            (TAG_NULL, _) => Self::Null,
            (TAG_INTEGER, _) => Self::Integer(ber::number(&bytes, true)?),
            (TAG_OCTETSTRING, _) => Self::Octets(bytes),
            (Tag { tag_class: TagClass::ContextSpecific, tag_number: 0 | 1 }, _) => Self::Absent,
            (Tag { tag_class: TagClass::ContextSpecific, tag_number: 2 }, _) => Self::EndOfView,
            (_, Some(Type::IpAddress)) => <[u8; 4]>::try_from(bytes)
                .map_or_else(Self::Opaque, |address| Self::IpAddress(address.into())),
            (_, Some(Type::Opaque) | None) => Self::Opaque(bytes),
            (_, Some(kind)) => Self::Unsigned(kind, ber::number(&bytes, false)?),
        })
    }

    pub fn write(&self, writer: DERWriter<'_>) {
        let plain = |writer: DERWriter<'_>| match self {
            Self::Null | Self::Absent | Self::EndOfView => writer.write_null(),
            Self::Integer(number) => writer.write_i64(*number),
            Self::Octets(bytes) | Self::Opaque(bytes) => writer.write_bytes(bytes),
            Self::Oid(oid) => writer.write_oid(&ObjectIdentifier::from_slice(&oid.0)),
            Self::IpAddress(address) => writer.write_bytes(&address.octets()),
            Self::Unsigned(_, number) => writer.write_u64(*number),
        };
        match APPLICATION.iter().find(|(kind, _)| self.kind() == Some(*kind)) {
            Some((_, number)) => writer.write_tagged_implicit(Tag::application(*number), plain),
            None => plain(writer),
        }
    }

    /// The type in which a user writes such a value.
    pub fn kind(&self) -> Option<Type> {
        Some(match self {
            Self::Null | Self::Absent | Self::EndOfView => return None,
            Self::Integer(_) => Type::Integer,
            Self::Octets(bytes) if as_text(bytes).is_some() => Type::Text,
            Self::Octets(_) => Type::Hex,
            Self::Oid(_) => Type::Oid,
            Self::IpAddress(_) => Type::IpAddress,
            Self::Unsigned(kind, _) => *kind,
            Self::Opaque(_) => Type::Opaque,
        })
    }

    /// Its type and value, from which [`Self::parse`] gives it back.
    pub fn shown(&self, as_hex: bool) -> (Option<Type>, Value) {
        let value = match self {
            Self::Null | Self::Absent | Self::EndOfView => Value::Null,
            Self::Integer(number) => (*number).into(),
            Self::Octets(bytes) => match as_text(bytes) {
                Some(text) if !as_hex => text.into(),
                _ => return (Some(Type::Hex), to_hex(bytes).into()),
            },
            Self::Oid(oid) => oid.to_string().into(),
            Self::IpAddress(address) => address.to_string().into(),
            Self::Unsigned(_, number) => (*number).into(),
            Self::Opaque(bytes) => to_hex(bytes).into(),
        };
        (self.kind(), value)
    }

    /// The type for a new value in place of this one, where the user names none.
    pub fn successor_type(&self, oid: &Oid) -> Result<Type> {
        let problem = match self.kind() {
            None => "has no value now",
            Some(Type::Hex) => "holds bytes that are not text",
            Some(kind) => return Ok(kind),
        };
        bail!("{oid} {problem}, so the new value's type is not known\nhint: give `type`")
    }

    pub fn parse(kind: Type, value: &Value) -> Result<Self> {
        // YAML has lost how a boolean or a fraction was spelt, and `00:10` is no number here.
        let text = match (value, kind) {
            (Value::Str(text), _) => Some(text.clone()),
            (_, Type::Hex | Type::Opaque) => None,
            (Value::Int(_) | Value::BigInt(_), _) => Some(value.to_string()),
            _ => None,
        };
        let read = |text: String| {
            Some(match kind {
                Type::Integer => Self::Integer(text.trim().parse::<i32>().ok()?.into()),
                Type::Text => Self::Octets(text.into()),
                Type::Hex => Self::Octets(from_hex(&text)?),
                Type::Opaque => Self::Opaque(from_hex(&text)?),
                Type::Oid => Self::Oid(Oid::parse(&text).ok()?),
                Type::IpAddress => Self::IpAddress(text.trim().parse().ok()?),
                Type::Counter64 => Self::Unsigned(kind, text.trim().parse().ok()?),
                _ => Self::Unsigned(kind, text.trim().parse::<u32>().ok()?.into()),
            })
        };
        let needs_quotes = text.is_none() && matches!(kind, Type::Text | Type::Hex);
        text.and_then(read).ok_or_else(|| {
            let hint = if needs_quotes { "\nhint: put it in quotes" } else { "" };
            Error::invalid(format!("{value:?} is not a value of type {kind}{hint}"))
        })
    }
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_printable = |c: char| !c.is_control() || matches!(c, '\t' | '\n' | '\r');
    str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_printable))
}

fn to_hex(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(":")
}

/// Pairs of digits, with colons or blanks between them or not.
fn from_hex(text: &str) -> Option<Vec<u8>> {
    let pairs = text.trim().split([':', ' ']).flat_map(|group| group.as_bytes().chunks(2));
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8);
    pairs.map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_careless_agents_send_them() {
        let cases: [(&[u8], &str); 8] = [
            (&[0x02, 4, 0, 0, 0, 5], "5"),
            (&[0x02, 0x82, 0, 1, 0xfb], "-5"),
            (&[0x41, 4, 0xff, 0xff, 0xff, 0xff], "4294967295"),
            (&[0x46, 9, 0, 255, 255, 255, 255, 255, 255, 255, 255], "18446744073709551615"),
            (&[0x40, 4, 10, 0, 0, 1], "10.0.0.1"),
            (&[0x40, 2, 10, 0], "0a:00"),
            (&[0x04, 2, b'a', 0], "61:00"),
            (&[0x47, 1, 7], "07"),
        ];
        for (sent, expected) in cases {
            let datum = yasna::parse_ber(sent, Datum::read).unwrap();
            let (kind, value) = datum.shown(false);
            assert_eq!(value.to_string(), expected);
            assert_eq!(Datum::parse(kind.unwrap(), &value).as_ref(), Ok(&datum));
            let written = yasna::construct_der(|writer| datum.write(writer));
            assert_eq!(yasna::parse_ber(&written, Datum::read), Ok(datum));
        }
    }

    #[test]
    fn a_value_that_does_not_fit_its_type_is_refused() {
        for (kind, value) in [
            (Type::Integer, Value::from(1_i64 << 31)),
            (Type::Gauge32, (-1).into()),
            (Type::Text, true.into()),
            (Type::Hex, 10.into()),
            (Type::Hex, "0:5c".into()),
            (Type::Hex, "é".into()),
            (Type::Oid, "1.40".into()),
            (Type::IpAddress, "10.0.0".into()),
        ] {
            assert!(Datum::parse(kind, &value).is_err(), "{value:?} as {kind}");
        }
    }
}
