//! Detects drift: a soul file that was changed outside mudpuppy.
//!
//! Each drifted file has one pending `file_drift` request. This module creates, revises and closes
//! that request, and never writes to a file.

use anyhow::Result;
use strum::VariantArray as _;

use super::{FileSnapshot, Workspace};
use crate::base::model::{
    Actor, ChangeKind, FileChange, FileDrift, Payload, Request, RequestType, Sha256Hash, SoulFile,
    Timestamp, new_id,
};
use crate::base::text::encoding::DecodedText;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::{RequestFilter, Store, Tx};

/// A soul file on disk, beside what the database knows about it.
struct DriftState {
    file: SoulFile,
    on_disk: FileSnapshot,
    baseline: Option<Sha256Hash>,
    /// The pending drift request for this file.
    request: Option<Request>,
}

impl DriftState {
    /// Returns how the file differs from its baseline, if it does.
    fn drift(&self) -> Option<FileDrift> {
        let baseline = self.baseline.as_ref()?;
        if *baseline == self.on_disk.hash {
            return None;
        }
        Some(FileDrift {
            file: self.file,
            base_hash: baseline.clone(),
            new_hash: self.on_disk.hash.clone(),
            deleted: !self.on_disk.exists,
        })
    }

    fn is_first_seen(&self) -> bool {
        self.baseline.is_none() && self.on_disk.exists
    }

    /// Whether the database already describes the file as it is on disk.
    fn is_up_to_date(&self) -> bool {
        let expected = self.drift().map(Payload::FileDrift);
        let stored = self.request.as_ref().map(|request| &request.payload);
        !self.is_first_seen() && stored == expected.as_ref()
    }
}

impl Workspace<'_> {
    /// Checks every soul file, and returns an error message for each that could not be checked.
    pub fn check_all_for_drift(&self) -> Vec<String> {
        let mut errors = Vec::new();
        for &file in SoulFile::VARIANTS {
            if let Err(error) = self.check_for_drift(file) {
                errors.push(format!("{error:#}"));
            }
        }
        errors
    }

    /// Brings the file's drift request up to date with the disk, and returns it if there is one.
    pub fn check_for_drift(&self, file: SoulFile) -> Result<Option<Request>> {
        let state = self.read_drift_state(file)?;
        if state.is_up_to_date() {
            return Ok(state.request);
        }
        // mudpuppy writes soul files under the write lock. Looking again under that lock keeps one
        // of its own writes from being mistaken for drift.
        self.context.store.write(|tx| {
            queue::expire_overdue(tx)?;
            let state = self.read_drift_state(file)?;
            if has_unfinished_work(tx, file)? || state.is_up_to_date() {
                return Ok(state.request);
            }
            self.store_drift_state(tx, state)
        })
    }

    fn read_drift_state(&self, file: SoulFile) -> Result<DriftState> {
        let pending = self.context.store.pending_of_type(RequestType::FileDrift)?;
        let request = pending
            .into_iter()
            .find(|request| request.payload.file() == Some(file));
        Ok(DriftState {
            file,
            on_disk: self.read(file)?,
            baseline: self.baseline(file)?,
            request,
        })
    }

    /// Updates the database to match the disk. Returns the drift request if one is still needed.
    fn store_drift_state(&self, tx: &Tx, state: DriftState) -> Result<Option<Request>> {
        let hash = tx.put_blob(&state.on_disk.bytes, state.baseline.as_ref())?;
        if state.is_first_seen() {
            self.record_first_seen(tx, state.file, hash)?;
        } else if let Some(drift) = state.drift() {
            if !has_same_text(&tx.blob(&drift.base_hash)?, &state.on_disk.bytes) {
                let request = self.submit_or_revise(tx, drift, state.request)?;
                return Ok(Some(request));
            }
            // Only the line ends or the encoding differ, which leaves nothing to review.
            self.set_baseline(tx, state.file, &hash)?;
        }
        if let Some(request) = &state.request {
            let reason = "there is no outside change left to review";
            queue::expire(tx, request, Some(reason))?;
        }
        Ok(None)
    }

    /// Takes a file that was never seen before as its own baseline, and starts its history.
    fn record_first_seen(&self, tx: &Tx, file: SoulFile, hash: Sha256Hash) -> Result<()> {
        self.set_baseline(tx, file, &hash)?;
        let change = FileChange {
            id: new_id(),
            file,
            kind: ChangeKind::FirstSeen,
            before: None,
            after: hash,
            changed_at: Timestamp::now(),
            author: Actor::system().name,
            decided_by: None,
            reason: "first seen".to_owned(),
            undone_by: None,
        };
        tx.insert_change(&tx.redactor.mask_record(change))
    }

    /// Asks the owner to review the drift, by revising the pending request if there is one.
    fn submit_or_revise(
        &self,
        tx: &Tx,
        drift: FileDrift,
        pending: Option<Request>,
    ) -> Result<Request> {
        let system = Actor::system();
        let verb = if drift.deleted { "deleted" } else { "changed" };
        let summary = format!("{} {verb} outside mudpuppy", drift.file.filename());
        let payload = Payload::FileDrift(drift);
        match pending {
            Some(pending) => {
                let mut revised = pending.revised(payload)?;
                revised.summary = summary;
                queue::revise(tx, &pending, &revised, &system, "the file changed again")?;
                Ok(revised)
            }
            None => {
                let new = NewRequest {
                    by: &system,
                    summary: &summary,
                    payload,
                    identity: None,
                };
                queue::submit(tx, &self.config, new)
            }
        }
    }
}

/// Whether a decision on this file has not been carried out to the end. The file may then hold
/// the result of that work, which is not drift.
fn has_unfinished_work(store: &Store, file: SoulFile) -> Result<bool> {
    let claimed = store.requests(RequestFilter::Claimed)?;
    Ok(claimed
        .iter()
        .any(|request| request.payload.file() == Some(file)))
}

/// Whether both versions can be decoded, and decode to the same text.
fn has_same_text(first: &[u8], second: &[u8]) -> bool {
    match (DecodedText::new(first), DecodedText::new(second)) {
        (Ok(first), Ok(second)) => first.text == second.text,
        _ => false,
    }
}
