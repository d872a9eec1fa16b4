//! `mudpuppy memory model`: downloads the embedding model.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Subcommand;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::base::config::{Config, EmbeddingProvider};
use crate::cli::output::Output;
use crate::domain::context::Context;
use crate::domain::memory::{Searcher, embedding};

#[derive(Subcommand)]
pub enum ModelCommand {
    /// Download the model (23 MB) if it is missing, and embed every memory
    Pull,
}

pub fn pull_model(context: &Context, output: &mut Output) -> Result<()> {
    let config = context.config()?;
    ensure!(
        config.memory.embedding_provider == EmbeddingProvider::Local,
        "memory.embeddingProvider is none, so no model would be used; set it to local first"
    );
    let folder = Searcher::model_folder(&context.home, &config)?;
    download(&folder)?;
    let count = embed_backlog(context, &config)?;
    let folder = folder.to_string_lossy();
    output.report(
        &json!({"folder": folder, "embedded": count}),
        &format!(
            "The model is ready in {folder}, and every memory is embedded ({count} just now)."
        ),
    )
}

fn download(folder: &Path) -> Result<()> {
    let template = "Downloading {wide_bar} {decimal_bytes}/{decimal_total_bytes}";
    let bar = progress_bar(template, 0)?;
    embedding::pull(folder, &mut |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    })?;
    Ok(())
}

/// Embeds every memory that has no embedding yet, and returns how many there were.
fn embed_backlog(context: &Context, config: &Config) -> Result<u32> {
    let mut searcher = Searcher::default();
    searcher.index_workspace(context, config)?;
    let count = context.store.unembedded_count()?;
    let bar = progress_bar("Embedding {wide_bar} {pos}/{len}", count.into())?;
    searcher.embed_backlog(context, config, |batch_size| {
        bar.inc(batch_size as u64);
        true
    })?;
    Ok(count)
}

/// The bar is drawn on standard error, and only if that is a terminal.
fn progress_bar(template: &str, length: u64) -> Result<ProgressBar> {
    Ok(ProgressBar::new(length).with_style(ProgressStyle::with_template(template)?))
}
