//! The card on which the held memories of one import are reviewed together.

use anyhow::Result;

use super::{MemoryGroup, ShownFields, add_replaced_memories};
use crate::base::model::Memory;
use crate::domain::context::Context;
use crate::domain::memory::detector::MemoryField;
use crate::domain::memory::{self, scope};
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::{Card, Tone};

/// A key decides only what the card shows. The rest of a longer import comes up afterwards.
const MAX_SHOWN: usize = 50;

impl Card {
    /// Only the owner is shown the texts.
    pub fn of_held_import(context: &Context, import: i64, is_for_owner: bool) -> Result<Self> {
        let store = &context.store;
        let mut builder = CardBuilder::new(context)?;
        let ids = store.held_ids_of_import(import)?;
        let shown = ids.iter().take(MAX_SHOWN);
        let memories = shown.map(|&id| memory::find(store, id));
        let mut memories = memories.collect::<Result<Vec<_>>>()?;
        builder.card.memory_group = Some(MemoryGroup::of(store, &memories)?);
        if !is_for_owner {
            memories = memories
                .into_iter()
                .map(Memory::without_withheld_text)
                .collect();
        }

        let count = match ids.len() {
            all if all > MAX_SHOWN => format!("the first {MAX_SHOWN} of {all}"),
            all => all.to_string(),
        };
        builder.set_title(format!("Import · {count} held as orders"));
        let mut previous = None;
        for memory in &memories {
            add_member(&mut builder, memory, previous)?;
            previous = Some(memory);
        }
        Ok(builder.card)
    }
}

/// The source, the scope and the subject are shown only where they differ from the memory before.
fn add_member(builder: &mut CardBuilder, memory: &Memory, previous: Option<&Memory>) -> Result<()> {
    let fields = ShownFields::of(builder, memory);
    if previous.is_none_or(|it| it.fields.source != memory.fields.source) {
        fields.add(builder, "Source", MemoryField::Source);
    }
    if previous.is_none_or(|it| it.project != memory.project) {
        builder.note(Tone::Plain, "Scope", scope::name(memory.project.as_deref()));
    }
    let previous_subject = previous.and_then(|it| it.fields.subject.as_ref());
    match memory.fields.subject.as_ref() {
        subject if subject == previous_subject => {}
        Some(_) => fields.add(builder, "Under", MemoryField::Subject),
        None => builder.note(Tone::Quiet, "Under", "no heading"),
    }
    fields.add(builder, &format!("  #{}", memory.id), MemoryField::Content);
    fields.add_context_and_tags(builder);
    add_replaced_memories(builder, memory)?;
    Ok(())
}
