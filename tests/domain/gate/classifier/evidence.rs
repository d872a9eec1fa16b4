//! The files that the model may ask to read.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::PROVIDERS;
use super::fake::ScriptedReply::ReadFile;
use super::fake::{ALLOW, FakeProvider};
use crate::support::Home;
use crate::support::hook::Reading;

/// Of all the paths in it, only the first three may be shown to the model.
const COMMAND: &str = "./a.sh b.sh c.sh big.sh keyed.sh my-secret.sh twin.sh link.sh ../far.sh src";

fn home_with_scripts(provider: &str) -> (Home, FakeProvider) {
    let (home, fake) = Home::with_classifier_and_task(provider);
    let shop = home.outside("shop");
    for (name, content) in [
        ("a.sh", "echo a"),
        ("b.sh", "echo b"),
        ("c.sh", "echo c"),
        ("big.sh", &"#".repeat(8193)),
        ("keyed.sh", "TOKEN=hunter2"),
        ("my-secret.sh", "echo"),
        ("twin.sh", "echo"),
        ("../far.sh", "echo"),
    ] {
        fs::write(shop.join(name), content).unwrap();
    }
    symlink("a.sh", shop.join("link.sh")).unwrap();
    fs::hard_link(shop.join("twin.sh"), home.outside("twin.sh")).unwrap();
    (home, fake)
}

/// Returns null if the request has no tool.
fn offered_files(request: &Value) -> Value {
    let tool = &request["tools"][0];
    let openai_schema = &tool["function"]["parameters"];
    let schema = tool.get("input_schema").unwrap_or(openai_schema);
    schema["properties"]["path"]["enum"].clone()
}

#[test]
fn the_model_may_read_two_of_the_offered_files_and_then_has_no_tool() {
    for provider in PROVIDERS {
        let (home, fake) = home_with_scripts(provider);
        fake.will_reply([ReadFile("a.sh"), ReadFile("b.sh"), ALLOW]);
        assert_eq!(home.shell("claude", COMMAND), Reading::Allowed);
        assert_eq!(
            fake.last_prompt()["untrusted"]["filesRead"],
            json!([{"path": "a.sh", "content": "echo a"}, {"path": "b.sh", "content": "echo b"}])
        );
        let offers: Value = fake.requests().iter().map(offered_files).collect();
        let expected = json!([["a.sh", "b.sh", "c.sh"], ["b.sh", "c.sh"], null]);
        assert_eq!(offers, expected);
        assert_eq!(home.audit_entries_of("classifier").len(), 1);
        assert_eq!(home.last_classification()["inputTokens"], 300);
    }
}

#[test]
fn asking_for_a_third_file_or_one_that_is_not_offered_gives_no_verdict() {
    let (home, fake) = home_with_scripts("anthropic");
    fake.will_reply(["a.sh", "b.sh", "c.sh"].map(ReadFile));
    assert_eq!(home.classifier_failure(COMMAND), "evidence_limit");
    fake.will_reply([ReadFile("README.md")]);
    assert_eq!(home.classifier_failure(COMMAND), "evidence_unavailable");
}

#[test]
fn changing_a_file_after_it_was_read_voids_the_verdict() {
    let (home, fake) = home_with_scripts("openai");
    let hook = home.hook("claude", &home.shell_payload("claude", COMMAND));
    fake.will_reply([ReadFile("a.sh")]);
    fake.wait_for_requests(2);
    fs::write(home.outside("shop/a.sh"), "rm -rf src").unwrap();
    fake.will_reply([ALLOW]);
    assert_eq!(hook.reading(), Reading::Asks);
    assert_eq!(home.last_classification()["code"], "evidence_unavailable");
}

#[test]
fn a_file_that_is_swapped_for_a_symlink_after_the_offer_is_not_read() {
    let (home, fake) = home_with_scripts("openai");
    let hook = home.hook("claude", &home.shell_payload("claude", COMMAND));
    fake.wait_for_requests(1);
    fs::remove_file(home.outside("shop/a.sh")).unwrap();
    symlink("../far.sh", home.outside("shop/a.sh")).unwrap();
    fake.will_reply([ReadFile("a.sh")]);
    assert_eq!(hook.reading(), Reading::Asks);
    assert_eq!(home.last_classification()["code"], "evidence_unavailable");
}
