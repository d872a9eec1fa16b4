//! The notifier: a short-lived process of this binary that runs `notify.command`.
//!
//! Whichever process stores something that is worth a notice starts it. So it needs no console and
//! no daemon, and nothing that the command does can hold up a hook.

use std::os::unix::process::CommandExt as _;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::supervisor::Job;
use crate::base::config::{Config, ConfigFile};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::base::os::{disk, platform};
use crate::domain::context::Context;
use crate::domain::notices::{self, delivery};
use crate::store::Store;

const SURVEY_INTERVAL: Duration = Duration::from_secs(2);

/// Starts the notifier, unless no command is set or one is running. It does not wait for it.
pub fn wake(home: &Home) {
    // Whatever uses the settings reports it if they are broken.
    let config = ConfigFile::load(home).and_then(|file| file.settings());
    if config.is_ok_and(|config| !config.notify.command.is_empty())
        && let Err(error) = launch(home)
    {
        tracing::error!("{error:#}");
    }
}

fn launch(home: &Home) -> Result<()> {
    if disk::has_exclusive_lock(&home.notifier_lock()) {
        return Ok(());
    }
    // A host may kill the process group of a hook as soon as that has replied.
    let spawned = own_command(home)?.process_group(0).spawn();
    let mut child = spawned.context("cannot start the notifier")?;
    // Otherwise a server would collect a zombie for each notice.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

/// It shares no pipe, folder or secret with this process.
fn own_command(home: &Home) -> Result<Command> {
    let mut command = Command::new(platform::this_program()?);
    command
        .args(["daemon", "--notify", "--home"])
        .arg(home.root())
        .env_clear()
        .envs(notices::inherited_environment())
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(debug_assertions)]
    if let Some(clock) = std::env::var_os("MUDPUPPY_CLOCK_FILE") {
        command.env("MUDPUPPY_CLOCK_FILE", clock);
    }
    Ok(command)
}

/// The notifier's main function.
pub fn run(home: &Home) -> Result<()> {
    // In a session of its own it has no terminal, so the command cannot write on anyone's screen.
    // The leader of a process group cannot start a session, but its child can.
    if rustix::process::getpgrp() == rustix::process::getpid() {
        own_command(home)?.spawn()?;
        return Ok(());
    }
    rustix::process::setsid().context("the notifier cannot leave its terminal")?;
    // The home may have been removed meanwhile, and must not come back.
    if !home.database().exists() {
        return Ok(());
    }
    delivery::deliver_all(&Store::open_existing(home)?)
}

/// Starts the notifier for what no commit announces, such as a session that has died.
#[derive(Default)]
pub struct NoticeJob;

impl Job for NoticeJob {
    const NAME: &str = "notices";

    fn step(&mut self, context: &Context, config: &Config, _: &StopSignal) -> Result<Duration> {
        delivery::forget_failure_if_off(&context.store, config)?;
        if !delivery::unannounced(&context.store, config)?.is_empty() {
            launch(&context.home)?;
        }
        Ok(SURVEY_INTERVAL)
    }
}
