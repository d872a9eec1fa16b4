//! Reads a session's whereabouts from the surroundings in which its hook runs.

use std::path::Path;

use super::event::HookEvent;
use super::payload::HookPayload;
use super::reply::ReplyFormat;
use crate::base::model::session::{HostProcess, SessionRecord};
use crate::base::os::platform::process::{self, Liveness};
use crate::domain::sessions::branch;
use crate::domain::sessions::whereabouts::{self, Whereabouts};

/// What this event shows. Nothing on this machine says anything about a remote agent.
pub fn observe(session: &SessionRecord, payload: &HookPayload, format: ReplyFormat) -> Whereabouts {
    if payload.is_remote {
        return Whereabouts::default();
    }
    let mut seen = Whereabouts::of(session);
    seen.process = host_process(session, format);
    // A subagent may have a worktree of its own.
    if !payload.is_from_subagent() {
        let cwd = payload.working_folder().unwrap_or_default();
        let project = session.project.as_deref().map(Path::new);
        seen.branch = project.and_then(|project| branch::current(project, Path::new(&cwd)));
    }
    // An agent that the heartbeat starts inherits the console's pane.
    seen.pane = whereabouts::pane_from(payload.variable("TMUX"), payload.variable("TMUX_PANE"))
        .filter(|_| !payload.is_from_heartbeat());
    seen
}

fn host_process(session: &SessionRecord, format: ReplyFormat) -> Option<HostProcess> {
    let known = session.process.clone();
    match format.event {
        HookEvent::SessionStart | HookEvent::Prompt => {
            process::starter_named(format.host.program_name()?)
        }
        // A new call shows that the session goes on, even if the process on record has gone.
        HookEvent::BeforeTool => known.filter(|it| process::liveness(it) != Liveness::Gone),
        // The hook for any other event may have outlived its host.
        _ => known,
    }
}
