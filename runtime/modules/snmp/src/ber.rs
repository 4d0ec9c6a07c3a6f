//! The readers that SNMP needs beyond yasna's own.

use yasna::{ASN1Error, ASN1ErrorKind, ASN1Result, BERReader};

pub fn invalid() -> ASN1Error {
    ASN1Error::new(ASN1ErrorKind::Invalid)
}

/// The content of a value of any tag.
pub fn content(reader: BERReader<'_, '_>) -> ASN1Result<Vec<u8>> {
    let tag = reader.lookahead_tag()?;
    reader.read_tagged_implicit(tag, |reader| reader.read_bytes())
}

/// An octet string where it lies in the message.
pub fn octets<'a>(reader: BERReader<'a, '_>) -> ASN1Result<&'a [u8]> {
    let (content, encoded) = reader.read_with_buffer(|reader| reader.read_bytes())?;
    let header = encoded.strip_suffix(&content[..]).ok_or_else(invalid)?;
    Ok(&encoded[header.len()..])
}

/// Many agents pad an integer, or leave out the zero before an unsigned one, which BER forbids.
pub fn number<T: TryFrom<i128>>(bytes: &[u8], is_signed: bool) -> ASN1Result<T> {
    let (1..=9, Some(first)) = (bytes.len(), bytes.first()) else { return Err(invalid()) };
    let sign = if is_signed && *first >= 0x80 { -1 } else { 0 };
    let number = bytes.iter().fold(sign, |number: i128, byte| number << 8 | i128::from(*byte));
    number.try_into().map_err(|_| invalid())
}

pub fn integer<T: TryFrom<i128>>(reader: BERReader<'_, '_>) -> ASN1Result<T> {
    number(&content(reader)?, true)
}
