//! Handing a text to the owner's editor.

use std::io::Write as _;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, bail, ensure};
use tempfile::TempPath;

use crate::base::model::SoulFile;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;

/// A private copy of the text, deleted when dropped.
pub struct EditorFile(TempPath);

impl EditorFile {
    pub fn new(home: &Home, filename: &str, text: &str) -> Result<Self> {
        let create = || -> std::io::Result<TempPath> {
            let mut file = tempfile::Builder::new()
                .prefix("draft-")
                .suffix(&format!("-{filename}"))
                .tempfile_in(home.data())?;
            file.write_all(text.as_bytes())?;
            Ok(file.into_temp_path())
        };
        create()
            .map(Self)
            .with_context(|| disk::failed("write a draft in", &home.data()))
    }

    /// The editor as git runs it, through the shell, so that it may have arguments.
    pub fn command(&self) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .arg("-c")
            .arg(format!("{} \"$1\"", editor()))
            .arg("mudpuppy")
            .arg(&self.0);
        command
    }

    /// Hands the text to `save` if the editor changed it. Typing that cannot be used is not thrown away.
    pub fn finish(
        self,
        ended: Result<ExitStatus>,
        original: &str,
        save: impl FnOnce(String) -> Result<String>,
    ) -> Result<String> {
        let finished = ended.and_then(|status| {
            ensure!(
                status.success(),
                "the editor `{}` ended with {status}; check $VISUAL and $EDITOR",
                editor()
            );
            Ok(())
        });
        let text = self.read();
        if text.as_ref().is_ok_and(|text| text == original) {
            return finished.map(|()| "Nothing was edited.".to_owned());
        }
        finished.and(text).and_then(save).or_else(|error| {
            bail!(
                "{error:#}. Your text is kept in {}",
                self.0.keep()?.display()
            )
        })
    }

    fn read(&self) -> Result<String> {
        let bytes = disk::read(&self.0, 2 * SoulFile::SIZE_LIMIT)?
            .context("the editor removed the draft")?;
        Ok(DecodedText::new(&bytes)?.text)
    }
}

fn editor() -> String {
    let mut named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    named
        .find(|value| !value.trim().is_empty())
        .unwrap_or_else(|| "vi".to_owned())
}
