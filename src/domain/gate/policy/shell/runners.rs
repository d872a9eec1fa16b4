//! Programs that start another command.
//!
//! The command of a *wrapper*, such as `sudo` or `xargs`, is a segment of its own. A *runner*, such
//! as `uv run`, makes one segment with its command, which a rule for either of them can match.

use super::naming::MAX_QUOTED_CHARS;
use super::operations::is_plain_runner;
use super::programs::{Analysis, Invocation, Syntax};
use super::walker::{NESTED_TOO_DEEPLY, PipeContent, ShellWalker};
use super::word::{ShellWord, UNKNOWN_WORD, join_words};
use crate::base::model::effect::Effect;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// These only read, even if `xargs` hands them a file name that looks like an option.
#[rustfmt::skip]
const SAFE_WITH_ANY_FILE_NAME: &[&str] = &[
    "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "ls", "stat", "du", "echo", "basename",
    "dirname", "readlink", "realpath", "cksum", "md5sum", "sha1sum", "sha256sum", "cmp", "diff",
    "cut", "nl", "tac", "od", "file",
];
/// These open no file, so `xargs` may hand them anything.
const SAFE_WITH_ANY_TEXT: &[&str] = &["echo", "basename", "dirname"];
const REPLACING_OPTIONS: &[&str] = &["-I", "-i", "-J", "--replace"];
/// Each level can multiply the ways to read a command.
const MAX_DEPTH_OF_POSSIBLE_COMMANDS: usize = 6;

impl ShellWalker {
    /// Analyses the command that the program starts, if any, and returns what is known about its
    /// output.
    pub fn start_commands(
        &mut self,
        invocation: &Invocation,
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> Option<PipeContent> {
        for word in &invocation.assignments {
            let (name, value) = word.text.split_once('=')?;
            self.export_variable(name, &word.with_text(value), &word.text);
        }
        let is_xargs = invocation.entry.analysis == Some(Analysis::Xargs);
        if invocation.started.is_empty() && !is_xargs {
            return None;
        }
        if invocation.unlisted.is_some() {
            // That option may have a value, so the command could start at any word.
            let decider = if invocation.entry.is_wrapper {
                Decider::Owner
            } else {
                Decider::Host
            };
            let does = segment.action.does.clone();
            if invocation.entry.effect == Effect::Read {
                segment.add_doubt(decider, does);
            }
            self.add_other_possible_starts(invocation, segment);
        }

        let command = &invocation.started;
        if invocation.entry.has_syntax(Syntax::RunsElsewhere) {
            let own_effect = segment.action.effect;
            // ssh hands the words to a shell, and a container takes them as they are.
            match &command[..] {
                [script] => {
                    let shell = ["sh", "-c"].map(ShellWord::known);
                    self.add_possible_command(
                        &[&shell[..], std::slice::from_ref(script)].concat(),
                        segment,
                    );
                }
                words => self.add_possible_command(words, segment),
            }
            if segment.action.effect > own_effect {
                let command = one_line(&join_words(command), MAX_QUOTED_CHARS);
                segment.action.does =
                    format!("runs `{command}` in a container or on another machine");
            }
            segment.naming_words = None;
        } else if is_xargs {
            // The items may come from anywhere in the call, as in `echo PATH | xargs rm`.
            if !matches!(input, PipeContent::Paths(_)) {
                self.scan_text(&self.source, AccessKind::Unknown, segment);
            }
            if may_stop_replacing(invocation) {
                let does = "gives xargs options that versions of it combine differently";
                segment.add_doubt(Decider::Host, does);
            }
            let command = xargs_command(invocation, input);
            self.analyse_command(&join_words(&command), &command, &PipeContent::Unknown);
        } else if invocation.entry.has_syntax(Syntax::JoinsWords)
            && !command.iter().all(is_plain_word)
        {
            if command.iter().any(|word| !word.is_known) {
                segment.add_doubt(Decider::Owner, UNKNOWN_WORD);
            }
            self.walk_in_new_shell(&join_words(command));
        } else if invocation.entry.is_wrapper {
            self.walk_branch(|it| it.analyse_command(&join_words(command), command, input));
        } else {
            let first = self.segments.len();
            self.walk_branch(|it| it.analyse_command(&join_words(command), command, input));
            let mut started = self.segments.remove(first);
            if is_plain_runner(invocation) {
                segment.operations.append(&mut started.operations);
            }
            for later in &mut self.segments[first..] {
                later.runners.push(segment.words().to_vec());
            }
            absorb(segment, started);
        }
        Some(PipeContent::Unknown)
    }

    /// The first word may be the value of an unlisted option.
    fn add_other_possible_starts(&mut self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let later_words = invocation.started.get(1..).unwrap_or_default();
        let start = later_words.iter().position(|word| !word.starts_with_dash());
        if let Some(start) = start {
            self.add_possible_command(&later_words[start..], segment);
        }
    }

    /// A command that may or may not run counts for ask and deny rules, and if it is risky.
    pub fn add_possible_command(&mut self, command: &[ShellWord], segment: &mut ParsedSegment) {
        if self.depth > MAX_DEPTH_OF_POSSIBLE_COMMANDS {
            return segment.add_doubt(Decider::Owner, NESTED_TOO_DEEPLY);
        }
        let first = self.segments.len();
        self.walk_subshell(|it| it.analyse_command("", command, &PipeContent::Nothing));
        for possible in self.segments.split_off(first) {
            if possible.action.effect.is_risky() {
                segment.action.raise_to(possible.action);
            }
            segment.commands.extend(possible.commands);
        }
    }
}

/// Whether a shell would take the word as it is.
fn is_plain_word(word: &ShellWord) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:,@+".contains(c);
    word.is_known && !word.text.is_empty() && word.text.chars().all(is_plain)
}

/// Makes one segment of a runner and the command that it starts.
fn absorb(runner: &mut ParsedSegment, started: ParsedSegment) {
    // A rule for the command says nothing about a runner that installs something first.
    if runner.action.effect <= Effect::Routine {
        runner.started.push(started.words().to_vec());
        runner.started.extend(started.started.iter().cloned());
    }
    let own_words = runner.words().len().saturating_sub(started.words().len());
    runner.naming_words = started.naming_words.map(|count| own_words + count);
    if started.action.effect >= runner.action.effect {
        runner.action = started.action;
    }
    if let Some(doubt) = started.doubt {
        runner.add_doubt(doubt.decider, doubt.does);
    }
    runner.add_objection(started.objection);
    runner.commands.extend(started.commands);
    runner.accesses.extend(started.accesses);
    runner.folders.extend(started.folders);
    runner.definitions.extend(started.definitions);
    runner.git_command = runner.git_command.take().or(started.git_command);
    runner.shows_tracked_files |= started.shows_tracked_files;
}

/// For GNU's `xargs`, a count that follows `-I` cancels it, unless that is `-n 1`. The items then
/// go to the end of the command.
fn may_stop_replacing(xargs: &Invocation) -> bool {
    let options = xargs.options.iter();
    let mut later = options.skip_while(|it| !REPLACING_OPTIONS.contains(&it.name.as_str()));
    later.any(|option| match option.name.as_str() {
        "-n" | "--max-args" => option.values.iter().any(|it| it.word.text != "1"),
        name => ["-L", "-l"].contains(&name),
    })
}

/// The command that `xargs` runs, with a word that stands for the items of its input.
fn xargs_command(xargs: &Invocation, input: &PipeContent) -> Vec<ShellWord> {
    let mut command = xargs.started.clone();
    if command.is_empty() {
        command.push(ShellWord::known("echo"));
    }
    let program = &command[0];
    let item = match input {
        PipeContent::Paths(search) => ShellWord {
            is_known: program.is_one_of(SAFE_WITH_ANY_FILE_NAME),
            ..ShellWord::found_by(search)
        },
        _ if program.is_one_of(SAFE_WITH_ANY_TEXT) => ShellWord::known("{}"),
        _ => ShellWord::unknown("{}"),
    };

    if !xargs.has(REPLACING_OPTIONS) {
        command.push(item);
        return command;
    }
    let chosen = xargs.values_of(REPLACING_OPTIONS).last();
    let placeholder = chosen.map_or("{}", |it| &it.word.text);
    for word in &mut command {
        if word.text == placeholder {
            *word = item.clone();
        } else if word.text.contains(placeholder) {
            *word = ShellWord::unknown(&word.text);
        }
    }
    command
}
