//! Records how a call ended. Of its output, only the exit code is kept.

use anyhow::Result;

use super::call_report::{CallReport, JobNotice};
use super::{answered, sighting};
use crate::base::model::Actor;
use crate::base::model::gate::HostCall;
use crate::base::model::timeline::{CallKey, CallOutcome, CallRecord, CallResult};
use crate::domain::gate::host_prompts::TerminalAnswer;
use crate::domain::sessions::timeline;
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

const REFUSED_BY_HOST: &str = "its host did not let it run";

pub fn record(tx: &Tx, call: &HostCall, report: CallReport) -> Result<()> {
    let key = sighting::key_of(call)?;
    if report == CallReport::Refused {
        return record_refusal(tx, call, key);
    }
    // This is read first, because the report also settles a question that was open at the terminal.
    let open_call = timeline::find_open(tx, &call.session, key.clone())?;
    answered::record(tx, call, TerminalAnswer::Yes)?;
    if report == CallReport::Interrupted {
        tx.drop_turn(&call.session)?;
    }
    // A call that the owner denied too late has only now been opened again.
    let open_call = match open_call {
        None => timeline::find_open(tx, &call.session, key)?,
        found => found,
    };
    let Some(open_call) = open_call else {
        return Ok(());
    };
    tx.touch_agent_session(&call.session)?;
    match report {
        CallReport::Ended {
            result,
            changed_files,
        } => {
            let files = sighting::full_paths(call, changed_files.iter().map(String::as_str));
            timeline::add_changed_files(tx, &open_call, files)?;
            finish(tx, &call.actor(), &open_call, result)
        }
        CallReport::Interrupted => finish(tx, &call.actor(), &open_call, CallResult::FAILED),
        CallReport::InBackground => timeline::leave_running(tx, &open_call),
        CallReport::Refused => Ok(()),
    }
}

/// Gives the call that started a job in the background the result of that job.
pub fn record_job(tx: &Tx, by: &Actor, session: &str, notice: JobNotice) -> Result<()> {
    let key = CallKey {
        host_id: Some(notice.call_id),
        digest: String::new(),
    };
    match (timeline::find_open(tx, session, key)?, notice.report) {
        (Some(call), CallReport::Ended { result, .. }) => finish(tx, by, &call, result),
        _ => Ok(()),
    }
}

fn record_refusal(tx: &Tx, call: &HostCall, key: CallKey) -> Result<()> {
    answered::record(tx, call, TerminalAnswer::No)?;
    // A call that nobody has decided yet has a hook that waits, and that one records the refusal.
    let open_call = timeline::find_open(tx, &call.session, key)?;
    if open_call.is_some_and(|it| it.decision.by.is_some()) {
        answered::audit(tx, call, TerminalAnswer::No, REFUSED_BY_HOST)?;
    }
    Ok(())
}

fn finish(tx: &Tx, by: &Actor, call: &CallRecord, result: CallResult) -> Result<()> {
    let result = timeline::finish(tx, call, result)?;
    let error = match result.exit_code {
        Some(code) => format!("exit {code}"),
        None => "the host reported a failure".to_owned(),
    };
    let attempt = Attempt {
        duration: result.duration.unwrap_or_default(),
        error: (result.outcome == CallOutcome::Failed).then_some(error),
    };
    let event = AuditEvent::ToolResult {
        call_number: call.number,
        tool: call.details.tool.clone(),
        call: call.details.summary.clone(),
        project: tx.agent_session(&call.session)?.and_then(|it| it.project),
        effect: call.details.effect,
        outcome: result.outcome,
        exit_code: result.exit_code,
    };
    tx.record_attempt(by, event, attempt)?;
    Ok(())
}
