//! Calls about which a host asks its own user, perhaps while a card asks the owner too.
//!
//! A host's report that its user has answered closes the card. It never approves anything: the
//! hook that waits for such a card replies nothing, so the host acts on its own user's answer only.

use std::time::Duration;

use anyhow::Result;

use crate::base::model::gate::{HostCall, Verdict};
use crate::base::model::session::HostPrompt;
use crate::base::model::{Actor, Request, RequestStatus, Timestamp};
use crate::domain::requests::queue;
use crate::store::{DecisionRecord, Store, StoredPrompt, Tx};

/// A host says nothing about some refusals, so their prompts are forgotten after this long.
const PROMPT_LIFETIME: Duration = Duration::from_hours(24);

/// What the user said at the host's prompt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TerminalAnswer {
    Yes,
    No,
}

impl TerminalAnswer {
    pub fn status(self) -> RequestStatus {
        match self {
            Self::Yes => RequestStatus::Approved,
            Self::No => RequestStatus::Denied,
        }
    }

    pub fn verdict(self) -> Verdict {
        match self {
            Self::Yes => Verdict::Allow,
            Self::No => Verdict::Deny,
        }
    }

    /// The reason for the audit log.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Yes => "it was approved at the agent's terminal",
            Self::No => "it was refused or dismissed at the agent's terminal",
        }
    }

    /// The reason for the audit log if the card was given the other answer at the same time.
    pub fn describe_overruling(self, card: &Request) -> String {
        format!(
            "{}, and that counted; request {} was {} too late",
            self.describe(),
            card.short_id(),
            card.describe_decision()
        )
    }
}

/// Records a prompt, and returns its id.
pub fn add(tx: &Tx, prompt: HostPrompt) -> Result<i64> {
    let keep_since = Timestamp::now().minus(PROMPT_LIFETIME);
    tx.add_host_prompt(&tx.redactor.mask_record(prompt), keep_since)
}

/// Takes out the prompt that the gate asked the host to show for this call, if it asked for one.
pub fn take_expected(store: &Store, call: &HostCall) -> Result<Option<HostPrompt>> {
    let digest = call.digest()?;
    let is_expected = |stored: &StoredPrompt| {
        let prompt = &stored.prompt;
        let has_other_id = call.call_id.is_some() && call.call_id != prompt.call_id;
        prompt.request_id.is_none() && prompt.digest == digest && !has_other_id
    };
    store.write(|tx| {
        let prompts = tx.host_prompts(&call.session)?;
        let Some(stored) = prompts.into_iter().find(is_expected) else {
            return Ok(None);
        };
        tx.remove_host_prompt(stored.id)?;
        Ok(Some(stored.prompt))
    })
}

/// Finds the prompt for a call that has been answered.
///
/// The id is the better key, because the user may have changed the call at the prompt.
pub fn find_answered(store: &Store, call: &HostCall) -> Result<Option<StoredPrompt>> {
    let digest = call.digest()?;
    let is_for_call = |stored: &StoredPrompt| match &stored.prompt.call_id {
        Some(_) => stored.prompt.call_id == call.call_id,
        None => stored.prompt.digest == digest,
    };
    let prompts = store.host_prompts(&call.session)?;
    Ok(prompts.into_iter().find(is_for_call))
}

/// Closes a card with the answer that was given at the host's prompt, unless it is closed already.
pub fn close_card(tx: &Tx, request_id: &str, answer: TerminalAnswer) -> Result<()> {
    queue::expire_overdue(tx)?;
    let request = queue::find(tx, request_id)?;
    let Some(payload) = request.payload.call().filter(|_| request.is_pending()) else {
        return Ok(());
    };
    let by = Actor::terminal(&payload.call.host.0, &payload.call.session);
    let decision = DecisionRecord {
        status: answer.status(),
        by: &by,
        reason: None,
        claims_work: false,
    };
    queue::decide(tx, &request, &decision)?;
    if answer == TerminalAnswer::Yes {
        // The request has no work of its own, and without an outcome it would show as running.
        queue::finish_without_work(tx, &request)?;
    }
    Ok(())
}
