//! The folders against which a call's paths are judged: the project, the homes and the workspace.

use std::path::{Path, PathBuf};

use super::path_access::{PathAccess, resolve_symlinks};
use super::protection::GuardedPath;
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::base::os::platform;

/// Where a call runs, and where the files are that self-protection guards.
#[derive(Clone)]
pub struct PathContext {
    /// The call's working folder, as the host gave it.
    pub cwd: PathBuf,
    /// `None` if the call runs in a folder that contains the user's home or mudpuppy's.
    pub project: Option<PathBuf>,
    pub(super) user_home: PathBuf,
    pub(super) mudpuppy_home: PathBuf,
    pub(super) mudpuppy_binary: PathBuf,
    pub(super) workspace: PathBuf,
    pub(super) secrets_file: PathBuf,
    pub(super) data_folder: PathBuf,
    pub(super) guarded: Vec<GuardedPath>,
}

impl PathContext {
    pub fn new(home: &Home, config: &Config, cwd: &Path) -> Self {
        let user_home = std::env::home_dir().unwrap_or_else(|| "/".into());
        Self::with_user_home(home, config, cwd, &user_home)
    }

    pub(super) fn with_user_home(
        home: &Home,
        config: &Config,
        cwd: &Path,
        user_home: &Path,
    ) -> Self {
        let user_home = resolve_symlinks(user_home);
        let mudpuppy_home = resolve_symlinks(home.root());
        let workspace = resolve_symlinks(&home.workspace(config.workspace.as_deref()));
        Self {
            cwd: cwd.to_owned(),
            project: find_project(&resolve_symlinks(cwd), &[&user_home, &mudpuppy_home]),
            mudpuppy_binary: platform::this_program().unwrap_or_default(),
            secrets_file: resolve_symlinks(&mudpuppy_home.join("secrets.env")),
            data_folder: resolve_symlinks(&mudpuppy_home.join("data")),
            guarded: GuardedPath::all(&mudpuppy_home, &workspace),
            user_home,
            mudpuppy_home,
            workspace,
        }
    }

    /// The same context, with the symlinks in the working folder followed.
    pub fn with_real_cwd(&self) -> Self {
        Self {
            cwd: resolve_symlinks(&self.cwd),
            ..self.clone()
        }
    }

    /// The project's path as text, which is how rules and requests name a project.
    pub fn project_name(&self) -> Option<String> {
        let project = self.project.as_ref()?;
        Some(project.to_string_lossy().into_owned())
    }

    pub(super) fn is_in_project(&self, access: &PathAccess) -> bool {
        // Where /proc/self leads depends on which process looks.
        if access.lexical.starts_with("/proc") {
            return false;
        }
        let project = self.project.as_ref();
        project.is_some_and(|project| access.resolved.starts_with(project))
    }

    /// Shortens a path for a message: relative to the project, or else with `~` for the home.
    pub(super) fn display(&self, path: &Path) -> String {
        if let Some(project) = &self.project
            && let Ok(inside) = path.strip_prefix(project)
            && inside != Path::new("")
        {
            return inside.display().to_string();
        }
        match path.strip_prefix(&self.user_home) {
            Ok(inside) => Path::new("~").join(inside).display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }
}

/// The nearest folder with `.git`, or else `cwd`. A folder that contains a home is never a project,
/// because everything in a project may be read without asking.
fn find_project(cwd: &Path, homes: &[&Path]) -> Option<PathBuf> {
    let contains_a_home = |folder: &Path| homes.iter().any(|home| home.starts_with(folder));
    if contains_a_home(cwd) {
        return None;
    }
    let repository = cwd
        .ancestors()
        .take_while(|folder| !contains_a_home(folder))
        .find(|folder| folder.join(".git").exists());
    Some(repository.unwrap_or(cwd).to_owned())
}
