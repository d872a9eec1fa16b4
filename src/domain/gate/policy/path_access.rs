//! A path that a segment uses, how it uses it, and where the path really leads.

use std::path::{Path, PathBuf};

use super::disk::{Disk, without_parent_steps};
use crate::base::model::gate::RuleTarget;

/// Text of this length is too long for the system to take as a path.
pub const MAX_PATH_BYTES: usize = 4096;

/// What a segment does to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccessKind {
    /// Sees names and metadata, but no contents.
    List,
    /// Reads the file.
    Read,
    /// Reads the file, or every file under the folder.
    ReadTree,
    Write,
    /// Removes, moves or changes the permissions of the path and everything under it.
    Destroy,
    /// Changes some file under the folder.
    WriteInside,
    /// Hands the path to a program that might do anything with it.
    Unknown,
}

impl AccessKind {
    pub fn may_write(self) -> bool {
        !matches!(self, Self::List | Self::Read | Self::ReadTree)
    }
}

/// One use of a path. Both forms of the path are kept, because either may be a protected one.
#[derive(Clone, Debug, PartialEq)]
pub struct PathAccess {
    pub kind: AccessKind,
    /// The absolute path with each `..` removed as text, and no symlink followed.
    pub lexical: PathBuf,
    /// The absolute path with every symlink followed.
    pub resolved: PathBuf,
    /// Whether the word was only taken for a path. That can object to a call, but has no effect.
    pub is_guess: bool,
    /// Set where the path is known to be deleted, so that a card can say so.
    pub is_deletion: bool,
}

impl PathAccess {
    /// `path` has to be absolute.
    pub fn new(kind: AccessKind, disk: Disk, path: &Path) -> Self {
        Self {
            kind,
            lexical: without_parent_steps(path),
            resolved: disk.resolve(path),
            is_guess: false,
            is_deletion: false,
        }
    }

    pub fn into_guess(self) -> Self {
        Self {
            is_guess: true,
            ..self
        }
    }

    /// What a rule has to match in order to allow this access.
    pub fn target(&self) -> RuleTarget {
        let path = self.resolved.to_string_lossy().into_owned();
        if self.kind.may_write() {
            RuleTarget::Write(path)
        } else {
            RuleTarget::Read(path)
        }
    }
}
