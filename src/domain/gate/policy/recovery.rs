//! Whether git or a build could bring back what a call deletes.

use std::path::Path;

use super::disk::Disk;
use super::git_index::{self, FileState};
use super::path_access::PathAccess;
use super::path_context::PathContext;
use super::segment::Action;
use crate::base::model::effect::Effect;

#[rustfmt::skip]
const BUILD_FOLDERS: &[&str] = &[
    "target", "build", "_build", "dist", "out", "obj", "coverage", "htmlcov", "node_modules",
    ".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
    ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".gradle", ".cache",
    ".nyc_output", ".coverage", ".eslintcache", ".DS_Store",
];
#[rustfmt::skip]
const BUILD_EXTENSIONS: &[&str] =
    &["o", "pyc", "class", "tsbuildinfo", "egg-info", "profraw", "gcda", "gcno"];

/// Whether a path that does not exist counts as lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    /// An earlier part of the call may put something there.
    MayAppear,
    /// A script that deletes what does not exist yet is clearing up after itself.
    IsScratch,
}

impl PathContext {
    /// What it amounts to when the path is deleted, with all that is under it.
    pub(super) fn action_of_deleting(&self, access: &PathAccess, missing: Missing) -> Action {
        let shown = self.display(&access.resolved);
        let is_missing = !self.disk.may_exist(&access.resolved);
        if self.is_disposable(access) || (is_missing && missing == Missing::IsScratch) {
            return Action::new(Effect::Routine, format!("deletes {shown}"));
        }
        let does = format!("deletes {shown}, which git cannot bring back");
        Action::new(Effect::Destructive, does)
    }

    /// What it amounts to when a file gets other contents, if that loses the ones that it has.
    pub(super) fn action_of_overwriting(&self, access: &PathAccess) -> Option<Action> {
        let file = self.disk.metadata(&access.resolved)?;
        let is_lost =
            file.is_file() && file.len() > 0 && !access.is_guess && !self.is_disposable(access);
        let does = format!(
            "overwrites {}, which git cannot bring back",
            self.display(&access.resolved)
        );
        is_lost.then(|| Action::new(Effect::Destructive, does))
    }

    /// Whether whatever is put at this path could later be deleted unasked.
    pub(super) fn is_scratch(&self, path: &Path) -> bool {
        let project = self.project.as_deref();
        match project.and_then(|project| path.strip_prefix(project).ok()) {
            Some(inside) => is_build_output(inside),
            None => self.is_temporary(path) || self.temporary_folders().iter().any(|it| it == path),
        }
    }

    fn is_disposable(&self, access: &PathAccess) -> bool {
        let path = &access.resolved;
        let Some(checkout) = self.checkout_around(access) else {
            return self.is_temporary(path);
        };
        let is_built = path.strip_prefix(&checkout).is_ok_and(is_build_output);
        if self.disk == Disk::Remote || !path.exists() {
            return is_built;
        }
        let Some(files) = git_index::list(&checkout, path) else {
            return is_built;
        };
        // A folder with tracked files holds sources, whatever it is called.
        if is_built && files.iter().all(|file| file.state == FileState::Untracked) {
            return true;
        }
        files.iter().all(|file| match file.state {
            FileState::Saved => true,
            FileState::Changed => false,
            FileState::Untracked => {
                let file = checkout.join(&file.path);
                file.strip_prefix(path).is_ok_and(is_build_output)
            }
        })
    }
}

/// `path` is relative, so that the folders above the project do not count.
pub fn is_build_output(path: &Path) -> bool {
    path.iter().filter_map(|name| name.to_str()).any(|name| {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        BUILD_FOLDERS.contains(&name) || BUILD_EXTENSIONS.contains(&extension)
    })
}
