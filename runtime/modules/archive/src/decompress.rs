//! The content of a compressed file, whose first bytes tell how it is compressed.

use std::io::{self, BufRead, BufReader, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::{LzmaReader, XzReader};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use salt::Reader;
use salt::prelude::*;

pub const BUFFER_BYTES: usize = 1 << 18;
const MAX_DICTIONARY_KB: u32 = 256 << 10;

type Input = BufReader<Reader>;
type ZstdDecoder = StreamingDecoder<Input, FrameDecoder>;

pub fn open(file: Reader) -> io::Result<Box<dyn Read>> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, file);
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(Frames::<GzDecoder<Input>>::next(input)?),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            Box::new(Frames::<BzDecoder<Input>>::next(input)?)
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(Frames::<ZstdDecoder>::next(input)?)
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            Box::new(XzReader::new_mem_limit(input, true, MAX_DICTIONARY_KB))
        }
        [0x5d, 0, 0, ..] => Box::new(LzmaReader::new_mem_limit(input, MAX_DICTIONARY_KB, None)?),
        _ => Box::new(input),
    })
}

pub fn dictionary_too_large() -> Error {
    Error::failed(format!("its dictionary needs more than {} MiB", MAX_DICTIONARY_KB >> 10))
}

/// A decoder that stops at the end of one frame.
trait Frame: Read + Sized {
    fn begin(input: Input) -> io::Result<Self>;
    fn end(self) -> io::Result<Input>;
}

impl Frame for GzDecoder<Input> {
    fn begin(input: Input) -> io::Result<Self> {
        Ok(Self::new(input))
    }

    fn end(self) -> io::Result<Input> {
        Ok(self.into_inner())
    }
}

impl Frame for BzDecoder<Input> {
    fn begin(input: Input) -> io::Result<Self> {
        Ok(Self::new(input))
    }

    fn end(self) -> io::Result<Input> {
        Ok(self.into_inner())
    }
}

impl Frame for ZstdDecoder {
    fn begin(input: Input) -> io::Result<Self> {
        Self::new(input).map_err(io::Error::other)
    }

    fn end(self) -> io::Result<Input> {
        let (input, decoder) = self.into_parts();
        match decoder.get_checksum_from_data() {
            stated @ Some(_) if stated != decoder.get_calculated_checksum() => {
                Err(io::Error::other("its zstd checksum is wrong"))
            }
            _ => Ok(input),
        }
    }
}

/// Frames one after another, as parallel compressors write them, up to any padding of zeros.
struct Frames<F>(Option<F>);

impl<F: Frame> Frames<F> {
    fn next(mut input: Input) -> io::Result<Self> {
        loop {
            match input.fill_buf()? {
                [] | [0, ..] => return Ok(Self(None)),
                // Zstandard's skippable frame: four bytes of magic, then its length.
                [0x50..=0x5f, ..] => {
                    let mut header = [0; 8];
                    input.read_exact(&mut header)?;
                    let length = u64::from_le_bytes(header) >> 32;
                    io::copy(&mut input.by_ref().take(length), &mut io::sink())?;
                }
                _ => return Ok(Self(Some(F::begin(input)?))),
            }
        }
    }
}

impl<F: Frame> Read for Frames<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            let count = frame.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(finished) = self.0.take() {
                *self = Self::next(finished.end()?)?;
            }
        }
        Ok(0)
    }
}
