//! Where Codex keeps its settings, and what in them decides whether it runs a hook.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use strum::VariantArray as _;
use toml_edit::{DocumentMut, Item};

use super::Codex;
use super::trust::SkipReason;
use crate::hosts::claude;
use crate::hosts::hook::payload::event_named;
use crate::hosts::setup::json_hooks::{
    HookFormat, HookLayout, JsonDialect, JsonHookSettings, MovedSettings, ServerFormat,
};
use crate::hosts::setup::switches::SwitchSearch;
use crate::hosts::setup::{HostSettings, SetupProblem, SetupScope, read_settings_text};

pub const STEPS_AFTER_SETUP: &str =
    "Start Codex, open /hooks and trust mudpuppy's. Until you do, Codex skips them.";

const FOLDER_VARIABLE: &str = "CODEX_HOME";
pub const SYSTEM_FOLDER: &str = "/etc/codex";
/// The names of the feature that runs hooks. The first wins over the older one.
const FEATURE_NAMES: [&str; 2] = ["hooks", "codex_hooks"];
/// Codex refuses a `hooks.json` that has any other key at the top.
const HOOKS_FILE_KEYS: [&str; 2] = ["hooks", "description"];

pub fn for_scope(scope: &SetupScope) -> Box<dyn HostSettings> {
    let folder = settings_folder(scope);
    Box::new(JsonHookSettings {
        hooks_file: folder.join("hooks.json"),
        hook_format: HookFormat {
            layout: HookLayout::Grouped { match_all: ".*" },
            ..claude::settings::hook_format()
        },
        server_file: folder.join("config.toml"),
        server_format: ServerFormat::Toml,
        extra_server_arguments: &[],
        skills_folder: folder.join("skills"),
        dialect: JsonDialect {
            accepts_comments: false,
            accepts_byte_order_mark: false,
            is_confirmed: true,
        },
        moved: MovedSettings::by(FOLDER_VARIABLE, scope, ".codex/hooks.json"),
        find_switches: |search| {
            let user_folder = settings_folder(&SetupScope::user()?);
            find_switches(search, &user_folder, Path::new(SYSTEM_FOLDER))
        },
    })
}

pub fn settings_folder(scope: &SetupScope) -> PathBuf {
    scope
        .folder_from_env(FOLDER_VARIABLE)
        .unwrap_or_else(|| scope.root().join(".codex"))
}

/// One of the TOML files that Codex merges into its settings. A missing one is empty.
pub struct ConfigLayer {
    pub path: PathBuf,
    pub document: DocumentMut,
}

impl ConfigLayer {
    pub fn read(path: PathBuf) -> Result<Self> {
        let document = read_settings_text(&path)?
            .parse()
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, document })
    }

    pub fn get(&self, table: &str, key: &str) -> Option<&Item> {
        self.document.get(table)?.get(key)
    }

    /// Trust in a folder above the project does not count.
    fn trusts_project(&self, search: &SwitchSearch) -> bool {
        let repository = main_worktree(search.project);
        let folders = [search.folder, search.project, &repository];
        let level = folders.iter().find_map(|folder| {
            let project = self.get("projects", folder.to_str()?)?;
            project.get("trust_level")?.as_str()
        });
        level == Some("trusted")
    }
}

/// The folder of the repository that `project` is a linked worktree of, or else `project`.
fn main_worktree(project: &Path) -> PathBuf {
    // In a linked worktree `.git` is a file, and anywhere else reading it fails.
    let link = read_settings_text(&project.join(".git")).unwrap_or_default();
    let git_folder = link.strip_prefix("gitdir: ").unwrap_or_default();
    match git_folder.rsplit_once("/.git/worktrees/") {
        Some((repository, _name)) => project.join(repository),
        None => project.to_owned(),
    }
}

fn find_switches(
    search: &SwitchSearch,
    user_folder: &Path,
    system_folder: &Path,
) -> Result<Vec<SetupProblem>> {
    let user = ConfigLayer::read(user_folder.join("config.toml"))?;
    let system = ConfigLayer::read(system_folder.join("config.toml"))?;
    let managed = ConfigLayer::read(system_folder.join("managed_config.toml"))?;
    let requirements = ConfigLayer::read(system_folder.join("requirements.toml"))?;
    let is_trusted = user.trusts_project(search);
    let project_files = if is_trusted {
        read_project_files(search)?
    } else {
        Vec::new()
    };
    let mut strongest_first = vec![&requirements, &managed];
    strongest_first.extend(&project_files);
    strongest_first.extend([&user, &system]);

    let mut problems = Vec::new();
    problems.extend(feature_problem(&strongest_first));
    problems.extend(managed_only_problem(&requirements));
    problems.extend(unknown_key_problem(search));
    if !is_trusted && !search.hooks_file.starts_with(user_folder) {
        let message = format!(
            "Codex ignores {}, because the project's trust_level in {} is not \"trusted\"",
            search.hooks_file.display(),
            user.path.display()
        );
        let remedy = "start Codex in the project and trust it";
        problems.push(SetupProblem::error("hooks", message).with_remedy(remedy));
    }
    problems.extend(skipped_hook_problems(search, &user));
    Ok(problems)
}

/// The settings of each folder from the working one up to the project.
fn read_project_files(search: &SwitchSearch) -> Result<Vec<ConfigLayer>> {
    let folders = search.folder.ancestors();
    folders
        .take_while(|folder| folder.starts_with(search.project))
        .map(|folder| ConfigLayer::read(folder.join(".codex/config.toml")))
        .collect()
}

fn feature_problem(strongest_first: &[&ConfigLayer]) -> Option<SetupProblem> {
    for name in FEATURE_NAMES {
        for file in strongest_first {
            let Some(is_on) = file.get("features", name).and_then(Item::as_bool) else {
                continue;
            };
            if is_on {
                return None;
            }
            let path = file.path.display();
            let message = format!("{path} has features.{name} = false, so Codex runs no hook");
            return Some(SetupProblem::error("hooks", message).with_remedy("remove that key"));
        }
    }
    None
}

fn managed_only_problem(requirements: &ConfigLayer) -> Option<SetupProblem> {
    let key = "allow_managed_hooks_only";
    if !requirements.document.get(key)?.as_bool()? {
        return None;
    }
    let path = requirements.path.display();
    let message = format!("{path} has {key} on, so Codex runs none of your hooks");
    Some(SetupProblem::error("hooks", message).with_remedy(claude::settings::ASK_ADMINISTRATOR))
}

fn unknown_key_problem(search: &SwitchSearch) -> Option<SetupProblem> {
    let mut keys = search.hooks_json.as_object()?.keys();
    let unknown = keys.find(|key| !HOOKS_FILE_KEYS.contains(&key.as_str()))?;
    let path = search.hooks_file.display();
    let message = format!("{path} has the unknown key `{unknown}`, so Codex reads none of it");
    Some(SetupProblem::error("hooks", message).with_remedy("remove that key"))
}

/// Only the user's own file can trust or disable a hook.
fn skipped_hook_problems(search: &SwitchSearch, user: &ConfigLayer) -> Vec<SetupProblem> {
    let states = user.get("hooks", "state");
    let mut problems = Vec::new();
    for &reason in SkipReason::VARIANTS {
        let events: Vec<&str> = search
            .hooks
            .iter()
            .filter(|hook| SkipReason::of(hook, search.hooks_file, states) == Some(reason))
            .map(|hook| hook.event_name)
            .collect();
        if events.is_empty() {
            continue;
        }
        let message = format!(
            "Codex skips hooks in {} that are {} ([hooks.state] in {}): {}",
            search.hooks_file.display(),
            reason.describe(),
            user.path.display(),
            events.join(", ")
        );
        let remedy = "start Codex, open /hooks, and trust and enable mudpuppy's";
        // After an upgrade these are new, and the hooks that gate are trusted as before.
        let only_serves_timeline = |name: &&str| {
            let known = event_named(name, &Codex);
            known.is_some_and(|it| it.event.only_serves_timeline())
        };
        let problem = if events.iter().all(only_serves_timeline) {
            SetupProblem::warning("hooks", message)
        } else {
            SetupProblem::error("hooks", message)
        };
        problems.push(problem.with_remedy(remedy));
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::setup::switches::testing::SettingsFiles;

    const OFF: &str = "[features]\nhooks = false";
    const ON: &str = "[features]\nhooks = true";

    /// `tests/owner/switches.rs` has the files that a test can write in their real places.
    #[test]
    fn the_system_files_count_in_their_order() {
        let managed_only = "allow_managed_hooks_only = true";
        for (name, system, user, expected) in [
            ("config.toml", OFF, "", Some("features.hooks")),
            ("config.toml", OFF, ON, None),
            ("managed_config.toml", OFF, ON, Some("managed_config.toml")),
            ("requirements.toml", ON, OFF, None),
            ("requirements.toml", managed_only, "", Some("hooks_only")),
            ("requirements.toml", "", managed_only, None),
        ] {
            let files = SettingsFiles::new();
            files.write(&format!("system/{name}"), system);
            files.write("user/config.toml", user);
            files.assert_switch(find_switches, expected);
        }
    }
}
