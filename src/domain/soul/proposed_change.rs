//! The three ways in which an agent can describe a change to a soul file.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::check_size;
use crate::base::model::SoulFile;
use crate::base::text::encoding::normalised;

// One search-and-replace. Doc comments here become part of the tool's schema, which agents read.
#[derive(Deserialize, JsonSchema)]
pub struct ProposedEdit {
    /// Text that occurs exactly once in the file.
    old: String,
    /// What replaces it.
    new: String,
}

/// A change as the agent described it, before it is applied to any text.
pub enum ProposedChange {
    /// Replace the whole file with this text.
    Replace(String),
    /// Add these lines at the end.
    Append(String),
    /// Make these edits, one after another.
    Edits(Vec<ProposedEdit>),
}

impl ProposedChange {
    /// Returns `base` with the change made. What the agent wrote is converted to LF line ends.
    pub(super) fn apply_to(self, base: &str, file: SoulFile) -> Result<String> {
        match self {
            Self::Replace(text) => {
                check_size(file, text.len())?;
                Ok(normalised(&text))
            }
            Self::Append(text) => {
                check_size(file, text.len())?;
                let mut result = base.to_owned();
                end_last_line(&mut result);
                result.push_str(&normalised(&text));
                end_last_line(&mut result);
                Ok(result)
            }
            Self::Edits(edits) => {
                let mut result = base.to_owned();
                for (index, edit) in edits.iter().enumerate() {
                    result = edit.apply_to(&result, file, index)?;
                }
                Ok(result)
            }
        }
    }
}

impl ProposedEdit {
    /// Returns `text` with the edit made. Errors name the edit by its `index` in the proposal.
    fn apply_to(&self, text: &str, file: SoulFile, index: usize) -> Result<String> {
        let filename = file.filename();
        let old = normalised(&self.old);
        ensure!(
            !old.is_empty(),
            "edits[{index}].old is empty; quote the text to replace, or use append"
        );
        match text.matches(&old).count() {
            1 => {}
            0 => bail!(
                "edits[{index}].old is not in {filename}; call soul_read and quote the text exactly"
            ),
            count => bail!(
                "edits[{index}].old occurs {count} times in {filename}; quote more of the text \
                 around it"
            ),
        }
        check_size(file, text.len() - old.len() + self.new.len())?;
        Ok(text.replacen(&old, &normalised(&self.new), 1))
    }
}

fn end_last_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
