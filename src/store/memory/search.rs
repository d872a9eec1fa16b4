//! The queries behind memory search. They return every match: `domain::memory` applies the filters
//! first and the limit afterwards.

use std::ops::RangeInclusive;

use anyhow::Result;
use rusqlite::params;
use rustc_hash::FxHashSet;

use crate::base::model::{EntryType, MemoryStatus, Sha256Hash, Timestamp};
use crate::store::columns::Json;
use crate::store::{Store, Tx};

#[derive(Default, PartialEq)]
pub struct SearchFilters {
    pub entry_types: Vec<EntryType>,
    pub min_importance: Option<u8>,
    pub min_confidence: Option<f64>,
    /// A memory has to have at least one of these.
    pub tags: Vec<String>,
}

/// Tells a searcher whether its cached scores still hold. As long as `rewrites` stays the same, the
/// word index has only been added to.
#[derive(Clone, Copy, Default)]
pub struct IndexVersion {
    pub rewrites: i64,
    pub last_id: i64,
}

/// Which memories one search may return. It lists the few that are excluded, which is far cheaper
/// than listing the rest.
pub struct SearchScope {
    excluded: FxHashSet<i64>,
    /// Those that are excluded only because they are held.
    held: FxHashSet<i64>,
    /// Those that pass the filters, or `None` if there are no filters.
    filtered: Option<FxHashSet<i64>>,
}

impl SearchScope {
    pub fn includes(&self, id: i64) -> bool {
        !self.excluded.contains(&id) && self.passes_filters(id)
    }

    pub fn withholds(&self, id: i64) -> bool {
        self.held.contains(&id) && self.passes_filters(id)
    }

    fn passes_filters(&self, id: i64) -> bool {
        self.filtered
            .as_ref()
            .is_none_or(|filtered| filtered.contains(&id))
    }
}

impl Store {
    /// Excludes what is held, rejected, forgotten, expired or of another project. The owner passes
    /// no project, and so sees every project's memories.
    pub fn search_scope(
        &self,
        project: Option<&str>,
        filters: &SearchFilters,
    ) -> Result<SearchScope> {
        let mut scope = SearchScope {
            excluded: FxHashSet::default(),
            held: FxHashSet::default(),
            filtered: self.ids_passing(filters)?,
        };
        // The first condition repeats that of the partial index, or SQLite could not use it.
        let sql = "SELECT id, status,
                          coalesce(project != ?, 0) OR coalesce(expires_at <= ? AND NOT pinned, 0)
                              AS is_out_of_scope
                   FROM memories INDEXED BY memories_restricted
                   WHERE (status IN ('held', 'rejected', 'forgotten')
                          OR project IS NOT NULL OR expires_at IS NOT NULL)
                     AND (is_out_of_scope OR status IN ('held', 'rejected', 'forgotten'))";
        self.rows(sql, params![project, Timestamp::now()], |row| {
            let id = row.get(0)?;
            let status: MemoryStatus = row.get(1)?;
            let is_out_of_scope: bool = row.get(2)?;
            scope.excluded.insert(id);
            if status == MemoryStatus::Held && !is_out_of_scope {
                scope.held.insert(id);
            }
            Ok(())
        })?;
        Ok(scope)
    }

    fn ids_passing(&self, filters: &SearchFilters) -> Result<Option<FxHashSet<i64>>> {
        if *filters == SearchFilters::default() {
            return Ok(None);
        }
        let sql = "SELECT id FROM memories
                   WHERE (?1 = '[]' OR entry_type IN (SELECT value FROM json_each(?1)))
                     AND importance >= coalesce(?2, 0) AND confidence >= coalesce(?3, 0)
                     AND (?4 = '[]' OR EXISTS (SELECT 1 FROM json_each(tags)
                                               WHERE value IN (SELECT value FROM json_each(?4))))";
        let params = params![
            Json(&filters.entry_types),
            filters.min_importance,
            filters.min_confidence,
            Json(&filters.tags)
        ];
        Ok(Some(self.column(sql, params)?.into_iter().collect()))
    }

    pub fn index_version(&self) -> Result<IndexVersion> {
        let sql = "SELECT rewrites, (SELECT coalesce(max(id), 0) FROM memories) FROM memory_clock";
        self.row(sql, [], |row| {
            Ok(IndexVersion {
                rewrites: row.get(0)?,
                last_id: row.get(1)?,
            })
        })
    }

    /// Returns every match among these ids with its BM25 score, where higher is better. The context
    /// and tags weigh half as much as the text.
    pub fn keyword_scores(
        &self,
        expression: &str,
        ids: RangeInclusive<i64>,
    ) -> Result<Vec<(i64, f32)>> {
        let sql = "SELECT rowid, -bm25(memory_words, 1.0, 0.5) FROM memory_words
                   WHERE memory_words MATCH ? AND rowid BETWEEN ? AND ?";
        self.rows(sql, params![expression, ids.start(), ids.end()], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// Finds the newest matches without scoring them, which is much quicker. It returns only facts
    /// that are current and that an agent in `project` may see. Without one, any project's count.
    pub fn newest_matching_facts(
        &self,
        expression: &str,
        project: Option<&str>,
        limit: usize,
    ) -> Result<Vec<i64>> {
        // The inner limit bounds the work where nearly every match belongs to another project.
        let sql = "SELECT id
                   FROM (SELECT rowid AS matched FROM memory_words WHERE memory_words MATCH ?
                         ORDER BY rowid DESC LIMIT 2000)
                   CROSS JOIN memories ON id = matched
                   WHERE kind = 'fact' AND status IN ('inferred', 'active', 'confirmed')
                     AND coalesce(project = ?, 1) AND coalesce(expires_at > ? OR pinned, 1)
                   LIMIT ?";
        let limit = i64::try_from(limit)?;
        self.column(sql, params![expression, project, Timestamp::now(), limit])
    }

    /// Matches against the unstemmed index.
    pub fn unstemmed_matches(&self, expression: &str) -> Result<Vec<i64>> {
        let sql = "SELECT rowid FROM memory_spellings WHERE memory_spellings MATCH ?";
        self.column(sql, [expression])
    }

    /// Lists the id, hash and text of memories that have no vector yet. The newest come first,
    /// because they are the likeliest to be searched for.
    pub fn unembedded(&self, limit: u32) -> Result<Vec<(i64, Sha256Hash, String)>> {
        let sql = "SELECT id, content_hash, coalesce(subject || ': ', '') || content
                   FROM memories INDEXED BY memories_unembedded
                   WHERE NOT embedded ORDER BY id DESC LIMIT ?";
        self.rows(sql, [limit], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?))
        })
    }

    pub fn unembedded_count(&self) -> Result<u32> {
        self.scalar(
            "SELECT count(*) FROM memories INDEXED BY memories_unembedded WHERE NOT embedded",
            [],
        )
    }

    /// Visits the vectors stored after `position`, and returns the position to go on from.
    pub fn vectors_after(
        &self,
        mut position: i64,
        mut visit: impl FnMut(i64, &[u8]),
    ) -> Result<i64> {
        let sql = "SELECT position, memory_id, vector FROM memory_vectors
                   WHERE position > ? ORDER BY position";
        self.rows(sql, [position], |row| {
            position = row.get(0)?;
            visit(row.get(1)?, row.get_ref(2)?.as_blob()?);
            Ok(())
        })?;
        Ok(position)
    }
}

impl Tx<'_> {
    /// Stores a vector, unless the memory was edited or deleted while the vector was being made.
    pub fn store_vector(&self, id: i64, content_hash: &Sha256Hash, vector: &[u8]) -> Result<()> {
        let sql = "UPDATE memories SET embedded = 1 WHERE id = ? AND content_hash = ?";
        if self.update_one(sql, params![id, content_hash])? {
            self.replace_vector(id, vector)?;
        }
        Ok(())
    }

    /// Stores an empty vector, which tells searchers to drop the one that they have cached.
    pub(super) fn withdraw_vector(&self, id: i64) -> Result<()> {
        let sql = "UPDATE memories SET embedded = 0 WHERE id = ? AND embedded";
        if self.update_one(sql, [id])? {
            self.replace_vector(id, &[])?;
        }
        Ok(())
    }

    fn replace_vector(&self, id: i64, vector: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO memory_vectors (memory_id, vector) VALUES (?, ?)",
            params![id, vector],
        )
    }
}
