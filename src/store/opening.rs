//! Opens, creates and migrates the database.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use super::{DatabaseFile, Store, database_file, space};
use crate::base::os::disk;
use crate::base::os::home::Home;

/// Only ever add to this list. Users' databases have already run the migrations that are in it.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../assets/migrations/001.sql")),
    M::up(include_str!("../../assets/migrations/002.sql")),
    M::up(include_str!("../../assets/migrations/003.sql")),
    M::up(include_str!("../../assets/migrations/004.sql")),
    M::up(include_str!("../../assets/migrations/005.sql")),
    M::up(include_str!("../../assets/migrations/006.sql")),
];

/// How long a connection waits for another process to finish a write.
#[derive(Clone, Copy)]
struct Patience {
    limit: Duration,
    /// Pauses before the next try, or returns false once the limit is reached.
    pause: fn(i32) -> bool,
}

impl Patience {
    const USUAL: Self = Self::of::<20_000>();
    /// Enough for another process to close the database, which locks it for a moment.
    const SHORT: Self = Self::of::<250>();

    const fn of<const MILLIS: u64>() -> Self {
        Self {
            limit: Duration::from_millis(MILLIS),
            pause: |tries| pause_within(MILLIS, tries.unsigned_abs().into()),
        }
    }
}

/// SQLite's own pauses grow to 100 ms, and would miss the short gaps between the steps of long work.
fn pause_within(limit_millis: u64, tries: u64) -> bool {
    const QUICK_TRIES: u64 = 250;
    const SLOW_PAUSE_MILLIS: u64 = 10;
    let (waited, pause) = match tries.checked_sub(QUICK_TRIES) {
        None => (tries, 1),
        Some(slow_tries) => (
            QUICK_TRIES + slow_tries * SLOW_PAUSE_MILLIS,
            SLOW_PAUSE_MILLIS,
        ),
    };
    if waited >= limit_millis {
        return false;
    }
    std::thread::sleep(Duration::from_millis(pause));
    true
}

impl Store {
    /// Opens the database, and creates it if the home has never had one.
    pub fn open(home: &Home) -> Result<Self> {
        if creation_marker(home).exists() {
            return Self::open_existing(home);
        }
        // The file is created private, because SQLite gives its journal files the same mode. An
        // existing file is not touched: closing it would drop this process's locks on it.
        if !home.database().exists() {
            disk::open_private(&home.database())?;
        }
        let store = Self::connect_patiently(home)?;
        disk::open_private(&creation_marker(home))?;
        Ok(store)
    }

    pub fn open_existing(home: &Home) -> Result<Self> {
        Self::ensure_exists(home)?;
        Self::connect_patiently(home)
    }

    /// Opens the database for a caller that would rather fail than wait for another process.
    pub fn open_without_waiting(home: &Home) -> Result<Self> {
        Self::ensure_exists(home)?;
        Self::connect(home, Patience::SHORT).with_context(|| {
            let path = home.database();
            format!("cannot read {} just now", path.display())
        })
    }

    /// Opens one more connection to a file that this process has open.
    pub fn reopen(file: &DatabaseFile) -> Result<Self> {
        file.check()?;
        let mut store = Self::connect_patiently(file.home())?;
        store.file = file.clone();
        Ok(store)
    }

    /// Fails, with the way to repair it, if the home has no database or an empty one.
    pub fn ensure_exists(home: &Home) -> Result<()> {
        database_file::examine(home).map(drop)
    }

    /// Whether the home has had a database, and has lost it.
    pub fn is_lost(home: &Home) -> bool {
        creation_marker(home).exists() && Self::ensure_exists(home).is_err()
    }

    /// Lets [`Self::open`] create a database in the place of a lost one.
    pub fn forget_lost(home: &Home) -> Result<()> {
        if !Self::is_lost(home) {
            return Ok(());
        }
        // Processes that have the lost file open must not share a journal with the new one.
        let is_emptied = fs::metadata(home.database()).is_ok_and(|file| file.len() == 0);
        let mut leftovers = Vec::from_iter(is_emptied.then(|| home.database()));
        leftovers.extend(["db-wal", "db-shm"].map(|it| home.database().with_extension(it)));
        leftovers.push(creation_marker(home));
        for path in leftovers {
            disk::unless_missing(fs::remove_file(&path))
                .with_context(|| disk::failure_message("remove", &path))?;
        }
        Ok(())
    }

    fn connect_patiently(home: &Home) -> Result<Self> {
        Self::connect(home, Patience::USUAL).with_context(|| {
            format!(
                "cannot open {}; it was left as it is. Check its permissions and free space, \
                 or run: mudpuppy restore BACKUP",
                home.database().display()
            )
        })
    }

    fn connect(home: &Home, patience: Patience) -> Result<Self> {
        let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_CREATE);
        let mut db = Connection::open_with_flags(home.database(), flags)?;
        db.busy_handler(Some(patience.pause))?;
        db.set_prepared_statement_cache_capacity(96);
        // Without this, a statement with a bound LIMIT is compiled again on every use.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // On macOS, a plain `fsync` leaves the data in the drive's cache.
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        migrate(&mut db, home, patience)?;
        Ok(Self {
            db,
            home: home.clone(),
            file: DatabaseFile::of(home)?,
            busy_timeout: patience.limit,
            expects_transaction: Default::default(),
            written_files: Default::default(),
            time_in_steps: Default::default(),
            needs_flush: Default::default(),
            flush_failure: Default::default(),
        })
    }
}

/// This file tells a database that was deleted from one that is yet to be made.
fn creation_marker(home: &Home) -> PathBuf {
    home.data().join("database.created")
}

fn migrate(db: &mut Connection, home: &Home, patience: Patience) -> Result<()> {
    let version = db.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
    ensure!(
        version <= MIGRATIONS.len(),
        "a newer mudpuppy wrote it (format {version}); upgrade this one"
    );
    if version < MIGRATIONS.len() {
        // Switching to WAL does not wait for other writers, so processes take turns.
        let _lock = lock_for_migration(home, patience)?;
        space::prefer_incremental_vacuum(db)?;
        db.execute_batch("PRAGMA journal_mode = WAL")?;
        Migrations::from_slice(MIGRATIONS).to_latest(db)?;
        disk::open_private(&creation_marker(home))?;
        space::rewrite_if_small(db);
    }
    Ok(())
}

fn lock_for_migration(home: &Home, patience: Patience) -> Result<File> {
    let lock = disk::open_private(&home.data().join("migrate.lock"))?;
    for tries in 0.. {
        match lock.try_lock() {
            Ok(()) => break,
            Err(TryLockError::WouldBlock) if (patience.pause)(tries) => {}
            Err(TryLockError::WouldBlock) => bail!("another process is still upgrading it"),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
    Ok(lock)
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
    fn a_commit_reaches_the_drive_itself() {
        let (_folder, store) = crate::store::tests::scratch_store();
        assert_eq!(store.scalar::<i64>("PRAGMA fullfsync", []).unwrap(), 1);
        assert_eq!(store.scalar::<i64>("PRAGMA synchronous", []).unwrap(), 2);
    }
}
