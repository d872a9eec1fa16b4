//! Checks the chain in the file against the head, and its decisions against the database's.

use std::collections::HashMap;
use std::io::Read as _;

use anyhow::Result;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::entry::{AuditEntry, ChainLink};
use super::event::{AuditEvent, AuditedRequest};
use super::read::{each_line, open};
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

/// What the database says about one moment.
struct Expected {
    prev: Sha256Hash,
    first_seq: i64,
    last_seq: i64,
    head: Sha256Hash,
    last_line: String,
    /// By request id: those decided since the file was started.
    decisions: HashMap<String, Decided>,
}

#[derive(PartialEq)]
struct Decided {
    status: RequestStatus,
    hash: Sha256Hash,
    by: Option<String>,
}

impl Store {
    pub fn verify_audit(&self) -> Result<VerifyReport> {
        // The write lock holds appenders off while file and database are looked at together.
        let (expected, file) = self.write(|tx| {
            while tx.has_waiting_lines()? {
                tx.drain_outbox()?;
            }
            let file = open(&self.home.audit_log())?
                .map(|file| file.metadata().map(|metadata| file.take(metadata.len())));
            Ok((self.expected()?, file.transpose()?))
        })?;
        let mut walk = Walk {
            prev: expected.prev.0.clone().into_bytes(),
            expected,
            number: 0,
            verdict: VerifyReport::default(),
        };
        if let Some(file) = file {
            each_line(file, |line, finished| Ok(walk.step(line, finished)))?;
        }
        Ok(walk.finish())
    }

    fn expected(&self) -> Result<Expected> {
        let decisions = self.rows(
            "SELECT id, status, hash, decided_by FROM requests WHERE status != 'pending' AND coalesce(decision_seq, 1) != 0",
            [],
            |row| Ok((row.get(0)?, Decided { status: row.get(1)?, hash: row.get(2)?, by: row.get(3)? })),
        )?;
        let sql = "SELECT start_prev, start_seq, seq, hash, appended FROM audit_head";
        Ok(self.db.query_row(sql, [], |row| {
            Ok(Expected {
                prev: row.get(0)?,
                first_seq: row.get(1)?,
                last_seq: row.get(2)?,
                head: row.get(3)?,
                last_line: row.get(4)?,
                decisions: decisions.into_iter().collect(),
            })
        })?)
    }
}

struct Walk {
    expected: Expected,
    prev: Vec<u8>,
    number: u64,
    verdict: VerifyReport,
}

impl Walk {
    /// False once a bad line has been found.
    fn step(&mut self, line: &[u8], finished: bool) -> bool {
        self.number += 1;
        let problem = match ChainLink::of(line) {
            Some(seal) => self.chained(line, &seal),
            None if !finished && AuditEntry::parse(line).is_none() => self.torn(line),
            None if self.verdict.chained == 0
                && AuditEntry::parse(line).is_none_or(|entry| entry.seq.is_none()) =>
            {
                self.verdict.unchained += 1;
                None
            }
            None => Some(
                "it is not part of the chain: it was edited or put there by something else"
                    .to_owned(),
            ),
        };
        if let Some(problem) = problem {
            self.fail(Some(self.number), problem);
        }
        self.verdict.problem.is_none()
    }

    fn chained(&mut self, line: &[u8], seal: &ChainLink) -> Option<String> {
        let mut computed = [0; 64];
        if hex::encode_to_slice(Sha256::digest(seal.hashed), &mut computed).is_err()
            || computed != seal.hash
        {
            return Some("it was edited: its hash does not match its text".to_owned());
        }
        if seal.prev != self.prev {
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
        self.prev.copy_from_slice(seal.hash);
        self.verdict.chained += 1;
        self.reconcile(line)
    }

    /// An unfinished last line is what a crash leaves. If it is the start of the head line, it stands for it.
    fn torn(&mut self, fragment: &[u8]) -> Option<String> {
        self.verdict.torn_last_write = true;
        let whole = std::mem::take(&mut self.expected.last_line).into_bytes();
        let seal = ChainLink::of(&whole)
            .filter(|seal| whole.starts_with(fragment) && seal.prev == self.prev)?;
        self.chained(&whole, &seal)
    }

    fn reconcile(&mut self, line: &[u8]) -> Option<String> {
        // `tool` is the second field, right after the timestamp.
        memchr::memmem::find(line.get(..64)?, br#","tool":"request_"#)?;
        let entry = AuditEntry::parse(line)?;
        // An agent can put any name in `tool` by calling a tool that does not exist, but never with success.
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
        self.verdict.decisions += 1;
        let agrees = self.expected.decisions.remove(&id)
            == Some(Decided {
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
        if self.verdict.problem.is_none() {
            if let Ok(missing @ 1..) = usize::try_from(self.expected.last_seq + 1 - self.next_seq())
            {
                self.fail(
                    Some(self.number + 1),
                    format!("{} missing at the end", plural(missing, "line")),
                );
            } else if self.prev != self.expected.head.0.as_bytes() {
                self.fail(
                    Some(self.number),
                    "the chain was rewritten: it ends elsewhere than the database says".to_owned(),
                );
            } else if let Some((id, decided)) =
                self.expected.decisions.iter().min_by_key(|(id, _)| *id)
            {
                let problem = format!(
                    "the database has request {} {}, and the log has no such decision",
                    short_id(id),
                    decided.status
                );
                self.fail(None, problem);
            }
        }
        VerifyReport {
            ok: self.verdict.problem.is_none(),
            ..self.verdict
        }
    }

    fn next_seq(&self) -> i64 {
        self.expected.first_seq + self.verdict.chained as i64
    }

    fn fail(&mut self, line: Option<u64>, problem: String) {
        self.verdict.line = line;
        self.verdict.problem =
            Some(line.map_or(problem.clone(), |line| format!("line {line}: {problem}")));
    }
}
