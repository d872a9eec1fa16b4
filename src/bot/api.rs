//! The calls to Telegram's Bot API. Each has a deadline, and takes text only in masked form.

use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::Value;
use teloxide::payloads::{
    AnswerCallbackQuerySetters as _, DeleteMyCommandsSetters as _, EditMessageTextSetters as _,
    SendMessageSetters as _, SetMyCommandsSetters as _,
};
use teloxide::requests::Requester as _;
use teloxide::types::{
    BotCommand, BotCommandScope, CallbackQueryId, ChatId, ForceReply, InlineKeyboardMarkup,
    InputFile, LinkPreviewOptions, Message, MessageId, ParseMode, ReplyParameters, User,
};
use teloxide::{Bot, RequestError};

use super::api_failure::{ApiFailure, ApiResult};
use super::card_message::CardMessage;
use super::rich_text::RichText;
use super::taps::TapReply;
use super::{closed_card, poll};
use crate::base::config::Config;
use crate::base::model::telegram::{BotProblem, CardSubject, Markup, MessagePurpose, OutboxPart};
use crate::base::text::one_line;
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::domain::telegram::BotToken;

/// teloxide sleeps this long before it reports a 5xx status.
const SERVER_ERROR_SLEEP: Duration = Duration::from_secs(10);
/// It is longer than that sleep, so that a server error is not mistaken for a stall.
const CALL_DEADLINE: Duration = SERVER_ERROR_SLEEP.saturating_add(Duration::from_secs(2));
const UPLOAD_DEADLINE: Duration = Duration::from_secs(90);
const MAX_POLL_TIMEOUT: Duration = Duration::from_secs(50);
/// Telegram's limit for the answer to a tap, in UTF-16 units.
const MAX_TAP_REPLY_UNITS: usize = 200;
const MAX_TAP_REPLY_CHARS: usize = 190;

/// A preview would make Telegram fetch an address that an agent chose.
const NO_LINK_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

/// Everything that the bot can put in a chat.
pub enum Outgoing {
    Message(Masked<OutboxPart>),
    File {
        chat: i64,
        name: String,
        text: Masked,
    },
    Card {
        chat: i64,
        card: Masked<CardMessage>,
    },
    /// Replaces the text and the buttons of a card that was sent.
    EditedCard {
        chat: i64,
        message_id: i32,
        card: Masked<CardMessage>,
    },
    /// There is nothing to change in the chat, so no call is made.
    Nothing,
}

impl Outgoing {
    pub fn closed_card(
        context: &Context,
        chat: i64,
        message_id: i32,
        subject: &CardSubject,
    ) -> Result<Self> {
        let card = CardMessage::new(closed_card::text(context, chat, subject)?, Vec::new());
        Ok(Self::EditedCard {
            chat,
            message_id,
            card: context.redactor()?.mask_record(card),
        })
    }
}

/// What Telegram says about a message that it has taken.
#[derive(Default)]
pub struct SendReceipt {
    /// The id of the message in its chat, or 0 if that is not known.
    pub message_id: i32,
    /// Telegram takes out the markup, and the space at both ends.
    pub shown_text: Option<String>,
}

#[derive(Clone)]
pub struct BotApi {
    bot: Bot,
}

impl BotApi {
    pub fn new(token: &BotToken, config: &Config) -> Result<Self> {
        let url: reqwest::Url = config.telegram.api_url.parse()?;
        // A redirect would hand the token, which is in the path, to another host.
        let mut client = reqwest::Client::builder()
            .tcp_nodelay(true)
            .redirect(reqwest::redirect::Policy::none());
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        let client = client.build().context("cannot set up HTTPS")?;
        let bot = Bot::with_client(token.reveal(), client).set_api_url(url);
        Ok(Self { bot })
    }

    pub async fn own_profile(&self) -> ApiResult<User> {
        match self.call(CALL_DEADLINE, self.bot.get_me()).await {
            Ok(profile) => Ok(profile.user),
            // teloxide requires fields that some servers leave out and that we do not need.
            Err(ApiFailure::UnparsedResult(result)) => serde_json::from_value(result)
                .map_err(|error| ApiFailure::Permanent(error.to_string())),
            Err(failure) => Err(failure),
        }
    }

    pub async fn delete_webhook(&self) -> ApiResult<()> {
        self.call(CALL_DEADLINE, self.bot.delete_webhook()).await?;
        Ok(())
    }

    /// Sets the menu of commands in one chat. An empty list takes it away.
    pub async fn set_commands(&self, chat: i64, commands: Vec<BotCommand>) -> ApiResult<()> {
        let scope = BotCommandScope::Chat {
            chat_id: ChatId(chat).into(),
        };
        if commands.is_empty() {
            let request = self.bot.delete_my_commands().scope(scope);
            self.call(CALL_DEADLINE, request).await?;
        } else {
            let request = self.bot.set_my_commands(commands).scope(scope);
            self.call(CALL_DEADLINE, request).await?;
        }
        Ok(())
    }

    /// Polls once. teloxide's own polling loop would confirm updates before they are stored.
    pub async fn poll(&self, offset: Option<i32>, timeout: Duration) -> ApiResult<Vec<Value>> {
        let timeout = timeout.min(MAX_POLL_TIMEOUT);
        let request = poll::get_updates(&self.bot, offset, timeout.as_secs_f32().ceil() as u32);
        within(timeout + CALL_DEADLINE, request).await?
    }

    pub async fn send(&self, outgoing: Outgoing) -> ApiResult<SendReceipt> {
        let result = match outgoing {
            Outgoing::Message(part) => self.send_message(&part).await,
            Outgoing::File { chat, name, text } => self.send_file(chat, name, text).await,
            Outgoing::Card { chat, card } => self.send_card(chat, card).await,
            Outgoing::EditedCard {
                chat,
                message_id,
                card,
            } => self.edit_card(chat, message_id, card).await,
            Outgoing::Nothing => return Ok(SendReceipt::default()),
        };
        match result {
            Ok(message) => Ok(SendReceipt {
                message_id: message.id.0,
                shown_text: message.text().map(str::to_owned),
            }),
            // The message has arrived, so it must not be sent again.
            Err(ApiFailure::UnparsedResult(result)) => Ok(SendReceipt {
                message_id: result["message_id"].as_i64().unwrap_or_default() as i32,
                shown_text: result["text"].as_str().map(str::to_owned),
            }),
            Err(failure) => Err(failure),
        }
    }

    /// Shows the reply as a brief notice, or as an alert if the tap was refused.
    pub async fn answer_tap(&self, tap_id: String, reply: &TapReply) -> ApiResult<()> {
        let mut text = one_line(&reply.text, MAX_TAP_REPLY_CHARS);
        while text.encode_utf16().count() > MAX_TAP_REPLY_UNITS {
            text.pop();
        }
        let request = self
            .bot
            .answer_callback_query(CallbackQueryId(tap_id))
            .text(text)
            .show_alert(reply.is_refusal);
        self.call(CALL_DEADLINE, request).await?;
        Ok(())
    }

    async fn send_message(&self, part: &Masked<OutboxPart>) -> ApiResult<Message> {
        let mut request = self.bot.send_message(ChatId(part.chat), &part.text);
        request.parse_mode = part.options.markup.and_then(parse_mode);
        if !part.options.previews_links {
            request = request.link_preview_options(NO_LINK_PREVIEW);
        }
        if let Some(original) = part.options.reply_to {
            let reply = ReplyParameters::new(MessageId(original)).allow_sending_without_reply();
            request = request.reply_parameters(reply);
        }
        match part.purpose {
            Some(MessagePurpose::Report) => {
                request = request.entities(RichText::of(&part.text).entities());
            }
            // The phone then opens its keyboard with the reply already set up.
            Some(MessagePurpose::AskForReason(_)) => {
                let reply = ForceReply::new().input_field_placeholder("The reason".to_owned());
                request = request.reply_markup(reply);
            }
            Some(MessagePurpose::ListSessions) | None => {}
        }
        self.call(CALL_DEADLINE, request).await
    }

    async fn send_file(&self, chat: i64, name: String, text: Masked) -> ApiResult<Message> {
        let file = InputFile::memory(text.into_inner()).file_name(name);
        let request = self.bot.send_document(ChatId(chat), file);
        self.call(UPLOAD_DEADLINE, request).await
    }

    async fn send_card(&self, chat: i64, card: Masked<CardMessage>) -> ApiResult<Message> {
        let card = card.into_inner();
        let request = self
            .bot
            .send_message(ChatId(chat), card.text.text())
            .entities(card.text.entities())
            .link_preview_options(NO_LINK_PREVIEW)
            .reply_markup(InlineKeyboardMarkup::new(card.buttons));
        self.call(CALL_DEADLINE, request).await
    }

    async fn edit_card(
        &self,
        chat: i64,
        message_id: i32,
        card: Masked<CardMessage>,
    ) -> ApiResult<Message> {
        let card = card.into_inner();
        let request = self
            .bot
            .edit_message_text(ChatId(chat), MessageId(message_id), card.text.text())
            .entities(card.text.entities())
            .link_preview_options(NO_LINK_PREVIEW)
            .reply_markup(InlineKeyboardMarkup::new(card.buttons));
        self.call(CALL_DEADLINE, request).await
    }

    async fn call<T>(
        &self,
        deadline: Duration,
        request: impl IntoFuture<Output = Result<T, RequestError>>,
    ) -> ApiResult<T> {
        let result = within(deadline, request).await?;
        result.map_err(|error| ApiFailure::from_error(error, self.bot.token()))
    }
}

async fn within<T>(deadline: Duration, request: impl IntoFuture<Output = T>) -> ApiResult<T> {
    tokio::time::timeout(deadline, request).await.map_err(|_| {
        let detail = format!("no answer in {} s", deadline.as_secs());
        ApiFailure::Temporary(BotProblem::Stalled, detail)
    })
}

/// Converts through the name that both types serialise to. That avoids naming the first Markdown
/// mode, which Telegram and our tools still accept but teloxide has deprecated.
fn parse_mode(markup: Markup) -> Option<ParseMode> {
    serde_json::from_value(serde_json::json!(markup)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_call_that_misses_its_deadline_has_stalled() {
        let mut config = Config::default();
        config.telegram.api_url = "http://127.0.0.1".to_owned();
        let api = BotApi::new(&BotToken::parse("1:test").unwrap(), &config).unwrap();
        let never_answered = std::future::pending::<Result<(), RequestError>>();
        let failure = api.call(Duration::ZERO, never_answered).await.unwrap_err();
        assert_eq!(failure.problem(), BotProblem::Stalled);
    }

    #[test]
    fn every_markup_has_a_parse_mode() {
        for markup in [Markup::Html, Markup::Markdown, Markup::MarkdownV2] {
            assert!(parse_mode(markup).is_some(), "{markup:?}");
        }
    }
}
