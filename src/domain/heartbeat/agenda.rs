//! The plan together with what has happened: which tasks are due, and when the next beat is.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;

use super::plan::schedule::{Schedule, end_of_yesterday};
use super::plan::{Plan, Task};
use crate::base::config::{ActiveHours, Config};
use crate::base::model::{
    HeartbeatState, RequestType, RunResult, Sha256Hash, SoulFile, TaskRecord, Timestamp,
};
use crate::base::text::redact::Redactor;
use crate::domain::context::{Context, ToolRunner};
use crate::domain::soul::Workspace;

const LONGEST_BACKOFF: Duration = Duration::from_hours(24);

#[derive(Clone, Default)]
pub struct Agenda {
    pub config: Config,
    pub plan: Plan,
    pub state: HeartbeatState,
    pub is_halted: bool,
    pub records: HashMap<Sha256Hash, TaskRecord>,
    /// The tasks that have a card in the inbox.
    pub asked: Vec<Sha256Hash>,
    /// An editor may be half way through saving it, so nothing follows from a task's absence.
    pub is_blank: bool,
    pub now: Timestamp,
}

impl Agenda {
    pub fn load(context: &Context, config: &Config) -> Result<Self> {
        let (workspace, file) = (
            Workspace::with(context, config.clone()),
            SoulFile::Heartbeat,
        );
        let text = workspace
            .read(file)
            .and_then(|found| workspace.decode(file, &found.bytes))
            .map(|file| file.text);
        let plan = match &text {
            Ok(text) => remembered_plan(text, config, context.redactor()?, context.tools),
            Err(error) => Plan::unreadable(error),
        };
        let cards = context
            .store
            .pending_of_type(RequestType::HeartbeatAction)?;
        Ok(Self {
            state: context.store.heartbeat_state()?,
            is_halted: context.store.halt()?.is_some(),
            records: context.store.task_records()?,
            asked: cards
                .iter()
                .filter_map(|card| Some(card.payload.task()?.task_id.clone()))
                .collect(),
            is_blank: text.unwrap_or_default().is_empty(),
            ..Self::fresh(plan, config, Timestamp::now())
        })
    }

    pub fn open(context: &Context) -> Result<Self> {
        Self::load(context, &context.config()?)
    }

    /// As if a beat had just passed and the file were saved now.
    pub fn fresh(plan: Plan, config: &Config, now: Timestamp) -> Self {
        let pulse = HeartbeatState {
            last_interval_beat: Some(now),
            last_any_beat: Some(now),
            ..HeartbeatState::default()
        };
        Self {
            config: config.clone(),
            plan,
            state: pulse,
            now,
            ..Self::default()
        }
    }

    pub fn hours(&self) -> ActiveHours {
        self.config.heartbeat.hours()
    }

    pub fn zone(&self) -> TimeZone {
        self.hours().zone()
    }

    pub fn is_beating(&self) -> bool {
        self.config.heartbeat.enabled && self.state.paused_by.is_none() && !self.is_halted
    }

    pub fn record(&self, task: &Task) -> TaskRecord {
        let new = || TaskRecord {
            first_seen: self.now,
            ..TaskRecord::default()
        };
        self.records.get(&task.id).cloned().unwrap_or_else(new)
    }

    pub fn is_allowed(&self, task: &Task) -> bool {
        self.records
            .get(&task.id)
            .is_some_and(|record| record.allowed_seal.as_ref() == Some(&task.seal))
    }

    pub fn asks_first(&self, task: &Task) -> bool {
        self.config.heartbeat.require_approval && !self.is_allowed(task)
    }

    /// When the interval is next up. If the clock was set back by more than an interval, that is now.
    pub fn next_on_interval(&self) -> Timestamp {
        let interval = self.config.heartbeat.interval.0;
        self.state
            .last_interval_beat
            .filter(|last| *last <= self.now.plus(interval))
            .map_or(self.now, |last| last.plus(interval))
    }

    /// The next beat of any kind. It is now, if one is overdue.
    pub fn next_beat(&self) -> Option<Timestamp> {
        let runnable = self
            .plan
            .tasks
            .iter()
            .filter(|task| self.plan.can_run(task));
        let timed = runnable
            .filter_map(|task| self.due_at(task, &self.record(task)))
            .filter(|due| self.is_new(*due));
        let next = timed
            .chain([self.next_on_interval()])
            .min()
            .filter(|_| self.is_beating())?;
        self.hours().first_open(next.max(self.now))
    }

    /// In the order of their turns. Between beats on the interval, only what has fallen due since the last one.
    pub fn due(&self, is_on_interval: bool) -> Vec<&Task> {
        let is_due = |task: &&Task| {
            self.due_at(task, &self.record(task))
                .is_some_and(|due| due <= self.now && (is_on_interval || self.is_new(due)))
        };
        let mut due: Vec<_> = self.plan.tasks.iter().filter(is_due).collect();
        due.sort_by_cached_key(|task| self.record(task).turn);
        due
    }

    /// Prose that nothing will run. Nobody says when it is done, so a dated task is listed for the rest of its day.
    pub fn left_to_agents(&self) -> Vec<&Task> {
        let yesterday = end_of_yesterday(self.now, &self.zone());
        let is_due = |task: &&Task| {
            let record = self.record(task);
            let taken_at = if matches!(task.schedule, Schedule::Calendar { .. }) {
                yesterday
            } else {
                record.last_due_at
            };
            task.schedule
                .due(record.first_seen, taken_at, &self.zone())
                .is_some_and(|due| due <= self.now)
        };
        let is_on = self.is_beating() && self.hours().is_open(self.now);
        self.plan
            .tasks
            .iter()
            .filter(|task| is_on && !self.plan.can_run(task))
            .filter(is_due)
            .collect()
    }

    /// None while nothing is going to run it.
    pub fn next_run(&self, task: &Task) -> Option<Timestamp> {
        self.next_runs(task, 1)
            .pop()
            .filter(|_| self.is_beating() && self.plan.can_run(task))
    }

    /// The next times that it runs or is put to the owner, if all goes well. At most `count`.
    pub fn next_runs(&self, task: &Task, count: usize) -> Vec<Timestamp> {
        let (hours, interval, mut record) = (
            self.hours(),
            self.config.heartbeat.interval.0,
            self.record(task),
        );
        let (mut runs, mut beat) = (
            Vec::new(),
            hours.first_open(self.next_on_interval().max(self.now)),
        );
        while let Some(due) = self
            .due_at(task, &record)
            .filter(|_| runs.len() < if task.is_once { 1 } else { count })
        {
            let Some(run) = (if self.is_new(due) {
                hours.first_open(due.max(self.now))
            } else {
                beat
            }) else {
                break;
            };
            runs.push(run);
            (record.last_due_at, record.failures, beat) =
                (Some(run), 0, hours.first_open(run.plus(interval)));
        }
        runs
    }

    /// A first failure is tried again at the next chance. After that the pause doubles.
    pub fn backs_off_until(&self, record: &TaskRecord) -> Option<Timestamp> {
        let doublings = record
            .failures
            .checked_sub(1)
            .filter(|doublings| *doublings > 0)?;
        let pause = self
            .config
            .heartbeat
            .interval
            .0
            .saturating_mul(1 << doublings.min(20))
            .min(LONGEST_BACKOFF);
        Some(record.result_at?.plus(pause))
    }

    fn due_at(&self, task: &Task, record: &TaskRecord) -> Option<Timestamp> {
        // A one-time task goes round again only if it surely did not happen, and was not refused.
        let rests = match record.result {
            None | Some(RunResult::Failed) => false,
            Some(RunResult::Running) => true,
            Some(_) => task.is_once,
        };
        let schedule = if task.is_once && record.last_due_at.is_some() {
            &Schedule::EveryBeat
        } else {
            &task.schedule
        };
        let due = schedule
            .due(record.first_seen, record.last_due_at, &self.zone())
            .filter(|_| !rests)?;
        Some(due.max(self.backs_off_until(record).unwrap_or_default()))
    }

    /// No beat has had it yet. What a beat had no room for waits for the next one on the interval.
    fn is_new(&self, due: Timestamp) -> bool {
        self.state.last_any_beat.is_some_and(|last| due > last)
    }

    /// With the weekday or the date, where that is not today.
    pub fn clock(&self, time: Timestamp) -> String {
        let (zone, is_near) = (self.zone(), time.0.abs_diff(self.now.0) < 6 * 86_400_000);
        let format = match time.civil(&zone).date() == self.now.civil(&zone).date() {
            true => "%H:%M",
            false if is_near => "%a %H:%M",
            false => "%Y-%m-%d %H:%M",
        };
        time.civil(&zone).strftime(format).to_string()
    }
}

/// A beat looks at the file several times, and a console at every change in the home.
fn remembered_plan(
    file: &str,
    config: &Config,
    redactor: Redactor,
    tools: &dyn ToolRunner,
) -> Plan {
    thread_local!(static LAST: RefCell<Option<(String, Config, Redactor, Plan)>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        last.take_if(|(old_file, old_config, old_redactor, _)| {
            (&old_file[..], &*old_config, &*old_redactor) != (file, config, &redactor)
        });
        let read = || {
            let plan = Plan::read(file, config, &redactor, tools);
            (file.to_owned(), config.clone(), redactor, plan)
        };
        last.get_or_insert_with(read).3.clone()
    })
}
