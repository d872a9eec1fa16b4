//! `mudpuppy policy`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use serde_json::json;

use super::as_owner;
use super::output::{BOLD, CYAN, DIM, GREEN, Output, PLAIN, RED, YELLOW, of_tone};
use crate::base::config::Period;
use crate::base::model::Timestamp;
use crate::base::model::gate::HostName;
use crate::base::model::gate::{CallAction, HostCall, Rule, Ruling};
use crate::base::text::{plural, shell_quoted};
use crate::domain::context::Context;
use crate::domain::gate::classifier::Agreement;
use crate::domain::gate::policy::rules::{self, RulesFile};
use crate::domain::gate::policy::suggestions::{self, Replay};
use crate::domain::gate::policy::{self, PathContext, Verdict};
use crate::domain::memory::project;
use crate::domain::review::RuleRow;
use crate::hosts::DEFAULT_HOST;

#[derive(Subcommand)]
pub enum Command {
    /// Say what the gate would do with a shell command, part by part. Nothing is run
    Check {
        /// The folder that it would run in [default: this one]
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
        /// The command: in one pair of quotes, or as separate words
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// List the rules, with how many calls each has settled
    List,
    /// Add a rule to rules.toml (owner only)
    Add {
        #[arg(value_name = "allow|ask|deny")]
        decision: Ruling,
        #[command(flatten)]
        conditions: Conditions,
    },
    /// Remove a rule from rules.toml (owner only)
    Remove {
        /// The rule's id, as `list` shows it
        id: String,
    },
    /// Compare the classifier's advice with your own answers
    Agreement,
    /// Try a rule on the calls that you have answered; with none, the rules in force
    Replay {
        #[arg(value_name = "allow|ask|deny", default_value = "allow")]
        decision: Ruling,
        #[command(flatten)]
        conditions: Conditions,
    },
}

#[derive(Args)]
pub struct Conditions {
    /// A host's tool, with * for any text; or shell, read, write or fetch
    #[arg(long)]
    tool: Option<String>,
    /// A program and its first arguments, such as "cargo test"
    #[arg(long, allow_hyphen_values = true)]
    command: Option<String>,
    /// Nothing may follow the command
    #[arg(long, requires = "command")]
    exact: bool,
    /// A glob; a relative one starts at the call's project
    #[arg(long)]
    path: Option<String>,
    /// A domain, with its subdomains
    #[arg(long)]
    domain: Option<String>,
    /// Only in the project around this folder
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only in this agent session, as the audit log names it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only for so long, such as 2h
    #[arg(long = "for", value_name = "PERIOD")]
    period: Option<String>,
    /// Why; the agent is told when the rule denies
    #[arg(long)]
    reason: Option<String>,
}

impl Conditions {
    fn rule(self, decision: Ruling) -> Result<Rule> {
        let span = self.period.map(|period| {
            Period::parse(&period)
                .with_context(|| format!("`{period}` is not a period; write it like 30m, 2h or 7d"))
        });
        let mut rule = Rule {
            decision,
            tool: self.tool,
            command: self
                .command
                .as_deref()
                .map(rules::words_of)
                .transpose()?
                .unwrap_or_default(),
            exact: self.exact,
            path: self.path,
            domain: None,
            project: self.project.as_deref().map(project::around).transpose()?,
            session: self.session,
            until: span
                .transpose()?
                .map(|span| Timestamp(Timestamp::now().plus(span).0 / 1000 * 1000)),
            reason: self.reason,
        };
        self.domain
            .iter()
            .try_for_each(|domain| rule.set_domain(domain))?;
        Ok(rule)
    }
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Check { cwd, command } => check(context, output, cwd, &command),
            Self::List => list(context, output),
            Self::Agreement => {
                let agreement @ Agreement {
                    advised,
                    agreed,
                    allowed_but_denied,
                    denied_but_approved,
                } = Agreement::of(&context.store.answered_calls()?);
                let text = match advised {
                    0 => {
                        "The classifier has advised on no call that you answered. Set classifier.shadow to measure it."
                            .to_owned()
                    }
                    _ => format!(
                        "It agreed with you on {agreed} of {}. It would have allowed {allowed_but_denied} that you denied, and denied {denied_but_approved} that you approved.",
                        plural(advised, "call")
                    ),
                };
                output.report(&agreement, &text)
            }
            Self::Add {
                decision,
                conditions,
            } => {
                let (owner, rule) = (as_owner(context, "policy add")?, conditions.rule(decision)?);
                owner.add_rules(context, std::slice::from_ref(&rule))?;
                output.report(
                    &json!({"id": rule.id(), "rule": rule}),
                    &format!("Added {}: {rule}", rule.id()),
                )
            }
            Self::Remove { id } => {
                let rule = as_owner(context, "policy remove")?.remove_rule(context, &id)?;
                output.report(
                    &json!({"id": rule.id(), "rule": rule}),
                    &format!("Removed {}: {rule}", rule.id()),
                )
            }
            Self::Replay {
                decision,
                conditions,
            } => {
                let rule = conditions.rule(decision)?;
                let (name, rules) = match rule
                    == (Rule {
                        decision,
                        ..Rule::default()
                    }) {
                    true => ("Your rules", rules::in_effect(context)?),
                    false => ("This rule", rule.check().map(|()| vec![rule])?),
                };
                let replay = Replay::of(&rules, &context.store.answered_calls()?);
                output.report(
                    &replay,
                    &format!(
                        "{name} {replay}, of {} that you have answered.",
                        plural(replay.calls, "call")
                    ),
                )
            }
        }
    }
}

fn check(
    context: &Context,
    output: &mut Output,
    cwd: Option<PathBuf>,
    words: &[String],
) -> Result<()> {
    let cwd = std::path::absolute(cwd.unwrap_or(".".into()))?;
    // The shell has taken the quotes off separate words.
    let requoted = |word: &String| {
        if word.contains(char::is_whitespace) && words.len() > 1 {
            shell_quoted(word)
        } else {
            word.clone()
        }
    };
    let action = CallAction::Shell {
        command: words.iter().map(requoted).collect::<Vec<_>>().join(" "),
    };
    let call = HostCall {
        host: HostName(DEFAULT_HOST.name().to_owned()),
        session: String::new(),
        call_id: None,
        cwd: cwd.display().to_string(),
        tool: "Bash".to_owned(),
        action,
    };
    let rules = rules::in_effect(context);
    rules
        .as_ref()
        .err()
        .into_iter()
        .for_each(|error| output.warn(&format!("{error:#}")));
    let mut verdict = policy::judge(
        &call,
        &PathContext::new(&context.home, &context.config()?, &cwd),
        &rules,
    );
    if let Some(halt) = context.store.halt()? {
        verdict = Verdict {
            decision: Ruling::Deny,
            reason: halt.explained(),
            ..verdict
        };
    }
    if output.wants_json {
        return output.json(&verdict);
    }
    let colour = |ruling| [GREEN, YELLOW, RED][ruling as usize];
    for segment in &verdict.segments {
        output.line(&[
            (
                colour(segment.decision),
                &format!("{:<6}", segment.decision),
            ),
            (PLAIN, &segment.text),
            (DIM, &format!("  {}", segment.reason)),
        ])?;
    }
    output.line(&[
        (
            colour(verdict.decision).bold(),
            &format!("{}: ", verdict.decision),
        ),
        (BOLD, &verdict.reason),
    ])
}

fn list(context: &Context, output: &mut Output) -> Result<()> {
    let (file, hits) = (RulesFile::load(&context.home)?, context.store.rule_hits()?);
    let mut records = Vec::new();
    for (rule, lines) in &file.rules {
        let (id, mut record) = (rule.id(), json!(rule));
        let (count, last) = hits.get(&id).copied().unzip();
        (
            record["id"],
            record["line"],
            record["hits"],
            record["lastHit"],
        ) = (
            json!(id),
            json!(lines.start + 1),
            json!(count.unwrap_or(0)),
            json!(last),
        );
        records.push(record);
        if !output.wants_json {
            let (word, tone) = RuleRow::Rule {
                rule: rule.clone(),
                id: id.clone(),
                line: 0,
                hits: None,
            }
            .state(Timestamp::now());
            let rest = rule
                .to_string()
                .split_once(' ')
                .map(|(_, rest)| rest.to_owned())
                .unwrap_or_default();
            output.line(&[
                (CYAN, &id),
                (of_tone(tone), &format!("  {word:<7} ")),
                (PLAIN, &rest),
                (
                    DIM,
                    &format!("  {}", plural(count.unwrap_or(0) as usize, "hit")),
                ),
            ])?;
        }
    }
    if output.wants_json {
        return output.json(&records);
    }
    if records.is_empty() {
        output.say(
            "There are no rules. Add one like this: mudpuppy policy add allow --command 'cargo test' --project .",
        )?;
    }
    let rules: Vec<_> = file.rules.into_iter().map(|(rule, _)| rule).collect();
    let offers = suggestions::offers(&context.store, &rules, &context.store.answered_calls()?)?;
    offers.iter().try_for_each(|offer| {
        output.line(&[
            (YELLOW, "offer     "),
            (PLAIN, &offer.rule.to_string()),
            (DIM, &format!("  {}", offer.replay)),
        ])
    })
}
