//! `config.json` as the owner wrote it, so that a write changes one value and keeps the rest.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Config, KeyPath, Presence};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;

const SIZE_LIMIT: usize = 1 << 20;

#[derive(Clone)]
pub struct ConfigFile {
    path: PathBuf,
    bytes: Vec<u8>,
    file: DecodedText,
    written: Value,
    /// `written` is no longer what `bytes` say.
    is_edited: bool,
}

impl ConfigFile {
    /// Fails on a syntax error. A missing file means the defaults.
    pub fn load(home: &Home) -> Result<Self> {
        Self::of(home, disk::read(&home.config(), SIZE_LIMIT)?)
    }

    pub fn of(home: &Home, bytes: Option<Vec<u8>>) -> Result<Self> {
        let path = home.config();
        let Some(bytes) = bytes else {
            return Ok(Self {
                path,
                bytes: Vec::new(),
                file: DecodedText::default(),
                written: Value::Object(Map::new()),
                is_edited: false,
            });
        };
        let file =
            DecodedText::new(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
        let written = parse(&file.text).map_err(|error| {
            anyhow!(
                "{}: {error}. Mend the file; nothing in it was changed",
                path.display()
            )
        })?;
        Ok(Self {
            path,
            bytes,
            file,
            written,
            is_edited: false,
        })
    }

    /// What `init` writes.
    pub fn initial(presence: Presence) -> Result<String> {
        let mut config = Config::default();
        config.security.presence = presence;
        let mut value = serde_json::to_value(config)?;
        drop_nulls(&mut value);
        Ok(format!("{value:#}\n"))
    }

    /// Nearly every act asks, so the answer is kept for as long as the file's bytes are the same.
    pub fn settings(&self) -> Result<Config> {
        thread_local!(static LAST: RefCell<Option<(Vec<u8>, Config)>> = const { RefCell::new(None) });
        let (before, now) = (
            LAST.take().filter(|(bytes, _)| *bytes == self.bytes),
            || self.checked().map(|config| (self.bytes.clone(), config)),
        );
        let (bytes, config) = before.filter(|_| !self.is_edited).map_or_else(now, Ok)?;
        LAST.set((!self.is_edited).then(|| (bytes, config.clone())));
        Ok(config)
    }

    fn checked(&self) -> Result<Config> {
        self.typed().map_err(|(key, problem)| {
            let line = self
                .line_of(&key)
                .map(|line| format!(" line {line}"))
                .unwrap_or_default();
            anyhow!(
                "{}{line}: {problem}. Mend the file, or use `mudpuppy config set`",
                self.path.display()
            )
        })
    }

    /// Readable even when another value is invalid, so that `config set` can mend that value. In doubt, the strictest.
    pub fn presence(&self) -> Presence {
        let alone = || {
            let word = self
                .get(&KeyPath::parse("security.presence").ok()?)
                .ok()??;
            word.as_str()?.trim().to_lowercase().parse().ok()
        };
        self.settings()
            .ok()
            .map(|config| config.security.presence)
            .or_else(alone)
            .unwrap_or(Presence::Passphrase)
    }

    /// One line for each key that is kept but has no effect.
    pub fn warnings(&self) -> Vec<String> {
        let mut unknown = Vec::new();
        match KeyPath::default().respell(&self.written, &mut unknown) {
            Ok(_) => unknown
                .iter()
                .map(|key| format!("config.json: {}", key.unknown()))
                .collect(),
            Err(error) => vec![format!("config.json: {error}")],
        }
    }

    /// The value in effect: what is written, over the defaults.
    pub fn get(&self, key: &KeyPath) -> Result<Option<Value>> {
        let mut effective = serde_json::to_value(Config::default())?;
        drop_nulls(&mut effective);
        overlay(
            &mut effective,
            KeyPath::default().respell(&self.written, &mut Vec::new())?,
        );
        Ok(key
            .find_in(&effective)
            .cloned()
            .or_else(|| key.is_known().then_some(Value::Null)))
    }

    /// A copy with one value changed, if the result is valid. Null removes the key.
    pub fn with(&self, key: &KeyPath, value: &Value) -> Result<Self> {
        ensure!(
            !key.is_root(),
            "name one setting, such as security.auditLog"
        );
        let removes_stray_key = value.is_null() && self.get(key)?.is_some();
        ensure!(key.is_known() || removes_stray_key, key.unknown());
        let mut unknown = Vec::new();
        let value = key.respell(value, &mut unknown)?;
        if let Some(stray) = unknown.first() {
            bail!(stray.unknown());
        }
        let mut changed = Self {
            is_edited: true,
            ..self.clone()
        };
        assign(&mut changed.written, &KeyPath::default(), key, value);
        changed.typed().map_err(|(_, problem)| anyhow!(problem))?;
        Ok(changed)
    }

    /// The file as it was read, and as it would be written.
    pub fn before_and_after(&self) -> (&[u8], Vec<u8>) {
        (
            &self.bytes,
            self.file.encode(&format!("{:#}\n", self.written)),
        )
    }

    fn typed(&self) -> Result<Config, (String, String)> {
        let proper = KeyPath::default().respell(&self.written, &mut Vec::new());
        let proper = proper.map_err(|error| (String::new(), error.to_string()))?;
        let config: Config = serde_path_to_error::deserialize(proper).map_err(|error| {
            let problem = error
                .inner()
                .to_string()
                .replace("expected u32", "expected a whole number");
            let problem = problem.replace(
                "expected a sequence",
                r#"expected a list such as ["a", "b"]"#,
            );
            let problem = problem
                .split_once("expected struct")
                .map_or(problem.clone(), |(start, _)| {
                    format!("{start}expected an object")
                });
            (
                error.path().to_string(),
                format!("`{}`: {problem}", error.path()),
            )
        })?;
        if config
            .workspace
            .as_ref()
            .is_some_and(|folder| folder.trim().is_empty())
        {
            return Err((
                "workspace".to_owned(),
                "`workspace` is empty; name a folder, or remove the key".to_owned(),
            ));
        }
        Ok(config)
    }

    fn line_of(&self, dotted: &str) -> Option<usize> {
        let text = self.file.text.to_ascii_lowercase();
        let mut parts = dotted.split(['.', '[']).filter(|part| !part.ends_with(']'));
        let at = parts.try_fold(0, |from, part| {
            Some(from + text[from..].find(&format!("\"{}\"", part.to_ascii_lowercase()))?)
        })?;
        Some(1 + text[..at].matches('\n').count())
    }
}

fn parse(text: &str) -> Result<Value> {
    ensure!(
        !text.trim().is_empty(),
        "it is empty; write {{}} for the defaults"
    );
    serde_json::from_str::<NoRepeatedKeys>(text)?;
    let written: Value = serde_json::from_str(text)?;
    ensure!(written.is_object(), "line 1 should open a JSON object");
    Ok(written)
}

fn assign(parent: &mut Value, at: &KeyPath, key: &KeyPath, value: Value) {
    if !parent.is_object() {
        *parent = Value::Object(Map::new());
    }
    let (Value::Object(fields), Some(part)) = (parent, key.0.get(at.0.len())) else {
        return;
    };
    let here = at.child(part);
    let as_written = fields
        .keys()
        .find(|name| at.child(name) == here)
        .unwrap_or(part)
        .clone();
    if here != *key {
        assign(
            fields.entry(as_written).or_insert(Value::Null),
            &here,
            key,
            value,
        );
    } else if value.is_null() {
        fields.shift_remove(&as_written);
    } else {
        fields.insert(as_written, value);
    }
}

fn overlay(under: &mut Value, over: Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(name, value)| overlay(under.entry(name).or_insert(Value::Null), value));
        }
        (under, over) => *under = over,
    }
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

/// serde_json keeps the last of two equal keys, which would silently undo the first.
struct NoRepeatedKeys;

impl<'de> Deserialize<'de> for NoRepeatedKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($scalar:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for NoRepeatedKeys {
    type Value = Self;

    accept!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str),
        visit_unit()
    );

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(name) = fields.next_key::<String>()? {
            if let Some(repeated) = seen.replace(name) {
                return Err(de::Error::custom(format!(
                    "`{repeated}` is there a second time"
                )));
            }
            fields.next_value::<Self>()?;
        }
        Ok(self)
    }
}
