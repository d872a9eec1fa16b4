//! Tests of choosing a rule.

use std::time::Duration;

use crate::app::command::authenticate;
use crate::app::testing::TestConsole;
use crate::base::model::effect::Effect;
use crate::base::model::gate::Rule;
use crate::domain::gate::policy::rules::RulesFile;
use crate::owner::OwnerAnswer;

fn rules(console: &TestConsole) -> Vec<Rule> {
    RulesFile::load(&console.context.home).unwrap().into_rules()
}

#[test]
fn each_width_and_scope_has_its_keys() {
    let subcommand = "cargo test … (up to routine)";
    // The keys, the rule's subject, and whether it names a project and a session.
    let cases = [
        ("A enter", Some((subcommand, true, false))),
        ("A y", Some((subcommand, true, false))),
        ("S enter", Some((subcommand, true, true))),
        ("S right enter", Some((subcommand, true, false))),
        ("A tab enter", Some((subcommand, false, false))),
        ("A tab tab enter", Some((subcommand, true, true))),
        (
            "A k k enter",
            Some(("cargo test -q (up to routine)", true, false)),
        ),
        (
            "A 3 l l enter",
            Some(("cargo … (up to routine)", false, false)),
        ),
        ("A 3", None),
        ("A 4 n", None),
        ("A esc enter", None),
    ];
    for (keys, expected) in cases {
        let mut console = TestConsole::new();
        let id = console.submit_commands(&[("cargo test -q", Effect::Routine)]);
        console.press(keys);
        let added = rules(&console).pop();
        let found = added.map(|it| (it.subject(), it.project.is_some(), it.session.is_some()));
        let expected = expected.map(|(subject, a, b)| (subject.to_owned(), a, b));
        assert_eq!(found, expected, "{keys}");
        assert_eq!(console.request(&id).is_pending(), found.is_none(), "{keys}");
    }
}

#[test]
fn a_destructive_call_says_why_it_gets_no_rule() {
    let mut console = TestConsole::new();
    console.submit_commands(&[("git push --force", Effect::Destructive)]);
    for key in ["A", "S"] {
        console.press(key);
        console.assert_says("No rule: what is destructive");
        assert!(console.state.rule_picker.is_none());
    }
}

#[test]
fn a_new_card_a_paste_and_a_held_key_add_nothing() {
    let moment = Duration::from_millis(50);
    let mut console = TestConsole::new();
    console.submit_commands(&[("cargo test", Effect::Routine)]);
    console.press_after(moment, "A");
    console.assert_says("only just appeared");
    console.press_together("A enter");
    assert!(console.state.rule_picker.is_none());
    console.press("A");
    console.press_together("j enter");
    assert_eq!(console.commands, []);
}

#[test]
fn rules_that_are_out_of_sight_are_not_added() {
    let mut console = TestConsole::new();
    console.resize(40, 12);
    let texts: Vec<String> = (1..=6).map(|n| format!("make part{n}")).collect();
    let parts: Vec<_> = texts.iter().map(|it| (&**it, Effect::Routine)).collect();
    console.submit_commands(&parts);
    console.press("A enter");
    for _ in 0..5 {
        console.press_after(Duration::from_millis(50), "enter");
    }
    assert_eq!(console.commands, [], "a held key only turns one page");
    console.press("enter");
    assert_eq!(rules(&console).len(), 6);
}

#[test]
fn the_choice_goes_to_its_own_call_even_if_that_was_closed_elsewhere() {
    let mut console = TestConsole::new();
    let first = console.submit_commands(&[("cargo test", Effect::Routine)]);
    let second = console.submit_commands(&[("git push", Effect::Outward)]);
    console.press("A");
    let owner = authenticate(&console.context).unwrap();
    let denial = OwnerAnswer::Deny { reason: None };
    owner
        .decide(&console.context, &first, None, &denial)
        .unwrap();
    console.refresh();
    console.press("enter");
    console.assert_says("already denied");
    assert!(console.request(&second).is_pending());
    assert_eq!(rules(&console), []);
}
