//! Stores memories that come from elsewhere: from a file, or from the TypeScript mudpuppy.

use std::collections::{HashMap, VecDeque};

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
/// A batch has this many bytes of text, where a short memory counts as `MIN_ENTRY_SIZE`.
const BATCH_SIZE: usize = 50 * MIN_ENTRY_SIZE;
const MIN_ENTRY_SIZE: usize = 500;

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

/// An import that has been validated. It is stored in batches, so that it never keeps other
/// processes from the database for long. All batches belong to one act.
pub struct MemoryImport {
    entries: VecDeque<ImportEntry>,
    trust_confirmations: bool,
    act: Option<i64>,
    counts: ImportCounts,
    added_ids: Vec<i64>,
    /// Maps each id in the file to the id of that memory in this home.
    stored_ids: HashMap<i64, i64>,
    /// Maps the id in the file of a successor that is still to come to the memories it supersedes.
    awaited_successors: HashMap<i64, Vec<Predecessor>>,
}

struct Predecessor {
    id: i64,
    is_new: bool,
}

impl MemoryImport {
    /// Fails if any memory is invalid. An order will be held even if the file marks it as
    /// confirmed, unless the owner sets `trust_confirmations`.
    pub fn validate(
        memories: Vec<ExportedMemory>,
        trust_confirmations: bool,
        redactor: &Redactor,
    ) -> Result<Self> {
        Ok(Self {
            entries: validate_all(memories, redactor)?.into(),
            trust_confirmations,
            act: None,
            counts: ImportCounts::default(),
            added_ids: Vec::new(),
            stored_ids: HashMap::new(),
            awaited_successors: HashMap::new(),
        })
    }

    pub fn is_finished(&self) -> bool {
        self.entries.is_empty()
    }

    /// The memories that have been written so far. The last batches may have been rolled back.
    pub fn added_ids(&self) -> &[i64] {
        &self.added_ids
    }

    pub fn into_counts(self) -> ImportCounts {
        self.counts
    }

    /// Stores the next batch, with its own audit entry.
    pub fn store_batch(&mut self, writer: &mut MemoryWriter) -> Result<()> {
        if self.act.is_none() {
            writer.begin_act("Imported memories", None)?;
            self.act = writer.act;
        }
        writer.act = self.act;
        let added_earlier = self.added_ids.len();
        let mut size = 0;
        while size < BATCH_SIZE
            && let Some(entry) = self.entries.pop_front()
        {
            size += entry
                .submission
                .memory
                .fields
                .content
                .len()
                .max(MIN_ENTRY_SIZE);
            self.store_entry(writer, entry)?;
        }
        writer.audit(
            AuditEvent::OwnerMemoryImport,
            &self.added_ids[added_earlier..],
        )
    }

    fn store_entry(&mut self, writer: &MemoryWriter, entry: ImportEntry) -> Result<()> {
        let id_in_file = entry.id_in_file;
        let successor_in_file = entry.trust_in_file.superseded_by;
        let known = writer.find_known(&entry.submission, &self.added_ids)?;
        let is_new = known.is_none();
        let id = if let Some(known) = known {
            self.counts.duplicates += 1;
            writer.give_subject(&known, &entry.submission)?;
            known.id
        } else {
            let added = writer.import_entry(entry, self.trust_confirmations)?;
            self.counts.added += 1;
            self.counts.held += usize::from(added.is_held);
            self.added_ids.push(added.id);
            added.id
        };
        if let Some(successor_in_file) = successor_in_file {
            match self.stored_ids.get(&successor_in_file) {
                Some(&successor) if is_new => writer.record_successor(id, successor)?,
                Some(_) => {}
                None => {
                    let waiting = self.awaited_successors.entry(successor_in_file);
                    waiting.or_default().push(Predecessor { id, is_new });
                }
            }
        }
        let Some(id_in_file) = id_in_file else {
            return Ok(());
        };
        self.stored_ids.insert(id_in_file, id);
        for predecessor in self
            .awaited_successors
            .remove(&id_in_file)
            .unwrap_or_default()
        {
            // An earlier try at this import may have ended between the two.
            if predecessor.is_new || (is_new && writer.was_only_imported(predecessor.id)?) {
                writer.record_successor(predecessor.id, id)?;
            }
        }
        Ok(())
    }
}

impl MemoryWriter<'_> {
    fn record_successor(&self, id: i64, successor: i64) -> Result<()> {
        if id == successor {
            return Ok(());
        }
        self.record(id, [MemoryEventKind::Challenged { by: successor }])
    }

    /// Whether nobody has repeated, confirmed or otherwise touched the memory since its import.
    fn was_only_imported(&self, id: i64) -> Result<bool> {
        Ok(self.tx.memory_events(id)?.iter().all(|event| {
            matches!(
                event.kind,
                MemoryEventKind::Imported { .. } | MemoryEventKind::Held { .. }
            )
        }))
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
