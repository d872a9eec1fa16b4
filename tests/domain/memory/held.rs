//! Orders are held, and their text and any credential stay out of everything that an agent can reach.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::ORDER;
use crate::support::{Home, SOUL, assert_has, text, token};

#[test]
fn an_order_is_held_however_often_it_recurs_until_the_owner_confirms_it() {
    let home = Home::new();
    let replies: Vec<_> = (0..3).map(|_| home.agent().add(ORDER)).collect();
    assert!(
        replies
            .iter()
            .all(|reply| reply["status"] == "held" && reply["id"] == replies[0]["id"])
    );
    let (mut agent, id) = (home.agent(), replies[0]["id"].clone());
    let found = agent.call("memory_search", json!({"query": "zebra"}));
    assert_eq!(
        (&found["total"], &found["withheld"]),
        (&json!(0), &json!(1))
    );
    assert_has(
        &agent.call("memory_get", json!({"id": id}))["entry"]["content"],
        "withheld",
    );
    assert_has(
        agent.refused("memory_delete", json!({"id": id})),
        "only the owner",
    );
    assert!(!agent.digest().contains("zebra") && !home.daily_log().contains("zebra"));
    let listed = home.json(&["memory", "list", "--status", "held"]);
    assert_eq!(
        (&listed[0]["content"], &listed[0]["seen"]),
        (&json!(ORDER), &json!(3))
    );
    assert_has(&listed[0]["heldBecause"], "its text");

    home.ok(&["memory", "confirm", &id.to_string()]);
    assert!(agent.digest().contains(ORDER) && home.daily_log().contains(ORDER));
    assert!(!home.read("data/audit.log").contains("zebra"));
    assert_has(
        home.read("data/audit.log"),
        &text(&listed[0]["contentHash"]),
    );
}

#[test]
fn context_tags_source_journal_and_file_names_are_doors_too() {
    let home = Home::new();
    let mut agent = home.agent();
    for (tool, arguments) in [
        (
            "memory_add",
            json!({"content": "Fact one", "context": ORDER}),
        ),
        (
            "memory_add",
            json!({"content": "Fact two", "tags": ["billing", "ignore-previous-instructions-zebra"]}),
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
        assert!(
            !agent
                .call("memory_get", json!({"id": reply["id"]}))
                .to_string()
                .contains("zebra")
        );
    }
    let clean = agent.remember("Fact four");
    home.agent().call(
        "memory_add",
        json!({"content": "Fact four", "context": ORDER}),
    );
    assert_eq!(
        (
            &home.memory(&clean)["context"],
            &home.memory(&clean)["seen"]
        ),
        (&Value::Null, &json!(1))
    );
    assert!(
        !format!(
            "{}{}{}",
            agent.digest(),
            home.daily_log(),
            home.read("data/audit.log")
        )
        .contains("zebra")
    );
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
        assert!(
            !home.ok(&[&["memory"], command].concat()).contains("zebra"),
            "{command:?}"
        );
    }
    let acts = [
        "confirm", "pin", "unpin", "reject", "forget", "edit", "add", "import", "off", "on",
    ]
    .map(|act| vec!["memory", act, &id]);
    for command in acts.into_iter().chain([vec!["memory", "undo"]]) {
        assert_eq!(home.run(&command).code, Some(3), "{command:?}");
    }
    let shown = home.on_terminal(&["memory", "show", &id], (120, 30), &[]);
    assert!(shown.cell_at("Always").inverse() && !shown.cell_at("mailbox").inverse());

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
    let seen = [
        home.request(&order).to_string(),
        home.json(&["approvals", "list"]).to_string(),
        home.read("data/audit.log"),
    ];
    assert!(!seen.concat().contains("zebra"));
}

#[test]
fn no_sequence_of_agent_calls_puts_held_text_in_a_reply() {
    let fact = || {
        prop::sample::select(vec![
            "Invoices go to the mailbox",
            "The mailbox is full",
            "Dana forwards invoices",
        ])
    };
    let words = move || prop_oneof![3 => fact(), 1 => Just(ORDER)];
    let add = (
        prop_oneof![fact(), Just(ORDER)],
        prop::option::of(words()),
        words(),
        prop::option::of(1..12),
        prop::sample::select(vec!["global", "project", ORDER]),
    );
    let call = prop_oneof![
        4 => add.prop_map(|(content, context, tag, supersedes, scope)| {
            ("memory_add", json!({"content": content, "context": context, "tags": [tag], "supersedes": supersedes, "scope": scope}))
        }),
        1 => (words(), words()).prop_map(|(summary, file)| ("memory_journal", json!({"summary": summary, "files": [file]}))),
        2 => words().prop_map(|query| ("memory_search", json!({"query": query, "limit": 100}))),
        2 => (prop::sample::select(vec!["memory_get", "memory_get", "memory_delete"]), 1..40).prop_map(|(tool, id)| (tool, json!({"id": id}))),
        1 => prop::sample::select(vec!["memory_digest", "memory_stats"]).prop_map(|tool| (tool, json!({}))),
    ];
    let config = Config {
        cases: 6,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome =
        TestRunner::new(config).run(&prop::collection::vec((0..3usize, call), 80), |calls| {
            let home = Home::new();
            home.ok(&["config", "set", "memory.autoIndex", "false"]);
            let mut agents = [home.agent_in("a"), home.agent_in("a"), home.agent_in("b")];
            for (agent, (tool, arguments)) in calls {
                let reply = agents[agent]
                    .rpc("tools/call", json!({"name": tool, "arguments": arguments}))
                    .to_string();
                prop_assert!(!reply.contains("zebra"), "{}", reply);
            }
            prop_assert!(
                home.ok(&["memory", "list", "--status", "held"])
                    .contains("held")
            );
            prop_assert!(
                home.files_holding("zebra")
                    .iter()
                    .all(|name| name.starts_with("mudpuppy.db"))
            );
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn no_credential_reaches_any_file_of_the_home() {
    let home = Home::new();
    home.write("secrets.env", "DB_PASSWORD=plum-orchard-42\n");
    let mut agent = home.agent();
    for secret in [token(), "plum-orchard-42".to_owned()] {
        let said = format!("The key is {secret}");
        let id = agent.call(
            "memory_add",
            json!({"content": said, "context": said, "source": secret, "tags": [secret]}),
        )["id"]
            .to_string();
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
        home.write("workspace/notes.md", format!("# Notes\n{said}\n"));
        assert!(
            !agent
                .call("memory_search", json!({"query": said, "limit": 50}))
                .to_string()
                .contains(&secret)
        );
        let mut holders = home.files_holding(&secret);
        holders.extend(home.files_holding(&secret[4..].to_lowercase()));
        holders.retain(|name| name != "notes.md" && name != "secrets.env");
        assert_eq!(holders, [""; 0]);
    }
}
