//! The card of a host's call, and what each answer to it covers.

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, assert_has, eventually, token};

#[test]
fn the_console_shows_the_call_with_its_concern_marked_and_the_rule_before_adding_it() {
    let home = Home::gated();
    let console = home.console(120, 30);
    let hook = home.hook(
        "claude",
        &home.shell_payload("claude", "ls src && cargo test --all"),
    );
    let screen = console.wait_for("Runs: ls src && cargo test --all");
    [
        "Bash · agent:claude",
        "/shop",
        "5m left",
        "S session  A always",
    ]
    .iter()
    .for_each(|words| assert_has(&screen, words));
    assert_eq!(
        [
            console.cell_at("Runs: ls").inverse(),
            console.cell_at("cargo test --all  ").inverse()
        ],
        [false, true]
    );
    assert_has(console.decide("A"), "from now on: allow cargo test … in");
    assert_eq!(home.json(&["policy", "list"]), json!([]));
    console.decide("y");
    assert_eq!(
        [hook.reading(), home.shell("claude", "cargo test x")],
        [Reading::Allowed, Reading::Allowed]
    );

    console.press("5");
    console.wait_for("1 hit");
    console.decide("x");
    console.decide("y");
    console.wait_for("Removed: allow cargo test");
    assert_eq!(home.verdict("cargo test"), "ask");
}

#[test]
fn edits_and_patches_are_shown_as_diffs_and_credentials_masked() {
    let home = Home::waiting_gate();
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+new file\n*** Delete File: README.md\n*** End Patch";
    for (host, tool, input, parts) in [
        (
            "claude",
            "Edit",
            json!({"file_path": "src/main.rs", "old_string": "open", "new_string": "close"}),
            [" fn main() {", "-    open();", "+    close();"],
        ),
        (
            "codex",
            "apply_patch",
            json!({"command": patch}),
            ["+new file", "Deletes: README.md", "-# Shop"],
        ),
        (
            "claude",
            "Bash",
            json!({"command": format!("deploy --key {}", token())}),
            ["deploy --key [redacted", "Project: ", "deploy is not known"],
        ),
    ] {
        let (hook, card) = (
            home.hook(host, &home.tool_payload(host, tool, input)),
            home.call_card(),
        );
        parts
            .iter()
            .for_each(|part| assert_has(home.ok(&["approvals", "show", &card]), part));
        home.ok(&["approvals", "approve", &card]);
        assert!(hook.reading().runs());
    }
    assert_eq!(home.files_holding(&token()), [""; 0]);
}

#[test]
fn an_approval_covers_one_call_its_session_or_its_project() {
    let home = Home::waiting_gate();
    assert!(home.answered("npm run build", "approve", &[]).runs());
    assert!(
        home.answered("npm run build", "approve", &["--session"])
            .runs()
    );
    assert!(
        home.answered("rm -r target", "approve", &["--always"])
            .runs()
    );
    home.set("gate.unattended", json!("host"));
    assert_eq!(
        ["npm run build -- --watch", "npm run deploy"].map(|command| home.shell("claude", command)),
        [Reading::Allowed, Reading::Asks]
    );
    assert_eq!(
        ["npm run build", "rm -r target", "rm -r target src"].map(|command| home.verdict(command)),
        ["ask", "allow", "ask"]
    );
    assert_has(
        home.ok(&["policy", "check", "--cwd", "/usr", "--", "rm -r target"]),
        "ask: ",
    );
    assert_eq!(
        home.json(&["approvals", "list"]),
        json!([]),
        "our own writes are no drift"
    );

    let (hook, card) = (
        home.hook("codex", &home.shell_payload("codex", "cat .env")),
        home.call_card(),
    );
    assert_has(
        home.fails(&["approvals", "approve", &card, "--always"]),
        "only once",
    );
    home.ok(&["approvals", "deny", &card]);
    hook.reading().reason();
}

#[test]
fn only_the_same_host_call_merges_and_its_host_is_not_asked_twice() {
    let home = Home::waiting_gate();
    let mut payload = home.shell_payload("codex", "git push");
    let twins = [home.hook("codex", &payload), home.hook("codex", &payload)];
    eventually(String::new, || {
        home.pending("tool_call")
            .pop()
            .filter(|card| card["count"] == 2)
    });
    let card = home.call_card();
    payload["tool_use_id"] = json!("t2");
    let mut other = home.hook("codex", &payload);
    eventually(String::new, || {
        (home.pending("tool_call").len() == 2).then_some(())
    });
    other.child.kill().unwrap();
    other.child.wait().unwrap();
    home.ok(&["approvals", "approve", &card]);
    assert!(twins.into_iter().all(|hook| hook.reading().runs()));

    home.set("gate.unattended", json!("host"));
    (payload["hook_event_name"], payload["tool_use_id"]) =
        (json!("PermissionRequest"), json!(null));
    assert_eq!(
        [0; 3].map(|_| home.hook("codex", &payload).reading()),
        [Reading::Allowed, Reading::Allowed, Reading::Asks],
        "one for each twin"
    );
}

#[test]
fn a_card_whose_hook_has_died_says_so_and_cannot_be_approved() {
    let home = Home::waiting_gate();
    let mut hook = home.hook("claude", &home.shell_payload("claude", "git push"));
    let card = home.call_card();
    hook.child.kill().unwrap();
    hook.child.wait().unwrap();
    assert_has(
        home.fails(&["approvals", "approve", &card]),
        "its hook has died",
    );
    assert_has(home.ok(&["approvals", "show", &card]), "its hook has died");
}

#[test]
fn a_run_of_approvals_earns_an_offer_which_only_the_owner_turns_into_a_rule() {
    let home = Home::waiting_gate();
    home.answered("cargo build --odd", "deny", &[]);
    for _ in 0..5 {
        assert!(!home.ok(&["policy", "list"]).contains("offer"));
        ["cargo build", "git push", "cat .env"]
            .iter()
            .for_each(|command| _ = home.answered(command, "approve", &[]));
    }
    let outcome = "would have spared 6 prompts, and allowed 1 that you denied";
    assert_has(
        home.ok(&["policy", "replay", "--command", "cargo build"]),
        outcome,
    );
    assert_has(
        home.ok(&["policy", "replay", "--tool", "*"]),
        "spared 11 prompts",
    );
    let console = home.console(160, 30);
    assert_has(console.press("5"), outcome);
    assert_eq!(
        (
            console.screen().contains("Rules 1 offer "),
            home.verdict("cargo build").as_str()
        ),
        (true, "ask")
    );
    console.decide("a");
    console.decide("y");
    assert!(
        !console
            .wait_for("Added: allow cargo build")
            .contains("offer")
    );
    assert_eq!(home.verdict("cargo build"), "allow");
}

#[test]
fn a_call_comes_first_names_its_harm_and_offers_no_rule_that_ignores_its_input() {
    let home = Home::waiting_gate();
    home.agent().ask("No hurry?");
    for (command, words) in [
        ("python3 - <<'EOF'\nprint(1)\nEOF", "python3"),
        ("echo 'select 1' | psql", "psql"),
        ("git push -f < list", "! it overwrites"),
    ] {
        let (hook, id) = (
            home.hook("claude", &home.shell_payload("claude", command)),
            home.call_card(),
        );
        assert_eq!(home.json(&["approvals", "list"])[0]["id"], id);
        assert_has(home.ok(&["approvals", "show", &id]), words);
        home.fails(&["approvals", "approve", &id, "--always"]);
        home.ok(&["approvals", "deny", &id]);
        hook.reading().reason();
    }
}
