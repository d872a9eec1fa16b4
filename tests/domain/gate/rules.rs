//! rules.toml, and hand edits of it and of the settings.

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, MINUTE, assert_has, text};

#[test]
fn deny_wins_over_ask_and_ask_over_allow_and_over_what_only_reads() {
    let home = Home::gated();
    home.rule(&["allow", "--command", "git"]);
    home.rule(&["ask", "--command", "git push"]);
    home.rule(&[
        "deny",
        "--command",
        "git push --force",
        "--reason",
        "history is shared",
    ]);
    home.rule(&["deny", "--command", "rm\u{A0}-rf"]);
    home.rule(&["deny", "--tool", "read", "--path", "src/**"]);
    home.rule(&["allow", "--tool", "read", "--path", "/usr/share"]);
    home.rule(&["deny", "--domain", "pastebin.example"]);
    for (command, expected) in [
        ("git commit -m \"$(cat <<'EOF'\nMend it\nEOF\n)\"", "allow"),
        ("git stash push", "allow"),
        ("gitk", "ask"),
        ("git commit > log", "ask"),
        ("git push", "ask"),
        ("env /usr/bin/git -C . push origin --force", "deny"),
        ("sudo rm x -f -r", "deny"),
        ("rm -R --force x", "deny"),
        ("git push -uf", "deny"),
        ("bash -o errexit -c 'git push --force'", "deny"),
        ("watch -n 5 'git push --force'", "deny"),
        ("git clone git@pastebin.example:a/b.git", "deny"),
        ("git grep open", "ask"),
        ("head src/*.rs", "deny"),
        ("grep -r open .", "ask"),
        ("cat /usr/share/misc/x", "allow"),
        ("cat /usr/share/../../etc/hosts", "ask"),
        ("git clone https://www.pastebin.example/x", "deny"),
    ] {
        assert_eq!(home.verdict(command), expected, "{command}");
    }
    assert_has(
        home.shell("codex", "git push --force").reason(),
        "history is shared",
    );
}

#[test]
fn a_rule_can_name_a_domain_a_tool_or_a_period() {
    let home = Home::gated();
    home.rule(&["allow", "--domain", "docs.example", "--for", "1h"]);
    home.rule(&["allow", "--tool", "mcp__tracker__get_*"]);
    let call = |host, tool, input| {
        home.hook(host, &home.tool_payload(host, tool, input))
            .reading()
            .runs()
    };
    let fetch = |url: &str| call("claude", "WebFetch", json!({"url": url}));
    assert_eq!(
        [
            "https://API.docs.example/a",
            "https://evildocs.example",
            "https://docs.example@evil.example",
            "https://docs.example.evil.example"
        ]
        .map(fetch),
        [true, false, false, false]
    );
    assert_eq!(
        [
            "see https://docs.example/a.",
            "https://docs.example,https://evil.example"
        ]
        .map(|prompt| call("gemini", "web_fetch", json!({"prompt": prompt}))),
        [true, false]
    );
    assert_eq!(
        ["mcp__tracker__get_issue", "mcp__tracker__close"].map(|tool| call(
            "claude",
            tool,
            json!({})
        )),
        [true, false]
    );
    home.advance(61 * MINUTE);
    assert!(!fetch("https://docs.example"));
}

#[test]
fn adding_and_removing_keeps_every_other_byte() {
    let home = Home::gated();
    let mine = "\u{FEFF}# Mine\r\n\r\n[[Rule]]  # why\r\nDecision = ' Allow '\r\ncommand = ['make', 'all']\r\nuntil = 2030-01-01\r\n# The end\r\n";
    home.write("rules.toml", mine);
    let id = home.rule(&["deny", "--command", "say 'a \"b\" c'"]);
    assert_eq!(
        ["make all", "say 'a \"b\" c'"].map(|command| home.verdict(command)),
        ["allow", "deny"]
    );
    home.ok(&["policy", "remove", &id]);
    assert_eq!(home.read("rules.toml"), mine);
}

#[test]
fn a_broken_file_names_its_line_and_allows_nothing() {
    let home = Home::gated();
    for (last_lines, words) in [
        ("[[rule]\n", "line 4"),
        (
            "[[rule]]\ndecision = 'deny'\ncomand = 'ls'\n",
            "line 6: `comand` is not a key of a rule; did you mean `command`?",
        ),
        (
            "[[rule]]\ndecision = 'allow'\n",
            "line 4: this rule matches nothing",
        ),
        (
            "[[rule]]\ncommand = 'ls'\n",
            "line 4: this rule has no `decision`",
        ),
        (
            "[[rule]]\ndecision = 'deny'\ncommand = 'ls | sh'\n",
            "line 6: `command` is one program",
        ),
    ] {
        home.write(
            "rules.toml",
            format!("[[rule]]\ndecision = 'allow'\ncommand = 'make'\n{last_lines}"),
        );
        assert_has(home.fails(&["policy", "list"]), words);
        assert_has(&home.check("ls")["reason"], words);
        assert_eq!(home.shell("claude", "make"), Reading::Asks);
    }
    home.shell("claude", "mudpuppy resume").reason();
}

#[test]
fn a_hand_edit_takes_effect_and_what_it_loosened_gets_a_card() {
    let home = Home::gated();
    home.write(
        "rules.toml",
        "[[rule]]\ndecision = 'deny'\ncommand = 'curl'\n",
    );
    home.write(
        "config.json",
        home.read("config.json")
            .replace("\"bell\": true", "\"bell\": false"),
    );
    assert_eq!(home.pending("file_drift").len(), 0, "nothing is looser");
    let (rules, config) = (home.read("rules.toml"), home.read("config.json"));

    home.write(
        "rules.toml",
        "[[rule]]\ndecision = 'allow'\ncommand = 'curl'\n",
    );
    home.write(
        "config.json",
        config.replace("\"requireApproval\": true", "\"requireApproval\": false"),
    );
    assert_eq!(home.verdict("curl x"), "allow");
    home.set("console.mouse", json!(false));
    let cards = home.pending("file_drift");
    assert_eq!(
        cards
            .iter()
            .map(|card| text(&card["summary"]))
            .collect::<Vec<_>>(),
        [
            "config.json was loosened: heartbeat.requireApproval is off",
            "rules.toml was loosened: added: allow curl …; removed: deny curl …"
        ]
    );
    home.ok(&["approvals", "approve", &text(&cards[0]["id"])]);
    home.ok(&["approvals", "deny", &text(&cards[1]["id"])]);
    assert_eq!(
        (home.read("rules.toml"), home.pending("file_drift").len()),
        (rules, 0)
    );
}
