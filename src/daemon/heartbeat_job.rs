//! Looks at the clock, and has the scheduler beat when it is time.

use std::time::Duration;

use anyhow::Result;

use super::supervisor::Job;
use crate::base::config::Config;
use crate::base::model::{SoulFile, Timestamp};
use crate::base::os::disk::FileStamp;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{self, Scheduler};
use crate::domain::heartbeat::{self, Agenda};
use crate::store::StoreWatcher;

/// A sleep does not count the time that a laptop is suspended, so none is long.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// The settings and HEARTBEAT.md, as they were when the scheduler found nothing to do.
type CacheKey = (Config, FileStamp);

#[derive(Default)]
pub struct HeartbeatJob {
    /// There is nothing to do in this span of time, unless the key or the store changes.
    idle: Option<(CacheKey, std::ops::Range<Timestamp>)>,
    watcher: Option<StoreWatcher>,
}

impl Job for HeartbeatJob {
    const NAME: &str = "heartbeat";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        let file = context
            .home
            .workspace(config.workspace.as_deref())
            .join(SoulFile::Heartbeat.filename());
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => self.watcher.insert(StoreWatcher::start(&context.home)?),
        };
        if watcher.take_change() {
            self.idle = None;
        }
        let key = (config.clone(), FileStamp::of(&file));
        let now = Timestamp::now();
        if let Some((_, span)) = self
            .idle
            .as_ref()
            .filter(|(seen, span)| *seen == key && span.contains(&now))
        {
            return Ok(LOOK_EVERY.min(span.end.since(now)));
        }
        heartbeat::tidy(context)?;
        let agenda = Agenda::load(context, config)?;
        let next = agenda.next_beat().unwrap_or(Timestamp(i64::MAX));
        self.idle = Some((key, now..next));
        if next <= agenda.now
            || agenda.state.is_beat_requested
            || scheduler::has_loose_ends(&context.store, &agenda)?
        {
            match Scheduler::try_take(context, stop)? {
                Some(turn) => turn.work()?,
                // Its holder may die without a trace in the database.
                None => self.idle = None,
            }
        }
        Ok(LOOK_EVERY)
    }
}
