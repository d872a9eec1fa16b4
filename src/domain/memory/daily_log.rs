//! Formats the lines of the daily logs, `workspace/memory/YYYY-MM-DD.md`. A log has one line for
//! each memory of that day that agents may see.

use std::path::Path;

use anyhow::Result;

use super::detector::detect;
use crate::base::model::{EntryType, Memory, SoulUpdate, Timestamp};
use crate::base::text::{escape, markup, one_line};
use crate::store::Tx;
use crate::store::memory::DailyLogLine;

const FOLDER: &str = "memory";
const MAX_SOURCE_LENGTH: usize = 80;
const MAX_TEXT_LENGTH: usize = 197;

pub fn line_for(workspace: &Path, memory: &Memory) -> DailyLogLine {
    made_inert(raw_line_for(workspace, memory))
}

/// The line with any HTML and images still live, which is how the TypeScript mudpuppy wrote it.
pub fn raw_line_for(workspace: &Path, memory: &Memory) -> DailyLogLine {
    format_line(
        workspace,
        memory.created_at,
        memory.fields.entry_type,
        &memory.fields.source,
        &memory.fields.statement(),
    )
}

/// This takes the finished line, because cutting a text can open a code span, and a backtick in
/// the source can pair with one in the text.
fn made_inert(logged: DailyLogLine) -> DailyLogLine {
    DailyLogLine {
        line: markup::inert(&logged.line),
        ..logged
    }
}

/// Logs an approved proposal. An agent wrote its reason, so that is left out if it reads as an
/// order.
pub fn note_soul_change(tx: &Tx, workspace: &Path, update: &SoulUpdate) -> Result<()> {
    let mut text = format!("Soul file {} updated", update.file.filename());
    if detect(&update.reason).is_none() {
        text = format!("{text}: {}", update.reason);
    }
    let now = Timestamp::now();
    let line = format_line(workspace, now, EntryType::Event, "soul-approval", &text);
    tx.add_to_daily_log(&made_inert(line))
}

/// Compares two lines without their times, which depend on the time zone of the writer.
pub fn have_same_text(first: &DailyLogLine, second: &DailyLogLine) -> bool {
    text_after_time(first) == text_after_time(second)
}

fn text_after_time(logged: &DailyLogLine) -> Option<&str> {
    let (_time, text) = logged.line.split_once("** ")?;
    Some(text)
}

/// `path` is relative to the workspace.
pub fn is_daily_log(path: &Path) -> bool {
    let is_date =
        |stem: &str| stem.len() == "YYYY-MM-DD".len() && stem.parse::<jiff::civil::Date>().is_ok();
    let stem = path.file_stem().and_then(|stem| stem.to_str());
    path.parent() == Some(Path::new(FOLDER)) && stem.is_some_and(is_date)
}

fn format_line(
    workspace: &Path,
    time: Timestamp,
    entry_type: EntryType,
    source: &str,
    text: &str,
) -> DailyLogLine {
    let line = format!(
        "- **{}** [{entry_type}] ({}) {}",
        time.local("%H:%M:%S"),
        one_line(source, MAX_SOURCE_LENGTH),
        one_line(text, MAX_TEXT_LENGTH)
    );
    let file = workspace.join(FOLDER).join(time.local("%Y-%m-%d.md"));
    DailyLogLine {
        file: file.to_string_lossy().into_owned(),
        line: escape::line(&line).into_owned(),
    }
}
