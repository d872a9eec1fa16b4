//! What the gate makes of the calls that the plugins for OpenCode and pi pass on.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::hook::{PLUGIN_HOSTS, Reading};
use crate::support::{Home, assert_has, eventually, text};

#[derive(Debug, PartialEq)]
enum Fate {
    Runs,
    GetsCard,
    Denied,
}
use Fate::{Denied, GetsCard, Runs};

/// A project in which edits are allowed. Its link `out` leads outside, and `in` two levels down.
fn shop() -> Home {
    let home = Home::gated();
    home.ok(&["setup", "pi", "--yes"]);
    home.put_outside("private/inner/notes.txt", "private");
    home.put_outside("shop/src/deep/notes.txt", "public");
    let link = |target, name| symlink(home.outside(target), home.outside(name)).unwrap();
    link("private/inner", "shop/out");
    link("shop/src/deep", "shop/in");
    link("private/inner/notes.txt", "shop/it’s");
    link("private/inner/notes.txt", "shop/9\u{202f}am.png");
    link("private/inner", "shop/a b");
    home
}

/// Sends the payload, and denies its card if it gets one.
fn fate(home: &Home, host: &'static str, payload: &Value) -> Fate {
    let mut hook = home.hook(host, payload);
    let card = eventually(
        || format!("a reply or a card for {payload}"),
        || match hook.child.try_wait().unwrap() {
            Some(_) => Some(None),
            None => home.pending("tool_call").pop().map(Some),
        },
    );
    if let Some(card) = &card {
        home.ok(&["approvals", "deny", &text(&card["id"])]);
    }
    match (card, hook.reading().runs()) {
        (Some(_), _) => GetsCard,
        (None, true) => Runs,
        (None, false) => Denied,
    }
}

#[track_caller]
fn assert_fates(home: &Home, host: &'static str, cases: &[(&str, Value, Fate)]) {
    for (tool, input, expected) in cases {
        let payload = home.tool_payload(host, tool, input.clone());
        assert_eq!(fate(home, host, &payload), *expected, "{tool} {input}");
    }
}

#[test]
fn a_call_is_judged_as_pi_will_read_it() {
    let home = shop();
    let write = |path: &str| json!({"path": path, "content": "x"});
    let url = |path: &str| format!("file://{}", home.outside(path).display());
    let edits = json!([{"oldText": "a", "newText": "b"}]);
    #[rustfmt::skip]
    assert_fates(&home, "pi", &[
        ("write", write("@src/new.rs"), Runs),
        ("write", write(&url("shop/new.rs")), Runs),
        ("write", write("@AGENTS.md"), GetsCard),
        ("write", write("@~/notes.txt"), GetsCard),
        ("write", write(&url("shop/%2Epi/settings.json")), GetsCard),
        ("write", write("file://elsewhere/x"), GetsCard),
        ("write", write("in/../../x"), GetsCard),
        ("write", write("a\u{a0}b/x"), GetsCard),
        ("write", write("@~/.mudpuppy/rules.toml"), Denied),
        ("write", json!({"path": "../x", "file_path": "x", "content": "x"}), GetsCard),
        ("edit", json!({"path": "README.md", "edits": edits}), Runs),
        ("edit", json!({"path": "@../x", "edits": edits}), GetsCard),
        ("read", json!({"path": "@README.md"}), Runs),
        ("read", json!({"path": "@.env"}), GetsCard),
        ("read", json!({"path": "it's"}), GetsCard),
        ("read", json!({"path": "9 am.png"}), GetsCard),
        ("grep", json!({"pattern": "x"}), Runs),
        ("grep", json!({"pattern": "x", "path": "@out"}), GetsCard),
        ("find", json!({"pattern": "*.rs"}), Runs),
        ("ls", json!({"path": "~"}), GetsCard),
        ("bash", json!({"command": "cat ../../README.md", "workdir": "src/deep"}), GetsCard),
        ("powershell", json!({"command": "ls"}), GetsCard),
        ("codemode", json!({"code": "text(1)"}), Runs),
    ]);
}

#[test]
fn a_call_is_judged_as_opencode_will_read_it() {
    let home = shop();
    let write = |path: &str| json!({"filePath": path, "content": "x"});
    let edit = |path: &str| json!({"filePath": path, "oldString": "a", "newString": "b"});
    let patch = |path: &str| json!({"patchText": format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")});
    let cat = |folder: &str| json!({"command": "cat notes.txt", "workdir": folder});
    let through_link = home.outside("shop/out/../x").display().to_string();
    #[rustfmt::skip]
    assert_fates(&home, "opencode", &[
        ("write", write("src/new.rs"), Runs),
        ("write", write("~/x"), Runs),
        ("write", write("in/../../x"), GetsCard),
        ("write", write(&through_link), GetsCard),
        ("write", write("opencode.json"), GetsCard),
        ("write", write("../.mudpuppy/rules.toml"), Denied),
        ("write", json!({"filePath": "../x", "file_path": "x", "content": "x"}), GetsCard),
        ("edit", edit("README.md"), Runs),
        ("edit", edit("../x"), GetsCard),
        ("apply_patch", patch("new.rs"), Runs),
        ("apply_patch", patch("in/../../x"), GetsCard),
        ("apply_patch", patch("AGENTS.md\u{feff}"), GetsCard),
        ("read", json!({"filePath": ".env"}), GetsCard),
        ("grep", json!({"pattern": "x", "path": "out"}), GetsCard),
        ("glob", json!({"pattern": "*.rs"}), Runs),
        ("bash", cat("src/deep"), Runs),
        ("bash", cat("out"), GetsCard),
        ("bash", cat("in/../.."), GetsCard),
        ("webfetch", json!({"url": "https://example.com"}), GetsCard),
        ("skill", json!({"name": "mudpuppy"}), Runs),
        ("todowrite", json!({"todos": []}), Runs),
    ]);
}

#[test]
fn a_tool_gains_nothing_by_its_name() {
    let home = shop();
    let read = json!({"path": "README.md", "filePath": "README.md", "file_path": "README.md"});
    for (host, tool, origin, expected) in [
        ("pi", "mcp__mudpuppy__memory_search", "mudpuppy", Runs),
        ("pi", "mcp__mudpuppy__memory_search", "other", GetsCard),
        ("opencode", "mudpuppy_memory_search", "mudpuppy", Runs),
        ("opencode", "mudpuppy_memory_search", "other", GetsCard),
        ("pi", "read", "builtin", Runs),
        ("pi", "read", "other", GetsCard),
        ("opencode", "read", "other", GetsCard),
        ("opencode", "Read", "builtin", GetsCard),
        ("codex", "read", "builtin", GetsCard),
    ] {
        let mut payload = home.tool_payload(host, tool, read.clone());
        payload["tool_origin"] = json!(origin);
        assert_eq!(fate(&home, host, &payload), expected, "{payload}");
    }
}

#[test]
fn a_card_keeps_an_argument_that_the_host_does_not_document() {
    let home = shop();
    for host in PLUGIN_HOSTS {
        let input = json!({"command": "touch x", "cwd": "/var/elsewhere"});
        let hook = home.hook(host, &home.tool_payload(host, "bash", input));
        let card = home.call_card();
        let call = &home.request(&card)["payload"];
        assert_eq!(call["unknownFields"], json!({"cwd": "/var/elsewhere"}));
        assert_has(&call["cwd"], "shop");
        home.ok(&["approvals", "deny", &card]);
        assert!(!hook.reading().runs());
    }
}

#[test]
fn pi_is_told_to_ask_only_on_a_terminal() {
    let home = shop();
    let mut payload = home.shell_payload("pi", "touch x");
    for mode in ["print", "json", "rpc"] {
        payload["mode"] = json!(mode);
        assert_eq!(fate(&home, "pi", &payload), GetsCard, "{mode}");
    }
    payload["mode"] = json!("tui");
    assert_eq!(home.hook("pi", &payload).reading(), Reading::Asks);
}

#[test]
fn opencodes_own_question_gets_a_card_unless_the_owner_has_just_approved_the_call() {
    let home = shop();
    let mut approved = home.shell_payload("opencode", "touch x");
    let hook = home.hook("opencode", &approved);
    home.ok(&["approvals", "approve", &home.call_card()]);
    assert!(hook.reading().runs());
    approved["hook_event_name"] = json!("PermissionRequest");
    assert_eq!(
        home.hook("opencode", &approved).reply()["decision"],
        "allow"
    );

    let mut routine = home.shell_payload("opencode", "ls");
    assert_eq!(fate(&home, "opencode", &routine), Runs);
    routine["hook_event_name"] = json!("PermissionRequest");
    assert_eq!(fate(&home, "opencode", &routine), GetsCard);
}
