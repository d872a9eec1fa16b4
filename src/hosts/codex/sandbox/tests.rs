use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::hosts::hook::payload::HookPayload;
use crate::hosts::host_named;

const HOME: &str = "/nowhere/ana/.mudpuppy";

fn entry(path: &str, access: &str) -> Value {
    json!({"path": {"type": "path", "path": path}, "access": access})
}

fn special(kind: &str) -> Value {
    json!({"path": {"type": "special", "value": {"kind": kind}}, "access": "read"})
}

/// The permissions as Codex 0.177.3 records them.
fn profile(more_entries: &[Value]) -> Value {
    let mut entries = vec![special("root"), entry("/nowhere/ana", "write")];
    entries.extend_from_slice(more_entries);
    json!({
        "type": "managed",
        "file_system": {"type": "restricted", "entries": entries},
        "network": "restricted",
    })
}

fn hiding() -> Value {
    profile(&[entry(HOME, "deny")])
}

fn turn(id: &str, profile: Value) -> Value {
    json!({"type": "turn_context", "payload": {"turn_id": id, "permission_profile": profile}})
}

fn applied(profile: Value) -> Value {
    let settings = json!({"permission_profile": profile});
    let record = json!({"type": "thread_settings_applied", "thread_settings": settings});
    json!({"type": "event_msg", "payload": record})
}

fn is_sure(event: &str, transcript: &[Value]) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    let lines: Vec<_> = transcript.iter().map(Value::to_string).collect();
    fs::write(&file, lines.join("\n")).unwrap();
    let payload = json!({
        "hook_event_name": event,
        "turn_id": "now",
        "transcript_path": file.path(),
        "tool_name": "Bash",
        "tool_input": {"command": "./till count"},
    });
    let payload: HookPayload = serde_json::from_value(payload).unwrap();
    let host = host_named("codex");
    let call = payload.call(host, None).unwrap();
    host.is_sure_to_sandbox(&payload, &call, Path::new(HOME))
}

#[test]
fn the_permissions_of_this_turn_have_to_hide_the_home() {
    let with = |key: &str, value: &str| {
        let mut profile = hiding();
        profile[key] = json!(value);
        profile
    };
    let denial = entry(HOME, "deny");
    let workspace = entry(&format!("{HOME}/workspace"), "write");
    for (profile, expected) in [
        (hiding(), true),
        (profile(&[]), false),
        (profile(&[denial.clone(), workspace]), false),
        (profile(&[denial, special("project_roots")]), false),
        (with("type", "disabled"), false),
        (with("network", "enabled"), false),
    ] {
        let transcript = [turn("now", profile.clone())];
        assert_eq!(is_sure("PreToolUse", &transcript), expected, "{profile}");
    }
}

#[test]
fn only_this_turn_counts_with_all_that_was_applied_during_it() {
    let now = || turn("now", hiding());
    let output = json!({"type": "response_item", "payload": {"output": now().to_string()}});
    for (transcript, expected) in [
        (
            vec![turn("before", profile(&[])), now(), applied(hiding())],
            true,
        ),
        (vec![turn("before", hiding())], false),
        (vec![now(), applied(profile(&[]))], false),
        (vec![turn("now", profile(&[])), applied(hiding())], false),
        (vec![output], false),
        (vec![], false),
    ] {
        assert_eq!(
            is_sure("PreToolUse", &transcript),
            expected,
            "{transcript:?}"
        );
    }
}

#[test]
fn a_permission_request_is_one_to_leave_the_sandbox() {
    assert!(!is_sure("PermissionRequest", &[turn("now", hiding())]));
}
