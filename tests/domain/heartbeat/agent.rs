//! Prose tasks, with a shell script in place of the agent command.

use std::process::Command;

use serde_json::{Value, json};

use super::HEARTBEAT_FILE;
use crate::support::{Home, assert_has, eventually, text, token};

const GARDEN_TASK: &str =
    "## Garden\n- [ ] Water the seedlings\n\n## Rules\n- Never order anything.\n";

/// A home whose agent command is this shell script, which runs in the workspace.
pub fn with_agent(file: &str, script: &str) -> Home {
    Home::with_heartbeat(
        file,
        json!({"requireApproval": false, "agentCommand": ["sh", "-c", script]}),
    )
}

/// Waits until the script has written a whole line to a file in the workspace, and reads the file.
fn wait_for_file(home: &Home, name: &str) -> String {
    let read = || {
        std::fs::read_to_string(home.path("workspace").join(name))
            .ok()
            .filter(|text| text.ends_with('\n'))
    };
    eventually(|| format!("the agent to write {name}"), read)
}

/// A zombie counts as exited, because a container may have no init process to reap it.
fn wait_for_exit(pid: &str) {
    let state = || {
        Command::new("ps")
            .args(["-o", "stat=", "-p", pid.trim()])
            .output()
            .unwrap()
            .stdout
    };
    eventually(
        || format!("process {pid} to end"),
        || matches!(state().trim_ascii().first(), None | Some(b'Z')).then_some(()),
    );
}

#[test]
fn the_agent_gets_its_section_the_notes_and_a_scrubbed_environment() {
    let home = with_agent(GARDEN_TASK, "cat > prompt; env > env; echo ' HEARTBEAT_OK'");
    home.write(
        "secrets.env",
        "STORED=from-the-file\nOTHER=not-for-the-agent\n",
    );
    home.set("heartbeat.agentEnv", json!(["PASSED", "STORED"]));
    let mut command = home.command(&["heartbeat", "run"]);
    command.envs([("PASSED", "yes"), ("KEPT_BACK", "no")]);
    assert!(command.output().unwrap().status.success());
    let prompt = wait_for_file(&home, "prompt");
    assert_has(&prompt, "## Garden\n- [ ] Water the seedlings\n");
    assert_has(&prompt, "## Rules\n- Never order anything.\n");
    let environment = wait_for_file(&home, "env");
    for line in [
        "MUDPUPPY_AGENT=1",
        "PASSED=yes",
        "STORED=from-the-file",
        "MUDPUPPY_HOME=",
    ] {
        assert_has(&environment, line);
    }
    assert!(!environment.contains("KEPT_BACK"));
    assert!(!environment.contains("OTHER"));
    assert_eq!(
        home.audit_entries_of("heartbeat_agent")[0]["output"]["reply"],
        Value::Null
    );
    assert_eq!(home.read(HEARTBEAT_FILE), GARDEN_TASK);
}

#[test]
fn a_reply_is_shown_masked_and_bounded() {
    let home = with_agent(GARDEN_TASK, "cat reply; yes dry soil | head -c 300000");
    home.write(
        "workspace/reply",
        format!("HEARTBEAT_OK, but {}\n", token()),
    );
    let reply = text(&home.beat()["tasks"][0]["note"]);
    assert!(reply.starts_with("HEARTBEAT_OK, but "));
    assert!(reply.ends_with("[cut at 64 KiB]"));
    assert!(reply.len() < 66_000);
    assert_eq!(home.files_holding(&token()), ["reply"]);
}

#[test]
fn a_quiet_reply_keeps_its_words_but_is_not_announced() {
    let home = with_agent(
        GARDEN_TASK,
        r"printf 'Nothing to report.\n**HEARTBEAT_OK**'",
    );
    home.beat();
    assert_has(&home.task(0)["note"], "Nothing to report.");
    let audited = &home.audit_entries_of("heartbeat_agent")[0];
    assert_has(&audited["output"]["reply"], "Nothing to report.");
    let console = home.console(100, 24);
    console.press("3");
    let screen = console.wait_for("Last: done at 12:00: Nothing to report.");
    assert!(!screen.contains(" reply  "), "{screen}");
}

#[test]
fn the_time_limit_ends_the_whole_process_group() {
    let home = with_agent(GARDEN_TASK, "sleep 600 & echo $! > child; wait");
    home.set("heartbeat.agentTimeout", json!("1s"));
    assert_has(&home.beat()["tasks"][0]["note"], "time limit of 1s");
    wait_for_exit(&wait_for_file(&home, "child"));
}

#[test]
fn a_failing_or_missing_command_says_why() {
    let home = with_agent(GARDEN_TASK, "echo not logged in >&2; exit 4");
    assert_has(
        &home.beat()["tasks"][0]["note"],
        "exit status: 4. not logged in",
    );
    home.set("heartbeat.agentCommand", json!(["no-such-agent -p"]));
    assert_has(
        &home.beat()["tasks"][0]["note"],
        "a program, then each argument",
    );
}

#[test]
fn ticking_off_keeps_an_edit_that_was_made_during_the_run() {
    let home = with_agent(
        "## One-time\n- [ ] Buy seeds\n- Buy soil\n",
        "echo '- [ ] Buy pots' >> HEARTBEAT.md",
    );
    assert_eq!(home.beat()["executed"], 1);
    assert_eq!(
        home.read(HEARTBEAT_FILE),
        "## One-time\n- [x] Buy seeds\n- [x] Buy soil\n- [ ] Buy pots\n"
    );
    let drift = home.ok(&[
        "approvals",
        "show",
        &text(&home.pending("file_drift")[0]["id"]),
    ]);
    assert_has(drift, "+- [ ] Buy pots");
}

#[test]
fn an_allowed_task_needs_approval_again_when_the_notes_or_the_command_change() {
    let home = with_agent(GARDEN_TASK, "true");
    home.set("heartbeat.requireApproval", json!(true));
    let allow_and_run = || {
        home.ok(&["heartbeat", "allow", &text(&home.task(0)["id"])]);
        assert_eq!(home.beat()["executed"], 1);
    };

    allow_and_run();
    home.write(HEARTBEAT_FILE, GARDEN_TASK.replace("Never", "Always"));
    assert_eq!(home.beat()["approvalsPending"], 1);

    allow_and_run();
    home.set("heartbeat.agentCommand", json!(["true"]));
    assert_eq!(home.beat()["approvalsPending"], 1);
}

#[test]
fn without_an_agent_command_a_prose_task_makes_no_request_and_is_listed_as_due() {
    let home = Home::with_heartbeat(
        &format!("## Daily 18:00\n- Close the vent\n{GARDEN_TASK}"),
        json!({}),
    );
    home.beat();
    assert_eq!(home.json(&["approvals", "list"]), json!([]));
    let status = home.agent().call("heartbeat_status", json!({}));
    let due = status["due"].as_array().unwrap();
    assert_eq!(due.len(), 1);
    assert_eq!(due[0]["line"], 4);
    assert_has(&status["notes"], "Never order anything.");
}

#[test]
fn a_run_that_a_crash_interrupted_is_unknown_and_is_not_repeated() {
    let script = "echo $$ >> runs; while [ ! -e release ] && [ -e runs ]; do sleep 0.05; done";
    let home = Home::with_heartbeat(
        "## One-time\n- [ ] Order seeds\n",
        json!({"agentCommand": ["sh", "-c", script]}),
    );
    home.beat();
    let id = home.pending_task_request();
    let mut approver = home
        .command(&["approvals", "approve", &id])
        .spawn()
        .unwrap();
    let runs = wait_for_file(&home, "runs");
    assert_eq!(home.request(&id)["outcome"], Value::Null);
    approver.kill().unwrap();
    approver.wait().unwrap();
    home.write("workspace/release", "");

    assert_eq!(home.beat()["approvalsPending"], 0);
    assert_eq!(home.request(&id)["outcome"], "unknown");
    assert_eq!(home.task(0)["lastResult"], "unknown");
    assert_eq!(wait_for_file(&home, "runs"), runs);
    assert!(!home.read(HEARTBEAT_FILE).contains("[x]"));
}

#[test]
fn stopping_the_daemon_ends_its_agent() {
    let home = with_agent(GARDEN_TASK, "echo $$ > pid; sleep 600");
    let daemon = home.daemon();
    let pid = wait_for_file(&home, "pid");
    assert_eq!(daemon.terminate(), Some(0));
    wait_for_exit(&pid);
    assert_has(&home.task(0)["note"], "told to stop");
}

#[test]
fn an_interrupted_one_time_task_is_not_retried() {
    let home = with_agent(
        "## One-time\n- [ ] Order the seeds\n",
        "echo $$ >> runs; sleep 600",
    );
    let daemon = home.daemon();
    let first = wait_for_file(&home, "runs");
    daemon.terminate();
    assert_eq!(home.task(0)["lastResult"], "unknown");
    home.set("heartbeat.agentTimeout", json!("1s"));
    home.beat();
    assert_eq!(wait_for_file(&home, "runs"), first);
}
