//! The review of facts that repeat or contradict each other. `likeness` finds the pairs, and only
//! the owner settles one.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::likeness::{self, FactText, LikelyPair};
use super::{MemoryWriter, NewMemory, find, supersession_targets};
use crate::base::model::{
    Memory, MemoryEventKind, MemoryFields, MemoryKind, MemoryStatus, Timestamp,
};
use crate::store::Store;
use crate::store::audit::AuditEvent;

/// What the owner keeps of a pair.
#[derive(Clone, Debug, PartialEq)]
pub enum PairChoice {
    First,
    Second,
    Both,
    /// A text of the owner's, in place of both.
    Merged(String),
}

/// Lists the pairs that the owner has not settled, those most worth a look first.
pub fn unsettled(store: &Store) -> Result<Vec<LikelyPair>> {
    let kept = FxHashSet::from_iter(store.kept_pairs()?);
    let facts = store.current_facts(Timestamp::now())?;
    let texts: Vec<_> = facts
        .iter()
        .map(|fact| FactText {
            id: fact.id,
            subject: fact.subject.as_deref(),
            text: &fact.content,
            project: fact.project.as_deref(),
        })
        .collect();
    Ok(likeness::likely_pairs(&texts, |older, newer| {
        kept.contains(&(older, newer)) && kept.contains(&(newer, older))
    }))
}

/// The text from which the owner writes a merged fact: both facts, one on each line.
pub fn merge_draft(store: &Store, [one, other]: [i64; 2]) -> Result<String> {
    let one = find(store, one)?.fields;
    let other = find(store, other)?.fields;
    // A subject that both have stays the merged fact's subject.
    if one.subject == other.subject {
        return Ok(format!("{}\n{}\n", one.content, other.content));
    }
    Ok(format!("{}\n{}\n", one.statement(), other.statement()))
}

impl MemoryWriter<'_> {
    /// Confirms `winner`, and has it supersede `loser`.
    pub fn keep_one(&mut self, winner: i64, loser: i64) -> Result<String> {
        let pair = self.find_pair(winner, loser)?;
        self.ensure_replaces_no_other(winner, loser)?;
        let mut label = format!("Kept memory {winner}, which supersedes {loser}");
        let [kept, _] = &pair;
        if let Some(expiry) = kept.fields.expires_at {
            label += &format!(" and expires {}", expiry.date_and_time());
        }
        self.begin_act(&label, None)?;
        self.supersede(&pair, winner)?;
        self.audit(AuditEvent::OwnerMemoryKeep, &[winner, loser])?;
        Ok(label)
    }

    /// Takes the pair out of the review. This confirms neither.
    pub fn keep_both(&mut self, one: i64, other: i64) -> Result<String> {
        let [first, second] = self.find_pair(one, other)?;
        let label = format!("Kept both memory {one} and memory {other}");
        self.begin_act(&label, None)?;
        for (memory, beside) in [(first, other), (second, one)] {
            let hash = memory.content_hash;
            self.record(memory.id, [MemoryEventKind::Kept { beside, hash }])?;
        }
        self.audit(AuditEvent::OwnerMemoryKeepBoth, &[one, other])?;
        Ok(label)
    }

    /// Adds the owner's `text` as a confirmed fact that supersedes both.
    pub fn merge(&mut self, one: i64, other: i64, text: &str) -> Result<String> {
        let pair = self.find_pair(one, other)?;
        let [first, second] = &pair;
        // The merged fact has to reach every agent that either of the two did.
        let scope = first
            .project
            .clone()
            .filter(|_| first.project == second.project);
        let fields = merged_fields(first, second, text);
        let merged = NewMemory::new(fields, MemoryKind::Fact, scope.clone(), &self.tx.redactor)?;
        match self.find_duplicate(&merged, scope.as_deref())? {
            Some(same) if same.id == one => return self.keep_one(one, other),
            Some(same) if same.id == other => return self.keep_one(other, one),
            Some(same) => bail!(
                "memory {} already says that; word the merged fact differently",
                same.id
            ),
            None => {}
        }

        let label = format!("Merged memories {one} and {other}");
        self.begin_act(&label, None)?;
        let id = self.create(merged, [])?;
        self.supersede(&pair, id)?;
        self.audit(AuditEvent::OwnerMemoryMerge, &[id, one, other])?;
        Ok(format!("{label} into {id}"))
    }

    /// Confirming `winner` would also settle an agent's claim that it replaces some third memory,
    /// which the review does not show.
    fn ensure_replaces_no_other(&self, winner: i64, loser: i64) -> Result<()> {
        for id in supersession_targets(self.tx, winner)? {
            let successor = find(self.tx, id)?.trust.superseded_by;
            ensure!(
                id == loser || successor == Some(winner),
                "an agent says that memory {winner} also replaces memory {id}, so nothing was done; \
                 confirm one of those two first"
            );
        }
        Ok(())
    }

    /// Confirms `winner` in place of the pair's others. It takes over a pin from any of them.
    fn supersede(&self, pair: &[Memory; 2], winner: i64) -> Result<()> {
        for loser in pair.iter().filter(|memory| memory.id != winner) {
            self.record(loser.id, [MemoryEventKind::Challenged { by: winner }])?;
        }
        let decision = if pair.iter().any(|memory| memory.trust.pinned) {
            MemoryEventKind::Pinned
        } else {
            MemoryEventKind::Confirmed
        };
        self.record(winner, [decision])
    }

    /// Another console may have settled either of them since the pair was shown.
    fn find_pair(&self, one: i64, other: i64) -> Result<[Memory; 2]> {
        ensure!(one != other, "give the ids of two different memories");
        let pair = [self.find_editable(one)?, self.find_editable(other)?];
        for memory in &pair {
            let id = memory.id;
            let status = memory.status();
            ensure!(
                memory.kind == MemoryKind::Fact,
                "memory {id} is a journal entry; only facts can be compared"
            );
            ensure!(
                status.is_shareable() && status != MemoryStatus::Superseded,
                "memory {id} is {status}, so nothing was done; confirm it first if it is true"
            );
        }
        let [first, second] = &pair;
        ensure!(
            first
                .project
                .as_ref()
                .is_none_or(|own| second.belongs_in(own)),
            "memories {one} and {other} are for different projects, so no agent sees both"
        );
        Ok(pair)
    }
}

/// Only what the owner has seen is carried over, which leaves out the contexts and the tags.
fn merged_fields(one: &Memory, other: &Memory, text: &str) -> MemoryFields {
    let subject = one.fields.subject.clone();
    MemoryFields {
        content: text.trim().to_owned(),
        subject: subject.filter(|_| one.fields.subject == other.fields.subject),
        entry_type: other.fields.entry_type,
        source: "owner".to_owned(),
        importance: one.fields.importance.max(other.fields.importance),
        ..MemoryFields::default()
    }
}
