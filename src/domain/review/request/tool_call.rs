//! The card of a host's tool call that the gate asks the owner about.

use std::iter::once;
use std::ops::Range;

use anyhow::Result;

use super::file_edits::add_edits;
use super::payloads::{PayloadCard, announce};
use super::previews::add_previews;
use super::question::{add_answers, add_plan, add_questions};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{CallAction, HostCall, Segment, ToolCall};
use crate::base::model::{Request, RequestStatus};
use crate::base::text::{escape, merge_ranges, one_line};
use crate::domain::gate::policy::suggestions::CallRules;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::card::NO_RULE_LABEL;
use crate::domain::review::{NoteRole, Tone};
use crate::domain::soul::Revision;

const MAX_TITLE_CHARS: usize = 60;
/// This leaves room in the title for the project and the host.
const MAX_TITLE_COMMAND_CHARS: usize = 20;
const MAX_REPEATED_ANSWER_CHARS: usize = 150;
/// The sentences come before the warnings and hold the agent's words, so they are kept short.
const MAX_SENTENCE_CHARS: usize = 160;
const MAX_EFFECTS: usize = 3;
const MAX_REASONS: usize = 8;
const MAX_REASON_CHARS: usize = 300;

impl PayloadCard for ToolCall {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title(name_call(&self.call));
        let mut reasons = ReasonsToAsk::collect(&self.concerns);
        add_effects(builder, self, &mut reasons);
        for reason in &reasons.serious {
            builder.warn(reason);
        }
        add_action(builder, self);
        add_extra_arguments(builder, &self.call);
        add_previews(builder, &self.previews);
        if let Some(advice) = &self.advice {
            builder.with_role(NoteRole::Advice, |it| {
                it.note(Tone::Plain, "Classifier", &advice.to_string());
            });
        }
        builder.with_role(NoteRole::Detail, |it| add_details(it, self, &reasons));
        Ok(())
    }

    fn add_reason(&self, builder: &mut CardBuilder, request: &Request, reason: &str) {
        if request.status == RequestStatus::Approved
            && let Some(questions) = request.payload.questions()
            && add_answers(builder, questions, reason)
        {
            return;
        }
        builder.note(Tone::Plain, "Reason", reason);
    }

    fn describe_approval(&self, request: &Request) -> String {
        match (&self.call.action, &request.reason) {
            (CallAction::Question { .. }, Some(reply)) => {
                let answers = one_line(&reply.replace('\n', "; "), MAX_REPEATED_ANSWER_CHARS);
                format!("Answered {}: {answers}", request.short_id())
            }
            _ => announce("Approved", request),
        }
    }

    fn describe_denial(&self, request: &Request) -> String {
        match (&self.call.action, &request.reason) {
            (CallAction::Question { .. }, _) => announce("Declined to answer", request),
            (CallAction::Plan { .. }, Some(reason)) => {
                let reason = one_line(reason, MAX_REPEATED_ANSWER_CHARS);
                format!("Sent plan {} back: {reason}", request.short_id())
            }
            (CallAction::Plan { .. }, None) => announce("Sent back", request),
            _ => announce("Denied", request),
        }
    }
}

/// The start of a command, or the name of any other tool.
fn name_call(call: &HostCall) -> String {
    let CallAction::Shell { command } = &call.action else {
        return one_line(&call.tool, MAX_TITLE_CHARS);
    };
    // The title's own separator is taken out, so that a command cannot name another project.
    let start = one_line(&command.replace('·', " "), MAX_TITLE_COMMAND_CHARS);
    match start.rsplit_once(' ') {
        Some((whole_words, last)) if last.ends_with('…') => format!("{whole_words} …"),
        _ => start,
    }
}

/// Adds where the call runs, why it asks, and how else it can be answered.
fn add_details(builder: &mut CardBuilder, tool_call: &ToolCall, reasons: &ReasonsToAsk) {
    let call = &tool_call.call;
    builder.note(Tone::Quiet, "Project", &describe_location(tool_call));

    // For an edit, the routine reasons would only repeat the paths that are listed above.
    let is_edit = matches!(call.action, CallAction::Edit { .. });
    if !reasons.routine.is_empty() && !is_edit {
        builder.note(Tone::Quiet, "Asks because", &reasons.routine.join("\n"));
    }
    if tool_call.concerns.is_empty() && !call.action.asks_user() {
        let host = &call.host;
        let reason = format!("only {host} asks about it; mudpuppy would let it pass");
        builder.note(Tone::Quiet, "Asks because", &reason);
    }
    let request = builder.card.request.as_ref();
    if !request.is_some_and(Request::is_pending) {
        return;
    }
    add_why_no_rule(builder, tool_call);
    if tool_call.is_also_at_terminal {
        let text = "the agent's terminal asks too, and the first answer wins";
        builder.note(Tone::Quiet, "Also", text);
    }
}

/// Adds the arguments that are no part of the call's action.
fn add_extra_arguments(builder: &mut CardBuilder, call: &HostCall) {
    if call.unknown_fields.is_empty() {
        return;
    }
    let names: Vec<&str> = call.unknown_fields.keys().map(String::as_str).collect();
    let names = one_line(&names.join(", "), MAX_REASON_CHARS);
    builder.warn(&format!(
        "arguments that mudpuppy does not know may change what it does: {names}"
    ));
    for (name, value) in &call.unknown_fields {
        builder.note(Tone::Plain, "Argument", &format!("{name} = {value:#}"));
    }
}

/// Why the gate asks about a call, cut down to what fits on a card.
struct ReasonsToAsk {
    /// From the segments that no allow rule could settle.
    serious: Vec<String>,
    /// From the segments that ask only because no rule covers them.
    routine: Vec<String>,
}

impl ReasonsToAsk {
    fn collect(segments: &[Segment]) -> Self {
        let mut serious = Vec::new();
        let mut routine = Vec::new();
        for segment in segments {
            let reason = one_line(&segment.reason, MAX_REASON_CHARS);
            if segment.uncovered.is_none() {
                serious.push(reason);
            } else {
                routine.push(reason);
            }
        }
        serious.dedup();
        routine.dedup();

        let total = serious.len() + routine.len();
        serious.truncate(MAX_REASONS);
        routine.truncate(MAX_REASONS - serious.len());
        if total > MAX_REASONS {
            routine.push(format!("and {} more", total - MAX_REASONS));
        }
        Self { serious, routine }
    }
}

/// Leads with what the gravest concern does, and warns of any other that is risky. A reason that
/// would only say the same again is dropped.
fn add_effects(builder: &mut CardBuilder, tool_call: &ToolCall, reasons: &mut ReasonsToAsk) {
    let Some(gravest) = tool_call.gravest_concern() else {
        return;
    };
    let is_risky = |it: &&Segment| it.effect.is_some_and(Effect::is_risky);
    let mut said = Vec::new();
    for concern in once(gravest).chain(tool_call.concerns.iter().filter(is_risky)) {
        let Some(effect) = concern.effect else {
            continue;
        };
        let sentence = one_line(&concern.description, MAX_SENTENCE_CHARS);
        if said.contains(&sentence) || said.len() == MAX_EFFECTS {
            continue;
        }
        let is_repeated = |reason: &String| says_the_same(reason, &sentence);
        let is_serious = reasons.serious.iter().any(is_repeated);
        let (tone, label) = effect_heading(effect, is_serious);
        let mut note = builder.make_note(tone, &label, &sentence);
        note.is_lead = true;
        note.is_warning = is_serious || effect >= Effect::Destructive;
        reasons.serious.retain(|reason| !is_repeated(reason));
        reasons.routine.retain(|reason| !is_repeated(reason));
        builder.card.notes.push(note);
        said.push(sentence);
    }
}

/// What is risky or serious is marked with `!`, so that it stands out without colour too.
fn effect_heading(effect: Effect, is_serious: bool) -> (Tone, String) {
    let name = effect.to_string();
    let name = name[..1].to_uppercase() + &name[1..];
    match Tone::of_effect(effect) {
        Tone::Plain if !is_serious => (Tone::Plain, name),
        Tone::Plain => (Tone::Warning, format!("! {name}")),
        tone => (tone, format!("! {name}")),
    }
}

/// Whether a reason adds nothing to a sentence, as "it pushes" to "Pushes", or ".env may hold
/// credentials" to "Reads .env, which may hold credentials".
fn says_the_same(reason: &str, sentence: &str) -> bool {
    let reason = reason.strip_prefix("it ").unwrap_or(reason).to_lowercase();
    let sentence = sentence.to_lowercase();
    let as_statement = sentence.replacen(", which ", " ", 1);
    reason == sentence || as_statement.ends_with(&format!(" {reason}"))
}

/// Says why "always" is not offered, or which parts of the call it leaves out.
fn add_why_no_rule(builder: &mut CardBuilder, tool_call: &ToolCall) {
    let mut lines = Vec::new();
    for (text, reason) in CallRules::of(tool_call, &builder.redactor).left_out {
        let line = if tool_call.concerns.len() == 1 || text.is_empty() {
            reason.describe().to_owned()
        } else {
            format!("{}: {}", one_line(text, MAX_TITLE_CHARS), reason.describe())
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if lines.len() > MAX_EFFECTS {
        let more = lines.split_off(MAX_EFFECTS).len();
        lines.push(format!("and {more} more"));
    }
    if !lines.is_empty() {
        builder.note(Tone::Quiet, NO_RULE_LABEL, &lines.join("\n"));
    }
}

fn describe_location(tool_call: &ToolCall) -> String {
    let cwd = &tool_call.call.cwd;
    let location = match &tool_call.project {
        Some(project) if project == cwd => project.clone(),
        Some(project) => format!("{project}, working in {cwd}"),
        None => format!("none; working in {cwd}"),
    };
    if tool_call.call.is_remote {
        format!("on another machine: {location}")
    } else {
        location
    }
}

/// Adds what the call would do, in full.
fn add_action(builder: &mut CardBuilder, tool_call: &ToolCall) {
    match &tool_call.call.action {
        CallAction::Shell { command } => {
            let mut note = builder.make_note(Tone::Plain, "Runs", command);
            note.marks = locate_segments(&note.text, &tool_call.concerns);
            builder.card.notes.push(note);
        }
        CallAction::Read { paths } => builder.note(Tone::Plain, "Reads", &paths.join("\n")),
        CallAction::List { paths } => builder.note(Tone::Plain, "Lists", &paths.join("\n")),
        CallAction::Edit { files } => add_edits(builder, files),
        CallAction::Fetch { input, .. }
        | CallAction::Opaque { input }
        | CallAction::Other { input } => builder.note(Tone::Plain, "Input", &format!("{input:#}")),
        CallAction::Question { questions } => add_questions(builder, questions),
        CallAction::Plan { plan } => add_plan(builder, plan),
        CallAction::Own | CallAction::Inert => {}
    }
}

/// Returns where the segments are in an escaped command, as sorted ranges that do not overlap.
fn locate_segments(command: &str, segments: &[Segment]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for segment in segments {
        if !segment.text.is_empty() {
            ranges.extend(locate_segment(command, &escape::block(&segment.text)));
        }
    }
    merge_ranges(ranges)
}

/// Returns each place where a segment occurs in a command.
///
/// A segment's text is rebuilt from the parsed command, so its spacing and quotes may differ from
/// what was typed. If all of it is not found, its first word is used instead.
fn locate_segment(command: &str, segment: &str) -> Vec<Range<usize>> {
    let with_tight_redirects = segment.replace("> ", ">");
    let first_word = segment.split(' ').next().unwrap_or_default();
    let spellings = [segment, &with_tight_redirects, first_word];
    let Some(spelling) = spellings.into_iter().find(|text| command.contains(text)) else {
        return Vec::new();
    };
    command
        .match_indices(spelling)
        .map(|(start, found)| start..start + found.len())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::gate::{RuleTarget, Verdict};

    fn segment(text: &str, uncovered: Option<RuleTarget>) -> Segment {
        Segment {
            text: text.to_owned(),
            decision: Verdict::Ask,
            reason: format!("because of {text}"),
            uncovered,
            ..Segment::default()
        }
    }

    #[test]
    fn the_segments_that_ask_are_marked_in_the_command() {
        let cases: [(&str, &[&str], &[&str]); 5] = [
            ("ls; rm x; rm x", &["rm x"], &["rm x", "rm x"]),
            ("echo a >out", &["> out"], &[">out"]),
            ("ls; rm  'x'", &["rm x"], &["rm"]),
            (
                "make all > log",
                &["all > log", "make all"],
                &["make all > log"],
            ),
            ("ls", &["", "absent"], &[]),
        ];
        for (command, texts, expected) in cases {
            let segments: Vec<_> = texts.iter().map(|text| segment(text, None)).collect();
            let ranges = locate_segments(command, &segments);
            let marked: Vec<_> = ranges.into_iter().map(|range| &command[range]).collect();
            assert_eq!(marked, expected, "{command}");
        }
    }

    #[test]
    fn many_routine_reasons_cannot_crowd_out_a_serious_one() {
        let mut segments: Vec<_> = (0..10)
            .map(|number| segment(&number.to_string(), Some(RuleTarget::Tool)))
            .collect();
        segments.push(segment("eval", None));
        let reasons = ReasonsToAsk::collect(&segments);
        assert_eq!(reasons.serious, ["because of eval"]);
        assert_eq!(reasons.routine[6..], ["because of 6", "and 3 more"]);
    }
}
