//! What the analysis has found out about one segment of a call, before it is judged.

use std::path::PathBuf;

use super::operation::Operation;
use super::path_access::PathAccess;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{RuleTarget, Verdict};

/// An effect with the words that describe it.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub effect: Effect,
    /// Continues "it …", as in "pushes to origin".
    pub does: String,
}

impl Action {
    pub fn new(effect: Effect, does: impl Into<String>) -> Self {
        let does = does.into();
        Self { effect, does }
    }

    /// Becomes `other` if that is graver.
    pub fn raise_to(&mut self, other: Self) {
        if other.effect > self.effect {
            *self = other;
        }
    }

    /// The description as a sentence for a card.
    pub fn sentence(&self) -> String {
        let mut letters = self.does.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).collect()
    }
}

/// Who may let a segment pass that the analysis has not understood. No allow rule may.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Decider {
    /// It is as good as an unknown program, so the balanced profile leaves it to the host.
    Host,
    /// It could hide a risky command or get around a deny rule.
    Owner,
}

/// Why the analysis cannot tell what a segment does.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub decider: Decider,
    /// Continues "it …".
    pub does: String,
}

/// Self-protection's reason to ask about a segment or to deny it. No allow rule overrides it.
#[derive(Clone, Debug, PartialEq)]
pub struct Objection {
    pub verdict: Verdict,
    pub reason: String,
    /// Continues "it …".
    pub does: String,
}

impl Objection {
    pub fn ask(does: &str) -> Self {
        Self {
            verdict: Verdict::Ask,
            reason: format!("it {does}"),
            does: does.to_owned(),
        }
    }

    pub fn deny(does: &str, reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Deny,
            reason: reason.into(),
            does: does.to_owned(),
        }
    }
}

/// A command as ask and deny rules see it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommandShape {
    pub words: Vec<String>,
    /// Its options, one to a word and without their values, if the program is known.
    pub options: Option<Vec<String>>,
    /// What each of its risky forms does, so that a rule catches other spellings of one.
    pub risky_forms: Vec<String>,
}

/// One part of a call that is judged by itself, such as a command, a redirection or an edit.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedSegment {
    /// The segment as the owner is shown it.
    pub text: String,
    /// What it does, before the places of its paths are counted.
    pub action: Action,
    pub doubt: Option<Doubt>,
    /// What a rule can match besides the paths. A redirection, for example, has only paths.
    pub target: Option<RuleTarget>,
    /// Its command, and those that it runs through a runner.
    pub commands: Vec<CommandShape>,
    /// The runners that it runs under. An allow rule for one covers it.
    pub runners: Vec<Vec<String>>,
    /// The commands that it is only a runner of. An allow rule for one can cover it.
    pub started: Vec<Vec<String>>,
    /// Whether a word of it is known only by following a variable or a command's output.
    pub has_followed_word: bool,
    /// The hosts of the addresses among a tool's arguments.
    pub hosts: Vec<String>,
    pub naming_words: Option<usize>,
    pub has_input: bool,
    pub accesses: Vec<PathAccess>,
    /// The folders that it may run in, if it works on whatever is there.
    pub folders: Vec<PathBuf>,
    /// Whether it may print any file that git tracks.
    pub shows_tracked_files: bool,
    /// The scripts and task definitions that it runs, as far as they could be read.
    pub definitions: Vec<Definition>,
    /// What a card can preview of it.
    pub operations: Vec<Operation>,
    /// Its name if it is a git command, such as `git commit`.
    pub git_command: Option<String>,
    /// Self-protection's objection to the segment's words. Its paths are checked separately.
    pub objection: Option<Objection>,
}

/// The commands in a script or in a task's definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The file that holds them, as the owner is shown it.
    pub file: String,
    pub segments: Vec<ParsedSegment>,
}

impl ParsedSegment {
    pub fn new(text: &str, effect: Effect, does: impl Into<String>) -> Self {
        Self {
            text: text.to_owned(),
            action: Action::new(effect, does),
            doubt: None,
            target: None,
            commands: Vec::new(),
            runners: Vec::new(),
            started: Vec::new(),
            has_followed_word: false,
            hosts: Vec::new(),
            naming_words: None,
            has_input: false,
            accesses: Vec::new(),
            folders: Vec::new(),
            shows_tracked_files: false,
            definitions: Vec::new(),
            operations: Vec::new(),
            git_command: None,
            objection: None,
        }
    }

    pub fn unclear(text: &str, decider: Decider, does: &str) -> Self {
        let mut segment = Self::new(text, Effect::Unknown, does);
        segment.add_doubt(decider, does);
        segment
    }

    pub fn set_action(&mut self, effect: Effect, does: impl Into<String>) {
        self.action = Action::new(effect, does);
    }

    /// Takes this action if it is graver than the segment's own.
    pub fn raise(&mut self, effect: Effect, does: impl Into<String>) {
        self.action.raise_to(Action::new(effect, does));
    }

    /// Records the doubt, unless the segment has one already that is as serious.
    pub fn add_doubt(&mut self, decider: Decider, does: impl Into<String>) {
        if self.doubt.as_ref().is_none_or(|old| old.decider < decider) {
            let does = does.into();
            self.doubt = Some(Doubt { decider, does });
        }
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

    /// The words of its own command, or none if it is no command.
    pub fn words(&self) -> &[String] {
        match &self.target {
            Some(RuleTarget::Command(words)) => words,
            _ => &[],
        }
    }
}
