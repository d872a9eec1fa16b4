//! Saves the session notes from which the classifier's prompt is built: the human's messages, the
//! agent's closing questions and its calls.

use anyhow::Result;

use super::leak_check;
use super::prompt::MAX_PROMPT_BYTES;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::store::Tx;

const MAX_QUESTION_BYTES: usize = 600;

/// Saves the text masked, together with the reason why it may not be sent, if there is one.
pub fn save_note(tx: &Tx, session: &str, kind: SessionNoteKind, text: &str) -> Result<()> {
    if text.len() > MAX_PROMPT_BYTES {
        let flaw = Some(ClassifierFailure::OversizedInput);
        return tx.add_session_note(session, kind, &Masked::default(), flaw);
    }
    let masked = tx.redactor.wary().mask(text);
    let flaw = leak_check::check_text(text, &tx.redactor).err();
    tx.add_session_note(session, kind, &masked, flaw)
}

/// Saves the question with which the agent ended its turn. Without one it saves an empty note, so
/// that the human's next message is not taken to answer an earlier question.
pub fn save_question(tx: &Tx, session: &str, agent_message: &str) -> Result<()> {
    let question = closing_question(agent_message).unwrap_or_default();
    save_note(tx, session, SessionNoteKind::Question, &question)
}

/// Returns the last line from its first question on, unless that is too long.
fn closing_question(message: &str) -> Option<String> {
    let last_line = message.lines().rfind(|line| !line.trim().is_empty())?;
    let question: String = last_line
        .trim()
        .split_inclusive(". ")
        .skip_while(|sentence| !sentence.contains(['?', '？']))
        .collect();
    (question.len() <= MAX_QUESTION_BYTES).then_some(question)
}

/// Deletes the notes older than `classifier.keepMessages`, or all of them if the classifier is off.
pub fn expire(context: &Context, config: &Config) -> Result<()> {
    let cutoff = if config.classifier.enabled {
        Timestamp::now().minus(config.classifier.keep_messages.0)
    } else {
        Timestamp(i64::MAX)
    };
    let store = &context.store;
    // Looking first saves the write lock in the usual case.
    if store.has_session_notes_before(cutoff)? {
        store.write(|tx| tx.drop_session_notes_before(cutoff))?;
    }
    Ok(())
}
