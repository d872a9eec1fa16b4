//! Takes one call through the gate, in the order that `docs/gate.md` gives, and records the result.

mod host_permissions;
mod record;
#[cfg(test)]
mod tests;
mod waiting;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::record::audit_call;
use super::event::HookEvent;
use super::payload::HookPayload;
use super::reply::{HookReply, ReplyFormat};
use super::watchdog::Watchdog;
use super::{prompts, task_prompts};
use crate::base::config::{Config, OnDeny, Unattended};
use crate::base::model::Timestamp;
use crate::base::model::classifier::ClassifierAdvice;
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{CallAction, HostCall, Segment, SettledBy, Verdict};
use crate::base::model::question::pair_with_answers;
use crate::base::model::session::{HostPrompt, SessionRecord};
use crate::base::os::stop::StopSignal;
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::gate::classifier::Classification;
use crate::domain::gate::host_prompts::{self, TerminalAnswer};
use crate::domain::gate::policy::{self, PathContext, Ruling, rules};
use crate::domain::gate::{pending_calls, trust};
use crate::domain::requests::halt;
use crate::hosts::host::Prompting;

/// How long an approval can be reused. A host that asks twice about a call does so at once.
const PASS_LIFETIME: Duration = Duration::from_secs(60);

const MAX_REASON_CHARS: usize = 4000;

/// One call, with everything that deciding it takes.
pub struct Gate<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub call: &'a HostCall,
    pub paths: PathContext,
    /// `None` if the host names no session.
    pub session: Option<&'a SessionRecord>,
    pub payload: &'a HookPayload,
    pub format: ReplyFormat,
    /// The installed hook and the event through which the call arrived.
    ///
    /// A host may ask about one call through several routes. An approval therefore leaves a *pass*,
    /// which lets the same call through once on each of the other routes.
    pub route: String,
    pub watchdog: &'a Watchdog,
    /// Starts listening for a request to stop. That takes a thread, so it waits until it is needed.
    pub listen_for_stop: fn() -> Result<StopSignal>,
    /// Whether the host has stopped listening for the reply.
    pub is_host_gone: fn() -> bool,
}

/// The gate's result for a call, and the step that gave it.
struct Settlement {
    ruling: Ruling,
    by: SettledBy,
    /// What the owner wrote with an approval.
    reply: Option<String>,
    /// What the classifier said about a call that is left to the host's prompt.
    advice: Option<ClassifierAdvice>,
    /// The call's number in the timeline, if it got one while it waited.
    call_number: Option<i64>,
}

impl Settlement {
    fn new(ruling: Ruling, by: SettledBy) -> Self {
        Self {
            ruling,
            by,
            reply: None,
            advice: None,
            call_number: None,
        }
    }

    fn allow(by: SettledBy, reason: String) -> Self {
        Self::new(Ruling::without_segments(Verdict::Allow, reason), by)
    }

    fn deny(by: SettledBy, reason: String) -> Self {
        Self::new(Ruling::without_segments(Verdict::Deny, reason), by)
    }

    fn at_terminal(answer: TerminalAnswer) -> Self {
        let ruling = Ruling::without_segments(answer.verdict(), answer.describe().to_owned());
        Self::new(ruling, SettledBy::Host)
    }

    /// Whether the owner or the classifier said yes to this very call.
    fn was_approved(&self) -> bool {
        self.is_allowed() && matches!(self.by, SettledBy::Owner | SettledBy::Classifier)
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
    prompting: Prompting,
    /// The id of the call, which a permission event may lack.
    call_id: Option<String>,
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
        let mut settlement = self.settle()?;

        let redactor = self.call.redactor_for_excerpts(&self.context.redactor()?);
        for text in [
            &mut settlement.ruling.reason,
            &mut settlement.ruling.description,
        ] {
            *text = escape::line(&one_line(&redactor.mask(text), MAX_REASON_CHARS)).into_owned();
        }
        self.record(&settlement, started.elapsed())?;

        let reason = settlement.ruling.reason.clone();
        let action = &self.call.action;
        Ok(match settlement.ruling.verdict {
            Verdict::Ask if settlement.ruling.is_left_to_host => HookReply::NoObjection,
            Verdict::Ask => HookReply::Ask(reason),
            Verdict::Deny => HookReply::Deny(reason),
            // A payload said that the user agreed, and no payload may approve anything.
            Verdict::Allow if settlement.by == SettledBy::Host => HookReply::NoObjection,
            Verdict::Allow if action.asks_user() && settlement.was_approved() => {
                self.pass_on_answers(settlement.reply.as_deref().unwrap_or_default())?
            }
            // An `allow` would skip a question that the host has for its user.
            Verdict::Allow if action.asks_user() => HookReply::NoObjection,
            Verdict::Allow if *action == CallAction::Inert && settlement.is_routine() => {
                HookReply::NoObjection
            }
            Verdict::Allow if self.would_allow_override_mode(&settlement) => HookReply::NoObjection,
            Verdict::Allow => HookReply::Allow(reason),
        })
    }

    /// The reply that gives the agent the owner's answers, or tells it that its plan is accepted.
    fn pass_on_answers(&self, owners_reply: &str) -> Result<HookReply> {
        let mut input = self.payload.tool_input.clone();
        if let CallAction::Question { questions } = &self.call.action {
            let Some(answers) = pair_with_answers(questions, owners_reply) else {
                return Ok(HookReply::NoObjection);
            };
            let redactor = self.context.redactor()?;
            let by_question = answers
                .into_iter()
                .map(|(it, answer)| (&it.question, it.unmask_answer(answer, &redactor)));
            input["answers"] = by_question.collect();
            // The host presents these as its user's notes, but the agent has written them.
            if let Some(arguments) = input.as_object_mut() {
                arguments.remove("annotations");
            }
        }
        Ok(HookReply::Answered(input))
    }

    /// Runs the gate's steps in order, until one of them settles the call.
    fn settle(&self) -> Result<Settlement> {
        if let Some(settlement) = self.deny_if_halted()? {
            return Ok(settlement);
        }

        // The policy covers self-protection, the owner's rules and what the profile lets pass.
        let rules = rules::load_cached(self.context);
        let ruling = policy::judge(self.call, &self.paths, &rules, self.config.gate.profile);
        let effect = ruling.effect;
        let description = ruling.description.clone();
        let mut settlement = self.settle_after_policy(ruling)?;
        settlement.ruling.effect = effect;
        settlement.ruling.description = description;
        Ok(settlement)
    }

    fn settle_after_policy(&self, mut ruling: Ruling) -> Result<Settlement> {
        if ruling.verdict == Verdict::Allow && self.has_host_its_own_question() {
            let reason = format!("{} asks about it", self.call.host);
            ruling = Ruling::without_segments(Verdict::Ask, reason);
        }
        // A card says whether the owner typed the task. mudpuppy's own tools raise cards too.
        let may_get_card = ruling.verdict == Verdict::Ask;
        if may_get_card || self.call.action == CallAction::Own {
            let store = &self.context.store;
            task_prompts::confirm(store, &self.call.session, self.format.host, self.payload)?;
        }
        if ruling.verdict != Verdict::Ask {
            return Ok(Settlement::new(ruling, SettledBy::Policy));
        }
        if self.is_covered_by_trust(&ruling) {
            let reason = "the owner trusts this session for now".to_owned();
            return Ok(Settlement::allow(SettledBy::Trust, reason));
        }

        let mut escalation = Escalation {
            ruling,
            prompting: self.prompting(),
            call_id: self.call.call_id.clone(),
            advice: None,
            started: Instant::now(),
            stop: (self.listen_for_stop)()?,
        };
        if let Some(prompt) = self.take_expected_prompt()? {
            // The steps in between have been run for this call, before its host was told to ask.
            escalation.call_id = prompt.call_id;
            escalation.advice = prompt.advice;
        } else if let Some(settlement) = self.allow_if_just_approved(&escalation)? {
            return Ok(settlement);
        } else if let Some(settlement) = self.ask_classifier(&mut escalation)? {
            return Ok(settlement);
        }
        // A halt may have begun while the classifier was at work.
        if let Some(settlement) = self.deny_if_halted()? {
            return Ok(settlement);
        }
        if let Some(settlement) = self.pass_unknown_call(&mut escalation) {
            return Ok(settlement);
        }
        if self.should_host_ask(escalation.prompting)? {
            return self.leave_to_host(escalation);
        }
        self.ask_owner(escalation)
    }

    /// Like a rule, trust does not answer a question that the host has for its user.
    fn is_covered_by_trust(&self, ruling: &Ruling) -> bool {
        let is_trusted = |session: &SessionRecord| session.is_trusted(Timestamp::now());
        self.session.is_some_and(is_trusted)
            && !self.has_host_its_own_question()
            && trust::covers(self.call, &ruling.concerns())
    }

    fn is_permission_request(&self) -> bool {
        self.format.event == HookEvent::PermissionRequest
    }

    fn prompting(&self) -> Prompting {
        if self.format.enforces_ask() {
            self.format.host.prompting(self.payload)
        } else {
            Prompting::Never
        }
    }

    /// Whether the host asks its user about a call that the policy has already let pass. It has its
    /// reason, such as a rule of the user's, so the policy must not answer for them.
    fn has_host_its_own_question(&self) -> bool {
        match &self.call.action {
            _ if !self.is_permission_request() => false,
            CallAction::Own | CallAction::Inert => false,
            action => action.asks_user() || self.prompting() != Prompting::Unknown,
        }
    }

    /// Whether the host is asking its user, for whom the classifier does not speak.
    fn is_question_for_a_person(&self, escalation: &Escalation) -> bool {
        self.is_permission_request() && escalation.prompting != Prompting::Unknown
    }

    fn take_expected_prompt(&self) -> Result<Option<HostPrompt>> {
        if !self.is_permission_request() {
            return Ok(None);
        }
        host_prompts::take_expected(&self.context.store, self.call)
    }

    fn deny_if_halted(&self) -> Result<Option<Settlement>> {
        halt::record_from_file(&self.context.store)?;
        let reason = halt::affecting(&self.context.store, &self.call.session)?;
        Ok(reason.map(|reason| Settlement::deny(SettledBy::Halt, reason)))
    }

    /// Allows the call if it has just been approved through another route.
    fn allow_if_just_approved(&self, escalation: &Escalation) -> Result<Option<Settlement>> {
        let digest = self.call.digest()?;
        let call_id = self.call.call_id.as_deref();
        let needs_owner = self.is_question_for_a_person(escalation);
        let has_pass = self.context.store.write(|tx| {
            let not_before = Timestamp::now().minus(PASS_LIFETIME);
            tx.spend_pass(&digest, call_id, &self.route, not_before, needs_owner)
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
        if !settings.enabled || self.is_question_for_a_person(escalation) {
            return Ok(None);
        }
        // If self-protection or a rule asks about any segment, only the owner may decide. Under the
        // balanced profile that holds for every risky effect.
        let concerns = escalation.ruling.concerns();
        let is_balanced = self.config.gate.profile == Profile::Balanced;
        let is_for_owner = |concern: &Segment| {
            concern.uncovered.is_none()
                || (is_balanced && concern.effect.is_some_and(Effect::is_risky))
        };
        // So it is with the agent's own question, which has no segment.
        if concerns.is_empty() || concerns.iter().any(is_for_owner) {
            return Ok(None);
        }
        let session = &self.call.session;
        prompts::confirm(&self.context.store, session, self.format.host, self.payload)?;

        let job = Classification {
            context: self.context,
            config: self.config,
            call: self.call,
            paths: &self.paths,
            tool_description: self.payload.tool_description.as_str(),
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

    /// Whether to reply `ask` now, and not to wait.
    fn should_host_ask(&self, prompting: Prompting) -> Result<bool> {
        match prompting {
            Prompting::Never => Ok(false),
            // The host then opens its prompt, and runs the hook again to raise the card.
            Prompting::Alongside => Ok(!self.is_permission_request()),
            Prompting::Instead | Prompting::Unknown => {
                let may_host_ask = self.config.gate.unattended == Unattended::Host;
                Ok(may_host_ask && !pending_calls::is_attended(self.context, self.config)?)
            }
        }
    }

    fn leave_to_host(&self, escalation: Escalation) -> Result<Settlement> {
        // The answer can be audited only if a later event names this call by its id.
        if self.is_permission_request() && escalation.call_id.is_some() {
            let prompt = self.host_prompt(&escalation)?;
            self.context
                .store
                .write(|tx| host_prompts::add(tx, prompt))?;
        }
        Ok(Settlement {
            advice: escalation.advice,
            ..Settlement::new(escalation.ruling, SettledBy::Host)
        })
    }

    /// The record by which a later event finds this call's prompt.
    fn host_prompt(&self, escalation: &Escalation) -> Result<HostPrompt> {
        Ok(HostPrompt {
            session: self.call.session.clone(),
            digest: self.call.digest()?,
            call_id: escalation.call_id.clone(),
            advice: escalation.advice.clone(),
            request_id: None,
            is_certain: true,
        })
    }
}
