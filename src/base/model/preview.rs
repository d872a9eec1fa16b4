//! What a shell command would send, lose or run, as found just before its card was made.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PreviewKind {
    /// The commits that a push sends.
    Push,
    /// The commits or the uncommitted work that a git command discards.
    Loss,
    /// The files that `rm` or `git clean` deletes.
    Deletion,
    Script,
    Task,
    /// The summary says why a command has no preview.
    Unavailable,
}

impl PreviewKind {
    /// Whether the lines are quoted from a file. Otherwise they are a list.
    pub fn quotes_a_file(self) -> bool {
        matches!(self, Self::Script | Self::Task)
    }
}

/// One consequence of a command. It is part of a stored payload, so its fields are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub kind: PreviewKind,
    /// Such as "2 commits to origin/main".
    pub summary: String,
    /// Whether something is lost that is kept nowhere else.
    pub loses_work: bool,
    /// Why this may not be the whole truth.
    pub caveats: Vec<String>,
    /// The first of the commits, the files or the lines of text.
    pub lines: Vec<String>,
    /// How many more there are.
    pub omitted_lines: usize,
}
