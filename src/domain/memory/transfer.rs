//! The file formats for exporting and importing memories: JSON, JSON lines, mudpuppy's own
//! Markdown, and any other Markdown such as a `MEMORY.md`. `import` stores what is parsed here.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

pub use super::import::ImportCounts;
use super::markdown::{self, MarkdownNote};
use crate::base::model::{Memory, MemoryFields, MemoryKind, MemoryStatus, Timestamp, TrustState};
use crate::base::text::{escape, json};

/// In exported Markdown, a memory's text is followed by a comment that starts like this and holds
/// the other fields as JSON.
const DETAILS_START: &str = " <!-- mudpuppy ";
const JSON_EXTENSIONS: [&str; 3] = [".jsonl", ".json", ".ndjson"];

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

impl ExportedMemory {
    /// Formats the memory as a list item on one line. If that changes its text, the comment also
    /// holds the exact text.
    pub fn to_markdown(&self) -> Result<String> {
        let words: Vec<_> = self.fields.content.split_whitespace().collect();
        let one_line = words.join(" ").replace("<!--", "&lt;!--");
        let visible_text = escape::line(&one_line);

        let mut details = serde_json::to_value(self)?;
        if let Some(details) = details.as_object_mut() {
            details.retain(|_, value| !value.is_null());
            if visible_text == self.fields.content {
                details.retain(|name, _| name != "content");
            }
        }
        // Without angle brackets, no field can end the comment.
        let details = escape::json(details.to_string())
            .replace('>', "\\u003e")
            .replace('<', "\\u003c");
        Ok(format!("- {visible_text}{DETAILS_START}{details} -->"))
    }
}

/// Parses a file of memories. The format follows from the file's name and the start of its text.
/// Every error names its line.
pub fn parse(text: &str, filename: &str) -> Result<Vec<ExportedMemory>> {
    if is_json_array(text) {
        Ok(serde_json::from_str(&json::repair(text.as_bytes()))?)
    } else if is_json_lines(text, filename) {
        parse_json_lines(&json::repair(text.as_bytes()))
    } else {
        parse_markdown(text, filename)
    }
}

/// A bracket alone is not enough, because Markdown can start with a link.
fn is_json_array(text: &str) -> bool {
    let after_bracket = text.trim_start().strip_prefix('[');
    after_bracket.is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

fn is_json_lines(text: &str, filename: &str) -> bool {
    let filename = filename.to_lowercase();
    let has_extension = |extension: &&str| filename.ends_with(extension);
    text.trim_start().starts_with('{') || JSON_EXTENSIONS.iter().any(has_extension)
}

fn parse_json_lines(text: &str) -> Result<Vec<ExportedMemory>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<ExportedMemory>();
    let mut memories = Vec::new();
    let mut line = 1;
    let mut previous_end = 0;
    while let Some(mut memory) = stream.next().transpose()? {
        let end = stream.byte_offset();
        line += text[previous_end..end].matches('\n').count();
        previous_end = end;
        memory.line = Some(line);
        memories.push(memory);
    }
    Ok(memories)
}

fn parse_markdown(text: &str, filename: &str) -> Result<Vec<ExportedMemory>> {
    // Pasted text can have a no-break space after a bullet, which Markdown does not accept.
    let text = text.replace("\n-\u{A0}", "\n- ");
    let mut notes = markdown::notes(&text);
    add_headings_to_ambiguous_notes(&mut notes);
    let parse_note = |note: &MarkdownNote| match note.text.rsplit_once(DETAILS_START) {
        Some((visible_text, details)) => parse_exported_note(visible_text, details, note.line),
        None => Ok(from_plain_note(note, filename)),
    };
    notes.iter().map(parse_note).collect()
}

/// "Birthday in May" under the headings "Alice" and "Bob" is two facts. Putting the heading in
/// front of the text keeps the second from being dropped as a duplicate.
fn add_headings_to_ambiguous_notes(notes: &mut [MarkdownNote]) {
    let mut headings_by_text: HashMap<String, HashSet<Option<&str>>> = HashMap::new();
    for note in notes.iter() {
        let headings = headings_by_text.entry(note.text.to_lowercase());
        headings.or_default().insert(note.heading);
    }
    for note in notes {
        if let Some(heading) = note.heading
            && headings_by_text[&note.text.to_lowercase()].len() > 1
        {
            note.text = format!("{heading}: {}", note.text);
        }
    }
}

fn parse_exported_note(visible_text: &str, details: &str, line: usize) -> Result<ExportedMemory> {
    let json = details.trim_end().trim_end_matches("-->");
    let mut memory: ExportedMemory = serde_json::from_str(json).map_err(|error| {
        anyhow!("line {line}: its comment is damaged ({error}); fix or remove the comment")
    })?;
    if memory.fields.content.is_empty() {
        visible_text.clone_into(&mut memory.fields.content);
    }
    memory.line = Some(line);
    Ok(memory)
}

/// The owner chose to import the note, so it starts as active.
fn from_plain_note(note: &MarkdownNote, filename: &str) -> ExportedMemory {
    ExportedMemory {
        fields: MemoryFields {
            content: note.text.clone(),
            context: note.heading.map(str::to_owned),
            source: filename.to_owned(),
            ..MemoryFields::default()
        },
        trust: TrustState {
            status: MemoryStatus::Active,
            ..TrustState::default()
        },
        line: Some(note.line),
        ..ExportedMemory::default()
    }
}
