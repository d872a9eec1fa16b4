//! Turns a host's allow-list into rules, for the hosts that cannot hand a question back.
//!
//! No rule allows more than its entry does. An entry for which there is no such rule is skipped.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::SetupScope;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{Rule, Verdict};

/// Reads a host's lists: what the scope's own files allow, and all that restricts it.
pub type ReadAllowList = fn(&SetupScope) -> Result<Vec<ListEntry>>;

/// One entry of a host's allow, ask or deny list.
pub struct ListEntry {
    pub file: PathBuf,
    /// The entry as its user would recognise it.
    pub text: String,
    pub verdict: Verdict,
    /// Of the entries that match a call, the host follows the one with the highest rank.
    pub rank: u32,
    pub calls: Calls,
}

/// The calls that an entry matches.
#[derive(Clone)]
pub struct Calls {
    /// The name of their tool, in which `*` stands for anything.
    tool: String,
    /// How each command begins. A space at the end means that the word ends there.
    command_start: String,
    /// A rule that matches none but these calls, or else why there is none.
    rule: Result<Rule, &'static str>,
}

impl Calls {
    /// The commands that match a pattern in which `*` stands for anything and `?` for a character.
    pub fn commands(tool: &str, pattern: &str) -> Self {
        let words: Vec<_> = pattern.split(' ').filter(|word| !word.is_empty()).collect();
        let pattern = words.join(" ");
        let command_start = match pattern.split_once(['*', '?']) {
            Some((start, _)) => start.to_owned(),
            None => format!("{pattern} "),
        };
        Self {
            tool: tool.to_owned(),
            command_start,
            rule: command_rule(tool, &pattern),
        }
    }

    /// Every call of a tool that runs no commands.
    pub fn tool(name: &str) -> Self {
        let stem = name.strip_suffix("_*").unwrap_or(name);
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
        // Several hosts begin the name of every server's tool with this.
        let rule = if stem.is_empty() || stem == "mcp" || !stem.chars().all(is_plain) {
            Err("its pattern for tools is too wide for a rule")
        } else {
            Ok(allow_rule(name))
        };
        Self {
            tool: name.to_owned(),
            command_start: String::new(),
            rule,
        }
    }

    /// Some of these calls, chosen in a way that no rule can express.
    pub fn untranslatable(self, why: &'static str) -> Self {
        Self {
            rule: Err(why),
            ..self
        }
    }

    /// Whether one call might be among both. This errs towards yes.
    fn may_overlap(&self, other: &Self) -> bool {
        let one_begins_other =
            |left: &str, right: &str| left.starts_with(right) || right.starts_with(left);
        one_begins_other(&self.tool_start(), &other.tool_start())
            && one_begins_other(&self.command_start, &other.command_start)
    }

    fn tool_start(&self) -> String {
        match self.tool.split_once(['*', '?']) {
            Some((start, _)) => start.to_owned(),
            None => format!("{} ", self.tool),
        }
    }
}

fn command_rule(tool: &str, pattern: &str) -> Result<Rule, &'static str> {
    let literal = pattern.trim_end_matches('*');
    let words: Vec<String> = literal.split_whitespace().map(str::to_owned).collect();
    let Some(program) = words.first() else {
        return Err("it allows every command");
    };
    let is_plain = |letter: char| letter.is_alphanumeric() || " /._-=:,+@%".contains(letter);
    if literal.contains(['*', '?']) {
        return Err("it has a wildcard before its end");
    }
    if program.contains('=') || !literal.chars().all(is_plain) {
        return Err("it has shell syntax, and a rule matches words");
    }
    // `npm run test*` has a command of its own in `npm run test`, and `npm run test:*` has none.
    if literal != pattern && literal.ends_with(|it: char| it.is_ascii_punctuation()) {
        return Err("it ends in the middle of a word");
    }
    Ok(Rule {
        command: words,
        exact: literal == pattern,
        ..allow_rule(tool)
    })
}

fn allow_rule(tool: &str) -> Rule {
    Rule {
        decision: Verdict::Allow,
        tool: Some(tool.to_owned()),
        effect: Some(Effect::Unknown),
        ..Rule::default()
    }
}

/// An entry of the allow-list that does not become a rule.
#[derive(serde::Serialize)]
pub struct SkippedEntry {
    pub file: PathBuf,
    pub entry: String,
    pub reason: String,
}

/// The rule for each entry that allows something, or else why it has none.
pub fn translate<'a>(
    entries: &'a [ListEntry],
    scope: &SetupScope,
) -> Vec<(&'a ListEntry, Result<Rule, String>)> {
    let project = match scope {
        SetupScope::Project(project) => Some(project.as_path()),
        SetupScope::User(_) => None,
    };
    let allowing = entries.iter().filter(|it| it.verdict == Verdict::Allow);
    allowing
        .map(|entry| (entry, entry.rule(entries, project)))
        .collect()
}

impl ListEntry {
    pub fn skipped(&self, reason: String) -> SkippedEntry {
        SkippedEntry {
            file: self.file.clone(),
            entry: self.text.clone(),
            reason,
        }
    }

    fn rule(&self, all: &[Self], project: Option<&Path>) -> Result<Rule, String> {
        let rule = self.calls.rule.clone()?;
        let restricts_it = |other: &&Self| {
            other.verdict != Verdict::Allow
                && other.rank >= self.rank
                && other.calls.may_overlap(&self.calls)
        };
        if let Some(other) = all.iter().find(restricts_it) {
            let Self { verdict, text, .. } = other;
            return Err(format!("the {verdict} entry `{text}` may overrule it"));
        }
        Ok(Rule {
            project: project.map(|it| it.to_string_lossy().into_owned()),
            reason: Some(format!("imported from {}", self.file.display())),
            ..rule
        })
    }
}
