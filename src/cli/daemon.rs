//! `mudpuppy daemon`.

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::base::os::stop::StopSignal;
use crate::daemon::{BackgroundTask, detached};
use crate::domain::context::Context;

/// Runs until it gets a signal.
pub fn run(context: &Context, output: &mut Output, is_detached: bool) -> Result<()> {
    context.config()?;
    let (stop, stands_by) = (
        StopSignal::on_signals()?,
        context.home.runs_background_task(),
    );
    if is_detached {
        return detached::run(context, &stop);
    }
    let _background = BackgroundTask::offer(&context.home)?;
    let role = if stands_by {
        "Another process runs the background task; standing by for"
    } else {
        "Running the background task for"
    };
    output.report(
        &json!({"pid": std::process::id(), "standby": stands_by}),
        &format!("{role} {}", context.home.root().display()),
    )?;
    output.flush()?;
    while !stop.is_requested() {
        std::thread::park();
    }
    Ok(())
}
