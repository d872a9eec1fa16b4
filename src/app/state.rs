//! Everything that the console knows, and what follows from it.

use std::time::{Duration, Instant};

use ratatui::layout::Size;

use super::card_view::{CardView, DiffStyle, ShownRevision};
use super::event::SideEffect;
use super::keymap::{KeyRefusal, KeyScope, Keymap, global, require, typing};
use super::layout::{MIN_SIZE, PaneArea as _, PaneLayout, text_columns};
use super::modal::{Confirmation, Pager, Prompt};
use super::panels::audit::{self, AuditPane};
use super::panels::inbox::picker::{self, Picker};
use super::panels::inbox::rule_picker::{self, RulePicker};
use super::panels::inbox::summary_keys;
use super::panels::{Panel, PanelId, PanelItem, Panels};
use super::pending::PendingCommands;
use super::type_ahead::{KeyPress, TypeAheadGuard};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::text::escape;
use crate::base::text::wrap::wrapped;
use crate::domain::review::Tone;
use crate::owner::doctor::DoctorFinding;

const FLASH_LASTS: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct ConsoleState {
    pub size: Size,
    /// Where the panes are. `update` keeps it in step with the other fields.
    pub layout: PaneLayout,
    /// The time from which the ages on the screen are counted.
    pub now: Timestamp,
    pub home: HomeOverview,
    /// Whether the home has been read at least once.
    pub has_loaded: bool,
    /// How many read requests the reader has not yet dealt with.
    pub(super) unfinished_reads: usize,
    pub invocation: ProgramInvocation,
    /// None until the terminal has reported its background, which some never do.
    pub background_is_light: Option<bool>,
    /// The errors and warnings of the last quick `doctor`, masked.
    pub doctor_findings: Vec<DoctorFinding>,
    pub keymap: Keymap,
    /// Why `console.keys` cannot be used, if it cannot.
    pub(super) keymap_problem: Option<String>,

    pub panels: Panels,
    pub open_panel_id: PanelId,
    pub audit: AuditPane,
    pub audit_is_full_screen: bool,
    pub focus: Focus,

    /// The card of the selected row. None if nothing is selected or the card is still being read.
    pub card: Option<CardView>,
    /// The row whose card was last asked for. Clearing this has the card read again.
    pub(super) requested_card: Option<PanelItem>,
    pub diff_style: DiffStyle,

    pub pager: Option<Pager>,
    pub picker: Option<Picker>,
    pub rule_picker: Option<RulePicker>,
    pub prompt: Option<Prompt>,
    pub confirmation: Option<Confirmation>,
    pub flash: Option<Flash>,
    pub pending: PendingCommands,
    pub(super) guard: TypeAheadGuard,
}

/// The pane that takes the movement keys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Focus {
    #[default]
    List,
    Card,
    Audit,
}

/// The facts about the home that matter whichever panel is open.
#[derive(Default)]
pub struct HomeOverview {
    pub config: Config,
    /// Why this console cannot decide anything, if it cannot.
    pub read_only_reason: Option<String>,
    /// Whether the console is read-only just because the passphrase has not been given.
    pub is_locked: bool,
    pub is_halted: bool,
    /// Lines for the banner.
    pub problems: Vec<String>,
}

/// What to type in a shell to run this program on this home.
#[derive(Default)]
pub struct ProgramInvocation {
    pub program: String,
    /// Empty for the default home.
    pub home_arguments: Vec<String>,
}

/// A message about the last key or command. The next key clears it.
pub struct Flash {
    pub tone: Tone,
    /// Escaped for the terminal.
    pub text: String,
    shown_at: Option<Instant>,
}

impl Flash {
    pub fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: escape::line(text).into_owned(),
            shown_at: None,
        }
    }

    pub(super) fn is_error(&self) -> bool {
        self.tone == Tone::Bad
    }

    pub(super) fn note_drawn(&mut self, at: Instant) {
        self.shown_at.get_or_insert(at);
    }

    /// When the message goes away by itself. An error stays until a key is pressed.
    pub(super) fn expires_at(&self) -> Option<Instant> {
        if self.is_error() {
            return None;
        }
        Some(self.shown_at? + FLASH_LASTS)
    }
}

impl ConsoleState {
    pub fn open_panel(&self) -> &dyn Panel {
        self.panels.get(self.open_panel_id)
    }

    pub(super) fn open_panel_mut(&mut self) -> &mut dyn Panel {
        self.panels.get_mut(self.open_panel_id)
    }

    pub fn has_selection(&self) -> bool {
        self.open_panel().list().position().length > 0
    }

    /// Whether a worker is about to change what is on the screen.
    pub fn is_busy(&self) -> bool {
        let is_writing = !self.pending.is_empty() && !self.pending.is_blocked();
        !self.has_loaded || self.unfinished_reads > 0 || is_writing
    }

    pub(super) fn selection(&self) -> Option<PanelItem> {
        self.panels.selection(self.open_panel_id)
    }

    pub fn waiting_count(&self) -> usize {
        self.panels.inbox.data.waiting.len()
    }

    pub fn is_too_small(&self) -> bool {
        self.size.width < MIN_SIZE.width || self.size.height < MIN_SIZE.height
    }

    pub(super) fn set_clock(&mut self, now: Timestamp) {
        self.now = now;
        for &id in PanelId::ALL {
            self.panels.get_mut(id).set_clock(now);
        }
    }

    /// The warnings under the header, escaped and wrapped into screen rows.
    pub fn banner_rows(&self) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.pending.blocked_message());
        lines.extend(self.read_only_message());
        lines.extend(self.home.problems.iter().cloned());
        lines.extend(self.keymap_problem.clone());

        let columns = text_columns(self.size.width.into());
        let mut rows = Vec::new();
        for line in lines {
            rows.extend(wrapped(&escape::line(&line), columns).map(str::to_owned));
        }
        rows
    }

    pub(super) fn read_only_message(&self) -> Option<String> {
        let reason = self.home.read_only_reason.as_ref()?;
        if self.home.is_locked {
            let key = self.keymap.key_for("unlock");
            return Some(format!(
                "Read-only: locked; press {key} to enter the passphrase"
            ));
        }
        Some(format!("Read-only: {reason}"))
    }

    /// The card, unless the pager or a summary covers it, or its pane has no room.
    pub(super) fn visible_card(&self) -> Option<&CardView> {
        let is_covered = self.pager.is_some() || self.panels.inbox.summary.is_some();
        if is_covered || !self.layout.card.has_room() {
            return None;
        }
        self.card.as_ref()
    }

    /// The card that a deciding key was aimed at, and its revision.
    ///
    /// The key is refused unless this very revision was on the screen when the key went down.
    pub(super) fn card_seen_at(
        &self,
        press: KeyPress,
    ) -> Result<(&CardView, ShownRevision), KeyRefusal> {
        const CHANGED: &str = "This changed as the key was pressed. Read it, then press again.";
        let view = self.card.as_ref().ok_or(CHANGED)?;
        let revision = view.revision().ok_or(CHANGED)?;
        require(self.guard.was_drawn(&revision, press), CHANGED)?;
        require(
            !self.pending.locks_card(&revision.id),
            "You have answered this already. The answer is still being saved.",
        )?;
        Ok((view, revision))
    }

    /// Asks a yes-or-no question. The effect is run after a yes.
    pub(super) fn ask_to_confirm(&mut self, question: &str, effect: impl Into<SideEffect>) {
        let question = escape::line(question).into_owned();
        self.confirmation = Some(Confirmation::new(question, effect.into()));
    }

    /// The parts of the key table that apply now, the most specific first.
    pub fn key_scopes(&self) -> Vec<KeyScope> {
        if self.prompt.is_some() {
            return vec![typing::TYPING];
        }
        if self.confirmation.is_some() {
            return vec![global::CONFIRMING];
        }
        if self.picker.is_some() {
            return vec![picker::PICKING];
        }
        if self.rule_picker.is_some() {
            return vec![rule_picker::PICKING_A_RULE];
        }
        if self.pager.is_some() {
            return vec![global::PAGER, global::MOVING];
        }
        if self.panels.inbox.summary.is_some() {
            return vec![summary_keys::SUMMARY];
        }
        let mut scopes = Vec::new();
        if self.focus == Focus::Audit {
            scopes.push(audit::keys::AUDIT);
        } else {
            scopes.extend(self.open_panel().key_scopes(self.card.as_ref()));
            scopes.push(global::CARD);
        }
        scopes.extend([global::MOVING, global::EVERYWHERE]);
        scopes
    }
}
