//! Writes a consistent backup of a home, even while other processes are using it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use strum::VariantArray as _;
use walkdir::{DirEntry, WalkDir};

use super::OUTSIDE_WORKSPACE;
use super::archive::ArchiveWriter;
use crate::base::model::SoulFile;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::Context;

/// A file, with the length that it had when it was opened.
struct OpenedFile {
    path: PathBuf,
    file: File,
    length: u64,
}

impl OpenedFile {
    /// Returns `None` if there is no such file.
    fn open(path: &Path) -> Result<Option<Self>> {
        let file = disk::unless_missing(File::open(path));
        let Some(file) = file.with_context(|| disk::failure_message("read", path))? else {
            return Ok(None);
        };
        Ok(Some(Self {
            path: path.to_owned(),
            length: file.metadata()?.len(),
            file,
        }))
    }
}

/// Writes a backup to the new file `target`, and returns how many files it holds.
pub fn create(context: &Context, target: &Path, with_secrets: bool) -> Result<usize> {
    ensure!(
        target.symlink_metadata().is_err(),
        "{} already exists; choose another name",
        target.display()
    );
    let target = std::path::absolute(target)?;
    let home = &context.home;
    let workspace = home.workspace(context.config()?.workspace.as_deref());
    let scratch = disk::temp_folder_in(&home.data())?;

    let tracked = tracked_paths(home, &workspace);
    let snapshot = take_snapshot(context, &tracked, &scratch.path().join("copy.db"))?;
    let mut other_paths = list_files(home, &workspace)?;
    other_paths.retain(|path| !tracked.contains(path) && (with_secrets || !holds_secrets(path)));
    // These are opened one at a time, because there can be more than a process may keep open.
    let other_files = other_paths
        .iter()
        .filter_map(|path| OpenedFile::open(path).transpose());

    let write_failed = || disk::failure_message("write", &target);
    let folder = target.parent().unwrap_or(&target);
    let staged = disk::temp_file_in(folder).with_context(write_failed)?;
    let mut archive = ArchiveWriter::start(staged.as_file()).with_context(write_failed)?;
    let mut count = 0;
    for opened in snapshot.into_iter().map(Ok).chain(other_files) {
        let opened = opened?;
        let name = name_in_backup(&opened.path, home, &workspace)?;
        archive
            .add(&name, opened.length, opened.file)
            .with_context(write_failed)?;
        count += 1;
    }
    archive.finish().with_context(write_failed)?;
    staged
        .persist_noclobber(&target)
        .with_context(write_failed)?;
    Ok(count)
}

/// Lists the files whose state the database also records. If their copies did not agree with its
/// copy, the restored home would report drift or a broken audit log.
fn tracked_paths(home: &Home, workspace: &Path) -> Vec<PathBuf> {
    SoulFile::VARIANTS
        .iter()
        .map(|file| workspace.join(file.filename()))
        .chain([home.config(), home.rules(), home.audit_log()])
        .collect()
}

/// Captures the database, the tracked files and the audit archives as they are at one moment.
///
/// Those files are only ever appended to or replaced by a rename. So opening them under the write
/// lock is enough, and the slow copying can happen after the lock is released.
fn take_snapshot(
    context: &Context,
    tracked: &[PathBuf],
    database_copy: &Path,
) -> Result<Vec<OpenedFile>> {
    let mut files = Vec::new();
    let database = context.store.write(|tx| {
        for path in tracked.iter().chain(&tx.audit_archives()?) {
            files.extend(OpenedFile::open(path)?);
        }
        tx.snapshot()
    })?;
    database.copy_to(database_copy)?;
    let copy = OpenedFile::open(database_copy)?.context("the copy of the database is missing")?;
    files.push(OpenedFile {
        path: context.home.database(),
        ..copy
    });
    Ok(files)
}

/// Lists the files of the home and the workspace, apart from the data folder.
fn list_files(home: &Home, workspace: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut paths = files_under(home.root(), home)?;
    // The walk of the home misses a workspace that lies outside it or behind a symlink.
    if workspace.exists() {
        let mut workspace_paths = files_under(workspace, home)?;
        // A workspace elsewhere may be a large project, so only its Markdown is included.
        if !is_inside(workspace, home.root()) {
            workspace_paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
        }
        paths.extend(workspace_paths);
    }
    Ok(paths)
}

fn files_under(folder: &Path, home: &Home) -> Result<BTreeSet<PathBuf>> {
    let is_wanted =
        |entry: &DirEntry| entry.path() != home.data() && entry.file_name() != "node_modules";
    let mut paths = BTreeSet::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        if path.is_file() {
            paths.insert(path);
        }
    }
    Ok(paths)
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    match (path.canonicalize(), folder.canonicalize()) {
        (Ok(path), Ok(folder)) => path.starts_with(folder),
        _ => false,
    }
}

/// This also matches an editor's copy, such as `secrets.env~`.
fn holds_secrets(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("secrets.env")
}

fn name_in_backup(path: &Path, home: &Home, workspace: &Path) -> Result<PathBuf> {
    match path.strip_prefix(home.root()) {
        Ok(relative) => Ok(relative.to_owned()),
        Err(_) => Ok(Path::new(OUTSIDE_WORKSPACE).join(path.strip_prefix(workspace)?)),
    }
}
