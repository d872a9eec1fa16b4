//! Codex's list of the prompts that were submitted in its terminal interface.
//!
//! Codex keeps it so that the up arrow can bring a prompt back. `codex exec`, subagents and hooks
//! add nothing to it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::model::session::UnconfirmedMessage;
use crate::base::os::lines;
use crate::hosts::hook::payload::HookPayload;

/// The file holds every session's prompts for good, and those that matter are at its end.
const SEARCHED_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct HistoryEntry {
    session_id: String,
    text: String,
}

/// Whether this session's user submitted the message.
pub fn has_message(payload: &HookPayload, message: &UnconfirmedMessage) -> Option<bool> {
    let session_id = payload.host_session_id()?;
    let file = codex_home(payload)?.join("history.jsonl");
    let start = file.metadata().ok()?.len().saturating_sub(SEARCHED_BYTES);
    let lines = lines::from_offset(&file, start).ok()?;
    let mut entries = lines.filter_map(|line| serde_json::from_slice::<HistoryEntry>(&line).ok());
    Some(entries.any(|entry| entry.session_id == session_id && message.has_text(&entry.text)))
}

fn codex_home(payload: &HookPayload) -> Option<PathBuf> {
    match payload.variable("CODEX_HOME") {
        Some(folder) => Some(folder.into()),
        None => Some(Path::new(payload.variable("HOME")?).join(".codex")),
    }
}
