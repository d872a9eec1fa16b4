//! Records how a call ended. Of its output, only the exit code is kept.

use anyhow::Result;

use super::sighting;
use crate::base::model::gate::HostCall;
use crate::base::model::timeline::{CallOutcome, CallResult};
use crate::domain::sessions::timeline;
use crate::store::Store;
use crate::store::audit::{Attempt, AuditEvent};

pub fn record(store: &Store, call: &HostCall, result: CallResult) -> Result<()> {
    let key = sighting::key_of(call)?;
    store.write(|tx| {
        let Some(ended) = timeline::record_result(tx, &call.session, key, result)? else {
            return Ok(());
        };
        tx.touch_agent_session(&call.session)?;
        let session = tx.agent_session(&call.session)?;
        let error = match result.exit_code {
            Some(code) => format!("exit {code}"),
            None => "the host reported a failure".to_owned(),
        };
        let attempt = Attempt {
            duration: ended.result.and_then(|it| it.duration).unwrap_or_default(),
            error: (result.outcome == CallOutcome::Failed).then_some(error),
        };
        let event = AuditEvent::ToolResult {
            call_number: ended.number,
            tool: ended.details.tool,
            call: ended.details.summary,
            project: session.and_then(|it| it.project),
            effect: ended.details.effect,
            outcome: result.outcome,
            exit_code: result.exit_code,
        };
        tx.record_attempt(&call.actor(), event, attempt)?;
        Ok(())
    })
}
