//! The words in which every front end says who decided a call, and how it ended.

use std::time::Duration;

use super::Tone;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::timeline::{CallDecision, CallOutcome, CallRecord, CallResult};

/// Such as "allowed by a rule" or "denied by you".
pub fn describe_decision(decision: &CallDecision, has_open_card: bool) -> &'static str {
    use {SettledBy::*, Verdict::*};
    match (decision.verdict, decision.by) {
        (Ask, _) if has_open_card => "waiting for you",
        (Ask, _) if decision.is_left_to_host => "left to its host",
        (Ask, Some(Host)) => "asked at its terminal",
        (Ask, _) | (_, None) => "not answered",
        (Allow, Some(Policy)) if decision.rule.is_some() => "allowed by a rule",
        (Allow, Some(Policy | Halt | Timeout)) => "allowed",
        (Allow, Some(Trust)) => "allowed on trust",
        (Allow, Some(Owner | EarlierAnswer)) => "allowed by you",
        (Allow, Some(Classifier)) => "allowed by the classifier",
        (Allow, Some(Host)) if decision.is_left_to_host => "allowed by its host",
        (Allow, Some(Host)) => "allowed at its terminal",
        (Deny, Some(Policy)) if decision.rule.is_some() => "denied by a rule",
        (Deny, Some(Policy | Trust | EarlierAnswer)) => "denied",
        (Deny, Some(Owner)) => "denied by you",
        (Deny, Some(Classifier)) => "denied by the classifier",
        (Deny, Some(Host)) if decision.is_left_to_host => "refused by its host",
        (Deny, Some(Host)) => "refused at its terminal",
        (Deny, Some(Halt)) => "denied: halted",
        (Deny, Some(Timeout)) => "denied: no answer",
    }
}

/// Such as "ok" or "failed, exit 1".
pub fn describe_result(result: &CallResult) -> String {
    match (result.outcome, result.exit_code) {
        (CallOutcome::Failed, Some(code)) => format!("failed, exit {code}"),
        (CallOutcome::Unknown, _) => "outcome unknown".to_owned(),
        (outcome, _) => outcome.to_string(),
    }
}

/// Such as `83 ms`, `8.2 s` or `4m 10s`.
pub fn describe_run_time(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        1..60 => format!("{:.1} s", duration.as_secs_f32()),
        seconds => format!("{}m {:02}s", seconds / 60, seconds % 60),
    }
}

/// One character for where a call stands, and its tone.
pub fn sign_of(call: &CallRecord) -> (&'static str, Tone) {
    match call.result.map(|result| result.outcome) {
        Some(CallOutcome::Ok) => ("✓", Tone::Plain),
        Some(CallOutcome::Failed) => ("✗", Tone::Bad),
        Some(CallOutcome::Unknown) => ("·", Tone::Plain),
        None if call.decision.verdict == Verdict::Deny => ("⊘", Tone::Warning),
        None if call.has_open_card || call.is_asked_at_terminal() => ("?", Tone::Warning),
        // Its hook has gone without an answer.
        None if call.decision.by.is_none() => ("·", Tone::Plain),
        None => ("…", Tone::Plain),
    }
}

/// Says all that is known about a call but the call itself: "routine, allowed, ok, 8.2 s".
pub fn describe_course(call: &CallRecord) -> String {
    let mut parts = Vec::from_iter(call.details.effect.map(|effect| effect.to_string()));
    parts.push(describe_decision(&call.decision, call.has_open_card).to_owned());
    if let Some(result) = &call.result {
        parts.push(describe_result(result));
        parts.extend(result.duration.map(describe_run_time));
    }
    parts.join(", ")
}
