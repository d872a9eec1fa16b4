//! Gets each line into the audit log exactly once.
//!
//! A line is committed to an outbox table together with the work that it records. The next process
//! to flush appends it, under the database's write lock. That process reads the end of the file
//! first, in case another one died halfway through the same append.

use std::fs::{self, File};
use std::io::Write as _;

use anyhow::{Context as _, Result};
use rusqlite::params;

use super::entry::{Attempt, AuditEntry, ChainLink, ChainPosition, ChainedLine};
use super::files::exists_in_any_form;
use super::read::{OVERLONG, ReverseLines};
use super::{AuditEvent, index};
use crate::base::model::{Actor, Timestamp};
use crate::base::os::disk;
use crate::store::{Store, Tx};

struct WaitingLine {
    line: String,
    /// If set, the log is renamed to this, and the line starts a new file.
    archive_as: Option<String>,
}

impl Tx<'_> {
    /// Records an event that succeeded. Returns the line's number in the chain.
    pub fn record(&self, by: &Actor, event: AuditEvent) -> Result<i64> {
        self.record_attempt(by, event, Attempt::default())
    }

    /// Records an event that took time or may have failed.
    pub fn record_attempt(&self, by: &Actor, event: AuditEvent, attempt: Attempt) -> Result<i64> {
        if self.is_audit_file_full()? {
            self.close_audit_file()?;
        }
        self.add_line(by, event, attempt)
    }

    fn is_audit_file_full(&self) -> Result<bool> {
        let sql = "SELECT file_limit <= ?
                          AND NOT EXISTS (SELECT 1 FROM audit_outbox WHERE archive_as IS NOT NULL)
                   FROM audit_head";
        self.scalar(sql, [i64::try_from(self.audit_log_length())?])
    }

    fn add_line(&self, by: &Actor, event: AuditEvent, attempt: Attempt) -> Result<i64> {
        let position = self.row("SELECT seq + 1, hash FROM audit_head", [], |row| {
            Ok(ChainPosition {
                seq: row.get(0)?,
                prev: row.get(1)?,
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
        self.needs_flush.set(true);
        Ok(seq)
    }

    /// Starts a new file in which the chain goes on.
    pub(super) fn close_audit_file(&self) -> Result<()> {
        let name = self.name_for_closed_file()?;
        let event = AuditEvent::AuditFileClosed {
            closed_as: name.clone(),
        };
        self.start_file(&Actor::system(), event, &name)
    }

    /// Starts a new log, and returns the name that `audit.log` gets. `acknowledged` says what was
    /// wrong with the old log, if anything.
    pub fn rotate_audit(&self, by: &Actor, acknowledged: Option<&str>) -> Result<String> {
        self.execute(
            "UPDATE audit_head SET start_seq = seq + 1, start_prev = hash",
            [],
        )?;
        // `verify` reads only the new log, so it must not look for earlier decisions there.
        self.execute(
            "UPDATE requests SET decision_seq = 0
             WHERE status != 'pending' AND coalesce(decision_seq, 1) != 0",
            [],
        )?;
        self.execute("UPDATE audit_files SET is_rotated = 1", [])?;
        self.forget_missing_rotated_files()?;
        let name = self.name_for_closed_file()?;
        let event = AuditEvent::AuditRotate {
            archived_as: name.clone(),
            acknowledged: acknowledged.map(str::to_owned),
        };
        self.start_file(by, event, &name)?;
        self.execute("UPDATE audit_files SET is_rotated = 1", [])?;
        Ok(name)
    }

    fn name_for_closed_file(&self) -> Result<String> {
        let last: i64 = self.scalar("SELECT seq FROM audit_head", [])?;
        let day = Timestamp::now().local("%Y%m%d");
        Ok(format!("audit-{last:010}-{day}.log"))
    }

    /// Records `event` as the first line of a new file. The old one gets the name `closed_as`.
    fn start_file(&self, by: &Actor, event: AuditEvent, closed_as: &str) -> Result<()> {
        let seq = self.add_line(by, event, Attempt::default())?;
        self.execute(
            "UPDATE audit_outbox SET archive_as = ? WHERE seq = ?",
            params![closed_as, seq],
        )?;
        let sql = "INSERT INTO audit_files (name, is_rotated) VALUES (?, 0)";
        self.execute(sql, [closed_as])
    }

    /// Moves every waiting line from the outbox to the file.
    pub(in crate::store) fn append_audit_lines(&self) -> Result<()> {
        let sql = "SELECT line, archive_as FROM audit_outbox ORDER BY seq";
        let waiting = self.rows(sql, [], |row| {
            Ok(WaitingLine {
                line: row.get(0)?,
                archive_as: row.get(1)?,
            })
        })?;
        let Some(newest) = waiting.last() else {
            return Ok(());
        };
        let path = self.home.audit_log();
        let archive_of = |row: &WaitingLine| Some(self.home.data().join(row.archive_as.as_ref()?));
        // An archive is made only when every earlier line is in it, so those lines are done.
        let resume_at = waiting
            .iter()
            .rposition(|row| archive_of(row).is_some_and(|archive| exists_in_any_form(&archive)))
            .unwrap_or(0);
        let last_appended: String = self.scalar("SELECT appended FROM audit_head", [])?;
        let mut stray_fragments = Vec::new();
        for lines_of_one_file in waiting[resume_at..].chunk_by(|_, next| next.archive_as.is_none())
        {
            if let Some(archive) = archive_of(&lines_of_one_file[0])
                && !exists_in_any_form(&archive)
            {
                // The log may have been deleted, and the rename needs a file.
                let old_file = disk::open_private(&path)?;
                // Nothing will be appended to it again, so a torn end has to be repaired now.
                let stray = append(&old_file, &[], last_appended.as_bytes())
                    .with_context(|| disk::failure_message("append to", &path))?;
                stray_fragments.extend(stray);
                fs::rename(&path, &archive)
                    .with_context(|| disk::failure_message("archive", &path))?;
                index::rename(&path, &archive);
            }
            let file = disk::open_private(&path)?;
            let old_length = file.metadata()?.len();
            let stray = append(&file, lines_of_one_file, last_appended.as_bytes())
                .with_context(|| disk::failure_message("append to", &path))?;
            index::note_growth(&file, &path, old_length, file.metadata()?.len());
            stray_fragments.extend(stray);
        }
        self.execute("DELETE FROM audit_outbox", [])?;
        self.execute("UPDATE audit_head SET appended = ?", [&newest.line])?;
        for text in stray_fragments {
            let event = AuditEvent::AuditTornWrite { text };
            self.add_line(&Actor::system(), event, Attempt::default())?;
        }
        Ok(())
    }
}

impl Store {
    pub(in crate::store) fn has_waiting_audit_lines(&self) -> Result<bool> {
        self.scalar("SELECT EXISTS (SELECT 1 FROM audit_outbox)", [])
    }

    /// It is 0 if the file cannot be examined. An append reports why.
    pub(super) fn audit_log_length(&self) -> u64 {
        fs::metadata(self.home.audit_log()).map_or(0, |file| file.len())
    }
}

/// Appends the waiting lines that the file lacks, and repairs a torn end. If the file ends in an
/// unfinished line that is not ours, that is cut off and returned.
fn append(
    mut file: &File,
    waiting: &[WaitingLine],
    last_appended: &[u8],
) -> std::io::Result<Option<String>> {
    let mut lines_from_end = ReverseLines::new(file)?;
    // The fragment is whatever follows the last newline. It is empty unless a write was torn.
    let fragment = lines_from_end.next_line()?.unwrap_or_default();
    let last_line = lines_from_end.next_line()?.unwrap_or_default();

    let already_written = waiting
        .iter()
        .position(|row| row.line.as_bytes() == last_line)
        .map_or(0, |index| index + 1);
    let mut text = Vec::new();
    for row in &waiting[already_written..] {
        text.extend_from_slice(row.line.as_bytes());
        text.push(b'\n');
    }

    let mut stray = None;
    if already_written == 0 && is_start_of_last_appended(&fragment, &last_line, last_appended) {
        // A line that was whole once has lost its end, so restore that first.
        text = [&last_appended[fragment.len()..], b"\n", &text].concat();
    } else if text.starts_with(&fragment) {
        // Nothing is torn, or an earlier try at this append was.
        text.drain(..fragment.len());
    } else if fragment == OVERLONG || AuditEntry::parse(&fragment).is_some() {
        // Someone else's line lacks only its newline, or is too long to move.
        text.insert(0, b'\n');
    } else {
        file.set_len(file.metadata()?.len() - fragment.len() as u64)?;
        stray = Some(String::from_utf8_lossy(&fragment).into_owned());
    }
    file.write_all(&text)?;
    file.sync_data()?;
    Ok(stray)
}

/// Says whether `fragment`, which follows `last_line`, is what remains of the last appended line.
fn is_start_of_last_appended(fragment: &[u8], last_line: &[u8], last_appended: &[u8]) -> bool {
    let is_in_its_place = match (ChainLink::of(last_appended), ChainLink::of(last_line)) {
        (Some(appended), Some(before)) => appended.prev == before.hash,
        _ => true,
    };
    !fragment.is_empty()
        && last_appended.starts_with(fragment)
        && last_line != last_appended
        && is_in_its_place
}
