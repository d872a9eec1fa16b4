//! Tool tasks: approval, turns, ticking off, failure and pausing.

use serde_json::json;

use super::FILE;
use crate::support::{DAY, Home, MINUTE, assert_has, text};

const STATS: &str = "## Recurring\n- [ ] @memory_stats\n";
const FAILING: &str = "## One-time\n- [ ] @memory_delete {\"id\": 1}\n";

#[test]
fn beats_merge_into_one_card_and_approval_runs_it_once() {
    let file =
        "\u{FEFF}### One time\r\n- [ ] @memory_add {\"content\": \"Seeds were ordered.\"}\r\n";
    let home = Home::beating(file, json!({}));
    (0..5).for_each(|_| assert_eq!(home.beat()["approvalsPending"], 1));
    let id = home.card();
    let card = home.request(&id);
    assert_eq!(
        (
            &card["count"],
            &card["payload"]["tool"],
            &card["payload"]["section"]
        ),
        (&json!(5), &json!("memory_add"), &json!("one-time"))
    );
    assert!(home.calls("memory_add").is_empty());

    home.ok(&["approvals", "approve", &id]);
    assert_has(
        home.fails(&["approvals", "approve", &id]),
        "already approved",
    );
    let done = home.request(&id);
    assert_eq!(
        (&done["outcome"], &done["result"]["created"]),
        (&json!("done"), &json!(true))
    );
    assert_eq!(home.read(FILE), file.replace("[ ]", "[x]"));
    home.beat();
    assert_eq!(
        home.json(&["approvals", "list"]),
        json!([]),
        "no new card, and no drift"
    );
    assert_eq!(
        home.calls("memory_add")
            .iter()
            .map(|call| &call["source"])
            .collect::<Vec<_>>(),
        ["heartbeat"]
    );
    assert_eq!(
        (
            home.calls("heartbeat_start").len(),
            home.calls("heartbeat_tick").len()
        ),
        (6, 6)
    );
    home.ok(&["audit", "verify"]);
}

#[test]
fn an_allowance_covers_the_exact_task_until_it_is_edited_or_revoked() {
    let home = Home::beating(STATS, json!({}));
    home.beat();
    home.ok(&["approvals", "approve", &home.card(), "--always"]);
    assert_eq!(home.beat()["executed"], 1);
    assert_eq!(home.read(FILE), STATS, "a recurring box is never ticked");

    let id = text(&home.task(0)["id"]);
    home.ok(&["heartbeat", "revoke", &id]);
    assert_eq!(home.beat()["approvalsPending"], 1);
    home.ok(&["heartbeat", "allow", &id]);
    assert_eq!(home.beat()["executed"], 1);
    assert!(
        home.pending("heartbeat_action").is_empty(),
        "its card would run it a second time"
    );

    for file in [&STATS.replace("Recurring", "Every 5 minutes"), STATS] {
        home.write(FILE, file);
        assert_eq!(home.beat()["executed"], 0);
    }
}

#[test]
fn a_card_goes_when_its_task_is_edited() {
    let home = Home::beating(STATS, json!({}));
    home.beat();
    let id = home.card();
    home.write(FILE, "- [ ] @config_get\n");
    assert_has(
        home.fails(&["approvals", "approve", &id]),
        "the task has been edited",
    );
    assert!(home.calls("memory_stats").is_empty());
}

#[test]
fn a_denied_one_time_task_is_not_asked_again_but_can_be_run() {
    let home = Home::beating("## One-time\n- [ ] @memory_stats\n", json!({}));
    home.beat();
    home.ok(&["approvals", "deny", &home.card()]);
    home.advance(DAY);
    assert_eq!(home.beat()["approvalsPending"], 0);
    home.ok(&["heartbeat", "run", "--task", &text(&home.task(0)["id"])]);
    assert_has(home.read(FILE), "[x]");
}

#[test]
fn tasks_take_turns() {
    let file: String = (1..=6)
        .map(|n| format!("- [ ] @config_get {{\"path\": \"p{n}\"}}\n"))
        .collect();
    let home = Home::unasked(&file);
    assert_eq!(
        [home.beat(), home.beat()].map(|beat| json!([beat["executed"], beat["skipped"]])),
        [json!([5, 1]), json!([5, 1])]
    );
    let order: String = home
        .calls("config_get")
        .iter()
        .map(|call| text(&call["input"]["path"]))
        .collect();
    assert_eq!(order, "p1p2p3p4p5p6p1p2p3p4");
}

#[test]
fn a_task_that_fails_is_not_ticked_and_backs_off() {
    let home = Home::unasked(FAILING);
    assert_has(
        home.fails(&["heartbeat", "run"]),
        "not every task succeeded",
    );
    let tries: Vec<_> = (0..8)
        .map(|_| (home.advance(30 * MINUTE), home.beat()["failed"] == 1).1)
        .collect();
    assert_eq!(tries, [true, false, true, false, false, false, true, false]);
    assert_eq!(
        (
            home.read(FILE).as_str(),
            &home.calls("heartbeat_tick")[0]["success"]
        ),
        (FAILING, &json!(false))
    );
    assert_has(
        home.ok(&["heartbeat", "status"]),
        "4 failures in a row; backing off until 19:30",
    );

    home.agent()
        .call("memory_add", json!({"content": "Seeds were ordered."}));
    home.advance(DAY);
    assert_eq!(home.beat()["executed"], 1);
    assert_has(home.read(FILE), "[x]");
}

#[test]
fn a_tool_that_waits_for_the_owner_still_waits_and_is_ticked_only_when_done() {
    let home = Home::unasked(
        "## One-time\n- [ ] @config_set {\"path\": \"console.bell\", \"value\": false}\n",
    );
    home.beat();
    home.beat();
    assert_eq!(
        (home.calls("config_set").len(), &home.task(0)["lastResult"]),
        (1, &json!("waiting"))
    );
    assert_eq!(home.json(&["config", "get", "console.bell"]), true);
    home.ok(&[
        "approvals",
        "approve",
        &text(&home.pending("config_change")[0]["id"]),
    ]);
    home.beat();
    assert_has(home.read(FILE), "[x]");
}

#[test]
fn an_agent_lifts_only_its_own_pause() {
    let home = Home::beating(STATS, json!({}));
    assert_eq!(
        home.agent().call("heartbeat_pause", json!({})),
        json!({"success": true, "wasPaused": false})
    );
    let mut agent = home.agent();
    let status = agent.call("heartbeat_status", json!({}));
    assert_eq!(
        json!([status["paused"], status["nextRun"], status["pendingTasks"]]),
        json!([true, null, 1])
    );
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
    let home = Home::beating(STATS, json!({}));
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
