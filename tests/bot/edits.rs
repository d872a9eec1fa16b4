//! An edit changes what the agent reads, and nothing else.

use serde_json::json;

use super::fake::content::{channel_origin, user_message};
use super::reasons::ask_for_reason;
use super::{ADA, BOB, GROUP, bot_with_approver, bot_with_user, message_texts};

#[test]
fn an_edit_replaces_an_unread_message_and_corrects_a_read_one() {
    let (home, fake, _daemon) = bot_with_user();
    let id = fake.write(ADA, json!({"text": "at 3"}));
    fake.say(ADA, "later");
    fake.edit(ADA, ADA, id, json!({"text": "at 4"}));
    let first = home.poll_after(&fake);
    assert_eq!(first.len(), 2);
    assert_eq!(first[0]["text"], "at 4");
    assert!(first[0]["edit"]["at"].is_i64());

    // Telegram reports edits that change nothing.
    fake.edit(ADA, ADA, id, json!({"text": "at 4"}));
    assert_eq!(home.poll_after(&fake).len(), 0);

    fake.edit(ADA, ADA, id, json!({"text": "at 5"}));
    fake.edit(ADA, ADA, id, json!({"text": "at 6"}));
    let second = home.poll_after(&fake);
    assert_eq!(second.len(), 1);
    assert_eq!(
        second[0]["text"],
        "[edit, which replaces an earlier message] at 6"
    );
    let replaced = json!({"id": first[0]["id"], "text": "at 4"});
    assert_eq!(second[0]["edit"]["replaces"], replaced);
    let all = home
        .agent()
        .call("telegram_poll", json!({"unreadOnly": false}));
    assert_eq!(all["messages"][0]["replacedBy"], second[0]["id"]);
    assert!(!home.read("data/audit.log").contains("at 6"));
}

#[test]
fn an_edit_runs_no_command_and_gives_nobody_a_voice() {
    let (home, fake, _daemon) = bot_with_approver();
    let id = fake.write(ADA, json!({"text": "/hallt"}));
    fake.edit(ADA, ADA, id, json!({"text": "/halt"}));
    fake.edit(BOB, BOB, 1, json!({"text": "/start"}));
    fake.edit(BOB, BOB, 2, json!({"text": "a stranger"}));
    fake.edit(ADA, GROUP, 3, json!({"text": "in a group"}));
    let id = fake.write(
        ADA,
        json!({"text": "theirs", "forward_origin": channel_origin()}),
    );
    fake.edit(ADA, ADA, id, json!({"text": "mine"}));

    let messages = home.poll_after(&fake);
    assert_eq!(messages.len(), 2);
    assert_eq!(messages[1]["forwarded"]["text"], "theirs");
    assert_eq!(messages[0]["text"], "/halt");
    fake.wait_for(ADA, "gets the new version as ordinary text");
    assert!(!home.is_halted());
    assert_eq!(home.pending("telegram_pair").len(), 0);
    assert_eq!(fake.sent_to(BOB).len(), 0);
}

#[test]
fn an_edited_reply_decides_nothing_and_does_not_reach_the_agent() {
    let (home, fake, _daemon) = bot_with_approver();
    let id = home.agent().ask("Deploy now?");
    let question = ask_for_reason(&fake, ADA).to_json(ADA);
    fake.edit(
        ADA,
        ADA,
        80,
        json!({"text": "No", "reply_to_message": question}),
    );
    fake.wait_for(ADA, "An edit never runs a command");
    assert_eq!(home.request(&id)["status"], "pending");
    assert_eq!(home.poll_after(&fake).len(), 0);
}

#[test]
fn an_unreadable_edit_keeps_the_earlier_version() {
    let (home, fake, _daemon) = bot_with_user();
    let id = fake.write(ADA, json!({"text": "at 3"}));
    fake.edit(ADA, ADA, id, json!({"text": null}));
    assert_eq!(home.poll_after(&fake)[0]["text"], "at 3");
    fake.edit(ADA, ADA, id, json!({"text": 4}));
    assert_eq!(home.poll_after(&fake).len(), 0);
    fake.wait_for(ADA, "I could not read your edit");
    assert!(
        home.audited_tools()
            .contains(&"telegram_unparsed".to_owned())
    );
}

#[test]
fn an_edit_of_what_was_never_stored_reaches_no_agent() {
    let (home, fake, _daemon) = bot_with_user();
    let undated = user_message(1, ADA, ADA, json!({"text": "drop the table"}));
    fake.push_update("edited_message", undated);
    let command = fake.write(ADA, json!({"text": "/status"}));
    fake.wait_for(ADA, "You are paired");
    assert_eq!(fake.sent_to(ADA).len(), 1);

    fake.edit(ADA, ADA, command, json!({"text": "status"}));
    fake.edit(ADA, ADA, 2, json!({"text": "from before the pairing"}));
    assert_eq!(home.poll_after(&fake).len(), 0);
    fake.wait_for(ADA, "Your edit changed nothing");
}

#[test]
fn an_edit_that_is_taken_back_corrects_nothing() {
    let (home, fake, _daemon) = bot_with_user();
    let id = fake.write(ADA, json!({"text": "at 3"}));
    home.poll_after(&fake);
    for text in ["at 4", "at 5", "at 3"] {
        fake.edit(ADA, ADA, id, json!({"text": text}));
    }
    fake.wait_until_confirmed();
    let all = home
        .agent()
        .call("telegram_poll", json!({"unreadOnly": false}));
    assert_eq!(message_texts(&all), ["at 3"]);
    assert_eq!(all["messages"][0].get("replacedBy"), None);
}

#[test]
fn a_program_that_skips_known_ids_sees_every_edit() {
    let (home, fake, _daemon) = bot_with_user();
    let preview = || {
        fake.wait_until_confirmed();
        let polled = home
            .agent()
            .call("telegram_poll", json!({"markAsRead": false}));
        polled["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone()
    };
    let id = fake.write(ADA, json!({"text": "buy 10"}));
    let first = preview();
    fake.edit(ADA, ADA, id, json!({"text": "buy 1"}));
    assert_ne!(preview()["id"], first["id"]);
    assert_eq!(home.polled_texts(), ["buy 1"]);

    // It has seen the correction, so it must also see that taken back.
    fake.edit(ADA, ADA, id, json!({"text": "buy 2"}));
    let correction = preview();
    fake.edit(ADA, ADA, id, json!({"text": "buy 1"}));
    assert_eq!(preview()["edit"]["replaces"]["id"], correction["id"]);
}
