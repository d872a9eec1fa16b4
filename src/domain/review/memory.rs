//! A memory, or an agent's wish to change one, put into words.

use anyhow::Result;

use super::card::{CardBuilder, WARNING};
use super::{Card, Tone};
use crate::base::model::{
    Memory, MemoryChange, MemoryEvent, MemoryEventKind, MemoryKind, MemoryStatus, SealedMemory,
    Timestamp, short_id,
};
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::memory::detector::detect;
use crate::domain::memory::{self, text_fields};

const ROWS_OF_HISTORY: usize = 20;

/// The memory on a card.
#[derive(Clone, Debug)]
pub struct MemoryView {
    pub memory: Memory,
    pub sealed: SealedMemory,
    /// The agent session that said it first.
    pub origin: Option<String>,
}

/// One word for a list.
pub fn state_of(memory: &Memory, now: Timestamp) -> (&'static str, Tone) {
    match memory.status() {
        _ if memory.kind == MemoryKind::Excerpt => ("untrusted", Tone::Warning),
        MemoryStatus::Held => ("held", Tone::Warning),
        MemoryStatus::Rejected | MemoryStatus::Forgotten => ("not true", Tone::Bad),
        MemoryStatus::Superseded => ("superseded", Tone::Quiet),
        _ if memory.trust.pinned => ("pinned", Tone::Good),
        _ if memory.has_expired(now) => ("expired", Tone::Quiet),
        MemoryStatus::Confirmed => ("confirmed", Tone::Good),
        _ if memory.kind == MemoryKind::Journal => ("journal", Tone::Plain),
        status => (status.into(), Tone::Plain),
    }
}

impl Card {
    /// Only the owner is shown a held or rejected memory's text.
    pub fn of_memory(context: &Context, id: i64, is_for_owner: bool) -> Result<Self> {
        let (store, mut writer) = (&context.store, CardBuilder::new(context)?);
        let whole = memory::find(store, id)?;
        let (sealed, events) = (memory::seal(store, &whole)?, store.memory_events(id)?);
        let memory = if is_for_owner {
            whole
        } else {
            whole.for_others()
        };
        writer.card.title = format!("Memory {id} · {}", state_of(&memory, Timestamp::now()).0);
        writer.words(&memory);
        writer.relations(&memory)?;
        writer.particulars(&memory);
        writer.rows("History", events.iter().map(history_row).collect());
        let given = store.accesses(id)?.into_iter().rev().map(|access| {
            let (at, session) = (
                access.last_at.local("%Y-%m-%d %H:%M"),
                short_id(&access.session),
            );
            format!(
                "{at} {} in session {session}, by {} x{}",
                access.actor, access.tool, access.times
            )
        });
        writer.rows("Given to", given.collect());
        let origin = events.into_iter().find_map(|event| match event.kind {
            MemoryEventKind::Seen { session } => Some(session),
            _ => None,
        });
        Ok(Self {
            memory: Some(MemoryView {
                memory,
                sealed,
                origin,
            }),
            ..writer.card
        })
    }
}

impl CardBuilder<'_> {
    pub(super) fn memory_change(
        &mut self,
        MemoryChange { target, successor }: &MemoryChange,
    ) -> Result<()> {
        self.card.title = "Confirmed memory".to_owned();
        let sides = [
            (
                if successor.is_some() {
                    "Replaces"
                } else {
                    "Deletes"
                },
                Some(target),
            ),
            ("With", successor.as_ref()),
        ];
        for (label, SealedMemory { id, .. }) in sides
            .into_iter()
            .filter_map(|(label, side)| Some((label, side?)))
        {
            let Ok(memory) = memory::find(&self.context.store, *id).map(Memory::for_others) else {
                self.note(Tone::Quiet, label, &format!("#{id}, which is gone"));
                continue;
            };
            self.note(
                Tone::Plain,
                label,
                &format!("#{id} {}", memory.fields.content),
            );
            // Approving confirms the successor, so all that it carries is shown.
            if label == "With" {
                self.labelled_fields(&memory, 1);
            }
        }
        Ok(())
    }

    fn words(&mut self, memory: &Memory) {
        if let Some(because) = &memory.trust.held_because {
            self.note(Tone::Warning, WARNING, &format!("held because {because}"));
        }
        self.labelled_fields(memory, 0);
        // A long harmless text must not push the order in another field out of sight.
        self.card
            .notes
            .sort_by_key(|note| !note.is_warning() && note.marks.is_empty());
    }

    fn labelled_fields(&mut self, memory: &Memory, skipped: usize) {
        let labels = [
            "Text",
            "Context",
            if memory.kind == MemoryKind::Journal {
                "Files"
            } else {
                "Tags"
            },
            "Source",
        ];
        for (label, (_, text)) in labels
            .into_iter()
            .zip(text_fields(&memory.fields))
            .skip(skipped)
            .filter(|(_, (_, text))| !text.is_empty())
        {
            self.note(Tone::Plain, label, &text);
            let text = self.redactor.mask(&text);
            if let (Some(finding), Some(note)) = (
                detect(&text).filter(|_| memory.status() == MemoryStatus::Held),
                self.card.notes.last_mut(),
            ) {
                // Escaped piece by piece, so that the marks stay on their words.
                let mut done = 0;
                note.text.clear();
                for mark in finding.marks {
                    note.text.push_str(&escape::block(&text[done..mark.start]));
                    let start = note.text.len();
                    note.text.push_str(&escape::block(&text[mark.clone()]));
                    note.marks.push(start..note.text.len());
                    done = mark.end;
                }
                note.text.push_str(&escape::block(&text[done..]));
            }
        }
    }

    fn relations(&mut self, memory: &Memory) -> Result<()> {
        let store = &self.context.store;
        let named = |other: Memory| {
            let other = other.for_others();
            format!("#{} {}", other.id, one_line(&other.fields.content, 200))
        };
        if let Some(by) = memory.trust.superseded_by {
            self.note(
                Tone::Warning,
                "Superseded by",
                &named(memory::find(store, by)?),
            );
        }
        let replaced = memory::replaces(store, memory.id)?;
        for older in replaced
            .iter()
            .filter_map(|id| memory::find(store, *id).ok())
        {
            let has_happened = older.trust.superseded_by == Some(memory.id);
            let (tone, label) = if has_happened {
                (Tone::Quiet, "Supersedes")
            } else {
                (Tone::Warning, "Would supersede")
            };
            self.note(tone, label, &named(older));
        }
        if memory.kind == MemoryKind::Fact && memory.status() != MemoryStatus::Superseded {
            let related = memory::related(store, memory, memory.project.as_deref())?;
            for other in related
                .into_iter()
                .filter(|other| !replaced.contains(&other.id))
            {
                self.note(Tone::Warning, "Possible conflict", &named(other));
            }
        }
        Ok(())
    }

    fn particulars(
        &mut self,
        Memory {
            fields,
            project,
            trust: standing,
            ..
        }: &Memory,
    ) {
        let mut about = format!(
            "{}, importance {}, confidence {}",
            fields.entry_type, fields.importance, fields.confidence
        );
        about.push_str(&format!(
            ", seen in {}",
            crate::base::text::plural(standing.seen as usize, "agent session")
        ));
        about.extend(
            fields
                .expires_at
                .map(|expiry| format!(", expires {}", expiry.date_and_time())),
        );
        self.note(Tone::Quiet, "About", &about);
        self.note(Tone::Quiet, "Scope", project.as_deref().unwrap_or("global"));
    }

    /// The latest of `rows`, which are oldest first.
    fn rows(&mut self, label: &'static str, mut rows: Vec<String>) {
        if let Some(earlier @ 2..) = rows.len().checked_sub(ROWS_OF_HISTORY) {
            rows.splice(
                ..earlier,
                [format!(
                    "{earlier} earlier ones; `mudpuppy memory show ID --json` has them all"
                )],
            );
        }
        if !rows.is_empty() {
            self.note(Tone::Quiet, label, &rows.join("\n"));
        }
    }
}

fn history_row(
    MemoryEvent {
        at,
        actor,
        kind: what,
        ..
    }: &MemoryEvent,
) -> String {
    let what = match what {
        MemoryEventKind::Held { .. } => "held on arrival".to_owned(),
        MemoryEventKind::Seen { session } => {
            format!("said by {actor} in session {}", short_id(session))
        }
        MemoryEventKind::Unseen { session } => {
            format!("session {} forgotten by {actor}", short_id(session))
        }
        MemoryEventKind::Imported { .. } => format!("imported by {actor}"),
        MemoryEventKind::Challenged { by } => format!("#{by} put forward in its place by {actor}"),
        MemoryEventKind::Reinstated => format!("put forward again by {actor}"),
        MemoryEventKind::Confirmed => format!("confirmed by {actor}"),
        MemoryEventKind::Pinned => format!("pinned by {actor}"),
        MemoryEventKind::Unpinned => format!("unpinned by {actor}"),
        MemoryEventKind::Rejected => format!("called not true by {actor}"),
        MemoryEventKind::Forgotten => format!("forgotten by {actor}"),
    };
    format!("{} {what}", at.local("%Y-%m-%d %H:%M"))
}
