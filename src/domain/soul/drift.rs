//! Noticing that a guarded file changed outside mudpuppy. This only ever raises a card; it writes no file.

use anyhow::Result;
use strum::VariantArray as _;

use super::{FileSnapshot, Workspace};
use crate::base::model::{
    Actor, ChangeKind, FileChange, FileDrift, Payload, Request, RequestType, Sha256Hash, SoulFile,
    Timestamp, new_id,
};
use crate::base::text::encoding::DecodedText;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::{RequestFilter, Tx};

struct Sighting {
    disk: FileSnapshot,
    baseline: Option<Sha256Hash>,
    card: Option<Request>,
}

impl Sighting {
    fn drift(&self, file: SoulFile) -> Option<FileDrift> {
        let base_hash = self
            .baseline
            .clone()
            .filter(|baseline| *baseline != self.disk.hash)?;
        Some(FileDrift {
            file,
            base_hash,
            new_hash: self.disk.hash.clone(),
            deleted: !self.disk.exists,
        })
    }

    fn is_on_record(&self, file: SoulFile) -> bool {
        let is_new = self.baseline.is_none() && self.disk.exists;
        !is_new
            && self.card.as_ref().map(|card| &card.payload)
                == self.drift(file).map(Payload::FileDrift).as_ref()
    }
}

impl Workspace<'_> {
    /// Checks all five files, and returns a line for each that could not be checked.
    pub fn check_all_for_drift(&self) -> Vec<String> {
        let failures = SoulFile::VARIANTS
            .iter()
            .filter_map(|&file| self.check_for_drift(file).err());
        failures.map(|error| format!("{error:#}")).collect()
    }

    /// Brings the file's drift card up to date with the disk, and returns it if there is one.
    pub fn check_for_drift(&self, file: SoulFile) -> Result<Option<Request>> {
        let sighting = self.look_at(file)?;
        if sighting.is_on_record(file) {
            return Ok(sighting.card);
        }
        // Our own writes happen under the write lock, so what is seen under it is not one of those half done.
        self.context.store.write(|tx| {
            queue::expire_overdue(tx)?;
            let sighting = self.look_at(file)?;
            let being_written = tx
                .requests(RequestFilter::Claimed)?
                .iter()
                .any(|request| request.payload.file() == Some(file));
            if being_written || sighting.is_on_record(file) {
                Ok(sighting.card)
            } else {
                self.put_on_record(tx, file, sighting)
            }
        })
    }

    fn look_at(&self, file: SoulFile) -> Result<Sighting> {
        let cards = self.context.store.pending_of_type(RequestType::FileDrift)?;
        let card = cards
            .into_iter()
            .find(|card| card.payload.file() == Some(file));
        Ok(Sighting {
            disk: self.read(file)?,
            baseline: self.baseline(file)?,
            card,
        })
    }

    fn put_on_record(
        &self,
        tx: &Tx,
        file: SoulFile,
        sighting: Sighting,
    ) -> Result<Option<Request>> {
        let system = Actor::system();
        let hash = tx.put_blob(&sighting.disk.bytes)?;
        let mut drift = sighting.drift(file);
        if let Some(FileDrift { base_hash, .. }) = &drift
            && let (Ok(known), Ok(found)) = (
                DecodedText::new(&tx.blob(base_hash)?),
                DecodedText::new(&sighting.disk.bytes),
            )
            && known.text == found.text
        {
            // Only line ends or the encoding differ, which leaves nothing to review.
            tx.set_baseline(file, &self.name(), &hash)?;
            drift = None;
        }
        if sighting.baseline.is_none() && sighting.disk.exists {
            tx.set_baseline(file, &self.name(), &hash)?;
            tx.insert_change(&tx.redactor.mask_record(FileChange {
                id: new_id(),
                file,
                kind: ChangeKind::FirstSeen,
                before: None,
                after: hash,
                changed_at: Timestamp::now(),
                author: system.name.clone(),
                decided_by: None,
                reason: "first seen".to_owned(),
                undone_by: None,
            }))?;
        }
        let Some(drift) = drift else {
            if let Some(card) = &sighting.card {
                queue::expire(tx, card, Some("there is no outside change left to review"))?;
            }
            return Ok(None);
        };
        let summary = format!(
            "{} {} outside mudpuppy",
            file.filename(),
            if drift.deleted { "deleted" } else { "changed" }
        );
        let payload = Payload::FileDrift(drift);
        Ok(Some(match sighting.card {
            Some(card) => {
                let revised = Request {
                    summary,
                    ..card.revised(payload)?
                };
                queue::revise(tx, &card, &revised, &system, "the file changed again")?;
                revised
            }
            None => queue::submit(
                tx,
                &self.config,
                NewRequest {
                    by: &system,
                    summary: &summary,
                    payload,
                    identity: None,
                },
            )?,
        }))
    }
}
