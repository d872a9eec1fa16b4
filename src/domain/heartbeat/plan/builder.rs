//! Assembles a plan from the sections of the file. Each task either passes the checks here and gets
//! its id, or is reported as a problem.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::draft::TaskDraft;
use super::heading::{NotUnderstood, ScheduleFault, SectionPurpose};
use super::lines::UnclosedBlock;
use super::schedule::Schedule;
use super::sections::PlanSection;
use super::skipped::SkippedSection;
use super::zones::DeclaredZone;
use super::{Plan, PlanProblem, Task, describe_timing, unfollowed};
use crate::base::config::{ActiveHours, Config};
use crate::base::model::Sha256Hash;
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::context::ToolRunner;

pub const MAX_TASKS: usize = 500;
/// The lengths to which a quoted heading and a task's error are cut in a problem.
const MAX_HEADING_LENGTH: usize = 80;
const MAX_ERROR_LENGTH: usize = 400;

/// Collects the tasks and problems of a plan, one section at a time.
pub struct PlanBuilder<'a> {
    redactor: &'a Redactor,
    tools: &'a dyn ToolRunner,
    active_hours: ActiveHours,
    agent_command: Vec<String>,
    notes: String,
    note_lines: Vec<usize>,
    /// A hash of the agent command and the notes, which is part of each prose task's seal.
    agent_setup_hash: Sha256Hash,
    tasks: Vec<Task>,
    /// The problems by line. A line has only one, so a bad heading is reported once for all tasks.
    problems: BTreeMap<usize, String>,
    /// How many tasks have each hash of text and schedule. Identical tasks still need distinct ids.
    copy_counts: HashMap<Sha256Hash, usize>,
    has_reported_too_many: bool,
    skipped: Vec<SkippedSection>,
    /// The time zone that the file says its times are in, if that is not the one in effect.
    other_zone: Option<DeclaredZone>,
}

impl<'a> PlanBuilder<'a> {
    /// Starts a plan with the notes of all sections. They have to be known before any task is
    /// added, because the seal of every prose task covers them.
    pub fn new(
        sections: &[PlanSection],
        declared_zone: Option<DeclaredZone>,
        config: &Config,
        redactor: &'a Redactor,
        tools: &'a dyn ToolRunner,
    ) -> Self {
        let mut section_notes = Vec::new();
        let mut note_lines = Vec::new();
        for section in sections {
            let mut lines = section.notes.iter();
            if let Some(first) =
                lines.find(|line| line.is_content() || line.why_inactive().is_some())
            {
                section_notes.push(section.text_with_heading(&section.notes));
                note_lines.push(first.number);
            }
        }
        let notes = redactor.mask(&section_notes.join("\n\n")).into_inner();
        let agent_command = config.heartbeat.agent_command.clone();
        Self {
            redactor,
            tools,
            active_hours: config.heartbeat.hours(),
            agent_setup_hash: Sha256Hash::of(format!("{agent_command:?}{notes}")),
            agent_command,
            notes,
            note_lines,
            tasks: Vec::new(),
            problems: BTreeMap::new(),
            copy_counts: HashMap::new(),
            has_reported_too_many: false,
            skipped: Vec::new(),
            other_zone: declared_zone
                .filter(|declared| !declared.agrees_with(&config.heartbeat.hours().zone())),
        }
    }

    /// Adds a task for each tool line, one for each `tasks:` entry, and one for each part of the prose.
    pub fn add_section(&mut self, section: &PlanSection) {
        for line in &section.tool_lines {
            let draft = TaskDraft::from_tool_line(line, self.tools);
            self.add_task(section, line.number, None, draft);
        }
        for entry in &section.entries {
            self.add_task(
                section,
                entry.line,
                unfollowed::checked_schedule(entry, section),
                TaskDraft::from_entry(entry),
            );
        }
        for part in &section.parts {
            let draft =
                TaskDraft::from_prose(section, &part.lines, Some(&part.title), self.notes.len());
            self.add_task(section, part.line, Some(part.schedule.clone()), draft);
        }
        if let Some(first) = section.prose.iter().find(|line| line.is_content()) {
            let draft = TaskDraft::from_prose(section, &section.prose, None, self.notes.len());
            self.add_task(section, first.number, None, draft);
        }
        if let Some(reason) = section.skip_reason {
            let (line, title) = section.skipped_place();
            let title = one_line(&self.redactor.mask(title), MAX_HEADING_LENGTH);
            self.skipped.push(SkippedSection::new(line, title, reason));
        }
    }

    pub fn report_unclosed(&mut self, unclosed: &UnclosedBlock) {
        let name = unclosed.name;
        let problem =
            format!("this {name} is never closed, so everything below it is ignored; close it");
        self.problems.insert(unclosed.line, problem);
    }

    pub fn finish(mut self) -> Plan {
        self.tasks.sort_by_key(|task| task.line);
        if let Some(problem) = self.active_hours.problem() {
            self.problems.insert(1, problem);
        }
        let problems = self
            .problems
            .into_iter()
            .map(|(line, text)| PlanProblem { line, text })
            .collect();
        Plan {
            tasks: self.tasks,
            problems,
            skipped: self.skipped,
            notes: self.notes,
            note_lines: self.note_lines,
            agent_command: self.agent_command,
        }
    }

    /// Adds the task at `line`, or reports the first thing that is wrong with it. A problem with
    /// its schedule comes before an error in `draft`.
    fn add_task(
        &mut self,
        section: &PlanSection,
        line: usize,
        own_schedule: Option<Result<Schedule, NotUnderstood>>,
        draft: Result<TaskDraft>,
    ) {
        let (schedule, schedule_line) = match (own_schedule, &section.timing.schedule) {
            (Some(Ok(schedule)), _) => (schedule, line),
            (Some(Err(error)), _) => return self.report_bad_schedule(line, &error),
            (None, Ok(schedule)) => (schedule.clone(), section.line),
            (None, Err(bad)) => return self.report_bad_schedule(bad.line, &bad.error),
        };
        if schedule.is_timed()
            && let Some(declared) = &self.other_zone
        {
            self.problems.insert(declared.line, declared.problem());
            return;
        }
        if let Some(time) = schedule.time_outside(&self.active_hours) {
            self.report_outside_active_hours(schedule_line, time);
            return;
        }
        if self.tasks.len() == MAX_TASKS {
            self.report_too_many(line);
            return;
        }
        match draft.and_then(|draft| self.refuse_credentials(draft)) {
            Ok(draft) => self.push_task(section, line, schedule, draft),
            Err(error) => {
                let message = format!("{error:#}");
                let problem = one_line(&self.redactor.mask(&message), MAX_ERROR_LENGTH);
                self.problems.insert(line, problem);
            }
        }
    }

    /// A credential would be masked on the task's card, and what the owner cannot see must not run.
    fn refuse_credentials(&self, draft: TaskDraft) -> Result<TaskDraft> {
        let is_in_arguments = draft.tool_call.as_ref().is_some_and(|call| {
            let arguments = Value::Object(call.input.clone());
            self.redactor.json_has_secret(&arguments)
        });
        ensure!(
            !is_in_arguments && self.redactor.find(&draft.text).is_empty(),
            "this task holds a credential, so it does not run; \
             move the credential to secrets.env and list its name in heartbeat.agentEnv"
        );
        Ok(draft)
    }

    /// Ids and seals are stored, so the texts that are hashed here must not change.
    fn push_task(
        &mut self,
        section: &PlanSection,
        line: usize,
        schedule: Schedule,
        draft: TaskDraft,
    ) {
        let is_once = section.purpose == Some(SectionPurpose::OneTime)
            || matches!(schedule, Schedule::At { .. });
        let timing = describe_timing(&schedule, is_once);
        let content_hash = Sha256Hash::of(format!("{timing}\n{}", draft.text));
        let earlier_copies = self.copy_counts.entry(content_hash.clone()).or_default();
        let id = Sha256Hash::of(format!("{content_hash} {earlier_copies}"));
        *earlier_copies += 1;
        let seal = if draft.tool_call.is_some() {
            id.clone()
        } else {
            Sha256Hash::of(format!("{id} {}", self.agent_setup_hash))
        };
        let may_be_diary = schedule.is_date()
            && draft.tool_call.is_none()
            && section.purpose != Some(SectionPurpose::OneTime);
        self.tasks.push(Task {
            may_be_diary,
            id,
            seal,
            line,
            title: draft.title,
            text: draft.text,
            tool_call: draft.tool_call,
            schedule,
            is_once,
            open_items: draft.open_items,
        });
    }

    fn report_bad_schedule(&mut self, line: usize, error: &NotUnderstood) {
        let words = one_line(&self.redactor.mask(&error.words), MAX_HEADING_LENGTH);
        let advice = error.fault.advice();
        let consequence = match error.fault {
            ScheduleFault::Unattached => {
                "does not say which tasks it is for, so those with no schedule of their own do not run"
            }
            _ => "was not understood, so this does not run",
        };
        let problem = format!("`{words}` {consequence}; {advice}");
        self.problems.insert(line, problem);
    }

    fn report_outside_active_hours(&mut self, line: usize, time: jiff::civil::Time) {
        let problem = format!(
            "{} is outside the active hours ({}), so this task never runs; \
             change the time, or widen heartbeat.activeHours",
            time.strftime("%H:%M"),
            self.active_hours
        );
        self.problems.insert(line, problem);
    }

    /// Reports the first task over the limit. That one problem stands for the later ones too.
    fn report_too_many(&mut self, line: usize) {
        if self.has_reported_too_many {
            return;
        }
        self.has_reported_too_many = true;
        let problem = format!(
            "the file has more than {MAX_TASKS} tasks, so this one and the later ones do not run; \
             remove some tasks"
        );
        self.problems.insert(line, problem);
    }
}
