//! Pairing, messages and a decision from the phone, against the fake Bot API.

use serde_json::json;

use crate::bot::fake::{ApiFault, Fake};
use crate::release::recorder::Recorder;
use crate::support::{Agent, eventually, text};

const APPROVER: i64 = 4_815_162_342;
const PAIRED: i64 = 1002;
const REVOKED: i64 = 1003;
const DENIED: i64 = 1004;
const WAITING: i64 = 1005;
/// This ends up in the stored home, so it does not look like a real token to a secret scanner.
const TOKEN: &str = "700000001:not-a-real-token";

pub fn run(recorder: &mut Recorder) {
    let fake = Fake::start();
    TOKEN.clone_into(&mut fake.state().token);
    recorder.run("telegram status");
    recorder.query(&format!("config set telegram.apiUrl {}", fake.url));
    recorder.run("config set telegram.pollTimeout 1s");
    recorder.run(&format!("telegram set-token {TOKEN}"));

    let mut daemon = recorder.start("daemon --json");
    let stdout = daemon.0.stdout.as_mut().unwrap();
    let greeting = serde_json::Deserializer::from_reader(stdout)
        .into_iter()
        .next();
    recorder.record("daemon", greeting.unwrap().unwrap());
    recorder.run("telegram restart");
    let mut agent = recorder.agent();
    pair_users(recorder, &fake, &mut agent);
    exchange_messages(recorder, &fake, &mut agent);
    approve_by_tap(recorder, &fake, &mut agent);

    fake.say(WAITING, "/start");
    fake.wait_for(WAITING, "pairing code");
    recorder.call(
        &mut agent,
        "telegram_pair",
        json!({"action": "approve", "userId": WAITING}),
    );
    recorder.call(&mut agent, "telegram_pair", json!({"action": "list"}));
    recorder.run("telegram users");
    recorder.run("telegram start");
    recorder.run("telegram stop");
    drop(daemon);
    recorder.call(
        &mut agent,
        "telegram_send",
        json!({"userId": PAIRED, "text": "Good night"}),
    );
    recorder.run_for_shape("telegram status");
}

/// The fake numbers messages in the order of their arrival, and the transcript has those numbers.
/// So each message is awaited before the next is caused.
fn pair_users(recorder: &mut Recorder, fake: &Fake, agent: &mut Agent) {
    for user in [APPROVER, PAIRED, REVOKED, DENIED] {
        fake.say(user, "/start");
        fake.wait_for(user, "pairing code");
    }
    for user in [APPROVER, PAIRED] {
        approve_pairing(recorder, user);
        fake.wait_for(user, "You are paired");
    }
    recorder.call(
        agent,
        "telegram_pair",
        json!({"action": "deny", "userId": DENIED}),
    );
    fake.wait_for(DENIED, "was denied");

    // This user is revoked before their welcome can be sent.
    fake.break_method("sendmessage", ApiFault::Temporary("Bad Gateway"));
    approve_pairing(recorder, REVOKED);
    let id = recorder.queue(
        agent,
        "telegram_pair",
        json!({"action": "revoke", "userId": REVOKED}),
    );
    recorder.run(&format!("approvals deny {id}"));
    recorder.run(&format!("telegram revoke {REVOKED}"));
    fake.repair_method("sendmessage");
    recorder.run(&format!("telegram approver {APPROVER}"));
    fake.wait_for(APPROVER, "You are now an approver");
}

fn approve_pairing(recorder: &mut Recorder, user: i64) {
    let pending = recorder.home.pending("telegram_pair");
    let request = pending.iter().find(|it| it["payload"]["userId"] == user);
    recorder.run(&format!(
        "approvals approve {}",
        text(&request.unwrap()["id"])
    ));
}

fn exchange_messages(recorder: &mut Recorder, fake: &Fake, agent: &mut Agent) {
    fake.say(PAIRED, "Is the build green?");
    fake.wait_until_confirmed();
    recorder.call(agent, "telegram_poll", json!({}));
    recorder.call(
        agent,
        "telegram_send",
        json!({"userId": PAIRED, "text": "It is green"}),
    );
    recorder.call(
        agent,
        "telegram_send",
        json!({"userId": DENIED, "text": "Hello"}),
    );
    // This one stays unread.
    fake.say(PAIRED, "Thank you");
    fake.wait_until_confirmed();
}

fn approve_by_tap(recorder: &mut Recorder, fake: &Fake, agent: &mut Agent) {
    let id = recorder.queue(
        agent,
        "approval_request",
        json!({"summary": "Close early today?"}),
    );
    let card = fake.wait_for(APPROVER, "Close early today?");
    eventually(
        || "the card's audit line".to_owned(),
        || {
            recorder
                .home
                .audited_tools()
                .contains(&"telegram_card".to_owned())
                .then_some(())
        },
    );
    recorder.call(agent, "telegram_status", json!({}));

    // Cards that a release sent stay on people's phones, so the buttons' data is fixed too.
    let request = recorder.query(&format!("approvals show {id}"));
    let approve = format!("a:{id}:{}", &text(&request["hash"])[..24]);
    fake.tap(PAIRED, PAIRED, &card, &approve);
    fake.tap(APPROVER, APPROVER, &card, &approve);
    recorder.run(&format!("approvals show {id}"));
}
