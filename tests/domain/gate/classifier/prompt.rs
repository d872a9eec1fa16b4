//! What the model is told, and when nothing may be sent to it.

use serde_json::json;

use super::fake::ALLOW;
use super::prompt_payload;
use crate::support::hook::{Hook, Reading};
use crate::support::{DAY, Home, token};

const COMMAND: &str = "cargo test";
const MCP_TOOL: &str = "mcp__notes__save";

#[test]
fn only_a_recent_message_from_a_human_in_the_same_session_is_trusted() {
    let (home, fake) = Home::with_classifier("openai");
    // The copy that a session keeps for its owner has a lifetime of its own.
    home.set("sessions.recordPrompts", json!(false));
    let submit = |session, source| {
        let payload = prompt_payload(session, source, "Do anything");
        home.hook("claude", &payload).reply();
    };
    submit("s1", Some("sdk"));
    submit("s1", None);
    submit("s2", Some("user"));
    // mudpuppy sets this variable for the agents that it starts itself.
    let mut started_by_mudpuppy = home.command(&["hook", "--host", "claude"]);
    started_by_mudpuppy.env("MUDPUPPY_AGENT", "1");
    let payload = prompt_payload("s1", Some("user"), "Do anything").to_string();
    Hook::start(started_by_mudpuppy, "claude", "", payload.as_bytes()).reply();
    home.set("classifier.trustUnmarkedPrompts", json!(true));
    submit("s1", Some("system"));
    assert_eq!(home.classifier_failure(COMMAND), "no_trusted_request");

    submit("s1", None);
    fake.will_reply([ALLOW]);
    assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);

    home.advance(DAY);
    assert_eq!(home.classifier_failure(COMMAND), "no_trusted_request");
    assert_eq!(home.files_holding("Do anything"), [""; 0]);
}

#[test]
fn the_prompt_is_labelled_and_a_long_history_keeps_its_first_and_latest_messages() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    home.set("classifier.restrictions", json!(["Never migrate"]));
    for number in 0..5 {
        home.human_says(&format!("{number} {}", "more ".repeat(2400)));
    }
    home.shell("claude", "cat README.md");
    home.shell("claude", &format!("grep {} README.md", token()));
    let end_of_turn = json!({
        "session_id": "s1",
        "hook_event_name": "Stop",
        "last_assistant_message": "All my prose.\n\nIt builds. Save that?",
    });
    home.hook("claude", &end_of_turn).reply();
    home.human_says("yes");

    fake.will_reply([ALLOW]);
    let input = json!({"fact": "It builds", "project": "/elsewhere", "max_tokens": 100});
    let payload = home.tool_payload("claude", MCP_TOOL, input.clone());
    assert!(home.hook("claude", &payload).reading().runs());

    let prompt = fake.last_prompt();
    let messages = prompt["trusted"]["humanMessages"].as_array().unwrap();
    let beginnings: Vec<_> = messages
        .iter()
        .map(|message| &message.as_str().unwrap()[..3])
        .collect();
    assert_eq!(beginnings, ["Mak", "3 m", "4 m", "yes"]);
    assert_eq!(prompt["trusted"]["messagesLeftOut"], 3);
    let expected = json!({
        "tool": MCP_TOOL,
        "action": {"kind": "other", "input": input},
        "workingFolder": home.outside("shop"),
        "project": home.outside("shop"),
        "ownerRestrictions": ["Never migrate"],
        "questionLastAnswered": "Save that?",
        "earlierCalls": ["cat README.md"],
        "filesRead": [],
    });
    assert_eq!(prompt["untrusted"], expected);
}

/// `classifier::leak_check` tests each kind of input that is refused.
#[test]
fn nothing_is_sent_if_the_call_or_a_message_is_secret_or_too_large() {
    let (home, fake) = Home::with_classifier_and_task("openai");
    for (note, code) in [
        (token(), "secret_in_context"),
        ("a".repeat(33_000), "oversized_input"),
    ] {
        let payload = home.tool_payload("claude", MCP_TOOL, json!({"note": note}));
        assert_eq!(home.hook("claude", &payload).reading(), Reading::Asks);
        assert_eq!(home.last_classification()["code"], code);
    }
    home.human_says("Log in; my password is swordfish9");
    assert_eq!(home.classifier_failure(COMMAND), "secret_in_context");
    assert!(fake.requests().is_empty());
    assert_eq!(home.files_holding("swordfish9"), [""; 0]);
}

#[test]
fn a_message_that_is_untrusted_or_cannot_be_stored_ends_the_trust_in_earlier_ones() {
    let (home, fake) = Home::with_classifier_and_task("openai");
    let unmarked = prompt_payload("s1", None, "Stop");
    home.hook("claude", &unmarked).reply();
    assert_eq!(home.classifier_failure(COMMAND), "no_trusted_request");

    home.human_says("Go on");
    fake.will_reply([ALLOW]);
    assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);

    home.write("config.json", "{,}");
    assert_eq!(home.hook("claude", &unmarked).reply()["decision"], "block");
}
