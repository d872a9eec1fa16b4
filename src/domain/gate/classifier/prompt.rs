//! What the model is told. It is JSON, so no text in it can close its own block or pass for another.

use serde::Serialize;
use serde_json::{Value, json};

use super::{ClassifierJob, Fault, leak_check};
use crate::base::model::classifier::{ClassifierFailure, SessionNote, SessionNoteKind};
use crate::base::text::redact::Redactor;

pub const POLICY: &str = include_str!("../../../../assets/classifier.md");
/// With the policy, and without the files that the model asks for.
pub const INPUT_LIMIT: usize = 32 << 10;
const EARLIER_CALLS: u32 = 20;
const MOST_MESSAGES: usize = 200;
const SHORT_ANSWER: usize = 40;

#[derive(Serialize)]
pub struct Brief {
    trusted: Trusted,
    pub untrusted: Untrusted,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trusted {
    human_messages: Vec<String>,
    messages_left_out: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Untrusted {
    tool: String,
    action: Value,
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

fn size(value: &impl Serialize) -> usize {
    json!(value).to_string().len() + 1
}

impl Brief {
    pub fn of(case: &ClassifierJob, redactor: &Redactor) -> Result<Self, Fault> {
        let notes = |kind, limit| {
            case.context
                .store
                .session_notes(&case.call.session, kind, limit)
        };
        let messages = notes(SessionNoteKind::Message, u32::MAX)?;
        let (Some(first), Some(latest)) = (messages.first(), messages.last()) else {
            return Err(ClassifierFailure::NoTrustedRequest.into());
        };
        let mut untrusted = Untrusted {
            tool: case.call.tool.clone(),
            action: json!(case.call.action),
            working_folder: case.call.cwd.clone(),
            project: case.places.project_name(),
            owner_restrictions: case.config.classifier.restrictions.clone(),
            ..Untrusted::default()
        };
        // The rest is for the names around them.
        let needed = POLICY.len()
            + size(&untrusted)
            + size(&first.text)
            + if messages.len() > 1 {
                size(&latest.text)
            } else {
                0
            }
            + 200;
        let mut room = INPUT_LIMIT
            .checked_sub(needed)
            .ok_or(ClassifierFailure::OversizedInput)?;
        let mut fits = |text: &String| {
            room.checked_sub(size(text))
                .map(|left| room = left)
                .is_some()
        };

        let middle = messages.get(1..messages.len() - 1).unwrap_or_default();
        let recent = middle
            .iter()
            .rev()
            .take(MOST_MESSAGES)
            .take_while(|note| {
                !matches!(
                    note.flaw,
                    Some(ClassifierFailure::OversizedInput | ClassifierFailure::NoTrustedRequest)
                ) && fits(&note.text)
            })
            .count();
        let kept: Vec<&SessionNote> = messages
            .iter()
            .take(1)
            .chain(messages.iter().skip((messages.len() - 1 - recent).max(1)))
            .collect();
        kept.iter().find_map(|note| note.flaw).map_or(Ok(()), Err)?;
        let trusted = Trusted {
            human_messages: kept.iter().map(|note| note.text.clone()).collect(),
            messages_left_out: latest.ordinal as usize - kept.len(),
        };
        leak_check::check(
            &json!({"trusted": trusted, "untrusted": untrusted}),
            redactor,
        )?;

        // What is optional goes in whole or not at all, and is never a reason to fail.
        let is_clean =
            |text: &String| !text.is_empty() && leak_check::flaw_in(text, redactor).is_none();
        let previous = messages
            .len()
            .checked_sub(2)
            .map_or(0, |at| messages[at].position);
        let question = notes(SessionNoteKind::Question, 8)?
            .into_iter()
            .rfind(|note| (previous..latest.position).contains(&note.position));
        let question = question
            .filter(|note| note.flaw.is_none() && latest.text.chars().count() <= SHORT_ANSWER);
        untrusted.question_last_answered = question
            .map(|note| note.text)
            .filter(|text| is_clean(text) && fits(text));
        untrusted.tool_description = case
            .tool_description
            .map(str::to_owned)
            .filter(|text| is_clean(text) && fits(text));
        let calls = notes(SessionNoteKind::Call, EARLIER_CALLS)?
            .into_iter()
            .rev()
            .filter(|note| note.flaw.is_none())
            .map(|note| note.text);
        untrusted.earlier_calls = calls.filter(is_clean).take_while(fits).collect();
        untrusted.earlier_calls.reverse();
        Ok(Self { trusted, untrusted })
    }
}
