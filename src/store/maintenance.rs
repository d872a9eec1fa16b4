//! Operations on the whole database: checking it, copying it, and seeing whether it is in use.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use rusqlite::backup::Backup;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{Store, Tx};
use crate::base::os::home::Home;

/// The database as it was at one moment, however long the copying takes.
pub struct DatabaseSnapshot(Connection);

impl Store {
    /// Says whether there is a database file with anything in it. SQLite would take a missing or
    /// empty one for a new database, and would delete the write-ahead log beside it.
    pub fn has_database_file(home: &Home) -> bool {
        home.database().metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Runs SQLite's integrity check, and returns the first fault that it finds.
    pub fn integrity_problem(&self) -> Option<String> {
        match self.scalar::<String>("PRAGMA integrity_check(1)", []) {
            Ok(finding) if finding == "ok" => None,
            Ok(finding) => Some(finding),
            Err(error) => Some(format!("{error:#}")),
        }
    }

    /// Says whether another process has the database open. A database that cannot be opened at all
    /// is not in use.
    pub fn is_in_use(home: &Home) -> bool {
        if !Self::has_database_file(home) {
            return false;
        }
        let exclusive =
            Connection::open_with_flags(home.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)
                .and_then(|db| {
                    db.busy_timeout(Duration::from_millis(500))?;
                    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
                });
        exclusive.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

impl Tx<'_> {
    /// Takes a snapshot. This needs the write lock, so that files which are read in the same
    /// transaction agree with the snapshot.
    pub fn snapshot(&self) -> Result<DatabaseSnapshot> {
        let db =
            Connection::open_with_flags(self.home.database(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.execute_batch("BEGIN")?;
        // A read transaction fixes its view only with its first read.
        db.query_row("SELECT seq FROM audit_head", [], |_| Ok(()))?;
        Ok(DatabaseSnapshot(db))
    }
}

impl DatabaseSnapshot {
    /// Fails if the database is damaged, because such a copy could not be restored.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let mut copy = Connection::open(path)?;
        Backup::new(&self.0, &mut copy)?
            .run_to_completion(i32::MAX, Duration::ZERO, None)
            .context("cannot copy the database")?;
        let finding = copy
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))
            .unwrap_or_else(|error| error.to_string());
        ensure!(
            finding == "ok",
            "the database is damaged ({finding}), so a backup of it could not be restored; \
             copy the home's folder instead, or restore an earlier backup"
        );
        Ok(())
    }
}
