//! The loaded embedding model, together with a copy of the stored vectors to compare a query with.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::embedding::{self, EmbeddingIndex, EmbeddingModel};
use crate::base::model::Sha256Hash;
use crate::store::Store;

pub struct VectorSearch {
    pub model_folder: PathBuf,
    pub last_used: Instant,
    model: EmbeddingModel,
    index: EmbeddingIndex,
    /// The memories that were edited or deleted after their vector entered `index`.
    stale_ids: FxHashSet<i64>,
    /// How far `index` has read in the store's list of vectors.
    position: i64,
}

impl VectorSearch {
    pub fn load(model_folder: PathBuf) -> Result<Self> {
        ensure!(
            embedding::is_present(&model_folder),
            "the embedding model is not installed; the owner can run `mudpuppy memory model pull`"
        );
        Ok(Self {
            model: EmbeddingModel::load(&model_folder)?,
            model_folder,
            last_used: Instant::now(),
            index: EmbeddingIndex::default(),
            stale_ids: FxHashSet::default(),
            position: 0,
        })
    }

    /// Embeds one word, to show that the model works.
    pub fn check(&self) -> Result<()> {
        self.model.embed("newt")?;
        Ok(())
    }

    /// Embeds a batch from `Store::unembedded`. The model runs before the write lock is taken.
    pub fn embed_and_store(
        &self,
        store: &Store,
        batch: &[(i64, Sha256Hash, String)],
    ) -> Result<()> {
        let mut vectors = Vec::new();
        for (_, _, content) in batch {
            vectors.push(self.model.embed(content)?);
        }
        store.write(|tx| {
            for ((id, content_hash, _), vector) in batch.iter().zip(&vectors) {
                tx.store_vector(*id, content_hash, &vector.to_bytes())?;
            }
            Ok(())
        })
    }

    /// Returns the id of each wanted memory that has a vector, with its similarity to `query`.
    pub fn scores(
        &mut self,
        store: &Store,
        query: &str,
        is_wanted: impl Fn(i64) -> bool,
    ) -> Result<Vec<(i64, f32)>> {
        self.read_new_vectors(store)?;
        let query = self.model.embed(query)?;
        let keep = |id| is_wanted(id) && !self.stale_ids.contains(&id);
        Ok(self.index.similarities(&query, keep))
    }

    fn read_new_vectors(&mut self, store: &Store) -> Result<()> {
        self.position = store.vectors_after(self.position, |id, vector| {
            // The store writes an empty vector when the memory's text has changed or is gone.
            if vector.is_empty() {
                self.stale_ids.insert(id);
            } else {
                self.stale_ids.remove(&id);
                self.index.insert(id, vector);
            }
        })?;
        Ok(())
    }
}
