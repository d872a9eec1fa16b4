//! What the gate stores about a call once it is settled.

use std::time::Duration;

use anyhow::Result;

use super::{Gate, Settlement};
use crate::base::model::Timestamp;
use crate::base::model::classifier::SessionNoteKind;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{CallAction, HostCall, SettledBy, Verdict};
use crate::base::model::session::HostPrompt;
use crate::base::model::timeline::CallDecision;
use crate::domain::gate::classifier::capture;
use crate::domain::gate::host_prompts;
use crate::domain::gate::policy::Ruling;
use crate::domain::requests::halt;
use crate::domain::sessions::{self, timeline};
use crate::hosts::hook::event::HookEvent;
use crate::hosts::hook::sighting;
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

/// Where routine calls are not audited, one of them this often shows that the session is alive.
const LAST_SEEN_PRECISION: Duration = Duration::from_mins(1);

impl Gate<'_> {
    /// Stores everything in one transaction, so that a call costs one write to the disk.
    pub(super) fn record(&self, settlement: &Settlement, duration: Duration) -> Result<()> {
        let is_audited = self.config.security.audit_log || !settlement.is_routine();
        if !is_audited && !self.has_news_for_session() {
            return Ok(());
        }
        self.context.store.write(|tx| {
            if settlement.call_number.is_some() {
                // It has waited, and its turn may be over by now.
                tx.touch_agent_session(&self.call.session)?;
            } else {
                self.mark_working(tx)?;
            }
            if is_audited && !self.is_overruled_at_terminal(tx, settlement)? {
                let number = self.update_timeline(tx, settlement)?;
                let Settlement { ruling, by, .. } = settlement;
                audit_call(tx, self.call, number, ruling, *by, duration)?;
            }
            // A permission request is about a call that has been through the gate already.
            if self.format.event == HookEvent::BeforeTool {
                self.record_first_sight(tx, settlement)?;
                self.prepare_for_later_events(tx, settlement)?;
            }
            if settlement.was_approved() {
                // A halt that began after the approval still stops the call.
                halt::refuse_if_session_halted(tx, &self.call.session)?;
            }
            Ok(())
        })
    }

    /// Whether the host has reported another answer from its own prompt while this hook waited. That
    /// is the one that the host acted on, and it is on record already.
    fn is_overruled_at_terminal(&self, tx: &Tx, settlement: &Settlement) -> Result<bool> {
        let Some(number) = settlement
            .call_number
            .filter(|_| self.is_permission_request())
        else {
            return Ok(false);
        };
        Ok(tx.call(number)?.is_some_and(|call| {
            let CallDecision { by, verdict, .. } = call.decision;
            by == Some(SettledBy::Host)
                && ![Verdict::Ask, settlement.ruling.verdict].contains(&verdict)
        }))
    }

    /// Returns the call's number, unless it belongs to no session.
    fn update_timeline(&self, tx: &Tx, settlement: &Settlement) -> Result<Option<i64>> {
        let decision = CallDecision {
            verdict: settlement.ruling.verdict,
            by: Some(settlement.by),
            at: Timestamp::now(),
            is_left_to_host: settlement.ruling.is_left_to_host,
            rule: settlement.matched_rules().next().cloned(),
            request_id: None,
        };
        if let Some(number) = settlement.call_number {
            tx.set_call_decision(number, &decision)?;
            return Ok(Some(number));
        }
        let is_repeat = self.is_permission_request() || settlement.by == SettledBy::EarlierAnswer;
        let sighting = sighting::of(self.call, judged_effect(&settlement.ruling), is_repeat)?;
        timeline::record_decision(tx, sighting, &decision)
    }

    /// Records that the call is about to get a card, and returns its number.
    pub(super) fn record_waiting(&self, tx: &Tx, ruling: &Ruling) -> Result<Option<i64>> {
        self.mark_working(tx)?;
        let is_repeat = self.is_permission_request();
        let sighting = sighting::of(self.call, judged_effect(ruling), is_repeat)?;
        timeline::record_decision(tx, sighting, &CallDecision::waiting(None))
    }

    /// A call starts a turn, unless nothing would end that: a subagent may outlast its agent's
    /// turn, and so may this hook.
    fn mark_working(&self, tx: &Tx) -> Result<()> {
        let id = &self.call.session;
        let was_in_turn = self.session.is_some_and(|it| it.working_since.is_some());
        if was_in_turn || self.call.subagent.is_some() {
            tx.touch_agent_session(id)
        } else {
            tx.mark_working(id)
        }
    }

    fn has_news_for_session(&self) -> bool {
        let is_stale = |seen_at| Timestamp::now().since(seen_at) >= LAST_SEEN_PRECISION;
        self.call.action == CallAction::Own
            || self.call.action.asks_user()
            || self.session.is_some_and(|it| it.working_since.is_none())
            || self.session.is_some_and(|it| is_stale(it.last_seen_at))
    }

    /// Counts the rules' hits, and adds the call to the history that the classifier sees.
    fn record_first_sight(&self, tx: &Tx, settlement: &Settlement) -> Result<()> {
        for rule in settlement.matched_rules() {
            tx.count_rule_hit(rule)?;
        }

        let action = &self.call.action;
        let is_repeat = settlement.by == SettledBy::EarlierAnswer;
        let is_relevant =
            !matches!(action, CallAction::Own | CallAction::Inert) && !action.asks_user();
        if self.config.classifier.enabled && is_relevant && !is_repeat {
            let summary = self.call.summary();
            capture::save_note(tx, &self.call.session, SessionNoteKind::Call, &summary)?;
        }
        Ok(())
    }

    /// Leaves what the next hook for this call, or the MCP server, has to know about it.
    fn prepare_for_later_events(&self, tx: &Tx, settlement: &Settlement) -> Result<()> {
        let call = self.call;
        if settlement.was_approved() {
            let is_from_owner = settlement.by == SettledBy::Owner;
            let call_id = call.call_id.as_deref();
            return tx.add_pass(&call.digest()?, call_id, &self.route, is_from_owner);
        }
        if call.action == CallAction::Own
            && let Some(hash) = self.payload.own_call_hash(self.format.host)?
        {
            return sessions::announce(tx, &call.session, &hash);
        }
        let is_certain = !settlement.ruling.is_left_to_host;
        let will_host_ask = settlement.ruling.verdict == Verdict::Ask
            || (settlement.is_allowed() && call.action.asks_user());
        // A question that may never come is worth a record only for the classifier's advice.
        if will_host_ask && (is_certain || settlement.advice.is_some()) {
            let prompt = HostPrompt {
                session: call.session.clone(),
                digest: call.digest()?,
                call_id: call.call_id.clone(),
                advice: settlement.advice.clone(),
                request_id: None,
                is_certain,
            };
            host_prompts::add(tx, prompt)?;
        }
        Ok(())
    }
}

/// The call's effect, unless the policy did not judge it.
fn judged_effect(ruling: &Ruling) -> Option<Effect> {
    (!ruling.description.is_empty()).then_some(ruling.effect)
}

/// Writes the audit entry that says what became of a call.
pub fn audit_call(
    tx: &Tx,
    call: &HostCall,
    call_number: Option<i64>,
    ruling: &Ruling,
    settled_by: SettledBy,
    duration: Duration,
) -> Result<()> {
    let event = AuditEvent::ToolCall {
        host: call.host.clone(),
        tool: call.tool.clone(),
        call: call.summary(),
        cwd: call.cwd.clone(),
        sandbox_escape: call.sandbox_escape.clone(),
        unknown_fields: call.unknown_fields.clone(),
        effect: judged_effect(ruling),
        call_number,
        project: tx.agent_session(&call.session)?.and_then(|it| it.project),
        description: ruling.description.clone(),
        is_left_to_host: ruling.is_left_to_host,
        decision: ruling.verdict,
        settled_by,
        reason: ruling.reason.clone(),
    };
    let attempt = Attempt {
        duration,
        error: None,
    };
    tx.record_attempt(&call.actor(), event, attempt)?;
    Ok(())
}
