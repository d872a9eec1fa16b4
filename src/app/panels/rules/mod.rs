//! The Rules panel: the rules that mudpuppy offers to add, then those of `rules.toml`.

mod commands;
mod keys;
mod loader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use anyhow::Result;

use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::domain::context::Context;
use crate::domain::review::{Card, RuleRow};

#[derive(Default)]
pub struct RulesPanel {
    pub list: FilteredList<RuleRow>,
    pub offer_count: usize,
}

impl PanelDefinition for RulesPanel {
    type Item = RuleRow;
    type Action = keys::RulesAction;
    type Command = commands::RulesCommand;
    type Loader = loader::RulesLoader;

    const HELP: &'static str = "rules";

    fn bindings() -> Vec<Binding> {
        keys::bindings()
    }

    fn selection(&self) -> Option<RuleRow> {
        self.list.selection().cloned()
    }

    fn apply(&mut self, rows: Vec<RuleRow>) -> DataChange {
        let offers = rows.iter().filter(|row| matches!(row, RuleRow::Offer(_)));
        self.offer_count = offers.count();
        self.list.replace(rows);
        DataChange {
            has_arrivals: false,
            card_is_stale: true,
        }
    }
}

impl Panel for RulesPanel {
    fn list(&self) -> &dyn PanelList {
        &self.list
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        &mut self.list
    }

    fn key_scopes(&self, _: Option<&CardView>) -> Vec<KeyScope> {
        vec![keys::RULES]
    }
}

impl ListItem for RuleRow {
    fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Rule { id, .. } => id.into(),
            Self::Offer(offer) => offer.rule.id().into(),
        }
    }

    fn search_text(&self) -> String {
        format!("{} {}", self.id(), self.rule())
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        Card::of_rule_row(context, self)
    }
}
