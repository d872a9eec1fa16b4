//! One call's way through the gate: the halt, the policy, the classifier, and then the owner.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Notes;
use super::payload::Moment;
use super::reply::{Answer, Audience};
use crate::base::config::{Config, OnDeny, Unattended};
use crate::base::model::classifier::SessionNoteKind;
use crate::base::model::gate::{CallAction, HostCall, Ruling, SettledBy};
use crate::base::model::{RequestStatus, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::gate::classifier::{ClassifierJob, capture};
use crate::domain::gate::pending_calls;
use crate::domain::gate::policy::{self, PathContext, Verdict, rules};
use crate::domain::requests::halt;
use crate::domain::requests::queue;
use crate::store::audit::{Attempt, AuditEvent};

/// A host's second question about a call follows the first at once.
const PASS_LASTS: Duration = Duration::from_secs(60);

pub struct Gate<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub call: &'a HostCall,
    pub tool_description: Option<&'a str>,
    pub audience: Audience,
    /// Which hook and event this is.
    pub route: String,
    pub notes: &'a Notes,
}

impl Gate<'_> {
    pub fn decide(&self) -> Result<Answer> {
        let (started, store) = (Instant::now(), &self.context.store);
        let places = PathContext::new(&self.context.home, self.config, Path::new(&self.call.cwd));
        let (verdict, by) = match store.halt()? {
            Some(halt) => (
                Verdict::plain(Ruling::Deny, halt.for_agents()),
                SettledBy::Halt,
            ),
            None => match policy::judge(self.call, &places, &rules::in_effect(self.context)) {
                verdict if verdict.decision == Ruling::Ask => self.escalate(verdict, &places)?,
                verdict => (verdict, SettledBy::Policy),
            },
        };
        let reason = escape::line(&one_line(
            &self.context.redactor()?.mask(&verdict.reason),
            4000,
        ))
        .into_owned();
        let rules: Vec<_> = verdict
            .segments
            .iter()
            .filter(|segment| segment.decision == verdict.decision)
            .filter_map(|segment| segment.rule.as_ref())
            .collect();
        let only_reads =
            verdict.decision == Ruling::Allow && by == SettledBy::Policy && rules.is_empty();
        if self.config.security.audit_log || !only_reads {
            store.write(|tx| {
                let event = AuditEvent::ToolCall {
                    host: self.call.host.clone(),
                    tool: self.call.tool.clone(),
                    call: self.call.summary(),
                    cwd: self.call.cwd.clone(),
                    decision: verdict.decision,
                    settled_by: by,
                    reason: reason.clone(),
                };
                let attempt = Attempt {
                    duration: started.elapsed(),
                    error: None,
                };
                tx.record_attempt(&self.call.actor(), event, attempt)?;
                // A host that asks twice has made one call.
                rules
                    .iter()
                    .filter(|_| self.audience.moment == Moment::BeforeTool)
                    .try_for_each(|rule| tx.count_hit(rule))?;
                let is_news = self.audience.moment == Moment::BeforeTool
                    && by != SettledBy::EarlierAnswer
                    && !matches!(self.call.action, CallAction::Own | CallAction::Inert);
                if self.config.classifier.enabled && is_news {
                    capture::note(
                        tx,
                        &self.call.session,
                        SessionNoteKind::Call,
                        &self.call.summary(),
                    )?;
                }
                if matches!(by, SettledBy::Owner | SettledBy::Classifier)
                    && verdict.decision == Ruling::Allow
                {
                    halt::refuse_if_halted(tx)?;
                    tx.add_pass(
                        &self.call.digest()?,
                        self.call.call_id.as_deref(),
                        &self.route,
                    )?;
                }
                Ok(())
            })?;
        }
        Ok(match verdict.decision {
            // `allow` would skip the very question that such a tool puts to the user.
            Ruling::Allow if self.call.action == CallAction::Inert => Answer::NoObjection,
            Ruling::Allow => Answer::Allow(reason),
            Ruling::Ask => Answer::Ask(reason),
            Ruling::Deny => Answer::Deny(reason),
        })
    }

    fn escalate(&self, mut verdict: Verdict, places: &PathContext) -> Result<(Verdict, SettledBy)> {
        let (context, call) = (self.context, self.call);
        if context.store.write(|tx| {
            tx.spend_pass(
                &call.digest()?,
                call.call_id.as_deref(),
                &self.route,
                Timestamp::now().minus(PASS_LASTS),
            )
        })? {
            return Ok((
                Verdict::plain(Ruling::Allow, "this call has just been approved".to_owned()),
                SettledBy::EarlierAnswer,
            ));
        }
        // The wall clock may be set back, and the host's time-out runs all the same.
        let (timeout, began, settings) = (
            self.config.gate.timeout.0,
            Instant::now(),
            &self.config.classifier,
        );
        let (stop, mut advice) = (&StopSignal::on_signals()?, None);
        if settings.enabled
            && verdict
                .concerns()
                .iter()
                .all(|concern| concern.uncovered.is_some())
        {
            let case = ClassifierJob {
                context,
                config: self.config,
                call,
                places,
                tool_description: self.tool_description,
                stop,
            };
            self.notes.expect(case.deadline());
            let given = case.classify()?;
            match given.decision.filter(|_| !settings.shadow) {
                Some(Ruling::Allow) => {
                    return Ok((
                        Verdict::plain(
                            Ruling::Allow,
                            format!("the classifier allowed it: {}", given.reason),
                        ),
                        SettledBy::Classifier,
                    ));
                }
                Some(_) if settings.on_deny == OnDeny::Deny && !case.keeps_denying()? => {
                    return Ok((
                        Verdict::plain(
                            Ruling::Deny,
                            format!("the classifier denied it: {}", given.reason),
                        ),
                        SettledBy::Classifier,
                    ));
                }
                _ => verdict.reason += &format!(". Classifier: {given}"),
            }
            advice = Some(given);
        }
        if let Some(halt) = context.store.halt()? {
            return Ok((
                Verdict::plain(Ruling::Deny, halt.for_agents()),
                SettledBy::Halt,
            ));
        }
        if self.config.gate.unattended == Unattended::Host
            && self.audience.enforces_asking()
            && !pending_calls::is_attended(context, self.config)?
        {
            return Ok((verdict, SettledBy::Host));
        }
        let (card, _alive) =
            pending_calls::ask(context, self.config, call, places, &verdict, advice)?;
        self.notes.expect(timeout.saturating_sub(began.elapsed()));
        let answered = queue::wait(&context.store, &card, stop, || began.elapsed() >= timeout)?;
        pending_calls::leave(&context.home, &card);
        let (decision, reason, by) = match (answered.status, answered.reason) {
            (RequestStatus::Approved, _) => (
                Ruling::Allow,
                "the owner approved it".to_owned(),
                SettledBy::Owner,
            ),
            (RequestStatus::Denied, _) if let Some(halt) = context.store.halt()? => {
                (Ruling::Deny, halt.for_agents(), SettledBy::Halt)
            }
            (RequestStatus::Denied, reason) => {
                let reason = reason
                    .map(|reason| format!(": {reason}"))
                    .unwrap_or_default();
                (
                    Ruling::Deny,
                    format!("the owner denied this call{reason}. Do not try it by another route"),
                    SettledBy::Owner,
                )
            }
            _ if stop.is_requested() => (
                Ruling::Deny,
                "the hook was stopped before the owner answered".to_owned(),
                SettledBy::Timeout,
            ),
            _ => (
                Ruling::Deny,
                format!(
                    "the owner did not answer in time, which is not a yes. It was asked because {}",
                    verdict.reason
                ),
                SettledBy::Timeout,
            ),
        };
        Ok((
            Verdict {
                decision,
                reason,
                ..verdict
            },
            by,
        ))
    }
}
