//! Sixteen agents with their hooks, two consoles and a daemon on one home.

use std::time::Duration;

use serde_json::json;

use super::number_from_env;
use crate::support::hook::Reading;
use crate::support::{Home, assert_has};

const AGENTS: u64 = 16;

#[test]
fn nobody_is_told_that_the_database_is_locked_and_one_answer_wins() {
    let home = &Home::gated();
    let rounds = number_from_env("CROWD_ROUNDS", 2);
    let consoles = [home.console(100, 30), home.console(100, 30)];
    let daemon = home.daemon();

    std::thread::scope(|scope| {
        let agents: Vec<_> = (0..AGENTS)
            .map(|number| scope.spawn(move || run_agent(home, number, rounds)))
            .collect();
        while agents.iter().any(|agent| !agent.is_finished()) {
            for console in &consoles {
                let screen = console.glance(Duration::from_millis(20));
                let shows_error = screen.contains("locked") || screen.contains("cannot");
                assert!(!shows_error, "{screen}");
            }
        }
    });

    for console in &consoles {
        console.wait_for("Nothing is waiting");
    }
    assert_eq!(daemon.terminate(), Some(0));
    assert_eq!(home.count("failing_jobs"), 0);
    home.assert_consistent();
    assert_eq!(home.count("memories WHERE kind = 'fact'"), AGENTS * rounds);
    assert_eq!(home.count("requests WHERE decided_at"), AGENTS * rounds);
}

fn run_agent(home: &Home, number: u64, rounds: u64) {
    let mut agent = home.agent();
    for round in 0..rounds {
        let marker = format!("Shelf {number} of row {round} is full");
        agent.call("memory_add", json!({"content": marker}));
        agent.call(
            "memory_search",
            json!({"query": "shelf", "mode": "keyword"}),
        );
        assert_eq!(home.shell("claude", "ls"), Reading::Allowed);

        let id = agent.ask(&marker);
        let status = race_to_decide(home, &id);
        assert_eq!(agent.status(&id)["status"], status);
    }
}

/// Approves and denies a request at the same time, and returns the status that won.
fn race_to_decide(home: &Home, id: &str) -> &'static str {
    let start = |verb| home.command(&["approvals", verb, id]).spawn().unwrap();
    let approving = start("approve");
    let denying = start("deny");
    let approval = approving.wait_with_output().unwrap();
    let denial = denying.wait_with_output().unwrap();
    let (status, loser) = if approval.status.success() {
        ("approved", denial)
    } else {
        ("denied", approval)
    };
    assert_has(
        String::from_utf8_lossy(&loser.stderr),
        &format!("was already {status}"),
    );
    status
}
