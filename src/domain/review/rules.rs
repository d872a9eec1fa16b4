//! The rows and cards of the rules panel, and the limits that are stopping agents.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Card, Tone};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{Replay, RuleOffer};
use crate::domain::requests::budget;

/// A row of the rules panel.
#[derive(Clone, Debug, PartialEq)]
pub enum RuleRow {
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
    pub fn rule(&self) -> &Rule {
        match self {
            Self::Offer(RuleOffer { rule, .. }) | Self::Rule { rule, .. } => rule,
        }
    }

    /// Returns the row's state as one word for a list, with its tone.
    pub fn state(&self, now: Timestamp) -> (&'static str, Tone) {
        match self {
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
        match row {
            RuleRow::Offer(_) => {
                builder.set_title("Suggested rule");
                let why =
                    "you keep approving these calls. This rule would allow them without asking";
                builder.note(Tone::Plain, "Why", why);
            }
            RuleRow::Rule { line, hits, .. } => {
                builder.set_title(format!("rules.toml line {line}"));
                builder.note(Tone::Plain, "Applied to", &describe_hits(*hits));
            }
        }
        let rule = row.rule();
        let replay = Replay::of(std::slice::from_ref(rule), &context.store.answered_calls()?);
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

fn describe_hits(hits: Option<(u32, Timestamp)>) -> String {
    let Some((count, last_at)) = hits else {
        return "no calls yet".to_owned();
    };
    let calls = plural(count as usize, "call");
    format!("{calls}, last on {}", last_at.date_and_time())
}
