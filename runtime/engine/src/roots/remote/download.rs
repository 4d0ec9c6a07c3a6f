//! Fetches one file piece by piece. If it changes meanwhile, what is written has another hash.

use std::collections::VecDeque;
use std::io::Write;
use std::thread;
use std::time::{Duration, Instant};

use saltern_core::CallError;
use saltern_value::{Value, map};

use super::link::{Link, malformed};
use super::{stock, unwritable};
use crate::roots::protocol::{Key, as_bytes};

const COMMAND: &str = "_serve_file";
const PIECE_BYTES: u64 = 1 << 20;
/// Of the pieces that are asked for at once. The most fill 1 Gbit/s at 130 ms.
const FEWEST_AHEAD: usize = 2;
const MOST_AHEAD: usize = 16;

pub(super) fn download(
    link: &Link,
    key: &Key,
    size: Option<u64>,
    out: &mut dyn Write,
) -> Result<(), CallError> {
    // A stock master chooses the length of each piece, so the next one's place is not known.
    if let Some(size) = size.filter(|_| link.is_saltern()) {
        return overlapping(link, key, size, out);
    }
    let mut offset = 0;
    while size.is_none_or(|size| offset < size) {
        match write(&ask(link, key, offset)?, out)? {
            0 => break,
            length => offset += length,
        }
    }
    Ok(())
}

fn overlapping(link: &Link, key: &Key, size: u64, out: &mut dyn Write) -> Result<(), CallError> {
    let mut offsets = (0..size).step_by(PIECE_BYTES as usize);
    thread::scope(|threads| {
        let (mut window, mut asked) = (Window::default(), VecDeque::new());
        loop {
            for offset in offsets.by_ref().take(window.pieces.saturating_sub(asked.len())) {
                let start = Instant::now();
                let fetch = move || ask(link, key, offset).map(|reply| (reply, start.elapsed()));
                let thread = thread::Builder::new().spawn_scoped(threads, fetch);
                asked.push_back(thread.map_err(|error| {
                    CallError::failed(format!("cannot start a thread for a download: {error}"))
                })?);
            }
            let Some(next) = asked.pop_front() else { return Ok(()) };
            let (reply, time) = next.join().map_err(|_| malformed(COMMAND))??;
            if write(&reply, out)? < PIECE_BYTES {
                return Ok(());
            }
            window.heed(time);
        }
    })
}

fn ask(link: &Link, key: &Key, offset: u64) -> Result<Value, CallError> {
    let mut fields = stock::naming(key);
    fields.extend(map! { "loc" => offset, "length" => PIECE_BYTES });
    link.ask(COMMAND, fields)
}

/// Gives the piece's length.
fn write(reply: &Value, out: &mut dyn Write) -> Result<u64, CallError> {
    let piece = as_bytes(&reply["data"]).ok_or_else(|| malformed(COMMAND))?;
    out.write_all(piece).map_err(unwritable)?;
    Ok(piece.len() as u64)
}

/// How many pieces to have under way. More than the link carries would only wait in the master's
/// memory, ahead of this minion's other replies, and that wait shows in the time that each takes.
struct Window {
    pieces: usize,
    quickest: Duration,
}

impl Default for Window {
    fn default() -> Self {
        Self { pieces: FEWEST_AHEAD, quickest: Duration::MAX }
    }
}

impl Window {
    fn heed(&mut self, time: Duration) {
        self.quickest = self.quickest.min(time);
        let has_waited = time > self.quickest.mul_f64(1.5);
        let pieces = if has_waited { self.pieces - 1 } else { self.pieces + 1 };
        self.pieces = pieces.clamp(FEWEST_AHEAD, MOST_AHEAD);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_opens_as_far_as_the_link_carries() {
        // Milliseconds for a round trip and for a piece's bytes, and the pieces to have under way.
        for (round_trip, sending, expected) in
            [(100, 1, 16..=16), (100, 25, 5..=9), (20, 900, 2..=2)]
        {
            let mut window = Window::default();
            window.heed(Duration::from_millis(round_trip + sending));
            for _ in 0..100 {
                let time = (round_trip + sending).max(sending * window.pieces as u64);
                window.heed(Duration::from_millis(time));
            }
            assert!(expected.contains(&window.pieces), "{sending} ms: {}", window.pieces);
        }
    }
}
