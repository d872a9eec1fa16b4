//! Keeping one job going. A failure or a panic is put on show, and the job starts afresh after a growing pause.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::base::config::Config;
use crate::base::os::disk::FileStamp;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::tools::Registry;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

thread_local!(static IS_JOB_THREAD: Cell<bool> = const { Cell::new(false) });

pub trait Job: Default {
    const NAME: &str;

    /// Does what is due, and says how long to rest. Unparking the thread cuts the rest short.
    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration>;
}

/// A panic there is caught, so it must not end the process.
pub fn is_job_thread() -> bool {
    IS_JOB_THREAD.get()
}

pub fn supervise<J: Job>(home: &Home, stop: &StopSignal) {
    IS_JOB_THREAD.set(true);
    let mut failures = 0;
    loop {
        let ended = catch_unwind(AssertUnwindSafe(|| run::<J>(home, stop, &mut failures)))
            .unwrap_or_else(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(anyhow!(
                    "it panicked ({}); please report this as a bug",
                    message.unwrap_or("no message")
                ))
            });
        let Some(error) = ended.err().filter(|_| !stop.is_requested()) else {
            return;
        };
        failures += 1;
        tracing::error!(failures, "the {} job failed: {error:#}", J::NAME);
        // If the database is what fails, every console and command says so by itself.
        let _ = Context::open(home, &Registry).and_then(|context| {
            context.store.write(|tx| {
                tx.note_job_failure(J::NAME, &tx.redactor.mask(&format!("{error:#}")), failures)
            })
        });
        let restart = Instant::now()
            + FIRST_PAUSE
                .saturating_mul(1 << (failures - 1).min(16))
                .min(LONGEST_PAUSE);
        while Instant::now() < restart && !stop.is_requested() {
            thread::park_timeout(restart.saturating_duration_since(Instant::now()));
        }
    }
}

fn run<J: Job>(home: &Home, stop: &StopSignal, failures: &mut u32) -> Result<()> {
    let (context, mut job) = (Context::open(home, &Registry)?, J::default());
    let mut is_on_show = context.store.job_is_failing(J::NAME)?;
    let (mut read_at, mut config, started) = (None, None, Instant::now());
    while !stop.is_requested() {
        let stamp = Some(FileStamp::of(&home.config()));
        if read_at != stamp || config.is_none() {
            (read_at, config) = (stamp, context.config().ok());
        }
        // Broken settings stop everything, and are reported wherever they are read.
        let rest = config
            .as_ref()
            .map_or(Ok(FIRST_PAUSE), |config| job.step(&context, config, stop))?;
        if std::mem::take(&mut is_on_show) {
            tracing::info!("the {} job works again", J::NAME);
            context.store.write(|tx| tx.note_job_recovery(J::NAME))?;
        }
        if started.elapsed() >= LONGEST_PAUSE {
            *failures = 0;
        }
        thread::park_timeout(rest);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Brittle;

    impl Job for Brittle {
        const NAME: &str = "brittle";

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
        supervise::<Brittle>(&home, &StopSignal::default());
        assert!(
            std::fs::read_to_string(folder.path().join("shown"))
                .unwrap()
                .contains("panicked (first try)")
        );
        assert_eq!(
            Context::open(&home, &Registry)
                .unwrap()
                .store
                .failing_jobs()
                .unwrap(),
            [""; 0]
        );
    }
}
