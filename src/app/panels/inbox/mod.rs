//! The Inbox panel: waiting requests, decided requests, and the history of the soul files.

mod commands;
mod item;
mod keys;
mod loader;
pub mod origin;
pub mod picker;
#[cfg(test)]
mod picker_tests;
pub mod rule_picker;
pub mod rule_picker_rows;
#[cfg(test)]
mod rule_picker_tests;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::item::InboxItem;
use self::loader::InboxData;
use self::origin::SessionTags;
use super::sessions::keys::ITS_SESSION;
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::layout::PaneSplit;
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::base::model::{ChangeKind, FileChange, Payload, Request, RequestStatus};

/// A narrow screen has room for this many rows without taking any from the other panes.
const SHORT_LIST_ROWS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum InboxTab {
    #[default]
    Waiting,
    Decided,
    Changes,
}

#[derive(Default)]
pub struct InboxPanel {
    pub tab: InboxTab,
    pub data: InboxData,
    /// The rows of the open tab.
    pub list: FilteredList<InboxItem>,
    pub tags: SessionTags,
}

impl InboxPanel {
    /// Opens a tab with its first row selected.
    fn open_tab(&mut self, tab: InboxTab) {
        self.tab = tab;
        self.list.replace(Vec::new());
        self.fill_list();
    }

    fn return_to_waiting(&mut self) {
        if self.tab != InboxTab::Waiting {
            self.open_tab(InboxTab::Waiting);
        }
    }

    fn fill_list(&mut self) {
        let request_item = |request| InboxItem::Request(self.data.row_of(request));
        let change_item = |change: &FileChange| InboxItem::Change(change.clone().into());
        self.list.replace(match self.tab {
            InboxTab::Waiting => self.data.waiting.iter().map(request_item).collect(),
            InboxTab::Decided => self.data.decided.iter().map(request_item).collect(),
            InboxTab::Changes => self.data.changes.iter().map(change_item).collect(),
        });
        self.tags = SessionTags::of(self.list.all().iter().filter_map(InboxItem::row));
    }

    /// The change that the undo key would take back.
    fn undoable_change(&self) -> Option<&FileChange> {
        let changes = self.data.changes.iter();
        let mut undoable = changes.filter(|change| change.can_be_undone());
        if self.tab != InboxTab::Waiting {
            let selected_id = self.list.selection()?.id();
            return undoable.find(|change| change.id == selected_id);
        }
        let latest =
            undoable.find(|change| !matches!(change.kind, ChangeKind::Undo | ChangeKind::Tick))?;
        // After a decision that changed no file, the key would seem to take that decision back.
        let mut decided = self.data.decided.iter();
        let last_decision = decided.find(|request| request.status != RequestStatus::Expired);
        let is_latest_act = last_decision.is_none_or(|request| {
            request.payload.file().is_some() || request.decided_at <= Some(latest.changed_at)
        });
        is_latest_act.then_some(latest)
    }
}

impl PanelDefinition for InboxPanel {
    type Item = InboxItem;
    type Action = keys::InboxAction;
    type Command = commands::InboxCommand;
    type Loader = loader::InboxLoader;

    const HELP: &'static str = "the inbox";

    fn bindings() -> Vec<Binding> {
        keys::bindings()
    }

    fn selection(&self) -> Option<InboxItem> {
        self.list.selection().cloned()
    }

    fn apply(&mut self, data: InboxData) -> DataChange {
        let waiting = self.data.waiting.iter();
        let known_ids: FxHashSet<&String> = waiting.map(|request| &request.id).collect();
        let is_new = |request: &Arc<Request>| !known_ids.contains(&request.id);
        let change = DataChange {
            has_arrivals: data.waiting.iter().any(is_new),
            // The card of a request to change a memory shows that memory as it is at present.
            card_is_stale: data.memory_version != self.data.memory_version,
        };
        self.data = data;
        self.fill_list();
        change
    }
}

impl Panel for InboxPanel {
    fn list(&self) -> &dyn PanelList {
        &self.list
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        &mut self.list
    }

    fn key_scopes(&self, card: Option<&CardView>) -> Vec<KeyScope> {
        let payload = card.and_then(CardView::pending_payload);
        let mut scopes = if payload.is_some_and(|payload| payload.drifted_file().is_some()) {
            vec![keys::DRIFT, keys::INBOX]
        } else if payload.is_some_and(|payload| payload.questions().is_some()) {
            vec![keys::QUESTION, keys::WAITING, keys::INBOX]
        } else if payload.is_some_and(Payload::is_plan) {
            vec![keys::PLAN, keys::WAITING, keys::INBOX]
        } else if self.tab == InboxTab::Waiting {
            vec![keys::WAITING, keys::INBOX]
        } else {
            vec![keys::INBOX]
        };
        scopes.push(ITS_SESSION);
        scopes
    }

    fn pane_split(&self) -> PaneSplit {
        if self.list.all().len() > SHORT_LIST_ROWS {
            PaneSplit::LargeCardLongList
        } else {
            PaneSplit::LargeCard
        }
    }

    fn on_open(&mut self) {
        self.return_to_waiting();
    }

    fn on_back(&mut self) {
        self.return_to_waiting();
    }
}
