//! Decides when the bell rings, and what the window's title says.

use std::time::{Duration, Instant};

use super::notice_watcher::NoticeMessage;
use super::{ConsoleLoop, TerminalJob};
use crate::app::state::ConsoleState;
use crate::domain::notices::{Burst, NoticeKind, Tally};

#[derive(Default)]
pub struct Attention {
    tally: Tally,
    /// How many tasks have ended since the owner last pressed a key.
    pub unseen_endings: usize,
    /// The burst for which the bell last rang.
    rung_for: Option<Burst>,
}

impl Attention {
    /// Takes note of an arrival. The bell rings for the first of a burst, and not for the others.
    fn should_ring(&mut self, gap: Duration, now: Instant) -> bool {
        if let Some(burst) = &mut self.rung_for
            && !burst.is_over(gap, now)
        {
            burst.add_arrival(now);
            return false;
        }
        self.rung_for = Some(Burst::starting_at(now));
        true
    }

    /// The title has only numbers, because tmux and some terminals interpret what is in it.
    pub fn title(&self, state: &ConsoleState) -> String {
        let mut title = match state.waiting_count() {
            0 => "mudpuppy".to_owned(),
            count => format!("mudpuppy ({count})"),
        };
        if state.home.is_halted {
            title.push_str(" · HALTED");
        }
        for (count, label) in [
            (self.tally.at_terminals, "at a terminal"),
            (self.tally.held, "held"),
            (self.unseen_endings, "ended"),
        ] {
            if count > 0 {
                title.push_str(&format!(" · {count} {label}"));
            }
        }
        title
    }
}

impl ConsoleLoop<'_> {
    pub(super) fn on_notice(&mut self, message: NoticeMessage) {
        match message {
            NoticeMessage::Tally(tally) => self.attention.tally = tally,
            NoticeMessage::Arrival(kind) => {
                if kind.is_ending() {
                    self.attention.unseen_endings += 1;
                }
                // `update` asks for the bell when a request or a held memory reaches its panel.
                let has_rung = matches!(kind, NoticeKind::Request | NoticeKind::Memory);
                if !has_rung && self.state.home.config.console.bell {
                    self.ring_once_for_each_burst();
                }
            }
            NoticeMessage::Notification(notification) => {
                let job = TerminalJob::Notify(notification);
                self.terminal_jobs.push_back(job);
            }
        }
    }

    pub(super) fn ring_once_for_each_burst(&mut self) {
        let gap = self.state.home.config.notify.burst_gap.0;
        if self.attention.should_ring(gap, Instant::now()) {
            self.terminal_jobs.push_back(TerminalJob::Bell);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bell_rings_for_the_first_of_each_burst() {
        let start = Instant::now();
        let mut attention = Attention::default();
        let rings = [0, 1, 3, 5, 9, 10].map(|second| {
            attention.should_ring(Duration::from_secs(3), start + Duration::from_secs(second))
        });
        assert_eq!(rings, [true, false, false, false, true, false]);
    }
}
