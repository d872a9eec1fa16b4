//! Cutting Markdown into sections, for the indexer, and into single notes, for import.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// About what the embedding model reads of a text.
const SECTION_BYTES: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Heading,
    Item,
    Other,
    Comment,
}

/// A list item or a paragraph, and the heading that it stands under.
pub struct Note<'a> {
    pub heading: Option<&'a str>,
    pub text: String,
    pub line: usize,
}

/// The top-level blocks, with each item of a top-level list as one.
fn blocks(text: &str) -> Vec<(Part, Range<usize>)> {
    let (mut blocks, mut depth, mut in_list) = (Vec::new(), 0, false);
    for (event, range) in Parser::new_ext(
        text,
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES,
    )
    .into_offset_iter()
    {
        match event {
            Event::Start(tag) => {
                let part = match (&tag, depth) {
                    (Tag::List(_), 0) => None,
                    (Tag::Heading { .. }, 0) => Some(Part::Heading),
                    (Tag::MetadataBlock(_), 0) => Some(Part::Comment),
                    (Tag::HtmlBlock, 0) if text[range.clone()].trim_start().starts_with("<!--") => {
                        Some(Part::Comment)
                    }
                    (_, 0) => Some(Part::Other),
                    (Tag::Item, 1) if in_list => Some(Part::Item),
                    _ => None,
                };
                in_list = if depth == 0 {
                    matches!(tag, Tag::List(_))
                } else {
                    in_list
                };
                blocks.extend(part.map(|part| (part, range)));
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

/// Each heading with its text. A long section is cut between blocks, and a long block between words.
pub fn sections(text: &str) -> Vec<&str> {
    let mut spans: Vec<(Range<usize>, bool)> = Vec::new();
    for (part, range) in blocks(text) {
        match spans.last_mut() {
            Some((span, has_body))
                if part != Part::Heading
                    && (!*has_body || range.end - span.start <= SECTION_BYTES) =>
            {
                (span.end, *has_body) = (range.end, true);
            }
            _ => spans.push((range, part != Part::Heading)),
        }
    }
    let mut sections = Vec::new();
    for mut rest in spans
        .into_iter()
        .filter(|(_, has_body)| *has_body)
        .map(|(span, _)| text[span].trim())
    {
        while rest.len() > 2 * SECTION_BYTES {
            let most = rest.floor_char_boundary(SECTION_BYTES);
            let (first, others) = rest.split_at(
                rest[..most]
                    .rfind(char::is_whitespace)
                    .filter(|at| *at > 0)
                    .unwrap_or(most),
            );
            sections.push(first);
            rest = others.trim_start();
        }
        sections.push(rest);
    }
    sections
}

pub fn notes(text: &str) -> Vec<Note<'_>> {
    let (mut notes, mut heading, mut line, mut counted_to) = (Vec::new(), None, 1, 0);
    for (part, range) in blocks(text) {
        line += text[counted_to..range.start].matches('\n').count();
        counted_to = range.start;
        let block = text[range].trim();
        match part {
            Part::Heading => {
                heading = block
                    .lines()
                    .next()
                    .map(|title| title.trim_matches(['#', ' ']))
            }
            Part::Comment => {}
            Part::Other => notes.push(Note {
                heading,
                text: block.to_owned(),
                line,
            }),
            Part::Item => {
                let body = block
                    .split_once(char::is_whitespace)
                    .map_or("", |(_, body)| body.trim_start());
                let lines: Vec<_> = body
                    .lines()
                    .map(|line| line.strip_prefix("  ").unwrap_or(line))
                    .collect();
                notes.push(Note {
                    heading,
                    text: lines.join("\n"),
                    line,
                });
            }
        }
    }
    notes.retain(|note| note.text.contains(char::is_alphanumeric));
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "---\ntitle: x\n---\n# Empty\n## Tea\n* One\n  wrapped\n  - nested\n\n1. Two\n\n```sh\n# no heading\n```\n\nLast\n====\nProse.\n";

    #[test]
    fn sections_follow_real_headings() {
        assert_eq!(
            sections(TEXT)[1..],
            [
                "## Tea\n* One\n  wrapped\n  - nested\n\n1. Two\n\n```sh\n# no heading\n```",
                "Last\n====\nProse."
            ]
        );
        let long = "日本語".repeat(2000);
        assert_eq!(sections(&long).concat(), long);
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
