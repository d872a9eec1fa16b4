//! The queue of requests, and the two things that stop agents from adding to it: the halt and
//! the daily budgets.

pub mod budget;
pub mod halt;
mod id_prefix;
pub mod queue;
#[cfg(test)]
mod tests;
