//! What the owner can choose from when they allow a call for good: how wide, and where.

use std::path::Path;
use std::time::Duration;

use strum::VariantArray as _;

use super::history::{AnswerHistory, Replay};
use super::widths::{NoRule, RuleMaker, RuleWidth, SegmentRule};
use crate::base::model::gate::{HostCall, Rule, Segment, ToolCall};
use crate::base::text::redact::Redactor;
use crate::domain::gate::policy::rules;

/// A rule for one agent session expires, because a host can resume that session after the owner
/// has forgotten the rule.
const SESSION_RULE_LIFETIME: Duration = Duration::from_hours(24);

/// Where a rule holds.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum RuleScope {
    Session,
    /// In an agent session that has no project, this is the same as `Everywhere`.
    Project,
    Everywhere,
}

impl RuleScope {
    /// Limits rules that were made for `call` to this scope.
    pub fn apply(self, rules: &[Rule], call: &ToolCall) -> Vec<Rule> {
        let is_for_session = self == Self::Session;
        let scoped = |rule: &Rule| Rule {
            project: call.project.clone().filter(|_| self != Self::Everywhere),
            session: is_for_session.then(|| call.call.session.clone()),
            until: is_for_session.then(|| rules::expiry_after(SESSION_RULE_LIFETIME)),
            ..rule.clone()
        };
        rules.iter().map(scoped).collect()
    }
}

/// The rules that fit each part of a call that asked.
pub struct CallRules<'a> {
    project: Option<&'a str>,
    /// For each part that can have a rule, its rules from narrow to wide.
    parts: Vec<Vec<SegmentRule>>,
    /// The other parts, each with the reason. An empty text stands for the whole call.
    pub left_out: Vec<(&'a str, NoRule)>,
}

impl<'a> CallRules<'a> {
    pub fn new(
        call: &HostCall,
        project: Option<&'a str>,
        concerns: &'a [Segment],
        redactor: &Redactor,
    ) -> Self {
        if call.sandbox_escape.is_some() {
            return Self::refused(NoRule::LeavesSandbox);
        }
        let maker = RuleMaker {
            tool: &call.tool,
            project: project.map(Path::new),
            redactor,
        };
        let mut parts = Vec::new();
        let mut left_out = Vec::new();
        for concern in concerns {
            match maker.rules_for(concern) {
                Ok(rules) => parts.push(rules),
                Err(reason) => left_out.push((concern.text.as_str(), reason)),
            }
        }
        Self {
            project,
            parts,
            left_out,
        }
    }

    /// The same for a call that is in the inbox.
    pub fn of(payload: &'a ToolCall, redactor: &Redactor) -> Self {
        // A release without effects has stored it, so only the rules that it chose can be offered.
        if payload.concerns.iter().any(|it| it.effect.is_none()) {
            return Self {
                project: None,
                parts: Vec::new(),
                left_out: Vec::new(),
            };
        }
        let project = payload.project.as_deref();
        let rules = Self::new(&payload.call, project, &payload.concerns, redactor);
        // That is the only reason for which the hook stores no rule although one fits.
        if payload.rules.is_empty() && !rules.parts.is_empty() {
            return Self::refused(NoRule::OutsideProject);
        }
        rules
    }

    fn refused(reason: NoRule) -> Self {
        Self {
            project: None,
            parts: Vec::new(),
            left_out: vec![("", reason)],
        }
    }

    /// The rules that are added when the owner names no width. They hold in the project.
    pub fn by_default(&self) -> Vec<Rule> {
        self.combine(&self.pick(|rule| rule.is_default))
    }

    /// The rules of this width, if any part has one. A part that has none gets a narrower rule, or
    /// else no rule.
    pub fn at(&self, width: RuleWidth) -> Option<Vec<Rule>> {
        let picked = self.pick(|rule| rule.width <= width);
        let has_width = picked.iter().any(|rule| rule.width == width);
        has_width.then(|| self.combine(&picked))
    }

    /// The widths for which [`Self::at`] has rules.
    pub fn widths(&self) -> impl Iterator<Item = RuleWidth> {
        let all = RuleWidth::VARIANTS.iter().copied();
        all.filter(|width| self.at(*width).is_some())
    }

    /// For each part, the widest rule that fits.
    fn pick(&self, fits: impl Fn(&SegmentRule) -> bool) -> Vec<&SegmentRule> {
        let parts = self.parts.iter();
        let widest = parts.filter_map(|rules| rules.iter().rfind(|rule| fits(rule)));
        widest.collect()
    }

    /// Of rules that differ only in their effect, the graver one is enough.
    fn combine(&self, picked: &[&SegmentRule]) -> Vec<Rule> {
        let mut rules: Vec<Rule> = Vec::new();
        for SegmentRule { rule, .. } in picked {
            let new = Rule {
                project: self.project.map(str::to_owned),
                ..rule.clone()
            };
            let is_same = |old: &&mut Rule| old.without_effect() == new.without_effect();
            match rules.iter_mut().find(is_same) {
                Some(old) => old.effect = old.effect.max(new.effect),
                None => rules.push(new),
            }
        }
        rules
    }

    /// Says what the rules that fit would cover, such as "this subcommand, its folder".
    fn label(&self, fits: impl Fn(&SegmentRule) -> bool) -> String {
        let mut labels = Vec::new();
        for rule in self.pick(fits) {
            if !labels.contains(&rule.label) {
                labels.push(rule.label);
            }
        }
        labels.join(", ")
    }
}

/// One width, in one scope.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleChoice {
    pub label: String,
    /// `None` for the default.
    pub width: Option<RuleWidth>,
    /// Exactly what would be added.
    pub rules: Vec<Rule>,
    pub replay: Replay,
}

/// Every choice for a waiting call.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleMenu {
    /// From narrow to wide. Each scope has the same widths, also from narrow to wide.
    pub scopes: Vec<(RuleScope, Vec<RuleChoice>)>,
}

impl RuleMenu {
    /// Returns `None` if no part of the call can have a rule.
    pub fn of(payload: &ToolCall, redactor: &Redactor, history: &AnswerHistory) -> Option<Self> {
        if payload.rules.is_empty() {
            return None;
        }
        let widths = distinct_widths(payload, &CallRules::of(payload, redactor));
        let mut scopes = Vec::new();
        for &scope in RuleScope::VARIANTS {
            if scope == RuleScope::Project && payload.project.is_none() {
                continue;
            }
            let in_scope = |choice: &RuleChoice| {
                let rules = scope.apply(&choice.rules, payload);
                RuleChoice {
                    replay: history.replay(&rules),
                    rules,
                    ..choice.clone()
                }
            };
            scopes.push((scope, widths.iter().map(in_scope).collect()));
        }
        Some(Self { scopes })
    }

    /// Where a scope is in `scopes`. Without a project, `Everywhere` stands in for `Project`.
    pub fn position_of(&self, scope: RuleScope) -> usize {
        let position = self.scopes.iter().position(|(it, _)| *it == scope);
        position.unwrap_or(self.scopes.len() - 1)
    }
}

/// The widths that give different rules, with the default among them. It is the one that the
/// request holds, because its hash covers those rules.
fn distinct_widths(payload: &ToolCall, call_rules: &CallRules) -> Vec<RuleChoice> {
    let choice = |label, width, rules| RuleChoice {
        label,
        width,
        rules,
        replay: Replay::default(),
    };
    let mut choices: Vec<RuleChoice> = Vec::new();
    for &width in RuleWidth::VARIANTS {
        if let Some(rules) = call_rules.at(width)
            && choices.iter().all(|choice| choice.rules != rules)
        {
            let label = call_rules.label(|rule| rule.width <= width);
            choices.push(choice(label, Some(width), rules));
        }
    }
    if let Some(default) = choices.iter_mut().find(|it| it.rules == payload.rules) {
        default.width = None;
        return choices;
    }
    // The parts have different widths by default, as a command and a file in the project do.
    let label = if call_rules.by_default() == payload.rules {
        call_rules.label(|rule| rule.is_default)
    } else {
        "as suggested".to_owned()
    };
    let after_exact = choices.partition_point(|it| it.width == Some(RuleWidth::Exact));
    choices.insert(after_exact, choice(label, None, payload.rules.clone()));
    choices
}
