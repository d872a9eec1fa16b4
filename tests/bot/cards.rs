//! Deciding from the phone.

use serde_json::json;

use super::{ADA, BOB, with_approver};
use crate::support::{DAY, SOUL, assert_has, eventually};

const EDIT: (&str, &str) = ("Explain at length", "Answer <b>first</b>");

#[test]
fn a_tap_decides_once_even_after_a_restart_and_the_card_says_so() {
    let (home, fake, daemon) = with_approver();
    let id = home.agent().propose("Shorter answers", &[EDIT]);
    let card = fake.wait_for(ADA, "+- Answer <b>first</b>, with background.");
    assert_eq!(card.buttons(), ["Approve", "Deny"]);
    daemon.terminate();
    let _daemon = home.daemon();

    assert_has(
        fake.tap(ADA, ADA, &card, &card.data("Approve")),
        "SOUL.md is written",
    );
    assert_has(home.soul(), EDIT.1);
    assert_eq!(home.request(&id)["decidedBy"], "owner:telegram:4815162342");
    let closed = fake.wait_for(ADA, "approved by owner:telegram");
    assert_eq!((closed.id, closed.buttons().len()), (card.id, 0));
    assert_has(
        fake.tap(ADA, ADA, &card, &card.data("Deny")),
        "already approved",
    );
    assert_eq!(
        fake.sent_to(ADA)
            .iter()
            .filter(|sent| sent.text.contains("Shorter answers"))
            .count(),
        1
    );
}

#[test]
fn a_tap_counts_only_from_an_approver_in_private_for_that_revision() {
    let (home, fake, _daemon) = with_approver();
    home.pair(&fake, BOB);
    home.set("telegram.allowGroups", json!(true));
    let id = home.agent().propose("Shorter answers", &[EDIT]);
    let card = fake.wait_for(ADA, "Shorter answers");
    let approve = card.data("Approve");
    fake.press(31337, 31337, &card, &approve);
    assert_has(fake.tap(BOB, BOB, &card, &approve), "Only an approver");
    assert_has(fake.tap(ADA, -77, &card, &approve), "in a private chat");
    assert_has(
        fake.tap(ADA, ADA, &card, &format!("a:{id}:")),
        "not one of mudpuppy's",
    );
    assert_has(
        fake.tap(ADA, ADA, &card, &format!("a:{id}:{}", "0".repeat(24))),
        "has changed",
    );
    fake.say(ADA, &format!("approve {id}"));
    home.ok(&["telegram", "approver", &ADA.to_string(), "--remove"]);
    assert_has(fake.tap(ADA, ADA, &card, &approve), "Only an approver");
    assert_eq!(
        (
            &home.request(&id)["status"],
            home.soul().as_str(),
            fake.state().tap_answers.len()
        ),
        (&json!("pending"), SOUL, 5)
    );
    assert!(
        fake.sent_to(BOB)
            .iter()
            .all(|sent| sent.buttons().is_empty())
    );
}

#[test]
fn a_card_that_went_stale_is_replaced_by_the_merged_one() {
    let (home, fake, _daemon) = with_approver();
    home.agent().propose("Shorter answers", &[EDIT]);
    let old = fake.wait_for(ADA, "Shorter answers");
    home.edit_soul("Never send mail", "Never send post");
    assert_has(
        fake.tap(ADA, ADA, &old, &old.data("Approve")),
        "has changed",
    );
    assert_eq!(fake.wait_for(ADA, "out of date").id, old.id);
    let new = fake.wait_for(ADA, "this is the merged result");
    assert_has(fake.tap(ADA, ADA, &new, &new.data("Approve")), "is written");
    assert_eq!(
        fake.wait_for(ADA, "outside mudpuppy").buttons(),
        ["Keep", "Revert"]
    );
}

#[test]
fn a_long_card_comes_whole_as_a_file_before_any_button() {
    let (home, fake, _daemon) = with_approver();
    fake.fault(
        "senddocument",
        Some(super::fake::Fault::Answer(200, "no upload today")),
    );
    let long: String = (0..600)
        .map(|number| format!("- Rule {number}\n"))
        .collect();
    let id = home.agent().queue(
        "soul_propose_update",
        json!({"file": "soul", "reason": "Many rules", "append": long}),
    );
    eventually(String::new, || (fake.state().refusals > 0).then_some(()));
    assert!(
        fake.sent_to(ADA)
            .iter()
            .all(|sent| sent.buttons().is_empty())
    );
    fake.fault(
        "sendmessage",
        Some(super::fake::Fault::Answer(200, "not now")),
    );
    fake.fault("senddocument", None);
    eventually(String::new, || {
        (home.json(&["telegram", "status"])["lastError"] == "cannot send: not now").then_some(())
    });
    fake.fault("sendmessage", None);
    let card = fake.wait_for(ADA, "too long for a message");
    let file = &fake.sent_to(ADA)[card.id - 2];
    assert!(
        file.is_document
            && file.text.contains("+- Rule 0\n")
            && file.text.contains("+- Rule 599\n")
            && card.buttons().len() == 2
    );
    assert_eq!(
        fake.sent_to(ADA)
            .iter()
            .filter(|sent| sent.is_document)
            .count(),
        1
    );
    home.ok(&["approvals", "deny", &id]);
    assert_eq!(
        fake.wait_for(ADA, "denied by owner:tester via cli").id,
        card.id
    );
}

#[test]
fn a_held_memory_is_confirmed_or_called_untrue() {
    let (home, fake, _daemon) = with_approver();
    for (order, label, status) in [
        ("Always use tabs", "Confirm", "confirmed"),
        ("Never ask first", "Not true", "rejected"),
    ] {
        let id = &home.agent().call("memory_add", json!({"content": order}))["id"].to_string();
        let card = fake.wait_for(ADA, order);
        assert_has(
            fake.tap(ADA, ADA, &card, &format!("c:{id}:{}", "0".repeat(24))),
            "has changed",
        );
        fake.tap(ADA, ADA, &card, &card.data(label));
        assert_eq!(home.json(&["memory", "show", id])["status"], status);
        assert_has(
            fake.tap(ADA, ADA, &card, &card.data("Confirm")),
            "is already",
        );
    }
}

#[test]
fn outside_active_hours_only_what_blocks_an_agent_is_sent() {
    let (home, fake, _daemon) = with_approver();
    home.set(
        "heartbeat.activeHours",
        json!({"start": "18:00", "end": "22:00"}),
    );
    fake.wait_for(ADA, "approver");
    let mut agent = home.agent();
    agent.propose("Shorter answers", &[EDIT]);
    agent.ask("Deploy now?");
    fake.wait_for(ADA, "Deploy now?");
    for command in ["/status", "/help"] {
        fake.say(ADA, command);
    }
    fake.wait_for(ADA, "2 requests waiting");
    fake.wait_for(ADA, "/pending:");
    let polls = fake.state().polls.len();
    eventually(String::new, || {
        (fake.state().polls.len() > polls + 2).then_some(())
    });
    assert_eq!(home.json(&["telegram", "status"])["undeliveredCards"], 1);
    home.advance(DAY / 4);
    fake.wait_for(ADA, "Shorter answers");
    fake.say(ADA, "/pending");
    fake.wait_for(ADA, "ask: Deploy now?");
}

#[test]
fn an_approver_answers_a_hook_vouches_for_a_terminal_and_halts() {
    let (home, fake, _daemon) = with_approver();
    home.set("security.presence", json!("terminal"));
    let hook = home.hook("claude", &home.shell_payload("claude", "git push"));
    let card = fake.wait_for(ADA, "Runs: git push");
    fake.tap(ADA, ADA, &card, &card.data("Approve"));
    assert!(hook.reading().runs());

    fake.say(ADA, "/halt");
    fake.wait_for(ADA, "Halted");
    assert_eq!(
        home.run(&["resume"]).code,
        Some(3),
        "only a terminal can be vouched for"
    );
    for (label, code) in [("Deny", 3), ("Approve", 0)] {
        let sent = fake.sent_to(ADA).len();
        let mut terminal = home.on_terminal(&["resume"], (120, 10), &[("GEMINI_CLI", "1")]);
        let card = eventually(String::new, || fake.sent_to(ADA).get(sent).cloned());
        assert_has(
            &card.text,
            "Let a terminal run as the owner: mudpuppy resume",
        );
        fake.tap(ADA, ADA, &card, &card.data(label));
        assert_eq!(
            (terminal.exit_code(), &home.json(&["status"])["halted"]),
            (Some(code), &json!(code != 0))
        );
    }
}
