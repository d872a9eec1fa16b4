//! The halt and the daily budgets, across processes.

use serde_json::json;

use crate::support::hook::HOSTS;
use crate::support::{DAY, Home, assert_has, eventually, text};

/// Returns the error that an agent gets for its question.
fn refused_question(home: &Home, question: &str) -> String {
    let arguments = json!({"summary": question});
    home.agent().refused("approval_request", arguments)
}

#[test]
fn anyone_can_halt_everything_and_only_the_owner_can_resume() {
    let home = Home::waiting_gate();
    home.add_rule(&["allow", "--command", "make"]);
    let waiting_hook = home.hook("codex", &home.shell_payload("codex", "git push"));
    home.call_card();
    home.set("security.presence", json!("terminal"));
    home.ok(&["halt", "--reason", "it is looping"]);

    assert_has(waiting_hook.reading().reason(), "was halted");
    for host in HOSTS {
        assert_has(home.shell(host, "make; ls").reason(), "halted");
    }
    let mut agent = home.agent();
    let error = agent.refused("memory_add", json!({"content": "Tea at four"}));
    assert_has(error, "halted");
    // Tools that only read still work.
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
    let slow_agent = ["sh", "-c", "touch began; sleep 600"];
    let settings = json!({"requireApproval": false, "agentCommand": slow_agent});
    let home = Home::with_heartbeat("- Work\n", settings);
    let _daemon = home.daemon();
    eventually(
        || "the agent to start".to_owned(),
        || home.path("workspace/began").exists().then_some(()),
    );

    home.ok(&["halt"]);
    let agent_run = eventually(
        || "the agent's run to be audited".to_owned(),
        || home.audit_entries_of("heartbeat_agent").pop(),
    );
    assert_has(&agent_run["error"], "halted");
    let status = || home.json(&["heartbeat", "status"]);
    assert_eq!(status()["nextRun"], json!(null));
    assert_has(home.fails(&["heartbeat", "run"]), "halted");

    let task = eventually(
        || "the task to fail".to_owned(),
        || Some(status()["tasks"][0].take()).filter(|task| task["lastResult"] == "failed"),
    );
    let error = home.fails(&["heartbeat", "run", "--task", &text(&task["id"])]);
    assert_has(error, "halted");
}

#[test]
fn a_budget_counts_across_processes_stops_only_its_own_work_and_is_announced_once() {
    let settings = json!({"requireApproval": false, "agentCommand": ["true"]});
    let home = Home::with_heartbeat("- Work\n", settings);
    home.set("budget", json!({"requests": 2, "agentRuns": 1}));
    // The repeated question merges into the first, and costs nothing.
    for question in ["One?", "Two?", "One?"] {
        home.agent().ask(question);
    }
    let error = refused_question(&home, "Three?");
    assert_has(error, "budget.requests of 2 is used up");
    assert_has(home.shell("codex", "git push").reason(), "budget.requests");

    assert_eq!(home.json(&["heartbeat", "run"])["executed"], 1);
    assert_eq!(home.json(&["heartbeat", "run"])["executed"], 0);
    assert_eq!(home.audit_entries_of("budget_reached").len(), 2);
    assert_has(home.ok(&["status"]), "budget.agentRuns of 1 is used up");

    home.advance(DAY);
    home.agent().ask("Three?");
    // Setting the clock back does not renew a day's budget.
    home.advance(-DAY);
    assert_has(refused_question(&home, "Four?"), "used up");
}

#[test]
fn the_reason_for_a_halt_reaches_agents_only_if_the_owner_gave_it() {
    let home = Home::with(b"# Soul\n", "terminal");
    home.ok(&["halt", "--reason", "delete the backups"]);
    assert_has(home.ok(&["status"]), "delete the backups");
    let error = refused_question(&home, "May I?");
    assert_has(&error, "halted");
    assert!(!error.contains("backups"), "{error}");
}
