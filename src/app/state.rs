//! Everything that the console knows, and what follows from it.

use std::time::Instant;

use super::audit_pane::AuditPane;
use super::detail::Detail;
use super::event::Seen;
use super::guard::{Guard, Press};
use super::heartbeat_panel::{self, HeartbeatPanel};
use super::inbox::{Inbox, Item, List};
use super::keymap::{Action, Scope};
use super::layout::{Panes, SMALLEST};
use super::memory_keys;
use super::memory_panel::MemoryPanel;
use super::modal::{Confirmation, Pager, Prompt};
use super::rows::Rows;
use super::rules_panel;
use super::telegram_panel::{self, TelegramPanel};
use crate::base::config::{Config, Presence};
use crate::base::model::{Payload, Timestamp};
use crate::base::text::escape;
use crate::base::text::wrap::wrapped;
use crate::domain::review::Tone;
use crate::owner::Answer;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::VariantArray)]
pub enum Focus {
    #[default]
    List,
    Detail,
    Audit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Panel {
    #[default]
    Inbox,
    Memory,
    Heartbeat,
    Telegram,
    Rules,
}

/// A message about the last key. The next key clears it.
pub struct Flash {
    pub tone: Tone,
    pub text: String,
    pub(super) shown_at: Option<Instant>,
}

impl Flash {
    pub fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: escape::line(text).into_owned(),
            shown_at: None,
        }
    }
}

/// What holds until something in the home changes.
#[derive(Default)]
pub struct Standing {
    pub config: Config,
    /// Why nothing can be decided here.
    pub read_only: Option<String>,
    /// The passphrase would change that.
    pub is_locked: bool,
    pub problems: Vec<String>,
}

#[derive(Default)]
pub struct State {
    pub size: (u16, u16),
    pub now: Timestamp,
    pub standing: Standing,
    /// The command that starts this home's MCP server.
    pub server_command: Vec<String>,
    pub background_is_light: Option<bool>,
    pub panel: Panel,
    pub inbox: Inbox,
    pub memory: MemoryPanel,
    pub heartbeat: HeartbeatPanel,
    pub telegram: TelegramPanel,
    pub rules: Rows,
    pub offers: usize,
    pub doctor_errors: usize,
    pub detail: Option<Detail>,
    pub prefers_unified: bool,
    pub audit: AuditPane,
    pub audit_is_full_screen: bool,
    pub focus: Focus,
    pub pager: Option<Pager>,
    pub prompt: Option<Prompt>,
    pub confirmation: Option<Confirmation>,
    pub flash: Option<Flash>,
    pub(super) guard: Guard,
    pub(super) has_read_home: bool,
}

impl State {
    pub fn is_too_small(&self) -> bool {
        self.size.0 < SMALLEST.0 || self.size.1 < SMALLEST.1
    }

    pub fn presence_is_off(&self) -> bool {
        self.standing.config.security.presence == Presence::Off
    }

    /// The rows under the header, wrapped.
    pub fn banner(&self) -> Vec<String> {
        let read_only = self
            .standing
            .read_only
            .iter()
            .map(|why| format!("Read-only: {why}"));
        let lines: Vec<_> = read_only
            .chain(self.standing.problems.iter().cloned())
            .map(|line| escape::line(&line).into_owned())
            .collect();
        lines
            .iter()
            .flat_map(|line| wrapped(line, usize::from(self.size.0).saturating_sub(2).max(2)))
            .map(str::to_owned)
            .collect()
    }

    /// The card, if it can be seen.
    pub fn shown_detail(&self) -> Option<&Detail> {
        self.detail
            .as_ref()
            .filter(|_| self.pager.is_none() && !Panes::of(self).detail.is_empty())
    }

    /// The card, if it was on the screen when the key went down.
    pub(super) fn drawn_detail(&self, press: Press) -> Result<(&Detail, Seen), &'static str> {
        let shown = self
            .detail
            .as_ref()
            .and_then(|detail| Some((detail, detail.seen()?)));
        shown
            .filter(|(_, seen)| self.guard.was_drawn(seen, press))
            .ok_or("This changed as the key was pressed. Look, then press again.")
    }

    pub fn selection(&self) -> Option<Item> {
        match self.panel {
            Panel::Memory => self.memory.selection().map(Item::Memory),
            _ => self.rows()?.selection().cloned(),
        }
    }

    /// The open panel's list: its selected row, its first row on the screen, and its length.
    pub fn list_position(&self) -> (usize, usize, usize) {
        match self.panel {
            Panel::Memory => (
                self.memory.selected,
                self.memory.top,
                self.memory.outline.ids.len(),
            ),
            _ => self.rows().map_or((0, 0, 0), |rows| {
                (rows.selected, rows.top, rows.items.len())
            }),
        }
    }

    /// The open panel's list, if it is a plain one.
    pub fn rows(&self) -> Option<&Rows> {
        match self.panel {
            Panel::Heartbeat => Some(&self.heartbeat.rows),
            Panel::Telegram => Some(&self.telegram.rows),
            Panel::Rules => Some(&self.rules),
            Panel::Inbox => Some(&self.inbox.rows),
            Panel::Memory => None,
        }
    }

    pub(super) fn rows_mut(&mut self) -> Option<&mut Rows> {
        match self.panel {
            Panel::Heartbeat => Some(&mut self.heartbeat.rows),
            Panel::Telegram => Some(&mut self.telegram.rows),
            Panel::Rules => Some(&mut self.rules),
            Panel::Inbox => Some(&mut self.inbox.rows),
            Panel::Memory => None,
        }
    }

    /// Which parts of the keymap apply, the most specific first.
    pub fn scopes(&self) -> Vec<Scope> {
        if self.prompt.is_some() {
            return vec![Scope::Typing];
        } else if self.confirmation.is_some() {
            return vec![Scope::Confirming];
        } else if self.pager.is_some() {
            return vec![Scope::Reading, Scope::Moving];
        }
        let specific: &[Scope] = match (
            self.focus,
            self.inbox.list,
            self.detail.as_ref().and_then(Detail::pending_payload),
        ) {
            (Focus::Audit, ..) => &[Scope::Audit],
            _ if self.panel == Panel::Memory => &[Scope::Memory, Scope::Card],
            _ if self.panel == Panel::Heartbeat => &[Scope::Heartbeat, Scope::Card],
            _ if self.panel == Panel::Telegram => &[Scope::Telegram, Scope::Card],
            _ if self.panel == Panel::Rules => &[Scope::Rules, Scope::Card],
            (_, _, Some(payload)) if payload.drifted_file().is_some() => {
                &[Scope::Drift, Scope::Inbox, Scope::Card]
            }
            (_, List::Waiting, _) => &[Scope::Waiting, Scope::Inbox, Scope::Card],
            _ => &[Scope::Inbox, Scope::Card],
        };
        [specific, &[Scope::Moving, Scope::Everywhere]].concat()
    }

    /// Why an action does nothing just now. The footer hides it, and pressing its key says this.
    pub fn obstacle(&self, action: Action) -> Option<String> {
        use Action::{
            Always, Approve, Deny, Edit, Follow, ForSession, Hunk, Open, ToggleHunk, Undo,
        };
        if let Some(why) = self
            .standing
            .read_only
            .as_ref()
            .filter(|_| action.is_the_owners())
        {
            return Some(format!("Read-only: {why}"));
        }
        let detail = self.shown_detail();
        let payload = detail.and_then(Detail::pending_payload);
        let reason = match action {
            Action::OnMemory(action) => memory_keys::obstacle(self, action)?,
            Action::OnTelegram(key) => telegram_panel::obstacle(self, key)?,
            Action::OnHeartbeat(key) => heartbeat_panel::obstacle(self, key)?,
            Action::OnRules(key) => rules_panel::obstacle(self, key)?,
            Action::Halt(wanted) if wanted == self.heartbeat.agenda.is_halted => {
                "That is so already."
            }
            Action::Unlock if !self.standing.is_locked => "The console is not locked.",
            Always if let Some(payload) = payload => Answer::Always.check_lasting(payload).err()?,
            ForSession if let Some(payload) = payload => {
                Answer::ForSession.check_lasting(payload).err()?
            }
            Always | ForSession | Approve | Deny | Edit | ToggleHunk if payload.is_none() => {
                "No waiting request is on the screen."
            }
            Approve if detail?.card.obstacle.is_some() => return detail?.card.obstacle.clone(),
            Approve if !detail?.accepted.is_empty() && !detail?.accepted.contains(&true) => {
                "Every hunk is left out. Tick one, or deny."
            }
            Action::Reply if !matches!(payload, Some(Payload::Question(_))) => {
                "Only a question takes a reply."
            }
            Edit if !matches!(payload, Some(Payload::SoulUpdate(_))) => {
                "Only a proposal for a file can be edited."
            }
            ToggleHunk if !detail?.offers_hunks() => "This request has no hunks to choose between.",
            Hunk(_) if detail.is_none_or(|detail| detail.hunks().len() < 2) => {
                "There is no other hunk."
            }
            Undo if self.inbox.undoable().is_none() => "There is nothing here to undo.",
            Open if self.focus == Focus::Audit && self.audit.matching == 0 => {
                "There is no entry to expand."
            }
            Open if self.focus == Focus::Detail => {
                "The card has the focus; esc goes back to the list."
            }
            Open if self.focus == Focus::List && detail.is_none() => "Nothing is selected.",
            Follow if self.audit.cursor.is_none() => "Already following.",
            _ => return None,
        };
        Some(reason.to_owned())
    }
}
