//! Indexes the workspace and embeds what is new, so that searches find that done. Also lets captured messages expire.

use std::io::Read as _;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::supervisor::Job;
use crate::base::config::{Config, EmbeddingProvider};
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::memory::Searcher;

const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Upkeep(Searcher);

impl Job for Upkeep {
    const NAME: &str = "memory";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        crate::domain::gate::classifier::capture::expire(context, config)?;
        self.0.index_workspace(context, config)?;
        let is_wanted = config.memory.embedding_provider == EmbeddingProvider::Local
            && !context.store.unembedded(1)?.is_empty();
        if is_wanted && !Searcher::lacks_model(&context.home, config) {
            embed_in_child(context, stop)?;
        }
        Ok(LOOK_EVERY)
    }
}

/// The model takes 45 MB that an allocator does not give back, so a process that stays open all day never loads it.
fn embed_in_child(context: &Context, stop: &StopSignal) -> Result<()> {
    let mut command = Command::new(crate::base::os::platform::this_program()?);
    command
        .args(["daemon", "--embed", "--home"])
        .arg(context.home.root());
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start embedding")?;
    while child.try_wait()?.is_none() {
        if stop.is_requested() {
            child.kill()?;
        }
        std::thread::park_timeout(Duration::from_millis(20));
    }
    let mut complaint = String::new();
    child
        .stderr
        .take()
        .map(|mut stderr| stderr.read_to_string(&mut complaint))
        .transpose()?;
    ensure!(
        child.wait()?.success() || stop.is_requested(),
        "{}",
        complaint.trim().trim_start_matches("error: ")
    );
    Ok(())
}
