//! The hashes that Salt names in `hash_type` and `source_hash`.

use std::io::{self, Read};
use std::str::FromStr;

use sha2::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "md5" => Self::Md5,
            "sha1" => Self::Sha1,
            "sha224" => Self::Sha224,
            "sha256" => Self::Sha256,
            "sha384" => Self::Sha384,
            "sha512" => Self::Sha512,
            _ => {
                return Err(format!(
                    "unknown hash '{name}'; use md5, sha1, sha224, sha256, sha384 or sha512"
                ));
            }
        })
    }
}

impl Algorithm {
    /// The digest of `bytes` in lower-case hexadecimal.
    pub fn hex(self, bytes: &[u8]) -> String {
        self.hex_of_stream(&mut &*bytes).expect("reading from memory cannot fail")
    }

    pub fn hex_of_stream(self, reader: &mut dyn Read) -> io::Result<String> {
        match self {
            Self::Md5 => consume::<md5::Md5>(reader),
            Self::Sha1 => consume::<sha1::Sha1>(reader),
            Self::Sha224 => consume::<sha2::Sha224>(reader),
            Self::Sha256 => consume::<sha2::Sha256>(reader),
            Self::Sha384 => consume::<sha2::Sha384>(reader),
            Self::Sha512 => consume::<sha2::Sha512>(reader),
        }
    }
}

fn consume<D: Digest>(reader: &mut dyn Read) -> io::Result<String> {
    struct Sink<D>(D);
    impl<D: Digest> io::Write for Sink<D> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut sink = Sink(D::new());
    io::copy(&mut io::BufReader::with_capacity(64 << 10, reader), &mut sink)?;
    Ok(hex::encode(sink.0.finalize()))
}
