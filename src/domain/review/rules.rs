//! The rows and cards of the rules panel, and the limits that are stopping agents.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Card, Tone};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{AnswerHistory, RuleOffer};
use crate::domain::gate::spared_prompts::{SparedPrompts, TURN_ON_BALANCED};
use crate::domain::requests::budget;

/// A row of the rules panel.
#[derive(Clone, Debug, PartialEq)]
pub enum RuleRow {
    /// What the `balanced` profile would have spared this strict home.
    Balanced(SparedPrompts),
    /// A rule that mudpuppy suggests, and that the owner has not added.
    Offer(RuleOffer),
    /// A rule in `rules.toml`.
    Rule {
        rule: Rule,
        id: String,
        line: usize,
        /// How many calls the rule has settled, and when it last did.
        hits: Option<(u32, Timestamp)>,
    },
}

impl RuleRow {
    pub fn rule(&self) -> Option<&Rule> {
        match self {
            Self::Balanced(_) => None,
            Self::Offer(RuleOffer { rule, .. }) | Self::Rule { rule, .. } => Some(rule),
        }
    }

    /// Returns the row's state as one word for a list, with its tone.
    pub fn state(&self, now: Timestamp) -> (&'static str, Tone) {
        match self {
            Self::Balanced(_) => ("profile", Tone::Warning),
            Self::Offer(_) => ("offer", Tone::Warning),
            Self::Rule { rule, .. } if rule.has_expired(now) => ("expired", Tone::Quiet),
            Self::Rule { rule, .. } => {
                let tone = match rule.decision {
                    Verdict::Allow => Tone::Good,
                    Verdict::Ask => Tone::Plain,
                    Verdict::Deny => Tone::Bad,
                };
                (rule.decision.into(), tone)
            }
        }
    }
}

/// Returns a line for the halt, if there is one, and a line for each budget that is used up.
pub fn describe_active_limits(context: &Context, config: &Config) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if let Some(halt) = context.store.halt()? {
        lines.push(format!("HALTED: {}", halt.describe()));
    }
    lines.extend(budget::used_up_messages(&context.store, config)?);
    Ok(lines)
}

impl Card {
    pub fn of_rule_row(context: &Context, row: &RuleRow) -> Result<Self> {
        let mut builder = CardBuilder::new(context)?;
        let rule = match row {
            RuleRow::Balanced(estimate) => {
                add_estimate(&mut builder, estimate);
                return Ok(builder.card);
            }
            RuleRow::Offer(RuleOffer { rule, .. }) => {
                builder.set_title("Suggested rule");
                let why =
                    "you keep approving these calls. This rule would allow them without asking";
                builder.note(Tone::Plain, "Why", why);
                rule
            }
            RuleRow::Rule {
                rule, line, hits, ..
            } => {
                builder.set_title(format!("rules.toml line {line}"));
                builder.note(Tone::Plain, "Applied to", &describe_hits(*hits));
                rule
            }
        };
        let replay = AnswerHistory::load(context)?.replay(std::slice::from_ref(rule));
        builder.note(Tone::Quiet, "On past calls", &format!("it {replay}"));
        let toml = rule.to_toml();
        builder.note(
            Tone::Plain,
            "Rule",
            toml.trim_start_matches("[[rule]]").trim(),
        );
        Ok(builder.card)
    }
}

fn add_estimate(builder: &mut CardBuilder, estimate: &SparedPrompts) {
    builder.set_title("The balanced profile");
    builder.note(Tone::Plain, "On past calls", &estimate.to_string());
    builder.note(Tone::Good, "To turn it on", TURN_ON_BALANCED);
    let what = "edits, builds, tests and local git pass unasked, and that runs code which the \
                agent can write. What is outward, destructive or sensitive still asks";
    builder.note(Tone::Plain, "What changes", what);
}

/// Says where a rule that was made from a card holds, such as "in /work/shop".
pub fn describe_scope(rule: &Rule) -> String {
    match (&rule.project, &rule.session) {
        (Some(project), Some(_)) => format!("in {project}, for this agent session (a day at most)"),
        (Some(project), None) => format!("in {project}"),
        (None, Some(_)) => "for this agent session (a day at most)".to_owned(),
        (None, None) => "in every project".to_owned(),
    }
}

/// Says which rules an approval has added. They all hold in the same place.
pub fn report_added_rules(rules: &[Rule]) -> String {
    let subjects: Vec<String> = rules.iter().map(Rule::subject).collect();
    let noun = if rules.len() == 1 { "Rule" } else { "Rules" };
    let scope = rules.first().map(describe_scope).unwrap_or_default();
    format!("{noun} added: allow {} {scope}.", subjects.join("; "))
}

fn describe_hits(hits: Option<(u32, Timestamp)>) -> String {
    let Some((count, last_at)) = hits else {
        return "no calls yet".to_owned();
    };
    let calls = plural(count as usize, "call");
    format!("{calls}, last on {}", last_at.date_and_time())
}
