//! What the owner does to memories. Each act is audited by ids and hashes, and can be undone as a whole.

use anyhow::{Context as _, Result, bail, ensure};

use super::detector::detect;
use super::{MemoryWriter, Submission, find};
use crate::base::model::{Memory, MemoryEventKind, MemoryFields, MemoryKind, Timestamp, short_id};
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

    fn happening(self) -> MemoryEventKind {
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
    /// Returns what was done, in a sentence.
    pub fn rule(&mut self, verdict: MemoryDecision, ids: &[i64]) -> Result<String> {
        let label = format!("{} {}", verdict.past_tense(), named(ids));
        self.begin(&label, None)?;
        for &id in ids {
            self.own_memory(id)?;
            self.record(id, [verdict.happening()])?;
        }
        self.audit(verdict.audit_event(), ids).map(|()| label)
    }

    /// Forgets what the session was first to say. For the rest, its sighting stops counting.
    pub fn forget_session(&mut self, prefix: &str) -> Result<String> {
        let search = |prefix: &str| self.tx.sessions_starting_with(prefix);
        let session = queue::by_prefix(
            prefix,
            search,
            |session| session,
            "session",
            "mudpuppy memory show ID",
        )?;
        let (mut own, mut echoed) = (Vec::new(), Vec::new());
        for id in self
            .tx
            .seen_in_session(&session)?
            .into_iter()
            .filter(|id| find(self.tx, *id).is_ok())
        {
            let first = self
                .tx
                .memory_events(id)?
                .into_iter()
                .find(|event| !matches!(event.kind, MemoryEventKind::Held { .. }));
            let is_its_own = first.is_some_and(|first| {
                first.kind
                    == MemoryEventKind::Seen {
                        session: session.clone(),
                    }
            });
            if is_its_own { &mut own } else { &mut echoed }.push(id);
        }
        let label = format!("Forgot session {}: {}", short_id(&session), named(&own));
        self.begin(&label, None)?;
        own.iter()
            .try_for_each(|id| self.record(*id, [MemoryEventKind::Forgotten]))?;
        echoed.iter().try_for_each(|id| {
            self.record(
                *id,
                [MemoryEventKind::Unseen {
                    session: session.clone(),
                }],
            )
        })?;
        self.audit(AuditEvent::OwnerMemoryForget, &own)
            .map(|()| label)
    }

    /// The owner's own words need no second look.
    pub fn add_confirmed(&mut self, submission: Submission) -> Result<i64> {
        let known = self.known(&submission, submission.memory.project.as_deref())?;
        self.begin(
            "Added a memory",
            known
                .as_ref()
                .filter(|known| !known.status().is_shareable()),
        )?;
        let id = match known {
            // What an agent attached to a held or rejected copy has not been seen, so it is replaced.
            Some(known) if !known.status().is_shareable() => {
                let fields = submission.memory.fields;
                self.tx.update_memory(
                    &self.tx.redactor.mask_record(Memory {
                        fields,
                        content_hash: submission.memory.content_hash,
                        ..known
                    }),
                    &submission.sameness,
                )?;
                self.record(known.id, [MemoryEventKind::Confirmed])
                    .map(|()| known.id)?
            }
            Some(known) => self
                .record(known.id, [MemoryEventKind::Confirmed])
                .map(|()| known.id)?,
            None => self.create(submission, [MemoryEventKind::Confirmed])?,
        };
        self.audit(AuditEvent::OwnerMemoryAdd, &[id]).map(|()| id)
    }

    /// Editing confirms the text. An order in another field is dropped, not confirmed along with it.
    pub fn edit(&mut self, id: i64, content: &str) -> Result<String> {
        let old = self.own_memory(id)?;
        let is_harmless = |text: &str| old.status().is_shareable() || detect(text).is_none();
        let fields = MemoryFields {
            content: content.trim().to_owned(),
            context: old
                .fields
                .context
                .clone()
                .filter(|context| is_harmless(context)),
            source: if is_harmless(&old.fields.source) {
                old.fields.source.clone()
            } else {
                MemoryFields::default().source
            },
            tags: if is_harmless(&old.fields.tags.join(", ")) {
                old.fields.tags.clone()
            } else {
                Vec::new()
            },
            ..old.fields.clone()
        };
        let new = Submission::new(fields, old.kind, old.project.clone(), &self.tx.redactor)?;
        if let Some(other) = self
            .known(&new, old.project.as_deref())?
            .filter(|other| other.id != id)
        {
            bail!(
                "memory {} already says that; confirm it, and forget this one",
                other.id
            );
        }
        let label = format!("Edited and confirmed memory {id}");
        self.begin(&label, Some(&old))?;
        let Memory {
            fields,
            content_hash,
            ..
        } = new.memory;
        self.tx.update_memory(
            &self.tx.redactor.mask_record(Memory {
                fields,
                content_hash,
                updated_at: Timestamp::now(),
                ..old
            }),
            &new.sameness,
        )?;
        self.record(id, [MemoryEventKind::Confirmed])?;
        self.audit(AuditEvent::OwnerMemoryEdit, &[id])
            .map(|()| label)
    }

    /// The owner's yes to an agent's wish to supersede a confirmed memory.
    pub fn replace(&mut self, target: i64, successor: i64) -> Result<()> {
        self.begin(&format!("Replaced memory {target} with {successor}"), None)?;
        [target, successor]
            .into_iter()
            .try_for_each(|id| self.own_memory(id).map(drop))?;
        self.record(target, [MemoryEventKind::Challenged { by: successor }])?;
        self.record(successor, [MemoryEventKind::Confirmed])?;
        self.audit(AuditEvent::OwnerMemoryConfirm, &[successor])
    }

    /// The owner's no: confirming the old memory again clears the claim on it.
    pub fn uphold(&self, target: i64) -> Result<()> {
        let stands = find(self.tx, target)
            .is_ok_and(|memory| memory.status() == crate::base::model::MemoryStatus::Confirmed);
        self.record(target, stands.then_some(MemoryEventKind::Confirmed))
    }

    pub fn undo(&self) -> Result<String> {
        let undone = self
            .tx
            .take_back_act()?
            .context("there is nothing to undo in memory")?;
        if let Some((memory, sameness)) = &undone.edited
            && self.tx.memory(memory.id)?.is_some()
        {
            self.tx
                .update_memory(&self.tx.redactor.mask_record(memory.clone()), sameness)?;
        }
        self.audit(AuditEvent::OwnerMemoryUndo, &undone.touched)?;
        for &id in &undone.touched {
            let events = self.tx.memory_events(id)?;
            // The act itself had brought it in, and no agent has said it since.
            if !events.iter().any(|event| {
                matches!(
                    event.kind,
                    MemoryEventKind::Seen { .. }
                        | MemoryEventKind::Imported { .. }
                        | MemoryEventKind::Confirmed
                )
            }) {
                self.delete(id)?;
                continue;
            }
            // Undoing an addition also takes away the note that it reads as an order.
            let memory = self.tx.memory(id)?.context("an undone memory is missing")?;
            let has_note = events
                .iter()
                .any(|event| matches!(event.kind, MemoryEventKind::Held { .. }));
            let because = super::intake::order_in(&memory.fields).filter(|_| !has_note);
            self.record(id, because.map(|because| MemoryEventKind::Held { because }))?;
        }
        Ok(format!("Undone: {}", undone.label))
    }

    pub(super) fn begin(&mut self, label: &str, edited: Option<&Memory>) -> Result<()> {
        let sameness = edited
            .map(|memory| self.tx.sameness_of(memory.id))
            .transpose()?;
        let (act, beyond_undo) = self.tx.begin_act(label, edited.zip(sameness.as_ref()))?;
        self.act = Some(act);
        beyond_undo.into_iter().try_for_each(|id| self.delete(id))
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
            .record(self.by, event(AuditedMemories { ids, hashes }))?;
        Ok(())
    }

    fn own_memory(&self, id: i64) -> Result<Memory> {
        let memory = find(self.tx, id)?;
        ensure!(
            memory.kind != MemoryKind::Excerpt,
            "memory {id} is an excerpt of {}; edit that file instead",
            memory.path.unwrap_or_default()
        );
        Ok(memory)
    }
}

fn named(ids: &[i64]) -> String {
    match ids {
        [id] => format!("memory {id}"),
        _ => format!("{} memories", ids.len()),
    }
}
