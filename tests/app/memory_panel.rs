//! The Memory panel's screens, and what it needs threads and other processes for.

use serde_json::json;

use super::screens::without_random_parts;
use crate::domain::memory::ORDER;
use crate::support::{Home, MINUTE, Pty, assert_has, text};

fn open_panel(home: &Home, columns: u16, rows: u16) -> Pty {
    let console = home.console(columns, rows);
    console.press("2");
    console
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
        let screen = open_panel(&home, columns, rows)
            .screen()
            .replace(&session[..8], "5e55104d");
        insta::assert_snapshot!(
            format!("{columns}x{rows}"),
            without_random_parts(&home, &screen)
        );
    }
}

#[test]
fn the_card_follows_what_agents_do_with_its_memory() {
    let home = Home::new();
    let console = open_panel(&home, 120, 30);
    assert_has(console.screen(), "Nothing is remembered yet");
    let mut agent = home.agent();
    agent.add(ORDER);
    assert_has(console.wait_for("held because"), "2 Memory 1 held");
    assert!(!console.decide("c").contains("Memory 1 held"));
    assert_has(agent.digest(), ORDER);
    console.wait_for("by memory_digest x1");
}

#[test]
fn a_long_list_is_made_on_its_own_thread_and_behaves_the_same() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("The heron is grey");
    // The console judges the list's length by the last id.
    home.sql("UPDATE sqlite_sequence SET seq = 50000 WHERE name = 'memories'");
    agent.add("Always water plant 0");
    agent.add("Always water plant 1");
    let console = open_panel(&home, 120, 30);
    console.wait_for("Text: Always water plant 1");
    console.decide("c");
    console.wait_for("Text: Always water plant 0");
    for key in ["/", "h", "e", "r"] {
        console.press(key);
    }
    assert_has(console.wait_for("/her 1 of 3"), "Text: The heron");
}

#[test]
fn a_pair_is_shown_side_by_side_where_there_is_room() {
    let home = Home::new();
    home.set("memory.autoIndex", json!(false));
    let older = json!({"content": "The shop uses npm", "source": "README.md"});
    home.agent().call("memory_add", older);
    home.advance(90 * MINUTE);
    let newer = json!({"content": "The shop uses pnpm", "source": "package.json"});
    home.agent().call("memory_add", newer);
    for (columns, rows) in [(40, 12), (80, 24)] {
        let console = open_panel(&home, columns, rows);
        console.press("r");
        let screen = without_random_parts(&home, &console.wait_for("A: The shop"));
        insta::assert_snapshot!(format!("pair_{columns}x{rows}"), screen);
    }
}
