//! Makes the files, folders and links of a backup in an empty folder, and nowhere else.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt as _, PermissionsExt as _, symlink};
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::reader::read_entries;
use super::{ArchiveEntry, EntryKind, PERMISSION_BITS};
use crate::base::os::disk;
use crate::domain::home::backup::WORKSPACE_COPY;

/// A restored file belongs to whoever restores it, so it must not run with its owner's rights.
const SET_ID_BITS: u32 = 0o6000;

/// Unpacks a backup into `root`. After an error, that folder may hold some of the entries.
pub fn unpack(backup: impl Read, root: &Path) -> Result<()> {
    let mut folders = Vec::new();
    read_entries(backup, |entry, content| {
        create_parents(root, &entry.name)?;
        create(root, entry, content)
            .with_context(|| disk::failure_message("unpack", &entry.name))?;
        if entry.kind == EntryKind::Folder {
            folders.push(entry.clone());
        }
        Ok(())
    })?;
    // Filling a folder changes its time and needs permission to write, so these are set last.
    for folder in folders.iter().rev() {
        finish_folder(&root.join(&folder.name), folder)
            .with_context(|| disk::failure_message("unpack", &folder.name))?;
    }
    Ok(())
}

/// Creates the folders above an entry. It fails if one of them is a link, which could lead anywhere.
fn create_parents(root: &Path, name: &Path) -> Result<()> {
    let mut folder = root.to_owned();
    for component in name.parent().into_iter().flatten() {
        folder.push(component);
        match disk::unless_missing(folder.symlink_metadata())? {
            Some(metadata) if metadata.is_dir() => {}
            Some(_) => bail!(
                "its entry {} lies behind a link or a file, and could lead out of the home",
                name.display()
            ),
            None => disk::create_folder(&folder)?,
        }
    }
    Ok(())
}

/// Fails if the name is taken, so nothing is ever written through a link.
fn create(root: &Path, entry: &ArchiveEntry, content: &mut dyn Read) -> io::Result<()> {
    let mut path = root.join(&entry.name);
    match &entry.kind {
        EntryKind::Folder => fs::create_dir(&path),
        EntryKind::Link { target } => {
            symlink(target, &path)?;
            set_modified(&path, entry)
        }
        EntryKind::File { .. } => {
            // Version 1 has a name twice if the home held the copy from an earlier restore.
            if entry.name.starts_with(WORKSPACE_COPY) && path.is_file() {
                path.as_mut_os_string().push("~");
            }
            let mut file = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(&path)?;
            io::copy(content, &mut file)?;
            let mode = entry.mode & PERMISSION_BITS & !SET_ID_BITS;
            file.set_permissions(Permissions::from_mode(mode))?;
            set_modified(&path, entry)?;
            write_back(&file)
        }
    }
}

fn finish_folder(path: &Path, entry: &ArchiveEntry) -> io::Result<()> {
    let folder = File::open(path)?;
    set_modified(path, entry)?;
    folder.set_permissions(Permissions::from_mode(entry.mode & PERMISSION_BITS))?;
    write_back(&folder)
}

fn set_modified(path: &Path, entry: &ArchiveEntry) -> io::Result<()> {
    let time = Timespec {
        tv_sec: entry.modified.try_into().unwrap_or(0),
        tv_nsec: 0,
    };
    let times = Timestamps {
        last_access: time,
        last_modification: time,
    };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?;
    Ok(())
}

/// On macOS `sync_all` also empties the drive's cache, which is too slow to do for every file. The
/// restore does that once, before it swaps the homes.
fn write_back(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}
