//! The soul files: reading them, proposals to change them, drift, history and undo.
//!
//! Every version of a file is stored as a *blob*, named by the hash of its bytes. A file's
//! *baseline* is the version that the owner last reviewed. A file that differs from its baseline
//! has drifted.

mod credentials;
mod drift;
mod history;
mod proposal;
mod proposed_change;
pub mod warnings;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use strum::VariantArray as _;

pub use history::find_change;
pub use proposal::Revision;
pub use proposed_change::{ProposedChange, ProposedEdit};

use crate::base::config::Config;
use crate::base::model::{Sha256Hash, SoulFile};
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;
use crate::store::Tx;

/// The folder with the soul files, as the config named it when this value was made.
pub struct Workspace<'a> {
    context: &'a Context,
    config: Config,
    pub folder: PathBuf,
}

/// The contents of a soul file on disk. A missing file reads as an empty one.
pub struct FileSnapshot {
    pub bytes: Vec<u8>,
    pub hash: Sha256Hash,
    pub exists: bool,
}

impl<'a> Workspace<'a> {
    /// Opens the workspace that `config.json` names now.
    pub fn open(context: &'a Context) -> Result<Self> {
        Ok(Self::with_config(context, context.config()?))
    }

    /// Opens the workspace that a config names, for a caller that has loaded one already.
    pub fn with_config(context: &'a Context, config: Config) -> Self {
        Self {
            folder: context.home.workspace(config.workspace.as_deref()),
            context,
            config,
        }
    }

    pub fn path(&self, file: SoulFile) -> PathBuf {
        self.folder.join(file.filename())
    }

    /// Reads a soul file from disk. Fails if it is over the size limit.
    pub fn read(&self, file: SoulFile) -> Result<FileSnapshot> {
        let found = disk::read(&self.path(file), SoulFile::SIZE_LIMIT)?;
        let exists = found.is_some();
        let bytes = found.unwrap_or_default();
        Ok(FileSnapshot {
            hash: Sha256Hash::of(&bytes),
            bytes,
            exists,
        })
    }

    /// Decodes one version of a soul file. The error names the file.
    pub fn decode(&self, file: SoulFile, bytes: &[u8]) -> Result<DecodedText> {
        DecodedText::new(bytes)
            .with_context(|| format!("cannot read {}", self.path(file).display()))
    }

    /// Writes the template for each file that is not there, and returns their paths.
    pub fn create_missing(&self) -> Result<Vec<PathBuf>> {
        // The write lock keeps other processes from checking a file while it is being created.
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

    /// Creates a file from its template if mudpuppy has never seen it. A file that was deleted
    /// counts as drift, and stays missing.
    pub fn create_if_never_seen(&self, file: SoulFile) -> Result<()> {
        if self.baseline(file)?.is_none() {
            self.create_from_template(file)?;
        }
        Ok(())
    }

    /// Returns false, and writes nothing, if the file exists.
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

    /// Returns the key under which this workspace's baselines are stored. The path is normalised,
    /// so that `workspace` and `./workspace/` give the same key.
    fn baseline_key(&self) -> String {
        let portable = self.context.home.portable_path(&self.folder);
        let normalised: PathBuf = portable.components().collect();
        normalised.to_string_lossy().into_owned()
    }

    /// Returns the version that the owner last reviewed, or `None` if the file was never seen.
    fn baseline(&self, file: SoulFile) -> Result<Option<Sha256Hash>> {
        self.context.store.baseline(file, &self.baseline_key())
    }

    fn set_baseline(&self, tx: &Tx, file: SoulFile, hash: &Sha256Hash) -> Result<()> {
        tx.set_baseline(file, &self.baseline_key(), hash)
    }

    /// Returns the text of a stored version of a file.
    fn stored_text(&self, file: SoulFile, hash: &Sha256Hash) -> Result<String> {
        let bytes = self.context.store.blob(hash)?;
        Ok(self.decode(file, &bytes)?.text)
    }
}

/// Fails if `length` bytes are too many for a soul file.
fn check_size(file: SoulFile, length: usize) -> Result<()> {
    ensure!(
        length <= SoulFile::SIZE_LIMIT,
        "{} would be over the limit of 2 MiB; make it shorter",
        file.filename()
    );
    Ok(())
}
