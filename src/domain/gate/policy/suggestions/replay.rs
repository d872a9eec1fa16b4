//! Tries rules on the calls that the owner has answered, to show what they would have done.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{AnsweredCall, Rule, Segment, Verdict};
use crate::base::text::plural;
use crate::domain::gate::policy::disk::Disk;
use crate::domain::gate::policy::matching::CallScope;

/// How some rules compare with the owner's own answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub calls: usize,
    /// The calls that the rules would have settled without a prompt, either way.
    pub spared: usize,
    /// The calls that the rules would have allowed and that the owner denied.
    pub allowed_but_denied: usize,
    /// The calls that the rules would have denied and that the owner approved.
    pub denied_but_approved: usize,
    #[serde(skip)]
    has_allow_rule: bool,
}

impl Replay {
    pub fn of(rules: &[Rule], history: &[AnsweredCall]) -> Self {
        let mut replay = Self {
            calls: history.len(),
            has_allow_rule: rules.iter().any(|rule| rule.decision == Verdict::Allow),
            ..Self::default()
        };
        for call in history {
            match verdict_under(rules, call) {
                Verdict::Ask => continue,
                Verdict::Allow if !call.was_approved => replay.allowed_but_denied += 1,
                Verdict::Deny if call.was_approved => replay.denied_but_approved += 1,
                Verdict::Allow | Verdict::Deny => {}
            }
            replay.spared += 1;
        }
        replay
    }
}

/// The verdict that `rules` would have given to a call that the owner was asked about.
pub fn verdict_under(rules: &[Rule], call: &AnsweredCall) -> Verdict {
    let project = call.project.as_deref().map(PathBuf::from);
    let user_home = std::env::home_dir().unwrap_or_default();
    let scope = CallScope {
        tool: &call.tool,
        session: &call.session,
        project: project.as_deref(),
        project_names: project.as_slice(),
        user_home: &user_home,
        disk: Disk::Local,
        // No rule counts as expired in a replay.
        now: Timestamp(0),
    };
    let verdict_on = |concern: &Segment| {
        let target = concern.uncovered.as_ref()?;
        let effect = concern.effect.unwrap_or(Effect::Unknown);
        rules
            .iter()
            .filter(|rule| rule.effect.is_none_or(|gravest| effect <= gravest))
            .filter(|rule| rule.matches_target(target, &scope))
            .map(|rule| rule.decision)
            .max()
    };
    call.concerns
        .iter()
        .map(|concern| verdict_on(concern).unwrap_or(Verdict::Ask))
        .max()
        .unwrap_or(Verdict::Ask)
}

/// Continues a sentence whose subject is the rules.
impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "would have spared {}", plural(self.spared, "prompt"))?;
        if self.has_allow_rule {
            let count = self.allowed_but_denied;
            write!(f, ", and allowed {count} that you denied")?;
        }
        if self.denied_but_approved > 0 || !self.has_allow_rule {
            let count = self.denied_but_approved;
            write!(f, ", and denied {count} that you approved")?;
        }
        Ok(())
    }
}
