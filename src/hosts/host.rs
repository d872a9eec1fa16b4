//! The trait that describes one host: what it sends, which replies it reads, and how it is set up.

use std::fmt::Debug;
use std::path::Path;

use serde_json::Value;

use super::hook::action::ToolKind;
use super::hook::call_report::{CallReport, JobNotice};
use super::hook::event::HostEvent;
use super::hook::payload::{HookPayload, PromptAuthor, ToolUse};
use super::hook::reply::{HookReply, ReplyFormat};
use super::own_server::OwnServer;
use super::setup::allow_list::ReadAllowList;
use super::setup::sandbox::SandboxSupport;
use super::setup::{self, HostSettings, SetupScope};
use crate::base::model::gate::HostCall;
use crate::base::model::session::UnconfirmedMessage;
use crate::base::model::timeline::RefusalSign;
use crate::domain::gate::host_prompts::TerminalAnswer;

/// A program that runs an agent.
///
/// A host need not list the events that it shares with another one. The hook looks a name up in the
/// sending host first, and then in all the others.
pub trait Host: Debug + Sync {
    /// The name on the command line, in session ids and in the audit log.
    fn name(&self) -> &'static str;

    /// The environment variables that this host sets in its agent's shell. A command that finds
    /// one of them is not being run by the owner.
    fn agent_markers(&self) -> &'static [&'static str];

    /// The name of the program that runs a session and starts its hooks, if one process does both
    /// for as long as the session lasts.
    fn program_name(&self) -> Option<&'static str> {
        Some(self.name())
    }

    /// What this host calls itself when it connects to the MCP server.
    fn mcp_client_names(&self) -> &'static [&'static str];

    /// The variable in which the MCP server finds this host's id for the agent session.
    fn session_variable(&self) -> Option<&'static str> {
        None
    }

    /// The folder in which the session started, by the host's word and never by the model's.
    /// Without one, it is the working folder of the session's first event.
    fn project_folder<'a>(&self, _payload: &'a HookPayload) -> Option<&'a str> {
        None
    }

    /// How many bytes of context the host takes at the start of a session, if it has a limit.
    fn context_limit(&self) -> Option<usize> {
        None
    }

    /// How strongly the payload suggests that this host sent it.
    fn recognize(&self, _payload: &HookPayload) -> Option<Confidence> {
        None
    }

    /// This host's names for the hook's events. Setup installs them in this order.
    fn events(&self) -> &'static [HostEvent];

    /// What the tool does, if it is one of this host's built-in tools.
    fn tool_kind(&self, tool: &str) -> Option<ToolKind>;

    /// Whether a tool that this host does not list is looked up in the other hosts. That is wrong
    /// wherever a plugin can give any name to a tool of its own.
    fn borrows_tool_names(&self) -> bool {
        false
    }

    /// Corrects a call that the host will not take as it is written, or adds what only the event
    /// says about it.
    fn correct_call(&self, _payload: &HookPayload, _call: &mut HostCall) {}

    /// Reads the tool and its arguments from an event that does not carry them in the usual
    /// `tool_name` and `tool_input` fields.
    fn nonstandard_tool_use(&self, _payload: &HookPayload) -> Option<ToolUse> {
        None
    }

    /// If `tool` belongs to mudpuppy's MCP server, returns its name without the host's prefix.
    fn mudpuppy_tool_name<'a>(&self, tool: &'a str, _payload: &HookPayload) -> Option<&'a str> {
        tool.strip_prefix("mcp__mudpuppy__")
    }

    /// Whether the server of a tool with mudpuppy's prefix really is mudpuppy's.
    fn is_own_server(&self, payload: &HookPayload, own: &OwnServer) -> bool;

    /// Reads the event that follows a call. Where the host does not say, the outcome is unknown.
    fn call_report(&self, payload: &HookPayload) -> CallReport;

    /// Reads a prompt in which the host tells its agent that a job in the background has ended.
    fn job_notice(&self, _prompt: &str) -> Option<JobNotice> {
        None
    }

    /// If this notice says that the host is asking its user about the latest call, returns where a
    /// refusal will show.
    fn open_question(&self, _payload: &HookPayload) -> Option<RefusalSign> {
        None
    }

    /// Whether the user has interrupted the turn by refusing a call.
    fn is_refusal(&self, _payload: &HookPayload) -> bool {
        false
    }

    /// Whether a subagent works on after this end of a turn, and will wake the agent again.
    fn has_subagent_at_work(&self, _payload: &HookPayload) -> bool {
        false
    }

    /// The prompt without what the host has added to it, or `None` if all of it is the host's.
    fn task_in_prompt(&self, prompt: &str) -> Option<String> {
        Some(prompt.to_owned())
    }

    /// Whether anything in this host tells a typed prompt from a machine's.
    fn marks_typed_prompts(&self) -> bool {
        false
    }

    /// Who wrote the prompt in this payload. It is not a subagent's, and its `source` is `user` or
    /// absent.
    fn prompt_author(&self, _payload: &HookPayload) -> PromptAuthor {
        PromptAuthor::Unverified
    }

    /// Looks up a prompt whose author was [`PromptAuthor::OnRecord`], during a later event of its
    /// session. Returns `None` if the host's record does not hold it yet.
    fn author_on_record(
        &self,
        _payload: &HookPayload,
        _message: &UnconfirmedMessage,
    ) -> Option<PromptAuthor> {
        None
    }

    /// Whether this host can ever ask its user when the hook replies `ask` before a tool call.
    fn enforces_ask(&self) -> bool;

    /// What use the host's own prompt is for the call in this payload.
    fn prompting(&self, _payload: &HookPayload) -> Prompting {
        Prompting::Never
    }

    /// Whether the host applies its own permissions to this call if the hook replies nothing, and
    /// then brings any question of its own back through its permission event.
    fn hands_questions_back(&self, _payload: &HookPayload) -> bool {
        false
    }

    /// Whether the user has started the host in a mode that runs without them.
    fn runs_unattended(&self, _payload: &HookPayload) -> bool {
        false
    }

    /// Whether the host is sure to run this call inside its sandbox, with `mudpuppy_home` hidden.
    /// In doubt, it is not.
    fn is_sure_to_sandbox(
        &self,
        _payload: &HookPayload,
        _call: &HostCall,
        _mudpuppy_home: &Path,
    ) -> bool {
        false
    }

    /// Starts to follow the prompt that the host shows for a call, if it sends no event for every
    /// answer.
    fn watch_prompt<'a>(
        &self,
        _payload: &'a HookPayload,
        _call_id: Option<&'a str>,
    ) -> Option<Box<dyn PromptWatch + 'a>> {
        None
    }

    /// The JSON that tells this host the reply, or `None` if the hook is to print nothing.
    /// [`ReplyFormat::render`] has already turned an `ask` that would be ignored into a denial.
    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value>;

    /// This host's settings for the user or for a project, which setup edits and the doctor checks.
    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings>;

    /// The settings of this host's own sandbox, for the user or for a project.
    fn sandbox(&self, _scope: &SetupScope) -> SandboxSupport {
        Err("this host has no sandbox")
    }

    /// The file in which this host keeps its login, from the user's home folder.
    fn login_file(&self) -> Option<&'static str> {
        None
    }

    /// How to read this host's allow-list, or else a clause that says why none is imported.
    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Err("this host has no allow-list")
    }

    /// What the owner still has to do in this host after setup.
    fn steps_after_setup(&self) -> &'static str;

    /// A payload for the named event that a working hook must deny. The doctor sends it.
    fn probe_payload(&self, event_name: &str) -> Value {
        setup::standard_probe_payload(event_name)
    }
}

/// Follows one prompt of a host.
pub trait PromptWatch {
    /// Looks again, and returns what the user has answered, if that is known by now.
    fn answer(&mut self) -> Option<TerminalAnswer>;
}

/// What use a host's own prompt is for one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prompting {
    /// Nobody would be asked, so the call waits for the owner or for its time-out.
    Never,
    /// The host asks its user only after the hook has returned. It is left to do so when nobody
    /// would see a card.
    Instead,
    /// The host shows its prompt while a hook waits in its permission event. The first answer wins.
    Alongside,
    /// As `Instead`, but the sender may be any program that speaks this host's protocol. Its
    /// permission event may be all that it sends, so that event is judged like any other call.
    Unknown,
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
