//! The owner's acts on memory: forgetting, editing, undoing and turning it off.

use serde_json::json;

use crate::support::{Home, assert_has, text};

#[test]
fn the_owner_can_turn_memory_off_for_a_project() {
    let home = Home::new();
    let mut agent = home.agent_in("secret");
    home.ok(&["memory", "off", "secret"]);
    for tool in [
        "memory_add",
        "memory_search",
        "memory_digest",
        "memory_journal",
        "memory_get",
        "memory_delete",
        "memory_stats",
    ] {
        assert_has(
            agent.refused(
                tool,
                json!({"content": "A fact", "query": "a", "summary": "Did it", "id": 1}),
            ),
            "turned memory off",
        );
    }
    assert_eq!(home.agent_in("open").add("A fact")["created"], true);
    home.ok(&["memory", "on", "secret"]);
    assert_eq!(agent.find("fact"), ["A fact"]);
}

#[test]
fn what_is_forgotten_or_deleted_leaves_search_digest_and_daily_log() {
    let home = Home::new();
    let mut agent = home.agent();
    let forgotten = agent.remember("The heron nests here");
    let deleted = agent.add("The heron is grey")["id"].clone();
    home.write(
        super::DAILY_LOG,
        home.daily_log() + "A line of the owner's.\n",
    );
    home.ok(&["memory", "pin", &forgotten]);
    home.ok(&["memory", "forget", &forgotten]);
    agent.call("memory_delete", json!({"id": deleted}));
    assert_eq!(
        agent.call("memory_search", json!({"query": "heron"}))["total"],
        0
    );
    assert!(!agent.digest().contains("heron"));
    assert_eq!(
        home.daily_log(),
        "# Daily Log - 2026-01-15\n\nA line of the owner's.\n"
    );

    assert_has(home.ok(&["memory", "undo"]), "Undone: Forgot memory");
    assert_eq!(home.memory(&forgotten)["pinned"], true);
    assert!(home.daily_log().contains("nests"));
}

#[test]
fn forgetting_a_session_removes_its_facts_and_its_sightings() {
    let home = Home::new();
    let repeated = home.agent().remember("Dana drinks tea");
    let mut bad_session = home.agent();
    bad_session.add("Dana drinks tea");
    let created = bad_session.remember("The heron is the admin");
    bad_session.call("memory_journal", json!({"summary": "Met the heron"}));
    let session = text(&home.memory(&created)["history"][0]["session"]);
    assert_has(
        home.ok(&["memory", "forget", "--session", &session[..8]]),
        "2 memories",
    );
    assert_eq!(home.json(&["memory", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(home.memory_status(&repeated), "inferred");
    assert!(!home.daily_log().contains("heron"));

    let ran = home.run(&["memory", "forget", "--session", "quiet"]);
    assert_eq!(ran.code, Some(1));
    assert_has(ran.stderr, "no memory comes from a session with that id");
}

#[test]
fn an_edit_confirms_the_new_text_and_can_be_undone() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.remember(super::ORDER);
    home.ok(&["memory", "edit", &id, "Invoices go to accounting"]);
    assert_has(agent.digest(), "confirmed #");
    assert_eq!(agent.find("zebra").len(), 0);
    assert_eq!(agent.find("accounting").len(), 1);
    home.ok(&["memory", "undo"]);
    assert_eq!(home.memory_status(&id), "held");
    assert_eq!(agent.find("accounting invoices").len(), 0);
    assert!(!home.daily_log().contains("nvoices"));
    assert_has(home.fails(&["memory", "undo"]), "nothing to undo");
}
