//! Tests that rules, records and examples do not run, and that each is accounted for.

use jiff::tz::TimeZone;

use super::{assert_tasks, parse};
use crate::base::model::Timestamp;
use crate::domain::heartbeat::plan::SkipCause::{self, *};

pub fn reasons(file: &str) -> Vec<SkipCause> {
    let plan = parse(file);
    assert_eq!(plan.tasks, [], "{file}");
    assert_eq!(plan.problems, [], "{file}");
    plan.skipped.iter().map(|section| section.reason).collect()
}

#[test]
fn a_section_that_is_not_a_task_says_why() {
    #[rustfmt::skip]
    let cases = [
        ("## Regeln\n- Schreib niemandem.", Rules),
        ("## Общие правила\n- Пиши коротко.", Rules),
        ("## 규칙\n- 짧게", Rules),
        ("## Rules (as of 2026-01-05)\n- Be kind", Rules),
        ("## What NOT to do\n- Send mail", Rules),
        ("## Manners\n- Never shout.\n- Don't ring.", Rules),
        ("## Afterwards\nIf all is well, reply HEARTBEAT_OK.", Rules),
        ("## Settings\n- Model: small\n- Sync: on", Background),
        ("## Cron jobs\n| Job | Schedule |\n|-|-|\n| copy | daily 02:00 |", Background),
        ("## When I say \"mow\"\n- Start the mower", Event),
        ("## Mow (on demand)\n- Start the mower", Event),
        ("## Status\n- Pump: fine", Record),
        ("## Garden\n- Fixed the gate\n- Moved the ferns", Record),
        ("# 运行日志\n## 2031-05-04\n### 花园\n1. 修好了门", Record),
        ("## 2031-05-04\n### 已完成的事\n1. 备份", Record),
        ("## Last scan\nDate: 2026-01-02\nTime: 14:30", Record),
        ("# Heartbeat, daily\n## Metrics\n- 15 calls", Background),
        ("## Ejemplos\n- Revisa el correo", Example),
        ("## Examples\n### Daily 09:00\n- [ ] @memory_stats", Example),
        ("## Daily 09:00 (template)\n- Check it", Example),
        ("## Mail (deprecated)\n- Check it", Disabled),
        ("## Disabled\n- Check it", Disabled),
        ("# Heartbeat\nNothing pending for now.", Placeholder),
        ("## Hourly\n```\ndf -h\n```", OnlyCode),
        ("## Errands\n- [x] Buy seeds", Done),
        ("## Daily 09:00: check the mail", NothingToRun),
        ("## Errands", Empty),
    ];
    for (file, reason) in cases {
        assert_eq!(reasons(file), [reason], "{file}");
    }
}

#[test]
fn rules_in_another_language_go_along_with_the_task_and_records_do_not() {
    let plan = parse(
        "## Jardín\n- Mira el riego.\n## Reglas\n- No compres nada.\n## Historial\n- Riego roto",
    );
    assert_eq!(plan.tasks.len(), 1);
    assert_eq!(plan.notes, "## Reglas\n- No compres nada.");
}

#[test]
fn an_ordinary_task_runs_whatever_its_title_is_like() {
    for file in [
        "## Logs\n- Look for new errors",
        "## Gateway status\n- `gateway status`",
        "## Log rotation\n- Old files to the bin",
        "## Review the firewall rules\n- Open ports?",
        "## Update the examples\n- All of them",
        "## Status\n- [ ] Pump",
        "## Seeds\n- Don't forget the basil",
        "## Settings (every beat)\n- Model: small",
        "## Mail\n- Urgent unread\n- Never reply\n- Invoices",
        "## Mail\n- Read it\n### Examples\n- An invoice",
        "# Heartbeat instructions\n## What to do\n- Read the mail",
        "# Add tasks below, as in the example.\n## Mail\n- Read it",
    ] {
        let plan = parse(file);
        assert_eq!((plan.tasks.len(), plan.problems.len()), (1, 0), "{file}");
    }
    assert_tasks("## Rules\n- [ ] @memory_stats", &["2 tool every beat"]);
}

#[test]
fn dated_prose_that_is_first_seen_after_its_date_is_a_diary() {
    // This is noon on 15 January 2026.
    let first_seen = Timestamp(1_768_478_400_000);
    for (file, runs) in [
        ("## 2026-01-10\n- The gate", false),
        ("## 2026-01-15\n- The gate", false),
        ("- 2026-01-10: the gate", false),
        ("## 2025-06-01\n- [ ] Oil the gate", false),
        ("## 2026-01-14\n- [ ] Oil the gate", true),
        ("## 2026-01-15 13:00\n- Oil the gate", true),
        ("## One-time\n### 2025-06-01\n- Oil the gate", true),
        ("## 2025-06-01\n- [ ] @memory_stats", true),
    ] {
        let mut plan = parse(file);
        plan.skip_diary_entries(|_| first_seen, &TimeZone::UTC);
        let is_diary = plan
            .skipped
            .iter()
            .any(|section| section.reason == PastDate);
        assert_eq!((plan.tasks.len() == 1, is_diary), (runs, !runs), "{file}");
    }
}

#[test]
fn a_section_that_only_says_where_to_keep_state_is_notes() {
    for file in [
        "## Check memo\nStore the last run times in runs.json",
        "## 状态跟踪\n`data/heartbeat-state.json`",
    ] {
        assert_eq!(reasons(file), [Bookkeeping], "{file}");
    }
    for lines in [
        "Update the state file, then read the mail.",
        "Update the state file.\nRead the mail.",
    ] {
        assert_tasks(&format!("## Mail\n{lines}"), &["2 prose every beat"]);
    }
}

#[test]
fn the_verbs_in_a_table_of_cron_jobs_are_no_orders() {
    let file =
        "## Cron 一览\n| 名称 | 频率 |\n|-|-|\n| 检查水泵 | 每天 09:00 |\n| 清理滤网 | 每周一 |";
    assert_eq!(reasons(file), [Background]);
}
