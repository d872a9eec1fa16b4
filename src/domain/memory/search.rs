//! Searches memories by keyword, by meaning or by both.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::embedding;
use super::indexer::Indexer;
use super::keyword_scores::KeywordScorer;
use super::rank::{KEYWORD_CANDIDATES, RankedHit, keep_best, rank, share_of};
use super::vector_search::VectorSearch;
use crate::base::config::{Config, EmbeddingProvider};
use crate::base::model::{Memory, MemoryStatus};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::store::Store;
use crate::store::memory::SearchFilters;

const UNLOAD_MODEL_AFTER: Duration = Duration::from_secs(120);
/// A search spends at most this long on embedding new memories. It finds the rest by keyword.
const EMBEDDING_TIME_PER_SEARCH: Duration = Duration::from_secs(3);
const EMBEDDING_BATCH_SIZE: u32 = 32;
const SUPERSEDED_SCORE_FACTOR: f32 = 0.5;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, strum::EnumString, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
pub enum SearchMode {
    #[default]
    Hybrid,
    Vector,
    Keyword,
}

pub struct SearchQuery<'a> {
    pub text: &'a str,
    pub mode: SearchMode,
    pub limit: usize,
    pub filters: SearchFilters,
    /// `None` searches every project.
    pub project: Option<&'a str>,
}

#[derive(Serialize)]
pub struct SearchResults {
    pub results: Vec<ScoredMemory>,
    total: usize,
    /// How many held memories match by keyword. They are never among the results.
    pub withheld: usize,
    /// The mode that was used, which is `Keyword` whenever there is no model.
    pub mode: SearchMode,
    /// Why the search was less thorough than the query asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScoredMemory {
    #[serde(flatten)]
    pub memory: Memory,
    pub score: f64,
    matched_by: Vec<SearchMode>,
}

impl ScoredMemory {
    fn new(memory: Memory, hit: &RankedHit) -> Self {
        let mut matched_by = Vec::new();
        if hit.by_vector {
            matched_by.push(SearchMode::Vector);
        }
        if hit.by_keyword {
            matched_by.push(SearchMode::Keyword);
        }
        // Three decimals are enough, but a hit must not be rounded down to 0.
        let thousandths = (f64::from(hit.score) * 1000.0).round().max(1.0);
        Self {
            memory,
            score: thousandths / 1000.0,
            matched_by,
        }
    }
}

/// Runs searches, and keeps in memory whatever makes the next one quick.
#[derive(Default)]
pub struct Searcher {
    indexer: Indexer,
    keywords: KeywordScorer,
    /// `None` while the model is not loaded.
    vectors: Option<VectorSearch>,
}

impl Searcher {
    pub fn model_folder(home: &Home, config: &Config) -> Result<PathBuf> {
        match &config.memory.model_dir {
            Some(folder) => Ok(home.resolve(folder)),
            None => embedding::cache_folder(),
        }
    }

    /// Says whether the settings ask for embeddings although the model is not installed.
    pub fn lacks_model(home: &Home, config: &Config) -> bool {
        uses_embeddings(config)
            && !Self::model_folder(home, config).is_ok_and(|folder| embedding::is_present(&folder))
    }

    /// Checks that the model loads and runs, if the settings ask for embeddings.
    pub fn check_model(home: &Home, config: &Config) -> Result<()> {
        if uses_embeddings(config) {
            Self::default().load_model(home, config)?.check()?;
        }
        Ok(())
    }

    pub fn index_workspace(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.indexer.refresh(context, config)
    }

    /// Embeds the memories that have no vector yet, and loads the model only if there are any.
    /// After each batch, `keep_going` is given its size and can stop the work.
    pub fn embed_backlog(
        &mut self,
        context: &Context,
        config: &Config,
        mut keep_going: impl FnMut(usize) -> bool,
    ) -> Result<()> {
        loop {
            let batch = context.store.unembedded(EMBEDDING_BATCH_SIZE)?;
            if batch.is_empty() {
                return Ok(());
            }
            self.load_model(&context.home, config)?
                .embed_and_store(&context.store, &batch)?;
            if !keep_going(batch.len()) {
                return Ok(());
            }
        }
    }

    /// Frees the model and the caches if the model has not been used for a while.
    pub fn unload_if_idle(&mut self) {
        let is_idle = |vectors: &VectorSearch| vectors.last_used.elapsed() >= UNLOAD_MODEL_AFTER;
        if self.vectors.as_ref().is_some_and(is_idle) {
            self.vectors = None;
            self.keywords = KeywordScorer::default();
        }
    }

    pub fn search(
        &mut self,
        context: &Context,
        config: &Config,
        query: &SearchQuery,
    ) -> Result<SearchResults> {
        let store = &context.store;
        self.index_workspace(context, config)?;
        let (mode, notice) = self.prepare_mode(context, config, query.mode)?;
        let scope = store.search_scope(query.project, &query.filters)?;

        let mut keyword_scores = self.keywords.scores(store, query.text)?;
        let withheld = keyword_scores
            .iter()
            .filter(|(id, _)| scope.withholds(*id))
            .count();
        keyword_scores.retain(|(id, _)| mode != SearchMode::Vector && scope.includes(*id));
        // Ranking twice the limit leaves replacements for superseded facts that drop out.
        let candidates = query.limit.saturating_mul(2);
        let keyword_candidates = KEYWORD_CANDIDATES.max(candidates);
        keep_best(&mut keyword_scores, keyword_candidates, |hit| *hit);

        let vector_scores = match &mut self.vectors {
            Some(vectors) if mode != SearchMode::Keyword => {
                vectors.scores(store, query.text, |id| scope.includes(id))?
            }
            _ => Vec::new(),
        };

        let share = vector_share(mode, config);
        let hits = rank(&keyword_scores, &vector_scores, share, candidates);
        let results = read_results(store, hits, query.limit)?;
        Ok(SearchResults {
            total: results.len(),
            results,
            withheld,
            mode,
            notice,
        })
    }

    /// Gets ready to search in the `requested` mode. Returns the mode that is possible, and a
    /// notice if the search will be less thorough than requested.
    fn prepare_mode(
        &mut self,
        context: &Context,
        config: &Config,
        requested: SearchMode,
    ) -> Result<(SearchMode, Option<String>)> {
        if requested == SearchMode::Keyword {
            return Ok((requested, None));
        }
        // Every search tries again, so that a model which is installed later needs no restart.
        if let Err(error) = self.load_and_embed(context, config) {
            let notice = format!("searched by keyword only: {error:#}");
            return Ok((SearchMode::Keyword, Some(notice)));
        }
        let backlog = context.store.unembedded_count()?;
        let notice = (backlog > 0).then(|| {
            format!("{backlog} entries are not embedded yet and can be found by keyword only")
        });
        Ok((requested, notice))
    }

    fn load_and_embed(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.load_model(&context.home, config)?;
        let deadline = Instant::now() + EMBEDDING_TIME_PER_SEARCH;
        self.embed_backlog(context, config, |_| Instant::now() < deadline)
    }

    /// Loads the model that the settings name, unless it is loaded already. After an error, no
    /// model is loaded.
    fn load_model(&mut self, home: &Home, config: &Config) -> Result<&mut VectorSearch> {
        let loaded = self.vectors.take();
        ensure!(uses_embeddings(config), "memory.embeddingProvider is none");
        let folder = Self::model_folder(home, config)?;
        let mut vectors = match loaded.filter(|vectors| vectors.model_folder == folder) {
            Some(vectors) => vectors,
            None => VectorSearch::load(folder)?,
        };
        vectors.last_used = Instant::now();
        Ok(self.vectors.insert(vectors))
    }
}

fn uses_embeddings(config: &Config) -> bool {
    config.memory.embedding_provider == EmbeddingProvider::Local
}

/// The part of a score that comes from vectors, from 0 to 1. The rest comes from keywords.
fn vector_share(mode: SearchMode, config: &Config) -> f32 {
    let weights = config.memory.hybrid_weights;
    match mode {
        SearchMode::Hybrid => share_of(weights.vector as f32, weights.keyword as f32),
        SearchMode::Vector => 1.0,
        SearchMode::Keyword => 0.0,
    }
}

/// Reads the memories of the best hits, and moves superseded facts down the list.
fn read_results(store: &Store, hits: Vec<RankedHit>, limit: usize) -> Result<Vec<ScoredMemory>> {
    let mut results = Vec::new();
    let mut current_count = 0;
    for mut hit in hits {
        // Another process may have deleted or rejected the memory since it was scored.
        let memory = store.memory(hit.id)?;
        let Some(memory) = memory.filter(|memory| memory.status().is_shareable()) else {
            continue;
        };
        if memory.status() == MemoryStatus::Superseded {
            hit.score *= SUPERSEDED_SCORE_FACTOR;
        } else {
            current_count += 1;
        }
        results.push((memory, hit));
        if current_count == limit {
            break;
        }
    }
    results.sort_by(|(_, first), (_, second)| second.score.total_cmp(&first.score));
    let best = results.into_iter().take(limit);
    Ok(best
        .map(|(memory, hit)| ScoredMemory::new(memory, &hit))
        .collect())
}
