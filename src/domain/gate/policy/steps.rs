//! The steps that give one segment its verdict. `docs/gate.md` describes them under "Order".

use std::cmp::Reverse;

use super::assessment::{self, Assessment};
use super::git_index;
use super::matching::CallScope;
use super::path_access::PathAccess;
use super::path_context::PathContext;
use super::segment::{Decider, ParsedSegment};
use super::shell;
use crate::base::model::Timestamp;
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{HostCall, Rule, RuleTarget, Segment, Verdict};

pub const NO_OUTSIDE_EFFECT: &str = "has no effect outside the conversation";

/// Judges the segments of one call.
pub struct SegmentJudge<'a> {
    paths: &'a PathContext,
    profile: Profile,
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
        profile: Profile,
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
            profile,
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
        let assessment = assessment::assess(segment, self.paths);
        let protection = assessment
            .objection
            .as_ref()
            .map(|it| judged(it.verdict, it.reason.clone()));
        let restriction = self.apply_deny_and_ask_rules(segment);
        // Self-protection comes first, except that a rule's `deny` beats its `ask`.
        let strictest = [protection, restriction]
            .into_iter()
            .flatten()
            .min_by_key(|judged| Reverse(judged.decision));
        let judged = strictest
            .or_else(|| self.ask_if_rules_are_broken())
            .or_else(|| self.ask_if_folder_contains_restricted_path(segment))
            .or_else(|| self.ask_if_tracked_file_is_restricted(segment))
            .or_else(|| self.ask_if_in_doubt(segment, &assessment))
            // These two both allow. The profile is first, so a rule gets a hit only when needed.
            .or_else(|| self.allow_by_profile(segment, &assessment))
            .or_else(|| self.apply_allow_rules(segment, &assessment))
            .unwrap_or_else(|| self.ask_because_nothing_allows(segment, &assessment));
        described(judged, segment, &assessment)
    }

    /// A tool with no outside effect is stopped by a rule that names it, and not by one for every
    /// tool. A question goes to a person anyway, so an ask rule adds nothing to it.
    pub fn restrict_inert_tool(&self, call: &HostCall) -> Option<Segment> {
        let segment = ParsedSegment::new(&call.tool, Effect::Read, NO_OUTSIDE_EFFECT);
        let rule = self
            .deny_and_ask_rules()
            .filter(|rule| rule.tool.as_deref().is_some_and(|tool| tool != "*"))
            .filter(|rule| rule.decision == Verdict::Deny || !call.action.asks_user())
            .filter(|rule| self.is_restricted_by(&segment, rule))
            .max_by_key(|rule| rule.decision)?;
        let assessment = assessment::assess(&segment, self.paths);
        Some(described(judged_by_rule(rule), &segment, &assessment))
    }

    /// Whether the rule matches the segment, or a command in a script or a task that it runs.
    fn is_restricted_by(&self, segment: &ParsedSegment, rule: &Rule) -> bool {
        let mut scopes = self.restricting_scopes.iter();
        let mut inner = segment.definitions.iter().flat_map(|it| &it.segments);
        let has_subject = !rule.command.is_empty() || rule.path.is_some() || rule.domain.is_some();
        scopes.any(|scope| rule.restricts(segment, scope, &self.paths.cwd))
            || (has_subject && inner.any(|it| self.is_restricted_by(it, rule)))
    }

    fn apply_deny_and_ask_rules(&self, segment: &ParsedSegment) -> Option<Segment> {
        let rule = self
            .deny_and_ask_rules()
            .filter(|rule| self.is_restricted_by(segment, rule))
            .max_by_key(|rule| rule.decision)?;
        Some(judged_by_rule(rule))
    }

    /// The broken file may hold a rule that denies this segment, so nothing is allowed.
    fn ask_if_rules_are_broken(&self) -> Option<Segment> {
        let error = self.rules_error?;
        Some(judged(Verdict::Ask, format!("{error:#}")))
    }

    /// Even a deny rule only asks here, because the segment may never reach the rule's path.
    fn ask_if_folder_contains_restricted_path(&self, segment: &ParsedSegment) -> Option<Segment> {
        let rule = self.deny_and_ask_rules().find(|rule| {
            let mut scopes = self.restricting_scopes.iter();
            scopes.any(|scope| rule.restricts_path_inside(segment, scope))
        })?;
        Some(ask_by_rule(
            "it covers a folder with a path that matches",
            rule,
        ))
    }

    /// `git show` and its kind print files without naming them.
    fn ask_if_tracked_file_is_restricted(&self, segment: &ParsedSegment) -> Option<Segment> {
        let is_for_path = |rule: &&Rule| rule.path.is_some() && rule.command.is_empty();
        let mut rules = self.deny_and_ask_rules().filter(is_for_path).peekable();
        if !segment.shows_tracked_files || rules.peek().is_none() {
            return None;
        }
        let project = self.paths.project.as_ref()?;
        let files = git_index::tracked_files(project, self.paths.disk);
        let rule = rules.find(|rule| {
            let mut scopes = self.restricting_scopes.iter();
            scopes.any(|scope| rule.restricts_reading_any(files.as_deref(), scope))
        })?;
        Some(ask_by_rule(
            "it can print a tracked file that matches",
            rule,
        ))
    }

    /// No allow rule may cover what the analysis did not understand.
    fn ask_if_in_doubt(&self, segment: &ParsedSegment, assessment: &Assessment) -> Option<Segment> {
        let doubt = segment.doubt.as_ref()?;
        let may_evade = |rule: &Rule| {
            let mut scopes = self.restricting_scopes.iter();
            scopes.any(|scope| rule.could_restrict(segment, scope))
        };
        let is_open_to_host =
            doubt.decider == Decider::Host && !self.deny_and_ask_rules().any(may_evade);
        Some(Segment {
            left_to_host: is_open_to_host && self.leaves_to_host(assessment),
            ..judged(Verdict::Ask, format!("it {}", doubt.does))
        })
    }

    fn leaves_to_host(&self, assessment: &Assessment) -> bool {
        self.profile == Profile::Balanced && assessment.action.effect == Effect::Unknown
    }

    fn allow_by_profile(
        &self,
        segment: &ParsedSegment,
        assessment: &Assessment,
    ) -> Option<Segment> {
        let reason = match assessment.action.effect {
            effect if !self.profile.allows(effect) => return None,
            Effect::Read if segment.accesses.is_empty() => "it only prints".to_owned(),
            Effect::Read => "it only reads inside the project".to_owned(),
            Effect::Inspect => format!("it is harmless: it {}", assessment.action.does),
            _ => format!("it is routine: it {}", assessment.action.does),
        };
        Some(judged(Verdict::Allow, reason))
    }

    /// Allows the segment if a rule allows its target, or if rules allow each of its paths.
    fn apply_allow_rules(
        &self,
        segment: &ParsedSegment,
        assessment: &Assessment,
    ) -> Option<Segment> {
        // A rule without an effect may be older than the analysis of runners and variables. Under
        // the strict profile it covers no more than it did then.
        let may_look_through =
            |rule: &Rule| rule.effect.is_some() || self.profile == Profile::Balanced;
        let runners = segment.runners.iter().cloned().map(RuleTarget::Command);
        let started = segment.started.iter().cloned().map(RuleTarget::Command);
        let as_typed = segment.target.iter().cloned().chain(runners);
        let as_typed = as_typed.map(|target| (target, segment.has_followed_word));
        for (target, is_looked_through) in as_typed.chain(started.map(|target| (target, true))) {
            let rules = self.rules_allowing(&target);
            let mut rules = rules.filter(|rule| !is_looked_through || may_look_through(rule));
            if let Some(rule) = rules.find(|rule| reaches_effect(rule, segment, assessment)) {
                return Some(judged_by_rule(rule));
            }
        }
        let path_rules: Vec<&Rule> = self
            .accesses_needing_a_rule(segment, assessment)
            .iter()
            .map(|access| self.rule_allowing_access(access, assessment))
            .collect::<Option<_>>()?;
        if segment.has_followed_word && !path_rules.iter().all(|rule| may_look_through(rule)) {
            return None;
        }
        Some(judged_by_rule(path_rules.first()?))
    }

    /// Asks, and records what an allow rule would have to match, so that one can be suggested.
    fn ask_because_nothing_allows(
        &self,
        segment: &ParsedSegment,
        assessment: &Assessment,
    ) -> Segment {
        let accesses = self.accesses_needing_a_rule(segment, assessment);
        let unallowed = accesses
            .iter()
            .find(|access| self.rule_allowing_access(access, assessment).is_none());
        // A rule for one path would not be enough for a command that reads several.
        let uncovered = match unallowed {
            Some(access) if segment.target.is_none() || accesses.len() == 1 => {
                Some(access.target())
            }
            _ => segment.target.clone(),
        };
        Segment {
            uncovered,
            naming_words: segment.naming_words,
            has_input: segment.has_input,
            left_to_host: self.leaves_to_host(assessment),
            ..judged(Verdict::Ask, format!("it {}", assessment.action.does))
        }
    }

    /// The accesses that path rules would all have to allow in order to allow the segment.
    fn accesses_needing_a_rule<'s>(
        &self,
        segment: &'s ParsedSegment,
        assessment: &Assessment,
    ) -> Vec<&'s PathAccess> {
        let accesses = segment.accesses.iter();
        let needs_rule = |access: &&PathAccess| {
            let action = self.paths.action_of(access);
            action.is_some_and(|it| !self.profile.allows(it.effect))
        };
        let own_effect = segment.action.effect;
        let only_looks = !own_effect.may_change()
            && self.profile.allows(own_effect)
            && !assessment.is_from_definition
            && !segment
                .accesses
                .iter()
                .any(|it| !it.is_guess && it.kind.may_write());
        if only_looks {
            accesses.filter(needs_rule).collect()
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

    fn rule_allowing_access(&self, access: &PathAccess, assessment: &Assessment) -> Option<&Rule> {
        let target = access.target();
        let mut rules = self.rules_allowing(&target);
        rules.find(|rule| {
            rule.effect
                .is_none_or(|limit| assessment.action.effect <= limit)
        })
    }

    fn rules_allowing(&self, target: &RuleTarget) -> impl Iterator<Item = &'a Rule> {
        self.rules.iter().filter(|rule| {
            rule.decision == Verdict::Allow && rule.matches_target(target, &self.scope)
        })
    }
}

/// Whether a rule that matches the segment's words also covers what the segment does.
fn reaches_effect(rule: &Rule, segment: &ParsedSegment, assessment: &Assessment) -> bool {
    let effect = assessment.action.effect;
    if let Some(limit) = rule.effect {
        return effect <= limit;
    }
    // A rule without a limit covers whatever it matches, with two exceptions. One that names a
    // routine task is not for a risky command that has been put into it.
    if assessment.is_from_definition && segment.action.effect <= Effect::Routine {
        return rule.command.is_empty();
    }
    // And one that names an outward command, such as `git push`, is not for its graver forms.
    let is_graver_form =
        effect > Effect::Outward && segment.commands.iter().any(|it| !it.risky_forms.is_empty());
    let names_outward_command =
        || shell::describe_words(&rule.command).is_some_and(|(it, _)| it == Effect::Outward);
    !(is_graver_form && rule.command.len() > 1 && !rule.exact && names_outward_command())
}

/// Adds what the segment is and does to its verdict.
fn described(judged: Segment, segment: &ParsedSegment, assessment: &Assessment) -> Segment {
    Segment {
        text: segment.text.clone(),
        effect: Some(assessment.action.effect),
        description: assessment.action.sentence(),
        ..judged
    }
}

fn judged(verdict: Verdict, reason: String) -> Segment {
    Segment {
        decision: verdict,
        reason,
        ..Segment::default()
    }
}

fn judged_by_rule(rule: &Rule) -> Segment {
    Segment {
        rule: Some(rule.id()),
        ..judged(rule.decision, format!("it matches {}", cite(rule)))
    }
}

fn ask_by_rule(start_of_reason: &str, rule: &Rule) -> Segment {
    Segment {
        rule: Some(rule.id()),
        ..judged(Verdict::Ask, format!("{start_of_reason} {}", cite(rule)))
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
