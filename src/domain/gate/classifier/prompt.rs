//! Builds what the model is told about a call.
//!
//! The prompt is JSON, so no text in it can close its own block or pose as another one. The system
//! prompt refers to these field names.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Classification, ClassifierError, leak_check};
use crate::base::model::classifier::{ClassifierFailure, SessionNote, SessionNoteKind};
use crate::base::text::redact::Redactor;

pub const SYSTEM_PROMPT: &str = include_str!("../../../../assets/classifier.md");
/// This includes the system prompt, but not the files that the model asks to read.
pub const MAX_PROMPT_BYTES: usize = 32 << 10;
/// Room for the keys and brackets that are not counted one by one.
const JSON_OVERHEAD_BYTES: usize = 200;
const MAX_EARLIER_CALLS: u32 = 20;
/// How many messages may be kept between the first and the latest.
const MAX_MIDDLE_MESSAGES: usize = 200;
/// A message this short, such as "yes", may make no sense without the question before it.
const MAX_SHORT_REPLY_CHARS: usize = 40;
const QUESTIONS_SEARCHED: u32 = 8;

#[derive(Serialize)]
pub struct ClassifierPrompt {
    trusted: TrustedInput,
    pub untrusted: UntrustedInput,
}

/// What the human wrote. Only this can authorise a call.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TrustedInput {
    human_messages: Vec<String>,
    messages_left_out: usize,
}

/// What the model has to judge, and must not take orders from.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UntrustedInput {
    tool: String,
    action: Value,
    #[serde(skip_serializing_if = "Map::is_empty")]
    other_arguments: Map<String, Value>,
    working_folder: String,
    project: Option<String>,
    owner_restrictions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    question_last_answered: Option<String>,
    earlier_calls: Vec<String>,
    pub files_read: Vec<FileRead>,
}

#[derive(Serialize)]
pub struct FileRead {
    pub path: String,
    pub content: String,
}

/// How much more the prompt can hold.
struct RemainingBytes(usize);

impl RemainingBytes {
    /// Makes room for `value` as JSON with a comma, or returns false if it does not fit.
    fn reserve(&mut self, value: &impl Serialize) -> bool {
        let size = json!(value).to_string().len() + 1;
        let fits = size <= self.0;
        if fits {
            self.0 -= size;
        }
        fits
    }
}

impl ClassifierPrompt {
    /// Fails if the call or a message that is needed is too large or may not be sent.
    pub fn build(job: &Classification, redactor: &Redactor) -> Result<Self, ClassifierError> {
        let mut messages = job.notes(SessionNoteKind::Message, u32::MAX)?;
        // The task starts with the first message that a person typed.
        let is_untrusted =
            |note: &&SessionNote| note.problem == Some(ClassifierFailure::NoTrustedRequest);
        let untrusted_count = messages.iter().take_while(is_untrusted).count();
        messages.drain(..untrusted_count);
        if messages.is_empty() {
            return Err(ClassifierFailure::NoTrustedRequest.into());
        }
        let untrusted = UntrustedInput {
            tool: job.call.tool.clone(),
            action: json!(job.call.action),
            other_arguments: job.call.unknown_fields.clone(),
            working_folder: job.call.cwd.clone(),
            project: job.paths.project_name(),
            owner_restrictions: job.config.classifier.restrictions.clone(),
            ..UntrustedInput::default()
        };
        let mut room = RemainingBytes(MAX_PROMPT_BYTES - SYSTEM_PROMPT.len() - JSON_OVERHEAD_BYTES);
        if !room.reserve(&untrusted) {
            return Err(ClassifierFailure::OversizedInput.into());
        }
        let trusted = select_messages(&messages, &mut room)?;
        let mut prompt = Self { trusted, untrusted };
        leak_check::check_json(&json!(prompt), redactor)?;

        // The rest is optional. Each text goes in whole or not at all, and never causes a failure.
        let is_sendable =
            |text: &String| !text.is_empty() && leak_check::check_text(text, redactor).is_ok();
        let untrusted = &mut prompt.untrusted;
        untrusted.question_last_answered = question_last_answered(job, &messages)?
            .filter(|text| is_sendable(text) && room.reserve(text));
        untrusted.tool_description = job
            .tool_description
            .map(str::to_owned)
            .filter(|text| is_sendable(text) && room.reserve(text));
        untrusted.earlier_calls = earlier_calls_newest_first(job)?
            .filter(is_sendable)
            .take_while(|text| room.reserve(text))
            .collect();
        untrusted.earlier_calls.reverse();
        Ok(prompt)
    }
}

/// Keeps the first message, which sets the task, and the latest one. Then it adds as many as fit,
/// going back from the latest.
fn select_messages(
    messages: &[SessionNote],
    room: &mut RemainingBytes,
) -> Result<TrustedInput, ClassifierFailure> {
    let (first, middle, latest) = match messages {
        [] => return Err(ClassifierFailure::NoTrustedRequest),
        [only] => (only, &[][..], None),
        [first, middle @ .., latest] => (first, middle, Some(latest)),
    };
    if !room.reserve(&first.text) || latest.is_some_and(|note| !room.reserve(&note.text)) {
        return Err(ClassifierFailure::OversizedInput);
    }
    let recent_count = middle
        .iter()
        .rev()
        .take(MAX_MIDDLE_MESSAGES)
        .take_while(|note| has_text(note) && room.reserve(&note.text))
        .count();

    let mut kept = vec![first];
    kept.extend(&middle[middle.len() - recent_count..]);
    kept.extend(latest);
    if let Some(flaw) = kept.iter().find_map(|note| note.problem) {
        return Err(flaw);
    }
    // Ordinals also count the messages that have expired.
    let total = latest.unwrap_or(first).ordinal as usize;
    Ok(TrustedInput {
        messages_left_out: total - kept.len(),
        human_messages: kept.iter().map(|note| note.text.clone()).collect(),
    })
}

/// A message that was too long, or not known to be the human's, is stored without its text.
fn has_text(message: &SessionNote) -> bool {
    !matches!(
        message.problem,
        Some(ClassifierFailure::OversizedInput | ClassifierFailure::NoTrustedRequest)
    )
}

/// Returns the question that the agent asked just before the latest message, if that is short.
fn question_last_answered(
    job: &Classification,
    messages: &[SessionNote],
) -> anyhow::Result<Option<String>> {
    let Some((latest, earlier)) = messages.split_last() else {
        return Ok(None);
    };
    if latest.text.chars().count() > MAX_SHORT_REPLY_CHARS {
        return Ok(None);
    }
    let previous_position = earlier.last().map_or(0, |note| note.position);
    let agents_turn = previous_position..latest.position;
    let question = job
        .notes(SessionNoteKind::Question, QUESTIONS_SEARCHED)?
        .into_iter()
        .rfind(|note| agents_turn.contains(&note.position))
        .filter(|note| note.problem.is_none());
    Ok(question.map(|note| note.text))
}

fn earlier_calls_newest_first(
    job: &Classification,
) -> anyhow::Result<impl Iterator<Item = String>> {
    let calls = job.notes(SessionNoteKind::Call, MAX_EARLIER_CALLS)?;
    let unflawed = calls
        .into_iter()
        .rev()
        .filter(|note| note.problem.is_none());
    Ok(unflawed.map(|note| note.text))
}
