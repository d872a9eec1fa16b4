//! `mudpuppy policy`: explains what the gate would do, and manages the rules.

use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, GREEN, Output, PLAIN, RED, YELLOW, tone_style};
use super::presence::require_owner;
use crate::base::config::DurationSetting;
use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{CallAction, HostCall, HostName, Rule, Verdict};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::classifier::ClassifierAgreement;
use crate::domain::gate::policy::rules::{self, RulesFile};
use crate::domain::gate::policy::suggestions::{self, AnswerHistory};
use crate::domain::gate::policy::{self, PathContext};
use crate::domain::gate::release;
use crate::domain::memory::project;
use crate::domain::review::RuleRow;
use crate::hosts::DEFAULT_HOST;

const NO_RULES_HINT: &str = "There are no rules. Add one like this: \
    mudpuppy policy add allow --command 'cargo test' --project .";

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Show the verdict on a shell command and on each segment of it; nothing is run
    Check {
        /// The folder that it would run in [default: the current folder]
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
        /// The verdict on the calls that match
        #[arg(value_name = "allow|ask|deny")]
        verdict: Verdict,
        #[command(flatten)]
        conditions: RuleArgs,
    },
    /// Remove a rule from rules.toml (owner only)
    Remove {
        /// The rule's id, as `list` shows it
        id: String,
    },
    /// Compare the classifier's advice with your own decisions
    Agreement,
    /// Try a rule on the calls that you have decided; without one, try your current rules
    Replay {
        /// The verdict on the calls that match
        #[arg(value_name = "allow|ask|deny", default_value = "allow")]
        verdict: Verdict,
        #[command(flatten)]
        conditions: RuleArgs,
    },
}

#[derive(Args)]
pub struct RuleArgs {
    /// A host's tool, with * for any text; or shell, read, write or fetch
    #[arg(long)]
    tool: Option<String>,
    /// A program and its first arguments, such as "cargo test"
    #[arg(long, allow_hyphen_values = true)]
    command: Option<String>,
    /// Match only if no further arguments follow the command
    #[arg(long, requires = "command")]
    exact: bool,
    /// A glob; a relative one starts at the call's project
    #[arg(long)]
    path: Option<String>,
    /// A domain, including its subdomains
    #[arg(long)]
    domain: Option<String>,
    /// The gravest effect to allow: read, inspect, routine, unknown, outward, destructive or
    /// sensitive
    #[arg(long)]
    effect: Option<String>,
    /// Only in the project that contains this folder
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only in this agent session, as the audit log names it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Expire after this long, such as 2h
    #[arg(long = "for", value_name = "PERIOD")]
    period: Option<String>,
    /// Why; the agent sees it when the rule denies a call
    #[arg(long)]
    reason: Option<String>,
}

impl RuleArgs {
    fn into_rule(self, verdict: Verdict) -> Result<Rule> {
        let mut rule = Rule {
            decision: verdict,
            tool: self.tool,
            exact: self.exact,
            path: self.path,
            session: self.session,
            reason: self.reason,
            ..Rule::default()
        };
        if let Some(command) = &self.command {
            rule.command = rules::split_command(command)?;
        }
        if let Some(effect) = &self.effect {
            rule.effect = Some(rules::parse_effect(effect)?);
        }
        if let Some(folder) = &self.project {
            rule.project = Some(project::root_of(folder)?);
        }
        if let Some(period) = &self.period {
            let lifetime = DurationSetting::parse(period).with_context(|| {
                format!("`{period}` is not a period; write it like 30m, 2h or 7d")
            })?;
            rule.until = Some(rules::expiry_after(lifetime));
        }
        if let Some(domain) = &self.domain {
            rule.set_domain(domain)?;
        }
        Ok(rule)
    }
}

impl PolicyCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Check { cwd, command } => check(context, output, cwd, &command),
            Self::List => list(context, output),
            Self::Add {
                verdict,
                conditions,
            } => add(context, output, verdict, conditions),
            Self::Remove { id } => remove(context, output, &id),
            Self::Agreement => agreement(context, output),
            Self::Replay {
                verdict,
                conditions,
            } => replay(context, output, conditions.into_rule(verdict)?),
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
    let call = shell_call(join_words(words)?, &cwd);
    let rules = rules::load_cached(context);
    if let Err(error) = &rules {
        output.warn(&format!("{error:#}"));
    }
    let config = context.config()?;
    let paths = PathContext::new(&context.home, &config, &cwd, policy::Disk::Local);
    let mut ruling = policy::judge(&call, &paths, &rules, config.gate.profile);
    if let Some(halt) = context.store.halt()? {
        ruling.verdict = Verdict::Deny;
        ruling.reason = halt.describe();
        ruling.is_left_to_host = false;
    }

    if output.wants_json {
        return output.json(&ruling);
    }
    for segment in &ruling.segments {
        let verdict = segment.decision;
        output.line(&[
            (verdict_style(verdict), &format!("{verdict:<6}")),
            (
                DIM,
                &format!("{:<12}", segment.effect.unwrap_or(Effect::Unknown)),
            ),
            (PLAIN, &segment.text),
            (DIM, &format!("  {}", segment.reason)),
        ])?;
    }
    let verdict = ruling.verdict;
    if !ruling.description.is_empty() {
        output.line(&[(PLAIN, &format!("{}: {}", ruling.effect, ruling.description))])?;
    }
    let remark = if ruling.is_left_to_host {
        ", so it is left to the host"
    } else {
        ""
    };
    output.line(&[
        (verdict_style(verdict).bold(), &format!("{verdict}: ")),
        (BOLD, &ruling.reason),
        (BOLD, remark),
    ])
}

/// Rebuilds the command that the user typed. A single word is the whole command. Among several,
/// one with a space had quotes that the user's shell removed. The rest stay unquoted, so that `|`
/// and `&&` are still operators.
fn join_words(words: &[String]) -> Result<String> {
    let mut quoted = Vec::new();
    for word in words {
        if words.len() > 1 && word.contains(char::is_whitespace) {
            quoted.push(shlex::try_quote(word)?);
        } else {
            quoted.push(word.into());
        }
    }
    Ok(quoted.join(" "))
}

/// The call that a host would send to run `command` in `cwd`.
fn shell_call(command: String, cwd: &Path) -> HostCall {
    HostCall {
        host: HostName(DEFAULT_HOST.name().to_owned()),
        cwd: cwd.display().to_string(),
        tool: "Bash".to_owned(),
        action: CallAction::Shell { command },
        ..HostCall::default()
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GREEN,
        Verdict::Ask => YELLOW,
        Verdict::Deny => RED,
    }
}

/// One item of `policy list --json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedRule<'a> {
    #[serde(flatten)]
    rule: &'a Rule,
    id: String,
    line: usize,
    hits: u32,
    last_hit: Option<Timestamp>,
}

fn list(context: &Context, output: &mut Output) -> Result<()> {
    let file = RulesFile::load(&context.home)?;
    let hits_by_id = context.store.rule_hits()?;
    let mut listed = Vec::new();
    for (rule, lines) in &file.rules {
        let id = rule.id();
        let (hits, last_hit) = hits_by_id.get(&id).copied().unzip();
        listed.push(ListedRule {
            rule,
            id,
            line: lines.start + 1,
            hits: hits.unwrap_or(0),
            last_hit,
        });
    }
    if output.wants_json {
        return output.json(&listed);
    }
    if listed.is_empty() {
        output.text(NO_RULES_HINT)?;
    }
    for rule in &listed {
        print_rule(output, rule)?;
    }
    let rules: Vec<_> = listed.iter().map(|listed| listed.rule.clone()).collect();
    print_suggestions(context, output, &rules)
}

fn print_rule(output: &mut Output, listed: &ListedRule) -> Result<()> {
    let row = RuleRow::Rule {
        rule: listed.rule.clone(),
        id: listed.id.clone(),
        line: 0,
        hits: None,
    };
    let (state, tone) = row.state(Timestamp::now());
    // The description starts with the verdict. `state` takes its place, as it can be "expired".
    let description = listed.rule.to_string();
    let (_, conditions) = description.split_once(' ').unwrap_or_default();
    output.line(&[
        (CYAN, &listed.id),
        (tone_style(tone), &format!("  {state:<7} ")),
        (PLAIN, conditions),
        (DIM, &format!("  {}", plural(listed.hits as usize, "hit"))),
    ])
}

fn print_suggestions(context: &Context, output: &mut Output, rules: &[Rule]) -> Result<()> {
    let history = AnswerHistory::load(context)?;
    for suggestion in suggestions::offers(&context.store, rules, &history)? {
        output.line(&[
            (YELLOW, "offer     "),
            (PLAIN, &suggestion.rule.to_string()),
            (DIM, &format!("  {}", suggestion.replay)),
        ])?;
    }
    Ok(())
}

fn add(context: &Context, output: &mut Output, verdict: Verdict, args: RuleArgs) -> Result<()> {
    let owner = require_owner(context, "policy add")?;
    let rule = args.into_rule(verdict)?;
    let add = || owner.add_rules(context, std::slice::from_ref(&rule));
    let ((), released) = release::watch(context, add)?;
    let id = rule.id();
    let json = json!({"id": id, "rule": rule, "released": released.count()});
    output.report(&json, &released.append_to(format!("Added {id}: {rule}")))
}

fn remove(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    let rule = require_owner(context, "policy remove")?.remove_rule(context, id)?;
    let id = rule.id();
    let text = format!("Removed {id}: {rule}");
    output.report(&json!({"id": id, "rule": rule}), &text)
}

fn agreement(context: &Context, output: &mut Output) -> Result<()> {
    let agreement = ClassifierAgreement::of(&context.store.answered_calls()?);
    if agreement.advised == 0 {
        let text = "The classifier has not advised on any call that you decided. \
            Turn on classifier.shadow to measure it.";
        return output.report(&agreement, text);
    }
    let text = format!(
        "It agreed with you on {} of {}. \
         It would have allowed {} that you denied, and denied {} that you approved.",
        agreement.agreed,
        plural(agreement.advised, "call"),
        agreement.allowed_but_denied,
        agreement.denied_but_approved
    );
    output.report(&agreement, &text)
}

fn replay(context: &Context, output: &mut Output, rule: Rule) -> Result<()> {
    let without_conditions = Rule {
        decision: rule.decision,
        ..Rule::default()
    };
    let (subject, rules) = if rule == without_conditions {
        ("Your rules", rules::load_cached(context)?)
    } else {
        rule.validate()?;
        ("This rule", vec![rule])
    };
    let replay = AnswerHistory::load(context)?.replay(&rules);
    let calls = plural(replay.calls, "call");
    let text = format!("{subject} {replay}, of {calls} that you have decided.");
    output.report(&replay, &text)
}
