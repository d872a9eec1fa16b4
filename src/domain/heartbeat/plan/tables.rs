//! Reads tables whose rows are tasks, and recognises the text that only explains those rows.

use super::heading::{self, sentence};
use super::labels;
use super::lines::{LineKind, PlanLine};
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("schedule-words.txt":
    HOURS_LABELS = "hours labels",
    WINDOW_LABELS = "window labels",
    RECORD_LABELS = "record labels",
    ANY_TIME = "any time",
);

/// The header and the line of dashes under it.
pub const HEAD_LINES: usize = 2;

/// A row that says when it runs.
pub struct ScheduledRow<'a> {
    pub name: &'a str,
    /// All its cells that are about time, joined.
    pub schedule_words: String,
}

impl<'a> ScheduledRow<'a> {
    pub fn read(header: &'a PlanLine, row: &'a PlanLine) -> Option<Self> {
        let (schedule_cells, other_cells): (Vec<_>, Vec<_>) = cells(header)
            .zip(cells(row))
            .partition(|(label, value)| says_when(label, value));
        if schedule_cells.is_empty() {
            return None;
        }
        let windows = other_cells
            .iter()
            .filter(|(label, value)| is_window(label, value));
        let values: Vec<&str> = schedule_cells
            .iter()
            .chain(windows)
            .map(|(_, value)| *value)
            .collect();
        let mut names = other_cells.iter().map(|(_, value)| *value);
        Some(Self {
            name: names
                .find(|value| value.contains(char::is_alphabetic))
                .unwrap_or(row.body()),
            schedule_words: values.join("; "),
        })
    }
}

/// A cell may say when to run whatever its column is called, unless that is like "Last run".
fn says_when(label: &str, value: &str) -> bool {
    if labels::is_schedule_label(label) {
        return labels::is_schedule_value(label, value);
    }
    let label = PlainText::of(label);
    let plain_value = PlainText::of(value);
    if RECORD_LABELS.occurs_in(label.as_str()) || ANY_TIME.has(plain_value.as_str()) {
        return false;
    }
    let is_date =
        matches!(heading::parse_schedule(value), Ok(Some(schedule)) if schedule.is_date());
    (HOURS_LABELS.occurs_in(label.as_str()) && heading::starts_like_schedule(value))
        || (sentence::is_only_schedule(value) && !is_date)
}

/// Beside a schedule, whatever stands under "Time window" limits it.
fn is_window(label: &str, value: &str) -> bool {
    let value = PlainText::of(value);
    WINDOW_LABELS.has(PlainText::of(label).as_str())
        && !value.as_str().is_empty()
        && !ANY_TIME.has(value.as_str())
}

/// The names of all the rows of a file that are tasks.
pub struct RowNames(Vec<PlainText>);

impl RowNames {
    pub fn find(lines: &[PlanLine]) -> Self {
        let tables = lines.chunk_by(|line, next| is_row(line) && is_row(next));
        let rows = tables.flat_map(|table| {
            let rows = table.iter().skip(HEAD_LINES);
            rows.filter_map(|row| ScheduledRow::read(&table[0], row))
        });
        let names = rows
            .take(super::builder::MAX_TASKS)
            .map(|row| PlainText::of(row.name));
        Self(names.filter(|name| !name.as_str().is_empty()).collect())
    }

    /// Whether a section is named after a row, or goes through several of them by name.
    pub fn are_explained_by(&self, title: &str, prose: &[PlanLine]) -> bool {
        if self.0.is_empty() || prose.iter().any(is_row) {
            return false;
        }
        let names_row = |text: &str| {
            let name = text
                .split(['(', ':', '：', '（', '—'])
                .next()
                .unwrap_or(text);
            let name = PlainText::without_numbering(name);
            self.0.iter().any(|row| row.as_str() == name.as_str())
        };
        names_row(title)
            || prose
                .iter()
                .filter(|line| line.is_content() && names_row(line.body()))
                .count()
                > 1
    }
}

pub fn has_schedule_column(header: &PlanLine) -> bool {
    cells(header).any(labels::is_schedule_label)
}

pub fn is_row(line: &PlanLine) -> bool {
    line.kind == LineKind::Text && line.body().starts_with('|')
}

fn cells(row: &PlanLine) -> impl Iterator<Item = &str> {
    row.body().trim_matches('|').split('|').map(str::trim)
}
