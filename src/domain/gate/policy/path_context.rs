//! The folders against which a call's paths are judged: the project, the homes and the workspace.

use std::path::{Path, PathBuf};

use super::disk::{Disk, resolve_symlinks};
use super::path_access::{AccessKind, PathAccess};
use super::protection::GuardedPath;
use super::worktrees;
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::base::os::platform;

/// The folders that hold users' home folders, on Linux and on macOS.
const HOME_PARENTS: &[&str] = &["/home", "/Users", "/var/home", "/usr/home", "/export/home"];

/// Where a call runs, and where the files are that self-protection guards.
#[derive(Clone)]
pub struct PathContext {
    /// The call's working folder, as the host gave it.
    pub cwd: PathBuf,
    /// The agent session's project, or the worktree of it that the call runs in. `None` if the
    /// session started in a folder that contains the user's home or mudpuppy's.
    pub project: Option<PathBuf>,
    /// The project around the working folder, which the agent may have chosen. It never allows
    /// anything outside `project`, but the ask and deny rules made for it still hold.
    pub(super) working_project: Option<PathBuf>,
    /// Each folder by which an allow rule's `project` can name where the call runs. There are none
    /// if the call runs outside the project.
    pub(super) project_names: Vec<PathBuf>,
    pub disk: Disk,
    pub(super) user_home: PathBuf,
    pub(super) mudpuppy_home: PathBuf,
    pub(super) mudpuppy_binary: PathBuf,
    pub(super) workspace: PathBuf,
    pub(super) secrets_file: PathBuf,
    pub(super) data_folder: PathBuf,
    pub(super) guarded: Vec<GuardedPath>,
}

impl PathContext {
    /// The context of a call in an agent session that started in `cwd`.
    pub fn new(home: &Home, config: &Config, cwd: &Path, disk: Disk) -> Self {
        let user_home = match disk {
            Disk::Local => std::env::home_dir().unwrap_or_else(|| "/".into()),
            Disk::Remote => guess_remote_home(cwd),
        };
        Self::with_user_home(home, config, cwd, disk, &user_home)
    }

    pub(super) fn with_user_home(
        home: &Home,
        config: &Config,
        cwd: &Path,
        disk: Disk,
        user_home: &Path,
    ) -> Self {
        let mudpuppy_home = resolve_symlinks(home.root());
        let workspace = resolve_symlinks(&home.workspace(config.workspace.as_deref()));
        let mut context = Self {
            cwd: cwd.to_owned(),
            project: None,
            working_project: None,
            project_names: Vec::new(),
            disk,
            user_home: disk.resolve(user_home),
            mudpuppy_binary: resolve_symlinks(&platform::this_program().unwrap_or_default()),
            secrets_file: resolve_symlinks(&mudpuppy_home.join("secrets.env")),
            data_folder: resolve_symlinks(&mudpuppy_home.join("data")),
            guarded: GuardedPath::all(&mudpuppy_home, &workspace),
            mudpuppy_home,
            workspace,
        };
        context.working_project = context.project_around(cwd);
        let project = context.working_project.clone();
        context.in_project(project)
    }

    /// The same call in an agent session that has this project, wherever the call runs.
    pub fn in_project(mut self, project: Option<PathBuf>) -> Self {
        self.project_names.clear();
        self.project = project;
        let Some(project) = self.project.clone() else {
            return self;
        };
        let cwd = self.disk.resolve(&self.cwd);
        if self.working_project.as_ref() != Some(&project) {
            match self.worktree_around(&cwd) {
                Some(worktree) => self.project = Some(worktree),
                None if cwd.starts_with(&project) => {}
                None => return self,
            }
        }
        if self.disk == Disk::Local {
            self.project_names = worktrees::main_checkout(&project).into_iter().collect();
        }
        self.project_names.extend(self.working_project.clone());
        self.project_names.push(project);
        self
    }

    /// The nearest folder with `.git`, or else `folder`. A folder that contains a home is never a
    /// project, because everything in a project may be read without asking.
    pub fn project_around(&self, folder: &Path) -> Option<PathBuf> {
        let folder = self.disk.resolve(folder);
        if self.contains_a_home(&folder) {
            return None;
        }
        let repository = folder
            .ancestors()
            .take_while(|folder| !self.contains_a_home(folder))
            .find(|folder| self.disk.metadata(&folder.join(".git")).is_some());
        Some(repository.unwrap_or(&folder).to_owned())
    }

    fn contains_a_home(&self, folder: &Path) -> bool {
        let is_remote_home =
            self.disk == Disk::Remote && HOME_PARENTS.iter().any(|it| folder == Path::new(it));
        is_remote_home
            || self.user_home.starts_with(folder)
            || self.mudpuppy_home.starts_with(folder)
    }

    /// The checkout of the project's repository that holds `path`, if there is one.
    fn worktree_around(&self, path: &Path) -> Option<PathBuf> {
        let project = self.project.as_ref().filter(|_| self.disk == Disk::Local)?;
        worktrees::sibling_checkout(path, project).filter(|it| !self.contains_a_home(it))
    }

    /// The same context, with the symlinks in the working folder followed.
    pub fn with_real_cwd(&self) -> Self {
        Self {
            cwd: self.disk.resolve(&self.cwd),
            ..self.clone()
        }
    }

    /// The project's path as text, which is how rules and requests name a project.
    pub fn project_name(&self) -> Option<String> {
        let project = self.project.as_ref()?;
        Some(project.to_string_lossy().into_owned())
    }

    /// Whether the session has a project, and the call runs somewhere else.
    pub fn runs_outside_project(&self) -> bool {
        self.project.is_some() && self.project_names.is_empty()
    }

    /// One use of a path. A relative `path` starts at `folder`.
    pub(super) fn access(
        &self,
        kind: AccessKind,
        folder: &Path,
        path: impl AsRef<Path>,
    ) -> PathAccess {
        PathAccess::new(kind, self.disk, &folder.join(path))
    }

    pub(super) fn is_in_project(&self, access: &PathAccess) -> bool {
        self.checkout_around(access).is_some()
    }

    /// The project or the worktree of it that holds the path, if either does.
    pub(super) fn checkout_around(&self, access: &PathAccess) -> Option<PathBuf> {
        // Where /proc/self leads depends on which process looks.
        if access.lexical.starts_with("/proc") {
            return None;
        }
        let project = self
            .project
            .clone()
            .filter(|it| access.resolved.starts_with(it));
        project.or_else(|| self.worktree_around(&access.resolved))
    }

    /// Shortens a path for a message: relative to the project, or else with `~` for the home.
    pub fn display(&self, path: &Path) -> String {
        if let Some(project) = &self.project
            && let Ok(inside) = path.strip_prefix(project)
            && inside != Path::new("")
        {
            return inside.display().to_string();
        }
        match path.strip_prefix(&self.user_home) {
            Ok(inside) if inside == Path::new("") => "~".to_owned(),
            Ok(inside) => Path::new("~").join(inside).display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }
}

/// Replaces a leading `~` with `user_home`.
pub fn expand_tilde(path: &Path, user_home: &Path) -> PathBuf {
    match path.strip_prefix("~") {
        Ok(inside) => user_home.join(inside),
        Err(_) => path.to_owned(),
    }
}

/// The home folder that a path on another machine seems to be in.
fn guess_remote_home(cwd: &Path) -> PathBuf {
    let is_home = |folder: &&Path| {
        let is_in = |parent: &&str| folder.parent() == Some(Path::new(parent));
        *folder == Path::new("/root") || HOME_PARENTS.iter().any(is_in)
    };
    // No project lies in this stand-in, so a path with `~` always asks.
    let unknown_home = Path::new("/~");
    cwd.ancestors().find(is_home).unwrap_or(unknown_home).into()
}
