//! Turns Claude Code's sandbox on and off, in `settings.json`.

mod certainty;
mod merged;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::json;

pub use self::certainty::is_sure_to_sandbox;
use self::merged::MergedSettings;
use super::settings;
use crate::base::os::platform::{self, IS_MACOS};
use crate::domain::memory::project;
use crate::hosts::setup::json::JsonDocument;
use crate::hosts::setup::receipt::Receipt;
use crate::hosts::setup::sandbox::HostSandbox;
use crate::hosts::setup::sandbox::needs::{self, BUBBLEWRAP, NeededProgram};
use crate::hosts::setup::{HookProbe, SettingsEdit, SetupScope, read_settings_text};

const SOCAT: NeededProgram = NeededProgram {
    name: "socat",
    package: "socat",
};
const AUTO_ALLOW: &str = "sandbox.autoAllowBashIfSandboxed";
const NESTED: &str = "sandbox.enableWeakerNestedSandbox";

const WAY_OUT_NOTE: &str =
    "A command that asks to leave the sandbox gets a card. If you let it out, it sees everything.";
const GIT_ADD_NOTE: &str = "In Claude Code's sandbox on Linux, `git add -A` fails on the \
    placeholders that the sandbox puts in the project. Adding files by name works.";
const NESTED_NOTE: &str = "A sandbox cannot have a /proc of its own here, as in most containers. \
    So enableWeakerNestedSandbox is on, with which a command can see your other processes.";

pub struct ClaudeSandbox {
    settings_file: PathBuf,
    receipt_file: PathBuf,
}

impl ClaudeSandbox {
    pub fn new(scope: &SetupScope) -> Self {
        let folder = settings::settings_folder(scope);
        Self {
            settings_file: folder.join("settings.json"),
            receipt_file: folder.join("mudpuppy-sandbox.json"),
        }
    }

    fn receipt(&self) -> Result<Receipt> {
        Receipt::parse(&read_settings_text(&self.receipt_file)?).with_context(|| {
            format!(
                "cannot use {}; delete it, and edit `sandbox` in {} by hand",
                self.receipt_file.display(),
                self.settings_file.display()
            )
        })
    }

    fn plan_receipt(&self, text: Option<String>) -> Result<Option<SettingsEdit>> {
        let edit = SettingsEdit::plan(&self.receipt_file, |_| Ok(text))?;
        Ok(edit.map(SettingsEdit::for_receipt))
    }
}

impl HostSandbox for ClaudeSandbox {
    fn check_machine(&self, probe: HookProbe) -> Result<()> {
        needs::check(&[BUBBLEWRAP, SOCAT], probe)
    }

    fn turn_on(&self, hidden: &[PathBuf], edits: &mut Vec<SettingsEdit>) -> Result<Vec<String>> {
        let mut receipt = self.receipt()?;
        let mut notes = vec![WAY_OUT_NOTE.to_owned()];
        if !IS_MACOS {
            notes.push(GIT_ADD_NOTE.to_owned());
        }
        SettingsEdit::amend(edits, &self.settings_file, |text| {
            let document = JsonDocument::parse(text)?;
            receipt.set(&document, "sandbox.enabled", json!(true))?;
            // Otherwise a sandbox that cannot start lets every command run without one.
            receipt.set(&document, "sandbox.failIfUnavailable", json!(true))?;
            if document.get(AUTO_ALLOW).is_none() {
                receipt.set(&document, AUTO_ALLOW, json!(true))?;
            }
            if document.get(NESTED).is_none() && needs::cannot_mount_proc() {
                receipt.set(&document, NESTED, json!(true))?;
                notes.push(NESTED_NOTE.to_owned());
            }
            for list in [
                "sandbox.filesystem.denyRead",
                "sandbox.filesystem.denyWrite",
            ] {
                for path in hidden {
                    receipt.list(&document, list, json!(path.to_string_lossy()))?;
                }
            }
            Ok(document.text())
        })?;
        // The receipt is written first and deleted last, so no change is ever without one.
        edits.splice(..0, self.plan_receipt(receipt.text()?)?);
        Ok(notes)
    }

    fn turn_off(&self, edits: &mut Vec<SettingsEdit>) -> Result<()> {
        if !self.is_set_up()? {
            return Ok(());
        }
        let receipt = self.receipt()?;
        SettingsEdit::amend(edits, &self.settings_file, |text| {
            let document = JsonDocument::parse(text)?;
            receipt.undo(&document)?;
            Ok(document.text())
        })?;
        edits.extend(self.plan_receipt(None)?);
        Ok(())
    }

    fn is_set_up(&self) -> Result<bool> {
        Ok(self.receipt_file.exists())
    }

    fn gap(&self, hidden: &[PathBuf]) -> Result<Option<String>> {
        let settings = MergedSettings::read(
            &settings::settings_folder(&SetupScope::user()?),
            Path::new(&project::current()?),
            &settings::managed_folder(),
            &platform::user_home()?,
        )?;
        Ok(settings.gap(hidden))
    }
}
