//! Sentence vectors: fetching MiniLM, running it, and comparing what it gives.

mod download;
mod files;
mod index;
mod model;
mod tokenizer;
mod vector;

pub use download::pull;
pub use files::{cache_folder, is_present};
pub use index::Index;
pub use model::Model;
