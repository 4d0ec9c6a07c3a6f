//! Answers `GET /metrics`, one request to a connection.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Settings, page};
use crate::daemon::Master;
use crate::support;

const MOST_CONNECTIONS: usize = 64;
const LONGEST_REQUEST: usize = 16 << 10;
const MOST_HEADERS: usize = 128;
const PATIENCE: Duration = Duration::from_secs(5);

/// Does nothing if metrics are off.
pub fn start(master: &Arc<Master>) -> Result<()> {
    let Some(Settings { host, port, .. }) = &master.metrics.settings else { return Ok(()) };
    let listener = TcpListener::bind((host.as_str(), *port))
        .with_context(|| format!("cannot serve metrics on {host}, port {port}"))?;
    let master = master.clone();
    support::thread("metrics").spawn(move || listen(&master, &listener))?;
    Ok(())
}

fn listen(master: &Arc<Master>, listener: &TcpListener) {
    let open = Arc::new(());
    for stream in listener.incoming().filter(|_| Arc::strong_count(&open) <= MOST_CONNECTIONS) {
        let (master, open) = (master.clone(), open.clone());
        let start =
            |stream| support::thread("scrape").spawn(move || (answer(&master, stream), open));
        if let Err(error) = stream.and_then(start) {
            tracing::error!("cannot take a request for metrics: {error}");
            // Descriptors or threads have run out, and only time brings them back.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Gives the method, and the path without its query.
fn read_request(stream: &mut TcpStream) -> io::Result<(String, String)> {
    let (deadline, mut head, mut chunk) = (Instant::now() + PATIENCE, Vec::new(), [0; 2048]);
    while head.len() <= LONGEST_REQUEST {
        // A timeout of zero is an error, which is what the deadline is to be.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut chunk)? {
            0 => break,
            length => head.extend_from_slice(&chunk[..length]),
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&head).map_err(io::Error::other)?.is_complete()
            && let (Some(method), Some(target)) = (request.method, request.path)
        {
            let path = target.split_once('?').map_or(target, |(path, _)| path);
            return Ok((method.into(), path.into()));
        }
    }
    Err(ErrorKind::InvalidData.into())
}

fn answer(master: &Master, mut stream: TcpStream) -> io::Result<()> {
    let (method, path) = read_request(&mut stream)?;
    let (status, body) = match (&*method, &*path, &master.metrics.settings) {
        ("GET" | "HEAD", "/" | "/metrics", Some(settings)) => {
            match page::write(master, &settings.boundaries) {
                Ok(page) => ("200 OK", page),
                Err(error) => {
                    tracing::error!("cannot gather the metrics: {error:#}");
                    ("500 Internal Server Error", "See the master's log.\n".into())
                }
            }
        }
        ("GET" | "HEAD", ..) => ("404 Not Found", "The metrics are at /metrics.\n".into()),
        _ => ("405 Method Not Allowed", "Use GET.\n".into()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Allow: GET, HEAD\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body },
    );
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(response.as_bytes())
}
