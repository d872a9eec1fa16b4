//! Sixteen agents with their hooks, two consoles and a daemon on one home.

use std::time::Duration;

use serde_json::json;

use super::setting;
use crate::support::hook::Reading;
use crate::support::{Home, assert_has};

const AGENTS: u64 = 16;

#[test]
fn nobody_is_told_that_the_database_is_locked_and_one_answer_wins() {
    let (home, rounds) = (&Home::gated(), setting("CROWD_ROUNDS", 2));
    let (consoles, daemon) = (
        [home.console(100, 30), home.console(100, 30)],
        home.daemon(),
    );
    let work = |number| {
        let mut agent = home.agent();
        for round in 0..rounds {
            let mark = format!("Shelf {number} of row {round} is full");
            agent.call("memory_add", json!({"content": mark}));
            agent.call(
                "memory_search",
                json!({"query": "shelf", "mode": "keyword"}),
            );
            assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
            let id = agent.ask(&mark);
            let racers = ["approve", "deny"]
                .map(|verb| home.command(&["approvals", verb, &id]).spawn().unwrap());
            let [approval, denial] = racers.map(|racer| racer.wait_with_output().unwrap());
            let (status, loser) = if approval.status.success() {
                ("approved", denial)
            } else {
                ("denied", approval)
            };
            assert_has(
                String::from_utf8_lossy(&loser.stderr),
                &format!("was already {status}"),
            );
            assert_eq!(agent.status(&id)["status"], status);
        }
    };
    std::thread::scope(|scope| {
        let agents: Vec<_> = (0..AGENTS)
            .map(|number| scope.spawn(move || work(number)))
            .collect();
        while agents.iter().any(|agent| !agent.is_finished()) {
            for screen in consoles
                .iter()
                .map(|console| console.glance(Duration::from_millis(20)))
            {
                assert!(
                    !["locked", "cannot"]
                        .iter()
                        .any(|word| screen.contains(word)),
                    "{screen}"
                );
            }
        }
    });
    consoles
        .iter()
        .for_each(|console| _ = console.wait_for("Nothing is waiting"));
    assert_eq!(
        (daemon.terminate(), home.count("failing_jobs")),
        (Some(0), 0)
    );
    home.assert_sound();
    assert_eq!(
        ["memories WHERE kind = 'fact'", "requests WHERE decided_at"].map(|rows| home.count(rows)),
        [AGENTS * rounds; 2]
    );
}
