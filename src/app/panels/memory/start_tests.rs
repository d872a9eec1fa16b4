//! Tests of the start of the Memory panel's list, which is shown before the rest is read.

use serde_json::json;

use super::MemoryItem;
use super::item::START_ROWS;
use super::loader::{MemoryLoader, MemoryPanelData};
use super::review_tests::import;
use crate::app::event::ConsoleEvent;
use crate::app::loader::Loader as _;
use crate::app::panels::PanelDefinition as _;
use crate::app::runtime::{EventSender, LoopMessage};
use crate::app::testing::TestConsole;
use crate::domain::memory::MemoryLister;

const LONG_LIST_ROWS: usize = START_ROWS as usize + 5;

/// Opens the panel on the start of a long list. Returns the event that brings all of it.
fn console_with_start_of_list() -> (TestConsole, ConsoleEvent) {
    let mut console = TestConsole::new();
    let facts = (0..LONG_LIST_ROWS).map(|number| format!("- Heron {number} is grey\n"));
    import(&mut console, &facts.collect::<String>());

    let query = console.state.panels.memory.after_update(0).unwrap();
    let (events, mut messages) = EventSender::channel();
    MemoryLoader::default().answer(query, &console.context, &events);
    let [start, whole] = [(); 2].map(|()| match messages.try_recv() {
        Ok(LoopMessage::Events(mut events)) => events.remove(0),
        _ => panic!("an outline is missing"),
    });
    console.press("2");
    console.send(start);
    (console, whole)
}

fn selection(console: &TestConsole) -> Option<MemoryItem> {
    console.state.panels.memory.selection()
}

#[test]
fn the_first_rows_and_their_card_do_not_wait_for_the_rest() {
    let (mut console, whole) = console_with_start_of_list();
    let panel = &console.state.panels.memory;
    assert_eq!(panel.outline.items.len(), START_ROWS as usize);
    assert!(panel.rows.contains_key(&(LONG_LIST_ROWS as i64)));
    assert!(console.state.card.is_some());

    console.press("j j");
    let selected = selection(&console);
    console.send(whole);
    assert_eq!(console.state.panels.memory.outline.total, LONG_LIST_ROWS);
    assert_eq!(selection(&console), selected);
}

#[test]
fn going_to_the_end_early_ends_at_the_oldest_memory() {
    let (mut console, whole) = console_with_start_of_list();
    console.press("G");
    console.send(whole);
    assert_eq!(selection(&console), Some(MemoryItem::Memory(1)));
}

#[test]
fn the_first_rows_go_if_the_rest_cannot_be_read() {
    let (mut console, _) = console_with_start_of_list();
    console.send(MemoryPanelData::OutlineFailed.into());
    assert_eq!(selection(&console), None);
}

#[test]
fn a_start_of_any_length_is_in_the_order_of_the_whole_list() {
    let mut console = TestConsole::new();
    let first = console.remember("The heron is grey");
    console.remember("Always water the fern");
    let orphan = console.remember("The pond is deep");
    console.remember("The shop uses npm");
    console.remember("The shop uses pnpm");
    let mut supersede = |old: i64, content: &str| {
        let reply = console.call("memory_add", json!({"content": content, "supersedes": old}));
        reply["id"].as_i64().unwrap()
    };
    let second = supersede(first, "The heron is white");
    supersede(second, "The heron is blue");
    supersede(orphan, "The pond is dry");
    // The newest memory is forgotten, and an older one supersedes a newer one.
    console.press("2 / d r y enter f esc");
    console.press("/ s h o p enter r a");

    let store = &console.context.store;
    let successors = store.successors().unwrap();
    assert!(successors.iter().any(|(id, successor)| successor < id));
    let whole = MemoryLister::default().outline(store, "", None).unwrap();
    assert_eq!(whole.ids.len(), 7);
    for (count, length) in [(0, 1), (1, 4), (2, 6), (3, 7), (4, 7)] {
        let start = MemoryLister::start_of_outline(store, count).unwrap();
        assert_eq!(start.ids, whole.ids[..length], "{count}");
        assert_eq!(start.held, whole.held);
    }
}
