//! Takes one call through the gate, in the order that `docs/gate.md` gives, and records the result.

#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::event::HookEvent;
use super::reply::{HookReply, ReplyFormat};
use super::watchdog::Watchdog;
use crate::base::config::{Config, OnDeny, Unattended};
use crate::base::model::classifier::{ClassifierAdvice, SessionNoteKind};
use crate::base::model::gate::{CallAction, HostCall, SettledBy, Verdict};
use crate::base::model::{Request, RequestStatus, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::gate::classifier::{Classification, capture};
use crate::domain::gate::pending_calls;
use crate::domain::gate::policy::{self, PathContext, Ruling, rules};
use crate::domain::requests::{halt, queue};
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

/// How long an approval can be reused. A host that asks twice about a call does so at once.
const PASS_LIFETIME: Duration = Duration::from_secs(60);

const MAX_REASON_CHARS: usize = 4000;

const HOOK_STOPPED: &str = "the hook was stopped before the owner answered, so this call did not \
    run. Make it again if it is still needed";

/// One call, with everything that deciding it takes.
pub struct Gate<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub call: &'a HostCall,
    /// The host's description of the tool, for the classifier.
    pub tool_description: Option<&'a str>,
    pub format: ReplyFormat,
    /// The installed hook and the event through which the call arrived.
    ///
    /// A host may ask about one call through several routes. An approval therefore leaves a *pass*,
    /// which lets the same call through once on each of the other routes.
    pub route: String,
    pub watchdog: &'a Watchdog,
    /// Starts listening for a request to stop. That takes a thread, so it waits until it is needed.
    pub listen_for_stop: fn() -> Result<StopSignal>,
}

/// The gate's result for a call, and the step that gave it.
struct Settlement {
    ruling: Ruling,
    by: SettledBy,
}

impl Settlement {
    fn allow(by: SettledBy, reason: String) -> Self {
        let ruling = Ruling::without_segments(Verdict::Allow, reason);
        Self { ruling, by }
    }

    fn deny(by: SettledBy, reason: String) -> Self {
        let ruling = Ruling::without_segments(Verdict::Deny, reason);
        Self { ruling, by }
    }

    fn is_allowed(&self) -> bool {
        self.ruling.verdict == Verdict::Allow
    }

    /// The ids of the rules that gave a segment the same decision as the whole call.
    fn matched_rules(&self) -> impl Iterator<Item = &String> {
        self.ruling
            .segments
            .iter()
            .filter(|segment| segment.decision == self.ruling.verdict)
            .filter_map(|segment| segment.rule.as_ref())
    }

    /// Whether the policy allowed the call without needing any rule, as it does for reading.
    fn is_routine(&self) -> bool {
        self.is_allowed() && self.by == SettledBy::Policy && self.matched_rules().next().is_none()
    }
}

/// A call that the policy has left open, on its way to the classifier and the owner.
struct Escalation {
    /// The policy's result, which says why the call needs approval.
    ruling: Ruling,
    paths: PathContext,
    /// What the classifier said, if it was asked and did not settle the call.
    advice: Option<ClassifierAdvice>,
    /// When `gate.timeout` began to run. The wall clock will not do: it may be set back, while the
    /// host's own time-out runs on.
    started: Instant,
    stop: StopSignal,
}

impl Gate<'_> {
    /// Decides the call, which may mean waiting for the owner, and returns the reply for the host.
    pub fn decide(&self) -> Result<HookReply> {
        let started = Instant::now();
        let settlement = self.settle()?;

        let masked_reason = self.context.redactor()?.mask(&settlement.ruling.reason);
        let reason = escape::line(&one_line(&masked_reason, MAX_REASON_CHARS)).into_owned();
        if self.config.security.audit_log || !settlement.is_routine() {
            self.context.store.write(|tx| {
                self.audit(tx, &settlement, &reason, started.elapsed())?;
                self.record_first_sight(tx, &settlement)?;
                self.leave_pass(tx, &settlement)
            })?;
        }

        Ok(match settlement.ruling.verdict {
            // Some of these tools put a question to the user, which `allow` would skip.
            Verdict::Allow if self.call.action == CallAction::Inert => HookReply::NoObjection,
            Verdict::Allow => HookReply::Allow(reason),
            Verdict::Ask => HookReply::Ask(reason),
            Verdict::Deny => HookReply::Deny(reason),
        })
    }

    /// Runs the gate's steps in order, until one of them settles the call.
    fn settle(&self) -> Result<Settlement> {
        if let Some(settlement) = self.deny_if_halted()? {
            return Ok(settlement);
        }

        // The policy covers self-protection, the owner's rules and reading inside the project.
        let paths = PathContext::new(&self.context.home, self.config, Path::new(&self.call.cwd));
        let ruling = policy::judge(self.call, &paths, &rules::load_cached(self.context));
        if ruling.verdict != Verdict::Ask {
            let by = SettledBy::Policy;
            return Ok(Settlement { ruling, by });
        }

        if let Some(settlement) = self.allow_if_just_approved()? {
            return Ok(settlement);
        }

        let mut escalation = Escalation {
            ruling,
            paths,
            advice: None,
            started: Instant::now(),
            stop: (self.listen_for_stop)()?,
        };
        if let Some(settlement) = self.ask_classifier(&mut escalation)? {
            return Ok(settlement);
        }
        // A halt may have begun while the classifier was at work.
        if let Some(settlement) = self.deny_if_halted()? {
            return Ok(settlement);
        }
        if self.should_host_ask()? {
            return Ok(Settlement {
                ruling: escalation.ruling,
                by: SettledBy::Host,
            });
        }
        self.ask_owner(escalation)
    }

    fn deny_if_halted(&self) -> Result<Option<Settlement>> {
        let halt = self.context.store.halt()?;
        Ok(halt.map(|halt| Settlement::deny(SettledBy::Halt, halt.describe_for_agents())))
    }

    /// Allows the call if it has just been approved through another route.
    fn allow_if_just_approved(&self) -> Result<Option<Settlement>> {
        let digest = self.call.digest()?;
        let call_id = self.call.call_id.as_deref();
        let has_pass = self.context.store.write(|tx| {
            let not_before = Timestamp::now().minus(PASS_LIFETIME);
            tx.spend_pass(&digest, call_id, &self.route, not_before)
        })?;
        if !has_pass {
            return Ok(None);
        }
        let reason = "this call has just been approved".to_owned();
        Ok(Some(Settlement::allow(SettledBy::EarlierAnswer, reason)))
    }

    /// Lets the classifier settle the call. If it does not, its advice is added to `escalation`.
    fn ask_classifier(&self, escalation: &mut Escalation) -> Result<Option<Settlement>> {
        let settings = &self.config.classifier;
        if !settings.enabled {
            return Ok(None);
        }
        // If self-protection or a rule asks about any segment, only the owner may decide.
        let concerns = escalation.ruling.concerns();
        if concerns.iter().any(|concern| concern.uncovered.is_none()) {
            return Ok(None);
        }

        let job = Classification {
            context: self.context,
            config: self.config,
            call: self.call,
            paths: &escalation.paths,
            tool_description: self.tool_description,
            stop: &escalation.stop,
        };
        self.watchdog.set_time_limit(job.deadline());
        let advice = job.classify()?;

        match advice.decision {
            // In shadow mode the classifier only advises.
            _ if settings.shadow => {}
            Some(Verdict::Allow) => {
                let reason = format!("the classifier allowed it: {}", advice.reason);
                return Ok(Some(Settlement::allow(SettledBy::Classifier, reason)));
            }
            Some(_) if settings.on_deny == OnDeny::Deny && !job.keeps_denying()? => {
                let reason = format!(
                    "the classifier denied this call, so choose a safer way or ask the owner. \
                     Its reason: {}",
                    advice.reason
                );
                return Ok(Some(Settlement::deny(SettledBy::Classifier, reason)));
            }
            _ => {}
        }
        escalation.ruling.reason += &format!(". Classifier: {advice}");
        escalation.advice = Some(advice);
        Ok(None)
    }

    /// Whether to leave the question to the host's own prompt, because nobody would see a card.
    fn should_host_ask(&self) -> Result<bool> {
        Ok(self.config.gate.unattended == Unattended::Host
            && self.format.enforces_ask()
            && !pending_calls::is_attended(self.context, self.config)?)
    }

    /// Puts the call in the owner's inbox, and waits until it is decided or expires.
    fn ask_owner(&self, escalation: Escalation) -> Result<Settlement> {
        // The lock tells other processes that this hook is still waiting.
        let (request, _lock) = pending_calls::submit(
            self.context,
            self.config,
            self.call,
            &escalation.paths,
            &escalation.ruling,
            escalation.advice,
        )?;

        let timeout = self.config.gate.timeout.0;
        let time_left = || timeout.saturating_sub(escalation.started.elapsed());
        self.watchdog.set_time_limit(time_left());
        let is_overdue = || time_left().is_zero();
        let closed = queue::wait(&self.context.store, &request, &escalation.stop, is_overdue)?;
        pending_calls::remove_lock_file(&self.context.home, &request);

        let mut settlement = match closed.status {
            RequestStatus::Approved => {
                Settlement::allow(SettledBy::Owner, "the owner approved it".to_owned())
            }
            // A halt denies every waiting call.
            RequestStatus::Denied => self
                .deny_if_halted()?
                .unwrap_or_else(|| denied_by_owner(&closed)),
            _ if escalation.stop.is_requested() => {
                Settlement::deny(SettledBy::Timeout, HOOK_STOPPED.to_owned())
            }
            _ => timed_out(&escalation.ruling),
        };
        // Rules that matched some of the segments still get their hits counted.
        settlement.ruling.segments = escalation.ruling.segments;
        Ok(settlement)
    }

    fn audit(
        &self,
        tx: &Tx,
        settlement: &Settlement,
        reason: &str,
        duration: Duration,
    ) -> Result<()> {
        let event = AuditEvent::ToolCall {
            host: self.call.host.clone(),
            tool: self.call.tool.clone(),
            call: self.call.summary(),
            cwd: self.call.cwd.clone(),
            decision: settlement.ruling.verdict,
            settled_by: settlement.by,
            reason: reason.to_owned(),
        };
        let attempt = Attempt {
            duration,
            error: None,
        };
        tx.record_attempt(&self.call.actor(), event, attempt)?;
        Ok(())
    }

    /// Counts the rules' hits, and adds the call to the history that the classifier sees.
    fn record_first_sight(&self, tx: &Tx, settlement: &Settlement) -> Result<()> {
        // A permission request is about a call that has been through the gate already.
        if self.format.event != HookEvent::BeforeTool {
            return Ok(());
        }
        for rule in settlement.matched_rules() {
            tx.count_rule_hit(rule)?;
        }

        let is_repeat = settlement.by == SettledBy::EarlierAnswer;
        let is_relevant = !matches!(self.call.action, CallAction::Own | CallAction::Inert);
        if self.config.classifier.enabled && is_relevant && !is_repeat {
            let summary = self.call.summary();
            capture::save_note(tx, &self.call.session, SessionNoteKind::Call, &summary)?;
        }
        Ok(())
    }

    /// Leaves a pass for a call that the owner or the classifier approved.
    fn leave_pass(&self, tx: &Tx, settlement: &Settlement) -> Result<()> {
        let was_asked = matches!(settlement.by, SettledBy::Owner | SettledBy::Classifier);
        if !was_asked || !settlement.is_allowed() {
            return Ok(());
        }
        // A halt that began after the approval still stops the call.
        halt::refuse_if_halted(tx)?;
        let call_id = self.call.call_id.as_deref();
        tx.add_pass(&self.call.digest()?, call_id, &self.route)
    }
}

fn denied_by_owner(request: &Request) -> Settlement {
    let denial = match &request.reason {
        Some(reason) => format!("the owner denied this call: {reason}"),
        None => "the owner denied this call".to_owned(),
    };
    let reason = format!("{denial}. Do not try it by another route");
    Settlement::deny(SettledBy::Owner, reason)
}

fn timed_out(policy_ruling: &Ruling) -> Settlement {
    let reason = format!(
        "the owner did not answer in time, which is not a yes, so this call did not run. \
         Go on without it, or tell the owner that you need it. Why it needs approval: {}",
        policy_ruling.reason
    );
    Settlement::deny(SettledBy::Timeout, reason)
}
