//! Which cards each approver should have on their phone.
//!
//! Cards are never queued, since a queued card could go stale. The bot compares this list with what
//! it has sent, and sends the difference.

use anyhow::Result;

use crate::base::model::telegram::{CardSubject, SentCard};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::domain::memory;
use crate::domain::requests::queue;
use crate::store::Store;

/// One hostile web page can lead to hundreds of held memories. The later ones get their cards as
/// these are decided.
const MAX_MEMORY_CARDS: u32 = 10;

/// A card that one approver should have.
#[derive(Clone, Debug, PartialEq)]
pub struct DueCard {
    pub chat: i64,
    pub subject: CardSubject,
    pub revision: Sha256Hash,
    pub summary: String,
    pub blocks_an_agent: bool,
}

impl DueCard {
    /// Whether `sent` is in the same chat and about the same subject, at whatever revision.
    pub fn is_same_card(&self, sent: &SentCard) -> bool {
        self.chat == sent.chat && self.subject == sent.subject
    }
}

/// Lists each approver's cards: the requests in the order of the inbox, then the held memories.
pub fn wanted(store: &Store) -> Result<Vec<DueCard>> {
    let mut cards = Vec::new();
    for user in store.telegram_users()? {
        if user.approver {
            // A private chat has the same id as its user.
            cards.extend(request_cards(store, user.id)?);
            cards.extend(memory_cards(store, user.id)?);
        }
    }
    Ok(cards)
}

/// Lists the wanted cards that have not been sent, or that Telegram has refused.
pub fn undelivered(store: &Store) -> Result<Vec<DueCard>> {
    let mut delivered = store.sent_cards()?;
    delivered.retain(|sent| sent.message_id.is_some());
    let mut cards = wanted(store)?;
    cards.retain(|card| !delivered.iter().any(|sent| card.is_same_card(sent)));
    Ok(cards)
}

fn request_cards(store: &Store, chat: i64) -> Result<Vec<DueCard>> {
    let now = Timestamp::now();
    let cards = queue::pending_in_inbox_order(store)?
        .into_iter()
        .filter(|request| request.expires_at > now)
        .map(|request| DueCard {
            chat,
            blocks_an_agent: request.blocks_an_agent(now),
            subject: CardSubject::Request(request.id),
            revision: request.hash,
            summary: request.summary,
        });
    Ok(cards.collect())
}

fn memory_cards(store: &Store, chat: i64) -> Result<Vec<DueCard>> {
    let mut cards = Vec::new();
    for id in store.held_ids_from_agents(MAX_MEMORY_CARDS)? {
        let memory = memory::find(store, id)?;
        cards.push(DueCard {
            chat,
            subject: CardSubject::Memory(id),
            revision: memory::seal(store, &memory)?.seal,
            summary: format!("held memory {id}"),
            blocks_an_agent: false,
        });
    }
    Ok(cards)
}
