//! A written reply to the card of a question or a plan, or to the bot's question for a reason. It
//! answers the question or denies the request, and is never a message for the agent.

use anyhow::{Result, bail, ensure};

use super::commands::BotCommand;
use super::questions;
use super::taps::{self, NOT_AN_APPROVER};
use super::update::ChatMessage;
use crate::base::model::question::AnswerDraft;
use crate::base::model::telegram::{CardSubject, MessagePurpose};
use crate::base::model::telegram_context::MessageBody;
use crate::base::text::escape;
use crate::domain::context::Context;
use crate::domain::review::report_decision;
use crate::domain::telegram::replies;
use crate::owner::{Owner, OwnerAnswer};
use crate::store::{Store, Tx};

/// What is left to store after a reply.
///
/// It is stored together with its update. Otherwise Telegram could repeat the update after a crash,
/// and the same words would answer the next question too.
pub struct HandledReply {
    chat: i64,
    message_id: Option<i32>,
    request_id: String,
    /// Set if there are more questions to answer.
    draft: Option<AnswerDraft>,
    /// Says what was done, or why nothing was.
    report: String,
}

impl HandledReply {
    pub fn store(self, tx: &Tx) -> Result<()> {
        if let Some(draft) = self.draft {
            tx.save_answer_draft(self.chat, &self.request_id, &tx.redactor.mask_record(draft))?;
        }
        let report = escape::line(&tx.redactor.mask(&self.report)).into_owned();
        replies::queue(
            tx,
            self.chat,
            &report,
            self.message_id,
            &MessagePurpose::Report,
        )
    }

    fn act_on(&mut self, context: &Context, message: &ChatMessage) -> Result<String> {
        let Some(owner) = Owner::approver(&context.store, self.chat)? else {
            taps::audit_refusal(&context.store, self.chat, "reply")?;
            bail!(NOT_AN_APPROVER);
        };
        let request = Owner::find_pending(context, &self.request_id)?;
        let body = written_body(message)?;
        let mut text = with_details(body);
        // Other cards are only for the owner, so no part of them is passed on.
        if request.payload.asks_user()
            && let Some(quote) = message
                .reply
                .as_ref()
                .and_then(|it| it.original.quote.as_ref())
        {
            text += &format!(" (in reply to the part {:?})", quote.text);
        }
        if request.payload.questions().is_none() {
            let reason = Some(text);
            let denial = OwnerAnswer::Deny { reason };
            let decided = owner.decide(context, &request.id, Some(&request.hash.0), &denial)?;
            return report_decision(&decided);
        }

        let mut draft = context.store.answer_draft(self.chat, &request.id)?;
        let question = questions::current_question(&request, &draft)?;
        // To strike out or to quote an option's label is not to choose it.
        let is_meant = body.details.struck.is_empty() && body.details.quoted.is_empty();
        if is_meant && question.options_named_in(&body.text).is_some() {
            draft.accept_written(question, &body.text)?;
        } else {
            draft.accept_with_words(question, &text);
        }
        if let Some(report) = questions::decide_if_complete(context, &owner, &request, &draft)? {
            return Ok(report);
        }
        let next = questions::current_question(&request, &draft)?;
        let progress = questions::describe_progress(next, &draft);
        self.draft = Some(draft);
        Ok(format!("Noted. Go on with the card. {progress}"))
    }
}

/// The sender's own words, with or without rich formatting.
fn written_body(message: &ChatMessage) -> Result<&MessageBody> {
    ensure!(
        !message.is_forward(),
        "a forward, or text from an inline bot, never answers a card; type it yourself"
    );
    let body = message.body();
    ensure!(
        body.details.attachment.is_none() && !body.text.trim().is_empty(),
        "only text can answer a card; write it, or tap a button"
    );
    Ok(body)
}

/// An answer is only text, so what its formatting means follows the words.
fn with_details(body: &MessageBody) -> String {
    let mut answer = body.text.clone();
    let details = &body.details;
    for link in &details.links {
        answer += &format!(" ({link})");
    }
    for time in &details.times {
        answer += &format!(" ({time})");
    }
    for passage in &details.struck {
        answer += &format!(" ({passage} is struck out)");
    }
    for passage in &details.quoted {
        answer += &format!(" ({passage} is a quotation)");
    }
    answer
}

/// Returns `None` unless the message is a paired user's reply, in their private chat, to a
/// message that takes an answer. A command stays a command.
pub fn handle(context: &Context, message: &ChatMessage) -> Result<Option<HandledReply>> {
    let chat = message.chat.id;
    let is_command = message.own_words().and_then(BotCommand::parse).is_some();
    if is_command || context.store.telegram_user(message.sender)?.is_none() {
        return Ok(None);
    }
    let Some(request_id) = request_replied_to(&context.store, message)? else {
        return Ok(None);
    };

    let mut handled = HandledReply {
        chat,
        message_id: message.id,
        request_id,
        draft: None,
        report: String::new(),
    };
    handled.report = handled.act_on(context, message).unwrap_or_else(|error| {
        tracing::warn!("a reply to a card was refused: {error:#}");
        format!("Your reply did not reach the agent: {error:#}")
    });
    Ok(Some(handled))
}

/// The id of the request that this message would answer, if it is a reply in a private chat.
pub fn request_replied_to(store: &Store, message: &ChatMessage) -> Result<Option<String>> {
    let chat = message.chat.id;
    let Some(reply) = message.reply.as_ref().filter(|_| message.chat.is_private) else {
        return Ok(None);
    };
    let original = &reply.original;
    // A copy of a card is not a card, whatever its text and buttons.
    if original.is_forward || original.in_other_chat {
        return Ok(None);
    }
    if let Some(message_id) = original.telegram_message_id
        && let Some(id) = store.request_for_reply(chat, message_id)?
    {
        return Ok(Some(id));
    }
    // A question for a reason whose sending is not stored is known by its text.
    let purpose = store.purpose_of_text(chat, &original.message.body.text)?;
    if let Some(MessagePurpose::AskForReason(id)) = purpose {
        return Ok(Some(id));
    }
    // A card whose sending is not stored, as after a crash, is known by its buttons.
    for data in &reply.button_data {
        if let Some(CardSubject::Request(id)) = taps::subject_of(data)
            && questions::takes_replies(store, &id)
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
