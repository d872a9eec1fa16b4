//! Tests the schedules that are written inside a section: labels, items, sentences and tables.

use serde_json::json;

use super::{assert_only_problem, assert_tasks, parse, parse_with};
use crate::base::config::Config;

#[test]
fn a_labelled_line_sets_or_completes_the_schedule() {
    #[rustfmt::skip]
    let cases: &[(&str, &[&str])] = &[
        ("## Morning walk\n- Time: 06:20\n- Action: Name a route.", &["2 prose daily at 06:20"]),
        ("## Backup\nSchedule: daily at 02:00\n- Copy it", &["2 prose daily at 02:00"]),
        ("## Weekly report\n**When:** Friday 4pm\nSum it up.", &["2 prose every Friday at 16:00"]),
        ("## Bins\n- Days: Mon, Thu\n- Time: 19:00\n- Remind me", &["2 prose every Monday, Thursday at 19:00"]),
        ("## Weekdays\n### Train\n- Time: 7:45\n- Look it up", &["3 prose weekdays at 07:45"]),
        ("## Pump\n- Interval: 90m\n- [ ] @memory_stats", &["3 tool every 90m"]),
        ("## Pump\n- Cron: `0 9 * * *`\n- Look", &["2 prose cron 0 9 * * *"]),
        ("## 浇水\n- 时间：每周三 8点30分\n- 提醒我", &["2 prose every Wednesday at 08:30"]),
        ("## Jobs\nMy jobs.\n### Copy\n- Schedule: Sunday 3am\n- Copy it", &["2 prose every beat", "4 prose every Sunday at 03:00"]),
        ("## Jobs\n1. Copy it\n   - Time: 02:00\n2. Read the mail", &["2 prose daily at 02:00", "4 prose every beat"]),
    ];
    for (file, tasks) in cases {
        assert_tasks(file, tasks);
    }
}

#[test]
fn an_item_a_sentence_or_a_row_may_have_its_own_schedule() {
    #[rustfmt::skip]
    let cases: &[(&str, &[&str])] = &[
        ("- Read the mail\n- Every Monday at 9: plan the week", &["1 prose every beat", "2 prose every Monday at 09:00"]),
        ("- **Daily 18:00** — close the vents", &["1 prose daily at 18:00"]),
        ("- Once per day, check the pond", &["1 prose daily"]),
        ("- Read the mail (every 2 hours)", &["1 prose every 2h"]),
        ("- Water the ferns every Friday at 8am.", &["1 prose every Friday at 08:00"]),
        ("- 每天晚上9点提醒我关窗", &["1 prose daily at 21:00"]),
        ("Every morning at 8, send me the weather.", &["1 prose daily at 08:00"]),
        ("## Ferns\nRun this every Sunday.\n1. Water\n2. Feed", &["2 prose every Sunday"]),
        ("## Jobs\nMondays:\n- Weed\n\nFridays:\n- Mow", &["3 prose every Monday", "6 prose every Friday"]),
        ("## Weekdays\n- 08:00: open up\n- 17:00 send the sums", &["2 prose weekdays at 08:00", "3 prose weekdays at 17:00"]),
        ("## Daily 07:00\n- Sundays: mow", &["2 prose every Sunday at 07:00"]),
        ("## Jobs\n| Job | When |\n|---|---|\n| Weed | Mon 9am |\n| Mow | every 3 days |", &["4 prose every Monday at 09:00", "5 prose every 3d"]),
    ];
    for (file, tasks) in cases {
        assert_tasks(file, tasks);
    }
    let plan = parse("## Pond\nUse the blue net:\n- Mondays: skim\n  - and rinse\n- Feed the fish");
    let texts: Vec<_> = plan.tasks.iter().map(|task| &task.text).collect();
    let expected = [
        "## Pond\nUse the blue net:\n- Feed the fish",
        "## Pond\nUse the blue net:\n- Mondays: skim\n  - and rinse",
    ];
    assert_eq!(texts, expected);
}

#[test]
fn a_time_that_is_the_topic_leaves_the_schedule_alone() {
    for line in [
        "- Check that the backup runs every night",
        "- See whether the 09:00 train is late",
        "- Schedule: look at today's meetings",
        "- Time: 5 minutes",
        "- Daily log: add what is missing",
        "- Read each one",
        "- Every time you find a weed, pull it",
        "- Look for \"every Monday\" in the mail",
        "- Calendar, next 24h",
        "- Say hello\n  - Evening: a calmer tone",
        "- Monday.com: look for new cards",
        "- Read the mail\n- Weekends: stay quiet",
    ] {
        assert_tasks(&format!("## Jobs\n{line}"), &["2 prose every beat"]);
    }
    let appointment = "## Dentist (daily 07:00)\n- Time: 15:00\n- Place: High Street";
    assert_tasks(appointment, &["2 prose daily at 07:00"]);
    let agenda = "## Daily 07:00\n- 09:00 standup\n- Remind me of the call at 15:00";
    assert_tasks(agenda, &["2 prose daily at 07:00"]);
    assert_tasks(
        "## Calls (every beat)\n- Remind me of the call at 15:00",
        &["2 prose every beat"],
    );
}

#[test]
fn an_unclear_schedule_in_a_task_is_a_problem_that_quotes_it() {
    #[rustfmt::skip]
    let cases = [
        ("## Calls\n- Remind me of the call at 15:00", 2, "`at 15:00`"),
        ("## Dentist\n- Time: 15:00\n- Place: High Street", 2, "`15:00`"),
        ("## Daily 09:00\n- Time: 10:00\n- Weed", 2, "another schedule"),
        ("## Jobs\n- Time: 09:00\n- Weed\n- Time: 10:00\n- Mow", 2, "another schedule"),
        ("## Weed\n- Frequency: often\n- Pull", 2, "`often`"),
        ("## Weed\n- Time: 09:00 PST\n- Pull", 2, "`PST`"),
        ("## Weed\n- Schedule: Mondays come rain or shine\n- Pull", 2, "`come rain or shine`"),
        ("- Every 4 hours during daylight: look", 1, "`during daylight`"),
        ("- Read the mail (3x/day)", 1, "`3x/day`"),
        ("- 09:00 - 10:00 weed", 1, "name one time"),
        ("## Send weekly report\n- Sum it up", 1, "`weekly report`"),
        ("| Job | Frequency |\n|-|-|\n| Weed | at dawn |", 3, "`dawn`"),
    ];
    for (file, line, message) in cases {
        assert_only_problem(&parse(file), line, message);
    }
}

#[test]
fn a_file_in_another_time_zone_is_a_problem_for_its_timed_tasks() {
    let file = "Timezone: Asia/Tokyo\n## Daily 09:00\n- Weed";
    let in_zone = |name: &str| {
        let mut config = Config::default();
        config.heartbeat.active_hours = serde_json::from_value(json!({"timezone": name})).unwrap();
        parse_with(file, &config)
    };
    assert_only_problem(&in_zone("UTC"), 1, "activeHours.timezone Asia/Tokyo");
    assert_eq!(in_zone("Asia/Seoul").tasks.len(), 1);
    for (written, name) in [("US Eastern", "US/Eastern"), ("UTC+8", "Etc/GMT-8")] {
        let lines = super::super::lines::parse(&format!("Time zone: {written}")).lines;
        let declared = super::super::DeclaredZone::find("", &lines, &[]).unwrap();
        assert_eq!(declared.zone.unwrap().iana_name(), Some(name));
    }
}

#[test]
fn a_list_under_a_bare_label_is_the_schedule_of_its_section() {
    let file = "## Pump\n- Schedule:\n  - Daily at 9\n- Check the pump";
    assert_tasks(file, &["2 prose daily at 09:00"]);
    let plan = parse("## Pump\nSchedule:\n- Daily at 9\n- Mondays\n\nCheck the pump");
    assert_only_problem(&plan, 3, "`Daily at 9` was not understood");
}

#[test]
fn a_time_window_that_is_not_understood_stops_its_row() {
    let plan = parse("| Job | Cadence | Time window |\n|-|-|-|\n| Mow | daily | dry spell |");
    assert_only_problem(&plan, 3, "`dry spell` was not understood");
}
