//! Opens a home, and creates it on first use.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::legacy;
use crate::base::config::{ConfigFile, PresenceMode};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::{Context, ToolRunner};
use crate::domain::gate::policy::rules;
use crate::domain::gate::settings_drift;
use crate::domain::soul::Workspace;
use crate::store::{DatabaseFile, Store};

const SECRETS_TEMPLATE: &str = "# KEY=value, one on each line. Each value of 8 characters or more \
    is masked wherever it appears.\n";

impl Context {
    /// Opens the home. A new one is created with the default settings.
    pub fn open(home: &Home, tools: &'static dyn ToolRunner) -> Result<Self> {
        if home.is_new() && !Store::is_lost(home) {
            let (context, _created) = Self::init(home, tools, PresenceMode::default())?;
            return Ok(context);
        }
        disk::create_folder(&home.data())?;
        Self::with_opened(Store::open(home)?, tools)
    }

    /// Opens the home, and never creates it or its database.
    pub fn open_existing(home: &Home, tools: &'static dyn ToolRunner) -> Result<Self> {
        Self::with_opened(Store::open_existing(home)?, tools)
    }

    /// Opens the home once more, for another thread of a process that has it open.
    pub fn reopen(file: &DatabaseFile, tools: &'static dyn ToolRunner) -> Result<Self> {
        let store = Store::reopen(file)?;
        let home = file.home().clone();
        Ok(Self { home, store, tools })
    }

    fn with_opened(store: Store, tools: &'static dyn ToolRunner) -> Result<Self> {
        // A process that died may have left audit lines or daily log lines unwritten.
        store.flush();
        Self::with_store(store, tools)
    }

    /// Opens the home and creates every file that is missing. Returns the paths of those files.
    ///
    /// `presence` applies only to a new home. Otherwise an agent could turn the presence check off
    /// by deleting `config.json` and running `init`.
    pub fn init(
        home: &Home,
        tools: &'static dyn ToolRunner,
        presence: PresenceMode,
    ) -> Result<(Self, Vec<PathBuf>)> {
        let presence = if home.is_new() {
            presence
        } else {
            PresenceMode::default()
        };
        ensure!(
            !home.root().is_file(),
            "the home {} is a file; name a folder",
            home.root().display()
        );
        disk::create_folder(&home.data())?;
        let mut created = create_settings_files(home, presence)?;
        let context = Self::with_store(Store::open(home)?, tools)?;
        created.extend(Workspace::open(&context)?.create_missing()?);
        settings_drift::check_all(&context)?;
        Ok((context, created))
    }

    /// Also imports the data of the TypeScript mudpuppy, if that has not been done yet.
    fn with_store(store: Store, tools: &'static dyn ToolRunner) -> Result<Self> {
        let home = store.home().clone();
        let context = Self { home, store, tools };
        if let Some(summary) = legacy::import(&context)? {
            // This can happen in any command, including those whose output a program reads.
            eprintln!("{summary}");
        }
        Ok(context)
    }
}

/// Returns the paths of the files that were missing.
fn create_settings_files(home: &Home, presence: PresenceMode) -> Result<Vec<PathBuf>> {
    let config = ConfigFile::initial_text(presence)?;
    let mut created = Vec::new();
    for (path, text) in [
        (home.config(), config.as_str()),
        (home.secrets(), SECRETS_TEMPLATE),
        (home.rules(), rules::TEMPLATE),
    ] {
        if disk::create_if_missing(&path, text.as_bytes())? {
            created.push(path);
        }
    }
    Ok(created)
}
