//! Tests of the reader, on whole updates and on randomly damaged ones.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::body::{MAX_QUOTED_CHARS, MAX_SPANS, MAX_TEXT_CHARS, MAX_URL_CHARS};
use super::*;
use crate::base::model::telegram_context::{AuthorKind, MessageBody};
use crate::base::testing;
use crate::bot::response;

const USER: i64 = 42;
const SECRET: &str = "correct-horse-battery";
/// Every text in the samples has this in it, so that a test can see where text ends up.
const MARKER: &str = "Zebra";

fn user() -> Value {
    json!({"id": USER, "is_bot": false, "first_name": MARKER})
}

fn message(mut content: Value) -> Value {
    content["message_id"] = json!(7);
    content["date"] = json!(1_768_478_400);
    content["from"] = user();
    content["chat"] = json!({"id": USER, "type": "private"});
    content
}

fn link(offset: usize, length: usize, url: &str) -> Value {
    json!({"type": "text_link", "offset": offset, "length": length, "url": url})
}

fn read(update: &Value) -> BotUpdate {
    BotUpdate::read(update, &Redactor::new([SECRET.to_owned()]))
}

fn read_message(content: Value) -> (ChatMessage, Vec<String>) {
    let update = read(&json!({"update_id": 1, "message": message(content)}));
    match update.event {
        UpdateEvent::Message(message) => (*message, update.flaws),
        event => panic!("not a message: {event:?}"),
    }
}

fn body_of(content: Value) -> MessageBody {
    read_message(content).0.body().clone()
}

#[test]
fn offsets_are_in_utf16_units() {
    let time = json!({"type": "date_time", "offset": 11, "length": 2, "unix_time": 1_768_478_400});
    let entities = json!([link(6, 4, "https://a.example"), time]);
    let (message, flaws) = read_message(json!({"text": "👩‍👧 here 明日", "entities": entities}));
    let details = &message.body().details;
    assert_eq!(details.links[0].text, "here");
    assert_eq!(details.times[0].text, "明日");
    assert_eq!(details.times[0].time, "2026-01-15T12:00:00Z");
    assert_eq!(flaws, [""; 0]);
}

#[test]
fn a_bad_entity_costs_only_itself() {
    let unknown = json!({"type": "hologram", "offset": 0, "length": 1});
    let entities = json!([
        unknown,
        5,
        link(90, 2, "https://a.example"),
        link(1, 2, "tg://b")
    ]);
    let (message, flaws) = read_message(json!({"text": "😀 ok", "entities": entities}));
    assert_eq!(message.own_words(), Some("😀 ok"));
    let links = &message.body().details.links;
    assert_eq!(links[0].url, "https://a.example");
    assert_eq!(links.len(), 2);
    let expected = [
        "message.entities[0] is of the unknown kind `hologram`",
        "message.entities[1].type is missing",
        "message.entities[2] is not within the text",
    ];
    assert_eq!(flaws, expected);
}

#[test]
fn part_of_a_secret_is_masked_in_a_link_in_a_quote_and_at_a_cut() {
    let text = format!("key {SECRET} end");
    let entities = json!([link(0, 17, &format!("https://a.example/{SECRET}"))]);
    let original = message(json!({"text": text, "entities": entities}));
    let quote = json!({"text": "horse-battery end", "position": 0});
    let long = format!("{}{SECRET}", " ".repeat(MAX_TEXT_CHARS - 14));
    let content = json!({"text": long, "reply_to_message": original, "quote": quote});
    let (message, _) = read_message(content);
    assert!(!format!("{message:?}").contains("horse"), "{message:?}");
    let quote = message.reply.unwrap().original.quote.unwrap();
    assert!(quote.text.ends_with("] end"), "{quote:?}");
}

#[test]
fn texts_addresses_and_lists_are_bounded() {
    let long = "語".repeat(50_000);
    let entities = vec![link(0, 50_000, &long); 100];
    let original = message(json!({"text": long}));
    let content = json!({"text": long, "entities": entities, "reply_to_message": original});
    let (message, _) = read_message(content);
    let body = message.body();
    assert!(body.details.truncated);
    assert_eq!(body.text.chars().count(), MAX_TEXT_CHARS + 1);
    assert_eq!(body.details.links.len(), MAX_SPANS);
    assert_eq!(body.details.links[0].url.chars().count(), MAX_URL_CHARS + 1);
    let quoted = message.reply.unwrap().original.message.body.text;
    assert_eq!(quoted.chars().count(), MAX_QUOTED_CHARS + 1);
}

#[test]
fn any_mark_of_a_forward_makes_it_one() {
    for (key, value) in [
        ("forward_origin", json!({"type": "oracle", "date": 1})),
        ("forward_origin", json!({"type": "user"})),
        ("forward_origin", json!(false)),
        ("forward_origin", json!({})),
        ("forward_date", json!(1)),
        ("is_automatic_forward", json!(true)),
        ("via_bot", json!("")),
    ] {
        let (message, flaws) = read_message(json!({"text": "/halt", key: value}));
        let MessageContent::Forwarded(forward) = &message.content else {
            panic!("{key} was lost");
        };
        assert_eq!(forward.from.kind, AuthorKind::Unknown);
        assert_eq!(forward.body.text, "/halt");
        assert_eq!(message.own_words(), None);
        assert!(!flaws.is_empty(), "{key}");
    }
}

#[test]
fn a_caption_has_the_kind_of_its_attachment_and_is_no_command() {
    for (content, expected) in [
        (
            json!({"voice": {}, "caption": "/halt"}),
            "[voice message] /halt",
        ),
        (json!({"animation": {}, "document": {}}), "[animation]"),
        (json!({"hologram": {}, "caption": "a"}), "[other media] a"),
        (json!({"hologram": {}}), "[other media]"),
    ] {
        let (message, _) = read_message(content);
        assert_eq!(message.body().labelled_text(), expected);
        assert_eq!(message.own_words(), None);
    }
}

#[test]
fn a_rich_message_becomes_lines_with_its_links() {
    let url = json!({"type": "url", "text": "the log", "url": "https://a.example"});
    let paragraph = json!({"type": "paragraph", "text": ["See ", {"type": "bold", "text": url}]});
    let item = json!({"label": "1.", "has_checkbox": true, "blocks": [paragraph]});
    let blocks = json!([
        {"type": "heading", "text": "Build", "size": 1},
        {"type": "list", "items": [item]},
        {"type": "table", "cells": [[{"text": "a"}, {"text": "b"}]]},
    ]);
    let body = body_of(json!({"rich_message": {"blocks": blocks}}));
    assert_eq!(body.text, "Build\n1. [ ] See the log\n| a | b |");
    assert_eq!(body.details.links[0].text, "the log");
}

#[test]
fn a_rich_message_keeps_its_media_and_its_struck_and_quoted_words() {
    let words = json!(["do ", {"type": "strikethrough", "text": "not"}, " ship"]);
    let blocks = json!([
        {"type": "photo", "photo": [{}], "caption": {"text": "the leak"}},
        {"type": "blockquote", "blocks": [{"type": "paragraph", "text": words}]},
    ]);
    let body = body_of(json!({"rich_message": {"blocks": blocks}}));
    assert_eq!(body.text, "[photo]\nthe leak\ndo not ship");
    assert_eq!(
        body.details.struck[0].to_string(),
        r#""not" after "the leak do""#
    );
    assert_eq!(body.details.quoted.len(), 1);
    assert_eq!(body.details.quoted[0].text, "do not ship");
}

#[test]
fn only_a_character_that_was_lost_is_a_flaw() {
    for (text, is_incomplete) in [("a \u{FFFD}", false), ("a \u{FDD0}", true)] {
        let (message, _) = read_message(json!({"text": text}));
        assert_eq!(message.body().text, "a \u{FFFD}");
        assert_eq!(message.is_incomplete, is_incomplete);
    }
}

#[test]
fn words_that_are_lost_differ_from_a_caption_that_was_removed() {
    for (content, is_lost) in [
        (json!({}), true),
        (json!({"text": 5}), true),
        (json!({"text": "\u{FDD0}"}), true),
        (json!({"rich_message": {"blocks": 5}}), true),
        (json!({"photo": [], "caption": null}), true),
        (json!({"photo": []}), false),
        (json!({"photo": [], "text": null, "caption": "a"}), false),
    ] {
        assert_eq!(
            read_message(content.clone()).0.has_lost_words,
            is_lost,
            "{content}"
        );
    }
}

#[test]
fn service_messages_and_posts_of_bots_and_chats_are_ignored_without_a_flaw() {
    let mut from_bot = message(json!({"text": "a"}));
    from_bot["from"]["is_bot"] = json!(true);
    let joined = message(json!({"new_chat_members": [user()]}));
    let as_group = message(json!({"text": "a", "sender_chat": {"id": -5}}));
    for message in [from_bot, joined, as_group] {
        let update = read(&json!({"update_id": 1, "message": message}));
        assert!(matches!(update.event, UpdateEvent::Ignored), "{update:?}");
        assert_eq!(update.flaws, [""; 0]);
    }

    let topic = message(json!({"forum_topic_created": {"name": "a"}}));
    let (in_topic, _) = read_message(json!({"text": "a", "reply_to_message": topic}));
    assert!(in_topic.reply.is_none());
}

fn samples() -> Vec<Value> {
    let text = format!("{MARKER} 😀 {SECRET}");
    let entities = json!([
        link(6, 8, "https://a.example/Zebra"),
        {"type": "strikethrough", "offset": 17, "length": 5},
        {"type": "blockquote", "offset": 22, "length": 8},
        {"type": "date_time", "offset": 0, "length": 5, "unix_time": 1, "date_time_format": "r"},
    ]);
    let origin = json!({"type": "user", "date": 1, "sender_user": user()});
    let quote = json!({"text": MARKER, "position": 0, "entities": []});
    let plain = message(json!({"text": text, "entities": entities}));
    let blocks = json!([{"text": [text, {"type": "url", "text": MARKER, "url": MARKER}]}]);
    let contents = [
        json!({"text": text, "entities": entities, "reply_to_message": plain, "quote": quote}),
        json!({"text": text, "external_reply": {"origin": origin, "photo": []}, "quote": quote}),
        json!({"text": text, "forward_origin": origin}),
        json!({"text": text, "via_bot": user()}),
        json!({"caption": text, "caption_entities": entities, "document": {"file_name": text}}),
        json!({"rich_message": {"blocks": blocks}}),
    ];
    let tap = json!({"id": "t", "from": user(), "message": plain, "data": "d"});
    let mut samples = vec![
        json!({"update_id": 1, "callback_query": tap}),
        json!({"update_id": 1, "edited_message": plain}),
    ];
    samples.extend(contents.map(|it| json!({"update_id": 1, "message": message(it)})));
    samples
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(items) => (0..).map(|it: usize| it.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (key, child) in children {
        let pointer = format!("{at}/{key}");
        found.extend(pointers(child, &pointer));
        found.push(pointer);
    }
    found
}

/// A sample in which some values are replaced. `null` is the same as a missing field.
fn damaged_update() -> impl Strategy<Value = Value> {
    let wrong_values = json!([
        null, null, true, false, 0, -1, 7, 43, 1.5, i64::MAX, u64::MAX, "", "42", "private", "group",
        "Zebra\u{FDD0}", [], [[]], {}, {"id": 42}, {"type": MARKER},
    ]);
    let wrong_values = wrong_values.as_array().unwrap().clone();
    let damage = prop::collection::vec((any::<Index>(), select(wrong_values)), 1..4);
    (select(samples()), damage).prop_map(|(mut update, damage)| {
        for (place, value) in damage {
            let pointers = pointers(&update, "");
            *update.pointer_mut(place.get(&pointers).as_str()).unwrap() = value;
        }
        update
    })
}

/// What Telegram's documentation requires before `holder` is a user's own, in their own chat.
fn is_private(holder: &Value, chat: &Value) -> bool {
    let from = &holder["from"];
    let is_person = from["id"].is_i64() && from["is_bot"] == false;
    is_person && chat["type"] == "private" && chat["id"] == from["id"]
}

#[test]
fn the_samples_have_no_flaws() {
    for sample in samples() {
        assert_eq!(read(&sample).flaws, [""; 0], "{sample}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..testing::seeded() })]

    #[test]
    fn damage_gives_nobody_a_voice_and_loses_nothing_in_silence(raw in damaged_update()) {
        let update = read(&raw);
        let key = if raw["message"].is_null() { "edited_message" } else { "message" };
        let sent = &raw[key];
        let tapped = &raw["callback_query"];
        let is_private_message = is_private(sent, &sent["chat"]);
        let is_private_tap = is_private(tapped, &tapped["message"]["chat"]);

        match &update.event {
            UpdateEvent::Message(message) | UpdateEvent::Edit(message) => {
                prop_assert_eq!(&sent["from"]["id"], &json!(message.sender));
                prop_assert_eq!(&sent["from"]["is_bot"], &json!(false));
                prop_assert_eq!(message.chat.is_private, is_private_message);
                let is_marked = !sent["forward_origin"].is_null() || !sent["via_bot"].is_null();
                prop_assert_eq!(message.is_forward(), is_marked);
                prop_assert!(!is_marked || message.own_words().is_none());
                if sent["text"].as_str().is_some_and(|text| text.starts_with(MARKER)) {
                    prop_assert!(message.body().text.starts_with(MARKER));
                }
            }
            UpdateEvent::Tap(tap) => {
                prop_assert_eq!(&tapped["from"]["id"], &json!(tap.user));
                let can_decide = tap.card.is_some_and(|card| card.chat.is_private);
                let id = tapped["message"]["message_id"].as_i64();
                let has_id = id.is_some_and(|id| i32::try_from(id).is_ok());
                prop_assert_eq!(can_decide, is_private_tap && has_id);
            }
            UpdateEvent::Ignored => prop_assert_eq!(&sent["from"]["is_bot"], &json!(true)),
            UpdateEvent::Unreadable { .. } => {
                prop_assert!(!update.flaws.is_empty());
                prop_assert!(!is_private_message);
                prop_assert!(!is_private_tap || !tapped["id"].is_string());
            }
        }
        prop_assert!(!update.flaws.concat().contains(MARKER));
        let everything = format!("{update:?}");
        prop_assert!(!everything.contains("horse"), "{}", everything);
    }
}

#[test]
fn no_damage_to_the_bytes_makes_the_reader_panic_or_differ_from_a_strict_parser() {
    let samples: Vec<String> = samples().iter().map(Value::to_string).collect();
    let samples: Vec<&str> = samples.iter().map(String::as_str).collect();
    testing::fuzz(&samples, |text| {
        let parsed = response::parse(text);
        if let Ok(strict) = serde_json::from_str::<Value>(text) {
            assert_eq!(parsed.as_ref(), Some(&strict));
        }
        read(&parsed.unwrap_or_default());
    });
}
