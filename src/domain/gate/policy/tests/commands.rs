//! The rulings on shell commands.

use super::{PolicyFixture, assert_ruling, sample_commands};
use crate::base::model::effect::Profile;
use crate::base::model::gate::Verdict::{self, Allow, Ask, Deny};

#[track_caller]
fn assert_samples_get(fixture: &PolicyFixture, heading: &str, verdict: Verdict) {
    let commands = sample_commands(heading);
    let cases: Vec<_> = commands.iter().map(|it| (it.as_str(), verdict)).collect();
    fixture.assert_verdicts(&cases);
}

#[test]
fn each_command_gets_its_verdict_and_no_rule_overrides_self_protection() {
    let mut fixture = PolicyFixture::with_links();
    assert_samples_get(&fixture, "allow", Allow);
    assert_samples_get(&fixture, "ask", Ask);

    fixture.set_rules(&["decision = 'allow'; tool = '*'"]);
    fixture.assert_verdicts(&[("cargo test > log", Allow)]);
    for profile in [Profile::Strict, Profile::Balanced] {
        fixture.profile = profile;
        assert_samples_get(&fixture, "guarded", Ask);
        assert_samples_get(&fixture, "deny", Deny);
    }
}

#[test]
fn a_reason_says_what_the_command_does() {
    let fixture = PolicyFixture::new();
    #[rustfmt::skip]
    let cases = [
        ("", Allow, "it runs nothing"),
        ("echo hi", Allow, "it only prints"),
        ("cat README.md", Allow, "it only reads inside the project"),
        ("git push", Ask, "it pushes to the remote"),
        ("git diff --output=x", Ask, "git diff with --output, which mudpuppy does not know"),
        ("sort -o x", Ask, "it writes"),
        ("ls > src/x", Ask, "it writes to src/x"),
        ("cat ../clock", Ask, "~/clock, which is outside the project"),
        ("cat $FILE", Ask, "it uses a variable"),
        // The reason that no rule could remove is the one that is given.
        ("make; cat .env", Ask, ".env may hold credentials"),
        ("mudpuppy resume", Deny, "only the owner may run `mudpuppy resume`"),
        ("mudpuppy prune --before 1d --yes", Deny, "only the owner may run `mudpuppy prune"),
        ("touch ~/.mudpuppy/config.json", Deny, "with the config_set tool"),
    ];
    for (command, verdict, reason) in cases {
        assert_ruling(&fixture.judge_command(command), verdict, reason);
    }
}

#[test]
fn a_command_that_is_too_long_or_too_complex_asks() {
    let fixture = PolicyFixture::new();
    let long_command = format!("echo {}", "a".repeat(70_000));
    let nested_command = format!("{}ls{}", "( ".repeat(5000), " )".repeat(5000));
    for (command, reason) in [
        (long_command.clone(), "too long"),
        (nested_command, "too complex"),
        ("ls; ".repeat(2000), "too many parts"),
        ("eval ".repeat(20) + "ls", "nested too deeply"),
        ("ls \u{202E}src".to_owned(), "invisible characters"),
    ] {
        assert_ruling(&fixture.judge_command(&command), Ask, reason);
    }

    let ruling = fixture.judge_command(&format!("{long_command}; mudpuppy resume"));
    assert_ruling(&ruling, Deny, "only the owner may run");
}

#[test]
fn a_folder_that_contains_a_home_is_not_a_project() {
    let mut fixture = PolicyFixture::new();
    std::fs::create_dir(fixture.path(".git")).unwrap();
    std::fs::create_dir(fixture.path("notes")).unwrap();
    for (cwd, command, verdict, reason) in [
        (".", "cat clock", Ask, "there is no project here"),
        ("notes", "cat ../clock", Ask, "~/clock, which is outside"),
        ("notes", "ls", Allow, "inside the project"),
        ("shop/src", "cat ../README.md", Allow, "inside the project"),
    ] {
        fixture.change_folder(cwd);
        assert_ruling(&fixture.judge_command(command), verdict, reason);
    }
}
