//! The agent session of a client that has no hooks. The server keeps its record instead.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::base::model::Timestamp;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::session::SessionRecord;
use crate::base::model::timeline::{CallDecision, CallDetails, CallKey, CallOutcome, CallResult};
use crate::base::os::platform::process;
use crate::domain::sessions::timeline::{self, CallSighting};
use crate::domain::sessions::whereabouts::{self, Whereabouts};
use crate::domain::sessions::{self, StartingPlace, branch};
use crate::store::Tx;

/// One of the client's calls, once it has returned.
pub struct ServedCall<'a> {
    pub tool: &'a str,
    pub has_failed: bool,
    pub duration: Duration,
}

pub struct OwnSession<'a> {
    pub id: &'a str,
    pub client: &'a str,
    pub place: &'a StartingPlace,
    pub is_remote: bool,
}

impl OwnSession<'_> {
    /// Notes that the client has been heard from. With its first call, the session starts.
    pub fn record(&self, tx: &Tx, call: Option<ServedCall>) -> Result<()> {
        let session = sessions::find_or_start(tx, self.id, self.client, || Ok(self.place.clone()))?;
        let session = whereabouts::update(tx, session, self.whereabouts())?;
        tx.touch_agent_session(self.id)?;
        match call {
            Some(call) => add_to_timeline(tx, &session, &call),
            None => Ok(()),
        }
    }

    fn whereabouts(&self) -> Whereabouts {
        // The server lives as long as its client's session, also at the far end of SSH.
        let mut seen = Whereabouts {
            process: process::current(),
            ..Whereabouts::default()
        };
        if !self.is_remote {
            let project = self.place.project.as_deref().map(Path::new);
            seen.branch = project.and_then(|project| branch::current(project, project));
            let server = std::env::var("TMUX").ok();
            let pane = std::env::var("TMUX_PANE").ok();
            seen.pane = whereabouts::pane_from(server.as_deref(), pane.as_deref());
        }
        seen
    }
}

fn add_to_timeline(tx: &Tx, session: &SessionRecord, call: &ServedCall) -> Result<()> {
    let sighting = CallSighting {
        session: &session.id,
        details: CallDetails {
            tool: call.tool.to_owned(),
            summary: call.tool.to_owned(),
            ..CallDetails::default()
        },
        key: CallKey {
            host_id: None,
            digest: String::new(),
        },
        is_repeat: false,
    };
    let decision = CallDecision {
        verdict: Verdict::Allow,
        by: Some(SettledBy::Policy),
        at: Timestamp::now(),
        ..CallDecision::default()
    };
    let outcome = if call.has_failed {
        CallOutcome::Failed
    } else {
        CallOutcome::Ok
    };
    let result = CallResult {
        outcome,
        exit_code: None,
        duration: Some(call.duration),
    };
    match timeline::record_decision(tx, sighting, &decision)? {
        Some(number) => tx.set_call_result(number, &result),
        None => Ok(()),
    }
}
