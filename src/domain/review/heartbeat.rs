//! Heartbeat tasks, put into words.

use anyhow::Result;

use super::card::{CardBuilder, WARNING};
use super::{Card, Tone};
use crate::base::model::{
    AgentReply, HeartbeatAction, Recurrence, RunResult, Sha256Hash, TaskWork, Timestamp,
};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, Plan, PlanProblem, Task};

/// A row of the heartbeat panel.
#[derive(Clone, Debug, PartialEq)]
pub enum HeartbeatRow {
    Problem(PlanProblem),
    Task(Box<Task>),
    Reply(AgentReply),
}

/// The task on a card.
#[derive(Clone, Debug)]
pub struct TaskView {
    pub seal: Sha256Hash,
    pub is_allowed: bool,
}

/// One word for a list.
pub fn task_state(agenda: &Agenda, task: &Task) -> (&'static str, Tone) {
    match agenda.record(task).result {
        None | Some(RunResult::Done | RunResult::Denied) if agenda.asked.contains(&task.id) => {
            ("asks", Tone::Warning)
        }
        None => (task.kind(), Tone::Plain),
        Some(result @ RunResult::Done) => (result.into(), Tone::Good),
        Some(result @ (RunResult::Failed | RunResult::Unknown)) => (result.into(), Tone::Bad),
        Some(result) => (result.into(), Tone::Warning),
    }
}

/// When it last ended and how, with what follows from that.
pub fn last_result(agenda: &Agenda, task: &Task) -> Option<String> {
    let record = agenda.record(task);
    let mut words = format!(
        "{} at {}",
        <&str>::from(record.result?),
        agenda.clock(record.result_at?)
    );
    if let Some(until) = agenda.backs_off_until(&record) {
        words += &format!(
            ", {} in a row; backing off until {}",
            plural(record.failures as usize, "failure"),
            agenda.clock(until)
        );
    }
    Some(
        words
            + &record
                .note
                .map(|note| format!(": {note}"))
                .unwrap_or_default(),
    )
}

/// What a task will do, on one line.
pub fn outlook(agenda: &Agenda, task: &Task) -> String {
    let runs: Vec<_> = agenda
        .next_runs(task, 3)
        .into_iter()
        .map(|time| agenda.clock(time))
        .collect();
    format!(
        "{} (next {})",
        task.when(),
        if runs.is_empty() {
            "never".to_owned()
        } else {
            runs.join(", ")
        }
    )
}

impl Card {
    pub fn of_agendum(context: &Context, agendum: &HeartbeatRow) -> Result<Self> {
        let mut writer = CardBuilder::new(context)?;
        match agendum {
            HeartbeatRow::Problem(PlanProblem { line, text }) => {
                writer.card.title = format!("HEARTBEAT.md line {line}");
                writer.note(Tone::Bad, WARNING, text);
            }
            HeartbeatRow::Reply(reply) => {
                writer.card.title = format!("Reply · {}", reply.at.date_and_time());
                writer.note(Tone::Quiet, "Task", &reply.task);
                writer.note(Tone::Plain, "Said", &reply.text);
            }
            HeartbeatRow::Task(task) => writer.task(&Agenda::open(context)?, task),
        }
        Ok(writer.card)
    }
}

impl CardBuilder<'_> {
    fn task(&mut self, agenda: &Agenda, task: &Task) {
        self.card.title = format!("HEARTBEAT.md line {}", task.line);
        self.card.task = Some(TaskView {
            seal: task.seal.clone(),
            is_allowed: agenda.is_allowed(task),
        });
        let can_run = agenda.plan.can_run(task);
        self.note(
            Tone::Plain,
            "When",
            &if agenda.is_beating() && can_run {
                outlook(agenda, task)
            } else {
                task.when()
            },
        );
        if let Some(last) = last_result(agenda, task) {
            self.note(task_state(agenda, task).1, "Last", &last);
        }
        let (tone, leave) = match (agenda.is_allowed(task), agenda.asks_first(task)) {
            _ if !can_run => (
                Tone::Warning,
                "never by itself, since heartbeat.agentCommand is not set. Agents find it in heartbeat_status",
            ),
            (true, _) => (Tone::Good, "unasked: you allowed exactly this task"),
            (_, true) => (Tone::Quiet, "once you approve it in the inbox"),
            (_, false) => (Tone::Quiet, "unasked: heartbeat.requireApproval is off"),
        };
        self.note(tone, "Runs", leave);
        if can_run {
            self.work(&agenda.plan.action(task).work)
        } else {
            self.note(Tone::Plain, "Task", &task.text)
        }
    }

    pub(super) fn heartbeat_action(&mut self, action: &HeartbeatAction) {
        self.card.title = "Heartbeat task".to_owned();
        let once = if action.section == Recurrence::OneTime {
            "once, and is then ticked off"
        } else {
            &action.schedule
        };
        self.note(Tone::Quiet, "When", once);
        self.work(&action.work);
    }

    fn work(&mut self, work: &TaskWork) {
        match work {
            TaskWork::Tool(call) => {
                self.note(
                    Tone::Plain,
                    "Calls",
                    &format!(
                        "{} {:#}",
                        call.tool,
                        serde_json::Value::Object(call.input.clone())
                    ),
                );
            }
            TaskWork::Agent { command, prompt } => {
                self.note(
                    Tone::Plain,
                    "Starts",
                    &serde_json::json!(command).to_string(),
                );
                self.note(Tone::Plain, "Prompt", prompt.trim_end());
            }
        }
    }

    /// What a change to HEARTBEAT.md would start and stop.
    pub(super) fn change_of_plan(&mut self, before: &str, after: &str) -> Result<()> {
        let config = self.context.config()?;
        let [before, after] = [before, after]
            .map(|file| Plan::read(file, &config, &self.redactor, self.context.tools));
        for PlanProblem { line, text } in after
            .problems
            .iter()
            .filter(|new| !before.problems.iter().any(|old| old.text == new.text))
        {
            self.note(Tone::Warning, WARNING, &format!("line {line}: {text}"));
        }
        let agenda = Agenda::fresh(after, &config, Timestamp::now());
        let added = agenda
            .plan
            .tasks
            .iter()
            .filter(|task| before.task(&task.id).is_none());
        let added: Vec<_> = added
            .map(|task| {
                format!(
                    "line {}, {} {}: {}",
                    task.line,
                    task.kind(),
                    one_line(&task.title, 60),
                    outlook(&agenda, task)
                )
            })
            .collect();
        let removed = before
            .tasks
            .iter()
            .filter(|task| agenda.plan.task(&task.id).is_none());
        let removed: Vec<_> = removed
            .map(|task| format!("{}: {}", one_line(&task.title, 60), task.when()))
            .collect();
        if !added.is_empty() && !config.heartbeat.require_approval {
            self.note(
                Tone::Warning,
                WARNING,
                "heartbeat.requireApproval is off, so these tasks will run unasked",
            );
        }
        if added.is_empty() && removed.is_empty() {
            self.note(Tone::Quiet, "Tasks", "the same as before");
        }
        for (label, lines) in [("Will run", added), ("Ends", removed)]
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
        {
            self.note(Tone::Plain, label, &lines.join("\n"));
        }
        Ok(())
    }
}
