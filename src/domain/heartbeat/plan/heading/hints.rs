//! What a heading says about time, before it is combined into a schedule.

use std::time::Duration;

use jiff::civil::{Date, Time};

use super::periods::PartOfDay;
use super::tokens::DAYS_IN_WEEK;

/// Stands for the last day of any month.
pub const LAST_DAY: i8 = 31;

/// How often a schedule repeats on the calendar.
#[derive(Clone, Copy, PartialEq)]
pub enum Frequency {
    Daily,
    Weekly,
    Monthly,
}

/// What a heading says about time. The hints may contradict each other.
#[derive(Default)]
pub struct ScheduleHints {
    pub every_beat: bool,
    /// A fixed span, from "every 4 hours".
    pub interval: Option<Duration>,
    pub frequency: Option<Frequency>,
    /// Whether the frequency describes a noun, as in "Weekly goals", so that "every day" can
    /// overrule it.
    pub is_frequency_in_name: bool,
    /// Which days were named, from Monday on.
    pub weekdays: [bool; DAYS_IN_WEEK],
    /// Which days were named by an abbreviation alone. "Sun" may also be a word of the title.
    pub abbreviated_weekdays: [bool; DAYS_IN_WEEK],
    pub times: Vec<Time>,
    /// How many runs a day were asked for, as in "twice daily".
    pub count: Option<usize>,
    pub parts_of_day: Vec<PartOfDay>,
    /// Whether a part of the day starts a phrase, as in "Morning routine".
    pub starts_with_part_of_day: bool,
    pub date: Option<Date>,
    pub days_of_month: Vec<i8>,
    /// The positions of the numbers that were not read as part of anything.
    pub stray_numbers: Vec<usize>,
    /// The position of a time or a day that is what the task is about: "for the 10:00 call".
    pub topic: Option<usize>,
}

impl ScheduleHints {
    pub fn names_weekdays(&self) -> bool {
        self.weekdays.contains(&true) || self.abbreviated_weekdays.contains(&true)
    }

    pub fn names_days(&self) -> bool {
        self.frequency.is_some() || self.date.is_some() || self.names_weekdays()
    }

    /// Whether they say "weekly" or "monthly", with no weekdays that would decide instead.
    pub fn is_rarer_than_daily(&self) -> bool {
        matches!(self.frequency, Some(Frequency::Weekly | Frequency::Monthly))
            && !self.names_weekdays()
    }

    /// Takes what these hints leave open from those of the heading above: its days for a bare time,
    /// and its time for bare days.
    pub fn complete_from(&mut self, outer: Self) {
        if self.interval.is_some() || self.every_beat {
            return;
        }
        let is_plain_weekly = self.frequency == Some(Frequency::Weekly) && !self.names_weekdays();
        if !self.names_days() {
            self.interval = outer.interval;
            self.frequency = outer.frequency;
            self.weekdays = outer.weekdays;
            self.abbreviated_weekdays = outer.abbreviated_weekdays;
            self.date = outer.date;
            self.days_of_month = outer.days_of_month;
        }
        if self.parts_of_day.is_empty() && !is_plain_weekly {
            self.parts_of_day = outer.parts_of_day;
            if self.times.is_empty() {
                self.times = outer.times;
            }
        }
    }
}
