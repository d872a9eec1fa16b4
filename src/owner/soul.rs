//! Undoing a change to a soul file.

use anyhow::{Context as _, Result};

use super::{Owner, carry_out};
use crate::base::model::FileChange;
use crate::domain::context::Context;
use crate::domain::soul::{self, Workspace};

impl Owner {
    /// Undoes the change with this id, or else the latest one that is not yet undone. Returns the
    /// undo, which is itself a change in the file's history.
    pub fn undo_file_change(&self, context: &Context, id: Option<&str>) -> Result<FileChange> {
        let _lock = carry_out::lock_work(context)?;
        let workspace = Workspace::open(context)?;
        context.store.write(|tx| {
            let change = match id {
                Some(id) => soul::find_change(tx, id)?,
                None => tx.latest_undoable_change()?.context(
                    "there is no change to undo; `mudpuppy soul history` lists past changes",
                )?,
            };
            let undo = workspace.undo(tx, &change, self.actor())?;
            workspace.check_for_drift(change.file)?;
            Ok(undo)
        })
    }
}
