//! Tells whether two folders are checkouts of one git repository, without running git.

use std::path::{Path, PathBuf};

use super::disk::resolve_symlinks;
use crate::base::os::disk;

const MAX_POINTER_BYTES: usize = 8192;

/// The checkout around `path`, if it belongs to the same repository as the checkout `project`.
pub fn sibling_checkout(path: &Path, project: &Path) -> Option<PathBuf> {
    let mut folders = path.ancestors();
    let checkout = folders.find(|folder| folder.join(".git").exists())?;
    (git_folder(checkout)? == git_folder(project)?).then(|| checkout.to_owned())
}

/// The checkout that holds the repository itself, if `checkout` is one of its linked worktrees.
pub fn main_checkout(checkout: &Path) -> Option<PathBuf> {
    let git_folder = git_folder(checkout).filter(|folder| folder.ends_with(".git"))?;
    let main = git_folder.parent()?;
    (main != checkout).then(|| main.to_owned())
}

/// The folder that all checkouts of a repository share.
///
/// Anyone can write a `.git` file that points at a repository. So a worktree counts only if the
/// repository points back at it.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let dot_git = checkout.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let entry = read_pointer(&dot_git, "gitdir:")?;
    if read_pointer(&entry.join("gitdir"), "")? != dot_git {
        return None;
    }
    let list = entry.parent().filter(|list| list.ends_with("worktrees"))?;
    Some(list.parent()?.to_owned())
}

/// Reads a file that holds `prefix` and a path. A relative path starts at the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = disk::read(file, MAX_POINTER_BYTES).ok()??;
    let target = str::from_utf8(&bytes).ok()?.strip_prefix(prefix)?.trim();
    Some(resolve_symlinks(&file.parent()?.join(target)))
}
