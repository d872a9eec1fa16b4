//! Keeps track of what has really been on the screen, so that no key approves anything else.

use std::hash::Hash;
use std::ops::Range;

use ratatui::layout::Rect;
use rustc_hash::FxHashMap;

use super::keymap::KeyRefusal;
use super::layout::{PaneArea as _, text_columns};
use super::state::ConsoleState;
use crate::base::text::merge_ranges;
use crate::base::text::wrap::{width, wrap};

const READ_ON: &str = "Nothing is decided yet: this was out of sight. Read it, then press again.";
/// This takes one row of the narrowest screen, and so covers none of what it is about.
const READ_ON_IN_SHORT: &str = "Read this, then press again.";

/// The parts of some texts that have been drawn. It holds byte ranges and not screen rows, so it
/// stays true when the texts are wrapped differently.
pub struct SeenText<K>(FxHashMap<K, Vec<Range<usize>>>);

// Deriving this would require `K: Default`.
impl<K> Default for SeenText<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash> SeenText<K> {
    pub fn add(&mut self, text: K, bytes: Range<usize>) {
        let ranges = self.0.entry(text).or_default();
        ranges.push(bytes);
        *ranges = merge_ranges(std::mem::take(ranges));
    }

    pub fn covers(&self, text: &K, bytes: &Range<usize>) -> bool {
        let ranges = self.0.get(text).map_or(&[][..], Vec::as_slice);
        let started = ranges.partition_point(|range| range.start <= bytes.start);
        let last_started = ranges[..started].last();
        last_started.is_some_and(|range| bytes.end <= range.end)
    }
}

impl ConsoleState {
    /// How many of a pane's rows can be read. A message grows upwards from the footer, over them.
    pub(super) fn uncovered_rows(&self, pane: Rect) -> usize {
        let is_picking = self.picker.is_some() || self.rule_picker.is_some();
        let is_asking = self.prompt.is_some() || self.confirmation.is_some();
        if is_picking || is_asking || self.pager.is_some() || !pane.has_room() {
            return 0;
        }
        let flash = self.flash.as_ref().map(|flash| flash.text.clone());
        let message = flash.or_else(|| self.pending.working_message());
        let message_rows = message.map_or(0, |text| wrap(&text, self.message_columns()).len());
        let rows_to_footer = usize::from(self.layout.footer.y - pane.y - 1);
        let above_message = rows_to_footer.saturating_sub(message_rows);
        above_message.min(pane.inner_height())
    }

    pub(super) fn message_columns(&self) -> usize {
        text_columns(self.size.width.into())
    }

    /// What to say when a deciding key has turned the page instead.
    pub(super) fn read_on_refusal(&self) -> KeyRefusal {
        if width(READ_ON) <= self.message_columns() {
            READ_ON.into()
        } else {
            READ_ON_IN_SHORT.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_seen_however_it_was_wrapped_but_not_across_a_gap() {
        let mut seen = SeenText::default();
        for bytes in [10..20, 0..10, 30..40] {
            seen.add("long", bytes);
        }
        seen.add("blank", 0..0);
        assert!(seen.covers(&"long", &(5..15)));
        assert!(seen.covers(&"blank", &(0..0)));
        assert!(!seen.covers(&"long", &(15..35)));
        assert!(!seen.covers(&"long", &(35..41)));
        assert!(!seen.covers(&"other", &(0..0)));
    }
}
