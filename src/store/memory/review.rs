//! What the owner's reviews read: facts to compare, held imports, and scopes.

use anyhow::Result;
use rusqlite::params;

use crate::base::model::Timestamp;
use crate::store::{Store, Tx};

/// As much of a fact as it takes to compare it with others.
pub struct ComparableFact {
    pub id: i64,
    pub subject: Option<String>,
    pub content: String,
    pub project: Option<String>,
}

/// An import of which some memories are still held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldImport {
    pub id: i64,
    pub held_count: usize,
    /// The first of them, which stands for the others in a list.
    pub first_memory: i64,
}

impl Store {
    /// Lists the facts that agents take to be true now, oldest first.
    pub fn current_facts(&self, now: Timestamp) -> Result<Vec<ComparableFact>> {
        let sql = "SELECT id, subject, content, project FROM memories NOT INDEXED
                   WHERE kind = 'fact' AND status IN ('inferred', 'active', 'confirmed')
                    AND (pinned OR coalesce(expires_at > ?, 1))
                   ORDER BY id";
        self.rows(sql, [now], |row| {
            Ok(ComparableFact {
                id: row.get(0)?,
                subject: row.get(1)?,
                content: row.get(2)?,
                project: row.get(3)?,
            })
        })
    }

    /// Lists each memory that the owner kept beside another and has not edited since, with that other.
    pub fn kept_pairs(&self) -> Result<Vec<(i64, i64)>> {
        let sql = "SELECT memory_id, what ->> 'beside'
                   FROM memory_events INDEXED BY memory_events_kept
                   CROSS JOIN memories ON memories.id = memory_id
                   WHERE what ->> 'event' = 'kept' AND what ->> 'hash' = content_hash";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Lists the imports that have several memories held, newest first.
    pub fn held_imports(&self) -> Result<Vec<HeldImport>> {
        let sql = "SELECT import_id, count(*), min(id) FROM memories INDEXED BY memories_held
                   WHERE status = 'held' AND import_id IS NOT NULL
                   GROUP BY import_id HAVING count(*) > 1 ORDER BY import_id DESC";
        self.rows(sql, [], |row| {
            Ok(HeldImport {
                id: row.get(0)?,
                held_count: row.get::<_, u32>(1)? as usize,
                first_memory: row.get(2)?,
            })
        })
    }

    /// Lists the memories of an import that are still held, in the order of its file.
    pub fn held_ids_of_import(&self, import: i64) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM memories INDEXED BY memories_held
                   WHERE status = 'held' AND import_id = ? ORDER BY id";
        self.column(sql, [import])
    }

    /// Lists every project that has a memory, or in which an agent session has worked.
    pub fn known_projects(&self) -> Result<Vec<String>> {
        let sql = "SELECT project FROM memories WHERE project IS NOT NULL
                   UNION SELECT project FROM agent_sessions WHERE project IS NOT NULL";
        self.column(sql, [])
    }

    /// Without a project, this lists the global memories.
    pub fn memory_ids_in_scope(&self, project: Option<&str>) -> Result<Vec<i64>> {
        self.column("SELECT id FROM memories WHERE project IS ?", [project])
    }
}

impl Tx<'_> {
    pub fn set_memory_project(&self, id: i64, project: Option<&str>) -> Result<()> {
        let sql = "UPDATE memories SET project = ? WHERE id = ?";
        self.execute(sql, params![project, id])
    }

    pub fn set_memory_import(&self, id: i64, import: i64) -> Result<()> {
        let sql = "UPDATE memories SET import_id = ? WHERE id = ?";
        self.execute(sql, [import, id])
    }
}
