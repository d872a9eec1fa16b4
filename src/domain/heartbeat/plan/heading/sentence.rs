//! Finds the words with which a line of a task says when to do it.
//!
//! Only four places count: the start of the line, a bracket of its own, just after a label, and the
//! end of a simple sentence. A time anywhere else is what the task is about.

use std::ops::Range;

use super::leftovers::{DATED_THINGS, is_qualifier};
use super::periods::{BEAT_WORDS, FREQUENCY_WORDS, PartOfDay, parse_unit};
use super::positions::{fits_schedule, is_about_time, is_filler};
use super::tokenizer::TokenizedText;
use super::tokens::HeadingToken;
use super::{beat_counts, foreign};
use crate::domain::heartbeat::plan::line_roles::{clauses, opens_with_verb};
use crate::domain::heartbeat::plan::speech::{gives_order, is_prohibition};
use crate::domain::heartbeat::words::{PlainText, is_unspaced, word_lists};

word_lists!("schedule-words.txt": CLAUSE_WORDS = "clause words", LIMITS = "limits");

/// Only this much of a line is looked at.
const MAX_LINE_BYTES: usize = 600;
const REPEAT_WORDS: &[&str] = &["every", "each", "once", "twice"];

pub struct InlineSchedule {
    /// The schedule as it was written.
    pub words: String,
    pub placement: SchedulePlacement,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SchedulePlacement {
    /// "Mondays: water the plants", "Water the plants (Mondays)".
    SetApart,
    /// "Water the plants every Monday".
    InSentence,
    /// "Close the vents (18:00)", which says when only under a heading that leaves the time open.
    Bracketed,
    /// "Remind me of the call at 15:00", which may or may not say when to run.
    Ambiguous,
    /// "Backups: weekly", which may be a task or only a fact.
    AfterName,
    /// "Backups: weekly if the disk is in", where the words that follow may bear on it.
    Incomplete,
}

pub fn find(line: &str) -> Option<InlineSchedule> {
    let line = without_quotations(line);
    let text = TokenizedText::new(&line);
    if is_prohibition(&line) {
        return None;
    }
    let beat_count = counted_in_beats(&text);
    if beat_count.is_none() && !mentions_time(&text.tokens) {
        return foreign_bracket(&line);
    }
    let (range, placement) = beat_count
        .or_else(|| limit_at_start(&text))
        .or_else(|| at_start(&text))
        .or_else(|| in_brackets(&text))
        .or_else(|| after_label(&text))
        .or_else(|| (2..text.tokens.len()).find_map(|end| ending_at(&text, end)))
        .or_else(|| in_the_middle(&text))?;
    Some(InlineSchedule {
        words: text.written(range).to_owned(),
        placement,
    })
}

/// Finds a bracket that holds only a frequency with no translation, so that it is refused.
fn foreign_bracket(line: &str) -> Option<InlineSchedule> {
    let openings = line.split(['(', '（']).skip(1);
    let mut brackets = openings.filter_map(|rest| rest.split([')', '）']).next());
    let words = brackets.find(|words| {
        let rates = foreign::find_rates(words);
        rates.iter().any(|rate| rate.words == words.trim())
    })?;
    Some(InlineSchedule {
        words: words.to_owned(),
        placement: SchedulePlacement::SetApart,
    })
}

/// Whether a line is nothing but a schedule, such as "Every Monday:".
pub fn is_only_schedule(line: &str) -> bool {
    let tokens = TokenizedText::new(line).tokens;
    tokens.iter().any(is_about_time) && (1..tokens.len()).all(|index| fits_schedule(&tokens, index))
}

/// Whether a line is a schedule and at most some limits to it, such as "Tuesdays from 1 March".
pub fn is_qualified_schedule(line: &str) -> bool {
    let tokens = TokenizedText::new(line).tokens;
    is_schedule_run(&tokens, 1..tokens.len())
}

/// Code and quoted words never say when to run, so each is replaced with a neutral word. Words that
/// are struck through are left out.
pub(super) fn without_quotations(line: &str) -> String {
    let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let line: String = line.split("~~").step_by(2).collect();
    let pieces = line.split(['`', '"', '“', '”']).enumerate();
    let kept = pieces.map(|(index, piece)| if index % 2 == 0 { piece } else { "it" });
    kept.collect::<Vec<_>>().join(" ")
}

type FoundWords = (Range<usize>, SchedulePlacement);

/// Finds "every 3rd beat" anywhere in the line, unless it is a limit or describes something else.
fn counted_in_beats(text: &TokenizedText) -> Option<FoundWords> {
    let count = beat_counts::find(text)?;
    let before = text.written(0..count.start);
    (!has_clause_word(before) && !has_limit(before)).then_some((count, SchedulePlacement::SetApart))
}

/// Finds "After 18:00" before an order. It cannot be followed, so it is returned only to be refused.
fn limit_at_start(text: &TokenizedText) -> Option<FoundWords> {
    let tokens = &text.tokens;
    let start = tokens.iter().position(|token| !token.is_break())?;
    let [limit, time, ..] = &tokens[start..] else {
        return None;
    };
    let is_limit =
        is_qualifier(limit) && time.is_time() && gives_order(text.written_after(start + 1));
    is_limit.then_some((start..start + 2, SchedulePlacement::SetApart))
}

/// Finds the cadence of "Weed the beds: every Monday" and of "Mail: hourly, read what is new".
fn after_label(text: &TokenizedText) -> Option<FoundWords> {
    let tokens = &text.tokens;
    let colon = (2..tokens.len()).find(|&index| text.written(index..index + 1) == ":")?;
    let label = text.written(0..colon);
    if has_clause_word(label) || has_limit(text.written(0..tokens.len())) {
        return None;
    }
    let run = cadence_from(text, colon + 1)?;
    let after = text.written_after(run.end - 1);
    let next = &tokens[run.end];
    let has_verb = gives_order(after) || opens_with_verb(after);
    // In "每小时减 1" it is the rate of something.
    if after.starts_with(is_unspaced) && !has_verb {
        return None;
    }
    let is_before_order = has_verb && !is_qualifier(next) && !mentions_time(&tokens[run.end..]);
    if !after.contains(char::is_alphanumeric) || is_before_order {
        let is_work = is_before_order || (label.trim().contains(' ') && opens_with_verb(label));
        let placement = if is_work {
            SchedulePlacement::SetApart
        } else {
            SchedulePlacement::AfterName
        };
        return Some((run, placement));
    }
    let phrase = run.start..text.rest_of_phrase(run.end).end;
    Some((phrase, SchedulePlacement::Incomplete))
}

/// Returns the words from `start` on that say how often. In "daily summary" they describe a noun.
fn cadence_from(text: &TokenizedText, start: usize) -> Option<Range<usize>> {
    let tokens = &text.tokens;
    let last = (start..tokens.len())
        .take_while(|&index| fits_schedule(tokens, index) && !text.is_written_break(index))
        .filter(|&index| !is_filler(&tokens[index]))
        .last()?;
    let run = &tokens[start..=last];
    let repeats = (run.iter().any(says_repeat) || has_rate(run)) && names_period(run);
    let after = text.written_after(last);
    let is_before_word =
        after.trim_start().starts_with(char::is_alphabetic) || after.starts_with('-');
    let is_adjective = is_before_word
        && !is_qualifier(&tokens[last + 1])
        && !run.iter().any(|token| token.is_one_of(REPEAT_WORDS))
        && !has_rate(run);
    (repeats && !is_adjective).then_some(start..last + 1)
}

fn at_start(text: &TokenizedText) -> Option<FoundWords> {
    let tokens = &text.tokens;
    let start = tokens.iter().position(|token| !token.is_break())?;
    let mut end = start;
    while fits_schedule(tokens, end) && !text.is_written_break(end) {
        end += 1;
    }
    let last = (start..end).rfind(|&index| !is_filler(&tokens[index]))?;
    let run = &tokens[start..=last];
    let opening = run.iter().find(|token| !is_filler(token))?;
    // "Last Monday's notes" and "The 10:00 call" are topics.
    let is_noun_phrase =
        run[0].is_one_of(&["last", "the", "a", "in"]) && !text.is_written_break(end);
    if !run.iter().any(is_about_time) || !names_period(run) || is_noun_phrase {
        return None;
    }
    let after = text.written_after(last).trim_start_matches(['*', '_', ' ']);
    // "Weekends: stay quiet" is a rule.
    if is_prohibition(after) {
        return None;
    }
    // "Daily (09:00):" and "09:00 - 17:00" go on after their break.
    if text.is_written_break(end) && end + 1 < tokens.len() {
        let more = text.rest_of_phrase(end + 1);
        if is_schedule_run(tokens, more.clone()) {
            return Some((start..more.end, SchedulePlacement::SetApart));
        }
        if tokens[last].is_time() && tokens[end + 1].is_time() {
            return Some((start..end + 2, SchedulePlacement::SetApart));
        }
    }
    let is_set_apart = text.is_written_break(last + 1) || after.starts_with([',', '→']);
    let repeats = opening.is_one_of(REPEAT_WORDS);
    let is_timed = run.iter().any(HeadingToken::is_time);
    if !is_set_apart && is_qualifier(&tokens[end]) && (repeats || is_timed) {
        Some((
            start..text.rest_of_phrase(end).end,
            SchedulePlacement::SetApart,
        ))
    } else if is_set_apart || repeats || (is_timed && (run.len() > 1 || gives_order(after))) {
        Some((start..last + 1, SchedulePlacement::SetApart))
    } else if opening.is_one_of(FREQUENCY_WORDS) && !is_timed {
        placement_before_name(text, last).map(|placement| (start..last + 1, placement))
    } else {
        let may_be_schedule = is_timed || names_work_by_its_time(text, start);
        may_be_schedule.then_some((start..last + 1, SchedulePlacement::Ambiguous))
    }
}

/// Recognises "Evening round: lock the doors", whose label starts at `start`.
fn names_work_by_its_time(text: &TokenizedText, start: usize) -> bool {
    let first = &text.tokens[start];
    let is_time_of_day =
        PartOfDay::parse(first.word()).is_some() || first.is_one_of(&["noon", "midnight"]);
    let label = text.rest_of_phrase(start);
    let work = text.written_after(label.end);
    is_time_of_day
        && text.written(label.end..label.end + 1) == ":"
        && clauses(work).any(opens_with_verb)
}

/// Says what a word such as "monthly" at `index` is to the name after it. In the label "Monthly
/// review:" it is a schedule, as it would be in a heading. In "Daily log" it is none.
fn placement_before_name(text: &TokenizedText, index: usize) -> Option<SchedulePlacement> {
    const MAX_NAME_WORDS: usize = 3;
    let next = &text.tokens[index + 1];
    if *next == HeadingToken::Hyphen || DATED_THINGS.has(next.word()) {
        return None;
    }
    let name = text.rest_of_phrase(index + 1);
    let is_label =
        name.len() <= MAX_NAME_WORDS && matches!(text.written(name.end..name.end + 1), ":" | "-");
    Some(if is_label {
        SchedulePlacement::SetApart
    } else {
        SchedulePlacement::Ambiguous
    })
}

/// Finds the "twice a day" of "Feed the fish twice a day and note it". It may cover only a part of
/// the line, so it is never taken for the schedule, but it must not go unnoticed.
fn in_the_middle(text: &TokenizedText) -> Option<FoundWords> {
    let tokens = &text.tokens;
    (1..tokens.len() - 1).find_map(|start| {
        let length = (start..tokens.len())
            .take_while(|&index| fits_schedule(tokens, index) && !tokens[index].is_break())
            .count();
        let run = &tokens[start..start + length];
        let repeats = run.first()?.is_one_of(REPEAT_WORDS) || has_rate(run);
        let is_beat = run.iter().any(|token| token.is_one_of(BEAT_WORDS));
        let before = text.written(0..start);
        let is_schedule = repeats
            && names_period(run)
            && !is_beat
            && (gives_order(before) || opens_with_verb(before))
            && !has_clause_word(before);
        is_schedule.then_some((start..start + length, SchedulePlacement::Ambiguous))
    })
}

fn is_schedule_run(tokens: &[HeadingToken], mut range: Range<usize>) -> bool {
    mentions_time(&tokens[range.clone()])
        && fits_schedule(tokens, range.start)
        && range.all(|index| fits_schedule(tokens, index) || is_qualifier(&tokens[index]))
}

/// A bracket with only a time or a date may be about the topic: "Prepare the call (10:00)".
fn in_brackets(text: &TokenizedText) -> Option<FoundWords> {
    let tokens = &text.tokens;
    (1..tokens.len() - 1).find_map(|open| {
        if !matches!(text.written(open..open + 1), "(" | "[" | "-") || !tokens[open].is_break() {
            return None;
        }
        let close = (open + 1..tokens.len()).find(|&index| text.is_written_break(index))?;
        let inside = open + 1..close;
        let run = &tokens[inside.clone()];
        // "(once a day, if it is dry)" starts as a schedule, and so has to be one.
        let starts_as_schedule = text.written(open..open + 1) == "("
            && (run.first()?.is_one_of(REPEAT_WORDS) || has_rate(run))
            && names_period(run);
        let is_whole = is_schedule_run(tokens, inside.clone())
            && (run.iter().any(says_repeat) || has_rate(run));
        if has_clause_word(text.written(0..open)) {
            None
        } else if is_whole || starts_as_schedule {
            Some((inside, SchedulePlacement::SetApart))
        } else {
            let names_moment = run.iter().any(|token| {
                token.is_time()
                    || PartOfDay::parse(token.word()).is_some()
                    || token.weekday().is_some_and(|day| day.is_full_name)
            });
            let is_bracketed = text.written(open..open + 1) == "("
                && names_moment
                && is_schedule_run(tokens, inside.clone());
            is_bracketed.then_some((inside, SchedulePlacement::Bracketed))
        }
    })
}

/// Finds a schedule that runs up to the token `end`, if a sentence ends there.
fn ending_at(text: &TokenizedText, end: usize) -> Option<FoundWords> {
    if !text.is_written_break(end) {
        return None;
    }
    let tokens = &text.tokens;
    let before =
        (1..end).rfind(|&index| !fits_schedule(tokens, index) || text.is_written_break(index))?;
    let start = (before + 1..end).find(|&index| {
        says_repeat(&tokens[index])
            || tokens[index].is_one_of(&["at", "on"])
            || tokens[index + 1].is_one_of(&["times", "x"])
    })?;
    let run = &tokens[start..end];
    if tokens[before].is_break()
        || has_clause_word(text.written(0..start))
        || tokens[start - 1].is_one_of(&["the", "a", "for", "of"])
    {
        return None;
    }
    // In other languages an adjective follows its noun, so a lone "diario" is not a schedule.
    let is_whole = names_period(run)
        && (!run[0].is_one_of(FREQUENCY_WORDS)
            || run.len() > 1
            || text.written(start..end).eq_ignore_ascii_case(run[0].word()));
    let repeats = run.iter().any(says_repeat) || has_rate(run);
    if repeats && is_whole {
        Some((start..end, SchedulePlacement::InSentence))
    } else {
        let is_timed = run.iter().any(HeadingToken::is_time);
        is_timed.then_some((start..end, SchedulePlacement::Ambiguous))
    }
}

fn mentions_time(tokens: &[HeadingToken]) -> bool {
    tokens.iter().any(is_about_time) || has_rate(tokens)
}

/// Recognises "3 times a day" and "2x/week".
fn has_rate(tokens: &[HeadingToken]) -> bool {
    let is_count = |[number, times]: &[HeadingToken; 2]| {
        matches!(number, HeadingToken::Number(_)) && times.is_one_of(&["times", "x"])
    };
    tokens.array_windows().any(is_count)
        && tokens
            .iter()
            .any(|token| token.is_one_of(&["hour", "day", "daily", "week", "weekly", "month"]))
}

/// Whether there is more to the words than "each one" or "once a".
fn names_period(run: &[HeadingToken]) -> bool {
    run.iter().any(|token| {
        (is_about_time(token) && !token.is_one_of(REPEAT_WORDS) && token.word() != "per")
            || parse_unit(token.word()).is_some()
            || token.is_one_of(&["month", "months", "year"])
            || (token.is_one_of(BEAT_WORDS) && !is_filler(token))
    })
}

/// Recognises "every", "daily", "Mondays" and the like.
fn says_repeat(token: &HeadingToken) -> bool {
    let is_plural_day = token.word().ends_with("days") && is_about_time(token);
    token.is_one_of(REPEAT_WORDS)
        || token.is_one_of(FREQUENCY_WORDS)
        || is_plural_day
        || token.word() == "weekends"
}

pub(super) fn has_clause_word(words: &str) -> bool {
    CLAUSE_WORDS.occurs_in(PlainText::of(words).as_str())
}

fn has_limit(words: &str) -> bool {
    LIMITS.occurs_in(PlainText::of(words).as_str())
}
