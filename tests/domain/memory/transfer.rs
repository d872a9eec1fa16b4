//! Exporting memories to a file, and importing them.

use std::fs;

use serde_json::{Value, json};

use super::ORDER;
use crate::support::{Home, assert_has, assert_has_all};

/// Imports `text` as a file, and returns the report as JSON.
#[track_caller]
fn import(home: &Home, text: &str, flags: &[&str]) -> Value {
    fs::write(home.outside("notes.md"), text).unwrap();
    home.json(&[&["memory", "import", "notes.md"], flags].concat())
}

fn counts(report: &Value) -> Value {
    json!({"added": report["added"], "held": report["held"], "duplicates": report["duplicates"]})
}

/// Lists the fields of each memory that an export and an import have to preserve.
fn preserved_fields(home: &Home) -> Vec<Value> {
    let listed = home.json(&["memory", "list"]);
    let names = [
        "content",
        "subject",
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
    import(
        &home,
        "# Dana\n- Lives in Lisbon\n- Likes <b>tea</b>\n",
        &[],
    );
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
            counts(&other.json(&["memory", "import", "export", "--trust"])),
            json!({"added": 8, "held": 1, "duplicates": 0})
        );
        assert_eq!(
            preserved_fields(&other),
            preserved_fields(&home),
            "{format}"
        );
        assert_eq!(other.json(&["memory", "import", "export"])["duplicates"], 8);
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
        counts(&home.json(&["memory", "import", "MEMORY.md"])),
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

#[test]
fn the_subject_is_in_the_digest_the_daily_log_and_the_export() {
    let home = Home::new();
    import(
        &home,
        "# Memory\n## People\n### Dana\n- Lives in Lisbon\n",
        &[],
    );
    let statement = " People › Dana: Lives in Lisbon";
    assert_has(home.ok(&["memory", "digest"]), statement);
    assert_has(home.daily_log(), statement);
    assert_has(home.ok(&["memory", "export", "--format", "md"]), statement);
    assert_eq!(
        home.json(&["memory", "list"])[0]["content"],
        "Lives in Lisbon"
    );
}

#[test]
fn skipped_lines_are_counted_and_shown() {
    let home = Home::new();
    let report = import(
        &home,
        "# Shed\n- [ ] Painted\n- [x] Roofed\n- Size:\n- Age:\n",
        &[],
    );
    assert_eq!(report["added"], 1);
    assert_eq!(report["skipped"], 3);
    assert_eq!(
        report["skippedLines"][0],
        json!({"line": 2, "reason": "untickedBox", "text": "- [ ] Painted"})
    );
    assert_has_all(
        home.ok(&["memory", "import", "notes.md"]),
        &["Skipped 2 blanks, 1 unticked box:", "line 4: Size:"],
    );
}

#[test]
fn a_file_of_blanks_imports_nothing_and_is_not_an_act_to_undo() {
    let home = Home::new();
    home.ok(&["memory", "add", "Tea is at four"]);
    assert_eq!(import(&home, &"- TBD\n".repeat(20), &[])["added"], 0);
    assert_has_all(
        home.ok(&["memory", "import", "notes.md"]),
        &["Imported 0", "Skipped 20 placeholders", "and 5 more"],
    );
    home.ok(&["memory", "undo"]);
    assert_eq!(home.json(&["memory", "list"]), json!([]));
}

#[test]
fn a_file_that_an_earlier_release_imported_adds_no_copies() {
    let home = Home::new();
    let table = "| Host | Port |\n|-|-|\n| oak | 80 |\n| elm | 81 |";
    let stored = [
        ("Ada", "Ada: Born in May"),
        ("Bob", "Bob: Born in May"),
        ("Bob", "[x] Fluent in Dutch"),
        ("Bob", "Pets\n- A cat\n- TBD"),
        ("Servers", table),
    ];
    home.import_facts(stored.len(), |index| {
        let (context, content) = stored[index];
        json!({"content": content, "context": context, "status": "active"})
    });
    let file = format!(
        "## Ada\n- Born in May\n## Bob\n- Born in May\n- [x] Fluent in Dutch\n\
         - Pets\n  - A cat\n  - TBD\n## Servers\n{table}\n"
    );
    for _ in 0..2 {
        assert_eq!(import(&home, &file, &[])["added"], 0);
    }
    assert!(!home.ok(&["memory", "digest"]).contains("Ada: Ada"));
    assert_eq!(
        import(&home, "## Cy\n- [x] Fluent in Dutch\n", &[])["added"],
        1
    );
}

#[test]
fn with_project_notes_stay_in_this_project_or_in_the_one_that_they_name() {
    let home = Home::new();
    let entries = [
        json!({"content": "The till runs on Go", "status": "active"}),
        json!({"content": "The ledger runs on Perl", "status": "active", "project": "/ledger"}),
    ];
    let report = import(&home, &json!(entries).to_string(), &["--project"]);
    assert_eq!(report["inOtherProjects"], 1);
    let project = home.outside("").canonicalize().unwrap();
    assert_eq!(home.memory("1")["project"], json!(project));
    assert_eq!(home.memory("2")["project"], "/ledger");
    assert_has(
        home.ok(&["memory", "import", "notes.md", "--project"]),
        &format!("kept in the project {}", project.display()),
    );

    home.ok(&["memory", "off"]);
    assert_has(
        home.fails(&["memory", "import", "notes.md", "--project"]),
        "run `mudpuppy memory on` first",
    );
}

#[test]
fn html_and_images_are_text_in_all_markdown_that_is_written() {
    let home = Home::new();
    let content = "The logo is <img src=x onerror=f()> or ![a](//b/c), in `Vec<T>`";
    let id = home.json(&["memory", "add", content])["id"].to_string();
    let inert = "The logo is &lt;img src=x onerror=f()> or !\\[a](//b/c), in `Vec";
    let export = home.ok(&["memory", "export", "--format", "md"]);
    for markdown in [export, home.daily_log(), home.ok(&["memory", "digest"])] {
        assert_has(&markdown, inert);
        assert!(!markdown.contains("<img") && !markdown.contains("![a"));
    }
    assert_has(home.daily_log(), "`Vec<T>`");
    home.ok(&["memory", "forget", &id]);
    assert!(!home.daily_log().contains("logo"));
}

#[test]
fn a_live_line_that_an_earlier_release_logged_goes_when_its_memory_is_forgotten() {
    let home = Home::new();
    home.ok(&["memory", "add", "The logo is <img src=x>"]);
    home.write(super::DAILY_LOG, home.daily_log().replace("&lt;", "<"));
    home.sql("UPDATE memories SET log_line = replace(log_line, '&lt;', '<')");
    assert_has(home.daily_log(), "<img");
    home.ok(&["memory", "forget", "1"]);
    assert!(!home.daily_log().contains("logo"));
}

#[test]
fn a_long_import_is_one_act_and_a_second_try_finishes_an_interrupted_one() {
    let home = Home::new();
    let mut lines = vec![
        json!({"id": 1, "content": "The shed is red", "supersededBy": 130,
                                "status": "superseded"}),
    ];
    lines.extend((2..130).map(|id| json!({"id": id, "content": format!("Shelf {id} is full")})));
    lines.push(json!({"id": 130, "content": "The shed is green", "status": "confirmed"}));
    let import = |count: usize| {
        let text: String = lines[..count].iter().map(|it| format!("{it}\n")).collect();
        home.put_outside("facts.jsonl", &text);
        home.json(&["memory", "import", "facts.jsonl"])["added"].clone()
    };
    let listed = || home.json(&["memory", "list"]).as_array().unwrap().clone();

    assert_eq!(import(130), 130);
    let mut entries = home.audit();
    entries.retain(|entry| entry["tool"].as_str().unwrap().ends_with("memory_import"));
    assert_eq!(entries.len(), 3, "each batch has its own entry");
    home.ok(&["memory", "undo"]);
    assert_eq!(listed().len(), 0);

    assert_eq!(import(50), 50);
    assert_eq!(import(130), 80);
    let memories = listed();
    let red = memories
        .iter()
        .find(|it| it["content"] == "The shed is red");
    assert_eq!(red.unwrap()["status"], "superseded");
}
