//! A new allow rule releases the waiting calls that it covers, and no others.

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, assert_has, eventually, text, token};

/// Starts a hook, and waits for its card. Returns the hook and the id of its request.
fn wait_in_inbox(home: &Home, host: &'static str, mut payload: Value) -> (Hook, String) {
    let before = home.pending("tool_call").len();
    payload["tool_use_id"] = json!(format!("call{before}"));
    let hook = home.hook(host, &payload);
    let card = eventually(
        || format!("a card for {payload}"),
        || home.pending("tool_call").get(before).cloned(),
    );
    (hook, text(&card["id"]))
}

fn wait_with(home: &Home, command: &str) -> (Hook, String) {
    wait_in_inbox(home, "cursor", home.shell_payload("cursor", command))
}

fn deny(home: &Home, (hook, id): (Hook, String)) {
    home.ok(&["approvals", "deny", &id]);
    assert_has(hook.reading().reason(), "the owner denied");
}

#[test]
fn an_answer_for_good_releases_the_same_calls_and_the_console_counts_them() {
    for (profile, command) in [("strict", "cargo doc"), ("balanced", "git push origin x")] {
        for key in ["A", "S"] {
            let home = Home::waiting_gate();
            home.set("gate.profile", json!(profile));
            let same = [(); 3].map(|()| wait_with(&home, command));
            let other = wait_with(&home, "git push --force origin x");

            let console = home.console(200, 30);
            console.wait_for("A always");
            console.decide(key);
            console.decide("\r");
            console.wait_for("That released 2 waiting calls.");
            for (hook, _) in same {
                assert!(hook.reading().runs());
            }
            deny(&home, other);
        }
    }
}

#[test]
fn the_record_says_that_a_rule_decided_and_not_the_owner() {
    let home = Home::waiting_gate();
    let (hook, id) = wait_with(&home, "zap build");
    let added = home.json(&["policy", "add", "allow", "--command", "zap build"]);
    assert_eq!(added["released"], 1);
    assert!(hook.reading().runs());

    let request = home.json(&["approvals", "show", &id]);
    assert_eq!(request["status"], "approved");
    assert_eq!(request["decidedBy"], "mudpuppy");
    assert_has(&request["reason"], "rule `allow zap build …`");
    let card = home.ok(&["approvals", "show", &id]);
    assert_has(card, "released by a new rule");
    let entries = home.audit();
    let last = entries
        .iter()
        .rfind(|it| it["tool"] == "tool_call")
        .unwrap();
    assert_eq!(last["output"]["by"], "policy");
    assert_eq!(home.json(&["policy", "list"])[0]["hits"], 1);
    assert_eq!(home.json(&["policy", "replay"])["calls"], 0);
}

#[test]
fn a_call_is_judged_whole_and_unmasked() {
    let home = Home::waiting_gate();
    let (with_secret, _) = wait_with(&home, &format!("zap build {}", token()));
    let half_covered = wait_with(&home, "zap build && zap ship");
    // Only the hook can tell that this one matches, since its card has a mask in that place.
    let rule = format!(
        "[[rule]]\ndecision = 'allow'\ncommand = 'zap build {}'\n",
        token()
    );
    home.write("rules.toml", rule);
    assert!(with_secret.reading().runs());

    let output = home.ok(&["policy", "add", "allow", "--command", "zap build"]);
    assert!(!output.contains("released"), "{output}");
    deny(&home, half_covered);
}

#[test]
fn no_rule_releases_the_question_of_a_host_or_a_way_out_of_the_sandbox() {
    let home = Home::waiting_gate();
    home.add_rule(&["allow", "--command", "zap test"]);
    let asked_by_host = home.prompt_hook("Bash", json!({"command": "zap test"}));
    let asked_by_host = (asked_by_host, home.call_card());
    let mut escape = home.shell_payload("claude", "zap build");
    escape["tool_input"]["dangerouslyDisableSandbox"] = json!(true);
    let kept = [asked_by_host, wait_in_inbox(&home, "claude", escape)];
    let (covered, _) = wait_with(&home, "zap build");

    let added = home.json(&["policy", "add", "allow", "--tool", "*"]);
    assert_eq!(added["released"], 1);
    assert_ne!(covered.reading(), Reading::Asks);
    for call in kept {
        deny(&home, call);
    }
}

#[test]
fn a_call_that_the_terminal_asks_about_too_is_released() {
    let home = Home::gated();
    let hook = home.prompt_hook("Bash", json!({"command": "git push"}));
    home.call_card();
    let output = home.ok(&["policy", "add", "allow", "--command", "git push"]);
    assert_has(output, "That released 1 waiting call.");
    assert_eq!(hook.reading(), Reading::Allowed);
}
