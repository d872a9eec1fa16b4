//! The audit log.

mod audit;
