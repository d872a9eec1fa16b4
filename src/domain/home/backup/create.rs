//! Writes a consistent backup of a home, even while other processes are using it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::archive::{ArchiveEntry, ArchiveWriter, EntryKind};
use super::snapshot::{BackupSnapshot, OpenedFile, same_name_in};
use super::walk::{BackupSource, BackupWalk, removed_meanwhile};
use super::{LINKED_FILES, linked};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::Context;

#[derive(Default)]
pub struct BackupSummary {
    /// How many files and links the backup holds.
    pub files: usize,
    /// A sentence for each thing that it lacks, or holds only in part.
    pub warnings: Vec<String>,
}

/// Writes a backup to the new file `target`.
pub fn create(context: &Context, target: &Path, with_secrets: bool) -> Result<BackupSummary> {
    ensure!(
        target.symlink_metadata().is_err(),
        "{} already exists; choose another name",
        target.display()
    );
    let target = std::path::absolute(target)?;
    let home = &context.home;
    let workspace = home.workspace(context.config()?.workspace.as_deref());
    let mut tracked = linked::essential_files(home, &workspace);
    tracked.retain(|path| with_secrets || *path != home.secrets());

    let write_failed = || disk::failure_message("write", &target);
    let folder = target.parent().unwrap_or(&target);
    let staged = disk::temp_file_in(folder).with_context(write_failed)?;
    let snapshot = BackupSnapshot::take(context, &tracked)?;
    let mut backup = BackupWriter {
        archive: ArchiveWriter::start(BufWriter::new(staged.as_file()))
            .with_context(write_failed)?,
        target: &target,
        summary: BackupSummary::default(),
    };
    let mut walk = BackupWalk::new(home, &workspace, with_secrets)?;
    if backup.add_linked_files(&snapshot)? {
        walk.reserve(LINKED_FILES);
    }
    backup.add_data(home, &snapshot)?;
    backup.add_trees(&walk, &snapshot)?;
    let summary = backup.finish().with_context(write_failed)?;

    staged
        .persist_noclobber(&target)
        .with_context(write_failed)?;
    disk::sync_folder(folder).with_context(write_failed)?;
    Ok(summary)
}

struct BackupWriter<'a> {
    archive: ArchiveWriter<BufWriter<&'a File>>,
    target: &'a Path,
    summary: BackupSummary,
}

impl BackupWriter<'_> {
    /// Adds the content of each tracked file that is a link, and says whether there was one.
    fn add_linked_files(&mut self, snapshot: &BackupSnapshot) -> Result<bool> {
        let mut has_added = false;
        for (path, opened) in &snapshot.tracked {
            if path.is_symlink() {
                self.add_file(&same_name_in(LINKED_FILES.as_ref(), path), opened)?;
                has_added = true;
            }
        }
        Ok(has_added)
    }

    /// Adds the database and the audit log. All else in `data` is a lock, a cache or a diagnostic.
    fn add_data(&mut self, home: &Home, snapshot: &BackupSnapshot) -> Result<()> {
        let folder = home.portable_path(&home.data());
        for entry in fs::read_dir(snapshot.frozen_data.path())? {
            let path = entry?.path();
            let opened = OpenedFile::open(&path)?;
            let opened = opened.with_context(|| disk::failure_message("read", &path))?;
            self.add_file(&same_name_in(&folder, &path), &opened)?;
        }
        if let Some(log) = &snapshot.audit_log {
            self.add_file(&home.portable_path(&home.audit_log()), log)?;
        }
        Ok(())
    }

    fn add_trees(&mut self, walk: &BackupWalk, snapshot: &BackupSnapshot) -> Result<()> {
        let tracked: HashMap<PathBuf, &OpenedFile> = snapshot
            .tracked
            .iter()
            .filter_map(|(path, opened)| Some((path.canonicalize().ok()?, opened)))
            .collect();
        let listing = walk.list()?;
        self.summary.warnings.extend(listing.omissions);
        for source in &listing.sources {
            if let Some(opened) = tracked.get(&source.path) {
                self.add_file(&source.name, opened)?;
            } else if !self.add_as_it_is_now(source)? {
                self.summary.warnings.push(removed_meanwhile(&source.path));
            }
        }
        Ok(())
    }

    /// Returns false if the source has gone since it was listed.
    fn add_as_it_is_now(&mut self, BackupSource { path, name }: &BackupSource) -> Result<bool> {
        let read_failed = || disk::failure_message("read", path);
        let metadata = disk::unless_missing(path.symlink_metadata()).with_context(read_failed)?;
        let Some(metadata) = metadata else {
            return Ok(false);
        };
        if metadata.is_dir() {
            let entry = ArchiveEntry::new(name, EntryKind::Folder, &metadata);
            self.add(&entry, io::empty())?;
        } else if metadata.is_symlink() {
            let target = disk::unless_missing(path.read_link()).with_context(read_failed)?;
            let Some(target) = target else {
                return Ok(false);
            };
            let entry = ArchiveEntry::new(name, EntryKind::Link { target }, &metadata);
            self.add(&entry, io::empty())?;
        } else {
            let Some(opened) = OpenedFile::open(path)? else {
                return Ok(false);
            };
            self.add_file(name, &opened)?;
            if opened.file.metadata()?.modified()? != opened.metadata.modified()? {
                let warning = format!("{} changed while it was copied", path.display());
                self.summary.warnings.push(warning);
            }
        }
        Ok(true)
    }

    fn add_file(&mut self, name: &Path, opened: &OpenedFile) -> Result<()> {
        let length = opened.metadata.len();
        let entry = ArchiveEntry::new(name, EntryKind::File { length }, &opened.metadata);
        // The file behind a link can be in the backup twice.
        let mut file = &opened.file;
        file.rewind()?;
        self.add(&entry, file)
    }

    fn add(&mut self, entry: &ArchiveEntry, content: impl io::Read) -> Result<()> {
        self.archive.add(entry, content).with_context(|| {
            let action = format!("copy {} to", entry.name.display());
            disk::failure_message(&action, self.target)
        })?;
        self.summary.files += usize::from(entry.kind != EntryKind::Folder);
        Ok(())
    }

    /// Ends the archive and waits until it is on the disk.
    fn finish(self) -> io::Result<BackupSummary> {
        self.archive.finish()?.into_inner()?.sync_all()?;
        Ok(self.summary)
    }
}
