//! Calls that wait for the owner: what their cards show, and what each kind of approval covers.

use serde_json::json;

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, assert_has, eventually, token};

fn start_shell_hook(home: &Home, host: &'static str, command: &str) -> Hook {
    home.hook(host, &home.shell_payload(host, command))
}

fn kill(mut hook: Hook) {
    hook.child.kill().unwrap();
    hook.child.wait().unwrap();
}

#[test]
fn the_console_marks_the_segment_that_asks_and_shows_a_rule_before_adding_it() {
    let home = Home::gated();
    let console = home.console(120, 30);
    let hook = start_shell_hook(&home, "claude", "ls src && cargo test --all");
    let screen = console.wait_for("Runs: ls src && cargo test --all");
    assert_has(&screen, "· shop · claude s1");
    assert_has(&screen, "/shop");
    assert_has(&screen, "5m left");
    assert_has(&screen, "S session  A always");
    assert!(!console.cell_at("Runs: ls").inverse());
    assert!(console.cell_at("cargo test --all  ").inverse());

    let picker = console.decide("A");
    assert_has(&picker, "[this project]");
    assert_has(&picker, "allow cargo test … (up to routine)");
    assert_eq!(home.json(&["policy", "list"]), json!([]));
    console.decide("y");
    assert_eq!(hook.reading(), Reading::Allowed);
    assert_eq!(home.shell("claude", "cargo test x"), Reading::Allowed);

    console.press("5");
    console.wait_for("1 hit");
    console.decide("x");
    console.decide("y");
    console.wait_for("Removed: allow cargo test");
    assert_eq!(home.verdict("cargo test"), "ask");
}

#[test]
fn edits_and_patches_are_shown_as_diffs_and_credentials_are_masked() {
    let home = Home::waiting_gate();
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+new file\n\
                 *** Delete File: README.md\n*** End Patch";
    for (host, tool, input, expected_parts) in [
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
            [
                "deploy --key [redacted",
                "Project: ",
                "Runs deploy, which mudpuppy does not know",
            ],
        ),
    ] {
        let hook = home.hook(host, &home.tool_payload(host, tool, input));
        let id = home.call_card();
        let card = home.ok(&["approvals", "show", &id]);
        for part in expected_parts {
            assert_has(&card, part);
        }
        home.ok(&["approvals", "approve", &id]);
        assert!(hook.reading().runs());
    }
    assert_eq!(home.files_holding(&token()), [""; 0]);
}

#[test]
fn an_approval_covers_one_call_its_session_or_its_project() {
    let home = Home::waiting_gate();
    let approve = |command, flags: &[&str]| home.answered(command, "approve", flags);
    assert!(approve("npm run build", &[]).runs());
    assert!(approve("npm run build", &["--session"]).runs());
    assert!(approve("rm -r target", &["--always"]).runs());

    home.set("gate.unattended", json!("host"));
    let in_session = |command| home.shell("claude", command);
    assert_eq!(in_session("npm run build -- --watch"), Reading::Allowed);
    assert_eq!(in_session("npm run deploy"), Reading::Asks);
    // `policy check` belongs to no session.
    assert_eq!(home.verdict("npm run build"), "ask");
    assert_eq!(home.verdict("rm -r target"), "allow");
    assert_eq!(home.verdict("rm -r target src"), "ask");
    let outside_project = home.ok(&["policy", "check", "--cwd", "/usr", "--", "rm -r target"]);
    assert_has(outside_project, "ask: ");
    let inbox = home.json(&["approvals", "list"]);
    assert_eq!(inbox, json!([]), "mudpuppy's own write counted as drift");
}

#[test]
fn reading_a_credential_cannot_be_approved_for_good() {
    let home = Home::waiting_gate();
    let hook = start_shell_hook(&home, "codex", "cat .env");
    let id = home.call_card();
    let error = home.fails(&["approvals", "approve", &id, "--always"]);
    assert_has(error, "only once");
    home.ok(&["approvals", "deny", &id]);
    hook.reading().reason();
}

#[test]
fn hooks_for_the_same_call_share_a_request_and_each_leaves_one_pass() {
    let home = Home::waiting_gate();
    let mut payload = home.tool_payload("codex", "mcp__tracker__close", json!({"id": 7}));
    let twin_hooks = [home.hook("codex", &payload), home.hook("codex", &payload)];
    eventually(
        || "both hooks to join one request".to_owned(),
        || (home.pending("tool_call").pop()?["count"] == 2).then_some(()),
    );
    let id = home.call_card();

    payload["tool_use_id"] = json!("t2");
    let other_call = home.hook("codex", &payload);
    eventually(
        || "a second request for the other call".to_owned(),
        || (home.pending("tool_call").len() == 2).then_some(()),
    );
    kill(other_call);
    home.ok(&["approvals", "approve", &id]);
    for hook in twin_hooks {
        assert!(hook.reading().runs());
    }

    home.set("gate.unattended", json!("host"));
    payload["hook_event_name"] = json!("PermissionRequest");
    payload["tool_use_id"] = json!(null);
    for expected in [Reading::Allowed, Reading::Allowed, Reading::Asks] {
        assert_eq!(home.hook("codex", &payload).reading(), expected);
    }
}

#[test]
fn a_request_whose_hook_has_died_says_so_and_cannot_be_approved() {
    let home = Home::waiting_gate();
    let hook = start_shell_hook(&home, "claude", "git push");
    let id = home.call_card();
    kill(hook);
    let error = home.fails(&["approvals", "approve", &id]);
    assert_has(error, "its hook has died");
    assert_has(home.ok(&["approvals", "show", &id]), "its hook has died");
}

#[test]
fn five_approvals_in_a_row_lead_to_an_offer_that_only_the_owner_makes_a_rule() {
    let home = Home::waiting_gate();
    home.answered("cargo build --release", "deny", &[]);
    for command in ["cargo build", "git push", "cat .env"] {
        home.answered(command, "approve", &[]);
    }
    // Copying the history is much cheaper than running more hooks.
    let repeat_approvals = "INSERT INTO precedents (record)
        SELECT record FROM precedents WHERE position BETWEEN 2 AND 4;";
    home.sql(&repeat_approvals.repeat(3));
    assert!(!home.ok(&["policy", "list"]).contains("offer"));
    home.sql(repeat_approvals);

    let effect = "would have spared 6 prompts, and allowed 1 that you denied";
    let replay = home.ok(&["policy", "replay", "--command", "cargo build"]);
    assert_has(replay, effect);
    let replay = home.ok(&["policy", "replay", "--tool", "*"]);
    assert_has(replay, "spared 11 prompts");

    let console = home.console(160, 30);
    assert_has(console.press("5"), effect);
    assert_has(console.screen(), "Rules 1 offer ");
    assert_eq!(home.verdict("cargo build"), "ask");
    console.decide("a");
    console.decide("y");
    let screen = console.wait_for("Added: allow cargo build");
    assert!(!screen.contains("offer"), "{screen}");
    assert_eq!(home.verdict("cargo build"), "allow");
}

#[test]
fn a_call_is_listed_first_names_its_risk_and_gets_no_rule_if_it_reads_stdin() {
    let home = Home::waiting_gate();
    home.agent().ask("No hurry?");
    for (command, expected) in [
        ("python3 - <<'EOF'\nprint(1)\nEOF", "python3"),
        ("echo 'select 1' | psql", "psql"),
        ("git push -f < list", "! Destructive: "),
    ] {
        let hook = start_shell_hook(&home, "claude", command);
        let id = home.call_card();
        assert_eq!(home.json(&["approvals", "list"])[0]["id"], id);
        assert_has(home.ok(&["approvals", "show", &id]), expected);
        home.fails(&["approvals", "approve", &id, "--always"]);
        home.ok(&["approvals", "deny", &id]);
        hook.reading().reason();
    }
}
