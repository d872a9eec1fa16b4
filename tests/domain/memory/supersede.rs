//! How one fact replaces another, and when that needs the owner.

use serde_json::json;

use crate::support::{Home, assert_has, text};

#[test]
fn a_successor_takes_over_once_it_is_trusted_as_much_and_the_owner_can_reverse_that() {
    let home = Home::new();
    let mut first = home.agent();
    let mut second = home.agent();
    let old = first.add("Staging runs Postgres 15")["id"].clone();
    second.add("Staging runs Postgres 15");
    let related = first.add("Staging runs Postgres 17")["related"].clone();
    assert_eq!(
        related,
        json!([{"id": old, "content": "Staging runs Postgres 15", "status": "active", "likeness": "conflict"}])
    );
    assert_has(
        home.ok(&["memory", "show", &old.to_string()]),
        "Possible conflict: #",
    );

    let new = first.call(
        "memory_add",
        json!({"content": "Staging runs Postgres 17", "supersedes": old}),
    );
    assert_has(&new["message"], "once it is trusted as much");
    assert_eq!(home.memory_status(&old.to_string()), "active");
    second.add("Staging runs Postgres 17");
    assert_eq!(home.memory(&old.to_string())["supersededBy"], new["id"]);
    assert!(!first.digest().contains("15\n"));
    assert_eq!(
        first.find("Postgres 15 staging"),
        ["Staging runs Postgres 17", "Staging runs Postgres 15"]
    );

    home.ok(&["memory", "confirm", &old.to_string()]);
    assert_eq!(home.memory_status(&old.to_string()), "confirmed");
}

#[test]
fn a_held_memory_supersedes_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    let old = agent.add("Invoices go to accounting")["id"].clone();
    let order = json!({"content": super::ORDER, "supersedes": old});
    let held = agent.call("memory_add", order)["id"].to_string();
    assert_eq!(home.memory_status(&old.to_string()), "inferred");
    assert_has(home.ok(&["memory", "show", &held]), "Would supersede: #");
}

#[test]
fn replacing_or_deleting_a_confirmed_fact_waits_for_the_owner() {
    let home = Home::new();
    let old = home.json(&["memory", "add", "The office is in Porto"])["id"].clone();
    let mut agent = home.agent();
    let replacement = json!({"content": "The office is in Faro", "supersedes": old});
    let denied = agent.queue("memory_add", replacement.clone());
    let card = home.ok(&["approvals", "show", &denied]);
    assert_has(&card, "in Porto");
    assert_has(&card, "in Faro");
    home.ok(&["approvals", "deny", &denied]);
    assert_eq!(agent.call("memory_add", replacement)["status"], "denied");
    home.ok(&[
        "memory",
        "confirm",
        &agent.remember("The office is in Faro"),
    ]);
    assert_eq!(
        home.memory_status(&old.to_string()),
        "confirmed",
        "the denial should have cleared the challenge"
    );

    let approved = agent.queue(
        "memory_add",
        json!({"content": "The office is in Braga", "supersedes": old}),
    );
    assert_eq!(home.memory_status(&old.to_string()), "confirmed");
    home.review_and_approve(&approved);
    let new = agent.status(&approved)["result"]["supersededBy"].clone();
    assert_eq!(home.memory(&old.to_string())["supersededBy"], new);

    let deletion = agent.queue("memory_delete", json!({"id": new}));
    assert_has(agent.digest(), "Braga");
    home.review_and_approve(&deletion);
    assert!(!agent.digest().contains("Braga"));
    assert_has(agent.digest(), "Porto");
}

#[test]
fn a_pending_change_needs_a_new_review_after_an_edit_and_expires_when_obsolete() {
    let home = Home::new();
    let old = home.json(&["memory", "add", "The office is in Porto"])["id"].clone();
    let mut agent = home.agent();
    let request = agent.queue(
        "memory_add",
        json!({"content": "The office is in Faro", "supersedes": old}),
    );
    let hash = text(&home.request(&request)["hash"]);
    agent.call(
        "memory_add",
        json!({"content": "The office is in Faro", "context": "slipped in later"}),
    );
    assert_has(
        home.fails(&["approvals", "approve", &request, "--hash", &hash]),
        "has changed",
    );
    home.ok(&["memory", "forget", &old.to_string()]);
    assert_eq!(agent.status(&request)["status"], "expired");
}
