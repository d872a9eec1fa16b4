//! Tests the sections that have the form of a task, and ask for no work of their own.

use super::not_tasks::reasons;
use super::{assert_only_problem, assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::{self, *};

const PUMP: &str = "## Pump checks\n- Check the pump\n";

/// Asserts that `section` is set aside for `reason`, and that a task after it still runs.
#[track_caller]
fn assert_set_aside(section: &str, reason: SkipCause) {
    let plan = parse(&format!("{section}\n{PUMP}"));
    let titles: Vec<&str> = plan.tasks.iter().map(|task| task.title.as_str()).collect();
    assert_eq!(titles, ["Pump checks"], "{section}");
    assert_eq!(plan.skipped[0].reason, reason, "{section}");
}

#[track_caller]
fn assert_runs(section: &str) {
    let plan = parse(&format!("{section}\n{PUMP}"));
    assert_eq!(plan.tasks.len(), 2, "{section}: {:?}", plan.skipped);
}

#[test]
fn lines_that_say_how_to_work_are_rules() {
    let lines = "1. Log everything: write it to the diary\n2. Be polite\n3. Do not ring at night";
    assert_set_aside(&format!("## The way of the house\n{lines}"), Rules);
    assert_set_aside("## Prime directives\n- Send short mails", Rules);
    assert_runs(&format!("## The way of the house (every beat)\n{lines}"));
    assert_runs(&format!("## Shed\n{lines}\n4. Open the vents"));
    assert_runs(&format!("## Shed chores\n{lines}\n4. The vents"));
    assert_runs(&format!("## Shed cleanup\n{lines}"));
    assert_runs("## Shed\n- Be quick: check the roof");
}

#[test]
fn settings_are_not_a_task() {
    for lines in [
        "limits:\n  retries: 3  # for now\n  hosts:\n    - shed",
        "is_dry: \"rain < 2 and wind > 4\"",
        "retries = 3\nverbose = false",
    ] {
        assert_set_aside(&format!("## Values for the tasks\n{lines}"), Settings);
    }
    assert_eq!(
        reasons("# Heartbeat\n- Voice: calm\n- Loud: false"),
        [Settings]
    );
    for section in [
        "## Chores\nshed: check the roof",
        "## Chores\nshed: \"check the roof\"",
        "## Chores\naction: sweep\nretries: 3",
        "## Chores\n- Disk: >80%",
        "## Disk cleanup\nfolder: downloads",
        "## Shed\nTime: 06:45\nDoor: north",
    ] {
        assert_runs(section);
    }
}

#[test]
fn a_section_that_only_introduces_the_others_is_notes() {
    for text in [
        "Work through the checks below. Tell me only if one fails.",
        "At every beat, run these tasks quietly.\nNever ring.",
        "请依次执行以下检查。",
    ] {
        assert_set_aside(&format!("## First of all\n{text}"), Pointer);
    }
    for text in [
        "Run these checks.\n- Roof",
        "Run these checks.\n### Roof\nLook for leaks.",
        "Check these items: roof, door",
        "Check the roof from below.",
        "Open the vents, then run the checks below.",
    ] {
        assert_runs(&format!("## First of all\n{text}"));
    }
    assert_runs("## First of all (every beat)\nRun the checks below.");
    let plan = parse(&format!(
        "## First\nEvery 4 hours, run the checks below.\n{PUMP}"
    ));
    assert_only_problem(&plan, 2, "`Every 4 hours` does not say which tasks");
}

#[test]
fn a_procedure_that_other_work_sets_off_waits_for_it() {
    for title in [
        "Post-harvest checklist",
        "Checks before a delivery",
        "Checkliste (vor jeder Lieferung)",
        "Tidy up (after each build)",
        "发货前检查",
    ] {
        assert_set_aside(&format!("## {title}\n- Check the crates"), Event);
    }
    assert_set_aside(
        "## Lock up\nTrigger: Dana says good night\n- Check the door",
        Event,
    );
    for opening in [
        "## Crate checks (before anything else)",
        "## Post-heartbeat checks",
        "## Post the news",
        "## Open tasks (after the move)",
        "## Pre-market checks\nTime: 08:00",
        "## Door checks\nTrigger: a heartbeat arrives",
    ] {
        assert_runs(&format!("{opening}\n- Check the crates"));
    }
}

#[test]
fn the_checklist_of_another_section_does_not_run_by_itself() {
    let checklist = "## Harvest checklist\n- [ ] Count the crates\n";
    let file = format!("## When I say harvest\n- Call Dana\n{checklist}");
    assert_eq!(reasons(&file), [Event, Companion]);
    let file = format!("## Harvest (Fridays)\n- Call Dana\n{checklist}");
    assert_tasks(&file, &["2 prose every Friday"]);
    let file = format!("## When I say mow\n- Call Dana\n{checklist}");
    assert_tasks(&file, &["4 prose every beat"]);
}

#[test]
fn a_list_of_things_beside_tasks_is_notes() {
    assert_set_aside("## Monitoring items\n- North wall\n- Old oak", Unclear);
    assert_set_aside("## 花园\n- 水泵更新频率", Unclear);
    assert_runs("## Monitoring\n- North wall\n- Old oak");
    assert_runs("## 花园\n- 分析水泵更新频率");
}

#[test]
fn a_file_that_waits_to_be_turned_on_does_not_run() {
    for top in [
        "# Heartbeat\n**Off by default.** Ask Dana first.",
        "# Heartbeat\nThis checklist is opt-in.",
        "# Heartbeat (draft, not active)",
    ] {
        assert!(
            reasons(&format!("{top}\n{PUMP}")).contains(&Retired),
            "{top}"
        );
    }
    let file = format!("# Heartbeat\nHeartbeats are off by default.\n{PUMP}");
    assert_tasks(&file, &["4 prose every beat"]);
}

#[test]
fn a_file_of_only_comments_says_so_once() {
    assert_eq!(
        reasons("# Heartbeat\n\n# Each time:\n#\n# 1. Check the pump"),
        [OnlyComments]
    );
    assert_eq!(reasons("# Heartbeat\n## Pump"), [Empty]);
}
