//! Turns a proposed change into the exact bytes that approval would write, and revises those
//! bytes when the file changes or the owner amends the proposal.

use anyhow::{Result, bail, ensure};

use super::{FileSnapshot, ProposedChange, Workspace, check_size, credentials};
use crate::base::model::{Amendment, Sha256Hash, SoulFile, SoulUpdate};
use crate::base::text::diff::Diff;
use crate::base::text::encoding::DecodedText;
use crate::base::text::merge::{has_conflict_markers, merge};
use crate::store::Tx;

/// One revision of a proposal, together with the texts that its payload names by hash. It can be
/// shown without being stored.
pub struct Revision {
    pub update: SoulUpdate,
    /// The file as it is on disk.
    pub before: DecodedText,
    /// The text that approval would write or, in a conflict, the text with conflict markers.
    pub after: String,
    /// Blobs that `update` names and that may not be in the database yet.
    unsaved_blobs: Vec<Vec<u8>>,
}

impl Revision {
    /// Stores the blobs that the payload names. Call it before storing the payload.
    pub fn save(&self, tx: &Tx) -> Result<()> {
        for bytes in &self.unsaved_blobs {
            tx.put_blob(bytes, Some(&self.update.base_hash))?;
        }
        Ok(())
    }

    /// Returns the unmasked diff from the file on disk to the proposed text.
    pub fn diff(&self) -> Diff {
        Diff::new(&self.before.text, &self.after)
    }

    /// Returns a revision with only some of the hunks. `accepted` has one flag for each hunk.
    pub fn with_hunks(&self, tx: &Tx, accepted: &[bool]) -> Result<Self> {
        let diff = self.diff();
        ensure!(
            accepted.len() == diff.hunks.len(),
            "the proposal has {} hunks; choose among those",
            diff.hunks.len()
        );
        let accepted_count = accepted.iter().filter(|is_accepted| **is_accepted).count();
        ensure!(
            accepted_count > 0,
            "every hunk is left out; accept at least one, or deny the proposal"
        );
        let amendment = Amendment {
            hunks_applied: Some(accepted_count),
            hunks_total: Some(accepted.len()),
            ..self.update.amendment
        };
        self.amend(tx, diff.apply(|hunk| accepted[hunk]), amendment)
    }

    /// Returns a revision with the text that the owner wrote, which also resolves a conflict.
    pub fn with_edited_text(&self, tx: &Tx, text: String) -> Result<Self> {
        let adds_markers = has_conflict_markers(&text) && !has_conflict_markers(&self.before.text);
        ensure!(
            !adds_markers,
            "the conflict markers are still there; keep the lines that you want and remove the \
             markers"
        );
        let amendment = Amendment {
            edited: true,
            ..Amendment::default()
        };
        self.amend(tx, text, amendment)
    }

    fn amend(&self, tx: &Tx, after: String, amendment: Amendment) -> Result<Self> {
        credentials::refuse_new(&self.before.text, &after, &tx.redactor)?;
        let bytes = encode_like(&self.before, &after, self.update.file)?;
        // Resolving a conflict makes the conflicting version the new base.
        let base_hash = match &self.update.conflicts_with {
            Some(hash_on_disk) => hash_on_disk,
            None => &self.update.base_hash,
        };
        let update = SoulUpdate {
            base_hash: base_hash.clone(),
            new_hash: Sha256Hash::of(&bytes),
            conflicts_with: None,
            amendment,
            ..self.update.clone()
        };
        Ok(Self {
            update,
            before: self.before.clone(),
            after,
            unsaved_blobs: vec![bytes],
        })
    }
}

impl Workspace<'_> {
    /// Makes the first revision of a proposal, without storing it.
    ///
    /// `base_hash` names the version that the agent worked from, if the agent gave it. If the file
    /// has changed since that version, the change is merged with the file as it is now.
    pub fn propose(
        &self,
        tx: &Tx,
        file: SoulFile,
        change: ProposedChange,
        base_hash: Option<&str>,
        reason: &str,
    ) -> Result<Revision> {
        let filename = file.filename();
        let on_disk = self.read(file)?;
        let before = self.decode(file, &on_disk.bytes)?;
        let outdated_base = self.find_outdated_base(tx, file, &on_disk, base_hash)?;
        let base = outdated_base.as_ref().unwrap_or(&before.text);

        // Edits are matched against the masked text that the agent was shown. Matched against the
        // real text, they could be used to guess a credential.
        let masked_after = change.apply_to(&tx.redactor.mask(base), file)?;
        let mut after = credentials::unmask(base, masked_after, &tx.redactor)?;
        if outdated_base.is_some() {
            let merged = merge(base, &before.text, &after);
            ensure!(
                merged.conflicts == 0,
                "{filename} has changed in the same lines since baseHash; call soul_read and \
                 propose again"
            );
            after = merged.text;
        }
        ensure!(
            after != before.text,
            "the content is unchanged: {filename} already has that text"
        );
        credentials::refuse_new(&before.text, &after, &tx.redactor)?;

        let bytes = encode_like(&before, &after, file)?;
        let update = SoulUpdate {
            file,
            reason: tx.redactor.mask(reason).into_inner(),
            base_hash: on_disk.hash,
            new_hash: Sha256Hash::of(&bytes),
            rebased: outdated_base.is_some(),
            conflicts_with: None,
            amendment: Amendment::default(),
        };
        Ok(Revision {
            update,
            before,
            after,
            unsaved_blobs: vec![on_disk.bytes, bytes],
        })
    }

    /// Returns the text that `base_hash` names, or `None` if it is absent or names the file as it
    /// is on disk.
    fn find_outdated_base(
        &self,
        tx: &Tx,
        file: SoulFile,
        on_disk: &FileSnapshot,
        base_hash: Option<&str>,
    ) -> Result<Option<String>> {
        let base_hash = base_hash.unwrap_or_default().trim();
        if base_hash.is_empty() || on_disk.hash.matches_prefix(base_hash) {
            return Ok(None);
        }
        let Some(bytes) = tx.find_blob(&Sha256Hash(base_hash.to_ascii_lowercase()))? else {
            bail!(
                "baseHash matches no known version of {}; call soul_read and use its hash",
                file.filename()
            );
        };
        Ok(Some(self.decode(file, &bytes)?.text))
    }

    /// Merges a stored proposal with the file as it is now. Stores nothing.
    pub fn rebase(&self, stored: &SoulUpdate) -> Result<Revision> {
        let file = stored.file;
        let on_disk = self.read(file)?;
        let mut revision = Revision {
            update: SoulUpdate {
                conflicts_with: None,
                ..stored.clone()
            },
            before: self.decode(file, &on_disk.bytes)?,
            after: self.stored_text(file, &stored.new_hash)?,
            unsaved_blobs: Vec::new(),
        };
        if on_disk.hash == stored.base_hash {
            return Ok(revision);
        }

        let base = self.stored_text(file, &stored.base_hash)?;
        let merged = merge(&base, &revision.before.text, &revision.after);
        revision.after = merged.text;
        revision.unsaved_blobs.push(on_disk.bytes);
        if merged.conflicts > 0 {
            revision.update.conflicts_with = Some(on_disk.hash);
        } else {
            let bytes = revision.before.encode(&revision.after);
            revision.update.base_hash = on_disk.hash;
            revision.update.new_hash = Sha256Hash::of(&bytes);
            revision.update.rebased = true;
            revision.unsaved_blobs.push(bytes);
        }
        Ok(revision)
    }
}

/// Encodes `text` with the encoding and line ends of `original`, and checks the size.
fn encode_like(original: &DecodedText, text: &str, file: SoulFile) -> Result<Vec<u8>> {
    let bytes = original.encode(text);
    check_size(file, bytes.len())?;
    Ok(bytes)
}
