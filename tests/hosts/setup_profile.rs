//! How `mudpuppy setup` chooses the gate's profile.

use serde_json::{Value, json};

use crate::support::{Home, assert_has, assert_has_all};

fn profile(home: &Home) -> Value {
    home.json(&["config", "get", "gate.profile"])
}

#[test]
fn the_flag_sets_the_profile_as_the_owner_and_balanced_needs_no_starter_rule() {
    let home = Home::new();
    let report = home.json(&["setup", "claude", "--yes", "--profile", "balanced"]);
    assert_eq!(report["profile"], "balanced");
    assert_has(&report["changed"], ".mudpuppy/config.json");
    assert_eq!(profile(&home), "balanced");
    assert_eq!(home.json(&["policy", "list"]), json!([]));
    home.ok(&["status"]);
    assert_eq!(home.json(&["approvals", "list"]), json!([]));

    home.ok(&["setup", "codex", "--yes"]);
    assert_eq!(profile(&home), "balanced");
    assert_eq!(home.json(&["policy", "list"]), json!([]));

    // The host's files are up to date, so the profile is all that changes.
    let printed = home.ok(&["setup", "claude", "--yes", "--profile", "strict"]);
    assert_has_all(printed, &["from balanced to strict", "Rule added"]);
    assert_eq!(profile(&home), "strict");
}

#[test]
fn yes_alone_a_dry_run_and_a_refusal_leave_the_profile() {
    let home = Home::new();
    let balanced = ["setup", "claude", "--profile", "balanced"];
    let plan = home.ok(&[&balanced[..], &["--print"]].concat());
    assert_has_all(plan, &["from strict to balanced", "the agent can write"]);
    assert_has(home.fails(&balanced), "nothing was changed");
    let mut terminal = home.on_terminal(&["setup", "claude", "--yes"], (200, 200), &[]);
    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(profile(&home), "strict");
}

#[test]
fn a_terminal_gets_an_explanation_and_enter_takes_the_recommendation() {
    let home = Home::new();
    let mut terminal = home.on_terminal(&["setup", "pi"], (200, 900), &[]);
    let screen = terminal.wait_for("Use balanced? It is recommended.");
    assert_has(screen, "Routine work runs code that the agent can write");
    terminal.send("\r");
    terminal.wait_for("Make these changes?");
    terminal.send("y\r");
    terminal.wait_for("Fetch the model");
    terminal.send("n\r");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(profile(&home), "balanced");
}

#[test]
fn a_profile_that_would_be_ignored_is_refused() {
    let home = Home::new();
    let message = home.fails(&["setup", "daemon", "--yes", "--profile", "balanced"]);
    assert_has(message, "config set gate.profile");
    for flags in [&["lax"][..], &["strict", "--remove"]] {
        let arguments = [&["setup", "claude", "--yes", "--profile"], flags].concat();
        assert_eq!(home.run(&arguments).code, Some(2));
    }
}
