//! Tests of the audit pane.

use std::ops::Range;

use serde_json::json;

use super::*;
use crate::app::event::ConsoleEvent;
use crate::app::testing::TestConsole;

/// Entries whose tools are named `tool0`, `tool1` and so on.
fn batch(numbers: Range<usize>) -> AuditBatch {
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
    AuditBatch {
        entries: numbers.map(entry).collect(),
        malformed: 0,
    }
}

fn selected_tool(audit: &AuditPane) -> &str {
    let index = audit.selected().unwrap();
    &audit.matching().nth(index).unwrap().entry.tool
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
