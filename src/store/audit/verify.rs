//! Verifies the audit log: each line's hash, the links between lines, the end of the chain against
//! the database, and each decision against the `requests` table.

use std::collections::HashMap;
use std::io::Read as _;

use anyhow::Result;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::entry::{AuditEntry, ChainLink};
use super::event::{AuditEvent, AuditedRequest};
use super::index;
use super::read::{for_each_line, open};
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
    pub problem: Option<String>,
}

/// What the database says that the file has to contain.
struct ExpectedChain {
    /// The hash that the file's first chained line links to.
    prev: Sha256Hash,
    first_seq: i64,
    last_seq: i64,
    /// The hash of the last line.
    head: Sha256Hash,
    last_line: String,
    /// The decisions made since the file was started, by request id.
    decisions: HashMap<String, StoredDecision>,
}

#[derive(PartialEq)]
struct StoredDecision {
    status: RequestStatus,
    hash: Sha256Hash,
    by: Option<String>,
}

impl Store {
    pub fn verify_audit(&self) -> Result<VerifyReport> {
        // The write lock keeps other processes from appending, so the file's length and the
        // database describe the same moment. The slow walk happens after the lock is released.
        let (expected, file) = self.write(|tx| {
            while tx.has_waiting_audit_lines()? {
                tx.append_audit_lines()?;
            }
            let Some(file) = open(&self.home.audit_log())? else {
                return Ok((self.expected_chain()?, None));
            };
            let length = file.metadata()?.len();
            Ok((self.expected_chain()?, Some(file.take(length))))
        })?;
        let mut verifier = ChainVerifier {
            prev: expected.prev.0.clone().into_bytes(),
            expected,
            line_number: 0,
            report: VerifyReport::default(),
        };
        if let Some(file) = file {
            for_each_line(file, |line, has_line_end| {
                Ok(verifier.check_line(line, has_line_end))
            })?;
        }
        let report = verifier.finish();
        if !report.ok {
            // The index cannot notice an edit in place that keeps the file's length.
            index::discard(&self.home.audit_log());
        }
        Ok(report)
    }

    fn expected_chain(&self) -> Result<ExpectedChain> {
        let sql = "SELECT id, status, hash, decided_by FROM requests
                   WHERE status != 'pending' AND coalesce(decision_seq, 1) != 0";
        let decisions = self.rows(sql, [], |row| {
            let decision = StoredDecision {
                status: row.get(1)?,
                hash: row.get(2)?,
                by: row.get(3)?,
            };
            Ok((row.get(0)?, decision))
        })?;
        let sql = "SELECT start_prev, start_seq, seq, hash, appended FROM audit_head";
        self.row(sql, [], |row| {
            Ok(ExpectedChain {
                prev: row.get(0)?,
                first_seq: row.get(1)?,
                last_seq: row.get(2)?,
                head: row.get(3)?,
                last_line: row.get(4)?,
                decisions: decisions.into_iter().collect(),
            })
        })
    }
}

/// Walks through the file. Its `check_…` methods return the problem that they find, if any.
struct ChainVerifier {
    expected: ExpectedChain,
    /// The hash that the next line has to link to.
    prev: Vec<u8>,
    line_number: u64,
    report: VerifyReport,
}

impl ChainVerifier {
    /// Checks the next line, and says whether to go on.
    fn check_line(&mut self, line: &[u8], has_line_end: bool) -> bool {
        self.line_number += 1;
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
        // Most lines need no parsing: `tool` comes right after the timestamp.
        memchr::memmem::find(line.get(..64)?, br#","tool":"request_"#)?;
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
        self.report.problem = Some(match line {
            Some(line) => format!("line {line}: {problem}"),
            None => problem,
        });
    }
}
