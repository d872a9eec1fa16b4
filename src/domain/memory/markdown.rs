//! Splits Markdown into sections for the indexer, and into single notes for an import.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// This is roughly how much of a text the embedding model reads.
const SECTION_BYTES: usize = 1500;

/// A top-level block, or one item of a top-level list.
struct MarkdownBlock {
    kind: MarkdownBlockKind,
    range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum MarkdownBlockKind {
    Heading,
    ListItem,
    /// An HTML comment, or front matter.
    Comment,
    Other,
}

/// A list item or a paragraph, with the nearest heading above it.
pub struct MarkdownNote<'a> {
    pub heading: Option<&'a str>,
    pub text: String,
    pub line: usize,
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
        if block.kind == MarkdownBlockKind::Heading {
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

/// Returns each list item and each other block that has words, apart from headings and comments.
pub fn notes(text: &str) -> Vec<MarkdownNote<'_>> {
    let mut notes = Vec::new();
    let mut heading = None;
    let mut line = 1;
    let mut previous_start = 0;
    for block in blocks(text) {
        line += text[previous_start..block.range.start]
            .matches('\n')
            .count();
        previous_start = block.range.start;
        let source = text[block.range].trim();
        let note_text = match block.kind {
            MarkdownBlockKind::Heading => {
                let first_line = source.lines().next();
                heading = first_line.map(|title| title.trim_matches(['#', ' ']));
                continue;
            }
            MarkdownBlockKind::Comment => continue,
            MarkdownBlockKind::ListItem => list_item_text(source),
            MarkdownBlockKind::Other => source.to_owned(),
        };
        if note_text.contains(char::is_alphanumeric) {
            notes.push(MarkdownNote {
                heading,
                text: note_text,
                line,
            });
        }
    }
    notes
}

/// Removes the bullet or number, and the indentation of the following lines.
fn list_item_text(item: &str) -> String {
    let (_bullet, body) = item.split_once(char::is_whitespace).unwrap_or_default();
    let lines: Vec<_> = body
        .trim_start()
        .lines()
        .map(|line| line.strip_prefix("  ").unwrap_or(line))
        .collect();
    lines.join("\n")
}

fn blocks(text: &str) -> Vec<MarkdownBlock> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES;
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if let Some(kind) = block_kind(&tag, depth, &text[range.clone()]) {
                    blocks.push(MarkdownBlock { kind, range });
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
        (0, Tag::Heading { .. }) => Some(MarkdownBlockKind::Heading),
        (0, Tag::MetadataBlock(_)) => Some(MarkdownBlockKind::Comment),
        (0, Tag::HtmlBlock) if source.trim_start().starts_with("<!--") => {
            Some(MarkdownBlockKind::Comment)
        }
        (0, _) => Some(MarkdownBlockKind::Other),
        (1, Tag::Item) => Some(MarkdownBlockKind::ListItem),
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

    #[test]
    fn notes_are_items_and_blocks_under_their_heading() {
        let found: Vec<_> = notes(TEXT)
            .into_iter()
            .map(|note| format!("{} {}: {}", note.line, note.heading.unwrap(), note.text))
            .collect();
        assert_eq!(
            found,
            [
                "6 Tea: One\nwrapped\n- nested",
                "10 Tea: Two",
                "12 Tea: ```sh\n# no heading\n```",
                "18 Last: Prose."
            ]
        );
    }
}
