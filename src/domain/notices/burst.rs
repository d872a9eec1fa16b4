//! Tells when a run of arrivals is over.

use std::time::{Duration, Instant};

/// A burst is cut off after this many gaps, so that a steady stream is announced too.
const MAX_GAPS: u32 = 5;

/// Arrivals that follow each other closely. It is timed with `Instant`, because the wall clock can
/// jump.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    first_at: Instant,
    last_at: Instant,
}

impl Burst {
    pub fn starting_at(now: Instant) -> Self {
        Self {
            first_at: now,
            last_at: now,
        }
    }

    pub fn add_arrival(&mut self, now: Instant) {
        self.last_at = now;
    }

    /// `gap` is the silence that ends a burst.
    pub fn is_over(&self, gap: Duration, now: Instant) -> bool {
        now >= self.last_at + gap || now >= self.first_at + gap * MAX_GAPS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Duration = Duration::from_secs(3);

    #[test]
    fn a_burst_ends_with_a_gap_or_at_its_longest() {
        let start = Instant::now();
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut burst = Burst::starting_at(start);
        assert!(burst.is_over(GAP, after(3)));
        for second in (2..=14).step_by(2) {
            assert!(!burst.is_over(GAP, after(second)), "{second}");
            burst.add_arrival(after(second));
        }
        assert!(burst.is_over(GAP, after(15)));
    }
}
