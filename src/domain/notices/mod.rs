//! Notices: how the owner learns that something needs them, or that a task has ended.
//!
//! Nothing is queued. `items` works out from the store what there is to tell, so whatever has been
//! answered is simply not there. The console and `notify.command` each remember what they have
//! told, wait for a [`Burst`] to end, and make one [`Notice`] of the rest.

mod burst;
mod command;
pub mod delivery;
pub mod items;
mod notice;
mod tally;

pub use burst::Burst;
pub use command::inherited_environment;
pub use notice::{Notice, NoticeItem, NoticeKind};
pub use tally::{SessionCounts, Tally};
