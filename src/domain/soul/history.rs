//! Changes the soul files. Each change gets an entry in the history, so that it can be undone.

use anyhow::{Result, bail, ensure};

use super::{FileSnapshot, Workspace, check_size};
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

/// Finds a history entry by its id, or by a prefix that only its id has.
pub fn find_change(store: &Store, prefix: &str) -> Result<FileChange> {
    queue::find_by_prefix(
        prefix,
        |prefix| store.changes_starting_with(prefix),
        |change| &change.id,
        "change",
        "mudpuppy soul history",
    )
}

impl Workspace<'_> {
    /// Writes an approved proposal to its file.
    pub fn apply_proposal(&self, tx: &Tx, request: &Request, update: &SoulUpdate) -> Result<()> {
        if update.base_hash == update.new_hash {
            return Ok(());
        }
        let change = FileChange {
            id: request.id.clone(),
            file: update.file,
            kind: ChangeKind::Proposal,
            before: Some(update.base_hash.clone()),
            after: update.new_hash.clone(),
            changed_at: Timestamp::now(),
            author: request.requester.name.clone(),
            decided_by: request.decided_by.clone(),
            reason: update.reason.clone(),
            undone_by: None,
        };
        self.write_change(tx, &change)
    }

    /// Accepts an outside edit: it enters the history, and becomes the baseline.
    pub fn keep_drift(&self, tx: &Tx, request: &Request, drift: &FileDrift) -> Result<()> {
        let outside_edit = outside_edit_entry(request.id.clone(), request, drift);
        tx.insert_change(&tx.redactor.mask_record(outside_edit))?;
        self.set_baseline(tx, drift.file, &drift.new_hash)
    }

    /// Puts the baseline back in place of an outside edit. The edit enters the history first, so
    /// that the revert can be undone.
    pub fn revert_drift(&self, tx: &Tx, request: &Request, drift: &FileDrift) -> Result<()> {
        let edit_id = new_id();
        let outside_edit = outside_edit_entry(edit_id.clone(), request, drift);
        tx.insert_change(&tx.redactor.mask_record(outside_edit))?;
        tx.mark_undone(&edit_id, &request.id)?;
        self.set_baseline(tx, drift.file, &drift.new_hash)?;

        let reason = request.reason.as_deref();
        let revert = FileChange {
            id: request.id.clone(),
            file: drift.file,
            kind: ChangeKind::Revert,
            before: Some(drift.new_hash.clone()),
            after: drift.base_hash.clone(),
            changed_at: Timestamp::now(),
            author: request.decided_by.clone().unwrap_or_default(),
            decided_by: request.decided_by.clone(),
            reason: reason.unwrap_or("reverted an outside edit").to_owned(),
            undone_by: None,
        };
        self.write_change(tx, &revert)
    }

    /// Takes one change back and keeps those made since. Returns the history entry of the undo.
    pub fn undo(&self, tx: &Tx, change: &FileChange, by: &Actor) -> Result<FileChange> {
        let id = short_id(&change.id);
        let file = change.file;
        let filename = file.filename();
        let Some(before) = &change.before else {
            bail!("{id} is where {filename} was first seen; there is nothing before it");
        };
        if let Some(undo_id) = &change.undone_by {
            let undo_id = short_id(undo_id);
            bail!("{id} is undone already; to bring it back, undo {undo_id}");
        }
        ensure!(
            !tx.is_from_earlier_workspace(change)?,
            "{id} was made in another workspace, so it cannot be undone in this one"
        );

        let on_disk = self.read(file)?;
        let restored = self.bytes_without_change(&on_disk, change, before)?;
        ensure!(
            restored != on_disk.bytes,
            "{filename} no longer holds what {id} changed, so there is nothing to undo"
        );
        let undo = FileChange {
            id: new_id(),
            file,
            kind: ChangeKind::Undo,
            before: Some(tx.put_blob(&on_disk.bytes, self.baseline(file)?.as_ref())?),
            after: tx.put_blob(&restored, Some(&on_disk.hash))?,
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
        self.write_change(tx, &undo)?;
        Ok(undo)
    }

    /// Returns what the file would hold if `change`, which replaced the version `before`, had
    /// never been made. Fails if a later change touched the same lines.
    fn bytes_without_change(
        &self,
        on_disk: &FileSnapshot,
        change: &FileChange,
        before: &Sha256Hash,
    ) -> Result<Vec<u8>> {
        if on_disk.hash == change.after {
            return self.context.store.blob(before);
        }
        let file = change.file;
        let current = self.decode(file, &on_disk.bytes)?;
        // Seen from the version after the change, both the later edits and the version before it
        // are edits, so a three-way merge combines them.
        let text_after = self.stored_text(file, &change.after)?;
        let text_before = self.stored_text(file, before)?;
        let merged = merge(&text_after, &current.text, &text_before);
        ensure!(
            merged.conflicts == 0,
            "{} has changed in the same lines since {}; undo the later change first, or edit the \
             file",
            file.filename(),
            short_id(&change.id)
        );
        Ok(current.encode(&merged.text))
    }

    /// Makes a change that needs no review, such as ticking off a task. Returns false if the file
    /// stays the same.
    ///
    /// `edit` gets the file's current text and returns the new one. `kind`, `by` and `reason` go
    /// into the history entry.
    pub fn rewrite(
        &self,
        tx: &Tx,
        file: SoulFile,
        (kind, by, reason): (ChangeKind, &Actor, &str),
        edit: impl FnOnce(&str) -> Result<String>,
    ) -> Result<bool> {
        let on_disk = self.read(file)?;
        let current = self.decode(file, &on_disk.bytes)?;
        let edited = current.encode(&edit(&current.text)?);
        if edited == on_disk.bytes {
            return Ok(false);
        }
        let change = FileChange {
            id: new_id(),
            file,
            kind,
            before: Some(tx.put_blob(&on_disk.bytes, self.baseline(file)?.as_ref())?),
            after: tx.put_blob(&edited, Some(&on_disk.hash))?,
            changed_at: Timestamp::now(),
            author: by.name.clone(),
            decided_by: None,
            reason: reason.to_owned(),
            undone_by: None,
        };
        let event = AuditEvent::FileWritten {
            file,
            why: reason.to_owned(),
            change_id: change.id.clone(),
            hash: change.after.clone(),
        };
        tx.record(by, event)?;
        self.write_change(tx, &change)?;
        Ok(true)
    }

    /// Adds a change to the history and writes it to disk.
    ///
    /// This is safe to repeat after a crash: a file that already holds the result is left alone.
    fn write_change(&self, tx: &Tx, change: &FileChange) -> Result<()> {
        let file = change.file;
        let before = match &change.before {
            Some(hash) => tx.blob(hash)?,
            None => Vec::new(),
        };
        let after = tx.blob(&change.after)?;
        check_size(file, after.len())?;
        tx.insert_change(&tx.redactor.mask_record(change.clone()))?;
        self.advance_baseline(tx, file, &before, &after)?;
        if self.read(file)?.hash != change.after {
            disk::create_folder(&self.folder)?;
            self.context
                .store
                .replace_file(&self.path(file), &before, &after)?;
        }
        Ok(())
    }

    /// Marks the change from `before` to `after` as reviewed.
    ///
    /// If `before` has drifted, the owner has seen this change but not the outside edit under it.
    /// Then only this change is applied to the baseline, and the outside edit remains drift.
    fn advance_baseline(&self, tx: &Tx, file: SoulFile, before: &[u8], after: &[u8]) -> Result<()> {
        let reviewed = match self.baseline(file)? {
            Some(baseline_hash) if baseline_hash != Sha256Hash::of(before) => {
                let baseline = DecodedText::lossy(&tx.blob(&baseline_hash)?);
                let text_before = DecodedText::lossy(before).text;
                let text_after = DecodedText::lossy(after).text;
                // Lines that both touch keep the baseline's text, so they stay on the drift card.
                let merged = merge_keeping_ours(&text_before, &baseline.text, &text_after);
                baseline.encode(&merged)
            }
            _ => after.to_vec(),
        };
        let hash = tx.put_blob(&reviewed, self.baseline(file)?.as_ref())?;
        self.set_baseline(tx, file, &hash)
    }
}

/// Builds the history entry for the outside edit that a drift request was about.
fn outside_edit_entry(id: String, request: &Request, drift: &FileDrift) -> FileChange {
    FileChange {
        id,
        file: drift.file,
        kind: ChangeKind::OutsideEdit,
        before: Some(drift.base_hash.clone()),
        after: drift.new_hash.clone(),
        changed_at: Timestamp::now(),
        author: "outside".to_owned(),
        decided_by: request.decided_by.clone(),
        reason: request.summary.clone(),
        undone_by: None,
    }
}
