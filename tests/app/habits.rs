//! The console's habits on a pseudo-terminal: remapped keys, line editing, copying and the doctor.

use serde_json::json;

use crate::support::{Home, assert_has, assert_has_all};

#[test]
fn a_remapped_key_decides_and_the_footer_and_the_help_follow() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    let console = home.console(120, 40);
    console.wait_for("a approve");
    home.ok(&["config", "set", "console.keys.approve", "ctrl-o"]);
    console.wait_for("ctrl-o approve");
    assert_has(console.press("?"), "ctrl-o           approve");
    console.press("q");
    console.decide("a");
    assert_eq!(home.request(&id)["status"], "pending");
    console.decide("\x0f");
    console.wait_for("Nothing is waiting");
    assert_eq!(home.request(&id)["status"], "approved");
    assert_eq!(home.json(&["config", "keys"])["approve"], json!(["ctrl-o"]));
}

#[test]
fn a_clash_is_refused_and_a_hand_written_one_stops_neither_console_nor_gate() {
    let home = Home::gated();
    let error = home.fails(&["config", "set", "console.keys", r#"{"approve": ["d"]}"#]);
    assert_has(error, "`d` would be both approve and deny");
    assert_eq!(home.json(&["config", "get", "console.keys"]), json!({}));

    let keys = json!({"approve": "d", "deni": "z"});
    let config = json!({"security": {"presence": "off"}, "console": {"keys": keys}});
    home.write("config.json", config.to_string());
    home.agent().ask("Deploy?");
    assert!(home.shell("claude", "ls").runs());
    assert_has(home.run(&["doctor"]).stdout, "did you mean `deny`?");
    let console = home.console(160, 40);
    assert_has_all(console.screen(), &["The default keys apply", "a approve"]);

    // The mistakes can be taken out one at a time.
    home.ok(&["config", "set", "console.keys.deni", "null"]);
    console.wait_for("would be both");
    home.ok(&["config", "set", "console.keys.approve", "null"]);
    console.wait_until("no banner", || !console.screen().contains("default keys"));
}

#[test]
fn a_text_field_edits_like_a_shells_line() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    let console = home.console(120, 40);
    console.decide("d");
    console.press("xnot on Friday");
    // Home, delete, end, a word back, kill to the end, a word back, yank.
    for key in [
        "\x1b[H", "\x1b[3~", "\x05", "\x1bb", "\x0b", "\x1bb", "\x19", " ",
    ] {
        console.press(key);
    }
    console.press("\r");
    console.wait_for("Nothing is waiting");
    assert_eq!(home.request(&id)["reason"], "not Friday on");
}

#[test]
fn a_key_on_another_layout_moves_around_but_decides_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.ask("First");
    let id = agent.ask("Second");
    let console = home.console(120, 40);
    assert_has(console.press("о"), "Asks: Second");
    assert_has(
        console.decide("в"),
        "a Latin layout, where it is probably d",
    );
    console.decide("ф");
    assert_has(console.press("δ"), "δ is not a key here");
    assert_eq!(home.request(&id)["status"], "pending");
    console.decide("d");
    assert_has(console.press("нет"), "reason (optional): нет");
}

#[test]
fn a_key_shows_what_the_doctor_has_found() {
    let home = Home::new();
    home.write("rules.toml", "[[rule]]\ndecison = 'allow'\n");
    let console = home.console(120, 40);
    console.wait_for("press !");
    assert_has_all(console.press("!"), &["Error in rules", "decison", "→"]);
}
