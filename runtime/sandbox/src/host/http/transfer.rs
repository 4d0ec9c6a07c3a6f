//! Waits for HTTP on the caller's thread. One thread of the process watches all the sockets, so a
//! connection that is kept costs none.

use std::io::{self, Cursor, Read};
use std::pin::pin;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use reqwest::Response;
use reqwest::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use saltern_core::{Cancellation, lock};
use tokio::runtime::{Builder, Handle};

use crate::host::sockets::GLANCE;

fn runtime() -> io::Result<Handle> {
    static STARTED: Mutex<Option<Handle>> = Mutex::new(None);
    let mut started = lock(&STARTED);
    if let Some(handle) = &*started {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let watch = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new().name("http".into()).spawn(watch)?;
    Ok(started.insert(handle).clone())
}

/// Drops `work` once the time is up or the job is killed.
pub fn wait<T>(
    limit: Duration,
    cancellation: &Cancellation,
    work: impl Future<Output = T>,
) -> io::Result<T> {
    let deadline = Instant::now() + limit;
    runtime()?.block_on(async {
        let mut work = pin!(work);
        loop {
            cancellation.check().map_err(io::Error::other)?;
            let left = deadline.saturating_duration_since(Instant::now());
            match tokio::time::timeout(left.min(GLANCE), &mut work).await {
                Ok(done) => return Ok(done),
                Err(_) if left > GLANCE => {}
                Err(_) => {
                    return Err(io::Error::new(io::ErrorKind::TimedOut, "operation timed out"));
                }
            }
        }
    })
}

pub struct Body {
    response: Response,
    piece: Cursor<Vec<u8>>,
    /// How long the server may stay silent.
    timeout: Duration,
    /// Of the job that reads it, which may be a later one than asked for it.
    pub cancellation: Cancellation,
}

impl Body {
    pub fn new(response: Response, timeout: Duration) -> Self {
        Self { response, piece: Cursor::default(), timeout, cancellation: Cancellation::default() }
    }

    /// Small servers end a body of no stated length by closing the socket, without TLS's goodbye.
    fn is_end(&self, error: &anyhow::Error) -> bool {
        let headers = self.response.headers();
        let cause = error.root_cause().downcast_ref::<io::Error>();
        !headers.contains_key(CONTENT_LENGTH)
            && !headers.contains_key(TRANSFER_ENCODING)
            && cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            let next = wait(self.timeout, &self.cancellation, self.response.chunk())?;
            match next.map_err(|error| anyhow::Error::new(error.without_url())) {
                Ok(Some(piece)) => self.piece = Cursor::new(piece.into()),
                Ok(None) => break,
                Err(error) if self.is_end(&error) => break,
                Err(error) => return Err(io::Error::other(error.root_cause().to_string())),
            }
        }
        self.piece.read(buffer)
    }
}
