//! Tests that words for the editor, permissions and work on demand do not run.

use super::assert_tasks;
use super::not_tasks::reasons;
use crate::domain::heartbeat::plan::SkipCause::*;

#[test]
fn words_for_the_editor_are_not_a_task() {
    for text in [
        "Leave this file blank to save calls.\nAdd new checks here when you need some.",
        "This is the agent's list. Write your own reminders below.",
    ] {
        assert_eq!(
            reasons(&format!("# Heartbeat checklist\n{text}")),
            [Placeholder]
        );
    }
    for text in [
        "Add items to the shopping list.",
        "Put new checks here. Check the pump.",
    ] {
        assert_tasks(&format!("# Heartbeat\n{text}"), &["2 prose every beat"]);
    }
}

#[test]
fn a_list_of_permissions_is_not_a_task() {
    for opening in [
        "## Chores you may do unasked",
        "## Shed\nYou are allowed to:",
    ] {
        assert_eq!(reasons(&format!("{opening}\n- Sort the seeds")), [Rules]);
    }
    assert_tasks(
        "## Chores you may do (hourly)\n- Sort the seeds",
        &["2 prose every 1h"],
    );
}

#[test]
fn work_on_demand_does_not_run_with_an_introduction() {
    let repairs = "### Repairs (on demand)\n- Check the fence\n";
    let file = format!("## Tasks\nRun as needed.\n{repairs}");
    assert_eq!(reasons(&file), [Introduction, Event]);
    assert_eq!(reasons(&format!("## Hourly\n{repairs}")), [Event]);
    assert_tasks(
        &format!("{file}### Pump\n- Check the pump"),
        &["2 prose every beat"],
    );
    let with_work = format!("## Yard\nCheck the gate.\n{repairs}");
    assert_tasks(&with_work, &["2 prose every beat"]);
}
