//! Tells rules, records, examples and the like from tasks, by their titles and by their lines.
//!
//! Most titles do not decide alone. "Logs" is a record above "Restarted at noon", and a task above
//! "Look for new errors".

use super::evidence::{self, TaskEvidence, title_names_beat};
use super::lines::{Checkbox, PlanLine};
use super::skipped::SkipCause;
use super::speech::{gives_order, is_placeholder, is_prohibition, is_quotation, tells_of_past};
use super::{disclaimers, introductions, tables, triggered, triggers};
use crate::domain::heartbeat::QUIET_REPLY;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    RULES = "rules",
    EXPLANATIONS = "explanations",
    RUN_ELSEWHERE = "run elsewhere",
    BACKGROUND = "background",
    RECORDS = "records",
    WHOLE_RECORD_TITLES = "whole record titles",
    EXAMPLES = "examples",
    NOT_WANTED = "not wanted",
    EVENTS = "events",
    OCCASIONS = "occasions",
    EVENT_OPENINGS = "event openings",
    ARRIVALS = "arrivals",
    THE_BEAT = "the beat",
    NO_SCHEDULE = "no schedule",
    WORK = "work",
);

/// How much a section's heading, and those above it, say about when it runs.
#[derive(Clone, Copy, PartialEq)]
pub enum ScheduleSource {
    Nothing,
    Inherited,
    OwnHeading,
}

/// Returns what a title suggests that its section is, if that is not a task.
pub fn suspect_title(title: &str) -> Option<SkipCause> {
    let phrases: Vec<PlainText> = title
        .split(['(', ')', '（', '）', '[', ']', ':', '：', '—', '–', '|'])
        .flat_map(|phrase| phrase.split(" - "))
        .map(PlainText::without_numbering)
        .filter(|phrase| !phrase.as_str().is_empty())
        .collect();
    let (first, asides) = phrases.split_first()?;
    let name = first.as_str();
    let is_order = gives_order(name);
    let names_work = WORK.occurs_in(name) || (is_order && name.is_ascii());
    // "Completed tasks" and "Last scan" name work, but none to do.
    let is_finished =
        RECORDS.starts(first) && (name.contains("tasks") || name.starts_with("last "));
    let is_off = |phrase: &PlainText| {
        let rest = NOT_WANTED.strip_from(phrase.as_str());
        rest.is_some_and(|rest| {
            rest.is_empty() || (WORK.has(rest) && !is_order) || NOT_WANTED.has(rest)
        }) || NOT_WANTED.occurs_unspaced_in(phrase.as_str())
    };
    let is_example = (EXAMPLES.occurs_in(name) && (!is_order || EXAMPLES.starts(first)))
        || asides.iter().any(|aside| EXAMPLES.starts(aside));
    let is_occasion = !THE_BEAT.occurs_in(name)
        && (OCCASIONS.occurs_in(name) && !is_order
            || triggers::title_names_event(first)
            || triggered::title_ties_to_other_work(title)
            || name.starts_with("on ") && !names_work);
    if phrases.iter().any(is_off) || disclaimers::title_says_paused(title) {
        Some(SkipCause::Disabled)
    } else if is_example && !title.contains("example.") {
        Some(SkipCause::Example)
    } else if RUN_ELSEWHERE.occurs_in(PlainText::of(title).as_str()) {
        Some(SkipCause::Elsewhere)
    } else if title.contains(QUIET_REPLY)
        || title_explains(title)
        || introductions::grants_permission(name)
        || triggers::title_opens_conditions(first)
    {
        Some(SkipCause::Rules)
    } else if title_names_beat(title) && !is_occasion {
        None
    } else if is_occasion
        || EVENTS.starts(first)
        || asides.iter().any(|aside| EVENTS.has(aside.as_str()))
    {
        Some(SkipCause::Event)
    } else if RULES.occurs_in(name) {
        Some(if is_order {
            SkipCause::Background
        } else {
            SkipCause::Rules
        })
    } else if RECORDS.occurs_in(name) && (!names_work || tells_of_past(name) || is_finished)
        || WHOLE_RECORD_TITLES.has(name)
    {
        Some(SkipCause::Record)
    } else {
        (BACKGROUND.occurs_in(name) && !names_work).then_some(SkipCause::Background)
    }
}

/// Recognises "How each check works". A schedule in brackets still makes a task of it.
pub fn title_explains(title: &str) -> bool {
    EXPLANATIONS.starts(&PlainText::without_numbering(title)) && !title.contains('(')
}

/// Returns why this prose is not a task, given what its title suggests.
pub fn judge(
    prose: &[PlanLine],
    suspicion: Option<SkipCause>,
    source: ScheduleSource,
) -> Option<SkipCause> {
    let lines: Vec<&PlanLine> = prose.iter().filter(|line| line.is_content()).collect();
    let count = |test: fn(&str) -> bool| lines.iter().filter(|line| test(line.body())).count();
    let is_mostly = |test| 2 * count(test) >= lines.len();
    let is_order = |line: &PlanLine| {
        // Under a title such as "Cron jobs", the verbs in a table describe its rows.
        let is_description = suspicion == Some(SkipCause::Background) && tables::is_row(line);
        line.checkbox() == Some(Checkbox::Open) || (gives_order(line.body()) && !is_description)
    };
    let orders = lines.iter().filter(|line| is_order(line)).count();
    // One verb in a long description does not make it a task.
    let asks_for_work = is_order(lines.first()?) || 3 * orders >= lines.len();

    let opening = PlainText::of(lines[0].body());
    let is_run_elsewhere = !is_order(lines[0])
        && (RUN_ELSEWHERE.occurs_in(opening.as_str())
            || disclaimers::hands_over_list(lines[0].body()));

    match (suspicion, source) {
        (Some(SkipCause::Disabled | SkipCause::Example | SkipCause::Elsewhere), _) => suspicion,
        _ if disclaimers::status_says_paused(&lines) => Some(SkipCause::Disabled),
        _ if is_run_elsewhere => Some(SkipCause::Elsewhere),
        _ if count(is_placeholder) == lines.len() => Some(SkipCause::Placeholder),
        _ if disclaimers::has_nothing_to_do(&lines) => Some(SkipCause::Placeholder),
        (Some(SkipCause::Record), _) if !asks_for_work && is_mostly(tells_of_past) => suspicion,
        (_, ScheduleSource::OwnHeading) => None,
        (Some(SkipCause::Rules), _) | (Some(SkipCause::Event), ScheduleSource::Nothing) => {
            suspicion
        }
        (Some(_), ScheduleSource::Nothing) if !asks_for_work => suspicion,
        _ if introductions::only_addresses_editor(prose) => Some(SkipCause::Placeholder),
        _ if introductions::lists_permissions(prose) => Some(SkipCause::Rules),
        _ if orders > 0 => None,
        (Some(SkipCause::Background), _) => suspicion,
        _ if is_mostly(is_prohibition) => Some(SkipCause::Rules),
        _ if is_mostly(tells_of_past) => Some(SkipCause::Record),
        _ if count(is_about_quiet_reply) == lines.len() => Some(SkipCause::Rules),
        _ => None,
    }
}

/// Returns why the prose under a title such as "Evening" or "Night mode" is not a task. Such a word
/// is too little to overrule the rest of the section, as a schedule does.
pub fn judge_occasion(
    title: &str,
    prose: &[PlanLine],
    suspicion: Option<SkipCause>,
) -> Option<SkipCause> {
    let lines: Vec<&PlanLine> = prose.iter().filter(|line| line.is_content()).collect();
    let samples = lines
        .iter()
        .filter(|line| is_quotation(line.body()))
        .count();
    if 2 * samples > lines.len() {
        return Some(SkipCause::Example);
    }
    if opens_with_event(prose) {
        return Some(SkipCause::Event);
    }
    judge(prose, suspicion, ScheduleSource::Inherited).or_else(|| {
        let is_against = evidence::weigh(title, false, prose) == TaskEvidence::Against;
        is_against.then_some(SkipCause::Background)
    })
}

/// Recognises "When you receive a webhook, …". A condition that a beat can check is no event.
pub fn opens_with_event(prose: &[PlanLine]) -> bool {
    let Some(first) = prose.iter().find(|line| line.is_content()) else {
        return false;
    };
    let clause = PlainText::of(
        first
            .body()
            .split([',', '，', ':', '：'])
            .next()
            .unwrap_or(""),
    );
    !first.is_list_item()
        && EVENT_OPENINGS.starts(&clause)
        && ARRIVALS.occurs_in(clause.as_str())
        && !THE_BEAT.occurs_in(clause.as_str())
}

/// Whether the prose says that what follows has no fixed times.
pub fn denies_schedule(prose: &[PlanLine]) -> bool {
    let mut content = prose.iter().filter(|line| line.is_content());
    content.any(|line| NO_SCHEDULE.occurs_in(PlainText::of(line.body()).as_str()))
}

/// Recognises a short line such as "If all is well, reply HEARTBEAT_OK".
fn is_about_quiet_reply(line: &str) -> bool {
    const MAX_WORDS: usize = 14;
    line.contains(QUIET_REPLY)
        && line.split_whitespace().count() <= MAX_WORDS
        && !line.contains(". ")
}
