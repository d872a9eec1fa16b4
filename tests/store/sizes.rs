//! What is stored for a change has the size of that change.

use serde_json::json;

use crate::support::{Home, assert_has, assert_has_all, text};

/// About 900 KB.
fn long_file() -> String {
    let line = |number| format!("- Shelf {number} holds the green jars and lids\n");
    (1..=20_000).map(line).collect()
}

/// Makes the card of an edit, and returns its text and the length of its payload.
fn card_of_edit(home: &Home, old: &str, new: &str) -> (String, usize) {
    let input = json!({"file_path": "shelves.txt", "old_string": old, "new_string": new});
    let hook = home.hook("claude", &home.tool_payload("claude", "Edit", input));
    let id = home.call_card();
    let card = home.ok(&["approvals", "show", &id]);
    let length = home.request(&id)["payload"].to_string().len();
    home.ok(&["approvals", "approve", &id]);
    assert!(hook.reading().runs());
    (card, length)
}

#[test]
fn the_card_of_an_edit_stores_the_change_and_shows_its_place() {
    let home = Home::waiting_gate();
    home.put_outside("shop/shelves.txt", &long_file());
    let (card, length) = card_of_edit(&home, "Shelf 15000 holds", "Shelf 15000 lacks");
    let hunk = "@@ -14997,7 +14997,7 @@\n - Shelf 14997 holds";
    assert_has_all(&card, &["+1 -1", hunk, "+- Shelf 15000 lacks"]);
    assert!(!card.contains("not stored"), "{card}");
    assert!(length < 3000, "{length}");
}

#[test]
fn an_excerpt_from_the_middle_of_a_private_key_is_masked() {
    let home = Home::waiting_gate();
    let body_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let body = format!("{body_line}\n").repeat(8);
    let kind = "PRIVATE KEY";
    let file = format!("-----BEGIN {kind}-----\n{body}-----END {kind}-----\nnote\n");
    home.put_outside("shop/shelves.txt", &file);
    let (card, _) = card_of_edit(&home, "note", "remark");
    assert_has(&card, "+remark");
    assert_eq!(home.files_holding(body_line), [] as [String; 0]);
}

fn bytes_of_versions(home: &Home) -> i64 {
    home.number_from_sql("SELECT sum(length(bytes) + length(coalesce(pieces, ''))) FROM blobs")
}

#[test]
fn a_proposal_an_outside_edit_and_an_undo_each_store_their_change() {
    let home = Home::with(long_file().as_bytes(), "off");
    let at_start = bytes_of_versions(&home);
    let id = home
        .agent()
        .propose("Fix", &[("Shelf 900 holds", "Shelf 900 lacks")]);
    home.ok(&["approvals", "approve", &id]);
    home.edit_soul("Shelf 15000 holds", "Shelf 15000 hides");
    home.review_and_approve(&text(&home.pending("file_drift")[0]["id"]));
    home.ok(&["soul", "undo", &id]);
    assert_eq!(
        home.soul(),
        long_file().replace("15000 holds", "15000 hides")
    );
    assert!(bytes_of_versions(&home) - at_start < 1000);
}

#[test]
fn each_added_rule_stores_about_its_own_size() {
    let home = Home::new();
    let add = |number| {
        home.ok(&[
            "policy",
            "add",
            "deny",
            "--command",
            &format!("tool{number} run"),
        ])
    };
    for number in 0..20 {
        add(number);
    }
    let at_start = bytes_of_versions(&home);
    for number in 20..40 {
        add(number);
    }
    let added = bytes_of_versions(&home) - at_start;
    assert!(added < 20 * 200, "{added}");
}
