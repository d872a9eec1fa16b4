//! Reads what a heading says about the tasks under it: their schedule, and what they are for.
//!
//! A heading mixes a title with a schedule, as in "Inbox (weekdays 08:00)". It is split into
//! tokens (`tokenizer`), the tokens that say something about time are collected (`collect`), and
//! those are combined into a schedule (`resolve`). The other words are the title, unless they bear
//! on the schedule (`leftovers`, `foreign`). `sentence` finds such a schedule in a line of a task.
//!
//! To run at the wrong time is worse than to report a problem, so a heading that may mean more than
//! this module can express is refused.

pub mod active_hours;
mod beat_counts;
pub mod cadence;
mod collect;
mod cron;
mod fault;
mod foreign;
mod hints;
mod leftovers;
mod numbers;
mod periods;
mod positions;
mod purpose;
mod resolve;
pub mod sentence;
#[cfg(test)]
mod tests;
mod tokenizer;
mod tokens;
mod translations;

pub use self::cron::find_in_text as find_cron_expressions;
pub use self::fault::{NotUnderstood, ScheduleFault};
pub use self::purpose::{SectionPurpose, parse_purpose};

use self::hints::ScheduleHints;
use self::positions::{fits_schedule, is_about_time, is_filler};
use self::tokenizer::TokenizedText;
use super::schedule::Schedule;

/// Parses the schedule in a heading. Returns `None` if the heading is only a title.
pub fn parse_schedule(heading: &str) -> Result<Option<Schedule>, NotUnderstood> {
    parse_schedule_under(heading, "")
}

/// Parses a schedule that stands under the heading `outer`, which supplies the days or the time
/// that it leaves open.
pub fn parse_schedule_under(words: &str, outer: &str) -> Result<Option<Schedule>, NotUnderstood> {
    let text = TokenizedText::new(words);
    if let Some(expression) = cron::find_expression(words) {
        let pattern = cron::parse_pattern(&expression).map_err(|fault| fault.at(&expression))?;
        leftovers::check_zones(&text)?;
        return Ok(Some(Schedule::Calendar {
            patterns: vec![pattern],
            is_timed: true,
            is_daily: false,
            description: format!("cron {expression}"),
        }));
    }
    if let Some(count) = beat_counts::find(&text) {
        return Err(ScheduleFault::BeatCount.at(text.written(count)));
    }
    let mut hints = ScheduleHints::collect(&text)?;
    leftovers::check_vague_phrases(&text, &hints)?;
    if let Ok(outer_hints) = ScheduleHints::collect(&TokenizedText::new(outer)) {
        hints.complete_from(outer_hints);
    }
    let schedule = resolve::to_schedule(&hints).map_err(|fault| fault.at(time_words(&text)))?;
    if let Some(index) = hints.topic {
        // It is surely the topic only if the schedule has another time, or other days.
        let has_its_own = if text.tokens[index].is_time() {
            !hints.times.is_empty()
        } else {
            hints.names_days()
        };
        if !has_its_own && !hints.every_beat && hints.interval.is_none() {
            return Err(ScheduleFault::Topic.at(text.written(text.rest_of_phrase(index))));
        }
    }
    if schedule
        .as_ref()
        .is_some_and(|schedule| *schedule != Schedule::EveryBeat)
    {
        leftovers::check_beside_schedule(&text, &hints)?;
    }
    if schedule.is_some()
        && let Some(negated) = leftovers::negated_time(&text)
    {
        return Err(ScheduleFault::Condition.at(text.written(negated)));
    }
    foreign::check_all_read(words, &hints)?;
    Ok(schedule)
}

/// Parses words that can only be a schedule, so that none is taken for a title. A bare span such as
/// "30m" is an interval.
pub fn parse_whole_schedule(words: &str, outer: &str) -> Result<Schedule, NotUnderstood> {
    let text = TokenizedText::new(words);
    let is_bare_span = periods::parse_count(&text.tokens[1]).is_some()
        && periods::parse_unit(text.tokens[2].word()).is_some();
    let schedule = if is_bare_span {
        parse_schedule(&format!("every {words}"))?
    } else {
        parse_schedule_under(words, outer)?
    };
    let unknown = (1..text.tokens.len()).find(|&index| !fits_schedule(&text.tokens, index));
    match (schedule, unknown) {
        (Some(schedule), None) => Ok(schedule),
        (Some(schedule), _) if cron::find_expression(words).is_some() => Ok(schedule),
        (_, Some(index)) => {
            Err(ScheduleFault::UnknownWords.at(text.written(text.rest_of_phrase(index))))
        }
        (None, None) => Err(ScheduleFault::UnknownWords.at(words)),
    }
}

/// Whether `text` names a schedule that is understood.
pub fn names_schedule(text: &str) -> bool {
    matches!(parse_schedule(text), Ok(Some(_)))
}

/// Whether `text` has a cadence such as "every other beat".
pub fn counts_beats(text: &str) -> bool {
    beat_counts::find(&TokenizedText::new(text)).is_some()
}

/// Whether `text` names a time of day itself, and not only a part of the day.
pub fn names_clock_time(text: &str) -> bool {
    let hints = ScheduleHints::collect(&TokenizedText::new(text));
    cron::find_expression(text).is_some() || hints.is_ok_and(|hints| !hints.times.is_empty())
}

/// Whether `text` says on which days to run, as "daily" and "Mondays" do.
pub fn names_days(text: &str) -> bool {
    ScheduleHints::collect(&TokenizedText::new(text)).is_ok_and(|hints| hints.names_days())
}

/// Whether all that `title` says about time is a word such as "Evening" or "Weekend". That may name
/// a mood or a mode as well as a time to run.
pub fn names_only_an_occasion(title: &str) -> bool {
    let tokens = TokenizedText::new(title).tokens;
    let mut about_time = tokens
        .iter()
        .filter(|token| is_about_time(token))
        .peekable();
    about_time.peek().is_some()
        && about_time.all(|token| {
            periods::PartOfDay::parse(token.word()).is_some()
                || token.is_one_of(&["midday", "noon", "weekend", "weekends"])
        })
}

/// Whether `words` start as a schedule does, whether or not it is one that can be followed.
pub fn starts_like_schedule(words: &str) -> bool {
    let tokens = TokenizedText::new(words).tokens;
    let mut start = (1..tokens.len()).take_while(|&index| fits_schedule(&tokens, index));
    cron::find_expression(words).is_some() || start.any(|index| is_about_time(&tokens[index]))
}

/// Finds words that may be meant as a schedule, in a title that was not read as one.
pub fn find_loose_period(title: &str) -> Option<NotUnderstood> {
    leftovers::find_loose_period(&TokenizedText::new(title))
        .or_else(|| foreign::find_periodic_name(title).map(|name| ScheduleFault::Topic.at(name)))
}

/// Returns the text from its first word about time to its last.
fn time_words(text: &TokenizedText) -> &str {
    let tokens = &text.tokens;
    let counts = |&index: &usize| fits_schedule(tokens, index) && !is_filler(&tokens[index]);
    let first = (1..tokens.len()).find(counts).unwrap_or(0);
    let last = (1..tokens.len()).rfind(counts).unwrap_or(0);
    text.written(first..last + 1)
}
