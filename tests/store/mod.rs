//! The audit log.

mod audit;
mod audit_calls;
mod audit_index;
mod audit_search;
