//! Keeps a session's prompts for its owner to read, and finds out which ones a person typed.

use std::time::Instant;

use anyhow::Result;

use super::payload::{HookPayload, PromptAuthor};
use super::prompts::{RECORD_DELAY, look_up_author};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::session::UnconfirmedMessage;
use crate::domain::sessions::prompts;
use crate::hosts::Host;
use crate::store::{Store, Tx};

/// A host writes a prompt to its record at once or never, so only the latest are looked up.
const MAX_LOOKUPS: u32 = 3;

/// What the agent is asked to do. A notice from the host, and a subagent's orders, are no task.
pub fn task_in(payload: &HookPayload, host: &dyn Host) -> Option<String> {
    // `sdk` is the prompt that a script gives to a host without a terminal.
    let is_request = matches!(payload.source.as_str(), None | Some("user" | "sdk"));
    if !is_request || payload.is_from_subagent() {
        return None;
    }
    let task = host.task_in_prompt(payload.prompt()?)?;
    let is_notice = payload.prompt_author(host) != PromptAuthor::Human && is_one_element(&task);
    (!is_notice && !task.trim().is_empty()).then_some(task)
}

/// Hosts wrap their own messages in a tag with a name of several words, such as `<turn_aborted>`.
fn is_one_element(text: &str) -> bool {
    let text = text.trim();
    let tag = text.strip_prefix('<').unwrap_or_default();
    let name = tag.split([' ', '>']).next().unwrap_or_default();
    name.contains(['-', '_']) && text.ends_with(&format!("</{name}>"))
}

pub fn save(
    tx: &Tx,
    config: &Config,
    session: &str,
    task: &str,
    payload: &HookPayload,
    host: &dyn Host,
) -> Result<()> {
    let author = if payload.is_from_heartbeat() {
        PromptAuthor::Program
    } else {
        payload.prompt_author(host)
    };
    prompts::save(tx, config, session, task, author == PromptAuthor::Human)?;
    if config.sessions.record_prompts && author == PromptAuthor::OnRecord {
        let id = payload.prompt_id.as_str().map(|id| tx.redactor.mask(id));
        tx.hold_last_prompt(session, id.as_ref(), &UnconfirmedMessage::hash_of(task))?;
    }
    Ok(())
}

/// Looks up who wrote the session's latest prompts, if only the host's own record can tell.
pub fn confirm(store: &Store, session: &str, host: &dyn Host, payload: &HookPayload) -> Result<()> {
    for (at, message) in store.unconfirmed_prompts(session, MAX_LOOKUPS)? {
        let deadline = Instant::now() + RECORD_DELAY.saturating_sub(Timestamp::now().since(at));
        let position = message.position;
        match look_up_author(host, payload, &message, deadline) {
            Some(PromptAuthor::Program) => store.write(|tx| tx.remove_prompt(position))?,
            Some(author) => {
                store.write(|tx| tx.settle_prompt(position, author == PromptAuthor::Human))?;
            }
            None => {}
        }
    }
    Ok(())
}
