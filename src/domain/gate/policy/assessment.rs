//! The effect of a segment as a whole: its own, that of its paths, and that of the scripts it runs.

use std::cmp::Reverse;

use super::path_context::PathContext;
use super::protection;
use super::segment::{Action, Objection, ParsedSegment};
use crate::base::model::effect::Effect;
use crate::base::model::gate::Verdict;
use crate::base::text::whole_words;

const MAX_QUOTED_CHARS: usize = 80;

pub struct Assessment {
    pub action: Action,
    /// Self-protection's strictest objection.
    pub objection: Option<Objection>,
    /// Whether the effect is that of a command in a script or a task, which the call does not show.
    pub is_from_definition: bool,
    /// Whether a script or a task has a command that would be denied by itself.
    hides_denied_command: bool,
}

pub fn assess(segment: &ParsedSegment, paths: &PathContext) -> Assessment {
    // What is sure comes first, so that it is what describes the segment.
    let (guessed, sure): (Vec<_>, Vec<_>) = segment.accesses.iter().partition(|it| it.is_guess);
    let accesses = sure.into_iter().chain(guessed);
    let objections = accesses.filter_map(|access| protection::check_access(access, paths));
    assess_with(segment, objections, paths)
}

/// A script is full of words that only look like paths, so a guess counts only if it would deny.
fn assess_in_definition(segment: &ParsedSegment, paths: &PathContext) -> Assessment {
    let objections = segment.accesses.iter().filter_map(|access| {
        let objection = protection::check_access(access, paths)?;
        (!access.is_guess || objection.verdict == Verdict::Deny).then_some(objection)
    });
    assess_with(segment, objections, paths)
}

fn assess_with(
    segment: &ParsedSegment,
    objections_to_paths: impl Iterator<Item = Objection>,
    paths: &PathContext,
) -> Assessment {
    let mut action = segment.action.clone();
    if let Some(doubt) = &segment.doubt {
        action.raise_to(Action::new(Effect::Unknown, &doubt.does));
    }
    let objections = objections_to_paths.chain(segment.objection.clone());
    let objection = objections.min_by_key(|objection| Reverse(objection.verdict));
    if let Some(objection) = &objection {
        action = Action::new(Effect::Sensitive, &objection.does);
    }
    for by_place in segment.accesses.iter().filter_map(|it| paths.action_of(it)) {
        action.raise_to(by_place);
    }
    for by_place in segment
        .folders
        .iter()
        .filter_map(|it| paths.action_of_working_in(it))
    {
        action.raise_to(by_place);
    }

    let mut assessment = Assessment {
        action,
        objection,
        is_from_definition: false,
        hides_denied_command: false,
    };
    for definition in &segment.definitions {
        for inner in &definition.segments {
            assessment.add_risk_of(inner, &definition.file, paths);
        }
    }
    assessment
}

impl Assessment {
    fn add_risk_of(&mut self, inner: &ParsedSegment, file: &str, paths: &PathContext) {
        let found = assess_in_definition(inner, paths);
        if !found.action.effect.is_risky() {
            return;
        }
        let mut does = found.action.does;
        if !found.is_from_definition {
            let command = whole_words(&inner.text, MAX_QUOTED_CHARS);
            does += &format!(" (`{command}` in {file})");
        }
        // That line may never be reached, so it is not denied. But no rule may let it pass.
        if found
            .objection
            .is_some_and(|it| it.verdict == Verdict::Deny)
            || found.hides_denied_command
        {
            self.objection.get_or_insert(Objection::ask(&does));
            self.hides_denied_command = true;
        }
        if found.action.effect > self.action.effect {
            self.action = Action::new(found.action.effect, does);
            self.is_from_definition = true;
        }
    }
}
