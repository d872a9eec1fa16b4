//! Prepares a new memory for storing: validates it, masks its secrets and looks for an order in it.

use anyhow::{Result, ensure};

use super::detector::find_in_fields;
use super::normalize::normalized_hash;
use crate::base::model::{
    Memory, MemoryEventKind, MemoryFields, MemoryKind, Sha256Hash, Timestamp,
};
use crate::base::text::redact::Redactor;

const MAX_BYTES: usize = 32 << 10;
const MAX_TAGS: usize = 64;
/// A smaller expiry was surely given in seconds. This number is March 1973 in milliseconds, and
/// the year 5138 in seconds.
pub const EARLIEST_EXPIRY: Timestamp = Timestamp(100_000_000_000);

/// A memory that has been validated and masked, but is not stored yet.
pub struct NewMemory {
    pub(super) memory: Memory,
    /// A stored memory with the same hash is a duplicate of this one.
    pub(super) normalized_hash: Sha256Hash,
    pub(super) held_because: Option<String>,
}

impl NewMemory {
    /// A memory without a `project` is global.
    pub fn new(
        fields: MemoryFields,
        kind: MemoryKind,
        project: Option<String>,
        redactor: &Redactor,
    ) -> Result<Self> {
        validate(&fields)?;
        Ok(Self::without_validation(fields, kind, project, redactor))
    }

    /// For memories of the TypeScript mudpuppy, which had no limits.
    pub(super) fn without_validation(
        fields: MemoryFields,
        kind: MemoryKind,
        project: Option<String>,
        redactor: &Redactor,
    ) -> Self {
        // Hashing comes before masking, so that texts with different secrets stay different.
        let content_hash = Sha256Hash::of(&fields.content);
        let normalized_hash = normalized_hash(&fields.content);
        let fields = clean_and_mask(fields, redactor);
        Self {
            held_because: reason_to_hold(&fields),
            normalized_hash,
            memory: Memory {
                project,
                ..Memory::new(fields, content_hash, kind)
            },
        }
    }

    pub(super) fn held_event(&self) -> Option<MemoryEventKind> {
        let because = self.held_because.clone()?;
        Some(MemoryEventKind::Held { because })
    }
}

/// Says why a memory has to be held, if any of its fields reads as an order. Agents see the reason,
/// so it never quotes the memory.
pub(super) fn reason_to_hold(fields: &MemoryFields) -> Option<String> {
    let findings = find_in_fields(fields);
    let first = findings.first()?;
    Some(format!("{} {}", first.field.description(), first.reason))
}

pub(super) fn validate(fields: &MemoryFields) -> Result<()> {
    ensure!(
        !fields.content.trim().is_empty(),
        "the memory's text is blank; write the fact in a sentence"
    );
    let other_bytes = fields.source.len()
        + fields.subject.as_ref().map_or(0, String::len)
        + fields.context.as_ref().map_or(0, String::len)
        + fields.tags.iter().map(String::len).sum::<usize>();
    ensure!(
        fields.content.len() <= MAX_BYTES && other_bytes <= MAX_BYTES,
        "the memory is over the limit of 32 KiB; save each fact as a memory of its own"
    );
    ensure!(
        fields.tags.len() <= MAX_TAGS,
        "a memory can have at most {MAX_TAGS} tags or files; leave some out"
    );
    ensure!(
        (1..=10).contains(&fields.importance),
        "`importance` must be a whole number from 1 to 10"
    );
    ensure!(
        (0.0..=1.0).contains(&fields.confidence),
        "`confidence` must be a number from 0 to 1"
    );
    if let Some(expiry) = fields.expires_at {
        ensure!(
            expiry >= EARLIEST_EXPIRY,
            "`expiresAt` is in Unix milliseconds, and {} looks like seconds; multiply it by 1000, \
             or leave it out",
            expiry.0
        );
    }
    Ok(())
}

/// Drops a blank context and blank tags, turns CRLF into LF, and masks secrets.
fn clean_and_mask(mut fields: MemoryFields, redactor: &Redactor) -> MemoryFields {
    // A single word under the heading "Password" is that password.
    if let Some(subject) = &fields.subject
        && !fields.content.contains(char::is_whitespace)
    {
        redactor.mask_named_text(subject, &mut fields.content);
    }
    let has_text = |text: &String| !text.trim().is_empty();
    let mask = |text: String| redactor.mask(&text.replace("\r\n", "\n")).into_inner();
    MemoryFields {
        content: mask(fields.content),
        subject: fields.subject.filter(has_text).map(mask),
        source: mask(fields.source),
        context: fields.context.filter(has_text).map(mask),
        tags: fields.tags.into_iter().filter(has_text).map(mask).collect(),
        ..fields
    }
}
