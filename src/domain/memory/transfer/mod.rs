//! The file formats for exporting and importing memories: JSON, JSON lines, mudpuppy's own
//! Markdown, and any other Markdown such as a `MEMORY.md`. `import` stores what is parsed here.

mod blanks;
mod earlier_imports;
mod exported_line;
mod json;
mod list_item;
mod notes;
mod subject;
mod table;
#[cfg(test)]
mod tests;
mod word_list;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::earlier_imports::EarlierText;
pub use super::import::ImportCounts;
use crate::base::model::{Memory, MemoryFields, MemoryKind, Timestamp, TrustState};
use crate::base::text::redact::Redactor;

/// One memory in a file. Only `content` is required.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportedMemory {
    pub(super) id: Option<i64>,
    #[serde(flatten)]
    pub(super) fields: MemoryFields,
    pub(super) kind: MemoryKind,
    pub(super) project: Option<String>,
    pub(super) created_at: Option<Timestamp>,
    #[serde(flatten)]
    pub(super) trust: TrustState,
    /// Where it was read, for error messages. The entries of a JSON array have no line.
    #[serde(skip)]
    pub(super) line: Option<usize>,
}

impl From<Memory> for ExportedMemory {
    fn from(memory: Memory) -> Self {
        Self {
            id: Some(memory.id),
            fields: memory.fields,
            kind: memory.kind,
            project: memory.project,
            created_at: Some(memory.created_at),
            trust: memory.trust,
            line: None,
        }
    }
}

/// What a file holds.
#[derive(Default)]
pub struct MemoryFile {
    pub memories: Vec<ExportedMemory>,
    pub skipped: Vec<SkippedLine>,
    earlier_texts: Vec<EarlierText>,
}

/// A part of a Markdown file that states no fact.
#[derive(Serialize)]
pub struct SkippedLine {
    pub line: usize,
    pub reason: SkippedBecause,
    /// The start of its text, masked.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SkippedBecause {
    /// An empty item, or a label without a value.
    Blank,
    Placeholder,
    UntickedBox,
}

impl MemoryFile {
    /// Gives `project` to each memory that has none, and counts those that belong to another one.
    /// They are not moved, because that would show one project's notes to the agents of another.
    pub fn keep_in_project(&mut self, project: &str) -> usize {
        let mut in_other_projects = 0;
        for memory in &mut self.memories {
            let own_project = memory.project.get_or_insert_with(|| project.to_owned());
            in_other_projects += usize::from(own_project != project);
        }
        in_other_projects
    }
}

/// Parses a file of memories. The format follows from the file's name and the start of its text.
/// Every error names its line or entry.
pub fn parse(text: &str, filename: &str, redactor: &Redactor) -> Result<MemoryFile> {
    if json::is_json(text, filename) {
        Ok(MemoryFile {
            memories: json::parse(text)?,
            ..MemoryFile::default()
        })
    } else {
        notes::parse(text, filename, redactor)
    }
}
