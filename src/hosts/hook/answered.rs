//! Takes note that the user has answered at the host's own prompt.

use std::time::Duration;

use anyhow::Result;

use super::gate::audit_call;
use super::sighting;
use crate::base::model::gate::{HostCall, SettledBy};
use crate::base::model::timeline::CallDecision;
use crate::base::model::{RequestStatus, Timestamp};
use crate::domain::gate::host_prompts::{self, TerminalAnswer};
use crate::domain::gate::policy::Ruling;
use crate::domain::requests::queue;
use crate::domain::sessions::timeline;
use crate::store::{Store, Tx};

/// Closes the call's card if it is still open, and sees to it that the audit log has the answer.
/// Does nothing for a call that the host did not ask about.
pub fn record(store: &Store, call: &HostCall, answer: TerminalAnswer) -> Result<()> {
    // Most calls were never put to the user, and those cost no write.
    if store.host_prompts(&call.session)?.is_empty() {
        return Ok(());
    }
    store.write(|tx| {
        let Some(stored) = host_prompts::find_answered(tx, call)? else {
            return Ok(());
        };
        tx.remove_host_prompt(stored.id)?;
        if !stored.prompt.is_certain {
            return Ok(());
        }
        let Some(request_id) = &stored.prompt.request_id else {
            return audit(tx, call, answer, answer.describe());
        };

        // If this closes the card, the hook that waits for it writes the audit entry.
        host_prompts::close_card(tx, request_id, answer)?;
        let request = queue::find(tx, request_id)?;
        if request.status == RequestStatus::Expired {
            audit(tx, call, answer, answer.describe())?;
        } else if request.status != answer.status() {
            let reason = answer.describe_overruling(&request);
            // A denied call is closed to later events, and this one has to be found again.
            if let Some(number) = request.payload.call().and_then(|it| it.call_number) {
                tx.set_call_decision(number, &decision_of(answer))?;
            }
            audit(tx, call, answer, &reason)?;
        }
        Ok(())
    })
}

/// Records the answer in the timeline and in the audit log.
pub fn audit(tx: &Tx, call: &HostCall, answer: TerminalAnswer, reason: &str) -> Result<()> {
    let ruling = Ruling::without_segments(answer.verdict(), reason.to_owned());
    let decision = decision_of(answer);
    let number = timeline::record_decision(tx, sighting::of(call, None, true)?, &decision)?;
    audit_call(tx, call, number, &ruling, SettledBy::Host, Duration::ZERO)
}

fn decision_of(answer: TerminalAnswer) -> CallDecision {
    CallDecision {
        verdict: answer.verdict(),
        by: Some(SettledBy::Host),
        at: Timestamp::now(),
        ..CallDecision::default()
    }
}
