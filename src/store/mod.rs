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
mod calls;
mod columns;
mod files;
mod gate;
mod heartbeat;
mod jobs;
mod legacy;
mod maintenance;
pub mod memory;
mod notices;
mod requests;
mod session_notes;
mod session_prompts;
mod sessions;
mod steps;
mod telegram;
mod telegram_answers;
mod telegram_messages;
mod watcher;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OptionalExtension as _, Params, Row, Statement};
use rusqlite_migration::{M, Migrations};

pub use gate::StoredPassphrase;
pub use legacy::OldDatabase;
pub use notices::listen_for_news;
pub use requests::{DecisionRecord, RequestFilter};
pub use sessions::StoredPrompt;
pub use steps::WorkLeft;
pub use telegram_messages::MessageFilter;
pub use watcher::{StoreWatcher, block_until, wait_for};

use crate::base::config::secrets;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;

/// Only ever add to this list. Users' databases have already run the migrations that are in it.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../assets/migrations/001.sql")),
    M::up(include_str!("../../assets/migrations/002.sql")),
    M::up(include_str!("../../assets/migrations/003.sql")),
    M::up(include_str!("../../assets/migrations/004.sql")),
    M::up(include_str!("../../assets/migrations/005.sql")),
];

/// How long a write waits for another process to finish its own.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// Enough for another process to close the database, which locks it for a moment.
const SHORT_BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// One connection to a home's database.
pub struct Store {
    db: Connection,
    home: Home,
    busy_timeout: Duration,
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
    /// Opens the database, creating and migrating it if necessary.
    pub fn open(home: &Home) -> Result<Self> {
        let db = connect(home, BUSY_TIMEOUT).with_context(|| {
            format!(
                "cannot open {}; it was left as it is. Check its permissions and free space, \
                 or run: mudpuppy restore BACKUP",
                home.database().display()
            )
        })?;
        Ok(Self::with_connection(db, home, BUSY_TIMEOUT))
    }

    /// Opens the database for a reader that would rather fail than wait for another process.
    pub fn open_without_waiting(home: &Home) -> Result<Self> {
        let db = connect(home, SHORT_BUSY_TIMEOUT).with_context(|| {
            let path = home.database();
            format!("cannot read {} just now", path.display())
        })?;
        Ok(Self::with_connection(db, home, SHORT_BUSY_TIMEOUT))
    }

    fn with_connection(db: Connection, home: &Home, busy_timeout: Duration) -> Self {
        Self {
            db,
            home: home.clone(),
            busy_timeout,
            needs_flush: Cell::new(false),
            flush_failure: RefCell::new(None),
        }
    }

    /// Runs `work` as one transaction, then appends the log lines that it recorded.
    ///
    /// Inside another `write` this is a savepoint, so a failure undoes only the inner work.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let tx = self.new_tx()?;
        if self.is_in_transaction() {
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
        let statements = if self.is_in_transaction() {
            SAVEPOINT
        } else {
            TRANSACTION
        };
        self.execute(statements.begin, [])?;
        // A server outlives a panic in one call, and must not go on inside that call's transaction.
        let result = catch_unwind(AssertUnwindSafe(|| {
            let value = work()?;
            self.execute(statements.commit, [])?;
            Ok(value)
        }));
        let has_committed = matches!(result, Ok(Ok(_)));
        // After some errors SQLite has already rolled back by itself.
        if !has_committed && self.is_in_transaction() {
            self.db.execute_batch(statements.rollback)?;
        }
        result.unwrap_or_else(|panic| resume_unwind(panic))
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

fn connect(home: &Home, busy_timeout: Duration) -> Result<Connection> {
    // Create the file as private, because SQLite gives its journal files the same mode. An
    // existing file is not touched: closing it would drop this process's locks on it.
    if !home.database().exists() {
        disk::open_private(&home.database())?;
    }
    let mut db = Connection::open(home.database())?;
    db.busy_timeout(busy_timeout)?;
    db.set_prepared_statement_cache_capacity(96);
    // Without this, a statement with a bound LIMIT is compiled again on every use.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    migrate(&mut db, home)?;
    Ok(db)
}

fn migrate(db: &mut Connection, home: &Home) -> Result<()> {
    let version = db.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
    ensure!(
        version <= MIGRATIONS.len(),
        "a newer mudpuppy wrote it (format {version}); upgrade this one"
    );
    if version < MIGRATIONS.len() {
        // Switching to WAL does not wait for other writers, so processes take turns.
        let lock = disk::open_private(&home.data().join("migrate.lock"))?;
        lock.lock()?;
        db.execute_batch("PRAGMA journal_mode = WAL")?;
        Migrations::from_slice(MIGRATIONS).to_latest(db)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates a home whose database has had only the first `version` migrations.
    fn old_home(folder: &tempfile::TempDir, version: usize) -> (Home, Connection) {
        let home = Home::at(folder.path()).unwrap();
        disk::create_folder(&home.data()).unwrap();
        let mut db = Connection::open(home.database()).unwrap();
        Migrations::from_slice(MIGRATIONS)
            .to_version(&mut db, version)
            .unwrap();
        (home, db)
    }

    #[test]
    fn held_memories_of_an_earlier_import_become_a_batch_that_the_phone_is_not_sent() {
        let folder = tempfile::tempdir().unwrap();
        let (home, db) = old_home(&folder, 4);
        let insert = r#"
            INSERT INTO memories (id, kind, content, content_hash, sameness, entry_type, source,
                confidence, importance, tags, created_at, updated_at, status, pinned, seen)
            SELECT value, 'fact', 'Dig', '', '', 'fact', '', 1, 5, '[]', 0, 0, 'held', 0, 0
            FROM json_each('[1, 2, 3]');
            INSERT INTO memory_acts (id, label) VALUES (9, 'Imported memories');
            INSERT INTO memory_events (memory_id, at, actor, what, act) VALUES
                (1, 0, 'agent:a', '{"event":"seen","session":"s"}', NULL),
                (2, 0, 'owner', '{"event":"imported","seen":0,"active":true}', 9),
                (3, 0, 'owner', '{"event":"imported","seen":0,"active":true}', 9);"#;
        db.execute_batch(insert).unwrap();

        let store = Store::open(&home).unwrap();
        assert_eq!(store.held_ids_of_import(9).unwrap(), [2, 3]);
        assert_eq!(store.held_ids_from_agents(10).unwrap(), [1]);
    }

    #[test]
    fn sessions_from_before_they_had_timelines_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (home, db) = old_home(&folder, 3);
        let insert =
            "INSERT INTO agent_sessions VALUES ('a:1', 'a', '/shop/src', '/shop', 5, 6, 7)";
        db.execute(insert, []).unwrap();

        let session = Store::open(&home)
            .unwrap()
            .agent_session("a:1")
            .unwrap()
            .unwrap();
        assert_eq!(session.folder, "/shop/src");
        assert_eq!(session.project.as_deref(), Some("/shop"));
        assert_eq!([session.started_at.0, session.last_seen_at.0], [5, 6]);
        assert_eq!(session.ended_at.map(|time| time.0), Some(7));
    }

    #[test]
    fn a_panic_leaves_no_transaction_open() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        disk::create_folder(&home.data()).unwrap();
        let store = Store::open(&home).unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| store.write::<()>(|_| panic!("a bug")))).is_err());
        assert!(store.db.is_autocommit());
    }
}
