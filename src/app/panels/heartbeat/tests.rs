//! Tests of the Heartbeat panel.

use super::loader::HeartbeatData;
use crate::app::event::ConsoleEvent;
use crate::app::panels::PanelData;
use crate::app::testing::TestConsole;
use crate::base::model::{AgentReply, Timestamp};

fn console_with_plan(plan: &str) -> TestConsole {
    let mut console = TestConsole::with_file("HEARTBEAT.md", plan);
    console.press("3");
    console
}

#[test]
fn each_key_does_its_job_or_says_why_it_cannot() {
    let mut console = console_with_plan("- [ ] @memory_stats\n- [ ] @nothing\n");
    assert_eq!(console.state.panels.heartbeat.trouble_count(), 1);
    let steps = [
        ("O", "off already"),
        ("p", "o turns it on"),
        (
            "o",
            "The heartbeat is on. 1 task, 1 problem; first @memory_stats: every beat, next",
        ),
        ("o", "on already"),
        // The plan's problem is the first row.
        ("r", "No task"),
        ("j A", "runs without asking"),
        ("A", "asks before each run"),
        ("r", "The task is starting"),
        ("b", "A beat is starting"),
        ("p", "Paused"),
        ("p", "Resumed"),
        ("O", "The heartbeat is off."),
    ];
    for (keys, message) in steps {
        console.press(keys);
        console.assert_says(message);
    }
}

#[test]
fn an_edit_in_the_console_is_not_drift() {
    let mut console = console_with_plan("");
    console.press("e");
    console.edit(|text| text + "## Hourly\n- Stretch\n## Status\n- Stiff\n");
    console.assert_says("Saved: Hourly: every 1h, next");
    console.assert_says("line 3 is not a task");
    assert_eq!(console.state.panels.heartbeat.list.all().len(), 2);
    assert_eq!(console.state.panels.heartbeat.agenda.plan.tasks.len(), 1);
    assert_eq!(console.state.waiting_count(), 0);
}

#[test]
fn a_reply_is_new_until_the_panel_is_opened_or_it_grows_old() {
    let mut console = TestConsole::new();
    let reply = |id, at| AgentReply {
        id,
        at,
        task: "Look at the soil".to_owned(),
        text: "It is dry.".to_owned(),
    };
    let data = HeartbeatData {
        agenda: console.state.panels.heartbeat.agenda.clone(),
        replies: vec![reply(2, Timestamp::now()), reply(1, Timestamp(0))],
    };
    console.send(ConsoleEvent::PanelData(PanelData::Heartbeat(data.into())));
    assert_eq!(console.state.panels.heartbeat.new_reply_count(), 1);
    console.press("3 1");
    assert_eq!(console.state.panels.heartbeat.new_reply_count(), 0);
}

#[test]
fn a_task_that_is_partly_out_of_sight_is_not_allowed_by_one_key() {
    let query = "ferns ".repeat(90);
    let plan = format!("- [ ] @memory_search {{\"query\": \"{query}\"}}\n");
    let mut console = TestConsole::with_file("HEARTBEAT.md", &plan);
    console.resize(80, 24);
    console.press("3 o");
    let commands_before = console.commands.len();
    console.press("shift-a");
    assert_eq!(console.commands.len(), commands_before);
    console.press("shift-a");
    assert_eq!(console.commands.len(), commands_before + 1);
}
