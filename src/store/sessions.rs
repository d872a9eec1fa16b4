//! Agent sessions, their calls of mudpuppy's own tools, and the prompts that their hosts show.

use anyhow::Result;
use rusqlite::{Row, params};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::gate::HostName;
use crate::base::model::session::{HostPrompt, SessionRecord};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::redact::Masked;

const SESSION_COLUMNS: &str = "id, host, folder, project, started_at, last_seen_at, ended_at, \
    branch, working_since, turn_started_at, turn_ended_at, process, pane, halt, trusted_until";
const ID_IN_HOST: &str = "substr(id, instr(id, ':') + 1)";

/// A [`HostPrompt`] and the number by which the store knows it.
pub struct StoredPrompt {
    pub id: i64,
    pub prompt: HostPrompt,
}

impl Store {
    pub fn agent_session(&self, id: &str) -> Result<Option<SessionRecord>> {
        let sql = format!("SELECT {SESSION_COLUMNS} FROM agent_sessions WHERE id = ?");
        self.optional_row(&sql, [id], read_session)
    }

    /// Lists the sessions that have been heard from since then, or whose process may still run.
    pub fn agent_sessions(&self, seen_since: Timestamp) -> Result<Vec<SessionRecord>> {
        let sql = format!(
            "SELECT {SESSION_COLUMNS} FROM agent_sessions
             WHERE last_seen_at >= ? OR (ended_at IS NULL AND process IS NOT NULL)"
        );
        self.rows(&sql, [seen_since], read_session)
    }

    /// Lists the sessions whose id, with or without the host's name, starts so in any letter case.
    pub fn agent_sessions_starting_with(&self, prefix: &str) -> Result<Vec<SessionRecord>> {
        let sql = format!(
            "SELECT {SESSION_COLUMNS} FROM agent_sessions
             WHERE lower(?1) IN (lower(substr(host || ':' || {ID_IN_HOST}, 1, length(?1))),
                                 lower(substr({ID_IN_HOST}, 1, length(?1))))"
        );
        self.rows(&sql, [prefix], read_session)
    }

    /// Lists the id of every session, without the host's name.
    pub fn agent_session_ids_in_host(&self) -> Result<Vec<String>> {
        self.column(&format!("SELECT {ID_IN_HOST} FROM agent_sessions"), [])
    }

    /// Lists the sessions that cannot go on until a request is decided.
    pub fn blocked_sessions(&self, now: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT session FROM requests
                   WHERE status = 'pending' AND session IS NOT NULL AND expires_at > ?1
                     AND (type IN ('tool_call', 'question', 'tool_request') OR awaited_until > ?1)";
        self.column(sql, [now])
    }

    /// When a hook last heard from this host, or `None` if none ever has.
    pub fn last_seen_by_host(&self, host: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT max(last_seen_at) FROM agent_sessions WHERE id GLOB ? || ':*'";
        self.scalar(sql, [host])
    }

    /// Lists the sessions that have announced a call since then, the latest first. With a hash,
    /// only that call counts.
    pub fn sessions_announcing(
        &self,
        hash: Option<&Sha256Hash>,
        since: Timestamp,
    ) -> Result<Vec<SessionRecord>> {
        let sql = format!(
            "SELECT {SESSION_COLUMNS} FROM announced_calls JOIN agent_sessions ON id = session
             WHERE coalesce(hash = ?, 1) AND at >= ? ORDER BY announced_calls.rowid DESC"
        );
        self.rows(&sql, params![hash, since], read_session)
    }

    /// Lists the prompts of a session whose end is not known yet, the latest first.
    pub fn host_prompts(&self, session: &str) -> Result<Vec<StoredPrompt>> {
        let sql = "SELECT id, session, digest, call_id, advice, request_id, is_certain
                   FROM host_prompts WHERE session = ? ORDER BY id DESC";
        self.rows(sql, [session], |row| {
            let prompt = HostPrompt {
                session: row.get(1)?,
                digest: row.get(2)?,
                call_id: row.get(3)?,
                advice: row.get::<_, Option<Json<_>>>(4)?.map(|advice| advice.0),
                request_id: row.get(5)?,
                is_certain: row.get(6)?,
            };
            let id = row.get(0)?;
            Ok(StoredPrompt { id, prompt })
        })
    }

    /// Like [`Self::write`], but without waiting for the disk. It is for notes about a session that
    /// may be lost in a power cut, and not for use inside another write.
    pub fn write_unsynced<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        let written = self.write(work);
        self.db.execute_batch("PRAGMA synchronous = FULL")?;
        written
    }
}

impl Tx<'_> {
    pub fn save_agent_session(&self, session: &Masked<SessionRecord>) -> Result<()> {
        // The row keeps its number, by which its calls know it.
        let sql = format!(
            "INSERT OR REPLACE INTO agent_sessions (number, {SESSION_COLUMNS})
             VALUES ((SELECT number FROM agent_sessions WHERE id = ?1),
                     ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        let last_turn = session.last_turn.as_ref();
        self.execute(
            &sql,
            params![
                session.id,
                session.host.0,
                session.folder,
                session.project,
                session.started_at,
                session.last_seen_at,
                session.ended_at,
                session.branch,
                session.working_since,
                last_turn.map(|turn| turn.start),
                last_turn.map(|turn| turn.end),
                session.process.as_ref().map(Json),
                session.pane.as_ref().map(Json),
                session.halt.as_ref().map(Json),
                session.trusted_until,
            ],
        )
    }

    /// Notes that the session is at work now. A turn begins, unless one is under way.
    pub fn mark_working(&self, id: &str) -> Result<()> {
        self.execute(
            "UPDATE agent_sessions
             SET last_seen_at = ?1, ended_at = NULL, working_since = coalesce(working_since, ?1)
             WHERE id = ?2",
            params![Timestamp::now(), id],
        )
    }

    /// Notes that the agent has finished its answer.
    pub fn end_turn(&self, id: &str) -> Result<()> {
        self.execute(
            "UPDATE agent_sessions
             SET last_seen_at = ?1, turn_started_at = working_since, turn_ended_at = ?1,
                 working_since = NULL
             WHERE id = ?2 AND working_since IS NOT NULL",
            params![Timestamp::now(), id],
        )
    }

    /// Notes that the turn is over, though the agent has not finished it.
    pub fn drop_turn(&self, id: &str) -> Result<()> {
        self.touch_agent_session(id)?;
        let sql = "UPDATE agent_sessions SET working_since = NULL WHERE id = ?";
        self.execute(sql, [id])
    }

    /// Notes that the session has been heard from. A late report does not undo its end.
    pub fn touch_agent_session(&self, id: &str) -> Result<()> {
        let sql = "UPDATE agent_sessions SET last_seen_at = ? WHERE id = ? AND ended_at IS NULL";
        self.execute(sql, params![Timestamp::now(), id])
    }

    pub fn end_agent_session(&self, id: &str) -> Result<()> {
        self.drop_turn(id)?;
        self.leave_prompts_unconfirmed(id)?;
        let sql = "UPDATE agent_sessions SET last_seen_at = ?1, ended_at = ?1 WHERE id = ?2";
        self.execute(sql, params![Timestamp::now(), id])?;
        self.execute("DELETE FROM host_prompts WHERE session = ?", [id])
    }

    /// Records a call on its way to the MCP server, and forgets those from before `keep_since`.
    pub fn announce_call(
        &self,
        hash: &Sha256Hash,
        session: &str,
        keep_since: Timestamp,
    ) -> Result<()> {
        self.execute("DELETE FROM announced_calls WHERE at < ?", [keep_since])?;
        self.execute(
            "INSERT INTO announced_calls VALUES (?, ?, ?)",
            params![hash, session, Timestamp::now()],
        )
    }

    /// Adds a prompt, forgets those from before `keep_since`, and returns the new one's id.
    pub fn add_host_prompt(
        &self,
        prompt: &Masked<HostPrompt>,
        keep_since: Timestamp,
    ) -> Result<i64> {
        self.execute("DELETE FROM host_prompts WHERE at < ?", [keep_since])?;
        self.scalar(
            "INSERT INTO host_prompts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            params![
                prompt.session,
                prompt.digest,
                prompt.call_id,
                prompt.advice.as_ref().map(Json),
                prompt.request_id,
                Timestamp::now(),
                prompt.is_certain,
            ],
        )
    }

    pub fn remove_host_prompt(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM host_prompts WHERE id = ?", [id])
    }
}

fn read_session(row: &Row) -> rusqlite::Result<SessionRecord> {
    let turn_started_at: Option<Timestamp> = row.get(9)?;
    let turn = turn_started_at.zip(row.get(10)?);
    Ok(SessionRecord {
        id: row.get(0)?,
        host: HostName(row.get(1)?),
        folder: row.get(2)?,
        project: row.get(3)?,
        started_at: row.get(4)?,
        last_seen_at: row.get(5)?,
        ended_at: row.get(6)?,
        branch: row.get(7)?,
        working_since: row.get(8)?,
        last_turn: turn.map(|(start, end)| start..end),
        process: row.get::<_, Option<Json<_>>>(11)?.map(|it| it.0),
        pane: row.get::<_, Option<Json<_>>>(12)?.map(|it| it.0),
        halt: row.get::<_, Option<Json<_>>>(13)?.map(|it| it.0),
        trusted_until: row.get(14)?,
    })
}
