//! Every write to a guarded file, each with its entry in the history.

use anyhow::{Result, anyhow, bail, ensure};

use super::Workspace;
use super::proposal::within_limit;
use crate::base::model::{
    Actor, ChangeKind, FileChange, FileDrift, Request, Sha256Hash, SoulFile, SoulUpdate, Timestamp,
    new_id, short_id,
};
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::base::text::merge::{merge, merge_keeping_ours};
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

pub fn find_change(store: &Store, prefix: &str) -> Result<FileChange> {
    let search = |prefix: &str| store.changes_starting_with(prefix);
    queue::by_prefix(
        prefix,
        search,
        |change| &change.id,
        "change",
        "mudpuppy soul history",
    )
}

/// The entry for a decided request, to be filled in by what the decision did.
fn change_by(
    request: &Request,
    file: SoulFile,
    before: &Sha256Hash,
    after: &Sha256Hash,
) -> FileChange {
    FileChange {
        id: request.id.clone(),
        file,
        kind: ChangeKind::OutsideEdit,
        before: Some(before.clone()),
        after: after.clone(),
        changed_at: Timestamp::now(),
        author: "outside".to_owned(),
        decided_by: request.decided_by.clone(),
        reason: request.summary.clone(),
        undone_by: None,
    }
}

impl Workspace<'_> {
    pub fn apply(&self, tx: &Tx, request: &Request, update: &SoulUpdate) -> Result<()> {
        if update.base_hash == update.new_hash {
            return Ok(());
        }
        let entry = change_by(request, update.file, &update.base_hash, &update.new_hash);
        let (author, reason) = (request.requester.name.clone(), update.reason.clone());
        self.write(
            tx,
            &FileChange {
                kind: ChangeKind::Proposal,
                author,
                reason,
                ..entry
            },
        )
    }

    pub fn keep(&self, tx: &Tx, request: &Request, drift: &FileDrift) -> Result<()> {
        tx.insert_change(&tx.redactor.mask_record(change_by(
            request,
            drift.file,
            &drift.base_hash,
            &drift.new_hash,
        )))?;
        tx.set_baseline(drift.file, &self.name(), &drift.new_hash)
    }

    /// The outside edit goes into the history as well, so the revert can be undone.
    pub fn revert(&self, tx: &Tx, request: &Request, drift: &FileDrift) -> Result<()> {
        let outside_edit = FileChange {
            id: new_id(),
            ..change_by(request, drift.file, &drift.base_hash, &drift.new_hash)
        };
        tx.insert_change(&tx.redactor.mask_record(outside_edit.clone()))?;
        tx.mark_undone(&outside_edit.id, &request.id)?;
        tx.set_baseline(drift.file, &self.name(), &drift.new_hash)?;
        let revert = FileChange {
            kind: ChangeKind::Revert,
            author: request.decided_by.clone().unwrap_or_default(),
            reason: request
                .reason
                .clone()
                .unwrap_or_else(|| "reverted an outside edit".to_owned()),
            ..change_by(request, drift.file, &drift.new_hash, &drift.base_hash)
        };
        self.write(tx, &revert)
    }

    /// Takes one change back and keeps those made since.
    pub fn undo(&self, tx: &Tx, change: &FileChange, by: &Actor) -> Result<FileChange> {
        let (id, file, name) = (short_id(&change.id), change.file, change.file.filename());
        let before = change.before.as_ref().ok_or_else(|| {
            anyhow!("{id} is where {name} was first seen; there is nothing before it")
        })?;
        if let Some(undo) = &change.undone_by {
            bail!(
                "{id} is undone already; to bring it back, undo {}",
                short_id(undo)
            );
        }
        ensure!(
            !tx.precedes_first_sight(change)?,
            "{id} was made in another workspace, so it cannot be undone in this one"
        );
        let current = self.read(file)?;
        let restored = if current.hash == change.after {
            tx.blob(before)?
        } else {
            let now = self.decode(file, &current.bytes)?;
            let merged = merge(
                &self.stored(file, &change.after)?.text,
                &now.text,
                &self.stored(file, before)?.text,
            );
            ensure!(
                merged.conflicts == 0,
                "{name} has changed in the same lines since {id}; undo the later change first, or edit the file"
            );
            now.encode(&merged.text)
        };
        ensure!(
            restored != current.bytes,
            "{name} no longer holds what {id} changed, so there is nothing to undo"
        );
        let undo = FileChange {
            id: new_id(),
            file,
            kind: ChangeKind::Undo,
            before: Some(tx.put_blob(&current.bytes)?),
            after: tx.put_blob(&restored)?,
            changed_at: Timestamp::now(),
            author: by.name.clone(),
            decided_by: Some(by.name.clone()),
            reason: format!("undo {id}: {}", change.reason),
            undone_by: None,
        };
        tx.mark_undone(&change.id, &undo.id)?;
        let event = AuditEvent::SoulUndo {
            undone_id: change.id.clone(),
            file,
            undo_id: undo.id.clone(),
            hash: undo.after.clone(),
        };
        tx.record(by, event)?;
        self.write(tx, &undo)?;
        Ok(undo)
    }

    /// Changes the file as it is now, in a way that needs no review. False if that changes nothing.
    pub fn rewrite(
        &self,
        tx: &Tx,
        file: SoulFile,
        (kind, by, reason): (ChangeKind, &Actor, &str),
        edit: impl FnOnce(&str) -> Result<String>,
    ) -> Result<bool> {
        let current = self.read(file)?;
        let decoded = self.decode(file, &current.bytes)?;
        let edited = decoded.encode(&edit(&decoded.text)?);
        if edited == current.bytes {
            return Ok(false);
        }
        let change = FileChange {
            id: new_id(),
            file,
            kind,
            before: Some(tx.put_blob(&current.bytes)?),
            after: tx.put_blob(&edited)?,
            changed_at: Timestamp::now(),
            author: by.name.clone(),
            decided_by: None,
            reason: tx.redactor.mask(reason).into_inner(),
            undone_by: None,
        };
        let event = AuditEvent::FileWritten {
            file,
            why: reason.to_owned(),
            change_id: change.id.clone(),
            hash: change.after.clone(),
        };
        tx.record(by, event)?;
        self.write(tx, &change).map(|()| true)
    }

    /// Safe to repeat after a crash: a file that already holds the result is left alone.
    fn write(&self, tx: &Tx, change: &FileChange) -> Result<()> {
        let file = change.file;
        let before = change
            .before
            .as_ref()
            .map(|hash| tx.blob(hash))
            .transpose()?
            .unwrap_or_default();
        let after = tx.blob(&change.after)?;
        within_limit(file, after.len())?;
        tx.insert_change(&tx.redactor.mask_record(change.clone()))?;
        self.advance_baseline(tx, file, &before, &after)?;
        if self.read(file)?.hash != change.after {
            disk::create_folder(&self.folder)?;
            disk::replace(&self.path(file), &before, &after)?;
        }
        Ok(())
    }

    /// The owner has seen this change, but not an outside edit that it was made on top of.
    fn advance_baseline(&self, tx: &Tx, file: SoulFile, before: &[u8], after: &[u8]) -> Result<()> {
        let reviewed = match self
            .baseline(file)?
            .filter(|baseline| *baseline != Sha256Hash::of(before))
        {
            None => after.to_vec(),
            Some(baseline) => {
                let baseline = DecodedText::lossy(&tx.blob(&baseline)?);
                // Where both touch the same lines, those lines stay on the drift card.
                baseline.encode(&merge_keeping_ours(
                    &DecodedText::lossy(before).text,
                    &baseline.text,
                    &DecodedText::lossy(after).text,
                ))
            }
        };
        tx.set_baseline(file, &self.name(), &tx.put_blob(&reviewed)?)
    }
}
