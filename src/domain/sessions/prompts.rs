//! Keeps what an agent was asked to do, so that a card and the sessions list can say it.

use std::time::Duration;

use anyhow::Result;

use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::session::SessionPrompt;
use crate::base::text::one_line;
use crate::store::{Store, Tx};

const MAX_PROMPT_CHARS: usize = 600;
/// A shorter prompt, such as "yes" or "go on", says nothing without the one before it.
const MIN_TASK_CHARS: usize = 16;
/// How far back the task is looked for.
const RECENT_PROMPTS: u32 = 10;
/// A host that has the hook in two of its settings files sends each prompt twice.
const MAX_DELAY_OF_COPY: Duration = Duration::from_secs(1);

/// Stores the start of a prompt, masked, unless the owner has switched that off.
pub fn save(tx: &Tx, config: &Config, session: &str, text: &str, is_typed: bool) -> Result<()> {
    if !config.sessions.record_prompts {
        return Ok(());
    }
    let start = one_line(&tx.redactor.wary().mask(text), MAX_PROMPT_CHARS);
    let is_same = |last: &SessionPrompt| {
        last.text == start && Timestamp::now().since(last.at) < MAX_DELAY_OF_COPY
    };
    if tx.prompts_of(session, 1)?.iter().any(is_same) {
        return Ok(());
    }
    tx.add_prompt(session, &tx.redactor.mask(&start), is_typed)
}

/// Deletes the prompts older than `sessions.keepPrompts`, or all if none are to be recorded.
pub fn expire(store: &Store, config: &Config) -> Result<()> {
    store.erase_prompts_until(cutoff(config))
}

/// Only the prompts from after this time may be kept and shown.
fn cutoff(config: &Config) -> Timestamp {
    if config.sessions.record_prompts {
        Timestamp::now().minus(config.sessions.keep_prompts.0)
    } else {
        Timestamp(i64::MAX)
    }
}

/// Lists the session's last `limit` prompts that may be shown, oldest first.
pub fn recent(
    store: &Store,
    config: &Config,
    session: &str,
    limit: u32,
) -> Result<Vec<SessionPrompt>> {
    let cutoff = cutoff(config);
    let mut prompts = store.prompts_of(session, limit)?;
    prompts.retain(|prompt| prompt.at > cutoff);
    Ok(prompts)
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
    Ok(task_among(recent(store, config, session, RECENT_PROMPTS)?))
}

/// Finds the task that these prompts, oldest first, have left an agent with.
pub fn task_among(mut prompts: Vec<SessionPrompt>) -> Option<SessionTask> {
    let latest = prompts.pop()?;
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
    Some(task)
}
