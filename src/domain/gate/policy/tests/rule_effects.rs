//! A rule means what it says: it covers no graver effect, and no other spelling gets around it.

use super::PolicyFixture;
use crate::base::model::effect::Profile;
use crate::base::model::gate::CallAction;
use crate::base::model::gate::Verdict::{self, Allow, Ask, Deny};

#[track_caller]
fn assert_in_both_profiles(fixture: &mut PolicyFixture, rules: &[&str], cases: &[(&str, Verdict)]) {
    fixture.set_rules(rules);
    for profile in [Profile::Strict, Profile::Balanced] {
        fixture.profile = profile;
        fixture.assert_verdicts(cases);
    }
}

#[test]
fn an_allow_rule_covers_no_effect_graver_than_its_own() {
    let rules = [
        "decision = 'allow'; command = 'gh'; effect = 'inspect'",
        "decision = 'allow'; command = 'mkdir'; effect = 'routine'",
        "decision = 'allow'; command = 'git'; effect = 'outward'",
        "decision = 'allow'; tool = 'write'; path = '/opt'; effect = 'routine'",
    ];
    assert_in_both_profiles(
        &mut PolicyFixture::balanced(),
        &rules,
        &[
            ("gh repo view", Allow),
            ("gh repo delete x", Ask),
            ("gh api -X DELETE repos/a/b", Ask),
            ("mkdir -p x", Allow),
            ("mkdir /etc/x", Ask),
            ("git push", Allow),
            ("git push -f", Ask),
            ("echo x > /opt/x", Ask),
        ],
    );
}

#[test]
fn a_rule_without_an_effect_keeps_its_meaning_except_for_risks_that_it_does_not_name() {
    let mut fixture = PolicyFixture::balanced();
    fixture.write("Makefile", "test:\n\tgit push\ndeploy:\n\tgit push\n");
    let rules = [
        "decision = 'allow'; command = 'rm'",
        "decision = 'allow'; command = 'aws'",
        "decision = 'allow'; command = 'uv run'",
        "decision = 'allow'; command = 'git push'",
        "decision = 'allow'; command = 'git push --force-with-lease'",
        "decision = 'allow'; command = 'make'",
    ];
    assert_in_both_profiles(
        &mut fixture,
        &rules,
        &[
            ("rm -rf notes /opt/x", Allow),
            ("aws s3 rm s3://a/b", Allow),
            ("uv run sh -c 'frobnicate; twine upload x'", Allow),
            ("git push origin main", Allow),
            ("git push --force-with-lease origin main", Allow),
            ("git push --force origin main", Ask),
            ("git push origin :main", Ask),
            ("make deploy", Allow),
            ("make test", Ask),
        ],
    );
}

#[test]
fn a_rule_sees_through_a_runner_but_not_through_a_wrapper() {
    let rules = [
        "decision = 'allow'; command = 'frobnicate'; effect = 'unknown'",
        "decision = 'allow'; command = 'sudo'",
        "decision = 'allow'; command = 'poetry run'",
        "decision = 'deny'; command = 'twine upload'",
    ];
    assert_in_both_profiles(
        &mut PolicyFixture::balanced(),
        &rules,
        &[
            ("uv run frobnicate", Allow),
            ("uv run --with stranger frobnicate", Ask),
            ("sudo other", Ask),
            ("poetry run twine upload dist/x.whl", Deny),
            ("poetry run python -m twine upload dist/x.whl", Deny),
            ("c=upload; twine $c", Deny),
        ],
    );
}

#[test]
fn a_deny_rule_catches_other_spellings_but_no_text_that_looks_like_an_option() {
    let rules = [
        "decision = 'allow'; command = 'git'",
        "decision = 'allow'; command = 'curl'",
        "decision = 'deny'; command = 'git push --force'",
        "decision = 'deny'; command = 'git commit --no-verify'",
        "decision = 'deny'; domain = 'that.example'",
    ];
    assert_in_both_profiles(
        &mut PolicyFixture::balanced(),
        &rules,
        &[
            ("git push origin +trunk", Deny),
            ("git push --mirror", Deny),
            ("git push --force-with-lease", Allow),
            ("git commit -nm x", Deny),
            ("git commit --no-verif", Deny),
            ("git commit -m\"tune the linter\"", Allow),
            ("curl --url=https://that.example", Deny),
            ("curl --url=that.example:8080/x", Deny),
            ("curl https://this.example", Allow),
        ],
    );
}

#[test]
fn git_does_not_print_a_denied_path_without_naming_it() {
    let mut fixture = PolicyFixture::balanced();
    fixture.write("private/notes", "");
    let rules = ["decision = 'deny'; path = 'private'"];
    assert_in_both_profiles(
        &mut fixture,
        &rules,
        &[("git grep x HEAD", Ask), ("git show HEAD", Allow)],
    );
    fixture.git(&["add", "private"]);
    assert_in_both_profiles(
        &mut fixture,
        &rules,
        &[
            ("git show HEAD", Ask),
            ("git log -p", Ask),
            ("git diff -- .", Ask),
            ("git show HEAD:private/notes", Deny),
            ("git diff --stat; git log; git diff README.md", Allow),
        ],
    );
}

#[test]
fn a_word_that_could_get_around_a_rule_is_not_left_to_the_host() {
    let mut fixture = PolicyFixture::balanced();
    fixture.set_rules(&["decision = 'deny'; command = 'frobnicate everything'"]);
    assert!(!fixture.judge_command("frobnicate $WHAT").is_left_to_host);
    assert!(fixture.judge_command("other $WHAT").is_left_to_host);
}

#[test]
fn under_strict_a_rule_without_an_effect_gains_no_runner_and_no_variable() {
    let mut fixture = PolicyFixture::balanced();
    fixture.set_rules(&[
        "decision = 'allow'; command = 'gh repo'",
        "decision = 'allow'; tool = 'write'; path = '/opt'",
    ]);
    for (profile, verdict) in [(Profile::Strict, Ask), (Profile::Balanced, Allow)] {
        fixture.profile = profile;
        fixture.assert_verdicts(&[
            ("gh repo delete x", Allow),
            ("uv run gh repo delete x", verdict),
            ("for r in a b; do gh repo delete $r; done", verdict),
            ("for f in a b; do echo x > /opt/$f; done", verdict),
        ]);
    }
}

#[test]
fn a_denied_domain_is_denied_to_other_tools_too() {
    let mut fixture = PolicyFixture::balanced();
    fixture.set_rules(&["decision = 'deny'; domain = 'that.example'"]);
    for (url, verdict) in [
        ("https://www.that.example/a", Deny),
        ("https://this.example", Ask),
    ] {
        let input = serde_json::json!({"url": url});
        assert_eq!(
            fixture
                .judge("mcp__web__fetch", CallAction::Other { input })
                .verdict,
            verdict
        );
    }
}
