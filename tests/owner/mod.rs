//! The presence check and `doctor`.

mod doctor;
mod presence;
