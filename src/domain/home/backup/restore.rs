//! Replaces a home with the contents of a backup. The old home is moved aside, never deleted.
//!
//! The new home is unpacked, checked and finished beside the old one. Only then do they swap.

use std::fs::{self, File};
use std::io::BufReader;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::staging::StagedHome;
use super::{RestoreTarget, archive, linked, loosening};
use crate::base::model::Actor;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::store::Store;
use crate::store::audit::AuditEvent;

const MAX_SECRETS_BYTES: usize = 1 << 20;

/// A backup that has been unpacked and checked. Dropping it cancels the restore.
pub struct PreparedRestore {
    target: RestoreTarget,
    backup: PathBuf,
    store: Store,
    staged: StagedHome,
    notes: Vec<String>,
}

pub struct RestoreSummary {
    pub old_home: Option<PathBuf>,
    /// Each way in which the gate is now looser than before.
    pub loosened: Vec<String>,
    /// Sentences about what did not come back to its place.
    pub notes: Vec<String>,
    /// Why the restored audit log does not verify, if it does not.
    pub audit_problem: Option<String>,
}

impl PreparedRestore {
    pub fn new(target: RestoreTarget, backup: &Path) -> Result<Self> {
        let file = File::open(backup).with_context(|| disk::failure_message("read", backup))?;
        let staged = StagedHome::beside(target.home.root())?;
        let (store, notes) = unpack_and_check(file, &staged.home).with_context(|| {
            format!(
                "{} cannot be restored, and nothing was changed",
                backup.display()
            )
        })?;
        ensure_not_in_use(&target.home)?;
        Ok(Self {
            target,
            backup: backup.to_owned(),
            store,
            staged,
            notes,
        })
    }

    /// Describes each way in which the restore would loosen the gate.
    pub fn loosened(&self) -> Vec<String> {
        if !self.target.has_home {
            return Vec::new();
        }
        loosening::find(&self.target.home, &self.store)
    }

    pub fn finish(mut self) -> Result<RestoreSummary> {
        let root = self.target.home.root();
        carry_over_secrets(&self.target.home, &self.staged.home)?;
        if !self.staged.home.secrets().exists() {
            let note = "The backup has no secrets.env, so set your tokens again.";
            self.notes.push(note.to_owned());
        }
        let event = AuditEvent::Restore {
            file: self.backup.to_string_lossy().into_owned(),
        };
        self.store.write(|tx| tx.record(&Actor::system(), event))?;
        let audit_problem = self.store.verify_audit()?.problem;

        // The old home may have been halted, or a process started, while the owner was asked.
        let loosened = self.loosened();
        ensure_not_in_use(&self.target.home)?;
        drop(self.store);
        let old_home = if self.target.has_home {
            Some(self.staged.swap(root)?)
        } else {
            self.staged.fill(root)?;
            None
        };
        Ok(RestoreSummary {
            old_home,
            loosened,
            notes: self.notes,
            audit_problem,
        })
    }
}

/// Returns the database, brought up to this version's format, and notes for the owner.
fn unpack_and_check(backup: File, staged: &Home) -> Result<(Store, Vec<String>)> {
    archive::unpack(BufReader::new(backup), staged.root())?;
    ensure_data_is_plain(staged)?;
    let notes = linked::settle(staged)?;
    // The rest of the error names a temporary path, and advises a restore.
    let store = Store::ensure_exists(staged)
        .and_then(|()| Store::open(staged))
        .map_err(|error| anyhow!("its database cannot be opened: {}", error.root_cause()))?;
    if let Some(damage) = store.integrity_problem() {
        bail!("its database is damaged: {damage}");
    }
    Ok((store, notes))
}

/// mudpuppy writes to the files in `data`, so a link there could make it write anywhere.
fn ensure_data_is_plain(staged: &Home) -> Result<()> {
    ensure!(
        Store::has_database_file(staged),
        "it is not a complete mudpuppy backup: it has no database"
    );
    let mut has_link = staged.data().is_symlink();
    for entry in fs::read_dir(staged.data())? {
        has_link |= entry?.file_type()?.is_symlink();
    }
    ensure!(
        !has_link,
        "its data folder has a link, which could lead out of the home"
    );
    Ok(())
}

fn ensure_not_in_use(home: &Home) -> Result<()> {
    ensure!(
        !Store::is_in_use(home),
        "{} is in use; close its consoles, daemon and agents, or restore into another --home",
        home.root().display()
    );
    Ok(())
}

/// A backup usually has no secrets, and then the current ones are kept.
fn carry_over_secrets(current: &Home, restored: &Home) -> Result<()> {
    let Some(secrets) = disk::read(&current.secrets(), MAX_SECRETS_BYTES)? else {
        return Ok(());
    };
    let is_linked_outside = !current
        .secrets()
        .canonicalize()?
        .starts_with(current.root());
    if is_linked_outside && restored.secrets().symlink_metadata().is_err() {
        symlink(current.secrets().read_link()?, restored.secrets())?;
    } else {
        disk::create_if_missing(&restored.secrets(), &secrets)?;
    }
    Ok(())
}
