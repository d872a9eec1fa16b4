//! Opening a home: making it on first use, and taking in an older one.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::base::config::{ConfigFile, Presence};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::{Context, ToolRunner};
use crate::domain::gate::policy::rules;
use crate::domain::gate::settings_drift;
use crate::domain::soul::Workspace;
use crate::store::Store;

const SECRETS_TEMPLATE: &str = "# KEY=value, one on each line. Each value of 8 characters or more is masked wherever it turns up.\n";

impl Context {
    /// Makes the home if this is its first use.
    pub fn open(home: &Home, tools: &'static dyn ToolRunner) -> Result<Self> {
        if home.is_new() {
            return Self::init(home, tools, Presence::default()).map(|(context, _)| context);
        }
        disk::create_folder(&home.data())?;
        let store = Store::open(home)?;
        store.flush();
        Self {
            home: home.clone(),
            store,
            tools,
        }
        .with_legacy_data()
    }

    /// Creates what is missing, and returns those files. `presence` counts only for a new home.
    pub fn init(
        home: &Home,
        tools: &'static dyn ToolRunner,
        presence: Presence,
    ) -> Result<(Self, Vec<PathBuf>)> {
        let presence = if home.is_new() {
            presence
        } else {
            Presence::default()
        };
        ensure!(
            !home.root().is_file(),
            "the home {} is a file; name a folder",
            home.root().display()
        );
        disk::create_folder(&home.data())?;
        let mut created = Vec::new();
        for (path, text) in [
            (home.config(), ConfigFile::initial(presence)?.as_str()),
            (home.secrets(), SECRETS_TEMPLATE),
            (home.rules(), rules::TEMPLATE),
        ] {
            created.extend(disk::create_if_missing(&path, text.as_bytes())?.then_some(path));
        }
        let context = Self {
            home: home.clone(),
            store: Store::open(home)?,
            tools,
        }
        .with_legacy_data()?;
        created.extend(Workspace::open(&context)?.create_missing()?);
        settings_drift::check_all(&context)?;
        Ok((context, created))
    }

    /// It happens in whichever command runs first, so it is said on standard error.
    fn with_legacy_data(self) -> Result<Self> {
        crate::domain::home::legacy::import(&self)?
            .into_iter()
            .for_each(|summary| eprintln!("{summary}"));
        Ok(self)
    }
}
