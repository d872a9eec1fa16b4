//! The balanced profile, and how the hook works with a host's own permissions.

use serde_json::{Value, json};

use crate::support::hook::Reading;
use crate::support::{Home, assert_has_all};

fn balanced_home() -> Home {
    let home = Home::waiting_gate();
    home.set("gate.profile", json!("balanced"));
    home
}

fn in_mode(home: &Home, mode: &str, command: &str) -> Value {
    let mut payload = home.shell_payload("claude", command);
    payload["permission_mode"] = json!(mode);
    payload
}

/// Sends the payload, denies the card that it has to raise, and checks that the call is blocked.
#[track_caller]
fn assert_raises_card(home: &Home, host: &'static str, payload: &Value) {
    let hook = home.hook(host, payload);
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert!(hook.reading().reason().contains("the owner denied"));
}

#[test]
fn a_home_is_strict_until_its_owner_says_otherwise() {
    let home = Home::gated();
    assert_eq!(home.verdict("cargo test"), "ask");
    assert_eq!(home.policy_check("frobnicate")["leftToHost"], Value::Null);
    let error = home.fails(&["config", "set", "gate.profile", "relaxed"]);
    assert_has_all(error, &["strict", "balanced"]);

    let mut agent = home.agent();
    let id = agent.queue(
        "config_set",
        json!({"path": "gate.profile", "value": "balanced"}),
    );
    assert_eq!(home.verdict("cargo test"), "ask");
    assert_has_all(
        home.ok(&["approvals", "show", &id]),
        &["controls what the agent may do"],
    );
}

#[test]
fn a_hand_edit_to_balanced_is_reported_once_and_is_no_warning_of_doctor() {
    let home = Home::gated();
    home.ok(&["status"]);
    let mut config: Value = serde_json::from_str(&home.read("config.json")).unwrap();
    config["gate"] = json!({"profile": " Balanced "});
    home.write("config.json", config.to_string());

    assert_eq!(home.verdict("cargo test"), "allow");
    assert_has_all(&home.pending("file_drift")[0]["summary"], &["gate.profile"]);
    assert!(
        !home
            .run(&["doctor"])
            .stdout
            .contains("default: gate.profile")
    );
}

#[test]
fn doctor_names_a_rule_that_covers_more_than_it_seems_to() {
    let home = Home::gated();
    let wide = home.add_rule(&["allow", "--command", "gh repo"]);
    home.add_rule(&["allow", "--command", "gh pr", "--effect", "inspect"]);
    home.add_rule(&["allow", "--command", "git push"]);
    home.add_rule(&["allow", "--command", "cargo test"]);
    let report = home.run(&["doctor"]).stdout;
    assert_eq!(report.matches("risky uses included").count(), 1, "{report}");
    assert_has_all(report, &[&format!("rule {wide} allows `gh repo …`")]);
}

#[test]
fn policy_check_names_the_effect_of_the_call_and_of_each_segment() {
    let home = balanced_home();
    let ruling = home.policy_check("cargo test && git push -f origin main");
    assert_eq!(ruling["effect"], "destructive");
    assert_eq!(ruling["description"], "Overwrites history on origin/main");
    assert_eq!(ruling["segments"][0]["effect"], "routine");
    assert_eq!(ruling["leftToHost"], Value::Null);

    let ruling = home.policy_check("cargo test && frobnicate");
    assert_eq!(ruling["decision"], "ask");
    assert_eq!(ruling["leftToHost"], true);
    let text = home.ok(&["policy", "check", "--cwd", "shop", "--", "frobnicate"]);
    assert_has_all(text, &["unknown: Runs frobnicate", "left to the host"]);
}

#[test]
fn routine_work_passes_in_every_host_and_the_audit_names_its_effect() {
    let home = balanced_home();
    assert_eq!(home.shell("claude", "cargo test"), Reading::Allowed);
    for host in ["codex", "gemini", "cursor", "opencode", "pi"] {
        assert!(
            home.shell(host, "git add src && git commit -m x").runs(),
            "{host}"
        );
    }
    let entry = &home.audit_entries_of("tool_call")[0];
    assert_eq!(entry["input"]["effect"], "routine");
    assert_has_all(&entry["input"]["description"], &["tests"]);
}

#[test]
fn an_unknown_call_is_left_to_a_host_that_can_hand_its_question_back() {
    let home = balanced_home();
    for host in ["claude", "codex"] {
        let mut payload = home.shell_payload(host, "frobnicate");
        assert_eq!(home.hook(host, &payload).reply(), Value::Null);
        let output = home.audit_entries_of("tool_call").pop().unwrap()["output"].take();
        assert_eq!(output["leftToHost"], true);

        payload["hook_event_name"] = json!("PermissionRequest");
        assert_raises_card(&home, host, &payload);
        let output = home.audit_entries_of("tool_call").pop().unwrap()["output"].take();
        assert_eq!(output["leftToHost"], Value::Null);
    }
}

#[test]
fn an_unknown_call_gets_a_card_where_nobody_else_would_ask() {
    let home = balanced_home();
    for host in ["gemini", "cursor", "opencode"] {
        assert_raises_card(&home, host, &home.shell_payload(host, "frobnicate"));
    }
    let mut skill_command = home.shell_payload("claude", "frobnicate");
    skill_command["hook_event_name"] = json!("PreSkillShellCommand");
    let hook = home.hook("claude", &skill_command);
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert_eq!(
        hook.reply()["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
}

#[test]
fn what_is_risky_or_cannot_be_read_asks_in_bypass_mode_too() {
    let home = balanced_home();
    for command in ["frobnicate; git push", "git push; echo 'unclosed"] {
        assert_raises_card(
            &home,
            "claude",
            &in_mode(&home, "bypassPermissions", command),
        );
    }
}

#[test]
fn no_allow_overrides_plan_mode_or_a_mode_that_refuses_what_is_not_listed() {
    let home = balanced_home();
    home.add_rule(&["allow", "--command", "frobnicate"]);
    for (mode, command, reading) in [
        ("plan", "git --no-pager fetch", Reading::Allowed),
        ("plan", "touch x", Reading::Proceeds),
        ("plan", "frobnicate", Reading::Proceeds),
        ("dontAsk", "cat README.md", Reading::Allowed),
        ("dontAsk", "touch x", Reading::Proceeds),
        ("dontAsk", "frobnicate", Reading::Allowed),
    ] {
        let hook = home.hook("claude", &in_mode(&home, mode, command));
        assert_eq!(hook.reading(), reading, "{command} in {mode}");
    }
}
