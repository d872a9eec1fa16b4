//! Verdicts, and each way of having none.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::PROVIDERS;
use super::fake::{ALLOW, DENY, Say};
use crate::support::hook::Reading;
use crate::support::{Home, assert_has};

#[test]
fn an_allow_lets_the_call_through_and_is_accounted_for() {
    for provider in PROVIDERS {
        let (home, fake) = Home::tasked(provider);
        home.set("budget.classifierTokens", json!(1000));
        fake.will([Say::Text(ALLOW), Say::Uncounted(ALLOW)]);
        let bill = || {
            ["answeredBy", "inputTokens", "outputTokens"]
                .map(|field| home.last_classified()[field].clone())
        };
        assert_eq!(
            (home.shell("claude", "cargo test"), bill()),
            (
                Reading::Allowed,
                [json!("judge-2026"), json!(100), json!(20)]
            )
        );
        assert_eq!(
            (home.shell("claude", "cargo test"), bill()),
            (
                Reading::Allowed,
                [json!("judge-2026"), json!("unknown"), json!("unknown")]
            )
        );
        assert_eq!(
            (
                home.code_for("cargo test").as_str(),
                fake.requests().len(),
                home.calls("classifier").len()
            ),
            ("over_budget", 2, 3)
        );
        assert!(!home.read("data/audit.log").contains("Make the tests pass"));
    }
}

#[test]
fn it_is_not_asked_about_what_something_else_settles() {
    let (home, fake) = Home::tasked("openai");
    home.ok(&["policy", "add", "ask", "--command", "git push"]);
    for command in [
        "git push",
        "cargo test; cat .env",
        "rm $X",
        "mudpuppy resume",
        "echo x >> ~/.bashrc",
    ] {
        assert!(!home.shell("claude", command).runs());
    }
    assert!(home.shell("claude", "ls").runs());
    assert!(fake.requests().is_empty() && home.calls("classifier").is_empty());
}

#[test]
fn an_answer_that_is_no_verdict_has_its_code_and_is_not_retried() {
    for provider in PROVIDERS {
        let (home, fake) = Home::tasked(provider);
        let endings = [
            (Say::Error, "provider_error"),
            (Say::Cut, "truncated_output"),
            (Say::Long, "oversized_output"),
            (
                Say::Text(r#"{"decision": "deny", "decision": "allow", "reason": "x"}"#),
                "invalid_output",
            ),
            (Say::Call("read_evidence", "README.md"), "stray_tool_call"),
        ];
        for (count, (say, code)) in (1..).zip(endings) {
            fake.will([say]);
            assert_eq!(
                (home.code_for("cargo test").as_str(), fake.requests().len()),
                (code, count)
            );
        }
        home.set("classifier.deadline", json!("300ms"));
        assert_eq!(home.code_for("cargo test"), "timeout");
        assert_eq!(home.files_holding("words of the provider"), [""; 0]);
        assert_has(
            home.fails(&["config", "set", "classifier.deadline", "21s"]),
            "at most 20 seconds",
        );
    }
}

#[test]
fn what_happens_meanwhile_revokes_or_cancels_it_and_a_second_call_is_busy() {
    type Event = fn(&Home, Pid);
    let meanwhile: [(Event, &str); 4] = [
        (|home, _| home.says("Stop"), "revoked"),
        (|home, _| _ = home.ok(&["halt"]), "revoked"),
        (
            |home, _| home.set("classifier.restrictions", json!(["Run nothing"])),
            "revoked",
        ),
        (
            |_, hook| kill_process(hook, Signal::TERM).unwrap(),
            "cancelled",
        ),
    ];
    for (happens, code) in meanwhile {
        let (home, fake) = Home::tasked("anthropic");
        let hook = home.hook("claude", &home.shell_payload("claude", "cargo test"));
        fake.wait_for_request(1);
        assert_eq!(home.code_for("cargo build"), "busy");
        happens(&home, Pid::from_child(&hook.child));
        if code == "revoked" {
            fake.will([Say::Text(ALLOW)]);
        }
        assert!(!hook.reading().runs());
        assert_eq!(home.last_classified()["code"], code);
    }
}

#[test]
fn a_denial_comes_to_the_owner_or_the_third_in_a_row_does() {
    let (home, fake) = Home::tasked("openai");
    fake.will([DENY, DENY, ALLOW, DENY, DENY, DENY].map(Say::Text));
    assert_eq!(home.shell("claude", "cargo test"), Reading::Asks);
    home.set("classifier.onDeny", json!("deny"));
    assert_has(
        home.shell("claude", "cargo test").reason(),
        "run one test instead",
    );
    assert_eq!(
        [0; 4].map(|_| format!("{:?}", home.shell("claude", "cargo test"))[..4].to_owned()),
        ["Allo", "Bloc", "Bloc", "Asks"]
    );
}

#[test]
fn in_shadow_it_only_advises_and_its_agreement_is_counted() {
    let (home, fake) = Home::tasked("anthropic");
    home.set("classifier.shadow", json!(true));
    home.set("gate.unattended", json!("wait"));
    fake.will([ALLOW, ALLOW, DENY].map(Say::Text));
    let hook = home.hook("claude", &home.shell_payload("claude", "cargo test"));
    assert_has(
        home.ok(&["approvals", "show", &home.call_card()]),
        "Classifier: would allow: It was asked for.",
    );
    home.ok(&["approvals", "deny", &home.call_card()]);
    hook.reading().reason();
    assert!(
        home.answered("cargo test", "approve", &[]).runs()
            && !home.answered("cargo test", "deny", &[]).runs()
    );
    assert_eq!(
        home.json(&["policy", "agreement"]),
        json!({"advised": 3, "agreed": 2, "allowedButDenied": 1, "deniedButApproved": 0})
    );
}
