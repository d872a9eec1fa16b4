//! The card of a memory: its text, how it relates to other memories, and its history.

mod fields;
mod held_import;
mod pair;

use anyhow::Result;

pub(super) use self::fields::ShownFields;
pub use self::pair::likeness_label;
use super::builder::CardBuilder;
use super::{Card, NoteRole, Tone};
use crate::base::model::session::short_session_id;
use crate::base::model::{
    Memory, MemoryEvent, MemoryEventKind, MemoryKind, MemoryStatus, SealedMemory, Sha256Hash,
    Timestamp,
};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::memory::detector::MemoryField;
use crate::domain::memory::likeness::Likeness;
use crate::domain::memory::{self, scope};
use crate::store::Store;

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

/// Several memories on one card, exactly as they were shown.
#[derive(Clone, Debug)]
pub struct MemoryGroup {
    pub members: Vec<SealedMemory>,
    /// Changes whenever a member does.
    pub seal: Sha256Hash,
}

impl MemoryGroup {
    fn of<'a>(store: &Store, memories: impl IntoIterator<Item = &'a Memory>) -> Result<Self> {
        let members = memories.into_iter().map(|it| memory::seal(store, it));
        let members = members.collect::<Result<Vec<_>>>()?;
        let seal = Sha256Hash::of_json(&members)?;
        Ok(Self { members, seal })
    }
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
        add_text(&mut builder, &memory, is_for_owner);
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
fn add_text(builder: &mut CardBuilder, memory: &Memory, is_for_owner: bool) {
    let fields = ShownFields::of(builder, memory);
    match &memory.trust.held_because {
        // It was held by an earlier release, or in the home from which it was exported.
        Some(reason) if is_for_owner && !fields.has_marks() => builder.warn(&format!(
            "held because {reason}; by today's rules none of its words reads as an order"
        )),
        Some(reason) => builder.warn(&format!("held because {reason}")),
        None => {}
    }
    fields.add(builder, "Text", MemoryField::Content);
    fields.add_secondary(builder);
    // Fields with marks go first, so that a long harmless text cannot hide an order in another.
    let notes = &mut builder.card.notes;
    notes.sort_by_key(|note| !note.is_warning() && note.marks.is_empty());
}

/// Adds the memories that replace this one, are replaced by it, or may contradict it.
fn add_related_memories(builder: &mut CardBuilder, memory: &Memory) -> Result<()> {
    let store = &builder.context.store;
    if let Some(successor_id) = memory.trust.superseded_by {
        let successor = memory::find(store, successor_id)?;
        builder.note(Tone::Warning, "Superseded by", &quote(successor));
    }

    let mut named_ids = add_replaced_memories(builder, memory)?;
    if memory.status() != MemoryStatus::Rejected {
        let copies = scope::copies_of(store, memory)?;
        if !copies.is_empty() {
            let copies = scope::describe_copies(&copies);
            let text = format!("{copies}; \"not true\" covers every copy");
            builder.note(Tone::Warning, "Also saved as", &text);
        }
        named_ids.extend(copies.iter().map(|copy| copy.id));
    }
    if memory.kind != MemoryKind::Fact || memory.status() == MemoryStatus::Superseded {
        return Ok(());
    }
    named_ids.extend(kept_beside(store, memory.id)?);
    for near in memory::related(store, memory, memory.project.as_deref())? {
        let (tone, label) = match near.likeness {
            _ if named_ids.contains(&near.memory.id) => continue,
            Some(Likeness::Conflict) => (Tone::Warning, "Possible conflict"),
            Some(Likeness::Duplicate) => (Tone::Warning, "Possible duplicate"),
            None => (Tone::Quiet, "Related"),
        };
        builder.note(tone, label, &quote(near.memory));
    }
    Ok(())
}

/// Adds the memories that this one supersedes or would supersede, and returns their ids.
fn add_replaced_memories(builder: &mut CardBuilder, memory: &Memory) -> Result<Vec<i64>> {
    let store = &builder.context.store;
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
    Ok(replaced_ids)
}

/// Lists the memories that the owner has compared with this one and kept as well.
fn kept_beside(store: &Store, id: i64) -> Result<Vec<i64>> {
    let events = store.memory_events(id)?.into_iter();
    let kept = events.filter_map(|event| match event.kind {
        MemoryEventKind::Kept { beside, .. } => Some(beside),
        _ => None,
    });
    Ok(kept.collect())
}

/// Returns a memory's id and the start of its text, as anyone may see it.
fn quote(memory: Memory) -> String {
    let memory = memory.without_withheld_text();
    let text = one_line(&memory.fields.statement(), MAX_QUOTED_CHARS);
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
        memory.project.as_deref().unwrap_or(scope::GLOBAL),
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
        MemoryEventKind::Moved { from, to } => {
            let from = scope::name(from.as_deref());
            let to = scope::name(to.as_deref());
            format!("moved from {from} to {to} by {actor}")
        }
        MemoryEventKind::Kept { beside, .. } => format!("kept beside #{beside} by {actor}"),
    };
    format!("{} {what}", event.at.local(LOG_TIME_FORMAT))
}
