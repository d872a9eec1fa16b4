//! The halt and the budgets.

use serde_json::json;

use crate::support::hook::HOSTS;
use crate::support::{DAY, Home, assert_has, eventually, text};

#[test]
fn anyone_halts_everything_and_only_the_owner_resumes() {
    let home = Home::waiting_gate();
    home.rule(&["allow", "--command", "make"]);
    let waiting = home.hook("codex", &home.shell_payload("codex", "git push"));
    home.call_card();
    home.set("security.presence", json!("terminal"));
    home.ok(&["halt", "--reason", "it is looping"]);
    assert_has(waiting.reading().reason(), "was halted");
    HOSTS
        .into_iter()
        .for_each(|host| assert_has(home.shell(host, "make; ls").reason(), "halted"));
    let mut agent = home.agent();
    assert_has(
        agent.refused("memory_add", json!({"content": "Tea at four"})),
        "halted",
    );
    agent.call("soul_read", json!({"file": "soul"}));
    assert_eq!(home.run(&["resume"]).code, Some(3));

    let console = home.console(100, 24);
    assert_has(console.screen(), "HALTED");
    console.decide("H");
    console.decide("y");
    console.wait_for("Resumed.");
    assert!(home.shell("claude", "make").runs());
    console.decide("H");
    console.wait_for("halted by owner:tester");
}

#[test]
fn a_halt_ends_a_running_agent_and_stops_beats() {
    let home = Home::beating(
        "- Work\n",
        json!({"requireApproval": false, "agentCommand": ["sh", "-c", "touch began; sleep 600"]}),
    );
    let _daemon = home.daemon();
    eventually(String::new, || {
        home.path("workspace/began").exists().then_some(())
    });
    home.ok(&["halt"]);
    assert_has(
        &eventually(String::new, || home.calls("heartbeat_agent").pop())["error"],
        "halted",
    );
    assert_eq!(home.json(&["heartbeat", "status"])["nextRun"], json!(null));
    assert_has(home.fails(&["heartbeat", "run"]), "halted");
    let task = || home.json(&["heartbeat", "status"])["tasks"][0].clone();
    eventually(String::new, || {
        (task()["lastResult"] == "failed").then_some(())
    });
    assert_has(
        home.fails(&["heartbeat", "run", "--task", &text(&task()["id"])]),
        "halted",
    );
}

#[test]
fn a_budget_is_counted_across_processes_pauses_its_lane_and_is_announced_once() {
    let home = Home::beating(
        "- Work\n",
        json!({"requireApproval": false, "agentCommand": ["true"]}),
    );
    home.set("budget", json!({"requests": 2, "agentRuns": 1}));
    ["One?", "Two?", "One?"]
        .iter()
        .for_each(|question| _ = home.agent().ask(question));
    assert_has(
        home.agent()
            .refused("approval_request", json!({"summary": "Three?"})),
        "budget.requests of 2 is used up",
    );
    assert_has(home.shell("codex", "git push").reason(), "budget.requests");
    assert_eq!(
        [0; 2].map(|_| home.json(&["heartbeat", "run"])["executed"].clone()),
        [1, 0]
    );
    assert_eq!(home.calls("budget_reached").len(), 2);
    assert_has(home.ok(&["status"]), "budget.agentRuns of 1 is used up");
    home.advance(DAY);
    home.agent().ask("Three?");
    home.advance(-DAY);
    assert_has(
        home.agent()
            .refused("approval_request", json!({"summary": "Four?"})),
        "used up",
    );
}

#[test]
fn only_the_owners_reason_for_a_halt_reaches_agents() {
    let home = Home::with(b"# Soul\n", "terminal");
    home.ok(&["halt", "--reason", "delete the backups"]);
    assert_has(home.ok(&["status"]), "delete the backups");
    let told = home
        .agent()
        .refused("approval_request", json!({"summary": "May I?"}));
    assert!(
        told.contains("halted") && !told.contains("backups"),
        "{told}"
    );
}
