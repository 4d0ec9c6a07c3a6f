//! A file to seek in, for zip. The host reads only forwards, so going back opens the file again.

use std::io::{self, Read, Seek, SeekFrom};

use salt::prelude::*;
use salt::{Reader, fs};

const WINDOW_BYTES: u64 = 8 << 20;

pub struct Seekable {
    path: String,
    size: u64,
    position: u64,
    /// It stands at the end of the window.
    reader: Reader,
    window: Vec<u8>,
    window_start: u64,
}

impl Seekable {
    pub fn open(path: &str) -> Result<Self> {
        let reader = fs::open(path)?;
        let size = fs::metadata(path)?.map_or(0, |found| found.size);
        Ok(Self { path: path.into(), size, position: 0, reader, window: vec![], window_start: 0 })
    }

    fn move_window(&mut self) -> Result<()> {
        if self.position < self.window_start {
            *self = Self { position: self.position, ..Self::open(&self.path)? };
        }
        while self.position >= self.window_start + self.window.len() as u64 {
            // The second half stays, so that a short step back is cheap.
            let dropped = self.window.len().saturating_sub(WINDOW_BYTES as usize / 2);
            self.window.drain(..dropped);
            self.window_start += dropped as u64;
            let more = self.reader.next_bytes(WINDOW_BYTES as u32 / 2)?;
            ensure!(!more.is_empty(), "{} became shorter while it was read", self.path);
            self.window.extend(more);
        }
        Ok(())
    }
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.size {
            return Ok(0);
        }
        self.move_window().map_err(|error| io::Error::other(error.message))?;
        let count = (&self.window[(self.position - self.window_start) as usize..]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Seekable {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
