use std::fmt::{self, Display, Formatter};

use salt::prelude::*;
use salt::{Reader, fs};

use crate::Source;

/// Each algorithm, with the length of its hash in hexadecimal.
const ALGORITHMS: [(&str, usize); 6] =
    [("md5", 32), ("sha1", 40), ("sha224", 56), ("sha256", 64), ("sha384", 96), ("sha512", 128)];
const MAX_LIST_BYTES: u32 = 15 << 20;

/// The hash that a file must have. It prints as `sha256=HEX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    pub algorithm: &'static str,
    /// In lower case.
    pub hex: String,
}

/// The names under which a list of hashes may have a file, the best first.
#[derive(Clone, Copy, Default)]
pub struct Names<'a> {
    pub source_hash_name: Option<&'a str>,
    pub destination: Option<&'a str>,
    pub source: Option<&'a str>,
}

impl Checksum {
    /// Reads a `source_hash`: `HEX`, `ALGORITHM=HEX`, or the URL or path of a list of hashes.
    pub fn resolve(
        source_hash: &str,
        names: Names<'_>,
        saltenv: Option<&str>,
        verify_ssl: bool,
    ) -> Result<Self> {
        if !source_hash.contains('/') {
            return Self::parse(source_hash);
        }
        let list = Source::parse(source_hash, saltenv)?;
        let reader =
            list.open(verify_ssl).context(format_args!("Source hash file {list} not found"))?;
        let text = read_list(&reader).context(&list)?;
        Self::find(&text, names).context(format_args!("Source hash file {list} has no hash in it"))
    }

    /// Reads `HEX`, `ALGORITHM=HEX` or `ALGORITHM:HEX`.
    pub fn parse(text: &str) -> Result<Self> {
        let (named, hex) = text
            .split_once(['=', ':'])
            .map_or((None, text), |(named, hex)| (Some(named.trim()), hex));
        let checksum = Self::from_hex(hex.trim()).context(format_args!(
            "Source hash {text} format is invalid\n\
             hint: give the md5, sha1, sha224, sha256, sha384 or sha512 of the file in hexadecimal, \
             or the URL of a list of hashes"
        ))?;
        if let Some(named) = named.filter(|named| !named.eq_ignore_ascii_case(checksum.algorithm)) {
            bail!(
                "Invalid length ({}) for hash type '{named}'\nhint: a hash of that length is a {}",
                checksum.hex.len(),
                checksum.algorithm
            );
        }
        Ok(checksum)
    }

    fn from_hex(hex: &str) -> Option<Self> {
        let (algorithm, _) = ALGORITHMS.iter().find(|(_, length)| *length == hex.len())?;
        let is_hex = hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hex.then(|| Self { algorithm, hex: hex.to_ascii_lowercase() })
    }

    /// The hash on the line that names the file, or else the first one.
    fn find(list: &str, names: Names<'_>) -> Option<Self> {
        let entries = list.lines().filter_map(|line| {
            let line = line.trim_start_matches('\u{feff}').trim();
            let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric());
            Some((line, words.find_map(Self::from_hex)?))
        });
        let entries: Vec<_> = entries.collect();
        let file_name = |path| str::rsplit(path, '/').next();
        let wanted = [
            names.source_hash_name,
            names.destination.and_then(file_name),
            names.source.and_then(file_name),
        ];
        let mut wanted = wanted.into_iter().flatten().filter(|name| !name.is_empty());
        let named = wanted.find_map(|name| {
            let with = |boundary: fn(char) -> bool| {
                entries.iter().find(|(line, _)| mentions(line, name, boundary))
            };
            // `app.tar` is a better match than `old/app.tar`.
            with(|letter| letter.is_whitespace() || letter == '*')
                .or_else(|| with(|letter| matches!(letter, '/' | '\\')))
        });
        named.or(entries.first()).map(|(_, checksum)| checksum.clone())
    }

    pub fn matches(&self, path: &str) -> Result<bool> {
        Ok(fs::open(path)?.digest(self.algorithm)? == self.hex)
    }

    /// Fails unless the file at `path`, which came from `source`, has this hash.
    pub fn verify(&self, path: &str, source: &Source) -> Result<()> {
        let Self { algorithm, hex } = self;
        let actual = fs::open(path)?.digest(algorithm)?;
        ensure!(
            actual == *hex,
            "Specified {algorithm} checksum for {source} ({hex}) does not match actual checksum ({actual})"
        );
        Ok(())
    }
}

fn read_list(reader: &Reader) -> Result<String> {
    let bytes = reader.next_bytes(MAX_LIST_BYTES + 1)?;
    ensure!(bytes.len() <= MAX_LIST_BYTES as usize, "it is too large for a list of hashes");
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Whether a line is `HEX NAME`, `NAME HEX` or BSD's `ALGORITHM (NAME) = HEX`.
fn mentions(line: &str, name: &str, boundary: fn(char) -> bool) -> bool {
    line.strip_suffix(name).is_some_and(|before| before.ends_with(boundary))
        || line.strip_prefix(name).is_some_and(|after| after.starts_with(char::is_whitespace))
        || line.contains(&format!("({name})"))
}

impl Display for Checksum {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}={}", self.algorithm, self.hex)
    }
}
