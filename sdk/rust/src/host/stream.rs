use std::io;

use crate::Result;
use crate::wit::streams;

const PIECE_BYTES: u32 = 1 << 20;

/// A file, a `salt://` source or an HTTP body, read once from start to end.
pub struct Reader(pub(crate) streams::Reader);

impl Reader {
    /// Up to `limit` bytes; none at the end.
    pub fn next_bytes(&self, limit: u32) -> Result<Vec<u8>> {
        Ok(self.0.read(limit)?)
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            match self.next_bytes(PIECE_BYTES)? {
                piece if piece.is_empty() => return Ok(bytes),
                piece if bytes.is_empty() => bytes = piece,
                piece => bytes.extend(piece),
            }
        }
    }

    /// The hash of all that is left, as [`crate::system::digest`] gives it.
    pub fn digest(self, algorithm: &str) -> Result<String> {
        Ok(self.0.digest(algorithm)?)
    }
}

impl io::Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let limit = buffer.len().try_into().unwrap_or(u32::MAX);
        let piece = self.next_bytes(limit).map_err(|error| io::Error::other(error.message))?;
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
