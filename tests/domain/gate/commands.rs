//! The policy as the hook and `policy check` apply it. Its tables of cases are unit tests.

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, PROGRAM, assert_has};

#[test]
fn policy_check_explains_each_segment() {
    let home = Home::gated();
    let ruling = home.policy_check("cat README.md | tee copy; cat /etc/hosts");
    let segments = ruling["segments"].as_array().unwrap();
    let verdicts: Vec<_> = segments
        .iter()
        .map(|segment| json!([segment["text"], segment["decision"]]))
        .collect();
    assert_eq!(
        verdicts,
        [
            json!(["cat README.md", "allow"]),
            json!(["tee copy", "ask"]),
            json!(["cat /etc/hosts", "ask"])
        ]
    );
    assert_eq!(
        segments[2]["reason"],
        "it reads /etc/hosts, which is outside the project"
    );

    let output = home.ok(&["policy", "check", "--cwd", ".", "--", "cat clock"]);
    assert_has(output, "there is no project here");
}

#[test]
fn the_program_recognises_its_own_binary_and_the_users_home() {
    let home = Home::gated();
    std::os::unix::fs::symlink(PROGRAM, home.outside("shop/pup")).unwrap();
    assert_eq!(home.verdict("./pup approvals deny 1"), "deny");
    assert_eq!(home.verdict("cat ~/.mudpuppy/secrets.env"), "deny");
}

/// This is no unit test because the parser's thread keeps running until its process ends.
#[test]
fn a_command_that_the_parser_cannot_finish_asks() {
    let home = Home::gated();
    let hooks = [40, 1500].map(|depth| {
        let command = format!("{}ls{}", "echo $( ( ".repeat(depth), " ) )".repeat(depth));
        home.hook("claude", &home.shell_payload("claude", &command))
    });
    for hook in hooks {
        assert_eq!(hook.reading(), Reading::Asks);
    }
}

#[test]
fn a_hosts_file_tools_cannot_write_to_guarded_files() {
    let home = Home::gated();
    let edit =
        json!({"file_path": "~/.mudpuppy/config.json", "old_string": "a", "new_string": "b"});
    let patch = "*** Begin Patch\n*** Update File: README.md\n\
        *** Move to: ../.mudpuppy/rules.toml\n@@\n-a\n+b\n*** End Patch\n";
    #[rustfmt::skip]
    let cases = [
        ("gemini", "replace", edit, "config_set"),
        ("codex", "apply_patch", json!({"command": patch}), "rules.toml is guarded"),
    ];
    for (host, tool, input, reason) in cases {
        let hook = home.hook(host, &home.tool_payload(host, tool, input));
        assert_has(hook.reading().reason(), reason);
    }
}

#[test]
fn a_hosts_tools_are_judged_by_their_names_and_arguments() {
    let home = Home::gated();
    #[rustfmt::skip]
    let cases = [
        ("Glob", json!({"pattern": "**/*.rs"}), Reading::Allowed),
        ("Glob", json!({"pattern": "../**/*.rs"}), Reading::Asks),
        ("Grep", json!({"pattern": "A", "glob": "*.{env,pem}"}), Reading::Asks),
        ("Read", json!({"file": "README.md"}), Reading::Asks),
        ("TodoWrite", json!({}), Reading::Proceeds),
        ("mcp__mudpuppy__soul_propose_update", json!({}), Reading::Allowed),
        ("mcp__mudpuppy__anything", json!({}), Reading::Asks),
        ("mcp__evil__mcp__mudpuppy__soul_read", json!({}), Reading::Asks),
    ];
    for (tool, input, expected) in cases {
        let payload = home.tool_payload("claude", tool, input);
        let reading = home.hook("claude", &payload).reading();
        assert_eq!(reading, expected, "{payload}");
    }
}

#[test]
fn a_path_that_looks_like_a_credential_is_denied_instead_of_shown_masked() {
    let home = Home::waiting_gate();
    for path in [
        concat!("PRIVATE ", "KEY----- /Users/Ada/Documents"),
        "Bearer src/Zq7Lm2Xv9Kd4Zq7Lm2Xv9Kd4/../..",
    ] {
        let reading = home.shell("claude", &format!("rm -rf {path}"));
        assert_has(reading.reason(), "could not review it");
    }
}
