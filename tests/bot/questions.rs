//! An agent's questions and plans on an approver's phone.

use serde_json::json;

use super::fake::SentMessage;
use super::{ADA, BOB, GROUP, bot_with_approver};
use crate::support::questions::{checks_question, database_question};
use crate::support::{assert_has, assert_has_all};

#[test]
fn an_option_is_one_tap_which_is_checked_like_any_other() {
    let (home, fake, _daemon) = bot_with_approver();
    home.insert_paired_user(BOB);
    let hook = home.question_hook(&[database_question()]);
    let card = fake.wait_for(ADA, "Postgres · Needs a server");
    let labels = ["1. SQLite", "2. Postgres", "Decline to answer"];
    assert_eq!(card.button_labels(), labels);

    let data = card.button_data("2. Postgres");
    assert_has(fake.tap(BOB, BOB, &card, &data), "Only an approver");
    assert_has(fake.tap(ADA, GROUP, &card, &data), "in a private chat");
    for (field, value, refusal) in [
        (2, "0000000000000000", "has changed"),
        (3, "1", "another question"),
        (4, "2", "no such option"),
        (4, "y", "at least one"),
    ] {
        let mut fields: Vec<&str> = data.split(':').collect();
        fields[field] = value;
        assert_has(fake.tap(ADA, ADA, &card, &fields.join(":")), refusal);
    }
    let plain_approval = card.button_data("Decline to answer").replacen('d', "a", 1);
    assert_has(
        fake.tap(ADA, ADA, &card, &plain_approval),
        "needs an answer",
    );

    assert_has(fake.tap_button(&card, "2. Postgres"), ": Postgres");
    assert_eq!(hook.answers(), json!({"Which database?": "Postgres"}));
    assert_has(fake.tap_button(&card, "1. SQLite"), "already approved");
}

#[test]
fn several_questions_are_answered_in_turn_even_across_a_restart() {
    let (home, fake, daemon) = bot_with_approver();
    let hook = home.question_hook(&[database_question(), checks_question()]);
    let first = fake.wait_for(ADA, "Now question 1 of 2");
    assert_has(fake.tap_button(&first, "1. SQLite"), "Now question 2");
    assert_has(fake.tap_button(&first, "1. SQLite"), "another question");
    fake.tap_button(&fake.wait_for_button(ADA, "Back"), "Back");
    fake.reply(&first, json!({"text": "Files,\nfor now"}));
    fake.wait_for(ADA, "Noted");
    daemon.terminate();
    let _daemon = home.daemon();

    let second = fake.wait_for(ADA, "Answer 1: Files");
    assert_eq!(second.id, first.id);
    for label in ["☐ 3. Audit", "☐ 1. Lint", "☐ 2. Unit tests", "☐ 1. Lint"] {
        assert_has(fake.tap_button(&second, label), "Ticked");
    }
    fake.tap_button(&fake.wait_for_button(ADA, "☑ 2. Unit tests"), "Done");
    let answers =
        json!({"Which database?": "Files, for now", "Which checks?": "Unit tests, Audit"});
    assert_eq!(hook.answers(), answers);
    let closed = fake.wait_for(ADA, "Answer 2: Unit tests, Audit");
    assert!(closed.button_labels().is_empty());
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn a_long_plan_comes_as_a_file_and_a_reply_to_that_sends_it_back() {
    let (home, fake, _daemon) = bot_with_approver();
    let hook = home.plan_hook(&format!("# Tax\n{}The end", "- a step\n".repeat(600)));
    let card = fake.wait_for(ADA, "To send it back with a reason");
    assert_eq!(card.button_labels(), ["Approve", "Send back"]);
    let file = fake.wait_for(ADA, "The end");
    assert!(file.is_document);

    fake.reply(&file, json!({"text": "Fewer steps"}));
    assert_has(hook.reading().reason(), "sent the plan back: Fewer steps");
    assert_eq!(fake.wait_for(ADA, "Reason: Fewer steps").id, card.id);
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn a_reply_to_a_closed_card_is_told_so_and_reaches_nobody() {
    let (home, fake, _daemon) = bot_with_approver();
    let hook = home.question_hook(&[database_question()]);
    fake.wait_for(ADA, "Which database?");
    home.report_call_ended(
        "AskUserQuestion",
        json!({"questions": [database_question()]}),
    );
    hook.reply();
    let closed = fake.wait_for(ADA, "Answered at the agent's own terminal");

    let next = home.question_hook(&[checks_question()]);
    let next_id = home.call_card();
    fake.reply(&closed, json!({"text": "SQLite"}));
    let refusal = fake.wait_for(ADA, "did not reach the agent");
    assert_has(refusal.text, "already answered at the agent's own terminal");
    assert_eq!(home.request(&next_id)["status"], "pending");
    assert_eq!(home.polled_texts(), [""; 0]);

    // A card that the store does not know is recognised by its buttons.
    let duplicate = SentMessage {
        id: 9999,
        ..fake.wait_for(ADA, "Which checks?")
    };
    fake.reply(&duplicate, json!({"text": "1, 3"}));
    assert_eq!(next.answers(), json!({"Which checks?": "Lint, Audit"}));
}

#[test]
fn only_text_from_an_approver_answers() {
    let (home, fake, _daemon) = bot_with_approver();
    let hook = home.question_hook(&[database_question()]);
    let card = fake.wait_for(ADA, "Which database?");
    fake.reply(
        &card,
        json!({"location": {"latitude": 1.0, "longitude": 2.0}}),
    );
    fake.wait_for(ADA, "only text can answer");
    fake.reply(&card, json!({"text": "/help"}));
    fake.wait_for(ADA, "show this list");
    home.ok(&["telegram", "approver", &ADA.to_string(), "--remove"]);
    fake.reply(&card, json!({"text": "SQLite"}));
    fake.wait_for(ADA, "Only an approver");

    home.ok(&["approvals", "deny", &home.call_card()]);
    assert_has(hook.reading().reason(), "declined to answer");
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn a_call_shows_each_file_and_a_reply_to_it_decides_nothing() {
    let (home, fake, _daemon) = bot_with_approver();
    std::fs::create_dir(home.outside("shop")).unwrap();
    std::fs::write(home.outside("shop/README.md"), "# Shop\n").unwrap();
    let patch = "*** Begin Patch\n*** Add File: a.md\n+# Shop\n*** Delete File: README.md\n\
                 *** End Patch";
    let payload = home.tool_payload("codex", "apply_patch", json!({"command": patch}));
    let hook = home.hook("codex", &payload);
    let card = fake.wait_for(ADA, "apply_patch  +1 -1");
    assert_has_all(&card.text, &["=== a.md  +1 -0", "=== README.md  +0 -1"]);

    fake.reply(&card, json!({"text": "yes"}));
    fake.wait_until_confirmed();
    assert_eq!(home.polled_texts(), ["yes"]);
    assert_has(fake.tap_button(&card, "Deny"), "Denied");
    hook.reading().reason();

    let input = json!({"command": "make ".repeat(1000), "dangerouslyDisableSandbox": true});
    let hook = home.prompt_hook("Bash", input);
    let short_form = fake.wait_for(ADA, "too long for a message");
    assert_has(&short_form.text, "[leaves sandbox] make");
    fake.tap_button(&short_form, "Deny");
    hook.reading().reason();
}
