//! Guesses which paths a program may change, for any program that is no reader and no wrapper.
//!
//! Such a program always needs approval or an allow rule. The guesses are for self-protection and
//! for ask and deny rules, so they can only make the verdict stricter.

use super::command::basename;
use super::impersonation;
use super::options::{OptionSyntax, ParsedArguments};
use super::reader_table::ReaderSpec;
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, join_words};
use crate::base::model::gate::Verdict;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Objection, ParsedSegment, SegmentEffect};

#[rustfmt::skip]
const DESTROYING_PROGRAMS: &[&str] = &[
    "rm", "rmdir", "shred", "unlink", "trash", "trash-put", "chmod", "chown", "chgrp", "chattr",
    "setfacl",
];
const COPYING_PROGRAMS: &[&str] = &["cp", "mv", "install", "rsync", "scp", "ln", "ditto"];
#[rustfmt::skip]
const WRITING_PROGRAMS: &[&str] = &[
    "touch", "truncate", "mkdir", "sponge", "dd", "patch", "sqlite3", "gzip", "gunzip", "bzip2",
    "xz", "zstd", "dos2unix", "unix2dos", "curl", "wget", "vi", "vim", "nvim", "nano", "ed", "ex",
    "emacs", "rename",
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
const PROSE_PROGRAMS: &[&str] = &["git", "gh", "glab", "jj", "tee"];
const DECLARING_BUILTINS: &[&str] = &["export", "declare", "local", "readonly", "typeset"];
const SHELL_ALTERING_BUILTINS: &[&str] =
    &["alias", "trap", "popd", "shopt", "setopt", "enable", "hash"];
const TARGET_FOLDER_OPTIONS: &[&str] = &["t", "target-directory"];

impl ShellWalker {
    /// `words` starts with the program.
    pub fn analyse_writer(
        &mut self,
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
            self.add_access(AccessKind::List, &words[0], segment);
        }
        self.add_cwds_in_mudpuppy_home(segment);
        if COPYING_PROGRAMS.contains(&program) {
            return self.add_copy_accesses(program, arguments, segment);
        }

        self.add_argument_accesses(program, arguments, segment);
        let kind_for_input = if is_interpreter(program) {
            AccessKind::Write
        } else {
            AccessKind::Unknown
        };
        self.scan_for_paths(input_text, kind_for_input, segment);
        if input_text.is_empty() && runs_its_input(program, arguments) {
            self.mark_as_running_its_input(segment);
        }

        if DECLARING_BUILTINS.contains(&program) {
            for (name, value) in words.iter().filter_map(|word| word.text.split_once('=')) {
                self.variables.insert(name.to_owned(), value.to_owned());
            }
        } else if SHELL_ALTERING_BUILTINS.contains(&program) {
            let reason = format!("{program} can change what later commands do");
            segment.effect = SegmentEffect::Unclear(reason);
        }
    }

    /// After a `cd` into mudpuppy's home, a program can change files there without naming them.
    fn add_cwds_in_mudpuppy_home(&self, segment: &mut ParsedSegment) {
        for cwd in &self.possible_cwds {
            if *cwd != self.paths.cwd && cwd.starts_with(&self.paths.mudpuppy_home) {
                let access = PathAccess::new(AccessKind::Unknown, self.paths.disk, cwd);
                segment.accesses.push(access);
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
            self.add_access(kind, argument, segment);
            if ARCHIVING_PROGRAMS.contains(&program) {
                self.add_access(AccessKind::ReadTree, argument, segment);
            }
            // A path may be part of a word: `-oFILE`, `--output=FILE`, `of=FILE` or a script.
            let text = without_short_option(&argument.text);
            self.scan_for_paths(text, kind_for_embedded_paths, segment);
        }
    }

    fn add_copy_accesses(
        &self,
        program: &str,
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) {
        let syntax = OptionSyntax {
            with_value: TARGET_FOLDER_OPTIONS,
            completions: TARGET_FOLDER_OPTIONS,
        };
        let parsed = syntax.parse(arguments);
        let source_kind = match program {
            "mv" => AccessKind::Destroy,
            // A link is a second way to write to its source.
            "ln" => AccessKind::Write,
            "cp" if parsed.has(&["l", "s", "link", "symbolic-link"]) => AccessKind::Write,
            _ => AccessKind::ReadTree,
        };
        let destinations = possible_destinations(program, arguments, &parsed);

        for source in copy_sources(&parsed) {
            self.add_access(source_kind, source, segment);
            // With `src/`, `src/.` or these options, the files go straight into the destination.
            let fills_destination = source.text.ends_with(['/', '.'])
                || source.search.is_some()
                || parsed.has(&["T", "delete"]);
            let destination_kind = if fills_destination {
                AccessKind::WriteInside
            } else {
                AccessKind::Write
            };
            let source_name = basename(source.text.trim_end_matches('/'));
            for destination in &destinations {
                self.add_access(destination_kind, destination, segment);
                let copy = ShellWord::known(&format!("{}/{source_name}", destination.text));
                self.add_access(AccessKind::WriteInside, &copy, segment);
            }
        }
        for value in parsed.options.iter().filter_map(|it| it.value.as_ref()) {
            self.add_access(AccessKind::Unknown, value, segment);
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
    // The operands of `at` are a time.
    let takes_script = !["at", "batch"].contains(&program);
    let is_script = |word: &ShellWord| !word.starts_with_dash() && word.text != "/dev/stdin";
    let has_script = takes_script && arguments.iter().any(is_script);
    // A long option, such as `--version`, usually gives it something else to do.
    let has_long_option = arguments.iter().any(|word| word.text.starts_with("--"));
    let runs_code = is_interpreter(program) || ["sh", "bash", "zsh"].contains(&program);
    runs_code && !has_script && !has_long_option
}

/// What the program probably does to the paths among its arguments.
fn access_to_arguments(program: &str, arguments: &[ShellWord]) -> AccessKind {
    // A reader gets here only with arguments that make it do more than read.
    let writes = WRITING_PROGRAMS.contains(&program)
        || ReaderSpec::for_program(program).is_some()
        || is_interpreter(program);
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

/// The value of `-t`, which names the destination ahead of the sources.
fn target_folder<'a>(parsed: &'a ParsedArguments) -> Option<&'a ShellWord> {
    let mut options = parsed.options.iter();
    let option = options.find(|option| option.is_one_of(TARGET_FOLDER_OPTIONS))?;
    option.value.as_ref()
}

fn copy_sources<'a>(parsed: &'a ParsedArguments) -> &'a [&'a ShellWord] {
    match parsed.operands.split_last() {
        Some((_, sources)) if !sources.is_empty() && target_folder(parsed).is_none() => sources,
        _ => &parsed.operands,
    }
}

/// Every word that may be the destination, since most options of these programs are not known.
fn possible_destinations<'a>(
    program: &str,
    arguments: &'a [ShellWord],
    parsed: &'a ParsedArguments,
) -> Vec<&'a ShellWord> {
    let mut destinations = Vec::from_iter(target_folder(parsed));
    // To rsync, `-t` is a flag with another meaning.
    if destinations.is_empty() || program == "rsync" {
        destinations.extend(parsed.operands.last());
    }
    // In `rsync a b --exclude c`, the last operand is an option's value, and `b` is the
    // destination.
    for [word, next] in arguments.array_windows() {
        let mut later_operands = parsed.operands.iter().skip(1);
        if next.starts_with_dash() && later_operands.any(|it| std::ptr::eq(*it, word)) {
            destinations.push(word);
        }
    }
    destinations
}
