//! The policy: the ruling that a host's tool call gets from the fixed checks and the owner's rules.
//!
//! [`calls`] splits a call into segments, with the help of [`shell`] for shell commands. [`steps`]
//! gives each segment a verdict, and the strictest one decides the call. Nothing here runs the
//! call or asks anyone.

mod addresses;
mod assessment;
mod calls;
mod disk;
mod footprint;
pub mod git_index;
mod git_runner;
mod matching;
pub mod operation;
mod path_access;
mod path_context;
mod places;
mod protection;
mod recovery;
pub mod rules;
mod segment;
mod shell;
mod steps;
pub mod suggestions;
#[cfg(test)]
mod tests;
mod worktrees;

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::Serialize;

pub use self::disk::{Disk, resolve_symlinks};
pub use self::footprint::footprint;
pub use self::git_runner::{GitFailure, GitRunner};
pub use self::path_context::PathContext;
pub use self::protection::is_credential;
pub use self::recovery::is_build_output;
use self::segment::Action;
pub use self::shell::plan_operations;
use self::steps::{NO_OUTSIDE_EFFECT, SegmentJudge};
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{CallAction, HostCall, Rule, RuleTarget, Segment, Verdict};

/// How many of the choices in a search pattern's braces are looked at.
const MAX_ALTERNATIVES: usize = 64;

/// The verdict on a whole call, with its reason and the verdict on each segment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ruling {
    #[serde(rename = "decision")]
    pub verdict: Verdict,
    pub reason: String,
    /// That of the gravest segment.
    pub effect: Effect,
    /// What the gravest segment does, as a sentence.
    pub description: String,
    pub segments: Vec<Segment>,
    /// Whether it asks only about what is unknown, so that the host's own permissions decide.
    #[serde(rename = "leftToHost", skip_serializing_if = "std::ops::Not::not")]
    pub is_left_to_host: bool,
}

impl Ruling {
    /// A ruling on the call as a whole, which lists no segments.
    pub fn without_segments(verdict: Verdict, reason: String) -> Self {
        Self {
            verdict,
            reason,
            effect: Effect::Read,
            description: String::new(),
            segments: Vec::new(),
            is_left_to_host: false,
        }
    }

    /// Takes the verdict and the reason of the strictest segment.
    fn from_segments(segments: Vec<Segment>) -> Self {
        // Among equal verdicts, the best reason is one that needs the owner, then one that no allow
        // rule could remove, then one that names a rule, then the gravest, and then the first.
        let strictest = segments.iter().min_by_key(|it| {
            let is_final = it.uncovered.is_none();
            Reverse((
                it.decision,
                !it.left_to_host,
                is_final,
                it.rule.is_some(),
                it.effect,
            ))
        });
        // Of several steps of routine work, the last is what they were for.
        let gravest = match segments.iter().max_by_key(|segment| segment.effect) {
            Some(last) if last.effect <= Some(Effect::Routine) => Some(last),
            _ => segments
                .iter()
                .min_by_key(|segment| Reverse(segment.effect)),
        };
        let Some((strictest, gravest)) = strictest.zip(gravest) else {
            return Self::without_segments(Verdict::Allow, "it runs nothing".to_owned());
        };
        Self {
            verdict: strictest.decision,
            reason: strictest.reason.clone(),
            effect: gravest.effect.unwrap_or(Effect::Unknown),
            description: gravest.description.clone(),
            is_left_to_host: strictest.left_to_host,
            segments,
        }
    }

    /// The segments that were not allowed.
    pub fn concerns(&self) -> Vec<Segment> {
        self.segments
            .iter()
            .filter(|segment| segment.decision != Verdict::Allow)
            .cloned()
            .collect()
    }
}

/// Gives the policy's ruling on a call. If `rules` is an error, no segment is allowed.
pub fn judge(
    call: &HostCall,
    paths: &PathContext,
    rules: &anyhow::Result<Vec<Rule>>,
    profile: Profile,
) -> Ruling {
    let allow = |does: &str| Ruling {
        description: Action::new(Effect::Read, does).sentence(),
        ..Ruling::without_segments(Verdict::Allow, format!("it {does}"))
    };
    match call.action {
        CallAction::Own => allow("is one of mudpuppy's tools, which do their own checks"),
        CallAction::Inert | CallAction::Question { .. } | CallAction::Plan { .. } => {
            match SegmentJudge::new(call, paths, rules, profile).restrict_inert_tool(call) {
                Some(segment) => Ruling::from_segments(vec![segment]),
                None => allow(NO_OUTSIDE_EFFECT),
            }
        }
        _ => {
            let judge = SegmentJudge::new(call, paths, rules, profile);
            let mut segments = calls::split(call, paths);
            segments.extend(calls::sandbox_segments(call));
            segments.extend(calls::unclear_path_segment(call));
            let judged = segments.iter().map(|segment| judge.judge(segment));
            Ruling::from_segments(judged.collect())
        }
    }
}

/// Whether an allow rule for something harmless also covers risky commands, as `gh repo` does.
pub fn is_wider_than_it_looks(rule: &Rule) -> bool {
    let is_unlimited = rule.decision == Verdict::Allow && rule.effect.is_none() && !rule.exact;
    is_unlimited && shell::programs::has_risky_uses(&rule.command.join(" "))
}

/// Whether this is an unknown use of a program that has risky ones. `git pf` may be an alias of a
/// forced push.
pub fn may_stand_for_a_risky_use(segment: &Segment) -> bool {
    let Some(RuleTarget::Command(words)) = &segment.uncovered else {
        return false;
    };
    let program = words.first().and_then(|word| word.rsplit('/').next());
    segment.effect == Some(Effect::Unknown)
        && segment.naming_words.is_none()
        && program.is_some_and(shell::programs::has_risky_uses)
}

/// The absolute paths that a call names. Symlinks are not followed.
pub fn paths_named(call: &HostCall, paths: &PathContext) -> Vec<PathBuf> {
    calls::split(call, paths)
        .into_iter()
        .flat_map(|segment| segment.accesses)
        .map(|access| access.lexical)
        .collect()
}

/// Expands the first braces of a search pattern: `*.{env,pem}` gives `*.env` and `*.pem`.
pub fn expand_search_braces(pattern: &str) -> Vec<String> {
    if let Some((before, rest)) = pattern.split_once('{')
        && let Some((choices, after)) = rest.split_once('}')
    {
        return choices
            .split(',')
            .take(MAX_ALTERNATIVES)
            .map(|choice| format!("{before}{choice}{after}"))
            .collect();
    }
    vec![pattern.to_owned()]
}
