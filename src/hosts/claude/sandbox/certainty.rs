//! Whether Claude Code is sure to run a call inside its sandbox.

use std::path::Path;

use super::merged::MergedSettings;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::home::Home;
use crate::base::os::platform;
use crate::hosts::claude::{PROJECT_VARIABLE, SKILL_COMMAND, records, settings};
use crate::hosts::hook::payload::HookPayload;
use crate::hosts::setup::sandbox::hidden;

const SHELL_TOOL: &str = "Bash";
/// A program that embeds Claude Code can give it settings that are in no file.
const ENTRY_POINTS: [&str; 2] = ["cli", "sdk-cli"];
/// In plan mode and in auto mode, the host does not take its sandbox for a reason to run a command.
const MODES: [&str; 3] = ["default", "acceptEdits", "bypassPermissions"];
/// These flags add settings or folders, or leave a settings file out.
const FLAGS: [&str; 4] = [
    "--settings",
    "--setting-sources",
    "--managed-settings",
    "--add-dir",
];

/// This is also false if the user wants to be asked about the call in spite of the sandbox.
pub fn is_sure_to_sandbox(payload: &HookPayload, call: &HostCall, mudpuppy_home: &Path) -> bool {
    let command_line = records::process_id(payload).and_then(platform::command_line_of);
    command_line.is_some_and(|command_line| {
        let managed_folder = settings::managed_folder();
        is_sure(payload, call, mudpuppy_home, &command_line, &managed_folder)
    })
}

/// `command_line` is that of Claude Code itself.
pub(super) fn is_sure(
    payload: &HookPayload,
    call: &HostCall,
    mudpuppy_home: &Path,
    command_line: &str,
    managed_folder: &Path,
) -> bool {
    let CallAction::Shell { command } = &call.action else {
        return false;
    };
    if !is_plain_call(payload, call) || FLAGS.iter().any(|flag| command_line.contains(flag)) {
        return false;
    }
    let (Some(settings), Ok(home)) = (
        read_settings(payload, managed_folder),
        Home::at(mudpuppy_home),
    ) else {
        return false;
    };
    let mut exclusions = settings.strings("/sandbox/excludedCommands");
    let mut ask_patterns = settings
        .strings("/permissions/ask")
        .filter_map(shell_pattern);
    settings.gap(&hidden::own_paths(&home)).is_none()
        && settings.is_on("autoAllowBashIfSandboxed")
        && !exclusions.any(|pattern| may_match(pattern, command))
        && !ask_patterns.any(|pattern| may_match(pattern, command))
}

fn is_plain_call(payload: &HookPayload, call: &HostCall) -> bool {
    let entry_point = payload.variable("CLAUDE_CODE_ENTRYPOINT");
    let mode = payload.extra_field("permission_mode");
    call.tool == SHELL_TOOL
        && !call.is_remote
        && call.sandbox_escape.is_none()
        && call.unknown_fields.is_empty()
        && payload.hook_event_name != SKILL_COMMAND
        && entry_point.is_some_and(|it| ENTRY_POINTS.contains(&it))
        && mode.is_some_and(|mode| MODES.iter().any(|known| mode == known))
}

fn read_settings(payload: &HookPayload, managed_folder: &Path) -> Option<MergedSettings> {
    let settings = MergedSettings::read(
        &records::config_folder(payload)?,
        Path::new(payload.variable(PROJECT_VARIABLE)?),
        managed_folder,
        Path::new(payload.variable("HOME")?),
    );
    settings
        .inspect_err(|error| tracing::warn!("cannot tell whether a call is sandboxed: {error:#}"))
        .ok()
}

/// The pattern for commands in a permission rule such as `Bash(git push *)`.
fn shell_pattern(rule: &str) -> Option<&str> {
    let (tool, pattern) = rule.split_once('(').unwrap_or((rule, "*"));
    (tool == SHELL_TOOL || tool.contains('*')).then(|| pattern.trim_end_matches(')'))
}

/// Whether the pattern's program is anywhere in the command, however that is quoted.
fn may_match(pattern: &str, command: &str) -> bool {
    let unquoted = |text: &str| text.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let pattern = unquoted(pattern);
    let program = pattern.trim().split([' ', ':', '*']).next();
    unquoted(command).contains(program.unwrap_or_default())
}
