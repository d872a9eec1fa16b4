//! Keeps what an agent was asked to do, so that a card and the sessions list can say it.

use anyhow::Result;

use crate::base::config::Config;
use crate::base::model::session::SessionPrompt;
use crate::base::text::one_line;
use crate::store::{Store, Tx};

const MAX_PROMPT_CHARS: usize = 600;
/// A shorter prompt, such as "yes" or "go on", says nothing without the one before it.
const MIN_TASK_CHARS: usize = 16;
/// How far back the task is looked for.
const RECENT_PROMPTS: u32 = 10;

/// Stores the start of a prompt, masked, unless the owner has switched that off.
pub fn save(tx: &Tx, config: &Config, session: &str, text: &str, is_typed: bool) -> Result<()> {
    if !config.sessions.record_prompts {
        return Ok(());
    }
    let start = one_line(&tx.redactor.mask(text), MAX_PROMPT_CHARS);
    tx.add_prompt(session, &tx.redactor.mask(&start), is_typed)
}

/// Lists the session's last `limit` prompts that may be shown, oldest first.
pub fn recent(
    store: &Store,
    config: &Config,
    session: &str,
    limit: u32,
) -> Result<Vec<SessionPrompt>> {
    if !config.sessions.record_prompts {
        return Ok(Vec::new());
    }
    store.prompts_of(session, limit)
}

/// What a session is working on.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionTask {
    /// The latest prompt that says something by itself.
    pub prompt: SessionPrompt,
    /// The latest prompt of all, if that is another one.
    pub follow_up: Option<SessionPrompt>,
}

/// Finds the task of a session. It has none if no prompt of it is kept.
pub fn task_of(store: &Store, config: &Config, session: &str) -> Result<Option<SessionTask>> {
    let mut prompts = recent(store, config, session, RECENT_PROMPTS)?;
    let Some(latest) = prompts.pop() else {
        return Ok(None);
    };
    let stands_alone = |prompt: &SessionPrompt| prompt.text.chars().count() >= MIN_TASK_CHARS;
    let task = match prompts.into_iter().rfind(stands_alone) {
        Some(prompt) if !stands_alone(&latest) => SessionTask {
            prompt,
            follow_up: Some(latest),
        },
        _ => SessionTask {
            prompt: latest,
            follow_up: None,
        },
    };
    Ok(Some(task))
}
