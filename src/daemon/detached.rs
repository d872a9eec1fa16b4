//! The detached daemon, which `mudpuppy telegram start` leaves running.
//!
//! It exits by itself when the bot is turned off. Stopping it therefore needs no process id, and
//! cannot hit another process that has been given the same id.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use super::BackgroundTask;
use crate::base::os::disk::{self, FileStamp};
use crate::base::os::home::Home;
use crate::base::os::platform;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;

const CONFIG_CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// How long a command waits for the daemon to start or to exit.
const WAIT_LIMIT: Duration = Duration::from_secs(20);
const LOCK_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// The daemon holds this lock for as long as it runs.
fn lock_path(home: &Home) -> PathBuf {
    home.data().join("detached.lock")
}

pub fn is_running(home: &Home) -> bool {
    disk::has_exclusive_lock(&lock_path(home))
}

/// Starts the daemon, and returns once the background task is running.
pub fn launch(home: &Home) -> Result<()> {
    let mut daemon = Command::new(platform::this_program()?)
        .args(["daemon", "--detached", "--home"])
        .arg(home.root())
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the daemon")?;
    let mut has_exited = || matches!(daemon.try_wait(), Ok(Some(_)));
    poll_until(|| home.runs_background_task() || has_exited());
    ensure!(
        home.runs_background_task(),
        "the daemon did not start; run `mudpuppy daemon` to see why"
    );
    Ok(())
}

/// Waits for the daemon to exit. Call it after turning the bot off.
pub fn wait_for_exit(home: &Home) -> Result<()> {
    poll_until(|| !is_running(home));
    ensure!(
        !is_running(home),
        "the bot is turned off, but its daemon has not exited yet; \
         check again with `mudpuppy status`"
    );
    Ok(())
}

/// The daemon's main function. It returns when the bot is turned off or a stop is requested.
pub fn run(context: &Context, stop: &StopSignal) -> Result<()> {
    // A new session keeps the daemon alive when its terminal closes. This fails only if a shell
    // started it directly, and then it may as well stay in that shell's care.
    if let Err(error) = rustix::process::setsid() {
        tracing::warn!("the daemon cannot detach from its terminal: {error}");
    }
    let lock = disk::open_private(&lock_path(&context.home))?;
    lock.lock().context("cannot lock data/detached.lock")?;
    let _background = BackgroundTask::start_or_stand_by(context.store.file())?;

    let mut checked_stamp = None;
    while !stop.is_requested() {
        context.store.file().check()?;
        let stamp = Some(FileStamp::of(&context.home.config()));
        if stamp != checked_stamp && is_bot_turned_off(context) {
            break;
        }
        checked_stamp = stamp;
        std::thread::park_timeout(CONFIG_CHECK_INTERVAL);
    }
    Ok(())
}

/// Settings that cannot be read do not count as off. The jobs log that problem.
fn is_bot_turned_off(context: &Context) -> bool {
    let config = context.config();
    config.is_ok_and(|config| !config.telegram.enabled)
}

/// Waits until the condition holds or the time is up. It polls, because taking or releasing a lock
/// neither changes the store nor causes a file event.
fn poll_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + WAIT_LIMIT;
    while !condition() && Instant::now() < deadline {
        std::thread::sleep(LOCK_CHECK_INTERVAL);
    }
}
