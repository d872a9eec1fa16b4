//! Search by meaning. This downloads the all-MiniLM-L6-v2 model, turns texts into vectors with it,
//! and compares those vectors.

mod download;
mod files;
mod index;
mod model;
mod tokenizer;
mod vector;

pub use download::pull;
pub use files::{cache_folder, is_present};
pub use index::EmbeddingIndex;
pub use model::EmbeddingModel;
