//! The owner's hand on the heartbeat.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{Answer, Owner};
use crate::base::model::{ChangeKind, Request, RequestType, RunResult, Sha256Hash, SoulFile};
use crate::base::os::stop::StopSignal;
use crate::base::text::merge::merge;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{self, Beat, Scheduler};
use crate::domain::heartbeat::{self, Agenda, Task};
use crate::domain::soul::Workspace;
use crate::store::audit::{AuditEvent, AuditedTask};

impl Owner {
    pub fn pause_heartbeat(&self, context: &Context) -> Result<serde_json::Value> {
        heartbeat::pause_on_record(&context.store, self.actor())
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

    /// In this process.
    pub fn beat(&self, context: &Context, stop: &StopSignal) -> Result<Beat> {
        let turn = Scheduler::take(context, stop)?;
        context
            .store
            .write(|tx| tx.record(self.actor(), AuditEvent::HeartbeatRun))?;
        turn.beat_now()
    }

    /// In the background task.
    pub fn want_beat(&self, context: &Context) -> Result<()> {
        crate::domain::requests::halt::refuse_if_halted(&context.store)?;
        context.store.write(|tx| {
            tx.record(self.actor(), AuditEvent::HeartbeatRun)?;
            tx.update_heartbeat_state(|pulse| pulse.is_beat_requested = true)
        })
    }

    /// Approves the task's card, which is made if there is none. The scheduler then runs it.
    pub fn start_task(&self, context: &Context, seal: &Sha256Hash) -> Result<Request> {
        let card = context.store.write(|tx| {
            let agenda = Agenda::open(context)?;
            let task = sealed(&agenda, seal)?;
            ensure!(
                agenda.plan.can_run(task),
                "prose needs an agent to run it; set heartbeat.agentCommand"
            );
            ensure!(
                agenda.record(task).result != Some(RunResult::Running),
                "that task is running now"
            );
            crate::domain::requests::halt::refuse_if_halted(tx)?;
            let is_due = |card: &Request| {
                card.payload
                    .task()
                    .is_some_and(|action| action.task_id == task.id)
            };
            ensure!(
                !scheduler::approved(tx)?.iter().any(is_due),
                "that task is approved already, and runs next"
            );
            let mut cards = tx
                .pending_of_type(RequestType::HeartbeatAction)?
                .into_iter();
            let waiting = cards.find(|card| {
                card.payload
                    .task()
                    .is_some_and(|action| action.seal == *seal)
            });
            waiting.map_or_else(|| scheduler::ask(tx, &agenda, task, false), Ok)
        })?;
        self.decide(
            context,
            &card.id,
            Some(&card.hash.0),
            &Answer::Approve { hunks: Vec::new() },
        )
    }

    /// Lets exactly this task run unasked, or takes that back.
    pub fn allow_task(&self, context: &Context, seal: &Sha256Hash, is_allowed: bool) -> Result<()> {
        context.store.write(|tx| {
            let agenda = Agenda::open(context)?;
            let task = sealed(&agenda, seal)?;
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
                record.allowed_seal = is_allowed.then(|| seal.clone())
            })
        })
    }

    /// Writes what the owner made of `original`, merged with what has happened to the file meanwhile.
    pub fn edit_heartbeat(&self, context: &Context, original: &str, edited: &str) -> Result<()> {
        let (workspace, file) = (Workspace::open(context)?, SoulFile::Heartbeat);
        context.store.write(|tx| {
            workspace.rewrite(
                tx,
                file,
                (ChangeKind::Edit, self.actor(), "edited in the console"),
                |now| {
                    let merged = merge(original, now, edited);
                    ensure!(
                        merged.conflicts == 0,
                        "{} changed in the same lines while you edited it",
                        file.filename()
                    );
                    Ok(merged.text)
                },
            )?;
            workspace.check_for_drift(file).map(drop)
        })
    }
}

fn sealed<'a>(agenda: &'a Agenda, seal: &Sha256Hash) -> Result<&'a Task> {
    agenda
        .plan
        .tasks
        .iter()
        .find(|task| task.seal == *seal)
        .context("that task has changed; look at it again")
}
