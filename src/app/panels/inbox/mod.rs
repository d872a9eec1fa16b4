//! The Inbox panel: waiting requests, decided requests, and the history of the soul files.

mod commands;
mod deciding;
pub mod groups;
mod item;
mod keys;
mod loader;
mod marks;
pub mod origin;
pub mod picker;
#[cfg(test)]
mod picker_tests;
pub mod rule_picker;
pub mod rule_picker_rows;
#[cfg(test)]
mod rule_picker_tests;
#[cfg(test)]
mod sight_tests;
pub mod summary;
pub mod summary_keys;
pub mod summary_text;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod triage_tests;
mod unseen;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::groups::Grouping;
pub use self::item::InboxItem;
use self::loader::{InboxData, InboxUpdate};
use self::origin::SessionTags;
use self::summary::MarkSummary;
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
    /// None leaves the rows in the order of their urgency, or of time.
    pub grouping: Option<Grouping>,
    /// The ids of the marked requests. Only those that wait are among them.
    pub marked: FxHashSet<String>,
    /// Set when the last marked request is closed, until the next frame.
    pub(in crate::app) has_lost_marks: bool,
    pub summary: Option<MarkSummary>,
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
        let mut items: Vec<InboxItem> = match self.tab {
            InboxTab::Waiting => self.data.waiting.iter().map(request_item).collect(),
            InboxTab::Decided => self.data.decided.iter().map(request_item).collect(),
            InboxTab::Changes => self.data.changes.iter().map(change_item).collect(),
        };
        if let Some(grouping) = self.grouping {
            grouping.sort(&mut items);
        }
        self.list.replace(items);
        self.tags = SessionTags::of(self.list.all().iter().filter_map(InboxItem::row));
    }

    fn replace_data(&mut self, data: InboxData) -> DataChange {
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
        self.drop_marks_of_closed_requests();
        change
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
        let mut bindings = keys::bindings();
        bindings.extend(summary_keys::bindings());
        bindings
    }

    fn selection(&self) -> Option<InboxItem> {
        self.list.selection().cloned()
    }

    fn apply(&mut self, update: InboxUpdate) -> DataChange {
        match update {
            InboxUpdate::Lists(data) => self.replace_data(data),
            InboxUpdate::Summary(query, text) => {
                if let Some(summary) = &mut self.summary {
                    summary.take_text(&query, text);
                }
                DataChange::default()
            }
        }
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
        let mut scopes = Vec::new();
        if self.acts_on_marks() {
            scopes.push(keys::MARKED);
        }
        if payload.is_some_and(|payload| payload.drifted_file().is_some()) {
            scopes.push(keys::DRIFT);
        } else if payload.is_some_and(|payload| payload.questions().is_some()) {
            scopes.extend([keys::QUESTION, keys::WAITING]);
        } else if payload.is_some_and(Payload::is_plan) {
            scopes.extend([keys::PLAN, keys::WAITING]);
        } else if self.tab == InboxTab::Waiting {
            scopes.push(keys::WAITING);
        }
        if card.is_some_and(CardView::offers_hunks) {
            scopes.push(keys::HUNKS);
        }
        if self.tab == InboxTab::Waiting {
            scopes.push(keys::MARKING);
        }
        scopes.extend([keys::INBOX, ITS_SESSION, keys::ARRANGING]);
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
        if self.list.restriction_label().is_some() {
            self.list.restrict(None);
        } else if self.acts_on_marks() {
            self.marked.clear();
        } else {
            self.return_to_waiting();
        }
    }
}
