//! An agent's wish to delete or supersede a confirmed memory, for as long as it waits for the owner.

use anyhow::Result;

use super::{find, owner_vouched_for, seal};
use crate::base::model::{MemoryChange, MemoryStatus, Payload, Request, RequestType};
use crate::domain::requests::queue;
use crate::store::Store;

/// With the seals that the two memories have now.
pub fn of(store: &Store, target: i64, successor: Option<i64>) -> Result<MemoryChange> {
    let sealed = |id| seal(store, &find(store, id)?);
    Ok(MemoryChange {
        target: sealed(target)?,
        successor: successor.map(sealed).transpose()?,
    })
}

/// Closes those that the owner has settled in the memory panel.
pub fn expire_obsolete(store: &Store) -> Result<()> {
    let moot = |store: &Store| -> Result<Vec<Request>> {
        let mut moot = Vec::new();
        for request in store.pending_of_type(RequestType::ToolRequest)? {
            if let Payload::MemoryChange(change) = &request.payload
                && !still_matters(store, change)?
            {
                moot.push(request);
            }
        }
        Ok(moot)
    };
    if moot(store)?.is_empty() {
        return Ok(());
    }
    let reason = Some("the owner has dealt with these memories in another way");
    store.write(|tx| {
        moot(tx)?
            .iter()
            .try_for_each(|request| queue::expire(tx, request, reason))
    })
}

fn still_matters(store: &Store, MemoryChange { target, successor }: &MemoryChange) -> Result<bool> {
    let status = |id| {
        store
            .memory(id)
            .map(|memory| memory.map_or(MemoryStatus::Forgotten, |memory| memory.status()))
    };
    Ok(match successor {
        Some(successor) => {
            status(target.id)? == MemoryStatus::Confirmed && status(successor.id)?.is_shareable()
        }
        None => owner_vouched_for(store, target.id)?,
    })
}
