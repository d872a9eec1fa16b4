//! Stores memories that come from elsewhere: from a file, or from the TypeScript mudpuppy.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use serde::Serialize;

use super::transfer::ExportedMemory;
use super::{MemoryWriter, NewMemory, daily_log};
use crate::base::model::{
    Memory, MemoryEventKind, MemoryFields, MemoryKind, MemoryStatus, Timestamp, TrustState,
};
use crate::base::text::redact::Redactor;
use crate::store::audit::AuditEvent;

/// Stands for the import of the TypeScript home, which is no act and so has no id of its own.
const LEGACY_IMPORT: i64 = 0;

#[derive(Default, Serialize)]
pub struct ImportCounts {
    pub added: usize,
    /// How many of the added memories are held.
    pub held: usize,
    pub duplicates: usize,
}

pub struct ImportedMemory {
    pub id: i64,
    pub is_held: bool,
}

/// A memory from a file that has passed validation.
struct ImportEntry {
    id_in_file: Option<i64>,
    submission: NewMemory,
    trust_in_file: TrustState,
}

impl MemoryWriter<'_> {
    /// Imports all the memories as one act, or none if any is invalid. An order is held even if
    /// the file marks it as confirmed, unless the owner sets `trust_confirmations`.
    pub fn import(
        &mut self,
        memories: Vec<ExportedMemory>,
        trust_confirmations: bool,
    ) -> Result<ImportCounts> {
        let entries = validate_all(memories, &self.tx.redactor)?;
        self.begin_act("Imported memories", None)?;
        let mut counts = ImportCounts::default();
        let mut added_ids = Vec::new();
        // Maps each id in the file to the id of that memory in this home.
        let mut stored_ids = HashMap::new();
        let mut superseded = Vec::new();
        for entry in entries {
            let id_in_file = entry.id_in_file;
            let successor_in_file = entry.trust_in_file.superseded_by;
            let id = if let Some(known) = self.find_known(&entry.submission, &added_ids)? {
                counts.duplicates += 1;
                self.give_subject(&known, &entry.submission)?;
                known.id
            } else {
                let added = self.import_entry(entry, trust_confirmations)?;
                counts.added += 1;
                counts.held += usize::from(added.is_held);
                added_ids.push(added.id);
                if let Some(successor) = successor_in_file {
                    superseded.push((added.id, successor));
                }
                added.id
            };
            if let Some(id_in_file) = id_in_file {
                stored_ids.insert(id_in_file, id);
            }
        }
        // This comes last, because a successor can be anywhere in the file.
        for (id, successor_in_file) in superseded {
            if let Some(&successor) = stored_ids.get(&successor_in_file)
                && successor != id
            {
                self.record(id, [MemoryEventKind::Challenged { by: successor }])?;
            }
        }
        self.audit(AuditEvent::OwnerMemoryImport, &added_ids)?;
        Ok(counts)
    }

    /// Finds the memory that makes this entry unnecessary. `added_ids` is sorted.
    fn find_known(&self, submission: &NewMemory, added_ids: &[i64]) -> Result<Option<Memory>> {
        let project = submission.memory.project.as_deref();
        if let Some(duplicate) = self.find_duplicate(submission, project)? {
            return Ok(Some(duplicate));
        }
        // An export may hold a global fact beside a project's rejected one, and arrives whole.
        let rejected = self.rejected_copy(submission)?;
        Ok(rejected.filter(|copy| added_ids.binary_search(&copy.id).is_err()))
    }

    /// A fact that an earlier release imported gets its subject when the file is imported again.
    fn give_subject(&self, known: &Memory, submission: &NewMemory) -> Result<()> {
        let fields = &submission.memory.fields;
        let lacks_subject = known.fields.subject.is_none() && fields.subject.is_some();
        let is_same_line = known.fields.source == fields.source;
        if !lacks_subject || !is_same_line || submission.held_because.is_some() {
            return Ok(());
        }
        let mut memory = known.clone();
        memory.fields.subject.clone_from(&fields.subject);
        self.overwrite(memory, &submission.normalized_hash)?;
        self.record(known.id, [])
    }

    fn import_entry(
        &self,
        entry: ImportEntry,
        trust_confirmations: bool,
    ) -> Result<ImportedMemory> {
        let mut submission = entry.submission;
        let trust = entry.trust_in_file;
        if trust.status == MemoryStatus::Held && submission.held_because.is_none() {
            submission.held_because = Some("it was held where it came from".to_owned());
        }
        let needs_review = submission.held_because.is_some();
        let decision = match trust.status {
            MemoryStatus::Rejected | MemoryStatus::Forgotten => Some(MemoryEventKind::Rejected),
            MemoryStatus::Confirmed if needs_review && !trust_confirmations => None,
            MemoryStatus::Confirmed if trust.pinned => Some(MemoryEventKind::Pinned),
            MemoryStatus::Confirmed => Some(MemoryEventKind::Confirmed),
            _ => None,
        };
        let is_held = needs_review && decision.is_none();
        let imported = MemoryEventKind::Imported {
            // With more sightings, a superseded memory could outrank its successor.
            seen: match trust.status {
                MemoryStatus::Superseded => trust.seen.min(1),
                _ => trust.seen,
            },
            active: trust.status == MemoryStatus::Active,
        };
        let id = self.create(submission, [imported].into_iter().chain(decision))?;
        if let Some(import) = self.act.filter(|_| is_held) {
            self.tx.set_memory_import(id, import)?;
        }
        Ok(ImportedMemory { id, is_held })
    }

    /// Imports one memory of the TypeScript mudpuppy.
    pub fn import_legacy(
        &self,
        fields: MemoryFields,
        created_at: Timestamp,
    ) -> Result<ImportedMemory> {
        let redactor = &self.tx.redactor;
        let mut submission =
            NewMemory::without_validation(fields, MemoryKind::Fact, None, redactor);
        submission.memory.created_at = created_at;
        let memory = &submission.memory;
        let masked = redactor.mask_record(memory.clone());
        let id = self
            .tx
            .insert_memory(&masked, &submission.normalized_hash)?;

        // The old program has written the line in the daily log. Noting that first keeps `record`
        // from writing it again.
        let is_held = submission.held_because.is_some();
        let log_line = (!is_held).then(|| daily_log::raw_line_for(&self.workspace, memory));
        self.tx.store_trust(id, &memory.trust, log_line.as_ref())?;

        let imported = MemoryEventKind::Imported {
            seen: 1,
            active: false,
        };
        self.record(id, submission.held_event().into_iter().chain([imported]))?;
        if is_held {
            self.tx.set_memory_import(id, LEGACY_IMPORT)?;
        }
        Ok(ImportedMemory { id, is_held })
    }
}

/// The entries come back in the order of their ids, so that the new ids are in that order too.
fn validate_all(
    mut memories: Vec<ExportedMemory>,
    redactor: &Redactor,
) -> Result<Vec<ImportEntry>> {
    memories.sort_by_key(|memory| memory.id);
    let mut entries = Vec::new();
    for (index, memory) in memories.into_iter().enumerate() {
        let location = || match memory.line {
            Some(line) => format!("line {line}"),
            None => format!("entry {}", index + 1),
        };
        // A journal entry needs a project, and only the indexer can make an excerpt.
        let kind = match memory.kind {
            MemoryKind::Journal if memory.project.is_some() => MemoryKind::Journal,
            _ => MemoryKind::Fact,
        };
        let mut submission =
            NewMemory::new(memory.fields, kind, memory.project, redactor).with_context(location)?;
        if let Some(created_at) = memory.created_at {
            submission.memory.created_at = created_at;
        }
        entries.push(ImportEntry {
            id_in_file: memory.id,
            submission,
            trust_in_file: memory.trust,
        });
    }
    Ok(entries)
}
