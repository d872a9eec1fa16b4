//! Hybrid search, and the state that one process keeps for it: the model, the vectors and the indexer.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::embedding::{self, Index, Model};
use super::indexer::Indexer;
use super::keyword_scores::Keywords;
use super::rank::{Hit, KEYWORD_CANDIDATES, keep_best, rank};
use crate::base::config::{Config, EmbeddingProvider};
use crate::base::model::{Memory, MemoryStatus};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::store::Store;
use crate::store::memory::SearchFilters;

const UNLOAD_AFTER: Duration = Duration::from_secs(120);
/// A search spends at most this long on the backlog. What is left is still found by keyword.
const CATCH_UP_FOR: Duration = Duration::from_secs(3);
const BATCH: u32 = 32;
const SUPERSEDED_WEIGHT: f32 = 0.5;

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
    /// None searches every project.
    pub project: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Found {
    pub results: Vec<Scored>,
    total: usize,
    /// Held memories that match by keyword.
    pub withheld: usize,
    /// The mode that was used.
    pub mode: SearchMode,
    /// Why the search was less than was asked for.
    #[serde(rename = "notice", skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scored {
    #[serde(flatten)]
    pub memory: Memory,
    pub score: f64,
    matched_by: Vec<SearchMode>,
}

impl Scored {
    fn new(memory: Memory, hit: &Hit) -> Self {
        let sides = [
            (hit.by_vector, SearchMode::Vector),
            (hit.by_keyword, SearchMode::Keyword),
        ];
        let matched_by = sides
            .into_iter()
            .filter_map(|(matched, side)| matched.then_some(side))
            .collect();
        Self {
            memory,
            score: (f64::from(hit.score) * 1e3).round().max(1.0) / 1e3,
            matched_by,
        }
    }
}

#[derive(Default)]
pub struct Searcher {
    indexer: Indexer,
    keywords: Keywords,
    loaded: Option<Loaded>,
}

struct Loaded {
    folder: PathBuf,
    model: Model,
    last_used: Instant,
    index: Index,
    withdrawn: FxHashSet<i64>,
    position: i64,
}

impl Searcher {
    pub fn model_folder(home: &Home, config: &Config) -> Result<PathBuf> {
        config
            .memory
            .model_dir
            .as_deref()
            .map_or_else(embedding::cache_folder, |folder| Ok(home.resolve(folder)))
    }

    /// Whether embeddings are wanted and the model is not there.
    pub fn lacks_model(home: &Home, config: &Config) -> bool {
        config.memory.embedding_provider == EmbeddingProvider::Local
            && !Self::model_folder(home, config).is_ok_and(|folder| embedding::is_present(&folder))
    }

    /// Loads the model and embeds a word, if embeddings are wanted.
    pub fn try_model(home: &Home, config: &Config) -> Result<()> {
        let is_wanted = config.memory.embedding_provider == EmbeddingProvider::Local;
        is_wanted
            .then(|| Self::default().load(home, config)?.model.embed("newt"))
            .transpose()
            .map(drop)
    }

    pub fn index_workspace(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.indexer.refresh(context, config)
    }

    /// `go_on` is told after each batch how many were in it. The model is loaded only if there is a backlog.
    pub fn embed_backlog(
        &mut self,
        context: &Context,
        config: &Config,
        mut go_on: impl FnMut(usize) -> bool,
    ) -> Result<()> {
        loop {
            let batch = context.store.unembedded(BATCH)?;
            if batch.is_empty() {
                return Ok(());
            }
            let model = &self.load(&context.home, config)?.model;
            let vectors: Vec<_> = batch
                .iter()
                .map(|(.., content)| model.embed(content))
                .collect::<Result<_>>()?;
            let store_all = |tx: &crate::store::Tx| {
                batch
                    .iter()
                    .zip(&vectors)
                    .try_for_each(|((id, hash, _), vector)| {
                        tx.store_vector(*id, hash, &vector.to_bytes())
                    })
            };
            context.store.write(store_all)?;
            if !go_on(batch.len()) {
                return Ok(());
            }
        }
    }

    pub fn unload_if_idle(&mut self) {
        if self
            .loaded
            .take_if(|loaded| loaded.last_used.elapsed() >= UNLOAD_AFTER)
            .is_some()
        {
            self.keywords = Keywords::default();
        }
    }

    pub fn search(
        &mut self,
        context: &Context,
        config: &Config,
        query: &SearchQuery,
    ) -> Result<Found> {
        self.index_workspace(context, config)?;
        // Tried afresh each time, so that a model which arrives later needs no restart.
        let no_model = (query.mode != SearchMode::Keyword)
            .then(|| self.catch_up(context, config).err())
            .flatten();
        let store = &context.store;
        let scope = store.search_scope(query.project, &query.filters)?;
        let mut keyword = self.keywords.scores(store, query.text)?;
        let withheld = keyword
            .iter()
            .filter(|(id, _)| scope.withholds(*id))
            .count();

        let (mut mode, mut vector, mut shortfall) = (SearchMode::Keyword, Vec::new(), None);
        match (&mut self.loaded, no_model.map(|error| format!("{error:#}"))) {
            _ if query.mode == SearchMode::Keyword => {}
            (Some(loaded), None) => {
                loaded.read_on(store)?;
                let wanted = |id| scope.admits(id) && !loaded.withdrawn.contains(&id);
                (mode, vector) = (
                    query.mode,
                    loaded
                        .index
                        .similarities(&loaded.model.embed(query.text)?, wanted),
                );
                let waiting = store.unembedded_count()?;
                shortfall = (waiting > 0).then(|| {
                    format!(
                        "{waiting} entries are not embedded yet and can be found by keyword only"
                    )
                });
            }
            (_, why) => {
                shortfall = Some(format!(
                    "searched by keyword only: {}",
                    why.as_deref().unwrap_or("the model is not loaded")
                ))
            }
        }

        keyword.retain(|(id, _)| mode != SearchMode::Vector && scope.admits(*id));
        // Twice the limit, so that superseded facts can sink below it.
        let candidates = query.limit.saturating_mul(2);
        keep_best(&mut keyword, KEYWORD_CANDIDATES.max(candidates), |hit| *hit);
        let weights = config.memory.hybrid_weights;
        let (vector_weight, keyword_weight) = match mode {
            SearchMode::Hybrid => (weights.vector as f32, weights.keyword as f32),
            SearchMode::Vector => (1.0, 0.0),
            SearchMode::Keyword => (0.0, 1.0),
        };
        let (mut results, mut in_force) = (Vec::new(), 0);
        for mut hit in rank(&keyword, &vector, vector_weight, keyword_weight, candidates) {
            let Some(memory) = store
                .memory(hit.id)?
                .filter(|memory| memory.status().is_shareable())
            else {
                continue;
            };
            if memory.status() == MemoryStatus::Superseded {
                hit.score *= SUPERSEDED_WEIGHT;
            } else {
                in_force += 1;
            }
            results.push((memory, hit));
            if in_force == query.limit {
                break;
            }
        }
        results.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        let results: Vec<_> = results
            .into_iter()
            .take(query.limit)
            .map(|(memory, hit)| Scored::new(memory, &hit))
            .collect();
        Ok(Found {
            total: results.len(),
            results,
            withheld,
            mode,
            shortfall,
        })
    }

    fn catch_up(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.load(&context.home, config)?;
        let deadline = Instant::now() + CATCH_UP_FOR;
        self.embed_backlog(context, config, |_| Instant::now() < deadline)
    }

    fn load(&mut self, home: &Home, config: &Config) -> Result<&mut Loaded> {
        let loaded = self.loaded.take();
        ensure!(
            config.memory.embedding_provider == EmbeddingProvider::Local,
            "memory.embeddingProvider is none"
        );
        let folder = Self::model_folder(home, config)?;
        let loaded = match loaded.filter(|loaded| loaded.folder == folder) {
            Some(loaded) => Loaded {
                last_used: Instant::now(),
                ..loaded
            },
            None => {
                ensure!(
                    embedding::is_present(&folder),
                    "the embedding model is not installed; the owner can run `mudpuppy memory model pull`"
                );
                let model = Model::load(&folder)?;
                Loaded {
                    folder,
                    model,
                    last_used: Instant::now(),
                    index: Index::default(),
                    withdrawn: FxHashSet::default(),
                    position: 0,
                }
            }
        };
        Ok(self.loaded.insert(loaded))
    }
}

impl Loaded {
    fn read_on(&mut self, store: &Store) -> Result<()> {
        self.position = store.vectors_after(self.position, |id, vector| {
            if vector.is_empty() {
                self.withdrawn.insert(id);
            } else {
                self.withdrawn.remove(&id);
                self.index.insert(id, vector);
            }
        })?;
        Ok(())
    }
}
