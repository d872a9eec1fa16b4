//! One run of one task: claimed before it starts, and recorded when it ends.

use std::time::Instant;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Scheduler, TaskRun, approved, take};
use crate::base::config::BudgetKind;
use crate::base::model::telegram::DeliveryStatus;
use crate::base::model::{
    Actor, HeartbeatAction, Outcome, Recurrence, Request, RequestStatus, RequestType, RunResult,
    TaskWork, Timestamp, ToolLine,
};
use crate::domain::heartbeat::{self, Agenda, Task, agent_command, note_result};
use crate::domain::memory::project;
use crate::domain::requests::budget;
use crate::domain::requests::queue;
use crate::domain::telegram::Delivery;
use crate::domain::telegram::QueuedSend;
use crate::store;
use crate::store::audit::{Attempt, AuditEvent};

const ABANDONED: &str = "mudpuppy stopped while this ran, so whether it took effect is not known";

/// The part of a tool's result that says whether it has done its work.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    success: Option<bool>,
    request_id: Option<String>,
}

struct Ending {
    result: RunResult,
    note: Option<String>,
    waits_on: Option<String>,
    output: Value,
}

impl Ending {
    fn of(result: RunResult, note: Option<String>) -> Self {
        let output = if result == RunResult::Done {
            json!({"reply": note})
        } else {
            json!({"error": note})
        };
        Self {
            result,
            note,
            waits_on: None,
            output,
        }
    }

    /// How a task stands whose tool sent this message.
    fn after_sending(delivery: Delivery) -> Self {
        let result = match delivery.status {
            DeliveryStatus::Queued => RunResult::Waiting,
            DeliveryStatus::Sent => RunResult::Done,
            DeliveryStatus::Failed => RunResult::Failed,
        };
        Self {
            result,
            output: json!(delivery),
            note: delivery.error.or(delivery.message),
            waits_on: Some(delivery.outbox_id),
        }
    }

    /// How a task stands whose tool made this request.
    fn after(request: &Request) -> Self {
        let (result, why) = match (request.status, request.outcome) {
            (RequestStatus::Pending, _) | (RequestStatus::Approved, None) => {
                (RunResult::Waiting, "waits for the owner")
            }
            (RequestStatus::Approved, Some(Outcome::Done)) => {
                return Self::of(RunResult::Done, None);
            }
            (RequestStatus::Approved, Some(Outcome::Failed)) => (RunResult::Failed, "failed"),
            (RequestStatus::Approved, Some(Outcome::Unknown)) => {
                (RunResult::Unknown, "may not have been carried out")
            }
            (RequestStatus::Denied, _) => (RunResult::Denied, "was denied"),
            (RequestStatus::Expired, _) => (RunResult::Failed, "expired"),
        };
        Self {
            waits_on: Some(request.id.clone()),
            ..Self::of(
                result,
                Some(format!("its request {} {why}", request.short_id())),
            )
        }
    }
}

impl Scheduler<'_> {
    /// Closes what a dead process left, follows up tools that waited, and runs what the owner has approved.
    pub fn tie_loose_ends(&self) -> Result<()> {
        let (store, agenda) = (&self.context.store, Agenda::open(self.context)?);
        for (id, record) in &agenda.records {
            match (record.result, agenda.plan.task(id)) {
                (Some(RunResult::Running), _) => store.write(|tx| {
                    let (by, output) = (Actor::system(), json!({"error": ABANDONED}));
                    note_result(tx, id, RunResult::Unknown, Some(ABANDONED), None)?;
                    let event = AuditEvent::HeartbeatAbandoned {
                        task: id.clone(),
                        error: ABANDONED.to_owned(),
                    };
                    tx.record_attempt(&by, event, Attempt::failed(ABANDONED))?;
                    let request = record
                        .linked_id
                        .as_ref()
                        .map(|id| queue::find(tx, id))
                        .transpose()?;
                    request.map_or(Ok(()), |request| {
                        queue::finish(tx, &request, &by, Outcome::Unknown, output)
                    })
                })?,
                (Some(RunResult::Waiting), Some(task)) => {
                    let ending = self.follow(record.linked_id.as_deref().unwrap_or_default());
                    let ending = ending.unwrap_or_else(|error| {
                        Ending::of(RunResult::Unknown, Some(format!("{error:#}")))
                    });
                    if ending.result != RunResult::Waiting {
                        self.close(&agenda.plan.action(task), None, ending)?;
                    }
                }
                (Some(RunResult::Done), Some(task)) if task.is_once && !task.boxes.is_empty() => {
                    self.tick_off(&agenda.plan.action(task))?;
                }
                _ => {}
            }
        }
        approved(store)?
            .iter()
            .take_while(|_| !self.stop.is_requested())
            .try_for_each(|request| self.run_approved(request))
    }

    /// `id` names a message in the outbox, or a request, which may in turn have queued one.
    fn follow(&self, id: &str) -> Result<Ending> {
        if let Some(delivery) = Delivery::of(self.context, id)? {
            return Ok(Ending::after_sending(delivery));
        }
        let request = queue::find(&self.context.store, id)?;
        let sent = request
            .result
            .as_ref()
            .and_then(QueuedSend::of)
            .map(|dispatch| dispatch.delivery(self.context))
            .transpose()?;
        Ok(sent
            .flatten()
            .map_or_else(|| Ending::after(&request), Ending::after_sending))
    }

    fn run_approved(&self, request: &Request) -> Result<()> {
        let (store, agenda) = (&self.context.store, Agenda::open(self.context)?);
        let Some(action) = request.payload.task().filter(|_| !agenda.is_halted) else {
            return Ok(());
        };
        let is_open = agenda
            .plan
            .task(&action.task_id)
            .is_some_and(|task| agenda.record(task).result != Some(RunResult::Done));
        if action.section == Recurrence::OneTime && !is_open {
            let error = json!({"error": "this one-time task has been done, edited or removed since, so it was not run"});
            return store
                .write(|tx| queue::finish(tx, request, &Actor::system(), Outcome::Failed, error));
        }
        store.write(|tx| {
            note_result(
                tx,
                &action.task_id,
                RunResult::Running,
                None,
                Some(&request.id),
            )
        })?;
        let ran = self.close(action, Some(request), self.perform(action))?;
        store.write(|tx| super::summarise(tx, &agenda.config, &[ran]))
    }

    /// None if something has come between since the beat began: an edit, a pause, a change of settings.
    pub(super) fn run_unasked(
        &self,
        task: &Task,
        beat: Timestamp,
        is_wanted: bool,
    ) -> Result<Option<TaskRun>> {
        let claimed = self.context.store.write(|tx| {
            let agenda = Agenda::open(self.context)?;
            let has_budget = task.call.is_some()
                || budget::obstacle(tx, &agenda.config, BudgetKind::AgentRuns)?.is_none();
            let goes_on = has_budget
                && !self.stop.is_requested()
                && !agenda.is_halted
                && (is_wanted || agenda.is_beating());
            let stands = agenda
                .plan
                .task(&task.id)
                .is_some_and(|now| now.seal == task.seal && !agenda.asks_first(now));
            if !(goes_on && stands && take(tx, &task.id, beat)?) {
                return Ok(None);
            }
            for card in tx.pending_of_type(RequestType::HeartbeatAction)? {
                if card
                    .payload
                    .task()
                    .is_some_and(|action| action.task_id == task.id)
                {
                    queue::expire(
                        tx,
                        &card,
                        Some("the task no longer needs approval, and has run"),
                    )?;
                }
            }
            note_result(tx, &task.id, RunResult::Running, None, None)?;
            Ok(Some(agenda.plan.action(task)))
        })?;
        claimed
            .map(|action| self.close(&action, None, self.perform(&action)))
            .transpose()
    }

    fn perform(&self, action: &HeartbeatAction) -> Ending {
        let ending = match &action.work {
            TaskWork::Tool(call) => self.call_tool(call),
            TaskWork::Agent { command, prompt } => self.ask_agent(&action.title, command, prompt),
        };
        ending.unwrap_or_else(|error| {
            // A failed one-time task is tried again, which one that may be half done must not be.
            let is_doubtful =
                error.is::<agent_command::CutShort>() && action.section == Recurrence::OneTime;
            Ending::of(
                if is_doubtful {
                    RunResult::Unknown
                } else {
                    RunResult::Failed
                },
                Some(format!("{error:#}")),
            )
        })
    }

    /// Through the agents' door, so that a tool which waits for the owner still does.
    fn call_tool(&self, ToolLine { tool, input }: &ToolLine) -> Result<Ending> {
        let workspace = self
            .context
            .home
            .workspace(self.context.config()?.workspace.as_deref());
        let project = project::around(&workspace)?;
        let output = self.context.tools.call(
            self.context,
            Actor::heartbeat(),
            project,
            tool,
            input.clone(),
        )?;
        if let Some(dispatch) = QueuedSend::of(&output) {
            let delivery =
                store::block_until(&self.context.home, || dispatch.settled(self.context))?;
            return Ok(Ending::after_sending(delivery));
        }
        let ending = match Progress::deserialize(&output).unwrap_or_default() {
            Progress {
                request_id: Some(id),
                ..
            } => Ending::after(&queue::find(&self.context.store, &id)?),
            Progress {
                success: Some(false),
                ..
            } => return Err(anyhow!("{tool} did not succeed: {output}")),
            Progress { .. } => Ending::of(RunResult::Done, None),
        };
        Ok(
            if matches!(ending.result, RunResult::Done | RunResult::Waiting) {
                Ending { output, ..ending }
            } else {
                ending
            },
        )
    }

    fn ask_agent(&self, title: &str, command: &[String], prompt: &str) -> Result<Ending> {
        let started = Instant::now();
        let config = self.context.config()?;
        self.context
            .store
            .write(|tx| budget::count(tx, &config, BudgetKind::AgentRuns, 1))?;
        let reply = agent_command::ask(self.context, &config, command, prompt, self.stop);
        let (by, said) = (
            Actor::heartbeat(),
            reply.as_ref().ok().and_then(Option::as_deref),
        );
        self.context.store.write(|tx| {
            said.iter().try_for_each(|reply| {
                tx.add_reply(&tx.redactor.mask(title), &tx.redactor.mask(reply))
            })?;
            let event = AuditEvent::HeartbeatAgent {
                task: title.to_owned(),
                reply: said.map(str::to_owned),
            };
            let attempt = Attempt {
                duration: started.elapsed(),
                error: reply.as_ref().err().map(|error| format!("{error:#}")),
            };
            tx.record_attempt(&by, event, attempt)
        })?;
        Ok(Ending::of(RunResult::Done, reply?))
    }

    fn close(
        &self,
        action: &HeartbeatAction,
        request: Option<&Request>,
        ending: Ending,
    ) -> Result<TaskRun> {
        let Ending {
            result,
            note,
            waits_on,
            output,
        } = ending;
        self.context.store.write(|tx| {
            note_result(
                tx,
                &action.task_id,
                result,
                note.as_deref(),
                waits_on.as_deref(),
            )?;
            let outcome = match result {
                RunResult::Done | RunResult::Waiting => Outcome::Done,
                RunResult::Unknown => Outcome::Unknown,
                _ => Outcome::Failed,
            };
            request.iter().try_for_each(|request| {
                queue::finish(tx, request, &Actor::heartbeat(), outcome, output.clone())
            })
        })?;
        if result == RunResult::Done && action.section == Recurrence::OneTime {
            self.tick_off(action)?;
        }
        Ok(TaskRun {
            task: action.title.clone(),
            result,
            note,
            is_tool: matches!(action.work, TaskWork::Tool(_)),
        })
    }

    /// If the file cannot be written, the record keeps the task from running again, and the next beat tries anew.
    fn tick_off(&self, action: &HeartbeatAction) -> Result<()> {
        let Err(error) = heartbeat::tick_off(self.context, action) else {
            return Ok(());
        };
        let note = Some(format!(
            "it is done, but could not be ticked off: {error:#}"
        ));
        self.context
            .store
            .write(|tx| tx.update_task(&action.task_id, |record| record.note = note))
    }
}
