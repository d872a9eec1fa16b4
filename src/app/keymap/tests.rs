//! Tests of the key table.

use crossterm::event::KeyCode;
use serde_json::{Value, json};

use super::global::MOVING;
use super::names::parse_key;
use super::remap::shared_key;
use super::*;

fn remapped(choices: Value) -> anyhow::Result<Keymap> {
    Keymap::with_choices(&serde_json::from_value(choices).unwrap())
}

/// Remapping lets these go on sharing a key, so each has to be the two directions of a toggle.
#[test]
fn by_default_only_toggles_share_a_key() {
    let keymap = Keymap::default();
    let mut shared = std::collections::BTreeSet::new();
    for mut scopes in scopes_that_apply_together() {
        scopes.dedup();
        let bindings: Vec<_> = keymap.bindings_in(&scopes).collect();
        for (index, binding) in bindings.iter().enumerate() {
            for other in &bindings[..index] {
                if other.name != binding.name && shared_key(binding, other).is_some() {
                    shared.insert(format!("{} {}", other.name, binding.name));
                }
            }
        }
    }
    let toggles = [
        "halt resume",
        "heartbeatAllowTask heartbeatRevokeTask",
        "heartbeatPause heartbeatResume",
        "sessionHalt sessionResume",
        "sessionTrust sessionEndTrust",
        "telegramAddApprover telegramRemoveApprover",
        // On a proposal with several hunks, space ticks one. Elsewhere it marks the row.
        "toggleHunk mark",
    ];
    assert_eq!(Vec::from_iter(shared), toggles);
}

#[test]
fn every_key_can_be_set_as_the_help_writes_it() {
    let defaults = Keymap::default();
    for binding in &defaults.bindings {
        for &key in &binding.keys {
            assert_eq!(parse_key(&key_name(key)).unwrap(), key);
        }
    }
    let same = remapped(json!(defaults.keys_by_action())).unwrap();
    assert_eq!(same.reference(), defaults.reference());
}

#[test]
fn choices_replace_the_keys_in_every_scope_and_in_the_help() {
    let choices = json!({"Approve": "d", "deny": ["a", "Ctrl+X"], "full_audit": "ж", "quit": []});
    let keymap = remapped(choices).unwrap();
    let keys = keymap.keys_by_action();
    assert_eq!(keys["deny"], ["a", "ctrl-x"]);
    assert_eq!(keys["fullAudit"], ["ж"]);
    assert_eq!(keys["quit"], ["ctrl-c"]);
    let help = keymap.help(&[]);
    let lines = help
        .iter()
        .filter(|line| line.contains(" approve the plan") || line.contains(" keep the outside"));
    assert_eq!(
        lines.map(|line| &line[..4]).collect::<Vec<_>>(),
        ["  d "; 2]
    );
}

#[test]
fn a_choice_that_would_break_the_console_is_refused_with_its_cause() {
    let cases = [
        (
            json!({"approve": "d"}),
            "`d` would be both approve and deny",
        ),
        (
            json!({"approve": "j"}),
            "`j` would be both approve and down",
        ),
        (
            json!({"deny": "t"}),
            "`t` would be both deny and sessionTrust",
        ),
        (
            json!({"halt": "c"}),
            "`c` would be both memoryConfirm and halt",
        ),
        (json!({"aprove": "z"}), "did you mean `approve`?"),
        (json!({"approve": "control"}), "`control` is not a key"),
        (json!({"approve": "z-x"}), "`z-x` is not a key"),
        (json!({"approve": "enter"}), "`enter` keeps its own meaning"),
        (json!({"confirm": "esc"}), "`esc` keeps its own meaning"),
        (json!({"submit": "z"}), "`z` could then not be typed"),
        (json!({"pickerChooseByNumber": "z"}), "cannot be changed"),
    ];
    for (choices, cause) in cases {
        let error = remapped(choices).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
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
    let keymap = Keymap::default();
    assert!(
        keymap
            .bindings
            .iter()
            .all(|binding| !binding.help.is_empty())
    );
    let lines = keymap.help(&[MOVING]);
    assert_eq!(lines[0], "Moving");
    let key_lines = lines.iter().filter(|line| line.starts_with("  "));
    assert_eq!(key_lines.count(), keymap.bindings.len());
}

#[test]
fn a_key_that_a_later_release_added_gives_way_to_the_owners_choice() {
    let keys = remapped(json!({"memoryEdit": "r", "halt": "="}))
        .unwrap()
        .keys_by_action();
    assert_eq!(keys["memoryEdit"], ["r"]);
    assert!(keys["memoryKeepBoth"].is_empty());
    assert_eq!(keys["memoryKeepA"], ["a"]);
}
