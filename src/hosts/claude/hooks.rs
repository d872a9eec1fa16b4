//! Reads the hooks that Claude Code runs, to see who would hear of its permission prompt.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{PERMISSION_REQUEST, PROJECT_VARIABLE, records};
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::hosts::hook::payload::HookPayload;
use crate::hosts::setup::json::JsonDocument;

const MAX_SETTINGS_BYTES: usize = 4 << 20;

/// Whether a prompt for this call would reach the inbox, and no other program could answer it.
///
/// Settings from an earlier setup run mudpuppy before a call but not for the prompt. Another
/// program's hook for the prompt may approve it at once, in the owner's place.
pub fn can_share_prompt(payload: &HookPayload) -> bool {
    let tool = payload.tool_name.as_deref().unwrap_or_default();
    let files: Vec<Value> = hook_files(payload).iter().filter_map(read_json).collect();
    let hooks_for = |event: &str| -> Vec<&Value> {
        let groups = files.iter().flat_map(|file| items(&file["hooks"][event]));
        let matching = groups.filter(|group| may_match(&group["matcher"], tool));
        matching.flat_map(|group| items(&group["hooks"])).collect()
    };
    let is_ours = |hook: &&Value| hook.to_string().contains("mudpuppy");

    let prompt_hooks = hooks_for(PERMISSION_REQUEST);
    let is_earlier_setup = prompt_hooks.is_empty() && hooks_for("PreToolUse").iter().any(is_ours);
    !is_earlier_setup && prompt_hooks.iter().all(is_ours)
}

/// The settings of the user and of the project, and the hooks of the installed plugins.
fn hook_files(payload: &HookPayload) -> Vec<PathBuf> {
    let user_folder = records::config_folder(payload);
    let project = payload.variable(PROJECT_VARIABLE);
    let project_folder = project.map(|project| Path::new(project).join(".claude"));

    let mut files = Vec::new();
    for folder in user_folder.iter().chain(&project_folder) {
        files.extend(["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    }
    for plugin in user_folder.iter().flat_map(|folder| plugin_folders(folder)) {
        let names = ["hooks/hooks.json", ".claude-plugin/plugin.json"];
        files.extend(names.map(|name| plugin.join(name)));
    }
    files
}

fn plugin_folders(user_folder: &Path) -> Vec<PathBuf> {
    let index = read_json(user_folder.join("plugins/installed_plugins.json")).unwrap_or_default();
    let plugins = index["plugins"].as_object().into_iter().flatten();
    let installations = plugins.flat_map(|(_name, installations)| items(installations));
    let folders = installations.filter_map(|installation| installation["installPath"].as_str());
    folders.map(PathBuf::from).collect()
}

/// A matcher is a list of names with `|` between them, or else a pattern, which may match anything.
fn may_match(matcher: &Value, tool: &str) -> bool {
    let matcher = matcher.as_str().unwrap_or_default();
    let is_list = !matcher.is_empty()
        && matcher
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_|".contains(it));
    !is_list || matcher.split('|').any(|name| name == tool)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn read_json(file: impl AsRef<Path>) -> Option<Value> {
    let bytes = disk::read(file.as_ref(), MAX_SETTINGS_BYTES).ok()??;
    let document = JsonDocument::parse(&DecodedText::lossy(&bytes).text).ok()?;
    Some(document.value())
}
