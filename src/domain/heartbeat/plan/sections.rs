//! A section of `HEARTBEAT.md`, and whether its prose is a task.

use std::mem;

use super::bookkeeping;
use super::doubt::{self, ScheduleSource};
use super::evidence;
use super::heading::{self, SectionPurpose};
use super::introductions;
use super::labels;
use super::lines::{LineKind, PlanLine};
use super::parts::{self, ScheduledPart};
use super::schedule::Schedule;
use super::skipped::SkipCause;
use super::tasks_block::TaskEntry;
use super::timing::{BadSchedule, SectionTiming};
use super::{triggered, triggers};
use crate::base::config::ActiveHours;

/// A heading and the lines below it, up to the next heading of any level.
pub struct PlanSection {
    /// The level of the heading. It is 0 for the lines above the first heading.
    pub level: usize,
    /// The line of the heading.
    pub line: usize,
    pub title: String,
    /// What the section is for, according to its heading or one that it is nested in.
    pub purpose: Option<SectionPurpose>,
    pub timing: SectionTiming,
    /// Why its prose does not run. This is `None` for a task, and for a step of one.
    pub skip_reason: Option<SkipCause>,
    /// What its title, or one above it, suggests that it is, if not a task.
    pub suspicion: Option<SkipCause>,
    /// Whether a title above it, other than the name of the file, says that tasks follow.
    pub is_under_task_title: bool,
    /// Whether its title, or one above it, says that it runs only when it is asked for.
    pub is_on_demand: bool,
    /// Whether the section's own heading or lines name a schedule or a purpose.
    pub has_own_schedule_or_purpose: bool,
    /// List items that call a tool. Each is a task.
    pub tool_lines: Vec<PlanLine>,
    /// The entries of `tasks:` blocks. Each is a task.
    pub entries: Vec<TaskEntry>,
    /// The lines that together are one task for the agent.
    pub prose: Vec<PlanLine>,
    /// The pieces of prose that have a schedule of their own. Each is a task.
    pub parts: Vec<ScheduledPart>,
    /// The lines that are sent along with every prose task of the file.
    pub notes: Vec<PlanLine>,
    pub has_ticked_items: bool,
    /// How many headings such as "Step 2" were joined to this one.
    pub later_steps: usize,
}

impl PlanSection {
    /// Makes an empty section. What its heading does not say is inherited from `parent`.
    pub fn new(
        parent: Option<&Self>,
        level: usize,
        line: usize,
        title: &str,
        hours: &ActiveHours,
    ) -> Self {
        let is_beat_in_explanation = doubt::title_explains(title)
            && heading::parse_schedule(title) == Ok(Some(Schedule::EveryBeat));
        let is_mood = heading::names_only_an_occasion(title)
            && parent.is_some_and(|parent| doubt::denies_schedule(&parent.prose));
        let schedule_words = if is_beat_in_explanation || is_mood {
            ""
        } else {
            heading::active_hours::without_mention(title, hours)
        };
        let mut timing =
            SectionTiming::of_heading(parent.map(|parent| &parent.timing), line, schedule_words);
        // A schedule in the name of the file does not make each of its sections a task.
        if timing.source == ScheduleSource::Inherited
            && parent.is_some_and(Self::is_about_whole_file)
        {
            timing.source = ScheduleSource::Nothing;
        }
        let names_schedule = timing.source == ScheduleSource::OwnHeading;
        let inherits_schedule = heading::parse_schedule(schedule_words) == Ok(None);
        let parent = parent.filter(|parent| {
            parent.purpose == Some(SectionPurpose::Disabled)
                || parent.purpose == Some(SectionPurpose::OneTime)
                || !parent.is_about_whole_file()
        });
        let suspicion = match parent.and_then(|parent| parent.suspicion) {
            inherited @ Some(SkipCause::Disabled | SkipCause::Example | SkipCause::Elsewhere) => {
                inherited
            }
            _ if level == 1 && is_about_whole_file(title) => None,
            inherited if names_schedule => doubt::suspect_title(title)
                .or(inherited.filter(|reason| *reason == SkipCause::Record)),
            inherited => doubt::suspect_title(title).or(inherited),
        };

        let own_purpose = heading::parse_purpose(title);
        let purpose = match parent.and_then(|parent| parent.purpose) {
            // No subsection can turn itself back on.
            Some(SectionPurpose::Disabled) => Some(SectionPurpose::Disabled),
            inherited => own_purpose.or(inherited),
        };
        // A heading with a schedule is a task, whatever else it is called: "Notes (daily)".
        let purpose = match purpose {
            Some(SectionPurpose::Notes | SectionPurpose::Finished) if names_schedule => None,
            other => other,
        };
        Self {
            level,
            line,
            title: title.to_owned(),
            purpose,
            timing,
            skip_reason: None,
            suspicion,
            is_under_task_title: parent.is_some_and(|parent| {
                parent.is_under_task_title
                    || (parent.level > 1 && evidence::title_marks_tasks(&parent.title))
            }),
            is_on_demand: introductions::title_says_on_demand(title)
                || parent.is_some_and(Self::waits_for_demand),
            parts: Vec::new(),
            has_own_schedule_or_purpose: !inherits_schedule || own_purpose.is_some(),
            tool_lines: Vec::new(),
            entries: Vec::new(),
            prose: Vec::new(),
            notes: Vec::new(),
            has_ticked_items: false,
            later_steps: 0,
        }
    }

    /// Joins `lines` under the section's heading, with no two blank lines in a row. Ids and seals
    /// are hashed from the result, so its layout must not change.
    pub fn text_with_heading(&self, lines: &[PlanLine]) -> String {
        let mut texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        texts.dedup_by(|text, previous| text.is_empty() && previous.is_empty());
        let body = texts.join("\n");
        let body = body.trim_matches('\n');
        if self.title.is_empty() {
            body.to_owned()
        } else {
            format!("{}\n{body}", self.heading_line().text)
        }
    }

    /// Returns the heading in the form `## Title`, however it was written in the file.
    pub fn heading_line(&self) -> PlanLine {
        PlanLine {
            number: self.line,
            indent: 0,
            text: format!("{} {}", "#".repeat(self.level), self.title),
            kind: LineKind::Heading {
                level: self.level,
                title: self.title.clone(),
            },
        }
    }

    pub fn has_prose(&self) -> bool {
        self.prose.iter().any(PlanLine::is_content)
    }

    pub fn has_inactive_lines(&self) -> bool {
        self.prose.iter().any(|line| line.why_inactive().is_some())
    }

    /// Moves the prose of `step`, with its heading, to the end of this section's task.
    pub fn take_step(&mut self, step: &mut Self) {
        self.prose.push(step.heading_line());
        self.prose.append(&mut step.prose);
        step.skip_reason = None;
    }

    /// Whether it has prose that nothing has set aside so far.
    pub fn may_be_task(&self) -> bool {
        self.has_prose()
            && self.skip_reason.is_none()
            && self.purpose != Some(SectionPurpose::Notes)
    }

    /// Whether it would run at every beat only because nothing says otherwise.
    pub fn falls_back(&self) -> bool {
        self.timing.schedule.is_ok() && !self.timing.is_named() && self.purpose.is_none()
    }

    /// A schedule of its own makes even a section that is marked "on demand" run.
    pub fn waits_for_demand(&self) -> bool {
        self.is_on_demand && !self.has_own_schedule_or_purpose
    }

    pub fn has_list_items(&self) -> bool {
        self.prose.iter().any(PlanLine::is_list_item)
    }

    /// Whether the section has a task that is written as a list item of any kind.
    pub fn has_listed_tasks(&self) -> bool {
        !self.tool_lines.is_empty() || !self.entries.is_empty() || self.has_list_items()
    }

    pub fn is_about_whole_file(&self) -> bool {
        self.level == 1 && is_about_whole_file(&self.title)
    }

    /// Applies what the section's own lines say about its schedule, once they have been read.
    pub fn read_own_schedule(&mut self) {
        if !self.has_prose() && !self.has_listed_tasks() {
            self.skip_reason = self.why_empty();
        }
        let is_rules =
            self.purpose == Some(SectionPurpose::Notes) || self.suspicion == Some(SkipCause::Rules);
        if is_rules && self.timing.source != ScheduleSource::OwnHeading {
            return;
        }
        let inherited = self.timing.schedule.clone();
        self.timing.apply_labels(&self.prose);
        // At the top of the file, such a sentence is usually about the file.
        if self.level >= 2 && self.tool_lines.is_empty() {
            self.timing.apply_opening_sentence(&self.prose);
        }
        if self.level >= 2 || self.has_list_items() {
            self.timing.apply_bare_line(&self.prose);
        }
        self.has_own_schedule_or_purpose |= self.timing.schedule != inherited;
        // "Pre-market checks" waits for nothing if its lines say when to run.
        if self.timing.schedule != inherited && triggered::title_ties_to_other_work(&self.title) {
            self.suspicion.take_if(|cause| *cause == SkipCause::Event);
        }
    }

    fn why_empty(&self) -> Option<SkipCause> {
        if !self.notes.is_empty() {
            Some(SkipCause::Rules)
        } else if let Some(cause) = self.prose.iter().find_map(PlanLine::why_inactive) {
            Some(cause)
        } else if self.has_ticked_items {
            Some(SkipCause::Done)
        } else if self.prose.iter().any(|line| line.kind == LineKind::Code) {
            Some(SkipCause::OnlyCode)
        } else if self.level >= 2 && self.timing.source == ScheduleSource::OwnHeading {
            Some(SkipCause::NothingToRun)
        } else {
            (self.level > 0).then_some(SkipCause::Empty)
        }
    }

    /// Empties a section that is disabled, and takes the tool calls out of an example.
    pub fn drop_if_turned_off(&mut self) {
        let has_calls = !self.tool_lines.is_empty() || !self.entries.is_empty();
        let reason = match (self.purpose, self.suspicion) {
            (Some(SectionPurpose::Disabled), _) | (_, Some(SkipCause::Disabled)) => {
                SkipCause::Disabled
            }
            (_, Some(SkipCause::Example)) if has_calls => SkipCause::Example,
            _ => return,
        };
        if has_calls || self.has_prose() {
            self.skip_reason = Some(reason);
        }
        self.tool_lines.clear();
        self.entries.clear();
        self.prose.clear();
        self.notes.clear();
    }

    /// Notes a reason to think that the prose is not a task, and returns whether there is one.
    pub fn set_aside_if_doubted(&mut self) -> bool {
        match self.purpose {
            Some(SectionPurpose::Notes | SectionPurpose::Finished) => return false,
            Some(SectionPurpose::OneTime) if self.suspicion != Some(SkipCause::Example) => {
                return false;
            }
            _ => {}
        }
        self.skip_reason = doubt::judge(&self.prose, self.suspicion, self.timing.source);
        if self.skip_reason.is_none() && heading::names_only_an_occasion(&self.title) {
            self.skip_reason = doubt::judge_occasion(&self.title, &self.prose, self.suspicion);
        }
        if self.skip_reason.is_none()
            && !self.has_own_schedule_or_purpose
            && bookkeeping::only_keeps_state(&self.title, &self.prose)
        {
            self.skip_reason = Some(SkipCause::Bookkeeping);
        }
        if self.skip_reason.is_none()
            && self.falls_back()
            && !evidence::title_marks_tasks(&self.title)
            && doubt::opens_with_event(&self.prose)
        {
            self.skip_reason = Some(SkipCause::Event);
        }
        if self.skip_reason.is_none() && self.waits_for_demand() {
            self.skip_reason = Some(SkipCause::Event);
        }
        self.skip_reason.is_some()
    }

    /// Leaves only a task in `prose`. Any other text becomes notes, or is dropped.
    pub fn settle(&mut self, is_introduction: bool) {
        let reason = if self.purpose == Some(SectionPurpose::Notes) {
            Some(SkipCause::Rules)
        } else if is_introduction || self.prose_only_introduces() {
            Some(SkipCause::Introduction)
        } else if self.purpose == Some(SectionPurpose::Finished) {
            Some(SkipCause::Record)
        } else {
            self.skip_reason
        };
        if self.has_prose() {
            self.skip_reason = reason;
        }
        match reason {
            Some(reason) if reason.makes_notes() => self.move_prose_to_notes(),
            Some(_) => self.prose.clear(),
            None => {
                self.refuse_loose_period();
                self.split_off_parts();
                self.set_aside_wake_ups();
            }
        }
    }

    fn split_off_parts(&mut self) {
        let split = parts::split(&self.title, &self.prose, &self.timing);
        self.parts = split.parts;
        self.prose = split.rest;
        let has_rows = self.parts.iter().any(ScheduledPart::is_table_row);
        if has_rows && self.has_prose() && !self.has_list_items() {
            self.set_aside(SkipCause::Explanation);
        }
    }

    fn set_aside_wake_ups(&mut self) {
        if self.falls_back() && triggers::lists_wake_ups(&self.title, &self.prose) {
            let timed = self.prose.iter().filter_map(triggers::refuse_timed_wake_up);
            self.parts.extend(timed);
            self.set_aside(SkipCause::Event);
        }
    }

    /// Makes notes of the prose. The parts that have their own schedule stay tasks.
    pub fn set_aside(&mut self, reason: SkipCause) {
        self.skip_reason = Some(reason);
        self.move_prose_to_notes();
    }

    /// Returns the line and the words by which to point at what does not run.
    pub fn skipped_place(&self) -> (usize, &str) {
        match self.notes.iter().find(|line| line.is_content()) {
            Some(first) if !self.parts.is_empty() => (first.number, first.body()),
            _ if self.level == 0 => (self.line, "The top of the file"),
            _ => (self.line, &self.title),
        }
    }

    /// "Send weekly report" names no schedule, but is hardly meant for every beat.
    fn refuse_loose_period(&mut self) {
        if self.level >= 2
            && self.timing.schedule.is_ok()
            && !self.timing.is_named()
            && self.purpose != Some(SectionPurpose::OneTime)
            && let Some(error) = heading::find_loose_period(&self.title)
        {
            self.timing.schedule = Err(BadSchedule {
                line: self.line,
                error,
            });
        }
    }

    pub fn is_step_of(&self, parent: &Self) -> bool {
        !self.has_own_schedule_or_purpose
            && self.timing.schedule == parent.timing.schedule
            && self.purpose == parent.purpose
    }

    /// Whether the prose only leads up to something else, and is not a task. That is so for text
    /// beside tool lines, entries or ticked items, and for text such as "Check these:" alone.
    fn prose_only_introduces(&self) -> bool {
        let mut content = self.prose.iter().filter(|line| line.is_content());
        if self.has_prose() && content.all(labels::sets_schedule) {
            // With only "Time: 06:45" under it, a heading is itself the task.
            return self.level < 2 || !self.tool_lines.is_empty();
        }
        if self.has_list_items() {
            return false;
        }
        if self.has_listed_tasks() || self.has_ticked_items {
            return true;
        }
        self.prose.iter().all(|line| match line.kind {
            LineKind::Text => line.text.ends_with([':', '：']),
            LineKind::Code => false,
            _ => true,
        })
    }

    /// Puts the prose in front of the notes that the section already has.
    fn move_prose_to_notes(&mut self) {
        let later_notes = mem::take(&mut self.notes);
        self.notes = mem::take(&mut self.prose);
        self.notes.extend(later_notes);
    }
}

/// Whether a top heading is the name of the file, or a comment as a shell script has them. Neither
/// says what the sections below it are.
fn is_about_whole_file(title: &str) -> bool {
    title.to_lowercase().contains("heartbeat")
        || title.contains("心跳")
        || title.ends_with(['.', '。'])
}
