//! Runs the tasks in `HEARTBEAT.md` on their schedules.
//!
//! `plan` parses the file, `agenda` works out what is due, and `scheduler` runs it.

mod agenda;
mod agent_command;
mod pause;
mod plan;
mod records;
mod report;
pub mod scheduler;
mod tick_off;

pub use agenda::Agenda;
pub use pause::{pause, pause_on_record, resume};
pub use plan::{Plan, PlanProblem, Task};
pub use records::{note_result, tidy};
pub use report::{HeartbeatReport, PlanExplanation};

/// The reply with which an agent says that nothing needs the owner's attention.
pub const QUIET_REPLY: &str = "HEARTBEAT_OK";
