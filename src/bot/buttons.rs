//! A press on a card's button. Its data can be anything, so all of it is checked.

use anyhow::{Context as _, Result, ensure};
use teloxide::types::CallbackQuery;

use crate::base::model::telegram::{CardSubject, SentCard};
use crate::base::model::{Actor, MemoryStatus, Timestamp};
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryDecision};
use crate::domain::review::{announce, state_of};
use crate::owner::{Answer, Owner};
use crate::store::audit::{Attempt, AuditEvent};

/// With a request's id, that fills the 64 bytes that a button may carry.
const REVISION_DIGITS: usize = 24;

pub struct Tap {
    subject: CardSubject,
    revision: String,
    is_yes: bool,
}

impl Tap {
    pub fn data(subject: &CardSubject, revision: &str, is_yes: bool) -> String {
        let revision = revision.get(..REVISION_DIGITS).unwrap_or_default();
        match subject {
            CardSubject::Request(id) => {
                format!("{}:{id}:{revision}", if is_yes { 'a' } else { 'd' })
            }
            CardSubject::Memory(id) => {
                format!("{}:{id}:{revision}", if is_yes { 'c' } else { 'x' })
            }
        }
    }

    fn parse(data: &str) -> Option<Self> {
        let [choice, id, revision] = data.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let subject = match choice {
            "a" | "d" => CardSubject::Request(uuid::Uuid::parse_str(id).ok()?.to_string()),
            "c" | "x" => CardSubject::Memory(id.parse().ok()?),
            _ => return None,
        };
        (revision.len() == REVISION_DIGITS).then(|| Self {
            subject,
            revision: revision.to_owned(),
            is_yes: ["a", "c"].contains(&choice),
        })
    }

    fn decide(&self, context: &Context, owner: &Owner) -> Result<String> {
        match &self.subject {
            CardSubject::Request(id) => {
                let answer = if self.is_yes {
                    Answer::Approve { hunks: Vec::new() }
                } else {
                    Answer::Deny { reason: None }
                };
                announce(&owner.decide(context, id, Some(&self.revision), &answer)?)
            }
            CardSubject::Memory(id) => context.store.write(|tx| {
                let memory = memory::find(tx, *id)?;
                ensure!(
                    memory.status() == MemoryStatus::Held,
                    "memory {id} is already {}",
                    state_of(&memory, Timestamp::now()).0
                );
                let sealed = memory::seal(tx, &memory)?;
                ensure!(
                    sealed.seal.matches_prefix(&self.revision),
                    "memory {id} has changed; a new card follows"
                );
                owner.rule_on(
                    context,
                    if self.is_yes {
                        MemoryDecision::Confirm
                    } else {
                        MemoryDecision::Reject
                    },
                    &[sealed],
                )
            }),
        }
    }
}

/// What to show the one who tapped: what was done, or why nothing was. A stranger is shown nothing.
pub fn handle(context: &Context, query: &CallbackQuery) -> Result<Option<Result<String>>> {
    let (store, user) = (&context.store, query.from.id.0 as i64);
    if store.telegram_user(user)?.is_none() {
        return Ok(None);
    }
    let is_private = query
        .message
        .as_ref()
        .is_some_and(|message| message.chat().is_private() && message.chat().id.0 == user);
    let Some(owner) = Owner::approver(store, user)?.filter(|_| is_private) else {
        let why = "Only an approver can decide, in a private chat.";
        let event = AuditEvent::OwnerRefused {
            command: "tap".to_owned(),
        };
        store.write(|tx| tx.record_attempt(&Actor::telegram(user), event, Attempt::failed(why)))?;
        return Ok(Some(Err(anyhow::anyhow!(why))));
    };
    let tap = query
        .data
        .as_deref()
        .and_then(Tap::parse)
        .context("That button is not one of mudpuppy's.");
    let Ok(tap) = tap else {
        return Ok(Some(tap.map(|_| String::new())));
    };
    let done = tap.decide(context, &owner);
    let tapped = query.message.as_ref().map(|message| message.id().0);
    let card = store
        .sent_cards()?
        .into_iter()
        .find(|card| card.chat == user && card.subject == tap.subject && card.message_id == tapped);
    // What it shows may be what stood in the way, so it is sent afresh if its subject still waits.
    if let Some(card) = card.filter(|_| done.is_err()) {
        store.write(|tx| {
            tx.put_card(&SentCard {
                revision: None,
                ..card
            })
        })?;
    }
    Ok(Some(done))
}

/// The card that an approver tapped, if it is a copy that a crash left unrecorded, which nothing else would close.
pub fn stray_card(
    context: &Context,
    query: &CallbackQuery,
) -> Result<Option<(i64, i32, CardSubject)>> {
    let (Some(message), Some(tap)) = (&query.message, query.data.as_deref().and_then(Tap::parse))
    else {
        return Ok(None);
    };
    let (chat, id) = (message.chat().id.0, message.id().0);
    let is_known = context
        .store
        .sent_cards()?
        .iter()
        .any(|card| card.chat == chat && card.message_id == Some(id));
    let is_theirs =
        chat == query.from.id.0 as i64 && Owner::approver(&context.store, chat)?.is_some();
    Ok((is_theirs && !is_known).then_some((chat, id, tap.subject)))
}
