//! Reads the entries of a backup, and checks that it is whole.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt as _;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use tar::EntryType;

use super::{ArchiveEntry, CHECKSUM_NAME, Checksum, EntryKind, MARKER_PREFIX, VERSION};

/// No system has longer paths. The tar crate would read a name of any length into memory.
const MAX_NAME_BYTES: u64 = 4096;
/// A SHA-256 in hexadecimal.
const CHECKSUM_BYTES: u64 = 64;

const NOT_A_BACKUP: &str = "it is not a mudpuppy backup";
const CUT_SHORT: &str = "it is not a complete mudpuppy backup: the file is cut short";
const DAMAGED: &str = "it is damaged or cut short";

/// Calls `visit` with each entry and its content. The entries can be trusted only once this has
/// returned without an error, but no name that is passed on is absolute or has `..` in it.
pub fn read_entries(
    backup: impl Read,
    mut visit: impl FnMut(&ArchiveEntry, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let mut archive = tar::Archive::new(backup);
    let mut entries = archive.entries()?.raw(true);
    let first = next_entry(&mut entries).map_err(|error| explain(error, NOT_A_BACKUP))?;
    let (marker, _) = first.context(NOT_A_BACKUP)?;
    let has_checksum = version_of(&marker)? >= 2;
    let last_name = if has_checksum {
        Path::new(CHECKSUM_NAME)
    } else {
        &marker.name
    };

    let mut checksum = Checksum::default();
    loop {
        let next = next_entry(&mut entries).map_err(|error| explain(error, DAMAGED))?;
        let (entry, content) = next.context(CUT_SHORT)?;
        if entry.name == last_name {
            if has_checksum {
                check_sum(&checksum, content)?;
            }
            break;
        }
        ensure!(
            stays_inside_folder(&entry.name),
            "its entry {} leads out of the home",
            entry.name.display()
        );
        let mut content = checksum.add(&entry, content).take(entry.length());
        visit(&entry, &mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        ensure!(content.limit() == 0, CUT_SHORT);
    }
    ensure!(
        entries.next().is_none(),
        "it is damaged: something follows its last entry"
    );
    Ok(())
}

fn version_of(marker: &ArchiveEntry) -> Result<u32> {
    let name = marker.name.to_str();
    let digits = name.and_then(|name| name.strip_prefix(MARKER_PREFIX));
    let version = digits.and_then(|digits| digits.parse().ok());
    let version: u32 = version.filter(|&it| it > 0).context(NOT_A_BACKUP)?;
    ensure!(
        version <= VERSION,
        "a newer mudpuppy wrote it (backup format {version}); upgrade this one"
    );
    Ok(version)
}

fn check_sum(computed: &Checksum, stored: impl Read) -> Result<()> {
    let mut digits = Vec::new();
    stored.take(CHECKSUM_BYTES).read_to_end(&mut digits)?;
    ensure!(digits.len() as u64 == CHECKSUM_BYTES, CUT_SHORT);
    ensure!(
        digits == computed.to_hex().as_bytes(),
        "it is damaged: its content does not match its checksum"
    );
    Ok(())
}

/// Reads the next entry, together with the entries before it that hold its long names.
fn next_entry<'a, R: Read>(
    entries: &mut tar::Entries<'a, R>,
) -> Result<Option<(ArchiveEntry, tar::Entry<'a, R>)>> {
    let mut long_name = None;
    let mut long_target = None;
    for raw in entries {
        let mut raw = raw?;
        let header = raw.header().clone();
        let kind = match header.entry_type() {
            EntryType::GNULongName => {
                long_name = Some(read_long_name(&mut raw)?);
                continue;
            }
            EntryType::GNULongLink => {
                long_target = Some(read_long_name(&mut raw)?);
                continue;
            }
            EntryType::Regular => EntryKind::File { length: raw.size() },
            EntryType::Directory => EntryKind::Folder,
            EntryType::Symlink => {
                let short_target = header.link_name_bytes().unwrap_or_default();
                let target = long_target.unwrap_or_else(|| path_from(short_target.into_owned()));
                EntryKind::Link { target }
            }
            _ => bail!("an entry is not a file, a folder or a symbolic link"),
        };
        let entry = ArchiveEntry {
            name: long_name.unwrap_or_else(|| path_from(header.path_bytes().into_owned())),
            kind,
            mode: header.mode()?,
            modified: header.mtime()?,
        };
        return Ok(Some((entry, raw)));
    }
    Ok(None)
}

fn read_long_name(entry: &mut tar::Entry<impl Read>) -> Result<PathBuf> {
    ensure!(
        entry.size() <= MAX_NAME_BYTES,
        "a name is over the limit of {MAX_NAME_BYTES} bytes"
    );
    let mut name = Vec::new();
    entry.read_to_end(&mut name)?;
    name.pop_if(|last| *last == 0);
    Ok(path_from(name))
}

fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Says what an error means for the backup. The tar crate's own messages are left out, because
/// they quote bytes of the file, which would not help the owner.
fn explain(error: anyhow::Error, meaning: &'static str) -> anyhow::Error {
    match error.downcast_ref::<io::Error>() {
        Some(cause) if cause.raw_os_error().is_some() => error.context("it cannot be read"),
        Some(_) => anyhow!(meaning),
        None => error.context(meaning),
    }
}

fn stays_inside_folder(path: &Path) -> bool {
    let is_plain = |component| matches!(component, Component::Normal(_));
    !path.as_os_str().is_empty() && path.components().all(is_plain)
}
