//! "For this session" and "Always" on a call's card.

use serde_json::json;

use super::fake::{Fake, SentMessage};
use super::{ADA, BOB, bot_with_project};
use crate::support::{Home, assert_has, assert_has_all};

const COMMAND: &str = "terraform-docs markdown table";
const PROPOSAL: &str = "from now on allow without asking:\n";
const ADD: &str = "Approve and add the rule";

fn rules_file(home: &Home) -> String {
    std::fs::read_to_string(home.path("rules.toml")).unwrap_or_default()
}

fn open_step(fake: &Fake, label: &str) -> SentMessage {
    let card = fake.wait_for(ADA, "Runs: ");
    assert_has(fake.tap_button(&card, label), "Read the rule");
    fake.wait_for(ADA, PROPOSAL)
}

/// The rule as the card spells it out.
fn shown_rule(card: &SentMessage) -> &str {
    let (_, proposal) = card.text.split_once(PROPOSAL).unwrap();
    proposal.lines().next().unwrap()
}

#[test]
fn always_adds_the_rule_that_was_shown_even_after_a_restart() {
    let (home, fake, daemon) = bot_with_project();
    let hook = home.command_hook("s1", COMMAND);
    let card = fake.wait_for(ADA, COMMAND);
    let choices = [
        "Approve once",
        "Deny",
        "For this session…",
        "Always…",
        "Deny with a reason…",
    ];
    assert_eq!(card.button_labels(), choices);

    let default = open_step(&fake, "Always…");
    assert_eq!(default.id, card.id);
    assert!(!rules_file(&home).contains("terraform-docs"));
    assert_has(shown_rule(&default), "terraform-docs markdown …");
    fake.tap_button(&default, "Narrower");
    let exact = fake.wait_for_button(ADA, "Wider");
    assert_has(shown_rule(&exact), COMMAND);
    let place = home.outside("shop").display().to_string();
    assert_has_all(&exact.text, &[COMMAND, &format!("Where: in {place}\n")]);
    daemon.terminate();
    let _daemon = home.daemon();

    assert_has(fake.tap_button(&exact, ADD), "Allowed");
    assert!(hook.reading().runs());
    let rule = format!("allow {} in {place}", shown_rule(&exact));
    fake.wait_for(ADA, &format!("Rule added: {rule}."));
    assert_has(rules_file(&home), &format!("{COMMAND}\"\nexact = true"));
    assert!(home.command_hook("s2", COMMAND).reading().runs());
    assert!(
        fake.wait_for(ADA, "Allowed by you")
            .button_labels()
            .is_empty()
    );
}

#[test]
fn a_rule_for_this_session_holds_in_no_other() {
    let (home, fake, _daemon) = bot_with_project();
    let hook = home.command_hook("s1", COMMAND);
    let step = open_step(&fake, "For this session…");
    assert_has(&step.text, "for this agent session (a day at most)");
    // The rule's day starts when it is added.
    home.advance(5_000);
    assert_has(fake.tap_button(&step, ADD), "Allowed");
    assert!(hook.reading().runs());
    assert!(home.command_hook("s1", COMMAND).reading().runs());

    let other = home.command_hook("s2", COMMAND);
    home.ok(&["approvals", "deny", &home.call_card()]);
    other.reading().reason();
}

#[test]
fn a_rule_that_was_not_shown_is_not_added_and_back_adds_none() {
    let (home, fake, _daemon) = bot_with_project();
    home.insert_paired_user(BOB);
    let hook = home.command_hook("s1", COMMAND);
    let step = open_step(&fake, "For this session…");
    let add = step.button_data(ADD);
    assert_has(fake.tap(BOB, BOB, &step, &add), "Only an approver");
    for (field, value, refusal) in [
        (2, "p0", "The rule has changed"),
        (2, "s9", "No such rule"),
        (2, "e0", "not one of mudpuppy's"),
        (3, "", "The rule has changed"),
    ] {
        let mut fields: Vec<&str> = add.split(':').collect();
        fields[field] = value;
        assert_has(fake.tap(ADA, ADA, &step, &fields.join(":")), refusal);
    }

    fake.tap_button(&step, "Back");
    let card = fake.wait_for_button(ADA, "Approve once");
    assert!(!card.text.contains(PROPOSAL));
    fake.tap_button(&card, "Approve once");
    assert!(hook.reading().runs());
    assert_has(fake.tap(ADA, ADA, &step, &add), "already approved");
    assert!(!rules_file(&home).contains("terraform-docs"));
}

#[test]
fn a_call_that_no_rule_can_allow_is_offered_none() {
    let (home, fake, _daemon) = bot_with_project();
    let input = json!({"command": COMMAND, "dangerouslyDisableSandbox": true});
    let hook = home.prompt_hook("Bash", input);
    let card = fake.wait_for(ADA, "No rule: ");
    let choices = ["Approve", "Deny", "Deny with a reason…"];
    assert_eq!(card.button_labels(), choices);
    let show_rule = format!("r:{}:p0", home.call_card());
    assert_has(fake.tap(ADA, ADA, &card, &show_rule), "No such rule");
    fake.tap_button(&card, "Deny");
    hook.reading().reason();
}

#[test]
fn a_rule_that_would_push_the_command_off_the_card_is_not_offered() {
    let (home, fake, _daemon) = bot_with_project();
    let command = format!("terraform-docs {}", "table ".repeat(40));
    let hook = home.command_hook("s1", &format!("{command} # {}", "x".repeat(3450)));
    let card = fake.wait_for_button(ADA, "Always…");
    let exact_rule = format!("r:{}:p0", home.call_card());
    assert_has(fake.tap(ADA, ADA, &card, &exact_rule), "too long to show");
    fake.tap_button(&card, "Approve once");
    assert!(hook.reading().runs());
}
