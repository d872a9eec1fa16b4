//! Takes the oldest lines off the audit log, so that the rest still verifies.
//!
//! The cut is first recorded, in the chain and in the database. Only then do the lines go, and
//! until they have, `verify` passes over them.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use rusqlite::params;

use super::compress::{StorageLock, remove_file};
use super::entry::{AuditEntry, ChainLink, ChainPosition};
use super::files::{LogFile, compressed_path, name_of};
use super::read::for_each_line;
use super::{AuditEvent, index};
use crate::base::model::{Actor, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::store::{PruneCounts, Store, Tx};

const TIMESTAMP_FIELD: &[u8] = br#"{"timestamp":"#;

/// The lines from the start of the log up to the first one that is not old.
pub struct AuditCut {
    pub lines: u64,
    /// The files that go altogether.
    whole_files: Vec<PathBuf>,
    /// The file after those, and how many of its lines go.
    split_file: Option<(PathBuf, u64)>,
    /// Where the chain starts afterwards.
    start: ChainPosition,
}

impl AuditCut {
    pub fn first_kept_seq(&self) -> i64 {
        self.start.seq
    }
}

/// What one file has before its first line that is not old.
#[derive(Default)]
struct OldLines {
    /// Up to the last old line. Lines without a time go with the old ones that follow them.
    count: u64,
    last_chained: Vec<u8>,
    has_newer_line: bool,
}

impl OldLines {
    fn of(path: &Path, before: Timestamp) -> Result<Self> {
        let mut old = Self::default();
        let Some(log) = LogFile::open(path)? else {
            return Ok(old);
        };
        let mut line_number = 0;
        for_each_line(log.text(), |line, _| {
            line_number += 1;
            match time_of(line) {
                Some(time) if time >= before => old.has_newer_line = true,
                Some(_) => {
                    old.count = line_number;
                    if ChainLink::of(line).is_some() {
                        line.clone_into(&mut old.last_chained);
                    }
                }
                None => {}
            }
            Ok(!old.has_newer_line)
        })
        .with_context(|| log.read_failure())?;
        Ok(old)
    }

    fn position_after(&self) -> Option<ChainPosition> {
        let entry = AuditEntry::parse(&self.last_chained)?;
        Some(ChainPosition {
            seq: entry.seq?.checked_add(1)?,
            prev: entry.hash?,
        })
    }
}

/// mudpuppy's own lines start with their time, and need no JSON parser.
fn time_of(line: &[u8]) -> Option<Timestamp> {
    let leading = || {
        let rest = line.strip_prefix(TIMESTAMP_FIELD)?;
        let digits = &rest[..memchr::memchr(b',', rest)?];
        str::from_utf8(digits).ok()?.parse().ok().map(Timestamp)
    };
    leading().or_else(|| Some(AuditEntry::parse(line)?.timestamp))
}

impl Store {
    /// Says what a cut would take. It changes nothing.
    pub fn preview_audit_cut(&self, before: Timestamp) -> Result<AuditCut> {
        self.find_audit_cut(self.audit_files(true)?, before)
    }

    /// Finds the cut to make. Lines leave only closed files, so this closes `audit.log` if it has
    /// old ones.
    pub fn prepare_audit_cut(&self, _: &StorageLock, before: Timestamp) -> Result<AuditCut> {
        self.flush();
        if OldLines::of(&self.home.audit_log(), before)?.count > 0 {
            self.write(|tx| tx.close_audit_file())?;
        }
        if let Some(problem) = self.flush_problem() {
            bail!("nothing was pruned, because {problem}");
        }
        self.find_audit_cut(self.closed_audit_files()?, before)
    }

    fn find_audit_cut(&self, paths: Vec<PathBuf>, before: Timestamp) -> Result<AuditCut> {
        let current = self.audit_files(false)?;
        let mut cut = AuditCut {
            lines: 0,
            whole_files: Vec::new(),
            split_file: None,
            start: self.chain_start()?,
        };
        for (index, path) in paths.iter().enumerate() {
            let old = OldLines::of(path, before)?;
            if old.count > 0 {
                cut.lines += old.count;
                let whole_count = index + usize::from(!old.has_newer_line);
                cut.whole_files = paths[..whole_count].to_vec();
                cut.split_file = old.has_newer_line.then(|| (path.clone(), old.count));
            }
            if current.contains(path)
                && let Some(start) = old.position_after()
                && start.seq > cut.start.seq
            {
                cut.start = start;
            }
            if old.has_newer_line {
                break;
            }
        }
        Ok(cut)
    }

    fn chain_start(&self) -> Result<ChainPosition> {
        self.row("SELECT start_seq, start_prev FROM audit_head", [], |row| {
            Ok(ChainPosition {
                seq: row.get(0)?,
                prev: row.get(1)?,
            })
        })
    }

    /// Removes the files that lie wholly before a cut that has been recorded.
    pub fn remove_cut_files(&self, _: &StorageLock, cut: &AuditCut) -> Result<()> {
        for plain_path in &cut.whole_files {
            for path in [&compressed_path(plain_path), plain_path] {
                index::discard(path);
                remove_file(path)?;
            }
        }
        self.write(|tx| tx.forget_missing_rotated_files())
    }

    /// Rewrites the file in which a recorded cut lies, without the lines before the cut.
    pub fn trim_cut_file(
        &self,
        lock: &StorageLock,
        cut: &AuditCut,
        stop: &StopSignal,
    ) -> Result<()> {
        match &cut.split_file {
            Some((path, lines)) => self.compress_audit_file(lock, path, *lines, stop),
            None => Ok(()),
        }
    }
}

impl Tx<'_> {
    /// Moves the start of the chain to the cut, and says so in the chain.
    pub fn record_prune(
        &self,
        by: &Actor,
        before: Timestamp,
        cut: &AuditCut,
        removed: PruneCounts,
    ) -> Result<()> {
        // A rotation may have moved the start further since the cut was found.
        self.execute(
            "UPDATE audit_head SET start_seq = ?1, start_prev = ?2 WHERE start_seq < ?1",
            params![cut.start.seq, cut.start.prev],
        )?;
        for path in &cut.whole_files {
            let sql = "UPDATE audit_files SET is_rotated = 1 WHERE name = ?";
            self.execute(sql, [name_of(path)])?;
        }
        self.set_unfinished_prune(Some(before))?;
        let start = self.chain_start()?;
        let event = AuditEvent::Prune {
            before,
            removed,
            first_seq: start.seq,
            first_prev: start.prev,
        };
        self.record(by, event)?;
        Ok(())
    }
}
