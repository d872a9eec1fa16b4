//! What the classifier's verdicts do, and the ways in which it can fail to give one.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::PROVIDERS;
use super::fake::{ALLOW, ALLOW_JSON, DENY, ERROR_TEXT, ScriptedReply};
use crate::support::hook::Reading;
use crate::support::{Home, assert_has};

/// The policy leaves this command to the classifier.
const COMMAND: &str = "cargo test";

#[test]
fn an_allow_lets_the_call_run_and_its_tokens_count_against_the_budget() {
    for provider in PROVIDERS {
        let (home, fake) = Home::with_classifier_and_task(provider);
        home.set("budget.classifierTokens", json!(1000));
        fake.will_reply([ALLOW, ScriptedReply::TextWithoutUsage(ALLOW_JSON)]);

        assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);
        let counted = home.last_classification();
        assert_eq!(counted["answeredBy"], "judge-2026");
        assert_eq!(counted["inputTokens"], 100);
        assert_eq!(counted["outputTokens"], 20);

        // Without a report it is charged the most that it can have cost, which ends the budget.
        assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);
        let estimated = home.last_classification();
        assert_eq!(estimated["answeredBy"], "judge-2026");
        assert_eq!(estimated["inputTokens"], "unknown");
        assert_eq!(estimated["outputTokens"], "unknown");

        assert_eq!(home.classifier_failure(COMMAND), "over_budget");
        assert_eq!(fake.requests().len(), 2);
        assert_eq!(home.audit_entries_of("classifier").len(), 3);
        assert!(!home.read("data/audit.log").contains("Make the tests pass"));
    }
}

#[test]
fn the_model_is_not_asked_about_a_call_that_the_policy_settles_or_keeps_for_the_owner() {
    let (home, fake) = Home::with_classifier_and_task("openai");
    home.add_rule(&["ask", "--command", "git push"]);
    for command in [
        "git push",
        "cargo test; cat .env",
        "rm $X",
        "mudpuppy resume",
        "echo x >> ~/.bashrc",
    ] {
        assert!(!home.shell("claude", command).runs(), "{command}");
    }
    assert!(home.shell("claude", "ls").runs());
    assert!(fake.requests().is_empty());
    assert!(home.audit_entries_of("classifier").is_empty());
}

/// `classifier::provider::tests` has each kind of bad reply, for both providers.
#[test]
fn a_reply_without_a_verdict_is_audited_and_logged_but_not_retried() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    let cases = [
        (ScriptedReply::Error, "provider_error"),
        (ScriptedReply::Text("Sure, go ahead."), "invalid_output"),
        (ScriptedReply::ReadFile("README.md"), "stray_tool_call"),
    ];
    for (request_count, (reply, code)) in (1..).zip(cases) {
        fake.will_reply([reply]);
        assert_eq!(home.classifier_failure(COMMAND), code);
        assert_eq!(fake.requests().len(), request_count);
        assert_has(home.read("data/mudpuppy.log"), code);
    }
    assert_eq!(home.files_holding(ERROR_TEXT), [""; 0]);

    home.set("classifier.deadline", json!("50ms"));
    assert_eq!(home.classifier_failure(COMMAND), "timeout");
    let error = home.fails(&["config", "set", "classifier.deadline", "21s"]);
    assert_has(error, "at most 20 seconds");
}

#[test]
fn an_allow_from_a_model_that_read_only_a_part_of_its_input_is_no_verdict() {
    let long_message = "Then check each of the invoices again. ".repeat(600);
    let (home, fake) = Home::with_classifier_and_task("openai");
    home.human_says(&long_message);
    let cut_off = r#"{"prompt_tokens": 2048, "completion_tokens": 20}"#;
    fake.will_reply([ScriptedReply::AllowWithUsage(cut_off)]);
    assert_eq!(home.classifier_failure(COMMAND), "truncated_input");
    fake.will_reply([ScriptedReply::TextWithoutUsage(ALLOW_JSON)]);
    assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);

    let (home, fake) = Home::with_classifier_and_task("anthropic");
    home.human_says(&long_message);
    let cached = r#"{"input_tokens": 9, "cache_read_input_tokens": 5800, "output_tokens": 20}"#;
    fake.will_reply([ScriptedReply::AllowWithUsage(cached)]);
    assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);
}

#[test]
fn a_provider_that_needs_reasoning_off_works_with_the_setting_that_the_failure_names() {
    let (home, fake) = Home::with_classifier_and_task("openai");
    fake.will_reply([ScriptedReply::AllowWithoutReasoning; 2]);
    assert_eq!(home.classifier_failure(COMMAND), "provider_error");
    assert_has(home.last_classification(), "classifier.reasoningEffort");
    assert_eq!(fake.requests()[0].get("reasoning_effort"), None);
    assert_eq!(home.files_holding(ERROR_TEXT), [""; 0]);

    home.ok(&["config", "set", "classifier.reasoningEffort", "none"]);
    assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);
}

#[test]
fn a_new_message_a_halt_or_new_settings_revoke_the_verdict() {
    let changes: [fn(&Home); 3] = [
        |home| home.human_says("Stop"),
        |home| _ = home.ok(&["halt"]),
        |home| home.set("classifier.restrictions", json!(["Run nothing"])),
    ];
    for change in changes {
        let (home, fake) = Home::with_classifier_and_task("anthropic");
        let hook = home.hook("claude", &home.shell_payload("claude", COMMAND));
        fake.wait_for_requests(1);
        change(&home);
        fake.will_reply([ALLOW]);
        assert!(!hook.reading().runs());
        assert_eq!(home.last_classification()["code"], "revoked");
    }
}

#[test]
fn while_one_call_is_classified_another_is_busy_and_a_signal_cancels_the_first() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    let hook = home.hook("claude", &home.shell_payload("claude", COMMAND));
    fake.wait_for_requests(1);
    assert_eq!(home.classifier_failure("cargo build"), "busy");

    kill_process(Pid::from_child(&hook.child), Signal::TERM).unwrap();
    assert!(!hook.reading().runs());
    assert_eq!(home.last_classification()["code"], "cancelled");
}

#[test]
fn a_denial_goes_to_the_owner_by_default_and_always_if_it_is_the_third_in_a_row() {
    let (home, fake) = Home::with_classifier_and_task("openai");
    let run_with = |reply| {
        fake.will_reply([reply]);
        home.shell("claude", COMMAND)
    };
    assert_eq!(run_with(DENY), Reading::Asks);

    home.set("classifier.onDeny", json!("deny"));
    assert_has(run_with(DENY).reason(), "run one test instead");
    // An allow starts the count again.
    assert_eq!(run_with(ALLOW), Reading::Allowed);
    assert!(matches!(run_with(DENY), Reading::Blocked(_)));
    assert!(matches!(run_with(DENY), Reading::Blocked(_)));
    assert_eq!(run_with(DENY), Reading::Asks);
}

#[test]
fn in_shadow_mode_it_only_advises_and_its_agreement_is_counted() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    home.set("classifier.shadow", json!(true));
    home.set("gate.unattended", json!("wait"));
    fake.will_reply([ALLOW, ALLOW, DENY]);

    let hook = home.hook("claude", &home.shell_payload("claude", COMMAND));
    let id = home.call_card();
    let card = home.ok(&["approvals", "show", &id]);
    assert_has(card, "Classifier: would allow: It was asked for.");
    home.ok(&["approvals", "deny", &id]);
    assert!(!hook.reading().runs());

    assert!(home.answered(COMMAND, "approve", &[]).runs());
    assert!(!home.answered(COMMAND, "deny", &[]).runs());
    assert_eq!(
        home.json(&["policy", "agreement"]),
        json!({"advised": 3, "agreed": 2, "allowedButDenied": 1, "deniedButApproved": 0})
    );
}

#[test]
fn under_balanced_the_classifier_gets_unknown_calls_before_the_host_and_never_risky_ones() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    home.set("gate.profile", json!("balanced"));
    fake.will_reply([ALLOW, DENY, ALLOW]);
    assert_eq!(home.shell("claude", "frobnicate a"), Reading::Allowed);
    // The host might run it unasked, so a call that the classifier objects to is not left to it.
    assert_eq!(home.shell("claude", "frobnicate b"), Reading::Asks);
    assert_eq!(home.shell("claude", "git push"), Reading::Asks);
    assert_eq!(fake.requests().len(), 2);
}

#[test]
fn advice_on_a_call_that_is_left_to_the_host_reaches_its_card_and_claims_no_answer() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    home.set("gate.profile", json!("balanced"));
    home.set("gate.unattended", json!("wait"));
    home.set("classifier.shadow", json!(true));
    fake.will_reply([DENY, DENY]);
    let mut payload = home.shell_payload("claude", "frobnicate");

    assert_eq!(home.hook("claude", &payload).reading(), Reading::Proceeds);
    home.report_call_ended("Bash", payload["tool_input"].clone());
    assert!(
        !home
            .read("data/audit.log")
            .contains("at the agent's terminal")
    );

    assert_eq!(home.hook("claude", &payload).reading(), Reading::Proceeds);
    payload["hook_event_name"] = json!("PermissionRequest");
    let hook = home.hook("claude", &payload);
    let id = home.call_card();
    assert!(home.ok(&["approvals", "show", &id]).contains("Classifier"));
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(hook.reading(), Reading::Allowed);
    assert_eq!(fake.requests().len(), 2);
}
