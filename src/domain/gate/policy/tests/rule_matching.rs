//! Which commands a rule matches, and which rule or step wins when several apply.

use super::{PolicyFixture, assert_ruling};
use crate::base::model::gate::Verdict::{Allow, Ask, Deny};

#[test]
fn deny_beats_ask_and_ask_beats_allow_and_reading() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&[
        "decision = 'allow'; command = 'git'",
        "decision = 'ask'; command = 'git push'",
        "decision = 'deny'; command = 'git push --force'; reason = 'history is shared'",
        "decision = 'deny'; command = 'rm\u{A0}-rf'",
        "decision = 'deny'; tool = 'read'; path = 'src/**'",
        "decision = 'allow'; tool = 'read'; path = '/usr/share'",
        "decision = 'deny'; domain = 'pastebin.example'",
    ]);
    fixture.assert_verdicts(&[
        ("git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\"", Allow),
        ("git stash push", Allow),
        ("gitk", Ask),
        ("git commit > log", Ask),
        ("git push", Ask),
        ("env /usr/bin/git -C . push origin --force", Deny),
        ("sudo rm x -f -r", Deny),
        ("rm -R --force x", Deny),
        ("git push -uf", Deny),
        ("bash -o errexit -c 'git push --force'", Deny),
        ("watch -n 5 'git push --force'", Deny),
        ("git clone git@pastebin.example:a/b.git", Deny),
        ("git clone https://www.pastebin.example/x", Deny),
        ("head src/*.rs", Deny),
        ("git grep open", Ask),
        ("grep -r open .", Ask),
        ("cat /usr/share/misc/x", Allow),
        ("cat /usr/share/../../etc/hosts", Ask),
    ]);
    let ruling = fixture.judge_command("git push --force");
    assert_ruling(&ruling, Deny, "history is shared");
}

#[test]
fn self_protection_comes_first_unless_it_asks_and_a_rule_denies() {
    let mut fixture = PolicyFixture::new();
    fixture.set_rules(&[
        "decision = 'deny'; command = 'cat'",
        "decision = 'ask'; command = 'head'",
    ]);
    for (command, verdict, reason) in [
        ("cat ~/.mudpuppy/secrets.env", Deny, "mudpuppy's secrets"),
        ("cat .env", Deny, "the owner's rule `deny cat …`"),
        ("head .env", Ask, "may hold credentials"),
        ("head README.md", Ask, "the owner's rule `ask head …`"),
    ] {
        assert_ruling(&fixture.judge_command(command), verdict, reason);
    }
}

#[test]
fn a_rule_matches_only_if_all_of_its_keys_do() {
    let mut fixture = PolicyFixture::new();
    let in_shop = format!("project = '{}'", fixture.path("shop").display());
    for (key, verdict) in [
        ("until = 2999-01-01", Allow),
        ("until = 2001-01-01", Ask),
        ("session = 's1'", Allow),
        ("session = 's2'", Ask),
        (&in_shop, Allow),
        ("project = '/elsewhere'", Ask),
        ("tool = 'shell'", Allow),
        ("tool = 'fetch'", Ask),
        ("exact = true", Ask),
    ] {
        fixture.set_rules(&[&format!("decision = 'allow'; command = 'make'; {key}")]);
        assert_eq!(fixture.judge_command("make all").verdict, verdict, "{key}");
    }
}

#[test]
fn with_broken_rules_nothing_is_allowed_and_self_protection_still_denies() {
    let mut fixture = PolicyFixture::new();
    fixture.rules = Err(anyhow::anyhow!("line 4 is broken"));
    assert_ruling(&fixture.judge_command("ls"), Ask, "line 4 is broken");
    fixture.assert_verdicts(&[("make", Ask), ("mudpuppy resume", Deny)]);
}
