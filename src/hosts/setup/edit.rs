//! A planned change to one file, which can be shown as a diff before it is applied.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::SKILL;
use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;

/// This is generous because Claude Code keeps its history in the file that lists its servers.
const MAX_SETTINGS_BYTES: usize = 128 * 1024 * 1024;

/// The bytes of a settings file, or `None` if there is no such file.
pub fn read_settings_file(path: &Path) -> Result<Option<Vec<u8>>> {
    disk::read(path, MAX_SETTINGS_BYTES)
}

/// The text of a settings file, which is empty if there is no such file.
pub fn read_settings_text(path: &Path) -> Result<String> {
    let bytes = read_settings_file(path)?.unwrap_or_default();
    let decoded = DecodedText::new(&bytes).with_context(|| disk::failure_message("read", path))?;
    Ok(decoded.text)
}

pub struct SettingsEdit {
    pub path: PathBuf,
    /// The file as it was read, or `None` if it does not exist.
    original_bytes: Option<Vec<u8>>,
    pub before: DecodedText,
    /// The new text, or `None` to delete the file.
    pub after: Option<String>,
    needs_backup: bool,
    /// Whether the file is to be deleted once nothing is left in it.
    is_disposable: bool,
    /// Whether the file only notes what setup has changed in another one.
    pub is_receipt: bool,
}

impl SettingsEdit {
    /// Plans an edit, or returns `None` if the file would stay as it is.
    ///
    /// `change` is given the file's text, which is empty if the file is missing. It returns the new
    /// text, or `None` to delete the file.
    pub fn plan(
        path: &Path,
        change: impl FnOnce(&str) -> Result<Option<String>>,
    ) -> Result<Option<Self>> {
        let unusable = || unusable_message(path);
        let original_bytes = read_settings_file(path)?;
        let bytes = original_bytes.as_deref().unwrap_or_default();
        let before = DecodedText::new(bytes).with_context(unusable)?;
        let after = change(&before.text).with_context(unusable)?;

        let is_unchanged = match &after {
            Some(after) => *after == before.text,
            None => original_bytes.is_none(),
        };
        if is_unchanged {
            return Ok(None);
        }
        Ok(Some(Self {
            path: path.to_owned(),
            original_bytes,
            needs_backup: before.text != SKILL,
            is_disposable: false,
            is_receipt: false,
            before,
            after,
        }))
    }

    /// Plans to take mudpuppy's entries out of a file, with `remove`. If setup made the file and
    /// `is_blank` says that nothing else is left in it, the file is deleted.
    pub fn plan_removal(
        path: &Path,
        remove: impl Fn(&str) -> Result<String>,
        is_blank: impl FnOnce(&str) -> bool,
    ) -> Result<Option<Self>> {
        let Some(mut edit) = Self::plan(path, |text| remove(text).map(Some))? else {
            return Ok(None);
        };
        edit.is_disposable = was_made_by_setup(path, remove)?;
        if edit.is_disposable && edit.after.as_deref().is_some_and(is_blank) {
            edit.after = None;
        }
        Ok(Some(edit))
    }

    /// Plans a further change to a file, on top of any edit of it that is among `edits`.
    pub fn amend(
        edits: &mut Vec<Self>,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let Some(edit) = edits.iter_mut().find(|edit| edit.path == path) else {
            edits.extend(Self::plan(path, |text| change(text).map(Some))?);
            return Ok(());
        };
        let Some(planned) = &edit.after else {
            return Ok(());
        };
        let text = change(planned).with_context(|| unusable_message(path))?;
        let is_blank = ["", "{}"].contains(&text.split_whitespace().collect::<String>().as_str());
        edit.after = (!(is_blank && edit.is_disposable)).then_some(text);
        Ok(())
    }

    pub fn for_receipt(self) -> Self {
        Self {
            is_receipt: true,
            needs_backup: false,
            ..self
        }
    }

    /// For a file that holds nothing of the user's.
    pub fn skip_backup(&mut self) {
        self.needs_backup = false;
    }

    /// Whether this edit writes the skill where there was none.
    pub fn creates_skill(&self) -> bool {
        self.before.text.is_empty() && self.after.as_deref() == Some(SKILL)
    }

    /// Makes the change. Returns the path of the backup, if the file held anything of the user's.
    pub fn apply(&self) -> Result<Option<PathBuf>> {
        let backup = match &self.original_bytes {
            Some(bytes) if self.needs_backup => Some(back_up(&self.path, bytes)?),
            _ => None,
        };
        match &self.after {
            Some(text) => self.write(text)?,
            None => self.delete()?,
        }
        Ok(backup)
    }

    fn write(&self, text: &str) -> Result<()> {
        disk::create_folder(self.folder())?;
        let expected = self.original_bytes.as_deref().unwrap_or_default();
        disk::replace(&self.path, expected, &self.before.encode(text))
    }

    fn delete(&self) -> Result<()> {
        std::fs::remove_file(&self.path)
            .with_context(|| disk::failure_message("remove", &self.path))?;
        // The skill has a folder of its own. Removing that fails, as it should, unless it is empty.
        if self.folder().ends_with("mudpuppy") {
            _ = std::fs::remove_dir(self.folder());
        }
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

fn unusable_message(path: &Path) -> String {
    let path = path.display();
    format!("cannot use {path}, so nothing was changed; fix it and try again")
}

/// Setup backs up every file that it finds, even an empty one. So a file that was there before has
/// a backup without mudpuppy's entries, and a file that setup made has none.
fn was_made_by_setup(path: &Path, remove: impl Fn(&str) -> Result<String>) -> Result<bool> {
    if path.is_symlink() {
        return Ok(false);
    }
    let escaped_path = glob::Pattern::escape(&path.to_string_lossy());
    for backup in glob::glob(&format!("{escaped_path}.mudpuppy-*.bak"))? {
        let has_our_entries = read_settings_text(&backup?)
            .is_ok_and(|text| remove(&text).is_ok_and(|rest| rest != text));
        if !has_our_entries {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Saves `bytes` beside `path`, under a name that no file has yet.
fn back_up(path: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let time = Timestamp::now().local("%Y%m%d-%H%M%S");
    let mut stem = format!("{}.mudpuppy-{time}", path.display());
    loop {
        let backup = PathBuf::from(format!("{stem}.bak"));
        if disk::create_if_missing(&backup, bytes)? {
            return Ok(backup);
        }
        stem.push('_');
    }
}
