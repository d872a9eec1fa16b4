//! Looks ahead in a text, with a limit that keeps a whole search linear.

use std::cell::Cell;
use std::ops::{Deref, Range};

/// The most bytes that are read for one part of a credential. It is more than any real token has.
const MAX_RUN_BYTES: usize = 8192;
/// How often, on average, a search may read each byte before its runs are shortened.
const READS_PER_BYTE: usize = 4;
const SHORTENED_RUN_BYTES: usize = 64;

/// The bytes of a text, for one search from its start to its end.
///
/// In a text such as `token=token=token=…`, every few bytes start a long look ahead. The scanner
/// counts what has been read, and gives short runs while that is out of proportion.
pub struct Scanner<'a> {
    text: &'a str,
    bytes_read: Cell<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            bytes_read: Cell::new(0),
        }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Whether the search has read more than its share for having come to `position`.
    pub fn has_read_too_much(&self, position: usize) -> bool {
        self.bytes_read.get() > READS_PER_BYTE * (position + 2 * MAX_RUN_BYTES)
    }

    /// The range of the bytes from `start` on that `accepts` takes. It may be empty.
    pub fn run(&self, start: usize, mut accepts: impl FnMut(u8) -> bool) -> Range<usize> {
        let limit = if self.has_read_too_much(start) {
            SHORTENED_RUN_BYTES
        } else {
            MAX_RUN_BYTES
        };
        let rest = self.get(start..).unwrap_or_default();
        let within_limit = &rest[..rest.len().min(limit)];
        let stop = within_limit.iter().position(|&byte| !accepts(byte));
        let length = stop.unwrap_or(within_limit.len());
        self.bytes_read.set(self.bytes_read.get() + length);
        start..self.text.ceil_char_boundary(start + length).max(start)
    }

    /// The text from `position` on, which is empty past the end.
    pub fn rest(&self, position: usize) -> &'a [u8] {
        self.text.as_bytes().get(position..).unwrap_or_default()
    }

    /// The first position from `start` on that is no space or tab.
    pub fn skip_blanks(&self, start: usize) -> usize {
        self.run(start, |byte| byte == b' ' || byte == b'\t').end
    }
}

impl Deref for Scanner<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_ahead_from_every_byte_reads_the_text_a_fixed_number_of_times() {
        let text = "a".repeat(50_000);
        let scanner = Scanner::new(&text);
        let runs = (0..text.len()).map(|start| scanner.run(start, |_| true).len());
        assert!(runs.sum::<usize>() < 2 * SHORTENED_RUN_BYTES * text.len());
    }
}
