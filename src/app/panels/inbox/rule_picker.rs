//! The rule picker, in which the owner chooses how much an approval allows from now on, and where.
//!
//! It stays open if its request is closed elsewhere. Otherwise the keys that were meant for it
//! would reach another card.

use crokey::key;
use crossterm::event::KeyCode;

use super::commands::InboxCommand;
use super::rule_picker_rows::RulePickerLayout;
use crate::app::card_view::ShownRevision;
use crate::app::keymap::{ActionHandler, Binding, KeyAction, KeyOutcome, KeyScope, require};
use crate::app::list::step_within;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::domain::gate::policy::suggestions::{RuleChoice, RuleMenu, RuleScope};
use crate::owner::OwnerAnswer;

pub const PICKING_A_RULE: KeyScope = KeyScope::new("Choosing a rule");

const NOT_OPEN: &str = "No rule is being chosen.";

pub struct RulePicker {
    pub shown: ShownRevision,
    pub(super) menu: RuleMenu,
    /// Why some parts of the call get no rule, escaped.
    pub(super) left_out: Option<String>,
    /// The index of the marked scope.
    pub(super) scope: usize,
    /// The index of the marked width.
    pub(super) width: usize,
    /// How many rows are out of sight above.
    pub(super) scroll: usize,
    /// How many rows of the call's card have not been on the screen.
    unread_rows: usize,
}

impl RulePicker {
    /// Opens on the default width.
    pub(super) fn new(
        shown: ShownRevision,
        menu: RuleMenu,
        scope: RuleScope,
        left_out: Option<String>,
        unread_rows: usize,
    ) -> Self {
        let scope = menu.position_of(scope);
        let (_, choices) = &menu.scopes[scope];
        let default = choices.iter().position(|choice| choice.width.is_none());
        Self {
            shown,
            scope,
            width: default.unwrap_or(0),
            menu,
            left_out,
            scroll: 0,
            unread_rows,
        }
    }

    /// The widths, in the marked scope.
    pub(super) fn choices(&self) -> &[RuleChoice] {
        &self.menu.scopes[self.scope].1
    }

    pub(super) fn marked(&self) -> &RuleChoice {
        &self.choices()[self.width]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RulePickerAction {
    Accept,
    MarkByNumber,
    /// Moves by this many widths.
    MoveWidth(isize),
    /// Moves by this many scopes.
    MoveScope(isize),
    CycleScope,
    Close,
}

impl From<RulePickerAction> for KeyAction {
    fn from(action: RulePickerAction) -> Self {
        Self::RulePicker(action)
    }
}

pub fn bindings() -> Vec<Binding> {
    use RulePickerAction::*;
    let digits: Vec<_> = ('1'..='4').map(|it| KeyCode::Char(it).into()).collect();
    let close_keys = [key!(esc), key!(n), key!(q), key!(ctrl - c)];
    vec![
        Binding::new(
            PICKING_A_RULE,
            "rulePickerAccept",
            Accept,
            &[key!(enter), key!(y)],
        )
        .hint("add")
        .help("approve the call, and add the rules that are shown"),
        Binding::new(
            PICKING_A_RULE,
            "rulePickerCycleScope",
            CycleScope,
            &[key!(tab)],
        )
        .hint("where")
        .help("this agent session, this project or everywhere"),
        Binding::new(PICKING_A_RULE, "rulePickerClose", Close, &close_keys)
            .hint("cancel")
            .help("cancel; the call goes on waiting"),
        Binding::new(PICKING_A_RULE, "down", MoveWidth(1), &[key!(j), key!(down)])
            .hint("wider")
            .help("a wider rule"),
        Binding::new(PICKING_A_RULE, "up", MoveWidth(-1), &[key!(k), key!(up)])
            .hint("narrower")
            .help("a narrower rule"),
        Binding::new(
            PICKING_A_RULE,
            "rulePickerMarkByNumber",
            MarkByNumber,
            &digits,
        )
        .fixed()
        .help("mark that rule"),
        Binding::new(
            PICKING_A_RULE,
            "rulePickerMorePlaces",
            MoveScope(1),
            &[key!(l), key!(right)],
        )
        .help("in more places"),
        Binding::new(
            PICKING_A_RULE,
            "rulePickerFewerPlaces",
            MoveScope(-1),
            &[key!(h), key!(left)],
        )
        .help("in fewer places"),
    ]
}

impl ActionHandler for RulePickerAction {
    fn needs_owner(&self) -> bool {
        *self == Self::Accept
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        let picker = state.rule_picker.as_mut().ok_or(NOT_OPEN)?;
        let last_width = picker.choices().len() - 1;
        let scope_count = picker.menu.scopes.len();
        match *self {
            Self::Accept => return accept(state, press),
            Self::Close => {
                state.rule_picker = None;
                return Ok(None);
            }
            Self::MarkByNumber => {
                let number = press.code.as_char().and_then(|digit| digit.to_digit(10));
                let row = number.unwrap_or(1) as usize - 1;
                require(row <= last_width, "No rule has that number.")?;
                picker.width = row;
            }
            Self::MoveWidth(step) => picker.width = step_within(picker.width, step, last_width),
            Self::MoveScope(step) => {
                picker.scope = step_within(picker.scope, step, scope_count - 1);
            }
            Self::CycleScope => picker.scope = (picker.scope + 1) % scope_count,
        }
        picker.scroll = 0;
        Ok(None)
    }
}

/// Adds the marked rules. If some of them are out of sight, it turns the page instead.
fn accept(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    state.guard.require_deliberate(press)?;
    let picker = state.rule_picker.as_mut().ok_or(NOT_OPEN)?;
    let layout = RulePickerLayout::of(picker, &state.layout);
    if let Some(scroll) = layout.next_page() {
        picker.scroll = scroll;
        return Ok(None);
    }
    let answer = OwnerAnswer::WithRules(picker.marked().rules.clone());
    let command = InboxCommand::Decide(picker.shown.clone(), answer);
    let unread_rows = picker.unread_rows;
    let effect = state.approve_or_ask(command, unread_rows, press)?;
    state.rule_picker = None;
    Ok(effect)
}
