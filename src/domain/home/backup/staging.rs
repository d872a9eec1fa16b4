//! The folder in which a restored home is put together, and the swap that makes it the home.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use rustix::fs::{CWD, RenameFlags};
use rustix::io::Errno;
use tempfile::TempDir;

use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::os::home::Home;

/// The errors with which a system or a file system says that it cannot exchange two folders.
const NO_EXCHANGE: [Errno; 3] = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP];

/// It is deleted unless it becomes the home.
pub struct StagedHome {
    pub home: Home,
    folder: TempDir,
}

impl StagedHome {
    /// Beside the home, a rename can put it in place, and a relative link leads where it will later.
    pub fn beside(root: &Path) -> Result<Self> {
        let parent = root.parent().context("the home cannot be /")?;
        disk::create_folder(parent)?;
        let folder = disk::temp_folder_in(parent)?;
        let home = Home::at(folder.path())?;
        Ok(Self { home, folder })
    }

    /// Takes the place of `root`, which is missing or empty.
    pub fn fill(self, root: &Path) -> Result<()> {
        self.sync()?;
        fs::rename(self.folder.path(), root).with_context(|| cannot_replace(root))?;
        sync_parent(root)
    }

    /// Takes the place of the home at `root`, and returns where that is now.
    pub fn swap(self, root: &Path) -> Result<PathBuf> {
        self.sync()?;
        // A temporary folder that a kill leaves behind is deleted some hours later. The old home
        // must never have such a name, so the new one gives it up before the exchange.
        let other = unused_name(root, "swap");
        let aside = unused_name(root, "before-restore");
        fs::rename(self.folder.path(), &other).with_context(|| cannot_replace(root))?;
        let swapped = match rustix::fs::renameat_with(CWD, &other, CWD, root, RenameFlags::EXCHANGE)
        {
            // If it cannot get its proper name, the old home keeps the one that it has.
            Ok(()) => Ok(fs::rename(&other, &aside).map_or_else(|_| other.clone(), |()| aside)),
            Err(errno) if NO_EXCHANGE.contains(&errno) => swap_in_two_steps(&other, root, aside),
            Err(errno) => Err(io::Error::from(errno)).with_context(|| cannot_replace(root)),
        };
        // Under its temporary name, the new home is deleted.
        let old_home = swapped.inspect_err(|_| _ = fs::rename(&other, self.folder.path()))?;
        sync_parent(root).with_context(|| {
            format!(
                "the backup is in place, and the old home is in {}",
                old_home.display()
            )
        })?;
        Ok(old_home)
    }

    fn sync(&self) -> Result<()> {
        for folder in [&self.home.data(), self.home.root()] {
            disk::sync_folder(folder).with_context(|| disk::failure_message("write", folder))?;
        }
        Ok(())
    }
}

impl Drop for StagedHome {
    fn drop(&mut self) {
        make_deletable(self.folder.path());
    }
}

/// A backup can hold read-only folders, whose content could not be deleted. This is only tidying,
/// so failures are ignored.
fn make_deletable(folder: &Path) {
    _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|it| it.is_dir()) {
            make_deletable(&entry.path());
        }
    }
}

fn swap_in_two_steps(new_home: &Path, root: &Path, aside: PathBuf) -> Result<PathBuf> {
    fs::rename(root, &aside).with_context(|| cannot_replace(root))?;
    if let Err(error) = fs::rename(new_home, root) {
        fs::rename(&aside, root).with_context(|| {
            let failure = disk::failure_message("write", root);
            format!("{failure}; the old home is in {}", aside.display())
        })?;
        return Err(error).with_context(|| cannot_replace(root));
    }
    Ok(aside)
}

fn cannot_replace(root: &Path) -> String {
    format!(
        "cannot replace {}, so nothing was changed (check the permissions of the folder above it; \
         if it is a mount point, restore into a folder inside it)",
        root.display()
    )
}

fn sync_parent(root: &Path) -> Result<()> {
    let parent = root.parent().unwrap_or(root);
    disk::sync_folder(parent).with_context(|| disk::failure_message("write", parent))
}

/// Returns `ROOT.LABEL-TIME`, made longer if that is taken.
fn unused_name(root: &Path, label: &str) -> PathBuf {
    let time = Timestamp::now().local("%Y%m%d-%H%M%S");
    let mut name = root.as_os_str().to_owned();
    name.push(format!(".{label}-{time}"));
    while Path::new(&name).symlink_metadata().is_ok() {
        name.push("_");
    }
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_an_exchange_a_failed_swap_puts_the_old_home_back() {
        let scratch = tempfile::tempdir().unwrap();
        let [new, root, aside] = ["new", "home", "aside"].map(|name| scratch.path().join(name));
        fs::create_dir_all(root.join("old")).unwrap();

        assert!(swap_in_two_steps(&new, &root, aside.clone()).is_err());
        assert!(root.join("old").exists());

        fs::create_dir_all(new.join("new")).unwrap();
        swap_in_two_steps(&new, &root, aside.clone()).unwrap();
        assert!(root.join("new").exists());
        assert!(aside.join("old").exists());
    }
}
