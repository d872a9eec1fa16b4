//! How a fact gains trust when agents repeat it, and what a repeat may change.

use serde_json::json;

use crate::support::{DAY, Home, START, assert_has};

#[test]
fn a_fact_is_inferred_until_a_second_session_says_it() {
    let home = Home::new();
    let mut first = home.agent();
    let saved = first.add("Dana drinks green tea.");
    assert_eq!(saved["status"], "inferred");
    assert_eq!(saved["created"], true);
    // The server identifies the session, so an agent cannot claim to be another one.
    let arguments = json!({
        "content": "dana  drinks GREEN tea",
        "session": "another",
        "sessionId": "another",
    });
    let repeat = first.call("memory_add", arguments);
    assert_eq!(repeat["id"], saved["id"]);
    assert_eq!(repeat["duplicate"], true);
    assert_eq!(repeat["status"], "inferred");
    assert_eq!(first.find("tea"), ["Dana drinks green tea."]);
    assert!(!first.digest().contains("Dana"));

    let second = home.agent().add("Dana drinks green tea!");
    assert_eq!(second["status"], "active");
    assert_eq!(second["seen"], 2);
    assert_has(first.digest(), "[2026-01-15 active #");
    assert_eq!(
        home.daily_log(),
        "# Daily Log - 2026-01-15\n\n- **12:00:00** [fact] (manual) Dana drinks green tea.\n"
    );
}

#[test]
fn a_repeat_revives_an_expired_fact_and_adds_its_tags_and_importance() {
    let home = Home::new();
    let mut agent = home.agent();
    let fact = json!({"content": "The lift is broken", "expiresAt": START + DAY, "tags": ["a"]});
    let id = agent.call("memory_add", fact)["id"].clone();
    home.advance(DAY);
    assert_eq!(agent.find("lift"), Vec::<String>::new());
    assert_eq!(
        agent.call("memory_get", json!({"id": id}))["entry"]["expiresAt"],
        START + DAY
    );
    agent.call(
        "memory_add",
        json!({"content": "The lift is broken", "tags": ["b"], "importance": 9}),
    );
    let found = agent.find_with(json!({"query": "lift", "tags": ["b"], "minImportance": 9}));
    assert_eq!(found, ["The lift is broken"]);
}

#[test]
fn a_repeat_of_a_confirmed_fact_only_counts_as_a_sighting() {
    let home = Home::new();
    let id = home.agent().remember("The office is in Porto");
    home.ok(&["memory", "confirm", &id]);
    let mut expected = home.json(&["memory", "list"]);
    home.advance(DAY);
    let repeat = json!({
        "content": "the office is in porto",
        "tags": ["new"],
        "context": "new",
        "importance": 10,
        "expiresAt": START,
    });
    assert_eq!(
        home.agent().call("memory_add", repeat)["status"],
        "confirmed"
    );
    expected[0]["seen"] = json!(2);
    assert_eq!(home.json(&["memory", "list"]), expected);
}

#[test]
fn a_rejected_fact_cannot_be_saved_again_in_any_scope() {
    let home = Home::new();
    let id = home.agent().remember("Dana eats shellfish");
    home.ok(&["memory", "reject", &id]);
    let mut agent = home.agent_in("project");
    for scope in ["global", "project"] {
        let repeat = agent.call(
            "memory_add",
            json!({"content": "DANA eats shellfish.", "scope": scope}),
        );
        assert_eq!(repeat["status"], "rejected");
        assert_eq!(repeat["seen"], 1);
        assert_eq!(repeat["created"], false);
        assert_has(&repeat["message"], "not true");
    }
    assert_has(
        agent.refused("memory_delete", json!({"id": id.parse::<i64>().unwrap()})),
        "only the owner",
    );
    assert_eq!(agent.find("shellfish"), Vec::<String>::new());
    assert!(!home.daily_log().contains("shellfish"));
}

#[test]
fn a_repeat_with_project_scope_adds_no_tags_to_a_global_fact() {
    let home = Home::new();
    let id = home.agent().remember("The heron is grey");
    home.agent_in("shop").call(
        "memory_add",
        json!({"content": "The heron is grey", "scope": "project", "tags": ["client"]}),
    );
    assert_eq!(home.memory(&id)["tags"], json!([]));
}
