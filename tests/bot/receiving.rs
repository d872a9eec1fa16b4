//! Messages to the agent: each is stored exactly once, through crashes and repeated updates.

use serde_json::json;

use super::fake::content::photo;
use super::fake::token_of;
use super::{ADA, bot_with_user, message_texts, wait_until};
use crate::support::token;

#[test]
fn an_agent_gets_text_and_captions_once_masked_and_marked_as_untrusted() {
    let (home, fake, _daemon) = bot_with_user();
    let long = "日本語の長い文。".repeat(500);
    let location = json!({"latitude": 1.0, "longitude": 2.0});
    fake.say(ADA, &long);
    fake.post(ADA, ADA, json!({"photo": photo(), "caption": "the leak"}));
    fake.push_unasked("something_new", json!({"what": 1}));
    fake.post(ADA, ADA, json!({"location": location}));
    fake.say(ADA, &format!("my key is {}", token()));
    fake.wait_until_confirmed();

    let mut agent = home.agent();
    let polled = agent.call("telegram_poll", json!({"limit": 3}));
    let expected = [&long, "[photo] the leak", "[location]"];
    assert_eq!(message_texts(&polled), expected);
    let first = &polled["messages"][0];
    assert_eq!(first["untrusted"], true);
    assert_eq!(first["read"], false);
    assert_eq!(first["chatId"], ADA);

    assert_eq!(agent.call("telegram_poll", json!({}))["total"], 1);
    assert_eq!(agent.call("telegram_poll", json!({}))["total"], 0);
    assert_eq!(home.files_holding(&token()), [""; 0]);
    let audit_log = home.read("data/audit.log");
    assert!(
        !audit_log.contains("the leak"),
        "a message's text is logged"
    );
}

#[test]
fn each_message_is_stored_once_although_the_bot_is_killed_in_mid_batch() {
    const KILLS: usize = 6;
    const BATCH_SIZE: usize = 30;
    let (home, fake, daemon) = bot_with_user();
    drop(daemon);
    let stored_count = || {
        let audit_log = home.read("data/audit.log");
        audit_log.matches("telegram_received").count()
    };

    let mut expected = Vec::new();
    for kill in 0..KILLS {
        // Each kill comes at another point of its batch.
        let kill_after = expected.len() + 1 + 4 * kill;
        for _ in 0..BATCH_SIZE {
            let text = format!("message {}", expected.len());
            fake.say(ADA, &text);
            expected.push(text);
        }
        let daemon = home.daemon();
        wait_until("part of the batch", || stored_count() >= kill_after);
        drop(daemon);
    }
    let _daemon = home.daemon();
    fake.wait_until_confirmed();
    assert_eq!(home.polled_texts(), expected);
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_repeated_update_a_lower_id_or_a_new_token_loses_and_doubles_nothing() {
    let (home, fake, _daemon) = bot_with_user();
    fake.state().ignores_offsets = true;
    fake.say(ADA, "repeated");
    fake.wait_for_more_polls(3);
    fake.state().ignores_offsets = false;
    fake.wait_until_confirmed();

    // By then the bot has stopped sending its offset.
    fake.wait_for_more_polls(2);
    fake.state().last_update_id = 7;
    fake.say(ADA, "lower");
    fake.wait_until_confirmed();

    let new_token = token_of(800_000_002);
    fake.state().token.clone_from(&new_token);
    fake.state().last_update_id = 7;
    home.ok(&["telegram", "set-token", &new_token]);
    fake.say(ADA, "same id, other bot");
    fake.wait_until_confirmed();
    let expected = ["repeated", "lower", "same id, other bot"];
    assert_eq!(home.polled_texts(), expected);
}
