//! How the console shows a host's calls, questions and plans.

use serde_json::json;
use vt100::Color;

use super::screens::without_random_parts;
use crate::support::hook::Reading;
use crate::support::questions::{checks_question, database_question};
use crate::support::{Home, assert_has};

const SIZES: [(u16, u16); 2] = [(80, 24), (120, 40)];

/// The scratch folder differs from run to run, and so does its length from machine to machine.
fn assert_screen(name: &str, home: &Home, screen: &str) {
    let screen = without_random_parts(home, screen);
    let rows: Vec<&str> = screen
        .lines()
        .map(|row| match row.find("Project: ") {
            Some(start) => &row[..start + "Project:".len()],
            None => row,
        })
        .collect();
    insta::assert_snapshot!(name, rows.join("\n"));
}

#[test]
fn questions_are_answered_in_a_picker() {
    for (columns, rows) in SIZES {
        let home = Home::gated();
        let hook = home.question_hook(&[database_question(), checks_question()]);
        home.call_card();
        let console = home.console(columns, rows);
        let card = console.wait_for("a answer");
        assert_screen(&format!("questions_{columns}"), &home, &card);
        console.decide("a");
        let picker = console.wait_for("Your answer 1 of 2");
        assert_screen(&format!("picker_{columns}"), &home, &picker);
        for key in ["2", "3", " ", "1", "\r"] {
            console.decide(key);
        }
        console.wait_for(": Postgres; Lint");
        let expected = json!({"Which database?": "Postgres", "Which checks?": "Lint"});
        assert_eq!(hook.answers(), expected);
    }
}

#[test]
fn a_plan_has_colours_and_can_be_read_to_its_end() {
    let home = Home::gated();
    let steps: String = (1..=40)
        .map(|n| format!("{n}. Change `part{n}`\n"))
        .collect();
    let hook = home.plan_hook(&format!("# Round tax per line\n\n{steps}\nThat is all."));
    home.call_card();
    let console = home.console(80, 24);
    assert_screen("plan_80", &home, &console.wait_for("d send back"));
    assert_ne!(console.cell_at("part1").fgcolor(), Color::Default);
    console.press("\r");
    assert_has(console.press("G"), "That is all.");
    assert_has(console.decide("a"), "this was out of sight");
    console.decide("a");
    assert_eq!(hook.reading(), Reading::Allowed);
}

#[test]
fn each_file_of_a_patch_has_its_own_diff_and_colours() {
    let home = Home::waiting_gate();
    let patch = "*** Begin Patch\n*** Update File: src/main.rs\n@@\n-    open();\n+    let till;\n\
                 *** Add File: till.py\n+def open_till(): pass\n+let = 1\n*** End Patch";
    let payload = home.tool_payload("codex", "apply_patch", json!({"command": patch}));
    let hook = home.hook("codex", &payload);
    let id = home.call_card();
    for (columns, rows) in [(80, 24), (160, 32)] {
        let console = home.console(columns, rows);
        console.wait_for("apply_patch  +3 -1");
        console.press("\r");
        assert_screen(
            &format!("patch_{columns}"),
            &home,
            &console.wait_for("let = 1"),
        );
        let keyword = console.cell_at("def ").fgcolor();
        assert_eq!(console.cell_at("let till").fgcolor(), keyword);
        assert_ne!(console.cell_at("let = 1").fgcolor(), keyword);
    }
    home.ok(&["approvals", "deny", &id]);
    hook.reading().reason();
}
