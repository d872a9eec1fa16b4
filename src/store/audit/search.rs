//! Finds lines in the log, and reads only the blocks that the index says may have some.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use memchr::memmem::Finder;

use super::block::{BlockSummary, slice};
use super::filter::{ByteSieve, LineFilter};
use super::read::{for_each_line, open};
use super::{AuditEntry, LineOrigin, LoggedCallId, index};
use crate::base::os::disk;
use crate::store::Store;

const CALL_NUMBER_FIELD: &[u8] = br#""callNumber":"#;

/// An entry, not yet masked, and a number that sorts it among all the lines of the log.
pub struct FoundLine {
    pub position: u64,
    pub entry: AuditEntry,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReadingOrder {
    OldestFirst,
    NewestFirst,
}

/// The log as it was when it was opened.
pub struct IndexedLog {
    files: Vec<IndexedFile>,
}

struct IndexedFile {
    path: PathBuf,
    file: File,
    /// The length of all the files before this one.
    offset: u64,
    blocks: Vec<BlockSummary>,
}

impl Store {
    pub fn open_audit_log(&self, include_rotated: bool) -> Result<IndexedLog> {
        let mut files = Vec::new();
        let mut next_offset = 0;
        for path in self.audit_files(include_rotated)? {
            let Some(file) = open(&path)? else {
                continue;
            };
            let blocks = index::summarize_file(&file, &path)
                .with_context(|| disk::failure_message("read", &path))?;
            let offset = next_offset;
            next_offset += blocks.last().map_or(0, |block| block.bytes.end);
            files.push(IndexedFile {
                path,
                file,
                offset,
                blocks,
            });
        }
        Ok(IndexedLog { files })
    }

    /// Lists the log's files, oldest first.
    pub fn audit_files(&self, include_rotated: bool) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        if include_rotated {
            paths = self.audit_archives()?;
        }
        paths.push(self.home.audit_log());
        Ok(paths)
    }

    /// Lists the id and the project of each session that has a project.
    pub fn session_projects(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, project FROM agent_sessions WHERE project IS NOT NULL";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl IndexedLog {
    pub fn malformed_count(&self) -> usize {
        self.blocks().map(|(_, block)| block.malformed).sum()
    }

    /// Every origin that some line has.
    pub fn origins(&self) -> HashSet<&LineOrigin> {
        let in_blocks = self.blocks().flat_map(|(_, block)| &block.origins);
        in_blocks.map(|(origin, _)| origin).collect()
    }

    /// Visits the lines that pass `filter`, until `visit` says to stop.
    pub fn find(
        &self,
        filter: &LineFilter,
        order: ReadingOrder,
        mut visit: impl FnMut(FoundLine) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let kinds = filter.kinds();
        let mut blocks: Vec<_> = self.blocks().collect();
        if order == ReadingOrder::NewestFirst {
            blocks.reverse();
        }
        for (file, block) in blocks {
            let origins = filter.origins_to_read(block, kinds);
            if origins.is_empty() {
                continue;
            }
            let sieve = ByteSieve::new(filter, &origins);
            let mut lines = file.read_block(block, |_, line| sieve.may_pass(line))?;
            lines.retain(|line| filter.accepts(&line.entry));
            if order == ReadingOrder::NewestFirst {
                lines.reverse();
            }
            for line in lines {
                if visit(line)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Returns the lines about these calls, apart from those at positions that are known already.
    pub fn lines_about(
        &self,
        calls: &HashSet<LoggedCallId>,
        is_known: impl Fn(u64) -> bool,
    ) -> Result<Vec<FoundLine>> {
        let numbers: BTreeSet<i64> = calls.iter().map(|call| call.number).collect();
        let field = Finder::new(CALL_NUMBER_FIELD);
        // An agent's arguments may have a field of the same name, so each one is looked at.
        let has_wanted_number = |line: &[u8]| {
            let values = field.find_iter(line);
            let mut found =
                values.filter_map(|at| leading_number(&line[at + field.needle().len()..]));
            found.any(|number| numbers.contains(&number))
        };
        let mut lines = Vec::new();
        for (file, block) in self.blocks() {
            let in_block = block.call_numbers.clone().filter(|it| !it.is_empty());
            if in_block.is_some_and(|range| numbers.range(range).next().is_some()) {
                let is_wanted =
                    |position, line: &[u8]| has_wanted_number(line) && !is_known(position);
                lines.extend(file.read_block(block, is_wanted)?);
            }
        }
        lines.retain(|line| line.entry.call_id().is_some_and(|id| calls.contains(&id)));
        Ok(lines)
    }

    fn blocks(&self) -> impl Iterator<Item = (&IndexedFile, &BlockSummary)> {
        let files = self.files.iter();
        files.flat_map(|file| file.blocks.iter().map(move |block| (file, block)))
    }
}

impl IndexedFile {
    /// Parses those lines of a block that `is_wanted` picks by their position and their bytes.
    fn read_block(
        &self,
        block: &BlockSummary,
        is_wanted: impl Fn(u64, &[u8]) -> bool,
    ) -> Result<Vec<FoundLine>> {
        let mut lines = Vec::new();
        // A block has no more lines than bytes, so its positions stay below those of the next.
        let mut position = self.offset + block.bytes.start;
        for_each_line(slice(&self.file, &block.bytes)?, |line, _| {
            if is_wanted(position, line)
                && let Some(entry) = AuditEntry::parse(line)
            {
                lines.push(FoundLine { position, entry });
            }
            position += 1;
            Ok(true)
        })
        .with_context(|| disk::failure_message("read", &self.path))?;
        Ok(lines)
    }
}

fn leading_number(bytes: &[u8]) -> Option<i64> {
    let digits = bytes.split(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}
