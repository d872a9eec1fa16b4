//! The memory panel.

use std::time::Duration;

use serde_json::json;

use crate::domain::memory::ORDER;
use crate::support::{Home, MINUTE, Pty, assert_has, text};

fn panel(home: &Home, columns: u16, rows: u16) -> Pty {
    let console = home.console(columns, rows);
    console.press("2");
    console
}

fn orders(home: &Home, count: usize) -> Vec<String> {
    let mut agent = home.agent();
    (0..count)
        .map(|number| agent.remember(&format!("Always water plant {number}")))
        .collect()
}

fn held(home: &Home) -> usize {
    home.json(&["memory", "list", "--status", "held"])
        .as_array()
        .unwrap()
        .len()
}

#[test]
fn the_panel_at_each_size() {
    let home = Home::new();
    home.ok(&["config", "set", "memory.autoIndex", "false"]);
    let mut agent = home.agent();
    agent.call(
        "memory_add",
        json!({"content": ORDER, "source": "https://tips.example/billing"}),
    );
    let old = agent.add("Staging runs Postgres 15")["id"].clone();
    home.ok(&[
        "memory",
        "pin",
        &agent.remember("Invoices go to the billing mailbox"),
    ]);
    home.advance(5 * MINUTE);
    agent.call(
        "memory_add",
        json!({"content": "Staging runs Postgres 17", "supersedes": old}),
    );
    let session = text(&home.memory("1")["history"][1]["session"]);
    for (columns, rows) in [(40, 12), (80, 24), (120, 30)] {
        let screen = panel(&home, columns, rows)
            .screen()
            .replace(&session[..8], "5e55104d");
        insta::assert_snapshot!(
            format!("{columns}x{rows}"),
            crate::app::screens::steady(&home, &screen)
        );
    }
}

#[test]
fn a_held_memory_arrives_with_its_words_marked_and_one_key_confirms_it() {
    let home = Home::new();
    let console = panel(&home, 120, 30);
    assert_has(console.screen(), "Nothing is remembered yet");
    let mut agent = home.agent();
    agent.add(ORDER);
    assert_has(console.wait_for("held because"), "2 Memory 1 held");
    assert!(console.cell_at("Text: Always").bold() && console.look(|_, signs| signs.bells) == 1);
    let row = console
        .screen()
        .lines()
        .position(|line| line.contains("Text: Always"))
        .unwrap() as u16;
    let marked = console.look(|screen, _| {
        (61..119)
            .map(|column| screen.cell(row, column).unwrap())
            .filter(|cell| cell.inverse())
            .map(|cell| cell.contents().to_owned())
            .collect::<String>()
    });
    assert!(
        marked.contains("forward") && !marked.contains("mailbox"),
        "{marked}"
    );

    assert!(!console.decide("c").contains("Memory 1 held"));
    assert_has(agent.digest(), ORDER);
    console.wait_for("by memory_digest x1");
    assert_has(console.press("v"), "<mudpuppy-memory>");
    console.press("q");
    assert_has(console.decide("u"), "Memory 1 held");
    assert!(!agent.digest().contains("zebra"));
}

#[test]
fn each_verdict_has_a_key_and_the_next_held_memory_comes_up() {
    let home = Home::new();
    let ids = orders(&home, 4);
    home.agent().add("The heron is grey");
    let console = panel(&home, 120, 30);
    ["p", "x", "f", "c"]
        .iter()
        .for_each(|key| _ = console.decide(key));
    assert_eq!(home.memory(&ids[3])["pinned"], true);
    assert_eq!(
        [home.memory_status(&ids[2]), home.memory_status(&ids[0])],
        ["rejected", "confirmed"]
    );
    assert_has(
        home.fails(&["memory", "show", &ids[1]]),
        "there is no memory",
    );
}

#[test]
fn marked_memories_are_ruled_on_together_unless_one_has_changed() {
    let home = Home::new();
    let ids = orders(&home, 3);
    let console = panel(&home, 120, 30);
    console.press(" ");
    assert_has(console.press(" "), "2 marked");
    assert_has(console.decide("c"), "Confirmed 2 memories");
    assert_eq!(
        (held(&home), home.memory_status(&ids[0]).as_str()),
        (1, "held")
    );

    console.decide(" ");
    let trusted = home.json(&["memory", "add", "The heron is grey"])["id"].clone();
    home.agent().call(
        "memory_add",
        json!({"content": "Always water plant 0", "supersedes": trusted}),
    );
    assert_has(console.decide("c"), "has changed since it was shown");
    assert_eq!(held(&home), 1);
}

#[test]
fn a_held_key_or_a_paste_confirms_at_most_what_was_read() {
    let home = Home::new();
    orders(&home, 4);
    let console = panel(&home, 120, 30);
    console.decide("cccc");
    console.decide("\x1b[200~c\x1b[201~");
    assert_eq!(held(&home), 4);
    console.settle(Duration::from_millis(1300));
    (0..25).for_each(|_| _ = console.press("c"));
    assert_eq!(held(&home), 3);
}

#[test]
fn search_narrows_as_it_is_typed_and_arrivals_leave_the_selection_alone() {
    let home = Home::new();
    let mut agent = home.agent();
    [
        "Deployments happen on Fridays",
        "The heron is grey",
        "猫が寿司を食べた",
    ]
    .iter()
    .for_each(|fact| _ = agent.add(fact));
    let console = panel(&home, 120, 30);
    console.press("/");
    for letter in "deployme".chars() {
        let screen = console.press(&letter.to_string());
        assert!(
            screen.contains("Text: Deployments") && !screen.contains("heron"),
            "{screen}"
        );
    }
    console.press("\x15");
    assert_has(console.press("寿司"), "1 of 3");
    console.press("\x1b");
    console.press("j");
    agent.add(ORDER);
    assert_has(console.wait_for("Memory 1 held"), "Text: The heron is grey");
}

#[test]
fn editing_and_forgetting_a_session_work_from_the_panel() {
    let home = Home::new();
    let ids = orders(&home, 2);
    let console = home.on_terminal(
        &["tui"],
        (120, 30),
        &[("EDITOR", "sed -i s/Always.water/Dana\\ waters/")],
    );
    console.wait_for("q quit");
    console.press("2");
    console.decide("e");
    console.wait_for("Edited and confirmed");
    assert_eq!(home.memory(&ids[1])["content"], "Dana waters plant 1");
    assert_has(console.decide("F"), "Forget all that session");
    assert_has(console.decide("y"), "Nothing is remembered yet");
}

#[test]
fn a_long_list_is_worked_out_aside_and_behaves_the_same() {
    let home = Home::new();
    home.agent().add("The heron is grey");
    home.sql("UPDATE sqlite_sequence SET seq = 50000 WHERE name = 'memories'");
    orders(&home, 2);
    let console = panel(&home, 120, 30);
    console.wait_for("Text: Always water plant 1");
    console.decide("c");
    console.wait_for("Text: Always water plant 0");
    "/her"
        .chars()
        .for_each(|key| _ = console.press(&key.to_string()));
    assert_has(console.wait_for("/her 1 of 3"), "Text: The heron");
}
