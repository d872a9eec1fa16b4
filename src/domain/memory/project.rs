//! The project that a process is in. It is observed, never taken from an argument.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::base::config::Config;
use crate::base::os::home::Home;

/// The nearest folder with `.git`, else `folder` itself. A repository of dotfiles in the user's home does not
/// make everything under it one project.
pub fn around(folder: &Path) -> Result<String> {
    let folder = folder
        .canonicalize()
        .with_context(|| format!("cannot find the folder {}", folder.display()))?;
    let user_home = std::env::home_dir()
        .and_then(|home| home.canonicalize().ok())
        .unwrap_or_default();
    let root = folder
        .ancestors()
        .take_while(|above| !user_home.starts_with(above))
        .find(|above| above.join(".git").exists());
    Ok(root.unwrap_or(&folder).to_string_lossy().into_owned())
}

pub fn current() -> Result<String> {
    around(Path::new("."))
}

/// Turning a folder off covers the projects inside it.
pub fn has_memory_off(project: &str, home: &Home, config: &Config) -> bool {
    config
        .memory
        .disabled_projects
        .iter()
        .any(|folder| Path::new(project).starts_with(configured(folder, home)))
}

/// A folder from the settings, spelt as an observed one would be.
pub fn configured(folder: &str, home: &Home) -> PathBuf {
    let folder = home.resolve(folder);
    folder.canonicalize().unwrap_or(folder)
}
