//! What each agent was asked to do, as the owner is shown it.

use anyhow::Result;
use rusqlite::params;

use super::{Store, Tx};
use crate::base::model::Timestamp;
use crate::base::model::session::SessionPrompt;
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
}

impl Tx<'_> {
    pub fn add_prompt(&self, session: &str, text: &Masked, is_typed: bool) -> Result<()> {
        self.execute(
            "INSERT INTO session_prompts (session, at, text, is_typed)
             SELECT number, ?, ?, ? FROM agent_sessions WHERE id = ?",
            params![Timestamp::now(), text, is_typed, session],
        )
    }
}
