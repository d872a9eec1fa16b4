//! Notices when the file behind an open database is deleted, moved or replaced.
//!
//! SQLite would go on with the file that it has open, and acknowledge writes that no other process
//! will ever see.

use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context as _, Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::base::os::disk::{self, FileStamp};
use crate::base::os::home::Home;

/// The file that a process has opened as its database. Its threads share this value, so that none
/// of them opens another file by the same name.
#[derive(Clone)]
pub struct DatabaseFile {
    home: Home,
    device: u64,
    inode: u64,
    /// `None` in a process that is too short-lived to need it.
    checkpoint: Arc<Mutex<Option<Checkpoint>>>,
}

/// How far the file itself had got, without its write-ahead log, when it last changed. SQLite only
/// ever moves that forward, so a step back shows that an older copy was written over the file.
struct Checkpoint {
    stamp: FileStamp,
    audit_seq: i64,
    has_gone_back: bool,
    /// The inodes of the write-ahead log and its index, which last while a connection is open.
    journal_inodes: [Option<u64>; 2],
}

impl DatabaseFile {
    pub(super) fn of(home: &Home) -> Result<Self> {
        let metadata = examine(home)?;
        Ok(Self {
            home: home.clone(),
            device: metadata.dev(),
            inode: metadata.ino(),
            checkpoint: Arc::default(),
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Makes [`Self::check`] also notice a copy that keeps the file's inode, as `cp` does, and the
    /// loss of SQLite's files beside it.
    pub fn watch_for_overwriting(&self) {
        let path = self.home.database();
        *self.checkpoint() = Some(Checkpoint {
            stamp: FileStamp::of(&path),
            audit_seq: checkpointed_seq(&path).unwrap_or(0),
            has_gone_back: false,
            journal_inodes: self.journal_inodes(),
        });
    }

    /// Fails unless the database's path still leads to this file. It passes again if the file is
    /// moved back.
    pub fn check(&self) -> Result<()> {
        let metadata = examine(&self.home)?;
        let is_same_file = metadata.dev() == self.device && metadata.ino() == self.inode;
        if !is_same_file || self.was_overwritten() {
            bail!(
                "{} was replaced or restored after this process opened it, so nothing more is \
                 read or stored here; restart this process",
                self.home.database().display()
            );
        }
        if self
            .opened_journal()
            .is_some_and(|it| it != self.journal_inodes())
        {
            bail!(
                "the -wal or -shm file of {} was deleted or replaced, so nothing more is read or \
                 stored here; restart this process, and then run `mudpuppy doctor`",
                self.home.database().display()
            );
        }
        Ok(())
    }

    /// Closing the last connection moves its write-ahead log into the database. That saves what a
    /// deleted log held, but would destroy what other processes have put in a new one.
    pub(super) fn prepare_to_close(&self, db: &Connection) {
        let Some([opened_log, _]) = self.opened_journal() else {
            return;
        };
        let [log, _] = self.journal_inodes();
        if log.is_some()
            && log != opened_log
            && let Err(error) = db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        {
            tracing::warn!("cannot keep a lost write-ahead log out of the database: {error}");
        }
    }

    fn opened_journal(&self) -> Option<[Option<u64>; 2]> {
        Some(self.checkpoint().as_ref()?.journal_inodes)
    }

    fn journal_inodes(&self) -> [Option<u64>; 2] {
        // SQLite keeps these files beside the target of a link.
        let database = self.home.database();
        let target = fs::read_link(&database).map_or(database, |it| self.home.data().join(it));
        ["-wal", "-shm"].map(|suffix| {
            let mut path = target.clone().into_os_string();
            path.push(suffix);
            Some(fs::metadata(path).ok()?.ino())
        })
    }

    fn was_overwritten(&self) -> bool {
        let mut checkpoint = self.checkpoint();
        let Some(checkpoint) = checkpoint.as_mut() else {
            return false;
        };
        let path = self.home.database();
        let stamp = FileStamp::of(&path);
        // The file may be unreadable in the middle of a write. The end of that changes it again.
        if stamp != checkpoint.stamp
            && let Ok(audit_seq) = checkpointed_seq(&path)
        {
            checkpoint.has_gone_back |= audit_seq < checkpoint.audit_seq;
            checkpoint.audit_seq = audit_seq;
        }
        checkpoint.stamp = stamp;
        checkpoint.has_gone_back
    }

    fn checkpoint(&self) -> MutexGuard<'_, Option<Checkpoint>> {
        let locked = self.checkpoint.lock();
        locked.unwrap_or_else(PoisonError::into_inner)
    }
}

/// Fails, with the way to repair it, unless the home has a database that is not empty.
pub(super) fn examine(home: &Home) -> Result<Metadata> {
    let path = home.database();
    let metadata = disk::unless_missing(fs::metadata(&path))
        .with_context(|| disk::failure_message("open", &path))?;
    let loss = match metadata {
        Some(metadata) if metadata.len() > 0 => return Ok(metadata),
        Some(_) => format!("the database {} has been emptied", path.display()),
        None if home.root().exists() => format!("the database {} is missing", path.display()),
        None => format!("the home {} is missing", home.root().display()),
    };
    bail!(
        "{loss}, so nothing can be read or stored. The owner can put it back, run \
         `mudpuppy restore BACKUP`, or start afresh with `mudpuppy init`"
    )
}

/// Reads through SQLite, because closing a file of our own would drop this process's locks on it.
fn checkpointed_seq(path: &Path) -> rusqlite::Result<i64> {
    let escaped = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
    db.query_row("SELECT seq FROM audit_head", [], |row| row.get(0))
}
