//! Recognises notes that an earlier release imported in other words, so that importing the same
//! file again adds no copies.
//!
//! Those releases stored each block as it stood: with its box and its blanks, and a table whole.
//! If the same text stood under two headings, they put the heading in front of it.

use std::ops::Range;

use anyhow::Result;

use super::{ExportedMemory, MemoryFile};
use crate::domain::memory::normalize::normalized_hash;
use crate::store::Store;

/// A block as an earlier release would have stored it.
pub struct EarlierText {
    pub text: String,
    /// The positions of the file's memories that come from this block.
    pub memories: Range<usize>,
}

impl MemoryFile {
    /// Gives each such note the text that is stored for it, so that the import sees a duplicate.
    pub fn match_earlier_imports(&mut self, store: &Store) -> Result<()> {
        for EarlierText { text, memories } in &self.earlier_texts {
            let memories = &mut self.memories[memories.clone()];
            let Some(first) = memories.first() else {
                continue;
            };
            let heading = first.fields.context.as_ref();
            if let Some(with_heading) = heading.map(|heading| format!("{heading}: {text}"))
                && is_stored(store, &with_heading, first)?
            {
                for memory in memories {
                    memory.fields.content.clone_from(&with_heading);
                    memory.fields.subject = None;
                }
            } else if *text != first.fields.content && is_stored(store, text, first)? {
                let subject = first.fields.subject.clone();
                for memory in memories {
                    memory.fields.content.clone_from(text);
                    memory.fields.subject.clone_from(&subject);
                }
            }
        }
        Ok(())
    }
}

/// Whether `text` was imported from under the same heading as `note`, and is seen where it will be.
fn is_stored(store: &Store, text: &str, note: &ExportedMemory) -> Result<bool> {
    let candidates = store.memories_with_normalized_hash(&normalized_hash(text))?;
    Ok(candidates.iter().any(|stored| {
        let covers_scope = stored.project.is_none() || stored.project == note.project;
        covers_scope && stored.fields.context == note.fields.context
    }))
}
