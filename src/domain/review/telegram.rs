//! The bot, its people and their messages, put into words.

use anyhow::Result;

use super::card::{WARNING, Writer};
use super::{Card, Tone};
use crate::base::config::Config;
use crate::base::model::telegram::{Message, Part, Passage, Person, TelegramPair};
use crate::base::text::counted;
use crate::domain::context::Context;
use crate::domain::telegram::cards::{self, Wanted};
use crate::domain::telegram::{Health, Report};
use crate::store::Messages;

const MESSAGES_LISTED: u32 = 100;
const UNSENT_LISTED: usize = 50;

/// A row of the Telegram panel.
#[derive(Clone, Debug, PartialEq)]
pub enum Contact {
    Bot(Box<Report>),
    Person(Person),
    Card(Wanted),
    Unsent(Part),
    Message(Message),
}

impl Contact {
    /// The bot first.
    pub fn all(context: &Context, config: &Config) -> Result<Vec<Self>> {
        let store = &context.store;
        let mut all = vec![Self::Bot(Report::of(context, config)?.into())];
        all.extend(store.people()?.into_iter().map(Self::Person));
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
                .messages(Messages::Latest(MESSAGES_LISTED))?
                .into_iter()
                .map(Self::Message),
        );
        // A secret may have been stored after these were.
        let redactor = context.redactor()?;
        for contact in &mut all {
            if let Self::Unsent(Part { text, .. })
            | Self::Message(Message { text, .. })
            | Self::Card(Wanted { summary: text, .. }) = contact
            {
                *text = redactor.mask(text).into_owned();
            }
        }
        Ok(all)
    }

    pub fn id(&self) -> String {
        match self {
            Self::Bot(_) => "bot".to_owned(),
            Self::Person(person) => format!("user    {}", person.id),
            Self::Card(card) => format!("card    {} {:?}", card.chat, card.subject),
            Self::Unsent(part) => format!("{} {}", part.letter, part.position),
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
                part.passage.into(),
                if part.passage == Passage::Failed {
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

pub fn tone_of(health: Health) -> Tone {
    match health {
        Health::Ok => Tone::Good,
        Health::Off | Health::Starting => Tone::Quiet,
        Health::NoToken | Health::NotRunning | Health::BlockedBy(_) | Health::CannotSend => {
            Tone::Warning
        }
        Health::Troubled(_) => Tone::Bad,
    }
}

impl Card {
    pub fn of_contact(context: &Context, contact: &Contact) -> Result<Self> {
        let mut writer = Writer::new(context)?;
        writer.card.title = match contact {
            Contact::Bot(report) => {
                writer.bot(report);
                "Telegram bot".to_owned()
            }
            Contact::Person(person) => {
                let role = if person.approver {
                    "an approver, who can decide every request"
                } else {
                    "can write to the agent, and decides nothing"
                };
                writer.note(Tone::Plain, "Role", role);
                writer.note(Tone::Plain, "Calls themselves", &person.names.to_string());
                let messages = counted(person.message_count as usize, "message");
                writer.note(
                    Tone::Quiet,
                    "Paired",
                    &format!("{}; {messages} since", person.paired_at.date_and_time()),
                );
                if person.blocked {
                    writer.note(
                        Tone::Bad,
                        WARNING,
                        &Health::BlockedBy(person.id).explained(),
                    );
                }
                format!("User {}", person.id)
            }
            Contact::Card(card) => {
                writer.note(Tone::Plain, "About", &card.summary);
                let when = "once the bot can reach them, and inside active hours unless an agent is waiting. If Telegram refused it, the audit log says why, and /pending or a restart tries again";
                writer.note(Tone::Quiet, "Goes", when);
                format!("Undelivered card for {}", card.chat)
            }
            Contact::Unsent(part) => {
                part.error
                    .iter()
                    .for_each(|error| writer.note(Tone::Bad, WARNING, error));
                writer.note(Tone::Plain, "Text", &part.text);
                format!(
                    "To {} · {} · {}",
                    part.chat,
                    <&str>::from(part.passage),
                    part.queued_at.date_and_time()
                )
            }
            Contact::Message(message) => {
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

impl Writer<'_> {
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

    fn bot(&mut self, report: &Report) {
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
        let approvers = counted(report.approvers, "approver");
        self.note(
            Tone::Plain,
            "People",
            &format!(
                "{} paired, {approvers}, {} asking",
                report.paired_users, report.pending_requests
            ),
        );
        let cards = counted(report.undelivered_cards, "card");
        self.note(
            Tone::Plain,
            "Waiting",
            &format!(
                "{} unread, {} queued, {cards} undelivered",
                report.unread_messages, report.queued_messages
            ),
        );
        let next = match report.bot_username {
            None if matches!(report.health, Health::Off | Health::NoToken) => {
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
