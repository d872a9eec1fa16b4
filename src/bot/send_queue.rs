//! Works out from the store what the bot has to send, and in which order.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::pacing::{ChatPacer, DueSends};
use super::send_job::SendJob;
use super::send_result;
use crate::base::config::Config;
use crate::base::model::telegram::{CardSubject, DeliveryStatus, SentCard};
use crate::base::model::{RequestStatus, Timestamp};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls;
use crate::domain::requests::queue;
use crate::domain::telegram::cards::{self, DueCard};
use crate::store::Store;

/// More queued messages than this are a backlog, which has to wait for the urgent cards.
const MAX_MESSAGES_BEFORE_CARDS: usize = 3;
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);

/// Returns the sends that can start now. The pacer counts their chats as busy until they finish.
pub fn take_due(context: &Context, config: &Config, pacer: &mut ChatPacer) -> Result<DueSends> {
    let store = &context.store;
    // With no console open, nothing else notices that a hook has been killed.
    if let Err(error) = pending_calls::expire_abandoned(context) {
        tracing::warn!("cannot close the calls whose hooks have died: {error:#}");
    }
    let jobs = all_jobs(store, config, pacer)?;
    let bot = store.bot_state()?;
    // With nothing left to retry, an earlier failure no longer says anything about the bot.
    if jobs.is_empty() && bot.send_error.is_some() {
        store.write(|tx| tx.update_bot_state(|bot| bot.send_error = None))?;
    }
    if bot.quiet_until > Timestamp::now() {
        return Ok(DueSends::postponed(&jobs, Instant::now()));
    }
    Ok(pacer.admit(jobs, Instant::now()))
}

/// Lists everything that waits to be sent, the most urgent first.
fn all_jobs(store: &Store, config: &Config, pacer: &ChatPacer) -> Result<Vec<SendJob>> {
    let wanted = cards::wanted(store)?;
    let sent = store.sent_cards()?;
    let (urgent_cards, other_cards): (Vec<_>, Vec<_>) = new_cards(&wanted, &sent, config, pacer)
        .into_iter()
        .partition(|card| card.blocks_an_agent);
    let mut messages = queued_messages(store)?;

    let mut jobs = Vec::new();
    // A reply should come at once, but a flood of messages must not hold up a waiting agent.
    if messages.len() <= MAX_MESSAGES_BEFORE_CARDS {
        jobs.append(&mut messages);
    }
    jobs.extend(cards_to_edit(store, &wanted, sent)?);
    jobs.extend(urgent_cards.into_iter().map(SendJob::Card));
    jobs.append(&mut messages);
    jobs.extend(other_cards.into_iter().map(SendJob::Card));
    Ok(jobs)
}

/// Lists the cards that have not been sent and may be now. Outside the active hours, that is only
/// those that an agent waits for or that the approver has asked for.
fn new_cards(
    wanted: &[DueCard],
    sent: &[SentCard],
    config: &Config,
    pacer: &ChatPacer,
) -> Vec<DueCard> {
    let now = Instant::now();
    let is_active_hours = config.heartbeat.hours().is_open(Timestamp::now());
    wanted
        .iter()
        .filter(|card| !sent.iter().any(|sent| card.is_same_card(sent)))
        .filter(|card| !pacer.is_blocked(card.chat, now))
        .filter(|card| card.blocks_an_agent || is_active_hours || pacer.is_awake(card.chat, now))
        .cloned()
        .collect()
}

fn cards_to_edit(store: &Store, wanted: &[DueCard], sent: Vec<SentCard>) -> Result<Vec<SendJob>> {
    let mut jobs = Vec::new();
    for card in sent {
        let is_current = wanted.iter().any(|wanted| {
            wanted.is_same_card(&card) && Some(&wanted.revision) == card.revision.as_ref()
        });
        if is_current {
            jobs.extend(draft_to_show(store, card)?);
            continue;
        }
        let is_running = is_work_running(store, &card.subject);
        if !(is_running && card.shows_running) {
            jobs.push(SendJob::CloseCard { card, is_running });
        }
    }
    Ok(jobs)
}

fn draft_to_show(store: &Store, card: SentCard) -> Result<Option<SendJob>> {
    let (CardSubject::Request(request_id), Some(message_id)) = (card.subject, card.message_id)
    else {
        return Ok(None);
    };
    let version = store.unshown_draft_version(card.chat, &request_id)?;
    Ok(version.map(|version| SendJob::ShowDraft {
        chat: card.chat,
        message_id,
        request_id,
        version,
    }))
}

/// Whether the subject is a request that is approved and has no outcome yet.
fn is_work_running(store: &Store, subject: &CardSubject) -> bool {
    let CardSubject::Request(id) = subject else {
        return false;
    };
    // If the request cannot be read, closing its card fails too, and that failure is logged.
    queue::find(store, id)
        .is_ok_and(|request| request.status == RequestStatus::Approved && request.outcome.is_none())
}

/// Lists the queued parts of the outbox, and marks those that have waited too long as failed.
fn queued_messages(store: &Store) -> Result<Vec<SendJob>> {
    let now = Timestamp::now();
    let mut jobs = Vec::new();
    for part in store.unsent_parts()? {
        if part.status != DeliveryStatus::Queued {
            continue;
        }
        if now.since(part.queued_at) < GIVE_UP_AFTER {
            jobs.push(SendJob::Message(part));
        } else {
            let error = "it could not be sent for a day";
            tracing::warn!(chat = part.chat, "a message was given up: {error}");
            store.write(|tx| send_result::mark_failed(tx, part, error))?;
        }
    }
    Ok(jobs)
}
