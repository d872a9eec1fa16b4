//! Brings the requests up to date before they are shown to the owner.

use anyhow::Result;

use crate::domain::context::Context;
use crate::domain::gate::classifier::capture;
use crate::domain::gate::pending_calls;
use crate::domain::gate::settings_drift;
use crate::domain::heartbeat;
use crate::domain::memory::change_request;
use crate::domain::requests::{halt, queue};
use crate::domain::sessions::prompts;
use crate::domain::soul::Workspace;

/// Expires the requests that are overdue or obsolete, and makes requests for any drift. A step that
/// fails does not stop the others. Returns one message for each failure.
pub fn catch_up(context: &Context) -> Vec<String> {
    if let Err(error) = context.store.file().check() {
        return vec![format!("{error:#}")];
    }
    let results = [
        halt::record_from_file(&context.store),
        queue::expire_overdue(&context.store),
        change_request::expire_obsolete(&context.store),
        heartbeat::sync_with_file(context),
        pending_calls::expire_abandoned(context),
        settings_drift::check_all(context),
        expire_captured_prompts(context),
    ];
    let mut problems: Vec<_> = results
        .into_iter()
        .filter_map(Result::err)
        .map(|error| format!("{error:#}"))
        .collect();
    match Workspace::open(context) {
        Ok(workspace) => problems.extend(workspace.check_all_for_drift()),
        Err(error) => problems.push(format!("{error:#}")),
    }
    problems.dedup();
    problems
}

fn expire_captured_prompts(context: &Context) -> Result<()> {
    // Invalid settings are reported when `catch_up` opens the workspace.
    let Ok(config) = context.config() else {
        return Ok(());
    };
    prompts::expire(&context.store, &config)?;
    capture::expire(context, &config)
}
