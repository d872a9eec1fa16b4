//! What the classifier may be told about each agent session.

use anyhow::Result;
use rusqlite::params;

use super::{Store, Tx};
use crate::base::model::Timestamp;
use crate::base::model::classifier::{ClassifierFailure, SessionNote, SessionNoteKind};
use crate::base::text::redact::Masked;

impl Store {
    /// Lists the session's last `limit` notes of one kind, oldest first.
    pub fn session_notes(
        &self,
        session: &str,
        kind: SessionNoteKind,
        limit: u32,
    ) -> Result<Vec<SessionNote>> {
        let sql = "SELECT position, ordinal, text, flaw FROM session_notes
                   WHERE session = ? AND kind = ? ORDER BY position DESC LIMIT ?";
        let mut notes = self.rows(sql, params![session, kind, limit], |row| {
            Ok(SessionNote {
                position: row.get(0)?,
                ordinal: row.get(1)?,
                text: row.get(2)?,
                problem: row.get(3)?,
            })
        })?;
        notes.reverse();
        Ok(notes)
    }

    pub fn has_session_notes_before(&self, time: Timestamp) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM session_notes WHERE at <= ?)",
            [time],
        )
    }
}

impl Tx<'_> {
    pub fn add_session_note(
        &self,
        session: &str,
        kind: SessionNoteKind,
        text: &Masked,
        flaw: Option<ClassifierFailure>,
    ) -> Result<()> {
        let ordinal = self
            .session_notes(session, kind, 1)?
            .pop()
            .map_or(1, |last| last.ordinal + 1);
        let sql = "INSERT INTO session_notes VALUES (NULL, ?, ?, ?, ?, ?, ?)";
        self.execute(
            sql,
            params![session, kind, ordinal, text, flaw, Timestamp::now()],
        )
    }

    /// Deletes old notes. They hold the owner's prompts, so their bytes are overwritten too.
    pub fn drop_session_notes_before(&self, time: Timestamp) -> Result<()> {
        // Notes go in the order in which they came, even if the clock was set back. Otherwise a
        // later "stop" could be deleted while the instruction that it took back is kept.
        let sql = "DELETE FROM session_notes
                   WHERE position <= (SELECT max(position) FROM session_notes WHERE at <= ?)";
        self.db.execute_batch("PRAGMA secure_delete = ON")?;
        let dropped = self.execute(sql, [time]);
        self.db.execute_batch("PRAGMA secure_delete = OFF")?;
        dropped
    }
}
