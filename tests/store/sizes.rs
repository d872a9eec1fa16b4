//! What is stored for a change has the size of that change.

use serde_json::json;

use crate::support::{Home, assert_has, assert_has_all};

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
