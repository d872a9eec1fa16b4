//! Which rules are suggested for a call. The segments are built by hand, so that these tests
//! depend little on what the gate knows about a program.

use super::widths::NoRule;
use super::*;
use crate::base::model::Sha256Hash;
use crate::base::model::effect::Effect::{self, *};
use crate::base::model::gate::{
    AnsweredCall, HostCall, Rule, RuleTarget, SandboxEscape, Segment, ToolCall,
};
use crate::base::text::redact::Redactor;
use crate::domain::testing::scratch_context;

const PROJECT: &str = "/work/shop";

fn segment(target: RuleTarget, effect: Effect) -> Segment {
    Segment {
        uncovered: Some(target),
        effect: Some(effect),
        ..Segment::default()
    }
}

fn command(text: &str, effect: Effect, naming_words: Option<usize>) -> Segment {
    Segment {
        text: text.to_owned(),
        naming_words,
        ..segment(RuleTarget::Command(shlex::split(text).unwrap()), effect)
    }
}

fn with_input(segment: Segment) -> Segment {
    Segment {
        has_input: true,
        ..segment
    }
}

fn write(path: &str, effect: Effect) -> Segment {
    segment(RuleTarget::Write(path.to_owned()), effect)
}

/// The payload that the hook would store for these concerns.
fn payload(concerns: &[Segment]) -> ToolCall {
    let call = HostCall {
        tool: "Bash".to_owned(),
        session: "claude:s1".to_owned(),
        ..HostCall::default()
    };
    ToolCall {
        rules: CallRules::new(&call, Some(PROJECT), concerns, &Redactor::default()).by_default(),
        call,
        digest: Sha256Hash::of(""),
        project: Some(PROJECT.to_owned()),
        concerns: concerns.to_vec(),
        advice: None,
        is_also_at_terminal: false,
        call_number: None,
        previews: Vec::new(),
    }
}

fn patterns(rules: &[Rule]) -> String {
    let patterns: Vec<String> = rules
        .iter()
        .map(|it| it.without_effect().subject())
        .collect();
    patterns.join("; ")
}

fn menu(payload: &ToolCall, answers: Vec<AnsweredCall>) -> Option<RuleMenu> {
    let (_folder, context) = scratch_context();
    let history = AnswerHistory::new(&context.home, answers);
    RuleMenu::of(payload, &Redactor::default(), &history)
}

/// The choices from narrow to wide, with a star on the default.
fn choices(concerns: &[Segment]) -> Vec<String> {
    let Some(menu) = menu(&payload(concerns), Vec::new()) else {
        return Vec::new();
    };
    let describe = |choice: &RuleChoice| {
        let star = if choice.width.is_none() { "*" } else { "" };
        format!("{star}{}", patterns(&choice.rules))
    };
    menu.scopes[0].1.iter().map(describe).collect()
}

#[test]
fn a_command_has_its_widths_from_narrow_to_wide() {
    #[rustfmt::skip]
    let cases: &[(&str, Effect, Option<usize>, &[&str])] = &[
        ("cargo test -q", Routine, Some(2), &["cargo test -q", "*cargo test …", "cargo …"]),
        ("uv run pytest -q", Routine, Some(3), &["uv run pytest -q", "*uv run pytest …", "uv …"]),
        ("mkdir -p x", Routine, Some(1), &["mkdir -p x", "*mkdir …"]),
        ("gh repo view", Inspect, Some(3), &["gh repo view", "*gh repo view …", "gh …"]),
        ("git push origin x", Outward, Some(2), &["git push origin x", "*git push …"]),
        ("npm run sync", Unknown, Some(3), &["npm run sync", "*npm run sync …"]),
        ("python3 x.py -v", Routine, Some(2), &["python3 x.py -v", "*python3 x.py …"]),
        // The gate does not know these programs.
        ("zap build --all", Unknown, None, &["zap build --all", "*zap build …"]),
        ("zap tools/x.py 1", Unknown, None, &["zap tools/x.py 1", "*zap tools/x.py …"]),
        ("zap --all", Unknown, None, &["*zap --all"]),
        ("zap README.md", Unknown, None, &["*zap README.md"]),
        ("zap", Unknown, None, &["*zap"]),
    ];
    for (text, effect, naming_words, expected) in cases {
        assert_eq!(choices(&[command(text, *effect, *naming_words)]), *expected);
    }
}

#[test]
fn no_rule_ends_where_any_code_could_follow() {
    for (text, effect, naming_words) in [
        ("python3.12 -V", Inspect, Some(1)),
        ("/bin/bash -c x", Unknown, Some(2)),
        ("uv run python -c x", Unknown, Some(3)),
        ("docker exec web sh", Unknown, Some(2)),
        ("awk x README.md", Unknown, Some(1)),
        ("curl -d x example.org", Outward, Some(1)),
        ("zap node -e x", Unknown, None),
        ("psql shop -f x", Unknown, None),
        ("ssh web uptime", Outward, None),
        ("zap run x", Unknown, None),
    ] {
        let found = choices(&[command(text, effect, naming_words)]);
        assert_eq!(found, [format!("*{text}")]);
    }
}

#[test]
fn a_path_has_its_file_and_its_folder() {
    #[rustfmt::skip]
    let cases: &[(&str, Effect, &[&str])] = &[
        ("/work/shop/src/a.rs", Routine, &["write /work/shop/src/a.rs", "*write src/**"]),
        ("/work/shop/a.md", Routine, &["*write /work/shop/a.md", "write ./**"]),
        ("/work/shop/~/a", Routine, &["write /work/shop/~/a", "*write ./~/**"]),
        ("/srv/notes/a", Sensitive, &["*write /srv/notes/a", "write /srv/notes/**"]),
        ("/work/a", Sensitive, &["*write /work/a"]),
        ("/work/shop/src/a.rs", Destructive, &[]),
    ];
    for (path, effect, expected) in cases {
        assert_eq!(choices(&[write(path, *effect)]), *expected);
    }
}

#[test]
fn every_rule_carries_an_effect() {
    let concerns = [
        command("git push", Outward, Some(2)),
        command("gh pr view", Inspect, Some(3)),
        write("/work/shop/src/a.rs", Routine),
        segment(RuleTarget::Domain("example.org".to_owned()), Unknown),
        segment(RuleTarget::Tool, Outward),
    ];
    for (_, choices) in menu(&payload(&concerns), Vec::new()).unwrap().scopes {
        for choice in choices {
            let effects: Vec<_> = choice.rules.iter().map(|it| it.effect.unwrap()).collect();
            let is_wide = choice.width == Some(RuleWidth::Program);
            let for_gh = if is_wide { Routine } else { Inspect };
            assert_eq!(effects, [Outward, for_gh, Routine, Unknown, Outward]);
        }
    }
}

#[test]
fn a_chain_gets_a_rule_for_each_part_that_can_have_one() {
    let with_secret = format!("zap --key ghp_{}", "Zq7Lm2Xv9Kd4".repeat(3));
    let call = payload(&[
        command("pytest a", Routine, Some(1)),
        command("pytest --version", Inspect, Some(1)),
        with_input(command("psql", Unknown, Some(1))),
        with_input(command("uv run psql shop", Unknown, Some(4))),
        with_input(command("python3 x.py", Routine, Some(2))),
        command("git push --force", Destructive, Some(2)),
        command("sudo make", Sensitive, Some(1)),
        command(&with_secret, Unknown, None),
        Segment {
            uncovered: None,
            ..command("make x", Unknown, None)
        },
    ]);
    assert_eq!(patterns(&call.rules), "pytest …; python3 x.py …");
    assert_eq!(call.rules[0].effect, Some(Routine));
    let left_out = CallRules::of(&call, &Redactor::default()).left_out;
    let reasons: Vec<NoRule> = left_out.into_iter().map(|(_, reason)| reason).collect();
    use NoRule::{AlwaysAsks, CannotBeShown, HasInput};
    assert_eq!(
        reasons,
        [
            HasInput,
            HasInput,
            NoRule::Destructive,
            NoRule::Sensitive,
            CannotBeShown,
            AlwaysAsks
        ]
    );
}

#[test]
fn parts_whose_defaults_differ_in_width_get_a_choice_of_their_own() {
    let concerns = [
        command("make all -j", Routine, Some(2)),
        write("/work/shop/log", Routine),
    ];
    let expected = [
        "make all -j; write /work/shop/log",
        "*make all …; write /work/shop/log",
        "make all …; write ./**",
        "make …; write ./**",
    ];
    assert_eq!(choices(&concerns), expected);
}

#[test]
fn a_call_that_leaves_the_sandbox_gets_no_rule() {
    let call = HostCall {
        sandbox_escape: Some(SandboxEscape::default()),
        ..HostCall::default()
    };
    let concerns = [command("cargo test", Routine, Some(2))];
    let rules = CallRules::new(&call, Some(PROJECT), &concerns, &Redactor::default());
    assert_eq!(rules.by_default(), []);
}

fn answered(text: &str, effect: Effect, was_approved: bool) -> AnsweredCall {
    AnsweredCall::of(&payload(&[command(text, effect, Some(2))]), was_approved)
}

/// The same answer as a release without effects has stored it.
fn without_effects(mut call: AnsweredCall) -> AnsweredCall {
    call.shape = call.shape.as_ref().map(Rule::without_effect);
    for concern in &mut call.concerns {
        concern.effect = None;
        concern.naming_words = None;
    }
    call
}

#[test]
fn each_choice_is_tried_on_the_history_of_its_scope() {
    let history = vec![
        answered("cargo test", Routine, true),
        answered("cargo build", Routine, false),
        answered("cargo publish", Outward, true),
        AnsweredCall {
            session: "claude:s2".to_owned(),
            ..answered("cargo test -q", Routine, true)
        },
        AnsweredCall {
            session: "claude:s3".to_owned(),
            project: Some("/work/ledger".to_owned()),
            ..answered("cargo test", Routine, true)
        },
    ];
    let call = payload(&[command("cargo test", Routine, Some(2))]);
    let mut found = Vec::new();
    for (_, choices) in menu(&call, history).unwrap().scopes {
        let counts = |it: &RuleChoice| (it.replay.spared, it.replay.allowed_but_denied);
        found.push(choices.iter().map(counts).collect::<Vec<_>>());
    }
    let expected = [
        [(1, 0), (1, 0), (2, 1)],
        [(1, 0), (2, 0), (3, 1)],
        [(2, 0), (3, 0), (4, 1)],
    ];
    assert_eq!(found, expected);
}

fn offered(answers: Vec<AnsweredCall>) -> Vec<String> {
    let (_folder, context) = scratch_context();
    let history = AnswerHistory::new(&context.home, answers);
    let found = offers(&context.store, &[], &history).unwrap();
    found.iter().map(|offer| offer.rule.subject()).collect()
}

#[test]
fn only_what_is_not_risky_is_offered_unasked() {
    let five = |text, effect| vec![answered(text, effect, true); 5];
    assert_eq!(
        offered(five("cargo test", Routine)),
        ["cargo test … (up to routine)"]
    );
    assert_eq!(offered(five("git push", Outward)), [""; 0]);

    let mut mixed = five("cargo test", Routine);
    mixed[0] = answered("cargo test --odd", Unknown, true);
    assert_eq!(offered(mixed), ["cargo test … (up to routine)"]);

    let chain = [
        command("cargo test", Routine, Some(2)),
        command("rm -r src", Destructive, Some(1)),
    ];
    assert_eq!(shape_of(&payload(&chain)), None);
}

#[test]
fn a_call_that_a_release_has_stored_offers_only_its_own_rules() {
    let mut call = payload(&[command("cargo test -q", Routine, Some(2))]);
    call.concerns[0].effect = None;
    call.rules[0].effect = None;
    let (_, choices) = &menu(&call, Vec::new()).unwrap().scopes[1];
    assert_eq!(choices.len(), 1);
    assert_eq!(choices[0].rules, call.rules);
}

#[test]
fn answers_that_a_release_has_stored_get_their_effects_from_the_policy() {
    let old = |text| without_effects(answered(text, Routine, true));
    let call = payload(&[command("git commit -m x", Routine, Some(2))]);
    let menu = menu(&call, vec![old("git add x"), old("git push --force")]).unwrap();
    let widest = menu.scopes[1].1.last().unwrap();
    assert_eq!(patterns(&widest.rules), "git …");
    assert_eq!(widest.replay.spared, 1);

    let offer = offered(vec![old("cargo test"); 5]);
    assert_eq!(offer, ["cargo test … (up to routine)"]);
    assert_eq!(offered(vec![old("cargo publish"); 5]), [""; 0]);
}
