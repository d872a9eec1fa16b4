//! Puts a row of the audit log into the words of its columns.

use super::row::{FoldedCall, decided};
use super::{KnownSessions, LogRow, summarize_entry};
use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::session::folder_name;
use crate::base::model::timeline::{CallDecision, CallOutcome, CallResult};
use crate::base::text::one_line;
use crate::domain::review::Tone;
use crate::domain::review::call_words::{describe_decision, describe_result, describe_run_time};

const MAX_CALL_CHARS: usize = 300;
const MAX_NAME_CHARS: usize = 64;

/// The text is masked, but not escaped.
pub struct RowWords {
    pub project: String,
    /// The host of a call, or whoever did something else.
    pub who: String,
    /// The call, or the name of the event or of mudpuppy's tool.
    pub what: String,
    /// What more there is to say about a row that is no call.
    pub summary: String,
    pub is_risky: bool,
    /// `None` for a row that is no call.
    pub course: Option<CallCourse>,
}

/// Who decided a call, and how it ended.
pub struct CallCourse {
    pub decision: String,
    /// Empty for a call that waits, or that never ran.
    pub outcome: String,
    pub run_time: String,
    /// One character for where the call stands.
    pub sign: &'static str,
    pub tone: Tone,
}

impl RowWords {
    /// The call, with a `!` before it if its effect is risky.
    pub fn flagged_call(&self) -> String {
        let flag = if self.is_risky { "! " } else { "" };
        format!("{flag}{}", self.what)
    }
}

impl LogRow {
    pub fn words(&self, sessions: &KnownSessions, now: Timestamp) -> RowWords {
        let entry = self.first();
        let place = self.project(sessions).or(self.origin.folder.as_deref());
        let project = place.map(folder_name).unwrap_or_default().to_owned();
        let Some(call) = &self.call else {
            let actor = entry.actor.as_deref().unwrap_or(&entry.source);
            return RowWords {
                project,
                who: short_actor(actor).to_owned(),
                what: one_line(&entry.tool, MAX_NAME_CHARS),
                summary: summarize_entry(entry),
                is_risky: false,
                course: None,
            };
        };
        let session = self.session().unwrap_or_default();
        let host = session.split_once(':').map(|(host, _)| host);
        let host = entry.input["host"].as_str().or(host).unwrap_or_default();
        // The end of a call without a number is never reported.
        let may_still_end =
            entry.call_id().is_some() && sessions.is_in_open_turn(session, entry.timestamp);
        RowWords {
            project,
            who: host.to_owned(),
            what: one_line(&call.summary, MAX_CALL_CHARS),
            summary: String::new(),
            is_risky: call.effect.is_some_and(Effect::is_risky),
            course: Some(call.course(may_still_end, now)),
        }
    }
}

/// `agent:claude` is `claude`, and `owner:ada` is `owner`.
fn short_actor(actor: &str) -> &str {
    match actor.split_once(':') {
        Some(("agent", name)) => name,
        Some((role, _)) => role,
        None => actor,
    }
}

impl FoldedCall {
    fn course(&self, may_still_end: bool, now: Timestamp) -> CallCourse {
        let mut decision = self.decision.clone();
        if let Some(decision) = &mut decision
            && self.result.is_some()
            && decision.verdict == Verdict::Ask
        {
            // It has run, so its host or that host's user has allowed it.
            *decision = CallDecision {
                is_left_to_host: decision.is_left_to_host,
                ..decided(Verdict::Allow, Some(SettledBy::Host))
            };
        }
        let has_open_card = self.card_expires_at.is_some_and(|expiry| now < expiry);
        let (outcome, sign, tone) = match (&self.result, &decision) {
            (Some(result), _) => ending(result),
            (None, Some(it)) if it.verdict == Verdict::Ask && has_open_card => {
                (String::new(), "?", Tone::Warning)
            }
            (None, Some(it)) if it.verdict == Verdict::Deny || it.by.is_none() => {
                (String::new(), "⊘", Tone::Warning)
            }
            (None, _) if !may_still_end => ending(&CallResult::UNREPORTED),
            (None, Some(it)) if it.verdict == Verdict::Ask && !it.is_left_to_host => {
                (String::new(), "?", Tone::Warning)
            }
            (None, _) => ("no result yet".to_owned(), "…", Tone::Quiet),
        };
        let duration = self.result.and_then(|result| result.duration);
        CallCourse {
            decision: decision.map_or_else(String::new, |it| self.describe(&it, has_open_card)),
            outcome,
            run_time: duration.map(describe_run_time).unwrap_or_default(),
            sign,
            tone,
        }
    }

    /// Where the policy alone decided, nobody can be named, so the effect stands in for that.
    fn describe(&self, decision: &CallDecision, has_open_card: bool) -> String {
        let words = describe_decision(decision, has_open_card);
        match self.effect {
            Some(effect) if decision.by == Some(SettledBy::Policy) => format!("{words}: {effect}"),
            _ => words.to_owned(),
        }
    }
}

/// The words, the sign and the tone of a call that is over.
fn ending(result: &CallResult) -> (String, &'static str, Tone) {
    let words = describe_result(result);
    match result.outcome {
        CallOutcome::Ok => (words, "✓", Tone::Good),
        CallOutcome::Failed => (words, "✗", Tone::Bad),
        CallOutcome::Unknown => (words, "·", Tone::Quiet),
    }
}
