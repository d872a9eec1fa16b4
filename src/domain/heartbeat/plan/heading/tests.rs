//! Tests that headings are read as their writers mean them.

use strum::IntoEnumIterator as _;

use super::{ScheduleFault, SectionPurpose, parse_purpose, parse_schedule};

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
        "Look at 3 repos",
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
        "Monthly (30th)",
    ] {
        assert!(parse_schedule(heading).is_err(), "{heading}");
    }
}

#[test]
fn a_schedule_is_read_to_its_end() {
    for (expected, headings) in [
        (
            "monthly on day 31 or the last at 18:30",
            &[
                "Last day of the month 18:30",
                "End of month, 6:30pm",
                "Monthly (last day, 18:30)",
                "月底 18:30",
            ][..],
        ),
        (
            "monthly on day 15 at 09:00",
            &[
                "15th of the month at 9",
                "Monthly on day 15 at 9am",
                "每月15号 9点",
            ],
        ),
        (
            "weekdays at 06:50",
            &[
                "Mon-Fri 6.50",
                "Weekdays (6.50)",
                "Werktags um 6.50 Uhr",
                "По будням в 6:50",
                "周一至周五 6点50分",
                "平日 6時50分",
            ],
        ),
        (
            "daily at 09:00, 17:00",
            &[
                "Daily at 9 and 17",
                "Twice daily (9am, 5pm)",
                "每日两次 (9:00, 17:00)",
            ],
        ),
        ("daily at 09:00, 18:00", &["Morning and evening"]),
        (
            "every Monday, Wednesday, Friday",
            &["Mon/Wed/Fri", "每周一三五"],
        ),
        (
            "every Friday at 17:00",
            &[
                "Cada viernes a las 17:00",
                "Chaque vendredi à 17h",
                "Jeden Freitag 17 Uhr",
                "매주 금요일 오후 5시",
                "كل جمعة الساعة 17:00",
            ],
        ),
        (
            "every 2h",
            &[
                "Alle 2 Stunden",
                "Каждые 2 часа",
                "2時間ごと",
                "A cada 2 horas",
                "每两小时",
                "Setiap 2 jam",
            ],
        ),
        (
            "daily at 08:00",
            &[
                "Daily 08:00: prepare for the 10:00 call",
                "Daily market summary (8am)",
                "Berlin weather 08:00",
            ],
        ),
    ] {
        assert_schedule(expected, headings);
    }
}

#[test]
fn a_refusal_quotes_the_words_at_fault() {
    use ScheduleFault::*;
    for (heading, fault, words) in [
        ("Mail (Daily 25:00)", Invalid, "25:00"),
        ("Mail (every few days)", Period, "every few days"),
        ("Daily 8-10 AM", Range, "8-10 AM"),
        ("Daily 09:00 - 17:00", Range, "09:00"),
        ("Daily 9am PST", Zone, "PST"),
        ("Daily 9am Lisbon time", Zone, "Lisbon time"),
        ("Daily 09:00 +08:00", Zone, "08:00"),
        ("9:00 МСК (cron: 0 6 * * *)", Zone, "МСК"),
        (
            "Hourly during opening hours",
            Condition,
            "during opening hours",
        ),
        ("Daily (if it rains)", Condition, "if it rains"),
        ("Daily before 9am", Condition, "before 9am"),
        ("Mondays in March", Condition, "March"),
        ("Mail (3x daily)", Count, "3x daily"),
        ("Mail (every 2 days at 9am)", Mixed, "every 2 days at 9am"),
        ("Daily and weekly", Mixed, "weekly"),
        ("Last Friday 17:00", NthWeekday, "Last Friday 17:00"),
        ("End of week 17:00", Relative, "End of week 17:00"),
        ("Prepare for the 10:00 call", Topic, "10:00 call"),
        ("Team Monday sync 09:00", Topic, "Monday sync 09:00"),
        ("Daily at half past seven", Invalid, "at half past seven"),
        ("Every 1h 30m", UnknownWords, "30m"),
        ("Δευτέρα 09:00", UnknownWords, "Δευτέρα 09:00"),
    ] {
        assert_eq!(parse_schedule(heading), Err(fault.at(words)), "{heading}");
    }
}

#[test]
fn every_suggested_spelling_works() {
    for fault in ScheduleFault::iter() {
        let spellings: Vec<&str> = fault.advice().split('`').skip(1).step_by(2).collect();
        assert!(!spellings.is_empty(), "{fault:?}");
        for spelling in spellings {
            assert!(
                super::parse_whole_schedule(spelling, "").is_ok(),
                "{spelling}"
            );
        }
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
