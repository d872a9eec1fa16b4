//! Turns on a permission profile of mudpuppy's in Codex's `config.toml`, and turns it off again.

mod certainty;
mod profile;
mod selection;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use toml_edit::Item;

pub use self::certainty::is_sure_to_sandbox;
use self::profile::{NAME, PermissionProfile};
use super::settings::{self, ConfigLayer};
use crate::domain::memory::project;
use crate::hosts::setup::sandbox::{HostSandbox, needs};
use crate::hosts::setup::{HookProbe, SettingsEdit, SetupScope, toml};

const LIMITS_NOTE: &str = "Codex keeps these paths hidden, and the network as it is set, even \
    from a command that you let out of the sandbox. Push from a terminal of your own.";
const FLAGS_NOTE: &str = "Codex's flags --sandbox and --yolo replace these settings.";
const NO_GIT_NOTE: &str = "Codex asks before it commits, except in a main worktree in which you have \
    run: mudpuppy setup codex --sandbox";

pub struct CodexSandbox {
    config_file: PathBuf,
}

impl CodexSandbox {
    pub fn new(scope: &SetupScope) -> Self {
        Self {
            config_file: settings::settings_folder(scope).join("config.toml"),
        }
    }
}

impl HostSandbox for CodexSandbox {
    fn check_machine(&self, probe: HookProbe) -> Result<()> {
        // Codex brings a bubblewrap of its own.
        needs::check(&[], probe)
    }

    fn turn_on(&self, hidden: &[PathBuf], edits: &mut Vec<SettingsEdit>) -> Result<Vec<String>> {
        let user_file = read_user_file()?;
        let git_folder = current_git_folder(hidden)?;
        let mut notes = vec![LIMITS_NOTE.to_owned(), FLAGS_NOTE.to_owned()];
        SettingsEdit::amend(edits, &self.config_file, |text| {
            let users_text = selection::restore(text)?;
            let profile = PermissionProfile::continuing(&users_text.parse()?, &user_file.document)?;
            if profile.can_open_git_folder() {
                notes.push(NO_GIT_NOTE.to_owned());
            }
            profile.write(
                &selection::select(&users_text)?,
                hidden,
                git_folder.as_deref(),
            )
        })?;
        Ok(notes)
    }

    fn turn_off(&self, edits: &mut Vec<SettingsEdit>) -> Result<()> {
        SettingsEdit::amend(edits, &self.config_file, |text| {
            profile::ensure_not_extended(&text.parse()?)?;
            toml::without_table(&selection::restore(text)?, "permissions", NAME)
        })
    }

    fn is_set_up(&self) -> Result<bool> {
        let file = ConfigLayer::read(self.config_file.clone())?;
        Ok(file.get("permissions", NAME).is_some())
    }

    fn gap(&self, hidden: &[PathBuf]) -> Result<Option<String>> {
        let project = PathBuf::from(project::current()?);
        let strongest_first = [
            ConfigLayer::read(Path::new(settings::SYSTEM_FOLDER).join("managed_config.toml"))?,
            ConfigLayer::read(project.join(".codex/config.toml"))?,
            read_user_file()?,
        ];
        Ok(gap_in(&strongest_first, hidden))
    }
}

fn read_user_file() -> Result<ConfigLayer> {
    ConfigLayer::read(settings::settings_folder(&SetupScope::user()?).join("config.toml"))
}

/// The `.git` folder of the repository around the working folder, unless that is to be hidden.
/// A linked worktree has none, and Codex keeps its part of the repository read-only.
fn current_git_folder(hidden: &[PathBuf]) -> Result<Option<PathBuf>> {
    let project = PathBuf::from(project::current()?);
    // A repository in the user's home folder holds their settings, and is no project.
    let holds_hidden = hidden.iter().any(|path| path.starts_with(&project));
    let folder = project.join(".git");
    let is_hidden = hidden.iter().any(|path| folder.starts_with(path));
    Ok((folder.is_dir() && !holds_hidden && !is_hidden).then_some(folder))
}

fn gap_in(strongest_first: &[ConfigLayer], hidden: &[PathBuf]) -> Option<String> {
    let choice = strongest_first.iter().find_map(|file| {
        let mut keys = selection::KEYS.into_iter();
        let key = keys.find(|key| file.document.contains_key(key))?;
        Some((file, key))
    });
    match choice {
        None => return Some(format!("default_permissions is not \"{NAME}\"")),
        Some((file, key)) if file.document[key].as_str() != Some(NAME) => {
            return Some(format!("{} sets {key}", file.path.display()));
        }
        Some(_) => {}
    }
    let access_to = |path: &Path| {
        strongest_first.iter().find_map(|file| {
            let paths = file.get("permissions", NAME)?.get("filesystem")?;
            paths.get(path.to_str()?).and_then(Item::as_str)
        })
    };
    let visible = hidden.iter().find(|path| access_to(path) != Some("deny"))?;
    let name = visible.display();
    Some(format!(
        "[permissions.{NAME}.filesystem] does not deny {name}"
    ))
}
