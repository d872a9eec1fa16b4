//! What the owner has been told, and the signal that there may be more to tell.
//!
//! Any process may store something that is worth a notice, and it may be the only one running.
//! Triggers mark such a transaction, so that no writer has to remember to.

use std::collections::HashSet;
use std::sync::OnceLock;

use anyhow::Result;
use rusqlite::params;

use super::{Store, Tx};
use crate::base::model::Timestamp;
use crate::base::os::home::Home;

static NEWS_LISTENER: OnceLock<fn(&Home)> = OnceLock::new();

/// Has `listener` called after each commit of this process that may be worth a notice. A routine
/// call's commit is not. Only the first listener counts.
pub fn listen_for_news(listener: fn(&Home)) {
    NEWS_LISTENER.get_or_init(|| listener);
}

impl Store {
    /// Clears the mark that the triggers leave, and says whether there was one.
    pub(super) fn take_news(&self) -> Result<bool> {
        // Without a condition, SQLite would write the table's page even when it is empty.
        let sql = "DELETE FROM news WHERE rowid > 0";
        Ok(self.run(sql, |statement| statement.execute([]))? > 0)
    }

    pub(super) fn report_news(&self) {
        if let Some(listener) = NEWS_LISTENER.get() {
            listener(&self.home);
        }
    }

    pub fn announced_keys(&self) -> Result<HashSet<String>> {
        let keys = self.column("SELECT key FROM announced_items", [])?;
        Ok(keys.into_iter().collect())
    }

    /// Lists the held memories that have been stored or changed since then, oldest first. The
    /// owner needs no notice of their own imports.
    pub fn held_ids_since(&self, since: Timestamp) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM memories INDEXED BY memories_held_by_age
                   WHERE status = 'held' AND updated_at >= ? AND import_id IS NULL
                   ORDER BY +id";
        self.column(sql, [since])
    }

    /// How many times in a row the job has failed.
    pub fn job_failure_count(&self, name: &str) -> Result<u32> {
        let sql = "SELECT coalesce(max(failures), 0) FROM failing_jobs WHERE name = ?";
        self.scalar(sql, [name])
    }
}

impl Tx<'_> {
    pub fn mark_announced(&self, key: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO announced_items VALUES (?, ?)";
        self.execute(sql, params![key, Timestamp::now()])
    }

    pub fn forget_announced_before(&self, time: Timestamp) -> Result<()> {
        self.execute("DELETE FROM announced_items WHERE at < ?", [time])
    }
}
