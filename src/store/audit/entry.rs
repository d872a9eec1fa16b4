//! One audit line: what goes in, and how it is sealed into the chain.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::model::{Actor, Sha256Hash, Timestamp};
use crate::base::text::escape;
use crate::base::text::redact::Redactor;

const VALUE_LIMIT: usize = 16 << 10;
const HASH_FIELD: &[u8] = br#","hash":""#;
const PREV_FIELD: &[u8] = br#","prev":""#;

/// Something that happened, before it is masked, cut and chained.
pub struct Event<'a> {
    pub tool: &'a str,
    pub actor: &'a Actor,
    pub input: Value,
    pub output: Value,
    pub duration: Duration,
    pub error: Option<String>,
}

impl<'a> Event<'a> {
    pub fn new(tool: &'a str, actor: &'a Actor, input: Value, output: Value) -> Self {
        Self {
            tool,
            actor,
            input,
            output,
            duration: Duration::ZERO,
            error: None,
        }
    }
}

/// A line as it stands in the file. Lines from the TypeScript mudpuppy end after `error`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub timestamp: Timestamp,
    pub tool: String,
    #[serde(default)]
    pub input: Value,
    #[serde(default)]
    pub output: Value,
    pub source: String,
    pub duration_ms: u64,
    pub success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prev: Option<Sha256Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<Sha256Hash>,
}

impl AuditEntry {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line)).ok()
    }

    /// Lines that others wrote, or that were written before a secret was stored, are masked on the way out.
    pub fn masked(mut self, redactor: &Redactor) -> Self {
        redactor.mask_json(&mut self.input);
        redactor.mask_json(&mut self.output);
        self.tool = redactor.mask(&self.tool).into_inner();
        self.error = self.error.map(|error| redactor.mask(&error).into_inner());
        self
    }
}

/// The line for `event`, and its hash: the SHA-256 of everything before `,"hash":`.
pub(super) fn seal(
    event: Event,
    seq: i64,
    prev: Sha256Hash,
    redactor: &Redactor,
) -> Result<(String, Sha256Hash)> {
    let shortened = |text: &str, limit| {
        let masked = redactor.mask(text);
        masked[..masked.floor_char_boundary(limit)].to_owned()
    };
    let entry = AuditEntry {
        timestamp: Timestamp::now(),
        tool: shortened(event.tool, 256),
        input: bounded(event.input, redactor),
        output: bounded(event.output, redactor),
        source: event.actor.source.to_string(),
        duration_ms: u64::try_from(event.duration.as_millis())?,
        success: event.error.is_none(),
        error: event.error.map(|error| shortened(&error, VALUE_LIMIT)),
        seq: Some(seq),
        actor: Some(event.actor.name.clone()),
        session: event.actor.session.clone(),
        prev: Some(prev),
        hash: None,
    };
    let mut line = escape::json(serde_json::to_string(&entry)?);
    line.pop();
    let hash = Sha256Hash::of(&line);
    Ok((format!(r#"{line},"hash":"{hash}"}}"#), hash))
}

/// The parts of a chained line, found by position so that verifying needs no JSON parser.
pub(super) struct Seal<'a> {
    pub hashed: &'a [u8],
    pub prev: &'a [u8],
    pub hash: &'a [u8],
}

impl<'a> Seal<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let last_field = |text: &'a [u8], name| {
            let (before, value) = text.strip_suffix(b"\"")?.split_last_chunk::<64>()?;
            Some((before.strip_suffix::<[u8]>(name)?, value.as_slice()))
        };
        let (hashed, hash) = last_field(line.strip_suffix(b"}")?, HASH_FIELD)?;
        let (_, prev) = last_field(hashed, PREV_FIELD)?;
        Some(Self { hashed, prev, hash })
    }
}

/// Masked first, so that a cut cannot leave half a credential that no longer looks like one.
fn bounded(mut value: Value, redactor: &Redactor) -> Value {
    let whole = value.to_string();
    let masked = redactor.mask_json(&mut value).then(|| value.to_string());
    let text = masked.as_ref().unwrap_or(&whole);
    if text.len() <= VALUE_LIMIT {
        return value;
    }
    // A quarter, because quoting and escaping lengthen it again.
    let start = &text[..text.floor_char_boundary(VALUE_LIMIT / 4)];
    json!({"truncated": true, "length": whole.len(), "sha256": Sha256Hash::of(&whole), "start": start})
}
