//! The two sides of a diff, prepared for the screen.

use std::ops::Range;

use crate::base::text::escape;
use crate::base::text::excerpt::is_fence;
use crate::domain::review::FileDiff;

const MARKDOWN_EXTENSIONS: [&str; 2] = ["md", "markdown"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiffSide {
    Old,
    New,
}

pub struct FileText {
    /// Escaped. None if the card's title names the file.
    pub heading: Option<String>,
    old: DiffText,
    new: DiffText,
}

impl FileText {
    pub fn new(file: &FileDiff) -> Self {
        // A name without an extension, such as Makefile, stands for its language itself.
        let extension = file.name.rsplit(['.', '/']).next().unwrap_or_default();
        let language = extension.to_lowercase();
        Self {
            heading: file.heading(),
            old: DiffText::new(&file.diff.old, &language),
            new: DiffText::new(&file.diff.new, &language),
        }
    }

    pub fn side(&self, side: DiffSide) -> &DiffText {
        match side {
            DiffSide::Old => &self.old,
            DiffSide::New => &self.new,
        }
    }

    pub fn has_two_sides(&self) -> bool {
        !self.old.lines.is_empty() && !self.new.lines.is_empty()
    }

    pub fn line_count(&self) -> usize {
        self.old.lines.len().max(self.new.lines.len())
    }
}

pub struct DiffText {
    /// Escaped, and without their line ends.
    pub lines: Vec<String>,
    language: String,
    code_blocks: Vec<FencedBlock>,
}

/// A fenced code block of Markdown.
struct FencedBlock {
    /// The lines between the two fences.
    lines: Range<usize>,
    language: String,
}

impl DiffText {
    fn new(raw_lines: &[String], language: &str) -> Self {
        let lines: Vec<String> = raw_lines
            .iter()
            .map(|line| escape::line(line.trim_end_matches('\n')).into_owned())
            .collect();
        let mut text = Self {
            lines,
            language: language.to_owned(),
            code_blocks: Vec::new(),
        };
        if text.is_markdown() {
            text.code_blocks = find_code_blocks(&text.lines);
        }
        text
    }

    fn is_markdown(&self) -> bool {
        MARKDOWN_EXTENSIONS.contains(&self.language.as_str())
    }

    /// The name or file extension of the language that a line is written in.
    pub fn language_at(&self, line: usize) -> &str {
        self.code_language_at(line).unwrap_or(&self.language)
    }

    /// The language of the code block that a line is in, if it is in one.
    fn code_language_at(&self, line: usize) -> Option<&str> {
        let blocks = &self.code_blocks;
        let block = blocks.get(blocks.partition_point(|block| block.lines.end <= line))?;
        block.lines.contains(&line).then_some(&block.language)
    }

    pub fn is_heading(&self, line: usize) -> bool {
        self.is_markdown()
            && self.lines[line].starts_with('#')
            && self.code_language_at(line).is_none()
    }
}

fn find_code_blocks(lines: &[String]) -> Vec<FencedBlock> {
    let mut blocks = Vec::new();
    let mut fences = (0..lines.len()).filter(|&index| is_fence(&lines[index]));
    while let Some(opening) = fences.next() {
        // A block that is never closed runs to the end of the text.
        let closing = fences.next().unwrap_or(lines.len());
        blocks.push(FencedBlock {
            lines: opening + 1..closing,
            language: lines[opening].trim_matches(['`', '~', ' ']).to_owned(),
        });
    }
    blocks
}
