//! The Memory panel. Its list can be very long, so it holds every id but only the visible rows.

mod commands;
mod keys;
mod loader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

pub use self::loader::DownloadProgress;
use self::loader::{MemoryPanelData, MemoryPanelQuery, MemorySummary};
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::command::authenticate;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{ListItem, ListPosition, PanelList};
use crate::base::model::{Memory, SealedMemory};
use crate::domain::context::Context;
use crate::domain::memory::MemoryOutline;
use crate::domain::review::Card;

#[derive(Default)]
pub struct MemoryPanel {
    pub summary: MemorySummary,
    query: String,
    /// The ids of the memories that match the query, in the order of the list.
    pub outline: MemoryOutline,
    /// The version of the memories and the query for which an outline was last requested.
    requested_outline: Option<(i64, String)>,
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

/// A row of the list: the id of a memory.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryItem(i64);

impl MemoryPanel {
    pub fn visible_ids(&self, height: usize) -> &[i64] {
        self.position.visible(&self.outline.ids, height)
    }

    fn replace_outline(&mut self, outline: MemoryOutline) {
        let selected = self.selection_in(&outline);
        self.position.reset(selected, outline.ids.len());
        self.outline = outline;
        self.requested_rows.clear();
    }

    /// Which row of a new outline to select.
    fn selection_in(&self, outline: &MemoryOutline) -> usize {
        let is_new_search =
            outline.query != self.outline.query && outline.query.as_deref() != Some("");
        if is_new_search {
            return 0;
        }
        let old_index = self.position.selected;
        let new_index = self
            .selection()
            .and_then(|item| outline.ids.iter().position(|&id| id == item.0));
        // Held memories come first. Once the selected one is dealt with, the next one comes up.
        let was_held = old_index < self.outline.held;
        let is_still_held = new_index.is_some_and(|index| index < outline.held);
        if was_held && !is_still_held && outline.held > 0 {
            return old_index.min(outline.held - 1);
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
        keys::bindings()
    }

    fn selection(&self) -> Option<MemoryItem> {
        let id = self.outline.ids.get(self.position.selected)?;
        Some(MemoryItem(*id))
    }

    fn apply(&mut self, data: MemoryPanelData) -> DataChange {
        let mut change = DataChange::default();
        match data {
            MemoryPanelData::Summary(summary) => {
                change.has_arrivals = summary.held_count > self.summary.held_count;
                change.card_is_stale = true;
                self.summary = summary;
            }
            MemoryPanelData::Outline(outline) => {
                change.card_is_stale = true;
                self.awaits_outline = false;
                self.replace_outline(outline);
            }
            MemoryPanelData::OutlineFailed => self.awaits_outline = false,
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
            return Some(MemoryPanelQuery::Outline(self.query.clone()));
        }
        let visible = self.visible_ids(list_height);
        if visible == self.requested_rows {
            return None;
        }
        self.requested_rows = visible.to_vec();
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
        vec![keys::MEMORY]
    }

    fn page_keys_move_list(&self) -> bool {
        true
    }

    fn is_list_loading(&self) -> bool {
        self.awaits_outline
    }

    fn on_back(&mut self) {
        self.marked.clear();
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
        &self.query
    }

    fn set_filter_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
    }
}

impl ListItem for MemoryItem {
    fn id(&self) -> Cow<'_, str> {
        format!("#{}", self.0).into()
    }

    /// Memories are searched in the database, so the list's own filter never uses this.
    fn search_text(&self) -> String {
        String::new()
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        let is_for_owner = authenticate(context).is_ok();
        Card::of_memory(context, self.0, is_for_owner)
    }
}
