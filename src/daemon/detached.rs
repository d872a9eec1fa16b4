//! The daemon that `telegram start` leaves behind. It ends by itself when the bot is turned off, so stopping it takes
//! no process id, and can hit no other process.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use super::BackgroundTask;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;

const LOOK_EVERY: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(20);

fn lock_of(home: &Home) -> PathBuf {
    home.data().join("detached.lock")
}

pub fn is_running(home: &Home) -> bool {
    disk::is_locked(&lock_of(home))
}

/// Returns once the background task runs.
pub fn launch(home: &Home) -> Result<()> {
    let mut command = Command::new(crate::base::os::platform::this_program()?);
    command
        .args(["daemon", "--detached", "--home"])
        .arg(home.root())
        .current_dir("/");
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the daemon")?;
    wait_until(|| {
        home.runs_background_task() || child.try_wait().is_ok_and(|ended| ended.is_some())
    });
    ensure!(
        home.runs_background_task(),
        "the daemon did not start; run `mudpuppy daemon` to see why"
    );
    Ok(())
}

pub fn wait_for_end(home: &Home) -> Result<()> {
    wait_until(|| !is_running(home));
    ensure!(
        !is_running(home),
        "the bot is turned off, but its daemon has not ended yet; `mudpuppy status` shows when it has"
    );
    Ok(())
}

pub fn run(context: &Context, stop: &StopSignal) -> Result<()> {
    // Out of reach of the terminal that it was started from. That fails only for the leader of a shell's job.
    _ = rustix::process::setsid();
    let lock = disk::open_private(&lock_of(&context.home))?;
    lock.lock().context("cannot lock data/detached.lock")?;
    let _background = BackgroundTask::offer(&context.home)?;
    let (mut seen, path) = (None, context.home.config());
    while !stop.is_requested() {
        let stamp = Some(disk::FileStamp::of(&path));
        if std::mem::replace(&mut seen, stamp.clone()) != stamp
            && context
                .config()
                .is_ok_and(|config| !config.telegram.enabled)
        {
            break;
        }
        std::thread::park_timeout(LOOK_EVERY);
    }
    Ok(())
}

fn wait_until(mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
}
