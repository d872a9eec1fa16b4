//! Indexes the workspace and embeds what is new, so that searches find that done.

use std::time::Duration;

use anyhow::Result;

use super::job::Job;
use crate::config::{Config, EmbeddingProvider};
use crate::context::Context;
use crate::memory::Searcher;
use crate::stop::Stop;

const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Upkeep(Searcher);

impl Job for Upkeep {
    const NAME: &str = "memory";

    fn step(&mut self, context: &Context, config: &Config, stop: &Stop) -> Result<Duration> {
        self.0.index_workspace(context, config)?;
        if config.memory.embedding_provider == EmbeddingProvider::Local && !Searcher::lacks_model(&context.home, config)
        {
            self.0.embed_backlog(context, config, |_| !stop.is_asked())?;
        }
        self.0.unload_if_idle();
        Ok(LOOK_EVERY)
    }
}
