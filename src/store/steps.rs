//! Long work is written in short transactions, so that a hook never waits long for the write lock.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Store, Tx};

/// A hook has up to three transactions, and may have to wait for one step before each.
const STEP_LENGTH: Duration = Duration::from_millis(12);
/// Long enough for a waiting writer, which tries every millisecond, to take the lock.
const PAUSE_BETWEEN_STEPS: Duration = Duration::from_millis(4);

/// What a piece of long work returns.
#[derive(Clone, Copy, PartialEq)]
pub enum WorkLeft {
    More,
    None,
}

impl Store {
    /// Calls `piece` until no work is left, and commits every few milliseconds.
    ///
    /// Each piece must be short, and must leave the database valid: after a failure or a crash,
    /// the steps that were committed stay.
    pub fn write_in_steps(&self, mut piece: impl FnMut(&Tx) -> Result<WorkLeft>) -> Result<()> {
        loop {
            // Many short pieces of work in a row have to pause as well.
            if self.time_in_steps.get() >= STEP_LENGTH {
                self.time_in_steps.take();
                std::thread::sleep(PAUSE_BETWEEN_STEPS);
            }
            let started = Instant::now();
            let time_in_steps = || self.time_in_steps.get() + started.elapsed();
            let left = self.write(|tx| {
                loop {
                    let left = piece(tx)?;
                    if left == WorkLeft::None || time_in_steps() >= STEP_LENGTH {
                        return Ok(left);
                    }
                }
            })?;
            self.time_in_steps.set(time_in_steps());
            if left == WorkLeft::None {
                return Ok(());
            }
        }
    }

    /// Like [`Self::write_in_steps`], with one piece for each item.
    pub fn write_each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut piece: impl FnMut(&Tx, T) -> Result<()>,
    ) -> Result<()> {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return Ok(());
        }
        self.write_in_steps(|tx| {
            if let Some(item) = items.next() {
                piece(tx, item)?;
            }
            Ok(items.peek().map_or(WorkLeft::None, |_| WorkLeft::More))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::scratch_store;

    #[test]
    fn other_connections_see_long_work_before_it_ends_and_a_failure_keeps_the_earlier_steps() {
        let (_folder, store) = scratch_store();
        let other = Store::open(store.home()).unwrap();
        let result = store.write_each(0..10_000_000, |tx, _| {
            anyhow::ensure!(other.rule_hits()?.is_empty(), "a step was committed");
            tx.count_rule_hit("rule")
        });
        assert_eq!(result.unwrap_err().to_string(), "a step was committed");
        assert!(!other.rule_hits().unwrap().is_empty());
    }
}
