//! The gate's steps and their order, on a scratch home.

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::super::event::HookEvent::{self, BeforeTool, PermissionRequest};
use super::super::payload::HookPayload;
use super::super::reply::{HookReply, ReplyFormat};
use super::super::watchdog::Watchdog;
use super::Gate;
use crate::base::config::{Config, Unattended};
use crate::base::model::{Actor, RequestStatus, RequestType};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::gate::policy::{Disk, PathContext};
use crate::domain::requests::{halt, queue};
use crate::domain::testing::{FakeTools, scratch_context};
use crate::hosts::host_named;
use crate::store::{self, DecisionRecord};

/// The policy neither allows nor denies this command.
const NEEDS_APPROVAL: &str = "git push";

const RULES: &str = r#"
[[rule]]
decision = "allow"
command = "make test"

[[rule]]
decision = "deny"
command = "make deploy"
reason = "not on Fridays"
"#;

struct GateFixture {
    folder: TempDir,
    context: Context,
    config: Config,
    listen_for_stop: fn() -> anyhow::Result<StopSignal>,
}

impl GateFixture {
    /// A home with a project beside it. A call that waits for the owner times out at once.
    fn new() -> Self {
        let (folder, context) = scratch_context();
        std::fs::create_dir_all(folder.path().join("shop/.git")).unwrap();
        std::fs::write(context.home.rules(), RULES).unwrap();
        let mut config = Config::default();
        config.gate.timeout.0 = Duration::ZERO;
        Self {
            folder,
            context,
            config,
            listen_for_stop: || Ok(StopSignal::default()),
        }
    }

    fn call_tool(&self, host: &str, event: HookEvent, tool: &str, input: Value) -> HookReply {
        let host = host_named(host);
        let payload = json!({
            "session_id": "s1",
            "cwd": self.folder.path().join("shop"),
            "tool_name": tool,
            "tool_input": input,
        });
        let payload: HookPayload = serde_json::from_value(payload).unwrap();
        let call = payload.call(host, None).unwrap();
        let gate = Gate {
            context: &self.context,
            config: &self.config,
            call: &call,
            paths: PathContext::new(
                &self.context.home,
                &self.config,
                call.cwd.as_ref(),
                Disk::Local,
            ),
            session: None,
            payload: &payload,
            is_host_gone: || false,
            format: ReplyFormat::new(host, event),
            route: format!("{event:?}"),
            watchdog: &Watchdog::disconnected(),
            listen_for_stop: self.listen_for_stop,
        };
        gate.decide().unwrap()
    }

    fn shell(&self, host: &str, event: HookEvent, command: &str) -> HookReply {
        self.call_tool(host, event, "Bash", json!({"command": command}))
    }

    /// Sends a command that has to wait, and runs `answer` on another thread once it does.
    fn shell_answered(&mut self, command: &str, answer: impl Fn(&Context) + Send) -> HookReply {
        self.config.gate.timeout.0 = Duration::from_secs(60);
        let home = self.context.home.clone();
        let reply = std::thread::scope(|scope| {
            scope.spawn(move || {
                let context = Context::open(&home, &FakeTools).unwrap();
                let waiting_call = || {
                    let mut calls = context.store.pending_of_type(RequestType::ToolCall)?;
                    Ok(calls.pop())
                };
                store::block_until(&home, waiting_call).unwrap();
                answer(&context);
            });
            self.shell("codex", BeforeTool, command)
        });
        self.config.gate.timeout.0 = Duration::ZERO;
        reply
    }

    /// Each call in the audit log as "DECISION by STEP".
    fn audited_calls(&self) -> Vec<String> {
        self.context.store.flush();
        let log = std::fs::read_to_string(self.context.home.audit_log()).unwrap_or_default();
        let mut calls = Vec::new();
        for line in log.lines() {
            let entry: Value = serde_json::from_str(line).unwrap();
            if entry["tool"] == "tool_call" {
                let decision = entry["output"]["decision"].as_str().unwrap();
                let step = entry["output"]["by"].as_str().unwrap();
                calls.push(format!("{decision} by {step}"));
            }
        }
        calls
    }

    fn rule_hits(&self) -> u32 {
        let hits = self.context.store.rule_hits().unwrap();
        hits.values().map(|(count, _)| count).sum()
    }
}

fn decide_waiting_call(context: &Context, status: RequestStatus, reason: Option<&str>) {
    let calls = context.store.pending_of_type(RequestType::ToolCall);
    let request = calls.unwrap().remove(0);
    let decision = DecisionRecord {
        status,
        by: &Actor::telegram(7),
        reason: reason.map(|reason| context.redactor().unwrap().mask(reason)),
        claims_work: false,
    };
    let decide = |tx: &store::Tx| queue::decide(tx, &request, &decision);
    context.store.write(decide).unwrap();
}

fn approve(context: &Context) {
    decide_waiting_call(context, RequestStatus::Approved, None);
}

fn halt_everything(context: &Context) {
    let halt = |tx: &store::Tx| halt::halt(tx, &Actor::system(), None);
    context.store.write(halt).unwrap();
}

#[track_caller]
fn assert_denied(reply: HookReply, expected_words: &str) {
    let HookReply::Deny(reason) = reply else {
        panic!("not denied: {reply:?}");
    };
    assert!(reason.contains(expected_words), "{reason}");
}

#[test]
fn the_policy_settles_what_it_can_without_asking() {
    for (command, expected) in [
        ("ls", "allow by policy"),
        ("make test", "allow by policy"),
        ("make deploy", "deny by policy"),
        ("mudpuppy resume", "deny by policy"),
    ] {
        let gate = GateFixture::new();
        let reply = gate.shell("codex", BeforeTool, command);
        assert_eq!(gate.audited_calls(), [expected], "{command}");
        let is_allowed = matches!(reply, HookReply::Allow(_));
        assert_eq!(is_allowed, expected.starts_with("allow"), "{command}");
    }
}

#[test]
fn a_command_given_as_words_is_judged_like_the_same_command_as_text() {
    let gate = GateFixture::new();
    for (words, expected) in [
        (json!(["ls", "--color=auto", "é"]), "allow by policy"),
        (json!(["sh", "-c", r#"echo 'a\b' "^""#]), "allow by policy"),
        (
            json!(["sh", "-c", r#"echo 'a\b' "^"; make deploy"#]),
            "deny by policy",
        ),
    ] {
        gate.call_tool("codex", BeforeTool, "shell", json!({"command": words}));
        assert_eq!(gate.audited_calls().last().unwrap(), expected, "{words}");
    }
}

#[test]
fn a_halt_comes_before_the_policy_and_before_an_earlier_answer() {
    let mut gate = GateFixture::new();
    gate.shell_answered(NEEDS_APPROVAL, approve);
    halt_everything(&gate.context);
    for command in ["ls", "make test", NEEDS_APPROVAL] {
        gate.shell("codex", PermissionRequest, command);
    }
    assert_eq!(gate.audited_calls()[1..], ["deny by halt"; 3]);
}

#[test]
fn a_halt_denies_a_waiting_call() {
    let mut gate = GateFixture::new();
    let reply = gate.shell_answered(NEEDS_APPROVAL, halt_everything);
    assert!(matches!(reply, HookReply::Deny(_)));
    assert_eq!(gate.audited_calls(), ["deny by halt"]);
}

#[test]
fn an_inert_tool_is_left_to_the_host() {
    let gate = GateFixture::new();
    let reply = gate.call_tool("claude", BeforeTool, "AskUserQuestion", json!({}));
    assert_eq!(reply, HookReply::NoObjection);
}

#[test]
fn with_nobody_there_only_a_host_that_enforces_it_is_told_to_ask() {
    for (host, event, expected) in [
        ("claude", BeforeTool, "ask by host"),
        ("gemini", BeforeTool, "deny by timeout"),
        ("codex", PermissionRequest, "ask by host"),
        ("codex", BeforeTool, "deny by timeout"),
        ("cursor", BeforeTool, "deny by timeout"),
    ] {
        let gate = GateFixture::new();
        let reply = gate.shell(host, event, NEEDS_APPROVAL);
        assert_eq!(gate.audited_calls(), [expected], "{host} {event:?}");
        assert_eq!(
            matches!(reply, HookReply::Ask(_)),
            expected == "ask by host"
        );
    }
}

#[test]
fn a_call_waits_for_the_owner_if_a_console_is_open() {
    let gate = GateFixture::new();
    let _console = disk::lock_shared(&gate.context.home.console_lock()).unwrap();
    let reply = gate.shell("claude", BeforeTool, NEEDS_APPROVAL);
    assert_denied(reply, "did not answer in time");
}

#[test]
fn a_call_waits_for_the_owner_if_the_settings_say_so() {
    let mut gate = GateFixture::new();
    gate.config.gate.unattended = Unattended::Wait;
    let reply = gate.shell("claude", BeforeTool, NEEDS_APPROVAL);
    assert_denied(reply, "did not answer in time");
}

#[test]
fn a_hook_that_is_stopped_while_it_waits_denies() {
    let mut gate = GateFixture::new();
    gate.config.gate.timeout.0 = Duration::from_secs(60);
    gate.listen_for_stop = || {
        let stop = StopSignal::default();
        stop.request();
        Ok(stop)
    };
    let reply = gate.shell("codex", BeforeTool, NEEDS_APPROVAL);
    assert_denied(reply, "was stopped");
}

#[test]
fn a_denial_reaches_the_agent_with_its_reason_and_leaves_no_pass() {
    let mut gate = GateFixture::new();
    let reply = gate.shell_answered(NEEDS_APPROVAL, |context| {
        decide_waiting_call(context, RequestStatus::Denied, Some("wrong\nbranch"));
    });
    assert_denied(reply, "wrong branch");
    gate.shell("codex", PermissionRequest, NEEDS_APPROVAL);
    assert_eq!(gate.audited_calls(), ["deny by owner", "ask by host"]);
}

#[test]
fn an_approval_covers_the_same_call_once_on_another_route() {
    let mut gate = GateFixture::new();
    let reply = gate.shell_answered(NEEDS_APPROVAL, approve);
    assert!(matches!(reply, HookReply::Allow(_)));
    for (event, command, expected) in [
        (BeforeTool, NEEDS_APPROVAL, "deny by timeout"),
        (PermissionRequest, "git push origin", "ask by host"),
        (PermissionRequest, NEEDS_APPROVAL, "allow by earlier_answer"),
        (PermissionRequest, NEEDS_APPROVAL, "ask by host"),
    ] {
        gate.shell("codex", event, command);
        assert_eq!(gate.audited_calls().last().unwrap(), expected);
    }
}

#[test]
fn a_rule_gets_one_hit_for_each_call_that_it_helps_to_settle() {
    let mut gate = GateFixture::new();
    gate.shell("codex", BeforeTool, "make test");
    gate.shell("codex", PermissionRequest, "make test");
    assert_eq!(gate.rule_hits(), 1);
    gate.shell_answered("make test && git push", approve);
    assert_eq!(gate.rule_hits(), 2);
}

#[test]
fn turning_the_audit_log_off_hides_only_routine_calls() {
    let mut gate = GateFixture::new();
    gate.config.security.audit_log = false;
    for command in ["ls", "make test", "make deploy"] {
        gate.shell("claude", BeforeTool, command);
    }
    assert_eq!(gate.audited_calls(), ["allow by policy", "deny by policy"]);
}
