//! Tests that headings are read as their writers mean them.

use super::{SectionPurpose, parse_purpose, parse_schedule};

#[track_caller]
fn assert_schedule(expected: &str, headings: &[&str]) {
    for heading in headings {
        let Ok(Some(schedule)) = parse_schedule(heading) else {
            panic!("no schedule was read in {heading}");
        };
        assert_eq!(schedule.to_string(), expected, "{heading}");
    }
}

#[track_caller]
fn assert_purpose(expected: Option<SectionPurpose>, headings: &[&str]) {
    for heading in headings {
        assert_eq!(parse_purpose(heading), expected, "{heading}");
    }
}

#[test]
fn intervals_are_read() {
    assert_schedule(
        "every beat",
        &[
            "Every Check",
            "Periodic Checks (Rotate, 1-2 per heartbeat)",
            "记忆维护（每次心跳执行）",
        ],
    );
    assert_schedule(
        "every 4h",
        &[
            "Every 4 Hours",
            "yield-monitor (every 4h)",
            "每4小时",
            "EVERY FOUR HOURS",
            "📬 Mail — every 240 min",
        ],
    );
    assert_schedule(
        "every 7d",
        &["Weekly", "2. 定期归档（每周一次）", "Every week"],
    );
}

#[test]
fn daily_schedules_are_read() {
    assert_schedule(
        "daily at 09:00",
        &[
            "daily-report (9am daily)",
            "Daily (Morning)",
            "Every day at 9",
            "Daily 9:00",
            "Digest (09:00)",
            "每天 9:00",
            "Daily @ 9 A.M.",
            "Morning routine",
            "每天早上9点",
            "Daily 9h00",
        ],
    );
    assert_schedule(
        "daily at 07:15",
        &["Daily 07:15", "Daily: 7.15am", "Ｄａｉｌｙ ０７：１５"],
    );
    assert_schedule(
        "daily at 20:00",
        &["Every evening at 8", "每天晚上8点", "Nightly at 8pm"],
    );
    assert_schedule("daily at 00:00, 12:00", &["Daily at 12am and 12pm"]);
    assert_schedule(
        "daily",
        &["Daily Checks", "Once a day", "Inbox (daily)", "Täglich"],
    );
}

#[test]
fn weekdays_are_read() {
    assert_schedule(
        "every Monday",
        &["Weekly (Monday)", "Mondays", "Every Mon", "每周一"],
    );
    assert_schedule(
        "weekdays at 08:00",
        &[
            "Weekdays 08:00",
            "Mon-Fri 8am",
            "Every weekday at 8",
            "Monday to Friday, 08:00",
            "Business days 8am",
        ],
    );
    assert_schedule("every Tuesday, Thursday at 17:30", &["Tue, Thu 17:30"]);
}

#[test]
fn days_of_the_month_and_dates_are_read() {
    assert_schedule("monthly on day 1,15", &["Monthly on the 1st and 15th"]);
    assert_schedule("monthly on day 15 at 18:00", &["Monthly (15th, 6pm)"]);
    assert_schedule(
        "on 2027-03-03 at 09:30",
        &[
            "2027-03-03 09:30",
            "Once: 2027-03-03T09:30",
            "March 3rd, 2027 at 9:30am",
            "3 Mar 2027 09:30",
        ],
    );
}

#[test]
fn cron_expressions_are_read() {
    assert_schedule(
        "cron 0 9 * * 1-5",
        &[
            "cron: 0 9 * * 1-5",
            "Report (`0 9 * * 1-5`)",
            "0 9 \\* \\* 1-5 at work",
        ],
    );
}

#[test]
fn a_title_is_not_a_schedule() {
    for heading in [
        "Recurring",
        "Daily-Log Promotion",
        "1. 检查 daily 日记",
        "Read every inbox",
        "Sun exposure",
        "Top 5 cron jobs",
    ] {
        assert!(matches!(parse_schedule(heading), Ok(None)), "{heading}");
    }
}

#[test]
fn an_invalid_or_unsupported_schedule_is_refused() {
    for heading in [
        "Every blue moon",
        "Daily 25:00",
        "Every 0 minutes",
        "Twice daily",
        "Every other Tuesday",
        "First Monday",
        "9am PST",
        "2027-02-30",
        "cron: 61 * * * *",
        "cron 0 9 * *",
        "0 0 30 2 *",
        "Every 2 days at 9am",
        "Weekly 09:00",
        "09:00-17:00",
        "Tomorrow 9am",
        "March 3 at 9am",
        "Quarterly",
        "3 times a day",
        "13pm",
        "Every 1e9 days",
        "Every",
        "Every 2 months",
        "Daily (not weekends)",
        "Next Monday",
        "Wednsday 9am",
        "End of day",
        "Last day of the month",
        "Monthly (30th)",
    ] {
        assert!(parse_schedule(heading).is_err(), "{heading}");
    }
}

#[test]
fn a_heading_says_what_its_section_is_for() {
    assert_purpose(
        Some(SectionPurpose::OneTime),
        &[
            "One-time",
            "One time",
            "ONE-TIME TASKS",
            "One‑off",
            "Errands (once)",
            "Once: 2027-03-03",
        ],
    );
    assert_purpose(
        Some(SectionPurpose::Notes),
        &[
            "Rules",
            "Additional instructions",
            "⚠️ Notes",
            "When to stay quiet",
            "保持安静的情况",
        ],
    );
    assert_purpose(Some(SectionPurpose::Finished), &["Completed"]);
    assert_purpose(
        Some(SectionPurpose::Disabled),
        &[
            "Disabled",
            "Paused tasks",
            "Daily 10am (off)",
            "~~Daily 11am~~",
        ],
    );
    assert_purpose(
        None,
        &[
            "Once a day",
            "Release notes",
            "Review the firewall rules",
            "Mail",
        ],
    );
}
