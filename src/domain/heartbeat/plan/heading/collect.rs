//! Collects everything that the tokens of a heading say about time, without yet combining it.

use std::ops::Range;
use std::time::Duration;

use jiff::civil::{Time, time};

use super::fault::{NotUnderstood, ScheduleFault};
use super::hints::{Frequency, LAST_DAY, ScheduleHints};
use super::periods::{
    BEAT_WORDS, FREQUENCY_WORDS, PartOfDay, WEEK, checked_interval, parse_count, parse_unit,
};
use super::positions::{is_frequency_position, is_time_position, is_topic};
use super::tokenizer::TokenizedText;
use super::tokens::{DAYS_IN_WEEK, HeadingToken, hour_and_minute};
use crate::domain::heartbeat::words::word_lists;

word_lists!("schedule-words.txt": PARTS_OF_THE_FILE = "parts of the file");

/// The indices of Monday to Friday in `ScheduleHints::weekdays`, and of Saturday and Sunday.
const WORKING_DAYS: Range<usize> = 0..5;
const WEEKEND: Range<usize> = 5..7;

/// What a word such as "every" means if no period follows it.
#[derive(Clone, Copy, PartialEq)]
enum MissingPeriod {
    /// It was meant as a schedule, as in "Every blue moon".
    IsError,
    /// It is a word in the middle of the title, as in "Read every inbox".
    IsTitle,
}

// Each `read_` method is given the tokens from some position to the end of the heading, where the
// last is a break. It returns how many tokens it used.
impl ScheduleHints {
    /// Reads all the tokens of a heading, which start and end with a break.
    pub fn collect(text: &TokenizedText) -> Result<Self, NotUnderstood> {
        let tokens = &text.tokens;
        let mut hints = Self::default();
        let mut index = 1;
        while index + 1 < tokens.len() {
            index += hints
                .read_token(tokens, index)
                .map_err(|fault| match tokens[index] {
                    HeadingToken::Malformed => fault.at(text.written(index..index + 1)),
                    _ => fault.at(text.written(text.rest_of_phrase(index))),
                })?;
        }
        Ok(hints)
    }

    fn read_token(&mut self, all: &[HeadingToken], index: usize) -> Result<usize, ScheduleFault> {
        let previous = &all[index - 1];
        let tokens = &all[index..];
        let next = &tokens[1];
        if is_topic(all, index) {
            self.topic = Some(index);
            return Ok(1);
        }
        let starts_range = *next == HeadingToken::Hyphen || next.word() == "to";
        match &tokens[0] {
            HeadingToken::Word(word) => return self.read_word(word, previous, tokens),
            HeadingToken::Malformed => return Err(ScheduleFault::Invalid),
            // A range of times, such as "09:00-17:00", does not say when to run.
            HeadingToken::Time(_) if starts_range => return Err(ScheduleFault::Range),
            HeadingToken::Number(_) if starts_range && tokens[2].is_time() => {
                return Err(ScheduleFault::Range);
            }
            HeadingToken::Time(time) => self.times.push(*time),
            HeadingToken::Date(date) => set_once(&mut self.date, *date)?,
            HeadingToken::Ordinal(day) => self.days_of_month.push(*day),
            HeadingToken::Number(number) => return self.read_number(*number, all, index),
            HeadingToken::Hyphen | HeadingToken::Break => {}
        }
        Ok(1)
    }

    fn read_number(
        &mut self,
        number: f64,
        all: &[HeadingToken],
        index: usize,
    ) -> Result<usize, ScheduleFault> {
        let next = &all[index + 1];
        let is_times_sign =
            next.word() == "x" && !matches!(all[index + 2], HeadingToken::Number(_));
        if next.word() == "times" || is_times_sign {
            self.count = Some(number as usize);
            return Ok(2 + self.read_rate(&all[index + 2..])?);
        }
        if *next == HeadingToken::Hyphen && all[index + 2].word() == "hourly" {
            let interval = checked_interval(number, Duration::from_hours(1))?;
            set_once(&mut self.interval, interval)?;
            return Ok(3);
        }
        if self.frequency == Some(Frequency::Monthly) && all[index - 1].is_one_of(&["day", "the"]) {
            self.days_of_month.push(number as i8);
        } else if is_time_position(number, all, index) {
            let (hour, minute) = hour_and_minute(number);
            let time = Time::new(hour, minute, 0, 0).map_err(|_| ScheduleFault::Invalid)?;
            self.times.push(time);
        } else {
            self.stray_numbers.push(index);
        }
        Ok(1)
    }

    /// Reads what follows "once" or "3 times": "a day", or the "day" of "once/day".
    fn read_rate(&mut self, tokens: &[HeadingToken]) -> Result<usize, ScheduleFault> {
        if tokens[0].is_one_of(&["a", "an"]) {
            Ok(1 + self.read_period(&tokens[1..], MissingPeriod::IsError)?)
        } else if tokens[0].is_one_of(&["hour", "day", "week", "month"]) {
            self.read_period(tokens, MissingPeriod::IsError)
        } else {
            Ok(0)
        }
    }

    /// Reads "last day of the month", "end of month" and the like. Returns `None` for other words.
    fn read_end_of_month(&mut self, tokens: &[HeadingToken]) -> Option<usize> {
        let day = match tokens[0].word() {
            "last" | "end" => LAST_DAY,
            "first" | "start" | "beginning" => 1,
            _ => return None,
        };
        let is_link =
            |token: &&HeadingToken| token.is_one_of(&["day", "of", "the", "each", "every"]);
        let links = tokens[1..].iter().take_while(is_link).count();
        let names_month = links > 0 && tokens[1 + links].word() == "month";
        let follows_monthly =
            self.frequency == Some(Frequency::Monthly) && tokens[1].word() == "day";
        if !names_month && !follows_monthly {
            return None;
        }
        self.frequency = Some(Frequency::Monthly);
        self.days_of_month.push(day);
        Some(1 + links + usize::from(names_month))
    }

    fn read_word(
        &mut self,
        word: &str,
        previous: &HeadingToken,
        tokens: &[HeadingToken],
    ) -> Result<usize, ScheduleFault> {
        let next = &tokens[1];
        if let Some(length) = self.read_end_of_month(tokens) {
            return Ok(length);
        }
        match word {
            "every" | "each" | "per" => {
                let missing_period = if previous.is_break() && word != "per" {
                    MissingPeriod::IsError
                } else {
                    MissingPeriod::IsTitle
                };
                return Ok(1 + self.read_period(&tokens[1..], missing_period)?);
            }
            "times" if previous.is_one_of(&["few", "couple", "several", "multiple", "many"]) => {
                return Err(ScheduleFault::Count);
            }
            "once" | "times" => return Ok(1 + self.read_rate(&tokens[1..])?),
            "twice" => {
                self.count = Some(2);
                return Ok(1 + self.read_rate(&tokens[1..])?);
            }
            "month" if previous.is_one_of(&["of", "the"]) && !self.days_of_month.is_empty() => {
                self.frequency = Some(Frequency::Monthly);
            }
            "weekdays" | "weekday" | "workdays" => self.weekdays[WORKING_DAYS].fill(true),
            "weekends" | "weekend" => self.weekdays[WEEKEND].fill(true),
            "noon" | "midday" => self.times.push(time(12, 0, 0, 0)),
            "midnight" => self.times.push(Time::midnight()),
            // The file does not say on which day it was written.
            "tomorrow" | "today" | "tonight" if tokens.iter().any(HeadingToken::is_time) => {
                return Err(ScheduleFault::Relative);
            }
            _ if FREQUENCY_WORDS.contains(&word) => {
                if is_frequency_position(previous, next) {
                    self.set_frequency(word)?;
                    self.is_frequency_in_name = !next.is_break();
                }
            }
            _ => match PartOfDay::parse(word) {
                Some(part_of_day) => {
                    self.add_part_of_day(part_of_day);
                    self.starts_with_part_of_day |= previous.is_break();
                }
                None => return Ok(self.read_weekdays(tokens)),
            },
        }
        Ok(1)
    }

    fn set_frequency(&mut self, word: &str) -> Result<(), ScheduleFault> {
        match word {
            "hourly" => self.interval = Some(Duration::from_hours(1)),
            "fortnightly" => self.interval = Some(2 * WEEK),
            "daily" => set_once(&mut self.frequency, Frequency::Daily)?,
            "nightly" => {
                if self.is_rarer_than_daily() {
                    return Err(ScheduleFault::Mixed);
                }
                self.set_daily_in(PartOfDay::Night);
            }
            "weekly" => set_once(&mut self.frequency, Frequency::Weekly)?,
            "monthly" => set_once(&mut self.frequency, Frequency::Monthly)?,
            _ => return Err(ScheduleFault::Period),
        }
        Ok(())
    }

    fn set_daily_in(&mut self, part_of_day: PartOfDay) {
        self.frequency = Some(Frequency::Daily);
        self.add_part_of_day(part_of_day);
    }

    fn add_part_of_day(&mut self, part_of_day: PartOfDay) {
        if !self.parts_of_day.contains(&part_of_day) {
            self.parts_of_day.push(part_of_day);
        }
    }

    /// Reads what follows "every": "4 hours", "day", "morning", "beat".
    fn read_period(
        &mut self,
        tokens: &[HeadingToken],
        missing_period: MissingPeriod,
    ) -> Result<usize, ScheduleFault> {
        if let [count, unit, ..] = tokens
            && let Some(count) = parse_count(count)
            && let Some(unit) = parse_unit(unit.word())
        {
            set_once(&mut self.interval, checked_interval(count, unit)?)?;
            return Ok(2);
        }
        let period = &tokens[0];
        let says_daily = period.word() == "day" || PartOfDay::parse(period.word()).is_some();
        if says_daily && self.is_rarer_than_daily() && !self.is_frequency_in_name {
            return Err(ScheduleFault::Mixed);
        }
        self.is_frequency_in_name = false;
        match period.word() {
            "day" => self.frequency = Some(Frequency::Daily),
            "week" => self.frequency = Some(Frequency::Weekly),
            "month" => self.frequency = Some(Frequency::Monthly),
            "few" | "couple" | "several" | "other" | "year" | "quarter" => {
                return Err(ScheduleFault::Period);
            }
            // In "every second Tuesday" it is not a unit of time.
            "second" if !tokens[1].is_break() => return Err(ScheduleFault::Period),
            word if BEAT_WORDS.contains(&word) => self.every_beat = true,
            word if let Some(part_of_day) = PartOfDay::parse(word) => {
                self.set_daily_in(part_of_day);
            }
            word if let Some(unit) = parse_unit(word) => self.interval = Some(unit),
            // Days are left for `read_word`, which handles them with or without "every".
            "weekday" | "weekdays" | "weekend" | "weekends" => return Ok(0),
            _ if period.weekday().is_some() => {
                self.frequency = Some(Frequency::Weekly);
                return Ok(0);
            }
            // This is a count of an unsupported unit, as in "every 2 months".
            _ if matches!(period, HeadingToken::Number(_)) => return Err(ScheduleFault::Period),
            word if PARTS_OF_THE_FILE.has(word) => return Ok(0),
            _ if missing_period == MissingPeriod::IsError => return Err(ScheduleFault::Period),
            _ => return Ok(0),
        }
        Ok(1)
    }

    /// Reads a weekday or a range such as "Mon-Fri". Any other word is skipped.
    fn read_weekdays(&mut self, tokens: &[HeadingToken]) -> usize {
        let Some(first) = tokens[0].weekday() else {
            return 1;
        };
        if let [_, joiner, last, ..] = tokens
            && (*joiner == HeadingToken::Hyphen || joiner.is_one_of(&["to", "through"]))
            && let Some(last) = last.weekday()
        {
            // The range may wrap around the end of the week, as "Fri-Mon" does.
            let mut day = first.index;
            self.weekdays[day] = true;
            while day != last.index {
                day = (day + 1) % DAYS_IN_WEEK;
                self.weekdays[day] = true;
            }
            return 3;
        }
        if first.is_full_name {
            self.weekdays[first.index] = true;
        } else {
            self.abbreviated_weekdays[first.index] = true;
        }
        1
    }
}

/// A second, different value would silently replace the first.
fn set_once<T: PartialEq>(hint: &mut Option<T>, value: T) -> Result<(), ScheduleFault> {
    if hint.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(ScheduleFault::Mixed);
    }
    *hint = Some(value);
    Ok(())
}
