//! What only the owner may do: decide requests, and change rules, settings and memory.
//!
//! These actions are methods of `Owner`, and only the presence check can make an `Owner`. The
//! command line, the console and the bot all act through it.

mod bulk;
mod carry_out;
mod decide;
pub mod doctor;
mod halt;
mod heartbeat;
mod maintenance;
mod memory;
mod passphrase;
mod presence;
mod rules;
mod sessions;
mod settings;
mod soul;
mod telegram;

pub use bulk::{BulkAnswer, BulkOutcome};
pub use carry_out::recover_abandoned_work;
pub use decide::OwnerAnswer;
pub use halt::{halt, halt_at_once};
pub use passphrase::{stay_unlocked, unlock, unlocked_until};
pub use presence::{NotOwner, Owner, is_in_agents_shell};
pub use sessions::{DEFAULT_TRUST, halt_session};
pub use settings::config_warnings;
use settings::write_setting;
