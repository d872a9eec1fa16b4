//! Splits a shell command into segments.
//!
//! The command is never run. The file system is only looked at, to expand globs and follow
//! symlinks. [`walker`] goes through the syntax tree, [`word`] expands each word, and [`command`]
//! hands each simple command to the code or the data in [`programs`] that knows it.

mod builtins;
mod command;
mod conditions;
mod copying;
mod definitions;
mod deleting;
mod find;
mod git;
mod guesses;
mod impersonation;
mod known;
mod loops;
mod naming;
mod operations;
mod patterns;
mod pipes;
pub mod programs;
mod quoted_documents;
mod redirection;
mod roles;
mod runners;
mod scripts;
mod search;
mod sequence;
mod shells;
mod sql;
mod substitutions;
mod tasks;
mod text_scan;
mod variables;
mod walker;
mod word;

use std::sync::mpsc;
use std::time::Duration;

use brush_parser::ParserOptions;

pub use self::command::basename;
use self::definitions::DefinitionBudget;
pub use self::impersonation::check_text;
use self::quoted_documents::QuotedDocuments;
pub use self::sequence::plan_operations;
pub use self::sql::check_sql;
pub use self::tasks::split_name;
use self::walker::{MAX_SHOWN_CHARS, ShellWalker};
use self::word::ShellWord;
use super::path_context::PathContext;
use super::segment::{Decider, ParsedSegment};
use crate::base::model::effect::Effect;
use crate::base::text::{escape, one_line};

const MAX_COMMAND_BYTES: usize = 64 << 10;

// The parser recurses and backtracks, so nesting can cost it a lot of stack and time. A command
// with many constructs that can nest is therefore parsed on a thread that can be abandoned.
const MAX_NESTING_WITHOUT_THREAD: usize = 6;
const MAX_NESTING: usize = 4000;
const PARSER_TIME_LIMIT: Duration = Duration::from_secs(2);
const PARSER_STACK_BYTES: usize = 512 << 20;
const NESTING_KEYWORDS: &[&str] = &["if", "while", "until", "for", "case", "coproc", "function"];

/// The longest numbers that are sure to fit in 32 and in 64 bits.
const MAX_I32_DIGITS: usize = 9;
const MAX_I64_DIGITS: usize = 18;

const TOO_LONG: &str = "is longer than 64 KiB, which is too long to analyse";
const TOO_COMPLEX: &str = "is too complex to analyse";

/// Whatever cannot be analysed becomes an unclear segment, so this never fails.
pub fn split(command: &str, paths: &PathContext) -> Vec<ParsedSegment> {
    let budget = DefinitionBudget::default();
    let mut segments = analyse_within_limits(command, paths, &budget).unwrap_or_else(|reason| {
        let mut walker = ShellWalker::new(command, paths.clone(), budget);
        walker.give_up(command, reason);
        walker.segments
    });
    if command.split('\n').any(escape::has_hidden) {
        let text = one_line(command, MAX_SHOWN_CHARS);
        let does = "contains control characters or invisible characters";
        segments.push(ParsedSegment::unclear(&text, Decider::Owner, does));
    }
    segments
}

/// What the data says about the words of a rule, with no path looked at: their effect, and what
/// their risky forms do.
pub fn describe_words(words: &[String]) -> Option<(Effect, Vec<String>)> {
    let (program, arguments) = words.split_first()?;
    let arguments: Vec<_> = arguments.iter().map(|it| ShellWord::known(it)).collect();
    let invocation = programs::Invocation::parse(basename(program), &arguments)?;
    Some((invocation.effect().0, invocation.risky_forms()))
}

/// The error says which limit the command is over.
fn analyse_within_limits(
    command: &str,
    paths: &PathContext,
    budget: &DefinitionBudget,
) -> Result<Vec<ParsedSegment>, &'static str> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(TOO_LONG);
    }
    let nesting = possible_nesting(command);
    if nesting > MAX_NESTING || has_overflowing_number(command) {
        Err(TOO_COMPLEX)
    } else if nesting > MAX_NESTING_WITHOUT_THREAD {
        analyse_on_thread(command.to_owned(), paths.clone(), budget.clone()).ok_or(TOO_COMPLEX)
    } else {
        Ok(analyse(command, paths.clone(), budget.clone()))
    }
}

fn analyse(command: &str, paths: PathContext, budget: DefinitionBudget) -> Vec<ParsedSegment> {
    if let Some((script, documents)) = QuotedDocuments::take_from(command) {
        let mut walker = ShellWalker::new(command, paths.clone(), budget.clone());
        walker.documents = documents;
        walker.walk_script(&script);
        if walker.documents.were_all_substituted() {
            return walker.segments;
        }
    }
    let mut walker = ShellWalker::new(command, paths, budget);
    walker.walk_script(command);
    walker.segments
}

/// Returns `None` if the thread cannot start, panics or runs out of time.
fn analyse_on_thread(
    command: String,
    paths: PathContext,
    budget: DefinitionBudget,
) -> Option<Vec<ParsedSegment>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .stack_size(PARSER_STACK_BYTES)
        .spawn(move || sender.send(analyse(&command, paths, budget)))
        .ok()?;
    receiver.recv_timeout(PARSER_TIME_LIMIT).ok()
}

/// Counts everything that can open a nested construct, which bounds the depth without parsing.
fn possible_nesting(command: &str) -> usize {
    let keywords = command
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| NESTING_KEYWORDS.contains(word));
    command.matches(['(', '{', '`', '!']).count() + command.matches("[[").count() + keywords.count()
}

/// The parser panics on a number that overflows, as a descriptor, after `~` or in a brace range.
fn has_overflowing_number(command: &str) -> bool {
    // The spaces make sure that every run of digits has a neighbour on each side.
    let text = format!(" {} ", command.replace("\\\n", ""));
    let runs: Vec<&[u8]> = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .collect();
    runs.array_windows().any(|[before, run, after]| {
        if !run[0].is_ascii_digit() {
            return false;
        }
        let is_descriptor = b"<>".contains(&after[0]);
        let before_sign = before.iter().rfind(|byte| !b"+-".contains(byte));
        let is_in_expansion = before_sign.is_some_and(|byte| b"~{.".contains(byte));
        (is_descriptor && run.len() > MAX_I32_DIGITS)
            || (is_in_expansion && run.len() > MAX_I64_DIGITS)
    })
}

fn parser_options() -> ParserOptions {
    // In zsh, what looks like an extended glob can run code, so it must fail to parse.
    ParserOptions {
        enable_extended_globbing: false,
        ..ParserOptions::default()
    }
}
