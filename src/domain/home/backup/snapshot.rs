//! Captures the database and the files that must agree with it, as they are at one moment.
//!
//! Those files are only ever appended to, replaced by a rename, or deleted. So it is enough to get
//! hold of them under the write lock, and the slow copying happens after the lock is released.

use std::collections::HashSet;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use rustix::fs::OFlags;
use tempfile::TempDir;

use crate::base::os::disk;
use crate::domain::context::Context;
use crate::store::Store;

/// How often the closed audit files are listed again because one was compressed or pruned.
const MAX_LISTINGS: usize = 20;

/// A regular file, with the metadata that it had when it was opened.
pub struct OpenedFile {
    pub file: File,
    pub metadata: Metadata,
}

impl OpenedFile {
    /// Returns `None` if there is no regular file at that path.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        // Without this flag, opening a named pipe would block for ever.
        let opened = OpenOptions::new()
            .read(true)
            .custom_flags(OFlags::NONBLOCK.bits().cast_signed())
            .open(path);
        let file = disk::unless_missing(opened);
        let Some(file) = file.with_context(|| disk::failure_message("read", path))? else {
            return Ok(None);
        };
        let metadata = file.metadata()?;
        Ok(metadata.is_file().then_some(Self { file, metadata }))
    }
}

pub struct BackupSnapshot {
    /// The tracked files that exist, each with the path by which it was asked for.
    pub tracked: Vec<(PathBuf, OpenedFile)>,
    pub audit_log: Option<OpenedFile>,
    /// Holds the copy of the database and the closed audit files, under their own names.
    pub frozen_data: TempDir,
}

impl BackupSnapshot {
    /// `tracked` are the files whose state the database also records. If their copies did not agree
    /// with its copy, the restored home would report drift.
    pub fn take(context: &Context, tracked: &[PathBuf]) -> Result<Self> {
        let home = &context.home;
        let mut snapshot = Self {
            tracked: Vec::new(),
            audit_log: None,
            frozen_data: disk::temp_folder_in(&home.data())?,
        };
        let frozen = snapshot.frozen_data.path();
        // Most of this work is done before the lock is taken, and is then only brought up to date.
        freeze_closed_audit_files(&context.store, frozen)?;
        let database = context.store.write(|tx| {
            for path in tracked {
                if let Some(opened) = OpenedFile::open(path)? {
                    snapshot.tracked.push((path.clone(), opened));
                }
            }
            snapshot.audit_log = OpenedFile::open(&home.audit_log())?;
            freeze_closed_audit_files(tx, frozen)?;
            tx.snapshot()
        })?;
        let copy = same_name_in(frozen, &home.database());
        database.copy_to(&copy)?;
        disk::make_private(&copy)?;
        Ok(snapshot)
    }
}

/// Makes `frozen` hold the closed audit files of this moment. They are hard links and not open
/// files, because there can be more of them than a process may keep open.
fn freeze_closed_audit_files(store: &Store, frozen: &Path) -> Result<()> {
    for _ in 0..MAX_LISTINGS {
        let files = store.audit_archives()?;
        let mut are_all_frozen = true;
        for file in &files {
            are_all_frozen &= freeze(file, &same_name_in(frozen, file))?;
        }
        if are_all_frozen {
            return remove_all_but(frozen, &files);
        }
    }
    bail!("the closed audit files keep changing; try again in a moment")
}

/// Returns false if the file has gone.
fn freeze(file: &Path, frozen: &Path) -> Result<bool> {
    let linked = match fs::hard_link(file, frozen) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        // Some file systems have no hard links.
        Err(_) => fs::copy(file, frozen).map(drop),
        Ok(()) => Ok(()),
    };
    let linked = disk::unless_missing(linked).with_context(|| disk::failure_message("read", file));
    Ok(linked?.is_some())
}

fn remove_all_but(frozen: &Path, files: &[PathBuf]) -> Result<()> {
    let names: HashSet<_> = files.iter().filter_map(|file| file.file_name()).collect();
    for entry in fs::read_dir(frozen)? {
        let entry = entry?;
        if !names.contains(entry.file_name().as_os_str()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

pub fn same_name_in(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}
