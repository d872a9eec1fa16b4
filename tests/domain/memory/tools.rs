//! What the memory tools return, and what they refuse.

use serde_json::{Value, json};

use crate::support::{Home, START, assert_has};

#[test]
fn get_stats_and_delete_answer_as_the_typescript_mudpuppy_did() {
    let home = Home::new();
    let mut agent = home.agent();
    let empty = agent.call("memory_stats", json!({}));
    assert_eq!(empty["totalEntries"], 0);
    assert_eq!(empty["byType"], json!({}));
    assert_eq!(empty["oldestEntry"], Value::Null);
    let fields = json!({
        "content": "abc",
        "entryType": "event",
        "source": "chat",
        "context": "lunch",
        "confidence": 0.5,
        "importance": 8,
        "tags": ["x"],
    });
    let id = agent.call("memory_add", fields.clone())["id"].clone();
    let entry = agent.call("memory_get", json!({"id": id}))["entry"].clone();
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&entry[name], value, "{name}");
    }
    assert_eq!(
        entry["contentHash"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(entry["accessCount"], 0);
    assert_eq!(entry["createdAt"], START);
    let stats = agent.call("memory_stats", json!({}));
    assert_eq!(stats["byType"], json!({"event": 1}));
    assert_eq!(stats["totalAccesses"], 1);
    assert_eq!(stats["avgImportance"], 8.0);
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
    assert_eq!(home.json(&["memory", "list"]), json!([]));
    assert_eq!(home.daily_log(), "");
}

#[test]
fn a_project_fact_is_visible_only_in_the_project_where_the_server_runs() {
    let home = Home::new();
    std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
    let fact =
        json!({"content": "The port is 8080", "scope": "project", "project": home.outside("blog")});
    let id = home.agent_in("shop/src").call("memory_add", fact)["id"].clone();
    home.ok(&["memory", "pin", &id.to_string()]);
    let mut shop = home.agent_in("shop");
    let mut blog = home.agent_in("blog");
    assert_eq!(shop.find("port").len(), 1);
    assert!(shop.digest().contains("8080"));
    assert!(blog.find("port").is_empty());
    assert!(!blog.digest().contains("8080"));
    assert_has(blog.refused("memory_get", json!({"id": id})), "not found");
    assert_eq!(
        blog.call("memory_delete", json!({"id": id}))["deleted"],
        false
    );
    assert_eq!(blog.add("The port is 9090")["related"], json!([]));
}
