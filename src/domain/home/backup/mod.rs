//! Saves a whole home as one tar file, and restores it.

mod archive;
mod create;
mod linked;
mod loosening;
mod restore;
mod snapshot;
mod staging;
mod target;
mod walk;

pub use create::{BackupSummary, create};
pub use restore::{PreparedRestore, RestoreSummary};
pub use target::RestoreTarget;

/// The folder in a backup that holds a workspace which lies outside the home. It is restored into
/// this folder too, because a restore never writes outside the home.
const WORKSPACE_COPY: &str = "workspace-copy";
/// The folder in a backup that holds the content of each settings file or soul file that is a link.
const LINKED_FILES: &str = "linked-files";
