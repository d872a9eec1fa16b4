//! A card that was answered elsewhere, or not at all, says so and loses its buttons.

use serde_json::json;

use super::{ADA, bot_with_project};
use crate::support::hook::Hook;
use crate::support::{Home, assert_has};

const COMMAND: &str = "terraform-docs markdown table";

/// Starts a call, ends its wait with `end`, and checks how its card on the phone then begins.
#[track_caller]
fn check_ending_of(start: fn(&Home) -> Hook, end: impl FnOnce(&Home, &mut Hook), ending: &str) {
    let (home, fake, _daemon) = bot_with_project();
    let mut hook = start(&home);
    let card = fake.wait_for_button(ADA, "Deny");
    end(&home, &mut hook);
    hook.reply();

    let closed = fake.wait_for(ADA, ending);
    assert_eq!(closed.id, card.id);
    assert!(closed.text.starts_with(ending), "{}", closed.text);
    assert!(closed.button_labels().is_empty());
    assert_has(&closed.text, &format!("Runs: {COMMAND}"));
    for untrue in ["done", " left", "Status"] {
        assert!(!closed.text.contains(untrue), "{}", closed.text);
    }
}

#[track_caller]
fn check_ending(end: impl FnOnce(&Home, &mut Hook), ending: &str) {
    check_ending_of(|home| home.command_hook("s1", COMMAND), end, ending);
}

fn also_at_terminal(home: &Home) -> Hook {
    home.prompt_hook("Bash", json!({"command": COMMAND}))
}

#[test]
fn in_the_console() {
    let approve = |home: &Home, hook: &mut Hook| {
        let console = home.console(120, 40);
        console.wait_for(COMMAND);
        console.decide("a");
        super::wait_until("the hook to end", || {
            hook.child.try_wait().unwrap().is_some()
        });
    };
    check_ending(approve, "✓ Allowed in the console · ");
}

#[test]
fn on_the_command_line() {
    check_ending(
        |home, _| drop(home.ok(&["approvals", "deny", &home.call_card()])),
        "⊘ Denied on the command line",
    );
}

#[test]
fn at_the_agents_own_terminal() {
    check_ending_of(
        also_at_terminal,
        |home, _| home.report_call_ended("Bash", json!({"command": COMMAND})),
        "✓ Allowed at the agent's own terminal",
    );
}

#[test]
fn by_a_new_rule() {
    let rule = "[[rule]]\ndecision = \"allow\"\ncommand = \"terraform-docs\"\n";
    check_ending(
        |home, _| home.write("rules.toml", rule),
        "✓ Allowed by a new rule",
    );
}

#[test]
fn by_a_halt_of_its_session() {
    check_ending(
        |home, _| drop(home.ok(&["sessions", "halt", "s1"])),
        "⊘ Denied by a halt",
    );
}

#[test]
fn by_trust_in_its_session() {
    check_ending(
        |home, _| drop(home.ok(&["sessions", "trust", "s1"])),
        "✓ Allowed on the command line · 12:00\nIts agent session is trusted until 13:00.",
    );
}

#[test]
fn by_running_out_of_time() {
    let an_hour_later = |home: &Home, _: &mut Hook| home.advance(3_600_000);
    check_ending(an_hour_later, "⊘ Timed out, so the call did not run");
    let ending = "⊘ Timed out here; its own terminal may still ask";
    check_ending_of(also_at_terminal, an_hour_later, ending);
}

#[test]
fn by_the_death_of_its_hook() {
    check_ending(
        |_, hook| hook.child.kill().unwrap(),
        "⊘ The agent is no longer waiting",
    );
}

#[test]
fn a_request_that_no_hook_waits_for_times_out_too() {
    let (home, fake, _daemon) = bot_with_project();
    home.agent().ask("Deploy now?");
    let card = fake.wait_for_button(ADA, "Deny");
    home.advance(30 * crate::support::DAY);
    let closed = fake.wait_for(ADA, "⊘ Timed out");
    assert_eq!(closed.id, card.id);
    assert!(closed.button_labels().is_empty());
}
