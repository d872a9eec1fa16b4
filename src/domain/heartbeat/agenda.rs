//! Combines the plan with what has already run, to say which tasks are due and when the next beat
//! is. Once an agenda is loaded, it reads neither the store nor the clock.

mod file;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;

use self::file::{cached_plan, read_file};
use super::plan::schedule::{Schedule, end_of_yesterday};
use super::plan::{Plan, Task};
use crate::base::config::{ActiveHours, Config};
use crate::base::model::{
    HeartbeatState, RequestType, RunResult, Sha256Hash, TaskRecord, Timestamp,
};
use crate::domain::context::Context;

const MAX_BACKOFF: Duration = Duration::from_hours(24);
/// Within this distance from now, the name of a weekday can mean only one date.
const WEEKDAY_RANGE: Duration = Duration::from_hours(6 * 24);

#[derive(Clone, Default)]
pub struct Agenda {
    pub config: Config,
    pub plan: Plan,
    pub state: HeartbeatState,
    pub is_halted: bool,
    pub records: HashMap<Sha256Hash, TaskRecord>,
    /// The ids of the tasks that have a pending request.
    pub awaiting_approval: Vec<Sha256Hash>,
    /// The file is empty or unreadable. An editor may be in the middle of saving it, so a missing
    /// task must not be taken as removed.
    pub(super) is_file_empty: bool,
    pub now: Timestamp,
}

/// Which tasks a beat covers.
#[derive(Clone, Copy, PartialEq)]
pub enum BeatScope {
    /// Every task that is due. This beat also restarts the interval.
    AllDue,
    /// Only the tasks that fell due since the last beat. This is an extra beat within the interval,
    /// for a task with a time of its own.
    NewlyDue,
}

impl BeatScope {
    /// Notes in `state` that a beat with this scope has started.
    pub fn record_beat(self, state: &mut HeartbeatState, now: Timestamp) {
        state.is_beat_requested = false;
        state.last_any_beat = Some(now);
        if self == Self::AllDue {
            state.last_interval_beat = Some(now);
        }
    }
}

impl Agenda {
    /// Loads the agenda with the current settings.
    pub fn load(context: &Context) -> Result<Self> {
        Self::load_with_config(context, &context.config()?)
    }

    /// A `HEARTBEAT.md` that cannot be read is not an error. It becomes a problem of the plan.
    pub fn load_with_config(context: &Context, config: &Config) -> Result<Self> {
        let store = &context.store;
        let text = read_file(context, config);
        let plan = match &text {
            Ok(text) => cached_plan(text, config, context.redactor()?, context.tools),
            Err(error) => Plan::unreadable(error),
        };
        let pending = store.pending_of_type(RequestType::HeartbeatAction)?;
        let pending_actions = pending.iter().filter_map(|request| request.payload.task());
        let agenda = Self {
            config: config.clone(),
            plan,
            state: store.heartbeat_state()?,
            is_halted: store.halt()?.is_some(),
            records: store.task_records()?,
            awaiting_approval: pending_actions
                .map(|action| action.task_id.clone())
                .collect(),
            is_file_empty: text.unwrap_or_default().is_empty(),
            now: Timestamp::now(),
        };
        Ok(agenda.without_diary_entries())
    }

    /// Shows what a plan would do if its file were saved at `now`, just after a beat.
    pub fn preview(plan: Plan, config: &Config, now: Timestamp) -> Self {
        let mut state = HeartbeatState::default();
        BeatScope::AllDue.record_beat(&mut state, now);
        let agenda = Self {
            config: config.clone(),
            plan,
            state,
            now,
            ..Self::default()
        };
        agenda.without_diary_entries()
    }

    fn without_diary_entries(mut self) -> Self {
        let zone = self.zone();
        let first_seen = |task: &Task| {
            self.records
                .get(&task.id)
                .map_or(self.now, |record| record.first_seen)
        };
        self.plan.skip_diary_entries(first_seen, &zone);
        self
    }

    pub fn hours(&self) -> ActiveHours {
        self.config.heartbeat.hours()
    }

    pub fn zone(&self) -> TimeZone {
        self.hours().zone()
    }

    fn interval(&self) -> Duration {
        self.config.heartbeat.interval.0
    }

    /// Says whether the heartbeat is turned on, and neither paused nor halted.
    pub fn is_active(&self) -> bool {
        self.config.heartbeat.enabled && self.state.paused_by.is_none() && !self.is_halted
    }

    /// A task without a stored record counts as first seen now.
    pub fn record_of(&self, task: &Task) -> TaskRecord {
        match self.records.get(&task.id) {
            Some(record) => record.clone(),
            None => TaskRecord {
                first_seen: self.now,
                asks_first: self.state.has_new_reader,
                ..TaskRecord::default()
            },
        }
    }

    /// Says whether the owner has allowed this exact version of the task to run without approval.
    pub fn is_allowed(&self, task: &Task) -> bool {
        self.records
            .get(&task.id)
            .is_some_and(|record| record.allowed_seal.as_ref() == Some(&task.seal))
    }

    pub fn needs_approval(&self, task: &Task) -> bool {
        let asks = self.config.heartbeat.require_approval || self.record_of(task).asks_first;
        asks && !self.is_allowed(task)
    }

    /// When the interval next ends, which may be in the past.
    fn next_interval_beat(&self) -> Timestamp {
        match self.state.last_interval_beat {
            Some(last) if last <= self.now.plus(self.interval()) => last.plus(self.interval()),
            // There has been no beat yet, or the clock was set back by more than one interval.
            _ => self.now,
        }
    }

    /// When the next beat of any scope is, or `None` if there will be none. An overdue beat is now.
    pub fn next_beat(&self) -> Option<Timestamp> {
        if !self.is_active() {
            return None;
        }
        let tasks = self.plan.tasks.iter();
        let earliest = tasks
            .filter(|task| self.plan.can_run(task))
            .filter_map(|task| self.due_at(task, &self.record_of(task)))
            .filter(|due_at| self.is_after_last_beat(*due_at))
            .fold(self.next_interval_beat(), Timestamp::min);
        self.hours().next_open_time(earliest.max(self.now))
    }

    /// The scope of a beat that the schedule starts now.
    pub fn scheduled_scope(&self) -> BeatScope {
        if self.next_interval_beat() <= self.now {
            BeatScope::AllDue
        } else {
            BeatScope::NewlyDue
        }
    }

    /// Lists the tasks for a beat. The task whose last turn was longest ago comes first.
    pub fn due(&self, scope: BeatScope) -> Vec<&Task> {
        let is_in_scope = |due_at| scope == BeatScope::AllDue || self.is_after_last_beat(due_at);
        let is_due = |task: &&Task| {
            self.due_at(task, &self.record_of(task))
                .is_some_and(|due_at| due_at <= self.now && is_in_scope(due_at))
        };
        let mut due: Vec<_> = self.plan.tasks.iter().filter(is_due).collect();
        due.sort_by_cached_key(|task| self.record_of(task).turn);
        due
    }

    /// Lists the prose tasks that are due but cannot run, because there is no agent command. An
    /// agent can pick them up from `heartbeat_status`.
    pub fn due_without_command(&self) -> Vec<&Task> {
        if !self.is_active() || !self.hours().is_open(self.now) {
            return Vec::new();
        }
        let zone = self.zone();
        let is_due = |task: &Task| {
            let record = self.record_of(task);
            let last_attempt_at = match task.schedule {
                // Nobody reports such a task as done. Taking it to have last run yesterday keeps
                // it listed for the rest of today.
                Schedule::Calendar { .. } => end_of_yesterday(self.now, &zone),
                _ => record.last_attempt_at,
            };
            let due_at = task
                .schedule
                .next_due(record.first_seen, last_attempt_at, &zone);
            due_at.is_some_and(|due_at| due_at <= self.now)
        };
        let tasks = self.plan.tasks.iter();
        tasks
            .filter(|task| !self.plan.can_run(task) && is_due(task))
            .collect()
    }

    /// Returns `None` while nothing is going to run the task.
    pub fn next_run(&self, task: &Task) -> Option<Timestamp> {
        if !self.is_active() || !self.plan.can_run(task) {
            return None;
        }
        self.next_runs(task, 1).pop()
    }

    /// Predicts up to `count` times at which the task runs or asks for approval, assuming that each
    /// run succeeds.
    pub fn next_runs(&self, task: &Task, count: usize) -> Vec<Timestamp> {
        let hours = self.hours();
        let count = if task.is_once { 1 } else { count };
        let mut record = self.record_of(task);
        let mut interval_beat = self.next_interval_beat().max(self.now);
        let mut runs = Vec::new();
        while runs.len() < count
            && let Some(due_at) = self.due_at(task, &record)
        {
            let earliest = if self.is_after_last_beat(due_at) {
                due_at.max(self.now)
            } else if self.plan.can_run(task) {
                // Before the first beat of all, a task may not be due yet.
                interval_beat.max(due_at)
            } else {
                // Nobody reports such a task as done, so it is offered at each beat.
                interval_beat
            };
            let Some(run) = hours.next_open_time(earliest) else {
                break;
            };
            runs.push(run);
            record.last_attempt_at = Some(run);
            record.failures = 0;
            interval_beat = run.plus(self.interval());
        }
        runs
    }

    /// After one failure, a task is tried again at the next beat. Each further failure in a row
    /// doubles the wait.
    pub fn backs_off_until(&self, record: &TaskRecord) -> Option<Timestamp> {
        if record.failures < 2 {
            return None;
        }
        let factor = 2_u32.saturating_pow(record.failures - 1);
        let wait = self.interval().saturating_mul(factor).min(MAX_BACKOFF);
        Some(record.result_at?.plus(wait))
    }

    /// When the task falls due, which may be in the past.
    fn due_at(&self, task: &Task, record: &TaskRecord) -> Option<Timestamp> {
        let may_run_again = match record.result {
            None | Some(RunResult::Failed) => true,
            Some(RunResult::Running) => false,
            // After any other result, a one-time task may have had its effect or was denied.
            Some(_) => !task.is_once,
        };
        if !may_run_again {
            return None;
        }
        let is_retry = task.is_once && record.last_attempt_at.is_some();
        let schedule = if is_retry {
            &Schedule::EveryBeat
        } else {
            &task.schedule
        };
        let due_at = schedule.next_due(record.first_seen, record.last_attempt_at, &self.zone())?;
        Some(due_at.max(self.backs_off_until(record).unwrap_or_default()))
    }

    /// A task that falls due after the last beat gets a beat of its own. One that was due before
    /// it, and for which that beat had no room, waits until the interval ends.
    fn is_after_last_beat(&self, due_at: Timestamp) -> bool {
        self.state.last_any_beat.is_some_and(|last| due_at > last)
    }

    /// Formats a time in the heartbeat's zone, with its weekday or date unless it is today.
    pub fn format_time(&self, time: Timestamp) -> String {
        let zone = self.zone();
        let local = time.civil(&zone);
        let distance = Duration::from_millis(time.0.abs_diff(self.now.0));
        let format = if local.date() == self.now.civil(&zone).date() {
            "%H:%M"
        } else if distance < WEEKDAY_RANGE {
            "%a %H:%M"
        } else {
            "%Y-%m-%d %H:%M"
        };
        local.strftime(format).to_string()
    }
}
