//! Notes on each segment the operations that a card can preview. No verdict depends on them.

use std::path::PathBuf;

use super::programs::Invocation;
use super::walker::ShellWalker;
use super::word::ShellWord;
use super::{git, shells};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::operation::{Operation, ResolvedCommand};
use crate::domain::gate::policy::segment::ParsedSegment;

pub const HAS_UNKNOWN_WORD: &str = "the value of one of its words is not known";
const HAS_UNKNOWN_OPTION: &str = "it has an option that mudpuppy does not know";
const HAS_UNKNOWN_FOLDER: &str = "the folder in which it runs is not certain";
const HAS_RANGE: &str = "what a range in brackets matches depends on the shell";

#[rustfmt::skip]
const DISCARDING_GIT_COMMANDS: &[&str] = &[
    "git reset", "git checkout", "git restore", "git switch", "git clean", "git branch",
    "git stash drop", "git stash clear",
];
/// These run their command on this machine, in the folder that the analysis expects.
#[rustfmt::skip]
const PLAIN_WRAPPERS: &[&str] = &[
    "env", "command", "builtin", "time", "nice", "stdbuf", "timeout", "gtimeout", "nohup", "exec",
    "eval",
];
/// So do these, as long as they are given no option.
const PLAIN_RUNNERS: &[&str] = &["uv run", "poetry run", "bundle exec", "npx", "rtk"];

impl ShellWalker {
    /// Notes the operation of a use of git or `rm`. The walker has to be in the command's folder.
    pub fn note_operation(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let name = invocation.name.as_str();
        let effect = segment.action.effect;
        let is_previewed = name == "rm"
            || (name == "git push" && effect >= Effect::Outward)
            || (DISCARDING_GIT_COMMANDS.contains(&name) && effect >= Effect::Destructive);
        // What a task or a script deletes is not looked up, since its own earlier steps decide that.
        if !is_previewed || self.budget.is_in_definition() {
            return;
        }
        let operation = match self.resolve_command(invocation, &segment.text) {
            Ok(command) if git::is_git(invocation) => Operation::Git(command),
            Ok(command) => Operation::Remove(command),
            Err(obstacle) => Operation::Unclear(obstacle.to_owned()),
        };
        segment.operations.push(operation);
    }

    /// Notes that the segment runs a file, if it is certain which.
    pub fn note_script(&self, file: &ShellWord, segment: &mut ParsedSegment) {
        if let Some(folder) = self.certain_folder().filter(|_| is_literal(file)) {
            let path = folder.join(&file.text);
            segment.operations.push(Operation::Script(path));
        }
    }

    /// The folder that the shell is in, unless a `cd` has left that open.
    pub fn certain_folder(&self) -> Option<PathBuf> {
        let cwds = self.possible_cwds.iter();
        let mut folders = cwds.map(|cwd| self.paths.disk.resolve(cwd));
        let first = folders.next()?;
        folders.all(|it| it == first).then_some(first)
    }

    fn resolve_command(
        &self,
        invocation: &Invocation,
        text: &str,
    ) -> Result<ResolvedCommand, &'static str> {
        if !invocation.arguments().all(|it| is_literal(&it.word)) {
            return Err(HAS_UNKNOWN_WORD);
        }
        // The data lists no operand for this command, so a stash's name counts as unlisted.
        let is_stash =
            |word: &String| invocation.name == "git stash drop" && !word.starts_with('-');
        if invocation.unlisted.as_ref().is_some_and(|it| !is_stash(it)) {
            return Err(HAS_UNKNOWN_OPTION);
        }
        let operands = &invocation.operands;
        // The analysis lets `[a-z]` match capitals too, to be on the safe side.
        if text.contains('[') && !operands.iter().any(|it| it.word.text.contains('[')) {
            return Err(HAS_RANGE);
        }
        let options = invocation.options.iter();
        let own_options = options.filter(|it| !invocation.is_before_subcommand(it));
        let options = own_options.map(|option| {
            let value = option.values.first().map(|it| it.word.text.clone());
            (option.name.clone(), value)
        });
        let count_before = |dashes| operands.iter().filter(|it| it.position < dashes).count();
        Ok(ResolvedCommand {
            name: invocation.name.clone(),
            folder: self.certain_folder().ok_or(HAS_UNKNOWN_FOLDER)?,
            options: options.collect(),
            operands: operands.iter().map(|it| it.word.text.clone()).collect(),
            operands_before_dashes: invocation.dashes.map(count_before),
        })
    }
}

fn is_literal(word: &ShellWord) -> bool {
    word.is_known && word.search.is_none()
}

/// Whether the segment does nothing but start the ones after it, here and as they are written.
/// `chroot`, `find -execdir` and `git submodule foreach` are among those that do not.
pub fn is_plain_wrapper(segment: &ParsedSegment) -> bool {
    let Some((program, arguments)) = segment.words().split_first() else {
        return false;
    };
    let is_plain = match program.as_str() {
        "sudo" => arguments.first().is_some_and(|it| !it.starts_with('-')),
        // Any graver shell runs a file or its input.
        name if shells::SHELLS.contains(&name) => segment.action.effect <= Effect::Inspect,
        name => PLAIN_WRAPPERS.contains(&name),
    };
    is_plain && segment.doubt.is_none()
}

/// Whether a runner's command does just what it would do without the runner.
pub fn is_plain_runner(invocation: &Invocation) -> bool {
    PLAIN_RUNNERS.contains(&invocation.name.as_str()) && invocation.options.is_empty()
}
