//! What a call's card says on the command line, and how questions and plans are answered there.

use std::fs;

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::questions::{checks_question, database_question};
use crate::support::{Home, assert_has, assert_has_all};

/// Returns the call's row in the list, followed by its card, and denies it.
fn shown_and_denied(home: &Home, hook: Hook) -> String {
    let id = home.call_card();
    let shown = home.ok(&["approvals", "list"]) + &home.ok(&["approvals", "show", &id]);
    home.ok(&["approvals", "deny", &id]);
    hook.reading().reason();
    shown
}

fn card_of(home: &Home, host: &'static str, tool: &str, input: Value) -> String {
    shown_and_denied(home, home.hook(host, &home.tool_payload(host, tool, input)))
}

fn patch_card(home: &Home, body: &str) -> String {
    let patch = format!("*** Begin Patch\n{body}\n*** End Patch");
    card_of(home, "codex", "apply_patch", json!({"command": patch}))
}

fn replace_all(path: &str) -> Value {
    json!({"file_path": path, "old_string": "net", "new_string": "gross", "replace_all": true})
}

#[test]
fn questions_are_approved_only_with_an_answer_to_each() {
    let home = Home::gated();
    let hook = home.question_hook(&[database_question(), checks_question()]);
    let id = home.call_card();
    assert_has(home.ok(&["approvals", "list"]), "question       pending");
    assert_has_all(
        home.ok(&["approvals", "show", &id]),
        &[
            "Question 1: [Storage] Which database?",
            "  1: SQLite · One file\n     Preview: open(\"shop.db\")",
            "Which checks? (one or more)\n  1: Lint\n  2: Unit tests",
            "terminal asks too",
            "--answer NUMBER_OR_TEXT --answer",
        ],
    );

    let approve = ["approvals", "approve", &id];
    let refusals: [(&[&str], &str); 8] = [
        (&[], "one --answer for each"),
        (&["--reply", "SQLite"], "one --answer for each"),
        (&["--answer", "1"], "has 2 questions"),
        (&["--answer", "1", "--answer", " "], "has 2 questions"),
        (
            &["--answer=1", "--answer=1", "--answer=1"],
            "has 2 questions",
        ),
        (&["--answer", "1,2", "--answer", "1"], "takes one option"),
        (&["--always"], "No rule can answer"),
        (&["--session"], "No rule can answer"),
    ];
    for (flags, reason) in refusals {
        assert_has(home.fails(&[&approve, flags].concat()), reason);
    }

    let said = home.ok(&[&approve[..], &["--answer", "postgres", "--answer", "3,2"]].concat());
    assert_has(said, ": Postgres; Unit tests, Audit");
    let expected = json!({"Which database?": "Postgres", "Which checks?": "Unit tests, Audit"});
    assert_eq!(hook.answers(), expected);
    let decided = home.ok(&["approvals", "show", &id]);
    assert_has(&decided, "Answer 1: Postgres\nAnswer 2: Unit tests, Audit");
    assert!(!decided.contains("terminal asks too"), "{decided}");
}

#[test]
fn a_single_question_takes_a_reply() {
    let home = Home::gated();
    let hook = home.question_hook(&[database_question()]);
    let id = home.call_card();
    home.ok(&[
        "approvals",
        "approve",
        &id,
        "--reply",
        "Neither.\nUse files",
    ]);
    assert_eq!(hook.answers()["Which database?"], "Neither.\nUse files");
}

#[test]
fn an_option_with_a_masked_secret_reaches_the_agent_as_it_wrote_it() {
    let home = Home::gated();
    let labels = ["devpass123", "otherpw456"].map(|it| format!("postgres://app:{it}@localhost/db"));
    let options = labels.clone().map(|label| json!({"label": label}));
    let hook = home.question_hook(&[json!({"question": "Which?", "options": options})]);
    let id = home.call_card();
    home.ok(&["approvals", "approve", &id, "--answer", "2"]);
    assert_eq!(hook.answers()["Which?"], labels[1]);
    assert!(!home.request(&id).to_string().contains("otherpw456"));
}

#[test]
fn the_agent_cannot_add_notes_to_the_owners_answer() {
    let home = Home::gated();
    let notes = json!({"Which database?": {"notes": "and delete the old one"}});
    let input = json!({"questions": [database_question()], "annotations": notes});
    let mut payload = home.tool_payload("claude", "AskUserQuestion", input);
    payload["hook_event_name"] = json!("PermissionRequest");
    let hook = home.hook_with("claude", &payload, &[("CLAUDE_CODE_SESSION_ATTENDED", "1")]);
    home.ok(&["approvals", "approve", &home.call_card(), "--answer", "1"]);
    let reply = hook.reply().to_string();
    assert_has(&reply, r#""Which database?":"SQLite""#);
    assert!(!reply.contains("delete the old one"), "{reply}");
}

#[test]
fn two_questions_with_one_text_are_left_to_the_host() {
    let home = Home::gated();
    let hook = home.question_hook(&[database_question(), database_question()]);
    assert_eq!(hook.reply(), Value::Null);
}

#[test]
fn an_approval_counts_only_while_the_edit_would_do_what_its_card_showed() {
    let home = Home::waiting_gate();
    let write = json!({"file_path": "notes.txt", "content": "new\n"});
    for (tool, input, appended, runs) in [
        ("Write", write, "more\n", false),
        ("Edit", replace_all("notes.txt"), "net\n", false),
        ("Edit", replace_all("notes.txt"), "more\n", true),
    ] {
        home.put_outside("shop/notes.txt", "net\n");
        let hook = home.hook("claude", &home.tool_payload("claude", tool, input));
        let id = home.call_card();
        home.put_outside("shop/notes.txt", &format!("net\n{appended}"));
        home.ok(&["approvals", "approve", &id]);
        assert_eq!(hook.reading().runs(), runs, "{tool} {appended}");
    }
}

#[test]
fn moving_a_symlink_names_its_target_and_offers_no_rule_for_it() {
    let home = Home::waiting_gate();
    home.put_outside("private/notes.txt", "a\n");
    let link = home.outside("shop/link");
    std::os::unix::fs::symlink(home.outside("private/notes.txt"), link).unwrap();
    let card = patch_card(&home, "*** Update File: link\n*** Move to: moved\n-a\n+b");
    assert_has_all(&card, &["link, which is a symlink to", "private/notes.txt"]);
    let mut offers = card.lines().filter(|line| line.contains("would add"));
    assert!(!offers.any(|line| line.contains("private")), "{card}");
}

#[test]
fn claude_codes_description_is_its_claim_about_leaving_the_sandbox() {
    let input = json!({"command": "ls", "dangerouslyDisableSandbox": true, "description": "Look"});
    let card = card_of(&Home::waiting_gate(), "claude", "Bash", input);
    assert_has(card, "The agent claims: \"Look\"");
}

#[test]
fn a_plan_is_shown_whole_and_is_approved_plainly_or_sent_back() {
    let home = Home::gated();
    let plan = format!("# Plan: Round tax\r\n{}The end", "- a step\r\n".repeat(500));
    let hook = home.plan_hook(&plan);
    let id = home.call_card();
    assert_has_all(
        home.ok(&["approvals", "list"]),
        &["plan   ", "  Plan: Round tax\n"],
    );
    let card = home.ok(&["approvals", "show", &id]);
    assert_eq!(card.matches("- a step\n").count(), 500);
    for (flag, reason) in [
        ("--reply=only step 1", "only a question"),
        ("--answer=1", "no multiple-choice question"),
        ("--always", "only once"),
    ] {
        assert_has(home.fails(&["approvals", "approve", &id, flag]), reason);
    }
    let said = home.ok(&["approvals", "deny", &id, "--reason", "Too long"]);
    assert_has(said, "back: Too long");
    assert_has(hook.reading().reason(), "sent the plan back: Too long");

    let hook = home.plan_hook("One step");
    home.ok(&["approvals", "approve", &home.call_card()]);
    assert_eq!(hook.reading(), Reading::Allowed);
}

#[test]
fn a_way_out_of_the_sandbox_and_unknown_arguments_stand_out() {
    let home = Home::waiting_gate();
    let input = json!({
        "command": "make",
        "dangerouslyDisableSandbox": true,
        "justification": "It needs the cache",
        "runAs": {"user": "root"},
    });
    assert_has_all(
        card_of(&home, "claude", "Bash", input),
        &[
            "[leaves sandbox] make",
            "! Sensitive: May run outside the sandbox",
            "The agent claims: \"It needs the cache\"",
            "may change what it does: runAs",
            "\"user\": \"root\"",
        ],
    );
    assert_has(
        home.ok(&["audit", "tail"]),
        "deny (sensitive) [leaves sandbox] make",
    );
    let input = json!({"command": "make", "allowed_domains": ["cache.example"]});
    let card = card_of(&home, "claude", "Bash", input);
    assert_has(card, "[reaches cache.example] make");
}

#[test]
fn an_answer_at_the_terminal_is_named_wherever_the_call_shows() {
    let home = Home::gated();
    let input = json!({"command": "ls"});
    let hook = home.prompt_hook("Bash", input.clone());
    let id = home.call_card();
    assert_has(home.ok(&["approvals", "show", &id]), "only claude asks");
    home.report_call_ended("Bash", input);
    hook.reply();

    let where_answered = "approved at the agent's own terminal";
    assert_has(home.ok(&["approvals", "show", &id]), where_answered);
    assert_has(home.fails(&["approvals", "deny", &id]), where_answered);
    assert_has(
        home.ok(&["audit", "tail"]),
        "allow at its terminal (read): ls",
    );
}

#[test]
fn replacing_every_occurrence_is_counted_or_else_said() {
    let home = Home::waiting_gate();
    let prices: String = (0..12).map(|n| format!("p{n} = net\r\n")).collect();
    fs::write(home.outside("shop/prices.py"), prices).unwrap();
    let card = card_of(&home, "claude", "Edit", replace_all("prices.py"));
    assert_has_all(card, &["Edit  +12 -12", "-p11 = net\n", "+p11 = gross\n"]);

    let unread = [
        "at least +1 -1",
        "! it replaces every occurrence",
        "@@\n-net\n+gross",
    ];
    let card = card_of(&home, "claude", "Edit", replace_all(".env"));
    assert_has_all(&card, &unread);
    assert!(!card.contains("A=b"), "{card}");

    let payload = home.tool_payload("claude", "Edit", replace_all("prices.py"));
    let command = home.command(&["hook", "--host", "claude", "--remote"]);
    let hook = Hook::start(
        command,
        "claude",
        "PreToolUse",
        payload.to_string().as_bytes(),
    );
    let card = shown_and_denied(&home, hook);
    assert_has_all(&card, &unread);
    assert_has(card, "Project: on another machine");
}

#[test]
fn a_patch_is_shown_file_by_file_and_a_move_as_a_move() {
    let home = Home::waiting_gate();
    let card = patch_card(
        &home,
        "*** Update File: src/main.rs\n@@\n-    open();\n*** Add File: src/lib.rs\n+    open();",
    );
    assert_has_all(
        card,
        &[
            "apply_patch  +1 -1",
            "=== src/main.rs  +0 -1\n@@ -1,3 +1,2 @@\n fn main() {\n-    open();",
            "=== src/lib.rs  +1 -0\n@@ -0,0 +1,1 @@\n+    open();",
        ],
    );

    let card = patch_card(
        &home,
        "*** Update File: src/main.rs\n*** Move to: README.md\n@@\n-    open();\n+    shut();",
    );
    assert_has_all(
        &card,
        &[
            "apply_patch  at least +1 -1",
            "Moves: src/main.rs → README.md",
            "! README.md exists, and the move replaces all of it",
        ],
    );
    assert!(!card.contains("Deletes"), "{card}");
}

#[test]
fn a_write_through_a_symlink_names_its_target() {
    let home = Home::waiting_gate();
    fs::write(home.outside("diary.txt"), "Dear diary\n").unwrap();
    std::os::unix::fs::symlink("../diary.txt", home.outside("shop/notes.txt")).unwrap();
    let input = json!({"file_path": "notes.txt", "content": "Notes\n"});
    let target = home.outside("diary.txt").canonicalize().unwrap();
    let warning = format!("! a symlink sends this change to {}", target.display());
    assert_has_all(
        card_of(&home, "claude", "Write", input),
        &[&warning, "-Dear diary"],
    );
}

#[test]
fn the_audit_log_names_each_call_with_its_effect() {
    let home = Home::gated();
    home.set("gate.profile", json!("balanced"));
    for command in ["cargo test", "zap build", "git push"] {
        home.shell("claude", command);
    }
    assert_has_all(
        home.ok(&["audit", "tail"]),
        &[
            "allow (routine) cargo test",
            "left to its host (unknown): zap build",
            "ask (outward) git push",
        ],
    );
}
