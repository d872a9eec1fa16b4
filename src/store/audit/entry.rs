//! One line of the audit log, and how it is linked into the hash chain.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::{AuditEvent, EncodedEvent};
use crate::base::model::{Actor, Sha256Hash, Timestamp};
use crate::base::text::redact::{Maskable, Masked, Redactor};
use crate::base::text::{escape, json};

/// The most bytes that an entry's input, output or error may have.
const VALUE_LIMIT: usize = 16 << 10;
/// An agent chooses the name when it calls a tool that does not exist.
const TOOL_NAME_LIMIT: usize = 256;
/// The fields of a call that stay beside the description of an input that is over the limit.
const FIELDS_OF_A_LONG_CALL: [&str; 7] = [
    "host",
    "tool",
    "call",
    "cwd",
    "effect",
    "callNumber",
    "project",
];
/// The most bytes that each of those keeps.
const KEPT_FIELD_LIMIT: usize = 512;
const HASH_FIELD: &[u8] = br#","hash":""#;
const PREV_FIELD: &[u8] = br#","prev":""#;

/// How the work behind an event went. The default is a success that took no time.
#[derive(Default)]
pub struct Attempt {
    pub duration: Duration,
    pub error: Option<String>,
}

impl Attempt {
    pub fn failed(error: impl ToString) -> Self {
        Self {
            duration: Duration::ZERO,
            error: Some(error.to_string()),
        }
    }
}

/// A line as it stands in the file. Lines of the TypeScript mudpuppy have no fields after `error`.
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
        serde_json::from_str(&json::repair(line)).ok()
    }

    /// Masks an entry that was read back. Another program may have written it, or a secret may
    /// have been stored since.
    pub fn masked(self, redactor: &Redactor) -> Self {
        redactor.mask_record(self).into_inner()
    }
}

impl Maskable for AuditEntry {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.tool.mask_text(redactor);
        self.input.mask_text(redactor);
        self.output.mask_text(redactor);
        self.error.mask_text(redactor);
        self.session.mask_text(redactor);
    }
}

/// A place in the chain: the number of the next line, and the hash of the line before it.
pub(super) struct ChainPosition {
    pub seq: i64,
    pub prev: Sha256Hash,
}

/// A finished line, ready for the file.
pub(super) struct ChainedLine {
    pub text: String,
    /// The SHA-256 of everything in `text` before `,"hash":`.
    pub hash: Sha256Hash,
}

impl ChainedLine {
    /// The only way from an event to a line, so nothing reaches the log unmasked.
    pub fn new(
        by: &Actor,
        event: AuditEvent,
        attempt: Attempt,
        position: ChainPosition,
        redactor: &Redactor,
    ) -> Result<Self> {
        let kept_fields: &[&str] = match event {
            AuditEvent::ToolCall { .. } => &FIELDS_OF_A_LONG_CALL,
            _ => &[],
        };
        let EncodedEvent {
            tool,
            input,
            output,
        } = event.encode()?;
        let entry = AuditEntry {
            timestamp: Timestamp::now(),
            tool: cut(&redactor.mask(&tool), TOOL_NAME_LIMIT),
            input: mask_and_bound(input, kept_fields, redactor),
            output: mask_and_bound(output, &[], redactor),
            source: by.source.to_string(),
            duration_ms: u64::try_from(attempt.duration.as_millis())?,
            success: attempt.error.is_none(),
            error: attempt
                .error
                .map(|error| cut(&redactor.mask(&error), VALUE_LIMIT)),
            seq: Some(position.seq),
            actor: Some(by.name.clone()),
            session: by.session.clone(),
            prev: Some(position.prev),
            hash: None,
        };
        let mut hashed = escape::json(serde_json::to_string(&entry)?);
        // The closing brace comes after the hash.
        hashed.pop();
        let hash = Sha256Hash::of(&hashed);
        let text = format!(r#"{hashed},"hash":"{hash}"}}"#);
        Ok(Self { text, hash })
    }
}

/// Takes masked text only, because half of a secret would no longer be recognised.
fn cut(text: &Masked, limit: usize) -> String {
    text[..text.floor_char_boundary(limit)].to_owned()
}

/// Masks `value`. If it is then over the limit, a description with its start takes its place,
/// together with the start of each of `kept_fields`.
fn mask_and_bound(value: Value, kept_fields: &[&str], redactor: &Redactor) -> Value {
    let original = value.to_string();
    let masked = redactor.mask_record(value).into_inner();
    let text = masked.to_string();
    if text.len() <= VALUE_LIMIT {
        return masked;
    }
    // Only a quarter is kept, because quoting and escaping lengthen it again.
    let start = &text[..text.floor_char_boundary(VALUE_LIMIT / 4)];
    let mut description = json!({
        "truncated": true,
        "length": original.len(),
        "sha256": Sha256Hash::of(&original),
        "start": start,
    });
    for &name in kept_fields {
        description[name] = match masked.get(name) {
            Some(Value::String(text)) if text.len() > KEPT_FIELD_LIMIT => {
                format!("{}…", &text[..text.floor_char_boundary(KEPT_FIELD_LIMIT)]).into()
            }
            Some(value) => value.clone(),
            None => continue,
        };
    }
    description
}

/// The parts of a line that link it into the chain.
pub(super) struct ChainLink<'a> {
    /// The bytes that `hash` covers.
    pub hashed: &'a [u8],
    pub prev: &'a [u8],
    pub hash: &'a [u8],
}

impl<'a> ChainLink<'a> {
    /// Finds the parts by their position, so that verifying a long log needs no JSON parser.
    /// Returns `None` if the line is not chained.
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let (hashed, hash) = split_last_hash(line.strip_suffix(b"}")?, HASH_FIELD)?;
        let (_, prev) = split_last_hash(hashed, PREV_FIELD)?;
        Some(Self { hashed, prev, hash })
    }
}

/// Splits a field with 64 hex digits off the end of `text`. Returns the rest and the digits.
fn split_last_hash<'a>(text: &'a [u8], field: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (before, digits) = text.strip_suffix(b"\"")?.split_last_chunk::<64>()?;
    Some((before.strip_suffix(field)?, digits))
}
