//! Tells a home that was lost from one that is yet to be made.
//!
//! Most commands make a missing home. If a host's hook names it, that would give the hook a home
//! without the owner's halt and rules.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::{Installation, SetupScope};
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::domain::memory::project;
use crate::hosts::HOSTS;
use crate::store::Store;

/// The user's settings and the current project's, as far as those folders can be found.
pub fn visible_scopes() -> Vec<SetupScope> {
    let mut scopes = Vec::new();
    if let Ok(user) = SetupScope::user() {
        scopes.push(user);
    }
    if let Ok(project) = project::current() {
        let project = PathBuf::from(project);
        // In the user's home folder, the project's settings are the user's.
        if std::env::home_dir().as_ref() != Some(&project) {
            scopes.push(SetupScope::Project(project));
        }
    }
    scopes
}

/// Fails if the home has no database although a host's hook depends on it.
pub fn ensure_not_lost(home: &Home) -> Result<()> {
    let Err(loss) = Store::ensure_exists(home) else {
        return Ok(());
    };
    let scopes = visible_scopes();
    for &host in HOSTS {
        let installation = Installation::new(host, home, &Config::default())?;
        let names_home = |scope| {
            let named = host.settings(scope).installed_home(&installation);
            named.as_deref() == Some(home.root())
        };
        if scopes.iter().any(names_home) {
            let host = host.name();
            return Err(anyhow!(
                "{loss:#}. Until then, {host}'s hook denies every call"
            ));
        }
    }
    Ok(())
}
