//! Keeps one job running. A failure or panic is logged and stored for the owner to see, and the job
//! restarts after a pause that grows with each failure.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::base::config::Config;
use crate::base::os::disk::FileStamp;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::store::DatabaseFile;
use crate::tools::ToolRegistry;

const MIN_RESTART_PAUSE: Duration = Duration::from_secs(1);
const MAX_RESTART_PAUSE: Duration = Duration::from_secs(60);
/// Once a job has run for this long, its earlier failures no longer lengthen the pause.
const STABLE_AFTER: Duration = Duration::from_secs(60);
const BROKEN_CONFIG_RETRY_INTERVAL: Duration = Duration::from_secs(1);

thread_local!(static IS_JOB_THREAD: Cell<bool> = const { Cell::new(false) });

/// A part of the background task. Each restart begins with a new default value.
pub trait Job: Default {
    /// The name under which the job's failures are stored and shown.
    const NAME: &str;

    /// Does what is due, and returns how long to sleep. Unparking the thread ends the sleep.
    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration>;

    /// Ends the work that is under way. A stop can be requested between any two steps.
    fn finish(self, _context: &Context) -> Result<()> {
        Ok(())
    }
}

/// Whether a panic on this thread will be caught, so that a panic hook must not end the process.
pub fn is_job_thread() -> bool {
    IS_JOB_THREAD.get()
}

/// Runs the job on this thread until a stop is requested.
pub fn supervise<J: Job>(file: &DatabaseFile, stop: &StopSignal) {
    IS_JOB_THREAD.set(true);
    let mut failures = 0;
    loop {
        let run = AssertUnwindSafe(|| run_steps::<J>(file, stop, &mut failures));
        let error = match catch_unwind(run) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error,
            Err(panic) => panic_to_error(&*panic),
        };
        if stop.is_requested() {
            tracing::warn!("the {} job failed while stopping: {error:#}", J::NAME);
            return;
        }
        failures += 1;
        tracing::error!(failures, "the {} job failed: {error:#}", J::NAME);
        if let Err(error) = store_failure(file, J::NAME, &error, failures) {
            tracing::warn!("cannot store the {} job's failure: {error:#}", J::NAME);
        }
        sleep_unless_stopped(restart_pause(failures), stop);
    }
}

/// Returns `Ok` only when a stop is requested.
fn run_steps<J: Job>(file: &DatabaseFile, stop: &StopSignal, failures: &mut u32) -> Result<()> {
    let context = Context::reopen(file, &ToolRegistry)?;
    let mut job = J::default();
    let mut is_shown_as_failing = context.store.job_is_failing(J::NAME)?;
    let mut cached_config = CachedConfig::default();
    let started = Instant::now();
    while !stop.is_requested() {
        file.check()?;
        let sleep = match cached_config.get(&context, J::NAME) {
            Some(config) => job.step(&context, config, stop)?,
            None => BROKEN_CONFIG_RETRY_INTERVAL,
        };
        if is_shown_as_failing {
            is_shown_as_failing = false;
            tracing::info!("the {} job works again", J::NAME);
            context.store.write(|tx| tx.clear_job_failure(J::NAME))?;
        }
        if started.elapsed() >= STABLE_AFTER {
            *failures = 0;
        }
        thread::park_timeout(sleep);
    }
    job.finish(&context)
}

/// The settings, read again whenever `config.json` has changed.
#[derive(Default)]
struct CachedConfig {
    stamp: Option<FileStamp>,
    config: Option<Config>,
}

impl CachedConfig {
    /// Returns `None` while the settings are broken. That is not the job's failure, and every
    /// console and command reports it, so it is only logged, once for each version of the file.
    fn get(&mut self, context: &Context, job_name: &str) -> Option<&Config> {
        let stamp = Some(FileStamp::of(&context.home.config()));
        let has_changed = stamp != self.stamp;
        if has_changed || self.config.is_none() {
            let config = context.config();
            if has_changed && let Err(error) = &config {
                tracing::warn!("the {job_name} job is paused: {error:#}");
            }
            self.config = config.ok();
            self.stamp = stamp;
        }
        self.config.as_ref()
    }
}

fn panic_to_error(panic: &(dyn Any + Send)) -> anyhow::Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let literal = panic.downcast_ref::<&str>().copied();
    let message = formatted.or(literal).unwrap_or("no message");
    anyhow!("it panicked ({message}); please report this as a bug")
}

fn store_failure(
    file: &DatabaseFile,
    job_name: &str,
    error: &anyhow::Error,
    failures: u32,
) -> Result<()> {
    let context = Context::reopen(file, &ToolRegistry)?;
    context.store.write(|tx| {
        let message = tx.redactor.mask(&format!("{error:#}"));
        tx.set_job_failure(job_name, &message, failures)
    })
}

fn restart_pause(failures: u32) -> Duration {
    let factor = 2_u32.saturating_pow(failures.saturating_sub(1));
    let pause = MIN_RESTART_PAUSE.saturating_mul(factor);
    pause.min(MAX_RESTART_PAUSE)
}

fn sleep_unless_stopped(duration: Duration, stop: &StopSignal) {
    let end = Instant::now() + duration;
    while Instant::now() < end && !stop.is_requested() {
        thread::park_timeout(end.saturating_duration_since(Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::os::home::Home;

    /// Panics on its first run. On its second it saves what the owner is shown, and stops.
    #[derive(Default)]
    struct PanicsOnce;

    impl Job for PanicsOnce {
        const NAME: &str = "panics-once";

        fn step(&mut self, context: &Context, _: &Config, stop: &StopSignal) -> Result<Duration> {
            let shown = context.store.failing_jobs()?;
            assert!(!shown.is_empty(), "first try");
            stop.request();
            std::fs::write(context.home.root().join("shown"), shown.concat())?;
            Ok(Duration::ZERO)
        }
    }

    #[test]
    fn a_panic_is_shown_until_the_restarted_job_works() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let context = Context::open(&home, &ToolRegistry).unwrap();
        supervise::<PanicsOnce>(context.store.file(), &StopSignal::default());

        let shown = std::fs::read_to_string(folder.path().join("shown")).unwrap();
        assert!(shown.contains("panicked (first try)"), "{shown}");
        assert!(context.store.failing_jobs().unwrap().is_empty());
    }

    #[test]
    fn the_restart_pause_doubles_up_to_a_minute() {
        for (failures, seconds) in [(1, 1), (2, 2), (6, 32), (7, 60), (1000, 60)] {
            assert_eq!(restart_pause(failures), Duration::from_secs(seconds));
        }
    }
}
