use std::fs::File;
use std::io::{self, Read};
use std::time::Instant;

use saltern_core::Cancellation;
use saltern_core::digest::Algorithm;
use wasmtime::component::Resource;

use super::http::Body;
use super::{Guest, Result};
use crate::bindings::Error;
use crate::bindings::wit::streams::{Host, HostReader};

const MAX_READ_BYTES: u32 = 16 << 20;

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
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        let cancellation = self.current()?.scope.cancellation.clone();
        let deadline = self.budget.allow(None).map(|left| Instant::now() + left);
        let Reader { name, source } = self.resources.get_mut(reader)?;
        let inner: &mut dyn Read = match source {
            Source::File(file) => file,
            Source::Response(body) => {
                body.cancellation = cancellation.clone();
                body
            }
        };
        consume(&mut Timed { inner, deadline, cancellation })
            .map_err(|error| Error::io(format_args!("transfer {name}"), error))
    }
}

struct Timed<'a> {
    inner: &'a mut dyn Read,
    deadline: Option<Instant>,
    cancellation: Cancellation,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.cancellation.check().map_err(io::Error::other)?;
        self.inner.read(buffer)
    }
}

impl Host for Guest {}

impl HostReader for Guest {
    fn read(&mut self, reader: Resource<Reader>, limit: u32) -> Result<Vec<u8>> {
        self.consume(&reader, |source| {
            let mut bytes = Vec::with_capacity(limit.min(64 << 10) as usize);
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
