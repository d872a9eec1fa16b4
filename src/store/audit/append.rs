//! Getting lines into the file exactly once.
//!
//! A line is committed to the outbox together with the act that it records. Whichever process comes next
//! appends it, under the database's write lock, and looks at the end of the file first in case the one
//! before it died halfway.

use std::fs::{self, File};
use std::io::Write as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use rusqlite::params;

use super::AuditEvent;
use super::entry::{Attempt, AuditEntry, ChainLink, ChainPosition, ChainedLine};
use super::read::{Backwards, OVERLONG};
use crate::base::model::{Actor, Timestamp};
use crate::base::os::disk;
use crate::store::{Store, Tx};

struct Waiting {
    line: String,
    archive_as: Option<String>,
}

impl Tx<'_> {
    /// Records an event that succeeded. Returns the line's number in the chain.
    pub fn record(&self, by: &Actor, event: AuditEvent) -> Result<i64> {
        self.record_attempt(by, event, Attempt::default())
    }

    /// Records an event that took time or may have failed.
    pub fn record_attempt(&self, by: &Actor, event: AuditEvent, attempt: Attempt) -> Result<i64> {
        let position = self.run("SELECT seq + 1, hash FROM audit_head", |statement| {
            statement.query_row([], |row| {
                Ok(ChainPosition {
                    seq: row.get(0)?,
                    prev: row.get(1)?,
                })
            })
        })?;
        let seq = position.seq;
        let line = ChainedLine::new(by, event, attempt, position, &self.redactor)?;
        self.execute(
            "INSERT INTO audit_outbox (seq, line) VALUES (?, ?)",
            params![seq, line.text],
        )?;
        self.execute(
            "UPDATE audit_head SET seq = ?, hash = ?",
            params![seq, line.hash],
        )?;
        self.has_unflushed.set(true);
        Ok(seq)
    }

    /// Starts a new file and returns the old one's name. `acknowledged` is what was wrong with the old one.
    pub fn rotate_audit(&self, by: &Actor, acknowledged: Option<&str>) -> Result<String> {
        self.execute(
            "UPDATE audit_head SET start_seq = seq + 1, start_prev = hash",
            [],
        )?;
        self.execute(
            "UPDATE requests SET decision_seq = 0 WHERE status != 'pending' AND coalesce(decision_seq, 1) != 0",
            [],
        )?;
        let last: i64 = self.scalar("SELECT seq FROM audit_head", [])?;
        let archive = format!("audit-{last:010}-{}.log", Timestamp::now().local("%Y%m%d"));
        let event = AuditEvent::AuditRotate {
            archived_as: archive.clone(),
            acknowledged: acknowledged.map(str::to_owned),
        };
        let seq = self.record(by, event)?;
        self.execute(
            "UPDATE audit_outbox SET archive_as = ? WHERE seq = ?",
            params![archive, seq],
        )?;
        Ok(archive)
    }

    pub(in crate::store) fn drain_outbox(&self) -> Result<()> {
        let sql = "SELECT line, archive_as FROM audit_outbox ORDER BY seq";
        let waiting = self.rows(sql, [], |row| {
            Ok(Waiting {
                line: row.get(0)?,
                archive_as: row.get(1)?,
            })
        })?;
        let Some(newest) = waiting.last() else {
            return Ok(());
        };
        let path = self.home.audit_log();
        let archive_of = |row: &Waiting| {
            row.archive_as
                .as_ref()
                .map(|name| self.home.data().join(name))
        };
        // An archive exists only once every line before its rotation is in it.
        let resume_at = waiting
            .iter()
            .rposition(|row| archive_of(row).is_some_and(|archive| archive.exists()));
        let mut fragments = Vec::new();
        for run in waiting[resume_at.unwrap_or(0)..].chunk_by(|_, next| next.archive_as.is_none()) {
            if let Some(archive) = archive_of(&run[0]).filter(|archive| !archive.exists()) {
                disk::open_private(&path)?;
                fs::rename(&path, &archive).with_context(|| disk::failed("archive", &path))?;
            }
            let appended: String = self.scalar("SELECT appended FROM audit_head", [])?;
            let file = disk::open_private(&path)?;
            fragments.extend(
                append(&file, run, &appended).with_context(|| disk::failed("append to", &path))?,
            );
        }
        self.execute("DELETE FROM audit_outbox", [])?;
        self.execute("UPDATE audit_head SET appended = ?", [&newest.line])?;
        for text in fragments {
            self.record(&Actor::system(), AuditEvent::AuditTornWrite { text })?;
        }
        Ok(())
    }
}

impl Store {
    pub(in crate::store) fn has_waiting_lines(&self) -> Result<bool> {
        self.scalar("SELECT EXISTS (SELECT 1 FROM audit_outbox)", [])
    }

    /// The rotated files, oldest first.
    pub fn audit_archives(&self) -> Result<Vec<PathBuf>> {
        let folder = self.home.data();
        let mut archives = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| disk::failed("list", &folder))? {
            let entry = entry?;
            if entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with("audit-") && name.ends_with(".log"))
            {
                archives.push(entry.path());
            }
        }
        archives.sort();
        Ok(archives)
    }
}

/// Appends those of `waiting` that the file lacks. Returns an unfinished line that was nobody's, now cut off.
fn append(mut file: &File, waiting: &[Waiting], appended: &str) -> std::io::Result<Option<String>> {
    let mut backwards = Backwards::new(file)?;
    let fragment = backwards.next_line()?.unwrap_or_default();
    let last_line = backwards.next_line()?.unwrap_or_default();
    let position = |line: &[u8]| waiting.iter().position(|row| row.line.as_bytes() == line);
    let missing = &waiting[position(&last_line).map_or(0, |at| at + 1)..];
    let mut text: Vec<u8> = missing
        .iter()
        .flat_map(|row| [row.line.as_bytes(), b"\n"])
        .flatten()
        .copied()
        .collect();

    let follows_appended = ChainLink::of(appended.as_bytes())
        .zip(ChainLink::of(&last_line))
        .is_none_or(|(own, last)| own.prev == last.hash);
    let tore_appended =
        !fragment.is_empty() && follows_appended && appended.as_bytes().starts_with(&fragment);
    let mut stray = None;
    if tore_appended && last_line != appended.as_bytes() && position(&last_line).is_none() {
        text = [&appended.as_bytes()[fragment.len()..], b"\n", &text].concat();
    } else if text.starts_with(&fragment) {
        text.drain(..fragment.len());
    } else if fragment == OVERLONG || AuditEntry::parse(&fragment).is_some() {
        text.insert(0, b'\n');
    } else {
        file.set_len(file.metadata()?.len() - fragment.len() as u64)?;
        stray = Some(String::from_utf8_lossy(&fragment).into_owned());
    }
    file.write_all(&text)?;
    file.sync_data()?;
    Ok(stray)
}
