//! Counts an agent's repeat of a fact in other words, which `memory_add` calls `confirms`.
//!
//! It adds one sighting and nothing else, so it can do no more than repeating the fact word for
//! word would.

use anyhow::{Result, ensure};

use super::likeness::{self, FactText};
use super::{MemoryWriter, NewMemory, SaveOutcome, find, history_of};
use crate::base::model::{Memory, MemoryKind, MemoryStatus, Timestamp};
use crate::base::text::terms;

impl MemoryWriter<'_> {
    /// Takes `submission` as a sighting of the memory `id`. Its own words are not stored.
    pub fn restate_for_agent(
        &self,
        submission: &NewMemory,
        project: &str,
        id: i64,
    ) -> Result<SaveOutcome> {
        let target = find(self.tx, id)?;
        ensure!(
            target.kind == MemoryKind::Fact,
            "`confirms`: memory {id} is not a fact; leave `confirms` out to save your own"
        );
        // This comes before the texts are compared, so that no reply hints at a withheld text.
        ensure!(
            target.status().is_shareable(),
            "`confirms`: memory {id} is {}, and only the owner can change that",
            target.status()
        );
        ensure!(
            target.status() != MemoryStatus::Superseded && !target.has_expired(Timestamp::now()),
            "`confirms`: memory {id} is no longer current; leave `confirms` out to save your own"
        );
        ensure!(
            submission.held_because.is_none(),
            "`confirms`: your text reads as an order, so it confirms nothing; state the fact"
        );
        let copy = self.find_duplicate(submission, Some(project))?;
        let copy = copy.filter(|copy| copy.id != id);
        ensure!(
            !copy
                .as_ref()
                .is_some_and(|copy| copy.status() == MemoryStatus::Rejected),
            "`confirms`: the owner marked your text as not true, so it confirms nothing"
        );
        ensure!(
            likeness::may_restate(&text_of(&submission.memory), &text_of(&target)),
            "`confirms`: your text does not say the same as memory {id}, so nothing was saved. \
             Leave `confirms` out to save it, or use `supersedes` if memory {id} is now wrong"
        );

        ensure!(
            says_all_of(&submission.memory.fields.content, &target.fields.content),
            "`confirms`: memory {id} says more than your text does, so nothing was saved. \
             Leave `confirms` out to save only what you know"
        );

        // An agent learns of a near match by saving its own words, which are then one too many.
        if let Some(copy) = copy
            && (target.project.is_none() || target.project == copy.project)
            && self.is_only_from_this_session(copy.id)?
        {
            self.delete(copy.id)?;
        }
        if history_of(self.tx, id)?.was_seen_by(self.session()) {
            return Ok(SaveOutcome::Repeated);
        }
        self.record(id, [self.sighting()])?;
        Ok(SaveOutcome::Restated)
    }

    fn is_only_from_this_session(&self, id: i64) -> Result<bool> {
        let events = self.tx.memory_events(id)?;
        let own_sighting = self.sighting();
        Ok(events.iter().all(|event| event.kind == own_sighting)
            && self.tx.challenged_by(id)?.is_empty())
    }
}

/// A repeat of half a fact must not lend trust to the other half. So it has to be nearly as long,
/// and to have each of the fact's addresses and paths.
fn says_all_of(repeat: &str, fact: &str) -> bool {
    let word_count = |text| terms::significant_phrases(text).len();
    let repeat_in_lower_case = repeat.to_lowercase();
    let mut addresses = fact.split_whitespace().filter(|it| it.contains(['@', '/']));
    word_count(repeat) * 3 >= word_count(fact) * 2
        && addresses.all(|address| {
            let address = address.trim_matches(|c: char| !c.is_alphanumeric());
            repeat_in_lower_case.contains(&address.to_lowercase())
        })
}

/// The scope is left out, because the agent has named the memory that it means.
fn text_of(memory: &Memory) -> FactText<'_> {
    FactText {
        id: memory.id,
        subject: memory.fields.subject.as_deref(),
        text: &memory.fields.content,
        project: None,
    }
}
