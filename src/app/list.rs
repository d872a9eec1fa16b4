//! A list that is held whole, with its filter and selection.

use super::inbox::Item;
use super::layout::{moved, scrolled_to};
use crate::domain::review::TextFilter;

#[derive(Default)]
pub struct Rows {
    all: Vec<Item>,
    pub query: String,
    /// Those that pass the filter.
    pub items: Vec<Item>,
    pub selected: usize,
    pub top: usize,
}

impl Rows {
    pub fn selection(&self) -> Option<&Item> {
        self.items.get(self.selected)
    }

    pub fn unfiltered_count(&self) -> usize {
        self.all.len()
    }

    pub fn replace(&mut self, all: Vec<Item>) {
        self.all = all;
        self.refilter();
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.refilter();
    }

    pub fn step(&mut self, step: isize) {
        self.selected = moved(self.selected, step, self.items.len().saturating_sub(1));
    }

    pub fn fit(&mut self, height: usize) {
        self.top = scrolled_to(self.selected, self.top, height, self.items.len());
    }

    /// The selection stays on its item, or else in its place.
    fn refilter(&mut self) {
        let (filter, id) = (
            TextFilter::new(&self.query),
            self.selection().map(|item| item.id().into_owned()),
        );
        self.items = self
            .all
            .iter()
            .filter(|item| filter.passes(|| item.searchable()))
            .cloned()
            .collect();
        self.selected = self
            .items
            .iter()
            .position(|item| Some(&*item.id()) == id.as_deref())
            .unwrap_or(self.selected);
        self.step(0);
    }
}
