//! Sorts the lines below a heading into tool lines, `tasks:` entries, prose and notes.

use super::lines::{Checkbox, LineKind, PlanLine};
use super::list_items::parse_list_item;
use super::sections::PlanSection;
use super::speech::{gives_order, tells_of_past};
use super::tasks_block;
use crate::domain::context::ToolRunner;
use crate::domain::heartbeat::QUIET_REPLY;

/// Sorts the lines below a heading into its section.
pub struct SectionReader<'a> {
    section: &'a mut PlanSection,
    tools: &'a dyn ToolRunner,
    has_seen_item: bool,
    /// A horizontal rule has closed the task, so further text is notes until the next list item.
    is_after_closing_rule: bool,
}

impl<'a> SectionReader<'a> {
    /// Reads up to the next heading, and returns the lines from that heading on.
    pub fn read<'lines>(
        section: &'a mut PlanSection,
        lines: &'lines [PlanLine],
        tools: &'a dyn ToolRunner,
    ) -> &'lines [PlanLine] {
        let mut reader = Self {
            section,
            tools,
            has_seen_item: false,
            is_after_closing_rule: false,
        };
        let mut rest = lines;
        while rest.first().is_some_and(|line| !line.is_heading()) {
            let line_count = reader.read_next(rest);
            rest = &rest[line_count..];
        }
        rest
    }

    /// Reads the first line and any that belong to it, and returns how many lines that was.
    fn read_next(&mut self, lines: &[PlanLine]) -> usize {
        if let Some(block) = tasks_block::parse(lines) {
            self.section.entries.extend(block.entries);
            return block.line_count;
        }
        let line = &lines[0];
        let below = &lines[1..];
        if line.checkbox() == Some(Checkbox::Ticked) || line.item_body().is_some_and(is_struck_out)
        {
            self.section.has_ticked_items = true;
            return 1 + count_detail_lines(line, below);
        }
        if let Some(call) = self.tool_call_in(line) {
            return 1 + self.add_tool_line(line, call, below);
        }
        self.add_prose_or_note(line);
        1
    }

    /// Returns the text from the `@` on, if the line is a list item that calls a tool.
    fn tool_call_in<'line>(&self, line: &'line PlanLine) -> Option<&'line str> {
        let call = strip_backticks(line.item_body()?);
        let name = call.strip_prefix('@')?.split([' ', '{']).next()?;
        if name.is_empty() {
            return None;
        }
        // Without a checkbox, `@dana` mentions a person. But `@memory_stats` is a tool line that
        // lacks its checkbox, and is kept so that it can be reported.
        let is_call = line.checkbox().is_some() || self.tools.find(name).is_ok();
        is_call.then_some(call)
    }

    /// Adds a tool line, joined with the lines of `below` that its JSON wraps onto. Returns how
    /// many of those there were.
    fn add_tool_line(&mut self, line: &PlanLine, call: &str, below: &[PlanLine]) -> usize {
        let is_continuation = |next: &PlanLine| {
            next.kind == LineKind::Text && (next.indent > line.indent || next.text.trim() == "}")
        };
        let continuation_count = below
            .iter()
            .take_while(|next| is_continuation(next))
            .count();
        let mut body = call.to_owned();
        for continuation in &below[..continuation_count] {
            body.push(' ');
            body.push_str(continuation.text.trim());
        }
        self.section.tool_lines.push(PlanLine {
            kind: LineKind::ListItem {
                checkbox: line.checkbox(),
                body,
            },
            ..line.clone()
        });
        continuation_count
    }

    fn add_prose_or_note(&mut self, line: &PlanLine) {
        match &line.kind {
            LineKind::ListItem { body, .. } if is_placeholder(body) => {}
            LineKind::ListItem { .. } => {
                self.has_seen_item = true;
                self.is_after_closing_rule = false;
                self.section.prose.push(line.clone());
            }
            LineKind::Inactive(_) if self.is_after_closing_rule => {
                self.section.notes.push(line.clone());
            }
            LineKind::Inactive(_) => {
                self.has_seen_item |= parse_list_item(line.text.trim()).is_some();
                self.section.prose.push(line.clone());
            }
            LineKind::HorizontalRule => {
                self.is_after_closing_rule = self.has_seen_item
                    || !self.section.tool_lines.is_empty()
                    || self.section.has_prose();
            }
            // The quiet reply by itself asks for nothing.
            LineKind::Text if line.text.trim().trim_matches(['`', '*']) == QUIET_REPLY => {}
            LineKind::Text if self.is_note(line) => self.section.notes.push(line.clone()),
            _ => self.section.prose.push(line.clone()),
        }
    }

    /// Whether a line of text is about all tasks, like "Otherwise reply HEARTBEAT_OK" after a list.
    fn is_note(&self, line: &PlanLine) -> bool {
        let is_after_list = self.has_seen_item && line.indent == 0;
        self.is_after_closing_rule || (is_after_list && line.text.contains(QUIET_REPLY))
    }
}

/// Counts the lines that are nested in a ticked item, and so are done too. An open checkbox is not.
fn count_detail_lines(ticked_item: &PlanLine, below: &[PlanLine]) -> usize {
    below
        .iter()
        .take_while(|line| {
            line.indent > ticked_item.indent
                && line.is_content()
                && line.checkbox() != Some(Checkbox::Open)
        })
        .count()
}

/// Recognises "~~Buy seeds~~ (done)". In "~~Daily~~ Weekly: mow", only a word was replaced.
fn is_struck_out(body: &str) -> bool {
    let opening = body.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
    let Some((_, after)) = opening
        .strip_prefix("~~")
        .and_then(|rest| rest.split_once("~~"))
    else {
        return false;
    };
    let is_replaced =
        after.trim_start().starts_with(char::is_alphanumeric) && !tells_of_past(after);
    let is_done = after.contains(['✅', '✓', '✔']) || after.to_lowercase().contains("done");
    is_done || !(is_replaced || gives_order(after))
}

/// Unwraps a text that is one span of inline code, which is how tool lines are often written.
fn strip_backticks(text: &str) -> &str {
    text.strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
        .filter(|code| !code.contains('`'))
        .unwrap_or(text)
}

/// Whether a list item only says that the list is empty: "None", "No checks configured yet".
fn is_placeholder(body: &str) -> bool {
    let text = body
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    matches!(text.as_str(), "" | "none" | "n/a" | "nothing")
        || (text.starts_with("no") && text.ends_with(" yet"))
}
