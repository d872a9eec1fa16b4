//! The keys of the Sessions panel, and those that act on a request's session in the inbox.

use crokey::key;

use super::commands::{SessionAct, SessionCommand};
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::panels::PanelId;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::app::update::PASTE_REFUSAL;
use crate::base::model::session::SessionState;
use crate::base::text::exact_duration;
use crate::domain::gate::trust;
use crate::domain::sessions::overview::SessionOverview;
use crate::owner::DEFAULT_TRUST;

pub const SESSIONS: KeyScope = KeyScope::new("Sessions");
pub const ITS_SESSION: KeyScope = KeyScope::new("A session, or a request's session");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SessionsAction {
    Act(SessionAct),
    ShowRequest,
    ShowSession,
    ToggleRange,
}

pub fn bindings() -> Vec<Binding> {
    use {SessionAct::*, SessionsAction::*};
    vec![
        Binding::new(SESSIONS, "sessionRequest", ShowRequest, &[key!(i)])
            .hint("its request")
            .help("open what it waits for in the inbox"),
        Binding::new(SESSIONS, "sessionHalt", Act(Halt), &[key!(x)])
            .hint("halt it")
            .help("halt this session alone"),
        Binding::new(SESSIONS, "sessionResume", Act(Resume), &[key!(x)])
            .hint("resume it")
            .help("end the halt of this session"),
        Binding::new(SESSIONS, "nextList", ToggleRange, &[key!(']')])
            .hint("older")
            .help("switch between recent sessions and all"),
        Binding::new(ITS_SESSION, "sessionTrust", Act(Trust), &[key!(t)])
            .hint("trust 1h")
            .help("let its calls pass for an hour, unless they are risky"),
        Binding::new(ITS_SESSION, "sessionEndTrust", Act(EndTrust), &[key!(t)])
            .hint("end trust")
            .help("stop trusting it"),
        Binding::new(
            ITS_SESSION,
            "sessionTerminal",
            Act(GoToTerminal),
            &[key!(o)],
        )
        .hint("its terminal")
        .help("go to its tmux pane"),
        Binding::new(
            ITS_SESSION,
            "sessionTimeline",
            ShowSession,
            &[key!(shift - t)],
        )
        .help("open its timeline"),
    ]
}

impl ActionHandler for SessionsAction {
    fn needs_owner(&self) -> bool {
        use SessionAct::*;
        matches!(self, Self::Act(Resume | Trust | EndTrust))
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        match self {
            Self::Act(act) => check_act(*act, shown_session(state)?, state),
            Self::ShowRequest => waiting_request(state).map(drop),
            Self::ShowSession => shown_session(state).map(drop),
            Self::ToggleRange => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match *self {
            Self::Act(act) => return perform_act(act, state, press),
            Self::ShowRequest => {
                let id = waiting_request(state)?;
                PanelId::Inbox.perform(state, press)?;
                state.panels.inbox.list.select(&id);
            }
            Self::ShowSession => {
                let id = shown_session(state)?.record.id.clone();
                PanelId::Sessions.perform(state, press)?;
                state.panels.sessions.list.select(&id);
            }
            Self::ToggleRange => state.panels.sessions.toggle_range(),
        }
        Ok(None)
    }
}

/// The session of the card on the screen.
fn shown_session(state: &ConsoleState) -> Result<&SessionOverview, KeyRefusal> {
    let id = state
        .card
        .as_ref()
        .and_then(|view| view.item.inner().session());
    let session = id.and_then(|id| state.panels.sessions.find(id));
    Ok(session.ok_or("No agent session is selected.")?)
}

/// The id of the first request in the inbox that comes from the shown session.
fn waiting_request(state: &ConsoleState) -> Result<String, KeyRefusal> {
    let session = &shown_session(state)?.record.id;
    let mut waiting = state.panels.inbox.data.waiting.iter();
    let request = waiting.find(|it| it.requester.session.as_ref() == Some(session));
    Ok(request
        .ok_or("Nothing of this session waits in the inbox.")?
        .id
        .clone())
}

fn check_act(
    act: SessionAct,
    session: &SessionOverview,
    state: &ConsoleState,
) -> Result<(), KeyRefusal> {
    let record = &session.record;
    let is_open = require(
        session.state != SessionState::Ended,
        "This session has ended.",
    );
    let is_running = require(record.halt.is_none(), "This session is halted.");
    let is_trusted = record.is_trusted(state.now);
    match act {
        SessionAct::Halt => is_open.and(is_running),
        SessionAct::Resume => require(record.halt.is_some(), "This session is not halted."),
        SessionAct::Trust => is_open
            .and(is_running)
            .and(require(!is_trusted, "It is trusted.")),
        SessionAct::EndTrust => require(is_trusted, "This session is not trusted."),
        SessionAct::GoToTerminal => is_open.and(require(
            record.pane.is_some(),
            "This session does not run in tmux.",
        )),
    }
}

fn perform_act(act: SessionAct, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    require(!press.in_burst, PASTE_REFUSAL)?;
    let record = &shown_session(state)?.record;
    let label = format!("{} in {}", record.label(), record.place_name());
    let command = SessionCommand {
        session: record.id.clone(),
        act,
    };
    let question = match act {
        SessionAct::Resume => format!("Resume {label}?"),
        SessionAct::Trust => trust_question(state, &record.id, &label),
        SessionAct::Halt | SessionAct::EndTrust | SessionAct::GoToTerminal => {
            return Ok(Some(command.into()));
        }
    };
    state.ask_to_confirm(&question, command);
    Ok(None)
}

/// Names the waiting calls that trust would approve, because they may be out of sight.
fn trust_question(state: &ConsoleState, session: &str, label: &str) -> String {
    let period = exact_duration(DEFAULT_TRUST);
    let mut question = format!("Trust {label} for {period}? Only its risky calls will ask.");
    let waiting = state.panels.inbox.data.waiting.iter();
    let covered: Vec<_> = waiting
        .filter(|request| trust::would_approve(request, session))
        .filter_map(|request| Some(request.payload.call()?.call.summary()))
        .collect();
    if !covered.is_empty() {
        question += &format!(" This approves: {}", covered.join("; "));
    }
    question
}
