//! The points in an agent session at which a host runs the hook.

/// Why the hook is being run, whatever the host calls it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookEvent {
    /// The agent is about to use a tool.
    BeforeTool,
    /// The host is about to ask its user whether the agent may use a tool.
    PermissionRequest,
    /// The user has answered that question at the host's prompt. `allowed` says how.
    PromptAnswered,
    /// The host tells its user something, such as that it has a question about a call.
    Notice,
    /// A call is over: it has run, successfully or not, or the host has refused it.
    AfterTool,
    /// A prompt is about to be sent to the agent.
    Prompt,
    SessionStart,
    /// The agent has finished its answer.
    TurnEnd,
    /// An error has ended the turn.
    TurnFailure,
    /// The user has stopped the turn.
    Interrupt,
    SessionEnd,
    /// An event that mudpuppy has no use for.
    Other,
}

impl HookEvent {
    /// Whether the reply to this event decides if a tool call runs.
    pub fn gates_call(self) -> bool {
        matches!(self, Self::BeforeTool | Self::PermissionRequest)
    }

    /// Whether the event only tells what has happened, so that nothing is safer for objecting to it.
    pub fn only_reports(self) -> bool {
        self.only_serves_timeline() || matches!(self, Self::TurnEnd | Self::SessionEnd)
    }

    /// Whether the gate and the classifier work just as well without the event.
    pub fn only_serves_timeline(self) -> bool {
        matches!(
            self,
            Self::Notice | Self::AfterTool | Self::TurnFailure | Self::Interrupt
        )
    }
}

/// One host's name for an event.
pub struct HostEvent {
    pub name: &'static str,
    pub event: HookEvent,
    /// Whether setup subscribes the hook to this event.
    pub is_installed: bool,
}

impl HostEvent {
    /// An event that setup subscribes the hook to.
    pub const fn installed(name: &'static str, event: HookEvent) -> Self {
        Self {
            name,
            event,
            is_installed: true,
        }
    }

    /// An event that the hook understands if the owner subscribes it by hand.
    pub const fn optional(name: &'static str, event: HookEvent) -> Self {
        Self {
            name,
            event,
            is_installed: false,
        }
    }
}
