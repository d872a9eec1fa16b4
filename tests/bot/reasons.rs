//! "Deny with a reason", whose reason reaches the agent that asked and nobody else.

use serde_json::json;

use super::fake::{Fake, SentMessage};
use super::{ADA, BOB, bot_with_approver, bot_with_project};
use crate::support::assert_has;

const BUTTON: &str = "Deny with a reason…";

/// Taps the button, and returns the bot's question.
pub fn ask_for_reason(fake: &Fake, chat: i64) -> SentMessage {
    fake.tap_button(&fake.wait_for_button(chat, BUTTON), BUTTON);
    fake.wait_for(chat, "Why do you deny")
}

#[test]
fn the_reason_reaches_the_waiting_agent_even_after_a_restart() {
    let (home, fake, daemon) = bot_with_project();
    let hook = home.command_hook("s1", "git push");
    let question = ask_for_reason(&fake, ADA);
    assert_eq!(question.request["reply_markup"]["force_reply"], true);
    assert_eq!(home.request(&home.call_card())["status"], "pending");
    daemon.terminate();
    // Sent messages are not kept for good.
    home.sql("DELETE FROM telegram_outbox");
    fake.reply(&question, json!({"text": "Open a pull request"}));
    let _daemon = home.daemon();

    assert_has(hook.reading().reason(), "denied this call: Open a pull");
    let closed = fake.wait_for(ADA, "Denied by you");
    assert_has(closed.text, "Reason: Open a pull request");
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn a_proposal_is_denied_by_a_reply_to_its_card_once_the_button_is_tapped() {
    let (home, fake, _daemon) = bot_with_approver();
    let mut agent = home.agent();
    let id = agent.propose("Shorter answers", &[("Explain at length", "Be brief")]);
    ask_for_reason(&fake, ADA);
    let card = fake.wait_for_button(ADA, BUTTON);
    fake.reply(&card, json!({"text": "I like them long"}));
    fake.wait_for(ADA, "Denied by you");

    let status = agent.call("approval_status", json!({"id": id}));
    assert_eq!(status["status"], "denied");
    assert_eq!(status["reason"], "I like them long");
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn of_two_approvers_the_first_reason_counts_and_the_second_is_told() {
    let (home, fake, _daemon) = bot_with_project();
    home.insert_approver(BOB);
    let hook = home.command_hook("s1", "git push");
    let to_ada = ask_for_reason(&fake, ADA);
    // A question whose sending a crash has kept from being stored is known by its text.
    let to_bob = SentMessage {
        id: 9999,
        ..ask_for_reason(&fake, BOB)
    };
    fake.reply(&to_bob, json!({"text": "Not today"}));
    fake.reply(&to_ada, json!({"text": "Never"}));

    assert_has(hook.reading().reason(), "denied this call: Not today.");
    let refusal = fake.wait_for(ADA, "did not reach the agent");
    assert_has(refusal.text, "already denied");
    fake.wait_for(ADA, "Denied by another approver, user 1002");
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn the_reason_of_someone_who_is_no_approver_any_more_goes_nowhere() {
    let (home, fake, _daemon) = bot_with_approver();
    home.agent().ask("Deploy now?");
    let question = ask_for_reason(&fake, ADA);
    home.ok(&["telegram", "approver", &ADA.to_string(), "--remove"]);
    fake.reply(&question, json!({"text": "No"}));
    fake.wait_for(ADA, "Only an approver");
    assert_eq!(home.pending("question").len(), 1);
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn no_reason_is_asked_for_where_a_reply_would_be_an_answer() {
    let (home, fake, _daemon) = bot_with_approver();
    let hook = home.question_hook(&[crate::support::questions::database_question()]);
    let card = fake.wait_for(ADA, "Which database?");
    let data = card.button_data("Decline to answer").replacen('d', "n", 1);
    assert_has(fake.tap(ADA, ADA, &card, &data), "takes no reason");
    fake.tap_button(&card, "Decline to answer");
    hook.reading().reason();
}
