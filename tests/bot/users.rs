//! Pairing, strangers, groups and revoking.

use serde_json::json;

use super::{ADA, BOB, paired, texts};
use crate::support::{DAY, Home, MINUTE, assert_has, text};

#[test]
fn only_the_owner_lets_a_stranger_in() {
    let (home, fake) = Home::new().with_bot();
    let _daemon = home.daemon();
    ["let me in", "/help", "/status"]
        .iter()
        .for_each(|words| fake.say(ADA, words));
    (0..20).for_each(|_| fake.say(ADA, "/start"));
    fake.wait_until_confirmed();
    let request = home.pairing_of(ADA);
    let (id, code) = (text(&request["id"]), text(&request["payload"]["code"]));
    assert_eq!(
        (
            home.pending("telegram_pair").len(),
            &request["count"],
            home.files_holding("let me in").len()
        ),
        (1, &json!(3), 0)
    );
    fake.wait_for(ADA, &code);
    let shown = home.ok(&["approvals", "show", &id]);
    assert!(
        shown.starts_with("Pair user 4815162342")
            && shown.contains(&code)
            && !shown.contains('\u{1b}'),
        "{shown}"
    );

    let mut agent = home.agent();
    assert_eq!(
        agent.queue("telegram_pair", json!({"action": "approve", "userId": ADA})),
        id
    );
    assert_has(
        agent.refused("telegram_send", json!({"userId": ADA, "text": "hello"})),
        "is not paired",
    );
    home.ok(&["approvals", "approve", &id]);
    fake.wait_for(ADA, "You are paired");
    assert_eq!(fake.sent_to(ADA).len(), 4, "three codes and the welcome");
    assert_eq!(home.json(&["telegram", "users"])[0]["approver"], false);
}

#[test]
fn few_may_wait_for_an_hour_and_a_denied_sender_is_not_heard_for_a_day() {
    let (home, fake) = Home::new().with_bot();
    let _daemon = home.daemon();
    (1..=8).for_each(|user| fake.say(user, "/start"));
    fake.wait_until_confirmed();
    assert_eq!(home.pending("telegram_pair").len(), 5);
    assert_eq!(
        home.agent()
            .call("telegram_pair", json!({"action": "deny", "userId": 1}))["success"],
        true
    );
    for (wait, waiting) in [(61 * MINUTE, 0), (DAY, 1)] {
        home.advance(wait);
        fake.say(1, "/start");
        fake.wait_until_confirmed();
        assert_eq!(home.pending("telegram_pair").len(), waiting);
    }
}

#[test]
fn groups_are_ignored_unless_allowed() {
    let (home, fake, _daemon) = paired();
    for is_allowed in [false, true] {
        home.set("telegram.allowGroups", json!(is_allowed));
        // The bot reads its settings between polls.
        fake.say(BOB, "hello");
        fake.wait_until_confirmed();
        fake.post(ADA, -77, json!({"text": format!("allowed: {is_allowed}")}));
        fake.post(BOB, -77, json!({"text": "a stranger"}));
        fake.wait_until_confirmed();
    }
    assert_eq!(
        texts(&home.agent().call("telegram_poll", json!({}))),
        ["allowed: true"]
    );
}

#[test]
fn revoking_waits_for_the_owner_and_then_takes_all_that_was_queued() {
    let (home, fake, daemon) = paired();
    fake.say(ADA, "still here");
    fake.wait_until_confirmed();
    drop(daemon);
    let mut agent = home.agent();
    assert_eq!(
        agent.call("telegram_send", json!({"userId": ADA, "text": "for Ada"}))["status"],
        "queued"
    );
    let id = agent.queue("telegram_pair", json!({"action": "revoke", "userId": ADA}));
    assert_eq!(
        agent.call("telegram_pair", json!({"action": "list"}))["pairedUsers"][0]["id"],
        ADA
    );
    assert_eq!(
        texts(&agent.call("telegram_poll", json!({"markAsRead": false}))),
        ["still here"]
    );

    home.ok(&["approvals", "approve", &id]);
    let _daemon = home.daemon();
    fake.say(ADA, "and now?");
    fake.say(ADA, "/start");
    home.pairing_of(ADA);
    crate::support::eventually(String::new, || (fake.sent_to(ADA).len() >= 3).then_some(()));
    assert_has(&fake.sent_to(ADA)[2].text, "pairing code");
    assert_eq!(
        agent.call("telegram_poll", json!({"unreadOnly": false}))["total"],
        0
    );
}

#[test]
fn the_bot_and_its_people_are_the_owners_to_change() {
    let (home, fake) = Home::new().with_bot();
    home.set("security.presence", json!("terminal"));
    let token = fake.state().token.clone();
    for arguments in [
        &["start"][..],
        &["stop"],
        &["restart"],
        &["approver", "1"],
        &["revoke", "1"],
        &["set-token", &token],
    ] {
        assert_eq!(
            home.run(&[&["telegram"], arguments].concat()).code,
            Some(3),
            "{arguments:?}"
        );
    }
}

#[test]
fn the_panel_shows_health_people_and_messages_and_names_an_approver() {
    let (home, fake, daemon) = paired();
    drop(daemon);
    let console = home.console(110, 24);
    fake.say(ADA, "is the build green?");
    console.wait_for("bot ok");
    console.press("4");
    assert_has(console.wait_for("is the build green?"), "ok · @newt_bot");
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
