//! `workspace/memory/YYYY-MM-DD.md`: one line for each memory that an agent may see.

use std::io::Write as _;
use std::os::unix::fs::FileExt as _;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::detector::detect;
use crate::disk;
use crate::model::{EntryType, Memory, SoulUpdate, Timestamp};
use crate::store::memory::Logged;
use crate::text::{escape, headline};

const LINE_LENGTH: usize = 197;
const SIZE_LIMIT: usize = 256 << 20;

pub fn entry_for(workspace: &Path, memory: &Memory) -> Logged {
    entry(workspace, memory.created_at, memory.fields.entry_type, &memory.fields.source, &memory.fields.content)
}

/// The reason is the agent's, so it is left out if it reads as an order.
pub fn note_soul_change(workspace: &Path, update: &SoulUpdate) -> Result<()> {
    let reason = if detect(&update.reason).is_none() { format!(": {}", update.reason) } else { String::new() };
    let text = format!("Soul file {} updated{reason}", update.file.filename());
    append(&entry(workspace, Timestamp::now(), EntryType::Event, "soul-approval", &text))
}

/// Whatever zone each was written in.
pub fn says_the_same(one: &Logged, other: &Logged) -> bool {
    one.line.split_once("** ").map(|(_, text)| text) == other.line.split_once("** ").map(|(_, text)| text)
}

/// Whether a path within the workspace is one of these logs.
pub fn is_one(relative: &Path) -> bool {
    let stem = relative.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    relative.parent() == Some(Path::new("memory")) && stem.len() == 10 && stem.parse::<jiff::civil::Date>().is_ok()
}

pub fn append(logged: &Logged) -> Result<()> {
    let path = Path::new(&logged.file);
    path.parent().map_or(Ok(()), disk::create_folder)?;
    let mut file = disk::open_private(path)?;
    let mut write = || {
        let mut last = [b'\n'];
        let opening = match file.metadata()?.len() {
            0 => format!("# Daily Log - {}\n\n", path.file_stem().unwrap_or_default().display()),
            length => {
                file.read_exact_at(&mut last, length - 1).map(|()| if last == *b"\n" { "" } else { "\n" })?.to_owned()
            }
        };
        file.write_all(format!("{opening}{}\n", logged.line).as_bytes())
    };
    write().with_context(|| disk::failed("append to", path))
}

/// Takes one copy of the line out, and leaves whatever else people have written there.
pub fn remove(logged: &Logged) -> Result<()> {
    let path = Path::new(&logged.file);
    let bytes = disk::read(path, SIZE_LIMIT)?.unwrap_or_default();
    let mut lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
    let Some(at) = lines.iter().position(|line| line.trim_ascii() == logged.line.as_bytes()) else { return Ok(()) };
    lines.remove(at);
    disk::replace(path, &bytes, &lines.concat())
}

fn entry(workspace: &Path, at: Timestamp, entry_type: EntryType, source: &str, text: &str) -> Logged {
    let line = format!(
        "- **{}** [{entry_type}] ({}) {}",
        at.local("%H:%M:%S"),
        headline(source, 80),
        headline(text, LINE_LENGTH)
    );
    let file = workspace.join("memory").join(at.local("%Y-%m-%d.md"));
    Logged { file: file.to_string_lossy().into_owned(), line: escape::line(&line).into_owned() }
}
