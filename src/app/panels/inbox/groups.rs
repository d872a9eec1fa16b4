//! Groups the inbox by project or by agent session, and narrows it to one such group.

use super::origin::RequestRow;
use super::{InboxItem, InboxPanel};
use crate::app::list::{Restriction, cycle};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    Project,
    Session,
}

impl Grouping {
    /// What the rows of one group have in common: a project's path or a session's id.
    pub(super) fn key(self, item: &InboxItem) -> Option<&str> {
        match self {
            Self::Project => item.row()?.project_path(),
            Self::Session => item.row()?.session(),
        }
    }

    /// Sorts by name, so that a group keeps its place as its requests come and go. Within a group
    /// the rows keep their order.
    pub(super) fn sort(self, items: &mut [InboxItem]) {
        items.sort_by(|one, other| self.place_of(one).cmp(&self.place_of(other)));
    }

    /// The rows without a project come last.
    fn place_of(self, item: &InboxItem) -> (bool, Option<&str>, Option<&str>) {
        let project = item.row().and_then(RequestRow::project_name);
        (project.is_none(), project, self.key(item))
    }

    /// Admits the rows of the group that `item` is in, if it is in one.
    fn restriction_to(self, item: &InboxItem) -> Option<Restriction<InboxItem>> {
        let key = self.key(item)?.to_owned();
        let label = match self {
            Self::Project => item.row()?.project_name()?.to_owned(),
            Self::Session => item.row()?.session_label()?,
        };
        Some(Restriction {
            label,
            admits: Box::new(move |other| self.key(other) == Some(&key)),
        })
    }
}

impl InboxPanel {
    pub(super) fn cycle_grouping(&mut self) {
        let all = [None, Some(Grouping::Project), Some(Grouping::Session)];
        self.grouping = cycle(&all, self.grouping, 1);
        self.fill_list();
    }

    /// The restrictions that the selected row offers, the wider one first.
    fn offered_restrictions(&self) -> impl Iterator<Item = Restriction<InboxItem>> {
        let groupings = [Grouping::Project, Grouping::Session].into_iter();
        groupings.filter_map(|grouping| grouping.restriction_to(self.list.selection()?))
    }

    pub(super) fn can_narrow(&self) -> bool {
        self.list.restriction_label().is_some() || self.offered_restrictions().next().is_some()
    }

    /// Goes from all rows to the selected one's project, then to its session, then back to all.
    pub(super) fn narrow(&mut self) {
        let next = {
            let mut offered = self.offered_restrictions();
            match self.list.restriction_label() {
                Some(current) => offered.skip_while(|it| it.label != current).nth(1),
                None => offered.next(),
            }
        };
        self.list.restrict(next);
    }
}
