//! The one table of keys. Dispatch, the footer and the help are all read from it.
//!
//! The table is put together from the rows of each panel, of the audit pane, of `global` and of
//! `typing`. Each of those also says what its actions do, by implementing [`ActionHandler`].

pub mod global;
mod names;
mod remap;
#[cfg(test)]
mod tests;
pub mod typing;

use std::borrow::Cow;

use crokey::KeyCombination;
use crossterm::event::{KeyEvent, KeyModifiers};

use self::global::GlobalAction;
pub use self::names::on_latin_layout;
use self::names::{key_name, normalize};
use self::typing::TypingAction;
use super::event::SideEffect;
use super::panels::audit::{self, keys::AuditAction};
use super::panels::inbox::picker::{self, PickerAction};
use super::panels::inbox::rule_picker::{self, RulePickerAction};
use super::panels::inbox::summary_keys::SUMMARY;
use super::panels::memory::MEMORY_PAIRS;
use super::panels::sessions::keys::ITS_SESSION;
use super::panels::{PanelAction, PanelId};
use super::state::ConsoleState;
use super::type_ahead::KeyPress;
use crate::base::config::Config;

/// Every binding, in the order of the help.
pub struct Keymap {
    bindings: Vec<Binding>,
}

impl Default for Keymap {
    fn default() -> Self {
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
        Self { bindings }
    }
}

/// The sets of scopes within which a key may have only one meaning.
fn scopes_that_apply_together() -> Vec<Vec<KeyScope>> {
    use global::{CARD, CONFIRMING, EVERYWHERE, MOVING, PAGER};
    let mut sets = vec![
        vec![audit::keys::AUDIT, MOVING, EVERYWHERE],
        vec![PAGER, MOVING],
        vec![CONFIRMING],
        vec![picker::PICKING],
        vec![rule_picker::PICKING_A_RULE],
        vec![SUMMARY],
        vec![MEMORY_PAIRS, CARD, MOVING, EVERYWHERE],
        vec![typing::TYPING],
    ];
    for &panel in PanelId::ALL {
        let mut scopes: Vec<_> = panel.bindings().iter().map(|it| it.scope).collect();
        scopes.extend([CARD, MOVING, EVERYWHERE]);
        if panel == PanelId::Inbox {
            scopes.retain(|&scope| scope != SUMMARY);
            scopes.push(ITS_SESSION);
        }
        scopes.retain(|&scope| scope != MEMORY_PAIRS);
        sets.push(scopes);
    }
    sets
}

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
    /// Whether the action depends on which of its keys was pressed, so that they cannot change.
    is_fixed: bool,
    /// Whether it gives up a default key that the owner has chosen for something else.
    gives_way: bool,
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
            is_fixed: false,
            gives_way: false,
            hint: None,
            help: "",
        }
    }

    pub fn fixed(mut self) -> Self {
        self.is_fixed = true;
        self
    }

    /// Every binding that is added to a released console needs this. Otherwise its default key
    /// could make an owner's `console.keys` invalid.
    pub fn giving_way(mut self) -> Self {
        self.gives_way = true;
        self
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

impl Keymap {
    /// The keys that the settings ask for. If those cannot be used, the defaults apply, and the
    /// console's banner says why.
    pub fn of(config: &Config) -> Self {
        Self::with_choices(&config.console.keys).unwrap_or_default()
    }

    /// The bindings of `scopes`, in that order.
    pub fn bindings_in(&self, scopes: &[KeyScope]) -> impl Iterator<Item = &Binding> {
        scopes.iter().flat_map(|&scope| {
            let bindings = self.bindings.iter();
            bindings.filter(move |binding| binding.scope == scope)
        })
    }

    /// The first key of the named action, for a message that tells the owner what to press.
    pub fn key_for(&self, name: &str) -> String {
        let binding = self.bindings.iter().find(|binding| binding.name == name);
        debug_assert!(binding.is_some(), "no action is called {name}");
        let key = binding.and_then(|binding| binding.key_names().next());
        key.unwrap_or_else(|| format!("console.keys.{name}"))
    }

    /// The lines of the help. It lists every key, with the scopes in `first` at the top.
    pub fn help(&self, first: &[KeyScope]) -> Vec<String> {
        self.list(first, |keys, binding| {
            format!("  {keys:<16} {}", binding.help)
        })
    }

    /// Like the help, with the name that each action has in `console.keys`.
    pub fn reference(&self) -> Vec<String> {
        self.list(&[], |keys, binding| {
            let name = if binding.is_fixed { "" } else { binding.name };
            format!("  {keys:<27} {name:<23} {}", binding.help)
        })
    }

    fn list(&self, first: &[KeyScope], line: impl Fn(&str, &Binding) -> String) -> Vec<String> {
        let mut scopes = first.to_vec();
        for binding in &self.bindings {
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
            for binding in self.bindings_in(&[scope]) {
                let keys: Vec<String> = binding.key_names().collect();
                lines.push(line(&keys.join(" "), binding));
            }
        }
        lines
    }
}

/// What `key` means now. A key that toggles has a binding for each direction, and means the one
/// that is possible.
pub fn action_for(state: &ConsoleState, key: KeyEvent) -> Option<KeyAction> {
    let key = normalize(key);
    let bound: Vec<KeyAction> = state
        .keymap
        .bindings_in(&state.key_scopes())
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
