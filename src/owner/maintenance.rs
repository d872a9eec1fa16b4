//! Looking after the home: recording a setup, making a backup, pruning, and rotating the audit log.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Owner;
use crate::base::model::Timestamp;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::home::backup::{self, BackupSummary};
use crate::domain::pruning::{self, PruneOutcome};
use crate::store::audit::AuditEvent;

pub struct AuditRotation {
    /// The new name of the old log, in the `data` folder.
    pub archive_name: String,
    /// Why the old log did not verify, if it did not.
    pub acknowledged_problem: Option<String>,
}

impl Owner {
    /// Audits that `mudpuppy setup` added mudpuppy to these files, or removed it from them.
    pub fn record_setup(&self, context: &Context, files: &[&PathBuf], remove: bool) -> Result<()> {
        let event = AuditEvent::Setup {
            files: files.iter().copied().cloned().collect(),
            remove,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
        Ok(())
    }

    /// Writes a backup to `file`.
    pub fn back_up(
        &self,
        context: &Context,
        file: &Path,
        with_secrets: bool,
    ) -> Result<BackupSummary> {
        let event = AuditEvent::Backup {
            file: file.to_string_lossy().into_owned(),
            with_secrets,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
        backup::create(context, file, with_secrets)
    }

    /// Removes the records that are older than `before`.
    pub fn prune(&self, context: &Context, before: Timestamp) -> Result<PruneOutcome> {
        pruning::prune(context, self.actor(), before, &StopSignal::default())
    }

    /// Starts a new audit log, and records in it what was wrong with the old one.
    pub fn rotate_audit_log(&self, context: &Context) -> Result<AuditRotation> {
        let store = &context.store;
        let problem = store.verify_audit()?.problem;
        let archive_name = store.write(|tx| tx.rotate_audit(self.actor(), problem.as_deref()))?;
        Ok(AuditRotation {
            archive_name,
            acknowledged_problem: problem,
        })
    }
}
