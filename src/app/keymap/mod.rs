//! The one table of keys. Dispatch, the footer and the help are all read from it.
//!
//! The table is put together from the rows of each panel, of the audit pane, of `global` and of
//! `typing`. Each of those also says what its actions do, by implementing [`ActionHandler`].

pub mod global;
#[cfg(test)]
mod tests;
pub mod typing;

use std::borrow::Cow;
use std::sync::LazyLock;

use crokey::{KeyCombination, KeyCombinationFormat, key};
use crossterm::event::{KeyEvent, KeyModifiers};

use self::global::GlobalAction;
use self::typing::TypingAction;
use super::event::SideEffect;
use super::panels::audit::{self, keys::AuditAction};
use super::panels::inbox::picker::{self, PickerAction};
use super::panels::inbox::rule_picker::{self, RulePickerAction};
use super::panels::{PanelAction, PanelId};
use super::state::ConsoleState;
use super::type_ahead::KeyPress;

/// Every binding, in the order of the help.
static BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| {
    let mut bindings = Vec::new();
    for panel in PanelId::ALL {
        bindings.extend(panel.bindings());
    }
    bindings.extend(global::card_bindings());
    bindings.extend(audit::keys::bindings());
    bindings.extend(global::bindings());
    bindings.extend(picker::bindings());
    bindings.extend(rule_picker::bindings());
    bindings.extend(typing::bindings());
    bindings
});

/// Why a key did nothing, as a sentence for the owner.
pub type KeyRefusal = Cow<'static, str>;

/// What came of a key: perhaps an effect, or else a refusal.
pub type KeyOutcome = Result<Option<SideEffect>, KeyRefusal>;

/// Refuses the key with `otherwise` unless `condition` holds.
pub fn require(condition: bool, otherwise: &'static str) -> Result<(), KeyRefusal> {
    if condition {
        Ok(())
    } else {
        Err(otherwise.into())
    }
}

/// The meaning of a set of actions. None of these methods may do I/O.
pub trait ActionHandler {
    /// Whether the action needs the owner, a key that was pressed by hand, and a usable screen.
    fn needs_owner(&self) -> bool;

    /// Says why the action is not possible now. The footer then hides it, and its key says why.
    fn check(&self, _state: &ConsoleState) -> Result<(), KeyRefusal> {
        Ok(())
    }

    /// Does the action. This is called only after `check` has passed.
    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome;
}

/// Anything that a key can be bound to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyAction {
    Global(GlobalAction),
    Typing(TypingAction),
    Picker(PickerAction),
    RulePicker(RulePickerAction),
    Audit(AuditAction),
    OpenPanel(PanelId),
    Panel(PanelAction),
}

impl KeyAction {
    pub(super) fn handler(&self) -> &dyn ActionHandler {
        match self {
            Self::Global(action) => action,
            Self::Typing(action) => action,
            Self::Picker(action) => action,
            Self::RulePicker(action) => action,
            Self::Audit(action) => action,
            Self::OpenPanel(panel) => panel,
            Self::Panel(action) => action.inner(),
        }
    }

    /// Says why the action is not possible now, counting a read-only console as a reason.
    pub fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let handler = self.handler();
        if handler.needs_owner()
            && let Some(message) = state.read_only_message()
        {
            return Err(message.into());
        }
        handler.check(state)
    }
}

/// A group of bindings that apply together. It is one section of the help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyScope {
    /// No two scopes have the same heading.
    heading: &'static str,
}

impl KeyScope {
    pub const fn new(heading: &'static str) -> Self {
        Self { heading }
    }
}

/// One row of the key table.
pub struct Binding {
    scope: KeyScope,
    /// Its name in `console.keys`. Bindings with the same name get the same keys.
    name: &'static str,
    pub action: KeyAction,
    /// The footer shows the first of these.
    keys: Vec<KeyCombination>,
    /// The label in the footer. A binding without one appears only in the help.
    pub hint: Option<&'static str>,
    help: &'static str,
}

impl Binding {
    pub fn new(
        scope: KeyScope,
        name: &'static str,
        action: impl Into<KeyAction>,
        keys: &[KeyCombination],
    ) -> Self {
        Self {
            scope,
            name,
            action: action.into(),
            keys: keys.iter().map(|&key| normalize(key.into())).collect(),
            hint: None,
            help: "",
        }
    }

    pub fn hint(mut self, label: &'static str) -> Self {
        self.hint = Some(label);
        self
    }

    pub fn help(mut self, text: &'static str) -> Self {
        self.help = text;
        self
    }

    pub fn key_names(&self) -> impl Iterator<Item = String> {
        self.keys.iter().map(|&key| key_name(key))
    }
}

/// The bindings of `scopes`, in that order.
pub fn bindings_in(scopes: &[KeyScope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|&scope| {
        BINDINGS
            .iter()
            .filter(move |binding| binding.scope == scope)
    })
}

/// What `key` means now. A key that toggles has a binding for each direction, and means the one
/// that is possible.
pub fn action_for(state: &ConsoleState, key: KeyEvent) -> Option<KeyAction> {
    let key = normalize(key);
    let bound: Vec<KeyAction> = bindings_in(&state.key_scopes())
        .filter(|binding| binding.keys.contains(&key))
        .map(|binding| binding.action)
        .collect();
    let possible = bound.iter().find(|action| action.check(state).is_ok());
    possible.or(bound.first()).copied()
}

/// The character that a key types, if it is pressed with no modifier but shift.
pub fn typed_character(key: KeyEvent) -> Option<char> {
    if (key.modifiers - KeyModifiers::SHIFT).is_empty() {
        key.code.as_char()
    } else {
        None
    }
}

/// The lines of the help. It lists every key, with the scopes in `first` at the top.
pub fn help(first: &[KeyScope]) -> Vec<String> {
    let mut scopes = first.to_vec();
    for binding in BINDINGS.iter() {
        if !scopes.contains(&binding.scope) {
            scopes.push(binding.scope);
        }
    }
    let mut lines = Vec::new();
    for scope in scopes {
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.push(scope.heading.to_owned());
        for binding in bindings_in(&[scope]) {
            let keys: Vec<String> = binding.key_names().collect();
            lines.push(format!("  {:<16} {}", keys.join(" "), binding.help));
        }
    }
    lines
}

/// Gives a key the form in which it is compared.
fn normalize(mut key: KeyEvent) -> KeyCombination {
    // Terminals differ in when they report shift, so only the case of a letter counts.
    key.modifiers -= KeyModifiers::SHIFT;
    let combination = KeyCombination::from(key);
    // Some terminals and scripts send a line feed for enter.
    if combination == key!(ctrl - j) {
        key!(enter)
    } else {
        combination
    }
}

/// A key as the footer and the help write it: `a`, `A`, `enter`, `ctrl-d`.
fn key_name(key: KeyCombination) -> String {
    static FORMAT: LazyLock<KeyCombinationFormat> =
        LazyLock::new(|| KeyCombinationFormat::default().with_implicit_shift());
    let name = FORMAT.to_string(key);
    let is_one_character = name.len() == 1;
    if is_one_character {
        name
    } else {
        name.to_lowercase()
    }
}
