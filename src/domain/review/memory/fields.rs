//! Adds what a memory's author wrote to a card. In a held memory, the words that held it are marked.

use crate::base::model::{Memory, MemoryFields, MemoryKind, MemoryStatus};
use crate::domain::memory::detector::{FieldFinding, MemoryField, find_in_fields};
use crate::domain::review::Tone;
use crate::domain::review::builder::CardBuilder;

/// A memory's fields as a card shows them.
pub(in crate::domain::review) struct ShownFields {
    /// A secret may have been stored after the memory was, so the fields are masked again.
    masked: MemoryFields,
    findings: Vec<FieldFinding>,
    is_journal: bool,
}

impl ShownFields {
    pub fn of(builder: &CardBuilder, memory: &Memory) -> Self {
        let mask = |text: &String| builder.redactor.mask(text).into_inner();
        let fields = &memory.fields;
        let masked = MemoryFields {
            content: mask(&fields.content),
            subject: fields.subject.as_ref().map(mask),
            context: fields.context.as_ref().map(mask),
            tags: fields.tags.iter().map(mask).collect(),
            source: mask(&fields.source),
            ..MemoryFields::default()
        };
        let mut findings = Vec::new();
        if memory.status() == MemoryStatus::Held {
            findings = find_in_fields(&masked);
        }
        Self {
            masked,
            findings,
            is_journal: memory.kind == MemoryKind::Journal,
        }
    }

    pub fn has_marks(&self) -> bool {
        !self.findings.is_empty()
    }

    /// Adds one field as a note, unless it is empty.
    pub fn add(&self, builder: &mut CardBuilder, label: &str, field: MemoryField) {
        let text = field.text_in(&self.masked);
        match self.finding_in(field) {
            Some(finding) => builder.marked_note(label, &text, &finding.marks),
            None if text.is_empty() => {}
            None => builder.note(Tone::Plain, label, &text),
        }
    }

    /// Adds the context and the tags. A context that repeats the subject is left out.
    pub fn add_context_and_tags(&self, builder: &mut CardBuilder) {
        let is_marked = self.finding_in(MemoryField::Context).is_some()
            && self.finding_in(MemoryField::Subject).is_none();
        if is_marked || self.masked.context_beyond_subject().is_some() {
            self.add(builder, "Context", MemoryField::Context);
        }
        // A journal entry keeps the names of its files in the tags.
        let tags_label = if self.is_journal { "Files" } else { "Tags" };
        self.add(builder, tags_label, MemoryField::Tags);
    }

    /// Adds the fields that the author wrote besides the main text.
    pub fn add_secondary(&self, builder: &mut CardBuilder) {
        self.add(builder, "Subject", MemoryField::Subject);
        self.add_context_and_tags(builder);
        self.add(builder, "Source", MemoryField::Source);
    }

    fn finding_in(&self, field: MemoryField) -> Option<&FieldFinding> {
        self.findings.iter().find(|finding| finding.field == field)
    }
}
