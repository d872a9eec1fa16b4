//! Reads and edits `config.json`.
//!
//! The file is kept as the JSON that the owner wrote, so that changing one value keeps the other
//! keys, their spelling and their order.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

use super::{Config, KeyPath, PresenceMode, duplicate_keys, validate};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;

const SIZE_LIMIT: usize = 1 << 20;

/// The contents of `config.json`: well-formed JSON whose values are not yet validated.
#[derive(Clone)]
pub struct ConfigFile {
    path: PathBuf,
    /// The file as it was read. This is empty if there was no file.
    bytes: Vec<u8>,
    decoded: DecodedText,
    json: Value,
    /// Whether `json` has been changed since it was parsed from `bytes`.
    is_edited: bool,
}

/// Validated settings, with the bytes of the file that they came from.
struct CachedSettings {
    bytes: Vec<u8>,
    config: Config,
}

thread_local! {
    /// Nearly every operation needs the settings, so the last result is kept.
    static SETTINGS_CACHE: RefCell<Option<CachedSettings>> = const { RefCell::new(None) };
}

/// Why the JSON is not a valid [`Config`].
struct InvalidSetting {
    /// The dotted name of the setting, if the error is about a single one.
    key: Option<String>,
    message: String,
}

impl ConfigFile {
    /// Reads the file, and fails on a syntax error. A missing file gives the defaults.
    pub fn load(home: &Home) -> Result<Self> {
        let bytes = disk::read(&home.config(), SIZE_LIMIT)?;
        Self::from_bytes(home, bytes)
    }

    /// Parses `bytes` as the config file of `home`. `None` stands for a missing file.
    pub fn from_bytes(home: &Home, bytes: Option<Vec<u8>>) -> Result<Self> {
        let path = home.config();
        let Some(bytes) = bytes else {
            return Ok(Self {
                path,
                bytes: Vec::new(),
                decoded: DecodedText::default(),
                json: Value::Object(Map::new()),
                is_edited: false,
            });
        };
        let decoded =
            DecodedText::new(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
        let json = parse_object(&decoded.text).map_err(|error| {
            anyhow!(
                "{}: {error}. Fix the file; nothing in it was changed",
                path.display()
            )
        })?;
        Ok(Self {
            path,
            bytes,
            decoded,
            json,
            is_edited: false,
        })
    }

    /// Returns the text of a new config file: the defaults, with the given presence mode.
    pub fn initial_text(presence: PresenceMode) -> Result<String> {
        let mut config = Config::default();
        config.security.presence = presence;
        Ok(format!("{:#}\n", to_json_without_nulls(&config)?))
    }

    /// Returns the validated settings. An error names the file, the line and the setting.
    pub fn settings(&self) -> Result<Config> {
        if let Some(config) = self.cached_settings() {
            return Ok(config);
        }
        let config = self
            .validate()
            .map_err(|invalid| self.error_with_location(invalid))?;
        if !self.is_edited {
            SETTINGS_CACHE.set(Some(CachedSettings {
                bytes: self.bytes.clone(),
                config: config.clone(),
            }));
        }
        Ok(config)
    }

    fn cached_settings(&self) -> Option<Config> {
        if self.is_edited {
            return None;
        }
        SETTINGS_CACHE.with_borrow(|cache| match cache {
            Some(cached) if cached.bytes == self.bytes => Some(cached.config.clone()),
            _ => None,
        })
    }

    /// Returns `security.presence` even if another setting is invalid, so that the owner can still
    /// run `config set` to fix that one. If it cannot be read either, the strictest mode applies.
    pub fn presence(&self) -> PresenceMode {
        match self.settings() {
            Ok(config) => config.security.presence,
            Err(_) => self
                .unvalidated_presence()
                .unwrap_or(PresenceMode::Passphrase),
        }
    }

    /// Returns one warning for each key that is not a setting. Such keys are kept but ignored.
    pub fn warnings(&self) -> Vec<String> {
        match KeyPath::root().normalise(&self.json) {
            Ok(normalised) => normalised
                .unknown_keys
                .iter()
                .map(|key| format!("config.json: {}", key.unknown_key_message()))
                .collect(),
            Err(error) => vec![format!("config.json: {error}")],
        }
    }

    /// Returns the value in the file, or else the default. An optional setting that is not set is
    /// null. A key that is neither a setting nor in the file gives `None`.
    pub fn get(&self, key: &KeyPath) -> Result<Option<Value>> {
        let mut effective = to_json_without_nulls(&Config::default())?;
        merge_into(&mut effective, KeyPath::root().normalise(&self.json)?.json);
        Ok(match key.find_in(&effective) {
            Some(value) => Some(value.clone()),
            None if key.is_known() => Some(Value::Null),
            None => None,
        })
    }

    /// Returns a copy with one value changed, or an error if the result would be invalid.
    /// Null removes the key, and may also remove one that is not a setting.
    pub fn with_value(&self, key: &KeyPath, value: &Value) -> Result<Self> {
        ensure!(
            !key.is_root(),
            "name one setting, such as security.auditLog"
        );
        let is_removal = value.is_null() && self.get(key)?.is_some();
        ensure!(key.is_known() || is_removal, key.unknown_key_message());
        let normalised = key.normalise(value)?;
        if let Some(unknown_key) = normalised.unknown_keys.first() {
            bail!(unknown_key.unknown_key_message());
        }

        let mut edited = self.clone();
        edited.is_edited = true;
        set_value(&mut edited.json, &KeyPath::root(), key, normalised.json);
        let config = edited
            .validate()
            .map_err(|invalid| anyhow!(invalid.message))?;
        // Hours that are in the file already do not keep other settings from being changed.
        if let Some(problem) = config.heartbeat.hours().problem()
            && edited.active_hours()? != self.active_hours().unwrap_or_default()
        {
            bail!(problem);
        }
        Ok(edited)
    }

    /// Returns the bytes that were read and the bytes to write, for [`disk::replace`].
    pub fn before_and_after(&self) -> (&[u8], Vec<u8>) {
        let after = self.decoded.encode(&format!("{:#}\n", self.json));
        (&self.bytes, after)
    }

    fn active_hours(&self) -> Result<Option<Value>> {
        self.get(&KeyPath::parse("heartbeat.activeHours")?)
    }

    fn unvalidated_presence(&self) -> Option<PresenceMode> {
        let key = KeyPath::parse("security.presence").ok()?;
        let value = self.get(&key).ok().flatten()?;
        validate::parse_variant(&value)
    }

    fn validate(&self) -> Result<Config, InvalidSetting> {
        let normalised = KeyPath::root()
            .normalise(&self.json)
            .map_err(|error| InvalidSetting {
                key: None,
                message: error.to_string(),
            })?;
        let config: Config =
            serde_path_to_error::deserialize(normalised.json).map_err(|error| {
                let key = error.path().to_string();
                let message = format!("`{key}`: {}", without_rust_terms(error.inner()));
                InvalidSetting {
                    key: Some(key),
                    message,
                }
            })?;
        if let Some(folder) = &config.workspace
            && folder.trim().is_empty()
        {
            return Err(InvalidSetting {
                key: Some("workspace".to_owned()),
                message: "`workspace` is empty; name a folder, or remove the key".to_owned(),
            });
        }
        Ok(config)
    }

    fn error_with_location(&self, invalid: InvalidSetting) -> anyhow::Error {
        let path = self.path.display();
        let location = match invalid.key.and_then(|key| self.line_of(&key)) {
            Some(line) => format!("{path} line {line}"),
            None => path.to_string(),
        };
        anyhow!(
            "{location}: {}. Fix the file, or use `mudpuppy config set`",
            invalid.message
        )
    }

    /// Finds the line of a key such as `heartbeat.agentEnv[2]`. The parsed JSON has no positions,
    /// so this searches the text for each part of the key in turn.
    fn line_of(&self, dotted_key: &str) -> Option<usize> {
        let text = self.decoded.text.to_ascii_lowercase();
        let mut offset = 0;
        for part in dotted_key.split(['.', '[']) {
            let is_list_index = part.ends_with(']');
            if !is_list_index {
                let quoted = format!("\"{}\"", part.to_ascii_lowercase());
                offset += text[offset..].find(&quoted)?;
            }
        }
        Some(1 + text[..offset].matches('\n').count())
    }
}

fn parse_object(text: &str) -> Result<Value> {
    ensure!(
        !text.trim().is_empty(),
        "it is empty; write {{}} for the defaults"
    );
    duplicate_keys::check(text)?;
    let json: Value = serde_json::from_str(text)?;
    ensure!(json.is_object(), "line 1 should open a JSON object");
    Ok(json)
}

/// Rewords serde's message for an owner who knows JSON but not Rust's types.
fn without_rust_terms(error: &serde_json::Error) -> String {
    let message = error
        .to_string()
        .replace("expected u32", "expected a whole number")
        .replace("expected f64", "expected a number")
        .replace(
            "expected a sequence",
            r#"expected a list such as ["a", "b"]"#,
        );
    match message.split_once("expected struct") {
        Some((start, _struct_name)) => format!("{start}expected an object"),
        None => message,
    }
}

/// Sets `key` inside `section`, which is the JSON at `section_path`, and creates the sections on
/// the way. Null removes the key. Keys that exist keep the owner's spelling.
fn set_value(section: &mut Value, section_path: &KeyPath, key: &KeyPath, value: Value) {
    let Some(name) = key.next_part_after(section_path) else {
        return;
    };
    let Value::Object(fields) = section else {
        *section = Value::Object(Map::new());
        return set_value(section, section_path, key, value);
    };
    let child_path = section_path.child(name);
    let existing_name = fields
        .keys()
        .find(|existing| section_path.child(existing) == child_path);
    let name = existing_name.map_or(name, String::as_str).to_owned();

    if child_path != *key {
        let child = fields.entry(name).or_insert(Value::Null);
        set_value(child, &child_path, key, value);
    } else if value.is_null() {
        fields.shift_remove(&name);
    } else {
        fields.insert(name, value);
    }
}

/// Merges objects key by key. Any other value in `overrides` replaces the one in `target`.
fn merge_into(target: &mut Value, overrides: Value) {
    match (target, overrides) {
        (Value::Object(fields), Value::Object(overrides)) => {
            for (name, value) in overrides {
                merge_into(fields.entry(name).or_insert(Value::Null), value);
            }
        }
        (target, value) => *target = value,
    }
}

fn to_json_without_nulls(config: &Config) -> Result<Value> {
    let mut json = serde_json::to_value(config)?;
    remove_nulls(&mut json);
    Ok(json)
}

fn remove_nulls(json: &mut Value) {
    if let Value::Object(fields) = json {
        fields.retain(|_, value| !value.is_null());
        for value in fields.values_mut() {
            remove_nulls(value);
        }
    }
}
