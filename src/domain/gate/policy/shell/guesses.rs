//! Guesses which paths a command may change, if the data does not say all that it does.
//!
//! Such a command never passes by its effect. The guesses are for self-protection and for ask and
//! deny rules, so they can only make the verdict stricter.

use super::command::basename;
use super::impersonation;
use super::programs::Invocation;
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, join_words};
use crate::base::model::effect::Effect;
use crate::base::model::gate::Verdict;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Objection, ParsedSegment};

#[rustfmt::skip]
const DESTROYING_PROGRAMS: &[&str] = &[
    "rm", "rmdir", "shred", "unlink", "trash", "trash-put", "chmod", "chown", "chgrp", "chattr",
    "setfacl",
];
#[rustfmt::skip]
const WRITING_PROGRAMS: &[&str] = &[
    "touch", "truncate", "mkdir", "sponge", "dd", "patch", "sqlite3", "gzip", "gunzip", "bzip2",
    "xz", "zstd", "dos2unix", "unix2dos", "curl", "wget", "vi", "vim", "nvim", "nano", "ed", "ex",
    "emacs", "rename", "printf",
];
const ARCHIVING_PROGRAMS: &[&str] = &["tar", "zip", "7z", "cpio"];
/// Programs that run code from their arguments or their input. The names have no version number.
#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    "python", "pypy", "node", "deno", "bun", "perl", "ruby", "php", "lua", "tclsh", "expect",
    "osascript", "pwsh", "powershell", "fish", "csh", "tcsh", "script", "socat", "su", "source",
    ".", "at", "batch", "crontab",
];
/// These are often given prose, such as a commit message, that only mentions a command.
pub const PROSE_PROGRAMS: &[&str] = &["git", "gh", "glab", "jj", "tee"];
/// Given only these, an interpreter prints something and ends.
const INFORMING_OPTIONS: &[&str] = &["-v", "-V", "-h", "-version"];

impl ShellWalker {
    /// `words` starts with the program.
    pub fn add_guesses(
        &self,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) {
        let program = basename(&words[0].text);
        let arguments = &words[1..];
        let input_text = match input {
            PipeContent::Text(text) => text,
            _ => "",
        };
        segment.add_objection(check_impersonation(words, input_text));
        if words[0].text.contains('/') {
            self.add_guess(AccessKind::List, &words[0], segment);
        }
        self.add_cwds_in_mudpuppy_home(segment);
        self.add_argument_accesses(program, arguments, segment);
        let kind_for_input = if is_interpreter(program) {
            AccessKind::Write
        } else {
            AccessKind::Unknown
        };
        self.scan_for_paths(input_text, kind_for_input, segment);
        if input_text.is_empty() && runs_its_input(program, arguments) {
            self.mark_as_running_its_input(input, segment);
        }
    }

    /// After a `cd` into mudpuppy's home, a program can change files there without naming them.
    pub fn add_cwds_in_mudpuppy_home(&self, segment: &mut ParsedSegment) {
        for cwd in &self.possible_cwds {
            if *cwd != self.paths.cwd && cwd.starts_with(&self.paths.mudpuppy_home) {
                let access = PathAccess::new(AccessKind::Unknown, self.paths.disk, cwd);
                segment.accesses.push(access.into_guess());
            }
        }
    }

    fn add_argument_accesses(
        &self,
        program: &str,
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) {
        let kind = access_to_arguments(program, arguments);
        let kind_for_embedded_paths = match kind {
            AccessKind::Destroy => AccessKind::Unknown,
            other => other,
        };
        for argument in arguments {
            self.add_guess(kind, argument, segment);
            if ARCHIVING_PROGRAMS.contains(&program) {
                self.add_guess(AccessKind::ReadTree, argument, segment);
            }
            // A path may be part of a word: `-oFILE`, `--output=FILE`, `of=FILE` or a script.
            let text = without_short_option(&argument.text);
            self.scan_for_paths(text, kind_for_embedded_paths, segment);
        }
    }
}

fn check_impersonation(words: &[ShellWord], input_text: &str) -> Option<Objection> {
    let program = basename(&words[0].text);
    let text = format!("{} {input_text}", join_words(words));
    let Some(mut objection) = impersonation::check_text(&text) else {
        return impersonation::check_keystroke_injection(program, &words[1..]);
    };
    if PROSE_PROGRAMS.contains(&program) {
        objection.verdict = Verdict::Ask;
    }
    Some(objection)
}

fn is_interpreter(program: &str) -> bool {
    let without_version = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    INTERPRETERS.contains(&program) || INTERPRETERS.contains(&without_version)
}

/// Whether this is an interpreter that is given no script, and so runs its standard input.
fn runs_its_input(program: &str, arguments: &[ShellWord]) -> bool {
    if program == "crontab" && arguments.iter().any(|word| word.is_one_of(&["-l", "-r"])) {
        return false;
    }
    // The operands of `at` are a time.
    let takes_script = !["at", "batch"].contains(&program);
    let is_script = |word: &ShellWord| !word.starts_with_dash() && word.text != "/dev/stdin";
    let has_script = takes_script && arguments.iter().any(is_script);
    // A long option, such as `--version`, usually gives it something else to do.
    let has_long_option = arguments.iter().any(|word| word.text.starts_with("--"));
    let only_informs = matches!(arguments, [option] if option.is_one_of(INFORMING_OPTIONS));
    is_interpreter(program) && !has_script && !has_long_option && !only_informs
}

/// What the program probably does to the paths among its arguments.
fn access_to_arguments(program: &str, arguments: &[ShellWord]) -> AccessKind {
    // A reader gets here only with arguments that make it do more than read.
    let is_reader = program != "git"
        && Invocation::parse(program, &[]).is_some_and(|it| it.entry.effect == Effect::Read);
    let writes = WRITING_PROGRAMS.contains(&program) || is_reader || is_interpreter(program);
    let subcommand = arguments.first().map_or("", |word| &word.text);
    if DESTROYING_PROGRAMS.contains(&program) {
        AccessKind::Destroy
    } else if writes {
        AccessKind::Write
    } else if program == "git" && ["add", "commit"].contains(&subcommand) {
        AccessKind::Read
    } else {
        AccessKind::Unknown
    }
}

/// Turns `-oFILE` into `FILE`, and leaves any other word as it is.
fn without_short_option(word: &str) -> &str {
    if word.starts_with('-') && !word.starts_with("--") {
        word.get(2..).unwrap_or_default()
    } else {
        word
    }
}
