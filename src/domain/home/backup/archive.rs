//! The format of a backup: a tar file of regular files, with a marker as its first and last entry.
//! The last marker shows that the file was not cut off between two entries.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::{Component, Path};

use anyhow::{Context as _, Result, ensure};

use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::os::home::Home;

const MARKER: &str = "mudpuppy-backup-1";

pub struct ArchiveWriter<'a> {
    builder: tar::Builder<BufWriter<&'a File>>,
}

impl<'a> ArchiveWriter<'a> {
    pub fn start(file: &'a File) -> io::Result<Self> {
        let builder = tar::Builder::new(BufWriter::new(file));
        let mut writer = Self { builder };
        writer.add_marker()?;
        Ok(writer)
    }

    /// Adds exactly `length` bytes. If the file has shrunk since it was measured, it is padded with
    /// newlines, because a short entry would corrupt all the later ones.
    pub fn add(&mut self, name: &Path, length: u64, content: impl Read) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(length);
        header.set_mode(0o600);
        header.set_mtime(Timestamp::now().0.unsigned_abs() / 1000);
        let padded = content.chain(io::repeat(b'\n')).take(length);
        self.builder.append_data(&mut header, name, padded)
    }

    /// Ends the archive and waits until it is on the disk.
    pub fn finish(mut self) -> io::Result<()> {
        self.add_marker()?;
        let buffered = self.builder.into_inner()?;
        buffered.into_inner()?.sync_all()
    }

    fn add_marker(&mut self) -> io::Result<()> {
        self.add(Path::new(MARKER), 0, io::empty())
    }
}

/// Unpacks a backup into a new home. After an error, that home may hold some of the files.
pub fn unpack(backup: &Path, home: &Home) -> Result<()> {
    let mut archive = tar::Archive::new(BufReader::new(File::open(backup)?));
    let mut markers = 0;
    for entry in archive.entries()? {
        // The tar crate's error quotes bytes of the file, which would not help the owner.
        let mut entry = entry
            .ok()
            .context("it is not a mudpuppy backup, or it is damaged")?;
        let name = entry.path()?.into_owned();
        let is_marker = name == Path::new(MARKER);
        if is_marker {
            markers += 1;
        }
        ensure!(
            markers > 0 && entry.header().entry_type().is_file() && stays_inside_folder(&name),
            "it is not a mudpuppy backup"
        );
        if !is_marker {
            write_file(&home.root().join(name), &mut entry)?;
        }
    }
    ensure!(
        markers == 2 && home.database().exists(),
        "it is not a complete mudpuppy backup"
    );
    Ok(())
}

/// Refuses an absolute path, and any path with `..` in it.
fn stays_inside_folder(path: &Path) -> bool {
    path.components()
        .all(|component| matches!(component, Component::Normal(_)))
}

fn write_file(path: &Path, content: &mut impl Read) -> Result<()> {
    if let Some(folder) = path.parent() {
        disk::create_folder(folder)?;
    }
    let mut file = disk::open_private(path)?;
    io::copy(content, &mut file)?;
    Ok(file.sync_all()?)
}
