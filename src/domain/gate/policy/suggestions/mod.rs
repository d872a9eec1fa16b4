//! Suggests allow rules to the owner. Nothing here adds a rule.

mod replay;
mod risk;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;
use glob::Pattern;

pub use self::replay::Replay;
pub use self::risk::{can_be_offered, harm_warning};
use super::matching::ToolCategory;
use crate::base::model::gate::{
    AnsweredCall, CallAction, HostCall, Rule, RuleTarget, Segment, Verdict,
};
use crate::base::text::redact::{MASK_PREFIX, Redactor};
use crate::store::Store;

/// How many approvals in a row it takes for a rule to be offered.
const APPROVALS_FOR_AN_OFFER: usize = 5;
/// A rule this long is too much to read on a card.
const MAX_RULE_BYTES: usize = 2000;

/// Programs that do the same job whatever their arguments are.
#[rustfmt::skip]
const SINGLE_PURPOSE_PROGRAMS: &[&str] = &[
    "pytest", "jest", "vitest", "tsc", "eslint", "prettier", "ruff", "mypy", "black", "rustfmt",
    "gofmt", "shellcheck", "mkdir",
];
const PROGRAMS_WITH_SUBCOMMANDS: &[&str] = &[
    "git", "gh", "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "uv", "poetry", "pip",
    "make", "just", "docker", "kubectl", "dotnet", "mvn", "gradle", "swift", "mix", "bundle",
];
/// After one of these, the next word says what is run, as in `npm run build`.
const TWO_WORD_SUBCOMMANDS: &[&str] = &["run", "exec", "x", "dlx", "compose", "pr", "issue", "-m"];
/// These can download and run any package.
const INSTALLING_SUBCOMMANDS: &[&str] = &["install", "add", "i", "exec", "x", "dlx"];
/// A prefix that ends in one of these would allow any code.
const INTERPRETERS: &[&str] = &["python", "python3", "node", "bash", "sh"];

/// The narrowest rules that would allow all of `concerns` in this project.
///
/// The list is empty unless there is a fitting rule for every one of them.
pub fn narrowest_rules(
    call: &HostCall,
    project: Option<&Path>,
    concerns: &[Segment],
    redactor: &Redactor,
) -> Vec<Rule> {
    let mut rules = Vec::new();
    for concern in concerns {
        let rule = narrowest_rule(call, project, concern);
        let Some(rule) = rule.filter(|rule| can_be_shown_in_full(rule, redactor)) else {
            return Vec::new();
        };
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    rules
}

fn narrowest_rule(call: &HostCall, project: Option<&Path>, concern: &Segment) -> Option<Rule> {
    let mut rule = Rule {
        decision: Verdict::Allow,
        project: project.map(|project| project.to_string_lossy().into_owned()),
        ..Rule::default()
    };
    match concern.uncovered.as_ref()? {
        RuleTarget::Command(words) => match command_prefix(words) {
            Some(prefix) => rule.command = prefix.to_vec(),
            // The same words could do something else with other input.
            None if may_receive_input(call, concern) => return None,
            None => {
                rule.command = words.clone();
                rule.exact = true;
            }
        },
        RuleTarget::Read(path) => {
            rule.tool = Some(ToolCategory::Read.to_string());
            rule.path = Some(path_pattern(path, project));
        }
        RuleTarget::Write(path) => {
            rule.tool = Some(ToolCategory::Write.to_string());
            rule.path = Some(path_pattern(path, project));
        }
        RuleTarget::Domain(host) => rule.domain = Some(host.clone()),
        RuleTarget::Tool => rule.tool = Some(Pattern::escape(&call.tool)),
    }
    Some(rule)
}

fn can_be_shown_in_full(rule: &Rule, redactor: &Redactor) -> bool {
    let toml = rule.to_toml();
    toml.len() < MAX_RULE_BYTES && !redactor.mask(&toml).contains(MASK_PREFIX)
}

/// A pattern for the file's folder if that is a subfolder of the project, or else for the file.
fn path_pattern(path: &str, project: Option<&Path>) -> String {
    if let Some(project) = project
        && let Ok(inside) = Path::new(path).strip_prefix(project)
        && let Some(folder) = inside.parent()
        && folder != Path::new("")
    {
        return Pattern::escape(&folder.to_string_lossy()) + "/**";
    }
    Pattern::escape(path)
}

/// Whether the call may pipe or redirect something into the segment. In doubt it says yes.
fn may_receive_input(call: &HostCall, segment: &Segment) -> bool {
    let CallAction::Shell { command } = &call.action else {
        return false;
    };
    let program = segment.text.split(' ').next().unwrap_or_default();
    let without_ors = command.replace("||", "");
    let mut after_pipes = without_ors.split('|').skip(1);
    command.contains('<') || after_pipes.any(|rest| rest.trim_start().starts_with(program))
}

/// The first words that say what a command is for, such as `cargo test`. It is `None` if every
/// word matters.
fn command_prefix(words: &[String]) -> Option<&[String]> {
    if risk::is_destructive(words) {
        return None;
    }
    let word = |index: usize| words.get(index).map_or("", String::as_str);
    let names_what_is_run = TWO_WORD_SUBCOMMANDS.contains(&word(1));
    let has_safe_subcommand =
        PROGRAMS_WITH_SUBCOMMANDS.contains(&word(0)) && !INSTALLING_SUBCOMMANDS.contains(&word(1));

    let length = if SINGLE_PURPOSE_PROGRAMS.contains(&word(0)) {
        1
    } else if names_what_is_run
        && (has_safe_subcommand || SINGLE_PURPOSE_PROGRAMS.contains(&word(2)))
    {
        3
    } else if has_safe_subcommand {
        2
    } else {
        return None;
    };
    let last = word(length - 1);
    if last.starts_with('-') || INTERPRETERS.contains(&last) {
        return None;
    }
    words.get(..length)
}

/// A rule that the owner's answers call for, with what it would have done.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleOffer {
    pub rule: Rule,
    pub replay: Replay,
}

/// Offers a rule for each kind of call that the owner keeps approving, unless a rule covers it
/// already or the owner has declined the offer. `history` has the newest answer first.
pub fn offers(store: &Store, rules: &[Rule], history: &[AnsweredCall]) -> Result<Vec<RuleOffer>> {
    let mut offers = Vec::new();
    let mut seen = Vec::new();
    for call in history {
        let Some(rule) = call.shape.as_ref().filter(|rule| !seen.contains(rule)) else {
            continue;
        };
        seen.push(rule);
        if approvals_in_a_row(rule, history) >= APPROVALS_FOR_AN_OFFER
            && !is_settled_by_permanent_rule(call, rules)
            && !store.is_suggestion_declined(&rule.id())?
        {
            offers.push(RuleOffer {
                rule: rule.clone(),
                replay: Replay::of(std::slice::from_ref(rule), history),
            });
        }
    }
    Ok(offers)
}

/// How many of the calls that `rule` was made for have been approved since one was denied.
fn approvals_in_a_row(rule: &Rule, history: &[AnsweredCall]) -> usize {
    history
        .iter()
        .filter(|call| call.shape.as_ref() == Some(rule))
        .take_while(|call| call.was_approved)
        .count()
}

fn is_settled_by_permanent_rule(call: &AnsweredCall, rules: &[Rule]) -> bool {
    let permanent: Vec<Rule> = rules
        .iter()
        .filter(|rule| rule.session.is_none() && rule.until.is_none())
        .cloned()
        .collect();
    replay::verdict_under(&permanent, call) != Verdict::Ask
}
