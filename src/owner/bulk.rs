//! Gives one answer to several requests, and says which requests can never be among them.

use anyhow::{Result, bail};

use super::{Owner, OwnerAnswer};
use crate::base::model::gate::{ToolCall, Verdict};
use crate::base::model::{Payload, Request, Sha256Hash};
use crate::domain::context::Context;
use crate::domain::gate::trust;
use crate::domain::requests::queue;
use crate::domain::review::report_decision;

/// What the owner says to several requests at once.
#[derive(Clone, Debug, PartialEq)]
pub enum BulkAnswer {
    Approve,
    Deny { reason: Option<String> },
}

/// What came of a bulk answer.
#[derive(Debug, Default)]
pub struct BulkOutcome {
    pub decided: usize,
    /// Why each of the other requests was not decided, or how its work failed.
    pub failures: Vec<anyhow::Error>,
}

impl BulkAnswer {
    /// Why a request with this payload cannot get this answer together with others.
    pub fn obstacle(&self, payload: &Payload) -> Option<&'static str> {
        match self {
            Self::Approve => obstacle_to_approval(payload),
            Self::Deny { .. } => payload
                .drifted_file()
                .map(|_| "denying it would revert a file"),
        }
    }

    fn for_one(&self) -> OwnerAnswer {
        match self {
            Self::Approve => OwnerAnswer::Approve { hunks: Vec::new() },
            Self::Deny { reason } => OwnerAnswer::Deny {
                reason: reason.clone(),
            },
        }
    }
}

fn obstacle_to_approval(payload: &Payload) -> Option<&'static str> {
    match payload {
        Payload::ToolCall(call) => obstacle_for_call(call),
        Payload::SoulUpdate(_) | Payload::FileDrift(_) => Some("it changes a soul file"),
        Payload::ConfigChange(_) | Payload::SettingsDrift(_) => Some("it changes the settings"),
        Payload::TelegramPair(_) => Some("it admits someone"),
        Payload::MemoryChange(_) => Some("it changes a confirmed memory"),
        Payload::Question(_) => Some("it needs its own answer"),
        Payload::ToolRequest(_) => Some("you have set this tool to ask"),
        Payload::HeartbeatAction(_) => Some("it starts a task"),
    }
}

/// A call can be approved in bulk only if trusting its session would let it pass too.
fn obstacle_for_call(tool_call: &ToolCall) -> Option<&'static str> {
    let ToolCall { call, concerns, .. } = tool_call;
    let advised = tool_call.advice.as_ref().and_then(|advice| advice.decision);
    if call.action.asks_user() {
        Some("it needs its own answer")
    } else if call.sandbox_escape.is_some() {
        Some("it leaves the sandbox")
    } else if tool_call.effect().is_some_and(|effect| effect.is_risky()) {
        Some("it is risky")
    } else if concerns.is_empty() || concerns.iter().any(|it| it.effect.is_none()) {
        Some("its effect is not on record")
    } else if !trust::covers(call, concerns) {
        Some("a rule or a safeguard asks about it each time")
    } else if !call.unknown_fields.is_empty() {
        Some("it has arguments that mudpuppy does not know")
    } else if advised == Some(Verdict::Deny) {
        Some("the classifier would deny it")
    } else {
        None
    }
}

impl Owner {
    /// Decides each request at the revision that its hash names. One that has changed, has been
    /// closed or cannot take a bulk answer is left as it is, and the others are still decided.
    pub fn decide_in_bulk<'a>(
        &self,
        context: &Context,
        revisions: impl IntoIterator<Item = (&'a str, &'a Sha256Hash)>,
        answer: &BulkAnswer,
    ) -> BulkOutcome {
        let mut outcome = BulkOutcome::default();
        for (id, hash) in revisions {
            match self.decide_one_of_many(context, id, hash, answer) {
                Ok(decided) => {
                    outcome.decided += 1;
                    outcome.failures.extend(report_decision(&decided).err());
                }
                Err(error) => outcome.failures.push(error),
            }
        }
        outcome
    }

    fn decide_one_of_many(
        &self,
        context: &Context,
        id: &str,
        hash: &Sha256Hash,
        answer: &BulkAnswer,
    ) -> Result<Request> {
        let stored = queue::find(&context.store, id)?;
        // The hash covers the payload, so the revision that is checked here is the one decided.
        if stored.hash != *hash {
            return Err(queue::explain_too_late(&stored));
        }
        if let Some(obstacle) = answer.obstacle(&stored.payload) {
            let id = stored.short_id();
            bail!("request {id} has to be decided by itself, because {obstacle}");
        }
        self.decide(context, id, Some(&hash.0), &answer.for_one())
    }
}
