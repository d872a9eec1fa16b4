//! The one way to wait for the store to change.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use rusqlite::{Connection, OpenFlags};

use super::DatabaseFile;
use crate::base::os::home::Home;
use crate::base::os::watch::FileWatcher;

/// What ends a wait may also be the clock or a signal, and those commit nothing.
const RECHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Notices commits by any connection, in this process or another.
///
/// File events only say when to look. SQLite's `data_version` says whether anything was committed.
pub struct StoreWatcher {
    /// A connection never sees its own commits in `data_version`, so the watcher has its own.
    db: Connection,
    file: DatabaseFile,
    file_events: FileWatcher,
    seen_version: Option<i64>,
}

impl StoreWatcher {
    /// Commits from before this call are not reported.
    pub fn start(home: &Home) -> Result<Self> {
        Self::of(&DatabaseFile::of(home)?)
    }

    /// Watches a database that this process has open.
    pub fn of(file: &DatabaseFile) -> Result<Self> {
        let home = file.home();
        let file_events = FileWatcher::new([home.data()]);
        let db = Connection::open_with_flags(home.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)
            .with_context(|| format!("cannot watch {}", home.database().display()))?;
        // Looking must never block, whoever holds the database.
        db.busy_timeout(Duration::ZERO)?;
        let mut watcher = Self {
            db,
            file: file.clone(),
            file_events,
            seen_version: None,
        };
        watcher.take_change();
        Ok(watcher)
    }

    /// Says whether there was a commit since the last call. It does not block.
    pub fn take_change(&mut self) -> bool {
        // A database that has gone or become unreadable counts as changed, so that the caller
        // reads it and reports the error.
        let version = self
            .db
            .query_row("PRAGMA data_version", [], |row| row.get(0))
            .ok()
            .filter(|_| self.file.check().is_ok());
        let has_changed = version != self.seen_version;
        self.seen_version = version;
        has_changed
    }

    /// Waits for the next commit. It is safe to cancel, so it can be a branch of `select!`.
    pub async fn changed(&mut self) {
        while !self.take_change() {
            self.maybe_changed().await;
        }
    }

    /// Waits until it is worth looking again: after a file event, or a second at most. This is for
    /// callers that also watch files. They follow it with `take_change`.
    pub async fn maybe_changed(&mut self) {
        self.file_events.wait().await;
    }

    /// Makes `maybe_changed` return for the files in `folder` too.
    pub fn also_watch(&mut self, folder: PathBuf) {
        self.file_events.add(folder);
    }

    /// Makes `maybe_changed` return every few milliseconds, for a short while.
    pub fn look_again_soon(&mut self) {
        self.file_events.poll_fast_briefly();
    }
}

impl Drop for StoreWatcher {
    fn drop(&mut self) {
        self.file.prepare_to_close(&self.db);
    }
}

/// Calls `probe` until it returns a value: at once, after each commit, and ten times a second.
pub async fn wait_for<T>(home: &Home, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    // Many waits are over before they begin, and those need no watcher.
    if let Some(value) = probe()? {
        return Ok(value);
    }
    let mut watcher = StoreWatcher::start(home)?;
    loop {
        if let Some(value) = probe()? {
            return Ok(value);
        }
        // Running out of time only means that it is time to probe again.
        _ = tokio::time::timeout(RECHECK_INTERVAL, watcher.changed()).await;
    }
}

/// `wait_for`, on a thread that has no async runtime.
pub fn block_until<T>(home: &Home, probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    runtime.block_on(wait_for(home, probe))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::store::tests::scratch_store;

    #[test]
    fn each_commit_is_reported_once_and_a_rollback_is_not() {
        let (_folder, store) = scratch_store();
        let mut watcher = StoreWatcher::start(store.home()).unwrap();
        assert!(!watcher.take_change());

        let rolled_back = store.write::<()>(|tx| {
            tx.count_rule_hit("rule")?;
            assert!(!watcher.take_change(), "nothing is committed yet");
            anyhow::bail!("roll back")
        });
        assert!(rolled_back.is_err());
        assert!(!watcher.take_change());

        store.write(|tx| tx.count_rule_hit("rule")).unwrap();
        assert!(watcher.take_change());
        assert!(!watcher.take_change());
    }

    #[test]
    fn a_wait_ends_with_what_another_connection_commits() {
        let (_folder, store) = scratch_store();
        let other = Store::open(store.home()).unwrap();
        let mut probes = 0;
        let found = block_until(store.home(), || {
            let hits = store.rule_hits()?;
            probes += 1;
            // By the second probe the watcher has started.
            if probes == 2 {
                other.write(|tx| tx.count_rule_hit("rule"))?;
            }
            Ok(hits.into_keys().next())
        });
        assert_eq!(found.unwrap(), "rule");
    }
}
