//! One side of a diff, prepared for the screen.

use std::ops::Range;

use crate::base::text::escape;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffSide {
    Old,
    New,
}

#[derive(Default)]
pub struct DiffText {
    /// Escaped, and without their line ends.
    pub lines: Vec<String>,
    code_blocks: Vec<FencedBlock>,
}

/// A fenced code block of Markdown.
struct FencedBlock {
    /// The lines between the two fences.
    lines: Range<usize>,
    language: String,
}

impl DiffText {
    pub fn new(raw_lines: &[String]) -> Self {
        let lines: Vec<String> = raw_lines
            .iter()
            .map(|line| escape::line(line.trim_end_matches('\n')).into_owned())
            .collect();
        Self {
            code_blocks: find_code_blocks(&lines),
            lines,
        }
    }

    /// The language of the code block that a line is in, if it is in one.
    pub fn code_language_at(&self, line: usize) -> Option<&str> {
        let blocks = &self.code_blocks;
        let block = blocks.get(blocks.partition_point(|block| block.lines.end <= line))?;
        block.lines.contains(&line).then_some(&block.language)
    }

    pub fn is_heading(&self, line: usize) -> bool {
        self.lines[line].starts_with('#') && self.code_language_at(line).is_none()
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

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") || line.starts_with("~~~")
}
