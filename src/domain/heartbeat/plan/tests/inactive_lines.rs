//! Tests that examples and paused items do not run.

use super::not_tasks::reasons;
use super::{assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::*;

#[test]
fn the_lines_under_an_example_label_do_not_run() {
    for lines in [
        "**Examples:**\n- 09:00: check the pump\n- [ ] @memory_stats",
        "浇水示例：\n\n- 周五 18:00：检查水泵\n\n- 检查阀门",
        "- Beispiele:\n  - Prüfe die Pumpe",
        "- 例: ポンプを確認",
    ] {
        assert_eq!(reasons(&format!("## Tasks\n{lines}")), [Example], "{lines}");
    }
}

#[test]
fn examples_stay_in_the_text_of_their_task() {
    let file = "## Pump\nCheck the pump.\nExamples:\n- 09:00: dry\n### Wording\nExample: all dry";
    assert_tasks(file, &["2 prose every beat"]);
    assert_eq!(parse(file).tasks[0].text, file);
    let plan = parse("## Rules\nExample: all dry");
    assert_eq!(plan.notes, "## Rules\nExample: all dry");
}

#[test]
fn what_is_not_under_an_example_label_runs() {
    let after_list = "## Tasks\nExamples:\n- Mow\n- Rake\n\n- Mondays: weed";
    assert_tasks(after_list, &["6 prose every Monday"]);
    for item in [
        "Check the example: it may be stale",
        "example.com: check it",
    ] {
        assert_tasks(&format!("## Tasks\n- {item}"), &["2 prose every beat"]);
    }
    let block = "tasks:\n- name: pump (paused)\n  interval: 1h\n  prompt: Check it";
    assert_tasks(block, &["2 prose every 1h"]);
}

#[test]
fn a_paused_item_or_status_turns_its_task_off() {
    for file in [
        "## Lawn\n- Mondays: mow (paused)",
        "## Lawn (daily)\n- Mow it\n- **Status:** disabled",
        "## Lawn\n- Mow it\n- enabled: false",
        "## Lawn (uncomment to use)\n- Mow it",
    ] {
        assert_eq!(reasons(file), [Disabled], "{file}");
    }
    let two_things = "## Lawn\n- Check the mower\n- Status: paused\n- Check the hose\n- Status: on";
    assert_tasks(two_things, &["2 prose every beat"]);
}

#[test]
fn blanks_to_fill_in_do_not_run() {
    for lines in ["- [ ] <what to check>", "- [ ] Task 1\n- [ ] Task 2"] {
        assert_eq!(reasons(&format!("## Tasks\n{lines}")), [Placeholder]);
    }
}
