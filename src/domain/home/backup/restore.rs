//! Replaces a home with the contents of a backup. The old home is moved aside, never deleted.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::archive;
use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::store::Store;

const MAX_SECRETS_BYTES: usize = 1 << 20;

/// Restores `backup`, and returns where the old home was moved, if there was one. `confirm` is
/// called once the backup has been unpacked and checked, and can still cancel the restore.
pub fn restore(
    home: &Home,
    backup: &Path,
    confirm: impl FnOnce() -> Result<()>,
) -> Result<Option<PathBuf>> {
    // The home need not exist yet.
    let root = home.root().canonicalize().unwrap_or(home.root().to_owned());
    let parent = root.parent().context("the home cannot be /")?;
    disk::create_folder(parent)?;
    // Unpacking beside the home means that a rename can put the result in its place.
    let scratch = disk::temp_folder_in(parent)?;
    let restored = Home::at(&scratch.path().join("home"))?;
    unpack_and_check(backup, &restored).with_context(|| {
        format!(
            "{} cannot be restored, and nothing was changed",
            backup.display()
        )
    })?;

    ensure_not_in_use(home, &root)?;
    confirm()?;
    // A process may have started while the owner was being asked.
    ensure_not_in_use(home, &root)?;

    // A backup usually has no secrets, and then the current ones are kept.
    if let Some(secrets) = disk::read(&home.secrets(), MAX_SECRETS_BYTES)? {
        disk::create_if_missing(&restored.secrets(), &secrets)?;
    }
    let old_home = move_aside(&root)?;
    fs::rename(restored.root(), &root).with_context(|| {
        let failure = disk::failure_message("write", &root);
        match &old_home {
            Some(old_home) => format!("{failure}; the old home is in {}", old_home.display()),
            None => failure,
        }
    })?;
    Ok(old_home)
}

fn unpack_and_check(backup: &Path, restored: &Home) -> Result<()> {
    archive::unpack(backup, restored)?;
    if let Some(damage) = Store::open(restored)?.integrity_problem() {
        bail!("its database is damaged: {damage}");
    }
    Ok(())
}

fn ensure_not_in_use(home: &Home, root: &Path) -> Result<()> {
    ensure!(
        !Store::is_in_use(home),
        "{} is in use; close its consoles, daemon and agents, or restore into another --home",
        root.display()
    );
    Ok(())
}

/// Renames the folder and returns its new path. A folder that is missing or empty is left alone.
fn move_aside(root: &Path) -> Result<Option<PathBuf>> {
    let has_content = fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some());
    if !has_content {
        return Ok(None);
    }
    let time = Timestamp::now().local("%Y%m%d-%H%M%S");
    let mut new_path = format!("{}.before-restore-{time}", root.display());
    while Path::new(&new_path).exists() {
        new_path.push('_');
    }
    fs::rename(root, &new_path).with_context(|| disk::failure_message("move", root))?;
    Ok(Some(new_path.into()))
}
