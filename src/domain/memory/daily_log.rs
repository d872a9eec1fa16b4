//! `workspace/memory/YYYY-MM-DD.md`: one line for each memory that an agent may see.

use std::path::Path;

use anyhow::Result;

use super::detector::detect;
use crate::base::model::{EntryType, Memory, SoulUpdate, Timestamp};
use crate::base::text::{escape, one_line};
use crate::store::Tx;
use crate::store::memory::DailyLogLine;

const LINE_LENGTH: usize = 197;

pub fn entry_for(workspace: &Path, memory: &Memory) -> DailyLogLine {
    entry(
        workspace,
        memory.created_at,
        memory.fields.entry_type,
        &memory.fields.source,
        &memory.fields.content,
    )
}

/// The reason is the agent's, so it is left out if it reads as an order.
pub fn note_soul_change(tx: &Tx, workspace: &Path, update: &SoulUpdate) -> Result<()> {
    let reason = if detect(&update.reason).is_none() {
        format!(": {}", update.reason)
    } else {
        String::new()
    };
    let text = format!("Soul file {} updated{reason}", update.file.filename());
    tx.add_to_daily_log(&entry(
        workspace,
        Timestamp::now(),
        EntryType::Event,
        "soul-approval",
        &text,
    ))
}

/// Whatever zone each was written in.
pub fn says_the_same(one: &DailyLogLine, other: &DailyLogLine) -> bool {
    one.line.split_once("** ").map(|(_, text)| text)
        == other.line.split_once("** ").map(|(_, text)| text)
}

/// Whether a path within the workspace is one of these logs.
pub fn is_one(relative: &Path) -> bool {
    let stem = relative
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default();
    relative.parent() == Some(Path::new("memory"))
        && stem.len() == 10
        && stem.parse::<jiff::civil::Date>().is_ok()
}

fn entry(
    workspace: &Path,
    at: Timestamp,
    entry_type: EntryType,
    source: &str,
    text: &str,
) -> DailyLogLine {
    let line = format!(
        "- **{}** [{entry_type}] ({}) {}",
        at.local("%H:%M:%S"),
        one_line(source, 80),
        one_line(text, LINE_LENGTH)
    );
    let file = workspace.join("memory").join(at.local("%Y-%m-%d.md"));
    DailyLogLine {
        file: file.to_string_lossy().into_owned(),
        line: escape::line(&line).into_owned(),
    }
}
