//! The one table of keys. Dispatch, the footer and the help are all read from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::state::Panel;
use crate::domain::memory::MemoryDecision;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Drift,
    Waiting,
    Inbox,
    Memory,
    Heartbeat,
    Telegram,
    Rules,
    Card,
    Audit,
    Moving,
    Everywhere,
    Reading,
    Confirming,
    Typing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Approve,
    Always,
    ForSession,
    Reply,
    Halt(bool),
    Unlock,
    Deny,
    Edit,
    ToggleHunk,
    Hunk(isize),
    Undo,
    Open,
    List(isize),
    ScrollDetail(isize),
    ToggleSplit,
    Follow,
    Move(isize),
    Page(isize),
    OnMemory(MemoryAction),
    OnHeartbeat(HeartbeatKey),
    OnTelegram(TelegramKey),
    OnRules(RulesKey),
    Show(Panel),
    Focus(isize),
    Filter,
    FullAudit,
    Back,
    Help,
    Repaint,
    Suspend,
    Quit,
    Submit,
    DeleteCharacter,
    DeleteWord,
    DeleteLine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryAction {
    Rule(MemoryDecision),
    Edit,
    ForgetSession,
    Undo,
    Mark,
    Digest,
    PullModel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeartbeatKey {
    Run,
    Beat,
    Edit,
    Allow(bool),
    Pause(bool),
    Turn(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TelegramKey {
    Turn(bool),
    Approver(bool),
    Revoke,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RulesKey {
    Accept,
    Decline,
    Revoke,
    Edit,
}

impl Action {
    /// It needs the owner, and a key that was pressed by hand.
    pub fn is_the_owners(self) -> bool {
        match self {
            Self::OnMemory(action) => {
                !matches!(action, MemoryAction::Digest | MemoryAction::PullModel)
            }
            Self::OnHeartbeat(_)
            | Self::OnTelegram(_)
            | Self::OnRules(_)
            | Self::ForSession
            | Self::Halt(false) => true,
            _ => matches!(
                self,
                Self::Approve
                    | Self::Always
                    | Self::Reply
                    | Self::Deny
                    | Self::Edit
                    | Self::ToggleHunk
                    | Self::Undo
            ),
        }
    }
}

pub struct Binding {
    pub scope: Scope,
    pub keys: &'static [&'static str],
    pub action: Action,
    /// Shown in the footer unless empty.
    pub label: &'static str,
    pub help: &'static str,
}

/// As far as it goes.
pub const ALL_THE_WAY: isize = isize::MAX / 2;

const fn bind(
    scope: Scope,
    keys: &'static [&'static str],
    action: Action,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding {
        scope,
        keys,
        action,
        label,
        help,
    }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use {Action::*, Scope::*};
    &[
        bind(Drift, &["a"], Approve, "keep", "keep the outside change"),
        bind(Drift, &["d"], Deny, "revert", "revert the file, after a confirmation"),

        bind(Waiting, &["a"], Approve, "approve", "approve, with the hunks that are ticked"),
        bind(Waiting, &["S"], ForSession, "session", "approve, and calls like it in that agent session"),
        bind(Waiting, &["A"], Always, "always", "approve, and from now on: calls like it, or this task"),
        bind(Waiting, &["d"], Deny, "deny", "deny; a reason is optional, enter sends"),
        bind(Waiting, &["r"], Reply, "reply", "approve a question, with words of your own"),
        bind(Waiting, &["e"], Edit, "edit", "edit the proposal in $VISUAL or $EDITOR"),
        bind(Waiting, &["space"], ToggleHunk, "hunk", "tick or untick the marked hunk"),

        bind(Inbox, &["n"], Hunk(1), "next", "next hunk"),
        bind(Inbox, &["N"], Hunk(-1), "", "previous hunk"),
        bind(Inbox, &["u"], Undo, "undo", "undo the selected change, or the one just made"),
        bind(Inbox, &["]"], List(1), "history", "next list: Waiting, Decided, Changes"),
        bind(Inbox, &["["], List(-1), "", "previous list"),
        bind(Inbox, &["s"], ToggleSplit, "", "side by side or unified, where there is room"),

        bind(Memory, &["c"], OnMemory(MemoryAction::Rule(MemoryDecision::Confirm)), "confirm", "confirm; also brings a superseded fact back"),
        bind(Memory, &["p"], OnMemory(MemoryAction::Rule(MemoryDecision::Pin)), "pin", "confirm and keep in the digest, or unpin"),
        bind(Memory, &["x"], OnMemory(MemoryAction::Rule(MemoryDecision::Reject)), "not true", "not true: repeats are turned away"),
        bind(Memory, &["e"], OnMemory(MemoryAction::Edit), "edit", "edit in $VISUAL or $EDITOR, which confirms"),
        bind(Memory, &["f"], OnMemory(MemoryAction::Rule(MemoryDecision::Forget)), "forget", "forget"),
        bind(Memory, &["u"], OnMemory(MemoryAction::Undo), "undo", "undo your latest act on memory"),
        bind(Memory, &["space"], OnMemory(MemoryAction::Mark), "mark", "mark, so that c, p, x or f acts on several"),
        bind(Memory, &["v"], OnMemory(MemoryAction::Digest), "digest", "view the digest as an agent gets it"),
        bind(Memory, &["m"], OnMemory(MemoryAction::PullModel), "model", "fetch the model for search by meaning (23 MB)"),
        bind(Memory, &["F"], OnMemory(MemoryAction::ForgetSession), "", "forget all that this memory's agent session said"),

        bind(Heartbeat, &["o"], OnHeartbeat(HeartbeatKey::Turn(true)), "turn on", "turn the heartbeat on"),
        bind(Heartbeat, &["r"], OnHeartbeat(HeartbeatKey::Run), "run", "approve this task and run it now"),
        bind(Heartbeat, &["b"], OnHeartbeat(HeartbeatKey::Beat), "beat", "one beat now"),
        bind(Heartbeat, &["p"], OnHeartbeat(HeartbeatKey::Pause(true)), "pause", "pause"),
        bind(Heartbeat, &["p"], OnHeartbeat(HeartbeatKey::Pause(false)), "resume", "resume"),
        bind(Heartbeat, &["e"], OnHeartbeat(HeartbeatKey::Edit), "edit", "edit HEARTBEAT.md in $VISUAL or $EDITOR"),
        bind(Heartbeat, &["A"], OnHeartbeat(HeartbeatKey::Allow(true)), "allow", "let this task run unasked until it is edited"),
        bind(Heartbeat, &["A"], OnHeartbeat(HeartbeatKey::Allow(false)), "revoke", "make an allowed task ask again"),
        bind(Heartbeat, &["O"], OnHeartbeat(HeartbeatKey::Turn(false)), "", "turn the heartbeat off"),

        bind(Telegram, &["o"], OnTelegram(TelegramKey::Turn(true)), "turn on", "turn the bot on"),
        bind(Telegram, &["A"], OnTelegram(TelegramKey::Approver(true)), "approver", "let this user decide requests from the phone"),
        bind(Telegram, &["A"], OnTelegram(TelegramKey::Approver(false)), "no approver", "take that away"),
        bind(Telegram, &["x"], OnTelegram(TelegramKey::Revoke), "revoke", "unpair this user and delete their messages"),
        bind(Telegram, &["O"], OnTelegram(TelegramKey::Turn(false)), "", "turn the bot off"),

        bind(Rules, &["a"], OnRules(RulesKey::Accept), "add", "add the rule that is offered"),
        bind(Rules, &["d"], OnRules(RulesKey::Decline), "no thanks", "do not offer it again"),
        bind(Rules, &["x"], OnRules(RulesKey::Revoke), "revoke", "remove this rule, at once"),
        bind(Rules, &["e"], OnRules(RulesKey::Edit), "edit", "edit rules.toml in $VISUAL or $EDITOR"),

        bind(Card, &["enter", "l", "right"], Open, "read", "give the card the focus and the room"),
        bind(Card, &["J"], ScrollDetail(1), "", "scroll the card down"),
        bind(Card, &["K"], ScrollDetail(-1), "", "scroll the card up"),

        bind(Audit, &["enter", "l", "right"], Open, "expand", "show the whole entry"),
        bind(Audit, &["f"], Follow, "follow", "follow new entries again"),

        bind(Moving, &["j", "down"], Move(1), "", "down"),
        bind(Moving, &["k", "up"], Move(-1), "", "up"),
        bind(Moving, &["pgdn", "ctrl-d"], Page(1), "", "a page down"),
        bind(Moving, &["pgup", "ctrl-u"], Page(-1), "", "a page up"),
        bind(Moving, &["g", "home"], Move(-ALL_THE_WAY), "", "to the top"),
        bind(Moving, &["G", "end"], Move(ALL_THE_WAY), "", "to the bottom"),
        bind(Moving, &["/"], Filter, "filter", "filter; a leading ! inverts"),

        bind(Everywhere, &["1"], Show(Panel::Inbox), "", "the inbox"),
        bind(Everywhere, &["2"], Show(Panel::Memory), "", "memory"),
        bind(Everywhere, &["3"], Show(Panel::Heartbeat), "", "the heartbeat"),
        bind(Everywhere, &["4"], Show(Panel::Telegram), "", "Telegram"),
        bind(Everywhere, &["5"], Show(Panel::Rules), "", "rules"),
        bind(Everywhere, &["H"], Halt(true), "", "halt every gated call, acting tool and beat"),
        bind(Everywhere, &["H"], Halt(false), "resume", "end the halt"),
        bind(Everywhere, &["U"], Unlock, "unlock", "give the passphrase"),
        bind(Everywhere, &["tab"], Focus(1), "", "next pane"),
        bind(Everywhere, &["backtab"], Focus(-1), "", "previous pane"),
        bind(Everywhere, &["L"], FullAudit, "audit", "the audit log, full screen"),
        bind(Everywhere, &["esc", "h", "left"], Back, "", "back one level; never decides"),
        bind(Everywhere, &["ctrl-l"], Repaint, "", "draw the screen again"),
        bind(Everywhere, &["ctrl-z"], Suspend, "", "suspend"),
        bind(Everywhere, &["?"], Help, "help", "this list"),
        bind(Everywhere, &["q", "ctrl-c"], Quit, "quit", "quit"),

        bind(Reading, &["esc", "q", "?", "enter", "ctrl-c"], Back, "close", "close"),

        bind(Confirming, &["y"], Submit, "yes", "go ahead"),
        bind(Confirming, &["n", "esc", "q", "ctrl-c"], Back, "no", "leave it"),

        bind(Typing, &["enter"], Submit, "send", "finish"),
        bind(Typing, &["esc", "ctrl-c"], Back, "cancel", "cancel"),
        bind(Typing, &["backspace", "ctrl-h"], DeleteCharacter, "", "delete a character"),
        bind(Typing, &["ctrl-w"], DeleteWord, "", "delete a word"),
        bind(Typing, &["ctrl-u"], DeleteLine, "", "delete everything"),
    ]
};

impl Scope {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Drift => "An outside change",
            Self::Waiting => "A waiting request",
            Self::Inbox => "Inbox",
            Self::Memory => "Memory",
            Self::Rules => "Rules",
            Self::Telegram => "Telegram",
            Self::Heartbeat => "Heartbeat",
            Self::Card => "The card",
            Self::Audit => "Audit pane",
            Self::Moving => "Moving",
            Self::Everywhere => "Everywhere",
            Self::Reading => "Help and expanded entries",
            Self::Confirming => "Confirming",
            Self::Typing => "Typing",
        }
    }
}

/// The bindings of `scopes`, in that order. An earlier scope takes a key from a later one.
pub fn within(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|scope| {
        BINDINGS
            .iter()
            .filter(move |binding| binding.scope == *scope)
    })
}

/// A key that toggles has a row for each direction, and means the one that `is_possible`.
pub fn action_for(
    scopes: &[Scope],
    key: &KeyEvent,
    is_possible: impl Fn(Action) -> bool,
) -> Option<Action> {
    let name = name_of(key)?;
    let actions = within(scopes)
        .filter(|binding| binding.keys.contains(&name.as_str()))
        .map(|binding| binding.action);
    actions.min_by_key(|action| !is_possible(*action))
}

/// The character that a key types, if it is a plain one.
pub fn typed(key: &KeyEvent) -> Option<char> {
    key.code
        .as_char()
        .filter(|_| (key.modifiers - KeyModifiers::SHIFT).is_empty())
}

/// Every key, with those of `active` first.
pub fn help(active: &[Scope]) -> Vec<String> {
    let mut scopes = active.to_vec();
    for binding in BINDINGS {
        if !scopes.contains(&binding.scope) {
            scopes.push(binding.scope);
        }
    }
    let section = |scope: &Scope| {
        let rows = within(std::slice::from_ref(scope))
            .map(|binding| format!("  {:<16} {}", binding.keys.join(" "), binding.help));
        [vec![scope.heading().to_owned()], rows.collect()].concat()
    };
    scopes
        .iter()
        .map(section)
        .collect::<Vec<_>>()
        .join(&String::new())
}

fn name_of(key: &KeyEvent) -> Option<String> {
    let base = match key.code {
        KeyCode::Char(' ') => "space",
        KeyCode::Char(c) => &c.to_string(),
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "backtab",
        KeyCode::Backspace => "backspace",
        KeyCode::Up => "up",
        KeyCode::Down => "down",
        KeyCode::Left => "left",
        KeyCode::Right => "right",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        _ => return None,
    };
    match key.modifiers - KeyModifiers::SHIFT {
        KeyModifiers::NONE => Some(base.to_owned()),
        // Some terminals and scripts send a line feed for enter.
        KeyModifiers::CONTROL if base == "j" => Some("enter".to_owned()),
        KeyModifiers::CONTROL => Some(format!("ctrl-{base}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Scope::*;
    use super::*;

    #[test]
    fn no_key_has_two_meanings_at_once() {
        let together: [&[Scope]; _] = [
            &[Heartbeat, Card, Moving, Everywhere],
            &[Telegram, Card, Moving, Everywhere],
            &[Rules, Card, Moving, Everywhere],
            &[Memory, Card, Moving, Everywhere],
            &[Drift, Inbox, Card, Moving, Everywhere],
            &[Waiting, Inbox, Card, Moving, Everywhere],
            &[Audit, Moving, Everywhere],
            &[Reading, Moving],
            &[Confirming],
            &[Typing],
        ];
        for scopes in together {
            let undoes = |binding: &&Binding| format!("{:?}", binding.action).contains("(false)");
            let mut keys: Vec<_> = within(scopes)
                .filter(|binding| !undoes(binding))
                .flat_map(|binding| binding.keys)
                .collect();
            keys.sort();
            assert_eq!(
                keys.windows(2).find(|pair| pair[0] == pair[1]),
                None,
                "{scopes:?}"
            );
        }
    }
}
