//! Lets the owner change a text in their own editor.
//!
//! The caller creates an [`EditorFile`], runs its `command`, and passes the result to `finish`.

use std::io::{self, Write as _};
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, bail, ensure};
use tempfile::TempPath;

use crate::base::model::SoulFile;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;

/// The size limit for reading the edited file. Whoever saves the text applies a stricter one.
const MAX_DRAFT_BYTES: usize = 2 * SoulFile::SIZE_LIMIT;

/// A private temporary file with the text to edit. It is deleted when dropped.
pub struct EditorFile {
    path: TempPath,
}

impl EditorFile {
    /// Writes `text` to a file whose name ends in `filename`, so that the editor knows its type.
    pub fn new(home: &Home, filename: &str, text: &str) -> Result<Self> {
        let folder = home.data();
        let path = write_draft(&folder, filename, text)
            .with_context(|| disk::failure_message("write a draft in", &folder))?;
        Ok(Self { path })
    }

    /// Builds the command that opens the file. As in git, the editor runs through the shell, so
    /// that `$EDITOR` may include arguments.
    pub fn command(&self) -> Command {
        let script = format!("{} \"$1\"", configured_editor());
        let mut command = Command::new("/bin/sh");
        // The two arguments after the script become its `$0` and `$1`.
        command
            .arg("-c")
            .arg(script)
            .arg("mudpuppy")
            .arg(&self.path);
        command
    }

    /// Passes the text to `save` if it differs from `original`, and returns the message to show.
    ///
    /// If the editor or `save` fails after a change, the file is kept and the error names it, so
    /// that the owner's typing is not lost.
    pub fn finish(
        self,
        editor_exit: Result<ExitStatus>,
        original: &str,
        save: impl FnOnce(String) -> Result<String>,
    ) -> Result<String> {
        let editor_result = editor_exit.and_then(ensure_success);
        let edited = self.read();
        if edited.as_ref().is_ok_and(|text| text == original) {
            editor_result?;
            return Ok("Nothing was edited.".to_owned());
        }
        let saved = editor_result.and_then(|()| save(edited?));
        if let Err(error) = &saved {
            let kept = self.path.keep()?;
            bail!("{error:#}. Your text is kept in {}", kept.display());
        }
        saved
    }

    fn read(&self) -> Result<String> {
        let bytes =
            disk::read(&self.path, MAX_DRAFT_BYTES)?.context("the editor removed the draft")?;
        Ok(DecodedText::new(&bytes)?.text)
    }
}

fn write_draft(folder: &Path, filename: &str, text: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new()
        .prefix("draft-")
        .suffix(&format!("-{filename}"))
        .tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}

fn ensure_success(status: ExitStatus) -> Result<()> {
    ensure!(
        status.success(),
        "the editor `{}` ended with {status}; check $VISUAL and $EDITOR",
        configured_editor()
    );
    Ok(())
}

fn configured_editor() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(variable)
            && !editor.trim().is_empty()
        {
            return editor;
        }
    }
    "vi".to_owned()
}
