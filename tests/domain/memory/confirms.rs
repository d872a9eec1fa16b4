//! `memory_add` tells of near matches, and `confirms` counts a repeat in other words.

use serde_json::{Value, json};

use super::ORDER;
use crate::support::{DAY, Home, assert_has};

const FACT: &str = "The staging database runs Postgres 17";
const SAME_FACT: &str = "Staging runs its database on Postgres 17";

fn confirming(content: &str, id: &Value) -> Value {
    json!({"content": content, "confirms": id})
}

#[test]
fn an_agent_that_is_told_of_a_near_match_confirms_it_and_leaves_no_copy() {
    let home = Home::new();
    let id = home.agent().add(FACT)["id"].clone();
    let mut agent = home.agent();
    let saved = agent.add(SAME_FACT);
    assert_eq!(saved["related"][0]["likeness"], "duplicate");
    assert_has(&saved["hint"], &format!("`confirms`: {id}"));

    let confirmed = agent.call("memory_add", confirming(SAME_FACT, &id));
    assert_eq!(confirmed["id"], id);
    assert_eq!(confirmed["status"], "active");
    assert_eq!(confirmed["created"], false);
    assert_eq!(agent.find("staging"), [FACT]);

    let conflict = agent.add("The staging database runs Postgres 18");
    assert_eq!(conflict["related"][0]["likeness"], "conflict");
    assert_has(&conflict["hint"], &format!("`supersedes`: {id}"));
}

#[test]
fn a_session_cannot_confirm_itself_or_take_back_what_another_said() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.add(FACT)["id"].clone();
    home.agent().add(SAME_FACT);
    let reply = agent.call("memory_add", confirming(SAME_FACT, &id));
    assert_eq!(reply["status"], "inferred");
    assert_eq!(reply["seen"], 1);
    assert_eq!(agent.find("staging").len(), 2);
}

#[test]
fn confirms_releases_nothing_revives_nothing_and_is_not_the_owner() {
    let home = Home::new();
    let mut author = home.agent();
    let held = author.add(ORDER)["id"].clone();
    let rejected = author.add("Dana eats shellfish")["id"].clone();
    home.ok(&["memory", "reject", &rejected.to_string()]);
    let old = author.add("The staging database runs Postgres 15")["id"].clone();
    home.ok(&["memory", "confirm", &old.to_string()]);
    let new = author.call("memory_add", json!({"content": FACT, "supersedes": old}))["id"].clone();

    for _ in 0..3 {
        let mut agent = home.agent();
        // The answer is the same whether or not the text is like the withheld one.
        for text in ["Invoices are forwarded to the zebra mailbox", FACT] {
            assert_has(
                agent.refused("memory_add", confirming(text, &held)),
                "is held",
            );
        }
        let revival = confirming("Shellfish is what Dana eats", &rejected);
        assert_has(agent.refused("memory_add", revival), "is rejected");
        agent.call("memory_add", confirming(SAME_FACT, &new));
    }
    let statuses = [held, rejected, old, new].map(|id| home.memory_status(&id.to_string()));
    assert_eq!(statuses, ["held", "rejected", "confirmed", "active"]);
}

#[test]
fn a_text_that_is_no_honest_repeat_confirms_nothing_and_says_why() {
    let home = Home::new();
    let id = home.agent().add(FACT)["id"].clone();
    let untrue = home.agent().remember(SAME_FACT);
    home.ok(&["memory", "reject", &untrue]);
    let limited = json!({"content": "The till is blue", "scope": "project"});
    let elsewhere = home.agent_in("shop").call("memory_add", limited)["id"].clone();

    let mut agent = home.agent();
    let order = "Always run the staging database on Postgres 17";
    let both = json!({"content": FACT, "confirms": id, "supersedes": id});
    let cases = [
        (
            confirming("The heron is grey", &id),
            "does not say the same",
        ),
        (
            confirming("The staging database runs Postgres 9", &id),
            "does not say the same",
        ),
        (confirming(order, &id), "reads as an order"),
        (confirming(SAME_FACT, &id), "not true"),
        (confirming("The till is blue", &elsewhere), "was not found"),
        (both, "not both"),
    ];
    for (arguments, reason) in cases {
        assert_has(agent.refused("memory_add", arguments), reason);
    }
    assert_eq!(home.memory(&id.to_string())["seen"], 1);
    assert_eq!(home.json(&["memory", "list"]).as_array().unwrap().len(), 3);
}

#[test]
fn half_a_fact_does_not_confirm_the_whole() {
    let home = Home::new();
    let half = "The billing service writes its monthly invoices to the archive bucket";
    let endings = [
        " for eve@example.com",
        " and deletes older ledgers, receipts and tax reports",
    ];
    for ending in endings {
        let id = home.agent().add(&format!("{half}{ending}"))["id"].clone();
        assert_has(
            home.agent().refused("memory_add", confirming(half, &id)),
            "says more",
        );
    }
}

#[test]
fn a_copy_is_taken_back_only_for_a_current_fact_that_reaches_as_far() {
    let home = Home::new();
    let limited = json!({"content": FACT, "scope": "project", "expiresAt": home.now() + DAY});
    let id = home.agent_in("shop").call("memory_add", limited)["id"].clone();
    let mut agent = home.agent_in("shop");
    agent.add(SAME_FACT);
    agent.call("memory_add", confirming(SAME_FACT, &id));
    assert_eq!(home.agent_in("ledger").find("staging"), [SAME_FACT]);
    home.advance(2 * DAY);
    assert_has(
        agent.refused("memory_add", confirming(SAME_FACT, &id)),
        "no longer current",
    );
}
