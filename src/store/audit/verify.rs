//! Verifies the audit log: each line's hash, the links between lines, the end of the chain against
//! the database, and each decision against the `requests` table.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use rusqlite::Params;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::entry::{AuditEntry, ChainLink};
use super::event::{AuditEvent, AuditedRequest};
use super::files::{LogFile, name_of};
use super::index;
use super::read::for_each_line;
use crate::base::model::{RequestStatus, Sha256Hash, short_id};
use crate::base::text::plural;
use crate::store::Store;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerifyReport {
    pub ok: bool,
    pub chained: u64,
    /// Lines from before the chain began, which nothing vouches for.
    pub unchained: u64,
    pub decisions: u64,
    pub torn_last_write: bool,
    /// The first bad line, counted from 1.
    pub line: Option<u64>,
    /// The closed file that has that line, unless it is in `audit.log`.
    pub file: Option<String>,
    pub problem: Option<String>,
    /// Files from before the owner's last rotation that are gone, though no prune removed them.
    pub missing_rotated_files: Vec<String>,
}

/// What the database says that the current files have to contain.
struct ExpectedChain {
    /// The hash that the first chained line links to.
    prev: Sha256Hash,
    first_seq: i64,
    last_seq: i64,
    /// The hash of the last line.
    head: Sha256Hash,
    last_line: String,
    /// If so, lines from before `first_seq` may still be there.
    is_prune_unfinished: bool,
    /// The decisions from `first_seq` on, by request id.
    decisions: HashMap<String, StoredDecision>,
}

#[derive(PartialEq)]
struct StoredDecision {
    status: RequestStatus,
    hash: Sha256Hash,
    by: Option<String>,
}

/// The decisions that the log has to contain. Reading a year of them takes too long for the write
/// lock, so they are read before it is taken, and brought up to date under it.
struct StoredDecisions {
    by_request: HashMap<String, StoredDecision>,
    first_seq: i64,
    requests_version: i64,
}

impl Store {
    pub fn verify_audit(&self) -> Result<VerifyReport> {
        let decisions = self.stored_decisions()?;
        // The write lock keeps other processes from appending, so the file's length and the
        // database describe the same moment. The slow walk happens after the lock is released.
        let (expected, files) = self.write(|tx| {
            while tx.has_waiting_audit_lines()? {
                tx.append_audit_lines()?;
            }
            let mut files = Vec::new();
            for path in self.audit_files(false)? {
                files.push((LogFile::open(&path)?, path));
            }
            Ok((self.expected_chain(decisions)?, files))
        })?;
        let mut verifier = ChainVerifier {
            prev: expected.prev.0.clone().into_bytes(),
            is_start_on_record: expected.first_seq == 1,
            expected,
            closed_file: None,
            line_number: 0,
            report: VerifyReport::default(),
        };
        if !verifier.expected.is_prune_unfinished {
            verifier.report.missing_rotated_files = self.missing_rotated_files()?;
        }
        let mut last_read = self.home.audit_log();
        for (log, path) in files {
            let is_closed = path != self.home.audit_log();
            verifier.closed_file = is_closed.then(|| name_of(&path));
            last_read = verifier.check_file(log)?.unwrap_or(path);
            if verifier.report.problem.is_some() {
                break;
            }
        }
        let report = verifier.finish();
        if !report.ok {
            // The index cannot notice an edit in place that keeps the file's length.
            index::discard(&last_read);
        }
        Ok(report)
    }

    fn stored_decisions(&self) -> Result<StoredDecisions> {
        let first_seq = self.scalar("SELECT start_seq FROM audit_head", [])?;
        let requests_version = self.requests_version()?;
        Ok(StoredDecisions {
            by_request: self.decisions_where("1", [])?,
            first_seq,
            requests_version,
        })
    }

    fn decisions_where(
        &self,
        condition: &str,
        params: impl Params,
    ) -> Result<HashMap<String, StoredDecision>> {
        let sql = format!(
            "SELECT id, status, requests.hash, decided_by FROM audit_head, requests
             WHERE status != 'pending' AND coalesce(decision_seq >= start_seq, 1) AND {condition}"
        );
        let decisions = self.rows(&sql, params, |row| {
            let decision = StoredDecision {
                status: row.get(1)?,
                hash: row.get(2)?,
                by: row.get(3)?,
            };
            Ok((row.get(0)?, decision))
        })?;
        Ok(decisions.into_iter().collect())
    }

    fn expected_chain(&self, mut decisions: StoredDecisions) -> Result<ExpectedChain> {
        if decisions.first_seq != self.scalar::<i64>("SELECT start_seq FROM audit_head", [])? {
            decisions = self.stored_decisions()?;
        }
        let latest = self.decisions_where("tick > ?", [decisions.requests_version])?;
        decisions.by_request.extend(latest);
        let is_prune_unfinished = self.unfinished_prune()?.is_some();
        let sql = "SELECT start_prev, start_seq, seq, hash, appended FROM audit_head";
        self.row(sql, [], |row| {
            Ok(ExpectedChain {
                prev: row.get(0)?,
                first_seq: row.get(1)?,
                last_seq: row.get(2)?,
                head: row.get(3)?,
                last_line: row.get(4)?,
                is_prune_unfinished,
                decisions: decisions.by_request,
            })
        })
    }
}

/// Walks through the files. Its `check_…` methods return the problem that they find, if any.
struct ChainVerifier {
    expected: ExpectedChain,
    /// The hash that the next line has to link to.
    prev: Vec<u8>,
    /// Whether the chain itself says why it starts where the database has it start.
    is_start_on_record: bool,
    /// The name of the file that is being read, unless that is `audit.log`.
    closed_file: Option<String>,
    line_number: u64,
    report: VerifyReport,
}

impl ChainVerifier {
    /// Checks the next file, and returns the path under which it was found.
    fn check_file(&mut self, log: Option<LogFile>) -> Result<Option<PathBuf>> {
        self.line_number = 0;
        let Some(log) = log else {
            if let Some(name) = &self.closed_file {
                let problem = format!("{name} is missing, and no prune has removed it");
                self.fail(None, problem);
            }
            return Ok(None);
        };
        let read = for_each_line(log.text(), |line, has_line_end| {
            Ok(self.check_line(line, has_line_end))
        });
        match read {
            // As a finding and not an error, the damage can be acknowledged.
            Err(error) if log.is_compressed => {
                let problem = format!("it cannot be unpacked: {error}");
                self.fail(Some(self.line_number + 1), problem);
            }
            read => read.with_context(|| log.read_failure())?,
        }
        Ok(Some(log.path))
    }

    /// Checks the next line, and says whether to go on.
    fn check_line(&mut self, line: &[u8], has_line_end: bool) -> bool {
        self.line_number += 1;
        if self.is_being_pruned(line) {
            return true;
        }
        let problem = match ChainLink::of(line) {
            Some(link) => self.check_link(line, &link),
            None if !has_line_end && AuditEntry::parse(line).is_none() => {
                self.check_torn_line(line)
            }
            None if self.report.chained == 0
                && AuditEntry::parse(line).is_none_or(|entry| entry.seq.is_none()) =>
            {
                self.report.unchained += 1;
                None
            }
            None => Some(
                "it is not part of the chain: it was edited or put there by something else"
                    .to_owned(),
            ),
        };
        if let Some(problem) = problem {
            self.fail(Some(self.line_number), problem);
        }
        self.report.problem.is_none()
    }

    fn is_being_pruned(&self, line: &[u8]) -> bool {
        let seq = || AuditEntry::parse(line)?.seq;
        self.expected.is_prune_unfinished
            && self.report.chained == 0
            && seq() < Some(self.expected.first_seq)
    }

    /// Whether the line is the rotation that the chain starts with, or the prune that cut it there.
    fn explains_start(&self, line: &[u8]) -> bool {
        let is_first = self.report.chained == 1;
        if !is_first && !has_tool_starting_with(line, br#","tool":"prune""#) {
            return false;
        }
        let entry = AuditEntry::parse(line).filter(|entry| entry.success);
        match entry.and_then(|entry| entry.event()) {
            Some(AuditEvent::AuditRotate { .. }) => is_first,
            Some(AuditEvent::Prune {
                first_seq,
                first_prev,
                ..
            }) => first_seq == self.expected.first_seq && first_prev == self.expected.prev,
            _ => false,
        }
    }

    fn check_link(&mut self, line: &[u8], link: &ChainLink) -> Option<String> {
        let mut computed = [0; 64];
        if hex::encode_to_slice(Sha256::digest(link.hashed), &mut computed).is_err()
            || computed != link.hash
        {
            return Some("it was edited: its hash does not match its text".to_owned());
        }
        if link.prev != self.prev {
            let missing = AuditEntry::parse(line)
                .and_then(|entry| entry.seq)
                .map_or(0, |seq| seq - self.next_seq());
            return Some(match usize::try_from(missing) {
                Ok(missing @ 1..) => format!("{} missing before it", plural(missing, "line")),
                _ => {
                    "it does not follow the line before it: lines were rewritten, repeated or moved"
                        .to_owned()
                }
            });
        }
        if self.next_seq() > self.expected.last_seq {
            return Some(
                "the database has no record of it: it was added, or the database was replaced"
                    .to_owned(),
            );
        }
        self.prev.copy_from_slice(link.hash);
        self.report.chained += 1;
        self.is_start_on_record = self.is_start_on_record || self.explains_start(line);
        self.check_decision(line)
    }

    /// A crash can leave the last line unfinished. If the fragment is the start of the line that
    /// the database has as the last one, that whole line is checked in its place.
    fn check_torn_line(&mut self, fragment: &[u8]) -> Option<String> {
        self.report.torn_last_write = true;
        let whole = std::mem::take(&mut self.expected.last_line).into_bytes();
        let link = ChainLink::of(&whole)
            .filter(|link| whole.starts_with(fragment) && link.prev == self.prev)?;
        self.check_link(&whole, &link)
    }

    /// If the line records a decision, checks that the database has the same one.
    fn check_decision(&mut self, line: &[u8]) -> Option<String> {
        if !has_tool_starting_with(line, br#","tool":"request_"#) {
            return None;
        }
        let entry = AuditEntry::parse(line)?;
        // An agent can put any name in `tool` by calling a tool that does not exist, but such a
        // call always fails.
        if !entry.success {
            return None;
        }
        let (status, decision) = match entry.event()? {
            AuditEvent::RequestApproved(decision) => (RequestStatus::Approved, decision),
            AuditEvent::RequestDenied(decision) => (RequestStatus::Denied, decision),
            AuditEvent::RequestExpired(decision) => (RequestStatus::Expired, decision),
            _ => return None,
        };
        let AuditedRequest { id, hash, .. } = decision.request;
        self.report.decisions += 1;
        let agrees = self.expected.decisions.remove(&id)
            == Some(StoredDecision {
                status,
                hash,
                by: entry.actor,
            });
        (!agrees).then(|| {
            format!(
                "it has request {} {status}, and the database does not agree",
                short_id(&id)
            )
        })
    }

    fn finish(mut self) -> VerifyReport {
        if self.report.problem.is_none() {
            self.check_end();
        }
        VerifyReport {
            ok: self.report.problem.is_none(),
            ..self.report
        }
    }

    /// Checks that the file has all that the database expects.
    fn check_end(&mut self) {
        let missing = self.expected.last_seq + 1 - self.next_seq();
        let unlogged = self.expected.decisions.iter().min_by_key(|(id, _)| *id);
        if let Ok(missing @ 1..) = usize::try_from(missing) {
            let problem = format!("{} missing at the end", plural(missing, "line"));
            self.fail(Some(self.line_number + 1), problem);
        } else if self.prev != self.expected.head.0.as_bytes() {
            let problem = "the chain was rewritten: it ends elsewhere than the database says";
            self.fail(Some(self.line_number), problem.to_owned());
        } else if !self.is_start_on_record {
            let problem = format!(
                "the chain starts at number {}, and records no prune or rotation there",
                self.expected.first_seq
            );
            self.fail(None, problem);
        } else if let Some((id, decision)) = unlogged {
            let problem = format!(
                "the database has request {} {}, and the log has no such decision",
                short_id(id),
                decision.status
            );
            self.fail(None, problem);
        }
    }

    fn next_seq(&self) -> i64 {
        self.expected.first_seq + self.report.chained as i64
    }

    fn fail(&mut self, line: Option<u64>, problem: String) {
        self.report.line = line;
        self.report.file = self.closed_file.clone();
        self.report.problem = Some(match (line, &self.closed_file) {
            (Some(line), Some(name)) => format!("line {line} of {name}: {problem}"),
            (Some(line), None) => format!("line {line}: {problem}"),
            (None, _) => problem,
        });
    }
}

/// Most lines need no parsing, because `tool` comes right after the timestamp.
fn has_tool_starting_with(line: &[u8], field: &[u8]) -> bool {
    memchr::memmem::find(line.get(..64).unwrap_or(line), field).is_some()
}

#[cfg(test)]
mod tests {
    use crate::base::model::Actor;
    use crate::store::tests::scratch_store;

    #[test]
    fn decisions_that_were_read_early_follow_a_later_decision_and_a_rotation() {
        let (_folder, store) = scratch_store();
        let before_decision = store.stored_decisions().unwrap();
        let decide = "
            INSERT INTO requests (id, type, status, summary, hash, fingerprint, count, requester,
                                  source, created_at, expires_at, payload, decision_seq)
            VALUES ('a', 'question', 'denied', '', '', '', 1, '', 'mcp', 0, 0, '{}', 1);
            UPDATE audit_head SET seq = 1";
        store.db.execute_batch(decide).unwrap();
        let expected = store.expected_chain(before_decision).unwrap();
        assert!(expected.decisions.contains_key("a"));

        let before_rotation = store.stored_decisions().unwrap();
        let rotated = store.write(|tx| tx.rotate_audit(&Actor::system(), None));
        rotated.unwrap();
        let expected = store.expected_chain(before_rotation).unwrap();
        assert!(expected.decisions.is_empty());
    }
}
