//! The SQLite database and the audit log. All SQL is in this layer.
//!
//! Several processes share one database, and it is their only source of truth. Methods of
//! [`Store`] read. Methods of [`Tx`] write, inside [`Store::write`].
//!
//! Outside text comes in only as [`Masked`](crate::base::text::redact::Masked) values. The one
//! exception is `put_blob`, which keeps the exact bytes of the owner's files for undo.
//!
//! Some tables and columns have other names than the code uses, because the schema is released.

pub mod audit;
mod blobs;
mod calls;
mod columns;
mod database_file;
mod files;
mod gate;
pub mod halt_file;
mod heartbeat;
mod jobs;
mod legacy;
mod maintenance;
pub mod memory;
mod notices;
mod opening;
mod prune;
mod requests;
mod session_notes;
mod session_prompts;
mod sessions;
mod space;
mod steps;
mod telegram;
mod telegram_answers;
mod telegram_messages;
mod watcher;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OptionalExtension as _, Params, Row, Statement};

pub use database_file::DatabaseFile;
pub use gate::StoredPassphrase;
pub use legacy::OldDatabase;
pub use notices::listen_for_news;
pub use prune::{PruneCounts, PruneScope};
pub use requests::{DecisionRecord, RequestFilter};
pub use sessions::StoredPrompt;
pub use space::SpaceUsed;
pub use steps::WorkLeft;
pub use telegram_messages::MessageFilter;
pub use watcher::{StoreWatcher, block_until, wait_for};

use crate::base::config::secrets;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;

/// One connection to a home's database.
pub struct Store {
    db: Connection,
    home: Home,
    file: DatabaseFile,
    busy_timeout: Duration,
    /// Whether a transaction has begun and has not been ended by this code.
    expects_transaction: Cell<bool>,
    /// The files that the open transaction has written. A rollback does not take those back.
    written_files: RefCell<Vec<PathBuf>>,
    /// How long `write_in_steps` has held the write lock since it last paused.
    time_in_steps: Cell<Duration>,
    /// Set when a transaction has added lines for the audit log or a daily log.
    needs_flush: Cell<bool>,
    /// Why the last flush failed, if it did.
    flush_failure: RefCell<Option<String>>,
}

/// An open write transaction. It dereferences to the store, so it can read as well.
pub struct Tx<'a> {
    store: &'a Store,
    /// Knows the secrets as they were when the transaction began.
    pub redactor: Redactor,
}

impl Store {
    /// Runs `work` as one transaction, then appends the log lines that it recorded.
    ///
    /// Inside another `write` this is a savepoint, so a failure undoes only the inner work.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let tx = self.new_tx()?;
        if self.expects_transaction.get() {
            return self.atomically(|| work(&tx));
        }
        let (value, has_news) = self.atomically(|| Ok((work(&tx)?, self.take_news()?)))?;
        if self.needs_flush.take() {
            self.flush();
        }
        if has_news {
            self.report_news();
        }
        Ok(value)
    }

    /// Moves committed lines from their outboxes to the audit log and the daily logs.
    ///
    /// The work that they record is done, so a failure here is not the caller's error. The lines
    /// stay in the database, and [`Self::flush_problem`] says why.
    pub fn flush(&self) {
        let audit_log = self
            .empty_outbox(Self::has_waiting_audit_lines, |tx| tx.append_audit_lines())
            .context("audit lines are waiting in the database");
        self.note_whether_audit_lines_wait(audit_log.is_err());
        let daily_logs = self
            .empty_outbox(Self::has_waiting_log_changes, |tx| tx.apply_log_changes())
            .context("a daily log is not up to date");
        let failure = audit_log.and(daily_logs).err();
        let failure = failure.map(|error| format!("{error:#}"));
        if let Some(failure) = &failure {
            tracing::warn!("{failure}");
        }
        self.flush_failure.replace(failure);
    }

    pub fn flush_problem(&self) -> Option<String> {
        self.flush_failure.borrow().clone()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn file(&self) -> &DatabaseFile {
        &self.file
    }

    /// Replaces a file as [`disk::replace`] does. If the open transaction fails afterwards, its
    /// error says that the file has been written all the same.
    pub fn replace_file(&self, path: &Path, expected: &[u8], bytes: &[u8]) -> Result<()> {
        disk::replace(path, expected, bytes)?;
        if self.expects_transaction.get() {
            self.written_files.borrow_mut().push(path.to_owned());
        }
        Ok(())
    }

    fn new_tx(&self) -> Result<Tx<'_>> {
        let redactor = secrets::redactor(&self.home)?;
        Ok(Tx {
            store: self,
            redactor,
        })
    }

    fn is_in_transaction(&self) -> bool {
        !self.db.is_autocommit()
    }

    fn empty_outbox(
        &self,
        has_waiting: fn(&Self) -> Result<bool>,
        write_batch: fn(&Tx) -> Result<()>,
    ) -> Result<()> {
        while has_waiting(self)? {
            let tx = self.new_tx()?;
            // This commit need not survive a power cut. If it is lost, the next flush finds the
            // lines in the file and does not write them again.
            self.db.execute_batch("PRAGMA synchronous = NORMAL")?;
            let written = self.atomically(|| write_batch(&tx));
            self.db.execute_batch("PRAGMA synchronous = FULL")?;
            written?;
        }
        Ok(())
    }

    /// Commits if `work` succeeds, and rolls back if it fails or panics.
    fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_nested = self.expects_transaction.get();
        let statements = if is_nested { SAVEPOINT } else { TRANSACTION };
        self.execute(statements.begin, [])?;
        self.expects_transaction.set(true);
        let earlier_files = self.written_files.borrow().len();
        // A server outlives a panic in one call, and must not go on inside that call's transaction.
        let result = catch_unwind(AssertUnwindSafe(|| {
            let value = work()?;
            self.execute(statements.commit, [])?;
            if !is_nested {
                // A commit to a file that has gone meanwhile must not be acknowledged.
                self.file.check()?;
            }
            Ok(value)
        }));
        self.expects_transaction.set(is_nested);
        let has_committed = matches!(result, Ok(Ok(_)));
        let written = self.written_files.borrow()[earlier_files..].to_vec();
        if !is_nested {
            self.written_files.take();
        }
        // After some errors SQLite has already rolled back by itself.
        if !has_committed && self.is_in_transaction() {
            self.db.execute_batch(statements.rollback)?;
        }
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        result.map_err(|error| admit_written_files(error, &written))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.run(sql, |statement| statement.execute(params))?;
        Ok(())
    }

    /// Runs a conditional update, and says whether it changed a row.
    fn update_one(&self, sql: &str, params: impl Params) -> Result<bool> {
        let changed = self.run(sql, |statement| statement.execute(params))?;
        Ok(changed == 1)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.run(sql, |statement| {
            statement.query_map(params, read)?.collect()
        })
    }

    /// Reads the first row, and fails if there is none.
    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.run(sql, |statement| statement.query_row(params, read))
    }

    fn optional_row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.run(sql, |statement| {
            statement.query_row(params, read).optional()
        })
    }

    /// Reads the first column of every row.
    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// Reads the first column of the first row.
    fn scalar<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.row(sql, params, |row| row.get(0))
    }

    fn run<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut Statement) -> rusqlite::Result<T>,
    ) -> Result<T> {
        if !self.is_in_transaction() {
            // A full disk can make SQLite roll back. Each later statement would commit alone.
            ensure!(
                !self.expects_transaction.get(),
                disk::failure_message("write to", &self.home.database())
            );
            self.file.check()?;
        }
        self.db
            .prepare_cached(sql)
            .and_then(|mut statement| work(&mut statement))
            .map_err(|error| self.explain(error))
    }

    /// Turns the SQLite errors that an owner can do something about into advice.
    fn explain(&self, error: rusqlite::Error) -> anyhow::Error {
        let path = self.home.database();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => anyhow!(
                "another process has kept {} to itself for {} s; if it is stopped, \
                 continue or end it",
                path.display(),
                self.busy_timeout.as_secs_f32()
            ),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => anyhow!(
                "{} is damaged, and was left as it is; run: mudpuppy restore BACKUP",
                path.display()
            ),
            Some(
                ErrorCode::ReadOnly
                | ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen,
            ) => anyhow!("{}: {error}", disk::failure_message("write to", &path)),
            _ => error.into(),
        }
    }
}

fn admit_written_files(error: anyhow::Error, written: &[PathBuf]) -> anyhow::Error {
    if written.is_empty() {
        return error;
    }
    let names: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
    error.context(format!(
        "{} has been written, but that could not be recorded",
        names.join(" and ")
    ))
}

impl Drop for Store {
    fn drop(&mut self) {
        self.file.prepare_to_close(&self.db);
    }
}

impl Deref for Tx<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

struct TransactionSql {
    begin: &'static str,
    commit: &'static str,
    rollback: &'static str,
}

/// `IMMEDIATE` takes the write lock at once, so what the transaction reads stays true.
const TRANSACTION: TransactionSql = TransactionSql {
    begin: "BEGIN IMMEDIATE",
    commit: "COMMIT",
    rollback: "ROLLBACK",
};

const SAVEPOINT: TransactionSql = TransactionSql {
    begin: "SAVEPOINT nested",
    commit: "RELEASE nested",
    rollback: "ROLLBACK TO nested; RELEASE nested",
};

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn scratch_store() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        disk::create_folder(&home.data()).unwrap();
        (folder, Store::open(&home).unwrap())
    }

    #[test]
    fn a_panic_leaves_no_transaction_open() {
        let (_folder, store) = scratch_store();
        assert!(catch_unwind(AssertUnwindSafe(|| store.write::<()>(|_| panic!("a bug")))).is_err());
        assert!(store.db.is_autocommit());
    }

    #[test]
    fn nothing_is_stored_after_sqlite_has_rolled_back_by_itself() {
        let (_folder, store) = scratch_store();
        let result = store.write(|tx| {
            tx.db.execute_batch("ROLLBACK")?;
            assert!(tx.write(|tx| tx.count_rule_hit("nested")).is_err());
            tx.count_rule_hit("rule")
        });
        assert!(result.is_err());
        assert!(store.rule_hits().unwrap().is_empty());
    }

    #[test]
    fn a_failed_transaction_names_only_the_files_that_it_has_written() {
        let (folder, store) = scratch_store();
        let write = |tx: &Tx, name| tx.replace_file(&folder.path().join(name), b"", b"new");
        store.write(|tx| write(tx, "earlier.md")).unwrap();
        let failed = store.write::<()>(|tx| {
            tx.write(|tx| write(tx, "SOUL.md"))?;
            anyhow::bail!("the disk is full")
        });
        let message = format!("{:#}", failed.unwrap_err());
        assert!(message.contains("SOUL.md has been written"), "{message}");
        assert!(message.ends_with("the disk is full"), "{message}");
        assert!(!message.contains("earlier.md"), "{message}");
    }

    #[test]
    fn a_commit_to_a_file_that_was_deleted_meanwhile_is_not_acknowledged() {
        let (_folder, store) = scratch_store();
        let result = store.write(|tx| {
            std::fs::remove_file(tx.home.database())?;
            tx.count_rule_hit("rule")
        });
        assert!(result.unwrap_err().to_string().contains("is missing"));
    }
}
