//! Finds words that say how often, wherever they stand in a line.
//!
//! `sentence` looks only where a schedule can be trusted. This looks everywhere, so that what was
//! not followed can be reported.

use std::ops::Range;
use std::time::Duration;

use super::beat_counts;
use super::foreign::{self, RatePeriod};
use super::leftovers::negated_time;
use super::periods::{FREQUENCY_WORDS, PartOfDay, parse_count, parse_unit};
use super::positions::{fits_schedule, is_filler};
use super::sentence::{has_clause_word, without_quotations};
use super::tokenizer::TokenizedText;
use super::tokens::HeadingToken;
use crate::domain::heartbeat::plan::labels::is_schedule_label;
use crate::domain::heartbeat::plan::line_roles::is_plain_request;
use crate::domain::heartbeat::words::word_lists;

word_lists!("schedule-words.txt": RUN_WORDS = "run words", RUN_OBJECTS = "run objects");

/// Some words of a line that say how often.
pub struct Cadence {
    pub words: String,
    /// The length of a plain interval. Of "every 2-3 days" it is the longer one.
    pub span: Option<Duration>,
    /// Whether the line names no work besides, as "Run this every Sunday" does not.
    pub is_whole_line: bool,
    /// Whether they end a clause that asks for something, and so are not about its topic.
    pub qualifies_request: bool,
}

pub fn find_all(line: &str) -> Vec<Cadence> {
    let unquoted = without_quotations(line);
    let text = TokenizedText::new(&unquoted);
    let tokens = &text.tokens;
    let beat_count = beat_counts::find(&text);
    let is_whole_line = (1..tokens.len()).all(|index| {
        let word = tokens[index].word();
        // "Check these tasks" points at the other lines, and "Check tasks" is work.
        let points_at_lines = RUN_OBJECTS.has(word)
            && tokens[index - 1].is_one_of(&["this", "these", "following", "above"]);
        fits_schedule(tokens, index)
            || RUN_WORDS.has(word)
            || points_at_lines
            || beat_count
                .as_ref()
                .is_some_and(|count| count.contains(&index))
            || (is_schedule_label(word) && tokens[index + 1].is_break())
    });
    let mut found = Vec::new();
    if let Some(count) = beat_count {
        found.push(Cadence {
            qualifies_request: !has_clause_word(text.written(0..count.start)),
            words: text.written(count).to_owned(),
            span: None,
            is_whole_line,
        });
    }
    let mut start = 1;
    while start < tokens.len() {
        let is_inside =
            |&index: &usize| fits_schedule(tokens, index) && !text.is_written_break(index);
        let end = start + (start..tokens.len()).take_while(is_inside).count();
        let run = start..end;
        let repeats = run.clone().any(|index| repeats_at(&text, index, end));
        if repeats || (is_whole_line && names_moment(&text, run.clone())) {
            found.push(Cadence {
                words: written_without_fillers(&text, run.clone()).to_owned(),
                span: plain_span(&tokens[run]),
                is_whole_line,
                qualifies_request: ends_clause(&text, end - 1)
                    && !has_clause_word(text.written(0..start)),
            });
        }
        start = end + 1;
    }
    if let Some(words) = negated_time(&text)
        && tokens[words.end - 1].is_one_of(&["beat", "heartbeat"])
        // The Chinese for "every beat" is also a plain "every time".
        && (line.to_lowercase().contains("beat") || line.contains("心跳"))
    {
        found.push(Cadence {
            words: text.written(words.clone()).to_owned(),
            span: None,
            is_whole_line: false,
            // "Do not greet me every heartbeat" is about one thing that the task does.
            qualifies_request: (words.start + 1..words.end)
                .all(|index| fits_schedule(tokens, index) || RUN_WORDS.has(tokens[index].word())),
        });
    }
    found.extend(in_other_language(&unquoted));
    found
}

/// Other languages put a frequency before the verb or the object, so it need not end its clause.
fn in_other_language(line: &str) -> Option<Cadence> {
    let mut rates = foreign::find_rates(line).into_iter();
    let (words, span) = match rates.find(|rate| !rate.is_in_name()) {
        Some(rate) if rate.period == RatePeriod::Hour => (rate.words, parse_unit("hour")),
        Some(rate) => (rate.words, None),
        None => (foreign::find_adverb(line)?, None),
    };
    Some(Cadence {
        words: words.to_owned(),
        span,
        is_whole_line: false,
        qualifies_request: is_plain_request(line) && !foreign::has_clause_word(line),
    })
}

fn ends_clause(text: &TokenizedText, last: usize) -> bool {
    let after = text.written_after(last).trim_start_matches(['*', '_', ' ']);
    !after.starts_with(|c: char| c.is_alphanumeric() || c == '/')
}

/// Whether the token at `index` starts a repetition, in a run of schedule words that stops at `end`.
fn repeats_at(text: &TokenizedText, index: usize, end: usize) -> bool {
    let previous = &text.tokens[index - 1];
    let token = &text.tokens[index];
    let rest = &text.tokens[index + 1..end];
    let is_counted = rest.first().is_some_and(|next| parse_count(next).is_some());
    let is_link = |token: &&HeadingToken| {
        parse_count(token).is_some()
            || is_filler(token)
            || token.is_one_of(&["few", "couple", "other", "per"])
    };
    let has_period = rest
        .iter()
        .find(|token| !is_link(token))
        .is_some_and(is_period);
    match token.word() {
        "every" | "each" => has_period && !previous.is_one_of(&["for", "of"]),
        // "Cost per day" is a measure.
        "per" => has_period && is_counted,
        "once" | "twice" | "times" | "x" => has_period && !is_counted && previous.word() != "at",
        word if FREQUENCY_WORDS.contains(&word) || word.ends_with("days") && is_day(token) => {
            // Elsewhere it describes a noun, as in "the daily log".
            let is_adverb = ends_clause(text, index) || !rest.is_empty();
            let is_in_name = *previous == HeadingToken::Hyphen
                || rest.first() == Some(&HeadingToken::Hyphen)
                || text.written(index - 1..index + 1).contains('/');
            is_adverb && !is_in_name && !previous.is_one_of(&["the", "a"])
        }
        // "Interval: 4h" has no word for "every".
        _ => {
            let is_labelled = index > 1
                && previous.is_break()
                && is_schedule_label(text.tokens[index - 2].word());
            is_labelled && parse_count(token).is_some() && has_period
        }
    }
}

fn is_period(token: &HeadingToken) -> bool {
    parse_unit(token.word()).is_some()
        || PartOfDay::parse(token.word()).is_some()
        || is_day(token)
        || token.is_one_of(FREQUENCY_WORDS)
        || token.is_one_of(&["month", "months", "year"])
}

fn is_day(token: &HeadingToken) -> bool {
    token.weekday().is_some() || token.is_one_of(&["weekday", "weekdays", "weekend"])
}

/// Recognises a time or a day. A range such as "08:00-22:00" says when the heartbeat is awake, and not when to run.
fn names_moment(text: &TokenizedText, run: Range<usize>) -> bool {
    let is_range_end = |index: usize| {
        text.tokens[index].is_time()
            && (matches!(text.written(index - 1..index), "-" | "~")
                || text.tokens[index - 1].word() == "to")
    };
    let is_moment = |token: &HeadingToken| {
        token.is_time() || token.weekday().is_some_and(|day| day.is_full_name)
    };
    text.tokens[run].iter().any(is_moment) && !(1..text.tokens.len()).any(is_range_end)
}

fn plain_span(run: &[HeadingToken]) -> Option<Duration> {
    if run.iter().any(|token| token.is_time() || is_day(token)) {
        return None;
    }
    let unit_of = |token: &HeadingToken| match token.word() {
        "hourly" => parse_unit("hour"),
        word => parse_unit(word),
    };
    let position = run.iter().position(|token| unit_of(token).is_some())?;
    let before = run[..position].last();
    let is_vague = run
        .iter()
        .any(|token| token.is_one_of(&["few", "couple", "other"]));
    let count = before
        .and_then(parse_count)
        .unwrap_or(if is_vague { 2.0 } else { 1.0 });
    Duration::try_from_secs_f64(count * unit_of(&run[position])?.as_secs_f64()).ok()
}

fn written_without_fillers(text: &TokenizedText, run: Range<usize>) -> &str {
    let mut meaningful = run.filter(|&index| !is_filler(&text.tokens[index]));
    let first = meaningful.next().unwrap_or_default();
    text.written(first..meaningful.next_back().unwrap_or(first) + 1)
}
