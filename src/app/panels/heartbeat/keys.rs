//! The keys of the Heartbeat panel, and what they do.

use crokey::key;

use super::commands::HeartbeatPanelCommand;
use crate::app::card_view::ShownRevision;
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::domain::review::TaskView;

pub const HEARTBEAT: KeyScope = KeyScope::new("Heartbeat");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeartbeatKeyAction {
    TurnOn,
    TurnOff,
    Beat,
    Pause,
    Resume,
    EditPlan,
    RunTask,
    AllowTask,
    RevokeTask,
}

pub fn bindings() -> Vec<Binding> {
    use HeartbeatKeyAction::*;
    vec![
        Binding::new(HEARTBEAT, "heartbeatTurnOn", TurnOn, &[key!(o)])
            .hint("turn on")
            .help("turn the heartbeat on"),
        Binding::new(HEARTBEAT, "heartbeatRunTask", RunTask, &[key!(r)])
            .hint("run")
            .help("approve this task and run it now"),
        Binding::new(HEARTBEAT, "heartbeatBeat", Beat, &[key!(b)])
            .hint("beat")
            .help("start one beat now"),
        Binding::new(HEARTBEAT, "heartbeatPause", Pause, &[key!(p)])
            .hint("pause")
            .help("pause the heartbeat"),
        Binding::new(HEARTBEAT, "heartbeatResume", Resume, &[key!(p)])
            .hint("resume")
            .help("resume the heartbeat"),
        Binding::new(HEARTBEAT, "heartbeatEditPlan", EditPlan, &[key!(e)])
            .hint("edit")
            .help("edit HEARTBEAT.md in $VISUAL or $EDITOR"),
        Binding::new(
            HEARTBEAT,
            "heartbeatAllowTask",
            AllowTask,
            &[key!(shift - a)],
        )
        .hint("allow")
        .help("let this task run without asking until it is edited"),
        Binding::new(
            HEARTBEAT,
            "heartbeatRevokeTask",
            RevokeTask,
            &[key!(shift - a)],
        )
        .hint("revoke")
        .help("make an allowed task ask again"),
        Binding::new(HEARTBEAT, "heartbeatTurnOff", TurnOff, &[key!(shift - o)])
            .help("turn the heartbeat off"),
    ]
}

impl ActionHandler for HeartbeatKeyAction {
    fn needs_owner(&self) -> bool {
        true
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let agenda = &state.panels.heartbeat.agenda;
        let settings = &agenda.config.heartbeat;
        let is_paused = agenda.state.paused_by.is_some();
        match self {
            Self::TurnOn => require(!settings.enabled, "The heartbeat is on already."),
            Self::TurnOff => require(settings.enabled, "The heartbeat is off already."),
            Self::Pause => {
                if !settings.enabled {
                    let key = state.keymap.key_for("heartbeatTurnOn");
                    return Err(format!("The heartbeat is off; {key} turns it on.").into());
                }
                require(!is_paused, "The heartbeat is paused already.")
            }
            Self::Resume => require(is_paused, "The heartbeat is not paused."),
            Self::RunTask => shown_task(state).map(drop),
            Self::AllowTask => {
                let task = shown_task(state)?;
                require(
                    settings.require_approval,
                    "Every task runs without asking, because heartbeat.requireApproval is off.",
                )?;
                require(!task.is_allowed, "This task is allowed already.")
            }
            Self::RevokeTask => require(shown_task(state)?.is_allowed, "This task asks already."),
            Self::Beat | Self::EditPlan => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        use HeartbeatPanelCommand as Command;
        let command = match self {
            Self::EditPlan => return Ok(Some(Command::EditPlan.into())),
            Self::RunTask => return decide_task(state, press, Command::RunTask),
            Self::AllowTask => return decide_task(state, press, Command::AllowTask),
            Self::RevokeTask => return decide_task(state, press, Command::RevokeTask),
            Self::TurnOn => Command::TurnOn,
            Self::TurnOff => Command::TurnOff,
            Self::Beat => Command::Beat,
            Self::Pause => Command::Pause,
            Self::Resume => Command::Resume,
        };
        state.guard.admit_without_card(command, press)
    }
}

fn shown_task(state: &ConsoleState) -> Result<&TaskView, KeyRefusal> {
    let task = state
        .visible_card()
        .and_then(|view| view.card.task.as_ref());
    task.ok_or("No task is on the screen.".into())
}

fn decide_task(
    state: &mut ConsoleState,
    press: KeyPress,
    command: fn(ShownRevision) -> HeartbeatPanelCommand,
) -> KeyOutcome {
    let (_, task) = state.card_seen_at(press)?;
    let command = command(task);
    if !matches!(command, HeartbeatPanelCommand::RevokeTask(_)) {
        state.require_card_read(press)?;
    }
    state.guard.admit(command, press)
}
