//! The index beside each log file: one JSON line for each of its finished blocks.
//!
//! It is a cache, made from the log alone. Whatever part of it is missing, damaged or about another
//! file is worked out again, so it is never synced, and failing to write it fails nothing else.

use std::fs::{self, File};
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::block::{BLOCK_SIZE, BlockSummary, block_end};
use super::files::LogFile;
use super::read::{ReverseLines, open};
use crate::base::os::disk;

/// A writer of the log indexes no more than this. A longer backlog is left to the next search.
const MAX_WRITER_BACKLOG: u64 = 4 * BLOCK_SIZE;
/// A summary that is longer than this is taken for damage.
const LONGEST_SUMMARY: u64 = 16 << 20;

fn index_path(log: &Path) -> PathBuf {
    log.with_extension("index")
}

/// Sums up the whole file, reading only what its index lacks, and brings the index up to date.
pub(super) fn summarize_file(log_file: &LogFile) -> Result<Vec<BlockSummary>> {
    let log = &log_file.file;
    let length = log_file.length;
    let mut blocks = Vec::new();
    let mut writer = None;
    if length >= BLOCK_SIZE || log_file.is_compressed {
        let path = index_path(&log_file.path);
        // The lock comes first, so that nobody adds to the index after it has been read.
        writer = warn_on_error(disk::try_lock(&path)).flatten();
        let stored = warn_on_error(read_valid_part(&path, log)).unwrap_or_default();
        writer = writer.filter(|index| warn_on_error(cut_to(index, stored.length)).is_some());
        blocks = stored.blocks;
    }

    let mut start = blocks.last().map_or(0, |block| block.bytes.end);
    while let Some(block) = next_whole_block(log_file, start)? {
        writer = writer.filter(|index| warn_on_error(append(index, &block)).is_some());
        start = block.bytes.end;
        blocks.push(block);
    }
    if start < length && log_file.is_compressed {
        blocks.push(BlockSummary {
            malformed: 1,
            ..BlockSummary::default()
        });
    } else if start < length {
        blocks.push(BlockSummary::read(log, start..length)?);
    }
    Ok(blocks)
}

/// A damaged gzip member ends the blocks of its file, so that a search still finds all the rest.
fn next_whole_block(log: &LogFile, start: u64) -> Result<Option<BlockSummary>> {
    if start >= log.length {
        return Ok(None);
    }
    if log.is_compressed {
        let block = BlockSummary::read_compressed(&log.file, start..log.length);
        return Ok(warn_on_error(block.with_context(|| log.read_failure())));
    }
    let end = block_end(&log.file, start, log.length)?;
    end.map(|end| BlockSummary::read(&log.file, start..end))
        .transpose()
}

/// Indexes the block that an append has finished, if it has finished one. Most have not, and cost
/// nothing here.
pub(super) fn note_growth(log: &File, log_path: &Path, old_length: u64, new_length: u64) {
    if old_length / BLOCK_SIZE != new_length / BLOCK_SIZE {
        warn_on_error(add_latest_blocks(log, log_path, new_length));
    }
}

/// Lets the index follow its log to a new name.
pub(super) fn rename(old_log: &Path, new_log: &Path) {
    let renamed = fs::rename(index_path(old_log), index_path(new_log));
    warn_on_error(disk::unless_missing(renamed).map_err(Into::into));
}

/// Has the next search read the whole log again.
pub(super) fn discard(log: &Path) {
    let removed = fs::remove_file(index_path(log));
    warn_on_error(disk::unless_missing(removed).map_err(Into::into));
}

fn add_latest_blocks(log: &File, log_path: &Path, length: u64) -> Result<()> {
    let Some(index) = disk::try_lock(&index_path(log_path))? else {
        return Ok(());
    };
    let mut lines_from_end = ReverseLines::new(&index)?;
    let is_torn = lines_from_end.next_line()?.is_some_and(|it| !it.is_empty());
    let last_line = lines_from_end.next_line()?.unwrap_or_default();
    let mut start = match serde_json::from_slice::<BlockSummary>(&last_line) {
        Ok(last) if !is_torn && last.is_still_in(log)? => last.bytes.end,
        _ if length <= MAX_WRITER_BACKLOG => {
            cut_to(&index, 0)?;
            0
        }
        _ => return Ok(()),
    };
    if length.saturating_sub(start) > MAX_WRITER_BACKLOG {
        return Ok(());
    }
    while let Some(end) = block_end(log, start, length)? {
        append(&index, &BlockSummary::read(log, start..end)?)?;
        start = end;
    }
    Ok(())
}

#[derive(Default)]
struct StoredIndex {
    blocks: Vec<BlockSummary>,
    /// How many bytes of the index file those take.
    length: u64,
}

/// Reads summaries for as long as they are whole and follow each other. Returns none if the last of
/// them is not about this log.
fn read_valid_part(path: &Path, log: &File) -> Result<StoredIndex> {
    let mut stored = StoredIndex::default();
    let Some(index) = open(path)? else {
        return Ok(stored);
    };
    let mut reader = BufReader::with_capacity(BLOCK_SIZE as usize, index);
    let mut line = Vec::new();
    let mut start = 0;
    while reader
        .by_ref()
        .take(LONGEST_SUMMARY)
        .read_until(b'\n', &mut line)?
        > 0
        && line.ends_with(b"\n")
        && let Ok(block) = serde_json::from_slice::<BlockSummary>(&line)
        && block.bytes.start == start
        && !block.bytes.is_empty()
    {
        start = block.bytes.end;
        stored.length += line.len() as u64;
        stored.blocks.push(block);
        line.clear();
    }
    match stored.blocks.last() {
        Some(last) if last.is_still_in(log)? => Ok(stored),
        _ => Ok(StoredIndex::default()),
    }
}

fn cut_to(index: &File, length: u64) -> Result<()> {
    if index.metadata()?.len() != length {
        index.set_len(length)?;
    }
    Ok(())
}

fn append(mut index: &File, block: &BlockSummary) -> Result<()> {
    let mut line = serde_json::to_vec(block)?;
    line.push(b'\n');
    Ok(index.write_all(&line)?)
}

fn warn_on_error<T>(result: Result<T>) -> Option<T> {
    let warn = |error: &anyhow::Error| tracing::warn!("the audit index is not kept up: {error:#}");
    result.inspect_err(warn).ok()
}
