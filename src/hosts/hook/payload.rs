//! Reads the JSON that a host sends to the hook: which host and event it is, and what call it
//! holds.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::action::{self, ToolKind};
use super::arguments;
use super::event::{HookEvent, HostEvent};
use crate::base::model::gate::{CallAction, HostCall, HostName};
use crate::base::model::timeline::Subagent;
use crate::base::model::{Sha256Hash, new_id};
use crate::base::text::one_line;
use crate::domain::gate::host_prompts::TerminalAnswer;
use crate::domain::gate::policy::Disk;
use crate::domain::sessions;
use crate::hosts::host::Confidence;
use crate::hosts::own_server::OwnServer;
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
    /// The folders that are open in an editor's window.
    pub workspace_roots: Vec<String>,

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

    /// What the user answered at the host's own prompt.
    allowed: Value,

    prompt: Value,
    /// The host's id for the turn.
    pub prompt_id: Value,
    /// Where the prompt came from, such as `user`, or why the session starts, such as `resume`.
    pub source: Value,
    /// Set if the event is a subagent's.
    agent_id: Value,
    agent_type: Value,

    // Each host puts the agent's final message of a turn in one of these three.
    last_assistant_message: Value,
    prompt_response: Value,
    text: Value,

    #[serde(flatten)]
    extra_fields: Map<String, Value>,

    /// Whether the agent runs on another machine. No payload can set this or the next field.
    #[serde(skip)]
    pub is_remote: bool,
    /// The variables that the host gave the hook.
    #[serde(skip)]
    pub environment: HashMap<String, String>,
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
    /// The host's own record will say. See [`Host::author_on_record`].
    OnRecord,
    Program,
}

impl HookPayload {
    /// A field that only one host sends. A null counts as absent.
    pub fn extra_field(&self, name: &str) -> Option<&Value> {
        self.extra_fields.get(name).filter(|value| !value.is_null())
    }

    /// Like [`Self::extra_field`], but one that is absent is null.
    pub fn field(&self, name: &str) -> &Value {
        self.extra_fields.get(name).unwrap_or(&Value::Null)
    }

    /// Takes in this process's environment, unless the host is not where that came from.
    pub fn read_environment(&mut self) {
        if !self.is_remote {
            let as_text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
            let variables = std::env::vars_os().map(|(name, it)| (as_text(name), as_text(it)));
            self.environment = variables.collect();
        }
    }

    /// One of the variables that the host gave the hook. An empty one counts as absent.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn disk(&self) -> Disk {
        Disk::of(self.is_remote)
    }

    pub fn is_from_subagent(&self) -> bool {
        !self.agent_id.is_null()
    }

    fn subagent(&self) -> Option<Subagent> {
        let as_name = |value: &Value| Some(one_line(value.as_str()?, MAX_SESSION_ID_CHARS));
        Some(Subagent {
            id: as_name(&self.agent_id)?,
            kind: as_name(&self.agent_type),
        })
    }

    /// The heartbeat sets this variable for the agents that it starts.
    pub fn is_from_heartbeat(&self) -> bool {
        self.variable("MUDPUPPY_AGENT").is_some()
    }

    pub fn is_resumed(&self) -> bool {
        self.source == "resume"
    }

    pub fn terminal_answer(&self) -> TerminalAnswer {
        if self.allowed == true {
            TerminalAnswer::Yes
        } else {
            TerminalAnswer::No
        }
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
        let known = self.known_event(host);
        Ok(known.map_or(HookEvent::Other, |known| known.event))
    }

    pub fn known_event(&self, host: &'static dyn Host) -> Option<&'static HostEvent> {
        event_named(&self.hook_event_name, host)
    }

    /// The host's own id for the agent session.
    pub fn host_session_id(&self) -> Option<&str> {
        let id = self.conversation_id.as_ref().or(self.session_id.as_ref())?;
        Some(id.as_str()).filter(|id| !id.is_empty())
    }

    /// The agent session as `HOST:ID`, or `None` if the host names no session.
    pub fn session(&self, host: &dyn Host) -> Option<String> {
        let id = one_line(self.host_session_id()?, MAX_SESSION_ID_CHARS);
        Some(format!("{}:{id}", host.name()))
    }

    /// Whether the payload says where the agent works.
    pub fn names_a_folder(&self, host: &dyn Host) -> bool {
        let mut folders = self.cwd.iter().chain(&self.workspace_roots);
        folders.any(|folder| !folder.is_empty()) || host.project_folder(self).is_some()
    }

    /// The folder in which the session started, if this is its first event.
    pub fn starting_folder(&self, host: &dyn Host) -> Result<String> {
        let named_by_host = host.project_folder(self);
        match named_by_host.filter(|folder| Path::new(folder).is_absolute()) {
            Some(folder) => Ok(folder.to_owned()),
            None => self.working_folder(),
        }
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
        if self.is_from_subagent() {
            return PromptAuthor::Program;
        }
        match self.source.as_str() {
            Some("user") | None => host.prompt_author(self),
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
    ///
    /// No tool counts as mudpuppy's own unless its server can be compared with `own_server`.
    pub fn call(
        &self,
        host: &'static dyn Host,
        own_server: Option<&OwnServer>,
    ) -> Result<HostCall> {
        let tool = self.tool_use(host)?;
        let mut namers =
            lookup_order(host).filter(|it| host.borrows_tool_names() || it.name() == host.name());
        let kind = namers.find_map(|host| host.tool_kind(&tool.name));
        let is_shell = matches!(kind, Some(ToolKind::Shell | ToolKind::Opaque));

        let mut cwd = self.working_folder()?;
        if is_shell && let Some(folder) = action::shell_folder(&tool.input) {
            cwd = Path::new(&cwd).join(folder).to_string_lossy().into_owned();
        }

        // The settings on another machine cannot be seen, so there the name has to do.
        let is_own = self.own_tool_name(host, &tool.name).is_some()
            && own_server.is_some_and(|own| self.is_remote || host.is_own_server(self, own));
        let input = tool.input.clone();
        let action = match kind {
            _ if is_own => CallAction::Own,
            Some(kind) => kind.action(input),
            None => CallAction::Other { input },
        };
        let unknown_fields = kind.map(|kind| kind.unknown_arguments(&tool.input, &action));
        let claim = tool.input["description"].as_str().filter(|_| is_shell);
        let claim = claim.map(str::to_owned);
        // A call without a session gets a new one, so that it shares nothing with other calls.
        let session = self
            .session(host)
            .unwrap_or_else(|| format!("{}:{}", host.name(), new_id()));
        let mut call = HostCall {
            host: HostName(host.name().to_owned()),
            session,
            call_id: self.tool_use_id.clone(),
            cwd,
            tool: tool.name,
            action,
            sandbox_escape: arguments::sandbox_escape(&tool.input).filter(|_| is_shell),
            unknown_fields: unknown_fields.unwrap_or_default(),
            has_unclear_path: false,
            is_remote: self.is_remote,
            claim,
            subagent: self.subagent(),
        };
        host.correct_call(self, &mut call);
        Ok(call)
    }

    /// The hash by which the MCP server will know this call, if it is of one of mudpuppy's tools.
    pub fn own_call_hash(&self, host: &'static dyn Host) -> Result<Option<Sha256Hash>> {
        let tool = self.tool_use(host)?;
        let name = self.own_tool_name(host, &tool.name);
        name.map(|name| sessions::own_call_hash(name, &tool.input))
            .transpose()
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

    fn own_tool_name<'a>(&self, host: &dyn Host, tool: &'a str) -> Option<&'a str> {
        let name = host.mudpuppy_tool_name(tool, self)?;
        let is_known = tools::TOOLS.iter().any(|spec| spec.name == name);
        is_known.then_some(name)
    }
}

pub fn event_named(name: &str, sender: &'static dyn Host) -> Option<&'static HostEvent> {
    lookup_order(sender)
        .flat_map(|host| host.events())
        .find(|known| known.name.eq_ignore_ascii_case(name))
}

/// The hosts in which to look up the name of an event or a tool: the sender, and then all others.
///
/// Hosts adopt each other's names, and the sender is sometimes only a guess. An event that went
/// unrecognised for either reason would let its call through.
fn lookup_order(sender: &'static dyn Host) -> impl Iterator<Item = &'static dyn Host> {
    std::iter::once(sender).chain(HOSTS.iter().copied())
}
