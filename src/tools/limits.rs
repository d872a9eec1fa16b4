//! Limits on the size of a tool's arguments.

use anyhow::{Result, ensure};
use serde_json::Value;

/// How many levels of arrays and objects the arguments may have.
pub const NESTING_LIMIT: usize = 64;
const TEXT_LIMIT_KIB: usize = 256;

/// Fails if the argument called `name` is blank or too long.
pub fn require_text(name: &str, text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), "`{name}` is empty; give some text");
    check_text_size(name, text)
}

pub fn check_text_size(name: &str, text: &str) -> Result<()> {
    ensure!(
        text.len() <= TEXT_LIMIT_KIB * 1024,
        "{name} is over the limit of {TEXT_LIMIT_KIB} KiB; make it shorter"
    );
    Ok(())
}

/// Counts the levels of arrays and objects in `value`.
pub fn nesting_depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting_depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting_depth).max().unwrap_or(0),
        _ => 0,
    }
}
