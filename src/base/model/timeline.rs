//! One tool call in the timeline of its agent session.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::Timestamp;
use super::effect::Effect;
use super::gate::{SettledBy, Verdict};

/// A call, joined from all the events that its host has sent about it.
#[derive(Clone, Debug, PartialEq)]
pub struct CallRecord {
    /// Counts up over all sessions. The audit lines about the call carry it too.
    pub number: i64,
    pub session: String,
    pub at: Timestamp,
    pub details: CallDetails,
    pub decision: CallDecision,
    /// Whether its card is in the inbox now.
    pub has_open_card: bool,
    /// `None` while the call waits or runs, and if it never ran.
    pub result: Option<CallResult>,
}

/// What a call is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallDetails {
    pub tool: String,
    /// The command, or the tool and its targets, cut to one line.
    pub summary: String,
    /// `None` if the policy did not judge the call, as during a halt.
    pub effect: Option<Effect>,
    pub subagent: Option<Subagent>,
    /// The files that it changes, as far as they are known.
    pub changed_files: Vec<String>,
}

/// What later events of the host can be matched with.
#[derive(Clone, Debug, PartialEq)]
pub struct CallKey {
    /// The host's id for the call. Not every host or event has one.
    pub host_id: Option<String>,
    /// A short hash of what the call does.
    pub digest: String,
}

/// The gate's latest word on a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallDecision {
    pub verdict: Verdict,
    /// `None` while a card asks about it.
    pub by: Option<SettledBy>,
    pub at: Timestamp,
    /// Whether the host's own permissions decide, so that it may run without anyone being asked.
    pub is_left_to_host: bool,
    /// The id of the rule that decided.
    pub rule: Option<String>,
    /// The request that put it in the inbox.
    pub request_id: Option<String>,
}

impl CallDecision {
    /// The state of a call that waits in the inbox.
    pub fn waiting(request_id: Option<String>) -> Self {
        Self {
            at: Timestamp::now(),
            request_id,
            ..Self::default()
        }
    }
}

/// How a call ended. Its output is never stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallResult {
    pub outcome: CallOutcome,
    pub exit_code: Option<i32>,
    pub duration: Option<Duration>,
}

impl CallResult {
    /// The result of a call about whose end the host has said nothing.
    pub const UNREPORTED: Self = Self {
        outcome: CallOutcome::Unknown,
        exit_code: None,
        duration: None,
    };

    /// The result of a call that has failed, if no more is known.
    pub const FAILED: Self = Self {
        outcome: CallOutcome::Failed,
        ..Self::UNREPORTED
    };
}

/// How to tell that a call was refused at the prompt of a host that sends no event for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefusalSign {
    /// The host's own record of the session.
    pub file: String,
    /// Its length when the prompt opened.
    pub offset: u64,
    /// What the host adds to it after a refusal.
    pub text: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Display, EnumString, IntoStaticStr, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CallOutcome {
    Ok,
    Failed,
    /// The host does not say.
    Unknown,
}

/// An agent that the session's main agent has started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    /// The host's name for its type, such as `Explore`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
}

impl CallRecord {
    /// Whether the host was told to put the call to its user, and nothing has been heard since.
    pub fn is_asked_at_terminal(&self) -> bool {
        let decision = &self.decision;
        decision.verdict == Verdict::Ask
            && decision.by == Some(SettledBy::Host)
            && !decision.is_left_to_host
            && self.result.is_none()
    }
}
