//! Marks the lines that a section shows without asking for them: examples, and paused items.
//!
//! Like a code block, such a line stays in the text of a task, and is never a task itself.

use super::lines::{Checkbox, LineKind, PlanLine};
use super::skipped::SkipCause;
use super::speech::starts_with_order;
use super::{disclaimers, tasks_block};
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    EXAMPLE_LABELS = "example labels",
    WHOLE_EXAMPLE_LABELS = "whole example labels",
);

/// With more words or characters than this before it, a colon follows a sentence and not a label.
const MAX_LABEL_WORDS: usize = 3;
const MAX_LABEL_CHARACTERS: usize = 24;

pub fn mark(lines: &mut [PlanLine]) {
    let mut index = 0;
    while index < lines.len() {
        // The prompts of a `tasks:` block are taken as they are.
        if let Some(block) = tasks_block::parse(&lines[index..]) {
            index += block.line_count;
            continue;
        }
        let Some((cause, length)) = find_at_start(&lines[index..]) else {
            index += 1;
            continue;
        };
        for line in &mut lines[index..index + length] {
            if line.is_content() && line.checkbox() != Some(Checkbox::Ticked) {
                line.kind = LineKind::Inactive(cause);
            }
        }
        index += length;
    }
}

/// Returns why the first of `lines` is inactive, and how many lines belong to it.
fn find_at_start(lines: &[PlanLine]) -> Option<(SkipCause, usize)> {
    let (first, below) = lines.split_first()?;
    if !first.is_content() {
        return None;
    }
    if first.item_body().is_some_and(disclaimers::item_says_paused) {
        return Some((SkipCause::Disabled, 1 + nested_length(first, below)));
    }
    let (label, value) = first.body().split_once([':', '：'])?;
    if !is_example_label(label) {
        return None;
    }
    let has_value = value.contains(char::is_alphanumeric);
    let length = if has_value || first.is_list_item() {
        nested_length(first, below)
    } else {
        list_length(first, below)
    };
    (has_value || length > 0).then_some((SkipCause::Example, 1 + length))
}

/// Recognises "Examples" and "Example tasks". "Check the example" is an order.
fn is_example_label(label: &str) -> bool {
    let words = PlainText::of(label);
    let is_short = words.as_str().split(' ').count() <= MAX_LABEL_WORDS
        && words.as_str().chars().count() <= MAX_LABEL_CHARACTERS;
    // "example.com:" names a site, and a quoted label is a key of some JSON.
    let is_name = label.contains("example.") || label.contains(['`', '/', '"', '@']);
    is_short
        && !is_name
        && (WHOLE_EXAMPLE_LABELS.has(words.as_str())
            || EXAMPLE_LABELS.starts(&words)
            || (EXAMPLE_LABELS.ends(&words) && !starts_with_order(&words)))
}

fn nested_length(item: &PlanLine, below: &[PlanLine]) -> usize {
    let is_nested = |line: &&PlanLine| line.is_content() && line.indent > item.indent;
    below.iter().take_while(is_nested).count()
}

/// Counts the lines of the list under `label`. A blank line ends it, unless its items are spaced.
fn list_length(label: &PlanLine, below: &[PlanLine]) -> usize {
    let mut length = 0;
    let mut is_tight = false;
    for (index, line) in below.iter().enumerate() {
        let is_item = line.is_list_item() && line.indent >= label.indent;
        let is_detail = line.is_content() && line.indent > label.indent;
        if is_item || is_detail {
            is_tight |= length > 0 && length == index && line.indent <= label.indent;
            length = index + 1;
        } else if line.kind != LineKind::Blank || is_tight {
            break;
        }
    }
    length
}
