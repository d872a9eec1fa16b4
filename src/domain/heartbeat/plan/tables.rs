//! Reads tables whose rows are tasks, and recognises the text that only explains those rows.

use std::collections::HashSet;

use super::heading::{self, sentence};
use super::labels::{self, LabelledLine};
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

/// Returns the rows of a table of fields, such as `| Schedule | Mondays |`, if one of them sets the
/// schedule. Any other table has none.
pub fn fields(table: &[PlanLine]) -> Vec<LabelledLine<'_>> {
    let Some((header, rows)) = table.split_first().filter(|(header, _)| is_row(header)) else {
        return Vec::new();
    };
    let has_field_as_header =
        split_field(header).is_some_and(|field| heading::starts_like_schedule(field.value));
    if has_schedule_column(header) && !has_field_as_header {
        return Vec::new();
    }
    let fields: Vec<_> = table.iter().filter_map(split_field).collect();
    let schedule_count = fields.iter().filter(|field| field.sets_schedule()).count();
    // In a table of tasks, one of them may happen to be called "Run".
    let mut body = rows.iter().skip(1);
    let lists_tasks =
        body.len() > schedule_count && body.all(|row| ScheduledRow::read(header, row).is_some());
    if schedule_count == 0 || lists_tasks {
        return Vec::new();
    }
    fields
}

fn split_field(row: &PlanLine) -> Option<LabelledLine<'_>> {
    let cells: Vec<&str> = cells(row).collect();
    match cells[..] {
        [label, value] => Some(LabelledLine {
            line: row,
            label,
            value: value.trim_matches('`'),
        }),
        _ => None,
    }
}

/// Splits `lines` so that each table is one piece, and so is each other line.
pub fn group(lines: &[PlanLine]) -> impl Iterator<Item = &[PlanLine]> {
    lines.chunk_by(|line, next| is_row(line) && is_row(next))
}

/// The cells of a section's tables, which its items may go on to explain by name.
pub struct CellNames(HashSet<String>);

impl CellNames {
    pub fn find(prose: &[PlanLine]) -> Self {
        let cells = prose.iter().filter(|line| is_row(line)).flat_map(cells);
        let names = cells.map(|cell| PlainText::of(cell).as_str().to_owned());
        Self(names.collect())
    }

    /// Returns the name that an item opens with, if a word such as "daily" is only a part of it.
    pub fn periodic_name_of<'a>(&self, item: &'a PlanLine) -> Option<&'a str> {
        let (name, _) = item.body().split_once([':', '：', '→', '—'])?;
        let is_periodic_name = self.0.contains(PlainText::of(name).as_str())
            && heading::starts_like_schedule(name)
            && !heading::names_clock_time(name)
            && !sentence::is_only_schedule(name);
        is_periodic_name.then_some(name)
    }
}

/// The names of all the rows of a file that are tasks.
pub struct RowNames(Vec<PlainText>);

impl RowNames {
    pub fn find(lines: &[PlanLine]) -> Self {
        let tables = group(lines).filter(|table| fields(table).is_empty());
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
