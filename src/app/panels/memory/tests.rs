//! Tests of the Memory panel.

use std::time::Duration;

use serde_json::json;

use crate::app::testing::TestConsole;
use crate::base::model::{Memory, MemoryStatus};

/// Opens the panel on `count` held memories. Their ids are returned in the order of the list.
fn console_with_orders(count: usize) -> (TestConsole, Vec<i64>) {
    let mut console = TestConsole::new();
    let mut ids: Vec<i64> = (0..count)
        .map(|number| console.remember(&format!("Always water plant {number}")))
        .collect();
    ids.reverse();
    console.press("2");
    (console, ids)
}

fn memory(console: &TestConsole, id: i64) -> Option<Memory> {
    console.context.store.memory(id).unwrap()
}

fn status(console: &TestConsole, id: i64) -> Option<MemoryStatus> {
    memory(console, id).map(|memory| memory.status())
}

fn held_count(console: &TestConsole) -> u32 {
    console.state.panels.memory.summary.held_count
}

fn shown_text(console: &TestConsole) -> &str {
    let view = console.state.card.as_ref().unwrap();
    &view.card.memory.as_ref().unwrap().memory.fields.content
}

#[test]
fn each_decision_has_a_key_and_the_next_held_memory_comes_up() {
    let (mut console, ids) = console_with_orders(4);
    console.remember("The heron is grey");
    console.press("p x f c");
    assert!(memory(&console, ids[0]).unwrap().trust.pinned);
    assert_eq!(status(&console, ids[1]), Some(MemoryStatus::Rejected));
    assert_eq!(status(&console, ids[2]), Some(MemoryStatus::Forgotten));
    assert_eq!(status(&console, ids[3]), Some(MemoryStatus::Confirmed));
}

#[test]
fn a_held_memory_rings_the_bell_and_reaches_the_digest_once_it_is_confirmed() {
    let (mut console, _) = console_with_orders(1);
    assert_eq!(console.bell_count(), 1);
    for (keys, is_in_digest) in [("", false), ("c", true), ("u", false)] {
        console.press(keys);
        console.press("v");
        let digest = console.state.pager.as_ref().unwrap().rows(200).concat();
        assert_eq!(digest.contains("water plant"), is_in_digest, "{digest}");
        console.press("q");
    }
}

#[test]
fn the_pin_key_toggles_and_other_keys_say_when_they_do_not_apply() {
    let (mut console, ids) = console_with_orders(1);
    console.press("p p");
    assert!(!memory(&console, ids[0]).unwrap().trust.pinned);
    let cases = [
        ("c", "confirmed already"),
        ("x x", "not true already"),
        ("f c", "No memory is on the screen"),
    ];
    for (keys, reason) in cases {
        console.press(keys);
        console.assert_says(reason);
    }
}

#[test]
fn marked_memories_are_decided_together() {
    let (mut console, ids) = console_with_orders(3);
    console.press("space esc");
    assert!(console.state.panels.memory.marked.is_empty());
    console.press("g space space c");
    assert_eq!(held_count(&console), 1);
    assert_eq!(status(&console, ids[2]), Some(MemoryStatus::Held));
    assert!(console.state.panels.memory.marked.is_empty());
}

#[test]
fn a_memory_that_changed_after_it_was_marked_is_not_decided() {
    let (mut console, ids) = console_with_orders(1);
    let trusted = console.remember("The heron is grey");
    console.press("G c g space");
    let arguments = json!({"content": "Always water plant 0", "supersedes": trusted});
    console.call("memory_add", arguments);
    console.press("c");
    console.assert_says("has changed");
    assert_eq!(status(&console, ids[0]), Some(MemoryStatus::Held));
}

#[test]
fn a_held_key_or_a_paste_confirms_at_most_what_was_read() {
    let (mut console, _) = console_with_orders(3);
    console.press_together("c c c");
    console.paste("c");
    assert_eq!(held_count(&console), 3);
    console.press("c");
    for _ in 0..25 {
        console.press_after(Duration::from_millis(60), "c");
    }
    assert_eq!(held_count(&console), 2);
}

#[test]
fn search_narrows_as_it_is_typed_and_arrivals_leave_the_selection_alone() {
    let mut console = TestConsole::new();
    console.remember("Deployments happen on Fridays");
    console.remember("The heron is grey");
    console.remember("猫が寿司を食べた");
    console.press("2 /");
    for letter in "deployme".chars() {
        console.press(&letter.to_string());
        assert_eq!(console.state.panels.memory.outline.items.len(), 1);
        assert_eq!(shown_text(&console), "Deployments happen on Fridays");
    }
    console.press("ctrl-u 寿 司");
    assert_eq!(shown_text(&console), "猫が寿司を食べた");
    console.press("esc j");
    console.remember("Always water the fern");
    assert_eq!(shown_text(&console), "The heron is grey");
}

#[test]
fn only_the_rows_on_the_screen_are_read() {
    let (mut console, ids) = console_with_orders(5);
    console.resize(40, 12);
    console.press("G");
    let rows = &console.state.panels.memory.rows;
    assert!(rows.contains_key(&ids[4]));
    assert!(!rows.contains_key(&ids[0]));
}

#[test]
fn a_memory_can_be_edited_and_a_session_forgotten() {
    let (mut console, ids) = console_with_orders(2);
    console.press("e");
    console.edit(|text| text.replace("Always water", "Dana waters"));
    let edited = memory(&console, ids[0]).unwrap();
    assert_eq!(edited.fields.content, "Dana waters plant 1");
    assert_eq!(edited.status(), MemoryStatus::Confirmed);
    console.press("F");
    console.assert_says("Forget every memory");
    console.press("y");
    assert_eq!(console.state.panels.memory.outline.total, 0);
}

#[test]
fn a_long_memory_is_confirmed_only_once_all_of_its_text_has_been_drawn() {
    let mut console = TestConsole::new();
    let id = console.remember(&format!("Always water {}", "the ferns and ".repeat(35)));
    console.resize(80, 24);
    console.press("2 c");
    assert_eq!(status(&console, id), Some(MemoryStatus::Held));
    console.press("c");
    assert_eq!(status(&console, id), Some(MemoryStatus::Confirmed));
}
