//! Tests of the Rules panel.

use super::loader::RulesData;
use crate::app::event::ConsoleEvent;
use crate::app::panels::PanelData;
use crate::app::testing::TestConsole;
use crate::base::model::gate::Rule;
use crate::domain::gate::policy::suggestions::RuleOffer;
use crate::domain::review::RuleRow;

fn console_with_offer() -> TestConsole {
    let mut console = TestConsole::new();
    let offer = RuleRow::Offer(RuleOffer {
        rule: Rule {
            command: vec!["make".to_owned()],
            ..Rule::default()
        },
        replay: Default::default(),
    });
    let data = RulesData::Rows {
        rows: vec![offer],
        is_strict: false,
    };
    console.send(ConsoleEvent::PanelData(PanelData::Rules(data.into())));
    console.press("5");
    console
}

fn row_count(console: &TestConsole) -> usize {
    console.state.panels.rules.list.all().len()
}

#[test]
fn an_offer_is_added_and_then_removed_each_after_a_confirmation() {
    let mut console = console_with_offer();
    assert_eq!(console.state.panels.rules.offer_count, 1);
    let steps = [
        ("x", "No rule is selected", 1),
        ("a", "Add the rule", 1),
        ("y", "Added", 1),
        ("a", "No offer is selected", 1),
        ("x", "Remove the rule", 1),
        ("y", "Removed", 0),
    ];
    for (key, message, rows) in steps {
        console.press(key);
        console.assert_says(message);
        assert_eq!(row_count(&console), rows, "{message}");
    }
}

#[test]
fn an_offer_is_declined_at_once() {
    let mut console = console_with_offer();
    console.press("d");
    console.assert_says("not be offered again");
    assert_eq!(row_count(&console), 0);
}

#[test]
fn an_edit_is_saved_only_if_it_parses() {
    let mut console = console_with_offer();
    console.press("a y e");
    console.edit(|text| text + "[[");
    assert!(console.state.flash.as_ref().unwrap().is_error());
    console.press("e");
    console.edit(|text| text.replace("make", "ninja"));
    let row = console.state.panels.rules.list.selection().unwrap();
    assert_eq!(row.rule().unwrap().command, ["ninja"]);
}

#[test]
fn a_refused_edit_says_that_the_rules_are_as_they_were() {
    let mut console = TestConsole::new();
    console.press("5 e");
    console.edit(|text| text + "[[rule]]\ndecison = 'allow'\n");
    console.assert_says("the rules are as they were");
    console.assert_says("decison");
    assert!(!console.message().contains("allows anything"));
}
