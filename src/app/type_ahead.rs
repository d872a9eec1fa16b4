//! Makes sure that a key which decides was meant: pressed once, by hand, at something that was on the screen.

use std::time::{Duration, Instant};

use crossterm::event::KeyEvent;

use super::event::{Effect, Seen};

/// About a reaction time: a key that comes sooner was aimed at what was there before.
const LOOK: Duration = Duration::from_millis(400);
/// Nobody types faster; a paste that the terminal split in two does.
const BURST: Duration = Duration::from_millis(15);
/// A held key waits up to about this long before it starts to repeat…
const LONGEST_REPEAT_DELAY: Duration = Duration::from_millis(1200);
/// …and then repeats at least this often.
const SLOWEST_REPEAT: Duration = Duration::from_millis(130);

#[derive(Clone, Copy)]
pub struct Press {
    pub at: Instant,
    /// It came with other keys, as in a paste.
    pub in_burst: bool,
    since_same_key: Option<Duration>,
}

#[derive(Default)]
pub struct Guard {
    drawn: Option<(Seen, Instant)>,
    /// The owner asked for what is drawn next, so it takes no time to notice.
    expected: bool,
    armed_at: Option<Instant>,
    last_key: Option<(KeyEvent, Instant)>,
    held_back: Option<(Instant, Effect)>,
}

impl Guard {
    /// Every key passes here, whatever it means.
    pub fn press(&mut self, key: KeyEvent, at: Instant, with_others: bool) -> Press {
        let previous = self
            .last_key
            .replace((key, at))
            .map(|(previous, then)| (previous, at.saturating_duration_since(then)));
        let since_same_key = previous
            .filter(|(previous, _)| *previous == key)
            .map(|(_, gap)| gap);
        if since_same_key.is_some() {
            self.held_back = None;
        }
        Press {
            at,
            in_burst: with_others || previous.is_some_and(|(_, gap)| gap < BURST),
            since_same_key,
        }
    }

    pub fn expect_change(&mut self) {
        self.expected = true;
    }

    /// For a key that does not depend on what is drawn.
    pub fn disarm(&mut self) {
        self.armed_at = None;
    }

    pub fn note_drawn(&mut self, shown: Option<Seen>, at: Instant) {
        let expected = std::mem::take(&mut self.expected);
        if shown.as_ref() != self.drawn.as_ref().map(|(seen, _)| seen) {
            self.drawn = shown.map(|seen| (seen, at));
            self.armed_at = (!expected).then(|| at + LOOK);
        }
    }

    /// Whether `seen` was on the screen when the key went down.
    pub fn was_drawn(&self, seen: &Seen, press: Press) -> bool {
        self.drawn
            .as_ref()
            .is_some_and(|(drawn, since)| drawn == seen && *since <= press.at)
    }

    /// An approval: now, a moment later through `release`, or not at all.
    pub fn admit(
        &mut self,
        approval: Effect,
        press: Press,
    ) -> Result<Option<Effect>, &'static str> {
        match press.since_same_key {
            Some(gap) if gap < LOOK => {
                Err("That key is repeating, so it decided nothing. Pause, then press it once.")
            }
            _ if self.armed_at.is_some_and(|armed| press.at < armed) => {
                Err("This has only just appeared. Look, then press again.")
            }
            // This may be a held key's first repeat. If so, the second one cancels it.
            Some(gap) if gap < LONGEST_REPEAT_DELAY => {
                self.held_back = Some((press.at + SLOWEST_REPEAT, approval));
                Ok(None)
            }
            _ => Ok(Some(approval)),
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.held_back.as_ref().map(|(due, _)| *due)
    }

    pub fn release(&mut self, now: Instant) -> Option<Effect> {
        self.held_back
            .take_if(|(due, _)| *due <= now)
            .map(|(_, approval)| approval)
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;

    use super::*;
    use crate::base::model::Sha256Hash;

    fn card(number: usize) -> Seen {
        Seen {
            id: number.to_string(),
            hash: Sha256Hash::of(""),
        }
    }

    /// How many cards of an endless queue get approved by `a` at these times. The first is drawn at zero.
    fn approved(presses: impl IntoIterator<Item = u64>) -> usize {
        let (start, mut guard, mut approved) = (Instant::now(), Guard::default(), 0);
        let presses: Vec<u64> = presses.into_iter().collect();
        guard.note_drawn(Some(card(0)), start);
        for millis in 0..10_000 {
            let now = start + Duration::from_millis(millis);
            let mut effect = guard.release(now);
            if presses.contains(&millis) {
                let press = guard.press(KeyCode::Char('a').into(), now, false);
                effect = effect.or(guard.admit(Effect::Bell, press).ok().flatten());
            }
            approved += usize::from(effect.is_some());
            guard.note_drawn(Some(card(approved)), now);
        }
        approved
    }

    #[test]
    fn a_held_key_approves_one_card_whatever_the_keyboard_settings() {
        for (delay, interval) in [(225, 30), (500, 33), (500, 90), (660, 40), (1000, 100)] {
            let repeats = (1000 + delay..8000).step_by(interval);
            assert_eq!(
                approved([1000].into_iter().chain(repeats)),
                1,
                "{delay} {interval}"
            );
        }
    }

    #[test]
    fn separate_presses_all_count() {
        assert_eq!(approved([1000, 1600, 2300, 4000]), 4);
    }

    #[test]
    fn a_card_that_has_just_appeared_is_not_approved() {
        assert_eq!(approved([300]), 0);
    }

    #[test]
    fn a_key_that_went_down_before_the_card_was_drawn_does_not_count_for_it() {
        let (start, mut guard) = (Instant::now(), Guard::default());
        let early = guard.press(KeyCode::Char('a').into(), start, false);
        guard.expect_change();
        guard.note_drawn(Some(card(0)), start + BURST);
        let late = guard.press(KeyCode::Char('a').into(), start + LOOK, false);
        assert!(!guard.was_drawn(&card(0), early));
        assert!(!guard.was_drawn(&card(1), late));
        assert!(guard.was_drawn(&card(0), late));
    }
}
