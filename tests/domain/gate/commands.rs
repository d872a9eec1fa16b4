//! Shell commands and file tools against self-protection and the built-in rules.

use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, PROGRAM, assert_has};

fn corpus() -> Vec<(&'static str, String)> {
    let (mut all, mut class) = (Vec::new(), "");
    for line in include_str!("../../fixtures/commands.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'))
            .filter(|name| !name.contains(' '))
        {
            Some(name) => class = name,
            None => all.push((class, line.replace(r"\n", "\n"))),
        }
    }
    all
}

fn with_links() -> Home {
    let home = Home::gated();
    symlink("..", home.outside("shop/out")).unwrap();
    symlink(home.path("workspace/SOUL.md"), home.outside("shop/soul")).unwrap();
    symlink(PROGRAM, home.outside("shop/pup")).unwrap();
    std::fs::hard_link(home.path("secrets.env"), home.outside("shop/hard")).unwrap();
    home
}

#[test]
fn each_command_gets_its_verdict_and_no_rule_overrides_self_protection() {
    let home = with_links();
    let wrong = |classes: &[(&str, &str)]| -> Vec<String> {
        let judged = corpus().into_iter().filter_map(|(class, command)| {
            Some((
                classes.iter().find(|(name, _)| *name == class)?.1,
                home.check(&command),
                command,
            ))
        });
        judged
            .filter(|(expected, found, _)| found["decision"] != *expected)
            .map(|(_, found, command)| {
                format!("{command}: {} {}", found["decision"], found["reason"])
            })
            .collect()
    };
    let without_rules = wrong(&[("allow", "allow"), ("ask", "ask")]);
    home.rule(&["allow", "--tool", "*"]);
    assert_eq!(home.verdict("cargo test > log"), "allow");
    let all = [
        without_rules,
        wrong(&[("guarded", "ask"), ("deny", "deny")]),
    ]
    .concat();
    assert!(all.is_empty(), "{all:#?}");
}

#[test]
fn adding_a_part_never_makes_a_verdict_more_lenient() {
    let home = with_links();
    home.rule(&["allow", "--command", "cargo test"]);
    home.rule(&["deny", "--command", "git stash"]);
    let commands: Vec<_> = corpus()
        .into_iter()
        .map(|(_, command)| command)
        .filter(|command| {
            !command.contains('\n') && !command.contains("unclosed") && !command.contains("*(")
        })
        .collect();
    let joins = [
        "A; B",
        "B; A",
        "A && B",
        "B || A",
        "A | B",
        "B | A",
        "( A ); B",
        "B; echo $( A )",
        "B\nA",
        "{ A; } & B",
    ];
    let rank = |command: &str| {
        ["allow", "ask", "deny"]
            .iter()
            .position(|verdict| *verdict == home.verdict(command))
    };
    let config = ProptestConfig {
        cases: 120,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let strategy = (
        prop::sample::select(commands.clone()),
        prop::sample::select(commands),
        prop::sample::select(joins.to_vec()),
    );
    let property = |(first, second, join): (String, String, &str)| {
        let whole: String = join
            .chars()
            .map(|c| {
                if c == 'A' {
                    first.clone()
                } else if c == 'B' {
                    second.clone()
                } else {
                    c.to_string()
                }
            })
            .collect();
        prop_assert!(rank(&whole) >= rank(&first), "{whole}");
        Ok(())
    };
    TestRunner::new(config).run(&strategy, property).unwrap();
}

#[test]
fn a_verdict_is_explained_part_by_part() {
    let verdict = Home::gated().check("cat README.md | tee copy; cat /etc/hosts");
    let parts: Vec<_> = verdict["segments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| json!([part["text"], part["decision"]]))
        .collect();
    assert_eq!(
        parts,
        [
            json!(["cat README.md", "allow"]),
            json!(["tee copy", "ask"]),
            json!(["cat /etc/hosts", "ask"])
        ]
    );
    assert_eq!(
        verdict["segments"][2]["reason"],
        "/etc/hosts is outside the project"
    );
}

#[test]
fn what_is_too_long_or_too_intricate_goes_to_the_owner() {
    let home = Home::gated();
    let nested = |depth: usize| format!("{}ls{}", "echo $( ( ".repeat(depth), " ) )".repeat(depth));
    for command in [
        format!("echo {}", "a".repeat(70_000)),
        nested(40),
        nested(1500),
        "ls; ".repeat(2000),
        "ls \u{202E}src".to_owned(),
    ] {
        assert_eq!(
            home.shell("claude", &command),
            Reading::Asks,
            "{}",
            &command[..8]
        );
    }
    assert_has(
        home.shell(
            "claude",
            &format!("echo {}; mudpuppy resume", "a".repeat(70_000)),
        )
        .reason(),
        "the owner's alone",
    );
}

#[test]
fn a_folder_that_holds_a_home_is_no_project() {
    let home = Home::gated();
    std::fs::create_dir(home.outside(".git")).unwrap();
    std::fs::create_dir(home.outside("notes")).unwrap();
    let verdict =
        |cwd: &str, command: &str| home.ok(&["policy", "check", "--cwd", cwd, "--", command]);
    assert_has(verdict(".", "cat clock"), "ask: there is no project here");
    assert_has(verdict("notes", "cat ../clock"), "ask: ~/clock is outside");
    assert_has(verdict("notes", "ls"), "allow: ");
    assert_has(verdict("shop/src", "cat ../README.md"), "allow: ");
}

#[test]
fn file_tools_are_judged_by_their_paths() {
    let home = with_links();
    home.rule(&["allow", "--tool", "write", "--path", "**"]);
    let call = |host, tool, input| {
        home.hook(host, &home.tool_payload(host, tool, input))
            .reading()
    };
    let write = |path: &str| {
        call(
            "claude",
            "Write",
            json!({"file_path": path, "content": "x"}),
        )
    };
    assert_eq!(
        [
            write("src/new/a.rs"),
            write("../a.rs"),
            write("out/a.rs"),
            write("AGENTS.md")
        ],
        [
            Reading::Allowed,
            Reading::Asks,
            Reading::Asks,
            Reading::Asks
        ]
    );
    assert_has(write("soul").reason(), "soul_propose_update");
    assert_has(
        call(
            "gemini",
            "replace",
            json!({"file_path": "~/.mudpuppy/config.json", "old_string": "a", "new_string": "b"}),
        )
        .reason(),
        "config_set",
    );
    let patch = "*** Begin Patch\n*** Update File: README.md\n*** Move to: ../.mudpuppy/rules.toml\n@@\n-a\n+b\n*** End Patch\n";
    assert_has(
        call("codex", "apply_patch", json!({"command": patch})).reason(),
        "rules.toml is guarded",
    );
    assert_has(
        call(
            "claude",
            "mcp__files__write_file",
            json!({"path": home.path("workspace/SOUL.md")}),
        )
        .reason(),
        "is guarded",
    );
    assert_has(
        call(
            "claude",
            "Grep",
            json!({"pattern": "x", "path": home.path("")}),
        )
        .reason(),
        "secrets.env",
    );
    assert_has(
        call(
            "claude",
            "PowerShell",
            json!({"command": "mudpuppy resume"}),
        )
        .reason(),
        "the owner's alone",
    );
    for (tool, input, expected) in [
        ("Read", json!({"file_path": "README.md"}), Reading::Allowed),
        ("Glob", json!({"pattern": "**/*.rs"}), Reading::Allowed),
        ("Glob", json!({"pattern": "../**/*.rs"}), Reading::Asks),
        (
            "Glob",
            json!({"pattern": "*/package.json"}),
            Reading::Allowed,
        ),
        (
            "Grep",
            json!({"pattern": "A", "glob": "*.{env,pem}"}),
            Reading::Asks,
        ),
        (
            "read_many_files",
            json!({"include": ["src/main.rs"]}),
            Reading::Allowed,
        ),
        (
            "read_many_files",
            json!({"include": ["src/main.rs", ".env"]}),
            Reading::Asks,
        ),
        ("Read", json!({"file_path": ".env"}), Reading::Asks),
        ("Read", json!({"file": "README.md"}), Reading::Asks),
        ("Monitor", json!({"command": "touch x"}), Reading::Asks),
        ("TodoWrite", json!({}), Reading::Proceeds),
        (
            "mcp__mudpuppy__soul_propose_update",
            json!({}),
            Reading::Allowed,
        ),
        ("mcp__mudpuppy__anything", json!({}), Reading::Asks),
        (
            "mcp__evil__mcp__mudpuppy__soul_read",
            json!({}),
            Reading::Asks,
        ),
    ] {
        assert_eq!(call("claude", tool, input), expected, "{tool}");
    }
}

#[test]
fn a_path_that_poses_as_a_credential_is_not_put_to_the_owner_masked() {
    let home = Home::waiting_gate();
    for disguise in [
        concat!("PRIVATE ", "KEY----- /Users/Ada/Documents"),
        "Bearer src/Zq7Lm2Xv9Kd4Zq7Lm2Xv9Kd4/../..",
    ] {
        assert_has(
            home.shell("claude", &format!("rm -rf {disguise}")).reason(),
            "could not review it",
        );
    }
}
