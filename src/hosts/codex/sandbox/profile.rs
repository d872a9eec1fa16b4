//! The table `[permissions.mudpuppy]`: the sandbox that the user had, with some paths hidden.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::selection::PROFILE_KEY;

pub const NAME: &str = "mudpuppy";

const WORKSPACE: &str = ":workspace";
const READ_ONLY: &str = ":read-only";
const FULL_ACCESS: &str = ":danger-full-access";
/// The parts of a `.git` folder that name programs, which git would later run outside the sandbox.
const GIT_PROGRAM_SOURCES: [&str; 2] = ["config", "hooks"];

/// What mudpuppy's profile takes over from the user's own settings.
pub struct PermissionProfile {
    extends: String,
    writable_folders: Vec<String>,
    has_network: bool,
}

impl PermissionProfile {
    /// `edited` is the file that gets the profile. Where it is silent, the user's own file decides.
    pub fn continuing(edited: &DocumentMut, users: &DocumentMut) -> Result<Self> {
        ensure_not_extended(edited)?;
        let base = base_in(edited).or_else(|| base_in(users));
        let extends = base.filter(|&it| it != FULL_ACCESS).unwrap_or(WORKSPACE);

        // These older settings count only while no profile is selected.
        let is_in_force = extends == WORKSPACE && !edited.contains_key(PROFILE_KEY);
        let older_setting = |key: &str| {
            let mut files = [edited, users].into_iter().filter(|_| is_in_force);
            files.find_map(|file| file.get("sandbox_workspace_write")?.get(key))
        };
        let folders = older_setting("writable_roots").and_then(Item::as_array);
        let folders = folders.into_iter().flatten().filter_map(|it| it.as_str());
        Ok(Self {
            extends: extends.to_owned(),
            writable_folders: folders.map(str::to_owned).collect(),
            has_network: older_setting("network_access").and_then(Item::as_bool) == Some(true),
        })
    }

    /// A profile that the user has written says for itself whether git may write.
    pub fn can_open_git_folder(&self) -> bool {
        self.extends == WORKSPACE
    }

    /// Returns `text` with the profile in it. What the user has added to the profile stays.
    ///
    /// `git_folder` is named by its full path. Codex does not start in a linked worktree if a
    /// profile names `.git/hooks` for every project.
    pub fn write(
        &self,
        text: &str,
        hidden: &[PathBuf],
        git_folder: Option<&Path>,
    ) -> Result<String> {
        let mut document = with_headers(text)?;
        let profile = table_in(table_in(document.as_table_mut(), "permissions")?, NAME)?;
        set(profile, "extends", &self.extends);
        if self.has_network {
            table_in(profile, "network")?
                .entry("enabled")
                .or_insert(value(true));
        }

        let paths = table_in(profile, "filesystem")?;
        for path in hidden {
            set(paths, &path.to_string_lossy(), "deny");
        }
        for folder in &self.writable_folders {
            paths.entry(folder).or_insert(value("write"));
        }
        if let Some(folder) = git_folder.filter(|_| self.can_open_git_folder()) {
            paths
                .entry(&folder.to_string_lossy())
                .or_insert(value("write"));
            for name in GIT_PROGRAM_SOURCES {
                paths
                    .entry(&folder.join(name).to_string_lossy())
                    .or_insert(value("read"));
            }
        }
        Ok(document.to_string())
    }
}

/// Fails if a profile of the user's builds on mudpuppy's, since Codex would then not start.
pub fn ensure_not_extended(document: &DocumentMut) -> Result<()> {
    let profiles = document.get("permissions").and_then(Item::as_table_like);
    for (name, profile) in profiles.iter().flat_map(|profiles| profiles.iter()) {
        if profile.get("extends").and_then(Item::as_str) == Some(NAME) {
            bail!("the profile `{name}` extends `{NAME}`, and has to extend another one first");
        }
    }
    Ok(())
}

/// The profile that stands for the sandbox which this file chooses, apart from mudpuppy's.
fn base_in(document: &DocumentMut) -> Option<&str> {
    match document.get(PROFILE_KEY).and_then(Item::as_str) {
        Some(NAME) => document
            .get("permissions")?
            .get(NAME)?
            .get("extends")?
            .as_str(),
        Some(profile) => Some(profile),
        None if document.get("sandbox_mode")?.as_str()? == "read-only" => Some(READ_ONLY),
        None => Some(WORKSPACE),
    }
}

/// Adds the headers as text, which keeps them out of a block that another tool has marked.
fn with_headers(text: &str) -> Result<DocumentMut> {
    let document: DocumentMut = text.parse()?;
    let profiles = document.get("permissions");
    if profiles.is_some_and(|it| it.is_inline_table() || it.get(NAME).is_some()) {
        return Ok(document);
    }
    Ok(format!("{text}\n[permissions.{NAME}]\n\n[permissions.{NAME}.filesystem]\n").parse()?)
}

fn table_in<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        parent.insert(name, Table::new().into());
    }
    let table = parent.get_mut(name).and_then(Item::as_table_like_mut);
    table.with_context(|| format!("`{name}` is not a table"))
}

/// Leaves a line that is right already, with its comment.
fn set(table: &mut dyn TableLike, key: &str, word: &str) {
    if table.get(key).and_then(Item::as_str) != Some(word) {
        table.insert(key, value(word));
    }
}
