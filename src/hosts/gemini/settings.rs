//! Where Gemini CLI keeps its settings, and what in them decides whether it runs a hook.

use crate::hosts::setup::json_hooks::{HookFormat, HookLayout, JsonHookSettings, ServerFormat};
use crate::hosts::setup::{HostSettings, SetupScope};

pub const STEPS_AFTER_SETUP: &str = "Restart Gemini CLI, and trust the folder if it asks. \
         It lets a call through if a hook times out.";

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let folder = scope.root().join(".gemini");
    Box::new(JsonHookSettings {
        hooks_file: folder.join("settings.json"),
        hook_format: HookFormat {
            layout: HookLayout::Grouped { match_all: ".*" },
            fail_closed: None,
            timeout_units_per_second: 1000,
            default_timeout_seconds: 60,
            file_version: None,
        },
        server_file: folder.join("settings.json"),
        server_format: ServerFormat::Json,
        skills_folder: folder.join("skills"),
        accepts_comments: true,
    })
}
