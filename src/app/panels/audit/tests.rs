//! Tests of the audit pane.

use std::ops::Range;

use serde_json::json;

use super::*;
use crate::app::event::ConsoleEvent;
use crate::app::testing::TestConsole;
use crate::store::audit::AuditEntry;

/// Entries whose tools are named `tool0`, `tool1` and so on.
fn batch(numbers: Range<usize>) -> AuditNews {
    let entry = |number| {
        let tool = format!("tool{number}");
        let line = json!({
            "timestamp": 0,
            "tool": tool,
            "source": "mcp",
            "durationMs": 1,
            "success": true,
        });
        serde_json::from_value(line).unwrap()
    };
    tail(numbers.map(entry).collect())
}

fn tail(entries: Vec<AuditEntry>) -> AuditNews {
    let batch = AuditBatch {
        entries,
        malformed: 0,
    };
    AuditNews::Tail {
        batch,
        sessions: None,
    }
}

fn selected_tool(audit: &AuditPane) -> &str {
    let index = audit.selected().unwrap();
    &audit.matching().nth(index).unwrap().first().tool
}

#[test]
fn the_pane_follows_pauses_and_filters() {
    let mut console = TestConsole::new();
    // The keys, then the selected entry and the unseen count after one more has arrived.
    let cases = [
        ("", "tool50", 0),
        ("k", "tool48", 1),
        ("g", "tool0", 1),
        ("k j", "tool50", 0),
        ("k G", "tool50", 0),
        ("k f", "tool50", 0),
        ("/ l 7 enter", "tool7", 0),
        ("/ l 7 enter esc", "tool50", 0),
    ];
    for (keys, tool, unseen) in cases {
        console.state.audit = AuditPane::default();
        console.send(ConsoleEvent::AuditEntries(batch(0..50)));
        console.press("1 L");
        console.press(keys);
        console.send(ConsoleEvent::AuditEntries(batch(50..51)));
        assert_eq!(selected_tool(&console.state.audit), tool, "{keys}");
        assert_eq!(console.state.audit.unseen_count, unseen, "{keys}");
    }
}

#[test]
fn enter_expands_the_selected_entry() {
    let mut console = TestConsole::new();
    console.send(ConsoleEvent::AuditEntries(batch(0..3)));
    console.press("L k enter");
    let pager = console.state.pager.as_ref().unwrap();
    assert!(pager.rows(80).contains(&r#"  "tool": "tool1","#));
}

#[test]
fn the_cursor_stays_on_its_entry_when_old_ones_are_dropped() {
    let mut audit = AuditPane::default();
    audit.append(batch(0..20));
    audit.move_cursor(-1);
    audit.append(batch(20..MAX_ROWS + 10));
    assert_eq!(audit.total_count(), MAX_ROWS);
    assert_eq!(selected_tool(&audit), "tool18");
}

/// Sets a filter, and returns the number of the search that the pane then asks for.
fn search_for(audit: &mut AuditPane, filter: &str) -> u64 {
    audit.set_filter_query(filter);
    next_search(audit).unwrap()
}

fn next_search(audit: &mut AuditPane) -> Option<u64> {
    match audit.next_read()? {
        ReadRequest::AuditSearch(request) => Some(request.number),
        other => panic!("not a search: {other:?}"),
    }
}

/// An answer with the entries of `batch`, each at the position of its number.
fn answer(number: u64, positions: Range<usize>) -> AuditNews {
    let AuditNews::Tail { batch, .. } = batch(positions.clone()) else {
        unreachable!()
    };
    let mut found = FoundRows::default();
    for (position, entry) in positions.zip(batch.entries) {
        found.rows.add(position as u64, entry);
    }
    let found = Ok(found);
    AuditNews::Found(Box::new(SearchAnswer { number, found }))
}

#[test]
fn the_answer_to_an_earlier_filter_is_dropped() {
    let mut audit = AuditPane::default();
    let earlier = search_for(&mut audit, "project:shop");
    let later = search_for(&mut audit, "project:ledger");
    audit.append(answer(earlier, 0..3));
    assert_eq!(audit.matching_count, 0);
    audit.append(answer(later, 5..7));
    audit.append(answer(earlier, 0..3));
    assert_eq!(selected_tool(&audit), "tool6");
}

#[test]
fn a_search_is_repeated_for_new_lines_and_keeps_the_cursor_on_its_row() {
    let mut audit = AuditPane::default();
    let first = search_for(&mut audit, "failed");
    audit.append(batch(0..1));
    assert_eq!(next_search(&mut audit), None, "one is under way");
    audit.append(answer(first, 0..10));
    audit.move_cursor(-2);

    let second = next_search(&mut audit).unwrap();
    audit.append(answer(second, 3..13));
    assert_eq!(selected_tool(&audit), "tool7");
    assert_eq!(audit.unseen_count, 3);
    assert_eq!(next_search(&mut audit), None);
}

#[test]
fn a_bad_term_is_explained_and_starts_no_search() {
    let mut audit = AuditPane::default();
    audit.append(batch(0..3));
    audit.set_filter_query("sesion:7c1e");
    assert!(audit.search_problem().unwrap().contains("`session:`"));
    assert_eq!(audit.matching_count, 0);
    assert_eq!(next_search(&mut audit), None);
}

#[test]
fn single_keys_add_change_and_remove_terms() {
    let mut console = TestConsole::new();
    console.press("L");
    for (keys, filter) in [
        ("x", "failed"),
        ("t t t", "failed since:yesterday"),
        ("e e", "failed since:yesterday effect:destructive"),
        ("x t t", "effect:destructive"),
        ("esc", ""),
    ] {
        console.press(keys);
        assert_eq!(console.state.audit.filter_query(), filter, "{keys}");
    }
    console.send(ConsoleEvent::AuditEntries(batch(0..1)));
    console.press("p");
    console.assert_says("a row that has a project");
}
