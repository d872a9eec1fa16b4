//! Handing a text to the owner's editor.

use std::io::Write as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use tempfile::TempPath;
use tokio::process::Command;

use crate::disk;
use crate::home::Home;
use crate::model::GuardedFile;
use crate::text::encoding::Decoded;

/// A private copy of the text, deleted when dropped.
pub struct Scratch(TempPath);

impl Scratch {
    pub fn new(home: &Home, filename: &str, text: &str) -> Result<Self> {
        let create = || -> std::io::Result<TempPath> {
            let mut file =
                tempfile::Builder::new().prefix("draft-").suffix(&format!("-{filename}")).tempfile_in(home.data())?;
            file.write_all(text.as_bytes())?;
            Ok(file.into_temp_path())
        };
        create().map(Self).with_context(|| disk::failed("write a draft in", &home.data()))
    }

    /// Runs the editor as git does, through the shell, so that it may have arguments.
    pub async fn edit(&self) -> Result<()> {
        let named = ["VISUAL", "EDITOR"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|value| !value.trim().is_empty());
        let editor = named.unwrap_or_else(|| "vi".to_owned());
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(format!("{editor} \"$1\"")).arg("mudpuppy").arg(&self.0).kill_on_drop(true);
        let status = command.status().await.context("cannot start /bin/sh for the editor")?;
        ensure!(status.success(), "the editor `{editor}` ended with {status}; check $VISUAL and $EDITOR");
        Ok(())
    }

    pub fn read(&self) -> Result<String> {
        let bytes = disk::read(&self.0, 2 * GuardedFile::SIZE_LIMIT)?.context("the editor removed the draft")?;
        Ok(Decoded::new(&bytes)?.text)
    }

    /// For when the text could not be used: the owner's typing is not thrown away.
    pub fn keep(self) -> Result<PathBuf> {
        Ok(self.0.keep()?)
    }
}
