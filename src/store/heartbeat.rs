//! The heartbeat's tables.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Params, params};

use super::{Store, Tx};
use crate::base::model::{AgentReply, HeartbeatState, Sha256Hash, TaskRecord, Timestamp};
use crate::base::text::redact::Masked;

/// How many of the agent's replies the console can show. Older ones are only in the audit log.
const REPLIES_KEPT: u32 = 20;

impl Store {
    pub fn heartbeat_state(&self) -> Result<HeartbeatState> {
        let sql =
            "SELECT paused_by, last_beat, last_round, is_wanted, has_new_reader FROM heartbeat";
        let state = self.optional_row(sql, [], |row| {
            Ok(HeartbeatState {
                paused_by: row.get(0)?,
                last_interval_beat: row.get(1)?,
                last_any_beat: row.get(2)?,
                is_beat_requested: row.get(3)?,
                has_new_reader: row.get(4)?,
            })
        })?;
        Ok(state.unwrap_or_default())
    }

    /// Maps the id of each known task to its record.
    pub fn task_records(&self) -> Result<HashMap<Sha256Hash, TaskRecord>> {
        Ok(self.task_records_where("", [])?.into_iter().collect())
    }

    /// Lists the agent's latest replies, newest first.
    pub fn replies(&self) -> Result<Vec<AgentReply>> {
        self.rows(
            "SELECT id, at, task, text FROM heartbeat_replies ORDER BY id DESC",
            [],
            |row| {
                Ok(AgentReply {
                    id: row.get(0)?,
                    at: row.get(1)?,
                    task: row.get(2)?,
                    text: row.get(3)?,
                })
            },
        )
    }

    fn task_records_where(
        &self,
        clause: &str,
        params: impl Params,
    ) -> Result<Vec<(Sha256Hash, TaskRecord)>> {
        self.rows(
            &format!("SELECT * FROM heartbeat_tasks {clause}"),
            params,
            |row| {
                let record = TaskRecord {
                    first_seen: row.get("first_seen")?,
                    last_attempt_at: row.get("taken_at")?,
                    turn: row.get("turn")?,
                    result: row.get("result")?,
                    result_at: row.get("result_at")?,
                    note: row.get("note")?,
                    failures: row.get("failures")?,
                    linked_id: row.get("tied_to")?,
                    allowed_seal: row.get("allowed")?,
                    asks_first: row.get("asks_first")?,
                };
                Ok((row.get("id")?, record))
            },
        )
    }
}

impl Tx<'_> {
    pub fn update_heartbeat_state(&self, change: impl FnOnce(&mut HeartbeatState)) -> Result<()> {
        let mut state = self.heartbeat_state()?;
        change(&mut state);
        let sql = "UPDATE heartbeat SET paused_by = ?, last_beat = ?, last_round = ?, is_wanted = ?, \
                   has_new_reader = ?";
        self.execute(
            sql,
            params![
                state.paused_by,
                state.last_interval_beat,
                state.last_any_beat,
                state.is_beat_requested,
                state.has_new_reader
            ],
        )
    }

    /// Changes a task's record, creating it first if the task is new.
    pub fn update_task(&self, id: &Sha256Hash, change: impl FnOnce(&mut TaskRecord)) -> Result<()> {
        let mut record = match self.task_records_where("WHERE id = ?", [id])?.pop() {
            Some((_, record)) => record,
            None => TaskRecord {
                first_seen: Timestamp::now(),
                asks_first: self.heartbeat_state()?.has_new_reader,
                ..TaskRecord::default()
            },
        };
        change(&mut record);
        let record = self.redactor.mask_record(record);
        self.execute(
            "INSERT OR REPLACE INTO heartbeat_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                record.first_seen,
                record.last_attempt_at,
                record.turn,
                record.result,
                record.result_at,
                record.note,
                record.failures,
                record.linked_id,
                record.allowed_seal,
                record.asks_first
            ],
        )
    }

    /// The value of `TaskRecord::turn` that puts a task behind all others.
    pub fn next_turn(&self) -> Result<i64> {
        self.scalar("SELECT coalesce(max(turn), 0) + 1 FROM heartbeat_tasks", [])
    }

    pub fn drop_task(&self, id: &Sha256Hash) -> Result<()> {
        self.execute("DELETE FROM heartbeat_tasks WHERE id = ?", [id])
    }

    pub fn add_reply(&self, task: &Masked, text: &Masked) -> Result<()> {
        let sql = "INSERT INTO heartbeat_replies (at, task, text) VALUES (?, ?, ?)";
        self.execute(sql, params![Timestamp::now(), task, text])?;
        self.execute(
            "DELETE FROM heartbeat_replies WHERE id <= last_insert_rowid() - ?",
            [REPLIES_KEPT],
        )
    }
}
