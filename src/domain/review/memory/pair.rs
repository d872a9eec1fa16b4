//! The card of two facts that may repeat or contradict each other, side by side.

use std::ops::Range;

use anyhow::Result;

use super::{MemoryGroup, memory_state};
use crate::base::model::{Memory, Timestamp};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::memory::likeness::{self, LikelyPair, Likeness};
use crate::domain::memory::{self, scope};
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::{Card, NoteRole, Tone};

/// Returns one word for a list, with its tone.
pub fn likeness_label(likeness: Likeness) -> (&'static str, Tone) {
    match likeness {
        Likeness::Duplicate => ("duplicate", Tone::Plain),
        Likeness::Conflict => ("conflict", Tone::Warning),
    }
}

impl Card {
    /// The older fact is called A, and the newer one B.
    pub fn of_memory_pair(context: &Context, pair: LikelyPair) -> Result<Self> {
        let store = &context.store;
        let mut builder = CardBuilder::new(context)?;
        // Either may have been marked as not true since the pair was found.
        let older = memory::find(store, pair.older)?;
        let newer = memory::find(store, pair.newer)?;
        builder.card.memory_group = Some(MemoryGroup::of(store, [&older, &newer])?);
        let older = older.without_withheld_text();
        let newer = newer.without_withheld_text();

        builder.set_title(match pair.likeness {
            Likeness::Duplicate => "These may say the same",
            Likeness::Conflict => "These may contradict each other",
        });
        warn_about_scopes(&mut builder, &older, &newer);
        let older_text = builder
            .redactor
            .mask(&older.fields.statement())
            .into_inner();
        let newer_text = builder
            .redactor
            .mask(&newer.fields.statement())
            .into_inner();
        let [older_marks, newer_marks] = likeness::differing_words(&older_text, &newer_text);
        let left = add_side(&mut builder, "A", &older, &older_text, &older_marks);
        let right = add_side(&mut builder, "B", &newer, &newer_text, &newer_marks);
        builder.card.note_columns = Some([left, right]);
        Ok(builder.card)
    }
}

fn warn_about_scopes(builder: &mut CardBuilder, older: &Memory, newer: &Memory) {
    let (global, limited, project) = match (&older.project, &newer.project) {
        (None, Some(project)) => ("A", "B", project),
        (Some(project), None) => ("B", "A", project),
        _ => return,
    };
    builder.warn(&format!(
        "Keeping {limited}, which is only for {}, takes {global} from every project.",
        scope::name(Some(project))
    ));
}

/// Adds the same number of notes for either side, and returns their indexes.
fn add_side(
    builder: &mut CardBuilder,
    letter: &str,
    memory: &Memory,
    masked_text: &str,
    marks: &[Range<usize>],
) -> Range<usize> {
    let first = builder.card.notes.len();
    builder.marked_note(letter, masked_text, marks);
    // Keeping a fact confirms these too, so they have to be seen.
    let mut origin = format!("from {}", memory.fields.source);
    if let Some(context) = memory.fields.context_beyond_subject() {
        origin += &format!(" ({context})");
    }
    if !memory.fields.tags.is_empty() {
        origin += &format!(", tagged {}", memory.fields.tags.join(", "));
    }
    let mut tone = Tone::Quiet;
    if let Some(expiry) = memory.fields.expires_at {
        origin += &format!(", expires {}", expiry.date_and_time());
        tone = Tone::Warning;
    }
    builder.row(tone, "  ", &origin);
    builder.with_role(NoteRole::Detail, |builder| {
        let (state, _) = memory_state(memory, Timestamp::now());
        let scope = scope::name(memory.project.as_deref());
        let date = memory.created_at.local("%Y-%m-%d %H:%M");
        builder.row(Tone::Quiet, "  ", &format!("{date}, {scope}"));
        let mut standing = format!("#{} {state}", memory.id);
        if memory.trust.seen > 0 {
            standing += &format!(", {}", plural(memory.trust.seen as usize, "session"));
        }
        builder.row(Tone::Quiet, "  ", &standing);
    });
    first..builder.card.notes.len()
}
