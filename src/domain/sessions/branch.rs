//! Reads the branch that a session works on from `.git`, without running git.

use std::path::{Path, PathBuf};

use crate::base::os::disk;

const MAX_FILE_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;
const SHORT_HASH_CHARS: usize = 7;
/// What `HEAD` names in a repository that keeps its references in a reftable.
const PLACEHOLDER: &str = ".invalid";

/// The branch of `project`, or that of the worktree around `cwd` if it is of the same repository.
pub fn current(project: &Path, cwd: &Path) -> Option<String> {
    let own = git_folder(project)?;
    let visited = cwd.ancestors().find_map(git_folder);
    let is_worktree =
        |other: &PathBuf| *other != own && common_folder(other) == common_folder(&own);
    let head = read_line(&visited.filter(is_worktree).unwrap_or(own).join("HEAD"))?;

    if let Some(name) = head.strip_prefix("ref: refs/heads/") {
        let is_name = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
        return (is_name && name != PLACEHOLDER).then(|| name.to_owned());
    }
    let is_hash = head.bytes().all(|byte| byte.is_ascii_hexdigit());
    let short = head.get(..SHORT_HASH_CHARS).filter(|_| is_hash)?;
    Some(format!("detached at {short}"))
}

/// The folder with a checkout's `HEAD`. In a worktree or a submodule, `.git` is a file that names it.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let dot_git = checkout.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    Some(checkout.join(read_line(&dot_git)?.strip_prefix("gitdir: ")?))
}

/// The folder that all worktrees of a repository share.
fn common_folder(git_folder: &Path) -> Option<PathBuf> {
    let relative = read_line(&git_folder.join("commondir")).unwrap_or_default();
    git_folder.join(relative).canonicalize().ok()
}

fn read_line(file: &Path) -> Option<String> {
    let bytes = disk::read(file, MAX_FILE_BYTES).ok()??;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}
