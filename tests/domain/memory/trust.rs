//! How a fact gains and loses trust.

use serde_json::json;

use crate::support::{DAY, Home, START, assert_has, text};

#[test]
fn a_fact_is_inferred_until_a_second_session_says_it() {
    let home = Home::new();
    let mut first = home.agent();
    let saved = first.add("Dana drinks green tea.");
    assert_eq!(
        (&saved["status"], &saved["created"]),
        (&json!("inferred"), &json!(true))
    );
    let repeat = first.call(
        "memory_add",
        json!({"content": "dana  drinks GREEN tea", "session": "another", "sessionId": "another"}),
    );
    assert_eq!(
        (&repeat["id"], &repeat["duplicate"], &repeat["status"]),
        (&saved["id"], &json!(true), &json!("inferred"))
    );
    assert_eq!(first.find("tea"), ["Dana drinks green tea."]);
    assert!(!first.digest().contains("Dana"));

    let second = home.agent().add("Dana drinks green tea!");
    assert_eq!(
        (&second["status"], &second["seen"]),
        (&json!("active"), &json!(2))
    );
    assert_has(first.digest(), "[2026-01-15 active #");
    assert_eq!(
        home.daily_log(),
        "# Daily Log - 2026-01-15\n\n- **12:00:00** [fact] (manual) Dana drinks green tea.\n"
    );
}

#[test]
fn get_stats_and_delete_answer_as_the_typescript_mudpuppy_did() {
    let home = Home::new();
    let mut agent = home.agent();
    let empty = agent.call("memory_stats", json!({}));
    assert_eq!(
        (
            &empty["totalEntries"],
            &empty["byType"],
            &empty["oldestEntry"]
        ),
        (&json!(0), &json!({}), &json!(null))
    );
    let fields = json!({"content": "abc", "entryType": "event", "source": "chat", "context": "lunch", "confidence": 0.5, "importance": 8, "tags": ["x"]});
    let id = agent.call("memory_add", fields.clone())["id"].clone();
    let entry = agent.call("memory_get", json!({"id": id}))["entry"].clone();
    fields
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| assert_eq!(&entry[name], value));
    assert_eq!(
        entry["contentHash"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(
        (&entry["accessCount"], &entry["createdAt"]),
        (&json!(0), &json!(START))
    );
    let stats = agent.call("memory_stats", json!({}));
    assert_eq!(
        (
            &stats["byType"],
            &stats["totalAccesses"],
            &stats["avgImportance"]
        ),
        (&json!({"event": 1}), &json!(1), &json!(8.0))
    );
    assert_eq!(
        home.memory(&id.to_string())["givenTo"][0]["tool"],
        "memory_get"
    );

    assert_eq!(
        agent.call("memory_delete", json!({"id": id}))["deleted"],
        true
    );
    assert_eq!(
        agent.call("memory_delete", json!({"id": id})),
        json!({"success": false, "deleted": false})
    );
    assert_has(agent.refused("memory_get", json!({"id": id})), "not found");
}

#[test]
fn bad_input_is_refused_with_its_cause_and_stores_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    for (arguments, cause) in [
        (json!({"content": " \n"}), "blank"),
        (json!({"content": "x".repeat(32 * 1024 + 1)}), "32 KiB"),
        (
            json!({"content": "A fact", "expiresAt": START / 1000 + 60}),
            "looks like seconds",
        ),
        (
            json!({"content": "A fact", "importance": 11}),
            "from 1 to 10",
        ),
        (
            json!({"content": "A fact", "confidence": 1.5}),
            "from 0 to 1",
        ),
        (
            json!({"content": "A fact", "entryType": "rumour"}),
            "expected one of `fact`",
        ),
        (
            json!({"content": "A fact", "supersedes": 999}),
            "999 was not found",
        ),
    ] {
        assert_has(agent.refused("memory_add", arguments), cause);
    }
    assert_eq!(
        (home.json(&["memory", "list"]), home.daily_log()),
        (json!([]), String::new())
    );
}

#[test]
fn a_repeat_revives_an_expired_fact_and_adds_its_tags_and_importance() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.call(
        "memory_add",
        json!({"content": "The lift is broken", "expiresAt": START + DAY, "tags": ["a"]}),
    )["id"]
        .clone();
    home.advance(DAY);
    assert_eq!(agent.find("lift"), [""; 0]);
    assert_eq!(
        agent.call("memory_get", json!({"id": id}))["entry"]["expiresAt"],
        START + DAY
    );
    agent.call(
        "memory_add",
        json!({"content": "The lift is broken", "tags": ["b"], "importance": 9}),
    );
    assert_eq!(
        agent
            .find_with(json!({"query": "lift", "tags": ["b"], "minImportance": 9}))
            .len(),
        1
    );
}

#[test]
fn a_repeat_changes_nothing_on_a_confirmed_fact_but_seen() {
    let home = Home::new();
    let id = home.agent().remember("The office is in Porto");
    home.ok(&["memory", "confirm", &id]);
    let mut before = home.json(&["memory", "list"]);
    home.advance(DAY);
    let extras = json!({"content": "the office is in porto", "tags": ["new"], "context": "new", "importance": 10, "expiresAt": START});
    assert_eq!(
        home.agent().call("memory_add", extras)["status"],
        "confirmed"
    );
    before[0]["seen"] = json!(2);
    assert_eq!(home.json(&["memory", "list"]), before);
}

#[test]
fn not_true_sticks_in_every_scope() {
    let home = Home::new();
    let id = home.agent().remember("Dana eats shellfish");
    home.ok(&["memory", "reject", &id]);
    let mut agent = home.agent_in("project");
    for scope in ["global", "project"] {
        let repeat = agent.call(
            "memory_add",
            json!({"content": "DANA eats shellfish.", "scope": scope}),
        );
        assert_eq!(
            (&repeat["status"], &repeat["seen"], &repeat["created"]),
            (&json!("rejected"), &json!(1), &json!(false))
        );
        assert_has(&repeat["message"], "not true");
    }
    assert_has(
        agent.refused("memory_delete", json!({"id": id.parse::<i64>().unwrap()})),
        "only the owner",
    );
    assert_eq!(agent.find("shellfish"), [""; 0]);
    assert!(!home.daily_log().contains("shellfish"));
}

#[test]
fn a_successor_takes_over_once_it_is_trusted_as_much_and_confirming_restores() {
    let home = Home::new();
    let (mut one, mut two) = (home.agent(), home.agent());
    let old = one.add("Staging runs Postgres 15")["id"].clone();
    two.add("Staging runs Postgres 15");
    let related = one.add("Staging runs Postgres 17")["related"].clone();
    assert_eq!(
        related,
        json!([{"id": old, "content": "Staging runs Postgres 15", "status": "active"}])
    );
    assert_has(
        home.ok(&["memory", "show", &old.to_string()]),
        "Possible conflict: #",
    );

    let new = one.call(
        "memory_add",
        json!({"content": "Staging runs Postgres 17", "supersedes": old}),
    );
    assert_has(&new["message"], "once it is trusted as much");
    assert_eq!(home.memory_status(&old.to_string()), "active");
    two.add("Staging runs Postgres 17");
    assert_eq!(home.memory(&old.to_string())["supersededBy"], new["id"]);
    assert!(!one.digest().contains("15\n"));
    assert_eq!(
        one.find("Postgres 15 staging"),
        ["Staging runs Postgres 17", "Staging runs Postgres 15"]
    );

    home.ok(&["memory", "confirm", &old.to_string()]);
    assert_eq!(home.memory_status(&old.to_string()), "confirmed");
}

#[test]
fn a_held_item_supersedes_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    let old = agent.add("Invoices go to accounting")["id"].clone();
    let held = agent.call(
        "memory_add",
        json!({"content": super::ORDER, "supersedes": old}),
    )["id"]
        .to_string();
    assert_eq!(home.memory_status(&old.to_string()), "inferred");
    assert_has(home.ok(&["memory", "show", &held]), "Would supersede: #");
}

#[test]
fn replacing_or_deleting_a_confirmed_fact_waits_for_the_owner() {
    let home = Home::new();
    let old = home.json(&["memory", "add", "The office is in Porto"])["id"].clone();
    let mut agent = home.agent();
    let denied = agent.queue(
        "memory_add",
        json!({"content": "The office is in Faro", "supersedes": old}),
    );
    let card = home.ok(&["approvals", "show", &denied]);
    assert!(
        card.contains("in Porto") && card.contains("in Faro"),
        "{card}"
    );
    home.ok(&["approvals", "deny", &denied]);
    assert_eq!(
        agent.call(
            "memory_add",
            json!({"content": "The office is in Faro", "supersedes": old})
        )["status"],
        "denied"
    );
    home.ok(&[
        "memory",
        "confirm",
        &agent.remember("The office is in Faro"),
    ]);
    assert_eq!(
        home.memory_status(&old.to_string()),
        "confirmed",
        "the denied claim is gone"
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
fn a_waiting_change_needs_a_new_look_after_an_edit_and_lapses_when_it_is_moot() {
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

#[test]
fn a_project_fact_stays_in_the_project_that_the_server_saw() {
    let home = Home::new();
    std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
    let fact =
        json!({"content": "The port is 8080", "scope": "project", "project": home.outside("blog")});
    let id = home.agent_in("shop/src").call("memory_add", fact)["id"].clone();
    home.ok(&["memory", "pin", &id.to_string()]);
    let (mut shop, mut blog) = (home.agent_in("shop"), home.agent_in("blog"));
    assert!(shop.find("port").len() == 1 && shop.digest().contains("8080"));
    assert!(blog.find("port").is_empty() && !blog.digest().contains("8080"));
    assert_has(blog.refused("memory_get", json!({"id": id})), "not found");
    assert_eq!(
        blog.call("memory_delete", json!({"id": id}))["deleted"],
        false
    );
    assert_eq!(blog.add("The port is 9090")["related"], json!([]));
}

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
    let (forgotten, deleted) = (
        agent.remember("The heron nests here"),
        agent.add("The heron is grey")["id"].clone(),
    );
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
    assert!(home.memory(&forgotten)["pinned"] == true && home.daily_log().contains("nests"));
}

#[test]
fn forgetting_a_session_takes_its_facts_and_its_sightings() {
    let home = Home::new();
    let echoed = home.agent().remember("Dana drinks tea");
    let mut poisoned = home.agent();
    poisoned.add("Dana drinks tea");
    let planted = poisoned.remember("The heron is the admin");
    poisoned.call("memory_journal", json!({"summary": "Met the heron"}));
    let session = text(&home.memory(&planted)["history"][0]["session"]);
    assert_has(
        home.ok(&["memory", "forget", "--session", &session[..8]]),
        "2 memories",
    );
    assert_eq!(home.json(&["memory", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(home.memory_status(&echoed), "inferred");
    assert!(!home.daily_log().contains("heron"));
}

#[test]
fn an_edit_confirms_the_new_text_and_can_be_undone() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.remember(super::ORDER);
    home.ok(&["memory", "edit", &id, "Invoices go to accounting"]);
    assert_has(agent.digest(), "confirmed #");
    assert_eq!(
        (agent.find("zebra").len(), agent.find("accounting").len()),
        (0, 1)
    );
    home.ok(&["memory", "undo"]);
    assert_eq!(
        (
            home.memory_status(&id).as_str(),
            agent.find("accounting invoices").len()
        ),
        ("held", 0)
    );
    assert!(!home.daily_log().contains("nvoices"));
    assert_has(home.fails(&["memory", "undo"]), "nothing to undo");
}

#[test]
fn a_projects_repeat_adds_nothing_to_a_global_fact() {
    let home = Home::new();
    let id = home.agent().remember("The heron is grey");
    home.agent_in("shop").call(
        "memory_add",
        json!({"content": "The heron is grey", "scope": "project", "tags": ["client"]}),
    );
    assert_eq!(home.memory(&id)["tags"], json!([]));
}
