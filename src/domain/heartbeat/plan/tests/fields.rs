//! Tests that a schedule in a table of fields, after a label or in passing is never ignored.

use super::{assert_only_problem, assert_tasks, parse};

fn with_row(row: &str) -> String {
    format!("## Pond\n| Key | Value |\n|---|---|\n{row}\n| Tool | net |\n\nSkim the leaves.")
}

#[test]
fn a_schedule_row_counts_as_a_schedule_line() {
    assert_tasks(
        &with_row("| **Schedule** | Mondays 07:30 |"),
        &["2 prose every Monday at 07:30"],
    );
    assert_tasks(
        &with_row("| Cron | `5 7 * * 2` |"),
        &["2 prose cron 5 7 * * 2"],
    );
    assert_only_problem(&parse(&with_row("| Frequency | at whim |")), 4, "whim");
    assert_tasks(&with_row("| Time | 5 minutes |"), &["2 prose every beat"]);
}

#[test]
fn a_time_zone_row_counts_beside_a_schedule_row() {
    let plan = parse(&with_row(
        "| Time | 07:30 |\n| Timezone | Pacific/Chatham |",
    ));
    assert_only_problem(&plan, 5, "Pacific/Chatham");
}

#[test]
fn a_cron_expression_in_a_prompt_is_reported() {
    let plan = parse("tasks:\n  - name: pond\n    interval: 2h\n    prompt: Skim at 5 7 * * *");
    assert_only_problem(&plan, 2, "`5 7 * * *`");
}

#[test]
fn a_table_of_tasks_is_not_one_of_fields() {
    assert_tasks(
        "## Pond\n| Frequency | Job |\n|---|---|\n| Hourly | Skim |",
        &["4 prose every 1h"],
    );
    assert_tasks(
        "## Sport\n| What | Pace |\n|---|---|\n| Run | Daily 07:00 |\n| Swim | Daily 18:00 |",
        &["4 prose daily at 07:00", "5 prose daily at 18:00"],
    );
}

#[test]
fn a_cron_expression_in_the_text_is_followed_or_reported() {
    for heading in ["Pond", "Pond (daily 09:00)"] {
        for line in ["Skim it, using `5 7 * * *`.", "Skim it at **5 7 * * ***."] {
            let plan = parse(&format!("## {heading}\n{line}"));
            assert_only_problem(&plan, 2, "`5 7 * * *`");
        }
    }
    let item = parse("## Pond\n- Mondays: skim it (`5 7 * * FRI`)");
    assert_only_problem(&item, 2, "`5 7 * * FRI`");
    for text in [
        "Skim it (`5 7 * * *`).",
        "Skim it.\n```\n0 3 * * *\n```",
        "Check 2 * 3 nets.",
    ] {
        assert_tasks(
            &format!("## Pond (daily 07:05)\n{text}"),
            &["2 prose daily at 07:05"],
        );
    }
}

#[test]
fn a_chinese_trigger_label_sets_the_schedule() {
    assert_tasks(
        "## 浇花（每周）\n触发时机：每周三 07:30\n- 检查土壤",
        &["2 prose every Wednesday at 07:30"],
    );
    assert_tasks(
        "## 浇花\n触发条件：每天 07:30 自动执行\n- 检查土壤",
        &["2 prose daily at 07:30"],
    );
    let plan = parse("## 浇花\n触发条件：每天早上出门前，如果没下雨\n- 检查土壤");
    assert_only_problem(&plan, 2, "not understood");
}

#[test]
fn a_frequency_in_a_name_from_a_table_is_not_followed() {
    let table = "## Reading (hourly)\n| Shelf | Share |\n|---|---|\n| 每天一首诗 | half |\n\n";
    let plan = parse(&format!("{table}- Pick a shelf\n- 每天一首诗 → read aloud"));
    assert_eq!(plan.tasks.len(), 1);
    assert!(plan.problems[0].text.contains("`每天一首诗`"));
}
