//! The bot, its people and their messages, put into words.

use anyhow::Result;

use super::card::{CardBuilder, WARNING};
use super::{Card, Tone};
use crate::base::config::Config;
use crate::base::model::telegram::{
    DeliveryStatus, OutboxPart, TelegramMessage, TelegramPair, TelegramUser,
};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::telegram::cards::{self, DueCard};
use crate::domain::telegram::{BotHealth, TelegramReport};
use crate::store::MessageFilter;

const MESSAGES_LISTED: u32 = 100;
const UNSENT_LISTED: usize = 50;

/// A row of the Telegram panel.
#[derive(Clone, Debug, PartialEq)]
pub enum TelegramRow {
    Bot(Box<TelegramReport>),
    Person(TelegramUser),
    Card(DueCard),
    Unsent(OutboxPart),
    Message(TelegramMessage),
}

impl TelegramRow {
    /// The bot first.
    pub fn all(context: &Context, config: &Config) -> Result<Vec<Self>> {
        let store = &context.store;
        let mut all = vec![Self::Bot(TelegramReport::of(context, config)?.into())];
        all.extend(store.telegram_users()?.into_iter().map(Self::Person));
        all.extend(
            cards::undelivered(store)?
                .into_iter()
                .take(UNSENT_LISTED)
                .map(Self::Card),
        );
        all.extend(
            store
                .unsent_parts()?
                .into_iter()
                .rev()
                .take(UNSENT_LISTED)
                .map(Self::Unsent),
        );
        all.extend(
            store
                .messages(MessageFilter::Latest(MESSAGES_LISTED))?
                .into_iter()
                .map(Self::Message),
        );
        // A secret may have been stored after these were.
        let redactor = context.redactor()?;
        for contact in &mut all {
            if let Self::Unsent(OutboxPart { text, .. })
            | Self::Message(TelegramMessage { text, .. })
            | Self::Card(DueCard { summary: text, .. }) = contact
            {
                *text = redactor.mask(text).into_inner();
            }
        }
        Ok(all)
    }

    pub fn id(&self) -> String {
        match self {
            Self::Bot(_) => "bot".to_owned(),
            Self::Person(person) => format!("user    {}", person.id),
            Self::Card(card) => format!("card    {} {:?}", card.chat, card.subject),
            Self::Unsent(part) => format!("{} {}", part.outbox_id, part.position),
            Self::Message(message) => message.id.clone(),
        }
    }

    /// One word and one line for a list.
    pub fn row(&self) -> (&'static str, Tone, String) {
        match self {
            Self::Bot(report) => {
                let name = report
                    .bot_username
                    .as_ref()
                    .map(|name| format!(" · @{name}"))
                    .unwrap_or_default();
                (
                    "bot",
                    tone_of(report.health),
                    format!("{}{name}", report.health.words()),
                )
            }
            Self::Person(person) => {
                let (word, tone) = match (person.blocked, person.approver) {
                    (true, _) => ("blocked", Tone::Bad),
                    (_, true) => ("approver", Tone::Good),
                    _ => ("paired", Tone::Plain),
                };
                (word, tone, format!("{} {}", person.id, person.names))
            }
            Self::Card(card) => ("card", Tone::Warning, format!("unsent: {}", card.summary)),
            Self::Unsent(part) => (
                part.status.into(),
                if part.status == DeliveryStatus::Failed {
                    Tone::Bad
                } else {
                    Tone::Warning
                },
                part.text.clone(),
            ),
            Self::Message(message) if message.read => ("read", Tone::Quiet, message.text.clone()),
            Self::Message(message) => ("unread", Tone::Plain, message.text.clone()),
        }
    }
}

pub fn tone_of(health: BotHealth) -> Tone {
    match health {
        BotHealth::Ok => Tone::Good,
        BotHealth::Off | BotHealth::Starting => Tone::Quiet,
        BotHealth::NoToken
        | BotHealth::NotRunning
        | BotHealth::BlockedBy(_)
        | BotHealth::CannotSend => Tone::Warning,
        BotHealth::Troubled(_) => Tone::Bad,
    }
}

impl Card {
    pub fn of_contact(context: &Context, contact: &TelegramRow) -> Result<Self> {
        let mut writer = CardBuilder::new(context)?;
        writer.card.title = match contact {
            TelegramRow::Bot(report) => {
                writer.bot(report);
                "Telegram bot".to_owned()
            }
            TelegramRow::Person(person) => {
                let role = if person.approver {
                    "an approver, who can decide every request"
                } else {
                    "can write to the agent, and decides nothing"
                };
                writer.note(Tone::Plain, "Role", role);
                writer.note(Tone::Plain, "Calls themselves", &person.names.to_string());
                let messages = plural(person.message_count as usize, "message");
                writer.note(
                    Tone::Quiet,
                    "Paired",
                    &format!("{}; {messages} since", person.paired_at.date_and_time()),
                );
                if person.blocked {
                    writer.note(
                        Tone::Bad,
                        WARNING,
                        &BotHealth::BlockedBy(person.id).explained(),
                    );
                }
                format!("User {}", person.id)
            }
            TelegramRow::Card(card) => {
                writer.note(Tone::Plain, "About", &card.summary);
                let when = "once the bot can reach them, and inside active hours unless an agent is waiting. If Telegram refused it, the audit log says why, and /pending or a restart tries again";
                writer.note(Tone::Quiet, "Goes", when);
                format!("Undelivered card for {}", card.chat)
            }
            TelegramRow::Unsent(part) => {
                part.error
                    .iter()
                    .for_each(|error| writer.note(Tone::Bad, WARNING, error));
                writer.note(Tone::Plain, "Text", &part.text);
                format!(
                    "To {} · {} · {}",
                    part.chat,
                    <&str>::from(part.status),
                    part.queued_at.date_and_time()
                )
            }
            TelegramRow::Message(message) => {
                writer.note(Tone::Quiet, "Calls themselves", &message.names.to_string());
                writer.note(Tone::Plain, "Wrote", &message.text);
                format!(
                    "From {} · {}",
                    message.user_id,
                    message.timestamp.date_and_time()
                )
            }
        };
        Ok(writer.card)
    }
}

impl CardBuilder<'_> {
    pub(super) fn pairing(&mut self, pair: &TelegramPair) {
        self.card.title = format!("Pair user {}", pair.user_id);
        self.note(Tone::Plain, "User id", &pair.user_id.to_string());
        self.note(
            Tone::Plain,
            "Code",
            &format!(
                "{}; ask them for it, since anyone can take any name",
                pair.code
            ),
        );
        self.note(Tone::Quiet, "Calls themselves", &pair.names.to_string());
        self.note(
            Tone::Quiet,
            "Then",
            "they can write to the agent and it to them. They cannot approve anything",
        );
    }

    fn bot(&mut self, report: &TelegramReport) {
        self.note(
            tone_of(report.health),
            "State",
            &format!("{}: {}", report.health.words(), report.health.explained()),
        );
        report
            .last_error
            .iter()
            .for_each(|error| self.note(Tone::Bad, "Error", error));
        report
            .bot_username
            .iter()
            .for_each(|name| self.note(Tone::Plain, "Bot", &format!("@{name}")));
        report
            .last_poll_at
            .iter()
            .for_each(|at| self.note(Tone::Plain, "Last poll", &at.date_and_time()));
        let approvers = plural(report.approvers, "approver");
        self.note(
            Tone::Plain,
            "People",
            &format!(
                "{} paired, {approvers}, {} asking",
                report.paired_users, report.pending_requests
            ),
        );
        let cards = plural(report.undelivered_cards, "card");
        self.note(
            Tone::Plain,
            "Waiting",
            &format!(
                "{} unread, {} queued, {cards} undelivered",
                report.unread_messages, report.queued_messages
            ),
        );
        let next = match report.bot_username {
            None if matches!(report.health, BotHealth::Off | BotHealth::NoToken) => {
                "get a token from @BotFather, then run: mudpuppy telegram set-token"
            }
            _ if report.paired_users == 0 => {
                "send /start to the bot, and approve yourself in the inbox"
            }
            _ if report.approvers == 0 => {
                "name an approver, with A in the console or: mudpuppy telegram approver USER_ID"
            }
            _ => return,
        };
        self.note(Tone::Quiet, "Next", next);
    }
}
