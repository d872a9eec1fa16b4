//! Messages from the agent and the heartbeat: markup, length, rate limits and delivery status.

use std::time::Duration;

use serde_json::json;

use super::fake::ApiFault;
use super::{ADA, BOB, bot_with_approver, bot_with_user, wait_until};
use crate::support::{MINUTE, assert_has, text};

#[test]
fn text_arrives_as_written_and_rejected_markup_as_plain_text() {
    let (home, fake, _daemon) = bot_with_user();
    let mut agent = home.agent();
    let cases = [
        ("1 < 2 & <b> is a tag", None, None),
        ("<b>bold</b>", None, Some("HTML")),
        ("<b>2 < 3</b>", Some("HTML"), None),
        ("*bold*", Some("Markdown"), Some("Markdown")),
        ("2 * 3", Some("MarkdownV2"), None),
    ];
    // Each case has its own chat, so that it need not wait for the one before.
    for (user, (text, requested_mode, used_mode)) in (1..).zip(cases) {
        home.insert_paired_user(user);
        let arguments = json!({"userId": user, "text": text, "parseMode": requested_mode});
        let reply = agent.call("telegram_send", arguments);
        assert_eq!(reply["success"], true, "{text}");
        let sent = fake.sent_to(user).pop().unwrap();
        assert_eq!(reply["messageId"], sent.id);
        assert_eq!(sent.text, text);
        assert_eq!(sent.request["parse_mode"].as_str(), used_mode, "{text}");
    }
}

#[test]
fn long_text_is_refused_or_split_and_paced() {
    let (home, fake, _daemon) = bot_with_user();
    let mut agent = home.agent();
    let long = "😀".repeat(4100);
    let arguments = json!({"userId": ADA, "text": long});
    let error = agent.refused("telegram_send", arguments.clone());
    assert_has(error, "security.maxMessageLength is 4096");

    home.set("security.maxMessageLength", json!(10_000));
    assert_eq!(agent.call("telegram_send", arguments)["status"], "sent");
    let parts = fake.sent_to(ADA);
    assert_eq!(parts.len(), 3);
    let joined: String = parts.iter().map(|part| part.text.as_str()).collect();
    assert_eq!(joined, long);
    for pair in parts.windows(2) {
        assert!(pair[1].sent_at - pair[0].sent_at >= Duration::from_secs(1));
    }
}

#[test]
fn retry_after_is_honoured_across_a_restart() {
    let (home, fake, daemon) = bot_with_user();
    fake.break_method("sendmessage", ApiFault::RetryAfter(600));
    let arguments = json!({"userId": ADA, "text": "later"});
    let reply = home.agent().call("telegram_send", arguments);
    assert_eq!(reply["success"], false);
    assert_eq!(reply["status"], "queued");
    assert_has(&reply["message"], "asked the bot to wait");
    let status = home.wait_for_bot_state("cannot send");
    assert_has(&status["lastError"], "wait 600 s");

    drop(daemon);
    fake.repair_method("sendmessage");
    let _daemon = home.daemon();
    // A new bot would send at once, before it has received anything.
    fake.say(BOB, "hello");
    fake.wait_until_confirmed();
    fake.wait_for_more_polls(1);
    assert!(fake.sent_to(ADA).is_empty());
    home.advance(10 * MINUTE);
    fake.wait_for(ADA, "later");
}

#[test]
fn a_heartbeat_message_is_ticked_off_only_once_it_has_been_sent() {
    let (home, fake, daemon) = bot_with_approver();
    home.set("heartbeat.requireApproval", json!(false));
    // The escape keeps "Good morning" out of the card that shows this edit.
    let arguments = format!(r#"{{"userId": {ADA}, "text": "Good \u006dorning"}}"#);
    let plan = format!("## One-time\n- [ ] @telegram_send {arguments}\n");
    home.write("workspace/HEARTBEAT.md", &plan);
    let drift_id = text(&home.pending("file_drift")[0]["id"]);
    home.ok(&["approvals", "approve", &drift_id]);

    let blocked = ApiFault::Error(403, "Forbidden: bot was blocked by the user");
    fake.break_method("sendmessage", blocked);
    let run = home.run(&["heartbeat", "run"]);
    assert_has(run.stdout, "blocked by the user");
    home.wait_for_bot_state("blocked");
    assert_has(home.read("data/mudpuppy.log"), "sending failed: Forbidden");

    drop(daemon);
    fake.repair_method("sendmessage");
    assert_has(home.ok(&["heartbeat", "run"]), "Queued, not sent yet");
    assert_eq!(home.read("workspace/HEARTBEAT.md"), plan);

    fake.say(ADA, "I am back");
    let _daemon = home.daemon();
    fake.wait_for(ADA, "Good morning");
    wait_until("the task to be ticked off", || {
        home.read("workspace/HEARTBEAT.md").contains("[x]")
    });
    home.wait_for_bot_state("ok");
}

#[test]
fn approvers_get_the_heartbeats_report() {
    let (home, fake, _daemon) = bot_with_approver();
    let agent_script = "grep -q soil && echo It is dry. || echo HEARTBEAT_OK";
    let settings = json!({"requireApproval": false, "agentCommand": ["sh", "-c", agent_script]});
    home.set("heartbeat", settings);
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
    // The heartbeat's poll has left the message unread.
    assert_eq!(home.polled_texts(), ["/help me, agent"]);
}

#[test]
fn an_approved_send_is_done_only_once_it_has_been_sent() {
    let (home, _fake, daemon) = bot_with_user();
    daemon.terminate();
    home.set("security.approvalRequired", json!(["telegram_send"]));
    let mut agent = home.agent();
    let id = agent.queue("telegram_send", json!({"userId": ADA, "text": "Found it"}));
    home.review_and_approve(&id);
    assert_eq!(agent.status(&id)["outcome"], json!(null));

    let _daemon = home.daemon();
    wait_until("the outcome", || agent.status(&id)["outcome"] == "done");
}
