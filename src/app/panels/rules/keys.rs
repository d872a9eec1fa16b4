//! The keys of the Rules panel, and what they do.

use crokey::key;

use super::commands::RulesCommand;
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope};
use crate::app::panels::PanelItem;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::gate::Rule;
use crate::domain::review::RuleRow;

pub const RULES: KeyScope = KeyScope::new("Rules");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RulesAction {
    AcceptOffer,
    DeclineOffer,
    Remove,
    Edit,
}

pub fn bindings() -> Vec<Binding> {
    use RulesAction::*;
    vec![
        Binding::new(RULES, "rulesAcceptOffer", AcceptOffer, &[key!(a)])
            .hint("add")
            .help("add the rule that is offered"),
        Binding::new(RULES, "rulesDeclineOffer", DeclineOffer, &[key!(d)])
            .hint("decline")
            .help("do not offer this rule again"),
        Binding::new(RULES, "rulesRemove", Remove, &[key!(x)])
            .hint("remove")
            .help("remove this rule, after a confirmation"),
        Binding::new(RULES, "rulesEdit", Edit, &[key!(e)])
            .hint("edit")
            .help("edit rules.toml in $VISUAL or $EDITOR"),
    ]
}

impl ActionHandler for RulesAction {
    fn needs_owner(&self) -> bool {
        true
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        match self {
            Self::AcceptOffer | Self::DeclineOffer => shown_offer(state).map(drop),
            Self::Remove => shown_rule(state).map(drop),
            Self::Edit => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, _: KeyPress) -> KeyOutcome {
        match self {
            Self::AcceptOffer => {
                let rule = shown_offer(state)?.clone();
                let question = format!("Add the rule: {rule}?");
                state.ask_to_confirm(&question, RulesCommand::Add(rule.into()));
                Ok(None)
            }
            Self::DeclineOffer => {
                let rule = shown_offer(state)?.clone();
                Ok(Some(RulesCommand::Decline(rule.into()).into()))
            }
            Self::Remove => {
                let rule = shown_rule(state)?;
                let question = format!("Remove the rule: {rule}?");
                state.ask_to_confirm(&question, RulesCommand::Remove { id: rule.id() });
                Ok(None)
            }
            Self::Edit => Ok(Some(RulesCommand::Edit.into())),
        }
    }
}

fn shown_row(state: &ConsoleState) -> Option<&RuleRow> {
    match &state.visible_card()?.item {
        PanelItem::Rules(row) => Some(row),
        _ => None,
    }
}

fn shown_offer(state: &ConsoleState) -> Result<&Rule, KeyRefusal> {
    match shown_row(state) {
        Some(RuleRow::Offer(offer)) => Ok(&offer.rule),
        _ => Err("No offer is selected.".into()),
    }
}

fn shown_rule(state: &ConsoleState) -> Result<&Rule, KeyRefusal> {
    match shown_row(state) {
        Some(RuleRow::Rule { rule, .. }) => Ok(rule),
        _ => Err("No rule is selected.".into()),
    }
}
