//! The guarded files: reading, proposing, drift, history and undo.

mod credentials;
mod drift;
mod history;
mod proposal;
pub mod warnings;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use strum::VariantArray as _;

pub use history::find_change;
pub use proposal::{Edit, ProposedChange, Revision};

use crate::base::config::Config;
use crate::base::model::{Sha256Hash, SoulFile};
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;

/// The workspace as the config has it at this moment.
pub struct Workspace<'a> {
    context: &'a Context,
    config: Config,
    pub folder: PathBuf,
}

/// A guarded file on disk. A missing file reads as an empty one.
pub struct FileSnapshot {
    pub bytes: Vec<u8>,
    pub hash: Sha256Hash,
    pub exists: bool,
}

impl<'a> Workspace<'a> {
    pub fn open(context: &'a Context) -> Result<Self> {
        Ok(Self::with(context, context.config()?))
    }

    pub fn with(context: &'a Context, config: Config) -> Self {
        Self {
            folder: context.home.workspace(config.workspace.as_deref()),
            context,
            config,
        }
    }

    pub fn path(&self, file: SoulFile) -> PathBuf {
        self.folder.join(file.filename())
    }

    pub fn read(&self, file: SoulFile) -> Result<FileSnapshot> {
        let found = disk::read(&self.path(file), SoulFile::SIZE_LIMIT)?;
        let (exists, bytes) = (found.is_some(), found.unwrap_or_default());
        Ok(FileSnapshot {
            hash: Sha256Hash::of(&bytes),
            bytes,
            exists,
        })
    }

    pub fn decode(&self, file: SoulFile, bytes: &[u8]) -> Result<DecodedText> {
        DecodedText::new(bytes)
            .with_context(|| format!("cannot read {}", self.path(file).display()))
    }

    /// Writes the template for each file that is not there, and returns their paths.
    pub fn create_missing(&self) -> Result<Vec<PathBuf>> {
        self.context.store.write(|_| {
            let mut created = Vec::new();
            for &file in SoulFile::VARIANTS {
                if self.create_from_template(file)? {
                    self.check_for_drift(file)?;
                    created.push(self.path(file));
                }
            }
            Ok(created)
        })
    }

    /// A file that was never there starts from its template. One that went missing is drift, and stays missing.
    pub fn create_if_never_seen(&self, file: SoulFile) -> Result<()> {
        if self.baseline(file)?.is_none() {
            self.create_from_template(file)?;
        }
        Ok(())
    }

    fn create_from_template(&self, file: SoulFile) -> Result<bool> {
        let template = match file {
            SoulFile::Soul => include_str!("../../../assets/templates/SOUL.md"),
            SoulFile::Identity => include_str!("../../../assets/templates/IDENTITY.md"),
            SoulFile::Agents => include_str!("../../../assets/templates/AGENTS.md"),
            SoulFile::User => include_str!("../../../assets/templates/USER.md"),
            SoulFile::Heartbeat => include_str!("../../../assets/templates/HEARTBEAT.md"),
        };
        disk::create_folder(&self.folder)?;
        disk::create_if_missing(&self.path(file), template.as_bytes())
    }

    /// The same however the setting spells it.
    fn name(&self) -> String {
        self.context
            .home
            .portable(&self.folder)
            .components()
            .collect::<PathBuf>()
            .to_string_lossy()
            .into_owned()
    }

    fn baseline(&self, file: SoulFile) -> Result<Option<Sha256Hash>> {
        self.context.store.baseline(file, &self.name())
    }

    fn stored(&self, file: SoulFile, hash: &Sha256Hash) -> Result<DecodedText> {
        self.decode(file, &self.context.store.blob(hash)?)
    }
}
