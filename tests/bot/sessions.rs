//! `/sessions`, and halting one agent session from its list.

use serde_json::json;

use super::fake::ApiFault;
use super::{ADA, BOB, GROUP, bot_with_project, wait_until};
use crate::support::{assert_has, assert_has_all};

const TASK: &str = "Fix the rounding, see docs.example/tax or /halt";

#[test]
fn the_session_that_needs_the_owner_comes_first_and_can_be_halted_alone() {
    let (home, fake, _daemon) = bot_with_project();
    home.insert_paired_user(BOB);
    home.submit_prompt("blocked", TASK);
    let hook = home.command_hook("blocked", "git push");
    home.call_card();
    home.advance(1_000);
    home.submit_prompt("busy", "Write the release notes");
    assert!(home.command_hook("busy", "ls").reading().runs());
    home.sql("UPDATE agent_sessions SET branch = 'fix-tax'");

    fake.say(ADA, "/sessions");
    let list = fake.wait_for(ADA, "2 sessions: 1 waiting, 1 working");
    let first = "1. shop (fix-tax) · claude blocked\n! waiting for you";
    assert_has_all(&list.text, &[first, TASK, "Last call: git push (outward"]);
    assert_has(&list.text, "2. shop (fix-tax) · claude busy\nworking for");
    assert!(!list.linkable_text().contains('/'), "{list:?}");

    let label = "Halt 1: shop · claude";
    let data = list.button_data(label);
    assert_has(fake.tap(BOB, BOB, &list, &data), "Only an approver");
    assert_has(fake.tap(ADA, ADA, &list, "h:"), "That session is gone");
    assert_has(fake.tap_button(&list, label), "Halted shop (fix-tax)");
    assert_has(hook.reading().reason(), "this session was halted by owner");
    assert!(home.command_hook("busy", "ls -l").reading().runs());
    assert_has(fake.tap_button(&list, label), "halted already");

    fake.say(ADA, "/sessions");
    let list = fake.wait_for(ADA, "Halted: by owner:telegram");
    assert_eq!(list.button_labels().len(), 1);
    assert_eq!(home.polled_texts(), [""; 0]);
}

#[test]
fn only_an_approver_in_a_private_chat_is_offered_the_list_and_sees_it() {
    let (home, fake, _daemon) = bot_with_project();
    home.insert_paired_user(BOB);
    home.set("telegram.allowGroups", json!(true));
    home.submit_prompt("s1", TASK);
    let menu_of = |chat| fake.state().command_menus.get(&chat).cloned();
    wait_until("a menu", || menu_of(ADA).is_some());
    assert!(menu_of(ADA).unwrap().contains(&"sessions".to_owned()));
    fake.say(ADA, "/help");
    fake.wait_for(ADA, "\n/sessions: ");

    fake.say(BOB, "/sessions");
    fake.wait_for(BOB, "Only an approver can see the sessions");
    fake.post(ADA, GROUP, json!({"text": "/sessions"}));
    fake.wait_for(GROUP, "Only an approver can see the sessions");
    assert_eq!(menu_of(BOB), None);

    // The answer is still queued when its reader stops being an approver.
    fake.break_method("sendmessage", ApiFault::Temporary("not now"));
    fake.say(ADA, "/sessions");
    wait_until("the answer to fail", || fake.state().failed_calls > 0);
    home.ok(&["telegram", "approver", &ADA.to_string(), "--remove"]);
    wait_until("the menu to go", || menu_of(ADA) == Some(Vec::new()));
    fake.repair_method("sendmessage");
    fake.wait_for(ADA, "Only an approver can see the sessions");
}

#[test]
fn a_long_list_fits_one_message_and_counts_what_it_leaves_out() {
    let (home, fake, _daemon) = bot_with_project();
    fake.say(ADA, "/sessions");
    fake.wait_for(ADA, "No agent session is open.");
    let emoji = "😀".repeat(300);
    for number in 0..10 {
        let session = format!("{number}{}", "-long".repeat(20));
        home.submit_prompt(&session, &emoji);
        let hook = home.command_hook(&session, &format!("echo {emoji}"));
        assert!(hook.reading().runs());
    }
    fake.say(ADA, "/sessions");
    let list = fake.wait_for(ADA, "10 sessions: 10 working");
    let left_out = 10 - list.button_labels().len();
    assert!((3..8).contains(&left_out), "{list:?}");
    assert_has(list.text, &format!("And {left_out} more"));
}
