//! Where Gemini CLI keeps its settings, and what in them decides whether it runs a hook.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::base::os::platform;
use crate::hosts::setup::json_hooks::{
    HookFormat, HookLayout, JsonDialect, JsonHookSettings, MovedSettings, ServerFormat,
};
use crate::hosts::setup::switches::{self, InstalledHook, SettingsLayer, SwitchSearch};
use crate::hosts::setup::{HostSettings, SetupProblem, SetupScope};

pub const STEPS_AFTER_SETUP: &str = "Restart Gemini CLI, and trust the folder if it asks. \
         It lets a call through if a hook times out.";

/// It names the folder that holds `.gemini`, in place of the user's home folder.
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const DIALECT: JsonDialect = JsonDialect {
    accepts_comments: true,
    accepts_byte_order_mark: false,
    is_confirmed: true,
};
/// The values of variables that make every folder untrusted.
const DISTRUSTING_VARIABLES: [(&str, &str); 2] = [
    ("GEMINI_RESTRICTED_MODE", "true"),
    (TRUST_VARIABLE, "false"),
];
const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const TRUST_REMEDY: &str = "start Gemini CLI here and trust the folder, with /permissions";

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let folder = settings_folder(scope);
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
        extra_server_arguments: &[],
        skills_folder: folder.join("skills"),
        dialect: DIALECT,
        moved: MovedSettings::by(HOME_VARIABLE, scope, ".gemini/settings.json"),
        find_switches,
    })
}

pub fn settings_folder(scope: &SetupScope) -> PathBuf {
    let moved_home = scope.folder_from_env(HOME_VARIABLE);
    let root = moved_home.as_deref().unwrap_or(scope.root());
    root.join(".gemini")
}

pub fn system_folder() -> PathBuf {
    platform::system_settings_folder("gemini-cli", "GeminiCli")
}

pub fn system_file() -> PathBuf {
    platform::folder_from_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| system_folder().join("settings.json"))
}

fn find_switches(search: &SwitchSearch) -> Result<Vec<SetupProblem>> {
    let user_folder = settings_folder(&SetupScope::user()?);
    let system_file = system_file();
    let defaults_file = platform::folder_from_env("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system_file.with_file_name("system-defaults.json"));
    let mut layers = vec![
        SettingsLayer::read(defaults_file)?,
        SettingsLayer::read(user_folder.join("settings.json"))?,
        SettingsLayer::read(system_file)?,
    ];

    // A project has no say in whether it is trusted. In all else, only the system outranks it.
    let mut problems = Vec::new();
    problems.extend(trust_problem(search.folder, &layers, &user_folder)?);
    let project_file = search.folder.join(".gemini/settings.json");
    if layers.iter().all(|layer| layer.path != project_file) {
        layers.insert(layers.len() - 1, SettingsLayer::read(project_file)?);
    }

    if let Some((path, false)) = SettingsLayer::flag(&layers, "/hooksConfig/enabled") {
        let path = path.display();
        let message = format!("{path} has hooksConfig.enabled off, so Gemini CLI runs no hook");
        problems.push(SetupProblem::error("hooks", message).with_remedy("remove that key"));
    }
    for layer in &layers {
        problems.extend(disabled_list_problem(layer, search.hooks));
        if layer.path != search.hooks_file
            && let Some(fault) = DIALECT.fault_in(&layer.path)
        {
            let path = layer.path.display();
            let message = format!("{path} has {fault}, so gemini reads none of it");
            let remedy = "make it plain JSON, saved as UTF-8";
            problems.push(SetupProblem::error("hooks", message).with_remedy(remedy));
        }
    }
    Ok(problems)
}

/// The lists of all layers add up. A hook is listed by its name, or else by its command.
fn disabled_list_problem(layer: &SettingsLayer, hooks: &[InstalledHook]) -> Option<SetupProblem> {
    let disabled = layer.json["hooksConfig"]["disabled"].as_array()?;
    let is_disabled = |hook: &InstalledHook| {
        let name = hook.json.get("name").unwrap_or(&hook.json["command"]);
        disabled.contains(name)
    };
    if !hooks.iter().any(is_disabled) {
        return None;
    }
    let path = layer.path.display();
    let message = format!("{path} lists mudpuppy's hook in hooksConfig.disabled");
    Some(SetupProblem::error("hooks", message).with_remedy("take it off that list"))
}

/// In a folder that is not trusted, Gemini CLI skips the user's own hooks too.
fn trust_problem(
    folder: &Path,
    layers: &[SettingsLayer],
    user_folder: &Path,
) -> Result<Option<SetupProblem>> {
    let is_set_to = |variable, value| std::env::var(variable).is_ok_and(|found| found == value);
    for (variable, value) in DISTRUSTING_VARIABLES {
        if is_set_to(variable, value) {
            let message = format!("{variable} is {value}, so Gemini CLI runs no hook");
            let problem = SetupProblem::error("hooks", message).with_remedy("unset that variable");
            return Ok(Some(problem));
        }
    }
    let trust_setting = SettingsLayer::flag(layers, "/security/folderTrust/enabled");
    if is_set_to(TRUST_VARIABLE, "true") || matches!(trust_setting, Some((_, false))) {
        return Ok(None);
    }

    let rules_file = platform::folder_from_env("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| user_folder.join("trustedFolders.json"));
    let rules = switches::read_json(&rules_file)?;
    let rules_file = rules_file.display();
    let problem = match deciding_rule(&rules, folder) {
        Some((path, "DO_NOT_TRUST")) => SetupProblem::error(
            "hooks",
            format!("{path} is an untrusted folder in {rules_file}, so Gemini CLI runs no hook"),
        ),
        Some(_) => return Ok(None),
        // The home folder is where commands are typed that are about no project.
        None if platform::user_home()?.canonicalize()? == folder => return Ok(None),
        // Gemini CLI does not start work here before it has asked, so no call gets past the gate.
        None => SetupProblem::warning(
            "hooks",
            format!(
                "this folder is not in {rules_file} yet, and Gemini CLI runs no hook in an \
                 untrusted folder"
            ),
        ),
    };
    Ok(Some(problem.with_remedy(TRUST_REMEDY)))
}

/// Of the rules that cover `folder`, the path and the level of the one with the longest path.
fn deciding_rule<'a>(rules: &'a Value, folder: &Path) -> Option<(&'a str, &'a str)> {
    let covers_folder = |&(path, level): &(&str, &str)| {
        let path = Path::new(path);
        let covered = match level {
            "TRUST_PARENT" => path.parent().unwrap_or(path),
            _ => path,
        };
        let covered = covered.canonicalize();
        covered.is_ok_and(|covered| folder.starts_with(covered))
    };
    let rules = rules.as_object()?.iter();
    rules
        .filter_map(|(path, level)| Some((path.as_str(), level.as_str()?)))
        .filter(covers_folder)
        .max_by_key(|(path, _level)| path.len())
}
