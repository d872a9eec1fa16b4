//! All SQL, and the audit file. The database is the only source of truth between processes.

pub mod audit;
mod columns;
mod files;
mod gate;
mod heartbeat;
mod jobs;
mod legacy;
pub mod memory;
mod requests;
mod session_notes;
mod telegram;
mod watcher;
mod whole;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Params, Row, Statement};
use rusqlite_migration::{M, Migrations};

pub use gate::Passphrase;
pub use legacy::OldDatabase;
pub use requests::{Decision, RequestFilter};
pub use telegram::MessageFilter;
pub use watcher::{StoreWatcher, block_until, wait_for};

use crate::base::config::secrets;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;

/// Add only: users' databases have run the ones that are here.
const MIGRATIONS: &[M] = &[M::up(include_str!("../../assets/migrations/001.sql"))];

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Store {
    db: Connection,
    home: Home,
    /// Whether this connection has committed lines that it has not yet tried to move to their files.
    has_unflushed: Cell<bool>,
    flush_failure: RefCell<Option<String>>,
}

/// Proof that a write transaction is open.
pub struct Tx<'a> {
    store: &'a Store,
    pub redactor: Redactor,
}

impl Store {
    pub fn open(home: &Home) -> Result<Self> {
        let db = connect(home).with_context(|| {
            format!(
                "cannot open {}; it was left as it is. Check its permissions and free space, or run: mudpuppy restore BACKUP",
                home.database().display()
            )
        })?;
        Ok(Self {
            db,
            home: home.clone(),
            has_unflushed: Cell::new(false),
            flush_failure: RefCell::new(None),
        })
    }

    /// Runs `work` as one transaction, then appends the audit lines that it recorded.
    /// Inside another `write` it is a savepoint: its failure undoes its own part only.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let tx = Tx {
            store: self,
            redactor: secrets::redactor(&self.home)?,
        };
        let value = self.atomically(|| work(&tx))?;
        if self.db.is_autocommit() && self.has_unflushed.take() {
            self.flush();
        }
        Ok(value)
    }

    /// Moves waiting lines to the audit log and the daily logs. If that fails they keep waiting, and `flush_problem` says why.
    pub fn flush(&self) {
        let drain =
            |is_waiting: fn(&Self) -> Result<bool>, step: fn(&Tx) -> Result<()>| -> Result<()> {
                while is_waiting(self)? {
                    let tx = Tx {
                        store: self,
                        redactor: secrets::redactor(&self.home)?,
                    };
                    // Losing this commit to a power cut is harmless: the lines are then found in the file.
                    self.db.execute_batch("PRAGMA synchronous = NORMAL")?;
                    let drained = self.atomically(|| step(&tx));
                    self.db.execute_batch("PRAGMA synchronous = FULL")?;
                    drained?;
                }
                Ok(())
            };
        let audit = drain(Self::has_waiting_lines, |tx| tx.drain_outbox())
            .context("audit lines are waiting in the database");
        let daily = drain(Self::has_waiting_log_changes, |tx| tx.drain_log_changes())
            .context("a daily log is not up to date");
        let failure = audit.and(daily).err().map(|error| format!("{error:#}"));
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

    fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (begin, commit, rollback) = if self.db.is_autocommit() {
            ("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK")
        } else {
            (
                "SAVEPOINT nested",
                "RELEASE nested",
                "ROLLBACK TO nested; RELEASE nested",
            )
        };
        self.execute(begin, [])?;
        // A server outlives a panic in one call, and must not go on inside that call's transaction.
        let result = catch_unwind(AssertUnwindSafe(|| {
            work().and_then(|value| self.execute(commit, []).map(|_| value))
        }));
        // After some errors SQLite has rolled back by itself.
        if !matches!(result, Ok(Ok(_))) && !self.db.is_autocommit() {
            self.db.execute_batch(rollback)?;
        }
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.run(sql, |statement| statement.execute(params))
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

    fn scalar<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.run(sql, |statement| {
            statement.query_row(params, |row| row.get(0))
        })
    }

    fn run<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut Statement) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.db.prepare_cached(sql).and_then(|mut statement| work(&mut statement)).map_err(|error| {
            let path = self.home.database();
            match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => {
                    anyhow!(
                        "another process has kept {} to itself for 20 s; if it is stopped, continue or end it",
                        path.display()
                    )
                }
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                    anyhow!("{} is damaged, and was left as it is; run: mudpuppy restore BACKUP", path.display())
                }
                Some(
                    ErrorCode::ReadOnly | ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen,
                ) => {
                    anyhow!("{}: {error}", disk::failed("write to", &path))
                }
                _ => error.into(),
            }
        })
    }
}

impl Deref for Tx<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

fn connect(home: &Home) -> Result<Connection> {
    // SQLite gives the journal files the database's mode. Opening and closing a database that this
    // process has open already would drop its locks, hence the check.
    if !home.database().exists() {
        disk::open_private(&home.database())?;
    }
    let mut db = Connection::open(home.database())?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(96);
    // Or a statement with a bound LIMIT is compiled again on every use.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    let version = db.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
    ensure!(
        version <= MIGRATIONS.len(),
        "a newer mudpuppy wrote it (format {version}); upgrade this one"
    );
    if version < MIGRATIONS.len() {
        // Switching to WAL does not wait for other writers, so first-time starters take turns.
        let turn = disk::open_private(&home.data().join("migrate.lock"))?;
        turn.lock()?;
        db.execute_batch("PRAGMA journal_mode = WAL")?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
    }
    Ok(db)
}

#[cfg(test)]
mod tests {
    use super::*;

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
