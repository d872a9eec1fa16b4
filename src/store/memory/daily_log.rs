//! Changes to the daily logs. Like audit lines, they are committed with the act and then made, in a way that can be repeated.

use std::io::Write as _;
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
    /// From the home, unless it lies outside.
    pub file: String,
    pub line: String,
}

struct Waiting {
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

    pub fn take_from_daily_log(&self, logged: &DailyLogLine) -> Result<()> {
        self.change_daily_log(logged, true)
    }

    fn change_daily_log(
        &self,
        DailyLogLine { file, line }: &DailyLogLine,
        is_removal: bool,
    ) -> Result<()> {
        self.has_unflushed.set(true);
        self.execute(
            "INSERT INTO daily_log_outbox VALUES (NULL, ?, ?, ?)",
            params![file, line, is_removal],
        )
        .map(drop)
    }

    /// Only the first run of like changes, since a mixed one could not be repeated.
    pub(in crate::store) fn drain_log_changes(&self) -> Result<()> {
        let waiting = self.rows(
            "SELECT * FROM daily_log_outbox ORDER BY position LIMIT 1000",
            [],
            |row| {
                Ok(Waiting {
                    position: row.get(0)?,
                    logged: DailyLogLine {
                        file: row.get(1)?,
                        line: row.get(2)?,
                    },
                    is_removal: row.get(3)?,
                })
            },
        )?;
        let mut runs =
            waiting.chunk_by(|a, b| a.logged.file == b.logged.file && a.is_removal == b.is_removal);
        let Some(run @ [.., last]) = runs.next() else {
            return Ok(());
        };
        let (path, lines) = (
            self.home.root().join(&last.logged.file),
            run.iter().map(|row| row.logged.line.as_str()),
        );
        if last.is_removal {
            remove(&path, lines)
        } else {
            append(&path, lines)
        }?;
        self.execute(
            "DELETE FROM daily_log_outbox WHERE position <= ?",
            [last.position],
        )
        .map(drop)
    }
}

/// Leaves out as much of the start as the file ends with, which a process that died has written.
fn append<'a>(path: &Path, lines: impl Iterator<Item = &'a str>) -> Result<()> {
    path.parent().map_or(Ok(()), disk::create_folder)?;
    let (mut file, text) = (
        disk::open_private(path)?,
        lines
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
            .into_bytes(),
    );
    let mut write = || {
        let length = file.metadata()?.len();
        let mut tail = vec![0; length.min(text.len() as u64 + 1) as usize];
        let start = length - tail.len() as u64;
        file.read_exact_at(&mut tail, start)?;
        let written = memchr::memchr_iter(b'\n', &tail)
            .map(|newline| &tail[newline + 1..])
            .find(|end| text.starts_with(end));
        let opening = match written {
            _ if length == 0 => format!(
                "# Daily Log - {}\n\n",
                path.file_stem().unwrap_or_default().display()
            ),
            Some(_) => String::new(),
            None => "\n".to_owned(),
        };
        file.write_all(&[opening.as_bytes(), &text[written.map_or(0, <[u8]>::len)..]].concat())?;
        file.sync_data()
    };
    write().with_context(|| disk::failed("append to", path))
}

/// Takes one copy of each line out, and leaves whatever else people have written there.
fn remove<'a>(path: &Path, unwanted: impl Iterator<Item = &'a str>) -> Result<()> {
    let bytes = disk::read(path, SIZE_LIMIT)?.unwrap_or_default();
    let mut lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
    for unwanted in unwanted {
        lines
            .iter_mut()
            .find(|line| line.trim_ascii() == unwanted.as_bytes())
            .into_iter()
            .for_each(|line| *line = &[]);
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
        let (path, before, added) = (
            folder.path().join("day.md"),
            "# Day\n\n- old\n",
            "- one\n- two\n",
        );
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
