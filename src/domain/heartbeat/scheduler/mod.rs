//! Runs beats and tasks, in one process at a time.
//!
//! That process holds `data/heartbeat.lock`, which is released if it dies. So a process that takes
//! the lock and finds a task marked as running knows that the run was abandoned.

mod beat;
mod follow_up;
mod outcome;
mod run;

use std::fs::File;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

pub use beat::{Beat, BeatCounts};
pub use follow_up::needs_follow_up;

use crate::base::model::{Actor, Payload, Request};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::heartbeat::{self, Agenda, Task};
use crate::domain::requests::halt;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::{RequestFilter, Store, Tx};

/// A blocking lock could not be interrupted by a stop signal, so the lock is polled.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Holds the lock, and with it the right to run tasks.
pub struct Scheduler<'a> {
    context: &'a Context,
    stop: &'a StopSignal,
    _lock: File,
}

#[derive(Clone, Copy, PartialEq)]
enum BeatTrigger {
    /// The interval is over, or a task's own time has come.
    Schedule,
    /// The owner asked for the beat, so it runs during a pause and outside the active hours too.
    Owner,
}

impl<'a> Scheduler<'a> {
    /// Returns `None` if another process holds the lock.
    pub fn try_acquire(context: &'a Context, stop: &'a StopSignal) -> Result<Option<Self>> {
        let lock = disk::try_lock(&context.home.data().join("heartbeat.lock"))?;
        Ok(lock.map(|lock| Self {
            context,
            stop,
            _lock: lock,
        }))
    }

    /// Waits until no other process holds the lock.
    pub fn acquire(context: &'a Context, stop: &'a StopSignal) -> Result<Self> {
        loop {
            if let Some(scheduler) = Self::try_acquire(context, stop)? {
                return Ok(scheduler);
            }
            ensure!(
                !stop.is_requested(),
                "stopped while waiting for another beat to end"
            );
            std::thread::sleep(LOCK_POLL_INTERVAL);
        }
    }

    /// Runs the tasks that the owner has approved, and then a beat if one is due.
    pub fn run_due_work(&self) -> Result<()> {
        self.follow_up()?;
        let agenda = Agenda::load(self.context)?;
        if agenda.state.is_beat_requested {
            self.run_beat(&agenda, BeatTrigger::Owner)?;
        } else if agenda.next_beat().is_some_and(|next| next <= agenda.now) {
            self.run_beat(&agenda, BeatTrigger::Schedule)?;
        }
        Ok(())
    }

    /// Runs a beat for the owner. Only a halt prevents it.
    pub fn beat_now(&self) -> Result<Beat> {
        halt::refuse_if_halted(&self.context.store)?;
        heartbeat::sync_with_file(self.context)?;
        self.follow_up()?;
        self.run_beat(&Agenda::load(self.context)?, BeatTrigger::Owner)
    }
}

/// Lists the requests for tasks that the owner has approved and that have not finished yet.
pub fn approved_requests(store: &Store) -> Result<Vec<Request>> {
    let mut requests = store.requests(RequestFilter::Claimed)?;
    requests.retain(|request| request.payload.task().is_some());
    Ok(requests)
}

/// Asks the owner to approve a task. With `merge_repeats`, a request that is already waiting for
/// the same task has its count raised, and no new one is made.
pub fn request_approval(
    tx: &Tx,
    agenda: &Agenda,
    task: &Task,
    merge_repeats: bool,
) -> Result<Request> {
    let request = NewRequest {
        by: &Actor::heartbeat(),
        summary: &task.title,
        payload: Payload::HeartbeatAction(agenda.plan.action(task)),
        identity: merge_repeats.then(|| json!(task.seal)),
    };
    queue::submit(tx, &agenda.config, request)
}
