//! Before a release's answers are saved, this replaces the values that a later build may change
//! with placeholders. The fields and their types stay.

use std::collections::HashSet;

use serde_json::Value;

use super::compare::{ANY_NUMBER, ANY_TEXT};
use super::transcript::Transcript;

/// Fields with text for people. The value is kept only if a scenario typed it.
const PROSE_FIELDS: &[&str] = &[
    "description",
    "error",
    "hint",
    "instructions",
    "message",
    "notice",
    "problems",
    "reason",
    "remedy",
    "summary",
    "title",
    "warnings",
    "why",
    // Hook replies.
    "additionalContext",
    "additional_context",
    "agent_message",
    "permissionDecisionReason",
    "user_message",
];

/// Fields that depend on timing, on the build, or on how many audit lines a build writes.
const INCIDENTAL_FIELDS: &[&str] = &[
    "durationMs",
    "lastModified",
    "pid",
    "seq",
    "auditBytes",
    "databaseBytes",
    "totalBytes",
];

pub struct Mask<'a> {
    /// Every string that the scenarios passed to the program.
    pub typed: &'a HashSet<String>,
    /// The content of the stored home, if there is one. Its ids and hashes must never change.
    pub stored: &'a str,
}

impl Mask<'_> {
    pub fn apply(&self, transcript: &mut Transcript) {
        for answer in transcript.answers.values_mut() {
            self.mask_record("", answer);
        }
    }

    /// Masks a whole answer, or one item of a list.
    fn mask_record(&self, field: &str, record: &mut Value) {
        // A rule's id is a hash over its project's path, which is a new scratch folder in each run.
        let names_scratch_folder = record.to_string().contains("$HOME");
        for pointer in ["/id", "/stdout/id", "/output/id"] {
            if let Some(Value::String(id)) = record.pointer_mut(pointer)
                && names_scratch_folder
                && !self.stored.contains(id.as_str())
            {
                ANY_TEXT.clone_into(id);
            }
        }
        self.mask_value(field, record);
    }

    fn mask_value(&self, field: &str, value: &mut Value) {
        match value {
            Value::Object(fields) => {
                for (name, inner) in fields {
                    self.mask_value(name, inner);
                }
            }
            Value::Array(items) => {
                for item in items.iter_mut() {
                    self.mask_record(field, item);
                }
                // Masking can make records equal, and one of them then checks as much as several.
                let mut seen = HashSet::new();
                items.retain(|item| !item.is_object() || seen.insert(item.to_string()));
            }
            Value::String(text) if self.may_change(field, text) => *value = ANY_TEXT.into(),
            Value::Number(_) if INCIDENTAL_FIELDS.contains(&field) => *value = ANY_NUMBER.into(),
            _ => {}
        }
    }

    fn may_change(&self, field: &str, text: &str) -> bool {
        if PROSE_FIELDS.contains(&field) {
            return !self.typed.contains(text);
        }
        let is_pairing_code = field == "code" && text.parse::<u32>().is_ok();
        let has_random_port = text.starts_with("http://127.0.0.1:");
        let is_random = has_id_or_hash(text) || is_pairing_code || has_random_port;
        is_random && !self.stored.contains(text)
    }
}

/// Twelve hex digits in a row occur in every UUID and hash, and not in a rule's or a task's id.
pub fn has_id_or_hash(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_hexdigit())
        .any(|digits| digits.len() >= 12)
}

/// Masks every string and number, for an answer of which only the shape is promised.
pub fn shape_of(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, inner)| (name.clone(), shape_of(inner)))
            .collect(),
        Value::Array(items) => items.iter().map(shape_of).collect(),
        Value::String(_) => ANY_TEXT.into(),
        Value::Number(_) => ANY_NUMBER.into(),
        Value::Null | Value::Bool(_) => value.clone(),
    }
}
