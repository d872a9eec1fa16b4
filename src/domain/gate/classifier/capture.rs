//! What is noted about an agent session while the classifier is on.

use anyhow::Result;

use super::leak_check;
use super::prompt::INPUT_LIMIT;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::store::Tx;

const LONGEST_QUESTION: usize = 600;

pub fn note(tx: &Tx, session: &str, kind: SessionNoteKind, text: &str) -> Result<()> {
    if text.len() > INPUT_LIMIT {
        return tx.add_session_note(
            session,
            kind,
            &Masked::default(),
            Some(ClassifierFailure::OversizedInput),
        );
    }
    tx.add_session_note(
        session,
        kind,
        &leak_check::masked(text, &tx.redactor),
        leak_check::flaw_in(text, &tx.redactor),
    )
}

/// Of all that the agent said in its turn, only a closing question is kept. Without one, an earlier one no longer stands.
pub fn note_question(tx: &Tx, session: &str, said: &str) -> Result<()> {
    let last_line = said
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .unwrap_or_default()
        .trim();
    let sentences = last_line
        .split_inclusive(". ")
        .skip_while(|sentence| !sentence.contains(['?', '？']));
    note(
        tx,
        session,
        SessionNoteKind::Question,
        &Some(sentences.collect::<String>())
            .filter(|question| question.len() <= LONGEST_QUESTION)
            .unwrap_or_default(),
    )
}

/// Turning the classifier off removes all.
pub fn expire(context: &Context, config: &Config) -> Result<()> {
    let before = if config.classifier.enabled {
        Timestamp::now().minus(config.classifier.keep_messages.0)
    } else {
        Timestamp(i64::MAX)
    };
    if context.store.has_session_notes_before(before)? {
        context
            .store
            .write(|tx| tx.drop_session_notes_before(before))
    } else {
        Ok(())
    }
}
