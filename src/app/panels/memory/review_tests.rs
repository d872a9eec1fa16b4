//! Tests of the Memory panel's reviews, and of its scopes.

use serde_json::json;

use super::MemoryItem;
use crate::app::command::authenticate;
use crate::app::testing::TestConsole;
use crate::base::model::{Memory, MemoryStatus};
use crate::domain::memory::MemoryImport;
use crate::domain::memory::transfer;

fn memory(console: &TestConsole, id: i64) -> Memory {
    console.context.store.memory(id).unwrap().unwrap()
}

fn statuses<const N: usize>(console: &TestConsole, ids: [i64; N]) -> [MemoryStatus; N] {
    ids.map(|id| memory(console, id).status())
}

fn row_count(console: &TestConsole) -> usize {
    console.state.panels.memory.outline.items.len()
}

/// Opens the review on one conflict, and returns its older and its newer fact.
fn console_with_conflict() -> (TestConsole, [i64; 2]) {
    let mut console = TestConsole::new();
    let older = console.remember("The shop uses npm");
    let newer = console.remember("The shop uses pnpm");
    console.remember("The heron is grey");
    console.press("2 r");
    assert_eq!(row_count(&console), 1);
    (console, [older, newer])
}

pub(super) fn import(console: &mut TestConsole, markdown: &str) {
    let redactor = console.context.redactor().unwrap();
    let file = transfer::parse(markdown, "MEMORY.md", &redactor).unwrap();
    let owner = authenticate(&console.context).unwrap();
    let import = MemoryImport::validate(file.memories, false, &redactor).unwrap();
    owner.import_memories(&console.context, import).unwrap();
    console.refresh();
}

#[test]
fn one_key_keeps_either_fact_or_both_and_undo_offers_the_pair_again() {
    use MemoryStatus::{Confirmed, Inferred, Superseded};
    let (mut console, ids) = console_with_conflict();
    let cases = [
        ("a", [Confirmed, Superseded]),
        ("b", [Superseded, Confirmed]),
        ("=", [Inferred, Inferred]),
    ];
    for (key, expected) in cases {
        console.press(key);
        assert_eq!(statuses(&console, ids), expected, "{key}");
        assert_eq!(row_count(&console), 0, "{key}");
        console.press("u");
        assert_eq!(statuses(&console, ids), [Inferred, Inferred], "{key}");
        assert_eq!(row_count(&console), 1, "{key}");
    }
    console.press("esc");
    assert_eq!(row_count(&console), 3);
}

#[test]
fn a_merged_text_supersedes_both_and_an_untouched_draft_changes_nothing() {
    let (mut console, ids) = console_with_conflict();
    console.press("m");
    console.edit(|draft| draft);
    assert_eq!(row_count(&console), 1);

    console.press("m");
    console.edit(|draft| {
        assert_eq!(draft, "The shop uses npm\nThe shop uses pnpm\n");
        "The shop went from npm to pnpm in May\n".to_owned()
    });
    let merged_id = memory(&console, ids[0]).trust.superseded_by.unwrap();
    assert_eq!(
        memory(&console, ids[1]).trust.superseded_by,
        Some(merged_id)
    );
    let merged = memory(&console, merged_id);
    assert_eq!(
        merged.fields.content,
        "The shop went from npm to pnpm in May"
    );
    assert_eq!(merged.status(), MemoryStatus::Confirmed);

    console.press("u");
    assert_eq!(console.context.store.memory(merged_id).unwrap(), None);
    assert_eq!(statuses(&console, ids), [MemoryStatus::Inferred; 2]);
}

#[test]
fn a_fact_is_kept_only_once_all_of_the_pair_has_been_drawn() {
    let mut console = TestConsole::new();
    let filler = "for the ferns and the palms and the ivy, ".repeat(9);
    let older = console.remember(&format!("The hose {filler}is 20 metres long"));
    console.remember(&format!("The hose {filler}is 30 metres long"));
    console.resize(80, 24);
    console.press("2 r a");
    console.assert_says("out of sight");
    assert_eq!(memory(&console, older).status(), MemoryStatus::Inferred);
    console.press("a");
    assert_eq!(memory(&console, older).status(), MemoryStatus::Confirmed);
}

#[test]
fn the_held_memories_of_one_import_are_decided_together() {
    use MemoryStatus::{Active, Confirmed, Held, Rejected};
    let mut console = TestConsole::new();
    let from_agent = console.remember("Always water the palm");
    import(
        &mut console,
        "- Always water the fern\n- Never mow the lawn\n",
    );
    import(
        &mut console,
        "- The ivy is old\n- Never cut ivy\n- Always rake the path\n- Never dig here\n",
    );
    let ids = [from_agent, 2, 3, 4, 5, 6, 7];
    console.press("2");
    // One of the newer import is taken out first. Its row follows the two imports' rows.
    console.press("j j x g c");
    let expected = [Held, Held, Held, Active, Confirmed, Confirmed, Rejected];
    assert_eq!(statuses(&console, ids), expected);
    console.press("e");
    console.assert_says("several memories");
    console.press("x");
    assert_eq!(
        statuses(&console, [from_agent, 2, 3]),
        [Held, Rejected, Rejected]
    );
}

#[test]
fn a_long_import_is_confirmed_only_as_far_as_it_has_been_drawn() {
    let mut console = TestConsole::new();
    let orders: Vec<_> = (0..52)
        .map(|it| format!("- Always water plant {it}\n"))
        .collect();
    import(&mut console, &orders.concat());
    console.press("2 c");
    console.assert_says("out of sight");
    let mut presses = 1;
    while console.state.panels.memory.summary.held_count == 52 && presses < 20 {
        console.press("c");
        presses += 1;
    }
    assert_eq!(console.state.panels.memory.summary.held_count, 2);
}

#[test]
fn a_filter_hides_the_row_of_an_import() {
    let mut console = TestConsole::new();
    import(
        &mut console,
        "- Always water the fern\n- Never mow the lawn\n",
    );
    console.press("2 / f e r n enter");
    assert_eq!(
        console.state.panels.memory.outline.items,
        [MemoryItem::Memory(1)]
    );
}

#[test]
fn scope_is_changed_and_filtered_by() {
    let mut console = TestConsole::new();
    let arguments = json!({"content": "The till is blue", "scope": "project"});
    let limited = console.call("memory_add", arguments)["id"]
        .as_i64()
        .unwrap();
    let project = memory(&console, limited).project;
    let global = console.remember("The heron is grey");
    console.press("2 o");
    assert_eq!(
        console.state.panels.memory.outline.items,
        [MemoryItem::Memory(global)]
    );
    console.press("o j o");
    assert_eq!(
        console.state.panels.memory.outline.items,
        [MemoryItem::Memory(limited)]
    );

    console.press("s");
    console.paste("nowhere");
    console.press("enter");
    console.assert_says("neither a known project nor a folder");
    console.press("s");
    console.paste(" Global ");
    console.press("enter");
    assert_eq!(memory(&console, limited).project, None);
    assert_eq!(memory(&console, limited).status(), MemoryStatus::Inferred);
    console.press("u");
    assert_eq!(memory(&console, limited).project, project);
}
