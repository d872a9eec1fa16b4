//! Where Claude Code keeps its settings, and what in them decides whether it runs a hook.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use crate::base::os::{disk, platform};
use crate::hosts::setup::json_hooks::{
    HookFormat, HookLayout, JsonDialect, JsonHookSettings, MovedSettings, ServerFormat,
};
use crate::hosts::setup::switches::{SettingsLayer, SwitchSearch};
use crate::hosts::setup::{HostSettings, SetupProblem, SetupScope};

pub const STEPS_AFTER_SETUP: &str =
    "Restart Claude Code. Versions before 2.1.295 let a call through if the hook cannot start.";

pub const ASK_ADMINISTRATOR: &str =
    "ask your administrator to remove that key, or to add mudpuppy's hooks to the managed settings";

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const DIALECT: JsonDialect = JsonDialect {
    accepts_comments: false,
    accepts_byte_order_mark: true,
    is_confirmed: true,
};
/// These do what the flags `--bare` and `--safe-mode` do.
const NO_HOOK_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
const TRUE_WORDS: [&str; 4] = ["1", "true", "yes", "on"];

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let root = scope.root();
    let moved_folder = scope.folder_from_env(FOLDER_VARIABLE);
    let server_file = match (scope, &moved_folder) {
        (SetupScope::Project(_), _) => root.join(".mcp.json"),
        (SetupScope::User(_), Some(folder)) => folder.join(".claude.json"),
        (SetupScope::User(_), None) => root.join(".claude.json"),
    };
    let folder = settings_folder(scope);
    Box::new(JsonHookSettings {
        hooks_file: folder.join("settings.json"),
        hook_format: hook_format(),
        server_file,
        server_format: ServerFormat::JsonWithType,
        skills_folder: folder.join("skills"),
        extra_server_arguments: &[],
        dialect: DIALECT,
        moved: MovedSettings::by(FOLDER_VARIABLE, scope, ".claude/settings.json"),
        find_switches: |search| {
            let user_folder = settings_folder(&SetupScope::user()?);
            find_switches(search, &user_folder, &managed_folder())
        },
    })
}

pub(super) fn managed_folder() -> PathBuf {
    platform::system_settings_folder("claude-code", "ClaudeCode")
}

pub(super) fn settings_folder(scope: &SetupScope) -> PathBuf {
    scope
        .folder_from_env(FOLDER_VARIABLE)
        .unwrap_or_else(|| scope.root().join(".claude"))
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

fn find_switches(
    search: &SwitchSearch,
    user_folder: &Path,
    managed_folder: &Path,
) -> Result<Vec<SetupProblem>> {
    let user_file = user_folder.join("settings.json");
    let managed_files = managed_files(managed_folder)?;
    let mut files = vec![
        user_file.clone(),
        search.folder.join(".claude/settings.json"),
        search.folder.join(".claude/settings.local.json"),
    ];
    files.extend(managed_files.iter().cloned());
    let layers = read_layers(files)?;

    let mut problems = Vec::new();
    if let Some((path, true)) = SettingsLayer::flag(&layers, "/disableAllHooks") {
        let path = path.display();
        let message = format!("{path} has disableAllHooks on, so Claude Code runs no hook");
        problems.push(SetupProblem::error("hooks", message).with_remedy("remove that key"));
    }
    problems.extend(managed_problem(&read_layers(managed_files.clone())?));
    for variable in NO_HOOK_VARIABLES {
        // A project's settings cannot set these.
        let mut outside_project = layers
            .iter()
            .filter(|layer| layer.path == user_file || managed_files.contains(&layer.path));
        let setter = outside_project.rfind(|layer| !layer.json["env"][variable].is_null());
        problems.extend(variable_problem(variable, setter));
    }
    Ok(problems)
}

/// The administrator's settings. A later file wins.
pub(super) fn managed_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let parts_folder = folder.join("managed-settings.d");
    let cannot_list = || disk::failure_message("list", &parts_folder);
    let entries = disk::unless_missing(parts_folder.read_dir()).with_context(cannot_list)?;
    let mut files = Vec::new();
    for entry in entries.into_iter().flatten() {
        let path = entry.with_context(cannot_list)?.path();
        if path.extension() == Some("json".as_ref()) {
            files.push(path);
        }
    }
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    Ok(files)
}

/// Leaves out each file that is not plain JSON, as Claude Code does.
pub(super) fn read_layers(files: Vec<PathBuf>) -> Result<Vec<SettingsLayer>> {
    files
        .into_iter()
        .filter(|path| DIALECT.fault_in(path).is_none())
        .map(SettingsLayer::read)
        .collect()
}

/// Looks for the keys with which an administrator allows only the managed hooks.
fn managed_problem(managed: &[SettingsLayer]) -> Option<SetupProblem> {
    let problem = |path: &Path, key: &str| {
        let path = path.display();
        let message = format!("{path} has {key} on, so Claude Code runs none of your hooks");
        SetupProblem::error("hooks", message).with_remedy(ASK_ADMINISTRATOR)
    };
    if let Some((path, true)) = SettingsLayer::flag(managed, "/allowManagedHooksOnly") {
        return Some(problem(path, "allowManagedHooksOnly"));
    }
    let key = "strictPluginOnlyCustomization";
    let locking_layer = managed.iter().find(|layer| match &layer.json[key] {
        Value::Array(features) => features.contains(&json!("hooks")),
        all_features => *all_features == true,
    })?;
    Some(problem(&locking_layer.path, key))
}

/// `setter` is the file whose `env` sets the variable, which wins over the environment.
fn variable_problem(variable: &str, setter: Option<&SettingsLayer>) -> Option<SetupProblem> {
    let (place, value) = match setter {
        Some(layer) => {
            let value = layer.json["env"][variable].to_string();
            (layer.path.display().to_string(), value)
        }
        None => ("the environment".to_owned(), std::env::var(variable).ok()?),
    };
    let word = value.trim_matches(['"', ' ']).to_lowercase();
    if !TRUE_WORDS.contains(&word.as_str()) {
        return None;
    }
    let message = format!("{place} sets {variable}, so Claude Code runs no hook");
    Some(SetupProblem::error("hooks", message).with_remedy("unset that variable"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::setup::switches::testing::SettingsFiles;

    /// `tests/owner/switches.rs` has the files that a test can write in their real places.
    #[test]
    fn the_managed_settings_win_and_have_switches_of_their_own() {
        let off = r#"{"disableAllHooks": true}"#;
        let on = r#"{"disableAllHooks": false}"#;
        let managed_only = r#"{"allowManagedHooksOnly": true}"#;
        let lock = |value| format!(r#"{{"strictPluginOnlyCustomization": {value}}}"#);
        let main = "managed-settings.json";
        for (name, managed, project, expected) in [
            (main, off, on, Some("managed-settings.json has disableAll")),
            (main, on, off, None),
            ("managed-settings.d/a.json", off, "", Some("a.json")),
            ("managed-settings.d/a.json.old", off, "", None),
            (main, managed_only, "", Some("allowManagedHooksOnly")),
            (main, "", managed_only, None),
            (main, &lock("true"), "", Some("strictPluginOnly")),
            (main, &lock(r#"["hooks"]"#), "", Some("strictPluginOnly")),
            (main, &lock(r#"["skills"]"#), "", None),
        ] {
            let files = SettingsFiles::new();
            files.write(&format!("system/{name}"), managed);
            files.write("project/.claude/settings.local.json", project);
            files.assert_switch(find_switches, expected);
        }
    }
}
