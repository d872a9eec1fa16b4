//! Trouble with Telegram, the token, and starting and stopping.

use serde_json::json;

use super::fake::{Fake, Fault};
use crate::support::{Home, assert_has};

fn is_named_and_passes(fault: Fault, words: &str) {
    let (home, fake) = Home::new().with_bot();
    let console = home.console(110, 24);
    console.wait_for("bot ok");
    console.press("4");
    fake.fault("getupdates", Some(fault));
    let screen = console.wait_for(&format!("bot {words}"));
    let status = home.agent().call("telegram_status", json!({}));
    assert_eq!(
        json!([status["running"], status["reachable"]]),
        json!([true, false])
    );
    fake.fault("getupdates", None);
    console.wait_for("bot ok");
    let secret = fake.state().token.split_once(':').unwrap().1.to_owned();
    assert!(!format!("{screen}{status}").contains(&secret));
    assert_eq!(home.files_holding(&secret), ["secrets.env"]);
}

#[test]
fn a_refused_token_a_second_poller_and_a_webhook_each_have_their_words() {
    is_named_and_passes(Fault::Answer(401, "Unauthorized"), "token refused");
    is_named_and_passes(
        Fault::Answer(
            409,
            "Conflict: terminated by other getUpdates request for TOKEN",
        ),
        "conflict",
    );
    is_named_and_passes(
        Fault::Answer(
            409,
            "Conflict: can't use getUpdates method while webhook is active",
        ),
        "webhook set",
    );
}

#[test]
fn a_server_error_has_its_words() {
    is_named_and_passes(Fault::Answer(502, "Bad Gateway"), "server error");
}

#[test]
fn a_poll_that_stalls_meets_its_deadline() {
    is_named_and_passes(Fault::Stall, "stalled");
}

#[test]
fn an_address_that_refuses_is_offline_until_the_setting_is_mended() {
    let (home, fake) = Home::new().with_bot();
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    home.set("telegram.apiUrl", json!(format!("http://{closed}")));
    let _daemon = home.daemon();
    assert_has(&home.bot_state("offline")["lastError"], "refused");
    home.set("telegram.apiUrl", json!(fake.url));
    assert_eq!(home.bot_state("ok")["reachable"], true);
    assert_has(
        home.fails(&["config", "set", "telegram.apiUrl", "mailto:x"]),
        "not an http",
    );
}

#[test]
fn set_token_prompts_without_echo_and_keeps_other_secrets() {
    let (home, fake) = (Home::new(), Fake::start());
    let token = fake.state().token.clone();
    home.write(
        "secrets.env",
        "OTHER=kept-as-it-is\r\nexport TELEGRAM_BOT_TOKEN=\"1:old\"\r\n",
    );
    assert_has(
        home.fails(&["telegram", "set-token", "my password"]),
        "not a bot token",
    );
    let mut prompt = home.on_terminal(&["telegram", "set-token"], (120, 10), &[]);
    prompt.wait_for("Bot token:");
    prompt.send(&format!("{token}\r"));
    assert!(!prompt.wait_for("The token is stored").contains("AAHq"));
    assert_eq!(prompt.exit_code(), Some(0));
    assert_eq!(
        home.read("secrets.env"),
        format!("OTHER=kept-as-it-is\r\nTELEGRAM_BOT_TOKEN={token}\r\n")
    );
    assert_eq!(home.json(&["telegram", "status"])["state"], "not running");
}

#[test]
fn start_detaches_a_daemon_and_stop_ends_only_that() {
    assert_has(Home::new().fails(&["telegram", "start"]), "set-token");
    let (home, fake) = Home::new().with_bot();
    fake.fault(
        "getupdates",
        Some(Fault::Answer(
            409,
            "Conflict: can't use getUpdates method while webhook is active",
        )),
    );
    let started = [0, 1].map(|_| home.json(&["telegram", "start"])["daemonStarted"].clone());
    home.bot_state("webhook set");
    home.ok(&["telegram", "restart", "--drop-webhook"]);
    home.bot_state("ok");
    assert_eq!(
        (started, &home.json(&["telegram", "stop"])["daemonEnded"]),
        ([json!(true), json!(false)], &json!(true))
    );
    assert_eq!(home.json(&["status"])["backgroundTask"], false);

    let console = home.console(110, 24);
    home.ok(&["telegram", "start"]);
    console.wait_for("bot ok");
    assert_eq!(home.json(&["telegram", "stop"])["daemonEnded"], false);
    assert_has(console.press("4"), "Telegram bot");
    assert_eq!(home.json(&["status"])["backgroundTask"], true);
}
