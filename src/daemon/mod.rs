//! The background task. Every console and daemon offers to run it; the one that gets `background.lock` does.
//! The lock dies with its holder, and then another takes over.

mod bot_job;
pub mod detached;
mod heartbeat_job;
mod memory_job;
mod supervisor;

use std::fs::{File, TryLockError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context as _, Result};

pub use supervisor::is_job_thread;

use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;

const TRY_LOCK_EVERY: Duration = Duration::from_millis(500);

/// Dropping it stops the jobs, waits for them and frees the lock.
pub struct BackgroundTask {
    stop: StopSignal,
    thread: Option<JoinHandle<()>>,
}

impl BackgroundTask {
    pub fn offer(home: &Home) -> Result<Self> {
        let (lock, stop) = (
            disk::open_private(&home.background_lock())?,
            StopSignal::default(),
        );
        let (home, asked) = (home.clone(), stop.clone());
        let thread = thread::Builder::new().spawn(move || take_over(&lock, &home, &asked));
        Ok(Self {
            stop,
            thread: Some(thread.context("cannot start the background task")?),
        })
    }
}

impl Drop for BackgroundTask {
    fn drop(&mut self) {
        self.stop.request();
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // The jobs catch their own panics, and nothing else there can fail.
            let _ = thread.join();
        }
    }
}

fn take_over(lock: &File, home: &Home, stop: &StopSignal) {
    // Where the file system has no locks, running twice is better than never: each job's work is claimed in the database.
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        thread::park_timeout(TRY_LOCK_EVERY);
        if stop.is_requested() {
            return;
        }
    }
    tracing::info!(pid = std::process::id(), "the background task has started");
    thread::scope(|scope| {
        let jobs = [
            scope.spawn(|| supervisor::supervise::<memory_job::Upkeep>(home, stop)),
            scope.spawn(|| supervisor::supervise::<heartbeat_job::HeartbeatJob>(home, stop)),
            scope.spawn(|| supervisor::supervise::<bot_job::Bot>(home, stop)),
        ];
        while !stop.is_requested() {
            thread::park();
        }
        jobs.iter().for_each(|job| job.thread().unpark());
    });
    tracing::info!("the background task has stopped");
}
