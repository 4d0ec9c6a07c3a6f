//! Text in the encodings that `file.managed` can write.

use salt::prelude::*;

salt::choice! {
    /// What becomes of a character that an encoding lacks.
    pub enum Fallback {
        Strict = "strict",
        Ignore = "ignore",
        Replace = "replace",
        XmlReference = "xmlcharrefreplace",
        Backslash = "backslashreplace",
    }
}

#[derive(Arguments)]
pub struct Encoding {
    /// The encoding to write: UTF-8, UTF-16, UTF-32, Latin-1 or ASCII.
    encoding: Option<String>,
    /// What becomes of a character that the encoding lacks.
    #[default("strict")]
    encoding_errors: Fallback,
}

impl Encoding {
    pub fn is_given(&self) -> bool {
        self.encoding.is_some()
    }

    pub fn encode(&self, text: String) -> Result<Vec<u8>> {
        match &self.encoding {
            Some(encoding) => encode(&text, encoding, self.encoding_errors),
            None => Ok(text.into()),
        }
    }
}

/// `encoding` is one of Python's names.
fn encode(text: &str, encoding: &str, fallback: Fallback) -> Result<Vec<u8>> {
    let marked = || format!("\u{feff}{text}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let utf32 = |text: &str, bytes: fn(u32) -> [u8; 4]| {
        text.chars().map(u32::from).flat_map(bytes).collect()
    };
    Ok(match encoding.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
        "utf8" => text.into(),
        "utf8sig" => marked().into(),
        "utf16" => utf16(&marked(), u16::to_le_bytes),
        "utf16le" => utf16(text, u16::to_le_bytes),
        "utf16be" => utf16(text, u16::to_be_bytes),
        "utf32" => utf32(&marked(), u32::to_le_bytes),
        "utf32le" => utf32(text, u32::to_le_bytes),
        "utf32be" => utf32(text, u32::to_be_bytes),
        "ascii" | "usascii" => single_bytes(text, 0x7f, fallback).context(encoding)?,
        "latin1" | "iso88591" => single_bytes(text, 0xff, fallback).context(encoding)?,
        _ => bail!(
            "the encoding '{encoding}' is not supported\nhint: use UTF-8, UTF-16, UTF-32, Latin-1 or ASCII"
        ),
    })
}

fn single_bytes(text: &str, highest: u32, fallback: Fallback) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    for (position, code) in text.chars().map(u32::from).enumerate() {
        match fallback {
            _ if code <= highest => bytes.push(code as u8),
            Fallback::Strict => bail!("cannot encode the character at position {position}"),
            Fallback::Ignore => {}
            Fallback::Replace => bytes.push(b'?'),
            Fallback::XmlReference => bytes.extend(format!("&#{code};").bytes()),
            Fallback::Backslash if code <= 0xff => bytes.extend(format!("\\x{code:02x}").bytes()),
            Fallback::Backslash if code <= 0xffff => bytes.extend(format!("\\u{code:04x}").bytes()),
            Fallback::Backslash => bytes.extend(format!("\\U{code:08x}").bytes()),
        }
    }
    Ok(bytes)
}
