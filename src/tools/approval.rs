//! The tools for asking the owner a question and reading a decision: `approval_request` and
//! `approval_status`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::context::ToolContext;
use super::limits::{check_text_size, require_text};
use super::spec::{Tool, ToolEffect, preview_input};
use crate::base::model::telegram::DeliveryStatus;
use crate::base::model::{
    Outcome, Payload, Question, Request, RequestStatus, RequestType, SoulUpdate, Timestamp,
};
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::domain::telegram::QueuedSend;

const MIN_WAIT_SECONDS: f64 = 0.001;
const MAX_WAIT_SECONDS: f64 = 50.0;

#[derive(Deserialize, JsonSchema)]
pub struct ApprovalRequestTool {
    /// What you want to do, in one line that can be answered with yes or no.
    #[schemars(length(min = 1))]
    summary: String,
    /// What the owner needs in order to decide: the exact command, the cost, what cannot be undone.
    details: Option<String>,
}

impl Tool for ApprovalRequestTool {
    const NAME: &str = "approval_request";
    const TITLE: &str = "Ask the owner";
    const DESCRIPTION: &str = "Ask the owner for a yes or no before you do something risky, \
        costly, public or hard to undo. Returns at once with a requestId. Then call \
        approval_status with waitSeconds, and go ahead only if the status is approved. mudpuppy \
        only records the decision; you do the work yourself.";
    const EFFECT: ToolEffect = ToolEffect::Asks;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        require_text("summary", &self.summary)?;
        let details = self.details.filter(|details| !details.trim().is_empty());
        check_text_size("details", details.as_deref().unwrap_or_default())?;
        let redactor = call.context.redactor()?;
        let mask = |text: &str| redactor.mask(&text.replace("\r\n", "\n")).into_inner();
        let question = Question {
            summary: mask(&self.summary),
            details: details.as_deref().map(mask),
        };
        let identity = json!([self.summary, details]);
        call.ask_owner(&self.summary, Payload::Question(question), identity)
    }
}

// The waiting happens before this tool runs. See `ApprovalWait`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalStatusTool {
    /// The requestId that you were given.
    id: String,
    /// Wait up to this long for the decision. The call returns as soon as there is one. At most 50.
    #[schemars(range(min = 0, max = 50))]
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ApprovalStatusReply {
    id: String,
    #[serde(rename = "type")]
    request_type: RequestType,
    status: RequestStatus,
    outcome: Option<Outcome>,
    result: Option<Value>,
    reason: Option<String>,
    decided_at: Option<Timestamp>,
    expires_at: Timestamp,
    message: String,
}

impl Tool for ApprovalStatusTool {
    const NAME: &str = "approval_status";
    const TITLE: &str = "Get the owner's decision";
    const DESCRIPTION: &str = "Get the decision on a request: its status (pending, approved, \
        denied or expired) and the owner's reason. Once it has been carried out, it also has an \
        outcome (done, failed or unknown) and a result. It took effect only if it is approved \
        with outcome done. If you cannot continue without the decision, pass waitSeconds and call \
        again while it is pending.";
    const EFFECT: ToolEffect = ToolEffect::Polls;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        ensure!(
            self.wait_seconds.is_none_or(|seconds| seconds >= 0.0),
            "`waitSeconds` is negative; give 0 to {MAX_WAIT_SECONDS}"
        );
        let store = &call.context.store;
        queue::expire_overdue(store)?;
        let request = with_delivery_outcome(call.context, queue::find(store, &self.id)?)?;

        let mut message = explain_status(&request);
        let file_change = store.changes_starting_with(&request.id)?.pop();
        if file_change.is_some_and(|change| change.undone_by.is_some()) {
            message.push_str(" The owner has since undone it.");
        }
        Ok(ApprovalStatusReply {
            request_type: request.kind(),
            id: request.id,
            status: request.status,
            outcome: request.outcome,
            result: request.result,
            reason: request.reason,
            decided_at: request.decided_at,
            expires_at: request.expires_at,
            message,
        })
    }
}

/// Carrying out an approved `telegram_send` only puts the message in the outbox. The agent needs to
/// know whether it was delivered, so this takes the outcome from the delivery.
fn with_delivery_outcome(context: &Context, mut request: Request) -> Result<Request> {
    if let Some(send) = request
        .result
        .as_ref()
        .and_then(QueuedSend::from_tool_output)
        && let Some(delivery) = send.delivery(context)?
    {
        request.outcome = match delivery.status {
            DeliveryStatus::Queued => None,
            DeliveryStatus::Sent => Some(Outcome::Done),
            DeliveryStatus::Failed => Some(Outcome::Failed),
        };
        request.result = Some(json!(delivery));
    }
    Ok(request)
}

/// Tells the agent what has happened to its request and what to do next.
fn explain_status(request: &Request) -> String {
    let message = match (request.status, request.outcome) {
        (RequestStatus::Pending, _) => {
            "The owner has not decided yet, and that is not a yes. Call again with waitSeconds."
        }
        (RequestStatus::Expired, _) => {
            "The request expired without a decision, and nothing was done. \
             Ask again only if it still matters."
        }
        (RequestStatus::Denied, _) => {
            "The owner denied it. Do not do it, by this or any other route; \
             see `reason` if they gave one."
        }
        (RequestStatus::Approved, None) => {
            "Approved, but not carried out yet. Call again in a moment."
        }
        (RequestStatus::Approved, Some(Outcome::Failed)) => {
            "Approved, but carrying it out failed; see `result`."
        }
        (RequestStatus::Approved, Some(Outcome::Unknown)) => {
            "Approved, but mudpuppy stopped while carrying it out. Check whether it took effect."
        }
        (RequestStatus::Approved, Some(Outcome::Done)) => return explain_done(request),
    };
    message.to_owned()
}

fn explain_done(request: &Request) -> String {
    let message = match &request.payload {
        Payload::SoulUpdate(update) => return explain_written_proposal(update),
        Payload::Question(_) if request.reason.is_some() => {
            "The owner approved, with a reply in `reason`. Follow that reply."
        }
        Payload::Question(_) => "The owner approved. Go ahead with what you described, once.",
        Payload::ConfigChange(_)
        | Payload::FileDrift(_)
        | Payload::ToolRequest(_)
        | Payload::MemoryChange(_)
        | Payload::HeartbeatAction(_)
        | Payload::TelegramPair(_)
        | Payload::ToolCall(_)
        | Payload::SettingsDrift(_) => "Approved and done; see `result`.",
    };
    message.to_owned()
}

fn explain_written_proposal(update: &SoulUpdate) -> String {
    let amendment = &update.amendment;
    let mut message = "Approved and written.".to_owned();
    if amendment.edited {
        message.push_str(" The owner edited your text first.");
    }
    if let Some((applied, total)) = amendment.hunks_applied.zip(amendment.hunks_total) {
        message.push_str(&format!(" Only {applied} of {total} hunks were applied."));
    }
    if update.rebased {
        message.push_str(" It was merged with later changes to the file.");
    }
    message + " Call soul_read to see the file as it is now."
}

/// The wait that an `approval_status` call asks for with `waitSeconds`.
///
/// It only says when the wait is over. The MCP server does the waiting, so that the client can
/// cancel it and other calls can run meanwhile.
pub struct ApprovalWait {
    request_id: String,
    deadline: Instant,
}

impl ApprovalWait {
    /// Returns `None` if this call does not ask to wait. Invalid arguments and an unknown id also
    /// give `None`, because the tool reports those when it runs.
    pub fn begin(
        context: &Context,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Option<Self>> {
        if tool != ApprovalStatusTool::NAME {
            return Ok(None);
        }
        let Ok(input) = preview_input::<ApprovalStatusTool>(arguments) else {
            return Ok(None);
        };
        let seconds = input.wait_seconds.unwrap_or(0.0);
        if seconds < MIN_WAIT_SECONDS {
            return Ok(None);
        }
        let Ok(request) = queue::find(&context.store, &input.id) else {
            return Ok(None);
        };
        let timeout = Duration::from_secs_f64(seconds.min(MAX_WAIT_SECONDS));
        if request.is_pending() {
            // The inbox lists first the requests that an agent is waiting for.
            context
                .store
                .write(|tx| tx.set_awaited(&request.id, Some(Timestamp::now().plus(timeout))))?;
        }
        Ok(Some(Self {
            request_id: request.id,
            deadline: Instant::now() + timeout,
        }))
    }

    /// Whether the request has reached its final state, or the time is up.
    pub fn is_over(&self, context: &Context) -> Result<bool> {
        let request = queue::find(&context.store, &self.request_id)?;
        let is_final = match request.status {
            RequestStatus::Pending => request.expires_at <= Timestamp::now(),
            RequestStatus::Approved => request.outcome.is_some(),
            RequestStatus::Denied | RequestStatus::Expired => true,
        };
        Ok(is_final || Instant::now() >= self.deadline)
    }

    /// Ends the wait early, so that the inbox stops saying that an agent is waiting.
    pub fn abandon(&self, context: &Context) -> Result<()> {
        context
            .store
            .write(|tx| tx.set_awaited(&self.request_id, None))
    }
}
