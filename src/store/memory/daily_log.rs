//! Writes lines to the daily logs, and takes them out again.
//!
//! Like an audit line, each change is first committed to an outbox together with its cause. It is
//! then made in a way that is safe to repeat after a crash.
//!
//! A line is recognised by its text, which includes its time to the second. Two identical lines
//! cannot be told apart, so one copy may be lost. The memory itself is in the database.

use std::fs::File;
use std::io::{self, Write as _};
use std::os::unix::fs::FileExt as _;
use std::path::Path;

use anyhow::{Context as _, Result};
use rusqlite::params;

use crate::base::os::disk;
use crate::store::{Store, Tx};

const SIZE_LIMIT: usize = 256 << 20;

/// A line in a daily log.
#[derive(Clone, Debug, PartialEq)]
pub struct DailyLogLine {
    /// The path relative to the home, or an absolute one if the workspace lies outside it.
    pub file: String,
    pub line: String,
}

struct WaitingLogChange {
    position: i64,
    logged: DailyLogLine,
    is_removal: bool,
}

impl Store {
    pub(in crate::store) fn has_waiting_log_changes(&self) -> Result<bool> {
        self.scalar("SELECT EXISTS (SELECT 1 FROM daily_log_outbox)", [])
    }
}

impl Tx<'_> {
    pub fn add_to_daily_log(&self, logged: &DailyLogLine) -> Result<()> {
        self.change_daily_log(logged, false)
    }

    pub fn remove_from_daily_log(&self, logged: &DailyLogLine) -> Result<()> {
        self.change_daily_log(logged, true)
    }

    fn change_daily_log(
        &self,
        DailyLogLine { file, line }: &DailyLogLine,
        is_removal: bool,
    ) -> Result<()> {
        self.needs_flush.set(true);
        self.execute(
            "INSERT INTO daily_log_outbox VALUES (NULL, ?, ?, ?)",
            params![file, line, is_removal],
        )
    }

    /// Applies the first batch of additions, or of removals, for one file. A batch that mixed the
    /// two would not be safe to repeat.
    pub(in crate::store) fn apply_log_changes(&self) -> Result<()> {
        let waiting = self.rows(
            "SELECT * FROM daily_log_outbox ORDER BY position LIMIT 1000",
            [],
            |row| {
                Ok(WaitingLogChange {
                    position: row.get(0)?,
                    logged: DailyLogLine {
                        file: row.get(1)?,
                        line: row.get(2)?,
                    },
                    is_removal: row.get(3)?,
                })
            },
        )?;
        // Only the oldest batch is tried, so a log that cannot be written holds up later ones.
        let mut batches =
            waiting.chunk_by(|a, b| a.logged.file == b.logged.file && a.is_removal == b.is_removal);
        let Some(batch @ [.., last]) = batches.next() else {
            return Ok(());
        };
        let path = self.home.root().join(&last.logged.file);
        let lines = batch.iter().map(|change| change.logged.line.as_str());
        if last.is_removal {
            remove(&path, lines)?;
        } else {
            append(&path, lines)?;
        }
        self.execute(
            "DELETE FROM daily_log_outbox WHERE position <= ?",
            [last.position],
        )
    }
}

/// Adds lines to a daily log, creating it if necessary.
fn append<'a>(path: &Path, lines: impl Iterator<Item = &'a str>) -> Result<()> {
    if let Some(folder) = path.parent() {
        disk::create_folder(folder)?;
    }
    let file = disk::open_private(path)?;
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    let day = path.file_stem().unwrap_or_default().display();
    let heading = format!("# Daily Log - {day}\n\n");
    append_missing(file, &heading, text.as_bytes())
        .with_context(|| disk::failure_message("append to", path))
}

/// Appends `text`. If a crashed process already wrote its beginning, appends only the rest.
fn append_missing(mut file: File, heading: &str, text: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    // One byte more than the text, for the newline before it.
    let mut tail = vec![0; length.min(text.len() as u64 + 1) as usize];
    let tail_start = length - tail.len() as u64;
    file.read_exact_at(&mut tail, tail_start)?;
    // Look for the longest tail of the file that starts a line and is the beginning of `text`.
    let already_written = memchr::memchr_iter(b'\n', &tail)
        .map(|newline| &tail[newline + 1..])
        .find(|suffix| text.starts_with(suffix));
    let addition = match already_written {
        Some(written) => text[written.len()..].to_vec(),
        None if length == 0 => [heading.as_bytes(), text].concat(),
        // Someone left the last line without its newline.
        None => [b"\n", text].concat(),
    };
    file.write_all(&addition)?;
    file.sync_data()
}

/// Takes one copy of each line out, and leaves whatever else people have written there.
fn remove<'a>(path: &Path, unwanted: impl Iterator<Item = &'a str>) -> Result<()> {
    let bytes = disk::read(path, SIZE_LIMIT)?.unwrap_or_default();
    let mut lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
    for unwanted in unwanted {
        let is_unwanted = |line: &&[u8]| line.trim_ascii() == unwanted.as_bytes();
        if let Some(index) = lines.iter().position(is_unwanted) {
            lines.remove(index);
        }
    }
    let kept = lines.concat();
    if kept == bytes {
        Ok(())
    } else {
        disk::replace(path, &bytes, &kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_append_that_was_cut_short_anywhere_is_finished_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("day.md");
        let before = "# Day\n\n- old\n";
        let added = "- one\n- two\n";
        for written in 0..=added.len() {
            std::fs::write(&path, format!("{before}{}", &added[..written])).unwrap();
            append(&path, added.lines()).unwrap();
            assert_eq!(
                std::fs::read_to_string(&path).unwrap(),
                format!("{before}{added}")
            );
        }
    }
}
