//! What a line is about: its session, its project, its call and that call's effect.

use serde::{Deserialize, Serialize};

use super::AuditEntry;
use crate::base::model::Source;
use crate::base::model::effect::Effect;

/// Where a line says that it comes from. Most lines give only a part of this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineOrigin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Where the call runs, if the line does not name its session's project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

/// Names one call. A number alone would not do, because a new database counts from 1 again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LoggedCallId {
    pub number: i64,
    pub session: String,
}

impl AuditEntry {
    /// Whether mudpuppy chose the line's name and fields. An agent can choose both by calling a
    /// tool that does not exist, but such a call always fails.
    pub fn is_genuine(&self) -> bool {
        let is_from_tool = matches!(self.source.parse(), Ok(Source::Mcp | Source::Heartbeat));
        self.success || !is_from_tool
    }

    /// The session that made the call or the request, or else the session of the line's actor.
    pub fn session_concerned(&self) -> Option<&str> {
        self.own_text("session").or(self.session.as_deref())
    }

    pub fn origin(&self) -> LineOrigin {
        let named = self.own_text("project");
        // A request names the checkout in which its call runs, which may be a passing worktree.
        let project = named.filter(|_| !self.tool.starts_with("request_"));
        let folder = named.or(self.own_text("cwd")).filter(|_| project.is_none());
        LineOrigin {
            session: self.session_concerned().map(str::to_owned),
            project: project.map(str::to_owned),
            folder: folder.map(str::to_owned),
        }
    }

    /// The effect of the call that the line is about.
    pub fn effect(&self) -> Option<Effect> {
        Effect::deserialize(self.own_field("effect")?).ok()
    }

    pub fn call_id(&self) -> Option<LoggedCallId> {
        Some(LoggedCallId {
            number: self.own_field("callNumber")?.as_i64()?,
            session: self.session_concerned()?.to_owned(),
        })
    }

    /// Whether the line's input was too long to be kept whole.
    pub fn is_truncated(&self) -> bool {
        self.input["truncated"] == true
    }

    fn own_text(&self, name: &str) -> Option<&str> {
        self.own_field(name)?.as_str()
    }

    /// Reads a field of an event about a call, a request or a session. In other lines, a field of
    /// the same name may be an agent's argument, or mean something else.
    fn own_field(&self, name: &str) -> Option<&serde_json::Value> {
        let is_about_call = matches!(self.tool.as_str(), "tool_call" | "tool_result");
        let has_such_fields =
            is_about_call || self.tool.starts_with("request_") || self.tool.starts_with("session_");
        self.input
            .get(name)
            .filter(|_| has_such_fields && self.is_genuine())
    }
}
