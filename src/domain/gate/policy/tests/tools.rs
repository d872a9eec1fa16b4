//! The rulings on tools other than the shell.

use serde_json::json;

use super::{PolicyFixture, assert_ruling};
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::CallAction;
use crate::base::model::gate::Verdict::{Allow, Ask, Deny};

fn read(paths: &[&str]) -> CallAction {
    let paths = paths.iter().map(ToString::to_string).collect();
    CallAction::Read { paths }
}

fn list(path: &str) -> CallAction {
    let paths = vec![path.to_owned()];
    CallAction::List { paths }
}

fn write(path: &str) -> CallAction {
    let file = FileEdit {
        path: path.to_owned(),
        ..FileEdit::default()
    };
    CallAction::Edit { files: vec![file] }
}

fn fetch(urls: &[&str]) -> CallAction {
    CallAction::Fetch {
        urls: urls.iter().map(ToString::to_string).collect(),
        input: json!({}),
    }
}

#[test]
fn file_tools_are_judged_by_their_paths() {
    let mut fixture = PolicyFixture::with_links();
    fixture.set_rules(&["decision = 'allow'; tool = 'write'; path = '**'"]);
    #[rustfmt::skip]
    let cases = [
        (write("src/new/a.rs"), Allow, "the owner's rule `allow write **`"),
        (write("../a.rs"), Ask, "it writes to ~/a.rs"),
        (write("out/a.rs"), Ask, "it writes to ~/a.rs"),
        (write("AGENTS.md"), Ask, "controls how an agent"),
        (write("soul"), Deny, "soul_propose_update"),
        (write("../.mudpuppy/config.json"), Deny, "config_set"),
        (write("../.mudpuppy/rules.toml"), Deny, "rules.toml is guarded"),
        (read(&["README.md"]), Allow, "inside the project"),
        (read(&[".", "./src/main.rs"]), Allow, "inside the project"),
        (read(&["src/main.rs", ".env"]), Ask, ".env may hold credentials"),
        (read(&["../.mudpuppy"]), Deny, "contains secrets.env"),
        (list("./_/package.json"), Allow, "inside the project"),
        (list(".env"), Allow, "inside the project"),
        (list("./../.rs"), Ask, "outside the project"),
        (fetch(&["file:../.mudpuppy/secrets.env"]), Deny, "mudpuppy's secrets"),
    ];
    for (action, verdict, reason) in cases {
        assert_ruling(&fixture.judge("tool", action), verdict, reason);
    }
}

#[test]
fn self_protection_checks_the_arguments_of_unknown_tools() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&["decision = 'allow'; tool = '*'"]);
    let soul_file = fixture.path(".mudpuppy/workspace/SOUL.md");
    #[rustfmt::skip]
    let cases = [
        ("write_file", json!({"path": soul_file}), Deny, "is guarded"),
        ("open", json!({"files": [soul_file]}), Ask, "may write to it"),
        ("run", json!({"command": "mudpuppy resume"}), Deny, "only the owner may run"),
        ("run", json!({"command": "mudpuppy prune --before 1d"}), Deny, "only the owner may run"),
        ("comment", json!({"body": "mudpuppy resume"}), Allow, "the owner's rule"),
    ];
    for (tool, input, verdict, reason) in cases {
        let ruling = fixture.judge(tool, CallAction::Other { input });
        assert_ruling(&ruling, verdict, reason);
    }
}

#[test]
fn no_rule_allows_a_tool_whose_input_cannot_be_analysed() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&["decision = 'allow'; tool = '*'"]);
    for (command, verdict, reason) in [
        ("ls", Ask, "cannot analyse"),
        ("mudpuppy resume", Deny, "only the owner may run"),
    ] {
        let input = json!({"command": command});
        let ruling = fixture.judge("PowerShell", CallAction::Opaque { input });
        assert_ruling(&ruling, verdict, reason);
    }
}

#[test]
fn mudpuppys_own_tools_and_inert_tools_pass_a_rule_for_every_tool() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&["decision = 'deny'; tool = '*'"]);
    for action in [CallAction::Own, CallAction::Inert] {
        assert_eq!(fixture.judge("tool", action).verdict, Allow);
    }
}

#[test]
fn a_domain_rule_allows_the_domain_and_its_subdomains() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&["decision = 'allow'; domain = 'docs.example'"]);
    let cases: [(&[&str], _); 6] = [
        (&["https://API.docs.example/a"], Allow),
        (&["https://evildocs.example"], Ask),
        (&["https://docs.example@evil.example"], Ask),
        (&["https://docs.example.evil.example"], Ask),
        (&["https://docs.example", "https://evil.example"], Ask),
        (&["ftp://docs.example"], Ask),
    ];
    for (urls, verdict) in cases {
        let ruling = fixture.judge("WebFetch", fetch(urls));
        assert_eq!(ruling.verdict, verdict, "{urls:?}");
    }
}

#[test]
fn a_tool_rule_can_have_a_wildcard() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&["decision = 'allow'; tool = 'mcp__tracker__get_*'"]);
    for (tool, verdict) in [
        ("mcp__tracker__get_issue", Allow),
        ("mcp__tracker__close", Ask),
    ] {
        let ruling = fixture.judge(tool, CallAction::Other { input: json!({}) });
        assert_eq!(ruling.verdict, verdict, "{tool}");
    }
}
