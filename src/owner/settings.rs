//! Changing a setting in `config.json`, and warning about settings that look like mistakes.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Owner;
use crate::base::config::{ConfigFile, KeyPath, PresenceMode};
use crate::base::model::Actor;
use crate::base::model::gate::SettingsFile;
use crate::base::os::disk;
use crate::base::text::closest;
use crate::domain::context::Context;
use crate::domain::gate::settings_drift;
use crate::store::Tx;
use crate::store::audit::AuditEvent;
use crate::tools;

impl Owner {
    /// Sets one setting. A null `value` restores its default.
    pub fn set_config(&self, context: &Context, key: &KeyPath, value: &Value) -> Result<()> {
        context
            .store
            .write(|tx| write_setting(context, tx, self.actor(), key, value))
    }
}

/// Writes and audits one setting. The new file counts as reviewed, so it is not reported as drift.
pub(super) fn write_setting(
    context: &Context,
    tx: &Tx,
    actor: &Actor,
    key: &KeyPath,
    value: &Value,
) -> Result<()> {
    ensure!(
        !tx.redactor.json_has_secret(value),
        "that value holds a credential, so it was not saved; put it in {}",
        context.home.secrets().display()
    );
    let file = ConfigFile::load(&context.home)?;
    let changed = file.with_value(key, value)?;
    let event = AuditEvent::ConfigWritten {
        path: key.to_string(),
        value: value.clone(),
        previous: file.get(key)?.unwrap_or_default(),
    };
    tx.record(actor, event)?;
    let (before, after) = changed.before_and_after();
    settings_drift::write(context, tx, SettingsFile::Config, before, &after)
}

/// Lists what works but is probably a mistake in `config.json` and `secrets.env`.
pub fn config_warnings(context: &Context) -> Vec<String> {
    let mut warnings = setting_warnings(context);
    let secrets = context.home.secrets();
    if disk::is_readable_by_others(&secrets) {
        warnings.push(format!(
            "other users can read your secrets; run: chmod 600 {}",
            secrets.display()
        ));
    }
    warnings
}

/// The warnings about `config.json` alone. A file that does not load gives none, because callers
/// report that as an error.
pub(super) fn setting_warnings(context: &Context) -> Vec<String> {
    let Ok(file) = ConfigFile::load(&context.home) else {
        return Vec::new();
    };
    let mut warnings = file.warnings();
    if let Ok(config) = file.settings() {
        let names = config.security.approval_required.iter();
        warnings.extend(names.filter_map(|name| misspelt_tool_warning(name)));
    }
    if file.presence() == PresenceMode::Passphrase && matches!(context.store.passphrase(), Ok(None))
    {
        let warning = "security.presence is passphrase, but none is set, so a terminal is enough; \
            run: mudpuppy passphrase";
        warnings.push(warning.to_owned());
    }
    warnings
}

/// Warns about an entry of `security.approvalRequired` that is almost a tool's name.
fn misspelt_tool_warning(entry: &str) -> Option<String> {
    let name = entry.trim().to_lowercase();
    if tools::find(&name).is_ok() {
        return None;
    }
    let similar = closest(&name, tools::TOOLS.iter().map(|spec| spec.name))?;
    Some(format!(
        "security.approvalRequired: `{name}` is not a tool; did you mean `{similar}`?"
    ))
}
