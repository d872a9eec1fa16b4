//! Problems with Telegram or the token, and starting and stopping the bot.

use serde_json::json;

use super::fake::{ApiFault, token_of};
use crate::support::{Home, assert_has};

const WEBHOOK_IS_SET: ApiFault = ApiFault::Error(
    409,
    "Conflict: can't use getUpdates method while webhook is active",
);

/// `bot::api_failure` tests each kind of error, and `bot::api` a call that stalls.
#[test]
fn a_failing_poll_is_named_and_logged_without_the_token_until_it_works_again() {
    let (home, fake) = Home::with_bot();
    let token = fake.token();
    let (_, secret) = token.split_once(':').unwrap();
    let console = home.console(110, 24);
    console.wait_for("bot ok");
    console.press("4");
    let mut agent = home.agent();

    let conflict = "Conflict: terminated by other getUpdates request for TOKEN";
    for (fault, state) in [
        (ApiFault::Error(401, "Unauthorized"), "token refused"),
        (ApiFault::Error(409, conflict), "conflict"),
    ] {
        fake.break_method("getupdates", fault);
        let screen = console.wait_for(&format!("bot {state}"));
        let status = agent.call("telegram_status", json!({}));
        assert_eq!(status["running"], true);
        assert_eq!(status["reachable"], false);
        assert!(!format!("{screen}{status}").contains(secret));

        fake.repair_method("getupdates");
        console.wait_for("bot ok");
    }
    assert_has(home.read("data/mudpuppy.log"), "polling failed: Conflict");
    assert_eq!(home.files_holding(secret), ["secrets.env"]);
}

#[test]
fn the_bot_is_offline_until_its_address_is_corrected() {
    let (home, fake) = Home::with_bot();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let closed_address = listener.local_addr().unwrap();
    drop(listener);
    home.set("telegram.apiUrl", json!(format!("http://{closed_address}")));
    let _daemon = home.daemon();
    assert_has(&home.wait_for_bot_state("offline")["lastError"], "refused");

    home.set("telegram.apiUrl", json!(fake.url));
    assert_eq!(home.wait_for_bot_state("ok")["reachable"], true);
    let error = home.fails(&["config", "set", "telegram.apiUrl", "mailto:x"]);
    assert_has(error, "not an http");
}

#[test]
fn set_token_prompts_without_echo_and_keeps_other_secrets() {
    let home = Home::new();
    let token = token_of(700_000_001);
    home.write(
        "secrets.env",
        "OTHER=kept-as-it-is\r\nexport TELEGRAM_BOT_TOKEN=\"1:old\"\r\n",
    );
    let error = home.fails(&["telegram", "set-token", "my password"]);
    assert_has(error, "not a bot token");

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
fn start_detaches_a_daemon_and_stop_ends_only_that_one() {
    assert_has(Home::new().fails(&["telegram", "start"]), "set-token");
    let (home, fake) = Home::with_bot();
    fake.break_method("getupdates", WEBHOOK_IS_SET);
    let first_start = home.json(&["telegram", "start"]);
    let second_start = home.json(&["telegram", "start"]);
    home.wait_for_bot_state("webhook set");
    home.ok(&["telegram", "restart", "--drop-webhook"]);
    home.wait_for_bot_state("ok");
    // The daemon is stopped first, so that a failing assertion does not leave it running.
    assert_eq!(home.json(&["telegram", "stop"])["daemonEnded"], true);
    assert_eq!(first_start["daemonStarted"], true);
    assert_eq!(second_start["daemonStarted"], false);
    assert_eq!(home.json(&["status"])["backgroundTask"], false);

    let console = home.console(110, 24);
    home.ok(&["telegram", "start"]);
    console.wait_for("bot ok");
    assert_eq!(home.json(&["telegram", "stop"])["daemonEnded"], false);
    assert_has(console.press("4"), "Telegram bot");
    assert_eq!(home.json(&["status"])["backgroundTask"], true);
}
