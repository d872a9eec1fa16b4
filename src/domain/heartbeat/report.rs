//! The JSON of the `heartbeat_status` tool, `heartbeat status` and `heartbeat explain`. The field
//! names are a public contract.

use serde::Serialize;

use super::{Agenda, PlanProblem, SkippedSection, Task};
use crate::base::model::{RunResult, Timestamp, short_id};

const RUNS_TO_PREDICT: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HeartbeatReport {
    enabled: bool,
    paused: bool,
    paused_by: Option<String>,
    /// Whether a console or a daemon is running the background task.
    running: bool,
    /// In milliseconds.
    interval: u128,
    last_run: Option<Timestamp>,
    next_run: Option<Timestamp>,
    pending_tasks: usize,
    in_active_hours: bool,
    /// The state in words, such as "paused by owner:dana".
    pub message: String,
    tasks: Vec<TaskReport>,
    problems: Vec<PlanProblem>,
    /// The sections that are not tasks, and why.
    skipped: Vec<SkippedSection>,
    /// The prose tasks that the reading agent should do, since there is no agent command.
    due: Vec<PlanExplanation>,
    /// The file's rules and notes. They are given only if `due` has tasks.
    #[serde(skip_serializing_if = "String::is_empty")]
    notes: String,
}

impl HeartbeatReport {
    pub fn of(agenda: &Agenda, has_background_task: bool) -> Self {
        let plan = &agenda.plan;
        let due: Vec<_> = agenda
            .due_without_command()
            .into_iter()
            .map(|task| PlanExplanation::of_task(agenda, task))
            .collect();
        let notes = if due.is_empty() { "" } else { &plan.notes };
        let tasks = plan.tasks.iter().map(|task| TaskReport::of(agenda, task));
        Self {
            enabled: agenda.config.heartbeat.enabled,
            paused: agenda.state.paused_by.is_some(),
            paused_by: agenda.state.paused_by.clone(),
            running: has_background_task,
            interval: agenda.config.heartbeat.interval.0.as_millis(),
            last_run: agenda.state.last_any_beat,
            next_run: agenda.next_beat(),
            pending_tasks: plan.tasks.len(),
            in_active_hours: agenda.hours().is_open(agenda.now),
            message: describe_state(agenda, has_background_task),
            tasks: tasks.collect(),
            problems: plan.problems.clone(),
            skipped: plan.skipped.clone(),
            due,
            notes: notes.to_owned(),
        }
    }
}

fn describe_state(agenda: &Agenda, has_background_task: bool) -> String {
    if !agenda.config.heartbeat.enabled {
        "off; the owner can run: mudpuppy config set heartbeat.enabled true".to_owned()
    } else if agenda.is_halted {
        "halted, until the owner runs `mudpuppy resume`".to_owned()
    } else if let Some(paused_by) = &agenda.state.paused_by {
        format!("paused by {paused_by}")
    } else if !has_background_task {
        "on, but nothing beats until `mudpuppy tui` or `mudpuppy daemon` runs".to_owned()
    } else if let Some(next) = agenda.next_beat() {
        format!("on; the next beat is at {}", agenda.format_time(next))
    } else {
        let hours = agenda.hours();
        format!("on, but the active hours ({hours}) are never open")
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TaskReport {
    id: String,
    line: usize,
    kind: &'static str,
    title: String,
    schedule: String,
    once: bool,
    allowed: bool,
    next_run: Option<Timestamp>,
    last_result: Option<RunResult>,
    last_result_at: Option<Timestamp>,
    note: Option<String>,
    failures: u32,
}

impl TaskReport {
    fn of(agenda: &Agenda, task: &Task) -> Self {
        let record = agenda.record_of(task);
        Self {
            id: short_id(&task.id.0).to_owned(),
            line: task.line,
            kind: task.kind(),
            title: task.title.clone(),
            schedule: task.schedule.to_string(),
            once: task.is_once,
            allowed: agenda.is_allowed(task),
            next_run: agenda.next_run(task),
            last_result: record.result,
            last_result_at: record.result_at,
            note: record.note,
            failures: record.failures,
        }
    }
}

/// How one part of `HEARTBEAT.md` was understood: as a task, or as a problem.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanExplanation {
    pub line: usize,
    /// `tool`, `prose` or `problem`. If all sections are asked for, also `notes` or `skipped`.
    pub kind: &'static str,
    pub text: String,
    schedule: Option<String>,
    once: bool,
    next_runs: Vec<Timestamp>,
}

impl PlanExplanation {
    /// Explains every task and every problem, in the order of the file.
    pub fn all(agenda: &Agenda) -> Vec<Self> {
        let plan = &agenda.plan;
        let tasks = plan.tasks.iter().map(|task| Self::of_task(agenda, task));
        let problems = plan.problems.iter().map(Self::of_problem);
        let mut explanations: Vec<_> = tasks.chain(problems).collect();
        explanations.sort_by_key(|explanation| explanation.line);
        explanations
    }

    /// Like `all`, with a row for each section that is not a task.
    pub fn with_skipped(agenda: &Agenda) -> Vec<Self> {
        let mut explanations = Self::all(agenda);
        for section in &agenda.plan.skipped {
            explanations.push(Self::without_runs(
                section.line,
                section.kind(),
                section.describe(),
            ));
        }
        explanations.sort_by_key(|explanation| explanation.line);
        explanations
    }

    fn of_task(agenda: &Agenda, task: &Task) -> Self {
        Self {
            line: task.line,
            kind: task.kind(),
            text: task.text.clone(),
            schedule: Some(task.schedule.to_string()),
            once: task.is_once,
            next_runs: agenda.next_runs(task, RUNS_TO_PREDICT),
        }
    }

    fn of_problem(problem: &PlanProblem) -> Self {
        Self::without_runs(problem.line, "problem", problem.text.clone())
    }

    fn without_runs(line: usize, kind: &'static str, text: String) -> Self {
        Self {
            line,
            kind,
            text,
            schedule: None,
            once: false,
            next_runs: Vec::new(),
        }
    }
}
