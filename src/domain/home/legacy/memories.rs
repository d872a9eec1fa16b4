//! Imports the old memories, with their ids and their access history.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::LegacyFile;
use crate::base::config::Config;
use crate::base::model::{Actor, MemoryFields, Timestamp};
use crate::base::text::json;
use crate::domain::context::Context;
use crate::domain::memory::{EARLIEST_EXPIRY, MemoryWriter};
use crate::store::Tx;

/// A row of `memory_entries`.
#[derive(Deserialize)]
struct LegacyMemory {
    id: i64,
    content: String,
    entry_type: Option<String>,
    source: Option<String>,
    context: Option<String>,
    confidence: Option<f64>,
    importance: Option<f64>,
    tags: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
    expires_at: Option<Timestamp>,
    #[serde(default)]
    access_count: u32,
    last_accessed_at: Option<Timestamp>,
}

/// A row of `memory_access_log`.
#[derive(Deserialize)]
struct LegacyAccess {
    memory_id: i64,
    accessed_at: Timestamp,
}

/// Returns its part of the import's summary.
pub fn import(context: &Context, tx: &Tx, config: &Config, file: &LegacyFile) -> Result<String> {
    let rows: Vec<LegacyMemory> = file.rows("memory_entries")?;
    let actor = Actor::system();
    let writer = MemoryWriter::new(tx, &context.home, config, &actor);
    let mut new_ids = HashMap::new();
    let mut held = 0;
    for row in rows.iter().filter(|row| row.is_worth_importing()) {
        // Agents may have noted a memory's id, so it is kept where possible.
        tx.skip_memory_ids_to(row.id)?;
        let imported = writer.import_legacy(row.to_fields(), row.created_at)?;
        tx.set_old_counters(
            imported.id,
            row.updated_at,
            row.access_count,
            row.last_accessed_at,
        )?;
        held += usize::from(imported.is_held);
        new_ids.insert(row.id, imported.id);
    }
    let last_id = rows.last().map_or(0, |row| row.id);
    tx.skip_memory_ids_to(last_id + 1)?;

    for access in file.rows::<LegacyAccess>("memory_access_log")? {
        if let Some(&id) = new_ids.get(&access.memory_id) {
            tx.add_old_access(id, access.accessed_at)?;
        }
    }
    let imported = new_ids.len();
    let left_out = rows.len() - imported;
    Ok(format!(
        "{imported} memories ({held} held for you; {left_out} blank or file-index rows left out, \
         since the index is rebuilt)"
    ))
}

impl LegacyMemory {
    fn is_worth_importing(&self) -> bool {
        self.source.as_deref() != Some("file-index") && !self.content.trim().is_empty()
    }

    /// The old program validated nothing, so each field is brought into its range.
    fn to_fields(&self) -> MemoryFields {
        let defaults = MemoryFields::default();
        let entry_type = self.entry_type.as_ref().and_then(|name| name.parse().ok());
        let importance = self.importance.unwrap_or(defaults.importance.into());
        let confidence = self.confidence.unwrap_or(defaults.confidence);
        MemoryFields {
            content: self.content.clone(),
            subject: None,
            entry_type: entry_type.unwrap_or(defaults.entry_type),
            source: self.source.clone().unwrap_or(defaults.source),
            context: self.context.clone(),
            confidence: confidence.clamp(0.0, 1.0),
            importance: importance.clamp(1.0, 10.0) as u8,
            tags: self.tags.as_deref().map(parse_tags).unwrap_or_default(),
            expires_at: self.expires_at.map(in_milliseconds),
        }
    }
}

/// Anything that is not a JSON list of strings becomes a single tag.
fn parse_tags(text: &str) -> Vec<String> {
    serde_json::from_str(&json::repair(text.as_bytes())).unwrap_or_else(|_| vec![text.to_owned()])
}

/// The old program also accepted an expiry in seconds, and then hid the memory at once.
fn in_milliseconds(expiry: Timestamp) -> Timestamp {
    if expiry < EARLIEST_EXPIRY {
        Timestamp(expiry.0.saturating_mul(1000))
    } else {
        expiry
    }
}
