//! The lifecycle of a request, and who may decide.

use serde_json::{Value, json};

use crate::support::{Agent, CommandOutput, DAY, Home, MINUTE, SOUL, assert_has, text};

#[test]
fn identical_requests_merge_and_count() {
    let home = Home::new();
    let rename = |reason, name| home.agent().propose(reason, &[("Wren", name)]);
    let first = rename("one wording", "Robin");
    home.edit_soul("mail", "post");
    assert_eq!(rename("another wording", "Robin"), first);
    assert_ne!(rename("one wording", "Finch"), first);
    assert_eq!(home.request(&first)["count"], 2);
}

#[test]
fn a_denial_answers_the_same_request_for_ten_minutes() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.ask("Deploy?");
    let typed_id = id[..6].to_uppercase();
    home.ok(&[
        "approvals",
        "deny",
        &typed_id,
        "--reason",
        "not on a Friday",
    ]);

    home.advance(10 * MINUTE - 1);
    let again = agent.call("approval_request", json!({"summary": "Deploy?"}));
    assert_eq!(again["status"], "denied");
    assert_eq!(again["reason"], "not on a Friday");
    assert_eq!(home.pending("question").len(), 0);

    home.advance(1);
    assert_ne!(agent.ask("Deploy?"), id);
}

#[test]
fn an_approval_does_not_answer_the_same_request_again() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    home.ok(&["approvals", "approve", &id]);
    assert_ne!(home.agent().ask("Deploy?"), id);
}

#[test]
fn each_type_expires_in_its_own_time_and_then_cannot_be_approved() {
    let home = Home::new();
    home.ok(&["config", "set", "approvals.ttl.question", "2h"]);
    let mut agent = home.agent();
    let question = agent.ask("Deploy?");
    let proposal = agent.propose("rename", &[("Wren", "Robin")]);
    home.advance(120 * MINUTE);
    assert_eq!(agent.status(&question)["status"], "expired");
    assert_eq!(agent.status(&proposal)["status"], "pending");
    home.advance(7 * DAY);
    assert_has(home.fails(&["soul", "approve", &proposal]), "expired");
    assert_eq!(home.soul(), SOUL);
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_decision_has_to_name_the_current_hash() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    let hash = text(&home.request(&id)["hash"]);
    for wrong in [&"0".repeat(64), "", &hash[..2]] {
        home.fails(&["approvals", "approve", &id, "--hash", wrong]);
        home.fails(&["approvals", "deny", &id, "--hash", wrong]);
    }
    home.ok(&["approvals", "approve", &id, "--hash", &hash]);
}

#[test]
fn a_payload_that_was_altered_in_the_database_cannot_be_approved() {
    let home = Home::new();
    let id = home.agent().queue(
        "config_set",
        json!({"path": "heartbeat.maxActionsPerBeat", "value": 6}),
    );
    let hash = text(&home.request(&id)["hash"]);
    home.sql(r#"UPDATE requests SET payload = replace(payload, '"value":6', '"value":600')"#);
    assert_has(
        home.fails(&["approvals", "approve", &id, "--hash", &hash]),
        "has changed",
    );
}

#[test]
fn one_of_several_racing_decisions_wins_and_the_others_are_told_who_won() {
    let home = Home::new();
    let mut agent = home.agent();
    for verbs in [["approve", "deny"], ["deny", "approve"]] {
        let line = format!("- First, {}.\n", verbs[0]);
        let proposal = json!({"file": "soul", "reason": "race", "append": line});
        let id = agent.queue("soul_propose_update", proposal);
        let racers: Vec<_> = verbs
            .repeat(4)
            .into_iter()
            .map(|verb| home.command(&["approvals", verb, &id]).spawn().unwrap())
            .collect();
        let (winners, losers): (Vec<CommandOutput>, Vec<CommandOutput>) = racers
            .into_iter()
            .map(|racer| CommandOutput::from(racer.wait_with_output().unwrap()))
            .partition(|ran| ran.code == Some(0));

        assert_eq!(winners.len(), 1);
        let status = text(&home.request(&id)["status"]);
        for loser in losers {
            assert_has(
                loser.stderr,
                &format!("already {status} by owner:tester via cli"),
            );
        }
        let times_written = home.soul().matches(&line).count();
        assert_eq!(times_written, usize::from(status == "approved"));
    }
    assert_eq!(home.json(&["audit", "verify"])["decisions"], 2);
}

#[test]
fn many_agents_can_start_in_a_home_that_is_not_there_yet() {
    let home = Home::uninitialised();
    let mut agents: Vec<Agent> = (0..8).map(|_| home.agent_without_handshake()).collect();
    std::thread::scope(|scope| {
        for (number, agent) in agents.iter_mut().enumerate() {
            scope.spawn(move || {
                agent.initialize();
                agent.ask("The same question");
                for round in 0..5 {
                    agent.ask(&format!("Question {number}.{round}"));
                }
            });
        }
    });
    let pending = home.json(&["approvals", "list"]);
    assert_eq!(pending.as_array().unwrap().len(), 1 + 8 * 5);
    assert_eq!(pending[0]["count"], 8);
    home.ok(&["audit", "verify"]);
}

#[test]
fn owner_commands_need_a_terminal() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    let id = home.agent().ask("Deploy?");
    let commands: [&[&str]; 7] = [
        &["approvals", "approve", &id],
        &["approvals", "deny", &id],
        &["soul", "approve", &id],
        &["soul", "deny", &id],
        &["soul", "undo"],
        &["config", "set", "security.presence", "off"],
        &["audit", "rotate"],
    ];
    for command in commands {
        let ran = home.run(command);
        assert_eq!(ran.code, Some(3), "{command:?}");
        assert_has(ran.stderr, "not a terminal");
    }
    assert_eq!(home.request(&id)["status"], "pending");
    let events = home.audited_tools();
    let refusals = events.iter().filter(|event| *event == "owner_refused");
    assert_eq!(refusals.count(), commands.len());
    // A usage error is reported before presence is checked.
    assert_eq!(home.run(&["approvals", "approve"]).code, Some(2));
}

#[test]
fn a_terminal_with_an_agent_marker_is_not_the_owner() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    let id = home.agent().ask("Deploy?");
    let approve =
        |marker| home.on_terminal(&["approvals", "approve", &id], (200, 10), &[(marker, "1")]);
    for marker in [
        "CLAUDE_CODE_CHILD_SESSION",
        "CODEX_THREAD_ID",
        "GEMINI_CLI",
        "CURSOR_AGENT",
        "MUDPUPPY_AGENT",
    ] {
        let mut terminal = approve(marker);
        assert_eq!(terminal.exit_code(), Some(3));
        assert_has(terminal.screen(), marker);
    }
    // This variable is not a marker.
    assert_eq!(approve("CLAUDECODE").exit_code(), Some(0));
}

/// Puts the database in the state that a crash between the decision and its outcome leaves.
fn simulate_crash_before_outcome(home: &Home, id: &str) {
    home.sql(&format!(
        "UPDATE baselines SET hash = (SELECT before_hash FROM changes WHERE id = '{id}') WHERE file = 'soul';
         DELETE FROM changes WHERE id = '{id}';
         UPDATE requests SET outcome = NULL, result = NULL, claimed = 1 WHERE id = '{id}'"
    ));
}

#[test]
fn work_that_a_crash_cut_short_is_finished_only_where_that_is_safe() {
    let renamed = SOUL.replace("Wren", "Robin");
    for (on_disk, outcome, afterwards) in [
        (SOUL, "done", &*renamed),
        (&renamed, "done", &renamed),
        ("Mine.\n", "unknown", "Mine.\n"),
    ] {
        let home = Home::new();
        let mut agent = home.agent();
        let id = agent.propose("rename", &[("Wren", "Robin")]);
        home.ok(&["soul", "approve", &id]);
        simulate_crash_before_outcome(&home, &id);
        home.write("workspace/SOUL.md", on_disk);
        assert_eq!(
            agent.status(&id)["outcome"],
            Value::Null,
            "the request has an outcome before its work was recovered"
        );
        assert_eq!(home.request(&id)["outcome"], outcome);
        assert_eq!(home.soul(), afterwards);
        assert_eq!(
            home.pending("file_drift").len(),
            usize::from(outcome == "unknown")
        );
    }
}

#[test]
fn an_approval_whose_work_fails_says_so() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.queue(
        "config_set",
        json!({"path": "memory.embeddingModel", "value": "soon-a-secret"}),
    );
    home.write("secrets.env", "KEY=soon-a-secret");
    assert_has(
        home.fails(&["approvals", "approve", &id]),
        "carrying it out failed",
    );
    let reply = agent.status(&id);
    assert_eq!(reply["status"], "approved");
    assert_eq!(reply["outcome"], "failed");
}

#[test]
fn an_agents_escape_codes_are_printed_as_text() {
    let home = Home::new();
    let raw_characters = ['\u{1b}', '\u{9b}', '\u{202e}', '\r'];
    let hostile = "\u{1b}[2J\u{9b}\u{202e}x\ry";
    let id = home.agent().propose(hostile, &[("Wren", hostile)]);
    home.ok(&["soul", "approve", &id]);
    let commands: [&[&str]; 4] = [
        &["soul", "list", "--all"],
        &["soul", "show", &id],
        &["soul", "history"],
        &["audit", "tail"],
    ];
    for command in commands {
        let printed = home.ok(command);
        assert_has(&printed, "<U+001B>[2J<U+009B><U+202E>x");
        assert!(!printed.contains(raw_characters), "{command:?}");
        let printed_json = home.ok(&[command, &["--json"]].concat());
        assert!(!printed_json.contains(raw_characters), "{command:?} --json");
    }
    assert!(!home.read("data/audit.log").contains(raw_characters));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let home = Home::new();
    home.agent().ask("Anything to print");
    for command in [
        &["approvals", "list"][..],
        &["config", "get"],
        &["audit", "tail", "-f"],
        &["audit", "tail", "-f", "-n", "0"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = CommandOutput::from(home.command(command).stdout(writer).output().unwrap());
        assert_eq!(ran.code, Some(0), "{command:?}");
        assert_eq!(ran.stderr, "", "{command:?}");
    }
}
