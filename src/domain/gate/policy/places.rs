//! What it amounts to when a call reads, writes or works in a place.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::path_access::{AccessKind, PathAccess};
use super::path_context::{PathContext, expand_tilde};
use super::segment::Action;
use crate::base::model::effect::Effect;
use crate::base::os::platform;

#[rustfmt::skip]
const TEMPORARY_FOLDERS: &[&str] = &[
    "/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var/tmp", "/private/var/folders",
];
/// What starts like this in a temporary folder belongs to a running program, such as an SSH agent.
const LIVE_TEMPORARY_FILES: &[&str] = &["tmux-", "ssh-", "krb5cc", ".X11", ".ICE", "systemd-"];

/// Where a host has its agent write plans.
const PLAN_FOLDERS: &[&str] = &["~/.claude/plans"];
/// Dependencies, toolchains, facts about the machine, and what a host gives its agent to read.
#[rustfmt::skip]
const REFERENCE_FOLDERS: &[&str] = &[
    "~/.cargo/registry", "~/.cargo/git/checkouts", "~/.rustup/toolchains", "~/go/pkg/mod",
    "~/.m2/repository", "~/.gradle/caches", "~/.nvm/versions", "~/.pyenv/versions",
    "~/.rbenv/versions", "~/.sdkman/candidates", "~/.asdf/installs", "~/.bun/install",
    "~/.local/share/mise/installs", "~/.local/share/uv/python", "~/.local/share/virtualenvs",
    "/usr/bin", "/usr/include", "/usr/lib", "/usr/share", "/usr/local/bin", "/usr/local/go",
    "/usr/local/include", "/usr/local/lib", "/opt/homebrew/Cellar", "/Library/Developer",
    "/etc/os-release", "/proc/cpuinfo", "/proc/meminfo", "/proc/version",
    "~/.claude/skills", "~/.claude/plugins/cache", "~/.codex/skills", "~/.codex/plugins/cache",
    "~/.agents/skills",
];
/// Under `~/.claude/projects`, these hold a tool's long output and the agent's own notes.
const AGENTS_OWN_FOLDERS: &[&str] = &["tool-results", "memory"];

const NO_PROJECT: &str = "but there is no project here, because the agent started in a folder \
    that contains the user's home or mudpuppy's";

impl PathContext {
    /// What the access amounts to by its place alone. A guess amounts to nothing.
    pub(super) fn action_of(&self, access: &PathAccess) -> Option<Action> {
        if access.is_guess {
            return None;
        }
        let path = &access.resolved;
        let (verb, usual, elsewhere) = match access.kind {
            AccessKind::Unknown => return None,
            AccessKind::List => ("looks at", Effect::Inspect, Effect::Unknown),
            AccessKind::Read | AccessKind::ReadTree => ("reads", Effect::Inspect, Effect::Unknown),
            AccessKind::Write => ("writes to", Effect::Routine, Effect::Sensitive),
            _ if access.is_deletion => ("deletes", Effect::Routine, Effect::Sensitive),
            _ => ("changes", Effect::Routine, Effect::Sensitive),
        };
        let is_in_project = self.is_in_project(access);
        if is_in_project && !access.kind.may_write() {
            return None;
        }
        let does = format!("{verb} {}", self.display(path));
        if is_in_project {
            return Some(Action::new(usual, does));
        }
        let is_usual = self.is_temporary(path)
            || self.is_under_any(path, PLAN_FOLDERS)
            || (access.kind == AccessKind::List && self.temporary_folders().contains(path))
            || (!access.kind.may_write() && self.is_reference(path));
        // Where /proc/self leads depends on which process looks.
        let is_sure = !access.lexical.starts_with("/proc") || access.lexical == *path;
        let effect = if is_usual && is_sure {
            usual
        } else {
            elsewhere
        };
        Some(Action::new(effect, self.describe_outside(&does)))
    }

    /// What it amounts to when routine work, such as a build or a commit, is done in `folder`.
    pub(super) fn action_of_working_in(&self, folder: &Path) -> Option<Action> {
        let access = PathAccess::new(AccessKind::List, self.disk, folder);
        let folder = &access.resolved;
        if self.is_in_project(&access) || self.is_temporary(folder) {
            return None;
        }
        let effect = match self.project {
            Some(_) if !self.temporary_folders().contains(folder) => Effect::Sensitive,
            _ => Effect::Unknown,
        };
        let does = format!("works in {}", self.display(folder));
        Some(Action::new(effect, self.describe_outside(&does)))
    }

    fn describe_outside(&self, does: &str) -> String {
        match self.project {
            Some(_) => format!("{does}, which is outside the project"),
            None => format!("{does}, {NO_PROJECT}"),
        }
    }

    /// Whether the path is scratch space. What shares a folder with the project or a home is not,
    /// even where that lies in `/tmp`.
    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        self.temporary_folders().iter().any(|folder| {
            let Some(name) = path
                .strip_prefix(folder)
                .ok()
                .and_then(|it| it.iter().next())
            else {
                return false;
            };
            let top = folder.join(name);
            let name = name.to_string_lossy();
            let mut kept = [&self.user_home, &self.mudpuppy_home]
                .into_iter()
                .chain(&self.project);
            !kept.any(|kept| kept.starts_with(&top) || folder == kept)
                && !LIVE_TEMPORARY_FILES.iter().any(|it| name.starts_with(it))
        })
    }

    pub(super) fn temporary_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = TEMPORARY_FOLDERS.iter().map(PathBuf::from).collect();
        let chosen = platform::folder_from_env("TMPDIR").filter(|_| self.disk == Disk::Local);
        let chosen = chosen.map(|folder| self.disk.resolve(&folder));
        folders.extend(chosen.filter(|folder| !self.user_home.starts_with(folder)));
        folders
    }

    fn is_reference(&self, path: &Path) -> bool {
        let is_agents_own = self.is_under_any(path, &["~/.claude/projects"])
            && path
                .iter()
                .any(|name| AGENTS_OWN_FOLDERS.iter().any(|it| name == *it));
        is_agents_own || self.is_under_any(path, REFERENCE_FOLDERS)
    }

    fn is_under_any(&self, path: &Path, folders: &[&str]) -> bool {
        let mut folders = folders.iter().map(Path::new);
        folders.any(|folder| path.starts_with(expand_tilde(folder, &self.user_home)))
    }
}
