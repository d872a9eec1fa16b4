//! Reads lines such as "Time: 06:45" and "Frequency: daily".

use super::heading::{self, NotUnderstood, ScheduleFault, sentence};
use super::lines::PlanLine;
use super::tables;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("schedule-words.txt":
    FREQUENCY_LABELS = "frequency labels",
    TIME_LABELS = "time labels",
    APPOINTMENT_LABELS = "appointment labels",
);

/// A line such as "Time: 06:45", or a row such as `| Time | 06:45 |`.
pub struct LabelledLine<'a> {
    pub line: &'a PlanLine,
    pub label: &'a str,
    pub value: &'a str,
}

impl<'a> LabelledLine<'a> {
    fn read(line: &'a PlanLine) -> Option<Self> {
        let (label, value) = split(line)?;
        Some(Self { line, label, value })
    }

    pub fn sets_schedule(&self) -> bool {
        is_schedule_label(self.label) && is_schedule_value(self.label, self.value)
    }
}

/// What the labelled lines of one task say about its schedule.
pub struct LabelledSchedule {
    /// The first of those lines.
    pub line: usize,
    /// Their values, joined.
    pub words: Result<String, NotUnderstood>,
}

/// Whether a label, or the header of a table's column, may be that of a schedule.
pub fn is_schedule_label(label: &str) -> bool {
    let label = PlainText::of(label);
    FREQUENCY_LABELS.has(label.as_str()) || TIME_LABELS.has(label.as_str())
}

/// Whether the value under such a label is meant as a schedule. "Time: 5 minutes" is not.
pub fn is_schedule_value(label: &str, value: &str) -> bool {
    let is_frequency = FREQUENCY_LABELS.has(PlainText::of(label).as_str());
    value.contains(char::is_alphanumeric)
        && (is_frequency
            || heading::starts_like_schedule(value)
            || heading::parse_schedule(value) != Ok(None))
}

pub fn has_schedule_label(line: &PlanLine) -> bool {
    split(line).is_some_and(|(label, _)| is_schedule_label(label))
}

pub fn sets_schedule(line: &PlanLine) -> bool {
    LabelledLine::read(line).is_some_and(|labelled| labelled.sets_schedule())
}

/// Reads the least indented of `lines`. Those further in belong to an item of their own.
pub fn find_schedule(lines: &[PlanLine]) -> Option<LabelledSchedule> {
    let content = lines.iter().filter(|line| line.is_content());
    let indent = content.clone().map(|line| line.indent).min()?;
    let own_lines: Vec<LabelledLine> = content
        .filter(|line| !tables::is_row(line))
        .filter_map(LabelledLine::read)
        .chain(tables::group(lines).flat_map(tables::fields))
        .filter(|labelled| labelled.line.indent == indent)
        .collect();
    let schedules = own_lines.iter().filter(|labelled| labelled.sets_schedule());
    let Some(line) = schedules.clone().map(|labelled| labelled.line.number).min() else {
        return find_listed_schedule(lines);
    };
    let labels: Vec<&str> = schedules.clone().map(|labelled| labelled.label).collect();
    let values: Vec<&str> = schedules.map(|labelled| labelled.value).collect();
    let words = values.join("; ");

    let is_appointment = own_lines
        .iter()
        .any(|labelled| APPOINTMENT_LABELS.has(PlainText::of(labelled.label).as_str()));
    let words = if is_appointment {
        Err(ScheduleFault::Topic.at(&words))
    } else if labels[1..].contains(&labels[0]) {
        Err(ScheduleFault::Conflict.at(&words))
    } else {
        Ok(words)
    };
    Some(LabelledSchedule { line, words })
}

/// Finds the schedule in a list under a bare "Schedule:". Its items are not tasks of their own.
fn find_listed_schedule(lines: &[PlanLine]) -> Option<LabelledSchedule> {
    let content: Vec<&PlanLine> = lines.iter().filter(|line| line.is_content()).collect();
    let start = content.iter().position(|line| {
        let is_bare = split(line).is_some_and(|(_, value)| value.is_empty());
        is_bare && has_schedule_label(line) && line.indent == content[0].indent
    })?;
    let items = content[start + 1..].iter().map(|line| line.body());
    let values: Vec<&str> = items
        .take_while(|item| sentence::is_qualified_schedule(item))
        .collect();
    let words = match values[..] {
        [] => return None,
        [value] => Ok(value.to_owned()),
        _ => Err(ScheduleFault::Conflict.at(&values.join("; "))),
    };
    let line = content[start].number;
    Some(LabelledSchedule { line, words })
}

/// Splits "**Label:** value" into the two, without their emphasis.
fn split(line: &PlanLine) -> Option<(&str, &str)> {
    let (label, value) = line.body().split_once([':', '：'])?;
    let value = value.strip_prefix("**").unwrap_or(value);
    Some((label, value.trim().trim_matches('`')))
}
