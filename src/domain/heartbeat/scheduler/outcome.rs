//! How a run of a task ended, and how the approvers are told about it.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::config::Config;
use crate::base::model::telegram::DeliveryStatus;
use crate::base::model::{Outcome, Request, RequestStatus, RunResult};
use crate::base::text::escape;
use crate::domain::heartbeat::quiet;
use crate::domain::outbox;
use crate::domain::telegram::Delivery;
use crate::store::Tx;

/// Everything that is stored when a run ends.
pub struct RunOutcome {
    pub result: RunResult,
    /// The error, or the agent's reply.
    pub note: Option<String>,
    /// The request or the outbox message that the task's tool created.
    pub linked_id: Option<String>,
    /// If the task ran for an approved request, this becomes the result of that request.
    pub output: Value,
}

impl RunOutcome {
    pub fn new(result: RunResult, note: Option<String>) -> Self {
        let output = match result {
            RunResult::Done => json!({"reply": note}),
            _ => json!({"error": note}),
        };
        Self {
            result,
            note,
            linked_id: None,
            output,
        }
    }

    /// The outcome of a task whose tool sent a Telegram message.
    pub fn of_delivery(delivery: Delivery) -> Self {
        Self {
            result: match delivery.status {
                DeliveryStatus::Queued => RunResult::Waiting,
                DeliveryStatus::Sent => RunResult::Done,
                DeliveryStatus::Failed => RunResult::Failed,
            },
            output: json!(delivery),
            note: delivery.error.or(delivery.message),
            linked_id: Some(delivery.outbox_id),
        }
    }

    /// The outcome of a task whose tool made a request of its own.
    pub fn of_request(request: &Request) -> Self {
        let (result, state) = match request.status {
            RequestStatus::Pending => (RunResult::Waiting, "waits for the owner"),
            RequestStatus::Denied => (RunResult::Denied, "was denied"),
            RequestStatus::Expired => (RunResult::Failed, "expired"),
            RequestStatus::Approved => match request.outcome {
                None => (RunResult::Waiting, "waits for the owner"),
                Some(Outcome::Done) => return Self::new(RunResult::Done, None),
                Some(Outcome::Failed) => (RunResult::Failed, "failed"),
                Some(Outcome::Unknown) => (RunResult::Unknown, "may not have been carried out"),
            },
        };
        let note = format!("its request {} {state}", request.short_id());
        Self {
            linked_id: Some(request.id.clone()),
            ..Self::new(result, Some(note))
        }
    }

    /// The outcome of the request that approved this run. A tool that waits has been called, which
    /// is all that the request asked for.
    pub fn approval_outcome(&self) -> Outcome {
        match self.result {
            RunResult::Done | RunResult::Waiting => Outcome::Done,
            RunResult::Unknown => Outcome::Unknown,
            RunResult::Running | RunResult::Failed | RunResult::Denied => Outcome::Failed,
        }
    }
}

/// A finished run, as it is reported to the owner.
#[derive(Serialize)]
pub struct TaskRun {
    pub task: String,
    pub result: RunResult,
    /// The error, or the agent's reply.
    pub note: Option<String>,
    #[serde(skip)]
    pub(super) is_tool: bool,
}

impl TaskRun {
    /// A waiting tool has a card of its own, and an agent with a quiet reply had nothing to report.
    fn is_worth_reporting(&self) -> bool {
        let has_news = self
            .note
            .as_deref()
            .is_some_and(|note| !quiet::is_quiet(note));
        self.result != RunResult::Waiting && (self.is_tool || has_news)
    }

    fn describe(&self) -> String {
        let result: &str = self.result.into();
        match &self.note {
            Some(note) => format!("{}: {result}\n{note}", self.task),
            None => format!("{}: {result}", self.task),
        }
    }
}

/// Sends the approvers one message about these runs, if there is anything to report.
pub fn notify_approvers(tx: &Tx, config: &Config, runs: &[TaskRun]) -> Result<()> {
    let paragraphs: Vec<String> = runs
        .iter()
        .filter(|run| run.is_worth_reporting())
        .map(TaskRun::describe)
        .collect();
    if paragraphs.is_empty() {
        return Ok(());
    }
    let message = format!("Heartbeat\n\n{}", paragraphs.join("\n\n"));
    outbox::tell_approvers(tx, config, &escape::block(&message))
}

#[cfg(test)]
mod tests {
    use super::{RunResult, TaskRun};

    #[test]
    fn the_approvers_are_not_told_of_a_quiet_reply() {
        let run_with = |reply: &str| TaskRun {
            task: "Ferns".to_owned(),
            result: RunResult::Done,
            note: Some(reply.to_owned()),
            is_tool: false,
        };
        assert!(!run_with("Nothing to report. HEARTBEAT_OK").is_worth_reporting());
        assert!(run_with("They are dry. HEARTBEAT_OK").is_worth_reporting());
    }
}
