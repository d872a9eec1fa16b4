//! Stores a memory that an agent has saved: as a new one, or as one more sighting of a duplicate.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::normalize::normalized_hash;
use super::submission::{reason_to_hold, validate};
use super::trust::TrustLevel;
use super::{MemoryWriter, NewMemory, find, history_of};
use crate::base::model::{Memory, MemoryEventKind, MemoryKind, MemoryStatus, Timestamp};

/// Memories can supersede each other in a cycle, so a walk along successors needs a bound.
const MAX_SUCCESSORS: usize = 100;
const MAX_COLONS_IN_SUBJECT: usize = 2;

/// What became of a memory that an agent saved.
#[derive(Clone, Copy, PartialEq)]
pub enum SaveOutcome {
    Created,
    /// It was stored already, and this counts as a sighting of it.
    Repeated,
    /// It says in other words what is stored already, and counts as a new sighting of that.
    Restated,
    /// It was stored already, and this does not count as a sighting. Either the owner rejected the
    /// memory, or the repeat came with an order in another field.
    Ignored,
}

impl MemoryWriter<'_> {
    /// Saves a memory for an agent that works in `project`, and returns its id. `supersedes` is an
    /// older fact that the agent says this one replaces.
    pub fn save_for_agent(
        &self,
        mut submission: NewMemory,
        project: &str,
        supersedes: Option<&Memory>,
    ) -> Result<(i64, SaveOutcome)> {
        // As a global fact, it would reach the project in which the owner has called it not true.
        if let Some(rejected) = self.rejected_copy(&submission)? {
            let replaces_global = supersedes.is_some_and(|target| target.project.is_none());
            ensure!(
                !replaces_global || rejected.belongs_in(project),
                "the owner marked this as not true in another project, so it cannot replace a \
                 global fact; save it with scope project and without `supersedes`"
            );
            submission.memory.project = Some(project.to_owned());
        }
        let duplicate = self.find_duplicate(&submission, Some(project))?;
        if let Some(target) = supersedes {
            let successor = duplicate.as_ref().unwrap_or(&submission.memory);
            ensure_may_supersede(target, successor)?;
        }
        let (id, outcome) = match duplicate {
            Some(stored) => (stored.id, self.record_repeat(&stored, submission)?),
            None => (
                self.create(submission, [self.sighting()])?,
                SaveOutcome::Created,
            ),
        };
        if let Some(target) = supersedes
            && outcome != SaveOutcome::Ignored
        {
            self.challenge(target, &find(self.tx, id)?)?;
        }
        Ok((id, outcome))
    }

    /// Finds the stored memory that a submission repeats.
    ///
    /// A rejected memory that is visible in `project` matches whatever the submission's kind and
    /// scope are, so that an agent cannot get around a rejection by changing them.
    pub(super) fn find_duplicate(
        &self,
        submission: &NewMemory,
        project: Option<&str>,
    ) -> Result<Option<Memory>> {
        let mut duplicate = None;
        for stored in self.with_same_words(submission)? {
            let is_visible = stored.project.is_none() || stored.project.as_deref() == project;
            if stored.status() == MemoryStatus::Rejected && is_visible {
                return Ok(Some(stored));
            }
            if duplicate.is_none() && self.is_repeat_of(&submission.memory, &stored)? {
                duplicate = Some(stored);
            }
        }
        Ok(duplicate)
    }

    /// For a global submission, finds a memory in any project that says the same and is rejected.
    pub(super) fn rejected_copy(&self, submission: &NewMemory) -> Result<Option<Memory>> {
        if submission.memory.project.is_some() {
            return Ok(None);
        }
        let mut copies = self.with_same_words(submission)?.into_iter();
        Ok(copies.find(|stored| stored.status() == MemoryStatus::Rejected))
    }

    /// Lists the memories of any scope that have the submission's text and subject.
    fn with_same_words(&self, submission: &NewMemory) -> Result<Vec<Memory>> {
        let fields = &submission.memory.fields;
        let mut stored = self
            .tx
            .memories_with_normalized_hash(&submission.normalized_hash)?;
        stored.retain(|memory| memory.fields.may_share_subject(fields));
        if fields.subject.is_some() {
            return Ok(stored);
        }
        // If the same is known of Dana and of Sam, the bare text is about neither.
        let subjects = stored.iter().filter_map(|it| it.fields.subject.as_ref());
        if subjects.collect::<HashSet<_>>().len() > 1 {
            stored.retain(|memory| memory.fields.subject.is_none());
        }
        stored.extend(self.with_statement(&fields.content)?);
        Ok(stored)
    }

    /// Lists the memories that the digest shows as `statement`, with their subject before a colon.
    fn with_statement(&self, statement: &str) -> Result<Vec<Memory>> {
        let mut found = Vec::new();
        for (colon, separator) in statement
            .match_indices(": ")
            .take(MAX_COLONS_IN_SUBJECT + 1)
        {
            let subject = normalized_hash(&statement[..colon]);
            let text = normalized_hash(&statement[colon + separator.len()..]);
            let mut stored = self.tx.memories_with_normalized_hash(&text)?;
            stored.retain(|it| {
                it.fields.subject.as_deref().map(normalized_hash).as_ref() == Some(&subject)
            });
            found.extend(stored);
        }
        Ok(found)
    }

    /// Both memories are known to have the same normalised text.
    fn is_repeat_of(&self, new: &Memory, stored: &Memory) -> Result<bool> {
        let covers_scope = stored.project.is_none() || stored.project == new.project;
        if stored.kind != new.kind || !covers_scope {
            return Ok(false);
        }
        // The same work done again in a later session deserves a journal entry of its own.
        Ok(new.kind != MemoryKind::Journal
            || stored.status() == MemoryStatus::Held
            || stored.created_at == new.created_at
            || history_of(self.tx, stored.id)?.was_seen_by(self.session()))
    }

    fn record_repeat(&self, stored: &Memory, repeat: NewMemory) -> Result<SaveOutcome> {
        let history = history_of(self.tx, stored.id)?;
        let level = history.level();
        let adds_order = repeat.held_because.is_some()
            && !history.was_ever_held()
            && level != TrustLevel::Confirmed;
        if level == TrustLevel::Rejected || adds_order {
            return Ok(SaveOutcome::Ignored);
        }
        let is_undecided = matches!(level, TrustLevel::Inferred | TrustLevel::Active);
        if is_undecided && stored.project == repeat.memory.project {
            self.merge_fields(stored, repeat)?;
        }
        let is_new_session = !history.was_seen_by(self.session());
        self.record(stored.id, is_new_session.then(|| self.sighting()))?;
        Ok(SaveOutcome::Repeated)
    }

    /// Lets a repeat add tags and a missing context, raise the importance and put off the expiry.
    fn merge_fields(&self, stored: &Memory, repeat: NewMemory) -> Result<()> {
        let added = repeat.memory.fields;
        let mut fields = stored.fields.clone();
        for tag in added.tags {
            if !fields.tags.contains(&tag) {
                fields.tags.push(tag);
            }
        }
        // Tags that were fine separately can be too many together, or can spell out an order.
        if validate(&fields).is_err() || reason_to_hold(&fields).is_some() {
            fields.tags.clone_from(&stored.fields.tags);
        }
        fields.importance = fields.importance.max(added.importance);
        fields.context = fields.context.or(added.context);
        fields.expires_at = merged_expiry(stored, added.expires_at);
        if fields == stored.fields {
            return Ok(());
        }
        let merged = Memory {
            fields,
            updated_at: Timestamp::now(),
            ..stored.clone()
        };
        self.overwrite(merged, &self.tx.normalized_hash_of(stored.id)?)
    }

    /// Records the claim that `successor` replaces `target`. `trust` decides whether it does.
    fn challenge(&self, target: &Memory, successor: &Memory) -> Result<()> {
        if self.can_reinstate(successor, target)? {
            self.record(successor.id, [MemoryEventKind::Reinstated])?;
        } else if let Some(newer) = successor.trust.superseded_by {
            bail!(
                "that is memory {}, which {newer} has superseded; only the owner can bring it back",
                successor.id
            );
        }
        let challenge = MemoryEventKind::Challenged { by: successor.id };
        self.record(target.id, [challenge])
    }

    /// A fact can change back. `older` then becomes current again in place of `newer`, so that the
    /// two do not supersede each other.
    fn can_reinstate(&self, older: &Memory, newer: &Memory) -> Result<bool> {
        let history = history_of(self.tx, older.id)?;
        let changes_back =
            history.is_challenged_by(newer.id) || self.has_successor(older, newer.id)?;
        Ok(changes_back
            && history.level() != TrustLevel::Confirmed
            && history.level() >= history_of(self.tx, newer.id)?.level())
    }

    /// Says whether `id` has superseded `memory`, directly or through other memories.
    fn has_successor(&self, memory: &Memory, id: i64) -> Result<bool> {
        let mut next = memory.trust.superseded_by;
        for _ in 0..MAX_SUCCESSORS {
            let Some(successor) = next else { break };
            if successor == id {
                return Ok(true);
            }
            next = find(self.tx, successor)?.trust.superseded_by;
        }
        Ok(false)
    }

    pub(super) fn session(&self) -> &str {
        self.actor.session.as_deref().unwrap_or_default()
    }

    pub(super) fn sighting(&self) -> MemoryEventKind {
        MemoryEventKind::Seen {
            session: self.session().to_owned(),
        }
    }
}

/// A repeat never shortens a memory's life, and it revives a memory that has expired.
fn merged_expiry(stored: &Memory, requested: Option<Timestamp>) -> Option<Timestamp> {
    let current = stored.fields.expires_at?;
    if stored.has_expired(Timestamp::now()) {
        return requested;
    }
    Some(requested.map_or(current, |requested| requested.max(current)))
}

fn ensure_may_supersede(target: &Memory, successor: &Memory) -> Result<()> {
    let id = target.id;
    ensure!(
        id != successor.id,
        "that is the same memory as {id}, and a memory cannot supersede itself"
    );
    ensure!(
        target.kind == MemoryKind::Fact,
        "memory {id} is not a fact, so it cannot be superseded"
    );
    ensure!(
        target.status().is_shareable(),
        "memory {id} is {}, and only the owner can change it",
        target.status()
    );
    ensure!(
        successor.project.is_none() || successor.project == target.project,
        "memory {id} is global, and one project's fact cannot supersede it; use scope global"
    );
    Ok(())
}
