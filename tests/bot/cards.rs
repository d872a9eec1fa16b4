//! Cards on an approver's phone, and what a tap on their buttons does.

use serde_json::json;

use super::fake::{ApiFault, Fake};
use super::{ADA, BOB, GROUP, bot_with_approver, wait_until};
use crate::support::{DAY, SOUL, assert_has, eventually};

const OLD_TEXT: &str = "Explain at length";
/// It looks like markup, and has to arrive as it is.
const NEW_TEXT: &str = "Answer <b>first</b>";
const EDITS: &[(&str, &str)] = &[(OLD_TEXT, NEW_TEXT)];
const WRONG_REVISION: &str = "000000000000000000000000";

fn has_received_buttons(fake: &Fake, chat: i64) -> bool {
    let sent = fake.sent_to(chat);
    sent.iter().any(|sent| !sent.button_labels().is_empty())
}

#[test]
fn a_tap_decides_once_even_after_a_restart_and_the_card_says_so() {
    let (home, fake, daemon) = bot_with_approver();
    let id = home.agent().propose("Shorter answers", EDITS);
    let card = fake.wait_for(ADA, "+- Answer <b>first</b>, with background.");
    assert_eq!(
        card.button_labels(),
        ["Approve", "Deny", "Deny with a reason…"]
    );
    daemon.terminate();
    let _daemon = home.daemon();

    assert_has(fake.tap_button(&card, "Approve"), "updated SOUL.md");
    assert_has(home.soul(), NEW_TEXT);
    assert_eq!(home.request(&id)["decidedBy"], "owner:telegram:4815162342");
    let closed = fake.wait_for(ADA, "✓ Approved by you; done");
    assert_eq!(closed.id, card.id);
    assert!(closed.button_labels().is_empty());
    assert_has(fake.tap_button(&card, "Deny"), "already approved");
    assert_eq!(fake.sent_to(ADA).len(), 1, "the card was sent again");
}

#[test]
fn a_tap_counts_only_from_an_approver_in_private_for_that_revision() {
    let (home, fake, _daemon) = bot_with_approver();
    home.insert_paired_user(BOB);
    home.set("telegram.allowGroups", json!(true));
    let id = home.agent().propose("Shorter answers", EDITS);
    let card = fake.wait_for(ADA, "Shorter answers");
    let approve = card.button_data("Approve");

    let stranger = 31337;
    fake.tap_without_waiting(stranger, stranger, &card, &approve);
    assert_has(fake.tap(BOB, BOB, &card, &approve), "Only an approver");
    assert_has(fake.tap(ADA, GROUP, &card, &approve), "in a private chat");
    let no_revision = format!("a:{id}:");
    let answer = fake.tap(ADA, ADA, &card, &no_revision);
    assert_has(answer, "not one of mudpuppy's");
    let wrong_revision = format!("a:{id}:{WRONG_REVISION}");
    assert_has(fake.tap(ADA, ADA, &card, &wrong_revision), "has changed");
    fake.say(ADA, &format!("approve {id}"));
    home.ok(&["telegram", "approver", &ADA.to_string(), "--remove"]);
    assert_has(fake.tap_button(&card, "Approve"), "Only an approver");

    assert_eq!(home.request(&id)["status"], "pending");
    assert_eq!(home.soul(), SOUL);
    let answers = fake.state().tap_answers.len();
    assert_eq!(answers, 5, "the stranger must get no answer");
    assert!(!has_received_buttons(&fake, BOB));
    assert_has(
        home.read("data/mudpuppy.log"),
        "a tap on a card was refused",
    );
}

#[test]
fn a_stale_card_is_replaced_by_the_merged_one() {
    let (home, fake, _daemon) = bot_with_approver();
    home.agent().propose("Shorter answers", EDITS);
    let stale = fake.wait_for(ADA, "Shorter answers");
    home.edit_soul("Never send mail", "Never send post");
    assert_has(fake.tap_button(&stale, "Approve"), "has changed");
    assert_eq!(fake.wait_for(ADA, "out of date").id, stale.id);

    let merged = fake.wait_for(ADA, "this is the merged result");
    assert_has(fake.tap_button(&merged, "Approve"), "updated SOUL.md");
    let drift = fake.wait_for(ADA, "outside mudpuppy");
    assert_eq!(drift.button_labels(), ["Keep", "Revert"]);
}

#[test]
fn a_long_card_arrives_once_as_a_file_before_its_buttons() {
    let (home, fake, _daemon) = bot_with_approver();
    fake.break_method("senddocument", ApiFault::Temporary("no upload today"));
    let rules: String = (0..600)
        .map(|number| format!("- Rule {number}\n"))
        .collect();
    let proposal = json!({"file": "soul", "reason": "Many rules", "append": rules});
    let id = home.agent().queue("soul_propose_update", proposal);
    wait_until("the upload to fail", || fake.state().failed_calls > 0);
    assert!(!has_received_buttons(&fake, ADA));

    // The file arrives, but the message with the buttons has to be retried.
    fake.break_method("sendmessage", ApiFault::Temporary("not now"));
    fake.repair_method("senddocument");
    wait_until("the file", || !fake.sent_to(ADA).is_empty());
    let failed_uploads = fake.state().failed_calls;
    wait_until("the card to fail", || {
        fake.state().failed_calls > failed_uploads
    });
    let status = home.wait_for_bot_state("cannot send");
    assert_eq!(status["lastError"], "cannot send: not now");
    fake.repair_method("sendmessage");

    let card = fake.wait_for(ADA, "too long for a message");
    assert_eq!(card.button_labels().len(), 3);
    let sent = fake.sent_to(ADA);
    assert_eq!(sent.len(), 2, "expected one file and one card");
    assert!(sent[0].is_document);
    assert_has(&sent[0].text, "+- Rule 0\n");
    assert_has(&sent[0].text, "+- Rule 599\n");

    home.ok(&["approvals", "deny", &id]);
    let closed = fake.wait_for(ADA, "Denied on the command line");
    assert_eq!(closed.id, card.id);
}

#[test]
fn a_held_memory_is_confirmed_or_rejected() {
    let (home, fake, _daemon) = bot_with_approver();
    let mut agent = home.agent();
    for (order, label, status) in [
        ("Always use tabs", "Confirm", "confirmed"),
        ("Never ask first", "Not true", "rejected"),
    ] {
        let id = agent.call("memory_add", json!({"content": order}))["id"].to_string();
        let card = fake.wait_for(ADA, order);
        let wrong_revision = format!("c:{id}:{WRONG_REVISION}");
        assert_has(fake.tap(ADA, ADA, &card, &wrong_revision), "has changed");
        fake.tap_button(&card, label);
        assert_eq!(home.json(&["memory", "show", &id])["status"], status);
        assert_has(fake.tap_button(&card, "Confirm"), "is already");
    }
}

#[test]
fn outside_active_hours_only_a_card_that_blocks_an_agent_is_sent() {
    let (home, fake, _daemon) = bot_with_approver();
    // The test clock stands at noon.
    let evening = json!({"start": "18:00", "end": "22:00"});
    home.set("heartbeat.activeHours", evening);
    // The bot reads its settings between polls.
    fake.say(BOB, "hello");
    fake.wait_until_confirmed();

    let mut agent = home.agent();
    agent.propose("Shorter answers", EDITS);
    agent.ask("Deploy now?");
    fake.wait_for(ADA, "Deploy now?");
    // The proposal's card would be next, a second after the first.
    fake.wait_for_more_polls(3);
    assert_eq!(home.json(&["telegram", "status"])["undeliveredCards"], 1);

    home.advance(DAY / 4);
    // A change to the store makes the bot look at once, and not only after a few seconds.
    fake.say(BOB, "hello again");
    fake.wait_for(ADA, "Shorter answers");
}

#[test]
fn an_approver_gets_the_status_the_help_and_the_waiting_requests() {
    let (home, fake, daemon) = bot_with_approver();
    drop(daemon);
    home.agent().ask("Deploy now?");
    for command in ["/status", "/help", "/pending"] {
        fake.say(ADA, command);
    }
    let _daemon = home.daemon();
    fake.wait_for(ADA, "1 request waiting, 0 held in memory, 0 messages");
    fake.wait_for(ADA, "/pending:");
    fake.wait_for(ADA, "ask: Deploy now?");
}

#[test]
fn an_approver_decides_a_call_halts_and_vouches_for_a_terminal() {
    let (home, fake, _daemon) = bot_with_approver();
    home.set("security.presence", json!("terminal"));
    let hook = home.hook("claude", &home.shell_payload("claude", "git push"));
    let card = fake.wait_for(ADA, "Runs: git push");
    fake.wait_for(ADA, "! Outward: Pushes");
    fake.tap_button(&card, "Approve once");
    assert!(hook.reading().runs());

    fake.say(ADA, "/halt");
    fake.wait_for(ADA, "Halted");
    let without_terminal = home.run(&["resume"]);
    assert_eq!(without_terminal.code, Some(3));

    for (label, exit_code, is_halted) in [("Deny", 3, true), ("Approve", 0, false)] {
        let next_index = fake.sent_to(ADA).len();
        let mut terminal = home.on_terminal(&["resume"], (120, 10), &[("GEMINI_CLI", "1")]);
        let card = eventually(
            || "a card about the terminal".to_owned(),
            || fake.sent_to(ADA).get(next_index).cloned(),
        );
        assert_has(
            &card.text,
            "Let a terminal run as the owner: mudpuppy resume",
        );
        fake.tap_button(&card, label);
        assert_eq!(terminal.exit_code(), Some(exit_code));
        assert_eq!(home.json(&["status"])["halted"], is_halted);
    }
}
