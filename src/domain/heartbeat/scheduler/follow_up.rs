//! The work between beats: abandoned runs, tools that were waiting, and approved tasks.

use anyhow::Result;
use serde_json::json;

use super::outcome::{RunOutcome, notify_approvers};
use super::{Scheduler, approved_requests};
use crate::base::model::{
    Actor, HeartbeatAction, Outcome, Recurrence, Request, RunResult, Sha256Hash, TaskRecord,
};
use crate::domain::heartbeat::{Agenda, record_result};
use crate::domain::requests::queue;
use crate::domain::telegram::{Delivery, QueuedSend};
use crate::store::audit::{Attempt, AuditEvent};
use crate::store::{Store, Tx};

const ABANDONED: &str = "mudpuppy stopped while this ran, so whether it took effect is not known";

/// Says whether `Scheduler::follow_up` may have something to do. It needs no lock.
pub fn needs_follow_up(store: &Store, agenda: &Agenda) -> Result<bool> {
    let is_unfinished = |record: &TaskRecord| {
        matches!(record.result, Some(RunResult::Running | RunResult::Waiting))
    };
    Ok(agenda.records.values().any(is_unfinished) || !approved_requests(store)?.is_empty())
}

impl Scheduler<'_> {
    /// Closes the runs that a dead process left, checks on tools that were waiting, and runs the
    /// tasks that the owner has approved.
    pub fn follow_up(&self) -> Result<()> {
        let store = &self.context.store;
        let agenda = Agenda::load(self.context)?;
        for (id, record) in &agenda.records {
            match (record.result, agenda.plan.task(id)) {
                (Some(RunResult::Running), _) => {
                    store.write(|tx| close_abandoned_run(tx, id, record))?;
                }
                (Some(RunResult::Waiting), Some(task)) => {
                    self.check_waiting_task(&agenda.plan.action(task), record)?;
                }
                // The task is done, but its boxes could not be ticked at the time.
                (Some(RunResult::Done), Some(task))
                    if task.is_once && !task.open_items.is_empty() =>
                {
                    self.try_tick_off(&agenda.plan.action(task))?;
                }
                _ => {}
            }
        }
        for request in approved_requests(store)? {
            if self.stop.is_requested() {
                break;
            }
            self.run_approved(&request)?;
        }
        Ok(())
    }

    fn check_waiting_task(&self, action: &HeartbeatAction, record: &TaskRecord) -> Result<()> {
        let linked_id = record.linked_id.as_deref().unwrap_or_default();
        let outcome = self.outcome_of(linked_id).unwrap_or_else(|error| {
            RunOutcome::new(RunResult::Unknown, Some(format!("{error:#}")))
        });
        if outcome.result != RunResult::Waiting {
            self.finish_run(action, None, outcome)?;
        }
        Ok(())
    }

    /// `linked_id` names a message in the outbox, or a request that may in turn have queued one.
    fn outcome_of(&self, linked_id: &str) -> Result<RunOutcome> {
        if let Some(delivery) = Delivery::of(self.context, linked_id)? {
            return Ok(RunOutcome::of_delivery(delivery));
        }
        let request = queue::find(&self.context.store, linked_id)?;
        if let Some(send) = request
            .result
            .as_ref()
            .and_then(QueuedSend::from_tool_output)
            && let Some(delivery) = send.delivery(self.context)?
        {
            return Ok(RunOutcome::of_delivery(delivery));
        }
        Ok(RunOutcome::of_request(&request))
    }

    fn run_approved(&self, request: &Request) -> Result<()> {
        let store = &self.context.store;
        let agenda = Agenda::load(self.context)?;
        let Some(action) = request.payload.task() else {
            return Ok(());
        };
        if agenda.is_halted {
            return Ok(());
        }
        if action.section == Recurrence::OneTime && !is_still_to_do(&agenda, &action.task_id) {
            let error = "this one-time task was done, edited or removed in the meantime, so it was \
                         not run";
            let output = json!({"error": error});
            let actor = Actor::system();
            return store.write(|tx| queue::finish(tx, request, &actor, Outcome::Failed, output));
        }
        let request_id = Some(request.id.as_str());
        store
            .write(|tx| record_result(tx, &action.task_id, RunResult::Running, None, request_id))?;
        let run = self.run_task(action, Some(request))?;
        store.write(|tx| notify_approvers(tx, &agenda.config, &[run]))
    }
}

fn is_still_to_do(agenda: &Agenda, task_id: &Sha256Hash) -> bool {
    let task = agenda.plan.task(task_id);
    task.is_some_and(|task| agenda.record_of(task).result != Some(RunResult::Done))
}

/// The run may or may not have had its effect, so it is marked as unknown and not repeated.
fn close_abandoned_run(tx: &Tx, task_id: &Sha256Hash, record: &TaskRecord) -> Result<()> {
    let actor = Actor::system();
    record_result(tx, task_id, RunResult::Unknown, Some(ABANDONED), None)?;
    let event = AuditEvent::HeartbeatAbandoned {
        task: task_id.clone(),
        error: ABANDONED.to_owned(),
    };
    tx.record_attempt(&actor, event, Attempt::failed(ABANDONED))?;
    if let Some(request_id) = &record.linked_id {
        let request = queue::find(tx, request_id)?;
        let output = json!({"error": ABANDONED});
        queue::finish(tx, &request, &actor, Outcome::Unknown, output)?;
    }
    Ok(())
}
