//! Recognises a procedure that some other work sets off, and a checklist that belongs to one.

use super::doubt::ScheduleSource;
use super::lines::PlanLine;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    CHECKLISTS = "checklists",
    CHECKS = "checks",
    SEQUENCE = "sequence",
    EACH_TIME = "each time",
    SEQUENCE_PREFIXES = "sequence prefixes",
    SEQUENCED_CHECKS = "sequenced checks",
    WITHIN_A_BEAT = "within a beat",
    TRIGGER_LABELS = "trigger labels",
    ARRIVALS = "arrivals",
    THE_BEAT = "the beat",
);

/// Recognises "Post-deploy checklist", "Checks before a release" and "Tidy up (after each build)".
pub fn title_ties_to_other_work(title: &str) -> bool {
    let name = PlainText::without_numbering(title);
    let words = name.as_str();
    // With a number it is a time or a step, and "before anything else" is only an order of work.
    if words.contains(|c: char| c.is_ascii_digit())
        || THE_BEAT.occurs_in(words)
        || WITHIN_A_BEAT.occurs_in(words)
    {
        return false;
    }
    let has_prefix = title.split_once('-').is_some_and(|(prefix, rest)| {
        SEQUENCE_PREFIXES.has(PlainText::without_numbering(prefix).as_str())
            && rest.starts_with(char::is_alphabetic)
    });
    let after_noun = CHECKLISTS.strip_from(words).or(CHECKS.strip_from(words));
    let brackets = title.split(['(', '（']).skip(1);
    let mut qualifiers = brackets.chain(after_noun).map(PlainText::of);
    let is_procedure = CHECKLISTS.occurs_in(words) || CHECKS.occurs_in(words);
    // "Tasks (after the move)" is a plan, and waits for nothing that comes again.
    let names_event = |qualifier: PlainText| {
        SEQUENCE.starts(&qualifier) && (is_procedure || EACH_TIME.occurs_in(qualifier.as_str()))
    };
    (has_prefix && is_procedure) || qualifiers.any(names_event) || SEQUENCED_CHECKS.occurs_in(words)
}

/// Whether the prose opens with a line such as "Trigger: the user says good night".
pub fn has_trigger_line(prose: &[PlanLine]) -> bool {
    let mut opening = prose.iter().take_while(|line| !line.is_heading());
    let first = opening.find(|line| line.is_content());
    let Some((label, value)) = first.and_then(|line| line.body().split_once([':', '：'])) else {
        return false;
    };
    let event = PlainText::of(value);
    TRIGGER_LABELS.has(PlainText::of(label).as_str())
        && (ARRIVALS.occurs_in(event.as_str()) || SEQUENCE.starts(&event))
        && !THE_BEAT.occurs_in(event.as_str())
}

/// Recognises "Backup checklist" in a file whose "Backup" runs at other times, or waits for an event.
pub fn is_checklist_of_another(checklist: &PlanSection, sections: &[PlanSection]) -> bool {
    if checklist.timing.source != ScheduleSource::Nothing {
        return false;
    }
    let Some(topic) = checklist_topic(&checklist.title) else {
        return false;
    };
    let runs_otherwise = |other: &PlanSection| {
        other.timing.schedule != checklist.timing.schedule
            || matches!(
                other.skip_reason,
                Some(SkipCause::Event | SkipCause::Disabled | SkipCause::Elsewhere)
            )
    };
    sections.iter().any(|other| {
        other.level > 1
            && runs_otherwise(other)
            && PlainText::of(&other.title).as_str().contains(&topic)
    })
}

/// Returns the "backup" of "Backup checklist" or "Checklist: backup".
fn checklist_topic(title: &str) -> Option<String> {
    let name = PlainText::without_numbering(title);
    let words = name.as_str();
    let topic = CHECKLISTS.strip_from(words).or_else(|| {
        let mut offsets = words.char_indices().map(|(offset, _)| offset);
        let start = offsets.find(|&offset| CHECKLISTS.has(&words[offset..]))?;
        Some(words[..start].trim_end())
    })?;
    (!topic.is_empty() && !THE_BEAT.occurs_in(topic)).then(|| topic.to_owned())
}
