//! The job that watches the clock and runs the heartbeat's scheduler when there is work for it.

use std::ops::Range;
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

/// A sleep does not count the time for which a laptop is suspended, so no sleep may be long.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A period in which nothing is due, which saves loading the agenda every second. It holds as long
/// as the settings, `HEARTBEAT.md` and the store stay the same.
struct IdlePeriod {
    times: Range<Timestamp>,
    config: Config,
    plan_stamp: FileStamp,
}

#[derive(Default)]
pub struct HeartbeatJob {
    idle: Option<IdlePeriod>,
    watcher: Option<StoreWatcher>,
}

impl HeartbeatJob {
    fn has_store_changed(&mut self, context: &Context) -> Result<bool> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => self.watcher.insert(StoreWatcher::of(context.store.file())?),
        };
        Ok(watcher.take_change())
    }
}

impl Job for HeartbeatJob {
    const NAME: &str = "heartbeat";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        if self.has_store_changed(context)? {
            self.idle = None;
        }
        let workspace = context.home.workspace(config.workspace.as_deref());
        let plan_stamp = FileStamp::of(&workspace.join(SoulFile::Heartbeat.filename()));
        let now = Timestamp::now();
        if let Some(idle) = &self.idle
            && idle.config == *config
            && idle.plan_stamp == plan_stamp
            && idle.times.contains(&now)
        {
            return Ok(CHECK_INTERVAL.min(idle.times.end.since(now)));
        }

        heartbeat::sync_with_file(context)?;
        let agenda = Agenda::load_with_config(context, config)?;
        let next_beat = agenda.next_beat().unwrap_or(Timestamp(i64::MAX));
        self.idle = Some(IdlePeriod {
            times: now..next_beat,
            config: config.clone(),
            plan_stamp,
        });
        let has_work = next_beat <= agenda.now
            || agenda.state.is_beat_requested
            || scheduler::needs_follow_up(&context.store, &agenda)?;
        if has_work {
            match Scheduler::try_acquire(context, stop)? {
                Some(scheduler) => scheduler.run_due_work()?,
                // Another process has the scheduler. If it dies, the store does not change, so
                // the next step has to look again.
                None => self.idle = None,
            }
        }
        Ok(CHECK_INTERVAL)
    }
}
