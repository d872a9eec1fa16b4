//! Which cards approvers should have. The bot sends what is lacking, so no card is queued that could go stale.

use anyhow::Result;

use crate::base::model::telegram::{CardSubject, SentCard};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::domain::memory;
use crate::domain::requests::queue;
use crate::store::Store;

/// One planted page can yield hundreds. The next ones come as these are answered.
const HELD_AT_ONCE: u32 = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct DueCard {
    pub chat: i64,
    pub subject: CardSubject,
    pub revision: Sha256Hash,
    pub summary: String,
    pub blocks_an_agent: bool,
}

impl DueCard {
    pub fn is(&self, sent: &SentCard) -> bool {
        self.chat == sent.chat && self.subject == sent.subject
    }
}

/// What blocks an agent first, and held memories last.
pub fn wanted(store: &Store) -> Result<Vec<DueCard>> {
    let (mut wanted, now) = (Vec::new(), Timestamp::now());
    for chat in store
        .telegram_users()?
        .into_iter()
        .filter(|person| person.approver)
        .map(|person| person.id)
    {
        for request in queue::waiting(store)?
            .into_iter()
            .filter(|request| request.expires_at > now)
        {
            let blocks_an_agent = request.blocks_an_agent(now);
            wanted.push(DueCard {
                chat,
                subject: CardSubject::Request(request.id),
                revision: request.hash,
                summary: request.summary,
                blocks_an_agent,
            });
        }
        for id in store.held_ids(HELD_AT_ONCE)? {
            let (revision, summary) = (
                memory::seal(store, &memory::find(store, id)?)?.seal,
                format!("held memory {id}"),
            );
            wanted.push(DueCard {
                chat,
                subject: CardSubject::Memory(id),
                revision,
                summary,
                blocks_an_agent: false,
            });
        }
    }
    Ok(wanted)
}

pub fn undelivered(store: &Store) -> Result<Vec<DueCard>> {
    let sent = store.sent_cards()?;
    let has_arrived = |card: &DueCard| {
        sent.iter()
            .any(|sent| card.is(sent) && sent.message_id.is_some())
    };
    Ok(wanted(store)?
        .into_iter()
        .filter(|card| !has_arrived(card))
        .collect())
}
