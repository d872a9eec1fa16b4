//! Tests that words about time are either followed or reported, and never dropped.

use serde_json::json;

use super::{assert_only_problem, assert_tasks, parse, parse_with};
use crate::base::config::Config;

#[test]
fn words_about_time_that_can_be_followed_are() {
    #[rustfmt::skip]
    let cases = [
        ("## Shed\n- **Monthly review:** count the tools", "2 prose monthly on day 1"),
        ("## Daily\n- Close the vents (18:00)", "2 prose daily at 18:00"),
        ("## Weekly\n- Mow (Sunday 10:00)", "2 prose every Sunday at 10:00"),
        ("## 每天凌晨3点\n- 备份", "2 prose daily at 03:00"),
        ("## 每天深夜11点\n- 备份", "2 prose daily at 23:00"),
        ("## Mow (Sundays 10 AM)\ncron: 0 10 * * 0\n- Mow", "2 prose cron 0 10 * * 0"),
        ("## Every 30 minutes\ncron: */30 * * * *\n- Look", "2 prose cron */30 * * * *"),
        ("| Job | When | Hours | Last run |\n|-|-|-|-|\n| Weed | hourly | 24/7 | 09:00 |", "3 prose every 1h"),
        ("| Job | When | Start |\n|-|-|-|\n| Weed | Mondays | 10:00 |", "3 prose every Monday at 10:00"),
        ("## Sunset photos\n- Sort them", "2 prose every beat"),
    ];
    for (file, task) in cases {
        assert_tasks(file, &[task]);
    }
}

#[test]
fn words_about_time_that_cannot_be_followed_are_a_problem() {
    #[rustfmt::skip]
    let cases = [
        ("| Job | When | Hours |\n|-|-|-|\n| Weed | hourly | 08:00-20:00 |", 3, "`08:00-20:00`"),
        ("- 每天凌晨备份", 1, "`凌晨`"),
        ("## Hens (daily at dusk)\n- Shut them in", 1, "`dusk`"),
        ("## Vrt (ponedjeljak 09:00)\n- Zalij", 1, "`ponedjeljak 09:00`"),
        ("- Feed the fish twice a day and note it", 1, "twice a day"),
        ("- Check the pond (once a day, if it is dry)", 1, "`if it is dry`"),
        ("- After 18:00: send the sums", 1, "After 18:00"),
        ("- Every 3rd beat: tidy the shed", 1, "3rd"),
        ("- Check the frost (morning only)", 1, "morning only"),
        ("- Weekly sums of the seed orders", 1, "`Weekly`"),
        ("- Close the vents (18:00)", 1, "`18:00`"),
        ("## Mow (Sundays 10 AM)\ncron: 0 10 * * 1\n- Mow", 2, "another schedule"),
        ("## Every 30 minutes\ncron: */30 * * * 1-5\n- Look", 2, "another schedule"),
    ];
    for (file, line, message) in cases {
        assert_only_problem(&parse(file), line, message);
    }
}

#[test]
fn a_time_zone_is_noticed_wherever_the_file_names_it() {
    let mut config = Config::default();
    config.heartbeat.active_hours = serde_json::from_value(json!({"timezone": "UTC"})).unwrap();
    #[rustfmt::skip]
    let cases = [
        ("---\ntimezone: Asia/Tokyo\n---\n", 2, "Asia/Tokyo"),
        ("All times are JST.\n", 1, "Asia/Tokyo"),
        ("## Settings\n- My timezone: PST\n", 2, "US/Pacific"),
        ("Timezone: CST\n", 1, "is not known"),
        ("# Heartbeat\ncron: 0 9 * * * # 9am Lima time\n", 2, "is not known"),
        ("## Daily 07:00\nIf it is past 7am Pacific, wake me.\n", 2, "US/Pacific"),
    ];
    for (start, line, message) in cases {
        let plan = parse_with(&format!("{start}## Daily 09:00\n- Weed"), &config);
        assert_only_problem(&plan, line, message);
    }
    for start in ["Timezone: UTC\n", "Timezone: local\n"] {
        let plan = parse_with(&format!("{start}## Daily 09:00\n- Weed"), &config);
        assert_eq!(plan.tasks.len(), 1, "{start}");
    }
}
