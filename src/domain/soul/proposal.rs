//! From an agent's wish to the exact bytes that approval writes.

use anyhow::{Context as _, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Workspace, credentials};
use crate::base::model::{Amendment, Sha256Hash, SoulFile, SoulUpdate};
use crate::base::text::diff::Diff;
use crate::base::text::encoding::{DecodedText, normalised};
use crate::base::text::merge::{has_conflict_markers, merge};
use crate::store::Tx;

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// Text that occurs exactly once in the file.
    old: String,
    /// What replaces it.
    new: String,
}

pub enum ProposedChange {
    Replace(String),
    Append(String),
    Edits(Vec<Edit>),
}

/// A proposal with its texts at hand. It can be shown without being stored.
pub struct Revision {
    pub update: SoulUpdate,
    /// The file that it would replace.
    pub before: DecodedText,
    /// What it would write, or in a conflict the text with markers.
    pub after: String,
    /// Bytes that `update` names and the database may lack.
    unsaved: Vec<Vec<u8>>,
}

impl Revision {
    pub fn save(&self, tx: &Tx) -> Result<()> {
        self.unsaved
            .iter()
            .try_for_each(|bytes| tx.put_blob(bytes).map(drop))
    }

    pub fn diff(&self) -> Diff {
        Diff::new(&self.before.text, &self.after)
    }

    /// Only the hunks for which `accepted` is true.
    pub fn with_hunks(&self, tx: &Tx, accepted: &[bool]) -> Result<Self> {
        let diff = self.diff();
        ensure!(
            accepted.len() == diff.hunks.len(),
            "the proposal has {} hunks; choose among those",
            diff.hunks.len()
        );
        let applied = accepted.iter().filter(|accepted| **accepted).count();
        ensure!(
            applied > 0,
            "every hunk is left out; accept at least one, or deny the proposal"
        );
        let amendment = Amendment {
            hunks_applied: Some(applied),
            hunks_total: Some(accepted.len()),
            ..self.update.amendment
        };
        self.with_text(tx, diff.apply(|hunk| accepted[hunk]), amendment)
    }

    /// The owner's own version of the text, which also settles a conflict.
    pub fn edited(&self, tx: &Tx, text: String) -> Result<Self> {
        let left_markers = has_conflict_markers(&text) && !has_conflict_markers(&self.before.text);
        ensure!(
            !left_markers,
            "the conflict markers are still there; keep the lines that you want and remove the markers"
        );
        self.with_text(
            tx,
            text,
            Amendment {
                edited: true,
                ..Amendment::default()
            },
        )
    }

    fn with_text(&self, tx: &Tx, after: String, amendment: Amendment) -> Result<Self> {
        credentials::refuse_new_credentials(&self.before.text, &after, &tx.redactor)?;
        let bytes = encode(self.update.file, &self.before, &after)?;
        let update = SoulUpdate {
            base_hash: self
                .update
                .conflicts_with
                .as_ref()
                .unwrap_or(&self.update.base_hash)
                .clone(),
            new_hash: Sha256Hash::of(&bytes),
            conflicts_with: None,
            amendment,
            ..self.update.clone()
        };
        Ok(Self {
            update,
            before: self.before.clone(),
            after,
            unsaved: vec![bytes],
        })
    }
}

impl Workspace<'_> {
    /// `seen` is the hash of the version that the agent worked from, if it says so.
    pub fn propose(
        &self,
        tx: &Tx,
        file: SoulFile,
        wish: ProposedChange,
        seen: Option<&str>,
        reason: &str,
    ) -> Result<Revision> {
        let (name, current) = (file.filename(), self.read(file)?);
        let before = self.decode(file, &current.bytes)?;
        let older = match seen
            .map(str::trim)
            .filter(|seen| !seen.is_empty() && !current.hash.matches_prefix(seen))
        {
            Some(seen) => {
                let bytes = tx.find_blob(&Sha256Hash(seen.to_ascii_lowercase()))?;
                let bytes = bytes.with_context(|| {
                    format!(
                        "baseHash is no known version of {name}; call soul_read and use its hash"
                    )
                })?;
                Some(self.decode(file, &bytes)?.text)
            }
            None => None,
        };
        let base = older.as_ref().unwrap_or(&before.text);
        // Edits are matched against what the agent was shown, or they could be used to guess a masked value.
        let wished = wish.applied_to(&tx.redactor.mask(base), file)?;
        let mut after = credentials::restore(base, wished, &tx.redactor)?;
        if let Some(older) = &older {
            let merged = merge(older, &before.text, &after);
            ensure!(
                merged.conflicts == 0,
                "{name} has changed in the same lines since baseHash; call soul_read and propose again"
            );
            after = merged.text;
        }
        ensure!(
            after != before.text,
            "the content is unchanged: {name} already reads like that"
        );
        credentials::refuse_new_credentials(&before.text, &after, &tx.redactor)?;
        let bytes = encode(file, &before, &after)?;
        let update = SoulUpdate {
            file,
            reason: tx.redactor.mask(reason).into_inner(),
            base_hash: current.hash,
            new_hash: Sha256Hash::of(&bytes),
            rebased: older.is_some(),
            conflicts_with: None,
            amendment: Amendment::default(),
        };
        Ok(Revision {
            update,
            before,
            after,
            unsaved: vec![current.bytes, bytes],
        })
    }

    /// The proposal as it applies to the file as it is now.
    pub fn rebase(&self, update: &SoulUpdate) -> Result<Revision> {
        let (file, current) = (update.file, self.read(update.file)?);
        let before = self.decode(file, &current.bytes)?;
        let proposed = self.stored(file, &update.new_hash)?.text;
        let update = SoulUpdate {
            conflicts_with: None,
            ..update.clone()
        };
        if current.hash == update.base_hash {
            return Ok(Revision {
                update,
                before,
                after: proposed,
                unsaved: Vec::new(),
            });
        }
        let merged = merge(
            &self.stored(file, &update.base_hash)?.text,
            &before.text,
            &proposed,
        );
        let mut unsaved = vec![current.bytes];
        let update = if merged.conflicts > 0 {
            SoulUpdate {
                conflicts_with: Some(current.hash),
                ..update
            }
        } else {
            let bytes = before.encode(&merged.text);
            let new_hash = Sha256Hash::of(&bytes);
            unsaved.push(bytes);
            SoulUpdate {
                base_hash: current.hash,
                new_hash,
                rebased: true,
                ..update
            }
        };
        Ok(Revision {
            update,
            before,
            after: merged.text,
            unsaved,
        })
    }
}

impl ProposedChange {
    fn applied_to(self, base: &str, file: SoulFile) -> Result<String> {
        match self {
            Self::Replace(text) => within_limit(file, text.len()).map(|()| normalised(&text)),
            Self::Append(text) => {
                within_limit(file, text.len())?;
                let ended = |text: &str| if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                let text = normalised(&text);
                Ok([base, ended(base), &text, ended(&text)].concat())
            }
            Self::Edits(edits) => edits.iter().enumerate().try_fold(base.to_owned(), |text, (index, edit)| {
                let (old, name) = (normalised(&edit.old), file.filename());
                ensure!(!old.is_empty(), "edits[{index}].old is empty; quote the text to replace, or use append");
                match text.matches(&old).count() {
                    0 => bail!("edits[{index}].old is not in {name}; call soul_read and quote the text exactly"),
                    1 => within_limit(file, text.len() - old.len() + edit.new.len())?,
                    count => {
                        bail!("edits[{index}].old occurs {count} times in {name}; quote more of the text around it")
                    }
                }
                Ok(text.replacen(&old, &normalised(&edit.new), 1))
            }),
        }
    }
}

fn encode(file: SoulFile, style: &DecodedText, text: &str) -> Result<Vec<u8>> {
    let bytes = style.encode(text);
    within_limit(file, bytes.len()).map(|()| bytes)
}

pub(super) fn within_limit(file: SoulFile, length: usize) -> Result<()> {
    ensure!(
        length <= SoulFile::SIZE_LIMIT,
        "{} would be over the limit of 2 MiB; make it shorter",
        file.filename()
    );
    Ok(())
}
