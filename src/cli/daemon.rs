//! `mudpuppy daemon`: runs the background task without a console.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::daemon::{BackgroundTask, detached, notifier};
use crate::domain::context::Context;
use crate::domain::memory::Searcher;

const DATABASE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Runs until the process gets a signal. It fails if the database is lost or replaced, so that a
/// service manager can start it again on the new one.
pub fn run(context: &Context, output: &mut Output, is_detached: bool) -> Result<()> {
    // Broken settings are reported here, while someone is still watching the output.
    context.config()?;
    context.store.file().watch_for_overwriting();
    let stop = StopSignal::on_signals()?;
    if is_detached {
        return detached::run(context, &stop);
    }
    let is_standby = context.home.runs_background_task();
    let _background = BackgroundTask::start_or_stand_by(context.store.file())?;
    let home = context.home.root().display();
    let text = if is_standby {
        format!("Another process runs the background task for {home}; standing by to take over")
    } else {
        format!("Running the background task for {home}")
    };
    let report = json!({"pid": std::process::id(), "standby": is_standby});
    output.report(&report, &text)?;
    output.flush()?;
    // A signal unparks this thread.
    while !stop.is_requested() {
        context.store.file().check()?;
        std::thread::park_timeout(DATABASE_CHECK_INTERVAL);
    }
    Ok(())
}

/// Runs the notifier. Nobody reads its output, so a failure goes to the log as well.
pub fn notify(home: &Home) -> Result<()> {
    notifier::run(home).inspect_err(|error| tracing::error!("the notifier failed: {error:#}"))
}

/// Embeds every memory that has no embedding yet. The background task runs this as a child
/// process, so that the model's memory is freed afterwards.
pub fn embed_backlog(context: &Context) -> Result<()> {
    let keep_going = |_batch_size| true;
    Searcher::default().embed_backlog(context, &context.config()?, keep_going)
}
