//! Tests that nothing runs at every beat, or once, against what the file says.

use super::{assert_only_problem, assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::{self, *};

const TASK: &str = "## Pond\n- Check the level\n";

#[test]
fn a_frequency_outside_the_tasks_stops_those_without_a_schedule() {
    #[rustfmt::skip]
    let cases = [
        ("## Schedule\nTwice a week, in the evening.\n", 2, "`Twice a week"),
        ("## Frequency\n- Check every 4 hours\n", 2, "`every 4 hours`"),
        ("## Timing\n- 07:00, 19:00\n", 2, "`07:00, 19:00`"),
        ("## 检查频率\n- 每天 3 次\n", 2, "每天 3 次"),
        ("## Settings\n- Interval: 6h\n", 2, "`6h`"),
        ("# Heartbeat\nYou wake up once a day.\n", 2, "`once a day`"),
        ("# Heartbeat\n# Go through these 2-3 times per day.\n# Be brief.\n", 2, "`2-3 times per day`"),
        ("## Rules\n- Work through this list on Sundays.\n", 2, "`Sundays`"),
        ("---\nschedule: weekly\n---\n", 2, "`weekly`"),
    ];
    for (start, line, words) in cases {
        let plan = parse(&format!("{start}{TASK}"));
        assert_only_problem(&plan, line, words);
        assert_only_problem(&plan, line, "which tasks it is for");
    }
    let footer = format!("{TASK}\n---\n*Do all of these every Friday.*");
    assert_only_problem(&parse(&footer), 5, "`every Friday`");
    let round = "## Schedule\nWeekly.\n## Each run\n- Check the level";
    assert_only_problem(&parse(round), 2, "`Weekly`");
}

#[test]
fn the_advice_for_a_frequency_outside_the_tasks_works() {
    let timing = "## Schedule\nTwice a week.\n";
    assert_tasks(
        &format!("{timing}## Pond (every beat)\n- Skim"),
        &["4 prose every beat"],
    );
    assert_tasks(
        &format!("{timing}## Recurring\n- Skim"),
        &["4 prose every beat"],
    );
    assert_tasks(
        &format!("# Heartbeat (Daily 09:00)\n{timing}{TASK}"),
        &["5 prose daily at 09:00"],
    );
}

#[test]
fn the_pace_of_the_beat_a_limit_or_a_topic_stops_nothing() {
    for start in [
        "# Heartbeat\nThis file is read every 30 minutes.\n",
        "# Heartbeat\nThe heartbeat runs hourly.\n",
        "# Heartbeat\nWrite to me at most once a day.\n",
        "# Heartbeat\nKeep the daily log short.\n",
        "# Heartbeat\nThe heartbeat is paused at night.\n",
        "## Schedule\n- 08:00-22:00\n",
        "## Context\nThe gardener comes every Monday.\n",
    ] {
        assert_tasks(&format!("{start}{TASK}"), &["4 prose every beat"]);
    }
    for line in ["Note the cost per day", "Alert me max once a day"] {
        assert_tasks(&format!("{TASK}- {line}"), &["2 prose every beat"]);
    }
}

#[test]
fn a_frequency_in_a_task_is_followed_or_reported() {
    assert_tasks(
        &format!("{TASK}- Do this every 3 days"),
        &["2 prose every 3d"],
    );
    assert_tasks(
        "Run these every Sunday:\n- Weed\n- Mow",
        &["1 prose every Sunday"],
    );
    #[rustfmt::skip]
    let cases = [
        ("- Чисти фильтр раз в 4-5 дней, без спешки", "раз в 4-5 дней"),
        ("- Skim it, but not every heartbeat", "`not every heartbeat`"),
        ("- Skim it\n  and rinse the net twice a week", "`twice a week`"),
        ("### Send weekly sums\n- Add them up", "`weekly sums`"),
        ("- Only run on Monday", "`Monday`"),
        ("- Repeat weekly\n- Skim it", "`weekly`"),
    ];
    for (lines, words) in cases {
        let line = 3 + usize::from(lines.contains("\n  "));
        assert_only_problem(&parse(&format!("{TASK}{lines}")), line, words);
    }
}

#[test]
fn a_schedule_word_in_an_idiom_or_an_aside_is_not_the_schedule() {
    for (title, timing) in [
        ("Checks (not all at once)", "every beat"),
        ("Checks (do them at once)", "every beat"),
        ("Checks (not one-time)", "every beat"),
        ("Checks (two at one time)", "every beat"),
        ("Every beat (alert only once)", "every beat"),
        ("Daily (once)", "daily"),
        ("Checks (one time per day)", "daily"),
        ("Checks (run once)", "once"),
    ] {
        assert_tasks(
            &format!("## {title}\n- Skim"),
            &[&format!("2 prose {timing}")],
        );
    }
    for (title, words) in [
        ("Pond (not every heartbeat)", "`not every heartbeat`"),
        ("Pond (never on Sundays)", "`never on Sundays`"),
        ("Pond (formerly daily)", "`formerly daily`"),
        ("Pond (warn me once)", "`once`"),
        ("Pond (a few times a day)", "`times a day`"),
        ("Pond (work hours only)", "`work hours only`"),
        ("6-hour check", "`6-hour check`"),
    ] {
        assert_only_problem(&parse(&format!("## {title}\n- Skim")), 1, words);
    }
}

#[test]
fn a_section_for_an_occasion_says_why_it_does_not_run() {
    #[rustfmt::skip]
    let cases: &[(&str, SkipCause)] = &[
        ("## Startup procedure\n1. Open the valve", Event),
        ("## On a new order\n- Send the bill", Event),
        ("## Orders\nWhenever a webhook arrives, send the bill.", Event),
        ("## Night mode\n- Replies are short", Background),
        ("## Evening\n- The house is quiet", Background),
        ("## Morning\n- \"Slept well?\"\n- \"Rise and shine\"", Example),
        ("## 输出\n结果发送给主人。", Background),
        ("## To do\n- ~~Buy seeds~~ ✅ bought\n- ~~Buy soil~~", Done),
        ("## Frequency\n- Check every 20 minutes", Timing),
    ];
    for (section, reason) in cases {
        let plan = parse(&format!("{TASK}{section}"));
        let reasons: Vec<_> = plan.skipped.iter().map(|section| section.reason).collect();
        assert_eq!((plan.tasks.len(), reasons), (1, vec![*reason]), "{section}");
    }
    assert_tasks(
        "## Pond\nWhen you receive a heartbeat, check it.",
        &["2 prose every beat"],
    );
    assert_tasks("- ~~Daily~~ Weekly: mow", &["1 prose every 7d"]);
    assert_tasks(
        "## Evening\n- Shut the hens in",
        &["2 prose daily at 18:00"],
    );
    let moods = "## Greetings\nSend one, at no fixed time.\n### Morning\n- Say hello";
    assert_tasks(moods, &["2 prose every beat"]);
}

#[test]
fn no_prose_runs_in_a_file_that_says_it_is_retired() {
    for start in [
        "# HEARTBEAT.md (deprecated)\n",
        "# Garden\n> Note: this file is no longer read.\n",
        "# 心跳\n本文件已废弃。\n",
    ] {
        let plan = parse(&format!("{start}{TASK}"));
        assert_eq!(plan.tasks, [], "{start}");
        assert_eq!(plan.skipped.last().unwrap().reason, Retired, "{start}");
    }
}

#[test]
fn a_numbered_section_with_a_command_runs_like_the_others() {
    let second = "Tank\n```sh\ntank --level\n```\nIf it is low, tell me.";
    let file = |number| format!("## 1. Pump check\n- Read the dial\n## {number}{second}");
    assert_tasks(&file("2. "), &["2 prose every beat", "7 prose every beat"]);
    assert_tasks(&file(""), &["2 prose every beat"]);
}

#[test]
fn a_list_has_the_schedule_of_the_line_that_introduces_it() {
    let file = |line| format!("{TASK}\n{line}\n- Weed\n- Mow");
    let plan = parse(&file("Lawn work (every 3 days):"));
    assert_eq!(plan.tasks[0].text.trim_end(), TASK.trim_end());
    assert!(plan.tasks[1].text.ends_with("- Weed\n- Mow"));

    for line in [
        "**Lawn (3x daily)**",
        "Lawn work (every 3 days):\n- Sundays: rake",
    ] {
        let plan = parse(&file(line));
        assert_eq!((plan.tasks.len(), plan.problems.len()), (1, 1), "{line}");
        assert!(!plan.tasks[0].text.contains("Mow"), "{line}");
    }
    let own_item = format!("{TASK}- Check tasks daily");
    assert_tasks(&own_item, &["2 prose every beat", "3 prose daily"]);
}

#[test]
fn loose_text_that_asks_for_nothing_does_not_run() {
    let plan = parse("# Heartbeat\nGarden helper, version two");
    assert_eq!((plan.tasks.len(), plan.skipped[0].reason), (0, Unclear));
    assert_tasks("If the pond is low, tell me.", &["1 prose every beat"]);
}
