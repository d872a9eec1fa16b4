//! Decides whether a restore may replace a folder. A mistyped `--home` must not move a folder of
//! the owner's other files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Map, Value};

use super::walk::holds_user_home;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;

/// A file of one of these names in `data` was made by mudpuppy.
const OWN_DATA_FILES: &[&str] = &[
    "mudpuppy.db",
    "mudpuppy.db-wal",
    "database.created",
    "halt.json",
];
/// A `config.json` with most of these sections is mudpuppy's.
const CONFIG_SECTIONS: &[&str] = &["security", "memory", "heartbeat", "telegram"];
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// A place that a restore may fill: a mudpuppy home in any state, an empty folder, or nothing.
pub struct RestoreTarget {
    /// Its path is free of links, so that a home which is a link stays one.
    pub(super) home: Home,
    /// Whether there is a home to move aside.
    pub has_home: bool,
}

impl RestoreTarget {
    /// Fails if something other than a home is there. It creates and changes nothing.
    pub fn examine(home: &Home) -> Result<Self> {
        let root = real_path(home.root())?;
        let shown = home.root().display();
        let entries = disk::unless_missing(fs::read_dir(&root))
            .with_context(|| format!("cannot use {shown} as the home; give --home a folder"))?;
        let has_content = entries.is_some_and(|mut entries| entries.next().is_some());
        ensure!(
            !has_content || (is_home(home) && !holds_user_home(&root)),
            "{shown} holds other files than a mudpuppy home's, so nothing was changed; \
             give --home a mudpuppy home, an empty folder or a new name"
        );
        Ok(Self {
            home: Home::at(&root)?,
            has_home: has_content,
        })
    }
}

/// Follows links as far as the path exists.
fn real_path(path: &Path) -> Result<PathBuf> {
    let real = disk::unless_missing(path.canonicalize());
    if let Some(real) = real.with_context(|| disk::failure_message("read", path))? {
        return Ok(real);
    }
    // The link may lead to a disk that is not mounted, and that still has the home on it.
    ensure!(
        !path.is_symlink(),
        "{} is a link to a folder that does not exist; create that folder or remove the link",
        path.display()
    );
    let parts = path.parent().zip(path.file_name());
    let (parent, name) = parts.with_context(|| disk::failure_message("find", path))?;
    Ok(real_path(parent)?.join(name))
}

fn is_home(home: &Home) -> bool {
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
    let has_own_data = OWN_DATA_FILES
        .iter()
        .any(|name| exists(&home.data().join(name)));
    // A home may have lost its whole data folder. But a copy of its config alone is not a home.
    let companions = [
        home.rules(),
        home.secrets(),
        home.workspace(None),
        home.data(),
    ];
    let has_companions = companions.iter().filter(|path| exists(path)).count() >= 2;
    let has_default_name = home.is_default() && !home.root().is_symlink();
    has_default_name || has_own_data || (has_companions && has_own_config(home))
}

fn has_own_config(home: &Home) -> bool {
    let read_sections = || {
        let bytes = disk::read(&home.config(), MAX_CONFIG_BYTES).ok()??;
        serde_json::from_str::<Map<String, Value>>(&DecodedText::new(&bytes).ok()?.text).ok()
    };
    read_sections().is_some_and(|sections| {
        let known = CONFIG_SECTIONS
            .iter()
            .filter(|&&it| sections.contains_key(it));
        known.count() > CONFIG_SECTIONS.len() / 2
    })
}
