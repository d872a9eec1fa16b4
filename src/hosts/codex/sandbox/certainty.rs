//! Whether Codex is sure to run a call inside its sandbox.
//!
//! Flags and `/permissions` replace the settings without a sign in the payload. So this reads the
//! session's transcript, in which Codex records the permissions that are in force. That format is
//! not documented, and anything that is not understood counts as no sandbox.

use std::fs::File;
use std::io::{BufRead as _, BufReader, Seek as _, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::Value;

use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::home::Home;
use crate::hosts::hook::payload::HookPayload;
use crate::hosts::setup::sandbox::hidden::{self, real_path};

/// A turn that has written more than this since its start is not vouched for.
const SEARCHED_BYTES: u64 = 16 << 20;
/// The places that Codex names by a word, and that a denial of a folder in them outranks.
const WIDE_PLACES: [&str; 4] = ["root", "minimal", "slash_tmp", "tmpdir"];

/// A command that wants more than the sandbox gives comes to the hook again, as a request to leave.
pub fn is_sure_to_sandbox(payload: &HookPayload, call: &HostCall, mudpuppy_home: &Path) -> bool {
    let is_plain_call = matches!(call.action, CallAction::Shell { .. })
        && !call.is_remote
        && call.sandbox_escape.is_none()
        && call.unknown_fields.is_empty();
    if !is_plain_call {
        return false;
    }
    let (Some(profiles), Ok(home)) = (profiles_of_turn(payload), Home::at(mudpuppy_home)) else {
        return false;
    };
    let own_paths = hidden::own_paths(&home);
    profiles.iter().all(|profile| hides(profile, &own_paths))
}

/// The permissions with which the payload's turn began, and any that were applied after that.
fn profiles_of_turn(payload: &HookPayload) -> Option<Vec<Value>> {
    let turn = payload.extra_field("turn_id")?;
    let mut file = File::open(payload.extra_field("transcript_path")?.as_str()?).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(SEARCHED_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;

    let finders = ["\"turn_context\"", "\"thread_settings_applied\""].map(memmem::Finder::new);
    let mut profiles: Option<Vec<Value>> = None;
    for line in BufReader::new(file).split(b'\n') {
        let line = line.ok()?;
        if finders.iter().all(|finder| finder.find(&line).is_none()) {
            continue;
        }
        let entry: Value = serde_json::from_slice(&line).ok()?;
        let record = &entry["payload"];
        if entry["type"] == "turn_context" {
            let is_this_turn = record["turn_id"] == *turn;
            profiles = is_this_turn.then(|| vec![record["permission_profile"].clone()]);
        } else if record["type"] == "thread_settings_applied"
            && let Some(profiles) = &mut profiles
        {
            profiles.push(record["thread_settings"]["permission_profile"].clone());
        }
    }
    profiles
}

/// With the network on, a command can also reach local sockets, and act outside through those.
fn hides(profile: &Value, paths: &[PathBuf]) -> bool {
    let files = &profile["file_system"];
    let is_sandbox = profile["type"] == "managed"
        && profile["network"] == "restricted"
        && files["type"] == "restricted";
    let Some(entries) = files["entries"].as_array().filter(|_| is_sandbox) else {
        return false;
    };
    let (denials, grants): (Vec<_>, Vec<_>) = entries.iter().partition(|it| it["access"] == "deny");
    paths.iter().all(|path| {
        denials
            .iter()
            .any(|entry| path_of(entry).as_ref() == Some(path))
            && !grants.iter().any(|entry| may_open(entry, path))
    })
}

fn may_open(grant: &Value, hidden: &Path) -> bool {
    match path_of(grant) {
        Some(path) => path.starts_with(hidden),
        None => !WIDE_PLACES
            .iter()
            .any(|&kind| grant["path"]["value"]["kind"] == kind),
    }
}

fn path_of(entry: &Value) -> Option<PathBuf> {
    Some(real_path(Path::new(entry["path"]["path"].as_str()?)))
}
