//! Lists a command's operations, and works out what the earlier parts mean for each.
//!
//! A preview looks at the disk as it is before the command starts. That is wrong, or at least not
//! certain, for an operation that comes after something else.

use std::path::Path;

use super::operations::{HAS_UNKNOWN_WORD, is_plain_wrapper};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::operation::{Operation, PlannedOperation};
use crate::domain::gate::policy::segment::ParsedSegment;
use crate::domain::gate::policy::{PathContext, is_build_output, resolve_symlinks};

/// After one of these, a later command may not mean what it seems to.
#[rustfmt::skip]
const SHELL_CHANGERS: &[&str] = &[
    "source", ".", "popd", "alias", "shopt", "setopt", "set", "enable", "hash", "declare",
    "typeset",
];
/// How the assignments start that can lead a command to another repository, folder or program.
const REDIRECTING_ASSIGNMENTS: &[&str] =
    &["GIT_", "HOME=", "XDG_", "PATH=", "CDPATH=", "GLOBIGNORE="];
/// These change nothing that a preview shows.
const HARMLESS_PROGRAMS: &[&str] = &["chmod", "mkdir", "export", "source", "."];

/// What an earlier part of a command means for a preview.
#[derive(Clone, Copy, PartialEq)]
enum Influence {
    None,
    /// The preview is still worth seeing, with a warning.
    Possible,
    /// The preview would probably be wrong.
    Likely,
}

/// Lists the operations of a command, in the order in which they run.
pub fn plan_operations(command: &str, paths: &PathContext) -> Vec<PlannedOperation> {
    let segments = super::split(command, paths);
    // The analysis takes the usual value for some substitutions, and 0 for any sum.
    let has_substitution = command.contains("$(") || command.contains('`');
    let is_guessed = |segment: &ParsedSegment| {
        segment.text.contains("$((") || (segment.has_followed_word && has_substitution)
    };

    let mut planned = Vec::new();
    for (position, segment) in segments.iter().enumerate() {
        for operation in operations_in(segment, paths) {
            let influence = |earlier: &ParsedSegment| match program_of(earlier) {
                "cd" | "pushd" if earlier.doubt.is_some() || is_guessed(earlier) => {
                    Influence::Likely
                }
                _ => influence_on(operation, earlier),
            };
            let last_with = |wanted| {
                let mut earlier = segments[..position].iter();
                earlier.rfind(|it| influence(it) == wanted)
            };
            let operation = match last_with(Influence::Likely) {
                _ if matches!(operation, Operation::Unclear(_)) => operation.clone(),
                _ if is_guessed(segment) => Operation::Unclear(HAS_UNKNOWN_WORD.to_owned()),
                Some(earlier) => {
                    Operation::Unclear(format!("it depends on what `{}` does", name_of(earlier)))
                }
                None => operation.clone(),
            };
            planned.push(PlannedOperation {
                segment: segment.text.clone(),
                operation,
                runs_after: last_with(Influence::Possible).map(name_of),
            });
        }
    }
    planned
}

/// A task is often one line that runs a script or another task, so those are listed too. A script
/// among the build output is not, since the task may well build it again first.
fn operations_in<'a>(segment: &'a ParsedSegment, paths: &PathContext) -> Vec<&'a Operation> {
    let mut operations: Vec<_> = segment.operations.iter().collect();
    if !operations.iter().any(|it| matches!(it, Operation::Task(_))) {
        return operations;
    }
    let is_built = |file: &Path| is_build_output(paths.display(file).as_ref());
    let inner_segments = segment.definitions.iter().flat_map(|it| &it.segments);
    for operation in inner_segments.flat_map(|it| operations_in(it, paths)) {
        let is_stale = matches!(operation, Operation::Script(file) if is_built(file));
        if !is_stale && !operations.contains(&operation) {
            operations.push(operation);
        }
    }
    operations
}

fn program_of(segment: &ParsedSegment) -> &str {
    segment.words().first().map_or("", String::as_str)
}

/// The words that say what a segment is, such as `git commit`, or else all of its text.
fn name_of(segment: &ParsedSegment) -> String {
    let naming_words = segment
        .naming_words
        .and_then(|it| segment.words().get(..it));
    naming_words.map_or_else(|| segment.text.clone(), |words| words.join(" "))
}

fn influence_on(operation: &Operation, earlier: &ParsedSegment) -> Influence {
    if may_redirect_later_commands(earlier) {
        return Influence::Likely;
    }
    let program = program_of(earlier);
    let is_assignment = program.contains('=');
    if is_assignment || HARMLESS_PROGRAMS.contains(&program) || is_plain_wrapper(earlier) {
        return Influence::None;
    }
    let is_fetch = earlier.git_command.as_deref() == Some("git fetch");
    if earlier.action.effect <= Effect::Inspect && !is_fetch {
        return Influence::None;
    }
    let is_redirection = program.is_empty();
    match operation {
        Operation::Script(file) if writes(earlier, file) => Influence::Likely,
        Operation::Task(task) if writes(earlier, &task.file) => Influence::Likely,
        Operation::Script(_) | Operation::Task(_) if is_redirection => Influence::None,
        Operation::Git(command) if command.name == "git push" && is_redirection => Influence::None,
        Operation::Git(command) => influence_on_git(&command.name, earlier),
        Operation::Remove(_) if program == "rm" && !names_history(earlier) => Influence::None,
        _ => Influence::Possible,
    }
}

fn influence_on_git(name: &str, earlier: &ParsedSegment) -> Influence {
    let Some(earlier_name) = earlier.git_command.as_deref() else {
        return Influence::Possible;
    };
    let amends = earlier.words().iter().any(|word| word.starts_with("--am"));
    match (earlier_name, name) {
        ("git add" | "git stage", "git push") => Influence::None,
        ("git commit", "git push") if !amends => Influence::Possible,
        ("git fetch" | "git push", _) | (_, "git branch" | "git clean") => Influence::Possible,
        _ => Influence::Likely,
    }
}

/// Whether the segment changes the shell itself, or cannot be read at all.
fn may_redirect_later_commands(segment: &ParsedSegment) -> bool {
    let program = program_of(segment);
    if program.is_empty() {
        return segment.doubt.is_some();
    }
    let is_redirecting = |word: &String| {
        let mut starts = REDIRECTING_ASSIGNMENTS.iter();
        starts.any(|start| word.starts_with(start))
    };
    let is_assignment = program == "export" || program.contains('=');
    let assigns = is_assignment && segment.words().iter().any(is_redirecting);
    segment.action.effect >= Effect::Unknown && (assigns || SHELL_CHANGERS.contains(&program))
}

fn names_history(segment: &ParsedSegment) -> bool {
    segment.words().iter().any(|word| word.contains(".git"))
}

fn writes(segment: &ParsedSegment, file: &Path) -> bool {
    let file = resolve_symlinks(file);
    let mut accesses = segment.accesses.iter();
    accesses.any(|it| !it.is_guess && it.kind.may_write() && it.resolved == file)
}
