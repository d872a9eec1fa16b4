//! `approval_request` and `approval_status`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::spec::{self, Tool, ToolEffect};
use super::{ToolContext, required_text, within_text_limit};
use crate::base::model::telegram::DeliveryStatus;
use crate::base::model::{self, Outcome, Payload, Question, RequestType, Timestamp};
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::domain::telegram::QueuedSend;

const LONGEST_WAIT_SECONDS: f64 = 50.0;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// What you want to do, in one line that can be answered with yes or no.
    #[schemars(length(min = 1))]
    summary: String,
    /// What the owner needs in order to decide: the exact command, the cost, what cannot be undone.
    details: Option<String>,
}

impl Tool for Request {
    const NAME: &str = "approval_request";
    const TITLE: &str = "Ask the owner";
    const DESCRIPTION: &str = "Ask the owner for a yes or no before you do something risky, costly, public or hard to undo. \
        Returns at once with a requestId. Then call approval_status with waitSeconds, and go ahead only if the status is \
        approved. mudpuppy records the answer and does not do the thing for you.";
    const EFFECT: ToolEffect = ToolEffect::Asks;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        required_text("summary", &self.summary)?;
        let details = self.details.filter(|details| !details.trim().is_empty());
        within_text_limit("details", details.as_deref().unwrap_or_default())?;
        let redactor = call.context.redactor()?;
        let masked = |text: &str| redactor.mask(&text.replace("\r\n", "\n")).into_inner();
        let question = Question {
            summary: masked(&self.summary),
            details: details.as_deref().map(masked),
        };
        call.ask(
            &self.summary,
            Payload::Question(question),
            json!([self.summary, details]),
        )
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The requestId that you were given.
    id: String,
    /// Wait up to this long for the answer; it returns as soon as there is one. At most 50.
    #[schemars(range(min = 0, max = 50))]
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    id: String,
    #[serde(rename = "type")]
    kind: RequestType,
    status: model::RequestStatus,
    outcome: Option<Outcome>,
    result: Option<Value>,
    reason: Option<String>,
    decided_at: Option<Timestamp>,
    expires_at: Timestamp,
    message: String,
}

impl Tool for Status {
    const NAME: &str = "approval_status";
    const TITLE: &str = "Get the owner's answer";
    const DESCRIPTION: &str = "Get the answer to a request: status (pending, approved, denied or expired), the owner's reason, \
        and once it has been carried out its outcome (done, failed or unknown) and result. Only approved with outcome done \
        means that it took effect. If you cannot go on without the answer, pass waitSeconds and call again while it is pending.";
    const EFFECT: ToolEffect = ToolEffect::Polls;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        ensure!(
            self.wait_seconds.is_none_or(|seconds| seconds >= 0.0),
            "`waitSeconds` is negative; give 0 to 50"
        );
        queue::expire_overdue(&call.context.store)?;
        let mut request = queue::find(&call.context.store, &self.id)?;
        if let Some(dispatch) = request.result.as_ref().and_then(QueuedSend::of)
            && let Some(delivery) = dispatch.delivery(call.context)?
        {
            request.outcome = match delivery.status {
                DeliveryStatus::Queued => None,
                DeliveryStatus::Sent => Some(Outcome::Done),
                DeliveryStatus::Failed => Some(Outcome::Failed),
            };
            request.result = Some(json!(delivery));
        }
        let change = call.context.store.changes_starting_with(&request.id)?.pop();
        let undone = if change.is_some_and(|change| change.undone_by.is_some()) {
            " The owner has since undone it."
        } else {
            ""
        };
        Ok(Answer {
            message: explain(&request) + undone,
            kind: request.kind(),
            id: request.id,
            status: request.status,
            outcome: request.outcome,
            result: request.result,
            reason: request.reason,
            decided_at: request.decided_at,
            expires_at: request.expires_at,
        })
    }
}

fn explain(request: &model::Request) -> String {
    use model::RequestStatus::{Approved, Denied, Expired, Pending};
    let plain = match (request.status, request.outcome, &request.payload) {
        (Pending, ..) => "The owner has not answered yet. That is not a yes.",
        (Expired, ..) => {
            "The request expired unanswered and nothing was done. Ask again only if it still matters."
        }
        (Denied, ..) => {
            "The owner denied it. Do not do it, by this or any other route; see `reason` if they gave one."
        }
        (Approved, None, _) => "Approved, but not carried out yet. Ask again in a moment.",
        (Approved, Some(Outcome::Failed), _) => {
            "Approved, but carrying it out failed; see `result`."
        }
        (Approved, Some(Outcome::Unknown), _) => {
            "Approved, but mudpuppy stopped while carrying it out. Check whether it took effect."
        }
        (Approved, Some(Outcome::Done), Payload::Question(_)) if request.reason.is_some() => {
            "The owner approved, and replied in `reason`. Go by that."
        }
        (Approved, Some(Outcome::Done), Payload::Question(_)) => {
            "The owner approved. Go ahead with what you described, once."
        }
        (Approved, Some(Outcome::Done), Payload::SoulUpdate(update)) => {
            let mut message = "Approved and written.".to_owned();
            if update.amendment.edited {
                message.push_str(" The owner edited your text first.");
            }
            if let Some((applied, total)) = update
                .amendment
                .hunks_applied
                .zip(update.amendment.hunks_total)
            {
                message.push_str(&format!(" Only {applied} of {total} hunks were applied."));
            }
            if update.rebased {
                message.push_str(" It was merged with later changes to the file.");
            }
            return message + " soul_read shows the file as it is now.";
        }
        (Approved, Some(Outcome::Done), _) => "Approved and done; see `result`.",
    };
    plain.to_owned()
}

/// The waiting part of an `approval_status` call. The front end does the sleeping, so that it can be cancelled.
pub struct ApprovalWait {
    id: String,
    deadline: Instant,
}

impl ApprovalWait {
    /// None unless this call asks to wait for something that is still open. The call itself reports bad input.
    pub fn begin(
        context: &Context,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Option<Self>> {
        let status = (tool == Status::NAME)
            .then(|| spec::parse::<Status>(&Value::Object(arguments.clone())).ok());
        let Some(Status {
            id,
            wait_seconds: Some(seconds @ 0.001..),
        }) = status.flatten()
        else {
            return Ok(None);
        };
        let Ok(request) = queue::find(&context.store, &id) else {
            return Ok(None);
        };
        let span = Duration::from_secs_f64(seconds.min(LONGEST_WAIT_SECONDS));
        if request.is_pending() {
            context
                .store
                .write(|tx| tx.set_awaited(&request.id, Some(Timestamp::now().plus(span))))?;
        }
        Ok(Some(Self {
            id: request.id,
            deadline: Instant::now() + span,
        }))
    }

    pub fn is_over(&self, context: &Context) -> Result<bool> {
        let request = queue::find(&context.store, &self.id)?;
        let is_open = match request.status {
            model::RequestStatus::Pending => request.expires_at > Timestamp::now(),
            model::RequestStatus::Approved => request.outcome.is_none(),
            model::RequestStatus::Denied | model::RequestStatus::Expired => false,
        };
        Ok(!is_open || Instant::now() >= self.deadline)
    }

    /// The agent has stopped waiting early, so the inbox should not say that it is.
    pub fn abandon(&self, context: &Context) -> Result<()> {
        context.store.write(|tx| tx.set_awaited(&self.id, None))
    }
}
