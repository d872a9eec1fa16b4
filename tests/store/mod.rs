//! The audit log, and the space that a home takes.

mod audit;
mod audit_calls;
mod audit_files;
mod audit_index;
mod audit_search;
mod sizes;
