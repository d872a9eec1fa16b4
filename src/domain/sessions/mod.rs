//! Agent sessions: where each one works, and which one a call of mudpuppy's tools comes from.

pub mod branch;
pub mod overview;
pub mod prompts;
pub mod state;
pub mod timeline;
pub mod whereabouts;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::base::model::gate::HostName;
use crate::base::model::session::SessionRecord;
use crate::base::model::{Sha256Hash, Timestamp};
use crate::domain::memory::project;
use crate::store::{Store, Tx};

/// How long a call may take from the hook to the MCP server. The host may ask its user in between.
const ANNOUNCEMENT_LIFETIME: Duration = Duration::from_mins(10);

/// Where a session starts.
#[derive(Clone)]
pub struct StartingPlace {
    pub folder: String,
    pub project: Option<String>,
}

impl StartingPlace {
    /// The project whose memories an agent sees here. A home folder has memories of its own too.
    pub fn memory_scope(&self, is_remote: bool) -> String {
        if is_remote {
            return self.folder.clone();
        }
        project::root_of(Path::new(&self.folder)).unwrap_or_else(|_| self.folder.clone())
    }
}

impl From<&SessionRecord> for StartingPlace {
    fn from(session: &SessionRecord) -> Self {
        Self {
            folder: session.folder.clone(),
            project: session.project.clone(),
        }
    }
}

/// Returns the session with this id. If there is none, it records one that starts at `place`.
pub fn find_or_start(
    store: &Store,
    id: &str,
    host: &str,
    place: impl FnOnce() -> Result<StartingPlace>,
) -> Result<SessionRecord> {
    if let Some(session) = store.agent_session(id)? {
        return Ok(session);
    }
    let place = place()?;
    store.write(|tx| match tx.agent_session(id)? {
        // Another hook of the same session came first.
        Some(session) => Ok(session),
        None => start(tx, id, host, place),
    })
}

/// Records that a session starts at `place`. One that is resumed keeps its history, and its halt.
pub fn start(tx: &Tx, id: &str, host: &str, place: StartingPlace) -> Result<SessionRecord> {
    let now = Timestamp::now();
    let earlier = tx.agent_session(id)?.unwrap_or_else(|| SessionRecord {
        started_at: now,
        ..SessionRecord::default()
    });
    let session = tx.redactor.mask_record(SessionRecord {
        id: id.to_owned(),
        host: HostName(host.to_owned()),
        folder: place.folder,
        project: place.project,
        last_seen_at: now,
        ended_at: None,
        working_since: earlier
            .working_since
            .filter(|_| state::is_working(&earlier, now)),
        ..earlier
    });
    tx.save_agent_session(&session)?;
    Ok(session.into_inner())
}

/// Identifies a call of one of mudpuppy's tools, as both the hook and the MCP server see it.
pub fn own_call_hash(tool: &str, arguments: &Value) -> Result<Sha256Hash> {
    let mut arguments = arguments.clone();
    arguments.sort_all_objects();
    Ok(Sha256Hash::of_json(&(tool, arguments))?)
}

/// Records that `session` is about to make this call.
///
/// MCP gives a server no way to learn its client's session, and one server may serve several. But
/// the hook sees every call first, and it knows the session.
pub fn announce(tx: &Tx, session: &str, call: &Sha256Hash) -> Result<()> {
    tx.announce_call(call, session, oldest_announcement())
}

/// Finds the session of `host` that has announced this call, or with `None` any call.
///
/// Agents in different projects often make the same call, such as `memory_digest`. So a server
/// that knows its `project` considers only the sessions there.
pub fn find_caller(
    store: &Store,
    host: &str,
    project: Option<&str>,
    call: Option<&Sha256Hash>,
) -> Result<Option<SessionRecord>> {
    let sessions = store.sessions_announcing(call, oldest_announcement())?;
    let is_caller = |it: &SessionRecord| it.host.0 == host && may_be_in(it, project);
    Ok(sessions.into_iter().find(is_caller))
}

/// Whether the hook of any host has announced this call, in `project` if that is known.
pub fn is_announced(store: &Store, project: Option<&str>, call: &Sha256Hash) -> Result<bool> {
    let sessions = store.sessions_announcing(Some(call), oldest_announcement())?;
    Ok(sessions.iter().any(|session| may_be_in(session, project)))
}

fn may_be_in(session: &SessionRecord, project: Option<&str>) -> bool {
    project.is_none() || project == session.project.as_deref()
}

fn oldest_announcement() -> Timestamp {
    Timestamp::now().minus(ANNOUNCEMENT_LIFETIME)
}
