//! Shows that the process which holds the background task's lock is still at work. A process that
//! has been stopped keeps its lock, but no longer sets the lock file's time.

use std::fs::{self, File};
use std::io;
use std::time::{Duration, Instant, UNIX_EPOCH};

use crate::base::model::Timestamp;
use crate::base::os::home::Home;
use crate::base::text::short_duration;

/// How often the task looks at the clock.
pub const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const PULSE_INTERVAL: Duration = Duration::from_mins(1);
const STALLED_AFTER: Duration = Duration::from_mins(5);

pub const REMEDY: &str = "continue or restart the console or daemon that runs it";

/// Sets the lock file's time, if that is due.
pub fn beat(lock: &File) -> io::Result<()> {
    let now = Timestamp::now();
    let last = Timestamp::from(lock.metadata()?.modified()?);
    if now < last || now.since(last) >= PULSE_INTERVAL {
        lock.set_modified(UNIX_EPOCH + now.since(Timestamp(0)))?;
    }
    Ok(())
}

/// Says so if a process has the background task and shows no sign of life. This can also be true
/// for a second after the machine has slept.
pub fn stall_at_a_glance(home: &Home) -> Option<String> {
    let metadata = fs::metadata(home.background_lock()).ok()?;
    let silence = Timestamp::now().since(metadata.modified().ok()?.into());
    (silence >= STALLED_AFTER && home.runs_background_task()).then(|| {
        format!(
            "the background task has not beaten for {}, so the heartbeat and the bot stand still",
            short_duration(silence)
        )
    })
}

/// Like [`stall_at_a_glance`], but gives a task that has just woken the time to beat.
pub fn stall(home: &Home) -> Option<String> {
    const POLL_INTERVAL: Duration = Duration::from_millis(20);
    let deadline = Instant::now() + CHECK_INTERVAL * 2;
    loop {
        let message = stall_at_a_glance(home)?;
        if Instant::now() >= deadline {
            return Some(message);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Whether a process runs the background task, and has not stalled.
pub fn is_beating(home: &Home) -> bool {
    home.runs_background_task() && stall(home).is_none()
}
