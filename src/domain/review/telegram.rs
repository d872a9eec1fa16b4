//! The rows and cards of the Telegram panel: the bot, its users and their messages.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Card, Tone, telegram_message};
use crate::base::config::Config;
use crate::base::model::telegram::{DeliveryStatus, OutboxPart, TelegramMessage, TelegramUser};
use crate::base::text::plural;
use crate::base::text::redact::{Maskable as _, Redactor};
use crate::domain::context::Context;
use crate::domain::telegram::cards::{self, DueCard};
use crate::domain::telegram::{BotHealth, TelegramReport};
use crate::store::MessageFilter;

const MAX_MESSAGES_LISTED: u32 = 100;
const MAX_UNSENT_LISTED: usize = 50;

/// A row of the Telegram panel.
#[derive(Clone, Debug, PartialEq)]
pub enum TelegramRow {
    Bot(Box<TelegramReport>),
    /// A paired user.
    User(TelegramUser),
    /// A card that has not reached an approver yet.
    UndeliveredCard(DueCard),
    /// A part of an outgoing message that is queued or has failed.
    UnsentPart(OutboxPart),
    /// A message that a user sent to the agent.
    Message(Box<TelegramMessage>),
}

impl TelegramRow {
    /// Returns the panel's rows, in the order of the variants.
    pub fn all(context: &Context, config: &Config) -> Result<Vec<Self>> {
        let store = &context.store;
        let report = TelegramReport::of(context, config)?;
        let users = store.telegram_users()?.into_iter();
        let cards = cards::undelivered(store)?.into_iter();
        let unsent_parts = store.unsent_parts()?.into_iter().rev();
        let messages = store.messages(MessageFilter::Latest(MAX_MESSAGES_LISTED))?;

        let mut rows = vec![Self::Bot(Box::new(report))];
        rows.extend(users.map(Self::User));
        rows.extend(cards.take(MAX_UNSENT_LISTED).map(Self::UndeliveredCard));
        rows.extend(unsent_parts.take(MAX_UNSENT_LISTED).map(Self::UnsentPart));
        rows.extend(messages.into_iter().map(Box::new).map(Self::Message));

        // The texts were masked when they were stored, but a secret may have been added since.
        let redactor = context.redactor()?;
        for row in &mut rows {
            row.mask_text(&redactor);
        }
        Ok(rows)
    }

    fn mask_text(&mut self, redactor: &Redactor) {
        let text = match self {
            Self::Bot(_) | Self::User(_) => return,
            Self::UndeliveredCard(card) => &mut card.summary,
            Self::UnsentPart(part) => &mut part.text,
            Self::Message(message) => return message.mask_text(redactor),
        };
        *text = redactor.mask(text).into_inner();
    }

    /// Returns a key by which the console finds this row again after a refresh.
    ///
    /// The console shows the first eight characters on the card, so the words are padded to that.
    pub fn id(&self) -> String {
        match self {
            Self::Bot(_) => "bot".to_owned(),
            Self::User(user) => format!("user    {}", user.id),
            Self::UndeliveredCard(card) => format!("card    {} {:?}", card.chat, card.subject),
            Self::UnsentPart(part) => format!("{} {}", part.outbox_id, part.position),
            Self::Message(message) => message.id.clone(),
        }
    }

    /// Returns what a list shows for this row: its state in one word, that word's tone, and a text.
    pub fn list_entry(&self) -> (&'static str, Tone, String) {
        let (state, tone) = self.state();
        (state, tone, self.text())
    }

    fn state(&self) -> (&'static str, Tone) {
        match self {
            Self::Bot(report) => ("bot", health_tone(report.health)),
            Self::User(user) if user.blocked => ("blocked", Tone::Bad),
            Self::User(user) if user.approver => ("approver", Tone::Good),
            Self::User(_) => ("paired", Tone::Plain),
            Self::UndeliveredCard(_) => ("card", Tone::Warning),
            Self::UnsentPart(part) if part.status == DeliveryStatus::Failed => {
                (part.status.into(), Tone::Bad)
            }
            Self::UnsentPart(part) => (part.status.into(), Tone::Warning),
            Self::Message(message) if message.context.replaced_by.is_some() => {
                ("replaced", Tone::Quiet)
            }
            Self::Message(message) if message.read => ("read", Tone::Quiet),
            Self::Message(_) => ("unread", Tone::Plain),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Bot(report) => match &report.bot_username {
                Some(username) => format!("{} · @{username}", report.health.label()),
                None => report.health.label().to_owned(),
            },
            Self::User(user) => format!("{} {}", user.id, user.names),
            Self::UndeliveredCard(card) => format!("unsent: {}", card.summary),
            Self::UnsentPart(part) => part.text.clone(),
            Self::Message(message) => telegram_message::list_text(message),
        }
    }
}

/// Returns the tone in which the bot's health is shown.
pub fn health_tone(health: BotHealth) -> Tone {
    match health {
        BotHealth::Ok => Tone::Good,
        BotHealth::Off | BotHealth::Starting => Tone::Quiet,
        BotHealth::NoToken
        | BotHealth::NotRunning
        | BotHealth::BlockedBy(_)
        | BotHealth::CannotSend => Tone::Warning,
        BotHealth::CannotPoll(_) => Tone::Bad,
    }
}

impl Card {
    pub fn of_telegram_row(context: &Context, row: &TelegramRow) -> Result<Self> {
        let mut builder = CardBuilder::new(context)?;
        match row {
            TelegramRow::Bot(report) => add_bot(&mut builder, report),
            TelegramRow::User(user) => add_user(&mut builder, user),
            TelegramRow::UndeliveredCard(card) => add_undelivered_card(&mut builder, card),
            TelegramRow::UnsentPart(part) => add_unsent_part(&mut builder, part),
            TelegramRow::Message(message) => telegram_message::add(&mut builder, message),
        }
        Ok(builder.card)
    }
}

fn add_bot(builder: &mut CardBuilder, report: &TelegramReport) {
    builder.set_title("Telegram bot");
    let health = report.health;
    let state = format!("{}: {}", health.label(), health.explanation());
    builder.note(health_tone(health), "State", &state);
    if let Some(error) = &report.last_error {
        builder.note(Tone::Bad, "Error", error);
    }
    if let Some(username) = &report.bot_username {
        builder.note(Tone::Plain, "Bot", &format!("@{username}"));
    }
    if let Some(polled_at) = report.last_poll_at {
        builder.note(Tone::Plain, "Last poll", &polled_at.date_and_time());
    }
    let people = format!(
        "{} paired, {}, {} asking to pair",
        report.paired_users,
        plural(report.approvers, "approver"),
        report.pending_requests
    );
    builder.note(Tone::Plain, "People", &people);
    let waiting = format!(
        "{} unread, {} queued, {} undelivered",
        report.unread_messages,
        report.queued_messages,
        plural(report.undelivered_cards, "card")
    );
    builder.note(Tone::Plain, "Waiting", &waiting);
    if let Some(step) = next_setup_step(report) {
        builder.note(Tone::Quiet, "Next", step);
    }
}

/// Says what the owner has to do next to set the bot up, if anything.
fn next_setup_step(report: &TelegramReport) -> Option<&'static str> {
    let is_off = matches!(report.health, BotHealth::Off | BotHealth::NoToken);
    if is_off && report.bot_username.is_none() {
        Some("get a token from @BotFather, then run: mudpuppy telegram set-token")
    } else if report.paired_users == 0 {
        Some("send /start to the bot, and approve yourself in the inbox")
    } else if report.approvers == 0 {
        Some("name an approver, with A in the console or: mudpuppy telegram approver USER_ID")
    } else {
        None
    }
}

fn add_user(builder: &mut CardBuilder, user: &TelegramUser) {
    builder.set_title(format!("User {}", user.id));
    let role = if user.approver {
        "an approver, who can decide every request"
    } else {
        "can message the agent, but cannot decide requests"
    };
    builder.note(Tone::Plain, "Role", role);
    builder.note(Tone::Plain, "Name (unverified)", &user.names.to_string());
    let paired_at = user.paired_at.date_and_time();
    let messages = plural(user.message_count as usize, "message");
    builder.note(
        Tone::Quiet,
        "Paired",
        &format!("{paired_at}; {messages} since"),
    );
    if user.blocked {
        builder.warn_of_error(&BotHealth::BlockedBy(user.id).explanation());
    }
}

fn add_undelivered_card(builder: &mut CardBuilder, card: &DueCard) {
    builder.set_title(format!("Undelivered card for {}", card.chat));
    builder.note(Tone::Plain, "About", &card.summary);
    let when = "once the bot can reach them. Outside active hours it waits, unless an agent is \
                blocked on it. If Telegram refused it, the audit log says why; send /pending or \
                restart the bot to try again";
    builder.note(Tone::Quiet, "Will be sent", when);
}

fn add_unsent_part(builder: &mut CardBuilder, part: &OutboxPart) {
    let status: &str = part.status.into();
    let queued_at = part.queued_at.date_and_time();
    builder.set_title(format!("To {} · {status} · {queued_at}", part.chat));
    if let Some(error) = &part.error {
        builder.warn_of_error(error);
    }
    builder.note(Tone::Plain, "Text", &part.text);
}
