//! The job that compresses closed audit files, and prunes if `retention.days` says so.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::supervisor::Job;
use crate::base::config::Config;
use crate::base::model::{Actor, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::pruning;
use crate::store::{DatabaseFile, Store};

const RUN_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct StorageJob {
    /// The limit that this job has last pruned to.
    applied_limit: Option<Timestamp>,
}

impl Job for StorageJob {
    const NAME: &str = "storage";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        let compressed = context.store.compress_due_audit_files(stop);
        // On a full disk compressing fails, and a prune may still make room.
        if let Some(limit) = pruning::due_limit(context, config.retention.days)?
            && self.applied_limit != Some(limit)
        {
            let outcome = pruning::prune(context, &Actor::system(), limit, stop)?;
            if let Some(reason) = outcome.kept_space {
                tracing::warn!("the database has not shrunk: {reason}");
            }
            self.applied_limit = Some(limit);
        }
        compressed.map(|()| RUN_INTERVAL)
    }
}

/// Compresses what is due on a thread of its own, for a home whose owner never runs the background
/// task. The process may exit at any point of that.
pub fn compress_in_passing(file: &DatabaseFile) {
    let file = file.clone();
    thread::spawn(move || {
        let compress = || Store::reopen(&file)?.compress_due_audit_files(&StopSignal::default());
        if let Err(error) = compress() {
            tracing::warn!("closed audit files are not compressed: {error:#}");
        }
    });
}
