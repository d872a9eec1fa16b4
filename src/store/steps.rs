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
            let left = self.write(|tx| {
                let started = Instant::now();
                loop {
                    let left = piece(tx)?;
                    if left == WorkLeft::None || started.elapsed() >= STEP_LENGTH {
                        return Ok(left);
                    }
                }
            })?;
            if left == WorkLeft::None {
                return Ok(());
            }
            std::thread::sleep(PAUSE_BETWEEN_STEPS);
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
