//! The timelines of the agent sessions.

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Row, params};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::Timestamp;
use crate::base::model::timeline::{
    CallDecision, CallDetails, CallKey, CallRecord, CallResult, RefusalSign,
};
use crate::base::text::redact::Masked;

const SELECT_CALLS: &str = "
    SELECT calls.number, id, at, tool, summary, effect, subagent, changed_files,
           decision, decided_by, decided_at, left_to_host, rule, request_id,
           request_id IS NOT NULL AND EXISTS (
               SELECT 1 FROM requests WHERE requests.id = request_id AND status = 'pending'
           ),
           outcome, exit_code, duration_ms
    FROM calls JOIN agent_sessions ON agent_sessions.number = session";

/// How many of a session's open calls an event is compared with. Calls stay open for good if their
/// host reports no end.
const MATCH_WINDOW: u32 = 200;

impl Store {
    /// Reads a call as it is stored. `domain::sessions::timeline` adds what follows from silence.
    pub fn call(&self, number: i64) -> Result<Option<CallRecord>> {
        let sql = format!("{SELECT_CALLS} WHERE calls.number = ?");
        self.optional_row(&sql, [number], read_call)
    }

    /// Lists the last `limit` calls of a session, oldest first.
    pub fn calls_of(&self, session: &str, limit: u32) -> Result<Vec<CallRecord>> {
        let sql = format!("{SELECT_CALLS} WHERE id = ? ORDER BY calls.number DESC LIMIT ?");
        let mut calls = self.rows(&sql, params![session, limit], read_call)?;
        calls.reverse();
        Ok(calls)
    }

    /// Lists the files that a session's allowed calls change, the latest first. A call that is
    /// known to have failed does not count.
    pub fn files_changed_by(&self, session: &str) -> Result<Vec<String>> {
        let sql = "
            SELECT value FROM calls, json_each(changed_files)
            WHERE session = (SELECT number FROM agent_sessions WHERE id = ?)
              AND decision = 'allow' AND outcome IS NOT 'failed'
            GROUP BY value ORDER BY max(number) DESC";
        self.column(sql, [session])
    }

    pub fn refusal_sign(&self, number: i64) -> Result<Option<RefusalSign>> {
        let sql = "SELECT refusal_sign FROM calls WHERE number = ?";
        let sign: Option<Json<_>> = self.scalar(sql, [number])?;
        Ok(sign.map(|it| it.0))
    }

    /// Finds the latest call that has not ended or been denied, and that `key` may be about.
    ///
    /// Where both have the host's id, that decides, because a user may change a call at the host's
    /// prompt. Otherwise the digest does.
    pub fn find_open_call(&self, session: &str, key: &CallKey) -> Result<Option<(i64, CallKey)>> {
        let sql = "
            SELECT number, host_id, digest FROM (
                SELECT number, host_id, digest, decision FROM calls
                WHERE session = (SELECT number FROM agent_sessions WHERE id = ?)
                  AND digest IS NOT NULL
                ORDER BY number DESC LIMIT ?
            )
            WHERE decision != 'deny' AND coalesce(host_id = ?, digest = ?)
            LIMIT 1";
        let params = params![session, MATCH_WINDOW, key.host_id, key.digest];
        self.optional_row(sql, params, |row| {
            let key = CallKey {
                host_id: row.get(1)?,
                digest: row.get(2)?,
            };
            Ok((row.get(0)?, key))
        })
    }
}

impl Tx<'_> {
    /// Adds a call and returns its number, or `None` if there is no such session.
    pub fn add_call(
        &self,
        session: &str,
        details: &Masked<CallDetails>,
        key: &Masked<CallKey>,
        decision: &CallDecision,
    ) -> Result<Option<i64>> {
        let sql = "
            INSERT INTO calls (
                number, session, at, tool, summary, effect, subagent, changed_files, host_id,
                digest, decision, decided_by, decided_at, left_to_host, rule
            )
            SELECT 1 + max(last_call, coalesce((SELECT max(number) FROM calls), 0)),
                   number, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
            FROM agent_sessions, pruning WHERE id = ?
            RETURNING number";
        let changed_files = Some(&details.changed_files).filter(|files| !files.is_empty());
        let params = params![
            Timestamp::now(),
            details.tool,
            details.summary,
            details.effect,
            details.subagent.as_ref().map(Json),
            changed_files.map(Json),
            key.host_id,
            key.digest,
            decision.verdict,
            decision.by,
            decision.at,
            decision.is_left_to_host,
            decision.rule,
            session,
        ];
        self.optional_row(sql, params, |row| row.get(0))
    }

    /// Replaces a call's decision. A call that has had a request keeps it.
    pub fn set_call_decision(&self, number: i64, decision: &CallDecision) -> Result<()> {
        self.execute(
            "UPDATE calls SET decision = ?, decided_by = ?, decided_at = ?, left_to_host = ?,
                              rule = ?, request_id = coalesce(?, request_id)
             WHERE number = ?",
            params![
                decision.verdict,
                decision.by,
                decision.at,
                decision.is_left_to_host,
                decision.rule,
                decision.request_id,
                number,
            ],
        )
    }

    /// Replaces what a call is said to be. A later event may know more than the first.
    pub fn set_call_details(&self, number: i64, details: &Masked<CallDetails>) -> Result<()> {
        let changed_files = Some(&details.changed_files).filter(|files| !files.is_empty());
        self.execute(
            "UPDATE calls SET summary = ?, effect = ?, changed_files = ? WHERE number = ?",
            params![
                details.summary,
                details.effect,
                changed_files.map(Json),
                number
            ],
        )
    }

    pub fn set_refusal_sign(&self, number: i64, sign: &RefusalSign) -> Result<()> {
        let sql = "UPDATE calls SET refusal_sign = ? WHERE number = ?";
        self.execute(sql, params![Json(sign), number])
    }

    /// Gives a call an unknown outcome, and leaves it open for a later event that knows better.
    pub fn set_call_unfinished(&self, number: i64) -> Result<()> {
        let sql = "UPDATE calls SET outcome = 'unknown' WHERE number = ?";
        self.execute(sql, [number])
    }

    pub fn set_call_result(&self, number: i64, result: &CallResult) -> Result<()> {
        let millis = result.duration.map(|it| i64::try_from(it.as_millis()));
        self.execute(
            "UPDATE calls SET outcome = ?, exit_code = ?, duration_ms = ?,
                              host_id = NULL, digest = NULL, refusal_sign = NULL
             WHERE number = ?",
            params![
                result.outcome,
                result.exit_code,
                millis.transpose()?,
                number
            ],
        )
    }
}

fn read_call(row: &Row) -> rusqlite::Result<CallRecord> {
    let changed_files: Option<Json<_>> = row.get(7)?;
    let details = CallDetails {
        tool: row.get(3)?,
        summary: row.get(4)?,
        effect: row.get(5)?,
        subagent: row.get::<_, Option<Json<_>>>(6)?.map(|it| it.0),
        changed_files: changed_files.map(|it| it.0).unwrap_or_default(),
    };
    let decision = CallDecision {
        verdict: row.get(8)?,
        by: row.get(9)?,
        at: row.get(10)?,
        is_left_to_host: row.get(11)?,
        rule: row.get(12)?,
        request_id: row.get(13)?,
    };
    let exit_code = row.get(16)?;
    let millis: Option<i64> = row.get(17)?;
    let result = row.get::<_, Option<_>>(15)?.map(|outcome| CallResult {
        outcome,
        exit_code,
        duration: millis.map(|it| Duration::from_millis(it.unsigned_abs())),
    });
    Ok(CallRecord {
        number: row.get(0)?,
        session: row.get(1)?,
        at: row.get(2)?,
        details,
        decision,
        has_open_card: row.get(14)?,
        result,
    })
}
