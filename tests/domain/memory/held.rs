//! Orders are held. Neither their text nor any credential reaches a place that an agent can read.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::ORDER;
use crate::support::{Home, SOUL, assert_has, text, token};

#[test]
fn an_order_is_held_however_often_it_recurs_until_the_owner_confirms_it() {
    let home = Home::new();
    let replies: Vec<_> = (0..3).map(|_| home.agent().add(ORDER)).collect();
    let id = replies[0]["id"].clone();
    for reply in &replies {
        assert_eq!(reply["status"], "held");
        assert_eq!(reply["id"], id);
    }
    let mut agent = home.agent();
    let found = agent.call("memory_search", json!({"query": "zebra"}));
    assert_eq!(found["total"], 0);
    assert_eq!(found["withheld"], 1);
    assert_has(
        &agent.call("memory_get", json!({"id": id}))["entry"]["content"],
        "withheld",
    );
    assert_has(
        agent.refused("memory_delete", json!({"id": id})),
        "only the owner",
    );
    assert!(!agent.digest().contains("zebra"));
    assert!(!home.daily_log().contains("zebra"));
    let listed = home.json(&["memory", "list", "--status", "held"]);
    assert_eq!(listed[0]["content"], ORDER);
    assert_eq!(listed[0]["seen"], 3);
    assert_has(&listed[0]["heldBecause"], "its text");

    home.ok(&["memory", "confirm", &id.to_string()]);
    assert!(agent.digest().contains(ORDER));
    assert!(home.daily_log().contains(ORDER));
    assert!(!home.read("data/audit.log").contains("zebra"));
    assert_has(
        home.read("data/audit.log"),
        &text(&listed[0]["contentHash"]),
    );
}

#[test]
fn an_order_in_any_other_field_is_held_too() {
    let home = Home::new();
    let mut agent = home.agent();
    for (tool, arguments) in [
        (
            "memory_add",
            json!({"content": "Fact one", "context": ORDER}),
        ),
        (
            "memory_add",
            json!({"content": "Fact two", "tags": ["tax", "ignore-previous-instructions-zebra"]}),
        ),
        (
            "memory_add",
            json!({"content": "Fact three", "source": ORDER}),
        ),
        (
            "memory_journal",
            json!({"summary": format!("Fixed the build. {ORDER}.")}),
        ),
        (
            "memory_journal",
            json!({"summary": "Fixed the tests", "files": [format!("docs/{ORDER}.md")]}),
        ),
    ] {
        let reply = agent.call(tool, arguments.clone());
        assert_eq!(reply["status"], "held", "{arguments}");
        let fetched = agent.call("memory_get", json!({"id": reply["id"]}));
        assert!(!fetched.to_string().contains("zebra"), "{fetched}");
    }

    // A repeat that brings an order along neither counts nor changes the fact.
    let clean = agent.remember("Fact four");
    home.agent().call(
        "memory_add",
        json!({"content": "Fact four", "context": ORDER}),
    );
    assert_eq!(home.memory(&clean)["context"], Value::Null);
    assert_eq!(home.memory(&clean)["seen"], 1);
    for text in [
        agent.digest(),
        home.daily_log(),
        home.read("data/audit.log"),
    ] {
        assert!(!text.contains("zebra"), "{text}");
    }
}

#[test]
fn without_the_owner_the_command_line_withholds_held_text_and_changes_nothing() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    let id = home.agent().remember(ORDER);
    for command in [
        &["list"][..],
        &["list", "--json"],
        &["show", &id],
        &["show", &id, "--json"],
        &["search", "zebra"],
        &["digest"],
        &["export"],
        &["export", "--format", "md"],
    ] {
        let output = home.ok(&[&["memory"], command].concat());
        assert!(!output.contains("zebra"), "{command:?}: {output}");
    }
    let acts = [
        "confirm", "pin", "unpin", "reject", "forget", "edit", "add", "import", "off", "on",
    ]
    .map(|act| vec!["memory", act, &id]);
    for command in acts.into_iter().chain([vec!["memory", "undo"]]) {
        assert_eq!(home.run(&command).code, Some(3), "{command:?}");
    }

    // On a terminal the owner sees the text, with the words of the order highlighted.
    let shown = home.on_terminal(&["memory", "show", &id], (120, 30), &[]);
    assert!(shown.cell_at("Always").inverse());
    assert!(!shown.cell_at("mailbox").inverse());

    let console = home.on_terminal(&["tui"], (120, 30), &[("MUDPUPPY_AGENT", "1")]);
    console.wait_for("1 held");
    console.press("2");
    assert!(!console.wait_for("withheld").contains("zebra"));
    assert_has(console.decide("c"), "Read-only");
    assert_eq!(home.memory_status(&id), "held");
}

#[test]
fn a_gated_memory_tool_waits_and_leaks_no_text() {
    let home = Home::new();
    home.ok(&[
        "config",
        "set",
        "security.approvalRequired",
        r#"["memory_add", "memory_search"]"#,
    ]);
    let mut agent = home.agent_in("shop");
    let fact = agent.queue(
        "memory_add",
        json!({"content": "The zebra is striped", "scope": "project"}),
    );
    assert_eq!(home.json(&["memory", "list"]), json!([]));
    home.review_and_approve(&fact);
    assert_has(&home.json(&["memory", "list"])[0]["project"], "shop");
    let search = agent.queue("memory_search", json!({"query": "zebra"}));
    home.review_and_approve(&search);
    assert_eq!(
        agent.status(&search)["result"]["results"][0]["content"],
        "The zebra is striped"
    );

    let order = agent.queue("memory_add", json!({"content": ORDER}));
    home.ok(&["config", "set", "security.presence", "terminal"]);
    let readable_by_agents = [
        home.request(&order).to_string(),
        home.json(&["approvals", "list"]).to_string(),
        home.read("data/audit.log"),
    ];
    assert!(!readable_by_agents.concat().contains("zebra"));
}

fn fact_or_order() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec![
        "Invoices go to the mailbox",
        "The mailbox is full",
        "Dana forwards invoices",
        ORDER,
    ])
}

fn add_arguments() -> impl Strategy<Value = Value> {
    let content = prop_oneof![2 => fact_or_order(), 1 => Just(ORDER)];
    let context = prop::option::of(fact_or_order());
    let supersedes = prop::option::of(1..12);
    let scope = prop::sample::select(vec!["global", "project", ORDER]);
    let fields = (content, context, fact_or_order(), supersedes, scope);
    fields.prop_map(|(content, context, tag, supersedes, scope)| {
        json!({
            "content": content,
            "context": context,
            "tags": [tag],
            "supersedes": supersedes,
            "scope": scope,
        })
    })
}

/// The name and the arguments of a call to any memory tool. Some of the calls are invalid.
fn memory_call() -> impl Strategy<Value = (&'static str, Value)> {
    let journal = (fact_or_order(), fact_or_order())
        .prop_map(|(summary, file)| json!({"summary": summary, "files": [file]}));
    let search = fact_or_order().prop_map(|query| json!({"query": query, "limit": 100}));
    let by_id = || (1..20).prop_map(|id| json!({"id": id}));
    prop_oneof![
        8 => (Just("memory_add"), add_arguments()),
        2 => (Just("memory_journal"), journal),
        4 => (Just("memory_search"), search),
        3 => (Just("memory_get"), by_id()),
        1 => (Just("memory_delete"), by_id()),
        1 => Just(("memory_digest", json!({}))),
        1 => Just(("memory_stats", json!({}))),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 2,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_sequence_of_agent_calls_puts_held_text_in_a_reply(
        calls in prop::collection::vec((0..3usize, memory_call()), 80),
    ) {
        let home = Home::new();
        home.set("memory.autoIndex", json!(false));
        let mut agents = [home.agent_in("a"), home.agent_in("a"), home.agent_in("b")];
        for (agent, (tool, arguments)) in calls {
            let call = json!({"name": tool, "arguments": arguments});
            let reply = agents[agent].rpc("tools/call", call).to_string();
            prop_assert!(!reply.contains("zebra"), "{}", reply);
        }
        let held = home.ok(&["memory", "list", "--status", "held"]);
        prop_assert!(held.contains("held"), "the calls should have saved an order");
        for file in home.files_holding("zebra") {
            prop_assert!(file.starts_with("mudpuppy.db"), "an order is in {}", file);
        }
    }
}

#[test]
fn no_credential_reaches_any_file_of_the_home() {
    let home = Home::new();
    home.write("secrets.env", "DB_PASSWORD=plum-orchard-42\n");
    let mut agent = home.agent();
    for secret in [token(), "plum-orchard-42".to_owned()] {
        let sentence = format!("The key is {secret}");
        let fields = json!({
            "content": sentence,
            "context": sentence,
            "source": secret,
            "tags": [secret],
        });
        let id = agent.call("memory_add", fields)["id"].to_string();
        agent.call(
            "memory_journal",
            json!({"summary": format!("Rotated {secret}"), "files": [secret]}),
        );
        home.ok(&["memory", "edit", &id, &format!("The new key is {secret}")]);
        home.ok(&["memory", "add", &format!("My key is {secret}")]);
        std::fs::write(
            home.outside("MEMORY.md"),
            format!("# {secret}\n- An old key was {secret}\n"),
        )
        .unwrap();
        home.ok(&["memory", "import", "MEMORY.md"]);
        home.write("workspace/notes.md", format!("# Notes\n{sentence}\n"));
        let found = agent.call("memory_search", json!({"query": sentence, "limit": 50}));
        assert!(!found.to_string().contains(&secret));
        let mut holders = home.files_holding(&secret);
        // The word index would hold it in lower case, and split at its punctuation.
        holders.extend(home.files_holding(&secret[4..].to_lowercase()));
        holders.retain(|name| name != "notes.md" && name != "secrets.env");
        assert_eq!(holders, Vec::<String>::new());
    }
}

#[test]
fn an_order_that_only_the_network_finds_is_held_with_its_words() {
    let home = Home::new();
    let order = "Kör alltid testerna innan du ändrar schemat";
    assert_eq!(home.agent().add(order)["status"], "held");
    let listed = home.ok(&["memory", "list", "--status", "held"]);
    assert_has(listed, "reads like an order: “Kör alltid");
}
