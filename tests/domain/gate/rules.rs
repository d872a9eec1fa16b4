//! Changing `rules.toml` by command and by hand. The cases of rule matching are unit tests.

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, MINUTE, assert_has, text};

#[test]
fn a_rule_takes_effect_when_it_is_added_and_leaves_no_trace_when_it_is_removed() {
    let home = Home::gated();
    let original = "\u{FEFF}# Mine\r\n";
    home.write("rules.toml", original);
    let command = "say 'a \"b\" c'";

    let id = home.add_rule(&["deny", "--command", command, "--reason", "too loud"]);
    assert_has(home.shell("codex", command).reason(), "too loud");

    home.ok(&["policy", "remove", &id]);
    assert_eq!(home.read("rules.toml"), original);
}

#[test]
fn a_rule_that_is_added_twice_is_written_and_audited_once() {
    let home = Home::gated();
    home.add_rule(&["allow", "--command", "make"]);
    let rules = home.read("rules.toml");
    let audited = home.audited_tools();

    home.add_rule(&["allow", "--command", "make"]);
    assert_eq!(home.read("rules.toml"), rules);
    assert_eq!(home.audited_tools(), audited);
}

#[test]
fn policy_add_can_name_a_tool_and_a_path() {
    let home = Home::gated();
    home.add_rule(&["deny", "--tool", "read", "--path", "src/**"]);
    assert_eq!(home.verdict("head src/main.rs"), "deny");
    assert_eq!(home.verdict("echo > src/main.rs"), "ask");
}

#[test]
fn a_rule_with_a_period_expires() {
    let home = Home::gated();
    home.add_rule(&["allow", "--domain", "docs.example", "--for", "1h"]);
    let payload = home.tool_payload("claude", "WebFetch", json!({"url": "https://docs.example"}));
    assert_eq!(home.hook("claude", &payload).reading(), Reading::Allowed);

    home.advance(61 * MINUTE);
    assert_eq!(home.hook("claude", &payload).reading(), Reading::Asks);
}

#[test]
fn a_broken_file_names_its_line_and_allows_nothing() {
    let home = Home::gated();
    let rules = "[[rule]]\ndecision = 'allow'\ncommand = 'make'\n[[rule]\n";
    home.write("rules.toml", rules);
    assert_has(home.fails(&["policy", "list"]), "line 4");
    assert_has(&home.policy_check("ls")["reason"], "line 4");
    assert_eq!(home.shell("claude", "make"), Reading::Asks);
    let reading = home.shell("claude", "mudpuppy resume");
    assert_has(reading.reason(), "only the owner may run");
}

#[test]
fn a_hand_edit_takes_effect_and_what_it_loosened_gets_a_card() {
    let home = Home::gated();
    let strict_rules = "[[rule]]\ndecision = 'deny'\ncommand = 'curl'\n";
    let config = home.read("config.json");
    let config = config.replace("\"bell\": true", "\"bell\": false");
    home.write("rules.toml", strict_rules);
    home.write("config.json", &config);
    assert_eq!(home.pending("file_drift").len(), 0, "nothing is looser");

    let loose_config = config.replace("\"requireApproval\": true", "\"requireApproval\": false");
    home.write("rules.toml", strict_rules.replace("deny", "allow"));
    home.write("config.json", loose_config);
    assert_eq!(home.verdict("curl x"), "allow");

    // A later change through mudpuppy must not hide the hand edit.
    home.set("console.mouse", json!(false));
    let cards = home.pending("file_drift");
    let summaries: Vec<_> = cards.iter().map(|card| text(&card["summary"])).collect();
    assert_eq!(
        summaries,
        [
            "config.json was loosened: heartbeat.requireApproval is off",
            "rules.toml was loosened: added: allow curl …; removed: deny curl …"
        ]
    );

    home.ok(&["approvals", "approve", &text(&cards[0]["id"])]);
    home.ok(&["approvals", "deny", &text(&cards[1]["id"])]);
    assert_eq!(home.read("rules.toml"), strict_rules);
    assert_eq!(home.pending("file_drift").len(), 0);
}
