//! The history of the soul files.
//!
//! A *blob* is one version of a file, named by its hash. A file's *baseline* is the version that
//! the owner last saw, so anything else on disk is drift.

use anyhow::Result;
use rusqlite::{Params, Row, params};

use super::{Store, Tx};
use crate::base::model::{FileChange, Sha256Hash, SoulFile};
use crate::base::text::redact::Masked;

impl Store {
    pub fn baseline(&self, file: SoulFile, workspace: &str) -> Result<Option<Sha256Hash>> {
        let sql = "SELECT hash FROM baselines WHERE file = ? AND workspace = ?";
        self.optional_row(sql, params![file, workspace], |row| row.get(0))
    }

    /// Lists the latest changes to one file or to all of them, newest first.
    pub fn changes(&self, file: Option<SoulFile>, limit: u32) -> Result<Vec<FileChange>> {
        self.changes_where(
            "?1 IS NULL OR file = ?1 ORDER BY position DESC LIMIT ?2",
            params![file, limit],
        )
    }

    /// Finds a few changes by the start of their id, which is enough to tell whether it is unique.
    pub fn changes_starting_with(&self, prefix: &str) -> Result<Vec<FileChange>> {
        self.changes_where("id >= ?1 AND id < ?1 || '~' LIMIT 6", [prefix])
    }

    /// Finds the change that `undo` takes back when it is given no id. Earlier undos are skipped,
    /// so that repeating the command walks back through the history.
    pub fn latest_undoable_change(&self) -> Result<Option<FileChange>> {
        let clause =
            "before_hash IS NOT NULL AND undone_by IS NULL AND kind NOT IN ('undo', 'tick')
                      ORDER BY position DESC LIMIT 1";
        Ok(self.changes_where(clause, [])?.pop())
    }

    /// Says whether the change was made before the workspace moved. A move shows in the history as
    /// the file being seen for the first time again.
    pub fn is_from_earlier_workspace(&self, change: &FileChange) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM changes WHERE file = ? AND kind = 'first_seen'
                   AND position > (SELECT position FROM changes WHERE id = ?))";
        self.scalar(sql, params![change.file, change.id])
    }

    fn changes_where(&self, clause: &str, params: impl Params) -> Result<Vec<FileChange>> {
        self.rows(
            &format!("SELECT * FROM changes WHERE {clause}"),
            params,
            read_change,
        )
    }
}

impl Tx<'_> {
    pub fn set_baseline(&self, file: SoulFile, workspace: &str, hash: &Sha256Hash) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?)",
            params![file, workspace, hash],
        )
    }

    pub fn insert_change(&self, change: &Masked<FileChange>) -> Result<()> {
        self.execute(
            "INSERT INTO changes (id, file, kind, before_hash, after_hash, changed_at, author,
                                  decided_by, reason)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                change.id,
                change.file,
                change.kind,
                change.before,
                change.after,
                change.changed_at,
                change.author,
                change.decided_by,
                change.reason,
            ],
        )
    }

    /// Notes that the change `by` undid the change `id`. If `id` was itself an undo, the change
    /// that it took back is in force again.
    pub fn mark_undone(&self, id: &str, by: &str) -> Result<()> {
        self.execute(
            "UPDATE changes SET undone_by = NULL WHERE undone_by = ?",
            [id],
        )?;
        self.execute("UPDATE changes SET undone_by = ? WHERE id = ?", [by, id])
    }
}

fn read_change(row: &Row) -> rusqlite::Result<FileChange> {
    Ok(FileChange {
        id: row.get("id")?,
        file: row.get("file")?,
        kind: row.get("kind")?,
        before: row.get("before_hash")?,
        after: row.get("after_hash")?,
        changed_at: row.get("changed_at")?,
        author: row.get("author")?,
        decided_by: row.get("decided_by")?,
        reason: row.get("reason")?,
        undone_by: row.get("undone_by")?,
    })
}
