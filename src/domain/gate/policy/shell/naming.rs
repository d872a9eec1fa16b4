//! Says what a known command is for: in a sentence, and by the words that a rule would name.

use super::git;
use super::programs::{Analysis, Argument, Invocation, Role};
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::base::text::one_line;

pub const MAX_QUOTED_CHARS: usize = 80;
/// A cloud CLI names what it does with up to this many words, as in `gcloud sql instances patch`.
const MAX_NAMING_OPERANDS: usize = 4;

/// Puts the operands into the data's words, as in "pushes to {operands|the remote}".
pub fn describe(does: &str, invocation: &Invocation) -> String {
    let Some((before, rest)) = does.split_once("{operands") else {
        return does.to_owned();
    };
    let (fallback, after) = rest.split_once('}').unwrap_or((rest, ""));
    let operands = match invocation.entry.analysis {
        Some(Analysis::GitPush) => git::push_destinations(invocation),
        _ => {
            let words: Vec<&str> = invocation
                .operands
                .iter()
                .map(|it| it.word.text.as_str())
                .collect();
            words.join(" ")
        }
    };
    let operands = match operands.as_str() {
        "" => fallback.trim_start_matches('|').to_owned(),
        "." => "this folder".to_owned(),
        operands => one_line(operands, MAX_QUOTED_CHARS),
    };
    format!("{before}{operands}{after}").trim_end().to_owned()
}

/// How many arguments say what the command is for. It is `None` if the data cannot tell.
pub fn naming_length(invocation: &Invocation) -> Option<usize> {
    let names_work = |it: &&Argument| matches!(it.role, Role::Task | Role::Script);
    if let Some(operand) = invocation.operands.iter().rfind(names_work) {
        return (!is_standard_input(&operand.word)).then_some(operand.position + 1);
    }
    let (effect, _) = invocation.effect();
    // What is installed, run or sent is then as much a part of it as the subcommand.
    let has_unknown_part = effect == Effect::Unknown && !invocation.operands.is_empty();
    let is_risky_by_form = effect.is_risky() && !invocation.entry.effect.is_risky();
    if has_unknown_part || is_risky_by_form || (invocation.unlisted.is_some() && !effect.is_risky())
    {
        return None;
    }
    let has_forms_for_words = invocation.entry.forms.iter().any(|it| it.matches.is_some());
    if invocation.entry.effect.is_risky() && has_forms_for_words && !git::is_git(invocation) {
        let is_name = |it: &&Argument| {
            it.word
                .text
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        let names = invocation
            .operands
            .iter()
            .take_while(is_name)
            .take(MAX_NAMING_OPERANDS);
        return names.last().map(|it| it.position + 1);
    }
    (effect < Effect::Unknown || invocation.name_length > 0).then_some(invocation.name_length)
}

pub fn is_standard_input(script: &ShellWord) -> bool {
    script.is_one_of(&["-", "/dev/stdin"])
}
