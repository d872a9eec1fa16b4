//! `mudpuppy memory export` and `mudpuppy memory import`.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};

use super::read::load_memories;
use crate::base::model::Memory;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::base::text::plural;
use crate::cli::output::Output;
use crate::cli::presence::is_owner_present_after_prompt;
use crate::domain::context::Context;
use crate::domain::memory::transfer::{self, ExportedMemory};
use crate::owner::Owner;

const IMPORT_LIMIT_MIB: usize = 256;
const IMPORT_LIMIT_BYTES: usize = IMPORT_LIMIT_MIB << 20;
/// The filename that stands for standard input.
const STDIN_NAME: &str = "-";

#[derive(Clone, Copy, ValueEnum)]
enum ExportFormat {
    #[value(alias = "json")]
    Jsonl,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
pub struct ExportArgs {
    /// The format to print
    #[arg(long, value_enum, ignore_case = true, default_value = "jsonl")]
    format: ExportFormat,
}

#[derive(Args)]
pub struct ImportArgs {
    /// A file of JSON lines or Markdown; - for standard input
    file: PathBuf,
    /// Keep text that reads as an order confirmed, if the file says so; use only on your own export
    #[arg(long)]
    trust: bool,
}

pub fn export(context: &Context, output: &mut Output, args: &ExportArgs) -> Result<()> {
    let mut memories = memories_caller_may_see(context, output)?;
    memories.sort_by_key(|memory| memory.id);
    let exported = memories.into_iter().map(ExportedMemory::from);
    if output.wants_json {
        return output.json(&exported.collect::<Vec<_>>());
    }
    match args.format {
        ExportFormat::Jsonl => {
            for memory in exported {
                output.json_line(&memory)?;
            }
        }
        ExportFormat::Markdown => {
            output.text("# Memory\n")?;
            for memory in exported {
                output.text(&memory.to_markdown()?)?;
            }
        }
    }
    Ok(())
}

/// Leaves out held and rejected memories, with a warning, unless the owner is present.
fn memories_caller_may_see(context: &Context, output: &mut Output) -> Result<Vec<Memory>> {
    let mut memories = load_memories(context, None)?;
    let is_private = |memory: &&Memory| !memory.status().is_shareable();
    let private_count = memories.iter().filter(is_private).count();
    if private_count > 0 && !is_owner_present_after_prompt(context)? {
        memories.retain(|memory| memory.status().is_shareable());
        let left_out = plural(private_count, "held or rejected item");
        output.warn(&format!(
            "left out, since only the owner may see them: {left_out}"
        ));
    }
    Ok(memories)
}

pub fn import(
    owner: &Owner,
    context: &Context,
    output: &mut Output,
    args: &ImportArgs,
) -> Result<()> {
    let bytes = read_input(&args.file)?;
    let imported = parse_memories(&args.file, &bytes)
        .and_then(|memories| owner.import_memories(context, memories, args.trust))
        .with_context(|| format!("nothing was imported from {}", args.file.display()))?;
    let mut text = format!(
        "Imported {}, skipped {} already known, held {}.",
        imported.added, imported.duplicates, imported.held
    );
    if imported.held > 0 {
        text.push_str(
            " Review the held ones in the console, or with `mudpuppy memory list --status held`.",
        );
    }
    output.report(&imported, &text)
}

fn read_input(file: &Path) -> Result<Vec<u8>> {
    if file != Path::new(STDIN_NAME) {
        return disk::read(file, IMPORT_LIMIT_BYTES)?
            .with_context(|| format!("there is no file {}; check the path", file.display()));
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(IMPORT_LIMIT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    ensure!(
        bytes.len() <= IMPORT_LIMIT_BYTES,
        "the input is over the limit of {IMPORT_LIMIT_MIB} MiB; import it in parts"
    );
    Ok(bytes)
}

fn parse_memories(file: &Path, bytes: &[u8]) -> Result<Vec<ExportedMemory>> {
    let filename = file.file_name().unwrap_or_default().to_string_lossy();
    let source_name = match &*filename {
        STDIN_NAME => "import",
        name => name,
    };
    let memories = transfer::parse(&DecodedText::new(bytes)?.text, source_name)?;
    ensure!(
        !memories.is_empty(),
        "it holds no list item, paragraph or JSON object"
    );
    Ok(memories)
}
