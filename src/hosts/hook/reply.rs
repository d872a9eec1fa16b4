//! The hook's reply, and the format in which a host expects it.
//!
//! Every host lets a call through unless it finds a clear objection, so a reply in the wrong format
//! would allow the call.

#[cfg(test)]
mod tests;

use serde_json::Value;

use super::event::HookEvent;
use crate::hosts::Host;

/// What the hook has to say. A decision carries the reason that the agent or the user is shown.
#[derive(Clone, Debug, PartialEq)]
pub enum HookReply {
    /// The host goes on as it would without the hook, and applies its own permissions.
    NoObjection,
    Allow(String),
    /// The owner has answered the agent's question, or accepted its plan. These are the tool's
    /// arguments, with the answers added.
    Answered(Value),
    /// The host is to ask its own user.
    Ask(String),
    Deny(String),
    /// Text to add to a new session's context.
    Context(String),
}

/// Everything that decides how a reply is written.
#[derive(Clone, Copy, Debug)]
pub struct ReplyFormat {
    pub host: &'static dyn Host,
    pub event: HookEvent,
    /// The host's name for the event, if it is known.
    pub event_name: Option<&'static str>,
    /// The hook was installed for another host, whose settings this host also reads.
    pub is_foreign_hook: bool,
}

impl ReplyFormat {
    /// The format for a hook that was installed for this very host.
    pub fn new(host: &'static dyn Host, event: HookEvent) -> Self {
        Self {
            host,
            event,
            event_name: None,
            is_foreign_hook: false,
        }
    }

    /// Whether [`HookReply::Ask`] really makes the host ask its user.
    pub fn enforces_ask(self) -> bool {
        self.event == HookEvent::PermissionRequest || self.host.enforces_ask()
    }

    /// The JSON to print, or `None` to print nothing.
    pub fn render(self, reply: HookReply) -> Option<Value> {
        let signed = |reason: String| format!("mudpuppy: {reason}");
        let reply = match reply {
            HookReply::Allow(reason) => HookReply::Allow(signed(reason)),
            HookReply::Ask(reason) if self.enforces_ask() => HookReply::Ask(signed(reason)),
            // A host that does not enforce `ask` would run the tool.
            HookReply::Ask(reason) | HookReply::Deny(reason) => HookReply::Deny(signed(reason)),
            HookReply::NoObjection | HookReply::Answered(_) | HookReply::Context(_) => reply,
        };
        self.host.render_reply(self, &reply)
    }
}
