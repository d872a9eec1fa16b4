//! Putting mudpuppy into a host's settings, and taking it out again. All is worked out before anything is written.

mod json_hooks;
mod json;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use toml_edit::{DocumentMut, Item, Table};

pub use json_hooks::Installation;

use self::json::Settings;
use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::hosts::Host;

pub const SKILL: &str = include_str!("../../../assets/SKILL.md");
/// Claude Code keeps its history in the file that also lists its servers.
const SIZE_LIMIT: usize = 128 << 20;

pub struct Edit {
    pub path: PathBuf,
    bytes: Option<Vec<u8>>,
    pub before: DecodedText,
    /// None deletes the file.
    pub after: Option<String>,
}

impl Edit {
    /// None if `change` leaves the file as it is.
    pub fn of(
        path: &Path,
        change: impl FnOnce(&str) -> Result<Option<String>>,
    ) -> Result<Option<Self>> {
        let bytes = disk::read(path, SIZE_LIMIT)?;
        let refusal = || {
            format!(
                "cannot use {}, so nothing was changed; mend it and try again",
                path.display()
            )
        };
        let before =
            DecodedText::new(bytes.as_deref().unwrap_or_default()).with_context(refusal)?;
        let after = change(&before.text).with_context(refusal)?;
        let is_same = after
            .as_ref()
            .map_or(bytes.is_none(), |after| *after == before.text);
        Ok((!is_same).then(|| Self {
            path: path.to_owned(),
            bytes,
            before,
            after,
        }))
    }

    /// Returns the backup, if there was something of the user's to keep.
    pub fn apply(&self) -> Result<Option<PathBuf>> {
        let backup = self
            .bytes
            .as_ref()
            .filter(|_| self.before.text != SKILL)
            .map(|bytes| back_up(&self.path, bytes))
            .transpose()?;
        let folder = self.path.parent().unwrap_or(&self.path);
        if let Some(after) = &self.after {
            disk::create_folder(folder)?;
            disk::replace(
                &self.path,
                self.bytes.as_deref().unwrap_or_default(),
                &self.before.encode(after),
            )?;
        } else {
            std::fs::remove_file(&self.path).with_context(|| disk::failed("remove", &self.path))?;
            // That fails if the skill's folder holds anything else.
            _ = folder
                .ends_with("mudpuppy")
                .then(|| std::fs::remove_dir(folder));
        }
        Ok(backup)
    }
}

fn back_up(path: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let mut name = format!(
        "{}.mudpuppy-{}",
        path.display(),
        Timestamp::now().local("%Y%m%d-%H%M%S")
    );
    while !disk::create_if_missing(Path::new(&format!("{name}.bak")), bytes)? {
        name.push('_');
    }
    Ok(format!("{name}.bak").into())
}

impl Installation {
    /// What it takes to install it, or to remove it.
    pub fn edits(&self, is_wanted: bool) -> Result<Vec<Edit>> {
        let in_json = |path: &Path| {
            Edit::of(path, |text| {
                let settings = Settings::parse(text)?;
                (path == self.hooks)
                    .then(|| settings.set_hooks(self, is_wanted))
                    .transpose()?;
                (path == self.servers)
                    .then(|| settings.set_server(self, is_wanted))
                    .transpose()?;
                Ok(Some(settings.text()))
            })
        };
        let servers = match self.host {
            Host::Codex => Edit::of(&self.servers, |text| {
                self.with_codex_server(text, is_wanted).map(Some)
            })?,
            _ if self.servers == self.hooks => None,
            _ => in_json(&self.servers)?,
        };
        let skill = Edit::of(&self.skill, |_| Ok(is_wanted.then(|| SKILL.to_owned())))?;
        Ok([in_json(&self.hooks)?, servers, skill]
            .into_iter()
            .flatten()
            .collect())
    }

    /// Null if there is no such file.
    pub fn hook_settings(&self) -> Result<serde_json::Value> {
        let text =
            DecodedText::new(&disk::read(&self.hooks, SIZE_LIMIT)?.unwrap_or_default())?.text;
        Ok(Settings::parse(&text)
            .with_context(|| format!("cannot read {}", self.hooks.display()))?
            .value())
    }

    /// Only Gemini CLI is known to take comments and trailing commas.
    pub fn doubts(&self) -> Vec<String> {
        let is_loose = |path: &&PathBuf| {
            let text = disk::read(path, SIZE_LIMIT)
                .ok()
                .flatten()
                .map(|bytes| DecodedText::lossy(&bytes).text)
                .unwrap_or_default();
            let is_json =
                path.extension().is_some_and(|ending| ending == "json") && !text.trim().is_empty();
            is_json
                && self.host != Host::Gemini
                && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err()
        };
        let doubt = |path: &PathBuf| {
            format!(
                "{} has comments or stray commas, so {} may ignore all of it",
                path.display(),
                self.host
            )
        };
        [&self.hooks, &self.servers]
            .into_iter()
            .filter(is_loose)
            .map(doubt)
            .collect()
    }

    fn with_codex_server(&self, text: &str, is_wanted: bool) -> Result<String> {
        let mut document: DocumentMut = text.parse()?;
        if !is_wanted {
            let removed = document
                .get_mut("mcp_servers")
                .and_then(Item::as_table_like_mut)
                .and_then(|servers| servers.remove("mudpuppy"));
            // Comments above the table may be about anything.
            let above = removed
                .as_ref()
                .and_then(|table| table.as_table()?.decor().prefix()?.as_str())
                .filter(|above| above.contains('#'));
            return Ok(if removed.is_some() {
                document.to_string() + above.unwrap_or_default()
            } else {
                text.to_owned()
            });
        }
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document
            .entry("mcp_servers")
            .or_insert(implicit.into())
            .as_table_like_mut()
            .context("`mcp_servers` is not a table")?;
        let server = servers
            .entry("mudpuppy")
            .or_insert(Table::new().into())
            .as_table_like_mut()
            .context("`mcp_servers.mudpuppy` is not a table")?;
        let (program, arguments) = (self.program.to_string_lossy(), self.server_arguments());
        let has_arguments = server
            .get("args")
            .and_then(Item::as_array)
            .is_some_and(|old| {
                old.iter()
                    .map(|word| word.as_str())
                    .eq(arguments.iter().map(|word| Some(&**word)))
            });
        if has_arguments && server.get("command").and_then(Item::as_str) == Some(&program) {
            return Ok(text.to_owned());
        }
        server.insert("command", toml_edit::value(&*program));
        server.insert(
            "args",
            toml_edit::value(arguments.iter().collect::<toml_edit::Array>()),
        );
        Ok(document.to_string())
    }
}
