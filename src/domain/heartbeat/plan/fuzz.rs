//! Feeds the `HEARTBEAT.md` parser with mangled and generated files, and checks what must hold for
//! any input.

use jiff::tz::TimeZone;
use proptest::prelude::*;

use super::schedule::Schedule;
use super::{Plan, list_items};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::testing::{fuzz, seeded};
use crate::base::text::redact::Redactor;
use crate::domain::testing::FakeTools;

const SAMPLE_FILES: &[&str] = &[
    include_str!("../../../../tests/fixtures/HEARTBEAT.md"),
    include_str!("../../../../assets/templates/HEARTBEAT.md"),
];

const SAMPLE_HEADINGS: &[&str] = &[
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

/// Random files are made of these. The line break is repeated to make it more likely.
#[rustfmt::skip]
const FILE_FRAGMENTS: &[&str] = &[
    "\n", "\n", "\n", "## ", "### ", "- [ ] ", "- [x] ", "1. ", "  ", "@memory_stats", "@", "{",
    "\"", "tasks:", "- name: é", "prompt: |", "interval: ", "every ", "once a ", "4 ", "h", "9:00",
    "2027-03-03", "* ", "cron ", "<!--", "-->", "```", "---", "每", "mon", "-", "3rd ", "march ",
    "pm", "One time", "é", "Time: ", "| when |", "| ", "(", ")", "- ", ":", "点", "分", "ごと", "İ", "times", "last day of ",
    "not ", "beat", "~~", "per day", "Schedule", "run this ", "**", "daily",
];

/// This is 17 minutes before the clocks go forward in Berlin, on 29 March 2026.
const BEFORE_CLOCK_CHANGE: Timestamp = Timestamp(1_774_745_000_000);

fn parse(file: &str) -> Plan {
    Plan::parse(file, &Config::default(), &Redactor::default(), &FakeTools)
}

fn assert_plan_is_consistent(file: &str) {
    let plan = parse(file);
    let line_count = file.split(['\n', '\r']).count();
    for problem in &plan.problems {
        assert!(problem.line <= line_count);
    }
    let now = BEFORE_CLOCK_CHANGE;
    let zone = TimeZone::get("Europe/Berlin").unwrap();
    for task in &plan.tasks {
        assert!(!task.timing().is_empty());
        let next_due = task.schedule.next_due(now, Some(now), &zone);
        if !task.is_once && task.schedule != Schedule::EveryBeat {
            let is_later = next_due.is_none_or(|next_due| next_due > now);
            assert!(is_later, "the task would run again at once");
        }
    }
}

#[test]
fn mangled_files_give_a_consistent_plan() {
    fuzz(SAMPLE_FILES, assert_plan_is_consistent);
}

#[test]
fn mangled_headings_give_a_consistent_plan() {
    fuzz(SAMPLE_HEADINGS, |heading| {
        assert_plan_is_consistent(&format!("## {heading}\n- [ ] @memory_stats\n"))
    });
}

fn random_file() -> impl Strategy<Value = String> {
    let fragment = prop::sample::select(FILE_FRAGMENTS);
    prop::collection::vec(fragment, 0..30).prop_map(|fragments| fragments.concat())
}

fn without_checkboxes(file: &str) -> String {
    file.replace(['[', ']', 'x', ' '], "")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn any_file_parses_and_ticking_changes_only_checkboxes(file in random_file()) {
        for task in parse(&file).tasks {
            prop_assert!((1..=file.lines().count()).contains(&task.line));
            let line_numbers: Vec<_> = task.open_items.iter().map(|(number, _)| *number).collect();
            let ticked_file = list_items::tick_items(&file, &line_numbers);
            prop_assert_eq!(without_checkboxes(&ticked_file), without_checkboxes(&file));
        }
    }
}
