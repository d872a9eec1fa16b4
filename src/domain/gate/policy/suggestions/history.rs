//! Tries rules on the calls that the owner has answered, to show what they would have done.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::edit::FileEdit;
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{
    AnsweredCall, CallAction, HostCall, Rule, RuleTarget, Segment, Verdict,
};
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::policy::matching::CallScope;
use crate::domain::gate::policy::{self, Disk, PathContext};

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

/// The calls that the owner has answered.
pub struct AnswerHistory {
    /// Newest first.
    pub calls: Vec<AnsweredCall>,
    home: Home,
    /// The effects of the segments that were stored without one, as far as they have been needed.
    recovered: RefCell<HashMap<String, Effect>>,
}

impl AnswerHistory {
    pub fn load(context: &Context) -> Result<Self> {
        Ok(Self::new(&context.home, context.store.answered_calls()?))
    }

    pub fn new(home: &Home, calls: Vec<AnsweredCall>) -> Self {
        Self {
            calls,
            home: home.clone(),
            recovered: RefCell::default(),
        }
    }

    pub fn replay(&self, rules: &[Rule]) -> Replay {
        let mut replay = Replay {
            calls: self.calls.len(),
            has_allow_rule: rules.iter().any(|rule| rule.decision == Verdict::Allow),
            ..Replay::default()
        };
        for call in &self.calls {
            match self.verdict_under(rules, call) {
                Verdict::Ask => continue,
                Verdict::Allow if !call.was_approved => replay.allowed_but_denied += 1,
                Verdict::Deny if call.was_approved => replay.denied_but_approved += 1,
                Verdict::Allow | Verdict::Deny => {}
            }
            replay.spared += 1;
        }
        replay
    }

    /// The verdict that `rules` would have given to a call that the owner was asked about.
    pub fn verdict_under(&self, rules: &[Rule], call: &AnsweredCall) -> Verdict {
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
            let is_mild_enough = |gravest| self.effect_of(call, concern) <= gravest;
            rules
                .iter()
                .filter(|rule| rule.matches_target(target, &scope))
                .filter(|rule| rule.effect.is_none_or(is_mild_enough))
                .map(|rule| rule.decision)
                .max()
        };
        call.concerns
            .iter()
            .map(|concern| verdict_on(concern).unwrap_or(Verdict::Ask))
            .max()
            .unwrap_or(Verdict::Ask)
    }

    /// The effect of one of the call's segments. If a release without effects has stored it, its
    /// target is judged again.
    pub(super) fn effect_of(&self, call: &AnsweredCall, concern: &Segment) -> Effect {
        let (None, Some(target)) = (concern.effect, &concern.uncovered) else {
            return concern.effect.unwrap_or(Effect::Unknown);
        };
        let key = format!("{:?}", (&call.project, &call.tool, target));
        let mut recovered = self.recovered.borrow_mut();
        let entry = recovered.entry(key);
        *entry.or_insert_with(|| self.judge_again(call, target).unwrap_or(Effect::Unknown))
    }

    fn judge_again(&self, answered: &AnsweredCall, target: &RuleTarget) -> Option<Effect> {
        let call = HostCall {
            cwd: answered.project.as_deref().unwrap_or("/").to_owned(),
            tool: answered.tool.clone(),
            action: action_on(target)?,
            ..HostCall::default()
        };
        // The settings only say where the soul files are, and no rule can cover those.
        let config = Config::default();
        let paths = PathContext::new(&self.home, &config, call.cwd.as_ref(), Disk::Local);
        let ruling = policy::judge(&call, &paths, &Ok(Vec::new()), Profile::Strict);
        ruling.segments.iter().filter_map(|it| it.effect).max()
    }
}

/// The simplest action that has this target.
fn action_on(target: &RuleTarget) -> Option<CallAction> {
    Some(match target {
        RuleTarget::Command(words) => CallAction::Shell {
            command: shlex::try_join(words.iter().map(String::as_str)).ok()?,
        },
        RuleTarget::Read(path) => CallAction::Read {
            paths: vec![path.clone()],
        },
        RuleTarget::Write(path) => CallAction::Edit {
            files: vec![FileEdit {
                path: path.clone(),
                ..FileEdit::default()
            }],
        },
        RuleTarget::Domain(host) => CallAction::Fetch {
            urls: vec![format!("https://{host}/")],
            input: Value::Null,
        },
        RuleTarget::Tool => CallAction::Other { input: Value::Null },
    })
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
