//! Deletes old rows, a few at a time.
//!
//! The rows are found without the write lock. Each is checked again as it is deleted.

use anyhow::Result;
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::audit::ensure_not_stopped;
use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::os::stop::StopSignal;

/// What a prune may remove.
pub struct PruneScope {
    pub before: Timestamp,
    /// `audit verify` looks up the card of each decision from this line on, so those cards stay.
    pub first_kept_seq: i64,
    /// The ids of the sessions that have not ended.
    pub open_sessions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PruneCounts {
    pub calls: usize,
    pub sessions: usize,
    pub cards: usize,
    pub messages: usize,
    pub audit_lines: usize,
}

const IS_UNFINISHED: &str =
    "(status = 'pending' OR claimed OR (status = 'approved' AND requests.outcome IS NULL))";

#[derive(Clone, Copy)]
enum RowKind {
    Call,
    Session,
    Card,
    Message,
}

impl RowKind {
    /// The `FROM` and `WHERE` of the rows that go. `?1` to `?3` are the fields of [`PruneScope`],
    /// and `?4` and `?5` the first and the last row to look at.
    fn old_rows(self) -> String {
        let is_old_call = format!(
            "calls.at < ?1 AND (request_id IS NULL OR NOT EXISTS (
                 SELECT 1 FROM requests WHERE requests.id = request_id AND {IS_UNFINISHED}))"
        );
        let (table, condition) = match self {
            Self::Call => ("calls", is_old_call),
            // A session that is halted must still be so when it is resumed.
            Self::Session => (
                "agent_sessions",
                format!(
                    "last_seen_at < ?1 AND halt IS NULL
                     AND id NOT IN (SELECT value FROM json_each(?3))
                     AND NOT EXISTS (SELECT 1 FROM requests
                                     WHERE status = 'pending' AND session = agent_sessions.id)
                     AND NOT EXISTS (SELECT 1 FROM calls
                                     WHERE session = agent_sessions.number AND NOT ({is_old_call}))"
                ),
            ),
            Self::Card => (
                "requests",
                format!(
                    "decided_at < ?1 AND decision_seq < ?2 AND NOT {IS_UNFINISHED}
                     AND NOT EXISTS (SELECT 1 FROM heartbeat_tasks WHERE tied_to = requests.id)
                     AND NOT EXISTS (SELECT 1 FROM telegram_cards
                                     WHERE subject ->> 'request' = requests.id)"
                ),
            ),
            Self::Message => ("telegram_messages", "timestamp < ?1 AND read".to_owned()),
        };
        format!("FROM {table} WHERE rowid BETWEEN ?4 AND ?5 AND {condition}")
    }

    /// As many as can be deleted in well under a millisecond.
    fn rows_at_once(self) -> usize {
        match self {
            Self::Call | Self::Message => 100,
            Self::Session => 10,
            Self::Card => 1,
        }
    }
}

impl PruneScope {
    fn with_rows(&self, first: i64, last: i64) -> impl Params {
        let open_sessions = Json(&self.open_sessions);
        (self.before, self.first_kept_seq, open_sessions, first, last)
    }
}

impl Store {
    /// The time of a prune that was begun and has not ended.
    pub fn unfinished_prune(&self) -> Result<Option<Timestamp>> {
        self.scalar("SELECT unfinished_before FROM pruning", [])
    }

    /// Leaves the count of audit lines at zero.
    pub fn count_old_rows(&self, scope: &PruneScope) -> Result<PruneCounts> {
        let count = |kind| anyhow::Ok(self.old_row_ids(kind, scope)?.len());
        Ok(PruneCounts {
            calls: count(RowKind::Call)?,
            sessions: count(RowKind::Session)?,
            cards: count(RowKind::Card)?,
            messages: count(RowKind::Message)?,
            audit_lines: 0,
        })
    }

    pub fn delete_old_rows(&self, scope: &PruneScope, stop: &StopSignal) -> Result<()> {
        use RowKind::{Call, Card, Message, Session};
        for kind in [Call, Session, Card, Message] {
            let ids = self.old_row_ids(kind, scope)?;
            self.write_each(ids.chunks(kind.rows_at_once()), |tx, ids| {
                ensure_not_stopped(stop)?;
                tx.delete_if_still_old(kind, scope, ids[0], ids[ids.len() - 1])
            })?;
        }
        Ok(())
    }

    fn old_row_ids(&self, kind: RowKind, scope: &PruneScope) -> Result<Vec<i64>> {
        let sql = format!("SELECT rowid {} ORDER BY rowid", kind.old_rows());
        self.column(&sql, scope.with_rows(i64::MIN, i64::MAX))
    }

    /// Deletes the versions of files that no history, baseline, card or other version needs.
    pub fn delete_unused_blobs(&self) -> Result<()> {
        let version = self.requests_version()?;
        let sql = "
            SELECT hash FROM blobs WHERE hash NOT IN (
                SELECT value FROM requests, json_each(payload)
                WHERE requests.type IN ('soul_update', 'file_drift') AND json_each.type = 'text'
            )
            ORDER BY depth DESC";
        let on_no_card: Vec<Sha256Hash> = self.column(sql, [])?;
        let sql = "
            DELETE FROM blobs WHERE hash = ?1
              AND NOT EXISTS (SELECT 1 FROM blobs WHERE base = ?1)
              AND NOT EXISTS (SELECT 1 FROM baselines WHERE hash = ?1)
              AND NOT EXISTS (SELECT 1 FROM settings_baselines WHERE hash = ?1)
              AND NOT EXISTS (SELECT 1 FROM changes WHERE ?1 IN (before_hash, after_hash))
              AND NOT EXISTS (SELECT 1 FROM requests WHERE tick > ?2 AND instr(payload, ?1))";
        self.write_each(on_no_card, |tx, hash| {
            tx.execute(sql, params![hash, version])
        })
    }
}

impl Tx<'_> {
    pub fn set_unfinished_prune(&self, before: Option<Timestamp>) -> Result<()> {
        self.execute("UPDATE pruning SET unfinished_before = ?", [before])
    }

    fn delete_if_still_old(
        &self,
        kind: RowKind,
        scope: &PruneScope,
        first: i64,
        last: i64,
    ) -> Result<()> {
        let old_rows = kind.old_rows();
        match kind {
            RowKind::Call => {
                self.execute("UPDATE pruning SET last_call = max(last_call, ?)", [last])?;
            }
            RowKind::Card => {
                let sql = "UPDATE pruning SET last_tick = (SELECT tick + 1 FROM requests_version)";
                self.execute(sql, [])?;
            }
            RowKind::Session => {
                for table in ["calls", "session_prompts"] {
                    let sql =
                        format!("DELETE FROM {table} WHERE session IN (SELECT number {old_rows})");
                    self.execute(&sql, scope.with_rows(first, last))?;
                }
            }
            RowKind::Message => {}
        }
        self.execute(&format!("DELETE {old_rows}"), scope.with_rows(first, last))
    }
}
