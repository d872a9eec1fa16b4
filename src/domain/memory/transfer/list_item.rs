//! Reads an item of a top-level list. It is one fact together with the items nested in it, less
//! those that are blank or unticked.

use std::ops::Range;

use super::notes::BlockReading;
use super::{SkippedBecause, blanks, subject};
use crate::domain::memory::markdown::{MarkdownBlock, MarkdownPartKind};

/// The top-level item, or one that is nested in it.
struct Item<'a> {
    range: Range<usize>,
    parent: Option<usize>,
    /// The text between its bullet and its first nested item.
    own_text: &'a str,
    /// Why `own_text` is no fact.
    reason: Option<SkippedBecause>,
    /// The nearest item above it that has an unticked box.
    unticked_ancestor: Option<usize>,
    is_kept: bool,
}

pub fn read(text: &str, block: &MarkdownBlock) -> BlockReading {
    let mut items = find_items(text, block);
    mark_kept(text, &mut items);
    let mut reading = BlockReading::default();
    if items[0].is_kept {
        reading.add_fact(block.range.start, without_bullet(&kept_text(text, &items)));
    }
    for item in items.iter().filter(|item| !item.is_kept) {
        let start = item.range.start;
        let ticked_text = blanks::strip_ticked_box(item.own_text);
        match (item.unticked_ancestor, item.reason, ticked_text) {
            // A finished step of an unfinished task is a fact about that task.
            (Some(task), None, Some(step)) => {
                let task = blanks::strip_unticked_box(items[task].own_text);
                reading.add_fact(start, step.to_owned()).topic = task.map(str::to_owned);
            }
            // Other notes under an unticked box are a part of it, and are shown with it.
            (Some(_), None, None) => {}
            (None, Some(SkippedBecause::UntickedBox), _) => {
                reading.skip(
                    start,
                    SkippedBecause::UntickedBox,
                    &text[item.range.clone()],
                );
            }
            (_, reason, _) => {
                let shown = if item.own_text.is_empty() {
                    "-"
                } else {
                    item.own_text
                };
                reading.skip(start, reason.unwrap_or(SkippedBecause::Blank), shown);
            }
        }
    }
    reading
}

/// Removes the bullet or number, and the indentation of the following lines.
pub fn without_bullet(item: &str) -> String {
    let lines: Vec<_> = after_bullet(item)
        .lines()
        .map(|line| line.strip_prefix("  ").unwrap_or(line))
        .collect();
    lines.join("\n")
}

fn after_bullet(item: &str) -> &str {
    let (_bullet, body) = item
        .trim()
        .split_once(char::is_whitespace)
        .unwrap_or_default();
    body.trim_start()
}

/// Lists the items in the order in which they start, so each comes after its parent.
fn find_items<'a>(text: &'a str, block: &MarkdownBlock) -> Vec<Item<'a>> {
    let nested = block.parts_of_kind(MarkdownPartKind::ListItem);
    let ranges: Vec<_> = [block.range.clone()]
        .into_iter()
        .chain(nested)
        .map(|range| trimmed(text, range))
        .collect();
    let mut items: Vec<Item> = Vec::new();
    for (index, range) in ranges.iter().enumerate() {
        let mut parent = index.checked_sub(1);
        while let Some(candidate) = parent.map(|parent| &items[parent])
            && candidate.range.end <= range.start
        {
            parent = candidate.parent;
        }
        let next_start = ranges.get(index + 1).map_or(range.end, |next| next.start);
        let own_range = range.start..next_start.clamp(range.start, range.end);
        let own_text = after_bullet(&text[own_range.clone()]);
        let unticked_ancestor = parent.and_then(|parent| match items[parent].reason {
            Some(SkippedBecause::UntickedBox) => Some(parent),
            _ => items[parent].unticked_ancestor,
        });
        let reason = blanks::reason_to_skip(own_text).filter(|reason| {
            *reason != SkippedBecause::Placeholder || !block.has_link_in(&own_range)
        });
        items.push(Item {
            range: range.clone(),
            parent,
            own_text,
            reason,
            unticked_ancestor,
            is_kept: false,
        });
    }
    items
}

/// An item is kept if it says something itself, or if something in it is kept.
fn mark_kept(text: &str, items: &mut [Item]) {
    let mut last_child_ends: Vec<Option<usize>> = vec![None; items.len()];
    for index in (0..items.len()).rev() {
        let item = &mut items[index];
        let says_something = match last_child_ends[index] {
            None => item.reason.is_none(),
            Some(end) => {
                let after_children = text.get(end..item.range.end).unwrap_or_default();
                (item.reason.is_none() && !subject::is_lead_in(item.own_text))
                    || after_children.contains(char::is_alphanumeric)
            }
        };
        let is_undone =
            item.reason == Some(SkippedBecause::UntickedBox) || item.unticked_ancestor.is_some();
        item.is_kept = (item.is_kept || says_something) && !is_undone;
        let is_kept = item.is_kept;
        if let Some(parent) = item.parent {
            last_child_ends[parent].get_or_insert(item.range.end);
            items[parent].is_kept |= is_kept;
        }
    }
}

/// The source of the top-level item without the items that are not kept, and without ticked boxes.
fn kept_text(text: &str, items: &[Item]) -> String {
    let mut kept = String::new();
    let mut position = items[0].range.start;
    for item in items {
        if item.range.start < position {
            continue;
        }
        if !item.is_kept {
            kept.push_str(text[position..item.range.start].trim_end());
            position = item.range.end;
        } else if let Some(after_box) = blanks::strip_ticked_box(item.own_text) {
            let box_start = item.range.end - after_bullet(&text[item.range.clone()]).len();
            kept.push_str(&text[position..box_start]);
            position = box_start + item.own_text.len() - after_box.len();
        }
    }
    kept + text.get(position..items[0].range.end).unwrap_or_default()
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let source = text[range.clone()].trim_start();
    let start = range.end - source.len();
    start..start + source.trim_end().len()
}
