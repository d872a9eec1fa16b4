//! Finds what a restore would let agents do that they cannot do now.

use anyhow::Result;

use crate::base::model::Timestamp;
use crate::base::model::gate::SettingsFile;
use crate::base::os::home::Home;
use crate::domain::gate::settings_drift::{loosened_rules, loosened_settings};
use crate::store::Store;

/// Describes each way in which `restored` is looser than `current`, which may be damaged.
pub fn find(current: &Home, restored: &Store) -> Vec<String> {
    let mut found = in_database(current, restored).unwrap_or_else(|_| {
        vec![
            "the database that it replaces cannot be read, so any halt or passphrase that was set \
             after the backup ends"
                .to_owned(),
        ]
    });
    for file in [SettingsFile::Config, SettingsFile::Rules] {
        match in_file(file, current, restored.home()) {
            Ok(changes) => found.extend(changes.iter().map(|change| format!("{file}: {change}"))),
            Err(_) => found.push(format!("the two versions of {file} cannot be compared")),
        }
    }
    found
}

fn in_file(file: SettingsFile, current: &Home, restored: &Home) -> Result<Vec<String>> {
    let before = file.read(current)?;
    let after = file.read(restored)?;
    match file {
        SettingsFile::Config => loosened_settings(current, &before, &after),
        SettingsFile::Rules => loosened_rules(current, &before, &after),
    }
}

fn in_database(current: &Home, restored: &Store) -> Result<Vec<String>> {
    let current = Store::open_existing(current)?;
    let mut found = Vec::new();
    if let Some(halt) = current.halt()?
        && restored.halt()?.is_none()
    {
        found.push(format!(
            "it ends the halt by {}; `mudpuppy halt` halts again",
            halt.origin(halt.reason.as_deref())
        ));
    }
    for session in current.agent_sessions(Timestamp(0))? {
        let is_stopped = session.halt.is_some() && session.ended_at.is_none();
        if is_stopped
            && restored
                .agent_session(&session.id)?
                .is_none_or(|it| it.halt.is_none())
        {
            found.push(format!(
                "it ends the halt of the session {}",
                session.label()
            ));
        }
    }
    match (current.passphrase()?, restored.passphrase()?) {
        (Some(_), None) => found.push("it removes the passphrase".to_owned()),
        (Some(now), Some(then)) if now.hash != then.hash => {
            found.push("it brings back an earlier passphrase".to_owned());
        }
        _ => {}
    }
    for user in restored.telegram_users()? {
        let role = match current.telegram_user(user.id)? {
            Some(now) if now.approver || !user.approver => continue,
            _ if user.approver => "an approver",
            _ => "paired",
        };
        found.push(format!("the Telegram user {} becomes {role}", user.id));
    }
    Ok(found)
}
