//! What a heading says about the tasks under it. Words that name no schedule are its title, and are passed over.

mod tokens;

use std::time::Duration;

use croner::Cron;
use jiff::civil::{Date, DateTime, Time, time};

use self::tokens::{DAYS, Token};
use super::schedule::Schedule;
use crate::base::text::is_among;

const DAY: u64 = 24 * 60 * 60;
const BEAT: &str =
    "beat beats heartbeat heartbeats check tick time run poll cycle pulse wake wakeup";
/// Beside a schedule, these narrow it in a way that cannot be kept to.
const NARROWING: &str = "not no skip without next twice thrice times x except excluding until between other alternate utc gmt z cet cest eet bst est edt cst \
    cdt mst mdt pst pdt et pt ct ist jst aest europe america asia";
const NOTES: &str = "rules rule guidelines guidance notes note instructions customization customisation policy constraints \
    context principles format conventions tips about reference style tone";
const NOTES_QUALIFIERS: &str = "additional general important global heartbeat response reply output ground hard house other \
    extra and safety escalation alert notification reporting this file";
const NOTES_IN_CHINESE: [&str; 8] = [
    "规则",
    "注意事项",
    "说明",
    "的情况",
    "约束",
    "禁止",
    "备注",
    "ルール",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Recurring,
    OneTime,
    /// Rules and notes, which go along with every task.
    Notes,
    Finished,
    /// Nothing under it runs.
    Off,
}

pub struct NotUnderstood;

pub fn purpose(heading: &str) -> Option<Purpose> {
    let tokens = tokens::split(heading);
    let title = tokens
        .split(|token| *token == Token::Break)
        .find(|part| part.iter().any(|token| !token.word().is_empty()));
    let title: Vec<&str> = title
        .unwrap_or_default()
        .iter()
        .map(Token::word)
        .filter(|word| !word.is_empty())
        .collect();
    let is_once = tokens
        .windows(3)
        .any(|three| match [three[1].word(), three[2].word()] {
            ["one", "time" | "off" | "shot"] | ["onetime", _] => true,
            // "Once a day" recurs.
            ["once", next] => three[2] == Token::Break || is_among(next, "only on at"),
            _ => false,
        });
    Some(match title[..] {
        _ if heading.starts_with("~~")
            || tokens.split(|token| *token == Token::Break).any(says_off) =>
        {
            Purpose::Off
        }
        _ if is_once => Purpose::OneTime,
        ["recurring" | "periodic", ..] => Purpose::Recurring,
        ["completed" | "done" | "finished" | "archive" | "archived" | "已完成"]
        | ["completed" | "finished", "tasks"] => Purpose::Finished,
        ["when", "to" | "not", ..]
        | ["how", "to", ..]
        | ["quiet", "hours"]
        | [_, "rules" | "guidelines"] => Purpose::Notes,
        _ if NOTES_IN_CHINESE.iter().any(|word| heading.contains(word)) => Purpose::Notes,
        _ if title.iter().any(|word| is_among(word, NOTES))
            && title
                .iter()
                .all(|word| is_among(word, NOTES) || is_among(word, NOTES_QUALIFIERS)) =>
        {
            Purpose::Notes
        }
        _ => return None,
    })
}

fn says_off(part: &[Token]) -> bool {
    match part {
        [only] => is_among(only.word(), "disabled paused off inactive 已禁用 暂停"),
        [first, second] => {
            is_among(first.word(), "disabled paused inactive")
                && is_among(second.word(), "tasks checks")
        }
        _ => false,
    }
}

/// None if it names no schedule.
pub fn schedule(heading: &str) -> Result<Option<Schedule>, NotUnderstood> {
    if let Some(expression) = cron_in(heading) {
        return calendar(
            std::slice::from_ref(&expression),
            true,
            format!("cron {expression}"),
        )
        .map(Some);
    }
    let tokens = tokens::split(heading);
    let mut cues = Cues::default();
    let mut at = 1;
    while at + 1 < tokens.len() {
        at += cues.take(&tokens[at - 1], &tokens[at..])?;
    }
    let is_narrowed = tokens.windows(2).any(|pair| {
        is_among(pair[0].word(), NARROWING)
            || (pair[1].weekday().is_some()
                && (is_among(pair[0].word(), "first second third fourth last")
                    || matches!(pair[0], Token::Ordinal(_))))
    });
    let is_misspelt_day = |word: &str| {
        word.len() > 5
            && DAYS
                .iter()
                .any(|day| strsim::osa_distance(word, day) == 1 && !word.starts_with(day))
    };
    let is_vague = |part: &[Token]| match part
        .iter()
        .map(Token::word)
        .filter(|word| *word != "the")
        .collect::<Vec<_>>()[..]
    {
        ["end" | "start", "of", "day" | "week" | "month", ..]
        | ["last" | "first", "day", ..]
        | ["tonight" | "tomorrow"] => cues.times.is_empty(),
        ref words => !cues.times.is_empty() && words.iter().any(|word| is_misspelt_day(word)),
    };
    if tokens.split(|token| *token == Token::Break).any(is_vague) {
        return Err(NotUnderstood);
    }
    match cues.schedule()? {
        Some(schedule) if is_narrowed && schedule != Schedule::EveryBeat => Err(NotUnderstood),
        schedule => Ok(schedule),
    }
}

/// Five fields with a star among them, or whatever follows the word "cron" and a colon or a figure.
fn cron_in(heading: &str) -> Option<String> {
    let spaced = heading
        .replace('\\', "")
        .replace(['(', ')', '`', '"', '[', ']', ':'], " ")
        .to_uppercase();
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let is_figure = |word: &str| {
        word.chars()
            .all(|c| c.is_ascii_digit() || "*/,-?".contains(c))
            && word != "-"
    };
    let is_field = |word: &str| {
        is_figure(word) || word.split([',', '-', '#']).all(|name| name.len() <= 3) && word != "-"
    };
    let start = (0..words.len()).find(|&at| {
        let figures = words[at..]
            .iter()
            .take(5)
            .take_while(|word| is_figure(word));
        let is_named = at > 0 && words[at - 1] == "CRON" && figures.clone().count() > 0;
        is_named || (figures.clone().count() >= 3 && figures.clone().any(|word| word.contains('*')))
    })?;
    let count = words[start..]
        .iter()
        .enumerate()
        .take_while(|(at, word)| is_figure(word) || (*at < 5 && is_field(word)))
        .count();
    Some(words[start..start + count].join(" "))
}

fn calendar(
    expressions: &[String],
    is_timed: bool,
    words: String,
) -> Result<Schedule, NotUnderstood> {
    let pattern = |expression: &String| {
        let pattern: Cron = expression
            .parse()
            .ok()
            .filter(|_| expression.split(' ').count() == 5)?;
        // February has no 30th.
        pattern
            .find_next_occurrence(&DateTime::constant(2024, 1, 1, 0, 0, 0, 0), true)
            .is_ok()
            .then_some(pattern)
    };
    let patterns = expressions
        .iter()
        .map(pattern)
        .collect::<Option<_>>()
        .ok_or(NotUnderstood)?;
    Ok(Schedule::Calendar {
        patterns,
        is_timed,
        words,
    })
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cycle {
    Daily,
    Weekly,
    Monthly,
}

#[derive(Default)]
struct Cues {
    every_beat: bool,
    interval: Option<Duration>,
    cycle: Option<Cycle>,
    days: [bool; 7],
    /// Short names, which count only beside another cue.
    maybe_days: [bool; 7],
    times: Vec<Time>,
    part_of_day: Option<Time>,
    /// "Morning routine".
    opens_with_part_of_day: bool,
    date: Option<Date>,
    days_of_month: Vec<i8>,
}

impl Cues {
    /// Reads what `tokens` starts with, and says how many that was. They end with a break.
    fn take(&mut self, before: &Token, tokens: &[Token]) -> Result<usize, NotUnderstood> {
        let (token, next) = (&tokens[0], &tokens[1]);
        let opens = *before == Token::Break;
        match (token, token.word()) {
            (Token::Malformed, _) => return Err(NotUnderstood),
            (Token::Time(_), _) if (*next == Token::Dash || next.word() == "to") => {
                return Err(NotUnderstood);
            }
            (Token::Time(time), _) => self.times.push(*time),
            (Token::Date(date), _) => self.date = Some(*date),
            (Token::Ordinal(day), _) => self.days_of_month.push(*day),
            (Token::Number(hour), _)
                if before.word() == "at" || (self.has_cycle(before) && *next == Token::Break) =>
            {
                self.times.push(
                    Time::new(*hour as i8, (hour.fract() * 100.0).round() as i8, 0, 0)
                        .or(Err(NotUnderstood))?,
                );
            }
            (_, "every" | "each" | "per") => {
                return self.take_period(&tokens[1..], opens).map(|taken| 1 + taken);
            }
            (_, "once" | "twice" | "times") if is_among(next.word(), "a an") => {
                return self.take_period(&tokens[2..], true).map(|taken| 2 + taken);
            }
            // "Daily-log promotion" and "Check the daily log" name no schedule.
            (_, word)
                if is_among(
                    word,
                    "hourly daily nightly weekly monthly fortnightly biweekly quarterly yearly annually",
                ) =>
            {
                let stands_out = opens
                    || before.word() != "the" && matches!(next, Token::Break | Token::Time(_));
                if *next != Token::Dash
                    && (stands_out
                        || matches!(before, Token::Time(_))
                        || is_among(next.word(), "at on"))
                {
                    self.take_adverb(word)?;
                }
            }
            (_, "weekdays" | "weekday" | "workdays") => self.days[..5].fill(true),
            (_, "weekends" | "weekend") => self.days[5..].fill(true),
            (_, "noon" | "midday") => self.times.push(time(12, 0, 0, 0)),
            (_, "midnight") => self.times.push(Time::midnight()),
            (_, "tomorrow" | "today" | "tonight")
                if tokens.iter().any(|token| matches!(token, Token::Time(_))) =>
            {
                return Err(NotUnderstood);
            }
            _ => {
                self.part_of_day = self.part_of_day.or(part_of_day(token.word()));
                self.opens_with_part_of_day |= opens && part_of_day(token.word()).is_some();
                return Ok(self.take_days(tokens));
            }
        }
        Ok(1)
    }

    fn has_cycle(&self, before: &Token) -> bool {
        is_among(before.word(), "daily weekdays weekends day")
            || before.weekday().is_some_and(|(_, is_whole)| is_whole)
    }

    fn take_adverb(&mut self, word: &str) -> Result<(), NotUnderstood> {
        match word {
            "hourly" => self.interval = Some(Duration::from_hours(1)),
            "fortnightly" => self.interval = Some(Duration::from_secs(14 * DAY)),
            "daily" => self.cycle = Some(Cycle::Daily),
            "nightly" => {
                (self.cycle, self.part_of_day) = (Some(Cycle::Daily), part_of_day("night"))
            }
            "weekly" => self.cycle = Some(Cycle::Weekly),
            "monthly" => self.cycle = Some(Cycle::Monthly),
            _ => return Err(NotUnderstood),
        }
        Ok(())
    }

    /// What follows "every". In the middle of a title, as in "Read every inbox", it need not be a period.
    fn take_period(&mut self, tokens: &[Token], is_meant: bool) -> Result<usize, NotUnderstood> {
        let count = count_of(&tokens[0]).filter(|_| {
            tokens
                .get(1)
                .is_some_and(|unit| seconds_in(unit.word()).is_some())
        });
        let unit = &tokens[usize::from(count.is_some())];
        match (count, unit.word()) {
            (None, word) if is_among(word, BEAT) => self.every_beat = true,
            (None, "day") => self.cycle = Some(Cycle::Daily),
            (None, "week") => self.cycle = Some(Cycle::Weekly),
            (None, "month") => self.cycle = Some(Cycle::Monthly),
            (None, word) if part_of_day(word).is_some() => {
                (self.cycle, self.part_of_day) = (Some(Cycle::Daily), part_of_day(word));
            }
            (None, "second") if tokens[1] != Token::Break => return Err(NotUnderstood),
            (_, word) if let Some(seconds) = seconds_in(word) => {
                let span = Duration::try_from_secs_f64(count.unwrap_or(1.0) * seconds as f64).ok();
                self.interval = Some(
                    span.filter(|span| (1..=366 * DAY).contains(&span.as_secs()))
                        .ok_or(NotUnderstood)?,
                );
            }
            _ if unit.weekday().is_some() => {
                self.cycle = Some(Cycle::Weekly);
                return Ok(0);
            }
            (_, word) if is_among(word, "weekday weekend") => return Ok(0),
            _ if is_meant || matches!(unit, Token::Number(_)) => return Err(NotUnderstood),
            _ => return Ok(0),
        }
        Ok(1 + usize::from(count.is_some()))
    }

    /// A weekday, or a range such as Mon-Fri.
    fn take_days(&mut self, tokens: &[Token]) -> usize {
        let Some((first, is_whole)) = tokens[0].weekday() else {
            return 1;
        };
        let is_range = tokens[1] == Token::Dash || is_among(tokens[1].word(), "to through");
        let last = tokens
            .get(2)
            .and_then(Token::weekday)
            .filter(|_| is_range)
            .map(|(last, _)| last);
        let days = if is_whole || last.is_some() {
            &mut self.days
        } else {
            &mut self.maybe_days
        };
        (first..=first + last.map_or(0, |last| (last + 7 - first) % 7))
            .for_each(|day| days[day % 7] = true);
        if last.is_some() { 3 } else { 1 }
    }

    fn schedule(mut self) -> Result<Option<Schedule>, NotUnderstood> {
        if self.cycle == Some(Cycle::Weekly) || !self.times.is_empty() {
            self.days = std::array::from_fn(|day| self.days[day] || self.maybe_days[day]);
        }
        let days: Vec<usize> = (0..7).filter(|day| self.days[*day]).collect();
        // "Every evening at 8". An hour of the night before five is the next morning's.
        if self.part_of_day.is_some_and(|part| part.hour() > 12) {
            let first = if self.part_of_day == part_of_day("night") {
                5
            } else {
                1
            };
            for named in self
                .times
                .iter_mut()
                .filter(|named| (first..12).contains(&named.hour()))
            {
                *named = time(named.hour() + 12, named.minute(), 0, 0);
            }
        }
        if self.times.is_empty()
            && (self.opens_with_part_of_day && self.interval.is_none() && !self.every_beat
                || self.cycle.is_some()
                || !days.is_empty()
                || self.date.is_some())
        {
            self.times.extend(self.part_of_day);
        }
        let is_timed = !self.times.is_empty();
        let (day_of_month, weekdays, words) = match (self.interval, self.date, self.cycle) {
            (Some(span), None, _) if !is_timed && days.is_empty() => {
                return Ok(Some(Schedule::Every(span)));
            }
            (None, Some(date), None) if self.times.len() <= 1 => {
                return Ok(Some(Schedule::At {
                    time: date.to_datetime(self.times.pop().unwrap_or_default()),
                    is_timed,
                }));
            }
            (Some(_), ..) | (_, Some(_), _) | (.., Some(Cycle::Monthly))
                if self.cycle != Some(Cycle::Monthly) || !days.is_empty() =>
            {
                return Err(NotUnderstood);
            }
            (.., Some(Cycle::Monthly)) => {
                // The 31st is the last day, and any other that a month can lack would skip that month.
                let field = |day: &i8| match day {
                    ..=28 => Ok(day.to_string()),
                    31 => Ok("L".to_owned()),
                    _ => Err(NotUnderstood),
                };
                let days = if self.days_of_month.is_empty() {
                    &[1]
                } else {
                    &self.days_of_month[..]
                };
                let days = days
                    .iter()
                    .map(field)
                    .collect::<Result<Vec<_>, _>>()?
                    .join(",");
                (
                    days.clone(),
                    "*".to_owned(),
                    format!("monthly on day {}", days.replace('L', "31 or the last")),
                )
            }
            _ if !days.is_empty() => {
                let numbers: Vec<_> = days.iter().map(|day| ((day + 1) % 7).to_string()).collect();
                ("*".to_owned(), numbers.join(","), name_days(&days))
            }
            (.., Some(Cycle::Weekly)) if is_timed => return Err(NotUnderstood),
            (.., Some(Cycle::Weekly)) => {
                return Ok(Some(Schedule::Every(Duration::from_secs(7 * DAY))));
            }
            (.., None) if !is_timed => return Ok(self.every_beat.then_some(Schedule::EveryBeat)),
            _ => ("*".to_owned(), "*".to_owned(), "daily".to_owned()),
        };
        let clock: Vec<_> = self
            .times
            .iter()
            .map(|time| time.strftime("%H:%M").to_string())
            .collect();
        let words = if is_timed {
            format!("{words} at {}", clock.join(", "))
        } else {
            words
        };
        let times = if is_timed {
            self.times
        } else {
            vec![Time::midnight()]
        };
        let expression = |time: &Time| {
            format!(
                "{} {} {day_of_month} * {weekdays}",
                time.minute(),
                time.hour()
            )
        };
        calendar(
            &times.iter().map(expression).collect::<Vec<_>>(),
            is_timed,
            words,
        )
        .map(Some)
    }
}

fn name_days(days: &[usize]) -> String {
    let name = |day: &usize| format!("{}{}", DAYS[*day][..1].to_uppercase(), &DAYS[*day][1..]);
    match days {
        [0, 1, 2, 3, 4] => "weekdays".to_owned(),
        _ => format!(
            "every {}",
            days.iter().map(name).collect::<Vec<_>>().join(", ")
        ),
    }
}

fn part_of_day(word: &str) -> Option<Time> {
    let hours = [
        ("morning", 9),
        ("afternoon", 14),
        ("evening", 18),
        ("night", 21),
    ];
    hours
        .into_iter()
        .find(|(name, _)| word.trim_end_matches('s') == *name)
        .map(|(_, hour)| time(hour, 0, 0, 0))
}

fn count_of(token: &Token) -> Option<f64> {
    let names = "half one two three four five six seven eight nine ten eleven twelve";
    match token {
        Token::Number(count) => Some(*count),
        _ => names
            .split(' ')
            .position(|name| name == token.word())
            .map(|count| (count as f64).max(0.5)),
    }
}

fn seconds_in(unit: &str) -> Option<u64> {
    let units = [
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", DAY),
        ("w week weeks", 7 * DAY),
    ];
    units
        .into_iter()
        .find(|(names, _)| is_among(unit, names))
        .map(|(_, seconds)| seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_read_as_people_mean_them() {
        for (headings, expected) in [
            (
                "Every 4 Hours|yield-monitor (every 4h)|每4小时|EVERY FOUR HOURS|📬 Mail — every 240 min",
                "every 4h",
            ),
            (
                "daily-report (9am daily)|Daily (Morning)|Every day at 9|Daily 9:00|Digest (09:00)|每天 9:00|Daily @ 9 A.M.|Morning routine|每天早上9点|Daily 9h00",
                "daily at 09:00",
            ),
            (
                "Daily 07:15|Daily: 7.15am|Ｄａｉｌｙ ０７：１５",
                "daily at 07:15",
            ),
            (
                "Every evening at 8|每天晚上8点|Nightly at 8pm",
                "daily at 20:00",
            ),
            ("Monthly on the 1st and 15th", "monthly on day 1,15"),
            ("Daily at 12am and 12pm", "daily at 00:00, 12:00"),
            ("Daily Checks|Once a day|Inbox (daily)|Täglich", "daily"),
            ("Weekly (Monday)|Mondays|Every Mon|每周一", "every Monday"),
            ("Weekly|2. 定期归档（每周一次）|Every week", "every 7d"),
            (
                "Weekdays 08:00|Mon-Fri 8am|Every weekday at 8|Monday to Friday, 08:00|Business days 8am",
                "weekdays at 08:00",
            ),
            ("Tue, Thu 17:30", "every Tuesday, Thursday at 17:30"),
            ("Monthly (15th, 6pm)", "monthly on day 15 at 18:00"),
            (
                "2027-03-03 09:30|Once: 2027-03-03T09:30|March 3rd, 2027 at 9:30am|3 Mar 2027 09:30",
                "on 2027-03-03 at 09:30",
            ),
            (
                "cron: 0 9 * * 1-5|Report (`0 9 * * 1-5`)|0 9 \\* \\* 1-5 at work",
                "cron 0 9 * * 1-5",
            ),
            (
                "Every Check|Periodic Checks (Rotate, 1-2 per heartbeat)|记忆维护（每次心跳执行）",
                "every beat",
            ),
            (
                "Recurring|Daily-Log Promotion|1. 检查 daily 日记|Read every inbox|Sun exposure|Top 5 cron jobs",
                "none",
            ),
            (
                "Every blue moon|Daily 25:00|Every 0 minutes|Twice daily|Every other Tuesday|First Monday|9am PST|2027-02-30|\
                 cron: 61 * * * *|cron 0 9 * *|0 0 30 2 *|Every 2 days at 9am|Weekly 09:00|09:00-17:00|Tomorrow 9am|March 3 at 9am|\
                 Quarterly|3 times a day|13pm|Every 1e9 days|Every|Every 2 months|Daily (not weekends)|Next Monday|\
                 Wednsday 9am|End of day|Last day of the month|Monthly (30th)",
                "not understood",
            ),
        ] {
            for heading in headings.split('|') {
                let read = schedule(heading)
                    .map(|found| found.map_or("none".to_owned(), |found| found.to_string()));
                assert_eq!(
                    read.ok().as_deref().unwrap_or("not understood"),
                    expected,
                    "{heading}"
                );
            }
        }
    }

    #[test]
    fn a_heading_says_what_its_section_is_for() {
        for (headings, expected) in [
            (
                "One-time|One time|ONE-TIME TASKS|One‑off|Errands (once)|Once: 2027-03-03",
                Some(Purpose::OneTime),
            ),
            (
                "Rules|Additional instructions|⚠️ Notes|When to stay quiet|保持安静的情况",
                Some(Purpose::Notes),
            ),
            ("Completed", Some(Purpose::Finished)),
            (
                "Disabled|Paused tasks|Daily 10am (off)|~~Daily 11am~~",
                Some(Purpose::Off),
            ),
            (
                "Once a day|Release notes|Review the firewall rules|Mail",
                None,
            ),
        ] {
            headings
                .split('|')
                .for_each(|heading| assert_eq!(purpose(heading), expected, "{heading}"));
        }
    }
}
