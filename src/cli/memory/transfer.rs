//! `mudpuppy memory export` and `mudpuppy memory import`.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::read::load_memories;
use crate::base::model::Memory;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::base::text::plural;
use crate::base::text::redact::Redactor;
use crate::cli::output::Output;
use crate::cli::presence::is_owner_present_after_prompt;
use crate::domain::context::Context;
use crate::domain::memory::transfer::{
    self, ExportedMemory, ImportCounts, MemoryFile, SkippedBecause, SkippedLine,
};
use crate::domain::memory::{MemoryImport, project};
use crate::owner::Owner;

const IMPORT_LIMIT_MIB: usize = 256;
const IMPORT_LIMIT_BYTES: usize = IMPORT_LIMIT_MIB << 20;
/// The filename that stands for standard input.
const STDIN_NAME: &str = "-";
const MAX_LISTED_LINES: usize = 15;
const SKIP_REASON_NAMES: [(SkippedBecause, &str, &str); 3] = [
    (SkippedBecause::Blank, "blank", "blanks"),
    (SkippedBecause::Placeholder, "placeholder", "placeholders"),
    (
        SkippedBecause::UntickedBox,
        "unticked box",
        "unticked boxes",
    ),
];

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
    /// Keep the notes in the current project; those that name another project stay in that one
    #[arg(long)]
    project: bool,
}

/// What an import did.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ImportReport {
    #[serde(flatten)]
    counts: ImportCounts,
    /// How many blanks, placeholders and unticked boxes were left out.
    skipped: usize,
    skipped_lines: Vec<SkippedLine>,
    project: Option<String>,
    /// How many entries `--project` left alone, because they name another project.
    in_other_projects: usize,
}

impl ImportReport {
    fn text(&self) -> String {
        let counts = &self.counts;
        let mut summary = format!(
            "Imported {}, skipped {} already known, held {}.",
            counts.added, counts.duplicates, counts.held
        );
        if counts.held > 0 {
            summary.push_str(
                " Review the held ones in the console, or with `mudpuppy memory list --status held`.",
            );
        }
        let mut lines = vec![summary];
        lines.extend(self.describe_scope());
        lines.extend(self.describe_skipped());
        lines.join("\n")
    }

    fn describe_scope(&self) -> Vec<String> {
        let Some(project) = &self.project else {
            return Vec::new();
        };
        let mut lines = vec![format!("New notes are kept in the project {project}.")];
        if self.in_other_projects > 0 {
            let notes = plural(self.in_other_projects, "note");
            lines.push(format!(
                "Left in another project, as the file says: {notes}."
            ));
        }
        if self.counts.duplicates > 0 {
            lines.push("Those already known keep their scope.".to_owned());
        }
        lines
    }

    fn describe_skipped(&self) -> Vec<String> {
        if self.skipped == 0 {
            return Vec::new();
        }
        let mut kinds = Vec::new();
        for (reason, one, many) in SKIP_REASON_NAMES {
            let all = self.skipped_lines.iter();
            match all.filter(|skipped| skipped.reason == reason).count() {
                0 => {}
                1 => kinds.push(format!("1 {one}")),
                count => kinds.push(format!("{count} {many}")),
            }
        }
        let mut lines = vec![format!("Skipped {}:", kinds.join(", "))];
        for skipped in self.skipped_lines.iter().take(MAX_LISTED_LINES) {
            lines.push(format!("  line {}: {}", skipped.line, skipped.text));
        }
        if self.skipped > MAX_LISTED_LINES {
            let more = self.skipped - MAX_LISTED_LINES;
            lines.push(format!("  and {more} more; --json lists them all"));
        }
        lines
    }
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
    let (import, mut report) = prepare_import(context, args, &bytes)
        .with_context(|| format!("nothing was imported from {}", args.file.display()))?;
    // An import of nothing would only be in the way of `memory undo`.
    if !import.is_finished() {
        report.counts = owner.import_memories(context, import)?;
    }
    output.report(&report, &report.text())
}

fn prepare_import(
    context: &Context,
    args: &ImportArgs,
    bytes: &[u8],
) -> Result<(MemoryImport, ImportReport)> {
    let mut file = parse_file(&args.file, bytes, &context.redactor()?)?;
    let mut report = ImportReport::default();
    if args.project {
        let project = project::current()?;
        ensure!(
            !project::has_memory_off(&project, &context.home, &context.config()?),
            "memory is off for {project}, so no agent would see these notes; \
             run `mudpuppy memory on` first"
        );
        report.in_other_projects = file.keep_in_project(&project);
        report.project = Some(project);
    }
    file.match_earlier_imports(&context.store)?;
    let import = MemoryImport::validate(file.memories, args.trust, &context.redactor()?)?;
    report.skipped = file.skipped.len();
    report.skipped_lines = file.skipped;
    Ok((import, report))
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

fn parse_file(path: &Path, bytes: &[u8], redactor: &Redactor) -> Result<MemoryFile> {
    let filename = path.file_name().unwrap_or_default().to_string_lossy();
    let source_name = match &*filename {
        STDIN_NAME => "import",
        name => name,
    };
    let file = transfer::parse(&DecodedText::new(bytes)?.text, source_name, redactor)?;
    ensure!(
        !file.memories.is_empty() || !file.skipped.is_empty(),
        "it holds no list item, paragraph or JSON object"
    );
    Ok(file)
}
