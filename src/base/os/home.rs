//! Finds mudpuppy's home folder, and names the files in it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::disk;

/// mudpuppy's own folder, `~/.mudpuppy` by default. It need not exist yet.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// Uses `root` as the home. The path may be relative or start with `~`.
    pub fn at(root: &Path) -> Result<Self> {
        let root = std::path::absolute(expand_tilde(root)).with_context(|| {
            format!(
                "cannot use `{}` as the home; give --home a folder",
                root.display()
            )
        })?;
        Ok(Self { root })
    }

    /// The folder that `--home` or else `MUDPUPPY_HOME` names, if either does.
    pub fn explicit_root(flag: Option<PathBuf>) -> Option<PathBuf> {
        flag.or_else(|| {
            std::env::var_os("MUDPUPPY_HOME")
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        })
    }

    /// Finds the home from `--home`, else from `MUDPUPPY_HOME`, else at the default place.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let root = Self::explicit_root(flag)
            .or_else(Self::default_root)
            .context("cannot find your home folder; set MUDPUPPY_HOME or pass --home")?;
        Self::at(&root)
    }

    fn default_root() -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(".mudpuppy"))
    }

    /// Whether this is the default home, which other processes find without being told.
    pub fn is_default(&self) -> bool {
        Self::default_root().as_ref() == Some(&self.root)
    }

    /// Whether the home has never been used. The database counts too, because `init --presence`
    /// works only in a new home, and deleting the config must not make it work again.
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

    /// The file on which every console that can decide requests holds a shared lock.
    pub fn console_lock(&self) -> PathBuf {
        self.data().join("console.lock")
    }

    /// The file on which a hook holds a shared lock while it waits for this request.
    pub fn waiting_hook_lock(&self, request_id: &str) -> PathBuf {
        self.waiting_hook_locks().join(request_id)
    }

    /// The folder of those files.
    pub fn waiting_hook_locks(&self) -> PathBuf {
        self.data().join("waiting")
    }

    /// The file that is locked by the process that runs `notify.command`.
    pub fn notifier_lock(&self) -> PathBuf {
        self.data().join("notifier.lock")
    }

    pub fn secrets(&self) -> PathBuf {
        self.root.join("secrets.env")
    }

    /// The workspace folder, given the value of the `workspace` setting.
    pub fn workspace(&self, configured: Option<&str>) -> PathBuf {
        self.resolve(configured.unwrap_or("workspace"))
    }

    /// Resolves a path from the settings. `~` is expanded, and a relative path starts at the home.
    pub fn resolve(&self, configured: &str) -> PathBuf {
        self.root.join(expand_tilde(Path::new(configured.trim())))
    }

    /// Makes a path inside the home relative to it, so that it stays valid when the home is moved
    /// or restored elsewhere. Any other path is returned unchanged.
    pub fn portable_path(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
    }

    /// The folder for the files that only mudpuppy writes.
    pub fn data(&self) -> PathBuf {
        self.root.join("data")
    }

    pub fn database(&self) -> PathBuf {
        self.data().join("mudpuppy.db")
    }

    /// The file that stands for a halt until the database has taken it.
    pub fn halt_file(&self) -> PathBuf {
        self.data().join("halt.json")
    }

    /// The file that is locked by the process that runs the background task.
    pub fn background_lock(&self) -> PathBuf {
        self.data().join("background.lock")
    }

    /// Whether a console or daemon is running the background task for this home.
    pub fn runs_background_task(&self) -> bool {
        disk::has_exclusive_lock(&self.background_lock())
    }

    pub fn audit_log(&self) -> PathBuf {
        self.data().join("audit.log")
    }
}

/// Replaces a leading `~` with the user's home folder. No shell does that for paths that come from
/// config files or MCP launchers.
pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(user_home)) => user_home.join(rest),
        _ => path.to_owned(),
    }
}
