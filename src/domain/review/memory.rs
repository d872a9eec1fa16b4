//! The card of a memory: its text, how it relates to other memories, and its history.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Card, NoteRole, Tone};
use crate::base::model::session::short_session_id;
use crate::base::model::{
    Memory, MemoryEvent, MemoryEventKind, MemoryKind, MemoryStatus, SealedMemory, Timestamp,
};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::memory::detector::detect;
use crate::domain::memory::{self, text_fields};

const MAX_LOG_ROWS: usize = 20;
const MAX_QUOTED_CHARS: usize = 200;
const LOG_TIME_FORMAT: &str = "%Y-%m-%d %H:%M";

/// What a front end needs in order to act on the memory that a card shows.
#[derive(Clone, Debug)]
pub struct MemoryView {
    pub memory: Memory,
    /// Identifies the memory exactly as it was shown.
    pub sealed: SealedMemory,
    /// The agent session that saved it first.
    pub first_session: Option<String>,
}

/// Returns a memory's state as one word for a list, with its tone. The first arm that fits wins.
pub fn memory_state(memory: &Memory, now: Timestamp) -> (&'static str, Tone) {
    match memory.status() {
        _ if memory.kind == MemoryKind::Excerpt => ("untrusted", Tone::Warning),
        MemoryStatus::Held => ("held", Tone::Warning),
        MemoryStatus::Rejected | MemoryStatus::Forgotten => ("not true", Tone::Bad),
        MemoryStatus::Superseded => ("superseded", Tone::Quiet),
        _ if memory.trust.pinned => ("pinned", Tone::Good),
        _ if memory.has_expired(now) => ("expired", Tone::Quiet),
        MemoryStatus::Confirmed => ("confirmed", Tone::Good),
        _ if memory.kind == MemoryKind::Journal => ("journal", Tone::Plain),
        status @ (MemoryStatus::Inferred | MemoryStatus::Active) => (status.into(), Tone::Plain),
    }
}

impl Card {
    /// Builds the card of a memory. Only the owner is shown the text of a held or rejected one.
    pub fn of_memory(context: &Context, id: i64, is_for_owner: bool) -> Result<Self> {
        let store = &context.store;
        let mut builder = CardBuilder::new(context)?;
        let mut memory = memory::find(store, id)?;
        let sealed = memory::seal(store, &memory)?;
        let events = store.memory_events(id)?;
        if !is_for_owner {
            memory = memory.without_withheld_text();
        }

        let (state, _) = memory_state(&memory, Timestamp::now());
        builder.set_title(format!("Memory {id} · {state}"));
        add_text(&mut builder, &memory);
        add_related_memories(&mut builder, &memory)?;
        let first_detail = builder.card.notes.len();
        add_metadata(&mut builder, &memory);
        add_log(
            &mut builder,
            "History",
            events.iter().map(describe_event).collect(),
        );
        add_accesses(&mut builder, id)?;
        for note in &mut builder.card.notes[first_detail..] {
            note.role = NoteRole::Detail;
        }
        builder.card.memory = Some(MemoryView {
            memory,
            sealed,
            first_session: first_session(events),
        });
        Ok(builder.card)
    }
}

fn first_session(events: Vec<MemoryEvent>) -> Option<String> {
    events.into_iter().find_map(|event| match event.kind {
        MemoryEventKind::Seen { session } => Some(session),
        _ => None,
    })
}

/// Adds every field that the memory's author wrote.
fn add_text(builder: &mut CardBuilder, memory: &Memory) {
    if let Some(reason) = &memory.trust.held_because {
        builder.warn(&format!("held because {reason}"));
    }
    add_field(builder, memory, "Text", &memory.fields.content);
    add_secondary_fields(builder, memory);
    // Fields with marks go first, so that a long harmless text cannot hide an order in another.
    let notes = &mut builder.card.notes;
    notes.sort_by_key(|note| !note.is_warning() && note.marks.is_empty());
}

/// Adds the fields that the author wrote besides the main text.
pub(super) fn add_secondary_fields(builder: &mut CardBuilder, memory: &Memory) {
    let [_content, subject, context, tags, source] =
        text_fields(&memory.fields).map(|(_, text)| text);
    // A journal entry keeps the names of its files in the tags.
    let is_journal = memory.kind == MemoryKind::Journal;
    let tags_label = if is_journal { "Files" } else { "Tags" };
    add_field(builder, memory, "Subject", &subject);
    add_field(builder, memory, "Context", &context);
    add_field(builder, memory, tags_label, &tags);
    add_field(builder, memory, "Source", &source);
}

/// Adds a field, unless it is empty. In a held memory, words that read as an order are marked.
fn add_field(builder: &mut CardBuilder, memory: &Memory, label: &'static str, text: &str) {
    if text.is_empty() {
        return;
    }
    let masked = builder.redactor.mask(text);
    if memory.status() == MemoryStatus::Held
        && let Some(finding) = detect(&masked)
    {
        builder.marked_note(label, &masked, &finding.marks);
    } else {
        builder.note(Tone::Plain, label, text);
    }
}

/// Adds the memories that replace this one, are replaced by it, or may contradict it.
fn add_related_memories(builder: &mut CardBuilder, memory: &Memory) -> Result<()> {
    let store = &builder.context.store;
    if let Some(successor_id) = memory.trust.superseded_by {
        let successor = memory::find(store, successor_id)?;
        builder.note(Tone::Warning, "Superseded by", &quote(successor));
    }

    let replaced_ids = memory::supersession_targets(store, memory.id)?;
    for &id in &replaced_ids {
        // The older memory may have been forgotten since.
        let Ok(older) = memory::find(store, id) else {
            continue;
        };
        if older.trust.superseded_by == Some(memory.id) {
            builder.note(Tone::Quiet, "Supersedes", &quote(older));
        } else {
            builder.note(Tone::Warning, "Would supersede", &quote(older));
        }
    }

    if memory.kind == MemoryKind::Fact && memory.status() != MemoryStatus::Superseded {
        for near in memory::related(store, memory, memory.project.as_deref())? {
            let other = near.memory;
            if !replaced_ids.contains(&other.id) {
                builder.note(Tone::Warning, "Possible conflict", &quote(other));
            }
        }
    }
    Ok(())
}

/// Returns a memory's id and the start of its text, as anyone may see it.
fn quote(memory: Memory) -> String {
    let memory = memory.without_withheld_text();
    let text = one_line(&memory.fields.content, MAX_QUOTED_CHARS);
    format!("#{} {text}", memory.id)
}

fn add_metadata(builder: &mut CardBuilder, memory: &Memory) {
    let fields = &memory.fields;
    let sessions = plural(memory.trust.seen as usize, "agent session");
    let mut about = format!(
        "{}, importance {}, confidence {}, seen in {sessions}",
        fields.entry_type, fields.importance, fields.confidence
    );
    if let Some(expires_at) = fields.expires_at {
        about += &format!(", expires {}", expires_at.date_and_time());
    }
    builder.note(Tone::Quiet, "About", &about);
    builder.note(
        Tone::Quiet,
        "Scope",
        memory.project.as_deref().unwrap_or("global"),
    );
}

/// Adds which agent sessions were given the memory.
fn add_accesses(builder: &mut CardBuilder, id: i64) -> Result<()> {
    let latest_first = builder.context.store.accesses(id)?;
    let mut rows = Vec::new();
    for access in latest_first.iter().rev() {
        rows.push(format!(
            "{} {} in session {}, by {} x{}",
            access.last_at.local(LOG_TIME_FORMAT),
            access.actor,
            short_session_id(&access.session),
            access.tool,
            access.times
        ));
    }
    add_log(builder, "Given to", rows);
    Ok(())
}

/// Adds the latest of `rows`, which are oldest first, and counts those that are left out.
fn add_log(builder: &mut CardBuilder, label: &'static str, mut rows: Vec<String>) {
    let excess = rows.len().saturating_sub(MAX_LOG_ROWS);
    // The count takes a row itself, so leaving out a single row would save nothing.
    if excess > 1 {
        let count = format!("{excess} earlier entries; see `mudpuppy memory show ID --json`");
        rows.splice(..excess, [count]);
    }
    if !rows.is_empty() {
        builder.note(Tone::Quiet, label, &rows.join("\n"));
    }
}

fn describe_event(event: &MemoryEvent) -> String {
    let actor = &event.actor;
    let what = match &event.kind {
        MemoryEventKind::Held { .. } => "held for review".to_owned(),
        MemoryEventKind::Seen { session } => {
            format!("saved by {actor} in session {}", short_session_id(session))
        }
        MemoryEventKind::Unseen { session } => {
            format!("session {} forgotten by {actor}", short_session_id(session))
        }
        MemoryEventKind::Imported { .. } => format!("imported by {actor}"),
        MemoryEventKind::Challenged { by } => format!("#{by} proposed as a replacement by {actor}"),
        MemoryEventKind::Reinstated => format!("proposed again by {actor}"),
        MemoryEventKind::Confirmed => format!("confirmed by {actor}"),
        MemoryEventKind::Pinned => format!("pinned by {actor}"),
        MemoryEventKind::Unpinned => format!("unpinned by {actor}"),
        MemoryEventKind::Rejected => format!("marked not true by {actor}"),
        MemoryEventKind::Forgotten => format!("forgotten by {actor}"),
    };
    format!("{} {what}", event.at.local(LOG_TIME_FORMAT))
}
