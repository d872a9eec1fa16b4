//! Reads the audit log: backwards from its end, forwards from its start, and as it grows.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Read, Seek as _, SeekFrom};
use std::os::unix::fs::{FileExt as _, MetadataExt as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::AuditEntry;
use super::files::LogFile;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::store::Store;

const READ_BUFFER_SIZE: usize = 64 << 10;
/// mudpuppy's own lines are far shorter. A longer line is damage, and is never held in memory.
pub(super) const LONGEST_LINE: usize = 16 << 20;
/// What the readers return in place of a line that is too long.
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
            None if line.trim_ascii().is_empty() => {}
            None => self.malformed += 1,
        }
    }
}

/// Reads lines from last to first. The first one returned is whatever follows the final newline, so
/// it is usually empty.
pub(super) struct ReverseLines<'a> {
    file: &'a File,
    length: u64,
    /// How many bytes at the start of the file have not been read yet.
    unread: u64,
    /// Bytes that were read and not yet returned. `None` once the first line has been returned.
    buffer: Option<Vec<u8>>,
}

impl<'a> ReverseLines<'a> {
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
            // Doubling the step keeps the time for one enormous line linear.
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

    /// Reads on until `batch` has `count` entries, and then puts them in the order of the file.
    fn read_entries(&mut self, batch: &mut AuditBatch, count: usize) -> io::Result<()> {
        while batch.entries.len() < count
            && let Some(line) = self.next_line()?
        {
            batch.push(&line);
        }
        batch.entries.reverse();
        Ok(())
    }
}

/// Calls `visit` with each line, without its line end, and with whether it had one. Stops when
/// `visit` returns false.
pub(super) fn for_each_line(
    from: impl Read,
    mut visit: impl FnMut(&[u8], bool) -> Result<bool>,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(READ_BUFFER_SIZE, from);
    let mut line = Vec::new();
    loop {
        // Nearly every line is whole in the buffer, and is visited there without being copied.
        let buffered = reader.fill_buf()?;
        if let Some(length) = memchr::memchr(b'\n', buffered) {
            if !visit(without_return(&buffered[..length]), true)? {
                return Ok(());
            }
            reader.consume(length + 1);
            continue;
        }

        line.clear();
        let mut bounded = reader.by_ref().take(LONGEST_LINE as u64);
        if bounded.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
            line = [OVERLONG, b"\n"].concat();
        }
        let keeps_going = match line.strip_suffix(b"\n") {
            Some(body) => visit(without_return(body), true)?,
            None => visit(&line, false)?,
        };
        if !keeps_going {
            return Ok(());
        }
    }
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Visits every entry of a file, one at a time, and returns the number of malformed lines.
pub fn scan(path: &Path, mut visit: impl FnMut(AuditEntry) -> Result<()>) -> Result<usize> {
    let Some(log) = LogFile::open(path)? else {
        return Ok(0);
    };
    let mut lines = AuditBatch::default();
    for_each_line(log.text(), |line, _| {
        lines.push(line);
        if let Some(entry) = lines.entries.pop() {
            visit(entry)?;
        }
        Ok(true)
    })
    .with_context(|| log.read_failure())?;
    Ok(lines.malformed)
}

/// Reads the last `count` entries without the database, which takes longer to open than they take
/// to read. Returns `None` unless `audit.log` is up to date and has that many.
pub fn quick_tail(home: &Home, count: usize) -> Option<AuditBatch> {
    if waiting_lines_marker(home).exists() || Store::ensure_exists(home).is_err() {
        return None;
    }
    // The caller meets any error again when it reads through the store.
    let (_, tail) = AuditFollower::start(&home.audit_log(), count).ok()?;
    (tail.entries.len() == count).then_some(tail)
}

/// This file exists while lines that could not be appended wait in the database.
fn waiting_lines_marker(home: &Home) -> PathBuf {
    home.data().join("audit.waiting")
}

impl Store {
    pub(in crate::store) fn note_whether_audit_lines_wait(&self, are_waiting: bool) {
        let marker = waiting_lines_marker(&self.home);
        let noted = match (are_waiting, marker.exists()) {
            (true, false) => disk::open_private(&marker).map(drop),
            (false, true) => fs::remove_file(&marker).map_err(Into::into),
            _ => Ok(()),
        };
        if let Err(error) = noted {
            tracing::warn!("cannot note whether audit lines are waiting: {error:#}");
        }
    }

    /// Starts to follow the log, with its last `count` entries. If `audit.log` has fewer, the rest
    /// come from the current files before it.
    pub fn follow_audit_log(&self, count: usize) -> Result<(AuditFollower, AuditBatch)> {
        let (follower, mut tail) = AuditFollower::start(&self.home.audit_log(), count)?;
        if tail.entries.len() == count {
            return Ok((follower, tail));
        }
        for path in self.recorded_audit_files(false)?.iter().rev() {
            let wanted = count - tail.entries.len();
            if wanted == 0 {
                break;
            }
            let Some(log) = LogFile::open(path)? else {
                continue;
            };
            let mut earlier = last_entries(&log, wanted).with_context(|| log.read_failure())?;
            // This may be the file that was just read as `audit.log`.
            if let Some(first_read) = tail.entries.first().and_then(|entry| entry.seq) {
                earlier.entries.retain(|entry| entry.seq < Some(first_read));
            }
            tail.entries.splice(..0, earlier.entries);
            tail.malformed += earlier.malformed;
        }
        Ok((follower, tail))
    }
}

fn last_entries(closed: &LogFile, count: usize) -> Result<AuditBatch> {
    let mut batch = AuditBatch::default();
    if !closed.is_compressed {
        ReverseLines::new(&closed.file)?.read_entries(&mut batch, count)?;
        return Ok(batch);
    }
    let mut last_lines = VecDeque::new();
    for_each_line(closed.text(), |line, _| {
        if last_lines.len() == count {
            last_lines.pop_front();
        }
        last_lines.push_back(line.to_vec());
        Ok(true)
    })?;
    for line in last_lines {
        batch.push(&line);
    }
    Ok(batch)
}

pub(super) fn open(path: &Path) -> Result<Option<File>> {
    disk::unless_missing(File::open(path)).with_context(|| disk::failure_message("read", path))
}

/// Reads the log as it grows, like `tail -F`. After a rotation it finishes the old file and goes on
/// with the new one.
pub struct AuditFollower {
    path: PathBuf,
    file: Option<File>,
    /// Just past the last whole line that was read.
    offset: u64,
    /// The bytes just before `offset`. If the file has other bytes there, it was truncated, even if
    /// it has grown past `offset` again.
    last_bytes_read: Vec<u8>,
}

impl AuditFollower {
    /// Starts with the last `count` entries.
    fn start(path: &Path, count: usize) -> Result<(Self, AuditBatch)> {
        let mut follower = Self {
            path: path.to_owned(),
            file: open(path)?,
            offset: 0,
            last_bytes_read: Vec::new(),
        };
        let lines = follower
            .read_tail(count)
            .with_context(|| disk::failure_message("read", path))?;
        Ok((follower, lines))
    }

    /// Returns the entries that were appended since the last call.
    pub fn poll(&mut self) -> Result<AuditBatch> {
        let mut lines = AuditBatch::default();
        // This comes first. A file that is closed by now gets no more lines after it is read.
        let inode_at_path = fs::metadata(&self.path).ok().map(|file| file.ino());
        let is_at_end = self.read_new_lines(&mut lines)?;
        if !is_at_end {
            return Ok(lines);
        }
        let open_inode = self
            .file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .map(|file| file.ino());
        if inode_at_path.is_some() && inode_at_path != open_inode {
            // The log was rotated.
            self.file = open(&self.path)?;
            self.offset = 0;
            self.last_bytes_read.clear();
            self.read_new_lines(&mut lines)?;
        }
        Ok(lines)
    }

    fn read_tail(&mut self, count: usize) -> io::Result<AuditBatch> {
        let mut lines = AuditBatch::default();
        let Some(file) = &self.file else {
            return Ok(lines);
        };
        let mut lines_from_end = ReverseLines::new(file)?;
        let unfinished = lines_from_end.next_line()?.unwrap_or_default();
        self.offset = lines_from_end.length;
        if count > 0 {
            lines.push(&unfinished);
        }
        // If it is not a whole entry, it is still being written and has to be read again later.
        if lines.entries.is_empty() && unfinished != OVERLONG {
            self.offset -= unfinished.len() as u64;
        }
        lines_from_end.read_entries(&mut lines, count)?;
        self.last_bytes_read = bytes_before(file, self.offset).unwrap_or_default();
        Ok(lines)
    }

    /// Reads a bounded amount, and says whether that reached the end of the file.
    fn read_new_lines(&mut self, lines: &mut AuditBatch) -> Result<bool> {
        let Some(mut file) = self.file.as_ref() else {
            return Ok(true);
        };
        if bytes_before(file, self.offset).as_ref() != Some(&self.last_bytes_read) {
            self.offset = 0;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let mut grown = Vec::new();
        file.take(LONGEST_LINE as u64)
            .read_to_end(&mut grown)
            .with_context(|| disk::failure_message("read", &self.path))?;
        let is_at_end = grown.len() < LONGEST_LINE;
        let whole = match memchr::memrchr(b'\n', &grown) {
            Some(newline) => newline + 1,
            // The last line is still being written.
            None if is_at_end => 0,
            // The line is overlong, so skip this much of it.
            None => grown.len(),
        };
        for line in grown[..whole].split(|byte| *byte == b'\n') {
            lines.push(line);
        }
        self.offset += whole as u64;
        self.last_bytes_read = bytes_before(file, self.offset).unwrap_or_default();
        Ok(is_at_end)
    }
}

/// Reads a few bytes that end at `offset`. Returns `None` if the file is now shorter than that.
pub(super) fn bytes_before(file: &File, offset: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; offset.min(128) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}
