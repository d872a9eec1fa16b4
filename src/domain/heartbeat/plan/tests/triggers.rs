//! Tests that lists of conditions and of events do not run at every beat.

use super::not_tasks::reasons;
use super::{assert_only_problem, assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::*;

#[test]
fn a_list_of_conditions_is_not_a_task() {
    for (title, reason) in [
        ("Alert me when", Rules),
        ("Ring Dana only if:", Rules),
        ("Melden, wenn", Rules),
        ("Steps on failure", Event),
        ("Pasos en caso de fallo", Event),
    ] {
        let file = format!("## {title}\n- Pump down: restart it");
        assert_eq!(reasons(&file), [reason], "{title}");
    }
    for title in ["Check if", "Restart on failure", "Motif"] {
        let file = format!("## {title}\n- Check the pump");
        assert_tasks(&file, &["2 prose every beat"]);
    }
}

#[test]
fn of_a_list_of_wake_ups_only_a_clear_schedule_runs() {
    let list = "Asleep by default. Wakes on:\n- The doorbell\n";
    assert_eq!(reasons(list), [Event]);
    assert_eq!(reasons("## Woken by\n- The doorbell"), [Event]);
    let file = format!("{list}- Every 2 hours: check the pump");
    assert_tasks(&file, &["3 prose every 2h"]);
    let plan = parse(&format!("{list}- Timer: nightly pump test"));
    assert_only_problem(&plan, 3, "`nightly pump test` was not understood");
}

#[test]
fn a_list_of_wake_ups_runs_if_the_beat_is_one_or_work_comes_first() {
    for file in [
        "Wake on:\n- The doorbell\n- A heartbeat",
        "Check the pump.\nWake on:\n- The doorbell",
    ] {
        assert_tasks(file, &["1 prose every beat"]);
    }
    assert_tasks("## Hourly\nWake on:\n- Rain", &["2 prose every 1h"]);
}

#[test]
fn a_section_that_is_titled_as_a_trigger_waits_for_it() {
    for title in ["2. Rain trigger", "漏水时", "雨のトリガー"] {
        let file = format!("## {title}\n- Check the pump");
        assert_eq!(reasons(&file), [Event], "{title}");
    }
    for title in ["Check the triggers", "Heartbeat trigger", "水泵超时"] {
        let file = format!("## {title}\n- Check the pump");
        assert_tasks(&file, &["2 prose every beat"]);
    }
    let file = "## Evening note\nWhen the dusk event arrives:\n- Check the pump";
    assert_eq!(reasons(file), [Event]);
}
