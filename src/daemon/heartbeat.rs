//! Looks at the clock, and has the scheduler beat when it is time.

use std::time::Duration;

use anyhow::Result;

use super::job::Job;
use crate::base::config::Config;
use crate::base::model::{GuardedFile, Timestamp};
use crate::base::os::disk::Stamp;
use crate::base::os::stop::Stop;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{self, Turn};
use crate::domain::heartbeat::{self, Agenda};

/// A sleep does not count the time that a laptop is suspended, so none is long.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// What the answer to "is there anything to do?" depends on, besides the time.
type Sight = (Config, Stamp, (i64, u64));

#[derive(Default)]
pub struct Scheduler {
    /// Nothing is to be done in this span of time, unless the sight changes.
    idle: Option<(Sight, std::ops::Range<Timestamp>)>,
}

impl Job for Scheduler {
    const NAME: &str = "heartbeat";

    fn step(&mut self, context: &Context, config: &Config, stop: &Stop) -> Result<Duration> {
        let file = context
            .home
            .workspace(config.workspace.as_deref())
            .join(GuardedFile::Heartbeat.filename());
        let (sight, now) = (
            (config.clone(), Stamp::of(&file), context.store.version()?),
            Timestamp::now(),
        );
        if let Some((_, span)) = self
            .idle
            .as_ref()
            .filter(|(seen, span)| *seen == sight && span.contains(&now))
        {
            return Ok(LOOK_EVERY.min(span.end.since(now)));
        }
        heartbeat::tidy(context)?;
        let agenda = Agenda::load(context, config)?;
        let next = agenda.next_beat().unwrap_or(Timestamp(i64::MAX));
        self.idle = Some((sight, now..next));
        if next <= agenda.now
            || agenda.pulse.is_wanted
            || scheduler::has_loose_ends(&context.store, &agenda)?
        {
            match Turn::try_take(context, stop)? {
                Some(turn) => turn.work()?,
                // Its holder may die without a trace in the database.
                None => self.idle = None,
            }
        }
        Ok(LOOK_EVERY)
    }
}
