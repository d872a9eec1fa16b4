//! Writes the entries of a backup.

use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt as _;
use std::path::Path;

use tar::{EntryType, Header};

use super::{ArchiveEntry, CHECKSUM_NAME, Checksum, EntryKind, MARKER_PREFIX, VERSION};
use crate::base::model::Timestamp;

/// The size of the two fields for names in a tar header.
const NAME_FIELD_BYTES: usize = 100;

pub struct ArchiveWriter<W: Write> {
    builder: tar::Builder<W>,
    checksum: Checksum,
}

impl<W: Write> ArchiveWriter<W> {
    pub fn start(output: W) -> io::Result<Self> {
        let mut writer = Self {
            builder: tar::Builder::new(output),
            checksum: Checksum::default(),
        };
        writer.add_own_file(&format!("{MARKER_PREFIX}{VERSION}"), "")?;
        Ok(writer)
    }

    /// Adds an entry with exactly the length that it states. A file that has shrunk since it was
    /// measured is padded with newlines, because a short entry would corrupt all the later ones.
    pub fn add(&mut self, entry: &ArchiveEntry, content: impl Read) -> io::Result<()> {
        let padded = content.chain(io::repeat(b'\n')).take(entry.length());
        append(&mut self.builder, entry, self.checksum.add(entry, padded))
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.add_own_file(CHECKSUM_NAME, &self.checksum.to_hex())?;
        self.builder.into_inner()
    }

    /// Adds an entry that belongs to the format, and that the checksum does not cover.
    fn add_own_file(&mut self, name: &str, text: &str) -> io::Result<()> {
        let entry = ArchiveEntry {
            name: name.into(),
            kind: EntryKind::File {
                length: text.len() as u64,
            },
            mode: 0o600,
            modified: Timestamp::now().0.unsigned_abs() / 1000,
        };
        append(&mut self.builder, &entry, text.as_bytes())
    }
}

/// The tar crate's setters tidy a path, and a link's target has to come back byte for byte. So the
/// names are filled in here.
fn append(
    builder: &mut tar::Builder<impl Write>,
    entry: &ArchiveEntry,
    content: impl Read,
) -> io::Result<()> {
    let entry_type = match entry.kind {
        EntryKind::File { .. } => EntryType::Regular,
        EntryKind::Folder => EntryType::Directory,
        EntryKind::Link { .. } => EntryType::Symlink,
    };
    let mut header = new_header(entry_type, entry.length());
    header.set_mode(entry.mode);
    header.set_mtime(entry.modified);
    header.as_old_mut().name = name_field(builder, EntryType::GNULongName, &entry.name)?;
    if let EntryKind::Link { target } = &entry.kind {
        header.as_old_mut().linkname = name_field(builder, EntryType::GNULongLink, target)?;
    }
    header.set_cksum();
    builder.append(&header, content)
}

/// Returns as much of a name as a header holds. A longer name is first written out whole, as an
/// entry of the type `long_type`.
fn name_field(
    builder: &mut tar::Builder<impl Write>,
    long_type: EntryType,
    name: &Path,
) -> io::Result<[u8; NAME_FIELD_BYTES]> {
    let name = name.as_os_str().as_bytes();
    if name.len() > NAME_FIELD_BYTES {
        let terminated = [name, b"\0"].concat();
        let mut header = new_header(long_type, terminated.len() as u64);
        header.as_old_mut().name = fill_field(b"././@LongLink");
        header.set_cksum();
        builder.append(&header, terminated.as_slice())?;
    }
    Ok(fill_field(name))
}

fn fill_field(name: &[u8]) -> [u8; NAME_FIELD_BYTES] {
    std::array::from_fn(|index| name.get(index).copied().unwrap_or(0))
}

fn new_header(entry_type: EntryType, length: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_size(length);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header
}
