//! The audit log.

mod audit;
mod audit_search;
