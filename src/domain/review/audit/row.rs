//! Folds the lines about one call into one row. Any other line is a row by itself.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::KnownSessions;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::session::folder_name;
use crate::base::model::timeline::{CallDecision, CallResult};
use crate::base::model::{Source, Timestamp};
use crate::domain::gate::pending_calls::flag_escape;
use crate::store::audit::{AuditEntry, AuditEvent, AuditedRequest, LineOrigin, LoggedCallId};

/// A call has a handful of lines. Beyond this many, a new one takes the place of the last.
const MAX_LINES_OF_A_CALL: usize = 32;

pub struct LogRow {
    /// Sorts the row among the others, and stays the same while lines are added to it.
    pub position: u64,
    /// Masked, oldest first, and never empty.
    pub entries: Vec<AuditEntry>,
    pub(super) origin: LineOrigin,
    pub(super) call: Option<FoldedCall>,
}

/// What the lines so far say about a call.
#[derive(Default)]
pub(super) struct FoldedCall {
    /// The command, or the tool and its targets, after a word on any way out of the sandbox.
    pub summary: String,
    /// The call exactly as it was made. Only the gate's own line has that.
    pub whole_text: Option<String>,
    pub folder: Option<String>,
    pub effect: Option<Effect>,
    pub description: String,
    /// `None` if the line with the decision is not among those that were read.
    pub decision: Option<CallDecision>,
    /// Set while no line says that the call's card was closed.
    pub card_expires_at: Option<Timestamp>,
    pub request_id: Option<String>,
    pub result: Option<CallResult>,
}

impl LogRow {
    fn new(position: u64, entry: AuditEntry) -> Self {
        // The calls of older releases have no number.
        let is_call = entry.call_id().is_some()
            || (entry.is_genuine() && matches!(entry.event(), Some(AuditEvent::ToolCall { .. })));
        let mut row = Self {
            position,
            entries: Vec::new(),
            origin: entry.origin(),
            call: is_call.then(FoldedCall::default),
        };
        row.add(entry);
        row
    }

    fn add(&mut self, entry: AuditEntry) {
        if let Some(call) = &mut self.call {
            call.apply(&entry);
        }
        self.entries.truncate(MAX_LINES_OF_A_CALL - 1);
        self.entries.push(entry);
    }

    pub fn first(&self) -> &AuditEntry {
        &self.entries[0]
    }

    pub fn session(&self) -> Option<&str> {
        self.origin.session.as_deref()
    }

    /// The path of the row's project.
    pub(super) fn project<'a>(&'a self, sessions: &'a KnownSessions) -> Option<&'a str> {
        let of_session = || sessions.project_of(self.session()?);
        self.origin.project.as_deref().or_else(of_session)
    }

    /// What to search for in order to see the row's project: its name, or else the call's folder.
    pub fn project_to_search<'a>(&'a self, sessions: &'a KnownSessions) -> Option<&'a str> {
        let name = self.project(sessions).map(folder_name);
        name.or(self.origin.folder.as_deref())
    }

    /// The whole command of a call, or else the id of the request or the session. A command that
    /// was cut short is never given out, because it could do something else.
    pub fn text_to_copy(&self) -> Option<&str> {
        let entry = self.first();
        let wanted = match &self.call {
            Some(call) => call.whole_text.as_ref().or(call.request_id.as_ref()),
            None => None,
        };
        let request_id = entry.output["requestId"].as_str();
        let id = request_id.or(entry.input["id"].as_str());
        wanted.map(String::as_str).or(id).or(self.session())
    }
}

impl FoldedCall {
    fn apply(&mut self, entry: &AuditEntry) {
        self.effect = self.effect.max(entry.effect());
        match entry.event() {
            Some(AuditEvent::ToolCall {
                call,
                cwd,
                sandbox_escape,
                description,
                is_left_to_host,
                decision,
                settled_by,
                ..
            }) => {
                self.summary = flag_escape(call.clone(), sandbox_escape.as_ref());
                self.whole_text = Some(call).filter(|_| !entry.is_truncated());
                self.folder = Some(cwd);
                if !description.is_empty() {
                    self.description = description;
                }
                self.decision = Some(CallDecision {
                    is_left_to_host,
                    ..decided(decision, Some(settled_by))
                });
            }
            Some(AuditEvent::RequestCreated {
                request,
                expires_at,
            }) => {
                self.note_request(request);
                self.card_expires_at = Some(expires_at);
                self.decision = Some(decided(Verdict::Ask, None));
            }
            Some(AuditEvent::RequestApproved(answer)) => {
                self.close_card(answer.request, Verdict::Allow, Some(answered_by(entry)));
            }
            Some(AuditEvent::RequestDenied(answer)) => {
                self.close_card(answer.request, Verdict::Deny, Some(answered_by(entry)));
            }
            Some(AuditEvent::RequestExpired(answer)) => {
                self.close_card(answer.request, Verdict::Ask, None);
            }
            Some(
                AuditEvent::RequestRepeated { request, .. }
                | AuditEvent::RequestOutcome { request, .. },
            ) => self.note_request(request),
            Some(AuditEvent::ToolResult {
                call,
                outcome,
                exit_code,
                ..
            }) => {
                self.note_summary(call);
                let duration = Duration::from_millis(entry.duration_ms);
                self.result = Some(CallResult {
                    outcome,
                    exit_code,
                    duration: Some(duration).filter(|it| !it.is_zero()),
                });
            }
            _ => {}
        }
    }

    fn close_card(&mut self, request: AuditedRequest, verdict: Verdict, by: Option<SettledBy>) {
        self.note_request(request);
        self.card_expires_at = None;
        self.decision = Some(decided(verdict, by));
    }

    fn note_request(&mut self, request: AuditedRequest) {
        self.note_summary(request.summary);
        self.request_id = Some(request.id);
    }

    /// These summaries are cut to one line, so they serve only until the gate's own line comes.
    fn note_summary(&mut self, summary: String) {
        if self.summary.is_empty() {
            self.summary = summary;
        }
    }
}

pub(super) fn decided(verdict: Verdict, by: Option<SettledBy>) -> CallDecision {
    CallDecision {
        verdict,
        by,
        ..CallDecision::default()
    }
}

fn answered_by(entry: &AuditEntry) -> SettledBy {
    match entry.source.parse() {
        Ok(Source::Terminal) => SettledBy::Host,
        // mudpuppy itself closes a card when a new rule covers the call.
        Ok(Source::System) => SettledBy::Policy,
        _ => SettledBy::Owner,
    }
}

/// Rows in the order of their first lines.
#[derive(Default)]
pub struct LogRows {
    rows: VecDeque<LogRow>,
    positions_of_calls: HashMap<LoggedCallId, u64>,
}

impl LogRows {
    /// Adds a masked entry, whose position is after all before it. Returns the row that has it.
    pub fn add(&mut self, position: u64, entry: AuditEntry) -> &LogRow {
        let row_position = match entry.call_id() {
            Some(call) => *self.positions_of_calls.entry(call).or_insert(position),
            None => position,
        };
        let index = self.rows.partition_point(|row| row.position < row_position);
        match self.rows.get_mut(index) {
            Some(row) => row.add(entry),
            None => self.rows.push_back(LogRow::new(position, entry)),
        }
        &self.rows[index]
    }

    pub fn remove_oldest(&mut self) -> Option<LogRow> {
        let row = self.rows.pop_front()?;
        if let Some(call) = row.first().call_id() {
            self.positions_of_calls.remove(&call);
        }
        Some(row)
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &LogRow> {
        self.rows.iter()
    }
}
