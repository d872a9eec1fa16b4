//! What each host is sent for each event and reply.

use serde_json::{Value, json};

use super::super::event::HookEvent::{
    self, BeforeTool, Other, PermissionRequest, Prompt, SessionStart, TurnEnd,
};
use super::HookReply::{self, NoObjection};
use super::ReplyFormat;
use crate::hosts::host_named;

/// The reason of each reply below, as the host receives it.
const REASON: &str = "mudpuppy: why";

/// In a table, this stands for printing nothing.
const NOTHING: Value = Value::Null;

fn allow() -> HookReply {
    HookReply::Allow("why".to_owned())
}

fn ask() -> HookReply {
    HookReply::Ask("why".to_owned())
}

fn deny() -> HookReply {
    HookReply::Deny("why".to_owned())
}

fn context() -> HookReply {
    HookReply::Context("Hello".to_owned())
}

fn pre_tool_use(decision: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": REASON,
    }})
}

fn permission(decision: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

fn session_context() -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Hello"}})
}

fn decision(word: &str) -> Value {
    json!({"decision": word, "reason": REASON})
}

fn cursor_denial() -> Value {
    json!({"permission": "deny", "user_message": REASON, "agent_message": REASON})
}

#[track_caller]
fn assert_renders(host: &str, table: &[(HookEvent, HookReply, Value)]) {
    for (event, reply, expected) in table {
        let rendered = ReplyFormat::new(host_named(host), *event).render(reply.clone());
        let rendered = rendered.unwrap_or(NOTHING);
        assert_eq!(rendered, *expected, "{host}, {event:?}, {reply:?}");
    }
}

#[test]
fn claude_takes_every_decision_before_a_tool() {
    let table = [
        (BeforeTool, NoObjection, NOTHING),
        (BeforeTool, allow(), pre_tool_use("allow")),
        (BeforeTool, ask(), pre_tool_use("ask")),
        (BeforeTool, deny(), pre_tool_use("deny")),
    ];
    assert_renders("claude", &table);
}

#[test]
fn codex_takes_only_a_denial_before_a_tool() {
    let table = [
        (BeforeTool, NoObjection, NOTHING),
        (BeforeTool, allow(), NOTHING),
        (BeforeTool, ask(), pre_tool_use("deny")),
        (BeforeTool, deny(), pre_tool_use("deny")),
    ];
    assert_renders("codex", &table);
}

#[test]
fn claude_and_codex_share_their_other_replies() {
    let allowed = permission(json!({"behavior": "allow"}));
    let denied = permission(json!({"behavior": "deny", "message": REASON}));
    let table = [
        (PermissionRequest, NoObjection, NOTHING),
        (PermissionRequest, allow(), allowed),
        (PermissionRequest, ask(), NOTHING),
        (PermissionRequest, deny(), denied),
        (Prompt, NoObjection, NOTHING),
        (Prompt, deny(), decision("block")),
        (SessionStart, NoObjection, NOTHING),
        (SessionStart, context(), session_context()),
        (TurnEnd, NoObjection, NOTHING),
        (Other, NoObjection, NOTHING),
    ];
    assert_renders("claude", &table);
    assert_renders("codex", &table);
}

#[test]
fn gemini_always_gets_an_object_and_is_never_told_to_allow() {
    let table = [
        (BeforeTool, NoObjection, json!({})),
        (BeforeTool, allow(), json!({})),
        (BeforeTool, ask(), decision("deny")),
        (BeforeTool, deny(), decision("deny")),
        (Prompt, NoObjection, json!({})),
        (Prompt, deny(), decision("deny")),
        (SessionStart, NoObjection, json!({})),
        (SessionStart, context(), session_context()),
        (TurnEnd, NoObjection, json!({})),
        (Other, NoObjection, json!({})),
    ];
    assert_renders("gemini", &table);
}

#[test]
fn cursor_is_told_to_allow_or_to_deny() {
    let blocked_prompt = json!({"continue": false, "user_message": REASON});
    let additional_context = json!({"additional_context": "Hello"});
    let table = [
        (BeforeTool, NoObjection, json!({"permission": "allow"})),
        (BeforeTool, allow(), json!({"permission": "allow"})),
        (BeforeTool, ask(), cursor_denial()),
        (BeforeTool, deny(), cursor_denial()),
        (Prompt, NoObjection, json!({"continue": true})),
        (Prompt, deny(), blocked_prompt),
        (SessionStart, NoObjection, json!({})),
        (SessionStart, context(), additional_context),
        (TurnEnd, NoObjection, json!({})),
        (Other, NoObjection, json!({})),
    ];
    assert_renders("cursor", &table);
}

#[test]
fn cursor_gets_both_formats_from_a_hook_in_claudes_settings() {
    let format = ReplyFormat {
        is_foreign_hook: true,
        ..ReplyFormat::new(host_named("cursor"), BeforeTool)
    };
    for (reply, word) in [(allow(), "allow"), (ask(), "deny"), (deny(), "deny")] {
        let rendered = format.render(reply).unwrap();
        assert_eq!(rendered["permission"], word);
        assert_eq!(
            rendered["hookSpecificOutput"],
            pre_tool_use(word)["hookSpecificOutput"]
        );
    }
    let undecided = format.render(NoObjection);
    assert_eq!(undecided, Some(json!({"permission": "allow"})));
}
