//! The Memory panel. Its list can be very long, so it holds every id but only the visible rows.

mod commands;
mod item;
mod keys;
mod loader;
mod pair_keys;
#[cfg(test)]
mod review_tests;
#[cfg(test)]
mod start_tests;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

pub use self::item::MemoryItem;
use self::item::{OutlineQuery, PanelOutline};
pub use self::loader::DownloadProgress;
use self::loader::{MemoryPanelData, MemoryPanelQuery, MemorySummary};
pub use self::pair_keys::MEMORY_PAIRS;
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::layout::PaneSplit;
use crate::app::list::{ListPosition, PanelList};
use crate::base::model::{Memory, SealedMemory};

#[derive(Default)]
pub struct MemoryPanel {
    pub summary: MemorySummary,
    pub query: OutlineQuery,
    /// The rows that match the query.
    pub outline: PanelOutline,
    /// The version of the memories and the query for which an outline was last requested.
    requested_outline: Option<(i64, OutlineQuery)>,
    awaits_outline: bool,
    /// The visible memories by id. One that has gone since the outline was made is missing.
    pub rows: HashMap<i64, Memory>,
    /// The ids for which rows were last requested. Clearing this has them read again.
    requested_rows: Vec<i64>,
    position: ListPosition,
    /// Each marked memory, at the revision that was on the screen when it was marked.
    pub marked: BTreeMap<i64, SealedMemory>,
    /// Set while the model for search by meaning is being downloaded.
    pub download: Option<DownloadProgress>,
}

impl MemoryPanel {
    pub fn visible_items(&self, height: usize) -> &[MemoryItem] {
        self.position.visible(&self.outline.items, height)
    }

    /// Switches between all memories and the review of pairs. The filter stays.
    fn toggle_review(&mut self) {
        self.query.lists_pairs = !self.query.lists_pairs;
        self.marked.clear();
        self.outline = PanelOutline::default();
        self.position = ListPosition::default();
    }

    fn replace_outline(&mut self, outline: PanelOutline) {
        let selected = self.selection_in(&outline);
        self.position.reset(selected, outline.items.len());
        self.outline = outline;
        self.requested_rows.clear();
    }

    /// Which row of a new outline to select.
    fn selection_in(&self, outline: &PanelOutline) -> usize {
        let has_filter = outline
            .query
            .as_ref()
            .is_some_and(|it| !it.filter.is_empty());
        if has_filter && outline.query != self.outline.query {
            return 0;
        }
        let old_index = self.position.selected;
        // The owner has gone to the end of the list before all of it was there.
        if self.outline.is_partial && old_index > 0 && old_index + 1 == self.outline.items.len() {
            return outline.items.len().saturating_sub(1);
        }
        let new_index = self.selection().and_then(|selected| {
            let mut items = outline.items.iter();
            items.position(|item| item.is_same_row(selected))
        });
        // What waits comes first. Once the selected row is dealt with, the next one comes up.
        let was_waiting = old_index < self.outline.waiting;
        let is_still_waiting = new_index.is_some_and(|index| index < outline.waiting);
        if was_waiting && !is_still_waiting && outline.waiting > 0 {
            return old_index.min(outline.waiting - 1);
        }
        new_index.unwrap_or(old_index)
    }

    fn toggle_mark(&mut self, shown: SealedMemory) {
        if self.marked.remove(&shown.id).is_none() {
            self.marked.insert(shown.id, shown);
        }
    }
}

impl PanelDefinition for MemoryPanel {
    type Item = MemoryItem;
    type Action = keys::MemoryAction;
    type Command = commands::MemoryPanelCommand;
    type Loader = loader::MemoryLoader;

    const HELP: &'static str = "memory";

    fn bindings() -> Vec<Binding> {
        let mut bindings = keys::bindings();
        bindings.extend(pair_keys::bindings());
        bindings
    }

    fn selection(&self) -> Option<MemoryItem> {
        self.outline.items.get(self.position.selected).copied()
    }

    fn apply(&mut self, data: MemoryPanelData) -> DataChange {
        let mut change = DataChange::default();
        match data {
            MemoryPanelData::Summary(summary) => {
                change.has_arrivals = summary.held_count > self.summary.held_count;
                change.card_is_stale = true;
                self.summary = summary;
            }
            // The owner has switched lists since this one was asked for.
            MemoryPanelData::Outline(outline)
                if outline.lists_pairs() != self.query.lists_pairs => {}
            MemoryPanelData::Outline(outline) => {
                change.card_is_stale = true;
                self.awaits_outline = false;
                self.replace_outline(outline);
            }
            MemoryPanelData::OutlineFailed => {
                self.awaits_outline = false;
                // The first rows must not pass for the whole list.
                if self.outline.is_partial {
                    self.replace_outline(PanelOutline::default());
                }
            }
            MemoryPanelData::Rows(rows) => self.rows = rows,
            MemoryPanelData::Download(progress) => self.download = progress,
        }
        change
    }

    fn after_update(&mut self, list_height: usize) -> Option<MemoryPanelQuery> {
        let wanted_outline = Some((self.summary.version, self.query.clone()));
        if self.requested_outline != wanted_outline {
            self.requested_outline = wanted_outline;
            self.awaits_outline = true;
            if self.outline.query.is_none() && self.query == OutlineQuery::default() {
                return Some(MemoryPanelQuery::FirstOutline);
            }
            return Some(MemoryPanelQuery::Outline(self.query.clone()));
        }
        let items = self.visible_items(list_height).iter();
        let visible: Vec<_> = items.flat_map(|item| item.memory_ids()).collect();
        if visible == self.requested_rows {
            return None;
        }
        self.requested_rows = visible;
        Some(MemoryPanelQuery::Rows(self.requested_rows.clone()))
    }
}

impl Panel for MemoryPanel {
    fn list(&self) -> &dyn PanelList {
        self
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        self
    }

    fn key_scopes(&self, _: Option<&CardView>) -> Vec<KeyScope> {
        if self.query.lists_pairs {
            vec![MEMORY_PAIRS]
        } else {
            vec![keys::MEMORY]
        }
    }

    fn pane_split(&self) -> PaneSplit {
        if self.query.lists_pairs {
            PaneSplit::LargeCardLongList
        } else {
            PaneSplit::Even
        }
    }

    fn page_keys_move_list(&self) -> bool {
        true
    }

    fn is_list_loading(&self) -> bool {
        self.awaits_outline
    }

    fn on_back(&mut self) {
        self.marked.clear();
        if self.query.lists_pairs {
            self.toggle_review();
        }
    }

    /// A new secret has to be masked in the rows, and the settings say who may read held ones.
    fn on_files_changed(&mut self) {
        self.requested_rows.clear();
    }
}

impl PanelList for MemoryPanel {
    fn position(&self) -> ListPosition {
        self.position
    }

    fn position_mut(&mut self) -> &mut ListPosition {
        &mut self.position
    }

    fn filter_query(&self) -> &str {
        &self.query.filter
    }

    fn set_filter_query(&mut self, query: &str) {
        query.clone_into(&mut self.query.filter);
    }
}
