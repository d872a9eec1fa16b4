//! The background task, which runs the heartbeat, the bot, the memory indexer, the search for
//! notices and the upkeep of storage as jobs.
//!
//! Every console and daemon tries to take `background.lock`, and the one that gets it runs the
//! jobs. The lock is released when that process ends, and then another one takes over.

mod bot_job;
pub mod detached;
mod heartbeat_job;
mod memory_job;
pub mod notifier;
mod storage_job;
mod supervisor;

use std::fs::{File, TryLockError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context as _, Result};

pub use storage_job::compress_in_passing;
pub use supervisor::is_job_thread;

use self::bot_job::BotJob;
use self::heartbeat_job::HeartbeatJob;
use self::memory_job::MemoryJob;
use self::notifier::NoticeJob;
use self::storage_job::StorageJob;
use self::supervisor::supervise;
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::domain::pulse;
use crate::store::DatabaseFile;

const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Dropping this stops the jobs, waits for them and releases the lock.
pub struct BackgroundTask {
    stop: StopSignal,
    thread: Option<JoinHandle<()>>,
}

impl BackgroundTask {
    /// Returns at once. The jobs start as soon as no other process is running them.
    pub fn start_or_stand_by(file: &DatabaseFile) -> Result<Self> {
        let lock = disk::open_private(&file.home().background_lock())?;
        let stop = StopSignal::default();
        let run = {
            let file = file.clone();
            let stop = stop.clone();
            move || {
                if wait_for_lock(&lock, &stop) {
                    run_jobs(&file, &lock, &stop);
                }
            }
        };
        let thread = thread::Builder::new()
            .spawn(run)
            .context("cannot start the background task")?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

impl Drop for BackgroundTask {
    fn drop(&mut self) {
        self.stop.request();
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            if thread.join().is_err() {
                tracing::warn!("the background task ended with a panic");
            }
        }
    }
}

/// Returns false if a stop was requested first.
fn wait_for_lock(lock: &File, stop: &StopSignal) -> bool {
    loop {
        match lock.try_lock() {
            Ok(()) => return true,
            Err(TryLockError::WouldBlock) => thread::park_timeout(LOCK_RETRY_INTERVAL),
            // Some file systems have no locks. Running twice is then better than not at all, and
            // the jobs claim their work in the database.
            Err(TryLockError::Error(error)) => {
                tracing::warn!("the background task runs without its lock: {error}");
                return true;
            }
        }
        if stop.is_requested() {
            return false;
        }
    }
}

/// Runs each job on a thread of its own, until a stop is requested and this thread is unparked.
fn run_jobs(file: &DatabaseFile, lock: &File, stop: &StopSignal) {
    tracing::info!(pid = std::process::id(), "the background task has started");
    thread::scope(|scope| {
        let jobs = [
            scope.spawn(|| supervise::<MemoryJob>(file, stop)),
            scope.spawn(|| supervise::<HeartbeatJob>(file, stop)),
            scope.spawn(|| supervise::<BotJob>(file, stop)),
            scope.spawn(|| supervise::<NoticeJob>(file, stop)),
            scope.spawn(|| supervise::<StorageJob>(file, stop)),
        ];
        let mut has_warned = false;
        while !stop.is_requested() {
            if let Err(error) = pulse::beat(lock)
                && !std::mem::replace(&mut has_warned, true)
            {
                tracing::warn!("the background task cannot show that it is alive: {error}");
            }
            thread::park_timeout(pulse::CHECK_INTERVAL);
        }
        for job in &jobs {
            job.thread().unpark();
        }
    });
    tracing::info!("the background task has stopped");
}
