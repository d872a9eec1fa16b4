//! Where Claude Code keeps its settings, and what in them decides whether it runs a hook.

use serde_json::json;

use crate::hosts::setup::json_hooks::{HookFormat, HookLayout, JsonHookSettings, ServerFormat};
use crate::hosts::setup::{HostSettings, SetupScope};

pub const STEPS_AFTER_SETUP: &str =
    "Restart Claude Code. Versions before 2.1.295 let a call through if the hook cannot start.";

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let root = scope.root();
    let moved_folder = scope.folder_from_env("CLAUDE_CONFIG_DIR");
    let server_file = match (scope, &moved_folder) {
        (SetupScope::Project(_), _) => root.join(".mcp.json"),
        (SetupScope::User(_), Some(folder)) => folder.join(".claude.json"),
        (SetupScope::User(_), None) => root.join(".claude.json"),
    };
    let folder = moved_folder.unwrap_or_else(|| root.join(".claude"));
    Box::new(JsonHookSettings {
        hooks_file: folder.join("settings.json"),
        hook_format: hook_format(),
        server_file,
        server_format: ServerFormat::JsonWithType,
        skills_folder: folder.join("skills"),
        accepts_comments: false,
    })
}

/// How Claude Code's settings describe a hook.
pub fn hook_format() -> HookFormat {
    HookFormat {
        layout: HookLayout::Grouped { match_all: "*" },
        fail_closed: Some(("onFailure", json!("block"))),
        timeout_units_per_second: 1,
        default_timeout_seconds: 600,
        file_version: None,
    }
}
