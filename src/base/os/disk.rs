//! Private, atomic file operations.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read as _, Write as _};
use std::os::unix::fs::{
    DirBuilderExt as _, MetadataExt as _, OpenOptionsExt as _, PermissionsExt as _,
};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use tempfile::{NamedTempFile, TempDir};

const PRIVATE_FILE: u32 = 0o600;
const SCRATCH_PREFIX: &str = ".mudpuppy-scratch-";
const ABANDONED_AFTER: Duration = Duration::from_hours(6);

pub fn create_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .with_context(|| failed("create the folder", path))
}

/// Opens for reading and appending, and creates the file with mode 0600 if it is missing.
pub fn open_private(path: &Path) -> Result<File> {
    let opened = OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .mode(PRIVATE_FILE)
        .open(path);
    opened.with_context(|| failed("open", path))
}

/// A lock that many can hold, to show that they are alive.
pub fn lock_shared(path: &Path) -> Result<File> {
    let file = open_private(path)?;
    file.lock_shared()
        .with_context(|| failed("lock", path))
        .map(|()| file)
}

/// Whether anyone holds a shared lock on a file. Asking takes the lock for an instant, so a yes is asked about twice.
pub fn is_shared(path: &Path) -> bool {
    (0..2).all(|_| {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
    })
}

/// Whether some process holds the lock on a file.
pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

/// None if another holds it. The lock lasts as long as the file is open, and dies with its holder.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_private(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(error)) => Err(error).with_context(|| failed("lock", path)),
    }
}

pub fn is_readable_by_others(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.mode() & 0o077 != 0)
}

/// A missing file is left missing.
pub fn make_private(path: &Path) -> Result<()> {
    unless_missing(fs::set_permissions(
        path,
        Permissions::from_mode(PRIVATE_FILE),
    ))
    .map(drop)
    .with_context(|| failed("protect", path))
}

/// None for a missing file.
pub fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    let Some(metadata) =
        unless_missing(fs::metadata(path)).with_context(|| failed("read", path))?
    else {
        return Ok(None);
    };
    // Opening a pipe would block for ever.
    ensure!(
        metadata.is_file(),
        "{} is not a regular file; move it out of the way",
        path.display()
    );
    let mut bytes = Vec::with_capacity(limit.min(metadata.len() as usize) + 1);
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| failed("read", path))?;
    ensure!(
        bytes.len() <= limit,
        "{} is over the limit of {} MiB; shorten it",
        path.display(),
        limit >> 20
    );
    Ok(Some(bytes))
}

/// Writes a whole file unless one is there, and says whether it did.
pub fn create_if_missing(path: &Path, bytes: &[u8]) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let staged = stage(path, bytes, Permissions::from_mode(PRIVATE_FILE))
        .with_context(|| failed("create", path))?;
    match staged.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(lost) => Err(lost.error).with_context(|| failed("create", path)),
    }
}

/// Replaces a file in one step if it still holds `expected` (a missing file holds nothing).
/// Its mode stays, and a symlink stays a symlink.
pub fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<bool> {
        let target = follow_links(path)?;
        let existing = unless_missing(fs::metadata(&target))?;
        let mode = existing.map_or(Permissions::from_mode(PRIVATE_FILE), |metadata| {
            metadata.permissions()
        });
        let staged = stage(&target, bytes, mode)?;
        // Checked after the slow part, to leave the least time for an editor to slip in.
        if unless_missing(fs::read(&target))?.unwrap_or_default() != expected {
            return Ok(false);
        }
        staged.persist(&target)?;
        File::open(folder_of(&target))?.sync_all()?;
        Ok(true)
    };
    if !write().with_context(|| failed("write", path))? {
        bail!(
            "{} changed just now, so nothing was written; look at it and try again",
            path.display()
        );
    }
    Ok(())
}

pub fn scratch_file(folder: &Path) -> io::Result<NamedTempFile> {
    sweep(folder);
    tempfile::Builder::new()
        .prefix(SCRATCH_PREFIX)
        .tempfile_in(folder)
}

pub fn scratch_folder(folder: &Path) -> Result<TempDir> {
    sweep(folder);
    let private = Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix(SCRATCH_PREFIX)
        .permissions(private)
        .tempdir_in(folder)
        .with_context(|| failed("write in", folder))
}

/// Removes the scratch that killed processes have left. Failing to is no reason to stop.
pub fn sweep(folder: &Path) {
    let is_abandoned = |entry: &fs::DirEntry| {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        entry
            .file_name()
            .to_string_lossy()
            .starts_with(SCRATCH_PREFIX)
            && age().is_some_and(|age| age > ABANDONED_AFTER)
    };
    for path in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_abandoned)
        .map(|entry| entry.path())
    {
        _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// Changes whenever the file does; cheap enough to poll.
#[derive(Clone, Debug, PartialEq)]
pub struct FileStamp(Option<(u64, u64, i64, i64)>);

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        Self(
            fs::metadata(path)
                .ok()
                .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())),
        )
    }
}

impl std::fmt::Display for FileStamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.map_or(Ok(()), |(inode, size, seconds, nanos)| {
            write!(f, "{inode} {size} {seconds}.{nanos}")
        })
    }
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn failed(verb: &str, path: &Path) -> String {
    format!(
        "cannot {verb} {} (check the path, its permissions and free space)",
        path.display()
    )
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn stage(target: &Path, bytes: &[u8], mode: Permissions) -> io::Result<NamedTempFile> {
    let mut staged = scratch_file(folder_of(target))?;
    staged.write_all(bytes)?;
    staged.as_file().set_permissions(mode)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_made_since_the_read_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("SOUL.md");
        fs::write(&path, "hand edit").unwrap();
        assert!(replace(&path, b"what was read", b"proposal").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "hand edit");
        assert_eq!(
            fs::read_dir(folder.path()).unwrap().count(),
            1,
            "the staged copy is gone"
        );
    }

    #[test]
    fn only_old_scratch_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [
            ".mudpuppy-scratch-old",
            ".mudpuppy-scratch-new",
            ".mudpuppy-notes",
        ]
        .map(|name| folder.path().join(name));
        let files = paths.each_ref().map(|path| File::create(path).unwrap());
        [0, 2]
            .into_iter()
            .for_each(|old| files[old].set_modified(std::time::UNIX_EPOCH).unwrap());
        create_if_missing(&folder.path().join("SOUL.md"), b"").unwrap();
        assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
    }
}
