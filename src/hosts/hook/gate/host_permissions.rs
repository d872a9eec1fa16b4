//! Works with the host's own permissions: leaves unknown calls to them, and overrides no mode.

use super::{Escalation, Gate, Settlement};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{SettledBy, Verdict};

/// In this mode the agent may look, but is to change nothing.
const PLAN_MODE: &str = "plan";
/// In this mode the host refuses whatever its user has not allowed beforehand.
const ALLOW_LIST_MODE: &str = "dontAsk";

impl Gate<'_> {
    /// Spares the owner a call that is only unknown, if the host will judge it or contain it.
    /// Otherwise the call is no longer marked as left to the host.
    pub(super) fn pass_unknown_call(&self, escalation: &mut Escalation) -> Option<Settlement> {
        let is_unknown = std::mem::take(&mut escalation.ruling.is_left_to_host);
        if !is_unknown || self.has_classifier_objected(escalation) {
            return None;
        }
        let host = self.format.host;
        if !self.is_permission_request() && host.hands_questions_back(self.payload) {
            let mut ruling = escalation.ruling.clone();
            ruling.is_left_to_host = true;
            return Some(Settlement {
                advice: escalation.advice.clone(),
                ..Settlement::new(ruling, SettledBy::Host)
            });
        }
        let is_contained = !self.is_in_mode(PLAN_MODE)
            && host.is_sure_to_sandbox(self.payload, self.call, self.context.home.root());
        let reason = "it runs inside the host's sandbox".to_owned();
        is_contained.then(|| Settlement::allow(SettledBy::Policy, reason))
    }

    fn has_classifier_objected(&self, escalation: &Escalation) -> bool {
        let decision = escalation.advice.as_ref().and_then(|it| it.decision);
        !self.config.classifier.shadow && decision.is_some_and(|it| it != Verdict::Allow)
    }

    /// Whether an `allow` could let something run that the host's mode would stop. The hook then
    /// replies nothing.
    pub(super) fn would_allow_override_mode(&self, settlement: &Settlement) -> bool {
        let effect = settlement.ruling.effect;
        // A person who answers the host's own question speaks for its user.
        let is_answer = self.is_permission_request()
            && matches!(settlement.by, SettledBy::Owner | SettledBy::EarlierAnswer);
        let is_by_profile = settlement.is_routine() && effect > Effect::Read;
        (self.is_in_mode(PLAN_MODE) && effect.may_change() && !is_answer)
            || (self.is_in_mode(ALLOW_LIST_MODE) && is_by_profile)
    }

    fn is_in_mode(&self, name: &str) -> bool {
        let mode = self.payload.extra_field("permission_mode");
        mode.is_some_and(|mode| mode == name)
    }
}
