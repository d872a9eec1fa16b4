//! Finds out what a text does with the variables that it sets.
//!
//! In `TOKEN=reboot; $TOKEN` the value is the command, so it has to stay in sight.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::SecretName;
use super::words::{line_before, names};

/// Words after which a command starts.
#[rustfmt::skip]
const COMMAND_STARTERS: &[&str] = &[
    "then", "do", "else", "elif", "if", "while", "until", "!", "time", "sudo", "doas", "env",
    "command", "builtin", "nohup", "nice", ".",
];

/// Whether this program, builtin or function may run a text that it is given.
pub fn reads_text_as_code(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "eval", "exec", "source", "sh", "bash", "zsh", "dash", "ksh", "fish", "ssh", "su", "watch",
        "xargs", "parallel", "trap", "alias", "tmux", "screen", "script", "flock", "crontab",
        "system", "popen", "execSync", "envrc", "-c", "-S", "--command", "--split-string",
    ];
    NAMES.contains(&name)
}

/// The uses of a variable, from the most harmless one on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariableUse {
    /// It is unused, or stands where a secret belongs.
    #[default]
    Secret,
    Argument,
    Code,
}

#[derive(Default)]
pub struct VariableUses<'a> {
    by_name: FxHashMap<&'a str, VariableUse>,
    in_run_text: FxHashSet<&'a str>,
    assigned: FxHashSet<&'a str>,
    /// Whether a variable that the text sets gets into a text that is run. It may carry the value
    /// of any other.
    pub is_any_run: bool,
}

impl<'a> VariableUses<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut uses = Self::default();
        for line in text.lines() {
            if line.contains(['$', '(']) || line.contains("printenv") {
                uses.add_line(line);
            }
        }
        if text.contains('$') {
            let mut is_target = false;
            for range in names(text) {
                let name = &text[range.clone()];
                if is_target || text[range.end..].starts_with('=') {
                    uses.assigned.insert(name);
                }
                is_target = matches!(name, "read" | "for") || (is_target && name.starts_with('-'));
            }
        }
        let is_set_here = |name: Range<usize>| {
            let is_expanded =
                text[..name.start].ends_with('$') || text[..name.start].ends_with("${");
            let name = &text[name];
            // The shell sets `$_` and `$1` by itself.
            uses.in_run_text.contains(name) && (!is_expanded || !name.contains(char::is_alphabetic))
        };
        uses.is_any_run = !uses.in_run_text.is_empty() && names(text).any(is_set_here);
        uses
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.assigned.contains(name)
    }

    pub fn gravest(&self, name: &str) -> VariableUse {
        self.by_name.get(name).copied().unwrap_or_default()
    }

    fn add_line(&mut self, line: &'a str) {
        let runs_text = names(line).any(|name| reads_text_as_code(&line[name]));
        let mut previous = "";
        for range in names(line) {
            let before = &line[..range.start];
            let word = &line[range];
            let expansion = ["$", "${", "${!", "${="]
                .iter()
                .find_map(|it| before.strip_suffix(it));
            let is_passed_on =
                previous == "printenv" || (before.ends_with('(') && reads_text_as_code(previous));
            previous = word;
            let found = match expansion {
                Some(before) => use_after(line_before(line, before.len()), runs_text),
                None if is_passed_on && runs_text => VariableUse::Code,
                None => continue,
            };
            // In `${NAME-default}` the dash is no part of the name.
            let name = word.split('-').next().unwrap_or(word);
            if runs_text || found == VariableUse::Code {
                self.in_run_text.insert(name);
            }
            let known = self.by_name.entry(name).or_default();
            *known = found.max(*known);
        }
    }
}

/// How a variable is used that is expanded after the text `before`.
fn use_after(before: &str, runs_text: bool) -> VariableUse {
    let before = before.trim_end_matches(['"', '\'', '\\']);
    // In JSON a line break is written as an escape.
    let before = before.rsplit("\\n").next().unwrap_or(before);
    let command = before.rsplit([';', '&', '|', '(', ')', '{', '`']).next();
    let mut words = command.unwrap_or(before).split_whitespace();
    let last = words.clone().next_back().unwrap_or_default();
    let starts_word = last.is_empty() || before.ends_with([' ', '\t']);
    let leads_to_command = |word: &str| COMMAND_STARTERS.contains(&word) || word.contains('=');
    if starts_word && words.all(leads_to_command) {
        return VariableUse::Code;
    }
    let is_label = last.starts_with('-') || last.ends_with([':', '=']);
    let is_secrets_place = (is_label && SecretName::of(last).is_some())
        || matches!(last, "-p" | "Bearer" | "Basic" | "Token")
        || (last.ends_with(':') && !starts_word);
    if is_secrets_place {
        VariableUse::Secret
    } else if runs_text {
        VariableUse::Code
    } else {
        VariableUse::Argument
    }
}
