//! The format of a backup: a GNU tar file, whose first entry is named after the format's version.
//!
//! Version 2 holds files, folders and links. Its last entry is a checksum of all the others.
//! Version 1 holds only files, and ends with a repeat of its first entry.

#[cfg(test)]
mod fuzz;
mod reader;
mod unpack;
mod writer;

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};
pub use unpack::unpack;
pub use writer::ArchiveWriter;

/// The name of the first entry is this, followed by the version.
const MARKER_PREFIX: &str = "mudpuppy-backup-";
const VERSION: u32 = 2;
/// The name of the last entry. No file of the owner's can have it, because a backup takes only
/// mudpuppy's own files from `data`.
const CHECKSUM_NAME: &str = "data/backup.sha256";
const PERMISSION_BITS: u32 = 0o7777;

#[derive(Clone, Debug, PartialEq)]
pub enum EntryKind {
    File { length: u64 },
    Folder,
    Link { target: PathBuf },
}

/// All that a backup records about a file, folder or link, apart from a file's content.
#[derive(Clone, Debug, PartialEq)]
pub struct ArchiveEntry {
    /// The path inside the home.
    pub name: PathBuf,
    pub kind: EntryKind,
    pub mode: u32,
    /// In seconds since 1970.
    pub modified: u64,
}

impl ArchiveEntry {
    pub fn new(name: &Path, kind: EntryKind, metadata: &Metadata) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            mode: metadata.mode() & PERMISSION_BITS,
            modified: metadata.mtime().try_into().unwrap_or(0),
        }
    }

    fn length(&self) -> u64 {
        match self.kind {
            EntryKind::File { length } => length,
            EntryKind::Folder | EntryKind::Link { .. } => 0,
        }
    }
}

/// A running SHA-256 of entries and their content.
#[derive(Default)]
struct Checksum(Sha256);

impl Checksum {
    /// Adds an entry. Its content is added as it is read from the returned reader.
    fn add<R: Read>(&mut self, entry: &ArchiveEntry, content: R) -> HashingReader<'_, R> {
        let (kind, target): (&[u8], _) = match &entry.kind {
            EntryKind::File { .. } => (b"file", Path::new("")),
            EntryKind::Folder => (b"folder", Path::new("")),
            EntryKind::Link { target } => (b"link", target.as_path()),
        };
        let name = entry.name.as_os_str().as_bytes();
        for text in [kind, name, target.as_os_str().as_bytes()] {
            self.0.update(text);
            self.0.update([0]);
        }
        for number in [entry.mode.into(), entry.modified, entry.length()] {
            self.0.update(number.to_be_bytes());
        }
        HashingReader {
            content,
            hash: &mut self.0,
        }
    }

    fn to_hex(&self) -> String {
        hex::encode(self.0.clone().finalize())
    }
}

struct HashingReader<'a, R> {
    content: R,
    hash: &'a mut Sha256,
}

impl<R: Read> Read for HashingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}
