//! The list of rules and offers, and what its keys do.

use super::event::{Effect, GateAct};
use super::inbox::Item;
use super::keymap::RulesKey;
use super::modal::Confirmation;
use super::state::State;
use crate::base::text::escape;
use crate::domain::review::RuleRow;

fn selected(state: &State) -> Option<&RuleRow> {
    if let Item::Rule(row) = &state.shown_detail()?.item {
        Some(row)
    } else {
        None
    }
}

/// Why the key does nothing just now.
pub fn obstacle(state: &State, key: RulesKey) -> Option<&'static str> {
    match (key, selected(state)) {
        (RulesKey::Edit, _)
        | (RulesKey::Accept | RulesKey::Decline, Some(RuleRow::Offer(_)))
        | (RulesKey::Revoke, Some(RuleRow::Rule { .. })) => None,
        (RulesKey::Revoke, _) => Some("No rule is selected."),
        _ => Some("No offer is selected."),
    }
}

pub fn act(state: &mut State, key: RulesKey) -> Option<Effect> {
    if key == RulesKey::Edit {
        return Some(Effect::EditRules);
    }
    let rule = selected(state)?.rule().clone();
    let words = escape::line(&rule.to_string()).into_owned();
    let (question, act) = match key {
        RulesKey::Accept => (
            format!("Add the rule: {words}?"),
            GateAct::AddRule(rule.into()),
        ),
        RulesKey::Revoke => (
            format!("Remove the rule: {words}?"),
            GateAct::RemoveRule(rule.id()),
        ),
        RulesKey::Decline | RulesKey::Edit => {
            return Some(Effect::Gate(GateAct::DeclineRule(rule.into())));
        }
    };
    state.confirmation = Some(Confirmation {
        question,
        effect: Effect::Gate(act),
    });
    None
}
