//! Reads memories from JSON lines or from a JSON array.

use anyhow::{Context as _, Result, anyhow, ensure};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::ExportedMemory;
use crate::base::text::json::repair;
use crate::domain::memory::EARLIEST_EXPIRY;

const EXTENSIONS: [&str; 3] = [".jsonl", ".json", ".ndjson"];
const WHOLE_NUMBER_FIELDS: [&str; 6] = [
    "id",
    "importance",
    "seen",
    "supersededBy",
    "createdAt",
    "expiresAt",
];

/// A bracket alone is not enough, because Markdown can start with a link, a box or `{{name}}`.
pub fn is_json(text: &str, filename: &str) -> bool {
    let filename = filename.to_lowercase();
    let has_extension = EXTENSIONS.iter().any(|ending| filename.ends_with(ending));
    let start: String = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(3)
        .collect();
    let object = start.strip_prefix('[').unwrap_or(&start);
    has_extension || start == "[]" || (object.starts_with('{') && !object.starts_with("{{"))
}

pub fn parse(text: &str) -> Result<Vec<ExportedMemory>> {
    let text = repair(text.as_bytes());
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let mut memories = Vec::new();
    let mut line = 1;
    let mut previous_end = 0;
    while let Some(value) = stream.next().transpose().map_err(explain_syntax)? {
        let end = stream.byte_offset();
        line += text[previous_end..end].matches('\n').count();
        previous_end = end;
        if let Value::Array(entries) = value {
            for entry in entries {
                let number = memories.len() + 1;
                memories.push(read_entry(entry).with_context(|| format!("entry {number}"))?);
            }
        } else {
            let mut memory = read_entry(value).with_context(|| format!("line {line}"))?;
            memory.line = Some(line);
            memories.push(memory);
        }
    }
    Ok(memories)
}

fn explain_syntax(error: serde_json::Error) -> anyhow::Error {
    let advice = if error.is_eof() {
        "the file seems to be cut short, so export it again"
    } else {
        "JSON allows no comments, code fences, single quotes, NaN or trailing commas"
    };
    anyhow!("it is not valid JSON ({error}); {advice}")
}

fn read_entry(mut entry: Value) -> Result<ExportedMemory> {
    let fields = entry
        .as_object_mut()
        .context(r#"it is not an object; write {"content": "the fact"}"#)?;
    fields.retain(|_, value| !value.is_null());
    ensure!(
        fields.contains_key("content"),
        "it has no `content`; put the text of the fact in a field of that name"
    );
    for (name, value) in fields {
        if let Some(number) = number_for_field(name, value) {
            *value = number;
        }
    }
    let mut memory =
        ExportedMemory::deserialize(&entry).map_err(|error| match find_bad_field(&entry) {
            Some(name) => anyhow!("`{name}` cannot be read ({error}); fix it or leave it out"),
            None => error.into(),
        })?;
    // No memory was made before 1973, so such a time is in seconds.
    if let Some(created_at) = &mut memory.created_at
        && (0..EARLIEST_EXPIRY.0).contains(&created_at.0)
    {
        created_at.0 *= 1000;
    }
    Ok(memory)
}

/// Spreadsheets and data frames write the number 7 as `"7"` or `7.0`.
fn number_for_field(name: &str, value: &Value) -> Option<Value> {
    let number = match value {
        Value::String(text) => text.trim().parse().ok().filter(|n: &f64| n.is_finite())?,
        Value::Number(number) if number.is_f64() => number.as_f64()?,
        _ => return None,
    };
    if WHOLE_NUMBER_FIELDS.contains(&name) && number.fract() == 0.0 {
        Some(json!(number as i64))
    } else {
        (name == "confidence").then(|| json!(number))
    }
}

/// Tries each field alone, because serde does not say which flattened field it failed on.
fn find_bad_field(entry: &Value) -> Option<&String> {
    let mut fields = entry.as_object()?.iter();
    let (name, _) =
        fields.find(|(name, value)| ExportedMemory::deserialize(json!({*name: value})).is_err())?;
    Some(name)
}
