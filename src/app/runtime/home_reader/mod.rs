//! Reads the home for the console: snapshots, cards, the panels' queries and the audit log.

mod audit;

use std::time::Duration;

use anyhow::Result;

use self::audit::AuditReader;
use super::EventSender;
use crate::app::command::authenticate;
use crate::app::event::{ConsoleEvent, HomeSnapshot, ReadRequest};
use crate::app::loader::{Refresh, RefreshSchedule};
use crate::app::panels::Loaders;
use crate::app::panels::audit::AuditNews;
use crate::app::state::HomeOverview;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::review::{self, Card};
use crate::owner::{self, NotOwner};

/// Budgets start again at midnight, with no commit to say so.
const LIMITS_CHECK_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct HomeReader {
    loaders: Loaders,
    audit: AuditReader,
    /// Why the audit log could not be read the last time.
    audit_problem: Option<String>,
    /// When the last snapshot should be followed by another.
    pub schedule: RefreshSchedule,
}

impl HomeReader {
    /// Sends the answer to a request, and then `ReadFinished`. The answer to a search of the audit
    /// log comes later, from another thread.
    pub fn answer(&mut self, request: ReadRequest, context: &Context, events: &EventSender) {
        match request {
            ReadRequest::Card(item) => {
                let row = item.inner();
                let card = row
                    .load_card(context)
                    .unwrap_or_else(|error| Card::unreadable(context, row.request(), &error));
                events.send(ConsoleEvent::CardLoaded(item, card.into()));
            }
            ReadRequest::Panel(query) => self.loaders.answer(query, context, events),
            ReadRequest::AuditSearch(request) => {
                self.audit.search(*request, context.store.file(), events)
            }
        }
        events.send(ConsoleEvent::ReadFinished);
    }

    /// Reads everything that the console always shows. What fails becomes a line in the banner,
    /// after the `problems` that are known already.
    pub fn snapshot(&mut self, context: &Context, mut problems: Vec<String>) -> HomeSnapshot {
        problems.extend(self.audit_problem.clone());
        let redactor = context.redactor().unwrap_or_else(|error| {
            problems.push(format!("{error:#}"));
            Redactor::default()
        });
        let config = context.config();
        let mut refresh = Refresh {
            context,
            config: config.as_ref().ok(),
            redactor: &redactor,
            now: Timestamp::now(),
            problems,
            notices: Vec::new(),
            schedule: RefreshSchedule::default(),
        };
        read_limits(&mut refresh);
        let panels = self.loaders.load(&mut refresh);
        let status = read_status(&mut refresh, &config);
        refresh.schedule.needs_retry |= !refresh.problems.is_empty();
        self.schedule = refresh.schedule;
        HomeSnapshot {
            status,
            panels,
            files_changed: false,
        }
    }

    pub fn has_audit_problem(&self) -> bool {
        self.audit_problem.is_some()
    }

    /// Returns the new entries, if there are any. A failure appears in the next snapshot.
    pub fn read_audit(&mut self, context: &Context) -> Option<AuditNews> {
        let result = self.audit.poll(context);
        self.audit_problem = result.as_ref().err().map(|error| format!("{error:#}"));
        result.ok()?
    }
}

/// Adds a halt and the spent budgets to the banner.
fn read_limits(refresh: &mut Refresh) {
    let Some(config) = refresh.config else {
        return;
    };
    let limits = refresh.or_report(review::describe_active_limits(refresh.context, config));
    if !limits.is_empty() {
        refresh.repeat_at(refresh.now.plus(LIMITS_CHECK_INTERVAL));
    }
    refresh.notices.extend(limits);
}

/// This comes last, because it gathers the banner from all that was read before.
fn read_status(refresh: &mut Refresh, config: &Result<Config>) -> HomeOverview {
    let context = refresh.context;
    let mut status = HomeOverview {
        is_halted: refresh.or_report(context.store.halt()).is_some(),
        ..HomeOverview::default()
    };
    let mut read_only_reason = None;
    match config {
        Ok(config) => {
            status.config = config.clone();
            if let Err(error) = authenticate(context) {
                status.is_locked = matches!(error.downcast_ref(), Some(NotOwner::Locked));
                read_only_reason = Some(format!("{error:#}"));
            }
        }
        Err(error) => read_only_reason = Some(format!("{error:#}")),
    }
    if let Err(loss) = context.store.file().check() {
        // Every other problem follows from this one.
        refresh.problems = vec![format!("{loss:#}")];
        return HomeOverview {
            config: status.config,
            read_only_reason: refresh.problems.first().cloned(),
            ..HomeOverview::default()
        };
    }
    if let Some(locks_at) = owner::unlocked_until() {
        refresh.repeat_at(locks_at);
    }

    let redactor = refresh.redactor;
    status.read_only_reason = read_only_reason.map(|reason| redactor.mask(&reason).into_inner());
    status.problems = banner_lines(refresh);
    // Broken settings are both a problem and the reason to be read-only. Once is enough.
    let reason = status.read_only_reason.as_ref();
    status.problems.retain(|problem| Some(problem) != reason);
    status.problems.dedup();
    status
}

fn banner_lines(refresh: &mut Refresh) -> Vec<String> {
    let failing_jobs = refresh.or_report(refresh.context.store.failing_jobs());
    let config_warnings = owner::config_warnings(refresh.context);
    let groups = [
        &refresh.notices,
        &refresh.problems,
        &failing_jobs,
        &config_warnings,
    ];
    let lines = groups.into_iter().flatten();
    lines
        .map(|line| refresh.redactor.mask(line).into_inner())
        .collect()
}
