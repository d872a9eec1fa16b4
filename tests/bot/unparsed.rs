//! Updates that are newer than the bot, or damaged.

use serde_json::{Value, json};

use super::fake::content::{HALF_AN_EMOJI, date_time, entity, user_message};
use super::fake::user_json;
use super::{ADA, BOB, GROUP, bot_with_approver, bot_with_user};
use crate::support::{Home, MINUTE, assert_has, assert_has_all};

fn traces(home: &Home) -> Vec<Value> {
    let mut lines = home.audit();
    lines.retain(|line| line["tool"] == "telegram_unparsed");
    lines
}

#[test]
fn each_update_of_a_batch_is_read_as_far_as_possible_and_leaves_a_trace() {
    let (home, fake, daemon) = bot_with_user();
    drop(daemon);
    let message = |text: &str| user_message(1, ADA, ADA, json!({"text": text}));
    let unknown = entity("walrus 1", "1", json!({"type": "hologram"}));
    fake.write(ADA, json!({"text": "walrus 1", "entities": [unknown]}));
    fake.say(ADA, &format!("walrus 2{HALF_AN_EMOJI}"));
    let mut mistyped = message("walrus 3");
    mistyped["date"] = json!("walrus");
    fake.push_update("message", mistyped);
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    fake.write(ADA, json!({"text": "walrus 4", "entities": deep}));
    fake.push_unasked("something_new", json!({"text": "walrus"}));
    fake.push_update("message", json!("walrus"));
    let without_id = json!({"message": message("walrus")});
    fake.state().updates.push(without_id);
    fake.say(ADA, "the last");
    let _daemon = home.daemon();

    let messages = home.poll_after(&fake);
    let texts: Vec<&Value> = messages.iter().map(|it| &it["text"]).collect();
    let expected = [
        "walrus 1",
        "walrus 2\u{FFFD}",
        "walrus 3",
        "walrus 4",
        "the last",
    ];
    assert_eq!(texts, expected);
    assert_eq!(messages[0]["incomplete"], true);
    assert_eq!(traces(&home).len(), 7);
    let found = home.ok(&["audit", "search", "telegram_unparsed", "--json"]);
    let causes = [
        "`hologram`",
        "broken character",
        "message.date",
        "`something_new`",
    ];
    assert_has_all(found, &causes);
    assert!(!home.read("data/audit.log").contains("walrus"));
}

#[test]
fn an_update_without_an_id_is_traced_once_however_often_it_comes() {
    let (home, fake, _daemon) = bot_with_user();
    fake.state().updates.push(json!(["not an update"]));
    fake.wait_for_more_polls(4);
    assert_eq!(traces(&home).len(), 1);
}

#[test]
fn a_message_whose_sender_or_chat_is_in_doubt_does_nothing() {
    let (home, fake, _daemon) = bot_with_approver();
    for (pointer, value) in [
        ("/from", json!(null)),
        ("/from/id", json!(ADA.to_string())),
        ("/from/is_bot", json!(null)),
        ("/chat/type", json!(null)),
        ("/chat/type", json!("secret")),
        ("/chat/id", json!(BOB)),
    ] {
        let mut message = user_message(1, ADA, ADA, json!({"text": "/halt"}));
        *message.pointer_mut(pointer).unwrap() = value;
        fake.push_update("message", message);
    }
    assert_eq!(home.poll_after(&fake).len(), 0);
    fake.wait_for(ADA, "I could not read a message of yours");
    assert!(!home.is_halted());
    assert_eq!(traces(&home).len(), 6);

    // Damage elsewhere does not stop a command.
    fake.write(ADA, json!({"text": "/halt", "entities": "?"}));
    fake.wait_for(ADA, "Halted.");
    assert!(home.is_halted());
}

#[test]
fn a_tap_needs_only_the_place_of_its_card() {
    let (home, fake, _daemon) = bot_with_approver();
    let id = home.agent().ask("Deploy tomorrow?");
    let card = fake.wait_for(ADA, "Deploy tomorrow?");
    let mut message = card.to_json(ADA);
    message["entities"] = json!([date_time(&card.text, "tomorrow", 1), {"type": "hologram"}]);
    message["text"] = json!(HALF_AN_EMOJI);
    message["date"] = json!(null);
    let data = card.button_data("Approve");
    let mut tap = json!({"id": "tap", "from": user_json(ADA), "data": data});

    assert_has(fake.send_tap(tap.clone()), "did not say which card");
    assert_eq!(home.request(&id)["status"], "pending");
    tap["message"] = message;
    fake.send_tap(tap);
    assert_eq!(home.request(&id)["status"], "approved");
}

#[test]
fn strangers_cannot_fill_the_audit_log() {
    let (home, fake, _daemon) = bot_with_user();
    for (sender, count, total) in [(BOB, 25, 20), (ADA, 1, 21)] {
        for _ in 0..count {
            fake.say(sender, HALF_AN_EMOJI);
        }
        fake.wait_until_confirmed();
        assert_eq!(traces(&home).len(), total);
    }
    home.advance(61 * MINUTE);
    fake.say(BOB, HALF_AN_EMOJI);
    fake.wait_until_confirmed();
    assert_eq!(traces(&home).len(), 22);
}

#[test]
fn the_sender_hears_of_a_dropped_message_wherever_it_was() {
    let (home, fake, _daemon) = bot_with_user();
    home.insert_paired_user(BOB);
    for (sender, pointer) in [(ADA, "/chat"), (BOB, "/from/is_bot")] {
        let mut message = user_message(1, sender, GROUP, json!({"text": "hello"}));
        *message.pointer_mut(pointer).unwrap() = Value::Null;
        fake.push_update("message", message);
        fake.wait_for(sender, "I could not read a message of yours");
    }
    assert_eq!(fake.sent_to(GROUP).len(), 0);
}
