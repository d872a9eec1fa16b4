//! Parses `HEARTBEAT.md` into a plan: its tasks, their schedules, and its problems.
//!
//! Parsing does not depend on the clock or on what has run. It has four steps:
//!
//! 1. `lines` classifies each line.
//! 2. `outline` groups the lines into `sections`. `timing` gives each its schedule, which `heading`
//!    reads, and `doubt` sets aside those that are not tasks. `procedures` joins numbered steps,
//!    and `lookalikes` then sets aside what only has the form of a task.
//! 3. `parts` splits off the items that have their own schedule. What names no schedule at all needs
//!    `evidence` that it is a task, and no words about time that are left `unfollowed`. `draft` makes
//!    the tasks.
//! 4. `builder` checks each task and gives it its schedule and its id.

mod bookkeeping;
mod builder;
mod conduct;
mod disclaimers;
mod doubt;
mod draft;
mod evidence;
#[cfg(test)]
mod fuzz;
mod heading;
mod implied_headings;
mod inactive_lines;
mod introductions;
mod labels;
mod line_roles;
mod lines;
pub(super) mod list_items;
mod lookalikes;
mod outline;
mod parts;
mod pointers;
mod procedures;
mod retired;
pub(super) mod schedule;
mod section_reader;
mod sections;
mod settings;
mod skipped;
mod speech;
mod tables;
mod tasks_block;
#[cfg(test)]
mod tests;
mod timing;
mod triggered;
mod triggers;
mod unfollowed;
mod unscheduled;
mod zones;

use std::time::Duration;

use jiff::tz::TimeZone;

pub use self::skipped::{SkipCause, SkippedSection};

use self::builder::PlanBuilder;
use self::schedule::Schedule;
use self::zones::DeclaredZone;
use super::QUIET_REPLY;
use crate::base::config::Config;
use crate::base::model::{HeartbeatAction, Recurrence, Sha256Hash, TaskWork, Timestamp, ToolLine};
use crate::base::text::redact::Redactor;
use crate::domain::context::ToolRunner;

/// `HEARTBEAT.md` after parsing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The tasks that can run, in the order of the file.
    pub tasks: Vec<Task>,
    pub problems: Vec<PlanProblem>,
    /// The sections that are not tasks, in the order of the file.
    pub skipped: Vec<SkippedSection>,
    /// The rules and notes that the agent is given with each prose task. Secrets are masked.
    pub notes: String,
    /// The line at which each section's notes start.
    pub note_lines: Vec<usize>,
    /// The setting `heartbeat.agentCommand`. It is empty if there is no agent to run prose.
    agent_command: Vec<String>,
}

/// One thing to do on a schedule: either a tool call, or prose for the agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// A hash of the text and the schedule. It survives moving the task, but not editing it.
    pub id: Sha256Hash,
    /// A hash of everything that the owner approves, so that a change ends the approval. For a tool
    /// call it is the id. For prose it also covers the notes and the agent command.
    pub seal: Sha256Hash,
    /// The line of the file at which the task starts, counted from 1.
    pub line: usize,
    /// A one-line name for lists and for the audit log.
    pub title: String,
    pub text: String,
    /// The tool to call, or `None` for prose.
    pub tool_call: Option<ToolLine>,
    pub schedule: Schedule,
    /// Whether the task runs only once, and is then ticked off in the file.
    pub is_once: bool,
    /// Whether it is prose that only its date makes a one-time task. A diary looks the same.
    may_be_diary: bool,
    /// The line number and the text of each list item of the task that is not ticked yet.
    pub open_items: Vec<(usize, String)>,
}

/// Something in the file that keeps a task from running.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct PlanProblem {
    pub line: usize,
    /// Says what is wrong and how to fix it.
    pub text: String,
}

impl Plan {
    /// Parses the text of the file. This cannot fail: whatever is wrong becomes a problem.
    pub fn parse(file: &str, config: &Config, redactor: &Redactor, tools: &dyn ToolRunner) -> Self {
        let parsed = lines::parse(file);
        let mut sections = outline::parse(&parsed.lines, &config.heartbeat.hours(), tools);
        unfollowed::refuse_fallbacks(file, &mut sections);
        sections.iter_mut().for_each(unfollowed::refuse_stray_cron);
        let mut builder = PlanBuilder::new(
            &sections,
            DeclaredZone::find(file, &parsed.lines, &sections),
            config,
            redactor,
            tools,
        );
        for section in &sections {
            builder.add_section(section);
        }
        if let Some(unclosed) = &parsed.unclosed {
            builder.report_unclosed(unclosed);
        }
        let mut plan = builder.finish();
        if parsed.is_all_comments() {
            let title = "The whole file".to_owned();
            plan.skipped = vec![SkippedSection::new(1, title, SkipCause::OnlyComments)];
        }
        plan
    }

    /// The plan for a file that could not be read: no tasks, and the error as its only problem.
    pub fn unreadable(error: &anyhow::Error) -> Self {
        Self {
            problems: vec![PlanProblem {
                line: 1,
                text: format!("{error:#}"),
            }],
            ..Self::default()
        }
    }

    /// Sets aside the dated prose that was written after its date, and so is a diary and not a plan.
    pub(super) fn skip_diary_entries(
        &mut self,
        first_seen: impl Fn(&Task) -> Timestamp,
        zone: &TimeZone,
    ) {
        let entries = self
            .tasks
            .extract_if(.., |task| task.is_diary_entry(first_seen(task), zone));
        for task in entries {
            self.skipped.push(SkippedSection::new(
                task.line,
                task.title,
                SkipCause::PastDate,
            ));
        }
        self.skipped.sort_by_key(|section| section.line);
    }

    /// The sections that are not tasks, but for the headings with nothing under them.
    pub fn skipped_with_content(&self) -> impl Iterator<Item = &SkippedSection> {
        self.skipped
            .iter()
            .filter(|section| section.reason != SkipCause::Empty)
    }

    /// Looks up a task by its id.
    pub fn task(&self, id: &Sha256Hash) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == *id)
    }

    /// Whether there is something to run the task with. Prose needs an agent command.
    pub fn can_run(&self, task: &Task) -> bool {
        task.tool_call.is_some() || !self.agent_command.is_empty()
    }

    /// Builds the payload of a request to run `task`.
    pub fn action(&self, task: &Task) -> HeartbeatAction {
        let work = match &task.tool_call {
            Some(call) => TaskWork::Tool(call.clone()),
            None => TaskWork::Agent {
                command: self.agent_command.clone(),
                prompt: self.agent_prompt(task),
            },
        };
        let recurrence = if task.is_once {
            Recurrence::OneTime
        } else {
            Recurrence::Recurring
        };
        HeartbeatAction {
            task_id: task.id.clone(),
            seal: task.seal.clone(),
            title: task.title.clone(),
            task_text: task.text.clone(),
            section: recurrence,
            schedule: task.schedule.to_string(),
            work,
        }
    }

    fn agent_prompt(&self, task: &Task) -> String {
        let Task { schedule, text, .. } = task;
        let notes = if self.notes.is_empty() {
            String::new()
        } else {
            format!("Rules and notes from the same file:\n\n{}\n\n", self.notes)
        };
        format!(
            "This task from HEARTBEAT.md is due ({schedule}). Do it now.\n\n\
             {text}\n\n\
             {notes}\
             If nothing needs the owner's attention, reply with only {QUIET_REPLY}. \
             Any other reply is sent to the owner.\n"
        )
    }
}

impl Task {
    fn is_diary_entry(&self, first_seen: Timestamp, zone: &TimeZone) -> bool {
        // An open box says that it is still to do, so it may be somewhat overdue.
        const OVERDUE_FOR: Duration = Duration::from_hours(7 * 24);
        if !self.may_be_diary {
            return false;
        }
        let has_open_box = self.open_items.iter().any(|(_, text)| text.contains("[ ]"));
        let grace = if has_open_box {
            OVERDUE_FOR
        } else {
            Duration::ZERO
        };
        let due_at = self.schedule.next_due(first_seen, None, zone);
        due_at.is_some_and(|due_at| due_at.plus(grace) < first_seen)
    }

    /// The word for this kind of task in lists and reports: "tool" or "prose".
    pub fn kind(&self) -> &'static str {
        if self.tool_call.is_some() {
            "tool"
        } else {
            "prose"
        }
    }

    /// Says when the task runs, such as "daily at 09:00" or "once".
    pub fn timing(&self) -> String {
        describe_timing(&self.schedule, self.is_once)
    }
}

/// Task ids are hashed from this text and are stored, so its wording must not change.
fn describe_timing(schedule: &Schedule, is_once: bool) -> String {
    match schedule {
        Schedule::EveryBeat if is_once => "once".to_owned(),
        _ if is_once => format!("once, {schedule}"),
        _ => schedule.to_string(),
    }
}
