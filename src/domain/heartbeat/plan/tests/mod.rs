//! Tests which tasks and problems are found in whole files.

mod cadences;
mod disclaimers;
mod evidence;
mod fields;
mod frequencies;
mod inactive_lines;
mod introductions;
mod leftover_words;
mod lookalikes;
mod not_tasks;
mod own_schedules;
mod procedures;
mod triggers;
mod unfollowed;

use serde_json::json;

use super::Plan;
use crate::base::config::Config;
use crate::base::text::redact::Redactor;
use crate::domain::testing::FakeTools;

const SAMPLE_FILE: &str = include_str!("../../../../../tests/fixtures/HEARTBEAT.md");
const TEMPLATE: &str = include_str!("../../../../../assets/templates/HEARTBEAT.md");

fn parse(file: &str) -> Plan {
    parse_with(file, &Config::default())
}

fn parse_with(file: &str, config: &Config) -> Plan {
    Plan::parse(file, config, &Redactor::default(), &FakeTools)
}

/// Asserts that the file has no problems and exactly these tasks, each as "line kind schedule".
#[track_caller]
fn assert_tasks(file: &str, expected: &[&str]) {
    let plan = parse(file);
    assert_eq!(plan.problems, [], "{file}");
    let tasks: Vec<String> = plan
        .tasks
        .iter()
        .map(|task| format!("{} {} {}", task.line, task.kind(), task.timing()))
        .collect();
    assert_eq!(tasks, expected, "{file}");
}

/// Asserts that the plan has no tasks, and one problem that is at `line` and contains `message`.
#[track_caller]
fn assert_only_problem(plan: &Plan, line: usize, message: &str) {
    assert_eq!(plan.tasks, [], "{message}");
    let [problem] = &plan.problems[..] else {
        panic!("expected only `{message}`, but got {:?}", plan.problems);
    };
    assert_eq!(problem.line, line, "{problem:?}");
    assert!(problem.text.contains(message), "{problem:?}");
}

#[test]
fn a_task_keeps_the_layout_of_its_text() {
    let plan = parse(SAMPLE_FILE);
    let text_at = |line| {
        let task = plan.tasks.iter().find(|task| task.line == line);
        task.unwrap().text.as_str()
    };
    assert_eq!(
        text_at(13),
        "## Recurring\n- [ ] Water the seedlings, and\n      note which ones droop"
    );
    assert_eq!(
        text_at(35),
        "## tidy\nSort the downloads.\n\n- old: to the bin"
    );
}

#[test]
fn tasks_are_found_however_they_are_written() {
    let cases: &[(&str, &[&str])] = &[
        ("Look at my mail.", &["1 prose every beat"]),
        (
            "####ONE-TIME TASKS\n    +  [ ]  @Memory_Stats",
            &["2 tool once"],
        ),
        ("- [ ] `@memory_stats`", &["1 tool every beat"]),
        (
            "## More\n**Daily 9am**\n- [ ] @memory_stats",
            &["3 tool daily at 09:00"],
        ),
    ];
    for (file, tasks) in cases {
        assert_tasks(file, tasks);
    }
}

#[test]
fn a_time_under_a_heading_that_names_days_means_both() {
    assert_tasks(
        "## Weekdays\n### 08:00\n- a",
        &["3 prose weekdays at 08:00"],
    );
    assert_tasks(
        "## 2027-03-01\n### Call (9am)\n- b",
        &["3 prose once, on 2027-03-01 at 09:00"],
    );
}

#[test]
fn comments_code_front_matter_and_finished_or_disabled_items_are_not_tasks() {
    for file in [
        "<!--\n- [ ] @memory_stats\n-->\n<!-- - [ ] @memory_stats -->\n",
        "## Recurring\n````md\n```\n- [ ] @memory_stats\n```\n````\n~~~\n- do it\n~~~\n",
        "---\nread_when:\n  - polls\n---\n# Heartbeat\n\nChecked twice an hour.\n\n\
         ## Checks\n- [ ] No checks set up yet\n",
        "# Keep this empty to skip.\n\n# - Check the mail\n",
        "## One-time\nTicked when done.\n- [x] @memory_stats\n- [X] Buy seeds\n  and soil\n\n\
         ---\nHEARTBEAT_OK\n",
        "## Completed\n- Bought seeds\n",
        "## Disabled\n- [ ] @memory_stats\n### Daily\n- Water\n## Daily 10:00 (paused)\n- Weed\n",
        "",
    ] {
        assert_tasks(file, &[]);
    }
}

#[test]
fn a_comment_inside_a_json_string_is_kept() {
    let plan = parse(r#"- [ ] @memory_search {"query": "<!-- a -->"} <!-- why -->"#);
    assert_eq!(
        plan.tasks[0].text,
        r#"@memory_search {"query": "<!-- a -->"}"#
    );
}

#[test]
fn a_task_that_cannot_run_is_a_problem_with_its_line() {
    let with_credential = format!("- Log in with ghp_{}", "Zq7Lm2Xv9Kd4".repeat(3));
    #[rustfmt::skip]
    let cases = [
        ("## Recurring\n- [ ] @memory_stat", 2, "there is no tool"),
        ("- [ ] @memory_search {query: 1}", 1, "only a JSON object may follow"),
        ("- [ ] @memory_stats and tell me", 1, "only a JSON object may follow"),
        ("- @memory_stats", 1, "needs a checkbox"),
        ("\n## Every blue moon\n### Mail\n- Read it", 2, "`Every blue moon` was not understood"),
        ("tasks:\n- name: a\n  interval: often\n  prompt: b", 2, "`often` was not understood"),
        ("tasks:\n- name: a\n  interval: 1h", 2, "no prompt"),
        ("tasks:\n- name: a\n  promt: b", 2, "`promt` is not a key"),
        ("<!-- off\n- [ ] @memory_stats", 1, "comment is never closed"),
        ("```\n- [ ] @memory_stats", 1, "code fence is never closed"),
        (&with_credential, 1, "holds a credential"),
    ];
    for (file, line, message) in cases {
        assert_only_problem(&parse(file), line, message);
    }
}

#[test]
fn a_time_outside_the_active_hours_is_a_problem() {
    let hours = json!({"start": "08:00", "end": "22:00", "timezone": "UTC"});
    let mut config = Config::default();
    config.heartbeat.active_hours = Some(serde_json::from_value(hours).unwrap());
    let plan = parse_with("## Daily 07:15\n- Water the plants", &config);
    assert_only_problem(
        &plan,
        1,
        "07:15 is outside the active hours (08:00-22:00 UTC)",
    );
}

#[test]
fn all_tasks_over_the_limit_are_one_problem() {
    let plan = parse(&"- [ ] @memory_stats\n".repeat(600));
    assert_eq!(plan.tasks.len(), 500);
    assert_eq!(plan.problems.len(), 1);
    assert_eq!(plan.problems[0].line, 501);
}

#[test]
fn the_template_has_no_tasks_and_its_examples_work() {
    assert_tasks(TEMPLATE, &[]);
    let examples: Vec<&str> = TEMPLATE
        .lines()
        .filter(|line| line.starts_with("- "))
        .collect();
    assert_tasks(
        &examples.join("\n"),
        &["1 prose every beat", "2 tool every beat"],
    );
}
