//! The owner's controls for the heartbeat: pausing it, running tasks and editing `HEARTBEAT.md`.
//!
//! A task is named by its seal, a hash of its content, so that an action never applies to a task
//! that was edited after the owner saw it.

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::{Owner, OwnerAnswer};
use crate::base::model::{ChangeKind, Request, RequestType, RunResult, Sha256Hash, SoulFile};
use crate::base::os::stop::StopSignal;
use crate::base::text::merge::merge;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{self, Beat, Scheduler};
use crate::domain::heartbeat::{self, Agenda, Task};
use crate::domain::requests::halt;
use crate::domain::soul::Workspace;
use crate::store::Tx;
use crate::store::audit::{AuditEvent, AuditedTask};

impl Owner {
    /// Returns the same output as the `heartbeat_pause` tool.
    pub fn pause_heartbeat(&self, context: &Context) -> Result<Value> {
        heartbeat::pause_and_audit(&context.store, self.actor())
    }

    pub fn resume_heartbeat(&self, context: &Context) -> Result<()> {
        context.store.write(|tx| {
            heartbeat::resume(tx, self.actor())?;
            let event = AuditEvent::ToolUsed {
                tool: "heartbeat_resume".to_owned(),
                input: json!({}),
                output: json!({"success": true}),
            };
            tx.record(self.actor(), event)?;
            Ok(())
        })
    }

    /// Runs one beat in this process, and returns when it has ended.
    pub fn run_beat(&self, context: &Context, stop: &StopSignal) -> Result<Beat> {
        let scheduler = Scheduler::acquire(context, stop)?;
        context
            .store
            .write(|tx| tx.record(self.actor(), AuditEvent::HeartbeatRun))?;
        scheduler.beat_now()
    }

    /// Asks the background task to run one beat, and returns at once.
    pub fn request_beat(&self, context: &Context) -> Result<()> {
        halt::refuse_if_halted(&context.store)?;
        context.store.write(|tx| {
            tx.record(self.actor(), AuditEvent::HeartbeatRun)?;
            tx.update_heartbeat_state(|state| state.is_beat_requested = true)
        })
    }

    /// Approves a request to run the task, and returns that request. The scheduler then runs it.
    pub fn start_task(&self, context: &Context, seal: &Sha256Hash) -> Result<Request> {
        let request = context.store.write(|tx| {
            let agenda = Agenda::load(context)?;
            let task = task_with_seal(&agenda, seal)?;
            ensure_can_start(tx, &agenda, task)?;
            match pending_request_for(tx, seal)? {
                Some(request) => Ok(request),
                None => scheduler::request_approval(tx, &agenda, task, false),
            }
        })?;
        let approval = OwnerAnswer::Approve { hunks: Vec::new() };
        self.decide(context, &request.id, Some(&request.hash.0), &approval)
    }

    /// Sets whether the task may run without approval. An edit to the task ends that permission.
    pub fn set_task_allowed(
        &self,
        context: &Context,
        seal: &Sha256Hash,
        is_allowed: bool,
    ) -> Result<()> {
        context.store.write(|tx| {
            let agenda = Agenda::load(context)?;
            let task = task_with_seal(&agenda, seal)?;
            let audited = AuditedTask {
                title: task.title.clone(),
                id: task.id.clone(),
                seal: seal.clone(),
            };
            let event = if is_allowed {
                AuditEvent::HeartbeatAllow(audited)
            } else {
                AuditEvent::HeartbeatRevoke(audited)
            };
            tx.record(self.actor(), event)?;
            tx.update_task(&task.id, |record| {
                record.allowed_seal = is_allowed.then(|| seal.clone());
            })
        })
    }

    /// Saves the owner's edit of `original`, merged with any changes made to the file meanwhile.
    pub fn edit_heartbeat(&self, context: &Context, original: &str, edited: &str) -> Result<()> {
        let workspace = Workspace::open(context)?;
        let file = SoulFile::Heartbeat;
        let merge_with = |current: &str| {
            let merged = merge(original, current, edited);
            ensure!(
                merged.conflicts == 0,
                "{} changed in the same lines while you edited it; edit it again",
                file.filename()
            );
            Ok(merged.text)
        };
        context.store.write(|tx| {
            let history_entry = (ChangeKind::Edit, self.actor(), "edited in the console");
            workspace.rewrite(tx, file, history_entry, merge_with)?;
            workspace.check_for_drift(file)?;
            Ok(())
        })
    }
}

fn task_with_seal<'a>(agenda: &'a Agenda, seal: &Sha256Hash) -> Result<&'a Task> {
    let task = agenda.plan.tasks.iter().find(|task| task.seal == *seal);
    task.context("that task has changed; look at it again")
}

fn ensure_can_start(tx: &Tx, agenda: &Agenda, task: &Task) -> Result<()> {
    ensure!(
        agenda.plan.can_run(task),
        "a prose task needs an agent to run it; set heartbeat.agentCommand"
    );
    ensure!(
        agenda.record_of(task).result != Some(RunResult::Running),
        "that task is running now; wait for it to end"
    );
    halt::refuse_if_halted(tx)?;
    let is_approved = scheduler::approved_requests(tx)?
        .iter()
        .filter_map(|request| request.payload.task())
        .any(|action| action.task_id == task.id);
    ensure!(!is_approved, "that task is already approved, and runs next");
    Ok(())
}

fn pending_request_for(tx: &Tx, seal: &Sha256Hash) -> Result<Option<Request>> {
    let pending = tx.pending_of_type(RequestType::HeartbeatAction)?;
    Ok(pending.into_iter().find(|request| {
        let action = request.payload.task();
        action.is_some_and(|action| action.seal == *seal)
    }))
}
