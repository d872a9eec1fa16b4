//! Formatting keeps its meaning in a message, an answer and a reason.

use serde_json::{Value, json};

use super::fake::content::{bot_json, entity, quote, text_link, user_origin};
use super::reasons::ask_for_reason;
use super::{ADA, bot_with_approver, bot_with_user};
use crate::support::questions::database_question;
use crate::support::{Home, assert_has};

fn formatted(text: &str, part: &str, kind: &str) -> Value {
    json!({"text": text, "entities": [entity(text, part, json!({"type": kind}))]})
}

/// What the agent gets for a reply to its question. `reply` is given the text of the card.
fn answer_to(reply: impl FnOnce(&str) -> Value) -> Value {
    let (home, fake, _daemon) = bot_with_approver();
    let hook = home.question_hook(&[database_question()]);
    let card = fake.wait_for(ADA, "Which database?");
    fake.reply(&card, reply(&card.text));
    hook.answers()["Which database?"].clone()
}

#[test]
fn struck_and_quoted_words_reach_the_agent_and_the_panel() {
    let (home, fake) = Home::with_bot();
    home.insert_paired_user(ADA);
    let text = "wipe it\ndo not ship";
    let entities = [
        entity(text, "wipe it", json!({"type": "expandable_blockquote"})),
        entity(text, "not", json!({"type": "strikethrough"})),
    ];
    fake.write(ADA, json!({"text": text, "entities": entities}));

    let console = home.console(120, 40);
    console.wait_for("bot ok");
    console.press("4");
    console.wait_for("wipe it");
    console.press("j");
    console.press("j");
    assert_has(
        console.wait_for("Struck out: \"not\""),
        "Quotation: \"wipe it\"",
    );

    let message = &home.poll_after(&fake)[0];
    assert_eq!(message["text"], text);
    assert_eq!(
        message["struck"],
        json!([{"text": "not", "after": "wipe it do"}])
    );
    assert_eq!(message["quoted"], json!([{"text": "wipe it"}]));
}

#[test]
fn a_label_with_a_link_chooses_its_option() {
    let entities = [text_link("sqlite", "sqlite", "https://db.example")];
    assert_eq!(
        answer_to(|_| json!({"text": "sqlite", "entities": entities})),
        "SQLite"
    );
}

#[test]
fn a_label_that_is_struck_out_does_not_choose_its_option() {
    let answer = answer_to(|_| formatted("SQLite", "SQLite", "strikethrough"));
    assert_eq!(answer, "SQLite (\"SQLite\" is struck out)");
}

#[test]
fn a_rich_reply_is_an_answer_and_keeps_the_part_that_it_quotes() {
    let rich = json!({"blocks": [{"type": "paragraph", "text": "not this"}]});
    let answer = answer_to(|card| json!({"rich_message": rich, "quote": quote(card, "SQLite")}));
    assert_eq!(answer, "not this (in reply to the part \"SQLite\")");
}

#[test]
fn a_reason_says_what_is_a_quotation_and_has_no_part_of_the_bots_message() {
    let (home, fake, _daemon) = bot_with_approver();
    let id = home.agent().ask("Deploy now?");
    let question = ask_for_reason(&fake, ADA);
    let mut reply = formatted("ship it\nsays who?", "ship it", "blockquote");
    reply["quote"] = quote(&question.text, "Why do you deny");
    fake.reply(&question, reply);
    fake.wait_until_confirmed();
    let request = home.request(&id).to_string();
    assert!(!request.contains("Why do you deny"), "{request}");
    assert_has(request, r#"(\"ship it\" is a quotation)"#);
}

#[test]
fn a_forward_of_an_agents_message_is_known_by_what_telegram_showed() {
    let (home, fake, _daemon) = bot_with_user();
    let send = json!({"userId": ADA, "text": "Shall I <b>merge</b>? \n"});
    assert_eq!(home.agent().call("telegram_send", send)["status"], "sent");
    let origin = user_origin(bot_json());
    fake.write(
        ADA,
        json!({"text": "Shall I merge?", "forward_origin": origin}),
    );
    assert_eq!(
        home.poll_after(&fake)[0]["forwarded"]["text"],
        "Shall I merge?"
    );
}
