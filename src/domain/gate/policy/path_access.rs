//! A path that a segment uses, how it uses it, and where the path really leads.

use std::path::{Component, Path, PathBuf};

use crate::base::model::gate::RuleTarget;

/// Linux gives up on a path after this many symlinks, and so do we.
const MAX_SYMLINKS: usize = 40;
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
}

impl PathAccess {
    /// A relative `path` starts at `cwd`.
    pub fn new(kind: AccessKind, cwd: &Path, path: impl AsRef<Path>) -> Self {
        let path = cwd.join(path);
        let mut lexical = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                lexical.pop();
            } else {
                lexical.push(component);
            }
        }
        Self {
            kind,
            lexical,
            resolved: resolve_symlinks(&path),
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

/// Follows the symlinks in a path. Unlike `canonicalize`, it accepts a path that does not exist.
pub fn resolve_symlinks(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    let mut remaining = reversed_components(path);
    let mut symlinks_followed = 0;
    while let Some(component) = remaining.pop() {
        if component == Path::new("..") {
            resolved.pop();
        } else if component != Path::new(".") {
            resolved.push(component);
            if let Ok(target) = std::fs::read_link(&resolved)
                && symlinks_followed < MAX_SYMLINKS
                && !is_own_descriptor(&resolved)
            {
                symlinks_followed += 1;
                resolved.pop();
                remaining.extend(reversed_components(&target));
            }
        }
    }
    resolved
}

fn reversed_components(path: &Path) -> Vec<PathBuf> {
    path.iter().rev().map(PathBuf::from).collect()
}

/// Links to this process's open files are not followed, since the agent's shell has other ones.
fn is_own_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") && path.starts_with(format!("/proc/{}/fd", std::process::id()))
}
