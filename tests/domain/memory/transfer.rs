//! Exporting memories to a file, and importing them.

use std::fs;

use serde_json::{Value, json};

use super::ORDER;
use crate::support::{Home, assert_has};

/// Lists the fields of each memory that an export and an import have to preserve.
fn preserved_fields(home: &Home) -> Vec<Value> {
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
fn an_export_in_either_format_imports_unchanged() {
    let home = Home::new();
    let mut agent = home.agent();
    let fields = json!({
        "content": "Two  lines,\n<!-- one --> comment",
        "tags": ["a"],
        "context": "lunch",
    });
    let old = agent.call("memory_add", fields)["id"].clone();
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
        assert_eq!(
            preserved_fields(&other),
            preserved_fields(&home),
            "{format}"
        );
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
        "\u{FEFF}# Memory\r\n\r\n## People \r\n* Dana drinks\r\n  tea\r\n+ {ORDER}\r\n\r\n\
         <!-- a comment -->\r\nThe office is in Porto.\r\n"
    );
    fs::write(home.outside("MEMORY.md"), file).unwrap();
    assert_eq!(
        home.json(&["memory", "import", "MEMORY.md"]),
        json!({"added": 3, "held": 1, "duplicates": 0})
    );
    let tea = &home.json(&["memory", "search", "tea"])[0];
    assert_eq!(tea["content"], "Dana drinks\ntea");
    assert_eq!(tea["context"], "People");
    assert_eq!(tea["source"], "MEMORY.md");
    assert_eq!(tea["status"], "active");
    home.ok(&["memory", "undo"]);
    assert_eq!(home.json(&["memory", "list"]), json!([]));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_imported() {
    let home = Home::new();
    for (second_line, cause) in [
        ("{\"content\": oops}", "line 2"),
        ("{\"content\": \" \"}", "line 2: the memory's text is blank"),
    ] {
        fs::write(
            home.outside("in.jsonl"),
            format!("{{\"content\": \"Fine\"}}\n{second_line}\n"),
        )
        .unwrap();
        assert_has(home.fails(&["memory", "import", "in.jsonl"]), cause);
    }
    assert_has(
        home.fails(&["memory", "import", "missing.md"]),
        "there is no file",
    );
    assert_eq!(home.json(&["memory", "list"]), json!([]));
    assert_eq!(home.daily_log(), "");
}

#[test]
fn equal_notes_under_different_headings_are_both_imported() {
    let home = Home::new();
    home.write(
        "people.md",
        "## Alice\n- Birthday in May\n## Bob\n- Birthday in May\n",
    );
    home.ok(&["memory", "import", ".mudpuppy/people.md"]);
    let digest = home.ok(&["memory", "digest"]);
    assert_has(&digest, "Alice: Birthday in May");
    assert_has(&digest, "Bob: Birthday in May");
}

#[test]
fn a_damaged_json_file_is_not_read_as_markdown() {
    let home = Home::new();
    home.write(
        "noted.jsonl",
        "// exported\n{\"content\": \"Tea at four\"}\n",
    );
    assert_has(
        home.fails(&["memory", "import", ".mudpuppy/noted.jsonl"]),
        "line 1",
    );
}
