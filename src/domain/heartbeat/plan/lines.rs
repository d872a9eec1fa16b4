//! Classifies the lines of `HEARTBEAT.md`.
//!
//! A Markdown parser is not used, because it would drop what people get slightly wrong, such as an
//! indented task or a heading without its space.

use super::implied_headings::{last_line_as_title, promote_bold_headings, underline_level};
use super::inactive_lines;
use super::list_items::parse_list_item;
use super::skipped::SkipCause;

/// A fence, a horizontal rule and the underline of a heading each need this many marks.
pub const MIN_MARKS: usize = 3;
const TAB_WIDTH: usize = 4;

/// A line of the file.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanLine {
    /// The line number, counted from 1.
    pub number: usize,
    /// The width of the leading whitespace, in columns.
    pub indent: usize,
    /// The line without its comments and trailing whitespace.
    pub text: String,
    pub kind: LineKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LineKind {
    Blank,
    Heading {
        level: usize,
        title: String,
    },
    ListItem {
        checkbox: Option<Checkbox>,
        /// The text after the list marker and the checkbox.
        body: String,
    },
    HorizontalRule,
    /// A code fence, or a line between two fences.
    Code,
    /// An example or a paused item.
    Inactive(SkipCause),
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checkbox {
    Open,
    Ticked,
}

/// A comment or a code fence that runs to the end of the file.
pub struct UnclosedBlock {
    /// The line at which it opens.
    pub line: usize,
    /// What to call it in a message.
    pub name: &'static str,
}

pub struct ParsedLines {
    /// All lines but the front matter and the underlines of headings.
    pub lines: Vec<PlanLine>,
    pub unclosed: Option<UnclosedBlock>,
}

impl ParsedLines {
    /// Whether there are several lines, and each starts with one `#` as a shell script's comments do.
    pub fn is_all_comments(&self) -> bool {
        let mut written = self
            .lines
            .iter()
            .filter(|line| line.kind != LineKind::Blank);
        written.clone().count() > 1
            && written
                .all(|line| line.is_heading() && line.text.trim().split(' ').next() == Some("#"))
    }
}

impl PlanLine {
    /// Whether the line says something: it is text or a list item, and not layout or code.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, LineKind::ListItem { .. } | LineKind::Text)
    }

    pub fn why_inactive(&self) -> Option<SkipCause> {
        match self.kind {
            LineKind::Inactive(cause) => Some(cause),
            _ => None,
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.kind, LineKind::Heading { .. })
    }

    pub fn is_list_item(&self) -> bool {
        matches!(self.kind, LineKind::ListItem { .. })
    }

    /// The text after the marker and the checkbox, if the line is a list item.
    pub fn item_body(&self) -> Option<&str> {
        match &self.kind {
            LineKind::ListItem { body, .. } => Some(body),
            _ => None,
        }
    }

    /// The text without its indent, and without the marker and the checkbox of a list item.
    pub fn body(&self) -> &str {
        self.item_body().unwrap_or(self.text.trim())
    }

    pub fn checkbox(&self) -> Option<Checkbox> {
        match self.kind {
            LineKind::ListItem { checkbox, .. } => checkbox,
            _ => None,
        }
    }
}

/// Splits the file into classified lines.
pub fn parse(file: &str) -> ParsedLines {
    let mut parser = LineParser::default();
    let mut lines = Vec::new();
    for (number, raw) in (1..).zip(file.lines()).skip(front_matter_lines(file)) {
        let line = parser.parse_line(number, raw);
        if let Some(level) = underline_level(&line)
            && let Some(above) = last_line_as_title(&mut lines)
        {
            let title = above.text.trim().to_owned();
            above.kind = LineKind::Heading { level, title };
        } else {
            lines.push(line);
        }
    }
    promote_bold_headings(&mut lines);
    inactive_lines::mark(&mut lines);
    ParsedLines {
        lines,
        unclosed: parser.unclosed_block(),
    }
}

/// Returns how many lines the YAML front matter takes up, which is 0 if there is none.
pub fn front_matter_lines(file: &str) -> usize {
    let mut lines = file
        .lines()
        .map(str::trim)
        .enumerate()
        .filter(|(_, line)| !line.is_empty());
    let Some((_, "---")) = lines.next() else {
        return 0;
    };
    // A file may also start with a horizontal rule, so the next line has to be `key: value`.
    let has_key = lines
        .next()
        .and_then(|(_, line)| line.split_once(':'))
        .is_some_and(|(key, _)| !key.contains([' ', '#']));
    if !has_key {
        return 0;
    }
    match lines.find(|(_, line)| *line == "---") {
        Some((index, _)) => index + 1,
        None => 0,
    }
}

/// Tracks the comments and code fences, which can span several lines.
#[derive(Default)]
struct LineParser<'a> {
    /// The line at which the current comment opened.
    open_comment: Option<usize>,
    open_fence: Option<OpenFence<'a>>,
}

#[derive(Clone, Copy)]
struct OpenFence<'a> {
    line: usize,
    /// The backticks or tildes. The closing fence needs at least as many.
    marks: &'a str,
}

impl<'a> LineParser<'a> {
    fn parse_line(&mut self, number: usize, raw: &'a str) -> PlanLine {
        let text = if self.open_fence.is_some() {
            raw.to_owned()
        } else {
            self.strip_comments(number, raw)
        };
        let text = text.trim_end();
        let indent = text
            .chars()
            .take_while(|c| c.is_whitespace())
            .map(|c| if c == '\t' { TAB_WIDTH } else { 1 })
            .sum();
        PlanLine {
            number,
            indent,
            text: text.to_owned(),
            kind: self.classify(number, raw.trim(), text.trim()),
        }
    }

    /// Classifies a trimmed line, which is given with its comments (`raw`) and without (`text`).
    fn classify(&mut self, number: usize, raw: &'a str, text: &str) -> LineKind {
        if let Some(fence) = self.open_fence {
            let is_only_marks = fence_marks(raw) == Some(raw);
            if is_only_marks && raw.starts_with(fence.marks) {
                self.open_fence = None;
            }
            return LineKind::Code;
        }
        // A fence that is inside a comment, or comes after one, opens nothing.
        if let Some(marks) = fence_marks(raw)
            && fence_marks(text).is_some()
        {
            self.open_fence = Some(OpenFence {
                line: number,
                marks,
            });
            return LineKind::Code;
        }
        classify_outside_code(text)
    }

    fn strip_comments(&mut self, number: usize, line: &str) -> String {
        let mut kept = String::new();
        let mut rest = line;
        loop {
            if self.open_comment.is_some() {
                let Some((_, after_comment)) = rest.split_once("-->") else {
                    return kept;
                };
                self.open_comment = None;
                rest = after_comment;
            }
            let Some((before_comment, in_comment)) = split_at_comment(rest) else {
                return kept + rest;
            };
            kept.push_str(before_comment);
            self.open_comment = Some(number);
            rest = in_comment;
        }
    }

    fn unclosed_block(&self) -> Option<UnclosedBlock> {
        if let Some(line) = self.open_comment {
            return Some(UnclosedBlock {
                line,
                name: "comment",
            });
        }
        self.open_fence.map(|fence| UnclosedBlock {
            line: fence.line,
            name: "code fence",
        })
    }
}

/// Splits a line around its first `<!--`. One that is inside backticks or a JSON string is text.
fn split_at_comment(line: &str) -> Option<(&str, &str)> {
    let may_have_json = line.contains('{');
    let mut open_quote = None;
    let mut is_escaped = false;
    for (offset, character) in line.char_indices() {
        let is_quote = character == '`' || (character == '"' && may_have_json);
        if is_escaped {
            is_escaped = false;
        } else if character == '\\' {
            is_escaped = true;
        } else if open_quote == Some(character) {
            open_quote = None;
        } else if is_quote && open_quote.is_none() {
            open_quote = Some(character);
        }
        if open_quote.is_none()
            && let Some(in_comment) = line[offset..].strip_prefix("<!--")
        {
            return Some((&line[..offset], in_comment));
        }
    }
    None
}

/// Returns the backticks or tildes that a trimmed line starts with, if it is a code fence.
fn fence_marks(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let marks = &line[..line.len() - rest.len()];
    // With more backticks later on the line, it is inline code.
    (marks.len() >= MIN_MARKS && !rest.contains('`')).then_some(marks)
}

fn classify_outside_code(line: &str) -> LineKind {
    if line.is_empty() {
        LineKind::Blank
    } else if let Some(heading) = parse_heading(line) {
        heading
    } else if is_horizontal_rule(line) {
        LineKind::HorizontalRule
    } else {
        parse_list_item(line).unwrap_or(LineKind::Text)
    }
}

fn parse_heading(line: &str) -> Option<LineKind> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    // The space after the hashes may be missing, but "#42" and "#general" are not headings.
    let is_hashtag =
        level == 1 && title.starts_with(|c: char| c.is_ascii_digit() || c.is_lowercase());
    if level == 0 || is_hashtag {
        return None;
    }
    let words: Vec<&str> = title.trim_end_matches('#').split_whitespace().collect();
    Some(LineKind::Heading {
        level,
        title: words.join(" "),
    })
}

fn is_horizontal_rule(line: &str) -> bool {
    ['-', '*', '_'].into_iter().any(|mark| {
        line.matches(mark).count() >= MIN_MARKS && line.chars().all(|c| c == mark || c == ' ')
    })
}
