//! What the owner does to memories. Each act can be undone as a whole. The audit log gets the ids
//! and hashes of the memories, but never their text.

use anyhow::{Context as _, Result, bail, ensure};

use super::detector::{MemoryField, find_in_fields};
use super::submission::reason_to_hold;
use super::{MemoryWriter, NewMemory, find, scope};
use crate::base::model::session::short_session_id;
use crate::base::model::{
    Memory, MemoryEvent, MemoryEventKind, MemoryFields, MemoryKind, MemoryStatus, Timestamp,
};
use crate::domain::requests::queue;
use crate::store::audit::{AuditEvent, AuditedMemories};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum MemoryDecision {
    Confirm,
    Pin,
    Unpin,
    Reject,
    Forget,
}

impl MemoryDecision {
    /// The start of a sentence that goes on with, for example, "memory 7".
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Confirm => "Confirmed",
            Self::Pin => "Pinned",
            Self::Unpin => "Unpinned",
            Self::Reject => "Marked as not true:",
            Self::Forget => "Forgot",
        }
    }

    fn audit_event(self) -> fn(AuditedMemories) -> AuditEvent {
        match self {
            Self::Confirm => AuditEvent::OwnerMemoryConfirm,
            Self::Pin => AuditEvent::OwnerMemoryPin,
            Self::Unpin => AuditEvent::OwnerMemoryUnpin,
            Self::Reject => AuditEvent::OwnerMemoryReject,
            Self::Forget => AuditEvent::OwnerMemoryForget,
        }
    }

    fn memory_event(self) -> MemoryEventKind {
        match self {
            Self::Confirm => MemoryEventKind::Confirmed,
            Self::Pin => MemoryEventKind::Pinned,
            Self::Unpin => MemoryEventKind::Unpinned,
            Self::Reject => MemoryEventKind::Rejected,
            Self::Forget => MemoryEventKind::Forgotten,
        }
    }
}

impl MemoryWriter<'_> {
    /// Applies one decision to several memories, and returns a sentence that says what was done.
    pub fn apply_decision(&mut self, decision: MemoryDecision, ids: &[i64]) -> Result<String> {
        let mut label = format!("{} {}", decision.past_tense(), describe_ids(ids));
        let mut ids = ids.to_vec();
        if decision == MemoryDecision::Reject {
            let copies = self.copies_of_all(&ids)?;
            if !copies.is_empty() {
                label += &format!(", and the same in {}", scope::describe_copies(&copies));
            }
            ids.extend(copies.iter().map(|copy| copy.id));
        }
        self.begin_act(&label, None)?;
        for &id in &ids {
            self.find_editable(id)?;
            self.record(id, [decision.memory_event()])?;
        }
        self.audit(decision.audit_event(), &ids)?;
        Ok(label)
    }

    /// Lists the copies that these memories have in other scopes, each once.
    fn copies_of_all(&self, ids: &[i64]) -> Result<Vec<Memory>> {
        let mut copies = Vec::new();
        for &id in ids {
            copies.extend(scope::copies_of(self.tx, &find(self.tx, id)?)?);
        }
        copies.retain(|copy| !ids.contains(&copy.id));
        copies.sort_by_key(|copy| copy.id);
        copies.dedup_by_key(|copy| copy.id);
        Ok(copies)
    }

    /// Forgets the memories that an agent session created. Where it only repeated a memory, its
    /// sighting stops counting.
    pub fn forget_session(&mut self, id_prefix: &str) -> Result<String> {
        let search = |prefix: &str| {
            let sessions = self.tx.sessions_starting_with(prefix)?;
            ensure!(
                !sessions.is_empty(),
                "no memory comes from a session with that id, so nothing was forgotten; \
                 `mudpuppy memory show ID` names a memory's sessions"
            );
            Ok(sessions)
        };
        let session = queue::find_by_prefix(
            id_prefix,
            search,
            |session| session,
            "session",
            "mudpuppy memory show ID",
        )?;
        let mut created = Vec::new();
        let mut repeated = Vec::new();
        for id in self.tx.seen_in_session(&session)? {
            if self.current_status(id)?.is_none() {
                continue;
            }
            if was_created_by(&self.tx.memory_events(id)?, &session) {
                created.push(id);
            } else {
                repeated.push(id);
            }
        }

        let short_session = short_session_id(&session);
        let label = format!("Forgot session {short_session}: {}", describe_ids(&created));
        self.begin_act(&label, None)?;
        for &id in &created {
            self.record(id, [MemoryEventKind::Forgotten])?;
        }
        for id in repeated {
            let session = session.clone();
            self.record(id, [MemoryEventKind::Unseen { session }])?;
        }
        self.audit(AuditEvent::OwnerMemoryForget, &created)?;
        Ok(label)
    }

    /// Adds a memory that the owner wrote, so it is confirmed even if it reads as an order.
    pub fn add_confirmed(&mut self, submission: NewMemory) -> Result<i64> {
        let duplicate = self.find_duplicate(&submission, submission.memory.project.as_deref())?;
        // What the owner rejected about some subject stays rejected. The new fact names none.
        let duplicate = duplicate
            .filter(|it| it.status() != MemoryStatus::Rejected || it.fields.subject.is_none());
        // The owner has not seen the context, source and tags that an agent gave a held or
        // rejected duplicate. They are overwritten, so that they are not confirmed with the text.
        let to_overwrite = duplicate
            .clone()
            .filter(|stored| !stored.status().is_shareable());
        self.begin_act("Added a memory", to_overwrite.as_ref())?;
        if let Some(stored) = to_overwrite {
            self.overwrite_with(stored, &submission)?;
        }
        let id = match duplicate {
            Some(stored) => {
                self.record(stored.id, [MemoryEventKind::Confirmed])?;
                stored.id
            }
            None => self.create(submission, [MemoryEventKind::Confirmed])?,
        };
        self.audit(AuditEvent::OwnerMemoryAdd, &[id])?;
        Ok(id)
    }

    /// Replaces a memory's text and confirms it. If the memory was held or rejected, any other
    /// field that reads as an order is cleared, so that it is not confirmed with the text.
    pub fn edit(&mut self, id: i64, content: &str) -> Result<String> {
        let mut stored = self.find_editable(id)?;
        let mut fields = stored.fields.clone();
        content.trim().clone_into(&mut fields.content);
        if !stored.status().is_shareable() {
            clear_orders_outside_content(&mut fields);
        }
        let project = stored.project.clone();
        let edited = NewMemory::new(fields, stored.kind, project, &self.tx.redactor)?;
        if let Some(duplicate) = self.find_duplicate(&edited, stored.project.as_deref())?
            && duplicate.id != id
        {
            bail!(
                "memory {} already says that; confirm it, and forget this one",
                duplicate.id
            );
        }

        let label = format!("Edited and confirmed memory {id}");
        self.begin_act(&label, Some(&stored))?;
        stored.updated_at = Timestamp::now();
        self.overwrite_with(stored, &edited)?;
        self.record(id, [MemoryEventKind::Confirmed])?;
        self.audit(AuditEvent::OwnerMemoryEdit, &[id])?;
        Ok(label)
    }

    /// Carries out an agent's approved request to supersede a confirmed memory.
    pub fn replace(&mut self, target: i64, successor: i64) -> Result<()> {
        self.begin_act(&format!("Replaced memory {target} with {successor}"), None)?;
        self.find_editable(target)?;
        self.find_editable(successor)?;
        self.record(target, [MemoryEventKind::Challenged { by: successor }])?;
        self.record(successor, [MemoryEventKind::Confirmed])?;
        self.audit(AuditEvent::OwnerMemoryConfirm, &[successor])
    }

    /// Follows the denial of a request to supersede `target`. Confirming it again clears the
    /// challenge, which could otherwise succeed later.
    pub fn dismiss_challenges(&self, target: i64) -> Result<()> {
        let is_confirmed = self.current_status(target)? == Some(MemoryStatus::Confirmed);
        self.record(target, is_confirmed.then_some(MemoryEventKind::Confirmed))
    }

    /// Undoes the latest act, and returns a sentence that names it.
    pub fn undo(&self) -> Result<String> {
        let undone = self
            .tx
            .undo_last_act()?
            .context("there is nothing to undo in memory")?;
        if let Some((before_edit, normalized_hash)) = undone.edited
            && self.tx.memory(before_edit.id)?.is_some()
        {
            self.overwrite(before_edit, &normalized_hash)?;
        }
        for (id, project) in &undone.moved {
            self.tx.set_memory_project(*id, project.as_deref())?;
        }
        self.audit(AuditEvent::OwnerMemoryUndo, &undone.touched)?;
        for &id in &undone.touched {
            self.update_after_undo(id)?;
        }
        Ok(format!("Undone: {}", undone.label))
    }

    fn update_after_undo(&self, id: i64) -> Result<()> {
        let events = self.tx.memory_events(id)?;
        // If no other event accounts for the memory, the undone act is what had added it.
        if !events.iter().any(can_add_a_memory) {
            return self.delete(id);
        }
        // The act that added an order also owned its `Held` event, so that is recorded again.
        let memory = self.tx.memory(id)?.context("an undone memory is missing")?;
        let reason = if events.iter().any(is_hold) {
            None
        } else {
            reason_to_hold(&memory.fields)
        };
        self.record(id, reason.map(|because| MemoryEventKind::Held { because }))
    }

    /// Starts an act, to which all later events of this writer belong. An act that overwrites a
    /// memory passes it as `before_edit`, so that undo can restore it.
    pub(super) fn begin_act(&mut self, label: &str, before_edit: Option<&Memory>) -> Result<()> {
        let normalized_hash = before_edit
            .map(|memory| self.tx.normalized_hash_of(memory.id))
            .transpose()?;
        let edited = before_edit.zip(normalized_hash.as_ref());
        let (act, forgotten_for_good) = self.tx.begin_act(label, edited)?;
        self.act = Some(act);
        for id in forgotten_for_good {
            self.delete(id)?;
        }
        Ok(())
    }

    pub(super) fn audit(
        &self,
        event: fn(AuditedMemories) -> AuditEvent,
        ids: &[i64],
    ) -> Result<()> {
        let mut hashes = Vec::new();
        for &id in ids {
            hashes.push(self.tx.memory(id)?.map(|memory| memory.content_hash));
        }
        let ids = ids.to_vec();
        self.tx
            .record(self.actor, event(AuditedMemories { ids, hashes }))?;
        Ok(())
    }

    fn overwrite_with(&self, stored: Memory, submission: &NewMemory) -> Result<()> {
        let memory = Memory {
            fields: submission.memory.fields.clone(),
            content_hash: submission.memory.content_hash.clone(),
            ..stored
        };
        self.overwrite(memory, &submission.normalized_hash)
    }

    /// Returns `None` for a memory that has been deleted or forgotten.
    fn current_status(&self, id: i64) -> Result<Option<MemoryStatus>> {
        let status = self.tx.memory(id)?.map(|memory| memory.status());
        Ok(status.filter(|status| *status != MemoryStatus::Forgotten))
    }

    /// Refuses an excerpt, which changes only with its file.
    pub(super) fn find_editable(&self, id: i64) -> Result<Memory> {
        let memory = find(self.tx, id)?;
        ensure!(
            memory.kind != MemoryKind::Excerpt,
            "memory {id} is an excerpt of {}; edit that file instead",
            memory.path.unwrap_or_default()
        );
        Ok(memory)
    }
}

fn clear_orders_outside_content(fields: &mut MemoryFields) {
    for finding in find_in_fields(fields) {
        match finding.field {
            MemoryField::Content => {}
            MemoryField::Subject => fields.subject = None,
            MemoryField::Context => fields.context = None,
            MemoryField::Tags => fields.tags.clear(),
            MemoryField::Source => fields.source = MemoryFields::default().source,
        }
    }
}

fn was_created_by(events: &[MemoryEvent], session: &str) -> bool {
    let first = events.iter().find(|event| !is_hold(event));
    match first.map(|event| &event.kind) {
        Some(MemoryEventKind::Seen { session: creator }) => creator == session,
        _ => false,
    }
}

fn is_hold(event: &MemoryEvent) -> bool {
    matches!(event.kind, MemoryEventKind::Held { .. })
}

fn can_add_a_memory(event: &MemoryEvent) -> bool {
    matches!(
        event.kind,
        MemoryEventKind::Seen { .. }
            | MemoryEventKind::Imported { .. }
            | MemoryEventKind::Confirmed
    )
}

pub(super) fn describe_ids(ids: &[i64]) -> String {
    match ids {
        [id] => format!("memory {id}"),
        _ => format!("{} memories", ids.len()),
    }
}
