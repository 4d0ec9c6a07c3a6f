//! Standard output and error, which go to the log a line at a time.

use crate::bindings::wit::log::{Host, Level};
use crate::host::Guest;

/// A longer line is logged in pieces.
const MAX_LINE_BYTES: usize = 16 << 10;
/// How much of standard error explains a crash.
const TAIL_BYTES: usize = 4 << 10;

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Out,
    Err,
}

#[derive(Default)]
pub(super) struct Output {
    unfinished_lines: [Vec<u8>; 2],
    error_tail: Vec<u8>,
}

impl Guest {
    pub(super) fn print(&mut self, stream: Stream, bytes: &[u8]) {
        if let Stream::Err = stream {
            let tail = &mut self.wasi.output.error_tail;
            tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
        }
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        for piece in lines.flat_map(|line| line.chunks(MAX_LINE_BYTES)) {
            let line = &mut self.wasi.output.unfinished_lines[stream as usize];
            line.extend(piece);
            if line.ends_with(b"\n") || line.len() >= MAX_LINE_BYTES {
                self.log_line(stream);
            }
        }
    }

    /// Logs what was printed with no newline after it.
    pub fn flush_output(&mut self) {
        self.log_line(Stream::Out);
        self.log_line(Stream::Err);
    }

    /// The end of what was written to standard error since this was last asked.
    pub fn take_error_tail(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.wasi.output.error_tail)).trim().into()
    }

    fn log_line(&mut self, stream: Stream) {
        let line = std::mem::take(&mut self.wasi.output.unfinished_lines[stream as usize]);
        let level = match stream {
            Stream::Out => Level::Info,
            Stream::Err => Level::Warning,
        };
        if let line @ [_, ..] = line.trim_ascii_end() {
            self.write(level, String::from_utf8_lossy(line).into());
        }
    }
}
