//! How each host's payloads are read.

use serde_json::{Value, json};

use super::super::event::HookEvent;
use super::{HookPayload, PromptAuthor};
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::home::Home;
use crate::base::testing::fuzz;
use crate::hosts::own_server::OwnServer;
use crate::hosts::{HOSTS, host_named};

const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";

fn payload(json: Value) -> HookPayload {
    serde_json::from_value(json).unwrap()
}

fn read_call(host: &str, json: Value) -> HostCall {
    let own_server = OwnServer {
        home: &Home::at("/home/ana/.mudpuppy".as_ref()).unwrap(),
        folder: "/shop".as_ref(),
        project: Some("/shop".as_ref()),
    };
    payload(json)
        .call(host_named(host), Some(&own_server))
        .unwrap()
}

fn tool_payload(tool: &str, input: &Value) -> Value {
    json!({
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "cwd": "/shop",
        "tool_name": tool,
        "tool_input": input,
    })
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn shell(command: &str) -> CallAction {
    let command = command.to_owned();
    CallAction::Shell { command }
}

fn read(paths: &[&str]) -> CallAction {
    let paths = strings(paths);
    CallAction::Read { paths }
}

fn list(paths: &[&str]) -> CallAction {
    let paths = strings(paths);
    CallAction::List { paths }
}

/// An edit of the file `a`. With no changes, it deletes the file.
fn edit(changes: &[(Option<&str>, &str)]) -> CallAction {
    let file = FileEdit {
        path: "a".to_owned(),
        changes: changes
            .iter()
            .map(|(old, new)| (old.map(str::to_owned), new.to_string()))
            .collect(),
        deletes: changes.is_empty(),
        ..FileEdit::default()
    };
    CallAction::Edit { files: vec![file] }
}

/// Checks a host's tools. Each host that borrows tool names has to read them in the same way.
#[track_caller]
fn assert_actions(table: &[(&str, Value, CallAction)]) {
    for (tool, input, expected) in table {
        for host in HOSTS.iter().filter(|host| host.borrows_tool_names()) {
            let call = read_call(host.name(), tool_payload(tool, input));
            assert_eq!(call.action, *expected, "{host:?}, {tool}, {input}");
        }
    }
}

#[test]
fn the_host_is_told_from_the_payload_and_the_flag() {
    let before_tool = json!({"hook_event_name": "BeforeTool", "turn_id": "4"});
    for (json, flag, expected) in [
        (json!({}), None, "claude"),
        (json!({"turn_id": "4"}), None, "codex"),
        (json!({"turn_id": null}), None, "claude"),
        (before_tool.clone(), None, "gemini"),
        (before_tool, Some("claude"), "claude"),
        (json!({"cursor_version": "3"}), None, "cursor"),
        (json!({"cursor_version": "3"}), Some("claude"), "cursor"),
        (json!({"cursor_version": null}), Some("codex"), "codex"),
    ] {
        let host = payload(json.clone()).host(flag.map(host_named));
        assert_eq!(host.name(), expected, "{json}, {flag:?}");
    }
}

#[test]
fn an_event_is_known_whichever_host_sends_it() {
    for (name, expected) in [
        ("PreToolUse", HookEvent::BeforeTool),
        ("pretooluse", HookEvent::BeforeTool),
        ("BeforeTool", HookEvent::BeforeTool),
        ("beforeShellExecution", HookEvent::BeforeTool),
        ("beforeMCPExecution", HookEvent::BeforeTool),
        ("beforeReadFile", HookEvent::BeforeTool),
        ("PermissionRequest", HookEvent::PermissionRequest),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("BeforeAgent", HookEvent::Prompt),
        ("beforeSubmitPrompt", HookEvent::Prompt),
        ("SessionStart", HookEvent::SessionStart),
        ("Stop", HookEvent::TurnEnd),
        ("AfterAgent", HookEvent::TurnEnd),
        ("afterAgentResponse", HookEvent::TurnEnd),
        ("PostToolUse", HookEvent::AfterTool),
        ("PreSkillShellCommand", HookEvent::BeforeTool),
        ("sessionEnd", HookEvent::SessionEnd),
        ("PreCompact", HookEvent::Other),
    ] {
        let payload = payload(json!({"hook_event_name": name}));
        for &host in HOSTS {
            assert_eq!(payload.event(host).unwrap(), expected, "{host:?}, {name}");
        }
    }
}

#[test]
fn a_payload_without_an_event_name_has_to_hold_a_call() {
    let host = host_named("claude");
    assert!(payload(json!({})).event(host).is_err());
    let bare_command = payload(json!({"command": "ls"}));
    assert_eq!(bare_command.event(host).unwrap(), HookEvent::BeforeTool);
    assert_eq!(bare_command.call(host, None).unwrap().action, shell("ls"));
}

#[test]
fn claudes_tools_are_read() {
    let replace = json!({"file_path": "a", "old_string": "x", "new_string": "y"});
    let replaced = (Some("x"), "y");
    let edits = json!({"file_path": "a", "edits": [replace, replace]});
    let write = json!({"file_path": "a", "content": "x"});
    let cell = json!({"notebook_path": "a", "new_source": "x"});
    let grep = json!({"path": "src", "glob": "**/*.{a,b}"});
    assert_actions(&[
        ("Bash", json!({"command": "ls"}), shell("ls")),
        ("Monitor", json!({"command": "ls"}), shell("ls")),
        ("Read", json!({"file_path": "a"}), read(&["a"])),
        ("NotebookRead", json!({"notebook_path": "a"}), read(&["a"])),
        ("Grep", grep, read(&["src", "src/.a", "src/.b"])),
        ("Glob", json!({"pattern": "*/a"}), list(&[".", "./_/a"])),
        ("LS", json!({"path": "src"}), list(&["src"])),
        ("Write", write, edit(&[(None, "x")])),
        ("Edit", replace.clone(), edit(&[replaced])),
        ("MultiEdit", edits, edit(&[replaced, replaced])),
        ("NotebookEdit", cell, edit(&[(Some(""), "x")])),
        ("TodoWrite", json!({}), CallAction::Inert),
    ]);
}

#[test]
fn codexs_tools_are_read() {
    let words = json!({"command": ["sh", "-c", "ls; pwd"]});
    let piped_patch = json!({"command": format!("apply_patch <<'EOF'\n{PATCH}\nEOF")});
    let added = edit(&[(None, "x\n")]);
    assert_actions(&[
        ("shell", words, shell("sh -c 'ls; pwd'")),
        ("exec_command", json!({"cmd": "ls"}), shell("ls")),
        ("apply_patch", json!({"command": PATCH}), added.clone()),
        ("apply_patch", json!(PATCH), added.clone()),
        ("Bash", piped_patch, added),
        ("view_image", json!({"path": "a"}), read(&["a"])),
        ("update_plan", json!({}), CallAction::Inert),
    ]);
}

#[test]
fn geminis_tools_are_read() {
    let replace = json!({"file_path": "a", "old_string": "x", "new_string": "y"});
    let write = json!({"file_path": "a", "content": "x"});
    let many = json!({"include": ["a", "../b"]});
    let search = json!({"dir_path": "src", "include": ".env"});
    assert_actions(&[
        ("run_shell_command", json!({"command": "ls"}), shell("ls")),
        ("read_file", json!({"absolute_path": "/a"}), read(&["/a"])),
        ("read_many_files", many, read(&[".", "./a", "./../b"])),
        ("grep_search", search, read(&["src", "src/.env"])),
        ("list_directory", json!({"dir_path": ""}), list(&["."])),
        ("write_file", write, edit(&[(None, "x")])),
        ("replace", replace, edit(&[(Some("x"), "y")])),
        ("ask_user", json!({}), CallAction::Inert),
    ]);
}

#[test]
fn cursors_tools_are_read() {
    let replace = json!({"path": "a", "old_string": "x", "new_string": "y"});
    let write = json!({"path": "a", "contents": "x"});
    assert_actions(&[
        ("Shell", json!({"command": "ls"}), shell("ls")),
        ("Write", write, edit(&[(None, "x")])),
        ("Write", replace.clone(), edit(&[(Some("x"), "y")])),
        ("StrReplace", replace, edit(&[(Some("x"), "y")])),
        ("Delete", json!({"target_file": "a"}), edit(&[])),
    ]);
}

#[test]
fn cursors_own_events_imply_their_tool() {
    let fields = json!({
        "command": "ls",
        "file_path": "a",
        "tool_name": "save",
        "tool_input": "{\"n\": 1}",
    });
    let input = json!({"n": 1});
    let mcp_call = CallAction::Other { input };
    for (event, tool, action) in [
        ("beforeShellExecution", "Shell", shell("ls")),
        ("beforeReadFile", "Read", read(&["a"])),
        ("beforeMCPExecution", "MCP:save", mcp_call),
    ] {
        let mut json = fields.clone();
        json["hook_event_name"] = json!(event);
        let call = read_call("cursor", json);
        assert_eq!(call.tool, tool);
        assert_eq!(call.action, action);
    }
}

#[test]
fn every_url_of_a_fetch_is_found() {
    for (tool, input, urls) in [
        ("WebFetch", json!({"url": "http://a"}), &["http://a"][..]),
        ("web_fetch", json!({"prompt": "(http://a)."}), &["http://a"]),
        (
            "web_fetch",
            json!({"prompt": "http://a,http://b", "url": "http://c"}),
            &["http://a,http://b", "http://b", "http://c"],
        ),
    ] {
        let action = read_call("gemini", tool_payload(tool, &input)).action;
        let urls = strings(urls);
        assert_eq!(action, CallAction::Fetch { urls, input });
    }
}

#[test]
fn a_known_tool_that_cannot_be_analysed_is_opaque() {
    for (tool, input) in [
        ("PowerShell", json!({"command": "ls"})),
        ("Bash", json!({"command": ["ls", 1]})),
        ("Bash", json!("ls")),
        ("Read", json!({"file": "a"})),
        ("Edit", json!({"file_path": "a", "new_string": "y"})),
        ("apply_patch", json!({"command": "not a patch"})),
        ("web_fetch", json!({"prompt": "no address"})),
    ] {
        let action = read_call("claude", tool_payload(tool, &input)).action;
        assert_eq!(action, CallAction::Opaque { input }, "{tool}");
    }
}

#[test]
fn only_tools_of_mudpuppys_own_server_are_its_own() {
    let no_extras = || json!({});
    let server = |name: &str| json!({"mcp_context": {"server_name": name}});
    let started_by =
        |command: &str| json!({"hook_event_name": "beforeMCPExecution", "command": command});
    let gemini_tool = "mcp_mudpuppy_soul_read";
    for (host, tool, mut json, is_own) in [
        ("claude", "mcp__mudpuppy__soul_read", no_extras(), true),
        ("claude", "mcp__mudpuppy__other", no_extras(), false),
        ("claude", "MCP:soul_read", no_extras(), false),
        ("codex", "mcp__mudpuppy__soul_read", no_extras(), true),
        ("gemini", gemini_tool, no_extras(), true),
        ("gemini", gemini_tool, server("mudpuppy"), true),
        ("gemini", gemini_tool, server("mudpuppy_soul"), false),
        ("cursor", "MCP:soul_read", no_extras(), true),
        ("cursor", "soul_read", started_by("/bin/mudpuppy mcp"), true),
        ("cursor", "soul_read", started_by("node mudpuppy"), false),
    ] {
        json["tool_name"] = json!(tool);
        let action = read_call(host, json.clone()).action;
        assert_eq!(action == CallAction::Own, is_own, "{host}, {json}");
    }
}

#[test]
fn a_call_runs_in_the_folder_that_the_payload_or_its_shell_tool_names() {
    let input = json!({"command": "ls", "workdir": "src"});
    for (json, expected) in [
        (tool_payload("Bash", &input), "/shop/src"),
        (tool_payload("Unknown", &input), "/shop"),
        (
            json!({"cwd": "", "workspace_roots": ["/root"], "command": "ls"}),
            "/root",
        ),
    ] {
        assert_eq!(read_call("codex", json).cwd, expected);
    }
}

#[test]
fn calls_share_a_session_only_if_the_host_names_one() {
    let named = json!({"command": "ls", "session_id": "s", "conversation_id": "c"});
    assert_eq!(read_call("cursor", named).session, "cursor:c");
    let unnamed = || read_call("claude", json!({"command": "ls", "session_id": ""})).session;
    assert_ne!(unnamed(), unnamed());
}

#[test]
fn a_prompt_is_a_humans_only_if_a_reliable_host_says_so() {
    use PromptAuthor::{Human, OnRecord, Program, Unverified};
    for (host, json, expected) in [
        ("claude", json!({"source": "user"}), Human),
        ("claude", json!({"source": "user", "agent_id": 1}), Program),
        ("claude", json!({"source": "sdk"}), Program),
        ("claude", json!({}), Unverified),
        ("claude", json!({"prompt_id": "p1"}), OnRecord),
        ("codex", json!({"source": "user"}), OnRecord),
        ("gemini", json!({"source": "user"}), Unverified),
    ] {
        let author = payload(json.clone()).prompt_author(host_named(host));
        assert_eq!(author, expected, "{host}, {json}");
    }
}

#[test]
fn fuzz_payloads() {
    let replace = json!({"old_string": "x", "new_string": "y"});
    let words = json!({"command": ["sh", "-c", "ls"], "workdir": "src"});
    let samples = [
        ("Bash", words),
        ("MultiEdit", json!({"file_path": "a", "edits": [replace]})),
        (
            "web_fetch",
            json!({"prompt": "see https://a.example,é://b"}),
        ),
        ("Grep", json!({"glob": "**/*.{a,b}", "path": "src"})),
        ("apply_patch", json!({"command": PATCH})),
    ];
    let samples = samples.map(|(tool, input)| tool_payload(tool, &input).to_string());
    fuzz(&samples.each_ref().map(String::as_str), |text| {
        let Ok(payload) = serde_json::from_str::<HookPayload>(text) else {
            return;
        };
        let Ok(call) = payload.call(payload.host(None), None) else {
            return;
        };
        let skips_policy = matches!(call.action, CallAction::Own | CallAction::Inert);
        assert!(!skips_policy, "{}", call.summary());
    });
}
