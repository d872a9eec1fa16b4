//! Stores the results of tasks, and keeps task records and requests in step with `HEARTBEAT.md`.

use anyhow::Result;

use super::Agenda;
use crate::base::model::{HeartbeatAction, Request, RequestType, RunResult, Sha256Hash, Timestamp};
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::store::{Store, Tx};

const MAX_NOTE_LENGTH: usize = 2000;

/// Stores a task's latest result. `linked_id` names the request that it runs for, or the request
/// or message that it waits for.
pub fn record_result(
    tx: &Tx,
    task_id: &Sha256Hash,
    result: RunResult,
    note: Option<&str>,
    linked_id: Option<&str>,
) -> Result<()> {
    let note = note.map(|note| one_line(&tx.redactor.mask(note), MAX_NOTE_LENGTH));
    tx.update_task(task_id, |record| {
        // A task that has to ask first starts to run only once the owner has agreed.
        record.asks_first &= result != RunResult::Running;
        match result {
            RunResult::Failed | RunResult::Unknown => record.failures += 1,
            RunResult::Done => record.failures = 0,
            RunResult::Running | RunResult::Waiting | RunResult::Denied => {}
        }
        record.result = Some(result);
        record.result_at = Some(Timestamp::now());
        record.note = note;
        record.linked_id = linked_id.map(str::to_owned);
    })
}

/// Creates a record for each new task. A task that was edited or removed loses its record, its
/// permission to run without approval, and its pending request.
pub fn sync_with_file(context: &Context) -> Result<()> {
    // Checking first means that the usual case takes no write lock.
    if needed_updates(context)?.is_empty() {
        return Ok(());
    }
    context.store.write(|tx| {
        for update in needed_updates(context)? {
            update.apply(tx)?;
        }
        Ok(())
    })
}

enum TaskUpdate {
    CreateRecord(Sha256Hash),
    DeleteRecord(Sha256Hash),
    RevokePermission(Sha256Hash),
    ExpireRequest(Box<Request>),
    FinishUpgrade,
}

impl TaskUpdate {
    fn apply(&self, tx: &Tx) -> Result<()> {
        match self {
            Self::CreateRecord(id) => tx.update_task(id, |_| {}),
            Self::DeleteRecord(id) => tx.drop_task(id),
            Self::RevokePermission(id) => tx.update_task(id, |record| record.allowed_seal = None),
            Self::FinishUpgrade => tx.update_heartbeat_state(|state| state.has_new_reader = false),
            Self::ExpireRequest(request) => {
                let reason = "the task has been edited, ticked off or removed";
                queue::expire(tx, request, Some(reason))
            }
        }
    }
}

fn needed_updates(context: &Context) -> Result<Vec<TaskUpdate>> {
    // Invalid settings stop the heartbeat, and every command that reads them reports the error.
    let Ok(config) = context.config() else {
        return Ok(Vec::new());
    };
    let agenda = Agenda::load_with_config(context, &config)?;
    let mut updates = Vec::new();
    // A task's schedule counts from the creation of its record. A record that was created while
    // the heartbeat is off would make the task overdue as soon as it is turned on.
    if config.heartbeat.enabled {
        updates.extend(missing_records(&agenda));
        if agenda.state.has_new_reader && !agenda.is_file_empty {
            updates.push(TaskUpdate::FinishUpgrade);
        }
    }
    if !agenda.is_file_empty {
        updates.extend(outdated_records(&agenda));
        updates.extend(outdated_requests(&context.store, &agenda)?);
    }
    Ok(updates)
}

fn missing_records(agenda: &Agenda) -> impl Iterator<Item = TaskUpdate> {
    let tasks = agenda.plan.tasks.iter();
    tasks
        .filter(|task| !agenda.records.contains_key(&task.id))
        .map(|task| TaskUpdate::CreateRecord(task.id.clone()))
}

fn outdated_records(agenda: &Agenda) -> Vec<TaskUpdate> {
    let mut updates = Vec::new();
    for (id, record) in &agenda.records {
        match agenda.plan.task(id) {
            // A running task keeps its record, so that a crash during the run is still noticed.
            None if record.result != Some(RunResult::Running) => {
                updates.push(TaskUpdate::DeleteRecord(id.clone()));
            }
            Some(task) if record.allowed_seal.is_some() && !agenda.is_allowed(task) => {
                updates.push(TaskUpdate::RevokePermission(id.clone()));
            }
            _ => {}
        }
    }
    updates
}

fn outdated_requests(store: &Store, agenda: &Agenda) -> Result<Vec<TaskUpdate>> {
    let is_current = |action: &HeartbeatAction| {
        let task = agenda.plan.task(&action.task_id);
        task.is_some_and(|task| task.seal == action.seal)
    };
    Ok(store
        .pending_of_type(RequestType::HeartbeatAction)?
        .into_iter()
        .filter(|request| !request.payload.task().is_some_and(is_current))
        .map(|request| TaskUpdate::ExpireRequest(Box::new(request)))
        .collect())
}
