//! The rows of the Memory panel, and the two lists that they make up.

use std::borrow::Cow;

use anyhow::Result;

use crate::app::command::authenticate;
use crate::app::list::ListItem;
use crate::domain::context::Context;
use crate::domain::memory::likeness::LikelyPair;
use crate::domain::memory::{MemoryFilter, MemoryLister, MemoryOutline, pairs};
use crate::domain::review::Card;
use crate::store::Store;
use crate::store::memory::HeldImport;

/// More rows than a screen has.
pub(super) const START_ROWS: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryItem {
    Memory(i64),
    /// Stands for all the held memories of one import.
    Import(HeldImport),
    Pair(LikelyPair),
}

impl MemoryItem {
    /// The memories that have to be read in order to draw the row.
    pub fn memory_ids(self) -> Vec<i64> {
        match self {
            Self::Memory(id) => vec![id],
            Self::Import(import) => vec![import.first_memory],
            Self::Pair(pair) => vec![pair.older, pair.newer],
        }
    }

    pub(super) fn is_same_row(self, other: Self) -> bool {
        match (self, other) {
            (Self::Import(one), Self::Import(other)) => one.id == other.id,
            _ => self == other,
        }
    }
}

pub(super) fn pair_id(older: i64, newer: i64) -> String {
    format!("#{older} #{newer}")
}

impl ListItem for MemoryItem {
    fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Memory(id) => format!("#{id}"),
            Self::Import(import) => format!("import {}", import.id),
            Self::Pair(pair) => pair_id(pair.older, pair.newer),
        }
        .into()
    }

    fn short_id(&self) -> String {
        self.id().into_owned()
    }

    /// Memories are searched in the database, so the list's own filter never uses this.
    fn search_text(&self) -> String {
        String::new()
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        let is_for_owner = authenticate(context).is_ok();
        match *self {
            Self::Memory(id) => Card::of_memory(context, id, is_for_owner),
            Self::Import(import) => Card::of_held_import(context, import.id, is_for_owner),
            Self::Pair(pair) => Card::of_memory_pair(context, pair),
        }
    }
}

/// Which list the panel is to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OutlineQuery {
    /// Whether it is the review of pairs, and not the memories themselves.
    pub lists_pairs: bool,
    pub filter: String,
}

/// Every row of a list, without its text.
#[derive(Default)]
pub struct PanelOutline {
    pub items: Vec<MemoryItem>,
    /// How many of the first rows wait for the owner.
    pub waiting: usize,
    /// How many rows there are without a filter.
    pub total: usize,
    /// `None` until a list is loaded.
    pub query: Option<OutlineQuery>,
    /// Whether this is only the start of the list, whose rest is on its way.
    pub is_partial: bool,
}

impl PanelOutline {
    pub(super) fn lists_pairs(&self) -> bool {
        self.query.as_ref().is_some_and(|query| query.lists_pairs)
    }

    pub(super) fn read(
        store: &Store,
        lister: &mut MemoryLister,
        query: OutlineQuery,
    ) -> Result<Self> {
        let outline = if query.lists_pairs {
            Self::of_pairs(store, &query.filter)?
        } else {
            let memories = lister.outline(store, &query.filter, None)?;
            Self::of_memories(store, memories, &query.filter)?
        };
        Ok(Self {
            query: Some(query),
            ..outline
        })
    }

    /// Reads the first screens of all memories, which is as quick in a large store as in a small one.
    pub(super) fn read_start(store: &Store) -> Result<Self> {
        let memories = MemoryLister::start_of_outline(store, START_ROWS)?;
        Ok(Self {
            query: Some(OutlineQuery::default()),
            is_partial: true,
            ..Self::of_memories(store, memories, "")?
        })
    }

    fn of_memories(store: &Store, memories: MemoryOutline, filter: &str) -> Result<Self> {
        let mut items = Vec::new();
        // An import's row would decide memories that a filter hides.
        if filter.is_empty() {
            items.extend(store.held_imports()?.into_iter().map(MemoryItem::Import));
        }
        let waiting = items.len() + memories.held;
        items.extend(memories.ids.into_iter().map(MemoryItem::Memory));
        Ok(Self {
            items,
            waiting,
            total: memories.total,
            ..Self::default()
        })
    }

    /// A pair passes the filter if either of its facts does.
    fn of_pairs(store: &Store, filter: &str) -> Result<Self> {
        let mut pairs = pairs::unsettled(store)?;
        let total = pairs.len();
        let filter = MemoryFilter::new(store, filter)?;
        pairs.retain(|pair| filter.admits(pair.older) || filter.admits(pair.newer));
        Ok(Self {
            waiting: pairs.len(),
            items: pairs.into_iter().map(MemoryItem::Pair).collect(),
            total,
            ..Self::default()
        })
    }
}
