//! The card for an entry in the history of a soul file.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Card, Tone};
use crate::base::model::{FileChange, short_id};
use crate::domain::context::Context;

impl Card {
    pub fn of_change(context: &Context, change: &FileChange) -> Result<Self> {
        let mut builder = CardBuilder::new(context)?;
        builder.note(Tone::Plain, "Why", &change.reason);
        builder.note(Tone::Quiet, "By", &describe_author(change));
        if let Some(undo_id) = &change.undone_by {
            builder.note(
                Tone::Warning,
                "Undone",
                &format!("by {}", short_id(undo_id)),
            );
        }
        let diff = builder.stored_diff(change.before.as_ref(), &change.after)?;
        builder.set_file_diff(change.file.filename(), diff);
        Ok(builder.card)
    }
}

/// Says who made a change and when, and who reviewed it if that was someone else.
fn describe_author(change: &FileChange) -> String {
    let author = &change.author;
    let time = change.changed_at.date_and_time();
    match &change.decided_by {
        Some(reviewer) if reviewer != author => format!("{author}, reviewed by {reviewer}, {time}"),
        _ => format!("{author}, {time}"),
    }
}
