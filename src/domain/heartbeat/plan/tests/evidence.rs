//! Tests that a section without a schedule runs only if something shows that it is a task.

use super::{assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::{self, *};

const MARKED_TASK: &str = "## Checks\n- The pump\n";
const PLAIN_TASK: &str = "## Inbox\nRead the new mail.\n";

/// Returns why `section` does not run below `task`, or `None` if it does.
fn reason_beside(task: &str, section: &str) -> Option<SkipCause> {
    let plan = parse(&format!("{task}{section}"));
    assert_eq!(plan.problems, [], "{section}");
    assert_eq!(plan.tasks.len() + plan.skipped.len(), 2, "{section}");
    assert_eq!(plan.tasks[0].line, 2, "{section}");
    let reason = plan.skipped.first()?.reason;
    let last_line = section.lines().last().unwrap();
    assert_eq!(
        plan.notes.contains(last_line),
        reason.makes_notes(),
        "{section}"
    );
    Some(reason)
}

#[test]
fn a_section_that_shows_no_task_is_set_aside() {
    #[rustfmt::skip]
    let cases = [
        ("## Greenhouse\nThe glass is new.", Unclear),
        ("## Spring\n- Tulips\n- A new fence", Unclear),
        ("## Pump\n- Power: 300 W\n- Make: Acme", Unclear),
        ("## Reaching me\n- If it is urgent, send a text.\n- Tell me the rest only if I ask.", Unclear),
        ("## Voice\n- Be warm.\n- Use plain words.", Unclear),
        ("## Holidays\nTo pause the pump, remove its plug.", Unclear),
        ("## Town checks\n- The council closed the old market hall on Monday", Unclear),
        ("## Hiljaisuus\nYöllä ollaan hiljaa.", Unclear),
        ("## Delivery\n- Send it by text", Background),
        ("## How each check works\n- Read the dial", Rules),
        ("## Jobs handled by cron\n- Daily 02:00: copy the photos", Elsewhere),
        ("## Jobs\nA systemd timer has these:\n- Daily 02:00: copy the photos", Elsewhere),
        ("## Completed tasks log\n- The gate", Record),
    ];
    for (section, reason) in cases {
        assert_eq!(
            reason_beside(PLAIN_TASK, section),
            Some(reason),
            "{section}"
        );
    }
}

#[test]
fn a_section_that_shows_a_task_runs_beside_a_marked_one() {
    for section in [
        "## Pond\n- [ ] Algae",
        "## Pond\n- Please check the level",
        "## Pond\n- Dredge the far end",
        "## Pond\n- Level: look at the gauge",
        "## Pond\n- Is the water clear?",
        "## Pond tasks\n- Algae",
        "## Pond maintenance\n- Algae",
        "## On heartbeat\n- Algae",
        "## Teich\n- Prüfe den Wasserstand",
        "## 池塘\n- 看看水位",
        "## Pond (every beat)\nThe water is green.",
    ] {
        assert_eq!(reason_beside(MARKED_TASK, section), None, "{section}");
    }
}

#[test]
fn weak_evidence_is_enough_only_if_no_section_is_marked() {
    for section in ["## Pond\nIf it is low, run the pump.", "## Disk\n- `df -h`"] {
        assert_eq!(reason_beside(PLAIN_TASK, section), None, "{section}");
        assert_eq!(
            reason_beside(MARKED_TASK, section),
            Some(Unclear),
            "{section}"
        );
    }
}

#[test]
fn a_simple_file_just_runs() {
    assert_tasks("- Mail\n- Calendar", &["1 prose every beat"]);
    assert_tasks("- Mail: urgent\n- Sky: rain", &["1 prose every beat"]);
    for file in [
        PLAIN_TASK,
        MARKED_TASK,
        "## Posti\n- Katso uudet viestit\n## Rules\n- Be kind",
        "## Disk\nIf it is nearly full, tell me.",
    ] {
        assert_tasks(file, &["2 prose every beat"]);
    }
    assert_tasks("## Greenhouse\nThe glass is new.", &[]);
}

#[test]
fn what_is_left_beside_scheduled_items_needs_evidence_too() {
    let plan = parse("## Shed\n- Mondays: sweep\n- The key is under the pot");
    assert_eq!(plan.tasks.len(), 1);
    assert_eq!(plan.skipped[0].line, 3);
    assert_eq!(plan.skipped[0].reason, Unclear);
}

#[test]
fn text_that_only_leads_up_to_tasks_or_explains_them_is_notes() {
    let table = "## Plan\nRun what is due.\n| Job | When |\n|-|-|\n| Weed | Mon 9am |\n";
    let file = format!("{table}## Weed\n- Pull the roots too");
    assert_tasks(&file, &["5 prose every Monday at 09:00"]);
    assert!(parse(&file).notes.contains("Pull the roots too"));
    assert_tasks(
        "# Heartbeat (hourly)\nGo through the list.\n## Pond\n- Skim it",
        &["4 prose every 1h"],
    );
}

#[test]
fn a_title_that_names_work_speaks_for_its_subsections() {
    let steps = "Before you start, put on boots.\n### North\nReeds\n### South\nLilies";
    let file = format!("{PLAIN_TASK}## Pond maintenance\n{steps}");
    assert_tasks(&file, &["2 prose every beat", "4 prose every beat"]);
    let file = format!("{PLAIN_TASK}## Pond\n{steps}");
    assert_tasks(&file, &["2 prose every beat"]);
}

#[test]
fn comments_below_the_name_of_the_file_leave_its_list_alone() {
    let rest = "# Short, please. Every item must fit a line.\n# Dana wrote it.\n\n- Any mail?";
    assert_tasks(&format!("# Heartbeat\n{rest}"), &["5 prose every beat"]);
    assert_tasks(
        &format!("# Heartbeat (hourly)\n{rest}"),
        &["5 prose every 1h"],
    );
    assert_tasks(
        "# Heartbeat\n# Each line is one check.\n- Any mail?",
        &["3 prose every beat"],
    );
    assert_tasks(
        "# Heartbeat (hourly)\n\n# Pond\n- Any algae?",
        &["4 prose every beat"],
    );
}

#[test]
fn a_verb_that_is_denied_described_or_quoted_is_no_order() {
    for lines in [
        "- 园丁负责检查水泵",
        "- 夜里不再发送消息",
        "- 园丁不会过问、是否下雨",
        "- 夜中はメールを送信しない",
        "- “要不要检查水泵？”",
    ] {
        assert_tasks(&format!("## 园丁\n{lines}"), &[]);
    }
    for lines in ["- 先检查不能用的阀门", "- 水泵是否不再出水"] {
        assert_tasks(&format!("## 园丁\n{lines}"), &["2 prose every beat"]);
    }
}

#[test]
fn one_request_in_a_long_description_is_no_task() {
    let statements = "- The pump is new\n".repeat(5);
    let things = "- Hose\n".repeat(5);
    assert_tasks(
        &format!("## Shed\n{statements}{things}- Read the label"),
        &[],
    );
}

#[test]
fn a_colon_in_a_bracket_does_not_make_a_setting_of_an_order() {
    let file =
        "## Tasks\n- Check the filter (last cleaned: 2026-05-01 10:00) and rinse it if clogged";
    assert_tasks(file, &["2 prose every beat"]);
}
