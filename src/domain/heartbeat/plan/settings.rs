//! Recognises a section that is only YAML, or other `key: value` settings.

use super::doubt::suspect_title;
use super::evidence::title_names_work;
use super::heading::sentence;
use super::labels;
use super::line_roles::opens_with_verb;
use super::lines::PlanLine;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use crate::domain::heartbeat::words::{PlainText, is_unspaced, word_lists};

word_lists!("sections.txt": WORK_KEYS = "work keys", BOOLEANS = "booleans");

const MAX_KEY_WORDS: usize = 3;

pub fn is_only_settings(section: &PlanSection) -> bool {
    let title = &section.title;
    let lines: Vec<&PlanLine> = section
        .prose
        .iter()
        .filter(|line| line.is_content())
        .collect();
    let Some(first) = lines.first() else {
        return false;
    };
    let has_settings_title =
        section.is_about_whole_file() || suspect_title(title) == Some(SkipCause::Background);
    // Under "Check the disk", or beside "Time: 06:45", the title is the task and these are its details.
    let is_title_the_task =
        !has_settings_title && (title_names_work(title) || section.has_own_schedule_or_purpose);
    // An item such as "Disk: 80%" may be something to check.
    let is_list_of_checks =
        first.is_list_item() && !lines.iter().any(|line| is_for_a_program(line.body()));
    if is_title_the_task
        || is_list_of_checks
        || lines.iter().all(|line| labels::sets_schedule(line))
    {
        return false;
    }
    let is_listed_value = |line: &PlanLine| {
        line.is_list_item() && line.indent > first.indent && is_value(line.body())
    };
    let has_value = lines.iter().any(|line| !line.body().ends_with(':'));
    has_value
        && lines.iter().all(|line| {
            line.checkbox().is_none() && (is_setting(line.body()) || is_listed_value(line))
        })
}

/// Recognises "max_retries: 3" and "Verbose: false".
fn is_for_a_program(line: &str) -> bool {
    line.split_once([':', '=']).is_some_and(|(key, value)| {
        key.trim_matches(['_', '*']).contains('_') || BOOLEANS.has(PlainText::of(value).as_str())
    })
}

fn is_setting(line: &str) -> bool {
    let Some((key, value)) = line.split_once([':', '=', '：']) else {
        return false;
    };
    let is_order = key.trim().contains(' ') && opens_with_verb(key);
    let is_name = key.split_whitespace().count() <= MAX_KEY_WORDS
        && !sentence::is_only_schedule(key)
        && !WORK_KEYS.has(PlainText::of(key).as_str())
        && !is_order;
    is_name && is_value(value)
}

/// Recognises one word, a quoted text or a list in brackets, unless it asks for something.
fn is_value(text: &str) -> bool {
    let without_comment = text.split(" #").next().unwrap_or_default();
    let value = without_comment.trim_matches(['*', ' ']);
    let has_several_words = value.contains(' ') || value.contains(is_unspaced);
    let is_enclosed =
        value.starts_with(['"', '\'', '[', '{']) && value.ends_with(['"', '\'', ']', '}']);
    let is_script = value.trim_matches(['`', '"']).ends_with(".sh");
    let is_question = value.ends_with('?');
    !is_script && !is_question && (!has_several_words || (is_enclosed && !opens_with_verb(value)))
}
