//! The memory list. It holds every id, but only the rows on the screen.

use std::collections::{BTreeMap, HashMap};

use super::event::Effect;
use super::layout::{moved, scrolled_to};
use crate::base::model::{Memory, SealedMemory};
use crate::domain::memory::Outline;

/// What the home says about memory, whichever panel is open.
#[derive(Clone, Copy, Default)]
pub struct MemoryNews {
    /// Changes whenever a memory does.
    pub clock: i64,
    pub held: u32,
    pub lacks_model: bool,
}

#[derive(Default)]
pub struct MemoryPanel {
    pub news: MemoryNews,
    pub query: String,
    pub outline: Outline,
    /// The clock and the query that the outline was asked for with.
    asked: Option<(i64, String)>,
    /// None for one that has gone since the outline was made.
    pub rows: HashMap<i64, Option<Memory>>,
    pub selected: usize,
    pub top: usize,
    /// Each as it was on the screen when it was marked.
    pub marked: BTreeMap<i64, SealedMemory>,
    /// Bytes done and in all, while the model is being fetched.
    pub download: Option<(u64, u64)>,
}

impl MemoryPanel {
    pub fn selection(&self) -> Option<i64> {
        self.outline.ids.get(self.selected).copied()
    }

    pub fn step(&mut self, step: isize) {
        self.selected = moved(
            self.selected,
            step,
            self.outline.ids.len().saturating_sub(1),
        );
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
    }

    /// The selection stays on its memory. If that was held and has been dealt with, it goes to the next held one.
    pub fn replace(&mut self, outline: Outline) {
        let was_held = self.selected < self.outline.held;
        let found = self
            .selection()
            .and_then(|selected| outline.ids.iter().position(|id| *id == selected));
        self.selected = match found {
            _ if outline.query != self.outline.query && outline.query.as_deref() != Some("") => 0,
            Some(position) if !was_held || position < outline.held || outline.held == 0 => position,
            _ if was_held && outline.held > 0 => self.selected.min(outline.held - 1),
            _ => self.selected,
        };
        self.outline = outline;
        self.rows.clear();
        self.step(0);
    }

    pub fn toggle_mark(&mut self, shown: SealedMemory) {
        if self.marked.remove(&shown.id).is_none() {
            self.marked.insert(shown.id, shown);
        }
    }

    pub fn fit(&mut self, height: usize) {
        self.top = scrolled_to(self.selected, self.top, height, self.outline.ids.len());
    }

    /// What has to be read before the list can be drawn.
    pub fn missing(&mut self, height: usize) -> Option<Effect> {
        let wanted = (self.news.clock, self.query.clone());
        if self.asked.as_ref() != Some(&wanted) {
            self.asked = Some(wanted);
            return Some(Effect::LoadOutline(self.query.clone()));
        }
        let visible = self.outline.ids.iter().skip(self.top).take(height);
        let lacks_some = visible.clone().any(|id| !self.rows.contains_key(id));
        lacks_some.then(|| Effect::LoadRows(visible.copied().collect()))
    }
}
