//! The rules that are offered unasked, because the owner keeps approving the same kind of call.

use anyhow::Result;

use super::history::{AnswerHistory, Replay};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{AnsweredCall, Rule, Segment, ToolCall, Verdict};
use crate::store::Store;

/// How many approvals in a row it takes for a rule to be offered.
const APPROVALS_FOR_AN_OFFER: usize = 5;

/// A rule that the owner's answers call for, with what it would have done.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleOffer {
    pub rule: Rule,
    pub replay: Replay,
}

/// The rule towards which an answer to this call counts: its only one, unless the call is risky.
pub fn shape_of(payload: &ToolCall) -> Option<Rule> {
    let is_harmless = |it: &Segment| it.effect.is_some_and(|effect| !effect.is_risky());
    match &payload.rules[..] {
        [rule] if payload.concerns.iter().all(is_harmless) => Some(rule.clone()),
        _ => None,
    }
}

/// Offers a rule for each kind of call that the owner keeps approving, unless a rule covers it
/// already or the owner has declined the offer.
pub fn offers(store: &Store, rules: &[Rule], history: &AnswerHistory) -> Result<Vec<RuleOffer>> {
    let is_permanent = |rule: &&Rule| rule.session.is_none() && rule.until.is_none();
    let permanent: Vec<Rule> = rules.iter().filter(is_permanent).cloned().collect();
    let mut offers = Vec::new();
    for (kind, calls) in by_kind(&history.calls) {
        let Some(latest) = calls.get(..APPROVALS_FOR_AN_OFFER) else {
            continue;
        };
        if !latest.iter().all(|call| call.was_approved) {
            continue;
        }
        // The rule goes no further than each of those calls went.
        let mildest = latest
            .iter()
            .map(|call| gravest_effect(history, call))
            .min();
        let rule = Rule {
            effect: mildest,
            ..kind.clone()
        };
        let is_settled = |rules: &[Rule], call: &AnsweredCall| {
            history.verdict_under(rules, call) != Verdict::Ask
        };
        let spares_a_prompt = |call: &&AnsweredCall| {
            is_settled(std::slice::from_ref(&rule), call) && !is_settled(&permanent, call)
        };
        // A release without effects has stored a refusal under the id that the rule had then.
        if !mildest.is_some_and(Effect::is_risky)
            && latest.iter().any(spares_a_prompt)
            && !store.is_suggestion_declined(&rule.id())?
            && !store.is_suggestion_declined(&kind.id())?
        {
            let replay = history.replay(std::slice::from_ref(&rule));
            offers.push(RuleOffer { rule, replay });
        }
    }
    Ok(offers)
}

/// Groups calls by their rule, leaving its effect aside. The order of the calls is kept.
fn by_kind(calls: &[AnsweredCall]) -> Vec<(Rule, Vec<&AnsweredCall>)> {
    let mut kinds: Vec<(Rule, Vec<&AnsweredCall>)> = Vec::new();
    for call in calls {
        let Some(kind) = call.shape.as_ref().map(Rule::without_effect) else {
            continue;
        };
        match kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, calls)) => calls.push(call),
            None => kinds.push((kind, vec![call])),
        }
    }
    kinds
}

fn gravest_effect(history: &AnswerHistory, call: &AnsweredCall) -> Effect {
    let effects = call.concerns.iter().map(|it| history.effect_of(call, it));
    effects.max().unwrap_or(Effect::Unknown)
}
