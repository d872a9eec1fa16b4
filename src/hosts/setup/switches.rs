//! Looks for switches: settings and variables with which a host skips a hook that is installed.
//!
//! Each host's `settings.rs` knows its own. This file has what they share.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::Value;

use super::edit::read_settings_text;
pub use super::installed::InstalledHook;
use super::json::JsonDocument;
use super::json_hooks::JsonHookSettings;
use super::{Installation, SetupProblem};
use crate::domain::memory::project;

/// A host's search for its switches. It fails if a file that may hold one cannot be read.
pub type FindSwitches = fn(&SwitchSearch) -> Result<Vec<SetupProblem>>;

/// The hooks in question, and where the host is taken to start.
pub struct SwitchSearch<'a> {
    pub hooks_file: &'a Path,
    pub hooks_json: &'a Value,
    pub hooks: &'a [InstalledHook<'a>],
    pub folder: &'a Path,
    /// The project around `folder`.
    pub project: &'a Path,
}

/// One of the JSON files that a host merges into its settings.
pub struct SettingsLayer {
    pub path: PathBuf,
    /// This is null if there is no such file.
    pub json: Value,
}

impl SettingsLayer {
    pub fn read(path: PathBuf) -> Result<Self> {
        let json = read_json(&path)?;
        Ok(Self { path, json })
    }

    /// The file that decides a boolean setting, and its value there. A later layer wins.
    pub fn flag<'a>(layers: &'a [Self], pointer: &str) -> Option<(&'a Path, bool)> {
        layers.iter().rev().find_map(|layer| {
            let value = layer.json.pointer(pointer)?.as_bool()?;
            Some((layer.path.as_path(), value))
        })
    }
}

/// The value of a JSON file, which is null if there is no such file.
pub fn read_json(path: &Path) -> Result<Value> {
    let text = read_settings_text(path)?;
    let document =
        JsonDocument::parse(&text).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(document.value())
}

/// The strings of the list at `pointer`. Like the hosts, this passes over anything else.
pub fn strings_at<'a>(json: &'a Value, pointer: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = json.pointer(pointer).and_then(Value::as_array);
    list.into_iter().flatten().filter_map(Value::as_str)
}

/// Every reason why the host would not run the hooks in `hooks_json` if it were started here.
pub(super) fn find(
    settings: &JsonHookSettings,
    installation: &Installation,
    hooks_json: &Value,
) -> Vec<SetupProblem> {
    let mut problems = syntax_problems(settings, installation);
    let hooks = InstalledHook::all(hooks_json, installation);
    match find_here(settings, hooks_json, &hooks) {
        Ok(found) => problems.extend(found),
        Err(error) => {
            let host = installation.host.name();
            let message = format!("cannot tell whether {host} runs its hooks: {error:#}");
            problems.push(SetupProblem::warning("hooks", message).with_remedy("fix that file"));
        }
    }
    problems
}

/// The owner may start the host in the working folder or at the top of its project.
fn find_here(
    settings: &JsonHookSettings,
    hooks_json: &Value,
    hooks: &[InstalledHook],
) -> Result<Vec<SetupProblem>> {
    let working_folder = std::env::current_dir().context("the working folder is gone")?;
    let project = PathBuf::from(project::root_of(&working_folder)?);
    let mut problems: Vec<SetupProblem> = Vec::new();
    for folder in [&project, &working_folder] {
        let search = SwitchSearch {
            hooks_file: &settings.hooks_file,
            hooks_json,
            hooks,
            folder,
            project: &project,
        };
        for found in (settings.find_switches)(&search)? {
            if problems.iter().all(|known| known.message != found.message) {
                problems.push(found);
            }
        }
    }
    Ok(problems)
}

fn syntax_problems(settings: &JsonHookSettings, installation: &Installation) -> Vec<SetupProblem> {
    let host = installation.host.name();
    let mut problems = Vec::new();
    for path in settings.json_files() {
        let Some(fault) = settings.dialect.fault_in(path) else {
            continue;
        };
        let file = path.display();
        let problem = if settings.dialect.is_confirmed && path == settings.hooks_file {
            let message = format!("{file} has {fault}, so {host} reads none of it");
            SetupProblem::error("hooks", message)
        } else {
            let message = format!("{file} has {fault}, so {host} may ignore all of it");
            SetupProblem::warning("hooks", message)
        };
        problems.push(problem.with_remedy("make it plain JSON, saved as UTF-8"));
    }
    problems
}

#[cfg(test)]
pub mod testing {
    use tempfile::TempDir;

    use super::*;

    /// A host's search, given the folders of the user's settings and of the system's.
    type FindInFolders = fn(&SwitchSearch, &Path, &Path) -> Result<Vec<SetupProblem>>;

    /// A scratch folder with a host's settings in `user`, `project` and `system`.
    pub struct SettingsFiles(TempDir);

    impl SettingsFiles {
        pub fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        pub fn write(&self, relative: &str, text: &str) {
            let path = self.0.path().join(relative);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }

        /// Asserts that the search finds only an error with these words, or nothing.
        #[track_caller]
        pub fn assert_switch(&self, find: FindInFolders, words: Option<&str>) {
            let root = self.0.path();
            let search = SwitchSearch {
                hooks_file: &root.join("user/hooks.json"),
                hooks_json: &Value::Null,
                hooks: &[],
                folder: &root.join("project"),
                project: &root.join("project"),
            };
            let problems = find(&search, &root.join("user"), &root.join("system")).unwrap();
            let messages: Vec<_> = problems.iter().map(|problem| &problem.message).collect();
            match (words, problems.as_slice()) {
                (None, []) => {}
                (Some(words), [only]) if only.is_error && only.message.contains(words) => {}
                _ => panic!("expected {words:?}, and found {messages:?}"),
            }
        }
    }
}
