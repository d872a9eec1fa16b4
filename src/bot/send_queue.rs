//! What goes out next to each chat, and what follows from Telegram's answer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use teloxide::types::InlineKeyboardButton;

use super::api::{Answer, Api, Failure};
use super::{backoff, card_message};
use crate::base::config::Config;
use crate::base::model::telegram::{
    CardSubject, DeliveryStatus, OutboxPart, SentCard, TelegramUser,
};
use crate::base::model::{Actor, Timestamp};
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::domain::telegram::cards::{self, DueCard};
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

/// Telegram takes about one message a second in a chat, 20 a minute in a group and 30 a second in all.
const PACE: Duration = Duration::from_secs(1);
const PACE_IN_GROUPS: Duration = Duration::from_secs(3);
const CHATS_AT_ONCE: usize = 25;
const FEW_LETTERS: usize = 3;
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);
const TRY_BLOCKED_EVERY: Duration = Duration::from_mins(5);
/// For so long after /pending, cards come outside active hours too.
const AWAKE_FOR: Duration = Duration::from_mins(10);

pub enum SendJob {
    Letter(OutboxPart),
    Card(DueCard),
    /// The whole of a long card, which goes before its buttons. With what those will carry.
    File(DueCard, Vec<InlineKeyboardButton>),
    /// With whether the work that it approved is still running.
    Close(SentCard, bool),
}

#[derive(Default)]
struct Chat {
    is_busy: bool,
    free_at: Option<Instant>,
    failures: u32,
    /// While they have the bot blocked.
    no_cards_until: Option<Instant>,
    /// The buttons of the card whose file they have just been sent.
    has_file_for: Vec<InlineKeyboardButton>,
    awake_until: Option<Instant>,
}

#[derive(Default)]
pub struct Post {
    chats: HashMap<i64, Chat>,
}

type Sending = std::pin::Pin<Box<dyn Future<Output = Answer<i32>> + Send>>;

impl SendJob {
    fn chat(&self) -> i64 {
        match self {
            Self::Letter(OutboxPart { chat, .. })
            | Self::Card(DueCard { chat, .. })
            | Self::File(DueCard { chat, .. }, _)
            | Self::Close(SentCard { chat, .. }, _) => *chat,
        }
    }
}

impl Post {
    /// Cards are made now, so they show things as they are.
    pub fn begin(&self, context: &Context, errand: &mut SendJob, api: Api) -> Sending {
        let chat = errand.chat();
        let begun = || -> Result<Sending> {
            let redactor = context.redactor()?;
            Ok(match errand {
                SendJob::Letter(part) => {
                    // A secret may have been stored since it was queued.
                    let part = redactor.mask_record(part.clone());
                    Box::pin(async move { api.send(&part).await })
                }
                SendJob::Card(wanted) | SendJob::File(wanted, _) => {
                    let mut card = card_message::open(context, &wanted.subject)?;
                    match card.attachment.take().filter(|_| {
                        self.chats
                            .get(&chat)
                            .is_none_or(|chat| chat.has_file_for != card.buttons)
                    }) {
                        Some((name, text)) => {
                            *errand = SendJob::File(wanted.clone(), card.buttons);
                            let text = redactor.mask(&text);
                            Box::pin(async move { api.send_file(chat, name, text).await })
                        }
                        None => {
                            let card = redactor.mask_record(card);
                            Box::pin(async move { api.send_card(chat, card).await })
                        }
                    }
                }
                SendJob::Close(
                    SentCard {
                        subject,
                        message_id,
                        ..
                    },
                    _,
                ) => {
                    let Some(message) = *message_id else {
                        return Ok(Box::pin(async { Ok(0) }));
                    };
                    let card = card_message::closed(context, subject)?;
                    Box::pin(async move { api.edit_card(chat, message, card).await })
                }
            })
        };
        begun().unwrap_or_else(|error| {
            Box::pin(std::future::ready(Err(Failure::Refused(format!(
                "{error:#}"
            )))))
        })
    }

    /// The person has just written, so they have not blocked the bot.
    pub fn hear_from(&mut self, chat: i64, wants_cards: bool) {
        let Some(chat) = (if wants_cards {
            Some(self.chats.entry(chat).or_default())
        } else {
            self.chats.get_mut(&chat)
        }) else {
            return;
        };
        chat.no_cards_until = None;
        chat.awake_until = wants_cards
            .then(|| Instant::now() + AWAKE_FOR)
            .or(chat.awake_until);
    }

    /// At most one errand for each chat that is free, and when to look again for those that had to wait.
    pub fn due(
        &mut self,
        context: &Context,
        config: &Config,
    ) -> Result<(Vec<SendJob>, Option<Instant>)> {
        let now = Instant::now();
        let errands = self.errands(context, config)?;
        let bot = context.store.bot_state()?;
        if errands.is_empty() && bot.send_error.is_some() {
            context
                .store
                .write(|tx| tx.update_bot_state(|bot| bot.send_error = None))?;
        }
        let is_quiet = bot.quiet_until > Timestamp::now();
        let (mut due, mut again) = (Vec::new(), None::<Instant>);
        for errand in errands {
            let in_use = self
                .chats
                .values()
                .filter(|chat| chat.is_busy || chat.free_at > Some(now) && chat.failures == 0)
                .count();
            let chat = self.chats.entry(errand.chat()).or_default();
            let held_until = (is_quiet || in_use >= CHATS_AT_ONCE)
                .then(|| now + PACE / 4)
                .or(chat.free_at.filter(|free| *free > now));
            if chat.is_busy || held_until.is_some() {
                again = again.into_iter().chain(held_until).min();
            } else {
                chat.is_busy = true;
                due.push(errand);
            }
        }
        Ok((due, again))
    }

    /// The most urgent first.
    fn errands(&self, context: &Context, config: &Config) -> Result<Vec<SendJob>> {
        let (store, now) = (&context.store, Timestamp::now());
        let (wanted, sent) = (cards::wanted(store)?, store.sent_cards()?);
        let is_daytime = config.heartbeat.hours().is_open(now);
        let is_awake = |chat: i64| {
            self.chats
                .get(&chat)
                .is_some_and(|chat| chat.awake_until > Some(Instant::now()))
        };
        let takes_cards = |chat: i64| {
            self.chats
                .get(&chat)
                .is_none_or(|chat| chat.no_cards_until < Some(Instant::now()))
        };
        let new = wanted
            .iter()
            .filter(|card| takes_cards(card.chat) && !sent.iter().any(|sent| card.is(sent)));
        let (urgent, others): (Vec<_>, Vec<_>) = new
            .filter(|card| card.blocks_an_agent || is_daytime || is_awake(card.chat))
            .cloned()
            .partition(|card| card.blocks_an_agent);

        let (mut closings, mut letters) = (Vec::new(), Vec::new());
        for card in &sent {
            let stands = wanted
                .iter()
                .any(|wanted| wanted.is(card) && Some(&wanted.revision) == card.revision.as_ref());
            let is_running = !stands
                && matches!(&card.subject, CardSubject::Request(id) if queue::find(store, id).is_ok_and(|request| request.state() == "running"));
            closings.extend(
                (!(stands || is_running && card.shows_running))
                    .then(|| SendJob::Close(card.clone(), is_running)),
            );
        }
        for part in store
            .unsent_parts()?
            .into_iter()
            .filter(|part| part.status == DeliveryStatus::Queued)
        {
            if now.since(part.queued_at) < GIVE_UP_AFTER {
                letters.push(SendJob::Letter(part));
            } else {
                store.write(|tx| {
                    end_letter(tx, part, Err("it could not be sent for a day".to_owned()))
                })?;
            }
        }
        // An answer comes at once, and a flood of messages still holds up no agent.
        let backlog = if letters.len() > FEW_LETTERS {
            std::mem::take(&mut letters)
        } else {
            Vec::new()
        };
        let (urgent, others) = (
            urgent.into_iter().map(SendJob::Card),
            others.into_iter().map(SendJob::Card),
        );
        Ok(letters
            .into_iter()
            .chain(closings)
            .chain(urgent)
            .chain(backlog)
            .chain(others)
            .collect())
    }

    pub fn finish(
        &mut self,
        context: &Context,
        errand: SendJob,
        answer: Answer<i32>,
    ) -> Result<()> {
        let (id, chat) = (errand.chat(), self.chats.entry(errand.chat()).or_default());
        chat.failures = if matches!(answer, Err(Failure::Passing(..) | Failure::Blocked(_))) {
            chat.failures + 1
        } else {
            0
        };
        let pause = match (&answer, &errand) {
            (Err(Failure::Passing(..)), _) => backoff(chat.failures),
            _ if id < 0 => PACE_IN_GROUPS,
            _ => PACE,
        };
        (chat.is_busy, chat.free_at) = (false, Some(Instant::now() + pause));
        match (&answer, &errand) {
            (Err(Failure::Blocked(_)), _) => {
                chat.no_cards_until = Some(Instant::now() + TRY_BLOCKED_EVERY)
            }
            (Ok(_), SendJob::File(_, buttons)) => chat.has_file_for.clone_from(buttons),
            (Ok(_), SendJob::Card(_)) => chat.has_file_for.clear(),
            _ => {}
        }
        context.store.write(|tx| {
            let send_error = answer
                .as_ref()
                .err()
                .filter(|failure| matches!(failure, Failure::Passing(..) | Failure::RetryAfter(_)));
            tx.update_bot_state(|bot| bot.send_error = send_error.map(Failure::words))?;
            let blocked = matches!(answer, Err(Failure::Blocked(_)));
            if let Some(person) = tx
                .telegram_user(id)?
                .filter(|person| person.blocked != blocked && (blocked || answer.is_ok()))
            {
                tx.put_telegram_user(&tx.redactor.mask_record(TelegramUser { blocked, ..person }))?;
            }
            if let Err(Failure::RetryAfter(wait)) = answer {
                return tx.update_bot_state(|bot| bot.quiet_until = Timestamp::now().plus(wait));
            }
            match (errand, answer) {
                (SendJob::Letter(mut part), Err(Failure::BadMarkup))
                    if part.options.markup.is_some() =>
                {
                    part.options.markup = None;
                    tx.update_part(&tx.redactor.mask_record(part))
                }
                (SendJob::Letter(part), Err(Failure::Passing(_, why))) => {
                    tx.update_part(&tx.redactor.mask_record(OutboxPart {
                        error: Some(why),
                        ..part
                    }))
                }
                (SendJob::Letter(part), answer) => {
                    end_letter(tx, part, answer.map_err(|failure| failure.words()))
                }
                (SendJob::Card(_) | SendJob::File(..), Err(Failure::Blocked(_)))
                | (SendJob::File(..), Ok(_))
                | (_, Err(Failure::Passing(..))) => Ok(()),
                (
                    SendJob::Card(DueCard {
                        chat,
                        subject,
                        revision,
                        ..
                    })
                    | SendJob::File(
                        DueCard {
                            chat,
                            subject,
                            revision,
                            ..
                        },
                        _,
                    ),
                    answer,
                ) => {
                    let event = AuditEvent::TelegramCard {
                        to: chat,
                        subject: subject.clone(),
                    };
                    let attempt = answer
                        .as_ref()
                        .err()
                        .map(Failure::words)
                        .map(Attempt::failed);
                    tx.record_attempt(&Actor::system(), event, attempt.unwrap_or_default())?;
                    tx.put_card(&SentCard {
                        chat,
                        subject,
                        revision: Some(revision),
                        message_id: answer.ok(),
                        shows_running: false,
                    })
                }
                (SendJob::Close(card, true), _) => tx.put_card(&SentCard {
                    shows_running: true,
                    ..card
                }),
                // If the message is gone or reads like that already, there is nothing left to change either.
                (SendJob::Close(card, false), _) => tx.drop_card(card.chat, &card.subject),
            }
        })
    }
}

fn end_letter(tx: &Tx, part: OutboxPart, sent: Result<i32, String>) -> Result<()> {
    let message_id = sent.as_ref().ok().copied();
    let error = sent.err();
    let event = AuditEvent::TelegramDelivery {
        to: part.chat,
        outbox_id: part.outbox_id.clone(),
        message_id,
    };
    let attempt = Attempt {
        error: error.clone(),
        ..Attempt::default()
    };
    tx.record_attempt(&Actor::system(), event, attempt)?;
    // The rest would not make sense without it.
    for later in tx
        .outbox_parts(&part.outbox_id)?
        .into_iter()
        .filter(|later| error.is_some() && later.position > part.position)
    {
        tx.update_part(&tx.redactor.mask_record(OutboxPart {
            status: DeliveryStatus::Failed,
            error: error.clone(),
            ..later
        }))?;
    }
    tx.update_part(&tx.redactor.mask_record(OutboxPart {
        status: if error.is_none() {
            DeliveryStatus::Sent
        } else {
            DeliveryStatus::Failed
        },
        message_id,
        error,
        ..part
    }))
}
