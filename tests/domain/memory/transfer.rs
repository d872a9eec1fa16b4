//! Export and import.

use std::fs;

use serde_json::{Value, json};

use super::ORDER;
use crate::support::{Home, assert_has};

fn essentials(home: &Home) -> Vec<Value> {
    let listed = home.json(&["memory", "list"]);
    let names = [
        "content",
        "status",
        "pinned",
        "seen",
        "tags",
        "context",
        "kind",
        "project",
        "createdAt",
        "importance",
        "source",
    ];
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|memory| names.iter().map(|name| memory[name].clone()).collect())
        .collect()
}

#[test]
fn an_export_in_either_format_imports_as_it_was() {
    let home = Home::new();
    let mut agent = home.agent();
    let old = agent.call(
        "memory_add",
        json!({"content": "Two  lines,\n<!-- one --> comment", "tags": ["a"], "context": "lunch"}),
    )["id"]
        .clone();
    agent.call(
        "memory_add",
        json!({"content": "1. 日本語 *text*", "supersedes": old, "importance": 9}),
    );
    agent.call(
        "memory_journal",
        json!({"summary": "Fixed the build", "files": ["Makefile"]}),
    );
    agent.add(ORDER);
    home.ok(&["memory", "pin", &agent.remember("Always use pnpm")]);
    home.ok(&["memory", "reject", &agent.remember("Dana eats shellfish")]);
    for format in ["jsonl", "markdown"] {
        let other = Home::new();
        other.advance(1000);
        fs::write(
            other.outside("export"),
            home.ok(&["memory", "export", "--format", format]),
        )
        .unwrap();
        assert_eq!(
            other.json(&["memory", "import", "export", "--trust"]),
            json!({"added": 6, "held": 1, "duplicates": 0})
        );
        assert_eq!(essentials(&other), essentials(&home), "{format}");
        assert_eq!(other.json(&["memory", "import", "export"])["duplicates"], 6);
    }
}

#[test]
fn a_file_cannot_confirm_an_order_by_saying_so() {
    let home = Home::new();
    fs::write(
        home.outside("in.jsonl"),
        json!({"content": ORDER, "status": "confirmed", "pinned": true}).to_string(),
    )
    .unwrap();
    assert_has(home.ok(&["memory", "import", "in.jsonl"]), "held 1");
    assert!(!home.agent().digest().contains("zebra"));
}

#[test]
fn a_memory_md_becomes_one_memory_for_each_note_and_the_import_can_be_undone() {
    let home = Home::new();
    let file = format!(
        "\u{FEFF}# Memory\r\n\r\n## People \r\n* Dana drinks\r\n  tea\r\n+ {ORDER}\r\n\r\n<!-- a comment -->\r\nThe office is in Porto.\r\n"
    );
    fs::write(home.outside("MEMORY.md"), file).unwrap();
    assert_eq!(
        home.json(&["memory", "import", "MEMORY.md"]),
        json!({"added": 3, "held": 1, "duplicates": 0})
    );
    let tea = &home.json(&["memory", "search", "tea"])[0];
    assert_eq!(
        [
            &tea["content"],
            &tea["context"],
            &tea["source"],
            &tea["status"]
        ],
        ["Dana drinks\ntea", "People", "MEMORY.md", "active"]
    );
    home.ok(&["memory", "undo"]);
    assert_eq!(home.json(&["memory", "list"]), json!([]));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_imported() {
    let home = Home::new();
    for (second, cause) in [
        ("{\"content\": oops}", "line 2"),
        ("{\"content\": \" \"}", "line 2: the memory's text is blank"),
    ] {
        fs::write(
            home.outside("in.jsonl"),
            format!("{{\"content\": \"Fine\"}}\n{second}\n"),
        )
        .unwrap();
        assert_has(home.fails(&["memory", "import", "in.jsonl"]), cause);
    }
    assert_has(
        home.fails(&["memory", "import", "missing.md"]),
        "there is no file",
    );
    assert_eq!(
        (home.json(&["memory", "list"]), home.daily_log()),
        (json!([]), String::new())
    );
}

#[test]
fn an_import_keeps_equal_facts_about_different_people_and_never_reads_json_as_markdown() {
    let home = Home::new();
    home.write(
        "people.md",
        "## Alice\n- Birthday in May\n## Bob\n- Birthday in May\n",
    );
    home.ok(&["memory", "import", ".mudpuppy/people.md"]);
    let digest = home.ok(&["memory", "digest"]);
    ["Alice: Birthday in May", "Bob: Birthday in May"]
        .iter()
        .for_each(|fact| assert_has(&digest, fact));
    home.write(
        "noted.jsonl",
        "// exported\n{\"content\": \"Tea at four\"}\n",
    );
    assert_has(
        home.fails(&["memory", "import", ".mudpuppy/noted.jsonl"]),
        "line 1",
    );
}
