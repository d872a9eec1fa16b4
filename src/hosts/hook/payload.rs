//! Reads the JSON that a host sends to the hook: which host and event it is, and what call it
//! holds.

#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::action::{self, ToolKind};
use super::event::HookEvent;
use crate::base::model::gate::{CallAction, HostCall, HostName};
use crate::base::model::new_id;
use crate::base::text::one_line;
use crate::hosts::host::Confidence;
use crate::hosts::{DEFAULT_HOST, HOSTS, Host};
use crate::tools;

const MAX_SESSION_ID_CHARS: usize = 128;

/// The payload of any host and any event. Each fills in only some of the fields.
///
/// A field that is declared as a `Value` may have any type without making the payload invalid.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HookPayload {
    pub hook_event_name: String,
    session_id: Option<String>,
    /// Takes the place of `session_id` in some hosts.
    conversation_id: Option<String>,
    cwd: Option<String>,
    /// Takes the place of `cwd` in some hosts.
    workspace_roots: Vec<String>,

    pub tool_name: Option<String>,
    pub tool_input: Value,
    pub tool_description: Value,
    tool_use_id: Option<String>,
    /// The shell command, or the command that starts the MCP server, in events made for those.
    pub command: Option<String>,
    /// The file, in an event made for reading one.
    pub file_path: Option<String>,
    /// If this is true, the hook does not judge the call.
    pub review_only: Option<bool>,

    prompt: Value,
    /// Where the prompt came from, such as `user` or `sdk`.
    source: Value,
    /// Set if the prompt is for a subagent.
    agent_id: Value,

    // Each host puts the agent's final message of a turn in one of these three.
    last_assistant_message: Value,
    prompt_response: Value,
    text: Value,

    #[serde(flatten)]
    extra_fields: Map<String, Value>,
}

/// A tool's name and arguments, as the host gave them.
pub struct ToolUse {
    pub name: String,
    pub input: Value,
}

/// Who wrote a prompt, as far as its payload tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptAuthor {
    Human,
    /// The host does not say, or its word is not known to be reliable.
    Unverified,
    Program,
}

impl HookPayload {
    /// A field that only one host sends. A null counts as absent.
    pub fn extra_field(&self, name: &str) -> Option<&Value> {
        self.extra_fields.get(name).filter(|value| !value.is_null())
    }

    /// The host that sent this payload.
    ///
    /// `installed_for` is the `--host` flag. One host can run another's hooks, so a payload that
    /// names its host counts for more than the flag.
    pub fn host(&self, installed_for: Option<&'static dyn Host>) -> &'static dyn Host {
        let recognized_as = |confidence| {
            let mut hosts = HOSTS.iter().copied();
            hosts.find(|host| host.recognize(self) == Some(confidence))
        };
        recognized_as(Confidence::Certain)
            .or(installed_for)
            .or_else(|| recognized_as(Confidence::Likely))
            .or_else(|| recognized_as(Confidence::Possible))
            .unwrap_or(DEFAULT_HOST)
    }

    /// The event that this payload is for. One without a name is taken for a call if it holds one.
    pub fn event(&self, host: &'static dyn Host) -> Result<HookEvent> {
        if self.hook_event_name.is_empty() {
            let has_call = self.tool_name.is_some() || self.command.is_some();
            ensure!(has_call, "the payload has no hook_event_name");
            return Ok(HookEvent::BeforeTool);
        }
        let known = lookup_order(host)
            .flat_map(|host| host.events())
            .find(|known| known.name.eq_ignore_ascii_case(&self.hook_event_name));
        Ok(known.map_or(HookEvent::Other, |known| known.event))
    }

    /// The agent session as `HOST:ID`, or `None` if the host names no session.
    pub fn session(&self, host: &dyn Host) -> Option<String> {
        let id = self.conversation_id.as_ref().or(self.session_id.as_ref())?;
        if id.is_empty() {
            return None;
        }
        let id = one_line(id, MAX_SESSION_ID_CHARS);
        Some(format!("{}:{id}", host.name()))
    }

    /// The agent's working folder, as an absolute path.
    pub fn working_folder(&self) -> Result<String> {
        let mut candidates = self.cwd.iter().chain(&self.workspace_roots);
        let folder = candidates.find(|folder| !folder.is_empty());
        let folder = std::path::absolute(folder.map_or(".", String::as_str))?;
        Ok(folder.to_string_lossy().into_owned())
    }

    /// The prompt's text, unless it is missing or blank.
    pub fn prompt(&self) -> Option<&str> {
        self.prompt.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn prompt_author(&self, host: &dyn Host) -> PromptAuthor {
        if !self.agent_id.is_null() {
            return PromptAuthor::Program;
        }
        match self.source.as_str() {
            Some("user") if host.marks_typed_prompts() => PromptAuthor::Human,
            Some("user") | None => PromptAuthor::Unverified,
            Some(_) => PromptAuthor::Program,
        }
    }

    /// The last thing that the agent said in the turn that has ended.
    pub fn final_message(&self) -> Option<&str> {
        self.last_assistant_message
            .as_str()
            .or(self.prompt_response.as_str())
            .or(self.text.as_str())
    }

    /// The tool call in this payload, in the form that the gate judges.
    pub fn call(&self, host: &'static dyn Host) -> Result<HostCall> {
        let tool = self.tool_use(host)?;
        let kind = lookup_order(host).find_map(|host| host.tool_kind(&tool.name));

        let mut cwd = self.working_folder()?;
        if kind == Some(ToolKind::Shell)
            && let Some(folder) = action::shell_folder(&tool.input)
        {
            cwd = Path::new(&cwd).join(folder).to_string_lossy().into_owned();
        }

        let action = match kind {
            _ if self.is_mudpuppy_tool(host, &tool.name) => CallAction::Own,
            Some(kind) => kind.action(tool.input),
            None => CallAction::Other { input: tool.input },
        };
        // A call without a session gets a new one, so that it shares nothing with other calls.
        let session = self
            .session(host)
            .unwrap_or_else(|| format!("{}:{}", host.name(), new_id()));
        Ok(HostCall {
            host: HostName(host.name().to_owned()),
            session,
            call_id: self.tool_use_id.clone(),
            cwd,
            tool: tool.name,
            action,
        })
    }

    /// Reads the payload's own `command` field as the use of a shell tool.
    pub fn top_level_shell_command(&self) -> ToolUse {
        ToolUse {
            name: "Shell".to_owned(),
            input: json!({"command": self.command}),
        }
    }

    fn tool_use(&self, host: &'static dyn Host) -> Result<ToolUse> {
        if let Some(tool) = lookup_order(host).find_map(|host| host.nonstandard_tool_use(self)) {
            return Ok(tool);
        }
        if self.hook_event_name.is_empty() && self.tool_name.is_none() {
            return Ok(self.top_level_shell_command());
        }
        let name = self.tool_name.clone().filter(|name| !name.is_empty());
        Ok(ToolUse {
            name: name.context("the payload has no tool_name")?,
            input: self.tool_input.clone(),
        })
    }

    fn is_mudpuppy_tool(&self, host: &dyn Host, tool: &str) -> bool {
        let Some(name) = host.mudpuppy_tool_name(tool, self) else {
            return false;
        };
        tools::TOOLS.iter().any(|spec| spec.name == name)
    }
}

/// The hosts in which to look up the name of an event or a tool: the sender, and then all others.
///
/// Hosts adopt each other's names, and the sender is sometimes only a guess. An event that went
/// unrecognised for either reason would let its call through.
fn lookup_order(sender: &'static dyn Host) -> impl Iterator<Item = &'static dyn Host> {
    std::iter::once(sender).chain(HOSTS.iter().copied())
}
