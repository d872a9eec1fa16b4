//! Why a schedule was not understood, and what to write in its place.

/// Some words that seem to be a schedule, but not one that can be followed.
#[derive(Clone, Debug, PartialEq)]
pub struct NotUnderstood {
    pub fault: ScheduleFault,
    /// The words at fault, as they were written.
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumIter)]
pub enum ScheduleFault {
    Invalid,
    Period,
    Range,
    Zone,
    Condition,
    Count,
    BeatCount,
    Mixed,
    MissingDay,
    NthWeekday,
    DayOfMonth,
    Relative,
    Cron,
    /// A cron expression stands in the text of a task that would run at other times.
    StrayCron,
    Topic,
    Conflict,
    /// It stands outside the tasks, and may be meant for any of them.
    Unattached,
    UnknownWords,
}

impl ScheduleFault {
    pub fn at(self, words: &str) -> NotUnderstood {
        NotUnderstood {
            fault: self,
            words: words.trim().to_owned(),
        }
    }

    /// Says what to do. Everything in backticks is a schedule that works.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Invalid => "write a time like `Daily 07:15`, and a date like `2027-03-01 09:00`",
            Self::Period => {
                "name one exact period, like `Every 4 hours`, `Every 90 days`, `Weekdays 08:00` or `Monthly (1st, 09:00)`"
            }
            Self::Range => {
                "name one time, like `Daily 09:00`, or repeat within hours with `cron: 0 9-17 * * *`"
            }
            Self::Zone => {
                "all times are in the zone of heartbeat.activeHours, so set it there and write only the time, like `Daily 09:00`"
            }
            Self::Condition => {
                "name only the days and times, like `Weekdays 08:00` or `cron: 0 9-17/2 * * 1-5`, and put any condition in the task's text"
            }
            Self::Count => {
                "name each time, like `Daily 09:00 and 17:00`, or a span, like `Every 8 hours`"
            }
            Self::BeatCount => {
                "beats are not counted, so name the span that they take, like `Every 2 hours`"
            }
            Self::Mixed => {
                "these do not make one schedule; write `Every 2 days` or `Mon, Thu 09:00`, or combine them as in `cron: 0 */2 * * 1-5`"
            }
            Self::MissingDay => "name the day, like `Monday 09:00`",
            Self::NthWeekday => {
                "write the first Monday of each month as `cron: 0 9 * * MON#1`, or name a day, like `Monthly (1st, 09:00)`"
            }
            Self::DayOfMonth => {
                "name a day that every month has, like `Monthly (15th, 09:00)` or `Last day of the month 17:00`"
            }
            Self::Relative => {
                "name the time or the date, like `Daily 18:00`, `Friday 17:00` or `2027-03-01 09:00`"
            }
            Self::Cron => "cron takes five fields that can match, like `cron: 0 9 * * 1-5`",
            Self::StrayCron => {
                "if it says when to run, make it the only schedule, on a line like `cron: 0 9 * * 1-5`; if not, put it in a code block"
            }
            Self::Topic => {
                "it may say when to run or only what about; put a schedule first, like `Daily 09:00`, or add `(every beat)` to the heading"
            }
            Self::Conflict => {
                "the task has another schedule too; keep one, like `Weekdays 08:00`, or give each its own heading"
            }
            Self::Unattached => {
                "put a schedule such as `(Daily 09:00)` or `(every beat)` in the heading of each, or in the title of the file for all"
            }
            Self::UnknownWords => {
                "write only the schedule there, like `Every 4 hours`, `Weekdays 08:00` or `cron: 0 9 * * 1`"
            }
        }
    }
}
