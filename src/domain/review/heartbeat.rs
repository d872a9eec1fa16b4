//! The rows and cards of the heartbeat panel.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::builder::CardBuilder;
use super::{Card, Tone};
use crate::base::model::{AgentReply, RunResult, Sha256Hash, TaskWork};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, PlanProblem, SkippedSection, Task};

const NEXT_RUNS_SHOWN: usize = 3;

/// A row of the heartbeat panel.
#[derive(Clone, Debug, PartialEq)]
pub enum HeartbeatRow {
    Problem(PlanProblem),
    Task(Box<Task>),
    Reply(AgentReply),
    Skipped(SkippedSection),
}

/// What a front end needs in order to act on the task that a card shows.
#[derive(Clone, Debug)]
pub struct TaskView {
    /// Identifies the task exactly as it was shown.
    pub seal: Sha256Hash,
    /// Whether the owner lets it run without asking.
    pub is_allowed: bool,
}

/// Returns a task's state as one word for a list, with its tone.
pub fn task_state(agenda: &Agenda, task: &Task) -> (&'static str, Tone) {
    let has_pending_request = agenda.awaiting_approval.contains(&task.id);
    match agenda.record_of(task).result {
        None | Some(RunResult::Done | RunResult::Denied) if has_pending_request => {
            ("asks", Tone::Warning)
        }
        None => (task.kind(), Tone::Plain),
        Some(result) => (result.into(), result_tone(result)),
    }
}

fn result_tone(result: RunResult) -> Tone {
    match result {
        RunResult::Done => Tone::Good,
        RunResult::Failed | RunResult::Unknown => Tone::Bad,
        RunResult::Running | RunResult::Denied | RunResult::Waiting => Tone::Warning,
    }
}

/// Says how and when a task last ended, and whether failures are delaying its next run.
/// Returns `None` if it has never run.
pub fn describe_last_run(agenda: &Agenda, task: &Task) -> Option<String> {
    let record = agenda.record_of(task);
    let result: &str = record.result?.into();
    let mut text = format!("{result} at {}", agenda.format_time(record.result_at?));
    if let Some(until) = agenda.backs_off_until(&record) {
        let failures = plural(record.failures as usize, "failure");
        let until = agenda.format_time(until);
        text += &format!(", {failures} in a row; backing off until {until}");
    }
    if let Some(note) = &record.note {
        text += &format!(": {note}");
    }
    Some(text)
}

/// Describes a task's schedule and its next few runs, on one line.
pub fn describe_schedule(agenda: &Agenda, task: &Task) -> String {
    let next_runs: Vec<_> = agenda
        .next_runs(task, NEXT_RUNS_SHOWN)
        .into_iter()
        .map(|time| agenda.format_time(time))
        .collect();
    if next_runs.is_empty() {
        format!("{} (no run is scheduled)", task.timing())
    } else {
        format!("{} (next {})", task.timing(), next_runs.join(", "))
    }
}

impl Card {
    pub fn of_heartbeat_row(context: &Context, row: &HeartbeatRow) -> Result<Self> {
        let mut builder = CardBuilder::new(context)?;
        match row {
            HeartbeatRow::Problem(problem) => {
                builder.set_title(format!("HEARTBEAT.md line {}", problem.line));
                builder.warn_of_error(&problem.text);
            }
            HeartbeatRow::Skipped(section) => {
                builder.set_title(format!("HEARTBEAT.md line {}", section.line));
                builder.note(Tone::Plain, "Not a task", &section.describe());
            }
            HeartbeatRow::Reply(reply) => {
                builder.set_title(format!("Reply · {}", reply.at.date_and_time()));
                builder.note(Tone::Quiet, "Task", &reply.task);
                builder.note(Tone::Plain, "Said", &reply.text);
            }
            HeartbeatRow::Task(task) => add_task(&mut builder, &Agenda::load(context)?, task),
        }
        Ok(builder.card)
    }
}

fn add_task(builder: &mut CardBuilder, agenda: &Agenda, task: &Task) {
    builder.set_title(format!("HEARTBEAT.md line {}", task.line));
    builder.card.task = Some(TaskView {
        seal: task.seal.clone(),
        is_allowed: agenda.is_allowed(task),
    });

    let can_run = agenda.plan.can_run(task);
    let schedule = if can_run && agenda.is_active() {
        describe_schedule(agenda, task)
    } else if can_run {
        format!(
            "{}, while the heartbeat is on",
            describe_schedule(agenda, task)
        )
    } else {
        task.timing()
    };
    builder.note(Tone::Plain, "When", &schedule);
    if let Some(last_run) = describe_last_run(agenda, task) {
        let (_, tone) = task_state(agenda, task);
        builder.note(tone, "Last", &last_run);
    }
    let (tone, condition) = describe_run_condition(agenda, task);
    builder.note(tone, "Runs", condition);
    if can_run {
        add_task_work(builder, &agenda.plan.action(task).work);
    } else {
        builder.note(Tone::Plain, "Task", &task.text);
    }
}

/// Says whether a task that is due runs by itself, after approval, or not at all.
fn describe_run_condition(agenda: &Agenda, task: &Task) -> (Tone, &'static str) {
    if !agenda.plan.can_run(task) {
        let text = "not automatically, because heartbeat.agentCommand is not set. Agents can \
                    find it with heartbeat_status";
        (Tone::Warning, text)
    } else if agenda.is_allowed(task) {
        (Tone::Good, "without asking: you allowed exactly this task")
    } else if agenda.needs_approval(task) && !agenda.config.heartbeat.require_approval {
        (
            Tone::Warning,
            "once you approve its first run, because an earlier release read it differently",
        )
    } else if agenda.needs_approval(task) {
        (Tone::Quiet, "once you approve it in the inbox")
    } else {
        (
            Tone::Quiet,
            "without asking: heartbeat.requireApproval is off",
        )
    }
}

/// Adds the tool call that a task makes, or the agent command that it starts.
pub(super) fn add_task_work(builder: &mut CardBuilder, work: &TaskWork) {
    match work {
        TaskWork::Tool(call) => {
            builder.note(
                Tone::Plain,
                "Calls",
                &describe_tool_call(&call.tool, &call.input),
            );
        }
        TaskWork::Agent { command, prompt } => {
            // A JSON list shows exactly where each argument ends.
            builder.note(Tone::Plain, "Starts", &json!(command).to_string());
            builder.note(Tone::Plain, "Prompt", prompt.trim_end());
        }
    }
}

/// Writes a call of one of mudpuppy's tools as its name, followed by its input as indented JSON.
pub(super) fn describe_tool_call(tool: &str, input: &Map<String, Value>) -> String {
    format!("{tool} {:#}", json!(input))
}
