//! The memory commands that deal in files: export, import, and fetching the model.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::base::config::EmbeddingProvider;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::base::text::plural;
use crate::cli::output::Output;
use crate::cli::presence::{owner_is_present, owner_shows_up};
use crate::domain::context::Context;
use crate::domain::memory::transfer::{self, ExportedMemory, Imported};
use crate::domain::memory::{Searcher, embedding};
use crate::owner::Owner;

const IMPORT_LIMIT: usize = 256 << 20;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "json")]
    Jsonl,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
pub struct Export {
    #[arg(long, value_enum, ignore_case = true, default_value = "jsonl")]
    format: Format,
}

impl Export {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let mut memories = super::read::all(context, None)?;
        if memories
            .iter()
            .any(|memory| !memory.status().is_shareable())
            && !owner_is_present(context)
            && owner_shows_up(context)?
        {
            memories = super::read::all(context, None)?;
        }
        memories.sort_by_key(|memory| memory.id);
        if !owner_is_present(context) {
            let left_out = memories
                .extract_if(.., |memory| !memory.status().is_shareable())
                .count();
            if left_out > 0 {
                output.warn(&format!(
                    "left out, since only the owner may see them: {}",
                    plural(left_out, "held or rejected item")
                ));
            }
        }
        let mut portables = memories.into_iter().map(ExportedMemory::from);
        match self.format {
            _ if output.wants_json => output.json(&portables.collect::<Vec<_>>()),
            Format::Jsonl => portables.try_for_each(|portable| output.json_line(&portable)),
            Format::Markdown => {
                output.say("# Memory\n")?;
                portables.try_for_each(|portable| output.say(&portable.to_markdown()?))
            }
        }
    }
}

#[derive(Args)]
pub struct Import {
    /// JSON lines or Markdown; - for standard input
    file: PathBuf,
    /// Also keep the file's confirmations of text that reads as an order. Only for an export of your own
    #[arg(long)]
    trust: bool,
}

impl Import {
    pub fn run(self, owner: &Owner, context: &Context, output: &mut Output) -> Result<()> {
        let (name, bytes) = (
            self.file.file_name().unwrap_or_default().to_string_lossy(),
            self.read()?,
        );
        let import = || {
            let all = transfer::parse(
                &DecodedText::new(&bytes)?.text,
                if name == "-" { "import" } else { &name },
            )?;
            ensure!(
                !all.is_empty(),
                "it holds no list item, paragraph or JSON object"
            );
            owner.import_memories(context, all, self.trust)
        };
        let imported @ Imported {
            added,
            held,
            duplicates,
        } = import()
            .with_context(|| format!("nothing was imported from {}", self.file.display()))?;
        let review = if held > 0 {
            " Review those in the console, or with `mudpuppy memory list --status held`."
        } else {
            ""
        };
        output.report(
            &imported,
            &format!("Imported {added}, skipped {duplicates} already known, held {held}.{review}"),
        )
    }

    fn read(&self) -> Result<Vec<u8>> {
        if self.file != Path::new("-") {
            return disk::read(&self.file, IMPORT_LIMIT)?
                .with_context(|| format!("there is no file {}", self.file.display()));
        }
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(IMPORT_LIMIT as u64 + 1)
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
        ensure!(
            bytes.len() <= IMPORT_LIMIT,
            "the input is over the limit of 256 MiB; import it in parts"
        );
        Ok(bytes)
    }
}

#[derive(Subcommand)]
pub enum Model {
    /// Fetch the model (23 MB) unless it is there, and embed every entry
    Pull,
}

pub fn pull_model(context: &Context, output: &mut Output) -> Result<()> {
    let config = context.config()?;
    ensure!(
        config.memory.embedding_provider == EmbeddingProvider::Local,
        "memory.embeddingProvider is none, so no model would be used; set it to local first"
    );
    let folder = Searcher::model_folder(&context.home, &config)?;
    let bar = progress_bar(
        "Downloading {wide_bar} {decimal_bytes}/{decimal_total_bytes}",
        0,
    )?;
    embedding::pull(&folder, &mut |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    })?;
    drop(bar);

    let mut searcher = Searcher::default();
    searcher.index_workspace(context, &config)?;
    let backlog = context.store.unembedded_count()?;
    let bar = progress_bar("Embedding {wide_bar} {pos}/{len}", backlog.into())?;
    searcher.embed_backlog(context, &config, |batch| {
        bar.inc(batch as u64);
        true
    })?;
    drop(bar);
    let text = format!(
        "The model is ready in {}, and every entry is embedded ({backlog} just now).",
        folder.display()
    );
    output.report(
        &json!({"folder": folder.to_string_lossy(), "embedded": backlog}),
        &text,
    )
}

/// On standard error, and only if that is a terminal.
fn progress_bar(template: &str, length: u64) -> Result<ProgressBar> {
    Ok(ProgressBar::new(length).with_style(ProgressStyle::with_template(template)?))
}
