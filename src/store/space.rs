//! The space that the `data` folder takes, and giving the database's free pages back to the disk.
//!
//! With `auto_vacuum = INCREMENTAL`, pages can be given back a few at a time. A database that was
//! made without it has to be rewritten once by `VACUUM`, which holds the write lock throughout.

use std::fs;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use rusqlite::Connection;
use serde::Serialize;

use super::audit::ensure_not_stopped;
use super::{Store, WorkLeft};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::base::text::byte_size;

/// Up to this size a rewrite is over before a waiting hook would notice.
const QUICK_REWRITE_BYTES: i64 = 4 << 20;
const INCREMENTAL: u32 = 2;
const USED_BYTES: &str = "SELECT (page_count - freelist_count) * page_size
                          FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
/// What a row of `calls` takes besides its texts, with its share of the indexes and free space.
const CALL_OVERHEAD_BYTES: i64 = 70;
/// The same for a row of `requests`, of which a page holds only a few.
const CARD_OVERHEAD_BYTES: i64 = 1100;

/// Sizes in bytes. Those of the parts of the database are estimates.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SpaceUsed {
    /// All the files in the `data` folder.
    pub total_bytes: u64,
    /// With its write-ahead log.
    pub database_bytes: u64,
    pub call_bytes: u64,
    pub card_bytes: u64,
    pub file_version_bytes: u64,
    pub message_bytes: u64,
    /// Memories with their indexes, and the small tables.
    pub other_bytes: u64,
    /// Free pages, which new rows fill first.
    pub free_bytes: u64,
    /// With the indexes of its files.
    pub audit_bytes: u64,
    pub audit_files: usize,
}

/// Call this before a new database is first written to. It does nothing to an older one.
pub(super) fn prefer_incremental_vacuum(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")
}

/// Rewrites an older database if that is quick. Otherwise a prune does it. A failure leaves the
/// database as it was, and the prune that tries again reports the cause.
pub(super) fn rewrite_if_small(db: &Connection) {
    let rewrite = || {
        let mode: u32 = db.query_row("PRAGMA auto_vacuum", [], |row| row.get(0))?;
        let used: i64 = db.query_row(USED_BYTES, [], |row| row.get(0))?;
        if mode == INCREMENTAL || used > QUICK_REWRITE_BYTES {
            return Ok(());
        }
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    };
    if let Err(error) = rewrite() {
        tracing::debug!("the database was not rewritten: {error}");
    }
}

impl Store {
    /// Reads only an even sample of the calls, so that it stays quick.
    pub fn space_used(&self) -> Result<SpaceUsed> {
        let bytes = |sql: &str| anyhow::Ok(self.scalar::<f64>(sql, [])? as u64);
        let mut used = self.space_of_files()?;
        used.call_bytes = bytes(&format!(
            "WITH RECURSIVE
                 numbers (first, last) AS (
                     VALUES ((SELECT min(number) FROM calls), (SELECT max(number) FROM calls))),
                 steps (step) AS (VALUES (0) UNION ALL SELECT step + 1 FROM steps WHERE step < 499)
             SELECT (SELECT count(*) FROM calls) * coalesce({CALL_OVERHEAD_BYTES} + avg(
                 octet_length(concat(tool, summary, effect, subagent, changed_files, host_id,
                                     digest, rule, request_id, refusal_sign))), 0)
             FROM calls
             WHERE number IN (SELECT first + (last - first) * step / 499 FROM numbers, steps)"
        ))?;
        used.card_bytes = bytes(&format!(
            "SELECT total({CARD_OVERHEAD_BYTES} + octet_length(payload)) FROM requests"
        ))?;
        used.file_version_bytes = bytes("SELECT total(length(bytes)) FROM blobs")?;
        used.message_bytes = bytes(
            "SELECT total(octet_length(text) + octet_length(context)) FROM telegram_messages",
        )?;
        used.free_bytes = bytes(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
        )?;
        let named =
            used.call_bytes + used.card_bytes + used.file_version_bytes + used.message_bytes;
        used.other_bytes = bytes(USED_BYTES)?.saturating_sub(named);
        Ok(used)
    }

    fn space_of_files(&self) -> Result<SpaceUsed> {
        let folder = self.home.data();
        let cannot_list = || disk::failure_message("list", &folder);
        let mut used = SpaceUsed::default();
        for entry in fs::read_dir(&folder).with_context(cannot_list)? {
            let entry = entry.with_context(cannot_list)?;
            // Another process may have removed it this instant.
            let metadata = disk::unless_missing(entry.metadata()).with_context(cannot_list)?;
            let length = metadata.filter(|it| it.is_file()).map_or(0, |it| it.len());
            let name = entry.file_name().to_string_lossy().into_owned();
            used.total_bytes += length;
            if name.starts_with("mudpuppy.db") {
                used.database_bytes += length;
            } else if name.starts_with("audit") {
                used.audit_bytes += length;
                used.audit_files += usize::from(name.ends_with(".log") || name.ends_with(".gz"));
            }
        }
        Ok(used)
    }

    /// Whether giving free pages back takes a rewrite for which a hook would have to wait.
    pub fn needs_slow_rewrite(&self) -> Result<bool> {
        let is_large = self.scalar::<i64>(USED_BYTES, [])? > QUICK_REWRITE_BYTES;
        Ok(is_large && self.free_page_count()? > 0 && !self.can_shrink_in_steps()?)
    }

    /// Shrinks the database's file to the pages that are in use.
    pub fn give_space_back(&self, stop: &StopSignal) -> Result<()> {
        if self.free_page_count()? == 0 {
            return Ok(());
        }
        if !self.can_shrink_in_steps()? {
            self.rewrite()?;
        }
        self.write_in_steps(|tx| {
            ensure_not_stopped(stop)?;
            let free_before = tx.free_page_count()?;
            // It frees one page for each row that is read.
            tx.rows("PRAGMA incremental_vacuum(16)", [], |_| Ok(()))?;
            let has_more = (1..free_before).contains(&tx.free_page_count()?);
            Ok(if has_more {
                WorkLeft::More
            } else {
                WorkLeft::None
            })
        })?;
        self.empty_write_ahead_log()
    }

    fn free_page_count(&self) -> Result<i64> {
        self.scalar("PRAGMA freelist_count", [])
    }

    fn can_shrink_in_steps(&self) -> Result<bool> {
        Ok(self.scalar::<u32>("PRAGMA auto_vacuum", [])? == INCREMENTAL)
    }

    /// This is one transaction, so a kill or a full disk leaves the database as it was.
    fn rewrite(&self) -> Result<()> {
        // SQLite makes a temporary copy, and then puts that through the write-ahead log.
        let needed = 2 * self.scalar::<i64>(USED_BYTES, [])?.unsigned_abs();
        let volume = rustix::fs::statvfs(self.home.data())?;
        ensure!(
            volume.f_bavail.saturating_mul(volume.f_frsize) >= needed,
            "the database has to be rewritten once, which needs {} of free disk space",
            byte_size(needed)
        );
        let rewritten = self
            .db
            .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
        self.empty_write_ahead_log()?;
        rewritten.map_err(|error| self.explain(error))
    }

    /// The file shrinks only once the log has been copied into it. If another process is in the way,
    /// a later checkpoint does that.
    fn empty_write_ahead_log(&self) -> Result<()> {
        // `TRUNCATE` keeps writers out, so it must find little to copy and must wait for nobody.
        let checkpoint = || {
            let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE;
            let db = Connection::open_with_flags(self.home.database(), flags)?;
            db.query_row("PRAGMA user_version", [], |_| Ok(()))?;
            db.busy_timeout(Duration::ZERO)?;
            db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
            db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
        };
        checkpoint().map_err(|error| self.explain(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_small_older_database_is_rewritten_when_it_is_opened() {
        for (bytes, expected_mode) in [(1_000_000, INCREMENTAL), (5_000_000, 0)] {
            let folder = tempfile::tempdir().unwrap();
            let db = Connection::open(folder.path().join("old.db")).unwrap();
            let fill = format!("CREATE TABLE ballast AS SELECT zeroblob({bytes})");
            db.execute_batch(&fill).unwrap();
            prefer_incremental_vacuum(&db).unwrap();
            rewrite_if_small(&db);
            let mode = db.query_row("PRAGMA auto_vacuum", [], |row| row.get(0));
            assert_eq!(mode, Ok(expected_mode));
        }
    }
}
