//! The audit pane shows one row for each call, and searches the whole log.

use serde_json::json;

use crate::support::{DAY, Home, assert_has, assert_has_all};

/// The one row of the screen that has `call`, with single spaces.
#[track_caller]
fn row_with(screen: &str, call: &str) -> String {
    let rows: Vec<&str> = screen.lines().filter(|row| row.contains(call)).collect();
    assert_eq!(rows.len(), 1, "{screen}");
    rows[0].split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_call_s_row_changes_in_place_and_opens_in_words() {
    let home = Home::waiting_gate();
    let console = home.console(120, 40);
    console.press("L");
    let call = home.project_call("shop", "s1", "git push origin main");
    let hook = home.hook("claude", &call);
    let screen = console.wait_for("waiting for you");
    assert_has(
        row_with(&screen, "git push"),
        "12:00:00 shop claude ! git push origin main waiting",
    );

    home.ok(&["approvals", "approve", &home.call_card()]);
    assert!(hook.reading().runs());
    let screen = console.wait_for("no result yet");
    assert_has(
        row_with(&screen, "git push"),
        "allowed by you no result yet",
    );
    home.report_exit(&call, 1);
    let screen = console.wait_for("failed, exit 1");
    assert_has(
        row_with(&screen, "git push"),
        "allowed by you failed, exit 1 8.2 s",
    );

    assert_has_all(
        console.press("\r"),
        &[
            "Effect    outward",
            "Session   claude:s1",
            "12:00:00  approved by owner:tester via cli",
            "its host reported the end: failed, exit 1, after 8.2 s",
            r#""tool": "request_created""#,
        ],
    );
}

#[test]
fn a_call_stops_looking_open_when_its_turn_ends() {
    let home = Home::gated();
    let console = home.console(120, 40);
    let mut event = home.project_call("shop", "s1", "ls");
    home.hook("claude", &event).reply();
    console.wait_for("no result yet");
    event["hook_event_name"] = json!("Stop");
    home.hook("claude", &event).reply();
    console.wait_for("outcome unknown");
}

#[test]
fn project_and_outcome_survive_on_narrow_screens() {
    let home = Home::gated();
    home.run_project_call("shop", "s1", "cat gone", 1);
    for (columns, rows, expected) in [
        (80, 24, "12:00:00 shop claude cat gone failed, exit 1"),
        (40, 12, "12:00 shop ✗ cat gone"),
    ] {
        let console = home.console(columns, rows);
        console.press("L");
        assert_has(
            row_with(&console.wait_for("cat gone"), "cat gone"),
            expected,
        );
    }
}

#[test]
fn a_few_keys_find_what_failed_in_a_project_since_yesterday() {
    let home = Home::gated();
    home.run_project_call("shop", "s1", "cat ancient", 1);
    home.advance(DAY);
    home.run_project_call("shop", "s1", "cat gone", 1);
    home.run_project_call("ledger", "s2", "cat books", 1);
    // The pane's own rows begin after this.
    home.ok(&["audit", "rotate"]);
    home.advance(DAY);
    home.run_project_call("shop", "s3", "ls fine", 0);

    let console = home.console(120, 40);
    assert!(!console.press("L").contains("cat gone"));
    for key in ["p", "t", "t", "t", "x"] {
        console.press(key);
    }
    let screen = console.wait_for("/project:shop since:yesterday failed · 1 found");
    assert_has(
        row_with(&screen, "cat "),
        "Jan 16 12:00 shop claude cat gone",
    );

    home.run_project_call("shop", "s3", "cat fresh", 1);
    assert_has(console.wait_for("2 found"), "cat fresh");
    console.press("s");
    console.wait_for("session:claude:s3 · 1 found");
}

#[test]
fn a_typed_term_that_names_nothing_is_explained() {
    let home = Home::gated();
    home.run_project_call("shop", "s1", "ls", 0);
    let console = home.console(80, 24);
    console.press("L");
    console.press("/");
    console.press("project:shpo");
    console.wait_for("did you mean `shop`?");
}
