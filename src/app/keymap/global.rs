//! The keys that belong to no panel, and what they do.

use crokey::key;
use crossterm::event::KeyCode;

use super::{ActionHandler, Binding, KeyAction, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::command::ConsoleCommand;
use crate::app::event::SideEffect;
use crate::app::layout::PaneArea as _;
use crate::app::modal::{Pager, Prompt};
use crate::app::panels::PanelId;
use crate::app::state::{ConsoleState, Flash, Focus};
use crate::app::type_ahead::KeyPress;
use crate::app::update::{PASTE_REFUSAL, navigation};
use crate::base::text::{escape, one_line};
use crate::domain::review::Tone;
use crate::owner::doctor::DoctorFinding;

pub const CARD: KeyScope = KeyScope::new("The card");
pub const MOVING: KeyScope = KeyScope::new("Moving");
pub const EVERYWHERE: KeyScope = KeyScope::new("Everywhere");
pub const PAGER: KeyScope = KeyScope::new("Help and expanded entries");
pub const CONFIRMING: KeyScope = KeyScope::new("Confirming");

/// A step that is longer than any list or text.
const TO_THE_END: isize = isize::MAX / 2;
const MAX_QUOTED_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GlobalAction {
    FocusCard,
    ScrollCardDown,
    ScrollCardUp,
    Down,
    Up,
    PageDown,
    PageUp,
    Top,
    Bottom,
    Filter,
    Copy,
    CopyId,
    ShowFindings,
    Halt,
    Resume,
    Unlock,
    NextPane,
    PreviousPane,
    ToggleFullAudit,
    Back,
    Repaint,
    Suspend,
    Help,
    Quit,
    Confirm,
}

impl From<GlobalAction> for KeyAction {
    fn from(action: GlobalAction) -> Self {
        Self::Global(action)
    }
}

pub fn card_bindings() -> Vec<Binding> {
    use GlobalAction::*;
    vec![
        Binding::new(
            CARD,
            "readCard",
            FocusCard,
            &[key!(enter), key!(l), key!(right)],
        )
        .hint("read")
        .help("focus the card; on a narrow screen it fills the window"),
        Binding::new(CARD, "scrollCardDown", ScrollCardDown, &[key!(shift - j)])
            .help("scroll the card down"),
        Binding::new(CARD, "scrollCardUp", ScrollCardUp, &[key!(shift - k)])
            .help("scroll the card up"),
    ]
}

pub fn bindings() -> Vec<Binding> {
    let mut bindings = moving_bindings();
    for (digit, &panel) in ('1'..='9').zip(PanelId::ALL) {
        let keys = [KeyCode::Char(digit).into()];
        let binding = Binding::new(
            EVERYWHERE,
            panel.action_name(),
            KeyAction::OpenPanel(panel),
            &keys,
        );
        bindings.push(binding.help(panel.help()));
    }
    bindings.extend(everywhere_bindings());
    bindings.extend(modal_bindings());
    bindings
}

fn moving_bindings() -> Vec<Binding> {
    use GlobalAction::*;
    vec![
        Binding::new(MOVING, "down", Down, &[key!(j), key!(down)]).help("down"),
        Binding::new(MOVING, "up", Up, &[key!(k), key!(up)]).help("up"),
        Binding::new(
            MOVING,
            "pageDown",
            PageDown,
            &[key!(pagedown), key!(ctrl - d)],
        )
        .help("a page down"),
        Binding::new(MOVING, "pageUp", PageUp, &[key!(pageup), key!(ctrl - u)]).help("a page up"),
        Binding::new(MOVING, "top", Top, &[key!(g), key!(home)]).help("to the top"),
        Binding::new(MOVING, "bottom", Bottom, &[key!(shift - g), key!(end)]).help("to the bottom"),
        Binding::new(MOVING, "filter", Filter, &[key!('/')])
            .hint("filter")
            .help("filter; a leading ! inverts"),
    ]
}

fn everywhere_bindings() -> Vec<Binding> {
    use GlobalAction::*;
    vec![
        Binding::new(EVERYWHERE, "halt", Halt, &[key!(shift - h)])
            .help("halt every gated call, acting tool and beat"),
        Binding::new(EVERYWHERE, "resume", Resume, &[key!(shift - h)])
            .hint("resume")
            .help("end the halt"),
        Binding::new(EVERYWHERE, "unlock", Unlock, &[key!(shift - u)])
            .hint("unlock")
            .help("enter the passphrase"),
        Binding::new(EVERYWHERE, "doctor", ShowFindings, &[key!('!')])
            .help("what the doctor has found"),
        Binding::new(EVERYWHERE, "copy", Copy, &[key!(y)])
            .help("copy the selected command, or else the id"),
        Binding::new(EVERYWHERE, "copyId", CopyId, &[key!(shift - y)]).help("copy the selected id"),
        Binding::new(EVERYWHERE, "nextPane", NextPane, &[key!(tab)]).help("next pane"),
        Binding::new(EVERYWHERE, "previousPane", PreviousPane, &[key!(backtab)])
            .help("previous pane"),
        Binding::new(EVERYWHERE, "fullAudit", ToggleFullAudit, &[key!(shift - l)])
            .hint("audit")
            .help("the audit log, full screen"),
        Binding::new(EVERYWHERE, "back", Back, &[key!(esc), key!(h), key!(left)])
            .help("back one level; never decides"),
        Binding::new(EVERYWHERE, "repaint", Repaint, &[key!(ctrl - l)])
            .help("draw the screen again"),
        Binding::new(EVERYWHERE, "suspend", Suspend, &[key!(ctrl - z)]).help("suspend"),
        Binding::new(EVERYWHERE, "help", Help, &[key!('?')])
            .hint("help")
            .help("this list"),
        Binding::new(EVERYWHERE, "quit", Quit, &[key!(q), key!(ctrl - c)])
            .hint("quit")
            .help("quit"),
    ]
}

fn modal_bindings() -> Vec<Binding> {
    use GlobalAction::*;
    let close_keys = [key!(esc), key!(q), key!('?'), key!(enter), key!(ctrl - c)];
    let no_keys = [key!(n), key!(esc), key!(q), key!(ctrl - c)];
    vec![
        Binding::new(PAGER, "closePager", Back, &close_keys)
            .hint("close")
            .help("close"),
        Binding::new(CONFIRMING, "confirm", Confirm, &[key!(y)])
            .hint("yes")
            .help("go ahead"),
        Binding::new(CONFIRMING, "decline", Back, &no_keys)
            .hint("no")
            .help("cancel"),
    ]
}

impl ActionHandler for GlobalAction {
    fn needs_owner(&self) -> bool {
        // Anyone may halt.
        *self == Self::Resume
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        match self {
            Self::Halt => require(!state.home.is_halted, "Agents are halted already."),
            Self::Resume => require(state.home.is_halted, "Agents are not halted."),
            Self::Unlock => require(state.home.is_locked, "The console is not locked."),
            Self::FocusCard => {
                require(
                    state.focus != Focus::Card,
                    "The card has the focus; esc goes back to the list.",
                )?;
                let has_card = state.has_selection() && state.layout.card.has_room();
                require(has_card, "Nothing is selected.")
            }
            // Suspending waits for the commands, so the console would hang while they are blocked.
            Self::Suspend => require(
                !state.pending.is_blocked(),
                "The console cannot be suspended while it waits for the database, but it can quit.",
            ),
            _ => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match self {
            Self::FocusCard => state.focus = Focus::Card,
            Self::ScrollCardDown => navigation::move_in(state, Focus::Card, 1),
            Self::ScrollCardUp => navigation::move_in(state, Focus::Card, -1),
            Self::Down => navigation::move_in(state, state.focus, 1),
            Self::Up => navigation::move_in(state, state.focus, -1),
            Self::PageDown => navigation::turn_page(state, 1),
            Self::PageUp => navigation::turn_page(state, -1),
            Self::Top => navigation::move_in(state, state.focus, -TO_THE_END),
            Self::Bottom => navigation::move_in(state, state.focus, TO_THE_END),
            Self::Filter => state.prompt = Some(Prompt::filter(navigation::filter_query(state))),
            Self::NextPane => navigation::cycle_focus(state, 1),
            Self::PreviousPane => navigation::cycle_focus(state, -1),
            Self::ToggleFullAudit => navigation::toggle_full_audit(state),
            Self::Back => navigation::go_back(state),
            Self::Help => {
                let lines = state.keymap.help(&state.key_scopes());
                state.pager = Some(Pager::new("Keys", lines));
            }
            Self::ShowFindings => state.pager = Some(findings_pager(&state.doctor_findings)),
            Self::Copy | Self::CopyId => return copy(state, *self == Self::CopyId),
            Self::Unlock => state.prompt = Some(Prompt::passphrase()),
            Self::Resume => state.ask_to_confirm(
                "End the halt, and let agents go on?",
                SideEffect::Run(ConsoleCommand::Resume),
            ),
            Self::Halt => {
                require(!press.in_burst, PASTE_REFUSAL)?;
                return Ok(Some(SideEffect::Run(ConsoleCommand::Halt)));
            }
            Self::Confirm => {
                let confirmed = state.confirmation.take();
                return Ok(confirmed.map(|confirmation| confirmation.effect));
            }
            Self::Repaint => return Ok(Some(SideEffect::Repaint)),
            Self::Suspend => return Ok(Some(SideEffect::Suspend)),
            Self::Quit => return Ok(Some(SideEffect::Quit)),
        }
        Ok(None)
    }
}

/// The text is escaped as on the screen, so that pasting it brings in nothing that was invisible.
fn copy(state: &mut ConsoleState, wants_id: bool) -> KeyOutcome {
    let text = match state.selection() {
        _ if state.focus == Focus::Audit => state.audit.text_to_copy(),
        Some(item) if wants_id => Some(item.inner().id().into_owned()),
        Some(item) => Some(item.inner().text_to_copy()),
        None => None,
    };
    let text = escape::block(&text.ok_or("Nothing is selected.")?);
    let message = format!(
        "Sent to the clipboard: {}",
        one_line(&text, MAX_QUOTED_CHARS)
    );
    state.flash = Some(Flash::new(Tone::Good, &message));
    Ok(Some(SideEffect::Copy(text)))
}

fn findings_pager(findings: &[DoctorFinding]) -> Pager {
    let mut lines = Vec::new();
    for finding in findings {
        let heading = format!(
            "{:?} in {}: {}",
            finding.severity, finding.check, finding.message
        );
        lines.push(escape::line(&heading).into_owned());
        lines.push(format!("  → {}", escape::line(&finding.remedy)));
        lines.push(String::new());
    }
    if findings.is_empty() {
        lines.push("The quick checks have found nothing.".to_owned());
    }
    lines.push("  `mudpuppy doctor` also runs the slow checks.".to_owned());
    Pager::new("Doctor", lines)
}

/// As an action, a panel's id opens that panel.
impl ActionHandler for PanelId {
    fn needs_owner(&self) -> bool {
        false
    }

    fn perform(&self, state: &mut ConsoleState, _: KeyPress) -> KeyOutcome {
        state.open_panel_id = *self;
        state.open_panel_mut().on_open();
        navigation::focus_list(state);
        state.guard.expect_change();
        Ok(None)
    }
}
