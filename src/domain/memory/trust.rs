//! A memory's standing is a pure fold over what has happened to it.

use std::collections::BTreeSet;

use crate::base::model::{MemoryEvent, MemoryEventKind, MemoryStatus, TrustState};

/// How far a memory is believed on its own account, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    Forgotten,
    Rejected,
    Held,
    Inferred,
    Active,
    Confirmed,
}

#[derive(Clone, Debug)]
struct Challenge {
    by: i64,
    position: i64,
    /// The trust that the successor has to reach. Sightings after the challenge do not raise it.
    bar: Trust,
}

#[derive(Clone, Debug, Default)]
pub struct Folded {
    sessions: BTreeSet<String>,
    imported_sightings: u32,
    imported_active: bool,
    held_because: Option<String>,
    /// The owner's last word, and where it stands among all events.
    verdict: Option<(Trust, i64)>,
    pinned: bool,
    challenges: Vec<Challenge>,
}

pub fn fold(events: &[MemoryEvent]) -> Folded {
    events.iter().fold(Folded::default(), Folded::after)
}

impl Folded {
    fn after(
        mut self,
        MemoryEvent {
            position,
            kind: what,
            ..
        }: &MemoryEvent,
    ) -> Self {
        match what {
            MemoryEventKind::Held { because } => self.held_because = Some(because.clone()),
            MemoryEventKind::Seen { .. } if self.trust() <= Trust::Rejected => {}
            MemoryEventKind::Seen { session } => _ = self.sessions.insert(session.clone()),
            MemoryEventKind::Unseen { session } => _ = self.sessions.remove(session),
            MemoryEventKind::Imported { seen, active } => {
                (self.imported_sightings, self.imported_active) = (*seen, *active)
            }
            MemoryEventKind::Challenged { .. } if self.trust() <= Trust::Held => {}
            MemoryEventKind::Challenged { by } => self.challenges.push(Challenge {
                by: *by,
                position: *position,
                bar: self.trust(),
            }),
            MemoryEventKind::Reinstated => self
                .challenges
                .retain(|challenge| challenge.bar == Trust::Confirmed),
            MemoryEventKind::Confirmed | MemoryEventKind::Pinned => {
                self.verdict = Some((Trust::Confirmed, *position));
                self.pinned |= *what == MemoryEventKind::Pinned;
                self.challenges.clear();
            }
            MemoryEventKind::Unpinned => self.pinned = false,
            MemoryEventKind::Rejected | MemoryEventKind::Forgotten => {
                self.verdict = Some((
                    if *what == MemoryEventKind::Rejected {
                        Trust::Rejected
                    } else {
                        Trust::Forgotten
                    },
                    *position,
                ));
                self.pinned = false;
                self.challenges.clear();
            }
        }
        self
    }

    pub fn trust(&self) -> Trust {
        match self.verdict {
            Some((verdict, _)) => verdict,
            None if self.held_because.is_some() => Trust::Held,
            None if self.seen() >= 2 || self.imported_active => Trust::Active,
            None => Trust::Inferred,
        }
    }

    pub fn was_seen_by(&self, session: &str) -> bool {
        self.sessions.contains(session)
    }

    /// The memories that claim to supersede this one, whether or not they do yet.
    pub fn challengers(&self) -> impl Iterator<Item = i64> {
        self.challenges.iter().map(|challenge| challenge.by)
    }

    /// `folded` gives a challenger's own fold, or None if it is gone.
    pub fn standing<'a>(&self, folded: impl Fn(i64) -> Option<&'a Self>) -> TrustState {
        let succeeds = |challenge: &&Challenge| {
            folded(challenge.by).is_some_and(|successor| match challenge.bar {
                // The owner has to speak after the challenge. Else repeating any confirmed fact would do.
                Trust::Confirmed => successor.verdict.is_some_and(|(verdict, at)| {
                    verdict == Trust::Confirmed && at > challenge.position
                }),
                bar => successor.trust() >= bar,
            })
        };
        let superseded_by = self
            .challenges
            .iter()
            .rfind(succeeds)
            .map(|challenge| challenge.by);
        let status = match self.trust() {
            _ if superseded_by.is_some() => MemoryStatus::Superseded,
            Trust::Forgotten => MemoryStatus::Forgotten,
            Trust::Rejected => MemoryStatus::Rejected,
            Trust::Held => MemoryStatus::Held,
            Trust::Inferred => MemoryStatus::Inferred,
            Trust::Active => MemoryStatus::Active,
            Trust::Confirmed => MemoryStatus::Confirmed,
        };
        TrustState {
            status,
            pinned: self.pinned && superseded_by.is_none(),
            seen: self.seen(),
            superseded_by,
            held_because: self
                .held_because
                .clone()
                .filter(|_| status == MemoryStatus::Held),
        }
    }

    fn seen(&self) -> u32 {
        self.imported_sightings
            .saturating_add(self.sessions.len() as u32)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::model::Timestamp;
    use crate::base::testing::seeded;

    /// Memory 0 starts with `first`, memory 1 is held and memory 2 confirmed; then agents do as they like.
    fn after_agents(
        first: &[MemoryEventKind],
        acts: Vec<(usize, MemoryEventKind)>,
    ) -> Vec<TrustState> {
        let held = MemoryEventKind::Held {
            because: "an order".to_owned(),
        };
        let opening = first
            .iter()
            .map(|what| (0, what.clone()))
            .chain([(1, held), (2, MemoryEventKind::Confirmed)]);
        let mut events = vec![Vec::new(); 4];
        for (position, (id, what)) in opening.chain(acts).enumerate() {
            events[id].push(MemoryEvent {
                position: position as i64,
                at: Timestamp(0),
                actor: String::new(),
                kind: what,
            });
        }
        let folded: Vec<_> = events.iter().map(|events| fold(events)).collect();
        folded
            .iter()
            .map(|own| own.standing(|id| folded.get(id as usize)))
            .collect()
    }

    fn agent_acts() -> impl Strategy<Value = Vec<(usize, MemoryEventKind)>> {
        let act = prop_oneof![
            "[a-d]".prop_map(|session| MemoryEventKind::Seen { session }),
            (0..5i64).prop_map(|by| MemoryEventKind::Challenged { by }),
            Just(MemoryEventKind::Reinstated),
        ];
        prop::collection::vec((0..4usize, act), 0..40)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn agents_cannot_move_what_is_held_confirmed_or_rejected(acts in agent_acts()) {
            let standings = after_agents(&[MemoryEventKind::Rejected], acts);
            prop_assert_eq!(&standings[0], &TrustState { status: MemoryStatus::Rejected, ..TrustState::default() });
            prop_assert_eq!(standings[1].status, MemoryStatus::Held);
            prop_assert_eq!(standings[2].status, MemoryStatus::Confirmed);
            prop_assert_ne!(standings[3].status, MemoryStatus::Confirmed);
            prop_assert!(!matches!(standings[3].superseded_by, Some(0 | 1 | 4)));
        }

        #[test]
        fn a_pin_survives_agents(acts in agent_acts()) {
            prop_assert!(after_agents(&[MemoryEventKind::Pinned], acts)[0].pinned);
        }

        #[test]
        fn a_fact_is_active_from_its_second_distinct_session(sessions in prop::collection::vec("[a-c]", 1..6)) {
            let distinct = sessions.iter().collect::<BTreeSet<_>>().len();
            let standing = after_agents(&[], sessions.into_iter().map(|session| (0, MemoryEventKind::Seen { session })).collect()).remove(0);
            prop_assert_eq!((standing.seen as usize, standing.status == MemoryStatus::Active), (distinct, distinct >= 2));
        }
    }
}
