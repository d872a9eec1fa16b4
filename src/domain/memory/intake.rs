//! Taking a memory in from an agent: check it, mask it, recognise a repeat, hold an order.

use anyhow::{Result, bail, ensure};

use super::detector::detect;
use super::normalize::sameness;
use super::trust::Trust;
use super::{MemoryWriter, find, folded};
use crate::base::model::{
    Memory, MemoryEventKind, MemoryFields, MemoryKind, MemoryStatus, Sha256Hash, Timestamp,
};
use crate::base::text::redact::Redactor;

const SIZE_LIMIT: usize = 32 << 10;
const TAG_LIMIT: usize = 64;
/// March 1973 in milliseconds, and the year 5138 in seconds.
const EARLIEST_MILLISECONDS: i64 = 100_000_000_000;

/// A memory that has been checked and masked, and is not stored yet.
pub struct Submission {
    pub(super) memory: Memory,
    pub(super) sameness: Sha256Hash,
    pub(super) held_because: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Intake {
    Created,
    Repeated,
    /// A repeat of something that the owner called not true, or one that came with an order attached.
    TurnedAway,
}

/// Every field through which an author's words can reach a later session.
pub fn text_fields(fields: &MemoryFields) -> [(&'static str, String); 4] {
    let MemoryFields {
        content,
        context,
        tags,
        source,
        ..
    } = fields;
    [
        ("text", content.clone()),
        ("context", context.clone().unwrap_or_default()),
        ("tags", tags.join(", ")),
        ("source", source.clone()),
    ]
}

/// Why these fields have to be held, if they do. It quotes none of them.
pub(super) fn order_in(fields: &MemoryFields) -> Option<String> {
    let mut texts = text_fields(fields).into_iter().chain(
        fields
            .tags
            .iter()
            .flat_map(|tag| tag.split('/'))
            .map(|name| ("tags", name.to_owned())),
    );
    texts.find_map(|(door, text)| {
        let subject = if door == "tags" {
            "a tag or file name".to_owned()
        } else {
            format!("its {door}")
        };
        Some(format!("{subject} {}", detect(&text)?.reason))
    })
}

impl Submission {
    /// `project` is the one that it is tied to, if any.
    pub fn new(
        fields: MemoryFields,
        kind: MemoryKind,
        project: Option<String>,
        redactor: &Redactor,
    ) -> Result<Self> {
        check(&fields).map(|()| Self::of_any_size(fields, kind, project, redactor))
    }

    fn of_any_size(
        mut fields: MemoryFields,
        kind: MemoryKind,
        project: Option<String>,
        redactor: &Redactor,
    ) -> Self {
        let (content_hash, sameness) = (Sha256Hash::of(&fields.content), sameness(&fields.content));
        fields.context = fields.context.filter(|context| !context.trim().is_empty());
        fields.tags.retain(|tag| !tag.trim().is_empty());
        for text in [&mut fields.content, &mut fields.source]
            .into_iter()
            .chain(&mut fields.context)
            .chain(&mut fields.tags)
        {
            *text = redactor.mask(&text.replace("\r\n", "\n")).into_inner();
        }
        let held_because = order_in(&fields);
        let memory = Memory {
            project,
            ..Memory::new(fields, content_hash, kind)
        };
        Self {
            memory,
            sameness,
            held_because,
        }
    }
}

fn check(fields: &MemoryFields) -> Result<()> {
    ensure!(
        !fields.content.trim().is_empty(),
        "the memory's text is blank; write the fact in a sentence"
    );
    let others = fields
        .context
        .iter()
        .chain(&fields.tags)
        .chain([&fields.source])
        .map(String::len)
        .sum::<usize>();
    ensure!(
        fields.content.len() <= SIZE_LIMIT && others <= SIZE_LIMIT,
        "the memory is over the limit of 32 KiB; keep one fact in each"
    );
    ensure!(
        fields.tags.len() <= TAG_LIMIT,
        "a memory has at most {TAG_LIMIT} tags or files"
    );
    ensure!(
        (1..=10).contains(&fields.importance),
        "`importance` is a whole number from 1 to 10"
    );
    ensure!(
        (0.0..=1.0).contains(&fields.confidence),
        "`confidence` is a number from 0 to 1"
    );
    if let Some(Timestamp(expiry @ ..EARLIEST_MILLISECONDS)) = fields.expires_at {
        bail!(
            "`expiresAt` is in Unix milliseconds, and {expiry} looks like seconds; multiply it by 1000, or leave it out"
        );
    }
    Ok(())
}

fn may_supersede(target: &Memory, successor: &Memory) -> Result<()> {
    let id = target.id;
    ensure!(
        id != successor.id,
        "that is the same memory as {id}, so it cannot supersede it"
    );
    ensure!(
        target.kind == MemoryKind::Fact,
        "memory {id} is not a fact, so it cannot be superseded"
    );
    ensure!(
        target.status().is_shareable(),
        "memory {id} is {}, and only the owner can deal with it",
        target.status()
    );
    ensure!(
        successor.project.is_none() || successor.project == target.project,
        "memory {id} is global, and one project's fact cannot supersede it; use scope global"
    );
    Ok(())
}

impl MemoryWriter<'_> {
    /// An agent in `project` has come across this, and may say that it replaces `older`.
    pub fn observe(
        &self,
        submission: Submission,
        project: &str,
        older: Option<&Memory>,
    ) -> Result<(i64, Intake)> {
        let known = self.known(&submission, Some(project))?;
        older
            .map(|older| may_supersede(older, known.as_ref().unwrap_or(&submission.memory)))
            .transpose()?;
        let (id, intake) = self.take_in(submission, known)?;
        if let Some(older) = older.filter(|_| intake != Intake::TurnedAway) {
            self.challenge(older, &find(self.tx, id)?)?;
        }
        Ok((id, intake))
    }

    /// A memory of the TypeScript mudpuppy, which has its line in a daily log already. Returns its id, and whether it is held.
    pub fn adopt(&self, fields: MemoryFields, created_at: Timestamp) -> Result<(i64, bool)> {
        let Submission {
            mut memory,
            sameness,
            held_because,
        } = Submission::of_any_size(fields, MemoryKind::Fact, None, &self.tx.redactor);
        memory.created_at = created_at;
        let (id, is_held) = (
            self.tx
                .insert_memory(&self.tx.redactor.mask_record(memory.clone()), &sameness)?,
            held_because.is_some(),
        );
        let logged = (!is_held).then(|| super::daily_log::entry_for(&self.workspace, &memory));
        self.tx.store_trust(id, &memory.trust, logged.as_ref())?;
        let held = held_because.map(|because| MemoryEventKind::Held { because });
        self.record(
            id,
            held.into_iter().chain([MemoryEventKind::Imported {
                seen: 1,
                active: false,
            }]),
        )
        .map(|()| (id, is_held))
    }

    fn take_in(&self, submission: Submission, known: Option<Memory>) -> Result<(i64, Intake)> {
        let session = self.by.session.clone().unwrap_or_default();
        let Some(known) = known else {
            return Ok((
                self.create(submission, [MemoryEventKind::Seen { session }])?,
                Intake::Created,
            ));
        };
        let own = folded(self.tx, known.id)?;
        let repeats_what_was_let_through = submission.held_because.is_none()
            || self.was_ever_held(known.id)?
            || own.trust() == Trust::Confirmed;
        if own.trust() == Trust::Rejected || !repeats_what_was_let_through {
            return Ok((known.id, Intake::TurnedAway));
        }
        if matches!(own.trust(), Trust::Inferred | Trust::Active)
            && known.project == submission.memory.project
        {
            self.enrich(&known, submission.memory.fields, &submission.sameness)?;
        }
        self.record(
            known.id,
            (!own.was_seen_by(&session)).then_some(MemoryEventKind::Seen { session }),
        )?;
        Ok((known.id, Intake::Repeated))
    }

    /// Puts on record that `successor` claims to replace `target`. Whether it does is up to the fold.
    fn challenge(&self, target: &Memory, successor: &Memory) -> Result<()> {
        let id = target.id;
        let own = folded(self.tx, successor.id)?;
        // Things change back. Then the older fact returns, rather than the two superseding each other.
        let turns_back = own.challengers().any(|by| by == id) || self.leads_to(successor, id)?;
        let can_return = turns_back
            && own.trust() != Trust::Confirmed
            && own.trust() >= folded(self.tx, id)?.trust();
        if can_return {
            self.record(successor.id, [MemoryEventKind::Reinstated])?;
        } else if let Some(by) = successor.trust.superseded_by {
            bail!(
                "that is memory {}, which {by} has superseded; only the owner can bring it back",
                successor.id
            );
        }
        self.record(id, [MemoryEventKind::Challenged { by: successor.id }])
    }

    pub(super) fn create(
        &self,
        submission: Submission,
        happenings: impl IntoIterator<Item = MemoryEventKind>,
    ) -> Result<i64> {
        let id = self.tx.insert_memory(
            &self.tx.redactor.mask_record(submission.memory.clone()),
            &submission.sameness,
        )?;
        let held = submission
            .held_because
            .map(|because| MemoryEventKind::Held { because });
        self.record(id, held.into_iter().chain(happenings))
            .map(|()| id)
    }

    /// The memory that this repeats. "Not true" reaches across kind and scope, so that neither gets round it.
    pub(super) fn known(
        &self,
        submission: &Submission,
        project: Option<&str>,
    ) -> Result<Option<Memory>> {
        let new = &submission.memory;
        let mut repeated = None;
        for old in self.tx.memories_alike(&submission.sameness)? {
            if old.status() == MemoryStatus::Rejected
                && (old.project.is_none() || old.project.as_deref() == project)
            {
                return Ok(Some(old));
            }
            let covers_it =
                old.kind == new.kind && (old.project.is_none() || old.project == new.project);
            // The same work done on another day is another journal entry.
            let is_same_occasion = new.kind != MemoryKind::Journal
                || old.status() == MemoryStatus::Held
                || old.created_at == new.created_at
                || folded(self.tx, old.id)?
                    .was_seen_by(self.by.session.as_deref().unwrap_or_default());
            repeated = repeated.or((covers_it && is_same_occasion).then_some(old));
        }
        Ok(repeated)
    }

    fn was_ever_held(&self, id: i64) -> Result<bool> {
        Ok(self
            .tx
            .memory_events(id)?
            .iter()
            .any(|event| matches!(event.kind, MemoryEventKind::Held { .. })))
    }

    /// A repeat may add tags, raise the importance and extend the life of what the owner has not ruled on.
    fn enrich(&self, known: &Memory, repeat: MemoryFields, sameness: &Sha256Hash) -> Result<()> {
        let mut fields = known.fields.clone();
        for tag in repeat.tags {
            if !fields.tags.contains(&tag) {
                fields.tags.push(tag);
            }
        }
        // Tags that were harmless apart may not be together.
        if check(&fields).is_err() || order_in(&fields).is_some() {
            fields.tags.clone_from(&known.fields.tags);
        }
        fields.importance = fields.importance.max(repeat.importance);
        fields.context = fields.context.or(repeat.context);
        fields.expires_at = match fields.expires_at {
            Some(_) if known.has_expired(Timestamp::now()) => repeat.expires_at,
            Some(expiry) => Some(repeat.expires_at.map_or(expiry, |later| later.max(expiry))),
            None => None,
        };
        if fields == known.fields {
            return Ok(());
        }
        self.tx.update_memory(
            &self.tx.redactor.mask_record(Memory {
                fields,
                updated_at: Timestamp::now(),
                ..known.clone()
            }),
            sameness,
        )
    }

    /// Whether `id` is among the successors of `memory`.
    fn leads_to(&self, memory: &Memory, id: i64) -> Result<bool> {
        let mut next = memory.trust.superseded_by;
        for _ in 0..100 {
            match next {
                Some(successor) if successor != id => {
                    next = find(self.tx, successor)?.trust.superseded_by
                }
                found => return Ok(found.is_some()),
            }
        }
        Ok(false)
    }
}
