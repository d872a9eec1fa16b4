//! Beats, and the running of tasks. One process at a time does either, under `data/heartbeat.lock`. The lock dies with
//! its holder, so whoever gets it and finds a task marked as running knows that it was abandoned.

mod run;

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use crate::base::config::Config;
use crate::base::model::{Actor, Payload, Request, RunResult, Sha256Hash, TaskRecord, Timestamp};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::base::text::escape;
use crate::domain::context::Context;
use crate::domain::heartbeat::{self, Agenda, PlanProblem, Task};
use crate::domain::outbox;
use crate::domain::requests::halt;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::audit::{Attempt, AuditEvent, BeatAgenda};
use crate::store::{RequestFilter, Store, Tx};

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);

/// The right to run tasks.
pub struct Scheduler<'a> {
    context: &'a Context,
    stop: &'a StopSignal,
    _lock: File,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BeatCounts {
    pub executed: usize,
    pub failed: usize,
    /// Due, and left for a later beat or for an agent to find.
    pub skipped: usize,
    pub approvals_pending: usize,
}

#[derive(Serialize)]
pub struct TaskRun {
    pub task: String,
    pub result: RunResult,
    /// The error, or the agent's reply.
    pub note: Option<String>,
    #[serde(skip)]
    is_tool: bool,
}

#[derive(Default)]
pub struct Beat {
    pub tally: BeatCounts,
    pub ran: Vec<TaskRun>,
    pub problems: Vec<PlanProblem>,
}

/// Whether there is work between beats, for which a turn is needed.
pub fn has_loose_ends(store: &Store, agenda: &Agenda) -> Result<bool> {
    let is_loose = |record: &TaskRecord| {
        matches!(record.result, Some(RunResult::Running | RunResult::Waiting))
    };
    Ok(agenda.records.values().any(is_loose) || !approved(store)?.is_empty())
}

pub fn approved(store: &Store) -> Result<Vec<Request>> {
    Ok(store
        .requests(RequestFilter::Claimed)?
        .into_iter()
        .filter(|request| request.payload.task().is_some())
        .collect())
}

/// Puts a task to the owner. With `merges`, a card that is waiting for it is counted instead.
pub fn ask(tx: &Tx, agenda: &Agenda, task: &Task, merges: bool) -> Result<Request> {
    let (payload, identity) = (
        Payload::HeartbeatAction(agenda.plan.action(task)),
        merges.then(|| json!(task.seal)),
    );
    queue::submit(
        tx,
        &agenda.config,
        NewRequest {
            by: &Actor::heartbeat(),
            summary: &task.title,
            payload,
            identity,
        },
    )
}

impl<'a> Scheduler<'a> {
    pub fn try_take(context: &'a Context, stop: &'a StopSignal) -> Result<Option<Self>> {
        let lock = disk::try_lock(&context.home.data().join("heartbeat.lock"))?;
        Ok(lock.map(|_lock| Self {
            context,
            stop,
            _lock,
        }))
    }

    /// Waits for a beat that another process is in.
    pub fn take(context: &'a Context, stop: &'a StopSignal) -> Result<Self> {
        loop {
            if let Some(turn) = Self::try_take(context, stop)? {
                return Ok(turn);
            }
            ensure!(
                !stop.is_requested(),
                "stopped while waiting for another beat to end"
            );
            std::thread::sleep(LOOK_AGAIN_AFTER);
        }
    }

    /// A beat if one is due, and before it whatever the owner has approved.
    pub fn work(&self) -> Result<()> {
        self.tie_loose_ends()?;
        let agenda = Agenda::open(self.context)?;
        if agenda.state.is_beat_requested
            || agenda.next_beat().is_some_and(|next| next <= agenda.now)
        {
            self.beat_on(&agenda, agenda.state.is_beat_requested)?;
        }
        Ok(())
    }

    /// For the owner, so neither a pause nor the hour stands in the way.
    pub fn beat_now(&self) -> Result<Beat> {
        halt::refuse_if_halted(&self.context.store)?;
        heartbeat::tidy(self.context)?;
        self.tie_loose_ends()?;
        self.beat_on(&Agenda::open(self.context)?, true)
    }

    fn beat_on(&self, agenda: &Agenda, is_wanted: bool) -> Result<Beat> {
        let (store, by, started) = (&self.context.store, Actor::heartbeat(), Instant::now());
        let is_on_interval = is_wanted || agenda.next_on_interval() <= agenda.now;
        let (due, mut beat) = (
            agenda.due(is_on_interval),
            Beat {
                problems: agenda.plan.problems.clone(),
                ..Beat::default()
            },
        );
        let (to_ask, mut to_run): (Vec<&Task>, Vec<&Task>) = due
            .iter()
            .filter(|task| agenda.plan.can_run(task))
            .partition(|task| agenda.asks_first(task));
        to_run.truncate(agenda.config.heartbeat.max_actions_per_beat as usize);
        beat.tally.skipped = due.len() - to_ask.len() - to_run.len();

        let found = BeatAgenda {
            tasks_found: agenda.plan.tasks.len(),
            due: due.len(),
            problems: beat.problems.len(),
        };
        let end = |tx: &Tx, tally: &BeatCounts| {
            let error = (tally.failed > 0)
                .then(|| format!("{} failed", crate::base::text::plural(tally.failed, "task")));
            let event = AuditEvent::HeartbeatTick {
                agenda: found,
                executed: tally.executed,
                failed: tally.failed,
                skipped: tally.skipped,
                approvals_pending: tally.approvals_pending,
            };
            let duration = started.elapsed();
            tx.record_attempt(&by, event, Attempt { duration, error })?;
            Ok(())
        };
        store.write(|tx| {
            tx.update_heartbeat_state(|pulse| {
                (pulse.last_any_beat, pulse.is_beat_requested) = (Some(agenda.now), false);
                pulse.last_interval_beat = if is_on_interval {
                    Some(agenda.now)
                } else {
                    pulse.last_interval_beat
                };
            })?;
            tx.record(&by, AuditEvent::HeartbeatStart(found))?;
            mend_records(tx, agenda)?;
            for task in to_ask {
                if take(tx, &task.id, agenda.now)? {
                    beat.tally.approvals_pending +=
                        usize::from(ask(tx, agenda, task, true)?.is_pending());
                }
            }
            if to_run.is_empty() {
                end(tx, &beat.tally)
            } else {
                Ok(())
            }
        })?;
        for task in &to_run {
            let ran = self.run_unasked(task, agenda.now, is_wanted)?;
            *match ran.as_ref().map(|ran| ran.result) {
                Some(RunResult::Done) => &mut beat.tally.executed,
                Some(RunResult::Waiting) => &mut beat.tally.approvals_pending,
                Some(RunResult::Failed) => &mut beat.tally.failed,
                _ => &mut beat.tally.skipped,
            } += 1;
            beat.ran.extend(ran);
        }
        if !to_run.is_empty() {
            store.write(|tx| {
                end(tx, &beat.tally).and_then(|()| summarise(tx, &agenda.config, &beat.ran))
            })?;
        }
        Ok(beat)
    }
}

/// Tells the approvers of all but what the agent found quiet, and what has a card of its own.
fn summarise(tx: &Tx, config: &Config, ran: &[TaskRun]) -> Result<()> {
    let news = ran
        .iter()
        .filter(|ran| ran.result != RunResult::Waiting && (ran.is_tool || ran.note.is_some()));
    let line = |TaskRun {
                    task, result, note, ..
                }: &TaskRun| {
        format!(
            "\n\n{task}: {}{}",
            <&str>::from(result),
            note.as_ref()
                .map(|note| format!("\n{note}"))
                .unwrap_or_default()
        )
    };
    let lines: String = news.map(line).collect();
    if lines.is_empty() {
        Ok(())
    } else {
        outbox::tell_approvers(tx, config, &escape::block(&format!("Heartbeat{lines}")))
    }
}

/// Uses up the task's turn and its present occurrence, unless an approval of it is about to run.
fn take(tx: &Tx, task: &Sha256Hash, now: Timestamp) -> Result<bool> {
    let is_free = !approved(tx)?
        .iter()
        .filter_map(|request| request.payload.task())
        .any(|action| action.task_id == *task);
    let turn = tx.next_turn()?;
    tx.update_task(task, |record| {
        (record.last_due_at, record.turn) = (Some(now), turn)
    })?;
    Ok(is_free)
}

/// Meets new tasks, and forgets times from a clock that was far ahead: they would hold a task up until then.
fn mend_records(tx: &Tx, agenda: &Agenda) -> Result<()> {
    let is_ahead = |time: Timestamp| time > agenda.now.plus(Duration::from_hours(24));
    for task in &agenda.plan.tasks {
        let known = agenda.records.get(&task.id);
        if known.is_none_or(|record| {
            [
                Some(record.first_seen),
                record.last_due_at,
                record.result_at,
            ]
            .into_iter()
            .flatten()
            .any(is_ahead)
        }) {
            tx.update_task(&task.id, |record| {
                record.first_seen = record.first_seen.min(agenda.now);
                record.last_due_at = record.last_due_at.min(Some(agenda.now));
                record.result_at = record.result_at.min(Some(agenda.now));
            })?;
        }
    }
    Ok(())
}
