//! All that one run of setup would change. It is worked out and shown before anything is written.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::import::Import;
use super::profile::ProfileChange;
use crate::base::os::home::Home;
use crate::base::os::platform::ServiceFile;
use crate::base::text::diff::Diff;
use crate::cli::output::Output;
use crate::domain::review::{Card, FileDiff};
use crate::hosts::setup::SettingsEdit;

#[derive(Default)]
pub struct SetupPlan {
    pub edits: Vec<SettingsEdit>,
    pub profile_change: Option<ProfileChange>,
    pub import: Option<Import>,
    /// What the owner should know before agreeing.
    pub notes: Vec<String>,
    /// What the owner has to do once the edits are made.
    pub next_steps: Vec<String>,
    pub service_to_stop: Option<ServiceFile>,
}

impl SetupPlan {
    /// Every file that would change, mudpuppy's own included.
    pub fn files(&self, home: &Home) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.edits.iter().map(|edit| edit.path.clone()).collect();
        files.extend(self.profile_change.map(|_| home.config()));
        files.extend(self.new_rules().map(|_| home.rules()));
        files
    }

    /// The import, if it adds anything.
    pub fn new_rules(&self) -> Option<&Import> {
        self.import.as_ref().filter(|import| import.adds_rules())
    }

    pub fn show(&self, output: &mut Output) -> Result<()> {
        show_edits(&self.edits, output)?;
        if let Some(change) = self.profile_change {
            change.show(output)?;
        }
        if let Some(import) = &self.import {
            import.show(output)?;
        }
        for note in &self.notes {
            output.text(&format!("\n{note}"))?;
        }
        Ok(())
    }

    /// Applies the edits in order, and returns the backups that were made.
    pub fn apply_edits(&self) -> Result<Vec<PathBuf>> {
        let mut backups = Vec::new();
        for edit in &self.edits {
            let backup = edit.apply().context(
                "setup stopped partway; each file that it changed has a .bak beside it, \
             and running it again finishes the job",
            )?;
            backups.extend(backup);
        }
        Ok(backups)
    }
}

fn show_edits(edits: &[SettingsEdit], output: &mut Output) -> Result<()> {
    for edit in edits {
        let path = edit.path.display().to_string();
        if edit.creates_skill() {
            output.text(&format!("\nNew: {path}, which teaches the agent the tools"))?;
            continue;
        }
        if edit.is_receipt {
            let verb = if edit.after.is_some() {
                "To write"
            } else {
                "To delete"
            };
            output.text(&format!(
                "\n{verb}: {path}, which notes what --remove has to undo"
            ))?;
            continue;
        }
        let after = edit.after.as_deref().unwrap_or_default();
        let diff = Diff::new(&edit.before.text, after);
        output.card(&Card {
            diffs: vec![FileDiff::new(path.trim_start_matches('/'), diff)],
            ..Card::default()
        })?;
    }
    Ok(())
}
