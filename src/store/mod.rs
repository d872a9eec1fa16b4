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
mod whole;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use rusqlite::{Connection, Params, Row};
use rusqlite_migration::{M, Migrations};

pub use gate::Passphrase;
pub use legacy::OldDatabase;
pub use requests::{Decision, Listing};
pub use telegram::Messages;

use crate::config::secrets;
use crate::disk;
use crate::home::Home;
use crate::text::redact::Redactor;

/// Add only: users' databases have run the ones that are here.
const MIGRATIONS: &[M] = &[M::up(include_str!("../../assets/migrations/001.sql"))];

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Store {
    db: Connection,
    home: Home,
    /// Whether this connection has audit lines that it has not yet tried to append.
    has_recorded: Cell<bool>,
    append_failure: RefCell<Option<String>>,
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
                "cannot open {}; it was left as it is. Check its permissions, or run: mudpuppy restore BACKUP",
                home.database().display()
            )
        })?;
        Ok(Self { db, home: home.clone(), has_recorded: Cell::new(false), append_failure: RefCell::new(None) })
    }

    /// Runs `work` as one transaction, then appends the audit lines that it recorded.
    /// Inside another `write` it is a savepoint: its failure undoes its own part only.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let tx = Tx { store: self, redactor: secrets::redactor(&self.home)? };
        let value = self.atomically(|| work(&tx))?;
        if self.db.is_autocommit() && self.has_recorded.take() {
            self.append_audit();
        }
        Ok(value)
    }

    /// Changes whenever this process or another one commits.
    pub fn version(&self) -> Result<(i64, u64)> {
        Ok((self.scalar("PRAGMA data_version", [])?, self.db.total_changes()))
    }

    fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (begin, commit, rollback) = if self.db.is_autocommit() {
            ("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK")
        } else {
            ("SAVEPOINT nested", "RELEASE nested", "ROLLBACK TO nested; RELEASE nested")
        };
        let cannot_write = || disk::failed("write to", &self.home.database());
        self.execute(begin, []).with_context(cannot_write)?;
        let result = work().and_then(|value| self.execute(commit, []).with_context(cannot_write).map(|_| value));
        // After some errors SQLite has rolled back by itself.
        if result.is_err() && !self.db.is_autocommit() {
            self.db.execute_batch(rollback)?;
        }
        result
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn scalar<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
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
    db.set_prepared_statement_cache_capacity(64);
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    let version = db.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
    ensure!(version <= MIGRATIONS.len(), "a newer mudpuppy wrote it (format {version}); upgrade this one");
    if version < MIGRATIONS.len() {
        // Switching to WAL does not wait for other writers, so first-time starters take turns.
        let turn = disk::open_private(&home.data().join("migrate.lock"))?;
        turn.lock()?;
        db.execute_batch("PRAGMA journal_mode = WAL")?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
    }
    Ok(db)
}
