//! The shell's variables: which values are sure, and which assignments can change a program.

use std::collections::HashMap;

use super::conditions::is_number;
use super::programs;
use super::walker::ShellWalker;
use super::word::{ShellWord, UNKNOWN_WORD};
use crate::base::model::effect::Effect;
use crate::base::model::gate::RuleTarget;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{CommandShape, Decider, ParsedSegment};

/// These change how a program formats its output, but not which code it runs.
#[rustfmt::skip]
const OUTPUT_VARIABLES: &[&str] = &[
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC", "LC_TIME", "TZ",
    "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "COLUMNS", "CI", "RUST_BACKTRACE", "RUST_LOG",
    "CARGO_TERM_COLOR", "NODE_ENV", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
];

// An assignment by itself changes a program only if the shell acts on the variable, or if it is
// exported already. These lists hold both kinds.

#[rustfmt::skip]
const STEERING_NAMES: &[&str] = &[
    "IFS", "ENV", "HOME", "PWD", "OLDPWD", "SHELL", "USER", "USERNAME", "UID", "EUID", "GID",
    "EGID", "TERM", "EDITOR", "VISUAL", "BROWSER", "RANDOM", "SRANDOM", "SECONDS", "LINENO",
    "OPTIND", "OPTARG", "SHLVL", "LINES", "PS1", "PS2", "PS3", "PS4", "TMP", "TEMP", "TMPDIR",
    "TMPPREFIX", "TMOUT", "POSIXLY_CORRECT", "ZDOTDIR", "ARGV0",
    "FUNCNEST", "SAVEHIST", "STTY", "REPLY", "_", "COLUMNS", "ERRNO", "KEYTIMEOUT", "LISTMAX",
    "TRY_BLOCK_ERROR", "TRY_BLOCK_INTERRUPT", "ZLE_RPROMPT_INDENT", "LOGCHECK",
    "path", "cdpath", "fpath", "manpath", "mailpath", "module_path", "argv", "aliases", "functions",
    "commands", "options", "nameddirs", "prompt", "histchars", "fignore", "signals", "watch",
];
#[rustfmt::skip]
const STEERING_PREFIXES: &[&str] = &[
    "BASH", "ZSH", "HIST", "PROMPT", "MAIL", "LD_", "DYLD_", "GIT_", "XDG_", "SSH_", "LESS", "AWS_",
    "NODE_", "NPM_", "PYTHON", "CARGO_", "DOCKER_", "KUBE", "MUDPUPPY",
];
#[rustfmt::skip]
const STEERING_SUFFIXES: &[&str] =
    &["PROXY", "proxy", "OPTS", "_OPTIONS", "FLAGS", "PAGER", "IGNORE", "NULLCMD", "_HOME", "CHARS"];

/// The variables that the command has set. A value that may not hold is kept as a guess.
#[derive(Clone, Default)]
pub struct Variables(HashMap<String, ShellWord>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&ShellWord> {
        self.0.get(name)
    }

    pub fn set(&mut self, name: &str, value: &ShellWord) {
        let value = ShellWord {
            is_followed: true,
            ..value.clone()
        };
        self.0.insert(name.to_owned(), value);
    }

    pub fn set_guess(&mut self, name: &str, guess: &str) {
        // `x+=a` and `x[1]=a` change `x`.
        let name = name.split(['+', '[']).next().unwrap_or(name);
        self.0.insert(name.to_owned(), ShellWord::unknown(guess));
    }

    /// After a command that can set any variable, no value is sure.
    pub fn forget_all(&mut self) {
        self.0.values_mut().for_each(make_unsure);
    }

    /// A variable that has changed since `before` may have either value.
    pub fn doubt_changes_since(&mut self, before: &Self) {
        for (name, value) in &mut self.0 {
            let old = before.get(name);
            if old.is_some_and(|old| old.is_known && old.text == value.text) {
                continue;
            }
            make_unsure(value);
            value.is_output &= old.is_none_or(|old| old.is_known || old.is_output);
        }
    }
}

fn make_unsure(value: &mut ShellWord) {
    value.is_output |= value.is_known;
    value.is_known = false;
}

/// Whether setting the variable, without exporting it, changes nothing but `$name`.
pub fn is_plain_variable(name: &str) -> bool {
    // `PYTHONPATH` is a search path, but `DB_PATH` is not.
    let is_search_path = name.ends_with("PATH") && !name.ends_with("_PATH");
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !is_search_path
        && !STEERING_NAMES.contains(&name)
        && !STEERING_PREFIXES.iter().any(|it| name.starts_with(it))
        && !STEERING_SUFFIXES.iter().any(|it| name.ends_with(it))
        // The host gives its shell the environment that it gives to the hook.
        && std::env::var_os(name).is_none()
}

/// Where a variable is used as a number, bash runs the substitution in a value like `a[$(…)]`.
pub fn may_substitute_in_subscript(value: &str) -> bool {
    value.contains('[') && value.contains(['$', '`'])
}

/// zsh works out the value of these, and so runs a substitution in any variable that it names.
fn is_taken_for_sum(name: &str, value: &ShellWord) -> bool {
    ["COLUMNS", "LINES"].contains(&name) && !is_number(value)
}

fn only_formats_output(name: &str, value: &ShellWord) -> bool {
    OUTPUT_VARIABLES.contains(&name)
        && !may_substitute_in_subscript(&value.text)
        && !is_taken_for_sum(name, value)
}

impl ShellWalker {
    /// An assignment that stands alone.
    pub fn assign_variable(&mut self, name: &str, value: &ShellWord, text: &str) {
        if !is_plain_variable(name) || OUTPUT_VARIABLES.contains(&name) {
            return self.export_variable(name, value, text);
        }
        self.variables.set(name, value);
        let mut segment = assignment_segment(name, value, text);
        segment.set_action(Effect::Inspect, format!("sets the shell variable {name}"));
        if !value.is_known && !value.is_output {
            segment.add_doubt(Decider::Host, UNKNOWN_WORD);
        }
        self.segments.push(segment);
    }

    /// An assignment that programs see. Variables such as PATH change which code is run.
    pub fn export_variable(&mut self, name: &str, value: &ShellWord, text: &str) {
        self.variables.set_guess(name, &value.text);
        if only_formats_output(name, value) {
            return self.check_value(text, value);
        }
        let mut segment = assignment_segment(name, value, text);
        self.judge_export(name, value, &mut segment);
        self.segments.push(segment);
    }

    /// Raises the segment's effect to that of exporting the variable.
    pub fn judge_export(&mut self, name: &str, value: &ShellWord, segment: &mut ParsedSegment) {
        segment.raise(Effect::Inspect, format!("sets {name}"));
        let role = programs::variable_role(name).filter(|role| role.accepts(&value.text));
        match role.filter(|_| !is_taken_for_sum(name, value)) {
            Some(role) => self.apply_role(&role, value, segment),
            None if only_formats_output(name, value) => {}
            None => {
                let does = format!("sets {name}, which can change what programs do");
                segment.raise(Effect::Unknown, does);
                self.scan_text(&value.text, AccessKind::Unknown, segment);
            }
        }
        if !value.is_known {
            segment.add_doubt(Decider::Host, UNKNOWN_WORD);
        }
    }
}

fn assignment_segment(name: &str, value: &ShellWord, text: &str) -> ParsedSegment {
    let mut segment = ParsedSegment::new(text, Effect::Read, "");
    segment.target = Some(RuleTarget::Command(vec![format!("{name}={}", value.text)]));
    segment.commands = vec![CommandShape {
        words: segment.words().to_vec(),
        ..CommandShape::default()
    }];
    segment
}
