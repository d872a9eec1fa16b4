//! Tasks that call a tool: approval, taking turns, ticking off, failure and pausing.

use serde_json::json;

use super::HEARTBEAT_FILE;
use crate::support::{DAY, Home, MINUTE, assert_has, text};

const RECURRING_TASK: &str = "## Recurring\n- [ ] @memory_stats\n";
/// This fails as long as there is no memory 1.
const FAILING_TASK: &str = "## One-time\n- [ ] @memory_delete {\"id\": 1}\n";

#[test]
fn repeated_beats_make_one_request_and_approving_it_runs_the_task_once() {
    let file =
        "\u{FEFF}### One time\r\n- [ ] @memory_add {\"content\": \"Seeds were ordered.\"}\r\n";
    let home = Home::with_heartbeat(file, json!({}));
    for _ in 0..2 {
        assert_eq!(home.beat()["approvalsPending"], 1);
    }
    let id = home.pending_task_request();
    let request = home.request(&id);
    assert_eq!(request["count"], 2);
    assert_eq!(request["payload"]["tool"], "memory_add");
    assert_eq!(request["payload"]["section"], "one-time");
    assert!(home.audit_entries_of("memory_add").is_empty());

    home.ok(&["approvals", "approve", &id]);
    assert_has(
        home.fails(&["approvals", "approve", &id]),
        "already approved",
    );
    let done = home.request(&id);
    assert_eq!(done["outcome"], "done");
    assert_eq!(done["result"]["created"], true);
    assert_eq!(home.read(HEARTBEAT_FILE), file.replace("[ ]", "[x]"));
    home.beat();
    assert_eq!(
        home.json(&["approvals", "list"]),
        json!([]),
        "ticking off should cause neither a new request nor drift"
    );
    let calls = home.audit_entries_of("memory_add");
    assert_eq!(calls.len(), 1);
    assert_eq!(calls[0]["source"], "heartbeat");
    assert_eq!(home.audit_entries_of("heartbeat_start").len(), 3);
    assert_eq!(home.audit_entries_of("heartbeat_tick").len(), 3);
    home.ok(&["audit", "verify"]);
}

#[test]
fn an_allowed_task_runs_without_approval_until_it_is_edited_or_revoked() {
    let home = Home::with_heartbeat(RECURRING_TASK, json!({}));
    home.beat();
    home.ok(&[
        "approvals",
        "approve",
        &home.pending_task_request(),
        "--always",
    ]);
    assert_eq!(home.beat()["executed"], 1);
    assert_eq!(
        home.read(HEARTBEAT_FILE),
        RECURRING_TASK,
        "a recurring box is never ticked"
    );

    let id = text(&home.task(0)["id"]);
    home.ok(&["heartbeat", "revoke", &id]);
    assert_eq!(home.beat()["approvalsPending"], 1);
    home.ok(&["heartbeat", "allow", &id]);
    assert_eq!(home.beat()["executed"], 1);
    assert!(
        home.pending("heartbeat_action").is_empty(),
        "a leftover request would run the task a second time"
    );

    // An edit ends the permission, and undoing the edit does not bring it back.
    for file in [
        &RECURRING_TASK.replace("Recurring", "Every 5 minutes"),
        RECURRING_TASK,
    ] {
        home.write(HEARTBEAT_FILE, file);
        assert_eq!(home.beat()["executed"], 0);
    }
}

#[test]
fn a_request_expires_when_its_task_is_edited() {
    let home = Home::with_heartbeat(RECURRING_TASK, json!({}));
    home.beat();
    let id = home.pending_task_request();
    home.write(HEARTBEAT_FILE, "- [ ] @config_get\n");
    assert_has(
        home.fails(&["approvals", "approve", &id]),
        "the task has been edited",
    );
    assert!(home.audit_entries_of("memory_stats").is_empty());
}

#[test]
fn a_denied_one_time_task_is_not_asked_again_but_can_be_run() {
    let home = Home::with_heartbeat("## One-time\n- [ ] @memory_stats\n", json!({}));
    home.beat();
    home.ok(&["approvals", "deny", &home.pending_task_request()]);
    home.advance(DAY);
    assert_eq!(home.beat()["approvalsPending"], 0);
    home.ok(&["heartbeat", "run", "--task", &text(&home.task(0)["id"])]);
    assert_has(home.read(HEARTBEAT_FILE), "[x]");
}

#[test]
fn tasks_take_turns_when_a_beat_cannot_run_them_all() {
    let file: String = (1..=6)
        .map(|number| format!("- [ ] @config_get {{\"path\": \"p{number}\"}}\n"))
        .collect();
    let home = Home::with_preapproved_tasks(&file);
    for _ in 0..2 {
        let beat = home.beat();
        assert_eq!(beat["executed"], 5);
        assert_eq!(beat["skipped"], 1);
    }
    let order: String = home
        .audit_entries_of("config_get")
        .iter()
        .map(|call| text(&call["input"]["path"]))
        .collect();
    assert_eq!(order, "p1p2p3p4p5p6p1p2p3p4");
}

#[test]
fn a_task_that_fails_is_not_ticked_and_backs_off() {
    let home = Home::with_preapproved_tasks(FAILING_TASK);
    assert_has(
        home.fails(&["heartbeat", "run"]),
        "not every task succeeded",
    );
    // The unit tests of the agenda cover the longer waits.
    home.advance(30 * MINUTE);
    assert_eq!(home.beat()["failed"], 1);
    home.advance(30 * MINUTE);
    assert_eq!(home.beat()["failed"], 0);
    assert_eq!(home.read(HEARTBEAT_FILE), FAILING_TASK);
    assert_eq!(home.audit_entries_of("heartbeat_tick")[0]["success"], false);
    assert_has(
        home.ok(&["heartbeat", "status"]),
        "2 failures in a row; backing off until 13:30",
    );

    home.agent()
        .call("memory_add", json!({"content": "Seeds were ordered."}));
    home.advance(DAY);
    assert_eq!(home.beat()["executed"], 1);
    assert_has(home.read(HEARTBEAT_FILE), "[x]");
}

#[test]
fn a_tool_that_waits_for_the_owner_still_waits_and_is_ticked_only_when_done() {
    let home = Home::with_preapproved_tasks(
        "## One-time\n- [ ] @config_set {\"path\": \"console.bell\", \"value\": false}\n",
    );
    home.beat();
    home.beat();
    assert_eq!(home.audit_entries_of("config_set").len(), 1);
    assert_eq!(home.task(0)["lastResult"], "waiting");
    assert_eq!(home.json(&["config", "get", "console.bell"]), true);
    home.ok(&[
        "approvals",
        "approve",
        &text(&home.pending("config_change")[0]["id"]),
    ]);
    home.beat();
    assert_has(home.read(HEARTBEAT_FILE), "[x]");
}

#[test]
fn an_agent_lifts_only_its_own_pause() {
    let home = Home::with_heartbeat(RECURRING_TASK, json!({}));
    assert_eq!(
        home.agent().call("heartbeat_pause", json!({})),
        json!({"success": true, "wasPaused": false})
    );
    let mut agent = home.agent();
    let status = agent.call("heartbeat_status", json!({}));
    assert_eq!(status["paused"], true);
    assert!(status["nextRun"].is_null());
    assert_eq!(status["pendingTasks"], 1);
    assert!(agent.call("heartbeat_resume", json!({}))["nextRun"].is_i64());

    agent.call("heartbeat_pause", json!({}));
    home.ok(&["heartbeat", "pause"]);
    assert_eq!(agent.call("heartbeat_pause", json!({}))["wasPaused"], true);
    assert_has(
        agent.refused("heartbeat_resume", json!({})),
        "owner:tester paused the heartbeat",
    );
    home.ok(&["heartbeat", "resume"]);
    assert_eq!(agent.call("heartbeat_status", json!({}))["paused"], false);
}

#[test]
fn anyone_may_pause_and_only_the_owner_may_run_allow_or_resume() {
    let home = Home::with_heartbeat(RECURRING_TASK, json!({}));
    let id = text(&home.task(0)["id"]);
    home.set("security.presence", json!("terminal"));
    home.ok(&["heartbeat", "pause"]);
    for arguments in [
        &["resume"][..],
        &["run"],
        &["run", "--task", &id],
        &["allow", &id],
    ] {
        assert_eq!(
            home.run(&[&["heartbeat"], arguments].concat()).code,
            Some(3),
            "{arguments:?}"
        );
    }
    assert_eq!(home.json(&["heartbeat", "status"])["paused"], true);
}
