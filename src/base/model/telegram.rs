//! Telegram users, their messages, the outbox and the state of the bot.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::telegram_context::MessageContext;
use super::{Sha256Hash, Timestamp};

/// The names in a Telegram profile. Users choose them freely, so they prove nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProfileNames {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_name: Option<String>,
}

impl std::fmt::Display for ProfileNames {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = [
            self.first_name.as_ref().map(|name| format!("\"{name}\"")),
            self.username.as_ref().map(|name| format!("@{name}")),
        ];
        f.write_str(&names.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

/// A stranger's request to write to the agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramPair {
    pub user_id: i64,
    /// A code that the sender was shown too, so that the owner can check who is asking.
    pub code: String,
    #[serde(flatten)]
    pub names: ProfileNames,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramUser {
    pub id: i64,
    #[serde(flatten)]
    pub names: ProfileNames,
    pub paired_at: Timestamp,
    pub message_count: u32,
    pub approver: bool,
    /// The last message to them was refused: they blocked the bot, or their account is gone.
    pub blocked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramMessage {
    pub id: String,
    pub user_id: i64,
    #[serde(flatten)]
    pub names: ProfileNames,
    /// For a forward, it says so and has the words as quoted lines.
    pub text: String,
    pub timestamp: Timestamp,
    pub read: bool,
    pub telegram_message_id: i32,
    pub chat_id: i64,
    #[serde(flatten)]
    pub context: MessageContext,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Markup {
    #[serde(rename = "HTML", alias = "html")]
    Html,
    #[serde(alias = "markdown")]
    Markdown,
    MarkdownV2,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SendOptions {
    pub markup: Option<Markup>,
    pub previews_links: bool,
    pub reply_to: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeliveryStatus {
    Queued,
    Sent,
    Failed,
}

/// What a message of the bot's own is for, where that changes how it is sent. A message
/// that has a purpose is never shown to an agent, even if a reply quotes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MessagePurpose {
    /// It may quote an agent, so nothing in it may become a link.
    Report,
    /// It asks why the request with this id is denied.
    AskForReason(String),
    /// Its text is made when it is sent, so that it is current and no prompt is stored twice.
    ListSessions,
}

/// One Telegram message in the outbox. A long text is split into several parts with one
/// `outbox_id`.
#[derive(Clone, Debug, PartialEq)]
pub struct OutboxPart {
    pub position: i64,
    pub outbox_id: String,
    pub chat: i64,
    pub text: String,
    pub options: SendOptions,
    pub purpose: Option<MessagePurpose>,
    pub queued_at: Timestamp,
    pub status: DeliveryStatus,
    pub message_id: Option<i32>,
    pub error: Option<String>,
}

/// What a card on the phone is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CardSubject {
    Request(String),
    Memory(i64),
}

/// Which of the rules for a call an approver is looking at.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleStep {
    /// Otherwise the rule holds in the call's project.
    pub is_for_session: bool,
    /// The position among the widths that are offered, which go from narrow to wide.
    pub width: usize,
}

/// A card that was sent to a chat. It is stored until its message needs no more edits.
#[derive(Clone, Debug, PartialEq)]
pub struct SentCard {
    pub chat: i64,
    pub subject: CardSubject,
    /// The revision that the card shows, or `None` once that is out of date.
    pub revision: Option<Sha256Hash>,
    /// `None` if Telegram refused the card.
    pub message_id: Option<i32>,
    /// Its buttons are gone and it says that the work is running.
    pub shows_running: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BotProblem {
    TokenRefused,
    OtherPoller,
    Webhook,
    ServerError,
    Stalled,
    Offline,
    RateLimited,
}

/// What the bot last stored about itself, so that other processes can report its health.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BotState {
    /// The number before the colon in the bot's token.
    pub bot_id: i64,
    pub names: ProfileNames,
    pub pid: u32,
    pub started_at: Option<Timestamp>,
    pub polled_at: Option<Timestamp>,
    pub problem: Option<BotProblem>,
    pub detail: Option<String>,
    /// Why the last send has to be tried again.
    pub send_error: Option<String>,
    /// The id of the next update. Earlier ones are stored, though Telegram may not have been told
    /// yet.
    pub offset: Option<i32>,
    /// Nothing is sent before this time, as Telegram's `retry_after` demands.
    pub quiet_until: Timestamp,
    pub restarts: u32,
    /// The owner has asked to delete the bot's webhook, which prevents polling.
    pub should_drop_webhook: bool,
}
