//! File operations that keep files private to the user and never leave one half written, and
//! advisory file locks.
//!
//! The operating system releases a lock when its file is closed or its process dies, so a lock
//! also shows that its holder is still running.

use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, DirBuilder, DirEntry, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read as _, Write as _};
use std::os::unix::fs::{
    DirBuilderExt as _, MetadataExt as _, OpenOptionsExt as _, PermissionsExt as _,
};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use tempfile::{NamedTempFile, TempDir};

const PRIVATE_FILE_MODE: u32 = 0o600;
const PRIVATE_FOLDER_MODE: u32 = 0o700;
const GROUP_AND_OTHER_BITS: u32 = 0o077;
const MEBIBYTE: usize = 1 << 20;
/// Linux gives up after the same number.
const MAX_SYMLINK_HOPS: usize = 40;

/// The start of the name of every temporary file and folder.
const TEMP_PREFIX: &str = ".mudpuppy-scratch-";
/// A temporary file older than this is taken to be left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_hours(6);

/// Creates a private folder, and its parents, unless it exists.
pub fn create_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE_FOLDER_MODE)
        .create(path)
        .with_context(|| failure_message("create the folder", path))
}

/// Opens a file for reading and appending. A missing file is created private.
pub fn open_private(path: &Path) -> Result<File> {
    OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .mode(PRIVATE_FILE_MODE)
        .open(path)
        .with_context(|| failure_message("open", path))
}

/// Takes a shared lock, which lasts until the returned file is dropped.
pub fn lock_shared(path: &Path) -> Result<File> {
    let file = open_private(path)?;
    file.lock_shared()
        .with_context(|| failure_message("lock", path))?;
    Ok(file)
}

/// Whether some process holds a shared lock on the file.
pub fn has_shared_lock(path: &Path) -> bool {
    // The probe itself holds the lock for an instant, so it may collide with another process's
    // probe. A second attempt tells that apart from a real holder.
    const ATTEMPTS: usize = 2;
    (0..ATTEMPTS).all(|_| would_block(path, File::try_lock))
}

/// Whether some process holds the exclusive lock on the file.
pub fn has_exclusive_lock(path: &Path) -> bool {
    would_block(path, File::try_lock_shared)
}

fn would_block(path: &Path, try_lock: fn(&File) -> Result<(), TryLockError>) -> bool {
    File::open(path).is_ok_and(|file| matches!(try_lock(&file), Err(TryLockError::WouldBlock)))
}

/// Takes the exclusive lock, which lasts until the returned file is dropped. Returns `None` if
/// the file is already locked.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_private(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| failure_message("lock", path))
        }
    }
}

/// Whether the path's mode gives any permission to its group or to other users.
pub fn is_readable_by_others(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.mode() & GROUP_AND_OTHER_BITS != 0)
}

/// Sets a file's mode to 0600. A missing file is not an error.
pub fn make_private(path: &Path) -> Result<()> {
    unless_missing(fs::set_permissions(path, private_file_permissions()))
        .with_context(|| failure_message("protect", path))?;
    Ok(())
}

/// Reads a regular file of at most `max_bytes`. Returns `None` if it is missing.
pub fn read(path: &Path, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let cannot_read = || failure_message("read", path);
    let Some(metadata) = unless_missing(fs::metadata(path)).with_context(cannot_read)? else {
        return Ok(None);
    };
    // Opening a named pipe would block for ever.
    ensure!(
        metadata.is_file(),
        "{} is not a regular file; move it out of the way",
        path.display()
    );

    let ensure_within_limit = |length: u64| {
        ensure!(
            length <= max_bytes as u64,
            "{} is over the limit of {} MiB; shorten it",
            path.display(),
            max_bytes / MEBIBYTE
        );
        Ok(())
    };
    ensure_within_limit(metadata.len())?;

    // The file may be growing. Reading one byte more than the limit reveals that it is too long.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    let file = File::open(path).with_context(cannot_read)?;
    file.take(max_bytes as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(cannot_read)?;
    ensure_within_limit(bytes.len() as u64)?;
    Ok(Some(bytes))
}

/// Atomically creates a private file unless the path exists. Returns whether it created one.
pub fn create_if_missing(path: &Path, bytes: &[u8]) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let temp_file = write_temp_beside(path, bytes, private_file_permissions())
        .with_context(|| failure_message("create", path))?;
    match temp_file.persist_noclobber(path).map_err(io::Error::from) {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error).with_context(|| failure_message("create", path)),
    }
}

/// Atomically replaces a file's contents, and fails if they are no longer `expected`.
///
/// A missing file counts as empty. The file keeps its mode, and a symlink stays a symlink.
pub fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<()> {
    let was_replaced = replace_if_unchanged(path, expected, bytes)
        .with_context(|| failure_message("write", path))?;
    ensure!(
        was_replaced,
        "{} changed just now, so nothing was written; look at it and try again",
        path.display()
    );
    Ok(())
}

fn replace_if_unchanged(path: &Path, expected: &[u8], bytes: &[u8]) -> io::Result<bool> {
    let target = follow_symlinks(path)?;
    let permissions = match unless_missing(fs::metadata(&target))? {
        Some(metadata) => metadata.permissions(),
        None => private_file_permissions(),
    };
    let temp_file = write_temp_beside(&target, bytes, permissions)?;

    // Comparing after the slow write leaves an editor the least time to save in between.
    let current = unless_missing(fs::read(&target))?.unwrap_or_default();
    if current != expected {
        return Ok(false);
    }
    temp_file.persist(&target)?;
    sync_folder(parent_folder(&target))?;
    Ok(true)
}

/// A rename survives a power cut only once its folder is synced.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Writes and syncs a temporary file in the folder of `target`, ready to be renamed to it.
fn write_temp_beside(
    target: &Path,
    bytes: &[u8],
    permissions: Permissions,
) -> io::Result<NamedTempFile> {
    let mut temp_file = temp_file_in(parent_folder(target))?;
    temp_file.write_all(bytes)?;
    temp_file.as_file().set_permissions(permissions)?;
    temp_file.as_file().sync_all()?;
    Ok(temp_file)
}

/// Creates a private temporary file in `folder`, after removing abandoned ones.
pub fn temp_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    remove_abandoned_temp_files(folder);
    tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .tempfile_in(folder)
}

/// Creates a private temporary folder in `folder`, after removing abandoned ones.
pub fn temp_folder_in(folder: &Path) -> Result<TempDir> {
    remove_abandoned_temp_files(folder);
    tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .permissions(Permissions::from_mode(PRIVATE_FOLDER_MODE))
        .tempdir_in(folder)
        .with_context(|| failure_message("write in", folder))
}

/// Removes the temporary files and folders that killed processes left in `folder`. This is only
/// tidying, so a failure does not stop the caller.
fn remove_abandoned_temp_files(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten().filter(is_abandoned_temp_file) {
        let path = entry.path();
        _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// Whether this is the name of one of mudpuppy's temporary files or folders.
pub fn is_temporary(name: &OsStr) -> bool {
    name.to_string_lossy().starts_with(TEMP_PREFIX)
}

fn is_abandoned_temp_file(entry: &DirEntry) -> bool {
    is_temporary(&entry.file_name())
        && time_since_modified(entry).is_some_and(|age| age > ABANDONED_AFTER)
}

fn time_since_modified(entry: &DirEntry) -> Option<Duration> {
    let modified = entry.metadata().ok()?.modified().ok()?;
    modified.elapsed().ok()
}

/// A value that changes whenever a file does, and that is cheap enough to poll.
///
/// It is displayed as an empty string if the file is missing or cannot be examined.
#[derive(Clone, Debug, PartialEq)]
pub struct FileStamp(Option<InodeVersion>);

#[derive(Clone, Debug, PartialEq)]
struct InodeVersion {
    inode: u64,
    size: u64,
    ctime_seconds: i64,
    ctime_nanos: i64,
}

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        let version = fs::metadata(path).ok().map(|metadata| InodeVersion {
            inode: metadata.ino(),
            size: metadata.len(),
            ctime_seconds: metadata.ctime(),
            ctime_nanos: metadata.ctime_nsec(),
        });
        Self(version)
    }
}

impl fmt::Display for FileStamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(InodeVersion {
                inode,
                size,
                ctime_seconds,
                ctime_nanos,
            }) => {
                write!(f, "{inode} {size} {ctime_seconds}.{ctime_nanos}")
            }
            None => Ok(()),
        }
    }
}

/// Turns a "not found" error into `Ok(None)`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Builds the message for a failed file operation: "cannot `verb` `path`", with advice.
pub fn failure_message(verb: &str, path: &Path) -> String {
    format!(
        "cannot {verb} {} (check the path, its permissions and free space)",
        path.display()
    )
}

/// Returns the path that a chain of symlinks ends at. Unlike `canonicalize`, this also works when
/// the target does not exist yet.
fn follow_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_HOPS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = parent_folder(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn parent_folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn private_file_permissions() -> Permissions {
    Permissions::from_mode(PRIVATE_FILE_MODE)
}

#[cfg(test)]
mod tests {
    use std::time::{SystemTime, UNIX_EPOCH};

    use super::*;

    #[test]
    fn an_edit_made_since_the_read_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("SOUL.md");
        fs::write(&path, "hand edit").unwrap();

        assert!(replace(&path, b"what was read", b"proposal").is_err());

        assert_eq!(fs::read_to_string(&path).unwrap(), "hand edit");
        let file_count = fs::read_dir(folder.path()).unwrap().count();
        assert_eq!(file_count, 1, "the temporary file is gone");
    }

    #[test]
    fn a_write_removes_only_old_temporary_files() {
        let folder = tempfile::tempdir().unwrap();
        let create = |name: &str, modified: SystemTime| {
            let path = folder.path().join(name);
            File::create(&path).unwrap().set_modified(modified).unwrap();
            path
        };
        let old_temp_file = create(".mudpuppy-scratch-old", UNIX_EPOCH);
        let new_temp_file = create(".mudpuppy-scratch-new", SystemTime::now());
        let old_other_file = create(".mudpuppy-notes", UNIX_EPOCH);

        create_if_missing(&folder.path().join("SOUL.md"), b"").unwrap();

        assert!(!old_temp_file.exists());
        assert!(new_temp_file.exists());
        assert!(old_other_file.exists());
    }
}
