//! Works out how far a memory is trusted. That depends only on its events, and on the events of
//! the memories that claim to supersede it.

use std::collections::BTreeSet;

use crate::base::model::{MemoryEvent, MemoryEventKind, MemoryStatus, TrustState};

/// A fact becomes active once this many agent sessions have saved it.
const SIGHTINGS_TO_ACTIVATE: u32 = 2;

/// How far a memory is trusted, whether or not it is superseded. The lowest level comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TrustLevel {
    Forgotten,
    Rejected,
    Held,
    Inferred,
    Active,
    Confirmed,
}

impl From<TrustLevel> for MemoryStatus {
    fn from(level: TrustLevel) -> Self {
        match level {
            TrustLevel::Forgotten => Self::Forgotten,
            TrustLevel::Rejected => Self::Rejected,
            TrustLevel::Held => Self::Held,
            TrustLevel::Inferred => Self::Inferred,
            TrustLevel::Active => Self::Active,
            TrustLevel::Confirmed => Self::Confirmed,
        }
    }
}

/// Another memory's claim to supersede this one.
#[derive(Clone, Debug)]
struct Challenge {
    challenger: i64,
    /// Where the claim stands among the events of all memories.
    position: i64,
    /// The challenger has to reach the level that this memory had at the time of the claim.
    required_level: TrustLevel,
}

impl Challenge {
    fn is_won_by(&self, challenger: &TrustHistory) -> bool {
        if self.required_level != TrustLevel::Confirmed {
            return challenger.level() >= self.required_level;
        }
        // The owner has to confirm the challenger after the claim. Otherwise an agent could
        // supersede a confirmed fact by repeating any other confirmed fact.
        challenger.owner_level.is_some_and(|decided| {
            decided.level == TrustLevel::Confirmed && decided.position > self.position
        })
    }
}

/// The level that the owner gave a memory.
#[derive(Clone, Copy, Debug)]
struct OwnerLevel {
    level: TrustLevel,
    /// Where the owner's decision stands among the events of all memories.
    position: i64,
}

/// What the events of one memory add up to.
#[derive(Clone, Debug, Default)]
pub struct TrustHistory {
    sessions: BTreeSet<String>,
    imported_sightings: u32,
    was_imported_as_active: bool,
    held_because: Option<String>,
    /// The owner's latest decision, which overrides all the fields above.
    owner_level: Option<OwnerLevel>,
    is_pinned: bool,
    challenges: Vec<Challenge>,
}

impl TrustHistory {
    /// The events must be sorted oldest first.
    pub fn from_events(events: &[MemoryEvent]) -> Self {
        let mut history = Self::default();
        for event in events {
            history.apply(&event.kind, event.position);
        }
        history
    }

    fn apply(&mut self, event: &MemoryEventKind, position: i64) {
        match event {
            MemoryEventKind::Held { because } => self.held_because = Some(because.clone()),
            MemoryEventKind::Seen { session } => {
                if self.level() > TrustLevel::Rejected {
                    self.sessions.insert(session.clone());
                }
            }
            MemoryEventKind::Unseen { session } => {
                self.sessions.remove(session);
            }
            MemoryEventKind::Imported { seen, active } => {
                self.imported_sightings = *seen;
                self.was_imported_as_active = *active;
            }
            MemoryEventKind::Challenged { by } => {
                if self.level() > TrustLevel::Held {
                    self.challenges.push(Challenge {
                        challenger: *by,
                        position,
                        required_level: self.level(),
                    });
                }
            }
            // An agent causes this event, so it cannot clear a challenge that needs the owner.
            MemoryEventKind::Reinstated => self
                .challenges
                .retain(|challenge| challenge.required_level == TrustLevel::Confirmed),
            MemoryEventKind::Confirmed => self.set_owner_level(TrustLevel::Confirmed, position),
            MemoryEventKind::Pinned => {
                self.set_owner_level(TrustLevel::Confirmed, position);
                self.is_pinned = true;
            }
            MemoryEventKind::Unpinned => self.is_pinned = false,
            MemoryEventKind::Rejected => self.set_owner_level(TrustLevel::Rejected, position),
            MemoryEventKind::Forgotten => self.set_owner_level(TrustLevel::Forgotten, position),
            MemoryEventKind::Moved { .. } | MemoryEventKind::Kept { .. } => {}
        }
    }

    fn set_owner_level(&mut self, level: TrustLevel, position: i64) {
        self.owner_level = Some(OwnerLevel { level, position });
        self.challenges.clear();
        if level != TrustLevel::Confirmed {
            self.is_pinned = false;
        }
    }

    pub fn level(&self) -> TrustLevel {
        if let Some(decided) = self.owner_level {
            decided.level
        } else if self.was_ever_held() {
            TrustLevel::Held
        } else if self.sightings() >= SIGHTINGS_TO_ACTIVATE || self.was_imported_as_active {
            TrustLevel::Active
        } else {
            TrustLevel::Inferred
        }
    }

    pub fn was_ever_held(&self) -> bool {
        self.held_because.is_some()
    }

    pub fn was_seen_by(&self, session: &str) -> bool {
        self.sessions.contains(session)
    }

    /// Lists the memories that claim to supersede this one, whether or not they do so yet.
    pub fn challengers(&self) -> impl Iterator<Item = i64> {
        self.challenges.iter().map(|challenge| challenge.challenger)
    }

    pub fn is_challenged_by(&self, id: i64) -> bool {
        self.challengers().any(|challenger| challenger == id)
    }

    /// `history_of` gives the history of a challenger, or `None` if that has been deleted.
    pub fn state<'a>(&self, history_of: impl Fn(i64) -> Option<&'a Self>) -> TrustState {
        let is_won = |challenge: &&Challenge| {
            history_of(challenge.challenger).is_some_and(|history| challenge.is_won_by(history))
        };
        let latest_won = self.challenges.iter().rfind(is_won);
        let superseded_by = latest_won.map(|challenge| challenge.challenger);
        let status = match superseded_by {
            Some(_) => MemoryStatus::Superseded,
            None => self.level().into(),
        };
        TrustState {
            status,
            pinned: self.is_pinned && superseded_by.is_none(),
            seen: self.sightings(),
            superseded_by,
            held_because: match status {
                MemoryStatus::Held => self.held_because.clone(),
                _ => None,
            },
        }
    }

    fn sightings(&self) -> u32 {
        self.imported_sightings
            .saturating_add(self.sessions.len() as u32)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    /// Each event comes with the id of its memory, from 0 to 3. Returns the state of each memory.
    fn states_after(events: impl IntoIterator<Item = (usize, MemoryEventKind)>) -> Vec<TrustState> {
        let mut histories = vec![TrustHistory::default(); 4];
        for (position, (id, event)) in (0..).zip(events) {
            histories[id].apply(&event, position);
        }
        histories
            .iter()
            .map(|history| history.state(|id| histories.get(id as usize)))
            .collect()
    }

    /// The events that agents can cause. Challenger 4 is a memory that does not exist.
    fn agent_events() -> impl Strategy<Value = Vec<(usize, MemoryEventKind)>> {
        let event = prop_oneof![
            "[a-d]".prop_map(|session| MemoryEventKind::Seen { session }),
            (0..5i64).prop_map(|by| MemoryEventKind::Challenged { by }),
            Just(MemoryEventKind::Reinstated),
        ];
        prop::collection::vec((0..4usize, event), 0..40)
    }

    /// Memory 0 gets the `first` event, memory 1 is held, memory 2 is confirmed, and memory 3 has
    /// no events.
    fn setup(first: MemoryEventKind) -> impl Iterator<Item = (usize, MemoryEventKind)> {
        let because = "an order".to_owned();
        let held = MemoryEventKind::Held { because };
        [first, held, MemoryEventKind::Confirmed]
            .into_iter()
            .enumerate()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn agents_cannot_change_a_rejected_held_or_confirmed_status(events in agent_events()) {
            let states = states_after(setup(MemoryEventKind::Rejected).chain(events));
            let rejected = TrustState { status: MemoryStatus::Rejected, ..TrustState::default() };
            prop_assert_eq!(&states[0], &rejected);
            prop_assert_eq!(states[1].status, MemoryStatus::Held);
            prop_assert_eq!(states[2].status, MemoryStatus::Confirmed);
            prop_assert_ne!(states[3].status, MemoryStatus::Confirmed);
            // A rejected, held or missing memory supersedes nothing.
            prop_assert!(!matches!(states[3].superseded_by, Some(0 | 1 | 4)));
        }

        #[test]
        fn agents_cannot_remove_a_pin(events in agent_events()) {
            let states = states_after(setup(MemoryEventKind::Pinned).chain(events));
            prop_assert!(states[0].pinned);
        }

        #[test]
        fn a_fact_is_active_from_its_second_distinct_session(
            sessions in prop::collection::vec("[a-c]", 1..6),
        ) {
            let distinct = BTreeSet::from_iter(&sessions).len();
            let sighting = |session| (0, MemoryEventKind::Seen { session });
            let states = states_after(sessions.into_iter().map(sighting));
            prop_assert_eq!(states[0].seen as usize, distinct);
            prop_assert_eq!(states[0].status == MemoryStatus::Active, distinct >= 2);
        }
    }
}
