use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::time::Instant;

use saltern_core::Cancellation;
use saltern_core::digest::Algorithm;
use wasmtime::component::Resource;

use super::http::Body;
use super::{Guest, Result};
use crate::bindings::Error;
use crate::bindings::wit::streams::{Host, HostReader};

const MAX_READ_BYTES: u32 = 16 << 20;
const BUFFER_BYTES: usize = 256 << 10;
/// How much of a file is copied between two looks at the call's time and cancellation.
const COPIED_BYTES: u64 = 16 << 20;

pub struct Reader {
    /// For error messages.
    name: String,
    source: Source,
}

enum Source {
    File(File),
    Response(Box<Body>),
}

impl Reader {
    pub fn file(name: String, file: File) -> Self {
        Self { name, source: Source::File(file) }
    }

    pub fn response(name: String, response: Body) -> Self {
        Self { name, source: Source::Response(Box::new(response)) }
    }
}

impl Guest {
    /// Reads from a reader, but not past the end of the call's time, however slowly a server sends.
    pub(super) fn consume<T>(
        &mut self,
        reader: &Resource<Reader>,
        consume: impl FnOnce(&mut Timed<'_>) -> io::Result<T>,
    ) -> Result<T> {
        let cancellation = self.current()?.scope.cancellation.clone();
        let deadline = self.budget.allow(None).map(|left| Instant::now() + left);
        let Reader { name, source } = self.resources.get_mut(reader)?;
        if let Source::Response(body) = source {
            body.cancellation = cancellation.clone();
        }
        consume(&mut Timed { source, deadline, cancellation })
            .map_err(|error| Error::io(format_args!("transfer {name}"), error))
    }
}

pub(super) struct Timed<'a> {
    source: &'a mut Source,
    deadline: Option<Instant>,
    cancellation: Cancellation,
}

impl Timed<'_> {
    fn check(&self) -> io::Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.cancellation.check().map_err(io::Error::other)
    }

    /// A file is copied within the kernel, which on some file systems only shares its blocks.
    pub fn copy_to(&mut self, mut destination: &File) -> io::Result<()> {
        let Source::File(file) = &*self.source else {
            let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, destination);
            return io::copy(self, &mut buffered).and_then(|_| buffered.flush());
        };
        loop {
            self.check()?;
            if io::copy(&mut file.take(COPIED_BYTES), &mut destination)? < COPIED_BYTES {
                return Ok(());
            }
        }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.check()?;
        match self.source {
            Source::File(file) => file.read(buffer),
            Source::Response(body) => body.read(buffer),
        }
    }
}

impl Host for Guest {}

impl HostReader for Guest {
    fn read(&mut self, reader: Resource<Reader>, limit: u32) -> Result<Vec<u8>> {
        self.consume(&reader, |source| {
            let mut bytes = Vec::with_capacity(BUFFER_BYTES.min(limit as usize));
            source.take(limit.min(MAX_READ_BYTES).into()).read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }

    fn digest(&mut self, reader: Resource<Reader>, algorithm: String) -> Result<String> {
        let algorithm: Algorithm = algorithm.parse().map_err(Error::invalid)?;
        self.consume(&reader, |source| algorithm.hex_of_stream(source))
    }

    fn drop(&mut self, reader: Resource<Reader>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(reader).map(drop)?)
    }
}
