//! Makes sure that a deciding key was meant: pressed once, by hand, at something on the screen.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};

use super::card_view::ShownRevision;
use super::event::SideEffect;
use super::keymap::{KeyOutcome, KeyRefusal, require};

/// A key that comes sooner than this after a card appears was aimed at what was there before.
const REACTION_TIME: Duration = Duration::from_millis(400);
/// A key that comes again sooner than this has bounced, or is being held down.
const SHORTEST_SECOND_PRESS: Duration = Duration::from_millis(250);
/// A card that is drawn this soon after an approval is the next one in the list.
const NEXT_CARD_DELAY: Duration = Duration::from_secs(1);
/// Nobody types faster than this, but a paste that the terminal split in two arrives so.
const BURST_GAP: Duration = Duration::from_millis(15);
/// A held key waits up to about this long before it starts to repeat.
const LONGEST_REPEAT_DELAY: Duration = Duration::from_millis(1200);
/// Once a held key repeats, it does so at least this often.
const SLOWEST_REPEAT_INTERVAL: Duration = Duration::from_millis(130);

/// One key, and its timing.
#[derive(Clone, Copy)]
pub struct KeyPress {
    pub code: KeyCode,
    at: Instant,
    /// Whether it came together with other keys, as in a paste.
    pub in_burst: bool,
    /// The time since the key before it, if that was the same key.
    since_same_key: Option<Duration>,
}

impl KeyPress {
    fn repeats_within(self, limit: Duration) -> bool {
        self.since_same_key.is_some_and(|gap| gap < limit)
    }
}

#[derive(Default)]
pub struct TypeAheadGuard {
    /// The revision on the screen, and when it was first drawn.
    drawn: Option<(ShownRevision, Instant)>,
    /// The owner asked for what is drawn next, and so needs no time to notice it.
    expects_change: bool,
    /// When the last approval was let through. The owner expects the next card to follow it.
    approved_at: Option<Instant>,
    /// Approvals are refused before this time, because the card has only just appeared.
    accepts_from: Option<Instant>,
    last_key: Option<(KeyEvent, Instant)>,
    delayed: Option<DelayedApproval>,
}

/// An approval whose key may be the first repeat of a held key. A second repeat cancels it.
struct DelayedApproval {
    due: Instant,
    effect: SideEffect,
}

impl TypeAheadGuard {
    /// Records a key, whatever it means. `batch_size` is how many keys arrived together.
    pub fn note_key(&mut self, key: KeyEvent, at: Instant, batch_size: usize) -> KeyPress {
        let mut press = KeyPress {
            code: key.code,
            at,
            in_burst: batch_size > 1,
            since_same_key: None,
        };
        if let Some((previous_key, previous_at)) = self.last_key.replace((key, at)) {
            let gap = at.saturating_duration_since(previous_at);
            press.in_burst |= gap < BURST_GAP;
            if previous_key == key {
                press.since_same_key = Some(gap);
                self.delayed = None;
            }
        }
        press
    }

    /// Says that the owner has moved to another card, which is therefore no surprise.
    pub fn expect_change(&mut self) {
        self.expects_change = true;
    }

    /// Says that something new has come, so the next card may not be the one that was in the list.
    pub fn note_arrival(&mut self) {
        self.approved_at = None;
    }

    /// Records which revision the latest frame shows.
    pub fn note_drawn(&mut self, shown: Option<ShownRevision>, at: Instant) {
        let was_expected = std::mem::take(&mut self.expects_change);
        let previous = self.drawn.as_ref().map(|(revision, _)| revision);
        if shown.as_ref() == previous {
            return;
        }
        let approved_at = self.approved_at.take_if(|_| shown.is_some());
        let is_next_card = approved_at.is_some_and(|it| at < it + NEXT_CARD_DELAY);
        self.drawn = shown.map(|revision| (revision, at));
        self.accepts_from = if was_expected || is_next_card {
            None
        } else {
            Some(at + REACTION_TIME)
        };
    }

    /// Whether `revision` was on the screen when the key went down.
    pub fn was_drawn(&self, revision: &ShownRevision, press: KeyPress) -> bool {
        self.drawn
            .as_ref()
            .is_some_and(|(drawn, since)| drawn == revision && *since <= press.at)
    }

    /// Refuses a key that is being held down, or that came too soon after a card appeared.
    pub fn require_deliberate(&self, press: KeyPress) -> Result<(), KeyRefusal> {
        require(
            !press.repeats_within(SHORTEST_SECOND_PRESS),
            "That key is repeating, so it decided nothing. Pause, then press it once.",
        )?;
        require(
            self.accepts_from.is_none_or(|from| from <= press.at),
            "This has only just appeared. Read it, then press again.",
        )
    }

    /// Lets an approval through, refuses it, or keeps it for `take_due` to return a moment later.
    pub fn admit(&mut self, approval: impl Into<SideEffect>, press: KeyPress) -> KeyOutcome {
        self.require_deliberate(press)?;
        self.approved_at = Some(press.at);
        if press.repeats_within(LONGEST_REPEAT_DELAY) {
            self.delayed = Some(DelayedApproval {
                due: press.at + SLOWEST_REPEAT_INTERVAL,
                effect: approval.into(),
            });
            return Ok(None);
        }
        Ok(Some(approval.into()))
    }

    /// `admit` for a key that is not aimed at the card, so that a new card is no reason to refuse.
    pub fn admit_without_card(
        &mut self,
        effect: impl Into<SideEffect>,
        press: KeyPress,
    ) -> KeyOutcome {
        self.accepts_from = None;
        self.admit(effect, press)
    }

    /// When the delayed approval is due, if there is one.
    pub fn due_at(&self) -> Option<Instant> {
        self.delayed.as_ref().map(|delayed| delayed.due)
    }

    /// Returns the delayed approval once it is due.
    pub fn take_due(&mut self, now: Instant) -> Option<SideEffect> {
        let delayed = self.delayed.take_if(|delayed| delayed.due <= now)?;
        Some(delayed.effect)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Sha256Hash;

    fn card(number: usize) -> ShownRevision {
        ShownRevision {
            id: number.to_string(),
            hash: Sha256Hash::of(""),
        }
    }

    fn press_a(guard: &mut TypeAheadGuard, at: Instant) -> KeyPress {
        guard.note_key(KeyCode::Char('a').into(), at, 1)
    }

    /// Counts the cards of an endless queue that `a` approves when pressed at these milliseconds.
    /// The first card is drawn at zero.
    fn count_approved(presses: &[u64]) -> usize {
        let start = Instant::now();
        let mut guard = TypeAheadGuard::default();
        let mut approved = 0;
        guard.note_drawn(Some(card(0)), start);
        for millis in 0..10_000 {
            let now = start + Duration::from_millis(millis);
            if guard.take_due(now).is_some() {
                approved += 1;
            }
            if presses.contains(&millis) {
                let press = press_a(&mut guard, now);
                if let Ok(Some(_)) = guard.admit(SideEffect::Bell, press) {
                    approved += 1;
                }
            }
            guard.note_drawn(Some(card(approved)), now);
        }
        approved
    }

    #[test]
    fn a_held_key_approves_one_card_whatever_the_keyboard_settings() {
        for (delay, interval) in [(225, 30), (500, 33), (500, 90), (660, 40), (1000, 100)] {
            let mut presses = vec![1000];
            presses.extend((1000 + delay..8000).step_by(interval));
            assert_eq!(count_approved(&presses), 1, "{delay} {interval}");
        }
    }

    #[test]
    fn separate_presses_all_count() {
        assert_eq!(count_approved(&[1000, 1600, 2300, 4000]), 4);
    }

    #[test]
    fn quick_presses_on_cards_that_were_each_drawn_all_count_but_a_bounce_does_not() {
        assert_eq!(count_approved(&[1000, 1350, 1700, 2050, 2400, 2750]), 6);
        assert_eq!(count_approved(&[1000, 1180]), 1);
    }

    #[test]
    fn a_card_that_has_just_appeared_is_not_approved() {
        assert_eq!(count_approved(&[300]), 0);
    }

    #[test]
    fn a_key_that_went_down_before_the_card_was_drawn_does_not_count_for_it() {
        let start = Instant::now();
        let mut guard = TypeAheadGuard::default();
        let early = press_a(&mut guard, start);
        guard.expect_change();
        guard.note_drawn(Some(card(0)), start + BURST_GAP);
        let late = press_a(&mut guard, start + REACTION_TIME);
        assert!(!guard.was_drawn(&card(0), early));
        assert!(!guard.was_drawn(&card(1), late));
        assert!(guard.was_drawn(&card(0), late));
    }
}
