//! What the classifier may be told about each agent session.

use anyhow::Result;
use rusqlite::params;

use super::{Store, Tx};
use crate::base::model::classifier::{ClassifierFailure, SessionNote, SessionNoteKind};
use crate::base::model::session::UnconfirmedMessage;
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::redact::Masked;

impl Store {
    /// Lists the session's last `limit` notes of one kind, oldest first.
    pub fn session_notes(
        &self,
        session: &str,
        kind: SessionNoteKind,
        limit: u32,
    ) -> Result<Vec<SessionNote>> {
        let sql = "SELECT position, ordinal, text, flaw, hash IS NOT NULL
                   FROM session_notes LEFT JOIN unconfirmed_messages USING (position)
                   WHERE session = ? AND kind = ? ORDER BY position DESC LIMIT ?";
        let mut notes = self.rows(sql, params![session, kind, limit], |row| {
            let is_unconfirmed: bool = row.get(4)?;
            let problem = if is_unconfirmed {
                Some(ClassifierFailure::NoTrustedRequest)
            } else {
                row.get(3)?
            };
            Ok(SessionNote {
                position: row.get(0)?,
                ordinal: row.get(1)?,
                text: row.get(2)?,
                problem,
            })
        })?;
        notes.reverse();
        Ok(notes)
    }

    /// Lists the session's messages whose author is not known yet, oldest first.
    pub fn unconfirmed_messages(&self, session: &str) -> Result<Vec<UnconfirmedMessage>> {
        let sql = "SELECT position, prompt_id, hash
                   FROM unconfirmed_messages JOIN session_notes USING (position)
                   WHERE session = ? ORDER BY position";
        self.rows(sql, [session], |row| {
            Ok(UnconfirmedMessage {
                position: row.get(0)?,
                prompt_id: row.get(1)?,
                hash: row.get(2)?,
            })
        })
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

    /// Keeps the note that was added last from counting until [`Self::confirm_message`].
    pub fn hold_last_message(&self, prompt_id: Option<&Masked>, hash: &Sha256Hash) -> Result<()> {
        let sql = "INSERT INTO unconfirmed_messages SELECT max(position), ?, ? FROM session_notes";
        self.execute(sql, params![prompt_id, hash])
    }

    pub fn confirm_message(&self, position: i64) -> Result<()> {
        let sql = "DELETE FROM unconfirmed_messages WHERE position = ?";
        self.execute(sql, [position])
    }

    /// Keeps only the fact that a message arrived which nobody may have typed.
    pub fn distrust_message(&self, position: i64) -> Result<()> {
        let sql = "UPDATE session_notes SET text = '', flaw = ? WHERE position = ?";
        self.execute(sql, params![ClassifierFailure::NoTrustedRequest, position])?;
        self.confirm_message(position)
    }

    /// Takes a message out as if it had never arrived.
    pub fn remove_message(&self, position: i64) -> Result<()> {
        let renumber = "UPDATE session_notes SET ordinal = ordinal - 1
                        WHERE position > ?1 AND (session, kind) =
                            (SELECT session, kind FROM session_notes WHERE position = ?1)";
        self.execute(renumber, [position])?;
        self.execute("DELETE FROM session_notes WHERE position = ?", [position])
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
