//! The parts of a shell command whose consequence a card can show, as the analysis has read them.

use std::path::PathBuf;

/// Something that a segment does, in enough detail to look up its consequence.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// A git command that pushes or discards something.
    Git(ResolvedCommand),
    Remove(ResolvedCommand),
    /// Runs the file at this absolute path, which may be a symlink.
    Script(PathBuf),
    Task(TaskText),
    /// It would be one of the others. The text says what stands in the way.
    Unclear(String),
}

impl Operation {
    /// Whether its preview is the text of what it runs.
    pub fn runs_text(&self) -> bool {
        matches!(self, Self::Script(_) | Self::Task(_))
    }
}

/// A use of a known program, with every word and its folder known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResolvedCommand {
    /// The program and its subcommands, such as `git stash drop`.
    pub name: String,
    /// Where it runs, after any `cd` and `-C`.
    pub folder: PathBuf,
    /// The options of the last subcommand, each with its value.
    pub options: Vec<(String, Option<String>)>,
    pub operands: Vec<String>,
    /// How many of the operands stand before `--`, if that is there.
    pub operands_before_dashes: Option<usize>,
}

impl ResolvedCommand {
    /// Whether any of these options is given.
    pub fn has(&self, names: &[&str]) -> bool {
        self.count(names) > 0
    }

    pub fn count(&self, names: &[&str]) -> usize {
        self.named(names).count()
    }

    pub fn values_of(&self, names: &[&str]) -> impl Iterator<Item = &str> {
        self.named(names).filter_map(|(_, value)| value.as_deref())
    }

    fn named(&self, names: &[&str]) -> impl Iterator<Item = &(String, Option<String>)> {
        let options = self.options.iter();
        options.filter(|(name, _)| names.contains(&name.as_str()))
    }
}

/// What a file says about the tasks that a command runs, and about those that run with them.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskText {
    pub file: PathBuf,
    /// As they are written, with no variable filled in.
    pub lines: Vec<String>,
    /// Whether the file is in a language with variables and conditions of its own.
    pub is_recipe: bool,
}

/// An operation, with its place in the command.
#[derive(Clone, Debug, PartialEq)]
pub struct PlannedOperation {
    /// The text of the segment that does it, or whose task does.
    pub segment: String,
    pub operation: Operation,
    /// An earlier part of the command that may change what the operation finds.
    pub runs_after: Option<String>,
}
