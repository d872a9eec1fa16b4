//! The heartbeat as `heartbeat_status`, `heartbeat status` and `heartbeat explain` give it. These names are a public contract.

use serde::Serialize;

use super::{Agenda, PlanProblem, Task};
use crate::base::model::{RunResult, Timestamp, short_id};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HeartbeatReport {
    enabled: bool,
    paused: bool,
    paused_by: Option<String>,
    /// Whether a console or a daemon is there to beat.
    running: bool,
    interval: u128,
    last_run: Option<Timestamp>,
    next_run: Option<Timestamp>,
    pending_tasks: usize,
    in_active_hours: bool,
    pub message: String,
    tasks: Vec<TaskReport>,
    problems: Vec<PlanProblem>,
    due: Vec<PlanExplanation>,
    /// The file's rules and notes, which go with what is due.
    #[serde(skip_serializing_if = "String::is_empty")]
    notes: String,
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanExplanation {
    pub line: usize,
    pub kind: &'static str,
    pub text: String,
    schedule: Option<String>,
    once: bool,
    next_runs: Vec<Timestamp>,
}

impl HeartbeatReport {
    pub fn of(agenda: &Agenda, is_running: bool) -> Self {
        let task = |task: &Task| {
            let record = agenda.record(task);
            TaskReport {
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
        };
        let due: Vec<_> = agenda
            .left_to_agents()
            .into_iter()
            .map(|task| PlanExplanation::task(agenda, task))
            .collect();
        Self {
            enabled: agenda.config.heartbeat.enabled,
            paused: agenda.state.paused_by.is_some(),
            paused_by: agenda.state.paused_by.clone(),
            running: is_running,
            interval: agenda.config.heartbeat.interval.0.as_millis(),
            last_run: agenda.state.last_any_beat,
            next_run: agenda.next_beat(),
            pending_tasks: agenda.plan.tasks.len(),
            in_active_hours: agenda.hours().is_open(agenda.now),
            message: state(agenda, is_running),
            tasks: agenda.plan.tasks.iter().map(task).collect(),
            problems: agenda.plan.problems.clone(),
            notes: if due.is_empty() {
                String::new()
            } else {
                agenda.plan.notes.clone()
            },
            due,
        }
    }
}

fn state(agenda: &Agenda, is_running: bool) -> String {
    match (&agenda.state.paused_by, agenda.next_beat()) {
        _ if !agenda.config.heartbeat.enabled => {
            "off; the owner can run: mudpuppy config set heartbeat.enabled true".to_owned()
        }
        _ if agenda.is_halted => "halted, until the owner runs `mudpuppy resume`".to_owned(),
        (Some(pauser), _) => format!("paused by {pauser}"),
        _ if !is_running => {
            "on, but nothing beats until `mudpuppy tui` or `mudpuppy daemon` runs".to_owned()
        }
        (_, Some(next)) => format!("on; the next beat is at {}", agenda.clock(next)),
        (_, None) => format!(
            "on, but the active hours ({}) are never open",
            agenda.hours()
        ),
    }
}

impl PlanExplanation {
    /// Tasks and problems, by line.
    pub fn all(agenda: &Agenda) -> Vec<Self> {
        let problem = |PlanProblem { line, text }: &PlanProblem| Self {
            line: *line,
            kind: "problem",
            text: text.clone(),
            schedule: None,
            once: false,
            next_runs: Vec::new(),
        };
        let tasks = agenda
            .plan
            .tasks
            .iter()
            .map(|task| Self::task(agenda, task));
        let mut all: Vec<_> = tasks
            .chain(agenda.plan.problems.iter().map(problem))
            .collect();
        all.sort_by_key(|explained| explained.line);
        all
    }

    fn task(agenda: &Agenda, task: &Task) -> Self {
        Self {
            line: task.line,
            kind: task.kind(),
            text: task.text.clone(),
            schedule: Some(task.schedule.to_string()),
            once: task.is_once,
            next_runs: agenda.next_runs(task, 3),
        }
    }
}
