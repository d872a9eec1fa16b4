//! People on Telegram, what they write, and what is on its way to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::{Sha256Hash, Timestamp};

/// Both are whatever the user has typed into their profile.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramPair {
    pub user_id: i64,
    /// The sender was shown it too.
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
    pub text: String,
    pub timestamp: Timestamp,
    pub read: bool,
    pub telegram_message_id: i32,
    pub chat_id: i64,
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

/// One Telegram message in the outbox. A long letter has several.
#[derive(Clone, Debug, PartialEq)]
pub struct OutboxPart {
    pub position: i64,
    pub outbox_id: String,
    pub chat: i64,
    pub text: String,
    pub options: SendOptions,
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

/// A card that has been sent, for as long as it may have to change.
#[derive(Clone, Debug, PartialEq)]
pub struct SentCard {
    pub chat: i64,
    pub subject: CardSubject,
    /// None once it is known to be out of date.
    pub revision: Option<Sha256Hash>,
    /// None if Telegram refused it.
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

/// What the bot has last written down about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BotState {
    /// The number in front of the token's colon.
    pub bot_id: i64,
    pub names: ProfileNames,
    pub pid: u32,
    pub started_at: Option<Timestamp>,
    pub polled_at: Option<Timestamp>,
    pub problem: Option<BotProblem>,
    pub detail: Option<String>,
    /// Why the last send has to be tried again.
    pub send_error: Option<String>,
    /// Updates below it are stored, and Telegram has yet to be told.
    pub offset: Option<i32>,
    /// From `retry_after`.
    pub quiet_until: Timestamp,
    pub restarts: u32,
    pub drops_webhook: bool,
}
