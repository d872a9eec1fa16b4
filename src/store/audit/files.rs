//! The files of the audit log.
//!
//! Lines are appended to `audit.log`. When that is full or the owner rotates it, it is *closed*: it
//! becomes `audit-SEQ-DATE.log`, and later `audit-SEQ-DATE.log.gz`. A closed file is known by the
//! first of these names, whichever it has now.
//!
//! The *current* files are `audit.log` and those closed since the owner's last rotation. They hold
//! one chain, and are read as one log. Any other closed file is a *rotated* one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use flate2::read::MultiGzDecoder;

use super::read::open;
use crate::base::os::disk;
use crate::store::{Store, Tx};

/// An open file of the log.
pub(super) struct LogFile {
    /// With `.gz`, if it is compressed.
    pub path: PathBuf,
    pub file: File,
    /// As it was when the file was opened.
    pub length: u64,
    pub is_compressed: bool,
}

impl LogFile {
    /// Opens a file in the form that it has now. The plain one is removed only when the compressed
    /// one is complete, so this order finds one of them at any moment.
    pub fn open(plain_path: &Path) -> Result<Option<Self>> {
        let forms = [plain_path.to_owned(), compressed_path(plain_path)];
        for (path, is_compressed) in forms.into_iter().zip([false, true]) {
            if let Some(file) = open(&path)? {
                return Ok(Some(Self {
                    path,
                    length: file.metadata()?.len(),
                    file,
                    is_compressed,
                }));
            }
            // A compressed `audit.log` would be another program's doing.
            if !is_closed_file(plain_path) {
                break;
            }
        }
        Ok(None)
    }

    /// Reads the lines from the start. Call it once.
    pub fn text(&self) -> Box<dyn Read + '_> {
        self.decode((&self.file).take(self.length))
    }

    /// Turns bytes of this file into its lines.
    pub fn decode<'a>(&self, bytes: impl Read + 'a) -> Box<dyn Read + 'a> {
        if self.is_compressed {
            Box::new(MultiGzDecoder::new(bytes))
        } else {
            Box::new(bytes)
        }
    }

    pub fn read_failure(&self) -> String {
        disk::failure_message("read", &self.path)
    }
}

pub(super) fn compressed_path(plain_path: &Path) -> PathBuf {
    plain_path.with_added_extension("gz")
}

pub(super) fn exists_in_any_form(plain_path: &Path) -> bool {
    plain_path.exists() || compressed_path(plain_path).exists()
}

pub(super) fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn is_closed_file(plain_path: &Path) -> bool {
    let name = name_of(plain_path);
    name.starts_with("audit-") && name.ends_with(".log")
}

impl Store {
    /// Lists the log's files, oldest first.
    pub fn audit_files(&self, include_rotated: bool) -> Result<Vec<PathBuf>> {
        let mut paths = if include_rotated {
            self.closed_audit_files()?
        } else {
            self.recorded_audit_files(false)?
        };
        paths.push(self.home.audit_log());
        Ok(paths)
    }

    /// Lists the closed files under the names that they have now. Under the write lock, none of
    /// them that is still needed loses its name.
    pub fn audit_archives(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.closed_audit_files()?;
        for path in paths.iter_mut().filter(|path| !path.exists()) {
            *path = compressed_path(path);
        }
        paths.retain(|path| path.exists());
        Ok(paths)
    }

    pub fn has_rotated_audit_files(&self) -> Result<bool> {
        Ok(self.closed_audit_files()? != self.recorded_audit_files(false)?)
    }

    /// Lists the rotated files that are on disk, and then the current closed ones.
    pub(super) fn closed_audit_files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.home.data();
        let cannot_list = || disk::failure_message("list", &folder);
        let mut on_disk = BTreeSet::new();
        for entry in fs::read_dir(&folder).with_context(cannot_list)? {
            let mut path = entry.with_context(cannot_list)?.path();
            if path.extension().is_some_and(|ending| ending == "gz") {
                path.set_extension("");
            }
            if is_closed_file(&path) {
                on_disk.insert(path);
            }
        }
        let current = self.recorded_audit_files(false)?;
        on_disk.retain(|path| !current.contains(path));
        Ok(on_disk.into_iter().chain(current).collect())
    }

    /// Lists the rotated or the current closed files that ought to be there, oldest first.
    pub(super) fn recorded_audit_files(&self, are_rotated: bool) -> Result<Vec<PathBuf>> {
        let sql = "SELECT name FROM audit_files WHERE is_rotated = ? ORDER BY position";
        let names: Vec<String> = self.column(sql, [are_rotated])?;
        let paths = names.iter().map(|name| self.home.data().join(name));
        // A database from a backup may hold any name, and these paths are read and deleted.
        let is_in_place = |path: &PathBuf| path.parent() == Some(&self.home.data());
        Ok(paths
            .filter(|path| is_in_place(path) && is_closed_file(path))
            .collect())
    }

    pub(super) fn missing_rotated_files(&self) -> Result<Vec<String>> {
        let mut paths = self.recorded_audit_files(true)?;
        paths.retain(|path| !exists_in_any_form(path));
        Ok(paths.iter().map(|path| name_of(path)).collect())
    }
}

impl Tx<'_> {
    pub(super) fn forget_missing_rotated_files(&self) -> Result<()> {
        for name in self.missing_rotated_files()? {
            self.execute("DELETE FROM audit_files WHERE name = ?", [name])?;
        }
        Ok(())
    }
}
