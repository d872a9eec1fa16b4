//! Failures of the disk, the clock and the terminal. mudpuppy must say what is wrong, keep the gate
//! closed, and carry on once the cause is gone.

use std::fs;
use std::os::unix::process::CommandExt as _;
use std::process::Command;

use serde_json::json;

use crate::support::hook::{Hook, Reading};
use crate::support::{
    Agent, CommandOutput, DAY, Home, PROGRAM, SOUL, assert_has, assert_has_all, text,
};

const NOBODY: u32 = 65534;

/// Asserts that a call is denied and request `id` cannot be approved, until `repair` has run.
/// `start` makes a process that cannot write to the home.
fn assert_closed_until_repaired(
    home: &Home,
    start: impl Fn(&[&str]) -> Command,
    id: &str,
    repair: impl Fn(),
) {
    let payload = home.shell_payload("claude", "ls").to_string();
    let hook = Hook::start(
        start(&["hook", "--host", "claude"]),
        "claude",
        "",
        payload.as_bytes(),
    )
    .reading();
    let approval: CommandOutput = start(&["approvals", "approve", id])
        .output()
        .unwrap()
        .into();
    repair();
    for message in [hook.reason(), approval.stderr] {
        assert_has_all(&message, &["data/", "permissions", "free space"]);
    }
    assert_eq!((approval.code, home.soul().as_str()), (Some(1), SOUL));
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
    home.review_and_approve(id);
    home.assert_consistent();
}

#[test]
fn a_full_disk_closes_the_gate_and_loses_nothing() {
    let home = Home::gated();
    let mut bystander = home.agent();
    let id = bystander.propose("Firmer", &[("unasked", "ever")]);
    let start = |arguments: &[&str]| home.limited("trap '' XFSZ; ulimit -f 0", arguments);
    let mut agent = Agent::spawn(start(&["mcp"]));
    agent.initialize();
    assert_has(
        agent.refused("memory_add", json!({"content": "The shelf is full"})),
        "free space",
    );
    assert_closed_until_repaired(&home, start, &id, || ());
    assert_eq!(home.count("memories WHERE kind = 'fact'"), 0);
}

#[test]
fn a_read_only_home_closes_the_gate_and_loses_nothing() {
    let home = Home::gated();
    let id = home.agent().propose("Firmer", &[("unasked", "ever")]);
    let chmod = |mode| {
        assert!(
            Command::new("chmod")
                .args(["-R", mode])
                .arg(home.outside(""))
                .status()
                .unwrap()
                .success()
        )
    };
    // Root ignores file modes, so it runs the program as another user. That user may not be able
    // to read the build folder, so the program is copied.
    let is_root = rustix::process::geteuid().is_root();
    let program = home.outside("mudpuppy");
    assert!(
        Command::new("cp")
            .arg(PROGRAM)
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    chmod("a=rX");
    let start = |arguments: &[&str]| {
        let mut command = home.command_of(&program, arguments);
        if is_root {
            command.uid(NOBODY);
        }
        command
    };

    assert_closed_until_repaired(&home, start, &id, || chmod("u+w,go="));
}

#[test]
fn a_log_that_another_program_deletes_or_rotates_fails_verification() {
    let home = Home::gated();
    let mut agent = home.agent();
    let console = home.console(120, 30);
    for (number, archive) in [None, Some(home.path("data/audit.log.1"))]
        .into_iter()
        .enumerate()
    {
        agent.ask(&format!("Before {number}"));
        let log = home.path("data/audit.log");
        match archive {
            Some(archive) => fs::rename(&log, archive).unwrap(),
            None => fs::remove_file(&log).unwrap(),
        }
        agent.call(
            "config_get",
            json!({"path": (["version", "workspace"][number])}),
        );
        console.wait_for(["path=version", "path=workspace"][number]);
        let verification = home.run(&["audit", "verify"]);
        assert_eq!(verification.code, Some(1));
        assert_has_all(
            verification.stdout.clone() + &verification.stderr,
            &["missing before it", "audit rotate"],
        );
        home.ok(&["audit", "rotate"]);
        home.assert_consistent();
    }
}

#[test]
fn a_log_that_cannot_be_written_loses_no_line() {
    let home = Home::gated();
    home.agent().ask("Before");
    let log = home.path("data/audit.log");
    let aside = home.outside("aside");
    fs::rename(&log, &aside).unwrap();
    fs::create_dir(&log).unwrap();
    let id = home.agent().ask("Meanwhile");
    assert_has(
        home.run(&["approvals", "approve", &id]).stderr,
        "audit lines are waiting",
    );
    fs::remove_dir(&log).unwrap();
    fs::rename(&aside, &log).unwrap();
    assert_has(home.ok(&["audit", "tail", "-n", "1"]), "Meanwhile");
    assert!(!home.path("data/audit.waiting").exists());
    home.assert_consistent();
    assert_has(home.read("data/audit.log"), "Meanwhile");
}

#[test]
fn a_clock_that_jumps_allows_nothing_and_revives_nothing() {
    let home = Home::waiting_gate();
    let mut agent = home.agent();
    let console = home.console(120, 30);
    let question = agent.ask("May I?");
    let hook = home.hook("claude", &home.shell_payload("claude", "make"));
    home.call_card();
    home.advance(400 * DAY);
    assert_has(hook.reading().reason(), "not a yes");
    console.wait_for("Nothing is waiting");
    let early = agent.ask("From the future");

    home.advance(-800 * DAY);
    assert_has(home.fails(&["approvals", "approve", &question]), "expired");
    console.wait_for("From the future");
    home.review_and_approve(&early);
    home.set("gate.timeout", json!("1s"));
    let hook = home.hook("claude", &home.shell_payload("claude", "make all"));
    home.advance(-DAY);
    assert_has(hook.reading().reason(), "not a yes");
    home.assert_consistent();
}

#[test]
fn a_denial_from_the_future_does_not_silence_a_request() {
    let home = Home::new();
    let mut agent = home.agent();
    home.advance(400 * DAY);
    home.ok(&["approvals", "deny", &agent.ask("May I?")]);
    home.advance(-400 * DAY);
    agent.ask("May I?");
}

#[test]
fn a_corrupt_model_leaves_search_by_keyword() {
    let home = Home::new();
    home.set("memory.modelDir", json!(home.outside("model")));
    for file in ["model/model_quantized.onnx", "model/tokenizer.json"] {
        home.put_outside(file, "not a model");
    }
    let mut agent = home.agent();
    agent.call("memory_add", json!({"content": "The newt is orange"}));
    let found = agent.call("memory_search", json!({"query": "newt"}));
    assert_eq!(found["results"][0]["content"], "The newt is orange");
    for message in [text(&found["notice"]), home.run(&["doctor"]).stdout] {
        assert_has_all(&message, &["damaged", "memory model pull"]);
    }
}

#[test]
fn a_call_outlives_the_terminal_of_the_console_that_it_waited_for() {
    let home = Home::gated();
    let mut console = home.console(120, 30);
    let hook = home.hook("claude", &home.shell_payload("claude", "make"));
    let id = home.call_card();
    console.close();
    console.exit_code();
    assert_eq!(
        home.shell("claude", "make all"),
        Reading::Asks,
        "nobody is there any more"
    );
    home.ok(&["approvals", "deny", &id]);
    assert_has(hook.reading().reason(), "denied");
}
