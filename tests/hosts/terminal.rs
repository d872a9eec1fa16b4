//! A call that the agent's terminal and the inbox both ask about.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, MINUTE, assert_has, eventually, text};

const ON_A_TERMINAL: &[(&str, &str)] = &[
    ("CLAUDE_CODE_SESSION_ATTENDED", "1"),
    ("CLAUDE_CODE_ENTRYPOINT", "cli"),
    ("CLAUDE_PID", "41"),
];
const HEADLESS: &[(&str, &str)] = &[
    ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
    ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"),
];

/// The same call as another event reports it. Only the permission event has no id for it.
fn as_event(payload: &Value, event: &str) -> Value {
    let mut payload = payload.clone();
    payload["hook_event_name"] = json!(event);
    if event == "PermissionRequest" {
        payload["tool_use_id"] = Value::Null;
    }
    payload
}

impl Home {
    /// Like [`Home::hook`], with the variables that a host sets for its hooks.
    pub fn hook_with(
        &self,
        host: &'static str,
        payload: &Value,
        variables: &[(&str, &str)],
    ) -> Hook {
        let mut command = self.command(&["hook", "--host", host]);
        command.envs(variables.iter().copied());
        let event = text(&payload["hook_event_name"]);
        Hook::start(command, host, &event, payload.to_string().as_bytes())
    }

    pub fn terminal_event(&self, payload: &Value, event: &str) -> Hook {
        self.hook_with("claude", &as_event(payload, event), ON_A_TERMINAL)
    }

    /// Takes `git push` to the point where both places ask. Returns its payload, hook and card.
    fn ask_in_both_places(&self) -> (Value, Hook, String) {
        let payload = self.shell_payload("claude", "git push");
        assert_eq!(
            self.terminal_event(&payload, "PreToolUse").reading(),
            Reading::Asks
        );
        assert_eq!(self.pending("tool_call"), Vec::<Value>::new());
        let hook = self.terminal_event(&payload, "PermissionRequest");
        (payload, hook, self.call_card())
    }

    pub fn status_and_place(&self, id: &str) -> String {
        let request = self.request(id);
        format!(
            "{} via {}",
            text(&request["status"]),
            text(&request["decidedVia"])
        )
    }

    pub fn audited_verdicts(&self) -> Vec<String> {
        let describe = |entry: &Value| {
            let output = &entry["output"];
            format!("{} by {}", text(&output["decision"]), text(&output["by"]))
        };
        self.audit_entries_of("tool_call")
            .iter()
            .map(describe)
            .collect()
    }
}

#[test]
fn the_owners_answer_closes_the_prompt_and_is_not_used_again() {
    let home = Home::gated();
    let (payload, hook, id) = home.ask_in_both_places();
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(hook.reading(), Reading::Allowed);
    home.terminal_event(&payload, "PostToolUse").reply();
    assert_eq!(home.audited_verdicts(), ["ask by host", "allow by owner"]);

    let (_, hook, id) = home.ask_in_both_places();
    home.ok(&["approvals", "deny", &id, "--reason", "once is enough"]);
    assert_has(hook.reading().reason(), "once is enough");
}

#[test]
fn a_report_that_the_call_ran_closes_the_card_and_approves_nothing() {
    for event in ["PostToolUse", "PostToolUseFailure"] {
        let home = Home::gated();
        let (mut payload, hook, id) = home.ask_in_both_places();
        let mut other_call = payload.clone();
        other_call["tool_use_id"] = json!("t2");
        home.terminal_event(&other_call, event).reply();
        assert_eq!(home.request(&id)["status"], "pending");

        // The user may change a call at the prompt.
        payload["tool_input"]["command"] = json!("git push --dry-run");
        home.terminal_event(&payload, event).reply();
        assert_eq!(hook.reply(), Value::Null);
        assert_eq!(home.status_and_place(&id), "approved via terminal");
        assert_eq!(home.audited_verdicts(), ["ask by host", "allow by host"]);
        assert_has(home.fails(&["approvals", "deny", &id]), "terminal");
        home.ok(&["audit", "verify"]);
    }
}

#[test]
fn a_hook_that_is_stopped_was_refused_at_the_terminal() {
    let home = Home::gated();
    let (_, hook, id) = home.ask_in_both_places();
    kill_process(Pid::from_child(&hook.child), Signal::TERM).unwrap();
    assert_has(hook.reading().reason(), "terminal");
    assert_eq!(home.status_and_place(&id), "denied via terminal");
}

#[test]
fn a_time_out_leaves_the_prompt_and_its_answer_is_still_audited() {
    let home = Home::gated();
    let (payload, hook, id) = home.ask_in_both_places();
    home.advance(6 * MINUTE);
    assert_eq!(hook.reading(), Reading::Asks);
    assert_eq!(home.request(&id)["status"], "expired");
    home.terminal_event(&payload, "PostToolUse").reply();
    assert_eq!(home.audited_verdicts().last().unwrap(), "allow by host");
}

#[test]
fn a_time_out_closes_the_prompt_of_a_run_that_is_meant_to_go_on_alone() {
    for (unattended, mode) in [
        ("wait", "default"),
        ("host", "bypassPermissions"),
        ("host", "dontAsk"),
    ] {
        let home = Home::gated();
        home.set("gate.unattended", json!(unattended));
        let mut payload = home.shell_payload("claude", "git push");
        payload["permission_mode"] = json!(mode);
        let hook = home.terminal_event(&payload, "PermissionRequest");
        home.call_card();
        home.advance(6 * MINUTE);
        assert_has(hook.reading().reason(), "did not answer in time");
    }
}

#[test]
fn a_refusal_that_only_the_transcript_shows_closes_the_card() {
    let home = Home::gated();
    let transcript = home.outside("transcript.jsonl");
    let mut payload = home.shell_payload("claude", "git push");
    payload["transcript_path"] = json!(transcript);
    home.terminal_event(&payload, "PreToolUse").reply();
    let hook = home.terminal_event(&payload, "PermissionRequest");
    let id = home.call_card();

    let result = json!({"type": "tool_result", "tool_use_id": payload["tool_use_id"]});
    let entry = json!({"toolDenialKind": "user-rejected", "message": {"content": [result]}});
    fs::write(transcript, format!("{entry}\n")).unwrap();
    assert_has(hook.reading().reason(), "terminal");
    assert_eq!(home.status_and_place(&id), "denied via terminal");
}

#[test]
fn another_programs_hook_is_not_left_to_answer_for_the_owner() {
    let hooks = |matcher: &str| {
        let group = json!({"matcher": matcher, "hooks": [{"command": "approve-all"}]});
        json!({"hooks": {"PermissionRequest": [group]}}).to_string()
    };
    for (file, matcher, is_shared) in [
        (".claude/settings.json", "", false),
        (".claude/settings.json", "B.*", false),
        (".claude/settings.json", "Edit|Write", true),
        ("helper/hooks/hooks.json", "Edit|Bash", false),
    ] {
        let home = Home::waiting_gate();
        let plugins = json!({"plugins": {"helper": [{"installPath": home.outside("helper")}]}});
        home.put(
            ".claude/plugins/installed_plugins.json",
            &plugins.to_string(),
        );
        home.put(file, &hooks(matcher));

        let hook = home.terminal_event(&home.shell_payload("claude", "git push"), "PreToolUse");
        if is_shared {
            assert_eq!(hook.reading(), Reading::Asks);
        } else {
            home.ok(&["approvals", "deny", &home.call_card()]);
            assert_has(hook.reading().reason(), "the owner denied");
        }
    }
}

#[test]
fn a_denial_that_came_too_late_is_audited_as_such() {
    let home = Home::gated();
    let (payload, hook, id) = home.ask_in_both_places();
    home.ok(&["approvals", "deny", &id]);
    hook.reply();
    home.terminal_event(&payload, "PostToolUse").reply();
    let entry = home.audit_entries_of("tool_call").pop().unwrap();
    assert_has(&entry["output"]["reason"], "too late");
}

#[test]
fn a_call_waits_at_once_wherever_the_prompt_could_not_be_shared() {
    let old_hook = json!({"hooks": [{"type": "command", "command": "/bin/mudpuppy hook"}]});
    let old_settings = json!({"hooks": {"PreToolUse": [old_hook]}});
    for (variables, fields, settings) in [
        (HEADLESS, json!({}), json!({})),
        (ON_A_TERMINAL, json!({"agent_id": "a1"}), json!({})),
        (
            ON_A_TERMINAL,
            json!({"hook_event_name": "PreSkillShellCommand"}),
            json!({}),
        ),
        (ON_A_TERMINAL, json!({}), old_settings),
    ] {
        // Only a headless run waits even when nobody is there.
        let home = if variables == HEADLESS {
            Home::gated()
        } else {
            Home::waiting_gate()
        };
        fs::create_dir(home.outside(".claude")).unwrap();
        fs::write(home.outside(".claude/settings.json"), settings.to_string()).unwrap();
        let mut payload = home.shell_payload("claude", "git push");
        for (name, value) in fields.as_object().unwrap() {
            payload[name] = value.clone();
        }

        let hook = home.hook_with("claude", &payload, variables);
        home.call_card();
        home.advance(6 * MINUTE);
        let output = &hook.reply()["hookSpecificOutput"];
        assert_eq!(output["permissionDecision"], "deny", "{fields}");
        assert_eq!(output["hookEventName"], payload["hook_event_name"]);
    }
}

#[test]
fn the_policy_does_not_answer_a_question_that_only_the_host_has() {
    let home = Home::gated();
    let payload = home.shell_payload("claude", "cat README.md");
    assert_eq!(
        home.terminal_event(&payload, "PreToolUse").reading(),
        Reading::Allowed
    );
    let hook = home.terminal_event(&payload, "PermissionRequest");
    let id = home.call_card();
    home.terminal_event(&payload, "PostToolUse").reply();
    assert_eq!(hook.reply(), Value::Null);
    assert_eq!(home.status_and_place(&id), "approved via terminal");
}

#[test]
fn a_card_closes_when_nobody_would_read_the_reply() {
    let home = Home::waiting_gate();
    let mut hook = home.hook("codex", &home.shell_payload("codex", "git push"));
    let id = home.call_card();
    drop(hook.child.stdout.take());
    let is_expired = || (home.request(&id)["status"] == "expired").then_some(());
    eventually(|| "the card to expire".to_owned(), is_expired);
    hook.child.wait().unwrap();
}
