//! Taking in a home of the TypeScript mudpuppy, once and in one transaction. Its files are only read.

mod requests;

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::config::Config;
use crate::base::model::telegram::{ProfileNames, TelegramMessage, TelegramUser};
use crate::base::model::{Actor, EntryType, MemoryFields, Timestamp};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::memory::MemoryWriter;
use crate::store::audit::AuditEvent;
use crate::store::{OldDatabase, Tx};

const FILES: [&str; 3] = ["approvals.db", "memory.db", "telegram.db"];

/// One of the old databases, which may be missing.
struct Old {
    name: &'static str,
    database: Option<OldDatabase>,
}

impl Old {
    fn rows<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        self.database
            .as_ref()
            .map_or(Ok(Vec::new()), |database| database.rows(table))
            .with_context(|| refusal(self.name))
    }
}

fn refusal(name: &str) -> String {
    format!(
        "cannot import data/{name} from the TypeScript mudpuppy, so nothing was imported; mend it, or move it away to go on without it"
    )
}

/// Returns what it did, if there was anything to do.
pub fn import(context: &Context) -> Result<Option<String>> {
    let data = context.home.data();
    if !FILES.iter().any(|name| data.join(name).exists()) || context.store.has_imported()? {
        return Ok(None);
    }
    // The old program checked no setting. A bad one stops all tools, and the import waits until `config set` has mended it.
    let Ok(config) = context.config() else {
        return Ok(None);
    };
    context.store.write(|tx| {
        if tx.has_imported()? {
            return Ok(None);
        }
        let [approvals, memory, telegram] = FILES.map(|name| {
            OldDatabase::copy_of(&data.join(name)).map(|database| Old { name, database }).with_context(|| refusal(name))
        });
        let telegram = telegram?;
        let parts = [
            memories(context, tx, &config, &memory?)?,
            people(tx, &telegram)?,
            requests::import(context, tx, &config, &approvals?, &telegram)?,
        ];
        let summary = format!(
            "Imported from the TypeScript mudpuppy: {}. Its databases are untouched, and no longer used.",
            parts.join("; ")
        );
        tx.record(&Actor::system(), AuditEvent::LegacyImport { summary: summary.clone() })?;
        tx.note_import(&tx.redactor.mask(&summary)).map(|()| Some(summary))
    })
}

fn memories(context: &Context, tx: &Tx, config: &Config, old: &Old) -> Result<String> {
    #[derive(Deserialize)]
    struct Entry {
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
        expires_at: Option<i64>,
        #[serde(default)]
        access_count: u32,
        last_accessed_at: Option<Timestamp>,
    }
    #[derive(Deserialize)]
    struct Access {
        memory_id: i64,
        accessed_at: Timestamp,
    }
    let (by, entries) = (Actor::system(), old.rows::<Entry>("memory_entries")?);
    let (ledger, total, last_id) = (
        MemoryWriter::new(tx, &context.home, config, &by),
        entries.len(),
        entries.last().map_or(0, |entry| entry.id),
    );
    let (mut new_ids, mut held) = (HashMap::new(), 0);
    for entry in entries.into_iter().filter(|entry| {
        entry.source.as_deref() != Some("file-index") && !entry.content.trim().is_empty()
    }) {
        let defaults = MemoryFields::default();
        let fields = MemoryFields {
            content: entry.content,
            entry_type: entry
                .entry_type
                .and_then(|word| word.parse::<EntryType>().ok())
                .unwrap_or(defaults.entry_type),
            source: entry.source.unwrap_or(defaults.source),
            context: entry.context,
            confidence: entry.confidence.unwrap_or(1.0).clamp(0.0, 1.0),
            importance: entry.importance.unwrap_or(5.0).clamp(1.0, 10.0) as u8,
            tags: entry
                .tags
                .map(|tags| serde_json::from_str(&tags).unwrap_or(vec![tags]))
                .unwrap_or_default(),
            // The old program took seconds too, and hid such a memory at once.
            expires_at: entry.expires_at.map(|time| {
                Timestamp(if time < 100_000_000_000 {
                    time.saturating_mul(1000)
                } else {
                    time
                })
            }),
        };
        tx.skip_memory_ids_to(entry.id)?;
        let (id, is_held) = ledger.adopt(fields, entry.created_at)?;
        tx.set_old_counters(
            id,
            entry.updated_at,
            entry.access_count,
            entry.last_accessed_at,
        )?;
        held += usize::from(is_held);
        new_ids.insert(entry.id, id);
    }
    tx.skip_memory_ids_to(last_id + 1)?;
    for access in old.rows::<Access>("memory_access_log")? {
        new_ids
            .get(&access.memory_id)
            .map_or(Ok(()), |id| tx.add_old_access(*id, access.accessed_at))?;
    }
    Ok(format!(
        "{} memories ({held} held for you; {} blank or file-index rows left out, since the index is rebuilt)",
        new_ids.len(),
        total - new_ids.len()
    ))
}

fn names(tx: &Tx, username: Option<String>, first_name: Option<String>) -> ProfileNames {
    let tame = |name: String| one_line(&tx.redactor.mask(&name), 64);
    ProfileNames {
        username: username.map(tame),
        first_name: first_name.map(tame),
    }
}

fn people(tx: &Tx, old: &Old) -> Result<String> {
    #[derive(Deserialize)]
    struct User {
        id: i64,
        username: Option<String>,
        first_name: Option<String>,
        paired_at: Timestamp,
        #[serde(default)]
        message_count: u32,
    }
    #[derive(Deserialize)]
    struct Text {
        id: String,
        user_id: i64,
        telegram_message_id: i32,
        chat_id: i64,
        text: String,
        timestamp: Timestamp,
        #[serde(default)]
        read: u8,
    }
    let (users, mut count) = (old.rows::<User>("telegram_users")?, 0);
    let paired: Vec<i64> = users.iter().map(|user| user.id).collect();
    for User {
        id,
        username,
        first_name,
        paired_at,
        message_count,
    } in users
    {
        tx.put_telegram_user(&tx.redactor.mask_record(TelegramUser {
            id,
            names: names(tx, username, first_name),
            paired_at,
            message_count,
            approver: false,
            blocked: false,
        }))?;
    }
    // The old program kept what a revoked user had sent.
    for Text {
        id,
        user_id,
        telegram_message_id,
        chat_id,
        text,
        timestamp,
        read,
    } in old
        .rows::<Text>("telegram_messages")?
        .into_iter()
        .filter(|text| paired.contains(&text.user_id))
    {
        tx.insert_message(&tx.redactor.mask_record(TelegramMessage {
            id,
            user_id,
            names: ProfileNames::default(),
            text,
            timestamp,
            read: read != 0,
            telegram_message_id,
            chat_id,
        }))?;
        count += 1;
    }
    Ok(format!(
        "{} (no approver yet) and {}",
        plural(paired.len(), "paired user"),
        plural(count, "message")
    ))
}
