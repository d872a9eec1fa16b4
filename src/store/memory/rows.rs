//! The `memories` table, and the word index that goes with each row.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Params, Row, params};
use serde::Serialize;

use super::DailyLogLine;
use crate::base::model::{
    Memory, MemoryFields, MemoryKind, MemoryStatus, Sha256Hash, Timestamp, TrustState,
};
use crate::base::text::redact::Masked;
use crate::base::text::terms::indexable;
use crate::store::columns::Json;
use crate::store::{Store, Tx};

/// Counts and averages over facts and journal entries. Excerpts are counted only in `excerpts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryStats {
    pub total_entries: u32,
    by_type: BTreeMap<String, u32>,
    pub by_status: BTreeMap<String, u32>,
    avg_importance: f64,
    avg_confidence: f64,
    total_accesses: i64,
    oldest_entry: Option<Timestamp>,
    newest_entry: Option<Timestamp>,
    pub excerpts: u32,
}

/// The rows that the statistics count.
const COUNTED: &str = "FROM memories WHERE kind != 'excerpt' AND status != 'forgotten'";

impl Store {
    /// Reads a memory, even one that has been forgotten.
    pub fn memory(&self, id: i64) -> Result<Option<Memory>> {
        Ok(self.memories_where("WHERE id = ?", [id])?.pop())
    }

    /// Finds the memories whose text is the same apart from case, spacing and closing punctuation.
    /// The `sameness` column holds the hash of that normalised text.
    pub fn memories_with_normalized_hash(
        &self,
        normalized_hash: &Sha256Hash,
    ) -> Result<Vec<Memory>> {
        self.memories_where(
            "WHERE sameness = ? AND kind != 'excerpt' AND status != 'forgotten' ORDER BY id",
            [normalized_hash],
        )
    }

    pub fn normalized_hash_of(&self, id: i64) -> Result<Sha256Hash> {
        self.scalar("SELECT sameness FROM memories WHERE id = ?", [id])
    }

    /// Lists the facts and journal entries, or those with one status, oldest first.
    pub fn listed_memory_ids(&self, only_status: Option<MemoryStatus>) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM memories INDEXED BY memories_listed
                   WHERE kind != 'excerpt' AND status != 'forgotten'";
        match only_status {
            Some(status) => self.column(&format!("{sql} AND status = ? ORDER BY id"), [status]),
            None => self.column(&format!("{sql} ORDER BY id"), []),
        }
    }

    /// Lists the newest `count` facts and journal entries that are neither held nor superseded by
    /// a listed one, and all that they have superseded. Each id comes with that of its successor.
    pub fn newest_listed_memories(&self, count: u32) -> Result<Vec<(i64, Option<i64>)>> {
        let sql = "WITH RECURSIVE newest (id, successor) AS (
                     SELECT * FROM (
                       SELECT id, NULL FROM memories AS own INDEXED BY memories_listed
                       WHERE kind != 'excerpt' AND status NOT IN ('forgotten', 'held')
                        AND NOT EXISTS (
                          SELECT 1 FROM memories WHERE id = own.superseded_by
                           AND kind != 'excerpt' AND status != 'forgotten')
                       ORDER BY id DESC LIMIT ?)
                     UNION
                     SELECT memories.id, superseded_by
                     FROM newest JOIN memories ON superseded_by = newest.id
                     WHERE kind != 'excerpt' AND status != 'forgotten')
                   SELECT id, successor FROM newest";
        self.rows(sql, [count], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn held_ids(&self) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM memories INDEXED BY memories_held WHERE status = 'held'";
        self.column(sql, [])
    }

    /// Lists the id of each superseded memory with the id of its successor.
    pub fn successors(&self) -> Result<Vec<(i64, i64)>> {
        let sql = "SELECT id, superseded_by FROM memories INDEXED BY memories_superseded
                   WHERE superseded_by IS NOT NULL";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn held_count(&self) -> Result<u32> {
        self.scalar(
            "SELECT count(*) FROM memories INDEXED BY memories_held WHERE status = 'held'",
            [],
        )
    }

    /// Lists the held memories that agents saved, oldest first. Those of an import are reviewed
    /// together, in the console.
    pub fn held_ids_from_agents(&self, limit: u32) -> Result<Vec<i64>> {
        self.column(
            "SELECT id FROM memories WHERE status = 'held' AND import_id IS NULL
             ORDER BY +id LIMIT ?",
            [limit],
        )
    }

    /// A number that rises with every change to any memory.
    pub fn memory_change_count(&self) -> Result<i64> {
        self.scalar("SELECT ticks FROM memory_clock", [])
    }

    /// Lists the facts for the digest: pinned, then confirmed, then active, and within each of
    /// those the more important and the newer first. `limit` does not count pinned facts.
    pub fn trusted_facts(&self, project: &str, now: Timestamp, limit: u32) -> Result<Vec<Memory>> {
        let clause = "INDEXED BY memories_trusted
             WHERE status IN ('confirmed', 'active') AND pinned = ?4 AND kind = 'fact'
              AND coalesce(project, ?1) = ?1
               AND (pinned OR coalesce(expires_at > ?2, 1))
             ORDER BY status = 'confirmed' DESC, importance DESC, id DESC LIMIT ?3";
        let no_limit = -1;
        let mut facts = self.memories_where(clause, params![project, now, no_limit, true])?;
        facts.extend(self.memories_where(clause, params![project, now, limit, false])?);
        Ok(facts)
    }

    /// Lists the project's journal, newest first. Pinned entries come first and are never too old.
    pub fn journal(&self, project: &str, since: Timestamp, limit: u32) -> Result<Vec<Memory>> {
        let clause = "INDEXED BY memories_journal
             WHERE kind = 'journal' AND project = ? AND (created_at >= ? OR pinned)
              AND status IN ('inferred', 'active', 'confirmed')
             ORDER BY pinned DESC, created_at DESC, id DESC LIMIT ?";
        self.memories_where(clause, params![project, since, limit])
    }

    /// Lists the hash and the id of each excerpt of a file.
    pub fn excerpts_of(&self, path: &str) -> Result<Vec<(Sha256Hash, i64)>> {
        let sql = "SELECT content_hash, id FROM memories WHERE path = ?";
        self.rows(sql, [path], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn has_excerpt(&self, path: &str, hash: &Sha256Hash) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM memories INDEXED BY memories_by_sameness
                                  WHERE sameness = ? AND path = ?)";
        self.scalar(sql, params![hash, path])
    }

    /// Lists each indexed file with the stamp that it had when it was read.
    pub fn indexed_files(&self) -> Result<Vec<(String, String)>> {
        self.rows("SELECT path, stamp FROM indexed_files", [], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// Returns the line that the memory has in a daily log, if it has one.
    pub fn daily_log_line(&self, id: i64) -> Result<Option<DailyLogLine>> {
        let sql = "SELECT log_file, log_line FROM memories WHERE id = ? AND log_line IS NOT NULL";
        self.optional_row(sql, [id], |row| {
            Ok(DailyLogLine {
                file: row.get(0)?,
                line: row.get(1)?,
            })
        })
    }

    pub fn memory_stats(&self) -> Result<MemoryStats> {
        let by_type = self.count_memories_by("entry_type")?;
        let by_status = self.count_memories_by("status")?;
        let excerpts = self.scalar("SELECT count(*) FROM memories WHERE path IS NOT NULL", [])?;
        let sql = format!(
            "SELECT count(*), coalesce(avg(importance), 0.0), coalesce(avg(confidence), 0.0),
                    coalesce(sum(access_count), 0), min(created_at), max(created_at)
             {COUNTED}"
        );
        self.row(&sql, [], |row| {
            Ok(MemoryStats {
                total_entries: row.get(0)?,
                by_type,
                by_status,
                avg_importance: row.get(1)?,
                avg_confidence: row.get(2)?,
                total_accesses: row.get(3)?,
                oldest_entry: row.get(4)?,
                newest_entry: row.get(5)?,
                excerpts,
            })
        })
    }

    fn count_memories_by(&self, column: &str) -> Result<BTreeMap<String, u32>> {
        let sql = format!("SELECT {column}, count(*) {COUNTED} GROUP BY 1");
        let counts = self.rows(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(counts.into_iter().collect())
    }

    fn memories_where(&self, clause: &str, params: impl Params) -> Result<Vec<Memory>> {
        let columns = "id, content, entry_type, source, context, confidence, importance, tags,
            expires_at, content_hash, kind, project, path, created_at, updated_at, access_count,
            last_accessed_at, status, pinned, seen, superseded_by, held_because, subject";
        self.rows(
            &format!("SELECT {columns} FROM memories {clause}"),
            params,
            read_memory,
        )
    }
}

impl Tx<'_> {
    /// Stores a new memory and returns its id. `memory.id` is ignored.
    pub fn insert_memory(
        &self,
        memory: &Masked<Memory>,
        normalized_hash: &Sha256Hash,
    ) -> Result<i64> {
        let Memory { fields, trust, .. } = &**memory;
        self.execute(
            "INSERT INTO memories (kind, content, content_hash, sameness, entry_type, source,
                                   context, confidence, importance, tags, project, path,
                                   created_at, updated_at, expires_at, status, pinned, seen,
                                   subject)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                memory.kind,
                fields.content,
                memory.content_hash,
                normalized_hash,
                fields.entry_type,
                fields.source,
                fields.context,
                fields.confidence,
                fields.importance,
                Json(&fields.tags),
                memory.project,
                memory.path,
                memory.created_at,
                memory.updated_at,
                fields.expires_at,
                trust.status,
                trust.pinned,
                trust.seen,
                fields.subject,
            ],
        )?;
        let id = self.db.last_insert_rowid();
        self.index_words(id, fields)?;
        Ok(id)
    }

    pub fn update_memory(
        &self,
        memory: &Masked<Memory>,
        normalized_hash: &Sha256Hash,
    ) -> Result<()> {
        let Memory { id, fields, .. } = &**memory;
        let sql = "SELECT content != ? OR subject IS NOT ? FROM memories WHERE id = ?";
        let has_new_content: bool =
            self.scalar(sql, params![fields.content, fields.subject, id])?;
        if has_new_content {
            self.withdraw_vector(*id)?;
        }
        self.execute(
            "UPDATE memories
             SET content = ?, content_hash = ?, sameness = ?, entry_type = ?, source = ?,
                 context = ?, confidence = ?, importance = ?, tags = ?, expires_at = ?,
                 updated_at = ?, subject = ?
             WHERE id = ?",
            params![
                fields.content,
                memory.content_hash,
                normalized_hash,
                fields.entry_type,
                fields.source,
                fields.context,
                fields.confidence,
                fields.importance,
                Json(&fields.tags),
                fields.expires_at,
                memory.updated_at,
                fields.subject,
                id,
            ],
        )?;
        self.unindex_words(*id)?;
        self.index_words(*id, fields)
    }

    pub fn delete_memory(&self, id: i64) -> Result<()> {
        self.withdraw_vector(id)?;
        self.unindex_words(id)?;
        self.execute("DELETE FROM memories WHERE id = ?", [id])?;
        self.count_memory_change()
    }

    /// Stores what follows from the memory's events, so that queries can use it.
    pub fn store_trust(
        &self,
        id: i64,
        trust: &TrustState,
        log_line: Option<&DailyLogLine>,
    ) -> Result<()> {
        self.execute(
            "UPDATE memories
             SET status = ?, pinned = ?, seen = ?, superseded_by = ?, held_because = ?,
                 log_file = ?, log_line = ?
             WHERE id = ?",
            params![
                trust.status,
                trust.pinned,
                trust.seen,
                trust.superseded_by,
                trust.held_because,
                log_line.map(|logged| &logged.file),
                log_line.map(|logged| &logged.line),
                id,
            ],
        )?;
        self.count_memory_change()
    }

    /// Notes the stamp of a file that was just indexed, or `None` for a file that is gone.
    pub fn set_indexed_file(&self, path: &str, stamp: Option<&str>) -> Result<()> {
        match stamp {
            Some(stamp) => self.execute(
                "INSERT OR REPLACE INTO indexed_files VALUES (?, ?)",
                [path, stamp],
            ),
            None => self.execute("DELETE FROM indexed_files WHERE path = ?", [path]),
        }
    }

    /// Adds the memory to both full-text indexes. `memory_words` is stemmed and serves searches.
    /// `memory_spellings` is not, and serves filtering as the owner types.
    fn index_words(&self, id: i64, fields: &MemoryFields) -> Result<()> {
        let extra = fields
            .context
            .iter()
            .chain(&fields.subject)
            .chain(&fields.tags)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n");
        let words = indexable(&fields.content);
        let extra = indexable(&extra);
        self.execute(
            "INSERT INTO memory_words (rowid, words, extra) VALUES (?, ?, ?)",
            params![id, words, extra],
        )?;
        let all = format!("{words} {extra} {}", indexable(&fields.source));
        self.execute(
            "INSERT INTO memory_spellings (rowid, words) VALUES (?, ?)",
            params![id, all],
        )
    }

    fn unindex_words(&self, id: i64) -> Result<()> {
        self.execute("UPDATE memory_clock SET rewrites = rewrites + 1", [])?;
        self.execute("DELETE FROM memory_words WHERE rowid = ?", [id])?;
        self.execute("DELETE FROM memory_spellings WHERE rowid = ?", [id])
    }

    fn count_memory_change(&self) -> Result<()> {
        self.execute("UPDATE memory_clock SET ticks = ticks + 1", [])
    }
}

fn read_memory(row: &Row) -> rusqlite::Result<Memory> {
    Ok(Memory {
        id: row.get(0)?,
        fields: MemoryFields {
            content: row.get(1)?,
            subject: row.get(22)?,
            entry_type: row.get(2)?,
            source: row.get(3)?,
            context: row.get(4)?,
            confidence: row.get(5)?,
            importance: row.get(6)?,
            tags: row.get::<_, Json<_>>(7)?.0,
            expires_at: row.get(8)?,
        },
        content_hash: row.get(9)?,
        kind: row.get(10)?,
        project: row.get(11)?,
        path: row.get(12)?,
        untrusted: row.get::<_, MemoryKind>(10)? == MemoryKind::Excerpt,
        created_at: row.get(13)?,
        updated_at: row.get(14)?,
        access_count: row.get(15)?,
        last_accessed_at: row.get(16)?,
        trust: TrustState {
            status: row.get(17)?,
            pinned: row.get(18)?,
            seen: row.get(19)?,
            superseded_by: row.get(20)?,
            held_because: row.get(21)?,
        },
    })
}
