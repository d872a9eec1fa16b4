//! Where everything lives.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    pub fn at(root: &Path) -> Result<Self> {
        let root = std::path::absolute(expand_tilde(root)).with_context(|| {
            format!(
                "cannot use `{}` as the home; give --home a folder",
                root.display()
            )
        })?;
        Ok(Self { root })
    }

    /// The home that was asked for by flag or by environment, if any.
    pub fn chosen(flag: Option<PathBuf>) -> Option<PathBuf> {
        flag.or_else(|| {
            std::env::var_os("MUDPUPPY_HOME")
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        })
    }

    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let root = Self::chosen(flag).or_else(Self::usual_root);
        Self::at(&root.context("cannot find your home folder; set MUDPUPPY_HOME or pass --home")?)
    }

    fn usual_root() -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(".mudpuppy"))
    }

    /// Whether other processes find this home without being told.
    pub fn is_default(&self) -> bool {
        Self::usual_root().as_ref() == Some(&self.root)
    }

    /// A home stays used when its config is deleted, so that deleting it cannot reopen `init --presence`.
    pub fn is_new(&self) -> bool {
        !self.config().exists() && !self.database().exists()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.json")
    }

    pub fn rules(&self) -> PathBuf {
        self.root.join("rules.toml")
    }

    /// A console that can decide holds it, shared.
    pub fn console_lock(&self) -> PathBuf {
        self.data().join("console.lock")
    }

    pub fn secrets(&self) -> PathBuf {
        self.root.join("secrets.env")
    }

    /// `configured` is the `workspace` setting; a relative one starts at the home.
    pub fn workspace(&self, configured: Option<&str>) -> PathBuf {
        self.resolve(configured.unwrap_or("workspace"))
    }

    /// A path from the settings.
    pub fn resolve(&self, configured: &str) -> PathBuf {
        self.root.join(expand_tilde(Path::new(configured.trim())))
    }

    /// Relative if it lies in the home, so that it stays true when the home is moved or restored elsewhere.
    pub fn portable(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
    }

    pub fn data(&self) -> PathBuf {
        self.root.join("data")
    }

    pub fn database(&self) -> PathBuf {
        self.data().join("mudpuppy.db")
    }

    pub fn background_lock(&self) -> PathBuf {
        self.data().join("background.lock")
    }

    pub fn runs_background_task(&self) -> bool {
        crate::base::os::disk::is_locked(&self.background_lock())
    }

    pub fn audit_log(&self) -> PathBuf {
        self.data().join("audit.log")
    }
}

/// Config files and MCP launchers pass `~` on as it is.
pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(user_home)) => user_home.join(rest),
        _ => path.to_owned(),
    }
}
