//! Bringing the queue up to date before anyone looks at it.

use crate::domain::context::Context;
use crate::domain::gate::classifier::capture;
use crate::domain::gate::pending_calls;
use crate::domain::gate::settings_drift;
use crate::domain::heartbeat;
use crate::domain::memory::change;
use crate::domain::requests::queue;
use crate::domain::soul::Workspace;

/// Expires what is overdue or moot and looks for drift. Returns a line for each thing that stood in the way.
pub fn catch_up(context: &Context) -> Vec<String> {
    let steps = [
        queue::expire_overdue(&context.store),
        change::expire_obsolete(&context.store),
        heartbeat::tidy(context),
        pending_calls::expire_abandoned(context),
        settings_drift::check_all(context),
        context
            .config()
            .map_or(Ok(()), |config| capture::expire(context, &config)),
    ];
    let mut problems: Vec<_> = steps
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
