//! The list that each panel has: its rows, filter, selection and scrolling.

use std::borrow::Cow;

use anyhow::Result;

use crate::base::model::{Request, short_id};
use crate::domain::context::Context;
use crate::domain::review::{Card, TextFilter};

/// A row of a panel's list.
pub trait ListItem {
    /// Identifies the row within its panel, and stays the same when its content changes.
    fn id(&self) -> Cow<'_, str>;

    /// The text in which the filter looks.
    fn search_text(&self) -> String;

    /// Reads the row's card. This is called on the reader thread.
    fn load_card(&self, context: &Context) -> Result<Card>;

    /// As much of the id as the owner would type.
    fn short_id(&self) -> String {
        short_id(&self.id()).to_owned()
    }

    /// What the copy key takes: the row's command if it has one, and otherwise its id.
    fn text_to_copy(&self) -> String {
        self.id().into_owned()
    }

    /// The request that the row stands for. It can be denied even if its card cannot be read.
    fn request(&self) -> Option<&Request> {
        None
    }

    /// The id of the agent session that the row stands for or comes from.
    fn session(&self) -> Option<&str> {
        self.request()?.requester.session.as_deref()
    }
}

/// What the keys and the mouse need from the list of whichever panel is open.
pub trait PanelList {
    fn position(&self) -> ListPosition;

    fn position_mut(&mut self) -> &mut ListPosition;

    fn filter_query(&self) -> &str;

    fn set_filter_query(&mut self, query: &str);
}

/// The selection and the scrolling of a list.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ListPosition {
    pub selected: usize,
    /// The index of the first row on the screen.
    pub top: usize,
    pub length: usize,
}

impl ListPosition {
    pub fn move_by(&mut self, step: isize) {
        self.selected = step_within(self.selected, step, self.length.saturating_sub(1));
    }

    /// Takes note of new contents. A `selected` that is past their end selects the last row.
    pub fn reset(&mut self, selected: usize, length: usize) {
        self.length = length;
        self.selected = selected.min(length.saturating_sub(1));
    }

    /// Scrolls as little as is needed to have the selection among `height` rows.
    pub fn scroll_into_view(&mut self, height: usize) {
        let earliest_top = (self.selected + 1).saturating_sub(height.max(1));
        let last_page_top = self.length.saturating_sub(height);
        self.top = self
            .top
            .clamp(earliest_top, self.selected)
            .min(last_page_top);
    }

    /// The part of `items` that is on the screen.
    pub fn visible<'a, T>(&self, items: &'a [T], height: usize) -> &'a [T] {
        let from_top = items.get(self.top..).unwrap_or_default();
        &from_top[..height.min(from_top.len())]
    }
}

/// Moves `index` by `step`, staying within `0..=last`.
pub fn step_within(index: usize, step: isize, last: usize) -> usize {
    index.saturating_add_signed(step).min(last)
}

/// The item that is `step` places after `current`, wrapping round at either end.
pub fn cycle<T: Copy + PartialEq>(all: &[T], current: T, step: isize) -> T {
    let index = all.iter().position(|item| *item == current).unwrap_or(0);
    all[(index as isize + step).rem_euclid(all.len() as isize) as usize]
}

/// Narrows a list to some of its rows, besides what the typed filter does.
pub struct Restriction<T> {
    /// Says which rows these are, such as `shop`.
    pub label: String,
    pub admits: Box<dyn Fn(&T) -> bool>,
}

/// A list whose rows are all held in memory.
pub struct FilteredList<T> {
    all: Vec<T>,
    query: String,
    restriction: Option<Restriction<T>>,
    /// The rows that pass the filter and the restriction. `position` counts in these.
    matching: Vec<T>,
    position: ListPosition,
}

// Deriving this would require `T: Default`.
impl<T> Default for FilteredList<T> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            query: String::new(),
            restriction: None,
            matching: Vec::new(),
            position: ListPosition::default(),
        }
    }
}

impl<T: ListItem + Clone> FilteredList<T> {
    pub fn all(&self) -> &[T] {
        &self.all
    }

    pub fn matching(&self) -> &[T] {
        &self.matching
    }

    pub fn selection(&self) -> Option<&T> {
        self.matching.get(self.position.selected)
    }

    pub fn replace(&mut self, all: Vec<T>) {
        self.all = all;
        self.apply_filter();
    }

    pub fn restriction_label(&self) -> Option<&str> {
        Some(&self.restriction.as_ref()?.label)
    }

    pub fn restrict(&mut self, restriction: Option<Restriction<T>>) {
        self.restriction = restriction;
        self.apply_filter();
    }

    /// Selects the row with this id, if there is one. Whatever may hide the row is cleared.
    pub fn select(&mut self, id: &str) {
        self.restriction = None;
        self.set_filter_query("");
        if let Some(index) = self.matching.iter().position(|item| item.id() == id) {
            self.position.selected = index;
        }
    }

    /// The selection stays on its row. If that row has gone, it stays at the same index.
    fn apply_filter(&mut self) {
        let selected_id = self.selection().map(|item| item.id().into_owned());
        let filter = TextFilter::new(&self.query);
        let restriction = self.restriction.as_ref();
        self.matching = self
            .all
            .iter()
            .filter(|item| restriction.is_none_or(|it| (it.admits)(item)))
            .filter(|item| filter.matches(|| item.search_text()))
            .cloned()
            .collect();
        let selected = selected_id
            .and_then(|id| self.matching.iter().position(|item| item.id() == id))
            .unwrap_or(self.position.selected);
        self.position.reset(selected, self.matching.len());
    }
}

impl<T: ListItem + Clone> PanelList for FilteredList<T> {
    fn position(&self) -> ListPosition {
        self.position
    }

    fn position_mut(&mut self) -> &mut ListPosition {
        &mut self.position
    }

    fn filter_query(&self) -> &str {
        &self.query
    }

    /// A new search selects its first match. Clearing the filter keeps the selected row.
    fn set_filter_query(&mut self, query: &str) {
        let is_new_search = query != self.query && !query.is_empty();
        query.clone_into(&mut self.query);
        self.apply_filter();
        if is_new_search {
            self.position.selected = 0;
        }
    }
}
