//! What `$name` and `$(…)` expand to, as far as that can be known without running anything.

use super::command::basename;
use super::walker::ShellWalker;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_context::expand_tilde;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// Numbers that the shell keeps.
const COUNTERS: &[&str] = &["!", "$", "#", "RANDOM", "SECONDS", "LINENO", "PPID", "UID"];
/// Variables of the environment that hold no secret.
const PUBLIC_VARIABLES: &[&str] = &["PATH", "SHELL", "USER", "OSTYPE", "TERM", "LANG"];
const SECRET_NAME_PARTS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "KEY",
    "CREDENTIALS",
];
/// Commands that print where a toolchain keeps its sources, each with a folder to stand for that.
const TOOLCHAIN_FOLDERS: &[(&str, &str)] = &[
    ("go env GOROOT", "/usr/local/go"),
    ("go env GOPATH", "~/go"),
    ("go env GOMODCACHE", "~/go/pkg/mod"),
    ("rustc --print sysroot", "~/.rustup/toolchains/default"),
];
/// Stands for whatever temporary folder the agent's shell has.
const TEMPORARY_FOLDER: &str = "/tmp";

impl ShellWalker {
    /// `following` is the rest of the word, as it was typed.
    pub fn parameter_value(&mut self, as_typed: &str, following: &str) -> ShellWord {
        let braced = as_typed
            .strip_prefix("${")
            .and_then(|it| it.strip_suffix('}'));
        let name = braced.or(as_typed.strip_prefix('$')).unwrap_or(as_typed);
        if braced.is_none() && has_zsh_suffix(following) {
            return ShellWord::unknown(as_typed);
        }
        if let Some(value) = self.variables.get(name) {
            return value.clone();
        }
        match name {
            "HOME" => ShellWord::known(&self.paths.user_home.to_string_lossy()),
            "PWD" => self.working_folder(),
            "MUDPUPPY_HOME" => ShellWord::unknown(&self.paths.mudpuppy_home.to_string_lossy()),
            "?" => ShellWord::known("0"),
            // Where it is unset, the word names a file at the root, to which few may write.
            "TMPDIR" | "TMPDIR:-/tmp" if following.trim_start_matches('"').starts_with('/') => {
                followed(TEMPORARY_FOLDER)
            }
            _ if is_public(name) => output(as_typed),
            _ => self.guess_parameter(name, as_typed),
        }
    }

    fn guess_parameter(&mut self, name: &str, as_typed: &str) -> ShellWord {
        let bare_name = name.split([':', '-']).next().unwrap_or_default();
        let is_secret = bare_name
            .split('_')
            .any(|it| SECRET_NAME_PARTS.contains(&it));
        if is_secret && !name.contains(":+") && !self.budget.is_in_definition() {
            let does = format!("uses the variable {bare_name}, which may hold a credential");
            let mut segment = ParsedSegment::unclear(as_typed, Decider::Owner, &does);
            segment.raise(Effect::Sensitive, does);
            self.segments.push(segment);
        }
        // The braces may hold a command, as in `${x:-$(…)}`, or an assignment.
        let expanded = self.expand_here_document(name).text;
        if name.contains('=') {
            self.variables.forget_all();
        }
        let default = expanded.split_once(":-").map(|(_, default)| default);
        ShellWord::unknown(default.unwrap_or(as_typed))
    }

    fn working_folder(&self) -> ShellWord {
        let mut real_cwds = self
            .possible_cwds
            .iter()
            .map(|it| self.paths.disk.resolve(it));
        let first = real_cwds.next().unwrap_or_default();
        let text = first.to_string_lossy();
        if real_cwds.all(|cwd| cwd == first) {
            ShellWord::known(&text)
        } else {
            output(&text)
        }
    }

    /// Walks the script of a command substitution, and returns what it prints.
    pub fn substitution_value(&mut self, script: &str, as_typed: &str) -> ShellWord {
        if let Some(text) = self.documents.substitute(script, self.depth) {
            return ShellWord::known(&text);
        }
        let first = self.segments.len();
        self.walk_subshell(|walker| walker.walk_script(script));
        let is_understood = self.segments[first..].iter().all(|it| it.doubt.is_none());

        let is_word = |it: &&str| !it.is_empty() && *it != "2>/dev/null";
        let words: Vec<&str> = script.split(' ').filter(is_word).collect();
        let usual_folder = TOOLCHAIN_FOLDERS
            .iter()
            .find(|(it, _)| *it == words.join(" "));
        if let Some((_, folder)) = usual_folder {
            return followed(
                &expand_tilde(folder.as_ref(), &self.paths.user_home).to_string_lossy(),
            );
        }
        match words[..] {
            ["pwd"] | ["pwd", "-P"] => self.working_folder(),
            ["git", "rev-parse", "--show-toplevel"] => self.top_of_checkout(),
            // Each prints one revision, which is as harmless as any other.
            ["git", "branch", "--show-current"]
            | ["git", "rev-parse", "HEAD"]
            | ["git", "rev-parse", "--short" | "--abbrev-ref", "HEAD"] => followed("HEAD"),
            ["git", "merge-base", a, b] if [a, b].into_iter().all(is_revision) => followed("HEAD"),
            ["nproc"] => followed("1"),
            ["mktemp", ref options @ ..] if let Some(path) = temporary_path(options, first) => {
                followed(&path)
            }
            // A script such as `which mudpuppy` probably prints the path of this program.
            _ if script.contains("mudpuppy") && !script.contains('/') => output("mudpuppy"),
            _ if is_understood => output(as_typed),
            _ => ShellWord::unknown(as_typed),
        }
    }

    fn top_of_checkout(&self) -> ShellWord {
        let cwd = self.working_folder();
        let top = self.paths.project_around(cwd.text.as_ref());
        match top.filter(|top| cwd.is_known && top.join(".git").exists()) {
            Some(top) => followed(&top.to_string_lossy()),
            None => output(&cwd.text),
        }
    }
}

fn followed(text: &str) -> ShellWord {
    ShellWord {
        is_followed: true,
        ..ShellWord::known(text)
    }
}

/// Text that is not known, but is no secret.
pub fn output(guess: &str) -> ShellWord {
    ShellWord {
        is_output: true,
        ..ShellWord::unknown(guess)
    }
}

/// To zsh, `$f:h` is the folder of `$f`, and `$f[1]` is its first letter.
fn has_zsh_suffix(following: &str) -> bool {
    let modifier = following.strip_prefix(':');
    following.starts_with('[')
        || modifier.is_some_and(|it| it.starts_with(|c: char| "aAcefFghlpPqQrsStuwWx&".contains(c)))
}

fn is_revision(word: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-~^".contains(c);
    !word.starts_with('-') && word.chars().all(is_plain)
}

fn is_public(name: &str) -> bool {
    let index = name
        .strip_prefix("PIPESTATUS[")
        .and_then(|it| it.strip_suffix(']'));
    let is_status = index.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit()));
    is_status || COUNTERS.contains(&name) || PUBLIC_VARIABLES.contains(&name)
}

/// A path that stands for what `mktemp` makes, if that is in the temporary folder. `number` keeps
/// two of them apart.
fn temporary_path(options: &[&str], number: usize) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_template = |word: &str| basename(word).chars().all(is_plain) && word.contains("XXX");
    let stays_in_folder = match options.iter().filter(|it| **it != "-d").collect::<Vec<_>>()[..] {
        [] => true,
        [&"-t", name] => name.chars().all(is_plain),
        [template] => is_template(template) && *template == format!("/tmp/{}", basename(template)),
        _ => false,
    };
    stays_in_folder.then(|| format!("{TEMPORARY_FOLDER}/mktemp.{number}"))
}
