//! Runs the tasks in `HEARTBEAT.md` on their schedules.
//!
//! `plan` parses the file, `agenda` works out what is due, and `scheduler` runs it.

mod agenda;
mod agent_command;
mod change;
mod pause;
mod plan;
mod quiet;
mod records;
mod report;
pub mod scheduler;
mod tick_off;
mod words;

pub use agenda::Agenda;
pub use change::{PlanChange, summarize_plan};
pub use pause::{pause, pause_and_audit, resume};
pub use plan::{Plan, PlanProblem, SkipCause, SkippedSection, Task};
pub use records::{record_result, sync_with_file};
pub use report::{HeartbeatReport, PlanExplanation};

/// The reply with which an agent says that nothing needs the owner's attention.
pub const QUIET_REPLY: &str = "HEARTBEAT_OK";
