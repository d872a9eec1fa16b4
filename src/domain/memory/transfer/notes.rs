//! Turns a Markdown file into memories: one for each list item, paragraph and table row.

use anyhow::Result;

use super::earlier_imports::EarlierText;
use super::exported_line::{self, DETAILS_START};
use super::subject::{self, HeadingPath};
use super::{ExportedMemory, MemoryFile, SkippedBecause, SkippedLine, blanks, list_item, table};
use crate::base::model::{MemoryFields, MemoryStatus, TrustState};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::memory::markdown::{self, MarkdownBlock, MarkdownBlockKind};

const MAX_SKIPPED_CHARS: usize = 60;
const NO_BREAK_SPACE: char = '\u{A0}';

/// What one block says, and what was left out of it. Each `start` is a byte offset in the file.
#[derive(Default)]
pub struct BlockReading {
    facts: Vec<Note>,
    skipped: Vec<(usize, SkippedBecause, String)>,
}

pub struct Note {
    start: usize,
    text: String,
    /// Markdown for the last part of its subject.
    pub topic: Option<String>,
}

impl BlockReading {
    pub fn add_fact(&mut self, start: usize, text: String) -> &mut Note {
        let topic = None;
        self.facts.push_mut(Note { start, text, topic })
    }

    pub fn skip(&mut self, start: usize, reason: SkippedBecause, text: &str) {
        self.skipped.push((start, reason, text.to_owned()));
    }
}

pub fn parse(text: &str, filename: &str, redactor: &Redactor) -> Result<MemoryFile> {
    let text = with_plain_spaces(text);
    let mut reader = NoteReader {
        text: &text,
        filename,
        redactor,
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        headings: HeadingPath::default(),
        nearest_heading: None,
        lead_in: None,
        file: MemoryFile::default(),
    };
    let mut blocks = markdown::blocks(&text);
    blocks.retain(|block| block.kind != MarkdownBlockKind::Comment);
    for (index, block) in blocks.iter().enumerate() {
        reader.read(block, blocks.get(index + 1))?;
    }
    reader.file.skipped.sort_by_key(|skipped| skipped.line);
    Ok(reader.file)
}

/// Pasted text has no-break spaces, which Markdown does not accept after a bullet or a `#`. The
/// comment in a line of an export stays exactly as it is.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.lines() {
        let details_start = line.rfind(DETAILS_START).unwrap_or(line.len());
        let (visible_text, details) = line.split_at(details_start);
        plain.push_str(visible_text.replace(NO_BREAK_SPACE, " ").trim_end());
        plain.push_str(details);
        plain.push('\n');
    }
    plain
}

struct NoteReader<'a> {
    text: &'a str,
    filename: &'a str,
    redactor: &'a Redactor,
    line_ends: Vec<usize>,
    headings: HeadingPath,
    /// As it stands in the file.
    nearest_heading: Option<&'a str>,
    /// The name in the line that introduces the current list or block.
    lead_in: Option<String>,
    file: MemoryFile,
}

impl<'a> NoteReader<'a> {
    fn read(&mut self, block: &MarkdownBlock, next: Option<&MarkdownBlock>) -> Result<()> {
        let source = self.source(block);
        let whole_text = match block.kind {
            MarkdownBlockKind::Heading(level) => {
                let heading = source
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_matches(['#', ' ']);
                self.headings
                    .enter(level, &subject::plain_name(heading, self.redactor));
                self.nearest_heading = Some(heading);
                self.lead_in = None;
                return Ok(());
            }
            MarkdownBlockKind::ListItem => list_item::without_bullet(source),
            _ => source.to_owned(),
        };
        if let Some(memory) = exported_line::parse(&whole_text, self.line_at(block.range.start))? {
            self.file.memories.push(memory);
            return Ok(());
        }

        // People often leave the code under "1. Build it:" without its indentation.
        let precedes_code = next.is_some_and(|next| next.kind == MarkdownBlockKind::Code);
        if block.kind == MarkdownBlockKind::ListItem && precedes_code && is_bare_label(&whole_text)
        {
            self.lead_in = Some(subject::plain_name(&whole_text, self.redactor));
            return Ok(());
        }

        let (body, next_lead_in) = self.split_off_lead_in(block, next);
        let reading = match block.kind {
            MarkdownBlockKind::ListItem => list_item::read(self.text, block),
            MarkdownBlockKind::Table => table::read(self.text, block),
            _ => read_prose(body, block),
        };
        self.add(reading, whole_text);
        let is_item = |block: &MarkdownBlock| block.kind == MarkdownBlockKind::ListItem;
        if !(is_item(block) && next.is_some_and(is_item)) {
            self.lead_in = next_lead_in;
        }
        Ok(())
    }

    /// If the last line of a paragraph introduces the next block, returns the other lines and the
    /// name in that line. A line that is too long for a subject also stays in the paragraph.
    fn split_off_lead_in(
        &self,
        block: &MarkdownBlock,
        next: Option<&MarkdownBlock>,
    ) -> (&'a str, Option<String>) {
        let source = self.source(block);
        let (before, last_line) = source.rsplit_once('\n').unwrap_or(("", source));
        let is_lead_in = block.kind == MarkdownBlockKind::Paragraph
            && next.is_some_and(|next| self.introduces(last_line, next));
        if !is_lead_in {
            return (source, None);
        }
        // The line can be the end of a sentence that was wrapped.
        let stands_alone = before.is_empty()
            || last_line.starts_with("**")
            || before.ends_with(['.', '!', '?', '。'])
            || is_form(before);
        let lead_in = if stands_alone { last_line } else { source };
        let name = subject::plain_name(lead_in, self.redactor);
        // A subject has no room for the address of a link.
        let is_all_in_subject = subject::fits(&name) && !block.has_link_in(&block.range);
        let body = match (is_all_in_subject, stands_alone) {
            (false, _) => source,
            (true, true) => before,
            (true, false) => "",
        };
        (body, Some(name))
    }

    fn introduces(&self, line: &str, next: &MarkdownBlock) -> bool {
        let next_source = self.source(next);
        match next.kind {
            MarkdownBlockKind::Heading(_) => false,
            _ if next_source.contains(DETAILS_START) => false,
            MarkdownBlockKind::ListItem | MarkdownBlockKind::Table => subject::is_lead_in(line),
            // "Name:" above "Role: cook" is a blank field.
            MarkdownBlockKind::Paragraph if is_form(next_source) => false,
            _ => subject::ends_with_colon(line),
        }
    }

    fn add(&mut self, reading: BlockReading, whole_text: String) {
        for (start, reason, text) in reading.skipped {
            self.file.skipped.push(SkippedLine {
                line: self.line_at(start),
                reason,
                text: one_line(&self.redactor.mask(&text), MAX_SKIPPED_CHARS),
            });
        }
        let first = self.file.memories.len();
        for note in reading.facts {
            self.file.memories.push(self.memory_from(note));
        }
        self.file.earlier_texts.push(EarlierText {
            text: whole_text,
            memories: first..self.file.memories.len(),
        });
    }

    /// The owner chose to import the note, so it starts as active.
    fn memory_from(&self, note: Note) -> ExportedMemory {
        let topic = note
            .topic
            .map(|topic| subject::plain_name(&topic, self.redactor));
        let inner_names = self.lead_in.iter().chain(&topic).map(String::as_str);
        ExportedMemory {
            fields: MemoryFields {
                content: note.text,
                subject: self.headings.subject(inner_names),
                context: self.nearest_heading.map(str::to_owned),
                source: self.filename.to_owned(),
                ..MemoryFields::default()
            },
            trust: TrustState {
                status: MemoryStatus::Active,
                ..TrustState::default()
            },
            line: Some(self.line_at(note.start)),
            ..ExportedMemory::default()
        }
    }

    fn source(&self, block: &MarkdownBlock) -> &'a str {
        self.text[block.range.clone()].trim()
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|end| *end < offset)
    }
}

/// Reads a paragraph, a quotation or code. The lines of a form are judged one by one.
fn read_prose(body: &str, block: &MarkdownBlock) -> BlockReading {
    let is_code = block.kind == MarkdownBlockKind::Code;
    let pieces = if !is_code && is_form(body) {
        body.split('\n').collect()
    } else {
        vec![body]
    };
    let mut reading = BlockReading::default();
    let mut kept = Vec::new();
    let mut start = block.range.start;
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        let has_link = block.has_link_in(&(start..start + piece.len()));
        match blanks::reason_to_skip(piece.trim_start_matches(['>', ' '])) {
            Some(SkippedBecause::Placeholder) if has_link => kept.push(piece),
            Some(_) if is_code && piece.contains(char::is_alphanumeric) => kept.push(piece),
            Some(reason) => reading.skip(start, reason, piece),
            None => kept.push(blanks::strip_ticked_box(piece).unwrap_or(piece)),
        }
        start += piece.len() + "\n".len();
    }
    if !kept.is_empty() {
        reading.add_fact(block.range.start, kept.join("\n"));
    }
    reading
}

fn is_bare_label(text: &str) -> bool {
    subject::ends_with_colon(text) && blanks::reason_to_skip(text) == Some(SkippedBecause::Blank)
}

/// Whether each line is a field such as `Name: Dana`, or starts with a box.
fn is_form(text: &str) -> bool {
    text.lines().all(|line| {
        blanks::split_field(line).is_some()
            || blanks::strip_ticked_box(line).is_some()
            || blanks::strip_unticked_box(line).is_some()
    })
}
