//! Reads the lines of a file that another program keeps, and that may be of any size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read as _, Seek as _, SeekFrom};
use std::path::Path;

/// This leaves room for a prompt with a few images in it.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// The lines of a regular file from the byte `start` on, without those that are over the limit.
/// They end at the first error.
pub fn from_offset(path: &Path, start: u64) -> io::Result<impl Iterator<Item = Vec<u8>> + use<>> {
    // Opening a named pipe would block for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut reader = BufReader::new(File::open(path)?);
    reader.seek(SeekFrom::Start(start))?;
    Ok(std::iter::from_fn(move || {
        next_line(&mut reader, MAX_LINE_BYTES).ok()?
    }))
}

fn next_line(reader: &mut impl BufRead, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    loop {
        let mut line = Vec::new();
        if reader.take(max_bytes + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        line.pop_if(|last| *last == b'\n');
        if line.len() as u64 <= max_bytes {
            return Ok(Some(line));
        }
        reader.skip_until(b'\n')?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn exactly_the_lines_over_the_limit_are_left_out(text in "[ab\n]{0,40}") {
            let mut reader = text.as_bytes();
            let found: Vec<_> = std::iter::from_fn(|| next_line(&mut reader, 3).unwrap()).collect();
            let short_lines = text.lines().filter(|line| line.len() <= 3);
            prop_assert_eq!(found, short_lines.map(Vec::from).collect::<Vec<_>>());
        }
    }
}
