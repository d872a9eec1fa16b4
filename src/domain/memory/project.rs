//! Finds the project that a process works in. It comes from the working folder and never from a
//! tool's arguments, so that an agent cannot reach another project's memories.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::base::config::Config;
use crate::base::os::home::Home;

/// Returns the nearest folder with `.git` at or above `folder`, or else `folder` itself.
///
/// The search stops below the user's home folder, because a repository of dotfiles there would
/// make everything one project.
pub fn root_of(folder: &Path) -> Result<String> {
    let folder = folder
        .canonicalize()
        .with_context(|| format!("cannot find the folder {}", folder.display()))?;
    let user_home = std::env::home_dir()
        .and_then(|home| home.canonicalize().ok())
        .unwrap_or_default();
    let root = folder
        .ancestors()
        .take_while(|ancestor| !user_home.starts_with(ancestor))
        .find(|ancestor| ancestor.join(".git").exists());
    Ok(root.unwrap_or(&folder).to_string_lossy().into_owned())
}

pub fn current() -> Result<String> {
    root_of(Path::new("."))
}

/// Says whether the owner has turned memory off for this project, or for a folder above it.
pub fn has_memory_off(project: &str, home: &Home, config: &Config) -> bool {
    config
        .memory
        .disabled_projects
        .iter()
        .any(|folder| Path::new(project).starts_with(resolve_configured(folder, home)))
}

/// Makes a folder from the settings canonical, so that it can be compared with a project.
pub fn resolve_configured(folder: &str, home: &Home) -> PathBuf {
    let folder = home.resolve(folder);
    folder.canonicalize().unwrap_or(folder)
}
