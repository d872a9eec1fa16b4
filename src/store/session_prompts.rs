//! What each agent was asked to do, as the owner is shown it.

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, params};

use super::{Store, Tx};
use crate::base::model::session::{SessionPrompt, UnconfirmedMessage};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::redact::Masked;

impl Store {
    /// Lists the last `limit` prompts of a session, oldest first.
    pub fn prompts_of(&self, session: &str, limit: u32) -> Result<Vec<SessionPrompt>> {
        let sql = "SELECT at, text, is_typed
                   FROM session_prompts JOIN agent_sessions ON number = session
                   WHERE id = ? ORDER BY position DESC LIMIT ?";
        let mut prompts = self.rows(sql, params![session, limit], |row| {
            Ok(SessionPrompt {
                at: row.get(0)?,
                text: row.get(1)?,
                is_typed: row.get(2)?,
            })
        })?;
        prompts.reverse();
        Ok(prompts)
    }

    /// Lists the latest prompts whose author is still to be looked up, each with its time.
    pub fn unconfirmed_prompts(
        &self,
        session: &str,
        limit: u32,
    ) -> Result<Vec<(Timestamp, UnconfirmedMessage)>> {
        let sql = "SELECT at, position, prompt_id, hash
                   FROM session_prompts JOIN agent_sessions ON number = session
                   WHERE id = ? AND hash IS NOT NULL ORDER BY position DESC LIMIT ?";
        self.rows(sql, params![session, limit], |row| {
            let message = UnconfirmedMessage {
                position: row.get(1)?,
                prompt_id: row.get(2)?,
                hash: row.get(3)?,
            };
            Ok((row.get(0)?, message))
        })
    }

    /// Deletes the prompts from up to this time, and overwrites them in the database's files.
    pub fn erase_prompts_until(&self, time: Timestamp) -> Result<()> {
        // Looking first saves the write lock in the usual case.
        let has_any = "SELECT EXISTS (SELECT 1 FROM session_prompts WHERE at <= ?)";
        if !self.scalar::<bool>(has_any, [time])? {
            return Ok(());
        }
        let sql = "DELETE FROM session_prompts WHERE at <= ?";
        self.write(|tx| tx.overwriting(|| tx.execute(sql, [time])))?;
        if self.is_in_transaction() {
            return Ok(());
        }
        // The write-ahead log still has the old pages. If it is in use, this gives up at once, and
        // later writes take their place.
        let db =
            Connection::open_with_flags(self.home.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_timeout(Duration::ZERO)?;
        let emptied = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        emptied.map_err(|error| self.explain(error))
    }
}

impl Tx<'_> {
    pub fn add_prompt(&self, session: &str, text: &Masked, is_typed: bool) -> Result<()> {
        let sql = "INSERT INTO session_prompts (session, at, text, is_typed)
                   SELECT number, ?, ?, ? FROM agent_sessions WHERE id = ?";
        let params = params![Timestamp::now(), text, is_typed, session];
        self.overwriting(|| self.execute(sql, params))
    }

    /// Keeps what it takes to find the session's latest prompt in its host's record.
    pub fn hold_last_prompt(
        &self,
        session: &str,
        id: Option<&Masked>,
        hash: &Sha256Hash,
    ) -> Result<()> {
        let sql = "UPDATE session_prompts SET prompt_id = ?, hash = ? WHERE position = (
                       SELECT max(position) FROM session_prompts
                       WHERE session = (SELECT number FROM agent_sessions WHERE id = ?)
                   )";
        self.overwriting(|| self.execute(sql, params![id, hash, session]))
    }

    pub fn settle_prompt(&self, position: i64, is_typed: bool) -> Result<()> {
        let sql = "UPDATE session_prompts SET is_typed = ?, prompt_id = NULL, hash = NULL
                   WHERE position = ?";
        self.overwriting(|| self.execute(sql, params![is_typed, position]))
    }

    /// Stops looking for the authors of a session's prompts.
    pub fn leave_prompts_unconfirmed(&self, session: &str) -> Result<()> {
        let sql = "UPDATE session_prompts SET prompt_id = NULL, hash = NULL
                   WHERE hash IS NOT NULL
                     AND session = (SELECT number FROM agent_sessions WHERE id = ?)";
        self.overwriting(|| self.execute(sql, [session]))
    }

    pub fn remove_prompt(&self, position: i64) -> Result<()> {
        let sql = "DELETE FROM session_prompts WHERE position = ?";
        self.overwriting(|| self.execute(sql, [position]))
    }

    /// Runs `change` so that it leaves no old copy of a row behind. Any change may move a row.
    fn overwriting<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.execute_batch("PRAGMA secure_delete = ON")?;
        let changed = change();
        self.db.execute_batch("PRAGMA secure_delete = OFF")?;
        changed
    }
}
