//! The tools that mudpuppy offers to agents.
//!
//! Each call is validated, then run or queued for the owner, and audited. No tool can approve a
//! request. To add a tool, implement `spec::Tool` and list the type in `registry::TOOLS`.

// What all tools share.
mod audit_filter;
mod context;
mod dispatch;
mod limits;
mod queued;
mod registry;
mod spec;
mod stringified;

// The tools.
mod approval;
mod config;
mod heartbeat;
mod memory_read;
mod memory_reply;
mod memory_write;
mod soul;
mod telegram;

pub use approval::ApprovalWait;
pub use audit_filter::without_memory_text;
pub use context::AgentSession;
pub use dispatch::{call, run_approved};
pub use limits::{NESTING_LIMIT, nesting_depth};
pub use registry::{TOOLS, ToolRegistry, find};
pub use spec::{ToolEffect, ToolSpec};
