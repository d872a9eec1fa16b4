//! The disk that a call's paths are on.

use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

/// Linux gives up on a path after this many symlinks, and so do we.
const MAX_SYMLINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Disk {
    Local,
    /// The agent runs on another machine. A file here with the same path says nothing about its
    /// file, so paths are only text, and each question gets the more cautious answer.
    Remote,
}

impl Disk {
    pub fn of(is_remote: bool) -> Self {
        if is_remote { Self::Remote } else { Self::Local }
    }

    /// Where a path leads, as far as that can be seen.
    pub fn resolve(self, path: &Path) -> PathBuf {
        match self {
            Self::Local => resolve_symlinks(path),
            Self::Remote => without_parent_steps(path),
        }
    }

    pub fn may_exist(self, path: &Path) -> bool {
        self == Self::Remote || path.exists()
    }

    pub fn may_be_file(self, path: &Path) -> bool {
        self == Self::Remote || path.is_file()
    }

    pub fn may_be_folder(self, path: &Path) -> bool {
        self == Self::Remote || path.is_dir()
    }

    /// Returns `None` if the path does not exist or cannot be seen.
    pub fn metadata(self, path: &Path) -> Option<Metadata> {
        match self {
            Self::Local => std::fs::metadata(path).ok(),
            Self::Remote => None,
        }
    }
}

/// Removes each `..` as text, together with the name before it.
pub fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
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
