//! Compresses closed audit files.
//!
//! Each block of lines becomes a gzip member of its own. `zcat` reads the file as a whole, and a
//! search unpacks only the blocks that it needs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read as _, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::block::BLOCK_SIZE;
use super::files::{LogFile, compressed_path};
use super::index;
use super::read::LONGEST_LINE;
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::store::Store;

/// The file that was closed last stays plain until `audit.log` has this many bytes. Until then a
/// tail still reads it, and whoever rotated it expects the name that they were told.
const RECENT_LINES_BYTES: u64 = 1 << 20;
/// A process that is killed leaves this file, and the next one writes over it.
const UNFINISHED_FILE: &str = "audit.gz.part";

/// Only the holder of this lock compresses or prunes.
pub struct StorageLock {
    _file: File,
}

impl Store {
    /// Waits for any other process that is compressing or pruning.
    pub fn lock_storage(&self, stop: &StopSignal) -> Result<StorageLock> {
        crate::store::block_until(&self.home, || {
            ensure_not_stopped(stop)?;
            self.try_lock_storage()
        })
    }

    fn try_lock_storage(&self) -> Result<Option<StorageLock>> {
        let file = disk::try_lock(&self.home.data().join("storage.lock"))?;
        Ok(file.map(|file| StorageLock { _file: file }))
    }

    /// Compresses the closed files that are due, unless another process is at it.
    pub fn compress_due_audit_files(&self, stop: &StopSignal) -> Result<()> {
        if self.audit_files_due_for_compression()?.is_empty() {
            return Ok(());
        }
        let Some(lock) = self.try_lock_storage()? else {
            return Ok(());
        };
        for path in self.audit_files_due_for_compression()? {
            self.compress_audit_file(&lock, &path, 0, stop)?;
        }
        Ok(())
    }

    pub fn compress_all_audit_files(&self, lock: &StorageLock, stop: &StopSignal) -> Result<()> {
        remove_file(&self.home.data().join(UNFINISHED_FILE))?;
        for path in self.closed_audit_files()? {
            if path.exists() {
                self.compress_audit_file(lock, &path, 0, stop)?;
            }
        }
        Ok(())
    }

    fn audit_files_due_for_compression(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.closed_audit_files()?;
        if self.audit_log_length() < RECENT_LINES_BYTES {
            paths.pop();
        }
        paths.retain(|path| path.exists());
        Ok(paths)
    }

    /// Replaces a closed file with a compressed copy that lacks its first `dropped_lines`.
    pub(super) fn compress_audit_file(
        &self,
        _: &StorageLock,
        plain_path: &Path,
        dropped_lines: u64,
        stop: &StopSignal,
    ) -> Result<()> {
        let Some(source) = LogFile::open(plain_path)? else {
            return Ok(());
        };
        let target = compressed_path(plain_path);
        let unfinished = self.home.data().join(UNFINISHED_FILE);
        let written = write_copy(&source, dropped_lines, &unfinished, stop).and_then(|()| {
            fs::rename(&unfinished, &target)?;
            Ok(File::open(self.home.data())?.sync_all()?)
        });
        if let Err(error) = written {
            // On a full disk, half a copy would take the last of the space.
            remove_file(&unfinished)?;
            return Err(error.context(disk::failure_message("compress", &source.path)));
        }

        index::discard(&source.path);
        // A backup lists the files and then opens them, both under the write lock. The slow part,
        // freeing the space, happens afterwards, when `source` is closed.
        self.write(|_| remove_file(plain_path))?;
        if let Some(compressed) = LogFile::open(plain_path)? {
            index::summarize_file(&compressed)?;
        }
        Ok(())
    }
}

pub(in crate::store) fn ensure_not_stopped(stop: &StopSignal) -> Result<()> {
    ensure!(!stop.is_requested(), "mudpuppy was told to stop");
    Ok(())
}

/// A missing file is not an error.
pub(super) fn remove_file(path: &Path) -> Result<()> {
    disk::unless_missing(fs::remove_file(path))
        .with_context(|| disk::failure_message("remove", path))?;
    Ok(())
}

fn write_copy(source: &LogFile, dropped_lines: u64, path: &Path, stop: &StopSignal) -> Result<()> {
    let mut text = BufReader::with_capacity(BLOCK_SIZE as usize, source.text());
    for _ in 0..dropped_lines {
        text.skip_until(b'\n')?;
    }
    let file = disk::open_private(path)?;
    file.set_len(0)?;
    let mut output = BufWriter::new(&file);
    // Even an empty file gets one member, or it would not be gzip.
    loop {
        ensure_not_stopped(stop)?;
        let mut member = GzEncoder::new(&mut output, Compression::default());
        member.write_all(&read_block(&mut text)?)?;
        member.finish()?;
        if text.fill_buf()?.is_empty() {
            break;
        }
    }
    output.flush()?;
    Ok(file.sync_all()?)
}

fn read_block(text: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    text.take(BLOCK_SIZE - 1).read_to_end(&mut block)?;
    text.take(LONGEST_LINE as u64)
        .read_until(b'\n', &mut block)?;
    Ok(block)
}
