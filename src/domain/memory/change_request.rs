//! An agent's request to delete or supersede a confirmed memory, which the owner has to decide.

use anyhow::Result;

use super::{find, is_confirmed_by_owner, seal};
use crate::base::model::{MemoryChange, MemoryStatus, Payload, Request, RequestType};
use crate::domain::requests::queue;
use crate::store::Store;

/// Builds the request's payload from the memories as they are at this moment. Without a
/// `successor`, the request is to delete `target`.
pub fn payload_for(store: &Store, target: i64, successor: Option<i64>) -> Result<MemoryChange> {
    let seal_of = |id| seal(store, &find(store, id)?);
    Ok(MemoryChange {
        target: seal_of(target)?,
        successor: successor.map(seal_of).transpose()?,
    })
}

/// Expires the requests whose memories the owner has dealt with directly, such as by forgetting
/// one of them.
pub fn expire_obsolete(store: &Store) -> Result<()> {
    // Checking first means that the usual case takes no write lock.
    if obsolete_requests(store)?.is_empty() {
        return Ok(());
    }
    let reason = "the owner has dealt with these memories in another way";
    store.write(|tx| {
        for request in obsolete_requests(tx)? {
            queue::expire(tx, &request, Some(reason))?;
        }
        Ok(())
    })
}

fn obsolete_requests(store: &Store) -> Result<Vec<Request>> {
    let mut obsolete = Vec::new();
    for request in store.pending_of_type(RequestType::ToolRequest)? {
        if let Payload::MemoryChange(change) = &request.payload
            && !still_applies(store, change)?
        {
            obsolete.push(request);
        }
    }
    Ok(obsolete)
}

fn still_applies(store: &Store, change: &MemoryChange) -> Result<bool> {
    let Some(successor) = &change.successor else {
        return is_confirmed_by_owner(store, change.target.id);
    };
    Ok(
        status_of(store, change.target.id)? == MemoryStatus::Confirmed
            && status_of(store, successor.id)?.is_shareable(),
    )
}

/// A deleted memory counts as forgotten.
fn status_of(store: &Store, id: i64) -> Result<MemoryStatus> {
    let memory = store.memory(id)?;
    Ok(memory.map_or(MemoryStatus::Forgotten, |memory| memory.status()))
}
