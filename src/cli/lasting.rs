//! The flags with which `approvals approve` allows more than the one request.

use anyhow::{Result, anyhow};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use strum::VariantArray as _;

use super::output::{DIM, Output, PLAIN};
use crate::base::model::Request;
use crate::base::model::gate::{Rule, ToolCall};
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{CallRules, RuleMenu, RuleScope, RuleWidth};
use crate::owner::OwnerAnswer;

#[derive(Args)]
#[group(skip)]
pub struct LastingArgs {
    /// Also allow it from now on: this exact heartbeat task, or calls by the rules `show` lists
    #[arg(long, group = "lasting")]
    always: bool,
    /// Like --always for a call, but only in its agent session
    #[arg(long, group = "lasting")]
    session: bool,
    /// Like --always for a call, but in every project
    #[arg(long, group = "lasting")]
    everywhere: bool,
    /// With one of those three, how much the rules cover: the same words or file, the subcommand
    /// or folder, or the program's routine work
    #[arg(long, requires = "lasting", ignore_case = true)]
    width: Option<RuleWidth>,
}

impl ValueEnum for RuleWidth {
    fn value_variants<'a>() -> &'a [Self] {
        Self::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Exact => PossibleValue::new("exact").alias("file"),
            Self::Subcommand => PossibleValue::new("subcommand").alias("folder"),
            Self::Program => PossibleValue::new("program"),
        })
    }
}

impl LastingArgs {
    /// The answer that the flags stand for, if any of them is given.
    pub fn answer(&self, context: &Context, request: &Request) -> Result<Option<OwnerAnswer>> {
        let scope = match self {
            Self { always: true, .. } => RuleScope::Project,
            Self { session: true, .. } => RuleScope::Session,
            Self {
                everywhere: true, ..
            } => RuleScope::Everywhere,
            _ => return Ok(None),
        };
        let rules = match (request.payload.call(), self.width) {
            (None, None) if self.always => return Ok(Some(OwnerAnswer::Always)),
            (Some(call), None) => scope.apply(&call.rules, call),
            (Some(call), Some(width)) if !call.rules.is_empty() => {
                scope.apply(&rules_at(context, call, width)?, call)
            }
            // Deciding refuses this, and says why.
            _ => Vec::new(),
        };
        Ok(Some(OwnerAnswer::WithRules(rules)))
    }
}

fn rules_at(context: &Context, call: &ToolCall, width: RuleWidth) -> Result<Vec<Rule>> {
    let call_rules = CallRules::of(call, &context.redactor()?);
    call_rules.at(width).ok_or_else(|| {
        let mut ways = vec!["leave out --width".to_owned()];
        ways.extend(call_rules.widths().map(|it| format!("use --width {it}")));
        let ways = ways.join(", or ");
        anyhow!("no rule of the width `{width}` fits this call, so nothing was decided; {ways}")
    })
}

/// Lists what each width would add in the project, and what it would have done.
pub fn print_choices(output: &mut Output, menu: &RuleMenu) -> Result<()> {
    let (_, choices) = &menu.scopes[menu.position_of(RuleScope::Project)];
    for choice in choices {
        let label = match choice.width {
            Some(width) => format!("with --width {width} it would add: "),
            None => "--always or --session would add: ".to_owned(),
        };
        for rule in &choice.rules {
            output.line(&[(DIM, &label), (PLAIN, &rule.to_string())])?;
        }
        let history = format!("  {}: {}", choice.label, choice.replay);
        output.line(&[(DIM, &history)])?;
    }
    Ok(())
}
