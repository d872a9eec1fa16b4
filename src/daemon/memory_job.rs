//! The job that indexes the workspace and embeds new memories, so that a search need not. It also
//! deletes the classifier's old session notes.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};

use super::supervisor::Job;
use crate::base::config::{Config, EmbeddingProvider};
use crate::base::os::platform;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::gate::classifier::capture;
use crate::domain::memory::Searcher;
use crate::domain::sessions::prompts;

/// The job runs on a timer and not on store changes, because its work also comes from edits to the
/// workspace, from a model that has been downloaded and from notes that grow old.
const RUN_INTERVAL: Duration = Duration::from_secs(2);
const CHILD_CHECK_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct MemoryJob {
    searcher: Searcher,
}

impl Job for MemoryJob {
    const NAME: &str = "memory";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        capture::expire(context, config)?;
        prompts::expire(&context.store, config)?;
        self.searcher.index_workspace(context, config)?;
        let needs_embedding = config.memory.embedding_provider == EmbeddingProvider::Local
            && !context.store.unembedded(1)?.is_empty();
        if needs_embedding && !Searcher::lacks_model(&context.home, config) {
            embed_in_child_process(context, stop)?;
        }
        Ok(RUN_INTERVAL)
    }
}

/// The model takes 45 MB, which the allocator does not give back. A process that stays open all day
/// therefore never loads it.
fn embed_in_child_process(context: &Context, stop: &StopSignal) -> Result<()> {
    let mut child = Command::new(platform::this_program()?)
        .args(["daemon", "--embed", "--home"])
        .arg(context.home.root())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start the process that embeds memories")?;
    while child.try_wait()?.is_none() {
        if stop.is_requested() {
            child.kill()?;
        }
        std::thread::park_timeout(CHILD_CHECK_INTERVAL);
    }
    let output = child.wait_with_output()?;
    if !output.status.success() && !stop.is_requested() {
        let message = String::from_utf8_lossy(&output.stderr);
        bail!("{}", message.trim().trim_start_matches("error: "));
    }
    Ok(())
}
