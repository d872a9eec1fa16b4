//! Reading the audit file: from its end, from its start, and as it grows.

use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Read, Seek as _, SeekFrom};
use std::os::unix::fs::{FileExt as _, MetadataExt as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::AuditEntry;
use crate::base::os::disk;

const STEP: usize = 64 << 10;
/// Ours are far shorter. A longer one is damage, and is never held in memory.
const LONGEST_LINE: usize = 16 << 20;
/// Stands for such a line.
pub(super) const OVERLONG: &[u8] = b"(a line of over 16 MiB)";

/// Entries, oldest first, and how many malformed lines were skipped among them.
#[derive(Debug, Default)]
pub struct AuditBatch {
    pub entries: Vec<AuditEntry>,
    pub malformed: usize,
}

impl AuditBatch {
    fn push(&mut self, line: &[u8]) {
        match AuditEntry::parse(line) {
            Some(entry) => self.entries.push(entry),
            None => self.malformed += usize::from(!line.trim_ascii().is_empty()),
        }
    }
}

/// Lines from last to first. The first one returned is whatever follows the final newline.
pub(super) struct Backwards<'a> {
    file: &'a File,
    length: u64,
    unread: u64,
    buffer: Option<Vec<u8>>,
}

impl<'a> Backwards<'a> {
    pub fn new(file: &'a File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self {
            file,
            length,
            unread: length,
            buffer: Some(Vec::new()),
        })
    }

    pub fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut is_overlong = false;
        let or_overlong = |line, is_overlong| if is_overlong { OVERLONG.to_vec() } else { line };
        while let Some(buffer) = &mut self.buffer {
            if let Some(newline) = memchr::memrchr(b'\n', buffer) {
                let line = buffer.split_off(newline + 1);
                buffer.pop();
                return Ok(Some(or_overlong(line, is_overlong)));
            }
            if self.unread == 0 {
                break;
            }
            if buffer.len() > LONGEST_LINE {
                is_overlong = true;
                buffer.clear();
            }
            // Doubling keeps one enormous line linear.
            let step = self.unread.min(buffer.len().max(4096) as u64);
            self.unread -= step;
            let mut earlier = vec![0; step as usize];
            self.file.read_exact_at(&mut earlier, self.unread)?;
            earlier.append(buffer);
            *buffer = earlier;
        }
        Ok(self
            .buffer
            .take()
            .map(|line| or_overlong(line, is_overlong)))
    }
}

/// Calls `visit` with each line, without its line end, and with whether it had one.
pub(super) fn each_line(
    from: impl Read,
    mut visit: impl FnMut(&[u8], bool) -> Result<bool>,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(STEP, from);
    let mut line = Vec::new();
    while reader
        .by_ref()
        .take(LONGEST_LINE as u64)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
            line = [OVERLONG, b"\n"].concat();
        }
        let body = line.strip_suffix(b"\n");
        if !visit(
            body.map_or(&line, |body| body.strip_suffix(b"\r").unwrap_or(body)),
            body.is_some(),
        )? {
            break;
        }
        line.clear();
    }
    Ok(())
}

/// Visits every entry of a file in flat memory, and returns the number of malformed lines.
pub fn scan(path: &Path, mut visit: impl FnMut(AuditEntry) -> Result<()>) -> Result<usize> {
    let Some(file) = open(path)? else {
        return Ok(0);
    };
    let mut lines = AuditBatch::default();
    each_line(file, |line, _| {
        lines.push(line);
        lines
            .entries
            .pop()
            .map_or(Ok(()), &mut visit)
            .map(|()| true)
    })?;
    Ok(lines.malformed)
}

pub(super) fn open(path: &Path) -> Result<Option<File>> {
    disk::unless_missing(File::open(path)).with_context(|| disk::failed("read", path))
}

/// Follows the path, not the file: after a rotation it finishes the old file and starts on the new one.
pub struct AuditFollower {
    path: PathBuf,
    file: Option<File>,
    /// Just past the last whole line that was read.
    offset: u64,
    /// The bytes before `offset`. If they differ now, the file was cut, even if it has grown again since.
    landmark: Vec<u8>,
}

impl AuditFollower {
    /// Starts with the last `count` entries.
    pub fn start(path: &Path, count: usize) -> Result<(Self, AuditBatch)> {
        let mut follower = Self {
            path: path.to_owned(),
            file: open(path)?,
            offset: 0,
            landmark: Vec::new(),
        };
        let lines = follower
            .read_tail(count)
            .with_context(|| disk::failed("read", path))?;
        Ok((follower, lines))
    }

    pub fn poll(&mut self) -> Result<AuditBatch> {
        let mut lines = AuditBatch::default();
        if !self.read_on(&mut lines)? {
            return Ok(lines);
        }
        let at_path = fs::metadata(&self.path).ok().map(|file| file.ino());
        let held = self
            .file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .map(|file| file.ino());
        if at_path.is_some() && at_path != held {
            (self.file, self.offset, self.landmark) = (open(&self.path)?, 0, Vec::new());
            self.read_on(&mut lines)?;
        }
        Ok(lines)
    }

    fn read_tail(&mut self, count: usize) -> io::Result<AuditBatch> {
        let mut lines = AuditBatch::default();
        let Some(file) = &self.file else {
            return Ok(lines);
        };
        let mut backwards = Backwards::new(file)?;
        let unfinished = backwards.next_line()?.unwrap_or_default();
        self.offset = backwards.length;
        if count > 0 {
            lines.push(&unfinished);
        }
        // Unless it is a whole entry that only lacks its newline, the rest of it may still come.
        if lines.entries.is_empty() && unfinished != OVERLONG {
            self.offset -= unfinished.len() as u64;
        }
        while lines.entries.len() < count
            && let Some(line) = backwards.next_line()?
        {
            lines.push(&line);
        }
        lines.entries.reverse();
        self.landmark = landmark(file, self.offset).unwrap_or_default();
        Ok(lines)
    }

    /// False if there is more than fits in one go.
    fn read_on(&mut self, lines: &mut AuditBatch) -> Result<bool> {
        let Some(mut file) = self.file.as_ref() else {
            return Ok(true);
        };
        if landmark(file, self.offset).as_ref() != Some(&self.landmark) {
            self.offset = 0;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let mut grown = Vec::new();
        file.take(LONGEST_LINE as u64)
            .read_to_end(&mut grown)
            .with_context(|| disk::failed("read", &self.path))?;
        let is_all = grown.len() < LONGEST_LINE;
        let whole = memchr::memrchr(b'\n', &grown)
            .map_or(if is_all { 0 } else { grown.len() }, |newline| newline + 1);
        grown[..whole]
            .split(|byte| *byte == b'\n')
            .for_each(|line| lines.push(line));
        self.offset += whole as u64;
        self.landmark = landmark(file, self.offset).unwrap_or_default();
        Ok(is_all)
    }
}

/// None if the file is now shorter than `offset`.
fn landmark(file: &File, offset: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; offset.min(128) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}
