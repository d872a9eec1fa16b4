//! Answering an agent's questions with buttons, one question after another.
//!
//! Each approver has a draft of their own in the store. Only the last answer decides the request.

use anyhow::{Context as _, Result, ensure};
use teloxide::types::InlineKeyboardButton;

use super::rich_text::excerpt;
use crate::base::model::Request;
use crate::base::model::question::{AnswerDraft, ChoiceQuestion};
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::domain::review::report_decision;
use crate::owner::{Owner, OwnerAnswer};
use crate::store::Store;

/// Fewer than on other buttons, to leave room for the question and the option.
const REVISION_DIGITS: usize = 16;
/// Telegram takes 100 buttons at most. A later option can be chosen by a reply with its number.
const MAX_OPTION_BUTTONS: usize = 90;
const MAX_LABEL_CHARS: usize = 40;
const MAX_QUOTED_CHARS: usize = 120;
/// [`instructions`] never returns more UTF-16 units than this.
pub const MAX_INSTRUCTION_UNITS: usize = 700;

const PLAN_INSTRUCTIONS: &str = "To send it back with a reason, reply to this message.";

#[derive(Clone, Copy, Debug, PartialEq)]
enum AnswerStep {
    /// Chooses, ticks or unticks the option with this index.
    Option(usize),
    AcceptTicks,
    Back,
}

/// What a question's button carries, written as `q:ID:REVISION:QUESTION:STEP`. Cards stay on
/// people's phones, so the format must not change.
#[derive(Debug, PartialEq)]
pub struct AnswerButton {
    pub request_id: String,
    revision: String,
    /// The index of the question, so that a second tap cannot answer the next one.
    question: usize,
    step: AnswerStep,
}

impl AnswerButton {
    fn encode(&self) -> String {
        let step = match self.step {
            AnswerStep::Option(index) => index.to_string(),
            AnswerStep::AcceptTicks => "y".to_owned(),
            AnswerStep::Back => "b".to_owned(),
        };
        let id = self.request_id.replace('-', "");
        format!("q:{id}:{}:{}:{step}", self.revision, self.question)
    }

    pub fn parse(data: &str) -> Option<Self> {
        let ["q", id, revision, question, step] = data.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let button = Self {
            request_id: uuid::Uuid::parse_str(id).ok()?.to_string(),
            revision: revision.to_owned(),
            question: question.parse().ok()?,
            step: match step {
                "y" => AnswerStep::AcceptTicks,
                "b" => AnswerStep::Back,
                index => AnswerStep::Option(index.parse().ok()?),
            },
        };
        (revision.len() == REVISION_DIGITS).then_some(button)
    }

    /// Carries out the tap, and returns a sentence that says what was done.
    pub fn press(&self, context: &Context, owner: &Owner, chat: i64) -> Result<String> {
        let request = Owner::find_pending(context, &self.request_id)?;
        if !request.hash.matches_prefix(&self.revision) {
            return Err(queue::explain_too_late(&request));
        }
        let mut draft = context.store.answer_draft(chat, &request.id)?;
        let question = current_question(&request, &draft)?;
        ensure!(
            self.question == draft.position(),
            "That button is for another question. {}",
            describe_progress(question, &draft)
        );

        match self.step {
            AnswerStep::Option(index) => {
                ensure!(index < question.options.len(), "There is no such option.");
                draft.choose(question, index);
            }
            AnswerStep::AcceptTicks => {
                ensure!(draft.has_ticks(), "Tick at least one option first.");
                draft.accept_ticks(question);
            }
            AnswerStep::Back => draft.go_back(request.payload.questions().unwrap_or_default()),
        }
        if let Some(report) = decide_if_complete(context, owner, &request, &draft)? {
            return Ok(report);
        }
        let progress = describe_progress(current_question(&request, &draft)?, &draft);
        context
            .store
            .write(|tx| tx.save_answer_draft(chat, &request.id, &tx.redactor.mask_record(draft)))?;
        Ok(progress)
    }
}

/// Whether a request is a question or a plan. One that cannot be read is neither.
pub fn takes_replies(store: &Store, request_id: &str) -> bool {
    queue::find(store, request_id).is_ok_and(|request| request.payload.asks_user())
}

pub fn current_question<'a>(
    request: &'a Request,
    draft: &AnswerDraft,
) -> Result<&'a ChoiceQuestion> {
    let questions = request.payload.questions().unwrap_or_default();
    let question = questions.get(draft.position());
    question.context("This request has no question to answer. Send /pending for new cards.")
}

/// Approves the request if the draft answers every question, and then says so in a sentence.
pub fn decide_if_complete(
    context: &Context,
    owner: &Owner,
    request: &Request,
    draft: &AnswerDraft,
) -> Result<Option<String>> {
    let Some(reply) = request.payload.questions().and_then(|all| draft.reply(all)) else {
        return Ok(None);
    };
    let answer = OwnerAnswer::Reply(reply);
    let decided = owner.decide(context, &request.id, Some(&request.hash.0), &answer)?;
    report_decision(&decided).map(Some)
}

/// Says which question is being answered. The result is neither masked nor escaped.
pub fn describe_progress(current: &ChoiceQuestion, draft: &AnswerDraft) -> String {
    if draft.has_ticks() {
        let options = current.labels().into_iter().enumerate();
        let ticked = options.filter(|(index, _)| draft.is_ticked(*index));
        let labels: Vec<String> = ticked.map(|(_, label)| label).collect();
        return format!("Ticked: {}", labels.join(", "));
    }
    format!(
        "Now question {}: {}",
        draft.position() + 1,
        current.question
    )
}

/// The last lines of a waiting card, which say how to answer it. Most cards need none.
pub fn instructions(request: &Request, draft: &AnswerDraft, redactor: &Redactor) -> Option<String> {
    if request.payload.is_plan() {
        return Some(PLAN_INSTRUCTIONS.to_owned());
    }
    let questions = request.payload.questions()?;
    let question = questions.get(draft.position())?;
    let quote = |text: &str| excerpt(text, MAX_QUOTED_CHARS, redactor);

    let mut lines = Vec::new();
    if let Some(answer) = draft.last_answer() {
        lines.push(format!("Answer {}: {}", draft.position(), quote(answer)));
    }
    if questions.len() > 1 {
        let number = draft.position() + 1;
        let text = quote(&question.question);
        lines.push(format!(
            "Now question {number} of {}: {text}",
            questions.len()
        ));
    }
    let taps = if question.multi_select {
        "Tick options and tap Done"
    } else {
        "Tap an option"
    };
    lines.push(format!(
        "{taps}, or reply to this message in your own words."
    ));
    Some(lines.join("\n"))
}

/// The buttons for the question that the draft has come to.
pub fn buttons(
    request: &Request,
    draft: &AnswerDraft,
    redactor: &Redactor,
) -> Vec<InlineKeyboardButton> {
    let Ok(question) = current_question(request, draft) else {
        return Vec::new();
    };
    let button = |label: &str, step| {
        let data = AnswerButton {
            request_id: request.id.clone(),
            revision: request.hash.0.chars().take(REVISION_DIGITS).collect(),
            question: draft.position(),
            step,
        };
        InlineKeyboardButton::callback(label, data.encode())
    };

    let mut buttons = Vec::new();
    for (index, label) in question
        .labels()
        .iter()
        .enumerate()
        .take(MAX_OPTION_BUTTONS)
    {
        let checkbox = match (question.multi_select, draft.is_ticked(index)) {
            (false, _) => "",
            (true, true) => "☑ ",
            (true, false) => "☐ ",
        };
        let label = excerpt(label, MAX_LABEL_CHARS, redactor);
        let label = format!("{checkbox}{}. {label}", index + 1);
        buttons.push(button(&label, AnswerStep::Option(index)));
    }
    if question.multi_select {
        buttons.push(button("Done", AnswerStep::AcceptTicks));
    }
    if draft.position() > 0 {
        buttons.push(button("Back", AnswerStep::Back));
    }
    buttons
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn button_data_fits_a_button_and_only_whole_data_is_read() {
        for step in [
            AnswerStep::Option(89),
            AnswerStep::AcceptTicks,
            AnswerStep::Back,
        ] {
            let button = AnswerButton {
                request_id: "67e55044-10b1-426f-9247-bb680e5fe0c8".to_owned(),
                revision: "f".repeat(REVISION_DIGITS),
                question: 999_999,
                step,
            };
            let data = button.encode();
            assert!(data.len() <= 64, "{data}");
            assert_eq!(AnswerButton::parse(&data), Some(button));
            for broken in [data.replace("ff:", ":"), data.replace("67", ""), data + "x"] {
                assert_eq!(AnswerButton::parse(&broken), None, "{broken}");
            }
        }
    }
}
