//! Feeds the HEARTBEAT.md parser with mangled samples.

use super::Plan;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::testing::fuzz;
use crate::base::text::redact::Redactor;
use jiff::tz::TimeZone;

const HEARTBEAT: &str = include_str!("../../../../tests/fixtures/HEARTBEAT.md");

const SCHEDULES: &[&str] = &[
    "Every 30 minutes",
    "Every 2 hours, weekdays",
    "Daily at 8:30pm",
    "Mon-Fri 08:00 and 17:00",
    "Weekly (Sunday 9am)",
    "Monthly on the 31st at noon",
    "2027-02-28 09:00",
    "Cron: */15 9-17 * * 1-5",
    "`0 0 29 2 *`",
];

fn read_plan(text: &str) {
    let plan = Plan::read(
        text,
        &Config::default(),
        &Redactor::default(),
        &crate::domain::testing::FakeTools,
    );
    let lines = text.split(['\n', '\r']).count();
    assert!(plan.problems.iter().all(|problem| problem.line <= lines));
    let (now, zone) = (
        Timestamp(1_774_745_000_000),
        TimeZone::get("Europe/Berlin").unwrap(),
    );
    for task in &plan.tasks {
        assert!(!task.when().is_empty());
        let next = task.schedule.due(now, Some(now), &zone);
        assert!(
            task.is_once || next.is_none_or(|next| next > now || task.when() == "every beat"),
            "it would run again at once"
        );
    }
}

#[test]
fn heartbeat_files() {
    fuzz(
        &[
            HEARTBEAT,
            include_str!("../../../../assets/templates/HEARTBEAT.md"),
        ],
        read_plan,
    );
}

#[test]
fn schedules() {
    fuzz(SCHEDULES, |heading| {
        read_plan(&format!("## {heading}\n- [ ] @memory_stats\n"))
    });
}
