//! What Claude Code's settings files say about the sandbox, taken together.
//!
//! The host keeps gaining keys that open its sandbox, so only keys known to be harmless pass.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::hosts::claude::settings;
use crate::hosts::setup::sandbox::hidden::{PATTERN_CHARACTERS, real_path};
use crate::hosts::setup::switches::{SettingsLayer, strings_at};

/// For each object of the sandbox's settings, the keys that open no way to a hidden path or that
/// are looked into.
#[rustfmt::skip]
const KNOWN_KEYS: &[(&str, &[&str])] = &[
    ("/sandbox", &[
        "enabled", "failIfUnavailable", "autoAllowBashIfSandboxed", "allowUnsandboxedCommands",
        "network", "filesystem", "credentials", "ignoreViolations", "enableWeakerNestedSandbox",
        "excludedCommands", "allowManagedExcludedCommandsOnly", "ripgrep",
    ]),
    ("/sandbox/filesystem", &[
        "denyRead", "denyWrite", "allowRead", "allowWrite", "deny", "allowManagedReadPathsOnly",
    ]),
    ("/sandbox/network", &[
        "covers", "allowedDomains", "deniedDomains", "allow", "ask", "deny", "strictAllowlist",
        "allowManagedDomainsOnly", "httpProxyPort", "socksProxyPort", "tlsTerminate",
    ]),
];
const DENYING_LISTS: [&str; 2] = ["denyRead", "denyWrite"];
const ALLOW_READ: &str = "/sandbox/filesystem/allowRead";
/// What is listed here can be read and written, even if it lies inside a hidden folder.
const OPENING_LISTS: [&str; 3] = [
    ALLOW_READ,
    "/sandbox/filesystem/allowWrite",
    "/permissions/additionalDirectories",
];

pub struct MergedSettings {
    /// A later layer wins.
    layers: Vec<SettingsLayer>,
    user_folder: PathBuf,
    project: PathBuf,
    user_home: PathBuf,
}

impl MergedSettings {
    pub fn read(
        user_folder: &Path,
        project: &Path,
        managed_folder: &Path,
        user_home: &Path,
    ) -> Result<Self> {
        let mut files = vec![
            user_folder.join("settings.json"),
            project.join(".claude/settings.json"),
            project.join(".claude/settings.local.json"),
        ];
        files.extend(settings::managed_files(managed_folder)?);
        // This is the copy of what an organisation's server has set.
        files.push(user_folder.join("remote-settings.json"));
        Ok(Self {
            layers: settings::read_layers(files)?,
            user_folder: user_folder.to_owned(),
            project: project.to_owned(),
            user_home: user_home.to_owned(),
        })
    }

    /// Whether some file turns the setting on and none turns it off. Which file wins depends on
    /// more than their order, so a disagreement counts as off.
    pub fn is_on(&self, key: &str) -> bool {
        self.why_off(key).is_none()
    }

    /// The strings in a list, which the layers add up.
    pub fn strings<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = &'a str> {
        let layers = self.layers.iter();
        layers.flat_map(move |layer| strings_at(&layer.json, pointer))
    }

    /// The first reason why a sandboxed command might reach one of the paths.
    pub fn gap(&self, hidden: &[PathBuf]) -> Option<String> {
        self.why_off("enabled")
            .or_else(|| self.why_off("failIfUnavailable"))
            .or_else(|| self.layers.iter().find_map(unknown_key))
            .or_else(|| hidden.iter().find_map(|path| self.why_visible(path)))
    }

    fn why_off(&self, key: &str) -> Option<String> {
        let mut is_set = false;
        for layer in &self.layers {
            match &layer.json["sandbox"][key] {
                Value::Null => {}
                Value::Bool(true) => is_set = true,
                _ => return Some(format!("{} has sandbox.{key} off", layer.path.display())),
            }
        }
        (!is_set).then(|| format!("sandbox.{key} is not set"))
    }

    fn why_visible(&self, path: &Path) -> Option<String> {
        let name = path.display();
        for list in DENYING_LISTS {
            let pointer = format!("/sandbox/filesystem/{list}");
            let mut entries = self.strings(&pointer);
            if !entries.any(|entry| self.full_path(entry).is_some_and(|it| it == path)) {
                return Some(format!("{name} is not in sandbox.filesystem.{list}"));
            }
        }
        if real_path(&self.project).starts_with(path) {
            return Some(format!("the project is in {name}"));
        }
        for layer in &self.layers {
            for pointer in OPENING_LISTS {
                let mut entries = strings_at(&layer.json, pointer);
                let opens = |entry: &&str| self.may_open(entry, pointer == ALLOW_READ, path);
                if let Some(entry) = entries.find(opens) {
                    let file = layer.path.display();
                    return Some(format!("`{entry}` in {file} may open {name}"));
                }
            }
        }
        None
    }

    /// An entry for a folder above the hidden one opens it only if it `outranks_denial`.
    fn may_open(&self, entry: &str, outranks_denial: bool, hidden: &Path) -> bool {
        let (literal, is_pattern) = match entry.split_once(PATTERN_CHARACTERS) {
            Some((start, _)) => (
                &start[..start.rfind('/').map_or(0, |slash| slash + 1)],
                true,
            ),
            None => (entry, false),
        };
        // A relative path starts at the project or at the user's settings, depending on its file.
        let places = match self.full_path(literal) {
            Some(path) => vec![path],
            None => [&self.project, &self.user_folder]
                .map(|base| real_path(&base.join(literal)))
                .into(),
        };
        places.iter().any(|place| {
            place.starts_with(hidden)
                || ((outranks_denial || is_pattern) && hidden.starts_with(place))
        })
    }

    fn full_path(&self, entry: &str) -> Option<PathBuf> {
        let path = match Path::new(entry).strip_prefix("~") {
            Ok(rest) => self.user_home.join(rest),
            Err(_) => PathBuf::from(entry),
        };
        path.is_absolute().then(|| real_path(&path))
    }
}

fn unknown_key(layer: &SettingsLayer) -> Option<String> {
    let does_nothing =
        |value: &Value| *value == false || value.as_array().is_some_and(Vec::is_empty);
    KNOWN_KEYS.iter().find_map(|(pointer, known)| {
        let mut fields = layer.json.pointer(pointer)?.as_object()?.iter();
        let (key, _value) =
            fields.find(|(key, value)| !known.contains(&key.as_str()) && !does_nothing(value))?;
        let parent = pointer[1..].replace('/', ".");
        Some(format!("{} sets {parent}.{key}", layer.path.display()))
    })
}
