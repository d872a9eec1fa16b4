//! Commands that do more in a real shell than they seem to. The generated tests found each kind.

use super::PolicyFixture;
use crate::base::model::effect::Effect::{Inspect, Outward, Read, Unknown};
use crate::base::model::gate::Verdict::Ask;

#[track_caller]
fn assert_all_ask(commands: &[&str]) {
    let cases: Vec<_> = commands.iter().map(|command| (*command, Ask)).collect();
    PolicyFixture::balanced().assert_verdicts(&cases);
}

#[test]
fn what_only_zsh_does_is_counted() {
    assert_all_ask(&[
        "echo ${(e):-'$(touch x)'}",
        "x=../clock; cat $=x",
        "x=../clock; cat $~x",
        "echo 'touch x' | sh <<< ls",
        "sh <<< 'touch x' <<< ls",
        "cat ''~/clock",
        "read KEYTIMEOUT < README.md",
        "x=$(cat README.md); COLUMNS=x",
    ]);
    PolicyFixture::balanced().assert_effects(&[("grep \"a$\" README.md", Read)]);
}

#[test]
fn what_only_dash_does_is_counted() {
    assert_all_ask(&[
        "sh -c 'echo &>/dev/null touch x'",
        "sh -c '[[ a > x ]]'",
        "sh <<'EOF'\necho $'a\\'; touch x #'\nEOF",
    ]);
}

#[test]
fn a_here_document_hides_no_command() {
    assert_all_ask(&[
        "echo \"$(cat <<'EOF'\na\nEOF)\"\ntouch x\necho \"\nEOF\n)\"",
        "cat <<EOF\nE\\\nOF\ntouch x\nEOF",
        "cat <<$'EOF'\nEOF\ntouch x\n$EOF",
        "cat <<EOF\n$\\\n(touch x)\nEOF",
        "sh <<'EOF'\nexec < README.md\nEOF",
    ]);
}

#[test]
fn an_assignment_that_may_be_skipped_is_not_followed() {
    assert_all_ask(&[
        "x=README.md; for y in 1 2; do cat $x; x=../clock; continue; x=README.md; done",
        "x=../clock; { x=README.md; } < missing; cat $x",
        "x=../clock; x=README.md < missing; cat $x",
        "x=../clock; find src -name b -exec eval x=README.md \\;; cat $x",
    ]);
    let skips_a_round = "d=src; for f in a b; do [ -f $f ] || continue; cat $d/$f; done";
    PolicyFixture::balanced().assert_effects(&[(skips_a_round, Inspect)]);
}

#[test]
fn a_path_that_is_settled_only_when_the_command_runs_is_not_trusted() {
    assert_all_ask(&[
        "cat {~,.}/clock",
        "find src -exec uniq {} +",
        "cat README.md | xargs -I{} -L1 cat",
        "find ../shop -maxdepth 0 -execdir cat clock \\;",
        "cat /proc/self/root/tmp/scratch/x",
    ]);
}

#[test]
fn find_may_reach_what_its_tests_seem_to_rule_out() {
    PolicyFixture::with_links().assert_verdicts(&[
        ("find . -exec cat {} \\; -type f", Ask),
        ("find . -print -name '*.rs' | xargs cat", Ask),
        ("find . -name 'ou[^a]' -exec cat {} +", Ask),
    ]);
}

#[test]
fn an_unlisted_option_hides_no_subcommand() {
    PolicyFixture::balanced().assert_effects(&[
        (
            "aws ec2 --unheard-of stop-instances --instance-ids a",
            Outward,
        ),
        ("rtk --unheard-of git push", Outward),
        // This one has millions of readings, of which few are tried.
        (&"nice --unheard-of nice ".repeat(30), Unknown),
    ]);
}

#[test]
fn an_unlisted_option_does_not_get_git_past_a_rule_for_a_path() {
    let mut fixture = PolicyFixture::balanced();
    fixture.set_rules(&["decision = 'deny'; path = 'README.md'"]);
    let ruling = fixture.judge_command("git show --stat --unheard-of");
    assert!(ruling.verdict == Ask && !ruling.is_left_to_host);
}
