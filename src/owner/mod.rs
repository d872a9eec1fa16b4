//! The person's door. Everything here that changes anything takes an `Owner`, which only `presence` can make.

mod carry_out;
mod decide;
pub mod doctor;
mod heartbeat;
mod memory;
mod passphrase;
mod presence;
mod rules;
mod telegram;

use anyhow::{Result, ensure};
use serde_json::Value;

pub use carry_out::recover;
pub use decide::Answer;
pub use passphrase::{stay_unlocked, unlock, unlocked_until};
pub use presence::{NotOwner, Owner};
pub use rules::halt;

use crate::base::config::{ConfigFile, KeyPath, Presence};
use crate::base::model::gate::SettingsFile;
use crate::base::model::{Actor, FileChange};
use crate::base::os::disk;
use crate::base::text::closest;
use crate::domain::context::Context;
use crate::domain::gate::settings_drift;
use crate::domain::soul::{self, Workspace};
use crate::store::Tx;
use crate::store::audit::AuditEvent;
use crate::store::audit::VerifyReport;
use crate::tools;

impl Owner {
    /// Without an id, takes back the latest change that is still in force.
    pub fn undo(&self, context: &Context, id: Option<&str>) -> Result<FileChange> {
        let _turn = carry_out::take_turn(context)?;
        let workspace = Workspace::open(context)?;
        context.store.write(|tx| {
            let change = match id {
                Some(id) => soul::find_change(tx, id)?,
                None => tx
                    .latest_undoable_change()?
                    .ok_or_else(|| anyhow::anyhow!("there is no change to undo"))?,
            };
            let undo = workspace.undo(tx, &change, self.actor())?;
            workspace.check_for_drift(change.file)?;
            Ok(undo)
        })
    }

    pub fn set_config(&self, context: &Context, key: &KeyPath, value: &Value) -> Result<()> {
        context
            .store
            .write(|tx| write_setting(context, tx, self.actor(), key, value))
    }

    pub fn note_setup(
        &self,
        context: &Context,
        files: &[&std::path::PathBuf],
        removed: bool,
    ) -> Result<()> {
        let event = AuditEvent::Setup {
            files: files.iter().copied().cloned().collect(),
            remove: removed,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
        Ok(())
    }

    pub fn back_up(
        &self,
        context: &Context,
        file: &std::path::Path,
        with_secrets: bool,
    ) -> Result<usize> {
        let event = AuditEvent::Backup {
            file: file.to_string_lossy().into_owned(),
            with_secrets,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
        crate::domain::home::backup::write(context, file, with_secrets)
    }

    /// Starts a new audit file, and puts on record whatever was wrong with the old one.
    pub fn rotate_audit(&self, context: &Context) -> Result<(String, VerifyReport)> {
        let verdict = context.store.verify_audit()?;
        let archive = context
            .store
            .write(|tx| tx.rotate_audit(self.actor(), verdict.problem.as_deref()))?;
        Ok((archive, verdict))
    }
}

/// Things in the owner's own files that work, but probably not as meant.
pub fn config_warnings(context: &Context) -> Vec<String> {
    let mut warnings = ConfigFile::load(&context.home)
        .map(|document| document.warnings())
        .unwrap_or_default();
    let gated = context
        .config()
        .map(|config| config.security.approval_required)
        .unwrap_or_default();
    for name in gated
        .iter()
        .map(|name| name.trim().to_lowercase())
        .filter(|name| tools::find(name).is_err())
    {
        let meant = closest(&name, tools::TOOLS.iter().map(|spec| spec.name));
        warnings.extend(meant.map(|meant| {
            format!("security.approvalRequired: `{name}` is no tool; did you mean `{meant}`?")
        }));
    }
    if ConfigFile::load(&context.home)
        .is_ok_and(|document| document.presence() == Presence::Passphrase)
        && matches!(context.store.passphrase(), Ok(None))
    {
        warnings.push(
            "security.presence is passphrase, but none is set, so a terminal is enough; run: mudpuppy passphrase"
                .to_owned(),
        );
    }
    let secrets = context.home.secrets();
    if disk::is_readable_by_others(&secrets) {
        warnings.push(format!(
            "other users can read your secrets; run: chmod 600 {}",
            secrets.display()
        ));
    }
    warnings
}

fn write_setting(
    context: &Context,
    tx: &Tx,
    by: &Actor,
    key: &KeyPath,
    value: &Value,
) -> Result<()> {
    ensure!(
        !tx.redactor.finds_in_json(value),
        "that value holds a credential; put it in {}",
        context.home.secrets().display()
    );
    let document = ConfigFile::load(&context.home)?;
    let changed = document.with(key, value)?;
    let event = AuditEvent::ConfigWritten {
        path: key.to_string(),
        value: value.clone(),
        previous: document.get(key)?.unwrap_or_default(),
    };
    tx.record(by, event)?;
    let (before, after) = changed.before_and_after();
    settings_drift::write(context, tx, SettingsFile::Config, before, &after)
}
