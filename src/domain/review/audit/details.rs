//! Says all that the log has about one row: first in words, and then as its own lines.

use std::time::Duration;

use super::row::decided;
use super::summary::describe_end;
use super::{KnownSessions, LogRow, summarize_entry};
use crate::base::model::gate::SettledBy;
use crate::base::model::timeline::CallDecision;
use crate::base::model::{Timestamp, short_id};
use crate::base::text::escape;
use crate::domain::review::call_words::{describe_decision, describe_run_time};
use crate::store::audit::{AuditEntry, AuditEvent};

impl LogRow {
    /// The lines are escaped. Only headings start at the margin, so no outside text passes for one.
    pub fn details(&self, sessions: &KnownSessions, now: Timestamp) -> Vec<String> {
        let mut page = DetailPage::default();
        let entry = self.first();
        let words = self.words(sessions, now);
        if let (Some(call), Some(course)) = (&self.call, &words.course) {
            page.heading("Call");
            page.text(&call.summary);
            if call.whole_text.is_none() {
                page.text("(The log may have only the start of it.)");
            }
            page.heading("About it");
            page.field("Decision", &course.decision);
            page.field("Outcome", &course.outcome);
            page.field("Ran for", &course.run_time);
            page.field("Effect", call.effect.map_or("", <&str>::from));
            page.field("It does", &call.description);
            page.field("Folder", call.folder.as_deref().unwrap_or_default());
        } else {
            page.heading("Entry");
            page.field("What", &entry.tool);
            page.field("Summary", &words.summary);
            page.field("Error", entry.error.as_deref().unwrap_or_default());
            page.field("By", entry.actor.as_deref().unwrap_or_default());
            page.field("Through", &entry.source);
            let duration = Duration::from_millis(entry.duration_ms);
            if !duration.is_zero() {
                page.field("Took", &describe_run_time(duration));
            }
        }
        page.field("Project", self.project(sessions).unwrap_or_default());
        page.field("Session", self.session().unwrap_or_default());
        if self.call.is_some() {
            page.heading("Steps");
            for entry in &self.entries {
                page.step(entry);
            }
        }

        page.heading("In the log");
        for entry in &self.entries {
            let json = serde_json::to_string_pretty(entry);
            let json = escape::block(&json.unwrap_or_else(|error| error.to_string()));
            page.lines.extend(json.lines().map(str::to_owned));
        }
        page.lines
    }
}

#[derive(Default)]
struct DetailPage {
    lines: Vec<String>,
}

impl DetailPage {
    fn heading(&mut self, title: &str) {
        if !self.lines.is_empty() {
            self.lines.push(String::new());
        }
        self.lines.push(title.to_owned());
    }

    fn text(&mut self, text: &str) {
        let escaped = escape::block(text);
        let indented = escaped.lines().map(|line| format!("  {line}"));
        self.lines.extend(indented);
    }

    /// A field without a value is left out.
    fn field(&mut self, label: &str, value: &str) {
        if !value.is_empty() {
            let value = escape::line(value);
            self.lines.push(format!("  {label:<9} {value}"));
        }
    }

    fn step(&mut self, entry: &AuditEntry) {
        let actor = entry.actor.as_deref().unwrap_or("someone");
        let answered = |verb: &str| format!("{verb} by {actor} via {}", entry.source);
        let (what, reason) = match entry.event() {
            Some(AuditEvent::ToolCall {
                decision,
                settled_by,
                is_left_to_host,
                reason,
                ..
            }) => {
                let decision = CallDecision {
                    is_left_to_host,
                    ..decided(decision, Some(settled_by))
                };
                let mut what = describe_decision(&decision, false).to_owned();
                if settled_by == SettledBy::Policy {
                    what.push_str(" by the policy");
                }
                (format!("the gate: {what}"), Some(reason))
            }
            Some(AuditEvent::RequestCreated { request, .. }) => (
                format!("put to you as request {}", short_id(&request.id)),
                None,
            ),
            Some(AuditEvent::RequestApproved(answer)) => (answered("approved"), answer.reason),
            Some(AuditEvent::RequestDenied(answer)) => (answered("denied"), answer.reason),
            Some(AuditEvent::RequestExpired(answer)) => {
                ("the request expired".to_owned(), answer.reason)
            }
            // It says no more than the approval before it.
            Some(AuditEvent::RequestOutcome { .. }) if entry.success => return,
            Some(AuditEvent::ToolResult {
                outcome, exit_code, ..
            }) => {
                let end = describe_end(entry, outcome, exit_code);
                (format!("its host reported the end: {end}"), None)
            }
            _ => (format!("{} {}", entry.tool, summarize_entry(entry)), None),
        };
        self.field(&entry.timestamp.local("%H:%M:%S"), &what);
        self.field("", &reason.unwrap_or_default());
    }
}
