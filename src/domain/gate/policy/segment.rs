//! What the analysis has found out about one segment of a call, before it is judged.

use super::path_access::PathAccess;
use crate::base::model::gate::{RuleTarget, Verdict};

/// What a segment does, as far as the analysis can tell.
#[derive(Clone, Debug, PartialEq)]
pub enum SegmentEffect {
    /// It reads its paths and does nothing else.
    ReadOnly,
    /// It may do more than read, for this reason. A rule or the classifier can allow it.
    NeedsApproval(String),
    /// The analysis cannot tell, for this reason. Only the owner can allow it.
    Unclear(String),
}

impl SegmentEffect {
    pub fn unclear(reason: &str) -> Self {
        Self::Unclear(reason.to_owned())
    }
}

/// Self-protection's reason to ask about a segment or to deny it. No allow rule overrides it.
#[derive(Clone, Debug, PartialEq)]
pub struct Objection {
    pub verdict: Verdict,
    pub reason: String,
}

impl Objection {
    pub fn ask(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Ask,
            reason: reason.into(),
        }
    }

    pub fn deny(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Deny,
            reason: reason.into(),
        }
    }
}

/// One part of a call that is judged by itself, such as a command, a redirection or an edit.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedSegment {
    /// The segment as the owner is shown it.
    pub text: String,
    pub effect: SegmentEffect,
    /// What a rule can match besides the paths. A redirection, for example, has only paths.
    pub target: Option<RuleTarget>,
    pub accesses: Vec<PathAccess>,
    /// Self-protection's objection to the segment's words. Its paths are checked separately.
    pub objection: Option<Objection>,
}

impl ParsedSegment {
    pub fn new(text: &str, effect: SegmentEffect) -> Self {
        Self {
            text: text.to_owned(),
            effect,
            target: None,
            accesses: Vec::new(),
            objection: None,
        }
    }

    pub fn unclear(text: &str, reason: &str) -> Self {
        Self::new(text, SegmentEffect::unclear(reason))
    }

    /// Records the objection, if there is one, unless the segment has a stricter one already.
    pub fn add_objection(&mut self, objection: Option<Objection>) {
        let Some(new) = objection else {
            return;
        };
        let old = self.objection.as_ref();
        if old.is_none_or(|old| old.verdict <= new.verdict) {
            self.objection = Some(new);
        }
    }
}
