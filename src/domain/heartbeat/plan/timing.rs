//! Works out a section's schedule from its heading, those above it, and its own lines.

use super::doubt::ScheduleSource;
use super::heading::sentence::{self, InlineSchedule, SchedulePlacement};
use super::heading::{self, NotUnderstood, ScheduleFault, cadence};
use super::labels;
use super::lines::{LineKind, PlanLine};
use super::schedule::Schedule;
use super::tables;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("schedule-words.txt": ROUNDS = "rounds");

#[derive(Clone)]
pub struct SectionTiming {
    pub schedule: Result<Schedule, BadSchedule>,
    pub source: ScheduleSource,
    /// The words that the schedule was read from. They are empty if nothing names one.
    words: String,
}

/// A line whose schedule was not understood.
#[derive(Clone, PartialEq)]
pub struct BadSchedule {
    pub line: usize,
    pub error: NotUnderstood,
}

impl SectionTiming {
    /// What the heading does not say is inherited from `parent`.
    pub fn of_heading(parent: Option<&Self>, line: usize, title: &str) -> Self {
        let mut timing = parent.cloned().unwrap_or(Self {
            schedule: Ok(Schedule::EveryBeat),
            source: ScheduleSource::Nothing,
            words: String::new(),
        });
        if timing.source == ScheduleSource::OwnHeading {
            timing.source = ScheduleSource::Inherited;
        }
        let Some(own) = heading::parse_schedule(title).transpose() else {
            return timing;
        };
        // A time under a heading that names days means both. A bare time is parsed as a daily
        // schedule, so only its words tell the two apart.
        let lowercase = title.to_lowercase();
        let says_daily = lowercase.contains("daily") || lowercase.contains("every");
        let names_only_a_time =
            own.as_ref().is_ok_and(Schedule::is_daily_at_set_times) && !says_daily;
        if names_only_a_time
            && timing
                .schedule
                .as_ref()
                .is_ok_and(Schedule::names_only_days)
        {
            timing.words = format!("{} ({title})", timing.words);
            timing.set(
                line,
                heading::parse_schedule(&timing.words).map(Option::unwrap_or_default),
            );
        } else {
            timing.words = title.to_owned();
            timing.set(line, own);
        }
        // A date says nothing about whether the section is a task: "Rules (as of 2027-03-01)".
        let is_recurring = timing
            .schedule
            .as_ref()
            .is_ok_and(|schedule| !schedule.is_date());
        timing.source = if is_recurring {
            ScheduleSource::OwnHeading
        } else {
            ScheduleSource::Nothing
        };
        timing
    }

    pub fn is_named(&self) -> bool {
        !self.words.is_empty()
    }

    /// Recognises "Each cycle", which means every beat only if the file sets no other pace.
    pub fn names_only_a_round(&self) -> bool {
        self.schedule == Ok(Schedule::EveryBeat)
            && ROUNDS.occurs_in(PlainText::of(&self.words).as_str())
            && !self.words.to_lowercase().contains("beat")
    }

    /// Applies a line that says when and not what, such as "Do this every 3 days". As a task of its
    /// own it would ask for nothing, and leave the work to run at every beat.
    pub fn apply_bare_line(&mut self, prose: &[PlanLine]) {
        let content: Vec<&PlanLine> = prose.iter().filter(|line| line.is_content()).collect();
        let mut bare = content.iter().enumerate().filter_map(|(index, line)| {
            let has_details = content
                .get(index + 1)
                .is_some_and(|next| next.indent > line.indent);
            let is_field = tables::is_row(line) || labels::has_schedule_label(line);
            if line.indent > content[0].indent || has_details || is_field {
                return None;
            }
            let found = cadence::find_all(line.body()).into_iter().next()?;
            found.is_whole_line.then_some((index, found.words))
        });
        let Some((index, words)) = bare.next().filter(|_| !self.is_named()) else {
            return;
        };
        // Between other lines, it may be meant for only some of them.
        let covers_all = bare.next().is_none() && (index == 0 || index + 1 == content.len());
        let line = content[index];
        let schedule = match sentence::find(line.body()) {
            Some(inline) if covers_all => self.of_value(&inline.words),
            _ => Err(ScheduleFault::Topic.at(&words)),
        };
        self.words = words;
        self.set(line.number, schedule);
    }

    /// Applies lines such as "Time: 06:45". They complete the heading, and may not contradict it.
    pub fn apply_labels(&mut self, prose: &[PlanLine]) {
        let Some(labelled) = labels::find_schedule(prose).filter(|_| self.schedule.is_ok()) else {
            return;
        };
        // A heading that says exactly when to run settles that an appointment's time is the topic.
        let is_topic = labelled
            .words
            .as_ref()
            .is_err_and(|error| error.fault == ScheduleFault::Topic);
        if is_topic
            && self.is_named()
            && !self.schedule.as_ref().is_ok_and(Schedule::names_only_days)
        {
            return;
        }
        let schedule = labelled.words.and_then(|words| {
            let schedule = heading::parse_whole_schedule(&words, &self.words)?;
            self.adopt(&words, schedule)
        });
        self.set(labelled.line, schedule);
    }

    /// Applies an opening sentence such as "Every Monday at 9, do the following".
    pub fn apply_opening_sentence(&mut self, prose: &[PlanLine]) {
        let mut content = prose.iter().filter(|line| line.is_content());
        let Some(first) = content.next().filter(|line| is_sentence(line)) else {
            return;
        };
        // Where several paragraphs name a schedule, each is a task.
        if content.any(|line| is_sentence(line) && self.of_line(line).is_some()) {
            return;
        }
        if let Some(inline) = sentence::find(first.body())
            && let Some(schedule) = self.of_inline(&inline)
        {
            let schedule = schedule.and_then(|schedule| self.adopt(&inline.words, schedule));
            self.set(first.number, schedule);
        }
    }

    /// Returns the schedule that a line names for itself, if it differs from the section's.
    pub fn of_line(&self, line: &PlanLine) -> Option<Result<Schedule, NotUnderstood>> {
        if labels::sets_schedule(line) {
            return None;
        }
        let mut inline = sentence::find(line.body())?;
        // An open box shows that the name is that of a task.
        if inline.placement == SchedulePlacement::AfterName && line.checkbox().is_some() {
            inline.placement = SchedulePlacement::SetApart;
        }
        self.of_inline(&inline)
    }

    /// Reads words that can only be a schedule, such as a cell of a table.
    pub fn of_value(&self, words: &str) -> Result<Schedule, NotUnderstood> {
        heading::parse_whole_schedule(words, &self.words)
    }

    fn of_inline(&self, inline: &InlineSchedule) -> Option<Result<Schedule, NotUnderstood>> {
        let current = self.schedule.as_ref().ok()?;
        let words = &inline.words;
        let alone = heading::parse_schedule(words).transpose()?;
        // Under "Daily 07:00", the items "09:00 standup" and "2027-03-01: tax" are an agenda.
        let is_bare_time = alone.as_ref().is_ok_and(Schedule::is_daily_at_set_times)
            && !heading::names_days(words);
        let is_agenda = (is_bare_time && heading::names_clock_time(&self.words))
            || (self.is_named() && alone.as_ref().is_ok_and(Schedule::is_date));
        let adds_time = current.names_only_days() && heading::names_clock_time(words);
        let is_weekly =
            matches!(current, Schedule::Every(_)) && !current.is_interval_under_a_week();
        let schedule = match inline.placement {
            _ if is_agenda => return None,
            SchedulePlacement::Bracketed if !self.is_named() => Err(ScheduleFault::Topic.at(words)),
            SchedulePlacement::Bracketed if !current.names_only_days() && !is_weekly => {
                return None;
            }
            SchedulePlacement::Ambiguous if adds_time || !self.is_named() => {
                Err(ScheduleFault::Topic.at(words))
            }
            SchedulePlacement::Ambiguous => return None,
            SchedulePlacement::InSentence if self.is_named() && !adds_time => return None,
            SchedulePlacement::AfterName | SchedulePlacement::Incomplete => {
                match heading::parse_schedule_under(words, &self.words).transpose()? {
                    Ok(schedule) if schedule != *current => Err(ScheduleFault::Topic.at(words)),
                    other => other,
                }
            }
            _ => heading::parse_schedule_under(words, &self.words).transpose()?,
        };
        (schedule.as_ref() != Ok(current)).then_some(schedule)
    }

    /// Takes on a schedule from the section's lines, unless its own heading says otherwise.
    fn adopt(&mut self, words: &str, schedule: Schedule) -> Result<Schedule, NotUnderstood> {
        if let Ok(current) = &self.schedule
            && self.source == ScheduleSource::OwnHeading
            && !current.agrees_with(&schedule)
        {
            let is_exact =
                heading::names_clock_time(&self.words) || current.is_interval_under_a_week();
            if is_exact {
                return Err(ScheduleFault::Conflict.at(words));
            }
        }
        self.words = format!("{} ({words})", self.words);
        Ok(schedule)
    }

    fn set(&mut self, line: usize, schedule: Result<Schedule, NotUnderstood>) {
        self.schedule = schedule.map_err(|error| BadSchedule { line, error });
    }
}

fn is_sentence(line: &PlanLine) -> bool {
    line.kind == LineKind::Text && line.indent == 0 && !line.text.starts_with('|')
}
