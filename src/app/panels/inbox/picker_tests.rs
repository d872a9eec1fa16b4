//! Tests of answering an agent's questions and plans.

use std::time::Duration;

use serde_json::json;

use crate::app::command::authenticate;
use crate::app::panels::PanelId;
use crate::app::testing::TestConsole;
use crate::owner::OwnerAnswer;

/// Asks one question for each flag, which says whether it takes several options.
fn ask(console: &mut TestConsole, multi_selects: &[bool]) -> String {
    let options = json!([{"label": "A"}, {"label": "B"}, {"label": "C"}]);
    let question = |flag| json!({"question": "Which?", "options": options, "multiSelect": flag});
    let questions: Vec<_> = multi_selects.iter().map(question).collect();
    console.submit_call(json!({"kind": "question", "questions": questions}))
}

#[test]
fn each_way_to_answer_has_its_keys() {
    let cases: [(&[bool], &str, Option<&str>); 12] = [
        (&[false], "a 2", Some("B")),
        (&[false], "a down down up enter", Some("B")),
        (&[false], "a 4 n o enter", Some("no")),
        (&[false], "r 2 enter", Some("2")),
        (&[false], "r x esc 1", Some("A")),
        (&[false], "r enter", None),
        (&[false], "a 5 space esc", None),
        (&[true], "a 3 1 2 space enter", Some("A, C")),
        (&[true], "a down enter", Some("B")),
        (&[false, true], "a 1 2 left 3 1 enter", Some("C\nA")),
        (&[false, false], "r x enter 1", Some("x\nA")),
        (&[false, false], "a 1 esc a 2", None),
    ];
    for (questions, keys, reply) in cases {
        let mut console = TestConsole::new();
        let id = ask(&mut console, questions);
        console.press(keys);
        let request = console.request(&id);
        assert_eq!(request.reason.as_deref(), reply, "{keys}");
        assert_eq!(request.is_pending(), reply.is_none(), "{keys}");
    }
}

#[test]
fn outside_the_picker_the_keys_keep_their_meaning() {
    let mut console = TestConsole::new();
    ask(&mut console, &[false]);
    for key in ["A", "S"] {
        console.press(key);
        console.assert_says("No rule can answer");
    }
    console.press("2");
    assert_eq!(console.state.open_panel_id, PanelId::Memory);
    assert_eq!(console.commands, []);
}

#[test]
fn a_paste_answers_nothing() {
    let mut console = TestConsole::new();
    ask(&mut console, &[false]);
    console.press_together("a 1");
    assert!(console.state.picker.is_none());
    console.press("a");
    console.press_together("1 enter");
    console.press("r");
    console.press_together("n o enter");
    assert_eq!(console.commands, []);
    console.press("enter");
    console.assert_says(": no");
}

#[test]
fn a_new_card_and_a_held_key_answer_nothing() {
    let moment = Duration::from_millis(50);
    let mut console = TestConsole::new();
    ask(&mut console, &[false; 3]);
    console.press_after(moment, "a");
    console.assert_says("only just appeared");
    console.press("a 1");
    for _ in 0..5 {
        console.press_after(moment, "1");
    }
    assert_eq!(console.state.picker.as_ref().unwrap().draft.position(), 1);
    console.press("2");
    console.press_after(moment, "2");
    assert_eq!(console.commands, []);
}

#[test]
fn an_answer_goes_to_its_own_question_even_if_that_was_closed_elsewhere() {
    let mut console = TestConsole::new();
    let first = ask(&mut console, &[false]);
    let second = ask(&mut console, &[false]);
    console.press("a");
    let owner = authenticate(&console.context).unwrap();
    let denial = OwnerAnswer::Deny { reason: None };
    owner
        .decide(&console.context, &first, None, &denial)
        .unwrap();
    console.refresh();
    console.press("1");
    console.assert_says("already denied");
    assert!(console.request(&second).is_pending());
}

#[test]
fn a_plan_is_sent_back_with_a_reason() {
    let mut console = TestConsole::new();
    console.submit_call(json!({"kind": "plan", "plan": "Rewrite it"}));
    console.press("d n o enter");
    console.assert_says("back: no");
}
