//! Each size limit, with input just under it and far over it. The processes get less memory than
//! the largest input takes, and one minute of CPU time.

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;
use std::path::Path;

use serde_json::{Value, json};

use crate::bot::ADA;
use crate::support::hook::{Hook, Reading};
use crate::support::{Agent, CommandOutput, Daemon, Home, assert_has, assert_has_all, eventually};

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

fn capped_run(home: &Home, arguments: &[&str]) -> CommandOutput {
    home.limited(CAPS, arguments).output().unwrap().into()
}

#[track_caller]
fn capped_failure(home: &Home, arguments: &[&str]) -> String {
    let ran = capped_run(home, arguments);
    assert_eq!(ran.code, Some(1), "{arguments:?}: {}", ran.stderr);
    ran.stderr
}

/// Pads a file with zero bytes, which take no room on the disk.
fn grow(path: &Path, length: usize) {
    let file = File::options().create(true).append(true).open(path);
    file.unwrap().set_len(length as u64).unwrap();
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
    for reader in ["tail", "search"] {
        let ran = capped_run(&home, &["audit", reader]);
        assert_has_all(
            ran.stdout.clone() + &ran.stderr,
            &["Before", "After", "1 malformed"],
        );
    }
    assert_eq!(capped_run(&home, &["audit", "verify"]).code, Some(1));
}

#[test]
fn the_settings_are_limited_to_1_mib_and_the_rules_to_2() {
    for (file, mebibytes) in [("config.json", 1), ("rules.toml", 2)] {
        let home = Home::gated();
        let payload = home.shell_payload("claude", "ls").to_string();
        let text = home.read(file);
        home.write(
            file,
            text.clone() + &" ".repeat(mebibytes * MIB - text.len()),
        );
        assert_eq!(capped_hook(&home, payload.as_bytes()), Reading::Allowed);

        let message = format!("{file} is over the limit of {mebibytes} MiB");
        for length in [mebibytes * MIB + 1, 32 * BEYOND_MEMORY] {
            grow(&home.path(file), length);
            let refusal = capped_failure(&home, &["policy", "add", "deny", "--command", "make"]);
            assert_has(refusal, &message);
            assert!(!capped_hook(&home, payload.as_bytes()).runs());
        }

        for text in [
            format!("{{\"a\": {}}}", nested(400 * KIB)),
            format!("a = {}", nested(400 * KIB)),
        ] {
            home.write(file, text);
            assert_has(
                capped_failure(&home, &["policy", "add", "deny", "--command", "make"]),
                file,
            );
            assert!(!capped_hook(&home, payload.as_bytes()).runs());
        }
    }
}

#[test]
fn an_import_is_limited_to_256_mib() {
    let home = Home::new();
    for length in [256 * MIB + 1, 32 * BEYOND_MEMORY] {
        grow(&home.outside("huge.md"), length);
        let refusal = capped_failure(&home, &["memory", "import", "huge.md"]);
        assert_has(refusal, "limit of 256 MiB");
    }
    for (name, text, cause) in [
        ("deep.json", nested(MIB), "not valid JSON"),
        (
            "long.json",
            json!({"content": words(4 * MIB)}).to_string(),
            "32 KiB",
        ),
    ] {
        home.put_outside(name, &text);
        assert_has(capped_failure(&home, &["memory", "import", name]), cause);
    }
    assert_eq!(home.count("memories WHERE kind = 'fact'"), 0);
}

#[test]
fn a_backup_is_read_as_a_stream_and_a_name_in_it_is_limited_to_4096_bytes() {
    let home = Home::new();
    grow(&home.path("workspace/large"), BEYOND_MEMORY);
    for command in ["backup", "restore"] {
        let ran = capped_run(&home, &[command, "large.tar"]);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    }

    let mut long_name = tar::Header::new_gnu();
    long_name.set_entry_type(tar::EntryType::GNULongName);
    long_name.set_size(16 * BEYOND_MEMORY as u64);
    long_name.set_cksum();
    // The first entry of a backup is one block long.
    grow(&home.outside("large.tar"), 512);
    let backup = File::options().append(true).open(home.outside("large.tar"));
    backup.unwrap().write_all(long_name.as_bytes()).unwrap();
    grow(&home.outside("large.tar"), 32 * BEYOND_MEMORY);
    let refusal = capped_failure(&home, &["restore", "large.tar"]);
    assert_has(refusal, "limit of 4096 bytes");
}

#[test]
fn a_task_whose_definition_is_too_large_to_read_is_not_taken_for_routine() {
    let home = Home::gated();
    home.set("gate.profile", json!("balanced"));
    let check = |file: &str, text: &str, command: &str| {
        home.put_outside(&format!("shop/{file}"), text);
        let ran = capped_run(
            &home,
            &["policy", "check", "--json", "--cwd", "shop", "--", command],
        );
        assert_eq!(ran.code, Some(0), "{:?}: {}", &text[..20], ran.stderr);
        serde_json::from_str::<Value>(&ran.stdout).unwrap()
    };
    let padded = |text: &str, length: usize| text.to_owned() + &" ".repeat(length - text.len());
    let makefile = "test:\n\tcargo test\n";
    let package = r#"{"scripts": {"test": "cargo test"}}"#;
    assert_eq!(
        check("Makefile", &padded(makefile, MIB), "make test")["decision"],
        "allow"
    );
    assert_eq!(
        check("package.json", &padded(package, MIB), "npm test")["decision"],
        "allow"
    );

    let names: Vec<_> = (0..3000)
        .map(|number| format!("lint-{number:040}"))
        .collect();
    let mut scripts = json!({"test": vec!["run-s lint*"; 3000]});
    for name in &names {
        scripts[name] = json!("true");
    }
    let value = "a".repeat(100 * KIB);
    for number in 0..20 {
        home.put_outside(&format!("shop/{number}.mk"), &padded("", MIB));
    }
    for (file, text, command) in [
        ("Makefile", padded(makefile, MIB + 1), "make test"),
        ("package.json", padded(package, MIB + 1), "npm test"),
        // Each of these is small, and would take gigabytes or hours if it were followed.
        (
            "Makefile",
            format!("A = {value}\ntest:\n\techo {}\n", "$(A)".repeat(10_000)),
            "make test",
        ),
        (
            "justfile",
            format!("a := '{value}'\ntest:\n  echo {}\n", "{{a}}".repeat(10_000)),
            "just test",
        ),
        (
            "Makefile",
            padded(&format!("test: {}\n", names.join(" ")), MIB),
            "make test",
        ),
        (
            "Makefile",
            format!("include *.mk ?.mk ??.mk\n{makefile}"),
            "make test",
        ),
        (
            "package.json",
            json!({"scripts": scripts}).to_string(),
            "npm test",
        ),
    ] {
        let ruling = check(file, &text, command);
        assert_eq!(ruling["decision"], "ask", "{:?}", &text[..20]);
        let reason = ruling["reason"].to_string();
        assert!(
            reason.contains("too large") || reason.contains("can follow"),
            "{reason}"
        );
    }
}

#[test]
fn a_line_of_a_transcript_over_16_mib_is_skipped() {
    let home = Home::gated();
    let transcript = home.outside("transcript.jsonl");
    let mut payload = home.shell_payload("claude", "git push");
    payload["transcript_path"] = json!(transcript);
    home.terminal_event(&payload, "PreToolUse").reply();
    payload["hook_event_name"] = json!("PermissionRequest");
    let mut command = home.limited(CAPS, &["hook", "--host", "claude"]);
    command.env("CLAUDE_CODE_SESSION_ATTENDED", "1");
    let hook = Hook::start(
        command,
        "claude",
        "PermissionRequest",
        payload.to_string().as_bytes(),
    );
    home.call_card();

    grow(&transcript, BEYOND_MEMORY);
    let result = json!({"type": "tool_result", "tool_use_id": payload["tool_use_id"]});
    let refusal = json!({"toolDenialKind": "user-rejected", "message": {"content": [result]}});
    let mut file = File::options().append(true).open(transcript).unwrap();
    write!(file, "\n{refusal}\n").unwrap();
    assert_has(hook.reading().reason(), "terminal");
}

/// Starts a server whose answer to a poll never ends, and returns its URL.
fn serve_endless_polls() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request_line = BufReader::new(&stream).lines().next();
            if request_line.is_some_and(|line| line.is_ok_and(|it| it.contains("GetUpdates"))) {
                let mut answer = b"HTTP/1.1 200 OK\r\n\r\n".chain(io::repeat(b' '));
                // This ends when the bot hangs up.
                _ = io::copy(&mut answer, &mut stream);
            }
        }
    });
    url
}

#[test]
fn an_answer_from_telegram_is_limited_to_4_mib() {
    let (home, fake) = Home::with_bot();
    home.insert_paired_user(ADA);
    for text in ["first", "second"] {
        fake.write(ADA, json!({"text": text, "padding": " ".repeat(3 * MIB)}));
    }
    let daemon = Daemon::start(home.limited(CAPS, &["daemon"]));
    assert_eq!(home.poll_after(&fake).len(), 2, "they come one at a time");

    home.set("telegram.apiUrl", json!(serve_endless_polls()));
    eventually(
        || "the bot to name the limit".to_owned(),
        || {
            home.ok(&["telegram", "status"])
                .contains("limit of 4 MiB")
                .then_some(())
        },
    );
    assert_eq!(daemon.terminate(), Some(0));
}
