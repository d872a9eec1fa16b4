//! Splits Markdown into blocks for an import, and into sections for the indexer.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

/// This is roughly how much of a text the embedding model reads.
const SECTION_BYTES: usize = 1500;

/// A top-level block, or one item of a top-level list.
pub struct MarkdownBlock {
    pub kind: MarkdownBlockKind,
    pub range: Range<usize>,
    /// What is nested in the block, in the order in which it starts.
    pub parts: Vec<(MarkdownPartKind, Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MarkdownBlockKind {
    Heading(HeadingLevel),
    ListItem,
    Paragraph,
    Table,
    Code,
    /// An HTML comment, or front matter.
    Comment,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MarkdownPartKind {
    ListItem,
    TableRow,
    TableCell,
    Link,
}

impl MarkdownBlock {
    pub fn parts_of_kind(&self, wanted: MarkdownPartKind) -> impl Iterator<Item = Range<usize>> {
        let parts = self.parts.iter().filter(move |(kind, _)| *kind == wanted);
        parts.map(|(_, range)| range.clone())
    }

    pub fn has_link_in(&self, range: &Range<usize>) -> bool {
        let first = self
            .parts
            .partition_point(|(_, part)| part.start < range.start);
        self.parts[first..]
            .iter()
            .take_while(|(_, part)| part.start < range.end)
            .any(|(kind, _)| *kind == MarkdownPartKind::Link)
    }
}

/// Returns each heading together with its text. A long section is split between blocks, and a long
/// block between words.
pub fn sections(text: &str) -> Vec<&str> {
    let mut sections = Vec::new();
    for range in section_ranges(text) {
        let mut rest = text[range].trim();
        while rest.len() > 2 * SECTION_BYTES {
            let (piece, remainder) = rest.split_at(split_position(rest));
            sections.push(piece);
            rest = remainder.trim_start();
        }
        sections.push(rest);
    }
    sections
}

/// A heading with nothing under it is left out.
fn section_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut heading_start = None;
    for block in blocks(text) {
        if matches!(block.kind, MarkdownBlockKind::Heading(_)) {
            heading_start = Some(block.range.start);
        } else if let Some(start) = heading_start.take() {
            ranges.push(start..block.range.end);
        } else if let Some(section) = ranges.last_mut()
            && block.range.end - section.start <= SECTION_BYTES
        {
            section.end = block.range.end;
        } else {
            ranges.push(block.range);
        }
    }
    ranges
}

/// Finds the last space within `SECTION_BYTES`, or else the last character boundary.
fn split_position(text: &str) -> usize {
    let limit = text.floor_char_boundary(SECTION_BYTES);
    let last_space = text[..limit].rfind(char::is_whitespace);
    last_space.filter(|position| *position > 0).unwrap_or(limit)
}

pub fn blocks(text: &str) -> Vec<MarkdownBlock> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES;
    let mut blocks: Vec<MarkdownBlock> = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if let Some(kind) = block_kind(&tag, depth, &text[range.clone()]) {
                    let parts = Vec::new();
                    blocks.push(MarkdownBlock { kind, range, parts });
                } else if let Some(kind) = part_kind(&tag)
                    && let Some(block) = blocks.last_mut()
                {
                    block.parts.push((kind, range));
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

/// Returns `None` for a whole list, and for anything that is nested inside a block.
fn block_kind(tag: &Tag, depth: usize, source: &str) -> Option<MarkdownBlockKind> {
    match (depth, tag) {
        (0, Tag::List(_)) => None,
        (0, Tag::Heading { level, .. }) => Some(MarkdownBlockKind::Heading(*level)),
        (0, Tag::Paragraph) => Some(MarkdownBlockKind::Paragraph),
        (0, Tag::Table(_)) => Some(MarkdownBlockKind::Table),
        (0, Tag::CodeBlock(_)) => Some(MarkdownBlockKind::Code),
        (0, Tag::MetadataBlock(_)) => Some(MarkdownBlockKind::Comment),
        (0, Tag::HtmlBlock) if source.trim_start().starts_with("<!--") => {
            Some(MarkdownBlockKind::Comment)
        }
        (0, _) => Some(MarkdownBlockKind::Other),
        (1, Tag::Item) => Some(MarkdownBlockKind::ListItem),
        _ => None,
    }
}

fn part_kind(tag: &Tag) -> Option<MarkdownPartKind> {
    match tag {
        Tag::Item => Some(MarkdownPartKind::ListItem),
        Tag::TableHead | Tag::TableRow => Some(MarkdownPartKind::TableRow),
        Tag::TableCell => Some(MarkdownPartKind::TableCell),
        Tag::Link { .. } => Some(MarkdownPartKind::Link),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\
---
title: x
---
# Empty
## Tea
* One
  wrapped
  - nested

1. Two

```sh
# no heading
```

Last
====
Prose.
";

    #[test]
    fn sections_start_at_headings_outside_code_blocks() {
        assert_eq!(
            sections(TEXT)[1..],
            [
                "## Tea\n* One\n  wrapped\n  - nested\n\n1. Two\n\n```sh\n# no heading\n```",
                "Last\n====\nProse."
            ]
        );
    }

    #[test]
    fn a_long_text_without_spaces_is_split_and_loses_nothing() {
        let text = "日本語".repeat(2000);
        let pieces = sections(&text);
        assert!(pieces.len() > 1);
        assert_eq!(pieces.concat(), text);
    }
}
