//! The queries behind search. Scores are cut in `memory`, after the filters.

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
    /// Any one of them.
    pub tags: Vec<String>,
}

/// While `rewrites` stays the same, the word index has only been added to.
#[derive(Clone, Copy, Default)]
pub struct IndexVersion {
    pub rewrites: i64,
    pub last_id: i64,
}

/// Which memories one search may return. Listing the few that are out is far cheaper than listing the rest.
pub struct SearchScope {
    excluded: FxHashSet<i64>,
    /// Those that are out only because they are held.
    held: FxHashSet<i64>,
    filtered: Option<FxHashSet<i64>>,
}

impl SearchScope {
    pub fn admits(&self, id: i64) -> bool {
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
    /// With no project, as for the owner, every project's memories are in.
    pub fn search_scope(
        &self,
        project: Option<&str>,
        filters: &SearchFilters,
    ) -> Result<SearchScope> {
        let restricted = self.rows(
            "SELECT id, status, coalesce(project != ?, 0) OR coalesce(expires_at <= ? AND NOT pinned, 0) AS is_elsewhere
             FROM memories INDEXED BY memories_restricted
             WHERE (status IN ('held', 'rejected', 'forgotten') OR project IS NOT NULL OR expires_at IS NOT NULL)
               AND (is_elsewhere OR status IN ('held', 'rejected', 'forgotten'))",
            params![project, Timestamp::now()],
            |row| Ok((row.get::<_, i64>(0)?, row.get::<_, MemoryStatus>(1)?, row.get::<_, bool>(2)?)),
        )?;
        let ids_where = |wanted: fn(MemoryStatus, bool) -> bool| {
            restricted
                .iter()
                .filter(|(_, status, is_elsewhere)| wanted(*status, *is_elsewhere))
                .map(|(id, ..)| *id)
                .collect()
        };
        let filtered = (*filters != SearchFilters::default()).then(|| {
            self.rows(
                "SELECT id FROM memories
                 WHERE (?1 = '[]' OR entry_type IN (SELECT value FROM json_each(?1)))
                   AND importance >= coalesce(?2, 0) AND confidence >= coalesce(?3, 0)
                   AND (?4 = '[]' OR EXISTS (SELECT 1 FROM json_each(tags) WHERE value IN (SELECT value FROM json_each(?4))))",
                params![Json(&filters.entry_types), filters.min_importance, filters.min_confidence, Json(&filters.tags)],
                |row| row.get::<_, i64>(0),
            )
        });
        Ok(SearchScope {
            excluded: ids_where(|status, is_elsewhere| is_elsewhere || !status.is_shareable()),
            held: ids_where(|status, is_elsewhere| !is_elsewhere && status == MemoryStatus::Held),
            filtered: filtered.transpose()?.map(FxHashSet::from_iter),
        })
    }

    pub fn index_version(&self) -> Result<IndexVersion> {
        let sql = "SELECT rewrites, (SELECT coalesce(max(id), 0) FROM memories) FROM memory_clock";
        self.run(sql, |statement| {
            statement.query_row([], |row| {
                Ok(IndexVersion {
                    rewrites: row.get(0)?,
                    last_id: row.get(1)?,
                })
            })
        })
    }

    /// Every match among these ids with its BM25 score, higher for better.
    pub fn keyword_scores(
        &self,
        expression: &str,
        ids: RangeInclusive<i64>,
    ) -> Result<Vec<(i64, f32)>> {
        let sql = "SELECT rowid, -bm25(memory_words, 1.0, 0.5) FROM memory_words WHERE memory_words MATCH ? AND rowid BETWEEN ? AND ?";
        self.rows(sql, params![expression, ids.start(), ids.end()], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// Unscored, which is what makes it quick.
    pub fn newest_matches(&self, expression: &str, limit: u32) -> Result<Vec<i64>> {
        let sql =
            "SELECT rowid FROM memory_words WHERE memory_words MATCH ? ORDER BY rowid DESC LIMIT ?";
        self.rows(sql, params![expression, limit], |row| row.get(0))
    }

    pub fn spelt_like(&self, expression: &str) -> Result<Vec<i64>> {
        let sql = "SELECT rowid FROM memory_spellings WHERE memory_spellings MATCH ?";
        self.rows(sql, [expression], |row| row.get(0))
    }

    /// Newest first: those are the likeliest to be looked for.
    pub fn unembedded(&self, limit: u32) -> Result<Vec<(i64, Sha256Hash, String)>> {
        let sql = "SELECT id, content_hash, content FROM memories INDEXED BY memories_unembedded WHERE NOT embedded ORDER BY id DESC LIMIT ?";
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
        let sql = "SELECT position, memory_id, vector FROM memory_vectors WHERE position > ? ORDER BY position";
        self.rows(sql, [position], |row| {
            position = row.get(0)?;
            visit(row.get(1)?, row.get_ref(2)?.as_blob()?);
            Ok(())
        })?;
        Ok(position)
    }
}

impl Tx<'_> {
    /// Does nothing if the memory was edited or deleted while its vector was being made.
    pub fn store_vector(&self, id: i64, of_content: &Sha256Hash, vector: &[u8]) -> Result<()> {
        if self.execute(
            "UPDATE memories SET embedded = 1 WHERE id = ? AND content_hash = ?",
            params![id, of_content],
        )? == 1
        {
            self.replace_vector(id, vector)?;
        }
        Ok(())
    }

    pub(super) fn withdraw_vector(&self, id: i64) -> Result<()> {
        if self.execute(
            "UPDATE memories SET embedded = 0 WHERE id = ? AND embedded",
            [id],
        )? == 1
        {
            self.replace_vector(id, &[])?;
        }
        Ok(())
    }

    fn replace_vector(&self, id: i64, vector: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO memory_vectors (memory_id, vector) VALUES (?, ?)",
            params![id, vector],
        )
        .map(drop)
    }
}
