//! Saves a whole home as one tar file, and restores it.

mod archive;
mod create;
mod restore;

pub use create::create;
pub use restore::restore;

/// The folder in a backup that holds the files of a workspace outside the home. They are restored
/// into this folder too, because a restore never writes outside the home.
pub const OUTSIDE_WORKSPACE: &str = "workspace-copy";
