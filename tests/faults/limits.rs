//! Each size limit, with input just under it and far over it. The processes get less memory than
//! the largest input takes, and one minute of CPU time.

use std::fs::File;
use std::io::Write as _;

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Agent, CommandOutput, Home, assert_has, assert_has_all};

const CAPS: &str = "ulimit -d 200000; ulimit -t 60";
const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const BEYOND_MEMORY: usize = 256 * MIB;

fn capped_agent(home: &Home) -> Agent {
    let mut agent = Agent::spawn(home.limited(CAPS, &["mcp"]));
    agent.initialize();
    agent
}

fn capped_hook(home: &Home, payload: &[u8]) -> Reading {
    Hook::start(
        home.limited(CAPS, &["hook", "--host", "claude"]),
        "claude",
        "",
        payload,
    )
    .reading()
}

fn words(length: usize) -> String {
    "the newt swam on\n"
        .chars()
        .cycle()
        .take(length - 1)
        .chain(['\n'])
        .collect()
}

fn nested(depth: usize) -> String {
    format!("{}1{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn a_soul_file_is_limited_to_2_mib() {
    let home = Home::new();
    let mut agent = capped_agent(&home);
    let proposal =
        |length| json!({"file": "soul", "reason": "Longer", "newContent": "a".repeat(length)});
    for length in [2 * MIB + 1, 10 * MIB] {
        assert_has(
            agent.refused("soul_propose_update", proposal(length)),
            "limit of 2 MiB",
        );
    }
    assert_eq!(home.count("requests"), 0);
    home.review_and_approve(&agent.queue("soul_propose_update", proposal(2 * MIB)));
    assert_eq!(home.soul().len(), 2 * MIB);

    File::create(home.path("workspace/USER.md"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    assert_has(
        agent.refused("soul_read", json!({"file": "user"})),
        "limit of 2 MiB",
    );
}

#[test]
fn a_memory_is_limited_to_32_kib() {
    let home = Home::new();
    let mut agent = capped_agent(&home);
    for length in [32 * KIB + 1, 8 * MIB] {
        assert_has(
            agent.refused("memory_add", json!({"content": "a".repeat(length)})),
            "32 KiB",
        );
    }
    agent.call("memory_add", json!({"content": words(32 * KIB)}));
    assert_eq!(home.count("memories WHERE kind = 'fact'"), 1);
}

#[test]
fn an_mcp_message_or_a_hook_payload_is_limited_to_16_mib() {
    let home = Home::gated();
    let padded = |message: &Value, length: usize| {
        let message = message.to_string();
        format!("{message}{}", " ".repeat(length - message.len()))
    };
    let ping = json!({"jsonrpc": "2.0", "id": 9, "method": "ping"});
    let payload = home.shell_payload("claude", "ls");
    let mut agent = capped_agent(&home);
    agent.send_line(&padded(&ping, 16 * MIB));
    assert_eq!(agent.receive()["result"], json!({}));
    agent.send_line(&"x".repeat(BEYOND_MEMORY));
    assert_has(agent.receive(), "limit of 16 MiB");
    agent.call("memory_stats", json!({}));

    assert_eq!(
        capped_hook(&home, padded(&payload, 16 * MIB).as_bytes()),
        Reading::Allowed
    );
    assert_has(
        capped_hook(&home, padded(&payload, BEYOND_MEMORY).as_bytes()).reason(),
        "limit of 16 MiB",
    );
}

#[test]
fn json_nesting_is_limited_to_64_levels() {
    let home = Home::gated();
    let mut agent = capped_agent(&home);
    let call = json!({
        "jsonrpc": "2.0",
        "id": 9,
        "method": "tools/call",
        "params": {"name": "config_set", "arguments": {"path": "x", "value": "NEST"}},
    });
    let mut payload = home.shell_payload("claude", "ls");
    payload["more"] = json!("NEST");
    for (depth, is_refused) in [(63, false), (64, true), (MIB, true)] {
        let [call, payload] = [&call, &payload]
            .map(|message| message.to_string().replace("\"NEST\"", &nested(depth)));
        agent.send_line(&call);
        assert_eq!(
            agent.receive().to_string().contains("64 deep"),
            is_refused,
            "{depth}"
        );
        match capped_hook(&home, payload.as_bytes()) {
            Reading::Allowed => assert!(!is_refused),
            other => assert!(is_refused && other.reason().contains("64 deep"), "{depth}"),
        }
    }
}

#[test]
fn a_shell_command_over_64_kib_needs_approval() {
    let home = Home::gated();
    for (length, expected) in [
        (64 * KIB, Reading::Allowed),
        (64 * KIB + 1, Reading::Asks),
        (MIB, Reading::Asks),
    ] {
        let payload = home.shell_payload("claude", &format!("echo {}", "a".repeat(length - 5)));
        assert_eq!(
            capped_hook(&home, payload.to_string().as_bytes()),
            expected,
            "{length}"
        );
    }
}

#[test]
fn an_audited_value_over_16_kib_is_truncated() {
    let home = Home::new();
    let mut agent = capped_agent(&home);
    for (length, is_cut) in [
        (16 * KIB - r#"{"path":""}"#.len(), false),
        (16 * KIB, true),
        (4 * MIB, true),
    ] {
        agent.rpc(
            "tools/call",
            json!({"name": "config_get", "arguments": {"path": "a".repeat(length)}}),
        );
        assert_eq!(
            home.audit().pop().unwrap()["input"]["truncated"] == true,
            is_cut,
            "{length}"
        );
    }
}

#[test]
fn a_huge_foreign_line_in_the_audit_log_is_skipped() {
    let home = Home::new();
    home.agent().ask("Before");
    let mut log = File::options()
        .append(true)
        .open(home.path("data/audit.log"))
        .unwrap();
    log.set_len(BEYOND_MEMORY as u64).unwrap();
    log.write_all(b"\n").unwrap();
    capped_agent(&home).ask("After");
    let run =
        |arguments: &[&str]| CommandOutput::from(home.limited(CAPS, arguments).output().unwrap());
    for reader in ["tail", "search"] {
        let ran = run(&["audit", reader]);
        assert_has_all(
            ran.stdout.clone() + &ran.stderr,
            &["Before", "After", "1 malformed"],
        );
    }
    assert_eq!(run(&["audit", "verify"]).code, Some(1));
}
