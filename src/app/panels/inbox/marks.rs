//! The marks on waiting requests, which the approving and the denying key then act on.

use rustc_hash::FxHashSet;

use super::origin::RequestRow;
use super::summary_text::SummaryQuery;
use super::{InboxItem, InboxPanel, InboxTab};
use crate::app::list::{ListItem as _, PanelList as _};
use crate::owner::BulkAnswer;

impl InboxPanel {
    pub fn acts_on_marks(&self) -> bool {
        self.tab == InboxTab::Waiting && !self.marked.is_empty()
    }

    pub(super) fn toggle_mark_and_move_on(&mut self) {
        let Some(item) = self.list.selection() else {
            return;
        };
        let id = item.id().into_owned();
        if !self.marked.remove(&id) {
            self.marked.insert(id);
        }
        self.list.position_mut().move_by(1);
    }

    /// Marks the rows that pass the filter, or in a grouped list those of the selected group.
    /// If they are all marked already, it unmarks them.
    pub(super) fn toggle_all_marks(&mut self) {
        let Some(selected) = self.list.selection() else {
            return;
        };
        let is_in_group = |item: &&InboxItem| {
            self.grouping
                .is_none_or(|grouping| grouping.key(item) == grouping.key(selected))
        };
        let items = self.list.matching().iter().filter(is_in_group);
        let ids: FxHashSet<String> = items.map(|item| item.id().into_owned()).collect();
        if ids.is_subset(&self.marked) {
            self.marked.retain(|id| !ids.contains(id));
        } else {
            self.marked.extend(ids);
        }
    }

    pub(super) fn drop_marks_of_closed_requests(&mut self) {
        if self.marked.is_empty() {
            return;
        }
        let waiting: FxHashSet<&String> = self.data.waiting.iter().map(|it| &it.id).collect();
        self.marked.retain(|id| waiting.contains(id));
        self.has_lost_marks |= self.marked.is_empty();
    }

    /// The marked rows as they are now, in the order of the list.
    pub(super) fn summary_query(&self, answer: BulkAnswer) -> SummaryQuery {
        let marked_among = |items: &[InboxItem]| -> Vec<RequestRow> {
            let rows = items.iter().filter_map(InboxItem::row);
            let marked = rows.filter(|row| self.marked.contains(&row.request.id));
            marked.cloned().collect()
        };
        let listed = marked_among(self.list.matching());
        let listed_ids: FxHashSet<&String> = listed.iter().map(|row| &row.request.id).collect();
        let mut hidden = marked_among(self.list.all());
        hidden.retain(|row| !listed_ids.contains(&row.request.id));
        SummaryQuery {
            answer,
            listed,
            hidden,
        }
    }
}
