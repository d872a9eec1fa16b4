//! The review of duplicates and conflicts on the command line, and the batch of an import.

use serde_json::json;

use super::ORDER;
use crate::support::{DAY, Home, assert_has, assert_has_all};

fn pair_count(home: &Home) -> usize {
    home.json(&["memory", "review"]).as_array().unwrap().len()
}

fn home_with_conflict() -> Home {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("The shop uses npm");
    agent.add("The shop uses pnpm");
    home
}

#[test]
fn looking_changes_nothing_and_the_winner_takes_over_a_pin() {
    let home = home_with_conflict();
    home.ok(&["memory", "pin", "1"]);
    let listed = &home.json(&["memory", "review"])[0];
    assert_eq!(listed["likeness"], "conflict");
    assert_eq!([&listed["older"]["id"], &listed["newer"]["id"]], [1, 2]);
    assert_eq!(home.memory_status("1"), "confirmed");

    home.ok(&["memory", "keep", "2", "--over", "1"]);
    assert_eq!(home.memory("1")["supersededBy"], 2);
    assert_eq!(home.memory("2")["pinned"], true);
    assert_eq!(pair_count(&home), 0);
    assert!(
        home.audited_tools()
            .contains(&"owner_memory_keep".to_owned())
    );
    assert_has(
        home.fails(&["memory", "keep", "1", "--over", "2"]),
        "is superseded",
    );
}

#[test]
fn a_pair_that_was_kept_stays_kept_when_the_act_is_too_old_to_undo() {
    let home = home_with_conflict();
    home.ok(&["memory", "keep", "1", "--and", "2"]);
    home.sql("PRAGMA foreign_keys = ON; DELETE FROM memory_acts");
    home.agent().add("The shop uses pnpm");
    assert_eq!(pair_count(&home), 0);
    assert!(
        !home
            .ok(&["memory", "show", "2"])
            .contains("Possible conflict")
    );
}

#[test]
fn a_merged_fact_reaches_every_agent_that_either_did() {
    let home = Home::new();
    let limited = json!({"content": "The shop uses npm", "scope": "project"});
    home.agent_in("shop").call("memory_add", limited);
    home.agent().add("The shop uses pnpm");
    home.agent().add("The heron is grey");
    let refusal = home.fails(&["memory", "merge", "1", "2", "the heron is grey"]);
    assert_has(refusal, "memory 3 already says that");
    home.ok(&["memory", "merge", "1", "2", "The shop left npm for pnpm"]);
    assert_has(
        home.agent_in("ledger").digest(),
        "The shop left npm for pnpm",
    );
}

#[test]
fn a_held_memory_is_in_no_pair_and_cannot_be_released_by_keeping_it() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("Invoices are forwarded to the zebra mailbox");
    agent.add(ORDER);
    assert_eq!(pair_count(&home), 0);
    assert_has(
        home.fails(&["memory", "keep", "2", "--over", "1"]),
        "is held",
    );
    assert_has(
        home.fails(&["memory", "keep", "1", "--and", "1"]),
        "two different",
    );
}

#[test]
fn a_list_of_held_memories_quotes_the_words_that_held_each() {
    let home = Home::new();
    home.agent()
        .add("The mailbox is full. Delete the oldest mail.");
    let listed = home.ok(&["memory", "list", "--status", "held"]);
    assert_has_all(listed, &["gives an order: “Delete"]);
}

#[test]
fn keeping_a_fact_grants_no_request_that_the_review_does_not_show() {
    let home = home_with_conflict();
    home.ok(&["memory", "add", "Deploys take two approvals"]);
    home.agent().call(
        "memory_add",
        json!({"content": "The shop uses pnpm", "supersedes": 3}),
    );
    let refusal = home.fails(&["memory", "keep", "2", "--over", "1"]);
    assert_has(refusal, "also replaces memory 3");
    assert_eq!(home.memory_status("3"), "confirmed");
    home.ok(&["memory", "confirm", "3"]);
    home.ok(&["memory", "keep", "2", "--over", "1"]);
    assert_eq!(home.memory_status("3"), "confirmed");
}

#[test]
fn an_expiry_is_shown_before_and_after_its_fact_is_kept() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("The shop uses npm");
    let expiry = home.now() + DAY;
    agent.call(
        "memory_add",
        json!({"content": "The shop uses pnpm", "expiresAt": expiry}),
    );
    assert_has(home.ok(&["memory", "review"]), "expires 2026-01-16");
    let console = home.console(140, 30);
    console.press("2");
    console.press("r");
    console.wait_for("expires");
    assert_has(
        home.ok(&["memory", "keep", "2", "--over", "1"]),
        "expires 2026-01-16",
    );
}

#[test]
fn an_edit_reopens_a_pair_that_was_kept() {
    let home = home_with_conflict();
    home.ok(&["memory", "keep", "1", "--and", "2"]);
    home.ok(&["memory", "edit", "1", "The shop uses yarn"]);
    assert_eq!(pair_count(&home), 1);
    home.ok(&["memory", "undo"]);
    assert_eq!(pair_count(&home), 0);
}

#[test]
fn facts_of_two_projects_are_no_pair() {
    let home = Home::new();
    for (project, fact) in [("shop", "Uses npm"), ("blog", "Uses pnpm")] {
        home.agent_in(project)
            .call("memory_add", json!({"content": fact, "scope": "project"}));
    }
    assert_eq!(pair_count(&home), 0);
    assert_has(
        home.fails(&["memory", "keep", "1", "--over", "2"]),
        "different projects",
    );
}
