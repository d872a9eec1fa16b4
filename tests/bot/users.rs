//! Who may write to the bot: pairing, strangers, groups and revoking.

use serde_json::json;

use super::{ADA, BOB, GROUP, bot_with_user, message_texts};
use crate::support::{DAY, Home, MINUTE, assert_has, text};

#[test]
fn only_the_owner_can_pair_a_stranger() {
    let (home, fake) = Home::with_bot();
    let _daemon = home.daemon();
    for text in ["let me in", "/help", "/status"] {
        fake.say(ADA, text);
    }
    for _ in 0..20 {
        fake.say(ADA, "/start");
    }
    fake.wait_until_confirmed();
    let request = home.wait_for_pairing_request(ADA);
    assert_eq!(request["count"], 3, "later repeats must be ignored");
    assert_eq!(home.pending("telegram_pair").len(), 1);
    assert_eq!(home.files_holding("let me in"), [""; 0]);

    let id = text(&request["id"]);
    let code = text(&request["payload"]["code"]);
    fake.wait_for(ADA, &code);
    let card = home.ok(&["approvals", "show", &id]);
    assert!(card.starts_with("Pair user 4815162342"), "{card}");
    assert_has(&card, &code);
    assert!(!card.contains('\u{1b}'), "{card}");

    let mut agent = home.agent();
    let approve = json!({"action": "approve", "userId": ADA});
    assert_eq!(agent.queue("telegram_pair", approve), id);
    let error = agent.refused("telegram_send", json!({"userId": ADA, "text": "hello"}));
    assert_has(error, "is not paired");

    home.ok(&["approvals", "approve", &id]);
    fake.wait_for(ADA, "You are paired");
    let sent = fake.sent_to(ADA);
    assert_eq!(sent.len(), 4, "expected three codes and the welcome");
    assert_eq!(home.json(&["telegram", "users"])[0]["approver"], false);
}

#[test]
fn five_requests_may_wait_for_an_hour_and_a_denied_user_is_ignored_for_a_day() {
    let (home, fake) = Home::with_bot();
    let _daemon = home.daemon();
    for user in 1..=8 {
        fake.say(user, "/start");
    }
    fake.wait_until_confirmed();
    assert_eq!(home.pending("telegram_pair").len(), 5);

    let deny = json!({"action": "deny", "userId": 1});
    assert_eq!(home.agent().call("telegram_pair", deny)["success"], true);
    for (time_passed, pending_count) in [(61 * MINUTE, 0), (DAY, 1)] {
        home.advance(time_passed);
        fake.say(1, "/start");
        fake.wait_until_confirmed();
        assert_eq!(home.pending("telegram_pair").len(), pending_count);
    }
}

#[test]
fn groups_are_ignored_unless_allowed() {
    let (home, fake, _daemon) = bot_with_user();
    for is_allowed in [false, true] {
        home.set("telegram.allowGroups", json!(is_allowed));
        // The bot reads its settings between polls.
        fake.say(BOB, "hello");
        fake.wait_until_confirmed();
        let text = format!("allowed: {is_allowed}");
        fake.post(ADA, GROUP, json!({"text": text}));
        fake.post(BOB, GROUP, json!({"text": "a stranger"}));
        fake.wait_until_confirmed();
    }
    assert_eq!(home.polled_texts(), ["allowed: true"]);
}

#[test]
fn revoking_waits_for_the_owner_and_then_drops_the_users_messages_both_ways() {
    let (home, fake, daemon) = bot_with_user();
    fake.say(ADA, "still here");
    fake.wait_until_confirmed();
    drop(daemon);
    let mut agent = home.agent();
    let send = agent.call("telegram_send", json!({"userId": ADA, "text": "for Ada"}));
    assert_eq!(send["status"], "queued");

    let id = agent.queue("telegram_pair", json!({"action": "revoke", "userId": ADA}));
    let list = agent.call("telegram_pair", json!({"action": "list"}));
    assert_eq!(list["pairedUsers"][0]["id"], ADA);
    let polled = agent.call("telegram_poll", json!({"markAsRead": false}));
    assert_eq!(message_texts(&polled), ["still here"]);

    home.ok(&["approvals", "approve", &id]);
    let _daemon = home.daemon();
    fake.say(ADA, "and now?");
    fake.say(ADA, "/start");
    fake.wait_for(ADA, "pairing code");
    assert_eq!(fake.sent_to(ADA).len(), 1, "the queued message was sent");
    let polled = agent.call("telegram_poll", json!({"unreadOnly": false}));
    assert_eq!(polled["total"], 0);
}

#[test]
fn only_the_owner_can_change_the_bot_or_its_users() {
    let (home, fake) = Home::with_bot();
    home.set("security.presence", json!("terminal"));
    let token = fake.token();
    for arguments in [
        &["telegram", "start"][..],
        &["telegram", "stop"],
        &["telegram", "restart"],
        &["telegram", "approver", "1"],
        &["telegram", "revoke", "1"],
        &["telegram", "set-token", &token],
    ] {
        assert_eq!(home.run(arguments).code, Some(3), "{arguments:?}");
    }
}

#[test]
fn the_panel_shows_health_and_messages_and_can_promote_and_revoke_a_user() {
    let (home, fake) = Home::with_bot();
    home.insert_paired_user(ADA);
    let console = home.console(110, 24);
    fake.say(ADA, "is the build green?");
    console.wait_for("bot ok");
    console.press("4");
    console.wait_for("is the build green?");
    console.wait_for("ok · @newt_bot");

    console.press("j");
    assert_has(console.decide("A"), "Let 4815162342");
    console.decide("y");
    fake.wait_for(ADA, "You are now an approver");

    home.ok(&["telegram", "stop"]);
    home.agent().ask("Deploy?");
    assert_has(console.wait_for("unsent: Deploy?"), "Telegram 1 unsent");

    console.decide("x");
    console.decide("y");
    console.wait_for("is no longer paired");
    assert_eq!(home.json(&["telegram", "users"]), json!([]));
}

#[test]
fn the_code_that_the_list_shows_names_its_request() {
    let (home, fake) = Home::with_bot();
    let _daemon = home.daemon();
    fake.say(ADA, "/start");
    let code = text(&home.wait_for_pairing_request(ADA)["payload"]["code"]);
    assert_has(home.ok(&["approvals", "list"]), &code);
    home.ok(&["approvals", "approve", &code]);
    fake.wait_for(ADA, "You are paired");
}
