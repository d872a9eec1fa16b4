//! The steps that give one segment its verdict. `docs/gate.md` describes them under "Order".

use std::cmp::Reverse;

use super::matching::CallScope;
use super::path_access::PathAccess;
use super::path_context::PathContext;
use super::protection;
use super::segment::{ParsedSegment, SegmentEffect};
use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{HostCall, Rule, RuleTarget, Segment, Verdict};

/// Judges the segments of one call.
pub struct SegmentJudge<'a> {
    paths: &'a PathContext,
    /// Where allow rules are matched.
    scope: CallScope<'a>,
    /// Where ask and deny rules are matched: there, and in the project of the working folder.
    restricting_scopes: Vec<CallScope<'a>>,
    rules: &'a [Rule],
    /// Why `rules.toml` could not be read. `rules` is then empty.
    rules_error: Option<&'a anyhow::Error>,
}

impl<'a> SegmentJudge<'a> {
    pub fn new(
        call: &'a HostCall,
        paths: &'a PathContext,
        rules: &'a anyhow::Result<Vec<Rule>>,
    ) -> Self {
        let scope = CallScope {
            tool: &call.tool,
            session: &call.session,
            project: paths.project.as_deref(),
            project_names: &paths.project_names,
            user_home: &paths.user_home,
            disk: paths.disk,
            now: Timestamp::now(),
        };
        let mut restricting_scopes = vec![scope];
        if paths.working_project != paths.project {
            for project in [&paths.project, &paths.working_project] {
                restricting_scopes.push(CallScope {
                    project: project.as_deref(),
                    project_names: project.as_slice(),
                    ..scope
                });
            }
        }
        Self {
            paths,
            scope,
            restricting_scopes,
            rules: rules.as_deref().unwrap_or_default(),
            rules_error: rules.as_ref().err(),
        }
    }

    /// Runs the steps in order, until one of them gives a verdict.
    ///
    /// The hook checks for a halt before this, and takes an `ask` to the classifier and the owner.
    pub fn judge(&self, segment: &ParsedSegment) -> Segment {
        let protection = self.apply_self_protection(segment);
        let restriction = self.apply_deny_and_ask_rules(segment);
        // Self-protection comes first, except that a rule's `deny` beats its `ask`.
        let strictest = [protection, restriction]
            .into_iter()
            .flatten()
            .min_by_key(|judged| Reverse(judged.decision));
        strictest
            .or_else(|| self.ask_if_rules_are_broken(segment))
            .or_else(|| ask_if_unclear(segment))
            .or_else(|| self.ask_if_folder_contains_restricted_path(segment))
            // These two both allow. Reading is first so that a rule gets a hit only when needed.
            .or_else(|| self.allow_reading_inside_project(segment))
            .or_else(|| self.apply_allow_rules(segment))
            .unwrap_or_else(|| self.ask_because_nothing_allows(segment))
    }

    /// A tool with no outside effect is stopped by a rule that names it, and not by one for every
    /// tool. A question goes to a person anyway, so an ask rule adds nothing to it.
    pub fn restrict_inert_tool(&self, call: &HostCall) -> Option<Segment> {
        let segment = ParsedSegment::new(&call.tool, SegmentEffect::ReadOnly);
        let rule = self
            .deny_and_ask_rules()
            .filter(|rule| rule.tool.as_deref().is_some_and(|tool| tool != "*"))
            .filter(|rule| rule.decision == Verdict::Deny || !call.action.asks_user())
            .filter(|rule| self.is_restricted_by(&segment, rule))
            .max_by_key(|rule| rule.decision)?;
        Some(judged_by_rule(&segment, rule))
    }

    fn is_restricted_by(&self, segment: &ParsedSegment, rule: &Rule) -> bool {
        let mut scopes = self.restricting_scopes.iter();
        scopes.any(|scope| rule.restricts(segment, scope, &self.paths.cwd))
    }

    fn apply_self_protection(&self, segment: &ParsedSegment) -> Option<Segment> {
        let objection = segment
            .accesses
            .iter()
            .filter_map(|access| protection::check_access(access, self.paths))
            .chain(segment.objection.clone())
            .min_by_key(|objection| Reverse(objection.verdict))?;
        Some(judged(segment, objection.verdict, objection.reason))
    }

    fn apply_deny_and_ask_rules(&self, segment: &ParsedSegment) -> Option<Segment> {
        let rule = self
            .deny_and_ask_rules()
            .filter(|rule| self.is_restricted_by(segment, rule))
            .max_by_key(|rule| rule.decision)?;
        Some(judged_by_rule(segment, rule))
    }

    /// The broken file may hold a rule that denies this segment, so nothing is allowed.
    fn ask_if_rules_are_broken(&self, segment: &ParsedSegment) -> Option<Segment> {
        let error = self.rules_error?;
        Some(judged(segment, Verdict::Ask, format!("{error:#}")))
    }

    /// Even a deny rule only asks here, because the segment may never reach the rule's path.
    fn ask_if_folder_contains_restricted_path(&self, segment: &ParsedSegment) -> Option<Segment> {
        let rule = self.deny_and_ask_rules().find(|rule| {
            let mut scopes = self.restricting_scopes.iter();
            scopes.any(|scope| rule.restricts_path_inside(segment, scope))
        })?;
        let reason = format!("it covers a folder with a path that matches {}", cite(rule));
        Some(Segment {
            rule: Some(rule.id()),
            ..judged(segment, Verdict::Ask, reason)
        })
    }

    fn allow_reading_inside_project(&self, segment: &ParsedSegment) -> Option<Segment> {
        let mut accesses = segment.accesses.iter();
        let stays_inside = accesses.all(|access| self.paths.is_in_project(access));
        if segment.effect != SegmentEffect::ReadOnly || !stays_inside {
            return None;
        }
        let reason = if segment.accesses.is_empty() {
            "it only prints"
        } else {
            "it only reads inside the project"
        };
        Some(judged(segment, Verdict::Allow, reason.to_owned()))
    }

    /// Allows the segment if a rule allows its target, or if rules allow each of its paths.
    fn apply_allow_rules(&self, segment: &ParsedSegment) -> Option<Segment> {
        if let Some(target) = &segment.target
            && let Some(rule) = self.rule_allowing(target)
        {
            return Some(judged_by_rule(segment, rule));
        }
        let path_rules: Vec<&Rule> = self
            .accesses_needing_a_rule(segment)
            .iter()
            .map(|access| self.rule_allowing(&access.target()))
            .collect::<Option<_>>()?;
        Some(judged_by_rule(segment, path_rules.first()?))
    }

    /// Asks, and records what an allow rule would have to match, so that one can be suggested.
    fn ask_because_nothing_allows(&self, segment: &ParsedSegment) -> Segment {
        let accesses = self.accesses_needing_a_rule(segment);
        let unallowed = accesses
            .iter()
            .find(|access| self.rule_allowing(&access.target()).is_none());

        let reason = match (&segment.effect, unallowed) {
            (SegmentEffect::NeedsApproval(reason), _) => reason.clone(),
            (_, Some(access)) if self.paths.project.is_some() => {
                let path = self.paths.display(&access.resolved);
                format!("{path} is outside the project")
            }
            _ => "there is no project here, because the agent started in a folder that contains \
                  the user's home or mudpuppy's"
                .to_owned(),
        };
        // A rule for one path would not be enough for a command that reads several.
        let uncovered = match unallowed {
            Some(access) if segment.target.is_none() || accesses.len() == 1 => {
                Some(access.target())
            }
            _ => segment.target.clone(),
        };
        Segment {
            uncovered,
            ..judged(segment, Verdict::Ask, reason)
        }
    }

    /// The accesses that path rules would all have to allow in order to allow the segment.
    fn accesses_needing_a_rule<'s>(&self, segment: &'s ParsedSegment) -> Vec<&'s PathAccess> {
        let accesses = segment.accesses.iter();
        if segment.effect == SegmentEffect::ReadOnly {
            let outside = accesses.filter(|access| !self.paths.is_in_project(access));
            outside.collect()
        } else if segment.target.is_none() {
            accesses.collect()
        } else {
            // A program such as `rm` may do more than its paths show, so no path rule allows it.
            Vec::new()
        }
    }

    fn deny_and_ask_rules(&self) -> impl Iterator<Item = &Rule> {
        let rules = self.rules.iter();
        rules.filter(|rule| rule.decision != Verdict::Allow)
    }

    fn rule_allowing(&self, target: &RuleTarget) -> Option<&Rule> {
        self.rules.iter().find(|rule| {
            rule.decision == Verdict::Allow && rule.matches_target(target, &self.scope)
        })
    }
}

/// No allow rule may cover what the analysis did not understand.
fn ask_if_unclear(segment: &ParsedSegment) -> Option<Segment> {
    match &segment.effect {
        SegmentEffect::Unclear(reason) => Some(judged(segment, Verdict::Ask, reason.clone())),
        _ => None,
    }
}

fn judged(segment: &ParsedSegment, verdict: Verdict, reason: String) -> Segment {
    Segment {
        text: segment.text.clone(),
        decision: verdict,
        description: reason.clone(),
        effect: Some(match segment.effect {
            SegmentEffect::ReadOnly => Effect::Read,
            _ => Effect::Unknown,
        }),
        reason,
        ..Segment::default()
    }
}

fn judged_by_rule(segment: &ParsedSegment, rule: &Rule) -> Segment {
    Segment {
        rule: Some(rule.id()),
        ..judged(segment, rule.decision, format!("it matches {}", cite(rule)))
    }
}

/// Names a rule for a reason, with the owner's explanation if it has one.
fn cite(rule: &Rule) -> String {
    let name = format!("the owner's rule `{} {}`", rule.decision, rule.subject());
    match &rule.reason {
        Some(explanation) => format!("{name}: {explanation}"),
        None => name,
    }
}
