//! The trait that describes one host: what it sends, which replies it reads, and how it is set up.

use std::fmt::Debug;

use serde_json::Value;

use super::hook::action::ToolKind;
use super::hook::event::HostEvent;
use super::hook::payload::{HookPayload, ToolUse};
use super::hook::reply::{HookReply, ReplyFormat};
use super::setup::{self, HostSettings, SetupScope};

/// A program that runs an agent.
///
/// A host need not list the events and tools that it shares with another one. The hook looks a name
/// up in the sending host first, and then in all the others.
pub trait Host: Debug + Sync {
    /// The name on the command line, in session ids and in the audit log.
    fn name(&self) -> &'static str;

    /// The environment variables that this host sets in its agent's shell. A command that finds
    /// one of them is not being run by the owner.
    fn agent_markers(&self) -> &'static [&'static str];

    /// How strongly the payload suggests that this host sent it.
    fn recognize(&self, _payload: &HookPayload) -> Option<Confidence> {
        None
    }

    /// This host's names for the hook's events. Setup installs them in this order.
    fn events(&self) -> &'static [HostEvent];

    /// What the tool does, if it is one of this host's built-in tools.
    fn tool_kind(&self, tool: &str) -> Option<ToolKind>;

    /// Reads the tool and its arguments from an event that does not carry them in the usual
    /// `tool_name` and `tool_input` fields.
    fn nonstandard_tool_use(&self, _payload: &HookPayload) -> Option<ToolUse> {
        None
    }

    /// If `tool` belongs to mudpuppy's MCP server, returns its name without the host's prefix.
    fn mudpuppy_tool_name<'a>(&self, tool: &'a str, _payload: &HookPayload) -> Option<&'a str> {
        tool.strip_prefix("mcp__mudpuppy__")
    }

    /// Whether `"source": "user"` in a prompt's payload means that a human typed it.
    fn marks_typed_prompts(&self) -> bool {
        false
    }

    /// Whether this host asks its user when the hook replies `ask` before a tool call.
    fn enforces_ask(&self) -> bool;

    /// The JSON that tells this host the reply, or `None` if the hook is to print nothing.
    /// [`ReplyFormat::render`] has already turned an `ask` that would be ignored into a denial.
    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value>;

    /// This host's settings for the user or for a project, which setup edits and the doctor checks.
    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings>;

    /// What the owner still has to do in this host after setup.
    fn steps_after_setup(&self) -> &'static str;

    /// A payload for the named event that a working hook must deny. The doctor sends it.
    fn probe_payload(&self, event_name: &str) -> Value {
        setup::standard_probe_payload(event_name)
    }
}

/// How sure it is that a payload comes from a given host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confidence {
    /// The payload names its host. This overrides the `--host` flag.
    Certain,
    /// The event's name is typical of the host.
    Likely,
    /// The payload has a field that is typical of the host.
    Possible,
}
