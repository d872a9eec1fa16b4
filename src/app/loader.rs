//! How a panel gets its data. Loaders run on the reader thread, and never write to the database.

use anyhow::Result;

use super::runtime::EventSender;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;

/// Reads one panel's data. It lives as long as the console, so it can cache what is slow to read.
pub trait Loader: Default {
    /// What the loader hands to its panel.
    type Data;
    /// What the panel can ask for between refreshes. It is `Infallible` if there is nothing.
    type Query;

    /// Reads what the panel always needs. This is called whenever the home has changed.
    fn load(&mut self, refresh: &mut Refresh) -> Self::Data;

    /// Answers a query by sending events. Slow work belongs on a thread of its own.
    fn answer(&mut self, _query: Self::Query, _context: &Context, _events: &EventSender) {}
}

/// One pass over the home: what the loaders read from, and where they report.
pub struct Refresh<'a> {
    pub context: &'a Context,
    /// None if the settings cannot be read.
    pub config: Option<&'a Config>,
    pub redactor: &'a Redactor,
    pub now: Timestamp,
    /// Failures for the banner. While there are any, the home is read again and again.
    pub problems: Vec<String>,
    /// Lines for the banner that reading again at once would not change.
    pub notices: Vec<String>,
    pub schedule: RefreshSchedule,
}

/// The reasons to read the home again although nothing in it has changed.
#[derive(Default)]
pub struct RefreshSchedule {
    /// The earliest time at which the clock alone changes what is shown.
    pub deadline: Option<Timestamp>,
    /// Reading failed or found work unfinished, so it is repeated at every opportunity.
    pub needs_retry: bool,
    /// Hooks are waiting for decisions. A dead hook causes no file event, so poll for it.
    pub has_waiting_hooks: bool,
}

impl Refresh<'_> {
    /// Returns the value that was read. An error goes to the banner, and gives the default.
    pub fn or_report<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.problems.push(format!("{error:#}"));
            T::default()
        })
    }

    /// Asks for another refresh at `time` or sooner.
    pub fn repeat_at(&mut self, time: Timestamp) {
        let earliest = self.schedule.deadline.map_or(time, |other| other.min(time));
        self.schedule.deadline = Some(earliest);
    }
}
