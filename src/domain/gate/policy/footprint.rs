//! What the owner has to see of a command, whatever else in it is masked.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::path_access::{AccessKind, PathAccess};
use super::{PathContext, shell};
use crate::base::model::effect::Effect;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandTrace {
    Program(String),
    Path(PathBuf),
    /// A word of a destructive command that follows no option, such as a branch to delete.
    Operand(String),
}

pub fn footprint(command: &str, paths: &PathContext) -> BTreeSet<CommandTrace> {
    let mut traces = BTreeSet::new();
    for segment in shell::split(command, paths) {
        let programs = segment.commands.iter().filter_map(|it| it.words.first());
        // An assignment is a command to a rule, and its value is no program.
        let programs = programs.filter(|word| !word.contains('='));
        traces.extend(programs.cloned().map(CommandTrace::Program));
        let accesses = segment.accesses.iter().filter(|it| is_certain(it));
        traces.extend(accesses.map(|it| CommandTrace::Path(it.lexical.clone())));
        if segment.action.effect == Effect::Destructive {
            for [previous, word] in segment.words().array_windows() {
                // A secret may be a part of a word, as in an address or a header.
                let is_compound = word.starts_with('-') || word.contains([':', '=', ' ']);
                if !previous.starts_with('-') && !is_compound {
                    traces.insert(CommandTrace::Operand(word.clone()));
                }
            }
        }
    }
    traces
}

/// The value of an option that the data does not list is taken for a file to read.
fn is_certain(access: &PathAccess) -> bool {
    let is_known_use = !access.is_guess && access.kind != AccessKind::Unknown;
    is_known_use && (access.kind.may_write() || access.lexical.exists())
}
