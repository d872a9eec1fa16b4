//! What a strict home is told that the balanced profile would have spared it.

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, MINUTE, assert_has};

const ESTIMATE: &str =
    "balanced would have spared 4 of your last 6 prompts, and allowed 1 that you denied";
const COMMAND: &str = "mudpuppy config set gate.profile balanced";

/// Three prompts were at the host's own prompt, and three were cards.
fn home_with_history() -> Home {
    let home = Home::gated();
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
    // A host that reports one call twice has still asked only once.
    for command in ["cargo test", "cargo test", "zap build"] {
        assert_eq!(home.shell("claude", command), Reading::Asks);
    }
    let write = json!({"file_path": "src/new file.rs", "content": ""});
    let payload = home.tool_payload("claude", "Write", write);
    assert_eq!(home.hook("claude", &payload).reading(), Reading::Asks);

    home.advance(MINUTE);
    home.set("gate.unattended", json!("wait"));
    home.answered("cargo test", "approve", &["--always"]);
    home.answered("cargo build", "deny", &[]);
    home.answered("git push", "approve", &[]);
    home
}

#[test]
fn doctor_tells_a_strict_home_and_no_other() {
    assert!(!Home::gated().ok(&["doctor"]).contains("balanced would"));

    let home = home_with_history();
    let report = home.ok(&["doctor"]);
    assert_has(&report, ESTIMATE);
    assert_has(&report, COMMAND);

    home.set("gate.profile", json!("balanced"));
    assert!(!home.ok(&["doctor"]).contains("balanced would"));
}

#[test]
fn the_rules_panel_tells_it_until_the_profile_changes() {
    let home = home_with_history();
    let console = home.console(220, 30);
    console.press("5");
    console.wait_for("saves 4 prompts");
    console.press("g");
    assert_has(console.wait_for(ESTIMATE), COMMAND);

    home.set("gate.profile", json!("balanced"));
    console.wait_for("rules.toml line");
}

#[test]
fn the_rules_panel_estimates_again_each_time_that_it_is_opened() {
    let home = home_with_history();
    let console = home.console(220, 30);
    console.press("5");
    console.wait_for("saves 4 prompts");

    console.press("1");
    home.answered("cargo check", "approve", &[]);
    console.press("5");
    console.wait_for("saves 5 prompts");
}
