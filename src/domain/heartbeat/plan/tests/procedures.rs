//! Tests that headings which together are one task run as one.

use super::not_tasks::reasons;
use super::{assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::Event;

#[test]
fn numbered_steps_are_one_task() {
    for file in [
        "## Step 0: Level\nRead the gauge.\n## Step 1\n```sh\npump\n```\n## Step 2\nNever overfill.",
        "## 第一步\n检查水位\n## 第二步\n### 阀门\n检查阀门\n## 第三步\n运行水泵",
        "## 1. Schritt\nNie überfüllen.\n## 2. Schritt\nPrüfe die Pumpe.",
    ] {
        assert_tasks(file, &["2 prose every beat"]);
        let plan = parse(file);
        assert!(plan.tasks[0].text.ends_with(file.lines().last().unwrap()));
        assert_eq!(plan.skipped_with_content().count(), 0, "{file}");
    }
}

#[test]
fn a_step_with_a_schedule_or_of_another_procedure_is_its_own_task() {
    assert_tasks(
        "## Step 1\nCheck it.\n## Step 2\nRun it.\n## Step 3 (Mondays)\nClean it.\n\
         ## Step 1\nRead the mail.",
        &[
            "2 prose every beat",
            "6 prose every Monday",
            "8 prose every beat",
        ],
    );
}

#[test]
fn a_procedure_waits_if_its_first_step_does() {
    let file = "## Step 1\nWhen you receive an order, read it.\n## Step 2\nSend the seeds.";
    assert_eq!(reasons(file), [Event]);
}

#[test]
fn a_table_in_a_procedure_holds_conditions() {
    let start = "## Step 1\nCheck the clock.\n## Step 2\nRun the pump.\n";
    let conditions = format!("{start}| Case | Go to |\n|-|-|\n| weekdays 08:00-12:00 | the end |");
    assert_tasks(&conditions, &["2 prose every beat"]);
    let schedules = format!("{start}- Rinse it\n\n| When | What |\n|-|-|\n| Mondays | oil it |");
    assert_tasks(&schedules, &["2 prose every beat", "9 prose every Monday"]);
}

#[test]
fn a_heading_over_only_a_checklist_belongs_to_the_task_before_it() {
    for title in ["Checklist:", "Steps"] {
        let file = format!("## Pump (daily)\nCheck the pump.\n## {title}\n1. Open the lid");
        assert_tasks(&file, &["2 prose daily"]);
    }
    for file in [
        "## Pump\nCheck the pump.\n## Checklist\n- Read the mail",
        "## Pump\n- Check the pump\n## Checklist:\n- Read the mail",
    ] {
        assert_tasks(file, &["2 prose every beat", "4 prose every beat"]);
    }
    let after_remark = "## Garden\nThe pump is new.\n## Steps\n- Check the pump";
    assert_tasks(after_remark, &["4 prose every beat"]);
}
