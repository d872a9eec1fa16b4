//! A written reply to the card of a question or a plan, or to the bot's question for a reason. It
//! answers the question or denies the request, and is never a message for the agent.

use anyhow::{Context as _, Result, bail};
use teloxide::types::{InlineKeyboardButtonKind, Message};

use super::commands::BotCommand;
use super::questions;
use super::taps::{self, NOT_AN_APPROVER};
use crate::base::model::question::AnswerDraft;
use crate::base::model::telegram::{CardSubject, MessagePurpose};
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
    message_id: i32,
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
        let reply_to = Some(self.message_id);
        replies::queue(tx, self.chat, &report, reply_to, &MessagePurpose::Report)
    }

    fn act_on(&mut self, context: &Context, message: &Message) -> Result<String> {
        let Some(owner) = Owner::approver(&context.store, self.chat)? else {
            taps::audit_refusal(&context.store, self.chat, "reply")?;
            bail!(NOT_AN_APPROVER);
        };
        let request = Owner::find_pending(context, &self.request_id)?;
        let text = message.text().filter(|text| !text.trim().is_empty());
        let text = text.context("only text can answer a card; write it, or tap a button")?;
        if request.payload.questions().is_none() {
            let reason = Some(text.to_owned());
            let denial = OwnerAnswer::Deny { reason };
            let decided = owner.decide(context, &request.id, Some(&request.hash.0), &denial)?;
            return report_decision(&decided);
        }

        let mut draft = context.store.answer_draft(self.chat, &request.id)?;
        draft.accept_written(questions::current_question(&request, &draft)?, text)?;
        if let Some(report) = questions::decide_if_complete(context, &owner, &request, &draft)? {
            return Ok(report);
        }
        let next = questions::current_question(&request, &draft)?;
        let progress = questions::describe_progress(next, &draft);
        self.draft = Some(draft);
        Ok(format!("Noted. Go on with the card. {progress}"))
    }
}

/// Returns `None` unless the message is a paired user's reply, in their private chat, to a
/// message that takes an answer. A command stays a command.
pub fn handle(context: &Context, message: &Message) -> Result<Option<HandledReply>> {
    let chat = message.chat.id.0;
    let sender = message.from.as_ref().map(|user| user.id.0 as i64);
    let is_own_chat = message.chat.is_private() && sender == Some(chat);
    let is_command = message.text().and_then(BotCommand::parse).is_some();
    if !is_own_chat || is_command || context.store.telegram_user(chat)?.is_none() {
        return Ok(None);
    }
    let Some(original) = message.reply_to_message() else {
        return Ok(None);
    };
    let Some(request_id) = request_shown_in(&context.store, chat, original)? else {
        return Ok(None);
    };

    let mut handled = HandledReply {
        chat,
        message_id: message.id.0,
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

/// The id of the request that a reply to this message answers, if there is one.
fn request_shown_in(store: &Store, chat: i64, message: &Message) -> Result<Option<String>> {
    if let Some(id) = store.request_for_reply(chat, message.id.0)? {
        return Ok(Some(id));
    }
    // A question for a reason whose sending is not stored is known by its text.
    let purpose = store.purpose_of_text(chat, message.text().unwrap_or_default())?;
    if let Some(MessagePurpose::AskForReason(id)) = purpose {
        return Ok(Some(id));
    }
    // A card whose sending is not stored, as after a crash, is known by its buttons.
    let rows = message.reply_markup().map(|markup| &markup.inline_keyboard);
    for button in rows.into_iter().flatten().flatten() {
        if let InlineKeyboardButtonKind::CallbackData(data) = &button.kind
            && let Some(CardSubject::Request(id)) = taps::subject_of(data)
            && questions::takes_replies(store, &id)
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
