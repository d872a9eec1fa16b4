//! Records the prompts of a session as the classifier's evidence of what its user wants.
//!
//! Only what a person typed authorises anything. Some hosts do not say that in the hook's payload,
//! but write it to a record of their own a moment later. Such a prompt is stored as unconfirmed,
//! and is looked up when the classifier needs it.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::payload::{HookPayload, PromptAuthor};
use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::model::session::UnconfirmedMessage;
use crate::base::text::redact::Masked;
use crate::domain::gate::classifier::capture;
use crate::hosts::Host;
use crate::store::{Store, Tx};

/// How long a host may take to write a prompt to its record.
pub const RECORD_DELAY: Duration = Duration::from_secs(1);
const RECORD_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Stores a prompt that a person typed.
pub fn save_typed(tx: &Tx, session: &str, prompt: &str) -> Result<()> {
    capture::save_note(tx, session, SessionNoteKind::Message, prompt)
}

/// Stores a prompt that authorises nothing, and suspends those before it, until it is confirmed.
pub fn save_unconfirmed(tx: &Tx, session: &str, prompt: &str, id: Option<&str>) -> Result<()> {
    save_typed(tx, session, prompt)?;
    let id = id.map(|id| tx.redactor.mask(id));
    tx.hold_last_message(id.as_ref(), &UnconfirmedMessage::hash_of(prompt))
}

/// An unverified prompt authorises nothing. But it may be a human's "stop", so the prompts before
/// it no longer authorise anything either.
pub fn revoke_earlier(tx: &Tx, session: &str) -> Result<()> {
    let failure = Some(ClassifierFailure::NoTrustedRequest);
    tx.add_session_note(
        session,
        SessionNoteKind::Message,
        &Masked::default(),
        failure,
    )
}

pub fn has_any(store: &Store, session: &str) -> Result<bool> {
    let prompts = store.session_notes(session, SessionNoteKind::Message, 1)?;
    Ok(!prompts.is_empty())
}

/// Looks up the session's unconfirmed prompts in the host's record. One that is not there yet
/// stays unconfirmed.
pub fn confirm(store: &Store, session: &str, host: &dyn Host, payload: &HookPayload) -> Result<()> {
    let messages = store.unconfirmed_messages(session)?;
    let newest = store.session_notes(session, SessionNoteKind::Message, 1)?;
    let newest_position = newest.last().map(|note| note.position);
    let deadline = Instant::now() + RECORD_DELAY;

    for message in messages {
        let may_be_on_its_way = Some(message.position) == newest_position;
        let deadline = if may_be_on_its_way {
            deadline
        } else {
            Instant::now()
        };
        let author = look_up_author(host, payload, &message, deadline);
        let position = message.position;
        match author {
            Some(PromptAuthor::Human) => store.write(|tx| tx.confirm_message(position))?,
            Some(PromptAuthor::Program) => store.write(|tx| tx.remove_message(position))?,
            Some(_) => store.write(|tx| tx.distrust_message(position))?,
            None => {}
        }
    }
    Ok(())
}

/// Asks the host's record who wrote a prompt, and until `deadline` waits for it to be written.
pub fn look_up_author(
    host: &dyn Host,
    payload: &HookPayload,
    message: &UnconfirmedMessage,
    deadline: Instant,
) -> Option<PromptAuthor> {
    let mut author = host.author_on_record(payload, message);
    while author.is_none() && Instant::now() < deadline {
        sleep(RECORD_POLL_INTERVAL);
        author = host.author_on_record(payload, message);
    }
    author
}
