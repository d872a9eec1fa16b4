//! Tests of the key table.

use crossterm::event::KeyCode;

use super::global::{CARD, CONFIRMING, EVERYWHERE, MOVING, PAGER};
use super::*;

/// Two bindings of one scope may share a key: they are the two directions of a toggle.
#[test]
fn scopes_that_apply_together_share_no_key() {
    let mut combinations = vec![
        vec![audit::keys::AUDIT, MOVING, EVERYWHERE],
        vec![PAGER, MOVING],
        vec![CONFIRMING],
        vec![picker::PICKING],
        vec![rule_picker::PICKING_A_RULE],
        vec![typing::TYPING],
    ];
    let state = ConsoleState::default();
    for &id in PanelId::ALL {
        let mut scopes = state.panels.get(id).key_scopes(None);
        scopes.extend([CARD, MOVING, EVERYWHERE]);
        combinations.push(scopes);
        for binding in id.bindings() {
            combinations.push(vec![binding.scope, CARD, MOVING, EVERYWHERE]);
        }
    }
    for scopes in combinations {
        for binding in bindings_in(&scopes) {
            let shares_a_key =
                |other: &&Binding| other.keys.iter().any(|key| binding.keys.contains(key));
            let mut sharing = bindings_in(&scopes).filter(shares_a_key);
            let clash = sharing.find(|other| other.scope != binding.scope);
            assert_eq!(
                clash.map(|other| other.action),
                None,
                "{:?}",
                binding.action
            );
        }
    }
}

#[test]
fn within_a_scope_only_toggles_share_a_key() {
    let mut shared = Vec::new();
    for (index, binding) in BINDINGS.iter().enumerate() {
        for other in &BINDINGS[..index] {
            let shares_a_key = other.keys.iter().any(|key| binding.keys.contains(key));
            if other.scope == binding.scope && shares_a_key {
                shared.push((binding.scope.heading, key_name(binding.keys[0])));
            }
        }
    }
    let toggles = [
        ("Heartbeat", "p"),
        ("Heartbeat", "A"),
        ("Telegram", "A"),
        ("Sessions", "x"),
        ("A session, or a request's session", "t"),
        ("Everywhere", "H"),
    ];
    assert_eq!(shared, toggles.map(|(scope, key)| (scope, key.to_owned())));
}

#[test]
fn keys_are_named_the_same_however_the_terminal_reports_them() {
    let cases = [
        (KeyCode::Char('a'), KeyModifiers::NONE, "a"),
        (KeyCode::Char('A'), KeyModifiers::NONE, "A"),
        (KeyCode::Char('A'), KeyModifiers::SHIFT, "A"),
        (KeyCode::Char('?'), KeyModifiers::SHIFT, "?"),
        (KeyCode::Char(' '), KeyModifiers::NONE, "space"),
        (KeyCode::Char('d'), KeyModifiers::CONTROL, "ctrl-d"),
        (KeyCode::Char('j'), KeyModifiers::CONTROL, "enter"),
        (KeyCode::BackTab, KeyModifiers::SHIFT, "backtab"),
    ];
    for (code, modifiers, name) in cases {
        assert_eq!(key_name(normalize(KeyEvent::new(code, modifiers))), name);
    }
}

#[test]
fn the_help_explains_every_key_and_starts_with_the_scopes_that_apply() {
    assert!(BINDINGS.iter().all(|binding| !binding.help.is_empty()));
    let lines = help(&[MOVING]);
    assert_eq!(lines[0], "Moving");
    let key_lines = lines.iter().filter(|line| line.starts_with("  "));
    assert_eq!(key_lines.count(), BINDINGS.len());
}
