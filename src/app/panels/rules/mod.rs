//! The Rules panel: what mudpuppy suggests, then the rules of `rules.toml`.

mod commands;
mod keys;
mod loader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use anyhow::Result;

use self::loader::{EstimateWanted, RulesData};
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::domain::context::Context;
use crate::domain::gate::spared_prompts::SparedPrompts;
use crate::domain::review::{Card, RuleRow};

#[derive(Default)]
pub struct RulesPanel {
    pub list: FilteredList<RuleRow>,
    pub offer_count: usize,
    /// The offers and the rules.
    rows: Vec<RuleRow>,
    is_strict: bool,
    estimate: Option<SparedPrompts>,
    /// The estimate takes long, so it is made only when the panel is opened, and one at a time.
    wants_estimate: bool,
    is_estimating: bool,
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

    fn after_update(&mut self, _: usize) -> Option<EstimateWanted> {
        if !self.wants_estimate || !self.is_strict || self.is_estimating {
            return None;
        }
        self.wants_estimate = false;
        self.is_estimating = true;
        Some(EstimateWanted)
    }

    fn apply(&mut self, data: RulesData) -> DataChange {
        match data {
            RulesData::Rows { rows, is_strict } => {
                let offers = rows.iter().filter(|row| matches!(row, RuleRow::Offer(_)));
                self.offer_count = offers.count();
                self.rows = rows;
                self.is_strict = is_strict;
            }
            RulesData::Estimate(estimate) => {
                self.estimate = estimate;
                self.is_estimating = false;
            }
        }
        let estimate = self.estimate.filter(|_| self.is_strict);
        let mut rows = Vec::from_iter(estimate.map(RuleRow::Balanced));
        rows.extend_from_slice(&self.rows);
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

    fn on_open(&mut self) {
        self.wants_estimate = true;
    }
}

impl ListItem for RuleRow {
    fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Balanced(_) => "balanced".into(),
            Self::Rule { id, .. } => id.into(),
            Self::Offer(offer) => offer.rule.id().into(),
        }
    }

    fn search_text(&self) -> String {
        let rule = self
            .rule()
            .map_or("profile".to_owned(), ToString::to_string);
        format!("{} {rule}", self.id())
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        Card::of_rule_row(context, self)
    }
}
