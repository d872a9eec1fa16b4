//! Finds lines in the log, and reads only the blocks that the index says may have some.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use anyhow::{Context as _, Result};
use memchr::memmem::Finder;

use super::block::{BlockSummary, slice};
use super::files::LogFile;
use super::filter::{ByteSieve, LineFilter};
use super::read::for_each_line;
use super::{AuditEntry, LineOrigin, LoggedCallId, index};
use crate::store::Store;

const CALL_NUMBER_FIELD: &[u8] = br#""callNumber":"#;
/// More than any block has lines.
const POSITIONS_PER_BLOCK: u64 = 1 << 32;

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
    files: Vec<LogFile>,
    blocks: Vec<IndexedBlock>,
}

struct IndexedBlock {
    /// The index of its file.
    file: usize,
    first_position: u64,
    summary: BlockSummary,
}

impl Store {
    pub fn open_audit_log(&self, include_rotated: bool) -> Result<IndexedLog> {
        let mut files = Vec::new();
        for path in self.audit_files(include_rotated)? {
            files.extend(LogFile::open(&path)?);
        }
        let mut blocks = Vec::new();
        for (file, log) in files.iter().enumerate() {
            for summary in index::summarize_file(log).with_context(|| log.read_failure())? {
                blocks.push(IndexedBlock {
                    file,
                    first_position: blocks.len() as u64 * POSITIONS_PER_BLOCK,
                    summary,
                });
            }
        }
        Ok(IndexedLog { files, blocks })
    }

    /// Lists the id and the project of each session that has a project.
    pub fn session_projects(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, project FROM agent_sessions WHERE project IS NOT NULL";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl IndexedLog {
    pub fn malformed_count(&self) -> usize {
        self.blocks.iter().map(|it| it.summary.malformed).sum()
    }

    /// Every origin that some line has.
    pub fn origins(&self) -> HashSet<&LineOrigin> {
        let in_blocks = self.blocks.iter().flat_map(|it| &it.summary.origins);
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
        let mut blocks: Vec<_> = self.blocks.iter().collect();
        if order == ReadingOrder::NewestFirst {
            blocks.reverse();
        }
        for block in blocks {
            let origins = filter.origins_to_read(&block.summary, kinds);
            if origins.is_empty() {
                continue;
            }
            let sieve = ByteSieve::new(filter, &origins);
            let mut lines = self.read_block(block, |_, line| sieve.may_pass(line))?;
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
        for block in &self.blocks {
            let in_block = block
                .summary
                .call_numbers
                .clone()
                .filter(|it| !it.is_empty());
            if in_block.is_some_and(|range| numbers.range(range).next().is_some()) {
                let is_wanted =
                    |position, line: &[u8]| has_wanted_number(line) && !is_known(position);
                lines.extend(self.read_block(block, is_wanted)?);
            }
        }
        lines.retain(|line| line.entry.call_id().is_some_and(|id| calls.contains(&id)));
        Ok(lines)
    }

    /// Parses those lines of a block that `is_wanted` picks by their position and their bytes.
    fn read_block(
        &self,
        block: &IndexedBlock,
        is_wanted: impl Fn(u64, &[u8]) -> bool,
    ) -> Result<Vec<FoundLine>> {
        let mut lines = Vec::new();
        let mut position = block.first_position;
        let log = &self.files[block.file];
        let text = log.decode(slice(&log.file, &block.summary.bytes)?);
        for_each_line(text, |line, _| {
            if is_wanted(position, line)
                && let Some(entry) = AuditEntry::parse(line)
            {
                lines.push(FoundLine { position, entry });
            }
            position += 1;
            Ok(true)
        })
        .with_context(|| log.read_failure())?;
        Ok(lines)
    }
}

fn leading_number(bytes: &[u8]) -> Option<i64> {
    let digits = bytes.split(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}
