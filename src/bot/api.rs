//! The calls to Telegram. Each has a deadline, and its error is put into our own words, which never hold the token.

use std::time::Duration;

use anyhow::{Context as _, Result};
use teloxide::payloads::{
    EditMessageTextSetters as _, GetUpdatesSetters as _, SendMessageSetters as _,
};
use teloxide::requests::Requester as _;
use teloxide::types::{
    AllowedUpdate, CallbackQueryId, ChatId, InlineKeyboardMarkup, InputFile, LinkPreviewOptions,
    MessageId, ParseMode, ReplyParameters, Update, User,
};
use teloxide::{ApiError, Bot, RequestError};

use super::card_message::Rendered;
use crate::base::config::Config;
use crate::base::model::telegram::{BotProblem, Markup, OutboxPart};
use crate::base::text::one_line;
use crate::base::text::redact::Masked;
use crate::domain::telegram::Token;

/// teloxide sleeps ten seconds after a 5xx, which must not pass for a stall.
const ANSWER_WITHIN: Duration = Duration::from_secs(12);
const UPLOAD_WITHIN: Duration = Duration::from_secs(90);
const LONGEST_POLL: Duration = Duration::from_secs(50);

#[derive(Clone)]
pub struct Api(Bot);

#[derive(Clone, Debug)]
pub enum Failure {
    /// The call may work later as it is.
    Passing(BotProblem, String),
    RetryAfter(Duration),
    Blocked(String),
    BadMarkup,
    /// This call will never work.
    Refused(String),
    /// Telegram did it, in words that teloxide cannot read. With the `result`.
    Unreadable(serde_json::Value),
}

pub type Answer<T> = Result<T, Failure>;

impl Api {
    pub fn new(token: &Token, config: &Config) -> Result<Self> {
        let url: reqwest::Url = config.telegram.api_url.parse()?;
        // A redirect would hand the token, which is in the path, to another host.
        let client = reqwest::Client::builder()
            .tcp_nodelay(true)
            .redirect(reqwest::redirect::Policy::none());
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let client = if is_local { client.no_proxy() } else { client }
            .build()
            .context("cannot set up HTTPS")?;
        Ok(Self(
            Bot::with_client(token.reveal(), client).set_api_url(url),
        ))
    }

    pub async fn me(&self) -> Answer<User> {
        match self.call(ANSWER_WITHIN, self.0.get_me()).await {
            Err(Failure::Unreadable(result)) => {
                serde_json::from_value(result).map_err(|error| Failure::Refused(error.to_string()))
            }
            me => me.map(|me| me.user),
        }
    }

    pub async fn drop_webhook(&self) -> Answer<()> {
        self.call(ANSWER_WITHIN, self.0.delete_webhook())
            .await
            .map(drop)
    }

    /// Not teloxide's own polling, which confirms a batch before it is stored.
    pub async fn updates(&self, offset: Option<i32>, wait: Duration) -> Answer<Vec<Update>> {
        let wait = wait.min(LONGEST_POLL);
        let kinds = [AllowedUpdate::Message, AllowedUpdate::CallbackQuery];
        let mut request = self
            .0
            .get_updates()
            .timeout(wait.as_secs_f32().ceil() as u32)
            .allowed_updates(kinds);
        request.offset = offset;
        self.call(wait + ANSWER_WITHIN, request).await
    }

    pub async fn send(&self, part: &Masked<OutboxPart>) -> Answer<i32> {
        let mut request = self.0.send_message(ChatId(part.chat), &part.text);
        // Telegram still takes its first Markdown, and so do our tools; teloxide only deprecates the name.
        request.parse_mode = part.options.markup.and_then(|markup: Markup| {
            serde_json::from_value::<ParseMode>(serde_json::json!(markup)).ok()
        });
        request.link_preview_options = (!part.options.previews_links).then(no_preview);
        request.reply_parameters = part
            .options
            .reply_to
            .map(|id| ReplyParameters::new(MessageId(id)).allow_sending_without_reply());
        message_id(self.call(ANSWER_WITHIN, request).await)
    }

    pub async fn send_file(&self, chat: i64, name: String, text: Masked) -> Answer<i32> {
        let request = self.0.send_document(
            ChatId(chat),
            InputFile::memory(text.into_inner()).file_name(name),
        );
        message_id(self.call(UPLOAD_WITHIN, request).await)
    }

    pub async fn send_card(&self, chat: i64, card: Masked<Rendered>) -> Answer<i32> {
        let card = card.into_inner();
        let request = self
            .0
            .send_message(ChatId(chat), card.text)
            .entities(card.entities)
            .link_preview_options(no_preview());
        message_id(
            self.call(
                ANSWER_WITHIN,
                request.reply_markup(InlineKeyboardMarkup::new([card.buttons])),
            )
            .await,
        )
    }

    /// Takes the buttons away too.
    pub async fn edit_card(&self, chat: i64, message: i32, card: Masked<Rendered>) -> Answer<i32> {
        let card = card.into_inner();
        let request = self
            .0
            .edit_message_text(ChatId(chat), MessageId(message), card.text)
            .entities(card.entities);
        let request = request
            .link_preview_options(no_preview())
            .reply_markup(InlineKeyboardMarkup::default());
        message_id(self.call(ANSWER_WITHIN, request).await)
    }

    pub async fn answer_tap(
        &self,
        id: CallbackQueryId,
        text: &Masked,
        is_refusal: bool,
    ) -> Answer<()> {
        let mut request = self.0.answer_callback_query(id);
        let mut text = one_line(text, 190);
        while text.encode_utf16().count() > 200 {
            text.pop();
        }
        (request.text, request.show_alert) = (Some(text), Some(is_refusal));
        self.call(ANSWER_WITHIN, request).await.map(drop)
    }

    async fn call<T>(
        &self,
        deadline: Duration,
        request: impl IntoFuture<Output = Result<T, RequestError>>,
    ) -> Answer<T> {
        let stalled = Failure::Passing(
            BotProblem::Stalled,
            format!("no answer in {} s", deadline.as_secs()),
        );
        tokio::time::timeout(deadline, request)
            .await
            .or(Err(stalled))?
            .map_err(|error| self.failure(error))
    }

    /// teloxide drops the status code, so errors are told apart by their words.
    fn failure(&self, error: RequestError) -> Failure {
        let clean = |text: &str| {
            one_line(
                &text.replace(self.0.token().rsplit(':').next().unwrap_or_default(), "…"),
                200,
            )
        };
        let words = match error {
            RequestError::RetryAfter(seconds) => return Failure::RetryAfter(seconds.duration()),
            RequestError::Api(ApiError::InvalidToken) => "Unauthorized".to_owned(),
            RequestError::Api(ApiError::Unknown(words)) => clean(&words),
            RequestError::Api(error) => clean(&error.to_string()),
            RequestError::MigrateToChatId(_) => {
                return Failure::Refused("the group has moved".to_owned());
            }
            RequestError::InvalidJson { raw, .. } => {
                let reply = serde_json::from_str::<serde_json::Value>(&raw)
                    .ok()
                    .filter(|reply| reply["ok"] == true);
                let garbled = || {
                    Failure::Passing(
                        BotProblem::ServerError,
                        format!("the answer was: {}", clean(&raw)),
                    )
                };
                return reply.map_or_else(garbled, |reply| {
                    Failure::Unreadable(reply["result"].clone())
                });
            }
            RequestError::Network(_) | RequestError::Io(_) => {
                return Failure::Passing(
                    BotProblem::Offline,
                    clean(&anyhow::Error::from(error).root_cause().to_string()),
                );
            }
        };
        // Only the start counts: the rest may quote the message.
        let says = |start: &str| {
            words
                .to_lowercase()
                .trim_start_matches("bad request: ")
                .starts_with(start)
        };
        match () {
            () if says("can't parse entities") => Failure::BadMarkup,
            () if words.starts_with("Bad Request") || says("request entity too large") => {
                Failure::Refused(words)
            }
            () if says("forbidden") => Failure::Blocked(words),
            () if says("unauthorized") => Failure::Passing(BotProblem::TokenRefused, words),
            () if words.contains("ebhook") => Failure::Passing(BotProblem::Webhook, words),
            () if says("conflict") => Failure::Passing(BotProblem::OtherPoller, words),
            () => Failure::Passing(BotProblem::ServerError, words),
        }
    }
}

impl Failure {
    pub fn words(&self) -> String {
        match self {
            Self::Passing(_, words) | Self::Blocked(words) | Self::Refused(words) => words.clone(),
            Self::RetryAfter(wait) => {
                format!("Telegram has asked the bot to wait {} s", wait.as_secs())
            }
            Self::BadMarkup => "Telegram cannot parse the markup".to_owned(),
            Self::Unreadable(_) => "Telegram's answer cannot be read".to_owned(),
        }
    }
}

/// A message that has arrived must not be sent again, however odd the receipt.
fn message_id(sent: Answer<teloxide::types::Message>) -> Answer<i32> {
    match sent {
        Err(Failure::Unreadable(result)) => {
            Ok(result["message_id"].as_i64().unwrap_or_default() as i32)
        }
        sent => sent.map(|message| message.id.0),
    }
}

/// A preview would have Telegram fetch an address that an agent chose.
fn no_preview() -> LinkPreviewOptions {
    LinkPreviewOptions {
        is_disabled: true,
        url: None,
        prefer_small_media: false,
        prefer_large_media: false,
        show_above_text: false,
    }
}
