//! One beat: runs each task that is due, or asks the owner to approve it.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use super::outcome::{TaskRun, notify_approvers};
use super::{BeatTrigger, Scheduler, approved_requests, request_approval};
use crate::base::config::BudgetKind;
use crate::base::model::{
    Actor, HeartbeatAction, RequestType, RunResult, Sha256Hash, TaskRecord, Timestamp,
};
use crate::base::text::plural;
use crate::domain::heartbeat::agenda::BeatScope;
use crate::domain::heartbeat::{Agenda, PlanProblem, Task, record_result};
use crate::domain::requests::{budget, queue};
use crate::store::audit::{Attempt, AuditEvent, BeatAgenda};
use crate::store::{Store, Tx};

/// A recorded time that lies further in the future than this came from a wrong clock.
const MAX_CLOCK_SKEW: Duration = Duration::from_hours(24);

/// What one beat did.
pub struct Beat {
    pub counts: BeatCounts,
    pub runs: Vec<TaskRun>,
    pub problems: Vec<PlanProblem>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BeatCounts {
    pub executed: usize,
    pub failed: usize,
    /// Tasks that were due, but were left for a later beat or for an agent to pick up.
    pub skipped: usize,
    pub approvals_pending: usize,
}

impl BeatCounts {
    fn add(&mut self, result: RunResult) {
        match result {
            RunResult::Done => self.executed += 1,
            RunResult::Waiting => self.approvals_pending += 1,
            RunResult::Failed => self.failed += 1,
            RunResult::Running | RunResult::Unknown | RunResult::Denied => self.skipped += 1,
        }
    }
}

/// The two audit entries that mark the start and the end of a beat.
struct BeatAudit {
    summary: BeatAgenda,
    started: Instant,
}

impl BeatAudit {
    fn new(agenda: &Agenda, due: usize) -> Self {
        Self {
            summary: BeatAgenda {
                tasks_found: agenda.plan.tasks.len(),
                due,
                problems: agenda.plan.problems.len(),
            },
            started: Instant::now(),
        }
    }

    fn record_start(&self, tx: &Tx) -> Result<()> {
        tx.record(
            &Actor::heartbeat(),
            AuditEvent::HeartbeatStart(self.summary),
        )?;
        Ok(())
    }

    fn record_end(&self, tx: &Tx, counts: &BeatCounts) -> Result<()> {
        let event = AuditEvent::HeartbeatTick {
            agenda: self.summary,
            executed: counts.executed,
            failed: counts.failed,
            skipped: counts.skipped,
            approvals_pending: counts.approvals_pending,
        };
        let attempt = Attempt {
            duration: self.started.elapsed(),
            error: (counts.failed > 0).then(|| format!("{} failed", plural(counts.failed, "task"))),
        };
        tx.record_attempt(&Actor::heartbeat(), event, attempt)?;
        Ok(())
    }
}

impl Scheduler<'_> {
    pub(super) fn run_beat(&self, agenda: &Agenda, trigger: BeatTrigger) -> Result<Beat> {
        let store = &self.context.store;
        let scope = match trigger {
            BeatTrigger::Owner => BeatScope::AllDue,
            BeatTrigger::Schedule => agenda.scheduled_scope(),
        };
        let due = agenda.due(scope);
        let (to_ask, mut to_run): (Vec<&Task>, Vec<&Task>) = due
            .iter()
            .filter(|task| agenda.plan.can_run(task))
            .partition(|task| agenda.needs_approval(task));
        to_run.truncate(agenda.config.heartbeat.max_actions_per_beat as usize);
        let mut counts = BeatCounts {
            skipped: due.len() - to_ask.len() - to_run.len(),
            ..BeatCounts::default()
        };

        let audit = BeatAudit::new(agenda, due.len());
        store.write(|tx| {
            tx.update_heartbeat_state(|state| scope.record_beat(state, agenda.now))?;
            audit.record_start(tx)?;
            prepare_records(tx, agenda)?;
            counts.approvals_pending = request_approvals(tx, agenda, &to_ask)?;
            // A beat that runs nothing needs only this one transaction.
            if to_run.is_empty() {
                audit.record_end(tx, &counts)?;
            }
            Ok(())
        })?;

        let mut runs = Vec::new();
        for task in &to_run {
            let Some(action) = store.write(|tx| self.claim(tx, task, agenda.now, trigger))? else {
                counts.skipped += 1;
                continue;
            };
            let run = self.run_task(&action, None)?;
            counts.add(run.result);
            runs.push(run);
        }
        if !to_run.is_empty() {
            store.write(|tx| {
                audit.record_end(tx, &counts)?;
                notify_approvers(tx, &agenda.config, &runs)
            })?;
        }
        Ok(Beat {
            counts,
            runs,
            problems: agenda.plan.problems.clone(),
        })
    }

    /// Marks a task that needs no approval as running, and returns its work.
    ///
    /// Earlier tasks of the beat may have taken minutes, so everything is checked again. The result
    /// is `None` if an edit, a pause or a change of settings now rules the task out.
    fn claim(
        &self,
        tx: &Tx,
        task: &Task,
        beat_time: Timestamp,
        trigger: BeatTrigger,
    ) -> Result<Option<HeartbeatAction>> {
        let agenda = Agenda::load(self.context)?;
        let may_continue = !self.stop.is_requested()
            && !agenda.is_halted
            && (trigger == BeatTrigger::Owner || agenda.is_active());
        let is_unchanged = agenda
            .plan
            .task(&task.id)
            .is_some_and(|current| current.seal == task.seal && !agenda.needs_approval(current));
        let has_budget = task.tool_call.is_some()
            || budget::used_up_message(tx, &agenda.config, BudgetKind::AgentRuns)?.is_none();
        if !(may_continue && is_unchanged && has_budget) {
            return Ok(None);
        }
        use_turn(tx, &task.id, beat_time)?;
        if is_approved_to_run(tx, &task.id)? {
            return Ok(None);
        }
        expire_requests_for(tx, &task.id)?;
        record_result(tx, &task.id, RunResult::Running, None, None)?;
        Ok(Some(agenda.plan.action(task)))
    }
}

/// Returns how many of the tasks are then waiting for the owner.
fn request_approvals(tx: &Tx, agenda: &Agenda, tasks: &[&Task]) -> Result<usize> {
    let mut pending = 0;
    for task in tasks {
        use_turn(tx, &task.id, agenda.now)?;
        if !is_approved_to_run(tx, &task.id)?
            && request_approval(tx, agenda, task, true)?.is_pending()
        {
            pending += 1;
        }
    }
    Ok(pending)
}

/// Marks the task's current occurrence as handled, and puts the task behind all the others.
fn use_turn(tx: &Tx, task_id: &Sha256Hash, now: Timestamp) -> Result<()> {
    let turn = tx.next_turn()?;
    tx.update_task(task_id, |record| {
        record.last_attempt_at = Some(now);
        record.turn = turn;
    })
}

/// A task with an approved request is about to run for that, so a beat must leave it alone.
fn is_approved_to_run(store: &Store, task_id: &Sha256Hash) -> Result<bool> {
    Ok(approved_requests(store)?
        .iter()
        .filter_map(|request| request.payload.task())
        .any(|action| action.task_id == *task_id))
}

/// Approving a leftover request would run the task a second time.
fn expire_requests_for(tx: &Tx, task_id: &Sha256Hash) -> Result<()> {
    let reason = "the task no longer needs approval, and has run";
    for request in tx.pending_of_type(RequestType::HeartbeatAction)? {
        let action = request.payload.task();
        if action.is_some_and(|action| action.task_id == *task_id) {
            queue::expire(tx, &request, Some(reason))?;
        }
    }
    Ok(())
}

/// Creates a record for each new task. It also resets times that were recorded while the clock was
/// far ahead, because the task would otherwise wait until then.
fn prepare_records(tx: &Tx, agenda: &Agenda) -> Result<()> {
    let now = agenda.now;
    let has_future_time = |record: &TaskRecord| {
        let latest = Some(record.first_seen)
            .max(record.last_attempt_at)
            .max(record.result_at);
        latest > Some(now.plus(MAX_CLOCK_SKEW))
    };
    for task in &agenda.plan.tasks {
        if agenda.records.get(&task.id).is_none_or(has_future_time) {
            tx.update_task(&task.id, |record| {
                record.first_seen = record.first_seen.min(now);
                record.last_attempt_at = record.last_attempt_at.map(|time| time.min(now));
                record.result_at = record.result_at.map(|time| time.min(now));
            })?;
        }
    }
    Ok(())
}
