//! The database as a whole: checking it, copying it, and whether anyone has it open.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use rusqlite::backup::Backup;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{Store, Tx};
use crate::base::os::home::Home;

/// The database as it was at one moment, however long the copying takes.
pub struct DatabaseSnapshot(Connection);

impl Store {
    /// The first thing that SQLite finds wrong.
    pub fn damage(&self) -> Option<String> {
        self.scalar::<String>("PRAGMA integrity_check(1)", [])
            .map_or_else(
                |error| Some(format!("{error:#}")),
                |found| Some(found).filter(|found| found != "ok"),
            )
    }

    /// A database that cannot be opened is not.
    pub fn is_in_use(home: &Home) -> bool {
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
    /// Under the write lock, so that files read at the same time agree with it.
    pub fn freeze(&self) -> Result<DatabaseSnapshot> {
        let db =
            Connection::open_with_flags(self.home.database(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.execute_batch("BEGIN")?;
        db.query_row("SELECT seq FROM audit_head", [], |_| Ok(()))?;
        Ok(DatabaseSnapshot(db))
    }
}

impl DatabaseSnapshot {
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let mut copy = Connection::open(path)?;
        Backup::new(&self.0, &mut copy)?
            .run_to_completion(i32::MAX, Duration::ZERO, None)
            .context("cannot copy the database")
    }
}
