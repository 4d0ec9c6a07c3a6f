//! Values as MessagePack.
//!
//! Salt packs bytes as text, so text that is not UTF-8 is read as bytes, and bytes from a stock
//! peer that happen to be UTF-8 arrive as text: read such a field with [`bytes`].

use rmp::Marker;
use rmp::encode::{self, ByteBuf};
use saltern_value::{Map, Value};

/// The longest message, sealed or not.
pub const MAX_BYTES: usize = 256 << 20;
/// How deep lists and mappings may nest.
pub const MAX_DEPTH: usize = 128;
/// The most values in a message. One byte on the wire can be a hundred in memory.
pub const MAX_VALUES: usize = 4 << 20;
/// The most that a message spends on keys that are lists, mappings or NaN. Many of those can have
/// one hash, and a mapping of them takes quadratic time to build.
const MAX_ODD_KEY_BYTES: usize = 16 << 10;

const SALT_DATETIME: u8 = 78;
const SALT_CONSTANT: u8 = 79;
/// Saltern's own extension type: decimal digits.
const BIG_INTEGER: u8 = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the message is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the message nests more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the message holds too many values")]
    TooManyValues,
    #[error("the message is not valid MessagePack")]
    Malformed,
}

/// Packs a value so that [`decode`] gives it back exactly.
pub fn encode(value: &Value) -> Vec<u8> {
    Packer::run(false, |packer| packer.value(value))
}

/// As [`encode`], without the copy that wrapping a borrowed map in a value takes.
pub fn encode_map(map: &Map) -> Vec<u8> {
    Packer::run(false, |packer| packer.map(map))
}

/// Packs a value for stock Salt, which takes an integer beyond 64 bits as text.
pub fn encode_for_salt(value: &Value) -> Vec<u8> {
    Packer::run(true, |packer| packer.value(value))
}

pub fn decode(packed: &[u8]) -> Result<Value, Error> {
    decode_at_most(packed, MAX_VALUES)
}

pub(crate) fn decode_at_most(packed: &[u8], values: usize) -> Result<Value, Error> {
    if packed.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let mut reader = Reader { rest: packed, values_left: values, odd_key_bytes: 0 };
    let value = reader.value(0)?;
    if reader.rest.is_empty() { Ok(value) } else { Err(Error::Malformed) }
}

/// The content of bytes or of text.
pub fn bytes(value: &Value) -> Option<&[u8]> {
    match value {
        Value::Bytes(bytes) => Some(bytes),
        Value::Str(text) => Some(text.as_bytes()),
        _ => None,
    }
}

struct Packer {
    out: ByteBuf,
    is_for_salt: bool,
}

impl Packer {
    fn run(is_for_salt: bool, write: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut packer = Self { out: ByteBuf::with_capacity(256), is_for_salt };
        write(&mut packer);
        packer.out.into_vec()
    }

    // Writing to memory cannot fail, so the results say nothing.
    fn value(&mut self, value: &Value) {
        let out = &mut self.out;
        match value {
            Value::Null => _ = encode::write_nil(out),
            Value::Bool(flag) => _ = encode::write_bool(out, *flag),
            Value::Int(number) => _ = encode::write_sint(out, *number),
            Value::Float(number) => _ = encode::write_f64(out, *number),
            Value::Str(text) => _ = encode::write_str(out, text),
            Value::Bytes(bytes) => _ = encode::write_bin(out, bytes),
            Value::BigInt(digits) => match digits.parse() {
                Ok(number) => _ = encode::write_uint(out, number),
                Err(_) if self.is_for_salt => _ = encode::write_str(out, digits),
                Err(_) => {
                    _ = encode::write_ext_meta(out, digits.len() as u32, BIG_INTEGER as i8);
                    out.as_mut_vec().extend_from_slice(digits.as_bytes());
                }
            },
            Value::List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| self.value(item));
            }
            Value::Map(map) => self.map(map),
        }
    }

    fn map(&mut self, map: &Map) {
        _ = encode::write_map_len(&mut self.out, map.len() as u32);
        for (key, value) in map {
            self.value(key);
            self.value(value);
        }
    }
}

/// Builds values straight from the bytes, so that the limits apply before memory is spent.
struct Reader<'a> {
    rest: &'a [u8],
    values_left: usize,
    odd_key_bytes: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..count).ok_or(Error::Malformed)
    }

    fn unsigned(&mut self, width: usize) -> Result<u64, Error> {
        Ok(self.take(width)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    /// The number or length that a marker holds or is followed by.
    fn operand(&mut self, marker: Marker) -> Result<u64, Error> {
        use Marker::*;
        match marker {
            FixPos(count) | FixStr(count) | FixArray(count) | FixMap(count) => Ok(count.into()),
            FixNeg(number) => Ok(number as u64),
            Null | True | False | Reserved => Ok(0),
            FixExt1 => Ok(1),
            FixExt2 => Ok(2),
            FixExt4 => Ok(4),
            FixExt8 => Ok(8),
            FixExt16 => Ok(16),
            U8 | I8 | Str8 | Bin8 | Ext8 => self.unsigned(1),
            U16 | I16 | Str16 | Bin16 | Ext16 | Array16 | Map16 => self.unsigned(2),
            U32 | I32 | F32 | Str32 | Bin32 | Ext32 | Array32 | Map32 => self.unsigned(4),
            U64 | I64 | F64 => self.unsigned(8),
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        use Marker::*;
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        self.values_left = self.values_left.checked_sub(1).ok_or(Error::TooManyValues)?;
        let marker = Marker::from_u8(self.take(1)?[0]);
        let operand = self.operand(marker)?;
        let length = operand as usize;
        Ok(match marker {
            Reserved => return Err(Error::Malformed),
            Null => Value::Null,
            True | False => Value::Bool(marker == True),
            FixPos(_) | U8 | U16 | U32 | U64 => operand.into(),
            FixNeg(_) | I8 => Value::Int((operand as i8).into()),
            I16 => Value::Int((operand as i16).into()),
            I32 => Value::Int((operand as i32).into()),
            I64 => Value::Int(operand as i64),
            F32 => Value::Float(f32::from_bits(operand as u32).into()),
            F64 => Value::Float(f64::from_bits(operand)),
            FixStr(_) | Str8 | Str16 | Str32 => text_or_bytes(self.take(length)?),
            Bin8 | Bin16 | Bin32 => Value::Bytes(self.take(length)?.into()),
            FixArray(_) | Array16 | Array32 => {
                (0..length).map(|_| self.value(depth + 1)).collect::<Result<_, _>>()?
            }
            FixMap(_) | Map16 | Map32 => {
                let mut map = Map::new();
                for _ in 0..length {
                    map.insert(self.key(depth + 1)?, self.value(depth + 1)?);
                }
                Value::Map(map)
            }
            FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
                self.extension(length, depth)?
            }
        })
    }

    fn key(&mut self, depth: usize) -> Result<Value, Error> {
        let before = self.rest.len();
        let key = self.value(depth)?;
        if matches!(key, Value::List(_) | Value::Map(_)) || key.as_float().is_some_and(f64::is_nan)
        {
            self.odd_key_bytes += before - self.rest.len();
        }
        if self.odd_key_bytes > MAX_ODD_KEY_BYTES { Err(Error::TooManyValues) } else { Ok(key) }
    }

    fn extension(&mut self, length: usize, depth: usize) -> Result<Value, Error> {
        let kind = self.take(1)?[0];
        let data = self.take(length)?;
        let text = str::from_utf8(data).ok();
        match kind {
            BIG_INTEGER => text.and_then(Value::parse_integer).ok_or(Error::Malformed),
            SALT_DATETIME => text.and_then(datetime).map(Value::Str).ok_or(Error::Malformed),
            // A name and a value, packed again.
            SALT_CONSTANT => {
                let after = std::mem::replace(&mut self.rest, data);
                let pair = self.value(depth + 1)?;
                self.rest = after;
                let Value::List(pair) = pair else { return Err(Error::Malformed) };
                pair.into_iter().nth(1).ok_or(Error::Malformed)
            }
            _ => Ok(text_or_bytes(data)),
        }
    }
}

fn text_or_bytes(data: &[u8]) -> Value {
    str::from_utf8(data).map_or_else(|_| Value::Bytes(data.into()), Value::from)
}

/// `20270104T09:30:00.000000` as Python prints it: `2027-01-04 09:30:00`.
fn datetime(packed: &str) -> Option<String> {
    let (date, time) = packed.split_once('T')?;
    let time = time.strip_suffix(".000000").unwrap_or(time);
    Some(format!("{}-{}-{} {time}", date.get(..4)?, date.get(4..6)?, date.get(6..)?))
}
