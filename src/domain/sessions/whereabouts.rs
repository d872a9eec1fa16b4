//! Where a session is at work: its branch, its tmux pane and its host's process.

use anyhow::Result;

use crate::base::model::session::{HostProcess, SessionRecord, TmuxPane};
use crate::base::os::tmux;
use crate::store::Store;

/// The system allows no longer path for a socket.
const MAX_SOCKET_BYTES: usize = 108;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Whereabouts {
    pub branch: Option<String>,
    pub pane: Option<TmuxPane>,
    pub process: Option<HostProcess>,
}

impl Whereabouts {
    pub fn of(session: &SessionRecord) -> Self {
        Self {
            branch: session.branch.clone(),
            pane: session.pane.clone(),
            process: session.process.clone(),
        }
    }
}

/// Stores the session's whereabouts, and returns its record. Unchanged ones cost no write.
pub fn update(store: &Store, session: SessionRecord, now: Whereabouts) -> Result<SessionRecord> {
    if now == Whereabouts::of(&session) {
        return Ok(session);
    }
    store.write(|tx| {
        // Another process may have changed the record meanwhile, as a halt does.
        let mut session = tx.agent_session(&session.id)?.unwrap_or(session);
        if session.process.is_some() && session.process != now.process {
            // The turn has died with the process that ran it.
            session.working_since = None;
        }
        session.branch = now.branch;
        session.pane = now
            .pane
            .filter(|it| tx.redactor.find(&it.socket).is_empty());
        session.process = now.process;
        let session = tx.redactor.mask_record(session);
        tx.save_agent_session(&session)?;
        Ok(session.into_inner())
    })
}

/// The pane that the values of `TMUX` and `TMUX_PANE` name, if they are as tmux writes them.
pub fn pane_from(server: Option<&str>, pane: Option<&str>) -> Option<TmuxPane> {
    let socket = tmux::socket_in(server?)?;
    let is_path = socket.starts_with('/')
        && socket.len() <= MAX_SOCKET_BYTES
        && !socket.contains(char::is_control);
    let number: u32 = pane?.strip_prefix('%')?.parse().ok()?;
    is_path.then(|| TmuxPane {
        socket: socket.to_owned(),
        id: format!("%{number}"),
    })
}
