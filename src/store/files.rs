//! The guarded files' bytes, baselines and history.

use anyhow::{Context as _, Result, ensure};
use rusqlite::{Params, Row, params};

use super::{Store, Tx};
use crate::base::model::{FileChange, Sha256Hash, SoulFile};
use crate::base::text::redact::Masked;

impl Store {
    pub fn find_blob(&self, hash: &Sha256Hash) -> Result<Option<Vec<u8>>> {
        let bytes: Option<Vec<u8>> = self
            .rows("SELECT bytes FROM blobs WHERE hash = ?", [hash], |row| {
                row.get(0)
            })?
            .pop();
        let intact = bytes
            .as_ref()
            .is_none_or(|bytes| Sha256Hash::of(bytes) == *hash);
        ensure!(
            intact,
            "the stored text {} does not match its hash; the database was altered or is damaged",
            hash.short()
        );
        Ok(bytes)
    }

    pub fn blob(&self, hash: &Sha256Hash) -> Result<Vec<u8>> {
        self.find_blob(hash)?.with_context(|| {
            format!(
                "the stored text {} is missing from the database",
                hash.short()
            )
        })
    }

    pub fn baseline(&self, file: SoulFile, workspace: &str) -> Result<Option<Sha256Hash>> {
        let sql = "SELECT hash FROM baselines WHERE file = ? AND workspace = ?";
        Ok(self
            .rows(sql, params![file, workspace], |row| row.get(0))?
            .pop())
    }

    /// Newest first.
    pub fn changes(&self, file: Option<SoulFile>, limit: u32) -> Result<Vec<FileChange>> {
        self.changes_where(
            "?1 IS NULL OR file = ?1 ORDER BY position DESC LIMIT ?2",
            params![file, limit],
        )
    }

    pub fn changes_starting_with(&self, prefix: &str) -> Result<Vec<FileChange>> {
        self.changes_where("id >= ?1 AND id < ?1 || '~' LIMIT 6", [prefix])
    }

    /// What a bare undo takes back. Undos are passed over, so that repeating it walks back through history.
    pub fn latest_undoable_change(&self) -> Result<Option<FileChange>> {
        let clause = "before_hash IS NOT NULL AND undone_by IS NULL AND kind NOT IN ('undo', 'tick') ORDER BY position DESC LIMIT 1";
        Ok(self.changes_where(clause, [])?.pop())
    }

    /// A file is seen for the first time again when the workspace moves.
    pub fn precedes_first_sight(&self, change: &FileChange) -> Result<bool> {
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
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Sha256Hash> {
        let hash = Sha256Hash::of(bytes);
        self.execute(
            "INSERT OR IGNORE INTO blobs VALUES (?, ?)",
            params![hash, bytes],
        )?;
        Ok(hash)
    }

    pub fn set_baseline(&self, file: SoulFile, workspace: &str, hash: &Sha256Hash) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?)",
            params![file, workspace, hash],
        )
        .map(drop)
    }

    pub fn insert_change(&self, change: &Masked<FileChange>) -> Result<()> {
        self.execute(
            "INSERT INTO changes (id, file, kind, before_hash, after_hash, changed_at, author, decided_by, reason)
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
        )?;
        Ok(())
    }

    /// Undoing an undo also puts the change that it took back in force again.
    pub fn mark_undone(&self, id: &str, by: &str) -> Result<()> {
        self.execute(
            "UPDATE changes SET undone_by = NULL WHERE undone_by = ?",
            [id],
        )?;
        self.execute("UPDATE changes SET undone_by = ? WHERE id = ?", [by, id])
            .map(drop)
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
