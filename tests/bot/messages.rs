//! Messages in and out, through crashes, replays and limits.

use std::time::Duration;

use serde_json::json;

use super::fake::{Fault, token_of};
use super::{ADA, paired, texts, with_approver};
use crate::support::{MINUTE, assert_has, eventually, text, token};

#[test]
fn polling_gives_text_captions_and_kinds_of_media_once_and_as_untrusted() {
    let (home, fake, _daemon) = paired();
    let long = "日本語の長い文。".repeat(500);
    let photo = json!([{"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}]);
    fake.say(ADA, &long);
    fake.post(ADA, ADA, json!({"photo": photo, "caption": "the leak"}));
    fake.push("something_new", json!({"what": 1}));
    fake.post(
        ADA,
        ADA,
        json!({"location": {"latitude": 1.0, "longitude": 2.0}}),
    );
    fake.say(ADA, &format!("my key is {}", token()));
    fake.wait_until_confirmed();
    let mut agent = home.agent();
    let first = agent.call("telegram_poll", json!({"limit": 3}));
    assert_eq!(texts(&first), [&long, "[photo] the leak", "[location]"]);
    assert_eq!(
        json!([
            first["messages"][0]["untrusted"],
            first["messages"][0]["read"],
            first["messages"][0]["chatId"]
        ]),
        json!([true, false, ADA])
    );
    assert_eq!(
        [1, 0].map(|_| agent.call("telegram_poll", json!({}))["total"].clone()),
        [1, 0]
    );
    assert_eq!(home.files_holding(&token()), [""; 0]);
}

#[test]
fn a_thousand_messages_are_each_stored_once_across_kills() {
    let (home, fake, daemon) = paired();
    drop(daemon);
    let expected: Vec<_> = (0..1000)
        .map(|number| format!("message {number}"))
        .collect();
    expected.iter().for_each(|words| fake.say(ADA, words));
    let mut kills = 0;
    while !fake.state().updates.is_empty() {
        let (_daemon, enough) = (
            home.daemon(),
            home.calls("telegram_received").len() + 20 + kills * 7 % 60,
        );
        eventually(String::new, || {
            (home.calls("telegram_received").len() >= enough || fake.state().updates.is_empty())
                .then_some(())
        });
        kills += 1;
    }
    assert!(kills > 5, "{kills}");
    assert_eq!(
        texts(&home.agent().call("telegram_poll", json!({}))),
        expected
    );
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_replay_a_lower_id_or_a_new_token_does_no_harm() {
    let (home, fake, _daemon) = paired();
    let polls_later = |count: usize| {
        let enough = fake.state().polls.len() + count;
        eventually(String::new, || {
            (fake.state().polls.len() >= enough).then_some(())
        });
    };
    fake.state().replays = true;
    fake.say(ADA, "replayed");
    polls_later(3);
    fake.state().replays = false;
    fake.wait_until_confirmed();
    polls_later(2);
    fake.state().last_update_id = 7;
    fake.say(ADA, "lower");
    fake.wait_until_confirmed();

    fake.state().token = token_of(800_000_002);
    fake.state().last_update_id = 7;
    home.ok(&["telegram", "set-token", &token_of(800_000_002)]);
    fake.say(ADA, "same id, other bot");
    fake.wait_until_confirmed();
    assert_eq!(
        texts(&home.agent().call("telegram_poll", json!({}))),
        ["replayed", "lower", "same id, other bot"]
    );
}

#[test]
fn text_arrives_as_written_and_rejected_markup_as_plain_text() {
    let (home, fake, _daemon) = paired();
    let mut agent = home.agent();
    for (words, asked, used) in [
        ("1 < 2 & <b> is a tag", None, None),
        ("<b>bold</b>", None, Some("HTML")),
        ("<b>2 < 3</b>", Some("HTML"), None),
        ("*bold*", Some("Markdown"), Some("Markdown")),
        ("2 * 3", Some("MarkdownV2"), None),
    ] {
        let reply = agent.call(
            "telegram_send",
            json!({"userId": ADA, "text": words, "parseMode": asked}),
        );
        let sent = fake.sent_to(ADA).pop().unwrap();
        assert_eq!(
            json!([
                reply["success"],
                reply["messageId"],
                sent.text,
                sent.request["parse_mode"]
            ]),
            json!([true, sent.id, words, used])
        );
    }
}

#[test]
fn long_text_is_refused_or_split_and_paced() {
    let (home, fake, _daemon) = paired();
    let (mut agent, long) = (home.agent(), "😀".repeat(4100));
    assert_has(
        agent.refused("telegram_send", json!({"userId": ADA, "text": long})),
        "security.maxMessageLength is 4096",
    );
    home.set("security.maxMessageLength", json!(10_000));
    assert_eq!(
        agent.call("telegram_send", json!({"userId": ADA, "text": long}))["status"],
        "sent"
    );
    let parts = fake.sent_to(ADA).split_off(2);
    assert_eq!(
        (
            parts.len(),
            parts
                .iter()
                .map(|part| part.text.as_str())
                .collect::<String>()
        ),
        (3, long)
    );
    assert!(
        parts
            .windows(2)
            .all(|pair| pair[1].at - pair[0].at >= Duration::from_secs(1))
    );
}

#[test]
fn retry_after_is_honoured_across_a_restart() {
    let (home, fake, daemon) = paired();
    fake.fault("sendmessage", Some(Fault::RetryAfter(600)));
    let reply = home
        .agent()
        .call("telegram_send", json!({"userId": ADA, "text": "later"}));
    assert_eq!(
        json!([reply["success"], reply["status"]]),
        json!([false, "queued"])
    );
    assert_has(&reply["message"], "asked the bot to wait");
    assert_has(&home.bot_state("cannot send")["lastError"], "wait 600 s");
    drop(daemon);
    fake.fault("sendmessage", None);
    let (_daemon, polls) = (home.daemon(), fake.state().polls.len());
    eventually(String::new, || {
        (fake.state().polls.len() > polls + 2).then_some(())
    });
    assert_eq!(fake.sent_to(ADA).len(), 2);
    home.advance(10 * MINUTE);
    fake.wait_for(ADA, "later");
}

#[test]
fn a_heartbeat_message_is_ticked_off_only_once_it_has_been_sent() {
    let (home, fake, daemon) = with_approver();
    fake.wait_for(ADA, "approver");
    home.set("heartbeat.requireApproval", json!(false));
    let file = format!(
        "## One-time\n- [ ] @telegram_send {{\"userId\": {ADA}, \"text\": \"Good \\u006dorning\"}}\n"
    );
    home.write("workspace/HEARTBEAT.md", &file);
    home.ok(&[
        "approvals",
        "approve",
        &text(&home.pending("file_drift")[0]["id"]),
    ]);
    fake.fault(
        "sendmessage",
        Some(Fault::Answer(403, "Forbidden: bot was blocked by the user")),
    );
    assert_has(
        home.run(&["heartbeat", "run"]).stdout,
        "blocked by the user",
    );
    home.bot_state("blocked");
    drop(daemon);
    fake.fault("sendmessage", None);
    assert_has(home.ok(&["heartbeat", "run"]), "Queued, not sent yet");
    assert_eq!(home.read("workspace/HEARTBEAT.md"), file);

    fake.say(ADA, "I am back");
    let _daemon = home.daemon();
    fake.wait_for(ADA, "Good morning");
    eventually(String::new, || {
        home.read("workspace/HEARTBEAT.md")
            .contains("[x]")
            .then_some(())
    });
    home.bot_state("ok");
}

#[test]
fn approvers_get_what_the_heartbeat_has_to_say() {
    let (home, fake, _daemon) = with_approver();
    home.set("heartbeat", json!({"requireApproval": false, "agentCommand": ["sh", "-c", "grep -q soil && echo It is dry. || echo HEARTBEAT_OK"]}));
    home.write(
        "workspace/HEARTBEAT.md",
        "## Beds\n- Feel the soil\n## Sky\n- Look up\n## Recurring\n- [ ] @telegram_poll\n",
    );
    fake.say(ADA, "/help me, agent");
    fake.wait_until_confirmed();
    home.ok(&["heartbeat", "run"]);
    assert_eq!(
        fake.wait_for(ADA, "It is dry.").text,
        "Heartbeat\n\nBeds: done\nIt is dry.\n\n@telegram_poll: done"
    );
    assert_eq!(
        texts(&home.agent().call("telegram_poll", json!({}))),
        ["/help me, agent"]
    );
}

#[test]
fn the_log_gets_no_message_text_and_an_approved_send_is_done_only_once_it_has_gone() {
    let (home, fake, daemon) = paired();
    let mut agent = home.agent();
    fake.say(ADA, "The spare key is under the pot");
    eventually(String::new, || {
        texts(&agent.call("telegram_poll", json!({}))).pop()
    });
    assert!(!home.read("data/audit.log").contains("spare key"));

    daemon.terminate();
    home.set("security.approvalRequired", json!(["telegram_send"]));
    let id = agent.queue("telegram_send", json!({"userId": ADA, "text": "Found it"}));
    home.review_and_approve(&id);
    assert_eq!(agent.status(&id)["outcome"], json!(null));
    let _daemon = home.daemon();
    eventually(String::new, || {
        (agent.status(&id)["outcome"] == "done").then_some(())
    });
}
