//! Soul files that are changed outside mudpuppy.

use serde_json::json;

use crate::support::{DAY, Home, SOUL, assert_has, text};

/// Returns the id of the one pending drift request.
fn drift_request(home: &Home) -> String {
    let pending = home.pending("file_drift");
    assert_eq!(pending.len(), 1, "{pending:?}");
    text(&pending[0]["id"])
}

#[test]
fn drift_is_flagged_until_it_is_kept() {
    let home = Home::new();
    let mut agent = home.agent();
    let mut read = || agent.call("soul_read", json!({"file": "soul"}));
    assert_eq!(
        read()["unreviewed"],
        false,
        "a file that is seen for the first time must not count as drift"
    );
    home.edit_soul("Wren", "Robin");
    assert_eq!(read()["unreviewed"], true);
    assert_has(&read()["content"], "Robin");
    let id = drift_request(&home);
    assert_has(home.ok(&["approvals", "show", &id]), "+I am **Robin**");
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(read()["unreviewed"], false);
    assert_eq!(home.soul(), SOUL.replace("Wren", "Robin"));
}

#[test]
fn a_revert_is_confirmed_and_can_be_undone() {
    let home = Home::new();
    home.edit_soul("Wren", "Robin");
    let id = drift_request(&home);
    for (reply, code, soul) in [
        ("\r", 1, SOUL.replace("Wren", "Robin")),
        ("y\r", 0, SOUL.to_owned()),
    ] {
        let mut terminal = home.on_terminal(&["approvals", "deny", &id], (120, 10), &[]);
        terminal.wait_for("Revert SOUL.md");
        terminal.send(reply);
        assert_eq!(terminal.exit_code(), Some(code));
        assert_eq!(home.soul(), soul);
    }
    home.ok(&["soul", "undo"]);
    assert_eq!(home.soul(), SOUL.replace("Wren", "Robin"));
    assert_eq!(home.pending("file_drift").len(), 0);
}

#[test]
fn a_further_edit_has_to_be_seen_before_drift_is_kept_or_reverted() {
    let home = Home::new();
    home.edit_soul("Wren", "Robin");
    let id = drift_request(&home);
    for (verb, old, new) in [("approve", "mail", "post"), ("deny", "thread", "tale")] {
        home.edit_soul(old, new);
        assert_has(home.fails(&["approvals", verb, &id]), "has changed");
        assert_has(home.soul(), new);
    }
    assert_eq!(drift_request(&home), id);
}

#[test]
fn expiry_never_reverts_and_never_counts_as_a_review() {
    let home = Home::new();
    home.edit_soul("Wren", "Robin");
    let first = drift_request(&home);
    home.advance(31 * DAY);
    assert_ne!(drift_request(&home), first);
    assert_eq!(home.request(&first)["status"], "expired");
    assert_eq!(home.soul(), SOUL.replace("Wren", "Robin"));
}

#[test]
fn the_same_edit_after_a_revert_is_drift_again() {
    let home = Home::new();
    for _ in 0..2 {
        home.edit_soul("Wren", "Robin");
        home.ok(&["approvals", "deny", &drift_request(&home)]);
        assert_eq!(home.soul(), SOUL);
    }
}

#[test]
fn a_drift_request_closes_when_nothing_is_left_to_review() {
    let home = Home::new();
    home.edit_soul("Wren", "Robin");
    drift_request(&home);
    home.write("workspace/SOUL.md", SOUL.replace('\n', "\r\n"));
    assert_eq!(home.pending("file_drift").len(), 0);
}

#[test]
fn a_deleted_file_is_drift_and_can_be_brought_back() {
    let home = Home::new();
    std::fs::remove_file(home.path("workspace/SOUL.md")).unwrap();
    assert_has(
        &home.agent().call("soul_read", json!({"file": "soul"}))["warning"],
        "SOUL.md deleted",
    );
    home.ok(&["approvals", "deny", &drift_request(&home)]);
    assert_eq!(home.soul(), SOUL);
}

#[test]
fn a_revert_keeps_what_was_approved_meanwhile_in_other_lines() {
    let home = Home::new();
    home.edit_soul("Wren", "Robin");
    let edits = [("Robin", "Finch"), ("mail", "post")];
    let id = home.agent().propose("on top of the drift", &edits);
    home.ok(&["soul", "approve", &id]);
    home.ok(&["approvals", "deny", &drift_request(&home)]);
    assert_eq!(home.soul(), SOUL.replace("mail", "post"));
}

#[test]
fn switching_the_workspace_away_and_back_does_not_hide_drift() {
    let home = Home::new();
    home.put_outside("other/SOUL.md", "# Other\n");
    home.set("workspace", json!("~/other"));
    home.ok(&["status"]);
    home.edit_soul("unasked", "ever");
    home.set("workspace", json!("./workspace/"));
    assert_eq!(home.pending("file_drift").len(), 1);
}
