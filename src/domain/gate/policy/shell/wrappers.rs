//! Programs that start another command, such as `env`, `xargs` and `sh -c`.
//!
//! The command that is started becomes a segment of its own.

use std::rc::Rc;

use super::command::{basename, system_program_name};
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, join_words};
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{ParsedSegment, SegmentEffect};

/// The programs that run a shell script.
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash", "eval"];
const HARMLESS_SHELL_LETTERS: &[char] = &['c', 'e', 'l', 'u', 'x', 'o'];
/// The harmless values of a shell's `-o`.
const HARMLESS_SHELL_SETTINGS: &[&str] = &["pipefail", "errexit", "nounset", "xtrace"];

/// These only read, even if `xargs` hands them a file name that looks like an option.
#[rustfmt::skip]
const SAFE_WITH_ANY_FILE_NAME: &[&str] = &[
    "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "ls", "stat", "du", "echo", "basename",
    "dirname", "readlink", "realpath", "cksum", "md5sum", "sha1sum", "sha256sum", "cmp", "diff",
    "cut", "nl", "tac", "od", "file",
];
/// These open no file, so `xargs` may hand them anything.
const SAFE_WITH_ANY_TEXT: &[&str] = &["echo", "basename", "dirname"];

/// How to find the command in the arguments of some wrappers.
struct WrapperSpec {
    names: &'static [&'static str],
    /// Whether it adds no effect of its own to the command, given only the options listed here.
    is_transparent: bool,
    options_with_value: &'static [&'static str],
    flags: &'static [&'static str],
    /// How many operands come before the command, like the duration of `timeout`.
    own_operands: usize,
}

/// The defaults for the table.
const TRANSPARENT: WrapperSpec = WrapperSpec {
    names: &[],
    is_transparent: true,
    options_with_value: &[],
    flags: &[],
    own_operands: 0,
};
const NEEDS_APPROVAL: WrapperSpec = WrapperSpec {
    is_transparent: false,
    ..TRANSPARENT
};

#[rustfmt::skip]
const WRAPPERS: &[WrapperSpec] = &[
    WrapperSpec {
        names: &["env"],
        options_with_value: &["-u", "--unset"],
        flags: &["-i", "-"],
        ..TRANSPARENT
    },
    WrapperSpec { names: &["command", "builtin", "time"], flags: &["-p"], ..TRANSPARENT },
    WrapperSpec { names: &["nice"], options_with_value: &["-n"], ..TRANSPARENT },
    WrapperSpec { names: &["stdbuf"], options_with_value: &["-i", "-o", "-e"], ..TRANSPARENT },
    WrapperSpec {
        names: &["timeout"],
        options_with_value: &["-k", "-s"],
        flags: &["--foreground", "--preserve-status"],
        own_operands: 1,
        ..TRANSPARENT
    },
    WrapperSpec {
        names: &["xargs"],
        options_with_value: &["-n", "-L", "-P", "-s", "-I", "-d", "-E"],
        flags: &["-0", "--null", "-r", "--no-run-if-empty", "-t", "-x", "-i", "-l"],
        ..TRANSPARENT
    },
    WrapperSpec {
        names: &["sudo", "doas"],
        options_with_value: &["-u", "-g", "-p", "-C", "-h", "-U"],
        ..NEEDS_APPROVAL
    },
    WrapperSpec {
        names: &["exec", "nohup", "setsid", "unbuffer", "busybox", "ionice", "caffeinate"],
        options_with_value: &["-a", "-c", "-n"],
        ..NEEDS_APPROVAL
    },
    WrapperSpec { names: &["watch"], options_with_value: &["-n", "--interval"], ..NEEDS_APPROVAL },
    WrapperSpec {
        names: &["flock", "chroot", "taskset"],
        options_with_value: &["-w"],
        own_operands: 1,
        ..NEEDS_APPROVAL
    },
];

/// The arguments of a wrapper, sorted by their role.
#[derive(Default)]
struct WrapperArguments<'a> {
    /// The `NAME=value` words of `env` and `sudo`.
    assignments: Vec<&'a str>,
    has_unknown_option: bool,
    /// The text that `xargs` replaces with each item of its input.
    placeholder: Option<&'a str>,
    command: &'a [ShellWord],
}

impl WrapperSpec {
    fn parse<'a>(&self, program: &str, arguments: &'a [ShellWord]) -> WrapperArguments<'a> {
        let takes_assignments = ["env", "sudo"].contains(&program);
        let mut parsed = WrapperArguments::default();
        let mut rest = arguments.iter();
        while let Some(word) = rest.as_slice().first() {
            let text = word.text.as_str();
            let is_assignment = takes_assignments && text.contains('=');
            if !word.starts_with_dash() && !is_assignment {
                break;
            }
            rest.next();

            if !word.starts_with_dash() {
                parsed.assignments.push(text);
            } else if let Some((option, mut value)) = self.split_option_with_value(text) {
                if value.is_empty() {
                    value = rest.next().map_or("", |next| &next.text);
                }
                if option == "-I" {
                    parsed.placeholder = Some(value);
                }
            } else if program == "xargs" && text == "-i" {
                parsed.placeholder = Some("{}");
            } else if text != "--" && !self.flags.contains(&text) {
                parsed.has_unknown_option = true;
            }
        }
        parsed.command = rest.as_slice().get(self.own_operands..).unwrap_or_default();
        parsed
    }

    /// If the word is an option that has a value, this returns the option and the text attached to
    /// it. For `-n5` that is `-n` and `5`.
    fn split_option_with_value<'a>(&self, word: &'a str) -> Option<(&'a str, &'a str)> {
        if self.options_with_value.contains(&word) {
            return Some((word, ""));
        }
        word.split_at_checked(2)
            .filter(|(option, _)| self.options_with_value.contains(option))
    }
}

impl ShellWalker {
    /// If the program is a wrapper that starts a command, this fills in `segment`, analyses that
    /// command and returns true. `words` starts with the program.
    pub fn try_wrapper(
        &mut self,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> bool {
        let program = basename(&words[0].text);
        let is_system_program = system_program_name(&words[0].text).is_some();
        let arguments = &words[1..];
        if SHELLS.contains(&program) {
            return self.try_shell(words, input, segment);
        }
        if program == "command" && is_system_program && only_looks_up_command(arguments) {
            segment.effect = SegmentEffect::ReadOnly;
            return true;
        }
        let Some(spec) = WRAPPERS.iter().find(|spec| spec.names.contains(&program)) else {
            return false;
        };

        let parsed = spec.parse(program, arguments);
        for assignment in &parsed.assignments {
            let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
            self.assign_variable(name, value, assignment);
        }
        // Given no command, xargs runs `echo`.
        if parsed.command.is_empty() && program != "xargs" {
            return false;
        }

        if spec.is_transparent && is_system_program && !parsed.has_unknown_option {
            segment.effect = SegmentEffect::ReadOnly;
        } else {
            if spec.is_transparent {
                let reason = format!("mudpuppy does not understand this use of {program}");
                segment.effect = SegmentEffect::Unclear(reason);
            }
            // An unknown option may have a value, so the command could start at any word.
            self.scan_text(&join_words(arguments), AccessKind::Unknown, segment);
        }

        match program {
            "xargs" => self.analyse_xargs_command(&parsed, input, segment),
            "watch" => self.walk_script(&join_words(parsed.command)),
            _ => {
                self.analyse_command(&join_words(parsed.command), parsed.command, input);
            }
        }
        true
    }

    fn analyse_xargs_command(
        &mut self,
        xargs: &WrapperArguments,
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) {
        // The items may come from anywhere in the call, as in `echo PATH | xargs rm`.
        if !matches!(input, PipeContent::Paths(_)) {
            self.scan_text(&self.source, AccessKind::Unknown, segment);
        }
        let command = xargs_command(xargs, input);
        self.analyse_command(&join_words(&command), &command, &PipeContent::Unknown);
    }

    /// Handles `eval`, `sh -c SCRIPT`, and a shell that reads its script from its input. Returns
    /// false for a shell that runs a file.
    fn try_shell(
        &mut self,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> bool {
        let option_count = words
            .array_windows()
            .take_while(|[previous, word]| word.starts_with_dash() || takes_setting(previous))
            .count();
        let (options, operands) = words[1..].split_at(option_count);
        let is_dash_c = |option: &ShellWord| is_short_option(option) && option.text.contains('c');
        let has_script_operand = options.iter().any(is_dash_c);

        match (operands, input) {
            _ if words[0].text == "eval" => self.walk_script(&join_words(&words[1..])),
            ([script, ..], _) if has_script_operand => self.walk_script(&script.text),
            ([], PipeContent::Text(script)) => self.walk_script(script),
            ([], _) => {
                self.mark_as_running_its_input(segment);
                return true;
            }
            _ => return false,
        }

        let is_understood = system_program_name(&words[0].text).is_some()
            && options.iter().all(is_harmless_shell_option)
            && operands.iter().all(|operand| operand.search.is_none());
        segment.effect = if is_understood {
            SegmentEffect::ReadOnly
        } else {
            SegmentEffect::unclear("mudpuppy cannot tell everything that this shell would run")
        };
        if has_script_operand {
            // The script gets these as `$0`, `$1` and so on.
            for parameter in operands.iter().skip(1) {
                self.scan_text(&parameter.text, AccessKind::Unknown, segment);
            }
        }
        true
    }
}

/// `command -v` prints where a program is, and does not run it.
fn only_looks_up_command(arguments: &[ShellWord]) -> bool {
    let first = arguments.first();
    first.is_some_and(|option| option.is_one_of(&["-v", "-V"]))
}

fn is_short_option(word: &ShellWord) -> bool {
    word.starts_with_dash() && !word.text.starts_with("--")
}

/// Whether the next word is the name of a shell setting, as in `-eo pipefail`.
fn takes_setting(option: &ShellWord) -> bool {
    is_short_option(option) && option.text.ends_with(['o', 'O'])
}

fn is_harmless_shell_option(option: &ShellWord) -> bool {
    match option.text.strip_prefix('-') {
        Some(letters) => letters.chars().all(|c| HARMLESS_SHELL_LETTERS.contains(&c)),
        None => option.is_one_of(HARMLESS_SHELL_SETTINGS),
    }
}

/// The command that `xargs` runs, with a word that stands for the items of its input.
fn xargs_command(xargs: &WrapperArguments, input: &PipeContent) -> Vec<ShellWord> {
    let mut command = xargs.command.to_vec();
    if command.is_empty() {
        command.push(ShellWord::known("echo"));
    }
    let program = &command[0];
    let item = match input {
        PipeContent::Paths(search) => ShellWord {
            text: "{}".to_owned(),
            is_known: program.is_one_of(SAFE_WITH_ANY_FILE_NAME),
            search: Some(Rc::clone(search)),
        },
        _ if program.is_one_of(SAFE_WITH_ANY_TEXT) => ShellWord::known("{}"),
        _ => ShellWord::unknown("{}"),
    };

    let Some(placeholder) = xargs.placeholder else {
        command.push(item);
        return command;
    };
    for word in &mut command {
        if word.text == placeholder {
            *word = item.clone();
        } else if word.text.contains(placeholder) {
            *word = ShellWord::unknown(&word.text);
        }
    }
    command
}
