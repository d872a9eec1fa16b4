//! Tests of what holds in every panel: moving, modals, the type-ahead guard and pending work.

use std::time::Duration;

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use serde_json::json;

use super::*;
use crate::app::command::ConsoleCommand;
use crate::app::testing::TestConsole;
use crate::base::text::escape;

const A_MOMENT: Duration = Duration::from_millis(100);

/// Returns the ids of the questions too, in the order of the list.
fn console_with_questions(count: usize) -> (TestConsole, Vec<String>) {
    let mut console = TestConsole::new();
    let ids = (0..count)
        .map(|number| console.ask(&format!("Question {number}")))
        .collect();
    (console, ids)
}

#[test]
fn keys_move_the_selection() {
    let (mut console, ids) = console_with_questions(4);
    let cases = [
        ("j", 1),
        ("down down k", 1),
        ("k", 0),
        ("G", 3),
        ("end j", 3),
        ("G home", 0),
        ("j 2 1", 1),
        // With the focus elsewhere, the list stays as it is.
        ("enter j esc", 0),
        ("L k L", 0),
    ];
    for (keys, expected) in cases {
        console.press("g");
        console.press(keys);
        assert_eq!(console.card_id().as_ref(), Some(&ids[expected]), "{keys}");
    }
}

#[test]
fn keys_move_the_focus() {
    let (mut console, _) = console_with_questions(1);
    let cases = [
        ("tab", Focus::Card),
        ("tab tab", Focus::Audit),
        ("tab tab tab", Focus::List),
        ("backtab", Focus::Audit),
        ("enter", Focus::Card),
        ("l h", Focus::List),
        ("L", Focus::Audit),
        ("L esc", Focus::List),
        // The Rules panel is empty, so it has no card to focus.
        ("5 tab", Focus::Audit),
        ("5 enter", Focus::List),
    ];
    for (keys, expected) in cases {
        console.press("1");
        console.press(keys);
        assert_eq!(console.state.focus, expected, "{keys}");
    }
}

#[test]
fn the_mouse_selects_and_scrolls_unless_a_prompt_is_open() {
    let (mut console, ids) = console_with_questions(3);
    let click = MouseEventKind::Down(MouseButton::Left);
    let first_row = console.state.layout.list.y + 1;
    let steps = [
        ("", click, first_row + 2, 2),
        ("", MouseEventKind::ScrollUp, first_row, 1),
        ("", click, first_row + 9, 1),
        ("", click, first_row - 1, 1),
        ("d", click, first_row, 1),
    ];
    for (keys, kind, row, expected) in steps {
        console.press(keys);
        console.send(ConsoleEvent::Mouse(MouseEvent {
            kind,
            column: 5,
            row,
            modifiers: KeyModifiers::NONE,
        }));
        assert_eq!(console.card_id().as_ref(), Some(&ids[expected]), "{kind:?}");
    }
}

#[test]
fn a_filter_narrows_the_list_as_it_is_typed() {
    let mut console = TestConsole::new();
    console.ask("Deploy?");
    console.ask("Delete?");
    console.propose("Rename", &[("Wren", "Robin")]);
    let cases = [
        ("/ d e p l", 1),
        ("/ D E P L enter", 1),
        ("/ ! d e p l enter", 2),
        ("/ s o u l", 1),
        ("/ z z", 0),
        ("/ d e p l z backspace", 1),
        ("/ z z ctrl-u", 3),
        ("/ z z esc", 3),
        ("/ z z enter esc", 3),
        // Leaving the card does not clear the list's filter.
        ("/ d e p l enter enter esc", 1),
    ];
    for (keys, expected) in cases {
        console.press("esc esc");
        console.press(keys);
        let matching = console.state.panels.inbox.list.matching();
        assert_eq!(matching.len(), expected, "{keys}");
    }
}

#[test]
fn the_help_can_be_filtered_and_takes_the_keys_while_it_is_open() {
    let (mut console, _) = console_with_questions(1);
    console.press("? a / s u s p e n d enter");
    let pager = console.state.pager.as_ref().unwrap();
    assert_eq!(pager.rows(80), ["  ctrl-z           suspend"]);
    console.press("esc");
    assert!(console.state.pager.is_some(), "esc clears the filter first");
    console.press("q");
    assert!(console.state.pager.is_none());
    assert_eq!(console.commands, []);
    assert!(!console.terminal_effects.contains(&SideEffect::Quit));
}

#[test]
fn a_prompt_edits_its_line() {
    let (mut console, _) = console_with_questions(1);
    let cases = [
        ("no way", "backspace", "no wa"),
        ("no way", "ctrl-w", "no "),
        ("no way", "ctrl-u o k", "ok"),
        ("no way", "left left left space", "no  way"),
        ("no way", "home O end q", "Ono wayq"),
        ("a👩\u{200D}👧", "ctrl-h", "a"),
        ("not\ntoday\x1b", "", "not today "),
        (&"x".repeat(5000), "y", &"x".repeat(4000)),
    ];
    for (pasted, keys, expected) in cases {
        console.press("d");
        console.paste(pasted);
        console.press(keys);
        let prompt = console.state.prompt.as_ref().unwrap();
        assert_eq!(prompt.text(), expected, "{keys}");
        console.press("esc");
    }
    assert_eq!(console.commands, [], "esc never decides");
}

#[test]
fn only_y_confirms() {
    let mut console = TestConsole::new();
    console.press("H");
    assert!(console.state.home.is_halted);
    for keys in ["H n", "H esc", "H q", "H enter space a esc"] {
        console.press(keys);
        assert_eq!(console.commands, [ConsoleCommand::Halt], "{keys}");
    }
    console.press("H y");
    assert!(!console.state.home.is_halted);
}

#[test]
fn a_paste_decides_nothing() {
    let (mut console, _) = console_with_questions(1);
    console.paste("a");
    for keys in ["a x", "d enter", "r o k enter", "H x", "x y z q"] {
        console.press_together(keys);
    }
    // A terminal may split a paste into batches that follow each other closely.
    console.press("x");
    console.press_after(Duration::from_millis(5), "a");
    console.assert_says("paste");
    assert_eq!(console.commands, []);
    assert!(!console.terminal_effects.contains(&SideEffect::Quit));

    console.press_together("esc q");
    assert!(console.terminal_effects.contains(&SideEffect::Quit));
}

#[test]
fn a_held_key_decides_only_the_card_that_it_was_pressed_on() {
    let (mut console, ids) = console_with_questions(3);
    console.press("a");
    console.press_after(Duration::from_millis(500), "a");
    for _ in 0..40 {
        console.press_after(Duration::from_millis(30), "a");
    }
    console.assert_says("repeating");
    console.wait(Duration::from_secs(1));
    assert_eq!(console.commands.len(), 1);
    assert_eq!(console.card_id().as_ref(), Some(&ids[1]));
}

#[test]
fn a_quick_second_press_counts_once_no_repeat_has_followed() {
    let (mut console, _) = console_with_questions(2);
    console.press("a");
    console.press_after(Duration::from_millis(700), "a");
    assert_eq!(console.commands.len(), 1);
    console.wait(2 * A_MOMENT);
    assert_eq!(console.commands.len(), 2);
}

#[test]
fn quick_presses_clear_the_list_but_not_a_request_that_arrives_meanwhile() {
    let (mut console, _) = console_with_questions(6);
    console.press("a");
    for _ in 0..5 {
        console.press_after(Duration::from_millis(350), "a");
    }
    console.wait(2 * A_MOMENT);
    assert_eq!(console.state.waiting_count(), 0);

    let newcomer = console.ask("And this?");
    console.press_after(Duration::from_millis(150), "a");
    console.assert_says("only just appeared");
    console.wait(Duration::from_secs(1));
    assert!(console.request(&newcomer).is_pending());
}

#[test]
fn the_copy_keys_take_the_command_as_it_is_drawn_or_the_id() {
    let mut console = TestConsole::new();
    console.press("y");
    console.assert_says("Nothing is selected");
    let id = console.submit_call(json!({"kind": "shell", "command": "make \u{1b}[201~all"}));
    console.press("y shift-y");
    let command = escape::block("make \u{1b}[201~all");
    assert!(!command.contains('\u{1b}'));
    assert!(
        console
            .terminal_effects
            .ends_with(&[command, id].map(SideEffect::Copy))
    );
}

#[test]
fn a_card_that_appears_by_itself_needs_time_but_one_that_was_selected_does_not() {
    let (mut console, ids) = console_with_questions(2);
    console.press_after(A_MOMENT, "a");
    console.assert_says("only just appeared");
    console.press("j");
    console.press_after(A_MOMENT, "a");
    assert!(console.request(&ids[0]).is_pending());
    assert!(!console.request(&ids[1]).is_pending());
}

#[test]
fn no_key_decides_the_old_card_while_the_next_is_being_read() {
    let (mut console, ids) = console_with_questions(3);
    console.holds_reads = true;
    console.press("j a j a");
    assert_eq!(console.card_id(), None);
    assert!(console.state.is_busy());
    assert_eq!(console.commands, []);

    console.holds_reads = false;
    console.finish_work();
    assert_eq!(console.card_id().as_ref(), Some(&ids[2]));
    assert!(!console.state.is_busy());
    console.press_after(5 * A_MOMENT, "x");
    console.press_after(A_MOMENT, "a");
    assert!(!console.request(&ids[2]).is_pending());
}

#[test]
fn a_terminal_that_is_too_small_can_only_halt() {
    let (mut console, _) = console_with_questions(1);
    console.resize(20, 5);
    console.press("a d enter H H y");
    assert_eq!(console.commands, [ConsoleCommand::Halt]);
}

#[test]
fn a_read_only_console_says_why_and_a_locked_one_asks_for_the_passphrase() {
    let (mut console, _) = console_with_questions(1);
    console.holds_commands = true;
    console.state.home.read_only_reason = Some("an agent's shell".to_owned());
    for key in ["a", "A", "S", "d", "r", "e", "space", "u"] {
        console.press(key);
        console.assert_says("Read-only: an agent's shell");
    }

    console.state.home.is_locked = true;
    console.press("a n e w t");
    let prompt = console.state.prompt.as_ref().unwrap();
    assert_eq!(prompt.shown_around_cursor(), ("", ""));
    console.press("enter");
    let passphrase = "newt".to_owned();
    assert_eq!(console.commands, [ConsoleCommand::Unlock { passphrase }]);
}

#[test]
fn while_a_command_is_blocked_the_console_says_so_and_takes_keys() {
    let (mut console, ids) = console_with_questions(2);
    console.holds_commands = true;
    console.press("a");
    assert!(console.state.banner_rows().is_empty());
    console.press("a");
    console.assert_says("answered this already");
    console.press("ctrl-z");
    console.assert_says("cannot be suspended");
    console.press("j d enter");
    let waiting_for = format!("approve {}, then deny {}", &ids[0][..8], &ids[1][..8]);
    let banner = console.state.banner_rows().concat();
    assert!(banner.contains(&waiting_for), "{banner}");

    console.holds_commands = false;
    console.finish_work();
    assert!(console.state.banner_rows().is_empty());
    assert_eq!(console.request(&ids[0]).state(), "approved");
    assert_eq!(console.request(&ids[1]).state(), "denied");
}

#[test]
fn good_news_fades_but_an_error_stays_until_a_key_and_is_not_covered() {
    let mut console = TestConsole::new();
    let finished = |tone, text| ConsoleEvent::CommandFinished(Some(Flash::new(tone, text)));
    console.send(finished(Tone::Good, "Done."));
    console.wait(Duration::from_secs(5));
    assert_eq!(console.message(), "");

    console.send(finished(Tone::Bad, "Failed."));
    console.send(finished(Tone::Good, "Done."));
    console.wait(Duration::from_mins(5));
    assert_eq!(console.message(), "Failed.");
    console.press("j");
    assert_eq!(console.message(), "");
}

#[test]
fn the_bell_rings_once_for_each_arrival_unless_it_is_turned_off() {
    let (mut console, _) = console_with_questions(2);
    console.refresh();
    assert_eq!(console.bell_count(), 2);
    let config = r#"{"security": {"presence": "off"}, "console": {"bell": false}}"#;
    std::fs::write(console.context.home.config(), config).unwrap();
    console.ask("Quietly?");
    assert_eq!(console.bell_count(), 2);
}
