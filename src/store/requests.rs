//! The `requests` table.
//!
//! `ORDER BY +rowid` appears below. The `+` keeps SQLite from scanning the whole table in row order
//! when an index would find the few matching rows.

use anyhow::Result;
use rusqlite::{Params, Row, params};
use serde_json::Value;

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::{
    Actor, Outcome, Request, RequestStatus, RequestType, Sha256Hash, Timestamp,
};
use crate::base::text::redact::Masked;

const COLUMNS: &str = "id, status, outcome, summary, hash, count, requester, source, session, \
    created_at, expires_at, awaited_until, decided_at, decided_by, decided_via, reason, result, \
    payload";

const LARGE_PAYLOAD_BYTES: u32 = 256 << 10;

#[derive(Clone, Copy)]
pub enum RequestFilter {
    /// Oldest first.
    Pending,
    /// At most this many decided requests, newest first.
    Decided(u32),
    /// The same for the calls of hosts, without the few whose payload is very large.
    DecidedCalls(u32),
    /// Decided, with work that has no outcome yet.
    Claimed,
    /// Those that have changed since `requests_version` returned this number, oldest first.
    ChangedAfter(i64),
}

/// An answer to a request, or its expiry.
pub struct DecisionRecord<'a> {
    pub status: RequestStatus,
    pub by: &'a Actor,
    pub reason: Option<Masked>,
    /// Set if the decision leaves work to do. The request stays claimed until it has an outcome.
    pub claims_work: bool,
}

impl Store {
    pub fn requests(&self, filter: RequestFilter) -> Result<Vec<Request>> {
        match filter {
            RequestFilter::Pending => self.requests_where(
                "INDEXED BY requests_pending WHERE status = 'pending' ORDER BY rowid",
                [],
            ),
            RequestFilter::Decided(limit) => self.requests_where(
                "WHERE decided_at IS NOT NULL ORDER BY decided_at DESC, rowid DESC LIMIT ?",
                [limit],
            ),
            RequestFilter::DecidedCalls(limit) => self.requests_where(
                "WHERE decided_at IS NOT NULL AND type = ? AND octet_length(payload) < ?
                 ORDER BY decided_at DESC, rowid DESC LIMIT ?",
                params![RequestType::ToolCall, LARGE_PAYLOAD_BYTES, limit],
            ),
            RequestFilter::Claimed => self.requests_where("WHERE claimed", []),
            RequestFilter::ChangedAfter(version) => {
                self.requests_where("WHERE tick > ? ORDER BY +rowid", [version])
            }
        }
    }

    /// A number that rises with every change to any request.
    pub fn requests_version(&self) -> Result<i64> {
        self.scalar("SELECT tick FROM requests_version", [])
    }

    /// The version at which a request was last deleted. No filter lists those that are gone.
    pub fn requests_pruned_at_version(&self) -> Result<i64> {
        self.scalar("SELECT last_tick FROM pruning", [])
    }

    /// Finds a few requests by the start of their id, which is enough to tell whether it is unique.
    pub fn requests_starting_with(&self, prefix: &str) -> Result<Vec<Request>> {
        self.requests_where("WHERE id >= ?1 AND id < ?1 || '~' LIMIT 6", [prefix])
    }

    pub fn is_request_pending(&self, id: &str) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM requests WHERE id = ? AND status = 'pending')",
            [id],
        )
    }

    pub fn pending_of_type(&self, kind: RequestType) -> Result<Vec<Request>> {
        self.requests_where(
            "WHERE status = 'pending' AND type = ? ORDER BY +rowid",
            [kind],
        )
    }

    /// Lists the pending requests whose time has run out.
    pub fn overdue(&self, now: Timestamp) -> Result<Vec<Request>> {
        self.requests_where("WHERE status = 'pending' AND expires_at <= ?", [now])
    }

    /// Finds a pending request with this fingerprint, or else the last one that was denied after
    /// `denied_since`.
    pub fn identical_request(
        &self,
        fingerprint: &Sha256Hash,
        denied_since: Timestamp,
    ) -> Result<Option<Request>> {
        let clause = "WHERE fingerprint = ?
                        AND (status = 'pending'
                             OR (status = 'denied' AND decided_at > ? AND decided_at <= ?))
                      ORDER BY status = 'pending' DESC, decided_at DESC LIMIT 1";
        Ok(self
            .requests_where(clause, params![fingerprint, denied_since, Timestamp::now()])?
            .pop())
    }

    pub fn pending_in_session(&self, session: &str) -> Result<u32> {
        self.scalar(
            "SELECT count(*) FROM requests WHERE status = 'pending' AND session = ?",
            [session],
        )
    }

    fn requests_where(&self, clause: &str, params: impl Params) -> Result<Vec<Request>> {
        self.rows(
            &format!("SELECT {COLUMNS} FROM requests {clause}"),
            params,
            read_request,
        )
    }
}

impl Tx<'_> {
    pub fn insert_request(
        &self,
        request: &Masked<Request>,
        fingerprint: &Sha256Hash,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO requests (id, type, status, summary, hash, fingerprint, count, requester,
                                   source, session, created_at, expires_at, payload)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                request.id,
                request.kind(),
                request.status,
                request.summary,
                request.hash,
                fingerprint,
                request.count,
                request.requester.name,
                request.requester.source,
                request.requester.session,
                request.created_at,
                request.expires_at,
                Json(&request.payload),
            ],
        )
    }

    /// Notes that the request was made once more, and returns the new count.
    pub fn count_repeat(&self, id: &str) -> Result<u32> {
        self.scalar(
            "UPDATE requests SET count = count + 1 WHERE id = ? RETURNING count",
            [id],
        )
    }

    /// Notes until when an agent is blocked on the request.
    pub fn set_awaited(&self, id: &str, until: Option<Timestamp>) -> Result<()> {
        self.execute(
            "UPDATE requests SET awaited_until = ? WHERE id = ?",
            params![until, id],
        )
    }

    /// Replaces the payload. Returns false if the request is no longer pending with the hash
    /// `from`.
    pub fn store_revision(&self, from: &Sha256Hash, revised: &Masked<Request>) -> Result<bool> {
        self.update_one(
            "UPDATE requests SET hash = ?, payload = ?, summary = ?
             WHERE id = ? AND hash = ? AND status = 'pending'",
            params![
                revised.hash,
                Json(&revised.payload),
                revised.summary,
                revised.id,
                from
            ],
        )
    }

    /// The only update that takes a request out of `pending`. It is conditional, so the first
    /// answer wins. Returns false if another answer, a new revision or the expiry came first.
    pub fn store_decision(
        &self,
        request: &Request,
        decision: &DecisionRecord,
        audit_seq: i64,
    ) -> Result<bool> {
        self.update_one(
            "UPDATE requests
             SET status = ?1, decided_at = ?2, decided_by = ?3, decided_via = ?4, reason = ?5,
                 claimed = ?6, decision_seq = ?7, awaited_until = NULL
             WHERE id = ?8 AND hash = ?9 AND status = 'pending'
               AND (expires_at > ?2 OR ?1 = 'expired')",
            params![
                decision.status,
                Timestamp::now(),
                decision.by.name,
                decision.by.source,
                decision.reason,
                decision.claims_work,
                audit_seq,
                request.id,
                request.hash,
            ],
        )
    }

    pub fn store_outcome(&self, id: &str, outcome: Outcome, result: Masked<Value>) -> Result<()> {
        let sql = "UPDATE requests SET outcome = ?, result = ?, claimed = 0 WHERE id = ?";
        self.execute(sql, params![outcome, Json(&*result), id])
    }
}

fn read_request(row: &Row) -> rusqlite::Result<Request> {
    Ok(Request {
        id: row.get(0)?,
        status: row.get(1)?,
        outcome: row.get(2)?,
        summary: row.get(3)?,
        hash: row.get(4)?,
        count: row.get(5)?,
        requester: Actor {
            name: row.get(6)?,
            source: row.get(7)?,
            session: row.get(8)?,
        },
        created_at: row.get(9)?,
        expires_at: row.get(10)?,
        awaited_until: row.get(11)?,
        decided_at: row.get(12)?,
        decided_by: row.get(13)?,
        decided_via: row.get(14)?,
        reason: row.get(15)?,
        result: row
            .get::<_, Option<Json<Value>>>(16)?
            .map(|result| result.0),
        payload: row.get::<_, Json<_>>(17)?.0,
    })
}
