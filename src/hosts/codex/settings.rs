//! Where Codex keeps its settings, and what in them decides whether it runs a hook.

use crate::hosts::claude;
use crate::hosts::setup::json_hooks::{HookFormat, HookLayout, JsonHookSettings, ServerFormat};
use crate::hosts::setup::{HostSettings, SetupScope};

pub const STEPS_AFTER_SETUP: &str =
    "Start Codex, open /hooks and trust mudpuppy's. Until you do, Codex skips them.";

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let folder = scope
        .folder_from_env("CODEX_HOME")
        .unwrap_or_else(|| scope.root().join(".codex"));
    Box::new(JsonHookSettings {
        hooks_file: folder.join("hooks.json"),
        hook_format: HookFormat {
            layout: HookLayout::Grouped { match_all: ".*" },
            ..claude::settings::hook_format()
        },
        server_file: folder.join("config.toml"),
        server_format: ServerFormat::Toml,
        skills_folder: folder.join("skills"),
        accepts_comments: false,
    })
}
